// The `herdr_session_open` tool. `gentle-status open` does the work and the watching.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { inHerdr, printable } from "../common/binary.ts";
import { guarded, later, listen, loadInTurn } from "../common/guard.ts";
import { callerOf, type Details, flush, forgetCaller } from "./callers.ts";

const NAME = "herdr_session_open";

const parameters = Type.Object({
  path: Type.String({ description: "The folder to work in; relative to this session's folder." }),
  session: Type.Optional(Type.String({ description: "The id of a Pi session to resume there." })),
  name: Type.Optional(Type.String({ description: "The agent's name: [a-z][a-z0-9_-]{0,31}." })),
  prompt: Type.Optional(
    Type.String({ description: "Its first prompt, as plain text. Without one it waits." }),
  ),
  timeout: Type.Optional(
    Type.Number({ description: "Seconds after which to stop watching it. Default 14400." }),
  ),
  notify: Type.Optional(
    Type.Boolean({ description: "Wake this session when that one asks or ends. Default true." }),
  ),
});

const OUTCOMES: Record<string, string> = {
  finished: "has finished",
  failed: "stopped on an error",
  "never-started": "never began any work",
  vanished: "has gone: its Pi quit, or its pane closed or went on to another session",
  "timed-out": "has not finished in the time allowed, and is no longer watched",
  unwatched:
    "may still be working, but the process that watched it has died, so its end will not be reported",
};

const NOTICES: Record<string, string> = {
  ask: "is waiting for the answer to a question",
  "not-started": "has not begun any work yet",
};

function whatHappened({ notice, outcome }: Details): string {
  if (notice) return `${NOTICES[String(notice)] ?? "needs attention"}; you will still be told when it ends`;
  return OUTCOMES[String(outcome)] ?? "has ended";
}

function rows(opened: Details): string {
  const { outcome, path, fallback, branch, sessionId, workspaceId, paneId, agentName } = opened;
  const panel = opened.kind === "worktree" ? "worktree" : "normal";
  const all = {
    outcome,
    path,
    panel,
    fallback,
    branch,
    session: sessionId,
    workspace: workspaceId,
    pane: paneId,
    agent: agentName,
  };
  return Object.entries(all)
    .filter(([, value]) => value)
    .map(([label, value]) => `${label}: ${printable(value)}`)
    .join("\n");
}

function registerTool(pi: ExtensionAPI): void {
  pi.registerTool({
    name: NAME,
    label: "Open a Herdr session",
    description:
      "Opens a Herdr panel with a new or resumed Pi session in a folder. A linked git worktree gets a worktree " +
      "panel. Unless notify is false, this session is woken when that one asks something, and when it ends.",
    // Pi has codemode off by default, and a tool exposed only to it could then not be called at all.
    exposure: guarded("active tools", () => pi.getActiveTools().includes("codemode")) ? "codemode" : "direct",
    parameters,
    async execute(_id, params, signal, update, ctx) {
      try {
        const { open } = await loadInTurn(() => import("./open.ts"));
        const progress = (text: string): void =>
          update?.({ content: [{ type: "text", text }], details: undefined });
        const opened = await open(params, ctx, signal, progress);
        const { outcome: _outcome, ...details } = opened;
        return {
          content: [{ type: "text", text: rows(opened) }],
          details: { ...details, notify: params.notify !== false },
        };
      } catch (error) {
        const message = error instanceof Error ? error.message : String(error);
        return { content: [{ type: "text", text: message }], details: undefined, isError: true };
      }
    },
  });
}

function deliver(pi: ExtensionAPI, ctx: ExtensionContext, details: Details): boolean {
  // Busy with no run is a compaction, and Pi would start the turn on top of it.
  if (!ctx.isIdle() && !ctx.signal) return false;
  const what = whatHappened(details);
  const content = printable(
    `Pi session ${details.agentName} (pane ${details.paneId}, in ${details.path}) ${what}.`,
  );
  const customType = details.notice ? "herdr-agent-sessions.notice" : "herdr-agent-sessions.finished";
  const message = { customType, content, display: true, details };
  guarded("wake-up", () => pi.sendMessage(message, { deliverAs: "followUp", triggerTurn: true }));
  return true;
}

export function registerOpener(pi: ExtensionAPI): void {
  listen(pi, "session_start", (_event, ctx) => {
    const caller = callerOf(ctx);
    caller.deliver = (details) => deliver(pi, ctx, details);
    later("wake-up", 0, () => flush(caller));
    if (inHerdr()) registerTool(pi);
  });
  listen(pi, "session_shutdown", ({ reason }, ctx) => {
    callerOf(ctx).deliver = undefined;
    if (reason !== "reload") forgetCaller(ctx);
  });
}
