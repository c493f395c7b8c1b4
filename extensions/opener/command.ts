// Runs a command of `gentle-status` that takes a prompt, and prints lines of JSON.

import { type ChildProcess, spawn } from "node:child_process";
import { notFoundNotice } from "../common/binary.ts";
import { attempt, guarded } from "../common/guard.ts";
import type { Details } from "./callers.ts";

/** A line holds an answer of 50 KB, in which an escape takes up to six characters. */
const MAX_LINE_CHARS = 400_000;
const MAX_COMPLAINT_CHARS = 4096;

export interface Listener {
  line(said: Details): void;
  /** All that the command has said on standard error so far. */
  complaint?(text: string): void;
  closed(complaint: string): void;
}

/** The prompt goes to standard input, since every user of the machine can read an argument list. */
export function run(
  binary: string,
  args: string[],
  cwd: string,
  prompt: string,
  listener: Listener,
): ChildProcess {
  const child = spawn(binary, args, { cwd, stdio: "pipe" });
  let complaint = "";
  let partialLine = "";
  const takeOutput = (chunk: string): void => {
    const lines = (partialLine + chunk).split("\n");
    partialLine = (lines.pop() ?? "").slice(0, MAX_LINE_CHARS);
    for (const line of lines) listener.line(Object(attempt(() => JSON.parse(line))));
  };
  const takeComplaint = (chunk: string): void => {
    complaint = (complaint + chunk).slice(0, MAX_COMPLAINT_CHARS);
    listener.complaint?.(complaint.trim());
  };
  child.on("error", () => {
    complaint = notFoundNotice();
  });
  child.on("close", () => guarded("opener", () => listener.closed(complaint.trim())));
  for (const pipe of [child.stdout, child.stderr]) pipe.on("error", () => {}).setEncoding("utf8");
  child.stdout.on("data", (chunk: string) => guarded("opener", () => takeOutput(chunk)));
  child.stderr.on("data", (chunk: string) => guarded("opener", () => takeComplaint(chunk)));
  guarded("opener", () => child.stdin.on("error", () => {}).end(prompt));
  return child;
}

/** A promise that is rejected before anybody awaits it would otherwise end Pi. */
export function pending<T>(): PromiseWithResolvers<T> {
  const resolvers = Promise.withResolvers<T>();
  resolvers.promise.catch(() => {});
  return resolvers;
}

/** Kills the child if the tool's call is aborted before `outcome` has settled. */
export async function untilAborted<T>(
  child: ChildProcess,
  signal: AbortSignal | undefined,
  outcome: Promise<T>,
): Promise<T> {
  const stop = (): unknown => attempt(() => child.kill("SIGKILL"));
  guarded("opener", () => (signal?.aborted ? stop() : signal?.addEventListener("abort", stop)));
  try {
    return await outcome;
  } finally {
    guarded("opener", () => signal?.removeEventListener("abort", stop));
  }
}
