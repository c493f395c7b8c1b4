// Dialogs, as facts. A title leaves Pi only when a command asks for it.
//
// Pi's events tell only when the first dialog opens and when the last one closes. They also wait for a
// microtask, which does not come while a dialog runs a program with `spawnSync`. So the calls that open
// dialogs are watched as well.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded, listen, listenOnBus } from "../common/guard.ts";
import { type Fact, field, USER_OPENS_DIALOG } from "../common/values.ts";
import type { Keyboard } from "./keyboard.ts";
import type { StartUp } from "./start-up.ts";

const KINDS = ["select", "confirm", "input", "editor", "custom"] as const;
const STEPS = ["message_end", "agent_settled"] as const;

/** Bun keeps less than a page of output until its event loop turns, and a child's input has no `flush`. */
const BUN_FLUSH_CHARS = 16 << 10;

/** A call of `ctx.ui` that has not returned. That does not say that its dialog is on the screen. */
export interface OpenCall {
  kind: string;
  title: unknown;
  /** What the factory of a `custom` dialog has made, once it has. */
  component?: unknown;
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
  private innerCalls = 0;
  /** The latest last. Pi's own word that one has closed comes a microtask late. */
  private calls: OpenCall[] = [];
  private latestTool?: { toolCallId: string; toolName: string; args: unknown };

  constructor(keyboard: Keyboard, startUp: StartUp, send: (fact: Fact) => void) {
    this.keyboard = keyboard;
    this.startUp = startUp;
    this.send = send;
  }

  forwardEvents(pi: ExtensionAPI): void {
    for (const step of STEPS) listen(pi, step, () => this.keyboard.note("step"));
    listen(pi, "tool_execution_start", (call) => {
      this.keyboard.note("step");
      this.latestTool = call;
    });
    listen(pi, "tool_execution_end", ({ toolCallId }) => {
      this.keyboard.note("step");
      if (this.latestTool?.toolCallId === toolCallId) this.latestTool = undefined;
    });
    listenOnBus(pi, USER_OPENS_DIALOG, () => this.keyboard.note("key"));
    listen(pi, "ui_prompt_start", ({ kind, title }) => {
      this.unendedEvents += 1;
      if (this.isTold || this.unendedEvents <= 0) return;
      this.unwatchedIsOpen = this.calls.length === 0;
      if (this.unwatchedIsOpen) this.calls = [{ kind, title }];
      this.firstOpened(kind);
    });
    listen(pi, "ui_prompt_end", () => {
      this.unendedEvents -= 1;
      this.lastClosed();
    });
  }

  /**
   * All extensions share one `ctx.ui`, which Pi makes anew for each session. Each call is passed on,
   * and its caller gets the very same promise back. We only note what a `custom` dialog's factory returns.
   */
  watchCalls(ui: ExtensionContext["ui"]): void {
    for (const kind of KINDS) {
      const open = ui[kind];
      if (typeof open !== "function") continue;
      Reflect.set(ui, kind, (...args: unknown[]): unknown => {
        const call: OpenCall = { kind, title: args[0] };
        const close = guarded("dialog", () => this.callBegan(call, args[1]));
        if (kind === "custom" && typeof args[0] === "function") args[0] = notingComponent(args[0], call);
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

  openCalls(): readonly OpenCall[] {
    return this.calls;
  }

  /** Pi asks its gates about each call just after it has started it, and before it starts the next. */
  toolInQuestion(): { toolName: string; args: unknown } | undefined {
    return this.latestTool;
  }

  /** Returns what to do when the call ends. */
  private callBegan(call: OpenCall, options: unknown): () => void {
    const isInner = this.calls.length > 0;
    this.calls.push(call);
    if (isInner) {
      this.send({ type: "inner_dialog_open", timing: this.timing(options) });
      this.innerCalls += 1;
    } else {
      this.firstOpened(call.kind, options);
    }
    // Only `custom` runs its caller's code, which may block.
    if (call.kind === "custom" && process.versions.bun)
      this.send({ type: "padding", spaces: " ".repeat(BUN_FLUSH_CHARS) });
    return () => {
      this.calls = this.calls.filter((other) => other !== call);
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
    if (this.unwatchedIsOpen) this.calls.shift();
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

function notingComponent(factory: CallableFunction, call: OpenCall): (...args: unknown[]) => unknown {
  return (...args) => {
    const made: unknown = Reflect.apply(factory, undefined, args);
    // A factory that fails is Pi's to report.
    guarded("dialog", () =>
      Promise.resolve(made).then(
        (component) => Object.assign(call, { component }),
        () => {},
      ),
    );
    return made;
  };
}

function takesNoKeys(options: unknown): boolean {
  return field(options, "overlayOptions", "nonCapturing") === true;
}
