// Looking through the session for what a command has asked to see.

import { realpath } from "node:fs/promises";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { isChangeEntry } from "../adapters/gentle-shell.ts";
import { field, list, text } from "../common/values.ts";
import { inTime, isEditTool, MAX_PATHS, resolveAsPiDoes } from "./edits.ts";

export interface Answer {
  text: string;
  isOfAnEarlierPrompt: boolean;
}

/** While a run goes on, what the model says beside a call of a tool is no answer yet. */
export function lastAnswer(ctx: ExtensionContext, leaf: string | undefined): Answer | undefined {
  const unfinished =
    leaf === undefined && !ctx.isIdle() ? ["error", "aborted", "toolUse"] : ["error", "aborted"];
  let isOfAnEarlierPrompt = false;
  for (const message of messagesBackFrom(ctx, leaf)) {
    isOfAnEarlierPrompt ||= field(message, "role") === "user";
    if (field(message, "role") !== "assistant" || unfinished.includes(String(field(message, "stopReason"))))
      continue;
    const said = partsOf(message, "text")
      .map((part) => field(part, "text"))
      .join("\n\n");
    if (said.trim()) return { text: said, isOfAnEarlierPrompt };
  }
  return undefined;
}

/** A tool that draws its own dialog gives it no title, and most take their question as an argument. */
export function pendingQuestion(ctx: ExtensionContext): unknown {
  if (ctx.isIdle()) return undefined;
  for (const message of messagesBackFrom(ctx, undefined)) {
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

function* messagesBackFrom(ctx: ExtensionContext, leaf: string | undefined): Generator<unknown> {
  const store = ctx.sessionManager;
  let entry = leaf === undefined ? store.getLeafEntry() : store.getEntry(leaf);
  while (entry) {
    if (entry.type === "message") yield entry.message;
    entry = entry.parentId === null ? undefined : store.getEntry(entry.parentId);
  }
}
