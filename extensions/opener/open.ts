// Runs `gentle-status open`. Its first line says what was opened. With `--follow`, a line comes for
// each notice, and a last one says how that session ended.

import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { findBinary, notFoundNotice } from "../common/binary.ts";
import { attempt, guarded, later, letPiExitDespite } from "../common/guard.ts";
import { type Caller, callerOf, type Details, flush } from "./callers.ts";

const MAX_WATCHERS = 128;
/** Longer than all of the binary's own waits together. */
const OPEN_WITHIN_MS = 300_000;
/** Notices pile up only while the caller cannot be woken. An outcome is never dropped. */
const MAX_UNDELIVERED = 256;
/** A line holds a path and a few names. */
const MAX_OUTPUT_CHARS = 65_536;

export interface Request {
  path: string;
  session?: string;
  name?: string;
  prompt?: string;
  timeout?: number;
  notify?: boolean;
}

type Child = ChildProcessByStdio<Writable, Readable, Readable>;

/** Resolves once the session is open. `progress` hears what it is waiting for meanwhile. */
export async function open(
  request: Request,
  ctx: ExtensionContext,
  signal: AbortSignal | undefined,
  progress: (text: string) => void,
): Promise<Details> {
  const caller = callerOf(ctx);
  if (caller.watchers.size >= MAX_WATCHERS) {
    throw new Error(`${MAX_WATCHERS} sessions are being watched already.`);
  }
  const watching = request.notify !== false;
  const args = ["open", "--json"];
  if (watching) args.push("--follow");
  if (watching && request.timeout) args.push(`--timeout=${request.timeout}`);
  // Every user of the machine can read an argument list.
  if (request.prompt) args.push("--prompt=-");
  if (request.session) args.push(`--session=${request.session}`);
  if (request.name) args.push(`--name=${request.name}`);
  args.push("--", request.path);

  const child = spawn(await findBinary(), args, { cwd: ctx.cwd, stdio: "pipe" });
  const stop = (): unknown => attempt(() => child.kill("SIGKILL"));
  const deadline = later("opener", OPEN_WITHIN_MS, stop);
  try {
    const opening = follow(child, watching ? caller : undefined, progress);
    guarded("opener", () => child.stdin.on("error", () => {}).end(request.prompt ?? ""));
    guarded("opener", () => signal?.addEventListener("abort", stop));
    const opened = await opening;
    for (const handle of [child, child.stdout, child.stderr]) letPiExitDespite(handle);
    return opened;
  } catch (error) {
    stop();
    throw error;
  } finally {
    clearTimeout(deadline);
    guarded("opener", () => signal?.removeEventListener("abort", stop));
  }
}

function follow(
  child: Child,
  caller: Caller | undefined,
  progress: (text: string) => void,
): Promise<Details> {
  return new Promise((resolve, reject) => {
    let complaint = "";
    let partialLine = "";
    let opened: Details | undefined;

    const wakeCaller = (news: Details): void => {
      if (!caller || !opened) return;
      const { path, kind, branch, paneId, workspaceId, sessionId, agentName } = opened;
      caller.undelivered.push({ path, kind, branch, paneId, workspaceId, sessionId, agentName, ...news });
      flush(caller);
    };
    const tellNotice = (notice: Details): void => {
      if (caller?.watchers.has(child) && caller.undelivered.length < MAX_UNDELIVERED) wakeCaller(notice);
    };
    const tellOutcome = (outcome: Details): void => {
      if (caller?.watchers.delete(child)) wakeCaller(outcome);
    };
    const takeLine = (line: string): void => {
      const said: Details = Object(attempt(() => JSON.parse(line)));
      if (opened && said.notice) {
        tellNotice(said);
      } else if (opened) {
        tellOutcome(said);
      } else if (said.paneId) {
        opened = said;
        resolve(said);
      } else {
        complaint = String(said.error ?? "");
      }
    };
    const takeOutput = (chunk: string): void => {
      const lines = (partialLine + chunk).split("\n");
      partialLine = (lines.pop() ?? "").slice(0, MAX_OUTPUT_CHARS);
      for (const line of lines) takeLine(line);
    };
    const takeComplaint = (chunk: string): void => {
      complaint = (complaint + chunk).slice(0, MAX_OUTPUT_CHARS);
      if (!opened) progress(complaint.trim());
    };

    child.on("error", () => {
      complaint = notFoundNotice();
    });
    child.on("close", () => {
      reject(new Error(complaint.trim() || "Opening the session was cut short."));
      // A watcher that dies must not leave its caller waiting for ever.
      guarded("opener", () => tellOutcome({ outcome: "unwatched", seenWorking: false }));
    });
    for (const pipe of [child.stdout, child.stderr]) pipe.on("error", () => {}).setEncoding("utf8");
    child.stdout.on("data", (chunk: string) => guarded("opener", () => takeOutput(chunk)));
    child.stderr.on("data", (chunk: string) => guarded("opener", () => takeComplaint(chunk)));
    caller?.watchers.add(child);
  });
}
