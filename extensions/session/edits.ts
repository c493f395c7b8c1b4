// What Pi's own `write` and `edit` do to a file. Their results do not hold the text that was there
// before, so the file is read on each side of the call, if it is small.

import { randomUUID } from "node:crypto";
import { readFile, realpath, stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { awaitGuarded, guarded, listen, loadInTurn } from "../common/guard.ts";
import { type Fact, field, MAX_LISTED, text } from "../common/values.ts";

const MAX_BYTES = 65_536;
/** The producer counts no more files than this. */
export const MAX_PATHS = 4096;
/** A local file takes under a millisecond. Pi waits this long at most, on a mount that hangs. */
const READ_WITHIN_MS = 250;
/** Every Pi takes such a path as it is written. */
const PLAIN_PATH = /^[\w./-]+$/;

type FileText = { kind: "text"; text: string } | { kind: "absent" } | { kind: "unavailable"; reason: string };

const UNAVAILABLE: FileText = { kind: "unavailable", reason: "" };

/** Pi lets all calls of a batch through before it runs any, so those on one file are taken as one edit. */
interface Edit {
  path: string;
  before: FileText;
  pending: Set<string>;
  succeeded: string[];
}

export function isEditTool(tool: unknown): boolean {
  return tool === "write" || tool === "edit";
}

/** The producer keeps no path, so those of the edits are gathered in `editedPaths`. */
export function forwardEdits(
  pi: ExtensionAPI,
  isFollowed: () => boolean,
  editedPaths: Set<string>,
  send: (fact: Fact) => void,
): void {
  const edits = new Map<string, Edit>();

  const begin = async (call: string, path: string): Promise<void> => {
    if (!edits.has(path) && edits.size < MAX_LISTED) {
      const before = await inTime(readText(path), UNAVAILABLE);
      if (!edits.has(path)) edits.set(path, { path, before, pending: new Set(), succeeded: [] });
    }
    edits.get(path)?.pending.add(call);
  };
  const end = async (call: string, outcome: { isError: boolean }): Promise<void> => {
    const edit = [...edits.values()].find(({ pending }) => pending.has(call));
    if (!edit) return;
    edit.pending.delete(call);
    if (!outcome.isError) edit.succeeded.push(call);
    if (edit.pending.size > 0) return;
    edits.delete(edit.path);
    if (edit.succeeded.length === 0) return;
    const fact = await describe(edit);
    if (editedPaths.size < MAX_PATHS) editedPaths.add(fact.path);
    send(fact);
  };

  // Unlike our other handlers, these make Pi wait: the file must not change while it is read.
  guarded("edit", () => {
    pi.on("tool_call", (event, ctx) =>
      awaitGuarded("edit", async () => {
        const path =
          isEditTool(event.toolName) && isFollowed() ? text(field(event.input, "path")) : undefined;
        const file = path && (await resolveAsPiDoes(event.toolName, path, ctx.cwd));
        if (file) await begin(event.toolCallId, file);
        return undefined;
      }),
    );
    pi.on("tool_result", (event) => awaitGuarded("edit", () => end(event.toolCallId, event)));
  });
  // A call that a gate blocks has no `tool_result`.
  listen(pi, "tool_execution_end", (event) => end(event.toolCallId, event));
  listen(pi, "agent_settled", () => edits.clear());
}

async function describe(edit: Edit): Promise<Fact & { path: string }> {
  const reading = Promise.all([readText(edit.path), realpath(edit.path).catch(() => edit.path)]);
  const [after, path] = await inTime(reading, [UNAVAILABLE, edit.path]);
  return {
    type: "edit",
    id: randomUUID(),
    calls: edit.succeeded.map((call) => text(call)),
    path,
    before: edit.before,
    // Another extension has replaced the tool, and writes somewhere else.
    after: after.kind === "absent" ? UNAVAILABLE : after,
  };
}

/** Returns nothing for a malformed URL, which Pi refuses too, or if the disk does not answer. */
export async function resolveAsPiDoes(tool: string, path: string, cwd: string): Promise<string | undefined> {
  if (PLAIN_PATH.test(path)) return resolve(cwd, path);
  const { fileOf } = await loadInTurn(() => import("./tool-paths.ts"));
  return inTime(fileOf(tool, path, cwd), undefined);
}

async function readText(path: string): Promise<FileText> {
  try {
    const facts = await stat(path);
    if (!facts.isFile() || facts.size > MAX_BYTES) return UNAVAILABLE;
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    return { kind: "text", text: decoder.decode((await readFile(path)).subarray(0, MAX_BYTES + 1)) };
  } catch (error) {
    return field(error, "code") === "ENOENT" ? { kind: "absent" } : UNAVAILABLE;
  }
}

export function inTime<T>(work: Promise<T>, otherwise: T): Promise<T> {
  return new Promise((settle) => {
    const timer = setTimeout(() => settle(otherwise), READ_WITHIN_MS);
    work.then(settle, () => settle(otherwise)).finally(() => clearTimeout(timer));
  });
}
