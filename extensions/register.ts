// Decides whether this copy of the extension runs in this Pi, and registers its parts. Each module
// slows Pi's start, so those that few starts need are loaded when their occasion comes.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { awaitGuarded, guarded, listen, loadInTurn } from "./common/guard.ts";
import { isOlderPi } from "./common/values.ts";
import { registerOpener } from "./opener/tool.ts";
import { registerSession } from "./session/forward.ts";
import { warnOnce } from "./session/lasting.ts";

const ROLL_CALL = "herdr-gentle-shell:roll-call";
const BROKEN_PANEL =
  "The panel does not work in this Pi. Use `gentle-status sidebar` and `gentle-status moshi`.";

/** The first Pi that reports its dialogs. */
const OLDEST_PI = "0.84.4";

export function register(pi: ExtensionAPI, piVersion: unknown): void {
  if (guarded("roll call", () => anotherCopyRuns(pi))) return;
  if (isOlderPi(piVersion, OLDEST_PI)) {
    const notice =
      `herdr-gentle-shell needs Pi ${OLDEST_PI} or later, and this is ${piVersion}. Update Pi, or run ` +
      "`gentle-status setup` to leave this Pi to Herdr's own extension.";
    listen(pi, "session_start", (_event, ctx) => warnOnce(ctx, notice));
    return;
  }
  guarded("session", () => registerSession(pi));
  guarded("trust prompt", () => registerTrustPrompt(pi));
  guarded("other home", () => registerOtherHomeNotice(pi));
  guarded("customize", () => registerCustomize(pi));
  guarded("opener", () => registerOpener(pi));
}

function registerTrustPrompt(pi: ExtensionAPI): void {
  pi.on("project_trust", async (_event, ctx) => {
    await awaitGuarded("project_trust", async () => {
      const { observeTrustDialogs } = await loadInTurn(() => import("./session/trust.ts"));
      observeTrustDialogs(ctx);
    });
    // Any other result would take the decision away from the user.
    return { trusted: "undecided" };
  });
}

function registerOtherHomeNotice(pi: ExtensionAPI): void {
  listen(pi, "session_start", async ({ reason }, ctx) => {
    if (reason !== "startup" || ctx.mode !== "tui" || process.env.PI_CODING_AGENT_DIR) return;
    const file = ctx.sessionManager.getSessionFile();
    if (!file || file.startsWith(`${process.env.HOME}/.pi/agent/`)) return;
    const { warnOfOtherHome } = await loadInTurn(() => import("./session/other-home.ts"));
    warnOfOtherHome(ctx, file);
  });
}

function registerCustomize(pi: ExtensionAPI): void {
  pi.registerCommand("herdr-gentle:customize", {
    description: "Set up the Herdr sidebar and Moshi notifications; `status` only tells",
    handler: async (args, ctx) => {
      const worked = await awaitGuarded("customize", async () => {
        const { customize } = await loadInTurn(() => import("./customize/command.ts"));
        await customize(pi, args.trim(), ctx);
        return true;
      });
      if (!worked) guarded("notice", () => ctx.ui.notify(BROKEN_PANEL, "error"));
    },
  });
}

/** `setup` and `pi install` can each have installed a copy. The first to load does the work. */
function anotherCopyRuns(pi: ExtensionAPI): boolean {
  const rollCall = { answered: false };
  pi.events.emit(ROLL_CALL, rollCall);
  if (rollCall.answered) return true;
  pi.events.on(ROLL_CALL, (call) => {
    guarded("roll call", () => Object.assign(Object(call), { answered: true }));
  });
  return false;
}
