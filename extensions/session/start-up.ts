// Pi starts its extensions one after the other, and then asks them all for their resources. It waits
// for each, so any of them can hold the start up with a dialog, even before ours has had its turn.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { later, listen } from "../common/guard.ts";

/** The previous producer's tokens last far longer than this. */
const MAX_START_UP_MS = 10_000;

/** Only `globalThis` outlives a `/reload`. */
const LAST_SHUTDOWN = Symbol.for("herdr-gentle-shell.last-shutdown.v1");
const globals = globalThis as { [LAST_SHUTDOWN]?: string };

export function noteShutdown(reason: string): void {
  globals[LAST_SHUTDOWN] = reason;
}

/** Pi gives the end of one session and the start of the next the same reason. */
export function expectedStartReason(): string {
  return globals[LAST_SHUTDOWN] ?? "startup";
}

export class StartUp {
  /** Resolves once Pi has started, or has stopped on its way to show a dialog. */
  readonly overOrPaused: Promise<void>;
  private resolve = (): void => {};
  private readonly onOverAfterDialog: () => void;
  private hasEnded = false;
  private hadDialog = false;
  private limit?: NodeJS.Timeout;

  constructor(pi: ExtensionAPI, onOverAfterDialog: () => void) {
    this.onOverAfterDialog = onOverAfterDialog;
    this.overOrPaused = new Promise((resolve) => {
      this.resolve = resolve;
    });
    listen(pi, "resources_discover", () => this.end());
  }

  isOver(): boolean {
    return this.hasEnded;
  }

  /** An extension may never finish starting, so from now on Pi has a limited time. */
  proceed(): void {
    if (this.hasEnded) return;
    clearTimeout(this.limit);
    this.limit = later("start-up", MAX_START_UP_MS, () => this.end());
  }

  /** The user may take any time over a dialog. */
  pause(): void {
    this.hadDialog = true;
    clearTimeout(this.limit);
    this.resolve();
  }

  private end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    clearTimeout(this.limit);
    this.resolve();
    if (this.hadDialog) this.onOverAfterDialog();
  }
}
