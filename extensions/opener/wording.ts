// What a lead's model is told of the sessions that it has opened.

import { printable } from "../common/binary.ts";
import type { Details } from "./callers.ts";

const OUTCOMES: Record<string, string> = {
  finished: "has finished",
  failed: "stopped on an error",
  aborted: "was stopped by the user, and has no answer",
  "taken-over": "has been taken over by the user, so its answer goes to them",
  "never-started": "never began any work",
  vanished: "has gone: its Pi quit, or its pane closed or went on to another session",
  "timed-out": "has not finished in the time allowed, and is no longer watched",
  unwatched:
    "may still be working, but the process that watched it has died, so its end will not be reported",
};

const NOTICES: Record<string, string> = {
  ask: "is waiting for the answer to a question, which only the user can give",
  "not-started": "has not begun any work yet",
};

export function describeOpened(opened: Details): string {
  const { outcome, path, fallback, branch, sessionId, workspaceId, paneId, agentName } = opened;
  const panel = opened.kind === "worktree" ? "worktree" : "normal";
  const all = {
    outcome,
    path,
    panel,
    fallback,
    branch,
    session: sessionId,
    workspace: workspaceId,
    pane: paneId,
    agent: agentName,
  };
  return Object.entries(all)
    .filter(([, value]) => value)
    .map(([label, value]) => `${label}: ${printable(value)}`)
    .join("\n");
}

/** `news` is a notice or an outcome. */
export function describeNews(opened: Details, news: Details, binary: string): string {
  const who = `Pi session ${opened.agentName} (pane ${news.paneId ?? opened.paneId}, in ${opened.path})`;
  const sentence = printable(`${who} ${whatHappened(news)}.`);
  return news.answer === undefined
    ? sentence
    : `${sentence} Its answer:\n\n${describeAnswer(opened, news, binary)}`;
}

/** Pi shows this text too, so it keeps no control character but line feeds and tabs. */
export function describeAnswer(opened: Details, { answer, cut }: Details, binary: string): string {
  const text = String(answer || "(It finished without a word.)").replace(/[^\n\t]+/g, printable);
  const rest = `'${binary}' result ${opened.recordId}`;
  return cut
    ? `${text}\n\n[This answer is cut. Until its next prompt, this command prints all of it: ${rest}]`
    : text;
}

export function afterEarlierNews(earlier: string[], own: string): string {
  return earlier.length === 0
    ? own
    : `[Before this prompt]\n${earlier.join("\n\n")}\n\n[For this prompt]\n${own}`;
}

function whatHappened({ notice, outcome, cause, error }: Details): string {
  if (notice) return `${NOTICES[String(notice)] ?? "needs attention"}; you will still be told when it ends`;
  const what = OUTCOMES[String(outcome)] ?? "has ended";
  if (error) return `${what}, but its answer cannot be read: ${error}`;
  return cause ? `${what}: ${cause}` : what;
}
