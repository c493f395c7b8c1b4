// Pi's events about runs, as facts. They hold no prompt and no answer.
//
// Merely having a handler for `turn_end` or `agent_before_settle` makes Pi copy the whole session
// around it, so there is none for either.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { taskMessage } from "../adapters/gentle-shell.ts";
import { attempt, guarded, later, listen } from "../common/guard.ts";
import { type Fact, field, list } from "../common/values.ts";
import { Failures } from "./failures.ts";
import type { Keyboard } from "./keyboard.ts";

const SIGN_OF_LIFE_EVERY_MS = 5000;
const REFUSED_WITHIN_MS = 10_000;
/** Only what is queued, or was taken by an extension for itself, waits for its message. */
const MAX_PROMPTS = 16;

/** A prompt that Pi has been given, and of which no message has come yet. */
export interface Prompt {
  text: string;
  /** What its `input` fact said. */
  input?: object;
  /** Pi has queued it for the run that is under way, and may expand it with no word to us. */
  mayBeExpanded?: boolean;
  /** For one that a command has sent. */
  sending?: Sending;
}

export interface Sending {
  /** The id of its request while the producer that knows that id runs, and then zero, which no request has. */
  id(): unknown;
  /** Whether the code that is running now descends from our call of Pi. */
  isUnderWay(): boolean;
  arrived(): void;
}

/** Pi gives a prompt no id, so only its text tells which message it has become. */
export class Prompts {
  private readonly waiting: Prompt[] = [];

  add(prompt: Prompt): Prompt {
    this.waiting.push(prompt);
    if (this.waiting.length > MAX_PROMPTS) this.waiting.shift();
    return prompt;
  }

  /** An extension that comes before ours may have changed the text. */
  input(text: string, source: string, input: object, isQueued: boolean): Prompt {
    const isOurs = (prompt: Prompt): boolean =>
      prompt.sending !== undefined && !prompt.input && (prompt.text === text || prompt.sending.isUnderWay());
    const sent = source === "extension" ? this.waiting.findLast(isOurs) : undefined;
    return Object.assign(sent ?? this.add({ text }), {
      text,
      input,
      mayBeExpanded: isQueued && text.startsWith("/"),
    });
  }

  /** So may one that comes after ours. */
  runBegins(text: string): void {
    const sent = this.waiting.findLast((prompt) => prompt.sending?.isUnderWay());
    if (sent) sent.text = text;
  }

  /** A text that nobody has given is ours only if no other prompt can have been expanded to it. */
  take(text: unknown): Prompt | undefined {
    const [expandable, another] = this.waiting.filter((prompt) => prompt.mayBeExpanded);
    const expanded = expandable?.sending && !another ? expandable : undefined;
    const found = this.waiting.findLast((prompt) => prompt.text === text) ?? expanded;
    return found && this.waiting.splice(this.waiting.indexOf(found), 1)[0];
  }

  runSettled(): void {
    for (const prompt of this.waiting) prompt.mayBeExpanded = false;
  }
}

export function forwardRuns(
  pi: ExtensionAPI,
  keyboard: Keyboard,
  prompts: Prompts,
  host: () => object | undefined,
  send: (fact: Fact | undefined) => void,
): void {
  const failures = new Failures(pi);
  let abortIsTold = false;
  let signOfLifeIsTold = false;
  let awaitsResponse = false;
  const tellAbort = (): void => {
    if (!abortIsTold) send({ type: "abort", timing: keyboard.timing() });
    abortIsTold = true;
  };
  const tellSignOfLife = (): void => {
    if (signOfLifeIsTold) return;
    signOfLifeIsTold = true;
    later("sign of life", SIGN_OF_LIFE_EVERY_MS, () => {
      signOfLifeIsTold = false;
    });
    send({ type: "alive" });
  };

  listen(pi, "input", ({ text, source, streamingBehavior }, ctx) => {
    const input = { source, timing: keyboard.timing() };
    send({ type: "input", ...input });
    keyboard.note("prompt");
    const { sending } = prompts.input(text, source, input, streamingBehavior !== undefined);
    if (ctx.model && !ctx.modelRegistry.hasConfiguredAuth(ctx.model)) {
      watchForRefusal(ctx, () => send({ type: "prompt_refused", sent: sending?.id() }));
    }
  });
  listen(pi, "agent_start", (_event, ctx) => {
    send({ type: "agent_start" });
    abortIsTold = false;
    ctx.signal?.addEventListener("abort", () => guarded("abort signal", tellAbort));
  });
  // Streamed output is most of Pi's events, so these do no more for one than to look at flags.
  listen(pi, "tool_execution_update", tellSignOfLife);
  listen(pi, "message_update", (event) => {
    tellSignOfLife();
    if (!awaitsResponse || !field(event.assistantMessageEvent, "delta")) return;
    awaitsResponse = false;
    send({ type: "responded" });
  });
  listen(pi, "message_end", ({ message }) => {
    if (message.role === "custom") {
      send(taskMessage(message));
    } else if (message.role === "user") {
      const { input, sending } = prompts.take(field(message.content, "0", "text")) ?? {};
      send({ type: "user_message", input, sent: sending?.id() });
      sending?.arrived();
      awaitsResponse = sending !== undefined;
    } else if (message.role === "assistant") {
      const failure = message.stopReason === "error" ? failures.describe(message) : undefined;
      send({
        type: "assistant_message",
        stop_reason: message.stopReason,
        answer: answerId(message),
        ...failure,
      });
    }
  });
  listen(pi, "agent_settled", (event) => {
    prompts.runSettled();
    // Between two steps of a run there is no signal to fire.
    if (event.aborted === true) tellAbort();
    send({ type: "settled", aborted: abortIsTold, host: host() });
    abortIsTold = false;
  });
}

/** A message gets its entry's id only after our handler. The time of its request names it from the start. */
function answerId(message: unknown): number | undefined {
  const hasText = list(field(message, "content")).some((part) =>
    /\S/.test(String(field(part, "text") ?? "")),
  );
  const time = field(message, "timestamp");
  return hasText && typeof time === "number" && Number.isSafeInteger(time) && time >= 0 ? time : undefined;
}

/** Pi puts its terminal back before it shuts down, unless a signal is what ends it. */
export function quitting(keyboard: Keyboard): Fact {
  return { type: "quit", timing: keyboard.timing(), left_terminal: process.stdin.isRaw !== true };
}

/**
 * Pi has no event for a prompt that it turns down, and a later extension may still take this one for
 * itself. If none does, Pi looks for a key once more. That one call is passed on unchanged.
 */
function watchForRefusal(ctx: ExtensionContext, onRefused: () => void): void {
  const models = field(ctx.modelRegistry, "runtime") as object;
  const checkAuth = field(models, "checkAuth");
  if (typeof checkAuth !== "function" || Object.hasOwn(models, "checkAuth")) return;
  const stopWatching = (): unknown => attempt(() => Reflect.deleteProperty(models, "checkAuth"));
  const timer = later("refusal", REFUSED_WITHIN_MS, stopWatching);
  Reflect.set(models, "checkAuth", (...args: unknown[]): unknown => {
    stopWatching();
    const answer: unknown = Reflect.apply(checkAuth, models, args);
    guarded("refusal", async () => {
      clearTimeout(timer);
      if ((await answer) === undefined) onRefused();
    });
    return answer;
  });
}
