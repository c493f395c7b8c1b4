// What a command can ask of this Pi through its producer, which has decided that now is the time. This is
// loaded with the first request, so a Pi that nobody sends to pays nothing for it.

import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type ExtensionAPI, type ExtensionContext, getMarkdownTheme } from "@earendil-works/pi-coding-agent";
import { Markdown } from "@earendil-works/pi-tui";
import { attempt, awaitGuarded, later, listen } from "../common/guard.ts";
import { field, name } from "../common/values.ts";
import { answerWithId, changedPaths, lastAnswer, questionTitle } from "./answers.ts";
import type { Dialogs } from "./dialogs.ts";
import { focusedDialog } from "./focus.ts";
import type { Keyboard } from "./keyboard.ts";
import type { Asker, Producer } from "./producer.ts";
import type { Prompts } from "./runs.ts";
import { abort, quit, type UsersShell } from "./stops.ts";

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
  shell: UsersShell;
}

type Handler = (request: unknown, asker: Asker, around: Surroundings) => Promise<object | undefined>;

const HANDLERS: Record<string, Handler> = {
  knock,
  prompt,
  find_command: async (request, _asker, { pi }) => commandNamed(pi, field(request, "name")) && {},
  read,
  dialog: drawDialog,
  key: passKey,
  abort: (_request, _asker, around) => abort(around),
  quit: async (request, _asker, around) => quit(around, field(request, "is_forced") === true),
};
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
  const id = field(request, "id");
  const expandPromptTemplates = field(request, "expands") === true;
  const typed = String(field(request, "text"));
  // Pi takes only a space for the end of a command's name.
  const text = expandPromptTemplates ? typed.replace(/^(\/\S+)\s/, "$1 ") : typed;
  const command = expandPromptTemplates ? commandNamed(pi, /^\/(\S+)/.exec(text)?.[1]) : undefined;
  const call = new AsyncLocalStorage<boolean>();
  const limit = later("prompt", FOLLOWED_FOR_MS, () => call.disable());
  const sending = {
    id: () => (asker.written() === undefined ? 0 : id),
    isUnderWay: () => call.getStore() === true,
    arrived() {
      clearTimeout(limit);
      call.disable();
    },
  };
  prompts.add({ text, sending });
  producer.send({ type: "sent", id });
  // Pi would throw if a run began before it has looked at this, unless it is told how to queue it.
  const deliverAs = field(request, "steers") === true ? "steer" : "followUp";
  call.run(true, () => pi.sendUserMessage(text, { deliverAs, expandPromptTemplates }));
  return { is_command: command?.source === "extension" };
}

function commandNamed(pi: ExtensionAPI, wanted: unknown): { source: string } | undefined {
  return pi.getCommands().find((command) => command.name === wanted);
}

async function read(request: unknown, asker: Asker, around: Surroundings): Promise<object | undefined> {
  const { ctx, dialogs, editedPaths } = around;
  const id = field(request, "answer");
  const answer =
    id === null ? lastAnswer(ctx, field(request, "has_finished") === true) : answerWithId(ctx, id);
  if (id !== null && !answer) return undefined;
  const title = name(questionTitle(ctx, dialogs));
  const paths = field(request, "with_paths") === true ? await changedPaths(ctx, editedPaths) : [];
  const [whole, width] = [answer?.text ?? "", field(request, "width")];
  const kept = whole.slice(0, Number(field(request, "max_chars")));
  replyText(asker, typeof width === "number" ? rendered(kept, width) : kept);
  for (let from = 0; from < paths.length; from += PART_PATHS) {
    asker.reply({ goes_on: true, paths: paths.slice(from, from + PART_PATHS) });
  }
  return {
    is_of_an_earlier_prompt: answer?.isOfAnEarlierPrompt,
    is_cut: kept.length < whole.length || answer?.isCut,
    title: title?.replace(/\s+/g, " "),
  };
}

/** An answer that Pi's renderer fails on is shown as it was written. */
function rendered(text: string, width: number): string {
  const lines = attempt(() => new Markdown(text, 0, 0, getMarkdownTheme()).render(width));
  return lines?.map((line) => line.trimEnd()).join("\n") ?? text;
}

/** A dialog that cannot be given whole is not named, and so takes no key. */
async function drawDialog(request: unknown, asker: Asker, { ctx, dialogs }: Surroundings): Promise<object> {
  const dialog = focusedDialog(ctx, dialogs.openCalls());
  const text = (await dialog?.lines())?.join("\n");
  if (text === undefined || text.length > Number(field(request, "max_chars"))) return {};
  replyText(asker, text);
  return { dialog: dialog?.id };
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

function replyText(asker: Asker, text: string): void {
  for (let from = 0; from < text.length; ) {
    const splitsAPair = (text.codePointAt(from + PART_CHARS - 1) ?? 0) > 0xffff;
    const to = from + PART_CHARS + (splitsAPair ? 1 : 0);
    asker.reply({ goes_on: true, text: text.slice(from, to).toWellFormed() });
    from = to;
  }
}
