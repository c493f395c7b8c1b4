// Pi's events about tools, as facts. Their arguments and their output never leave Pi.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { callArguments, isDelegateTool, taskIn } from "../adapters/gentle-shell.ts";
import { listen } from "../common/guard.ts";
import { type Fact, field, name, text } from "../common/values.ts";

export function forwardTools(pi: ExtensionAPI, send: (fact: Fact) => void): void {
  listen(pi, "tool_execution_start", (event) => send(call("tool_start", event, event.args)));
  listen(pi, "tool_call", (event) => {
    if (isDelegateTool(event.toolName)) send(call("tool_call", event, event.input));
  });
  listen(pi, "tool_result", (event) => send(callEnd(event, event.details)));
  listen(pi, "tool_execution_end", (event) => send(callEnd(event, event.result?.details)));
}

function call(type: "tool_start" | "tool_call", event: object, args: unknown): Fact {
  const tool = name(field(event, "toolName"));
  const fact: Fact = { type, id: text(field(event, "toolCallId")), tool };
  if (field(event, "parentToolCallId")) fact.nested = true;
  return { ...fact, ...callArguments(tool ?? "", args) };
}

function callEnd(event: object, details: unknown): Fact {
  // Gentle Shell's refusals are ordinary results with an `error` in their details.
  const failed = field(event, "isError") === true || Boolean(field(details, "error"));
  const id = text(field(event, "toolCallId"));
  return { type: "tool_end", id, failed, task: taskIn(details) };
}
