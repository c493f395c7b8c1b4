// Dialogs, as facts. A title leaves Pi only when a command asks for it.
//
// Pi's events tell only when the first dialog opens and when the last one closes. They also wait for a
// microtask, which does not come while a dialog runs a program with `spawnSync`. So the calls that open
// dialogs are watched as well.

import { type ExtensionAPI, type ExtensionContext, VERSION } from "@earendil-works/pi-coding-agent";
import { guarded, listen, listenOnBus } from "../common/guard.ts";
import { type Fact, field, isOlderPi, USER_OPENS_DIALOG } from "../common/values.ts";
import type { Keyboard } from "./keyboard.ts";
import type { StartUp } from "./start-up.ts";

const KINDS = ["select", "confirm", "input", "editor", "custom"] as const;
const STEPS = ["tool_execution_start", "tool_execution_end", "message_end", "agent_settled"] as const;

/** Bun keeps less than a page of output until its event loop turns, and a child's input has no `flush`. */
const BUN_FLUSH_CHARS = 16 << 10;

/** Before this, the end of any dialog gave the keyboard to the editor, and left the others open unseen. */
const FIRST_TO_STACK_DIALOGS = "1.4.0";

/** The dialog that has the keyboard. */
export interface OpenDialog {
  id: number;
  title: unknown;
  since: number;
}

export class Dialogs {
  private readonly keyboard: Keyboard;
  private readonly startUp: StartUp;
  private readonly send: (fact: Fact) => void;
  /** The producer has been told of a dialog, and Pi has not yet said that the last one has closed. */
  private isTold = false;
  /** Only Pi's event told of it, as when it opened before the calls were watched. */
  private unwatchedIsOpen = false;
  /** Pi's starts less its ends. A slow handler of another extension can let an end overtake its start. */
  private unendedEvents = 0;
  private openCalls = 0;
  private innerCalls = 0;
  /** Those that take keys, the topmost last. Pi's own word that one has closed comes a microtask late. */
  private titles: { title: unknown }[] = [];
  /** It starts anywhere, so that no id from before a `/reload` fits. */
  private id = Math.floor(Math.random() * 2 ** 48);
  private changedAt = 0;

  constructor(keyboard: Keyboard, startUp: StartUp, send: (fact: Fact) => void) {
    this.keyboard = keyboard;
    this.startUp = startUp;
    this.send = send;
  }

  forwardEvents(pi: ExtensionAPI): void {
    for (const step of STEPS) listen(pi, step, () => this.keyboard.note("step"));
    listenOnBus(pi, USER_OPENS_DIALOG, () => this.keyboard.note("key"));
    listen(pi, "ui_prompt_start", ({ kind, title }) => {
      this.unendedEvents += 1;
      if (this.isTold || this.unendedEvents <= 0) return;
      this.unwatchedIsOpen = this.openCalls === 0;
      if (this.unwatchedIsOpen) this.restack([{ title }]);
      this.firstOpened(kind);
    });
    listen(pi, "ui_prompt_end", () => {
      this.unendedEvents -= 1;
      this.lastClosed();
    });
  }

  /**
   * All extensions share one `ctx.ui`, which Pi makes anew for each session. Each call is passed on
   * unchanged, and its caller gets the very same promise back.
   */
  watchCalls(ui: ExtensionContext["ui"]): void {
    for (const kind of KINDS) {
      const open = ui[kind];
      if (typeof open !== "function") continue;
      Reflect.set(ui, kind, (...args: unknown[]): unknown => {
        const close = guarded("dialog", () => this.callBegan(kind, args[0], args[1]));
        const end = (): unknown => close && guarded("dialog", close);
        try {
          const answer: unknown = Reflect.apply(open, ui, args);
          // This runs before the caller goes on, so a dialog that merely follows this one is not inner.
          guarded("dialog", () => Promise.resolve(answer).then(end, end));
          return answer;
        } catch (callersError) {
          end();
          throw callersError;
        }
      });
    }
  }

  topmost(): OpenDialog | undefined {
    const top = this.titles.at(-1);
    return top && { id: this.id, title: top.title, since: this.changedAt };
  }

  private restack(titles: { title: unknown }[]): void {
    this.titles = titles;
    this.id += 1;
    this.changedAt = performance.now();
  }

  /** Returns what to do when the call ends. */
  private callBegan(kind: string, title: unknown, options: unknown): () => void {
    const own = { title };
    if (!takesNoKeys(options)) this.restack([...this.titles, own]);
    const isInner = this.openCalls > 0 || this.unwatchedIsOpen;
    if (isInner) {
      this.send({ type: "inner_dialog_open", timing: this.timing(options) });
      this.innerCalls += 1;
    } else {
      this.firstOpened(kind, options);
    }
    // Only `custom` runs its caller's code, which may block.
    if (kind === "custom" && process.versions.bun)
      this.send({ type: "padding", spaces: " ".repeat(BUN_FLUSH_CHARS) });
    this.openCalls += 1;
    return () => {
      const stacks = !isOlderPi(VERSION, FIRST_TO_STACK_DIALOGS) || takesNoKeys(options);
      this.restack(stacks ? this.titles.filter((other) => other !== own) : []);
      this.openCalls -= 1;
      this.keyboard.note("closed");
      if (!isInner) return;
      this.innerCalls -= 1;
      if (this.innerCalls === 0) this.send({ type: "inner_dialog_close" });
    };
  }

  private firstOpened(kind: string, options?: unknown): void {
    this.send({ type: "dialog_open", kind, timing: this.timing(options) });
    this.isTold = true;
    this.keyboard.setDialogOpen(true);
    this.startUp.pause();
  }

  private lastClosed(): void {
    if (this.unwatchedIsOpen) this.restack(this.titles.slice(1));
    this.isTold = false;
    this.unwatchedIsOpen = false;
    this.send({ type: "dialog_close" });
    this.keyboard.note("closed");
    this.keyboard.setDialogOpen(false);
    this.startUp.proceed();
  }

  private timing(options: unknown): Record<string, unknown> {
    const timing: Record<string, unknown> = this.keyboard.timing();
    if (!this.startUp.isOver()) timing.starting = true;
    if (takesNoKeys(options)) timing.takes_no_keys = true;
    return timing;
  }
}

function takesNoKeys(options: unknown): boolean {
  return field(options, "overlayOptions", "nonCapturing") === true;
}
