// The sign-in of `pi-mcp-adapter`. Its tool opens a browser and returns at once, and a message wakes the
// agent when the user has signed in, or after five minutes. No dialog opens in Pi.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { listen } from "../common/guard.ts";
import { type Fact, field, MAX_LISTED, name } from "../common/values.ts";

/** A sign-in is a question only between runs, since the agent may have other work to do first. */
export function adaptMcpAdapter(pi: ExtensionAPI, _ctx: ExtensionContext, send: (fact: Fact) => void): void {
  const awaitedServers = new Set<string>();
  let isAsking = false;
  const tell = (active: boolean): void => {
    if (active !== isAsking) send({ type: "blocked", channel: "pi-mcp-adapter", active });
    isAsking = active;
  };
  const forget = (details: unknown): void => {
    awaitedServers.delete(name(field(details, "server")) ?? "");
    if (awaitedServers.size === 0) tell(false);
  };

  listen(pi, "tool_execution_end", ({ toolName, result }) => {
    if (toolName !== "mcp") return;
    const details = field(result, "details");
    const server = name(field(details, "server"));
    if (field(details, "authenticated") === true) forget(details);
    else if (server && startsSignIn(details) && awaitedServers.size < MAX_LISTED) awaitedServers.add(server);
  });
  listen(pi, "message_end", ({ message }) => {
    if (message.role === "custom" && message.customType === "mcp-oauth-status") forget(message.details);
  });
  // This comes before the settle, which would be a finish. A run that fails is retried, or reads `blocked`.
  listen(pi, "agent_end", ({ messages }) => {
    tell(awaitedServers.size > 0 && field(messages.at(-1), "stopReason") === "stop");
  });
  listen(pi, "agent_start", () => tell(false));
  listen(pi, "agent_settled", ({ aborted }) => {
    if (aborted) awaitedServers.clear();
  });
  listen(pi, "input", ({ source }) => {
    if (source !== "extension") awaitedServers.clear();
  });
}

/** The action `install` starts one too, if the new server wants it. */
function startsSignIn(details: unknown): boolean {
  return (
    typeof field(details, "authorizationUrl") === "string" || field(details, "status") === "awaiting_auth"
  );
}
