// The question of `pi-web-access`. Its search waits for the user to approve the results in a browser,
// which opens no dialog in Pi. Only the tool's updates tell of it.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { listen } from "../common/guard.ts";
import { type Fact, field, MAX_LISTED, text } from "../common/values.ts";

const WAITING_PHASES: unknown[] = ["curating", "curator-fallback", "waiting-for-approval"];

/** The wait lasts until the call ends, since a summary that is drafted meanwhile is part of the review. */
export function adaptWebAccess(pi: ExtensionAPI, _ctx: ExtensionContext, send: (fact: Fact) => void): void {
  const waitingCalls = new Set<string>();
  const tell = (call: string, active: boolean): void =>
    send({ type: "blocked", channel: text(`pi-web-access:${call}`), active });

  listen(pi, "tool_execution_update", ({ toolCallId, partialResult }) => {
    if (!waitsForUser(field(partialResult, "details"))) return;
    if (waitingCalls.has(toolCallId) || waitingCalls.size >= MAX_LISTED) return;
    waitingCalls.add(toolCallId);
    tell(toolCallId, true);
  });
  listen(pi, "tool_execution_end", ({ toolCallId }) => {
    if (waitingCalls.delete(toolCallId)) tell(toolCallId, false);
  });
}

/** The user can rename the tool. The page opens while it still searches, with a `progress` below 1. */
function waitsForUser(details: unknown): boolean {
  return (
    WAITING_PHASES.includes(field(details, "phase")) &&
    field(details, "progress") === 1 &&
    typeof field(details, "curatorUrl") === "string"
  );
}
