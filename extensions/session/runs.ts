// Pi's events about runs, as facts. Prompts and answers never leave Pi.
//
// Merely having a handler for `turn_end` or `agent_before_settle` makes Pi copy the whole session
// around it, so there is none for either.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { taskMessage } from "../adapters/gentle-shell.ts";
import { later, listen } from "../common/guard.ts";
import type { Fact } from "../common/values.ts";
import type { Keyboard } from "./keyboard.ts";

const SIGN_OF_LIFE_EVERY_MS = 5000;
const COMPACTION_BEGINS_MS = 100;

export function forwardRuns(
  pi: ExtensionAPI,
  keyboard: Keyboard,
  host: () => object | undefined,
  send: (fact: Fact | undefined) => void,
): void {
  let status: number | undefined;
  let isPrompted = false;
  listen(pi, "input", ({ source }) => {
    // An extension sends a prompt both to wake the agent and to carry out the user's command.
    if (source === "extension" && !keyboard.wasJustUsed()) return;
    isPrompted = true;
    keyboard.note("prompt");
    send({ type: "prompt" });
  });
  listen(pi, "agent_start", () => {
    send({ type: "agent_start", wake: !isPrompted });
    isPrompted = false;
    keyboard.reset();
  });
  listen(pi, "after_provider_response", (event) => {
    status = event.status;
  });
  listen(pi, "message_end", ({ message }, ctx) => {
    if (message.role === "custom") send(taskMessage(message));
    if (message.role !== "assistant") return;
    send({ type: "assistant_message", stop_reason: message.stopReason, status });
    status = undefined;
    keyboard.answerEnded(ctx, message.stopReason);
  });
  listen(pi, "agent_settled", (event) => {
    if (event.aborted === true && keyboard.wasAnswered()) {
      // An extension that compacts at the end of a turn aborts the run, which has lost nothing by it.
      // Pi is idle for an instant before that compaction, so it is asked a little later.
      send({ type: "settled", aborted: false, host: { ...host(), idle: false } });
      later("settle", COMPACTION_BEGINS_MS, () => send({ type: "host", ...host() }));
    } else {
      send({ type: "settled", aborted: event.aborted === true || keyboard.wasAborted(), host: host() });
    }
    isPrompted = false;
    keyboard.reset();
  });
}

/** Streamed output is most of Pi's events, so this does no more for one than to look at a flag. */
export function forwardSignsOfLife(pi: ExtensionAPI, send: (fact: Fact) => void): void {
  let isTold = false;
  const tell = (): void => {
    if (isTold) return;
    isTold = true;
    later("sign of life", SIGN_OF_LIFE_EVERY_MS, () => {
      isTold = false;
    });
    send({ type: "alive" });
  };
  listen(pi, "message_update", tell);
  listen(pi, "tool_execution_update", tell);
}
