// What a command can ask of this Pi through its producer, which has decided that now is the time. This is
// loaded with the first request, so a Pi that nobody sends to pays nothing for it.

import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { awaitGuarded, later, listen } from "../common/guard.ts";
import { field, name } from "../common/values.ts";
import { answerWithId, changedPaths, lastAnswer, questionTitle } from "./answers.ts";
import type { Dialogs } from "./dialogs.ts";
import { focusedDialog } from "./focus.ts";
import type { Keyboard } from "./keyboard.ts";
import type { Asker, Producer } from "./producer.ts";
import type { Prompts } from "./runs.ts";

/** Each fits a line for the producer, even with every character escaped. */
const PART_CHARS = 150_000;
const PART_PATHS = 32;
/** Following a call slows every promise in Pi, so one that has come to nothing is let go. */
const FOLLOWED_FOR_MS = 60_000;

export interface Surroundings {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  producer: Producer;
  dialogs: Dialogs;
  editedPaths: Set<string>;
  keyboard: Keyboard;
  prompts: Prompts;
}

type Handler = (request: unknown, asker: Asker, around: Surroundings) => Promise<object | undefined>;

const HANDLERS: Record<string, Handler> = { knock, prompt, read, dialog: drawDialog, key: passKey };
const hearsRunsBegin = new WeakSet<Prompts>();

/** The producer waits for a reply, so a request that fails is declined. */
export async function carryOut(request: unknown, asker: Asker, around: Surroundings): Promise<void> {
  // The session may have ended while this was being loaded.
  if (asker.written() === undefined) return;
  const type = String(field(request, "type"));
  const reply = await awaitGuarded(type, () => HANDLERS[type]?.(request, asker, around));
  asker.reply(reply ?? { declined: true });
}

/** The reply follows the facts of whatever was waiting on the terminal while Pi was busy. */
async function knock(): Promise<object> {
  await nextTurn();
  return { is_alive: true };
}

async function prompt(request: unknown, asker: Asker, around: Surroundings): Promise<object | undefined> {
  if (asker.written() !== field(request, "lines")) return undefined;
  const { pi, producer, prompts } = around;
  if (!hearsRunsBegin.has(prompts)) {
    hearsRunsBegin.add(prompts);
    listen(pi, "before_agent_start", (event) => "prompt" in event && prompts.runBegins(event.prompt));
  }
  const [id, text] = [field(request, "id"), String(field(request, "text"))];
  const call = new AsyncLocalStorage<boolean>();
  const limit = later("prompt", FOLLOWED_FOR_MS, () => call.disable());
  const sending = {
    id: () => (asker.written() === undefined ? undefined : id),
    isUnderWay: () => call.getStore() === true,
    arrived() {
      clearTimeout(limit);
      call.disable();
    },
  };
  prompts.add({ text, sending });
  producer.send({ type: "sent", id });
  // Pi would throw if a run began before it has looked at this, unless it is told how to queue it.
  call.run(true, () => pi.sendUserMessage(text, { deliverAs: "followUp" }));
  return {};
}

async function read(request: unknown, asker: Asker, around: Surroundings): Promise<object | undefined> {
  const { ctx, dialogs, editedPaths } = around;
  const id = field(request, "answer");
  const answer =
    id === null ? lastAnswer(ctx, field(request, "has_finished") === true) : answerWithId(ctx, id);
  if (id !== null && !answer) return undefined;
  const title = name(questionTitle(ctx, dialogs));
  const paths = field(request, "with_paths") === true ? await changedPaths(ctx, editedPaths) : [];
  const isWhole = replyText(request, asker, answer?.text ?? "");
  for (let from = 0; from < paths.length; from += PART_PATHS) {
    asker.reply({ goes_on: true, paths: paths.slice(from, from + PART_PATHS) });
  }
  return {
    is_of_an_earlier_prompt: answer?.isOfAnEarlierPrompt,
    is_cut: !isWhole || answer?.isCut,
    title: title?.replace(/\s+/g, " "),
  };
}

/** A dialog that cannot be given whole is not named, and so takes no key. */
async function drawDialog(request: unknown, asker: Asker, { ctx, dialogs }: Surroundings): Promise<object> {
  const dialog = focusedDialog(ctx, dialogs.openCalls());
  const lines = await dialog?.lines();
  return lines && replyText(request, asker, lines.join("\n")) ? { dialog: dialog?.id } : {};
}

/** The focus is checked in the very tick in which the dialog gets the key. */
async function passKey(request: unknown, asker: Asker, around: Surroundings): Promise<object | undefined> {
  const dialog = focusedDialog(around.ctx, around.dialogs.openCalls());
  if (!dialog || dialog.id !== field(request, "dialog")) return undefined;
  const key = String(field(request, "key"));
  around.keyboard.inputCame(key);
  await awaitGuarded("key", () => dialog.press(key));
  // The dialog that follows this one opens only after its promise has settled.
  await nextTurn();
  return (await awaitGuarded("key", () => drawDialog(request, asker, around))) ?? {};
}

/** Says whether all of it has gone. */
function replyText(request: unknown, asker: Asker, whole: string): boolean {
  const kept = whole.slice(0, Number(field(request, "max_chars")));
  for (let from = 0; from < kept.length; ) {
    const splitsAPair = (kept.codePointAt(from + PART_CHARS - 1) ?? 0) > 0xffff;
    const to = from + PART_CHARS + (splitsAPair ? 1 : 0);
    asker.reply({ goes_on: true, text: kept.slice(from, to).toWellFormed() });
    from = to;
  }
  return kept.length === whole.length;
}
