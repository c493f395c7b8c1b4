// Keeps one `gentle-status produce` running for a session. Whatever the child does, Pi never waits
// for it, never hears an exception from it, and holds a bounded amount for it.

import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { findBinary, notFoundNotice } from "../common/binary.ts";
import { attempt, guarded, later, letPiExitDespite } from "../common/guard.ts";
import { type Fact, field } from "../common/values.ts";

const PROTOCOL = 2;
const REQUESTS: unknown[] = ["knock", "prompt", "find_command", "read", "dialog", "key", "abort", "quit"];

/** Facts that no checkpoint covers yet. A healthy producer covers them four times a second. */
const MAX_UNCOVERED_CHARS = 4 << 20;
/** The longest prompt fits, with every character escaped. */
const MAX_NOTICE_CHARS = 4 << 20;
/** Evidence waits in the session rather than in the pipe's buffer. */
const ROOM_CHARS = 256 << 10;
/** Counted in ticks, not read off a clock, so that Ctrl+Z and a suspend are not taken for a hang. */
const HUNG_AFTER_SECONDS = 5;
const HEALTHY_AFTER_MS = 60_000;
/** From here on, a producer that dies before its first checkpoint may be dying of what it is handed. */
const FORGET_AFTER_FAILURES = 4;
const MAX_FAILURES = 10;
const FAREWELL_MS = 950;

const STOPPED =
  "gentle-status stopped following this Pi, and is being restarted. If a row is wrong, run `gentle-status doctor`.";
const GAVE_UP =
  `gentle-status stopped ${MAX_FAILURES} times in a row, so this Pi no longer updates its row. ` +
  "Run `gentle-status doctor`, then /reload.";
const OTHER_VERSION =
  "gentle-status and its Pi extension are different versions. Run `gentle-status setup`, then /reload.";

export interface Source {
  /** The first fact, apart from what the supervision adds. */
  opening(): Fact;
  /** A new producer has had the old facts, and needs the evidence. */
  started?(): void;
  drained?(): void;
  probed?(): void;
  /** A command wants something of this Pi. */
  requested?(request: unknown, asker: Asker): unknown;
  warn?(notice: string): void;
}

/** The producer that has made a request. Its replacement knows nothing of that. */
export interface Asker {
  /** How many lines it has been sent. `undefined` once it has gone. */
  written(): number | undefined;
  reply(fields: object): void;
}

type Child = ChildProcessByStdio<Writable, Readable, null>;

interface Run {
  child: Child;
  startedAt: number;
  written: number;
  covered: number;
  silentSeconds: number;
  partialNotice: string;
  watchdog?: NodeJS.Timeout;
}

export class Producer {
  private source?: Source;
  private run?: Run;
  private uncovered: { line: string; number: number }[] = [];
  private uncoveredChars = 0;
  private checkpoint?: string;
  private predecessor?: string;
  private failures = 0;
  private closed = false;
  private whenGone?: () => void;

  /** The producer before this one is let finish first, so that it cannot undo this one's work. */
  start(source: Source, predecessor: Promise<string | undefined>): void {
    this.source = source;
    guarded("producer start", async () => {
      this.predecessor = await predecessor;
      await this.launch();
    });
  }

  /** Kept until a checkpoint covers it, and sent again to a replacement. */
  send(fact: Fact | undefined): void {
    if (!fact || this.closed) return;
    const line = `${JSON.stringify(fact)}\n`;
    if (this.uncoveredChars + line.length > MAX_UNCOVERED_CHARS) {
      this.forget();
      if (this.run) this.lose(this.run, STOPPED);
    }
    this.uncovered.push({ line, number: this.write(line) });
    this.uncoveredChars += line.length;
  }

  sendOnce(fact: Fact | undefined): void {
    if (fact) this.write(`${JSON.stringify(fact)}\n`);
  }

  isClosed(): boolean {
    return this.closed;
  }

  hasRoom(): boolean {
    return this.run !== undefined && this.run.child.stdin.writableLength < ROOM_CHARS;
  }

  /** Resolves within a second, with the last checkpoint. */
  close(reason?: string): Promise<string | undefined> {
    const run = this.run;
    this.sendOnce({ type: "shutdown", reason });
    this.closed = true;
    this.uncovered = [];
    return new Promise((resolve) => {
      const earlierCloser = this.whenGone;
      // Unlike our other timers, this one keeps Pi running: Pi is waiting for the promise.
      const giveUp = (): unknown => run && guarded("producer stop", () => this.lose(run, STOPPED));
      const deadline = setTimeout(giveUp, FAREWELL_MS);
      this.whenGone = () => {
        clearTimeout(deadline);
        earlierCloser?.();
        resolve(this.checkpoint ?? this.predecessor);
      };
      if (run) guarded("producer stop", () => run.child.stdin.end());
      else this.whenGone();
    });
  }

