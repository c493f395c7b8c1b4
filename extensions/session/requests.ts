// What a command can ask of this Pi through its producer, which has decided that now is the time. This is
// loaded with the first request, so a Pi that nobody sends to pays nothing for it.

import { setImmediate as nextTurn, setTimeout as pause } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { field, name, text } from "../common/values.ts";
import { changedPaths, lastAnswer, pendingQuestion } from "./answers.ts";
import type { Dialogs } from "./dialogs.ts";
import type { Asker, Producer } from "./producer.ts";

/** Pi draws at most every 16 ms. A dialog's id is kept back until the screen can be expected to show it. */
const DRAWN_WITHIN_MS = 50;
/** Each fits a line for the producer, even with every character escaped. */
const PART_CHARS = 150_000;
const PART_PATHS = 32;
/** Only an extension that takes prompts for itself leaves any. */
const MAX_UNTAKEN_PROMPTS = 8;

export interface Surroundings {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  producer: Producer;
  dialogs: Dialogs;
  editedPaths: Set<string>;
  sentPrompts: string[];
}

export async function carryOut(request: unknown, asker: Asker, around: Surroundings): Promise<void> {
  // The session may have ended while this was being loaded.
  if (asker.written() === undefined) return;
  const type = field(request, "type");
  if (type === "prompt") prompt(request, asker, around);
  else if (type === "read") await read(request, asker, around);
  else if (type === "key") await passKey(request, asker, around.dialogs);
  else asker.reply({});
}

function prompt(request: unknown, asker: Asker, { pi, producer, sentPrompts }: Surroundings): void {
  if (asker.written() !== field(request, "lines")) {
    asker.reply({ declined: true });
    return;
  }
  const words = String(field(request, "text"));
  sentPrompts.push(words);
  if (sentPrompts.length > MAX_UNTAKEN_PROMPTS) sentPrompts.shift();
  producer.send({ type: "sent", id: field(request, "id") });
  // Pi would throw if a run began before it has looked at this, unless it is told how to queue it.
  pi.sendUserMessage(words, { deliverAs: "followUp" });
}

/** The id is checked in the very tick in which Pi gets the key, so no other dialog and no editor can get it. */
async function passKey(request: unknown, asker: Asker, dialogs: Dialogs): Promise<void> {
  // The end of a dialog that an earlier key has closed is known only after its promise has settled.
  await nextTurn();
  if (asker.written() === undefined || dialogs.topmost()?.id !== field(request, "dialog")) {
    asker.reply({ declined: true });
    return;
  }
  process.stdin.emit("data", String(field(request, "key")));
  await nextTurn();
  asker.reply({ dialog: dialogs.topmost()?.id });
}

async function read(request: unknown, asker: Asker, around: Surroundings): Promise<void> {
  const { ctx, dialogs, editedPaths } = around;
  const answer = lastAnswer(ctx, text(field(request, "leaf")));
  const whole = answer?.text ?? "";
  const kept = whole.slice(0, Number(field(request, "max_chars")));
  const opened = dialogs.topmost();
  const title = name(opened?.title) ?? name(pendingQuestion(ctx));
  const paths = field(request, "with_paths") === true ? await changedPaths(ctx, editedPaths) : [];
  const drawnIn = opened ? opened.since + DRAWN_WITHIN_MS - performance.now() : 0;
  if (drawnIn > 0) await pause(drawnIn);

  for (let from = 0; from < kept.length; ) {
    const splitsAPair = (kept.codePointAt(from + PART_CHARS - 1) ?? 0) > 0xffff;
    const to = from + PART_CHARS + (splitsAPair ? 1 : 0);
    asker.reply({ goes_on: true, text: kept.slice(from, to).toWellFormed() });
    from = to;
  }
  for (let from = 0; from < paths.length; from += PART_PATHS) {
    asker.reply({ goes_on: true, paths: paths.slice(from, from + PART_PATHS) });
  }
  asker.reply({
    is_of_an_earlier_prompt: answer?.isOfAnEarlierPrompt,
    is_cut: kept.length < whole.length,
    dialog: opened?.id,
    title: title?.replace(/\s+/g, " "),
  });
}
