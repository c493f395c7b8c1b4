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
  /** The user stopped the run that it waited behind, so it starts no new one. */
  isQuiet?: boolean;
}

export interface Opened {
  /** The first line of its `open`. */
  details: Details;
  /** Ends a watch that is for no prompt, and would otherwise tell of a later prompt's end too. */
  stopWatching?: () => void;
}

/** It outlives a `/reload`, after which `deliver` and `publish` are the new instance's. */
export interface Caller {
  /** By the agent's name. */
  opened: Map<string, Opened>;
  watchers: Set<ChildProcess>;
  delegates: Set<Delegate>;
  undelivered: WakeUp[];
  nextTry?: NodeJS.Timeout;
  /** Returns false if Pi is busy. */
  deliver?: (wakeUps: WakeUp[]) => boolean;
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

/** Pi's own queue of follow-ups would not do, since Esc empties it. No event ends every way of being busy. */
export function flush(caller: Caller): void {
  const { deliver, undelivered } = caller;
  clearTimeout(caller.nextTry);
  if (!deliver || undelivered.length === 0) return;
  if (guarded("wake-up", () => deliver(undelivered)) === false) {
    caller.nextTry = later("wake-up", RETRY_MS, () => flush(caller));
    return;
  }
  for (const wakeUp of undelivered.splice(0)) wakeUp.delivered?.();
}

/** What is yet to be told of one session's earlier work, for a result that would otherwise overtake it. */
export function takeEarlierNews(caller: Caller, { recordId }: Details): string[] {
  const own = caller.undelivered.filter(({ details }) => details.recordId === recordId);
  caller.undelivered = caller.undelivered.filter((wakeUp) => !own.includes(wakeUp));
  for (const wakeUp of own) wakeUp.delivered?.();
  return own.filter(({ details }) => !details.notice).map(({ content }) => content);
}
