// Gives each session of Pi's a producer, and wires everything that it needs to hear to that.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { DELEGATES_REQUEST } from "../adapters/delegates.ts";
import { CHANGE_EVENTS, LISTS_REQUEST } from "../adapters/gentle-shell.ts";
import { forwardBus } from "../adapters/index.ts";
import {
  awaitGuarded,
  guarded,
  later,
  listen,
  listenOnBus,
  loadInTurn,
  reportFaultsTo,
} from "../common/guard.ts";
import { type Fact, name } from "../common/values.ts";
import { Dialogs } from "./dialogs.ts";
import { forwardEdits } from "./edits.ts";
import { EntryScanner } from "./entries.ts";
import { host } from "./host.ts";
import { Keyboard } from "./keyboard.ts";
import { earlierProducersGone, retire, warnOnce } from "./lasting.ts";
import { type Asker, Producer, type Source } from "./producer.ts";
import { forwardRuns, Prompts, quitting } from "./runs.ts";
import { expectedStartReason, noteShutdown, StartUp } from "./start-up.ts";
import type { UsersShell } from "./stops.ts";
import { forwardSummaries } from "./summaries.ts";
import { forwardTools } from "./tools.ts";

interface Watched {
  dialogs: Dialogs;
  editedPaths: Set<string>;
  keyboard: Keyboard;
  prompts: Prompts;
  shell: UsersShell;
}

/** Pi loads an extension that its command line names, whatever its settings exclude. */
function isNamedWithE(file: string): boolean {
  return process.argv.some((word) => word.endsWith(`/${file}`));
}

/** One session of Pi's, as its producer needs it: how to introduce it, and what it has stored. */
class Session implements Source {
  readonly id: string;
  private readonly pi: ExtensionAPI;
  private readonly ctx: ExtensionContext;
  private readonly producer: Producer;
  private readonly reason: string;
  private readonly watched: Watched;
  private readonly entries?: EntryScanner;
  private catchingUp = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, producer: Producer, reason: string, watched: Watched) {
    this.id = ctx.sessionManager.getSessionId();
    this.pi = pi;
    this.ctx = ctx;
    this.producer = producer;
    this.reason = reason;
    this.watched = watched;
    this.entries = guarded("entries", () => new EntryScanner(ctx.sessionManager));
  }

  opening(): Fact {
    const { ctx } = this;
    return {
      type: "start",
      reason: this.reason,
      session_id: this.id,
      session_file: guarded("session file", () => ctx.sessionManager.getSessionFile()),
      cwd: guarded("cwd", () => ctx.cwd),
      name: guarded("session name", () => name(ctx.sessionManager.getSessionName())),
      host: this.host(),
      has_edits: this.entries?.hadEdits,
      rivals: { herdrs: isNamedWithE("herdr-agent-state.ts"), moshis: isNamedWithE("moshi-hooks.ts") },
    };
  }

  started(): void {
    this.catchingUp = true;
    this.entries?.rewindEvidence();
    this.askForLists();
    this.scan();
  }

  drained(): void {
    this.scan();
  }

  probed(): void {
    this.askForLists();
    this.scan();
    this.producer.send({ type: "host", ...this.host() });
  }

  async requested(request: unknown, asker: Asker): Promise<void> {
    const { carryOut } = await loadInTurn(() => import("./requests.ts"));
    const { pi, ctx, producer, watched } = this;
    await carryOut(request, asker, { pi, ctx, producer, ...watched });
  }

  host(): Record<string, unknown> {
    return { ...host(this.ctx), cost: this.entries?.cost };
  }

  warn(notice: string): void {
    warnOnce(this.ctx, notice);
  }

  scan(): void {
    const evidenceWaits = guarded("entries", () => this.entries?.scan(this.producer)) === false;
    if (this.catchingUp && !evidenceWaits) {
      this.catchingUp = false;
      this.producer.sendOnce({ type: "ready" });
    }
  }

  leafMoved(): void {
    this.entries?.leafMoved(this.producer);
  }

  private askForLists(): void {
    guarded(LISTS_REQUEST, () => this.pi.events.emit(LISTS_REQUEST, { sessionId: this.id }));
    guarded(DELEGATES_REQUEST, () => this.pi.events.emit(DELEGATES_REQUEST, {}));
  }
}

