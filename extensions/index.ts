// The Pi side of herdr-gentle-shell. It forwards facts and draws a panel; every decision about a
// row is made by the `gentle-status` binary.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerCustomize } from "./customize.ts";
import { registerOpener } from "./opener.ts";
import { registerSession } from "./session.ts";

const ROLL_CALL = "herdr-gentle-shell:roll-call";

export default function (pi: ExtensionAPI): void {
  // `setup` and `pi install` can each have installed a copy. The first to load does the work.
  const rollCall = { answered: false };
  pi.events.emit(ROLL_CALL, rollCall);
  if (rollCall.answered) return;
  pi.events.on(ROLL_CALL, (call) => Object.assign(Object(call), { answered: true }));

  registerSession(pi);
  registerCustomize(pi);
  registerOpener(pi);
}
