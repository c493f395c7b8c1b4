// Looking through the session for what a command has asked to see.

import { realpath } from "node:fs/promises";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { isChangeEntry } from "../adapters/gentle-shell.ts";
import { field, list, name, text } from "../common/values.ts";
import type { Dialogs } from "./dialogs.ts";
import { inTime, isEditTool, MAX_PATHS, resolveAsPiDoes } from "./edits.ts";

/** The arguments that say most of what a tool is about to do. */
const TELLING_ARGUMENTS = ["command", "path", "url", "query", "pattern", "tool"];

export interface Answer {
  text: string;
  isOfAnEarlierPrompt: boolean;
  /** It reached the output limit. */
  isCut: boolean;
}

/** What the model says beside a call of a tool is an answer only if the work has finished with it. */
export function lastAnswer(ctx: ExtensionContext, hasFinished: boolean): Answer | undefined {
  let isOfAnEarlierPrompt = false;
  for (const message of messagesFromLast(ctx)) {
    const stop = field(message, "stopReason");
    const hasFailed = stop === "error" || stop === "aborted";
    isOfAnEarlierPrompt ||= field(message, "role") === "user" || (hasFailed && !hasFinished);
    const isRemark = stop === "toolUse" && (isOfAnEarlierPrompt || !hasFinished);
    if (field(message, "role") !== "assistant" || hasFailed || isRemark) continue;
    const answer = answerIn(message);
    if (answer.text.trim()) return { ...answer, isOfAnEarlierPrompt };
  }
  return undefined;
}

/** The user may have gone to another branch since, so all of them are searched. */
export function answerWithId(ctx: ExtensionContext, id: unknown): Answer | undefined {
  const isIt = (entry: SessionEntry): boolean =>
    field(entry, "message", "timestamp") === id && field(entry, "message", "role") === "assistant";
  const entry = ctx.sessionManager.getEntries().findLast(isIt);
  return entry && answerIn(field(entry, "message"));
}

function answerIn(message: unknown): Answer {
  const texts = partsOf(message, "text").map((part) => field(part, "text"));
  return {
    text: texts.join("\n\n"),
    isOfAnEarlierPrompt: false,
    isCut: field(message, "stopReason") === "length",
  };
}

/** A `custom` dialog has no title. A tool that asks has its question as an argument, and a gate asks about a call. */
export function questionTitle(ctx: ExtensionContext, dialogs: Dialogs): unknown {
  const title = dialogs.openCalls().at(-1)?.title;
  if (typeof title === "string") return title;
  const call = dialogs.toolInQuestion();
  const telling = TELLING_ARGUMENTS.map((key) => name(field(call?.args, key))).find(Boolean);
  return pendingQuestion(ctx) ?? (telling ? `${call?.toolName}: ${telling}` : call?.toolName);
}

function pendingQuestion(ctx: ExtensionContext): unknown {
  if (ctx.isIdle()) return undefined;
  for (const message of messagesFromLast(ctx)) {
    if (field(message, "role") === "toolResult") continue;
    const questions = partsOf(message, "toolCall").map(
      (call) =>
        field(call, "arguments", "question") ?? field(call, "arguments", "questions", "0", "question"),
    );
    return questions.find((question) => typeof question === "string");
  }
  return undefined;
}

/** `known` has those since the extension was loaded. Earlier ones are found in the session. */
export async function changedPaths(ctx: ExtensionContext, known: Set<string>): Promise<string[]> {
  const paths = new Set(known);
  const written = new Map<string, string>();
  for (const entry of ctx.sessionManager.getEntries()) {
    if (isChangeEntry(entry) && paths.size < 2 * MAX_PATHS) paths.add(recordedPath(entry));
    for (const call of partsOf(field(entry, "message"), "toolCall")) {
      const [tool, path] = [field(call, "name"), text(field(call, "arguments", "path"))];
      if (path && isEditTool(tool) && written.size < MAX_PATHS) written.set(path, String(tool));
    }
  }
  const { cwd } = ctx;
  const find = async ([path, tool]: [string, string]): Promise<void> => {
    const file = await resolveAsPiDoes(tool, path, cwd);
    if (file) paths.add(await inTime(realpath(file), file));
  };
  await Promise.all([...written].map(find));
  return [...paths].map((path) => text(path) ?? "");
}

function recordedPath(entry: SessionEntry): string {
  const [root, path] = ["root", "path"].map((key) => text(field(entry, "data", "evidence", key)) ?? "");
  return `${root?.replace(/\/+$/, "")}/${path}`;
}

function partsOf(message: unknown, type: string): unknown[] {
  return list(field(message, "content")).filter((part) => field(part, "type") === type);
}

function* messagesFromLast(ctx: ExtensionContext): Generator<unknown> {
  const store = ctx.sessionManager;
  let entry = store.getLeafEntry();
  while (entry) {
    if (entry.type === "message") yield entry.message;
    entry = entry.parentId === null ? undefined : store.getEntry(entry.parentId);
  }
}
