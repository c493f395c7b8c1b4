// Stopping the run, or Pi, because a command of the user's has asked for that.

import { existsSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { later, listen } from "../common/guard.ts";
import { field } from "../common/values.ts";
import type { Dialogs } from "./dialogs.ts";
import { focusedDialog } from "./focus.ts";
import type { Producer } from "./producer.ts";

/** A dialog with pages may take an Esc for each. */
const MAX_ESCAPES = 16;
/** Less than `close` waits, so that no Pi quits after that has said that it stays. */
const STOPS_WITHIN_MS = 25_000;
const LOOK_EVERY_MS = 20;

/** When the user last began a `!command`, if they have. */
export interface UsersShell {
  beganAt?: number;
}

interface Stoppable {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  producer: Producer;
  dialogs: Dialogs;
  shell: UsersShell;
}

/** Whether a run is being stopped, for each instance of the extension that has ever stopped one. */
const isStopping = new WeakMap<ExtensionAPI, boolean>();

/** A dialog that heeds the abort has closed by the time of the reply. */
export async function abort({ pi, ctx, producer }: Stoppable): Promise<object> {
  producer.send({ type: "stop_requested", quits: false });
  stopRun(pi, ctx);
  await nextTurn();
  return {};
}

export function quit({ pi, ctx, producer, dialogs, shell }: Stoppable, isForced: boolean): object {
  if (!isForced && (!ctx.isIdle() || runsShellCommand(ctx, shell))) return { declined: true };
  if (!isForced && ctx.ui.getEditorText().trim()) return { declined: true, has_draft: true };
  producer.send({ type: "stop_requested", quits: true });
  later("quit", 0, async () => {
    stopRun(pi, ctx);
    if (isForced) await cancelDialogs(ctx, dialogs);
    shutDownOnceIdle(ctx, performance.now() + STOPS_WITHIN_MS);
  });
  return { text: savedSession(ctx) };
}

/** A busy Pi puts a shutdown off until a run ends. After a compaction, that would be the user's next one. */
function shutDownOnceIdle(ctx: ExtensionContext, givesUpAt: number): void {
  if (ctx.isIdle()) ctx.shutdown();
  else if (performance.now() < givesUpAt)
    later("quit", LOOK_EVERY_MS, () => shutDownOnceIdle(ctx, givesUpAt));
}

/** Pi counts as idle during the user's `!command`, whose only end is its entry in the session. */
function runsShellCommand({ sessionManager }: ExtensionContext, { beganAt }: UsersShell): boolean {
  const isItsEntry = (entry: unknown): boolean =>
    field(entry, "message", "role") === "bashExecution" &&
    Number(field(entry, "message", "timestamp")) >= Number(beganAt);
  return beganAt !== undefined && !sessionManager.getEntries().some(isItsEntry);
}

/** Pi shuts down only once its run has ended, even at a signal, and a dialog keeps the run open. */
async function cancelDialogs(ctx: ExtensionContext, dialogs: Dialogs): Promise<void> {
  for (let count = 0; count < MAX_ESCAPES && dialogs.openCalls().length > 0; count++) {
    focusedDialog(ctx, dialogs.openCalls())?.press("\x1b");
    await nextTurn();
  }
}

/** An older Pi's abort does not end the pause before a retry, so each further attempt is aborted too. */
function stopRun(pi: ExtensionAPI, ctx: ExtensionContext): void {
  if (!isStopping.has(pi)) {
    listen(pi, "agent_start", (_event, attempt) => isStopping.get(pi) && attempt.abort());
    for (const end of ["agent_settled", "before_agent_start"] as const) {
      listen(pi, end, () => isStopping.set(pi, false));
    }
  }
  isStopping.set(pi, !ctx.isIdle());
  if (!ctx.isIdle()) ctx.abort();
}

/** Pi finds a session by its id only in the usual folder, and writes no file before the first answer. */
function savedSession({ sessionManager }: ExtensionContext): string | undefined {
  const file = sessionManager.getSessionFile();
  if (!file || !existsSync(file)) return undefined;
  const isUsual = field(sessionManager, "usesDefaultSessionDir");
  const isFoundById = typeof isUsual === "function" && isUsual.call(sessionManager) === true;
  return isFoundById ? sessionManager.getSessionId() : file;
}