export function registerSession(pi: ExtensionAPI): void {
  // Bus events can come before `session_start`; until then the producer only keeps them.
  let producer = new Producer();
  let session: Session | undefined;
  let hasBegun = false;

  const send = (fact: Fact | undefined): void => producer.send(fact);
  const scan = (): void => session?.scan();
  const close = (reason: string): void => {
    retire(producer, reason);
    session = undefined;
  };
  const keyboard = new Keyboard(send);
  const startUp = new StartUp(pi, () => send({ type: "started_up" }));
  const dialogs = new Dialogs(keyboard, startUp, send);
  const editedPaths = new Set<string>();
  const prompts = new Prompts();
  const shell: UsersShell = {};

  const begin = (reason: string, ctx: ExtensionContext): void => {
    hasBegun = true;
    // Only the terminal UI is the session that a person sees in the pane.
    if (ctx.mode !== "tui" || process.env.GENTLE_PI_AGENTS_CHILD === "1") {
      void producer.close();
      return;
    }
    if (session?.id === ctx.sessionManager.getSessionId()) return;
    if (session) close(reason);
    if (producer.isClosed()) producer = new Producer();
    session = new Session(pi, ctx, producer, reason, { dialogs, editedPaths, keyboard, prompts, shell });
    // Delegates that outlive a `/reload` are listed only once their own extension has started again.
    // `open` takes a new Pi for ready once its session is bound, and another extension may yet ask something.
    const turn = reason === "reload" || reason === "startup" ? startUp.overOrPaused : Promise.resolve();
    startUp.proceed();
    const predecessor = earlierProducersGone();
    producer.start(
      session,
      turn.then(() => predecessor),
    );
    // Not earlier: some delegates run inside this Pi, each with a copy of this extension.
    reportFaultsTo((site) => send({ type: "fault", site }));
    keyboard.watch(ctx);
    dialogs.watchCalls(ctx.ui);
  };
  listen(pi, "session_start", ({ reason }, ctx) => begin(reason, ctx));
  // The dialog of an extension that Pi starts before ours keeps `session_start` from us until it is answered.
  listen(pi, "ui_prompt_start", (_event, ctx) => {
    if (!hasBegun) begin(expectedStartReason(), ctx);
  });
  pi.on("session_shutdown", (event) =>
    awaitGuarded("session_shutdown", async () => {
      if (session) noteShutdown(event.reason);
      if (event.reason === "quit") send(guarded("quit", () => quitting(keyboard)));
      close(event.reason);
      // Tokens left by a Pi that has gone would read as a crash.
      if (event.reason === "quit") await earlierProducersGone();
    }),
  );

  // The scan comes before the settle, whose meaning depends on the results that are stored.
  listen(pi, "turn_start", scan);
  listen(pi, "agent_settled", scan);
  listen(pi, "session_before_tree", scan);
  listen(pi, "session_tree", () => session?.leafMoved());
  // A child's edit is announced before its entry is appended.
  for (const channel of CHANGE_EVENTS) listenOnBus(pi, channel, () => later(channel, 0, scan));

  const isFollowed = (): boolean => session !== undefined;
  listen(pi, "session_info_changed", (event) => send({ type: "name", name: name(event.name) }));
  listen(pi, "user_bash", () => Object.assign(shell, { beganAt: Date.now() }));
  listen(pi, "model_select", () => session?.probed());
  forwardRuns(pi, keyboard, prompts, () => session?.host(), send);
  dialogs.forwardEvents(pi);
  forwardTools(pi, send);
  forwardEdits(pi, isFollowed, editedPaths, send);
  forwardSummaries(pi, send);
  forwardBus(pi, send);
}
