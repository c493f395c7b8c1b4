// Pi's events about dialogs, as facts. Their titles never leave Pi.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { listen, listenOnBus } from "../common/guard.ts";
import { type Fact, USER_OPENS_DIALOG } from "../common/values.ts";
import type { Keyboard } from "./keyboard.ts";

export function forwardDialogs(pi: ExtensionAPI, keyboard: Keyboard, send: (fact: Fact) => void): void {
  for (const step of [
    "tool_execution_start",
    "tool_execution_end",
    "message_end",
    "agent_settled",
  ] as const) {
    listen(pi, step, () => keyboard.note("step"));
  }
  listenOnBus(pi, USER_OPENS_DIALOG, () => keyboard.note("key"));
  listen(pi, "ui_prompt_start", ({ kind }) => {
    send({ type: "dialog_open", kind, timing: keyboard.dialogTiming() });
    keyboard.setDialogOpen(true);
  });
  listen(pi, "ui_prompt_end", () => {
    send({ type: "dialog_close" });
    keyboard.note("closed");
    keyboard.setDialogOpen(false);
  });
}