  private async launch(): Promise<void> {
    const binary = await findBinary();
    if (this.closed) return;
    // In Pi's process group, so that it stops and continues with Pi; Pi's output is its screen.
    const child = attempt(() => spawn(binary, ["produce"], { stdio: ["pipe", "pipe", "ignore"] }));
    child?.on("error", () => {});
    if (child?.pid === undefined) return this.retry(notFoundNotice());

    const startedAt = performance.now();
    const run: Run = { child, startedAt, written: 0, covered: 0, silentSeconds: 0, partialNotice: "" };
    this.run = run;
    const isIntroduced = guarded("producer start", () => {
      this.connect(run);
      this.introduce();
      return true;
    });
    if (!isIntroduced) this.lose(run, STOPPED);
  }

  private connect(run: Run): void {
    const { child } = run;
    for (const pipe of [child.stdin, child.stdout]) pipe.on("error", () => {});
    for (const handle of [child, child.stdin, child.stdout]) letPiExitDespite(handle);
    // `close` rather than `exit`: a last checkpoint may still be in the pipe.
    child.on("close", (code) => {
      guarded("producer exit", () => this.lose(run, code === 2 ? OTHER_VERSION : STOPPED));
    });
    child.stdin.on("drain", () => {
      if (this.run === run) guarded("producer input", () => this.source?.drained?.());
    });
    child.stdout.setEncoding("utf8");
    child.stdout.on("data", (chunk: string) => guarded("producer output", () => this.read(run, chunk)));
  }

  private introduce(): void {
    const { checkpoint, predecessor } = this;
    this.sendOnce(this.source && { ...this.source.opening(), protocol: PROTOCOL, checkpoint, predecessor });
    for (const fact of this.uncovered) fact.number = this.write(fact.line);
    this.source?.started?.();
  }

  /** Returns the line's number in this producer's input. */
  private write(line: string): number {
    const run = this.run;
    if (!run || this.closed) return Number.POSITIVE_INFINITY;
    // A line that could not be written is never covered, and the watchdog then replaces the producer.
    attempt(() => run.child.stdin.write(line));
    run.watchdog ??= later("watchdog", 1000, () => this.tick(run));
    return ++run.written;
  }

  private tick(run: Run): void {
    run.watchdog = undefined;
    if (run.covered >= run.written) return;
    run.silentSeconds += 1;
    if (run.silentSeconds >= HUNG_AFTER_SECONDS) this.lose(run, STOPPED);
    else run.watchdog = later("watchdog", 1000, () => this.tick(run));
  }

  private read(run: Run, chunk: string): void {
    const lines = (run.partialNotice + chunk).split("\n");
    run.partialNotice = lines.pop() ?? "";
    if (run.partialNotice.length > MAX_NOTICE_CHARS) this.lose(run, OTHER_VERSION);
    for (const line of lines) {
      if (this.run !== run) return;
      const notice: unknown = attempt(() => JSON.parse(line));
      const type = field(notice, "type");
      if (type === "checkpoint") this.cover(run, field(notice, "lines"), field(notice, "state"));
      else if (type === "probe") this.source?.probed?.();
      else if (REQUESTS.includes(type)) this.passOn(run, notice);
      else if (typeof type !== "string" || (type === "hello" && field(notice, "protocol") !== PROTOCOL)) {
        this.lose(run, OTHER_VERSION);
      }
    }
  }

  private passOn(run: Run, request: unknown): void {
    const written = (): number | undefined => (this.run === run && !this.closed ? run.written : undefined);
    const reply = (fields: object): void => {
      if (written() !== undefined) this.sendOnce({ type: "reply", id: field(request, "id"), ...fields });
    };
    guarded("request", () => this.source?.requested?.(request, { written, reply }));
  }

  private cover(run: Run, lines: unknown, state: unknown): void {
    if (typeof lines !== "number" || typeof state !== "string") return;
    run.covered = lines;
    run.silentSeconds = 0;
    this.checkpoint = state;
    this.uncovered = this.uncovered.filter((fact) => fact.number > lines);
    this.uncoveredChars = this.uncovered.reduce((sum, fact) => sum + fact.line.length, 0);
  }

  private lose(run: Run, problem: string): void {
    if (this.run !== run) return;
    this.run = undefined;
    clearTimeout(run.watchdog);
    // The kill comes first: a producer that saw its input end would tell the phone that Pi has gone.
    attempt(() => run.child.kill("SIGKILL"));
    attempt(() => run.child.stdin.destroy());
    attempt(() => run.child.stdout.destroy());
    if (performance.now() - run.startedAt > HEALTHY_AFTER_MS) this.failures = 0;
    if (run.covered === 0 && this.failures >= FORGET_AFTER_FAILURES) this.forget();
    if (this.closed) this.whenGone?.();
    else this.retry(problem);
  }

  private retry(problem: string): void {
    this.failures += 1;
    const givesUp = this.failures >= MAX_FAILURES;
    // The other notices already say what to do, and promise no restart.
    const notice = givesUp && problem === STOPPED ? GAVE_UP : problem;
    guarded("notice", () => this.source?.warn?.(notice));
    if (givesUp) void this.close();
    else later("producer start", Math.min(50 * 2 ** this.failures, 10_000), () => this.launch());
  }

  /** The next producer starts from what Pi says is true now. */
  private forget(): void {
    this.predecessor = this.checkpoint ?? this.predecessor;
    this.checkpoint = undefined;
    this.uncovered = [];
    this.uncoveredChars = 0;
  }
}
