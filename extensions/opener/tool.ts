// The tools with which a Pi leads others. `gentle-status` does the work and the watching.

import type {
  AgentToolResult,
  AgentToolUpdateCallback,
  ExtensionAPI,
  ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { DELEGATES, DELEGATES_REQUEST } from "../adapters/delegates.ts";
import { inHerdr } from "../common/binary.ts";
import { guarded, later, listen, listenOnBus, loadInTurn } from "../common/guard.ts";
import {
  type Call,
  type Caller,
  callerOf,
  type Details,
  flush,
  forgetCaller,
  type Result,
  type WakeUp,
} from "./callers.ts";

const openParameters = Type.Object({
  path: Type.String({ description: "The folder to work in; relative to this session's folder." }),
  branch: Type.Optional(
    Type.String({ description: "Make this git branch, and work in a new worktree for it." }),
  ),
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

const sendParameters = Type.Object({
  name: Type.String({ description: "The agent's name, as herdr_session_open gave it." }),
  prompt: Type.String({ description: "Plain text." }),
});

async function execute(
  work: (call: Call) => Promise<Result>,
  signal: AbortSignal | undefined,
  update: AgentToolUpdateCallback<Details | undefined> | undefined,
  ctx: ExtensionContext,
): Promise<AgentToolResult<Details | undefined>> {
  const progress = (text: string): void =>
    update?.({ content: [{ type: "text", text }], details: undefined });
  const { text, details, isError } = await work({ ctx, signal, progress }).catch(
    (error: unknown): Result => ({
      text: error instanceof Error ? error.message : String(error),
      isError: true,
    }),
  );
  return { content: [{ type: "text", text }], details, isError };
}

function registerTools(pi: ExtensionAPI): void {
  // Pi has codemode off by default, and a tool exposed only to it could then not be called at all.
  const exposure = guarded("active tools", () => pi.getActiveTools().includes("codemode"))
    ? "codemode"
    : "direct";
  pi.registerTool({
    name: "herdr_session_open",
    label: "Open a Herdr session",
    description:
      "Opens a Herdr panel with a new or resumed Pi session in a folder, and returns at once. Unless notify is " +
      "false, this session is later woken with that one's answer or failure, so end your turn and do not poll.",
    exposure,
    parameters: openParameters,
    execute: (_id, request, ...rest) =>
      execute(async (call) => (await loadInTurn(() => import("./open.ts"))).open(request, call), ...rest),
  });
  pi.registerTool({
    name: "herdr_session_send",
    label: "Prompt a Herdr session",
    description:
      "Sends a prompt to a session that herdr_session_open started, waits for its work, and returns its whole " +
      "answer or why it failed. A busy session gets the prompt once it has finished.",
    exposure,
    parameters: sendParameters,
    execute: (_id, request, ...rest) =>
      execute(async (call) => (await loadInTurn(() => import("./send.ts"))).send(request, call), ...rest),
  });
}

function deliver(pi: ExtensionAPI, ctx: ExtensionContext, wakeUps: WakeUp[]): boolean {
  if (!ctx.isIdle()) return false;
  const startsRun = wakeUps.some(({ isQuiet }) => !isQuiet);
  for (const [place, { details, content }] of wakeUps.entries()) {
    const customType = details.notice ? "herdr-agent-sessions.notice" : "herdr-agent-sessions.finished";
    const triggerTurn = startsRun && place === wakeUps.length - 1;
    guarded("wake-up", () =>
      pi.sendMessage({ customType, content, display: true, details }, { triggerTurn }),
    );
  }
  return true;
}

export function registerOpener(pi: ExtensionAPI): void {
  let caller: Caller | undefined;
  let runSignal: AbortSignal | undefined;
  const publish = (): void => {
    const delegates = [...(caller?.delegates ?? [])];
    guarded(DELEGATES, () => pi.events.emit(DELEGATES, { source: "herdr-gentle-shell", delegates }));
  };
  const publishIfAny = (): unknown => caller?.delegates.size && publish();
  listenOnBus(pi, DELEGATES_REQUEST, publishIfAny);
  listen(pi, "session_start", (_event, ctx) => {
    const started = callerOf(ctx);
    caller = Object.assign(started, { publish, deliver: (wakeUps: WakeUp[]) => deliver(pi, ctx, wakeUps) });
    publishIfAny();
    later("wake-up", 0, () => flush(started));
    if (inHerdr()) registerTools(pi);
  });
  listen(pi, "agent_start", (_event, ctx) => {
    runSignal = ctx.signal;
  });
  listen(pi, "agent_settled", ({ aborted }) => {
    const settled = caller;
    if (!settled?.undelivered.length) return;
    // Pi 0.84 does not say whether the run was aborted.
    for (const wakeUp of settled.undelivered) wakeUp.isQuiet = aborted ?? runSignal?.aborted;
    later("wake-up", 0, () => flush(settled));
  });
  listen(pi, "session_shutdown", ({ reason }, ctx) => {
    Object.assign(callerOf(ctx), { deliver: undefined, publish: undefined });
    if (reason !== "reload") forgetCaller(ctx);
  });
}
