// Watching the keyboard, for what Pi does not say: who opened a dialog, and who stopped a run. No key is
// swallowed, delayed, kept or sent. Only its time is, and what kind of thing it does in Pi's editor.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { getKeybindings, isKeyRelease, parseKey } from "@earendil-works/pi-tui";
import { guarded } from "../common/guard.ts";
import type { Fact } from "../common/values.ts";

type Moment = "key" | "stop_key" | "paste" | "step" | "prompt" | "closed";

const ESCAPE = "\x1b";
/** `herdr agent prompt` sends its text as a paste. */
const PASTE_START = `${ESCAPE}[200~`;
const MOUSE_PRESS = /^.\[<[0-2];\d+;\d+[Mm]$/;
/** How a terminal that reports every key sends a letter, which Pi names only if it is Latin. */
const REPORTED_LETTER = /^.\[\d[\d:;]*u$/;

const USES = {
  submit: "tui.input.submit",
  interrupt: "app.interrupt",
  take_back: "app.message.dequeue",
} as const;
/** The keys with which the user can end a run: by Esc, by a command, or by leaving Pi or the session. */
const STOPS = [USES.submit, USES.interrupt, "app.clear", "app.exit", "app.session.new"] as const;

export class Keyboard {
  /** When each kind of thing that can open a dialog or stop a run last happened. */
  private readonly lastAt = new Map<Moment, number>();
  private readonly send: (fact: Fact) => void;
  private dialogIsOpen = false;

  constructor(send: (fact: Fact) => void) {
    this.send = send;
  }

  /** Pi drops the listener with the session. */
  watch(ctx: ExtensionContext): void {
    ctx.ui.onTerminalInput((data) => {
      guarded("key press", () => this.inputCame(data));
      return undefined;
    });
  }

  note(moment: Moment): void {
    this.lastAt.set(moment, performance.now());
  }

  timing(): Record<string, number> {
    const now = performance.now();
    return Object.fromEntries([...this.lastAt].map(([moment, at]) => [`${moment}_ms`, Math.round(now - at)]));
  }

  setDialogOpen(open: boolean): void {
    this.dialogIsOpen = open;
  }

  inputCame(data: string): void {
    const kind = kindOf(data);
    if (kind === undefined) return;
    if (kind === "command" || (kind === "typing" && this.dialogIsOpen)) this.note("key");
    if (kind === "command" && STOPS.some((action) => getKeybindings().matches(data, action)))
      this.note("stop_key");
    const does = this.dialogIsOpen || kind === "typing" ? undefined : useInEditor(data);
    if (does === "paste") this.note("paste");
    this.send({ type: "key", does });
  }
}

/** The terminal's own reports come this way too, such as a change of focus, and are of no kind. */
function kindOf(data: string): "paste" | "typing" | "command" | undefined {
  if (data.startsWith(PASTE_START)) return "paste";
  if (isKeyRelease(data)) return undefined;
  const key = parseKey(data);
  if (key !== undefined) return /^(shift\+)?(.|space|backspace)$/u.test(key) ? "typing" : "command";
  if (MOUSE_PRESS.test(data)) return "command";
  return !data.startsWith(ESCAPE) || REPORTED_LETTER.test(data) ? "typing" : undefined;
}

function useInEditor(data: string): string | undefined {
  if (data.startsWith(PASTE_START)) return "paste";
  return Object.entries(USES).find(([, action]) => getKeybindings().matches(data, action))?.[0];
}
