// The sessions that have opened others: what they have opened, wait for, and are yet to be told.

import type { ChildProcess } from "node:child_process";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Delegate } from "../adapters/delegate-list.ts";
import { attempt, guarded, later } from "../common/guard.ts";

const RETRY_MS = 500;
/** A delegate has a row of its own that tells when it stalls, so its lead must not read as quiet too. */
const SIGN_OF_LIFE_EVERY_MS = 60_000;

/** A line of `gentle-status open --json`. */
export type Details = Record<string, string | boolean | null | undefined>;

/** One call of a tool. `progress` shows the user what it is waiting for. */
export interface Call {
  ctx: ExtensionContext;
  signal: AbortSignal | undefined;
  progress: (text: string) => void;
}

export interface Result {
  text: string;
  details?: Details;
  isError?: boolean;
}

/** What wakes a caller. `delivered` ends the delegate, so that the caller never reads as done before its wake-up. */
export interface WakeUp {
  details: Details;
  content: string;
  delivered?: () => void;
}

/** It outlives a `/reload`, after which `deliver` and `publish` are the new instance's. */
export interface Caller {
  /** The first line of each `open`, by the agent's name. */
  opened: Map<string, Details>;
  watchers: Set<ChildProcess>;
  delegates: Set<Delegate>;
  undelivered: WakeUp[];
  /** Returns false if Pi cannot take a message now. */
  deliver?: (wakeUp: WakeUp) => boolean;
  publish?: () => void;
}

const CALLERS = Symbol.for("herdr-gentle-shell.opener.v2");
const globals = globalThis as { [CALLERS]?: Map<string, Caller> };
globals[CALLERS] ??= new Map();
const callers = globals[CALLERS];

export function callerOf(ctx: ExtensionContext): Caller {
  const id = ctx.sessionManager.getSessionId();
  const caller = callers.get(id) ?? {
    opened: new Map(),
    watchers: new Set(),
    delegates: new Set(),
    undelivered: [],
  };
  callers.set(id, caller);
  return caller;
}

export function forgetCaller(ctx: ExtensionContext): void {
  const { watchers, delegates } = callerOf(ctx);
  for (const watcher of watchers) attempt(() => watcher.kill("SIGKILL"));
  watchers.clear();
  delegates.clear();
  callers.delete(ctx.sessionManager.getSessionId());
}

/** Returns what ends the delegate. */
export function addDelegate(caller: Caller, opened: Details, blocking: boolean): () => void {
  const startedAt = Date.now();
  const id = `${opened.paneId} ${performance.now()}`;
  const delegate: Delegate = { id, agent: String(opened.agentName), status: "running", blocking, startedAt };
  let nextSign: NodeJS.Timeout | undefined;
  const giveSignOfLife = (): void => {
    if (!caller.delegates.has(delegate)) return;
    delegate.progress = Date.now();
    caller.publish?.();
    nextSign = later("delegate", SIGN_OF_LIFE_EVERY_MS, giveSignOfLife);
  };
  caller.delegates.add(delegate);
  giveSignOfLife();
  return () => {
    clearTimeout(nextSign);
    if (caller.delegates.delete(delegate)) caller.publish?.();
  };
}

export function flush(caller: Caller): void {
  const { deliver } = caller;
  if (!deliver) return;
  for (const wakeUp of caller.undelivered.splice(0)) {
    if (guarded("wake-up", () => deliver(wakeUp)) === false) caller.undelivered.push(wakeUp);
    else wakeUp.delivered?.();
  }
  if (caller.undelivered.length > 0) later("wake-up", RETRY_MS, () => flush(caller));
}
