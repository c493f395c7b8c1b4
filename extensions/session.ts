// Wires Pi's events to the producer. Every handler returns at once, and returns nothing.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded, inHerdr } from "./binary.ts";
import { EntryScanner } from "./entries.ts";
import { BUS, call, callEnd, type Fact, host, taskMessage } from "./facts.ts";
import { Producer, type Source } from "./producer.ts";

/** Newer versions of Gentle Shell answer this at once, with their tasks and jobs. */
const LISTS_REQUEST = "gentle-pi:herdr-desktop:tasks-request";
const CHANGE_EVENTS = ["gentle-pi:session-change", "gentle-pi:child-session-change"];

/** Only `globalThis` outlives a `/reload`. */
interface Lasting {
  lastProducer: Promise<string | undefined>;
  warned: boolean;
}
const LASTING = Symbol.for("herdr-gentle-shell.session.v1");
const globals = globalThis as { [LASTING]?: Lasting };
globals[LASTING] ??= { lastProducer: Promise.resolve(undefined), warned: false };
const lasting = globals[LASTING];

class Session implements Source {
  readonly id: string;
  private readonly pi: ExtensionAPI;
  private readonly ctx: ExtensionContext;
  private readonly producer: Producer;
  private readonly reason: string;
  private readonly entries: EntryScanner;
  private catchingUp = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, producer: Producer, reason: string) {
    this.id = ctx.sessionManager.getSessionId();
    this.pi = pi;
    this.ctx = ctx;
    this.producer = producer;
    this.reason = reason;
    this.entries = new EntryScanner(ctx.sessionManager.getEntries().length);
  }

  opening(): Fact {
    const { ctx, id: session_id, reason } = this;
    return {
      type: "start",
      reason,
      session_id,
      session_file: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      host: host(ctx),
    };
  }

  started(): void {
    this.catchingUp = true;
    this.entries.rewindEvidence();
    this.askForLists();
    this.scan();
  }

  drained(): void {
    this.scan();
  }

  probed(): void {
    this.askForLists();
    this.scan();
    this.producer.send({ type: "host", ...host(this.ctx) });
  }

  /** Once in the life of a Pi, and never outside Herdr, where nobody is missing a row. */
  warn(message: string): void {
    if (lasting.warned || !inHerdr()) return;
    lasting.warned = true;
    this.ctx.ui.notify(message, "warning");
  }

  scan(): void {
    if (this.entries.scan(this.ctx.sessionManager.getEntries(), this.producer) && this.catchingUp) {
      this.catchingUp = false;
      this.producer.sendOnce({ type: "ready" });
    }
  }

  private askForLists(): void {
    guarded(() => this.pi.events.emit(LISTS_REQUEST, { sessionId: this.id }));
  }
}

export function registerSession(pi: ExtensionAPI): void {
  // Bus events can come before `session_start`; until then the producer only keeps them.
  let producer = new Producer();
  let session: Session | undefined;

  const scan = (): void => void guarded(() => session?.scan());
  const forward =
    <Event, Context>(toFact: (event: Event, context: Context) => Fact | undefined) =>
    (event: Event, context: Context): undefined =>
      void guarded(() => producer.send(toFact(event, context)));
  const close = (reason: string): void => {
    const closing = producer.close(reason);
    const earlier = lasting.lastProducer;
    lasting.lastProducer = closing.then((checkpoint) => checkpoint ?? earlier);
    session = undefined;
  };

  pi.on("session_start", (event, ctx) => {
    guarded(() => {
      // Only the terminal UI is the session that a person sees in the pane.
      if (ctx.mode !== "tui" || process.env.GENTLE_PI_AGENTS_CHILD === "1") return void producer.close();
      if (session?.id === ctx.sessionManager.getSessionId()) return;
      if (session) close(event.reason);
      if (producer.isClosed()) producer = new Producer();
      session = new Session(pi, ctx, producer, event.reason);
      producer.start(session, lasting.lastProducer);
    });
  });
  pi.on("session_shutdown", async (event) => {
    guarded(() => close(event.reason));
    // Tokens left by a Pi that has gone would read as a crash.
    if (event.reason === "quit") await lasting.lastProducer;
  });

  pi.on(
    "agent_start",
    forward(() => ({ type: "agent_start" })),
  );
  pi.on("agent_start", scan);
  pi.on("turn_end", scan);
  pi.on(
    "message_end",
    forward(({ message }) =>
      message.role === "assistant"
        ? { type: "assistant_message", stop_reason: message.stopReason }
        : message.role === "custom"
          ? taskMessage(message)
          : undefined,
    ),
  );
  pi.on(
    "agent_before_settle",
    forward(({ outcome }) => ({ type: "before_settle", outcome })),
  );
  pi.on("agent_settled", scan);
  pi.on(
    "agent_settled",
    forward(({ aborted }, ctx) => ({ type: "settled", aborted, host: host(ctx) })),
  );

  pi.on(
    "session_before_compact",
    forward(({ reason }) => ({ type: "compact_start", reason })),
  );
  pi.on(
    "session_compact",
    forward(() => ({ type: "compact_end" })),
  );
  pi.on(
    "session_compact_failed",
    forward(() => ({ type: "compact_end" })),
  );

  pi.on(
    "tool_execution_start",
    forward((event) => call("tool_start", event, event.args)),
  );
  pi.on(
    "tool_call",
    forward((event) =>
      event.toolName.startsWith("subagent_") ? call("tool_call", event, event.input) : undefined,
    ),
  );
  pi.on(
    "tool_result",
    forward((event) => callEnd(event, event.details)),
  );
  pi.on(
    "tool_execution_end",
    forward((event) => callEnd(event, event.result?.details)),
  );

  pi.on(
    "ui_prompt_start",
    forward(({ kind }) => ({ type: "dialog_open", kind })),
  );
  pi.on(
    "ui_prompt_end",
    forward(() => ({ type: "dialog_close" })),
  );

  for (const [channel, toFact] of Object.entries(BUS)) {
    pi.events.on(channel, (data) => forward(toFact)(data, channel));
  }
  // A child's edit is announced before its entry is appended.
  for (const channel of CHANGE_EVENTS) pi.events.on(channel, () => setImmediate(scan));
}
