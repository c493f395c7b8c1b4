// The fence between our code and Pi. An exception from a timer or a child's callback ends Pi, as
// does a rejected promise that nobody handles, and one from a `tool_call` handler blocks the tool.
// So every way into our code goes through this file.

import type { ExtensionAPI, ExtensionContext, ExtensionEvent } from "@earendil-works/pi-coding-agent";

/** `site` is a fixed phrase of ours. The error's text stays behind, because it may quote the session. */
type FaultListener = (site: string) => void;

let faultListener: FaultListener | undefined;
const unreported = new Set<string>();
const reported = new Set<string>();

/** Each site is reported once, including those that failed before there was a listener. */
export function reportFaultsTo(listener: FaultListener): void {
  faultListener = listener;
  for (const site of unreported) noteFault(site);
  unreported.clear();
}

function noteFault(site: string): void {
  if (!faultListener) {
    unreported.add(site);
  } else if (!reported.has(site)) {
    reported.add(site);
    attempt(() => faultListener?.(site));
  }
}

/** For an action that is expected to fail at times, such as reading a file that may be missing. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** For an action that should not fail. If it throws, or returns a promise that rejects, that is logged. */
export function guarded<T>(site: string, action: () => T): T | undefined {
  try {
    const result = action();
    if (result instanceof Promise) result.catch(() => noteFault(site));
    return result;
  } catch {
    noteFault(site);
    return undefined;
  }
}

/** As `guarded`, for a caller that waits. It never rejects. */
export async function awaitGuarded<T>(site: string, action: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch {
    noteFault(site);
    return undefined;
  }
}

export type PiEvent<Name extends ExtensionEvent["type"]> = Extract<ExtensionEvent, { type: Name }>;

/** Observes one of Pi's events. Pi does not wait for the handler, and gets no result from it. */
export function listen<Name extends ExtensionEvent["type"]>(
  pi: ExtensionAPI,
  name: Name,
  handler: (event: PiEvent<Name>, ctx: ExtensionContext) => unknown,
): void {
  // Pi declares `on` once for each name, which a generic name cannot select from.
  const anyEvent = pi as unknown as { on(name: Name, observer: typeof handler): void };
  const observer: typeof handler = (event, ctx) => {
    guarded(name, () => handler(event, ctx));
  };
  guarded(name, () => anyEvent.on(name, observer));
}

/** Observes a channel of the bus that Pi's extensions share. */
export function listenOnBus(pi: ExtensionAPI, channel: string, handler: (data: unknown) => unknown): void {
  const observer = (data: unknown): void => {
    guarded(channel, () => handler(data));
  };
  guarded(channel, () => pi.events.on(channel, observer));
}

/** Lets Pi exit while the handle is open. On Bun a child's pipes may have no `unref`. */
export function letPiExitDespite(handle: object): void {
  attempt(() => (handle as { unref?: () => void }).unref?.());
}

/** A timer that cannot throw into Pi, and does not keep it running. */
export function later(site: string, delayMs: number, action: () => unknown): NodeJS.Timeout {
  const timer = setTimeout(() => guarded(site, action), delayMs);
  letPiExitDespite(timer);
  return timer;
}

let lastLoad: Promise<unknown> = Promise.resolve();

/** Pi's loader hands out a module that is still being loaded, half made. So lazy imports take turns. */
export function loadInTurn<T>(load: () => Promise<T>): Promise<T> {
  const loading = lastLoad.then(load);
  lastLoad = loading.catch(() => undefined);
  return loading;
}
