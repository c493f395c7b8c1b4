// The delegates of `pi-subagents`. It answers a status request with its fleet: every child that
// runs, in the foreground or the background, including those from before a `/reload`.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { listen, listenOnBus } from "../common/guard.ts";
import { field, list, MAX_LISTED, name } from "../common/values.ts";
import { type Delegate, DelegateList } from "./delegate-list.ts";

const TOOL = "subagent";
const REQUEST = { version: 1, requestId: "herdr-gentle-shell", method: "status" };
const CHANGES = [
  "subagent:async-started",
  "subagent:jobs-changed",
  "subagent:child-status",
  "subagent:foreground-complete",
  "subagent:process-terminal",
  "pi-subagents:herdr:foreground-control-changed",
  // A child that another extension asks for has only these.
  "prompt-template:subagent:started",
  "prompt-template:subagent:update",
  "prompt-template:subagent:response",
];

export function adaptPiSubagents(pi: ExtensionAPI): void {
  /** When each call of its tool began. A child that began during a call that still runs holds that call up. */
  const calls = new Map<string, number>();
  /** The fleet only loses a child that fails, so each failure is listed once beside it. */
  let failures: Delegate[] = [];

  const delegates = new DelegateList(pi, "pi-subagents", () =>
    pi.events.emit("subagents:rpc:v1:request", REQUEST),
  );
  const failed = (id: unknown): void => {
    if (failures.length < MAX_LISTED) failures.push({ id: `failed:${name(id)}`, status: "failed" });
  };

  listenOnBus(pi, `subagents:rpc:v1:reply:${REQUEST.requestId}`, (reply) => {
    const fleet = field(reply, "data", "fleet");
    if (!fleet) return;
    delegates.publish([...children(fleet, Math.min(...calls.values())), ...failures]);
    failures = [];
  });
  for (const channel of CHANGES) listenOnBus(pi, channel, () => delegates.lookSoon());
  listenOnBus(pi, "subagent:async-complete", (run) => {
    if (field(run, "success") === false) failed(field(run, "id"));
    delegates.lookSoon();
  });

  listen(pi, "tool_execution_start", ({ toolName, toolCallId, args }) => {
    if (toolName === TOOL && !field(args, "action") && field(args, "async") !== true) {
      calls.set(toolCallId, Date.now());
    }
  });
  listen(pi, "tool_execution_update", ({ toolName }) => {
    if (toolName === TOOL) delegates.lookSoon();
  });
  listen(pi, "tool_execution_end", ({ toolName, toolCallId, isError }) => {
    if (toolName !== TOOL) return;
    if (calls.delete(toolCallId) && isError) failed(toolCallId);
    delegates.lookSoon();
  });
  delegates.lookSoon();
}

function children(fleet: unknown, oldestCallAt: number): Delegate[] {
  const listed = list(field(fleet, "entries")).map((entry): Delegate => {
    const id = name(field(entry, "key")) ?? "";
    const agent = name(field(entry, "agent"));
    // A workflow holds the finish between its steps, and its children are listed by themselves.
    if (agent === "workflow") return { id, status: "queued" };
    const startedAt = field(entry, "startedAt");
    const progress = field(entry, "tokens", "total");
    return { id, agent, status: "running", blocking: Number(startedAt) >= oldestCallAt, startedAt, progress };
  });
  // The fleet names 16 children at most, and counts the rest.
  const omitted = Math.min(Number(field(fleet, "omitted")) || 0, MAX_LISTED);
  const unnamed = Array.from(
    { length: omitted },
    (_, at): Delegate => ({ id: `more:${at}`, status: "running" }),
  );
  return [...listed, ...unnamed];
}
