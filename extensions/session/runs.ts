// Pi's events about runs, as facts. They hold no prompt and no answer.
//
// Merely having a handler for `turn_end` or `agent_before_settle` makes Pi copy the whole session
// around it, so there is none for either.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { taskMessage } from "../adapters/gentle-shell.ts";
import { attempt, guarded, later, listen } from "../common/guard.ts";
import { type Fact, field, name, text } from "../common/values.ts";
import type { Keyboard } from "./keyboard.ts";

const SIGN_OF_LIFE_EVERY_MS = 5000;
const LONGEST_LIMIT_S = 366 * 24 * 3600;
const REFUSED_WITHIN_MS = 10_000;
const NETWORK_ERROR =
  /connection|network|fetch failed|socket|terminated|timed? ?out|ECONN|ENOTFOUND|EAI_AGAIN|EPIPE|stream ended|ended (without|before)/i;

export function forwardRuns(
  pi: ExtensionAPI,
  keyboard: Keyboard,
  sentPrompts: string[],
  host: () => object | undefined,
  send: (fact: Fact | undefined) => void,
): void {
  let status: number | undefined;
  let retryAfter: string | undefined;
  let lastAnswerFailed = false;
  let abortIsTold = false;
  const tellAbort = (): void => {
    if (!abortIsTold) send({ type: "abort", timing: keyboard.timing() });
    abortIsTold = true;
  };

  listen(pi, "input", ({ source }, ctx) => {
    send({ type: "input", source, timing: keyboard.timing() });
    keyboard.note("prompt");
    if (ctx.model && !ctx.modelRegistry.hasConfiguredAuth(ctx.model)) {
      watchForRefusal(ctx, () => send({ type: "prompt_refused" }));
    }
  });
  listen(pi, "agent_start", (_event, ctx) => {
    send({ type: "agent_start" });
    abortIsTold = false;
    ctx.signal?.addEventListener("abort", () => guarded("abort signal", tellAbort));
  });
  listen(pi, "after_provider_response", (event) => {
    status = event.status;
    retryAfter = status >= 400 ? event.headers["retry-after"] : undefined;
    if (lastAnswerFailed && status < 400) send({ type: "responded" });
  });
  listen(pi, "message_end", ({ message }) => {
    if (message.role === "custom") send(taskMessage(message));
    if (message.role === "user") send(userMessage(message.content, sentPrompts));
    if (message.role !== "assistant") return;
    lastAnswerFailed = message.stopReason === "error";
    send({
      type: "assistant_message",
      stop_reason: message.stopReason,
      ...failure(message.errorMessage, status),
      ...(lastAnswerFailed && { provider: name(message.provider), retry_after_s: seconds(retryAfter) }),
    });
    status = undefined;
    retryAfter = undefined;
  });
  listen(pi, "agent_settled", (event, ctx) => {
    // Between two steps of a run there is no signal to fire.
    if (event.aborted === true) tellAbort();
    const leaf = attempt(() => name(ctx.sessionManager.getLeafId()));
    send({ type: "settled", aborted: abortIsTold, host: host(), leaf });
    abortIsTold = false;
  });
}

/** A slow extension can hold a prompt back until we have sent the next. Only its text then tells them apart. */
function userMessage(content: unknown, sentPrompts: string[]): Fact {
  const place = sentPrompts.lastIndexOf(String(field(content, "0", "text")));
  const isOfEarlierSend = place >= 0 && place < sentPrompts.length - 1;
  if (place >= 0) sentPrompts.splice(place, 1);
  return { type: "user_message", ...(isOfEarlierSend && { is_of_an_earlier_send: true }) };
}

/** Pi puts its terminal back before it shuts down, unless a signal is what ends it. */
export function quitting(keyboard: Keyboard): Fact {
  return { type: "quit", timing: keyboard.timing(), left_terminal: process.stdin.isRaw !== true };
}

/** Older Pis have no event for a response that is an error, and begin the error's text with its status. */
function failure(errorMessage: unknown, status: number | undefined): object {
  const message = text(errorMessage);
  if (!message) return { status };
  const leading = /^[45]\d\d\b/.exec(message)?.[0];
  if (leading) return { status: Number(leading) };
  if (/no api key/i.test(message)) return { status, error: "no_key" };
  return { status, error: NETWORK_ERROR.test(message) ? "network" : undefined };
}

/** A `retry-after` header holds either a number of seconds or a date. */
function seconds(header: string | undefined): number | undefined {
  if (!header) return undefined;
  const span = Number.isNaN(Number(header)) ? (Date.parse(header) - Date.now()) / 1000 : Number(header);
  return span >= 0 && span <= LONGEST_LIMIT_S ? Math.ceil(span) : undefined;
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

/** Streamed output is most of Pi's events, so this does no more for one than to look at a flag. */
export function forwardSignsOfLife(pi: ExtensionAPI, send: (fact: Fact) => void): void {
  let isTold = false;
  const tell = (): void => {
    if (isTold) return;
    isTold = true;
    later("sign of life", SIGN_OF_LIFE_EVERY_MS, () => {
      isTold = false;
    });
    send({ type: "alive" });
  };
  listen(pi, "message_update", tell);
  listen(pi, "tool_execution_update", tell);
}
