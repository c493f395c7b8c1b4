// The work of `herdr_session_open`. The command's first line says what was opened. If the session is watched, a
// line comes for each notice, and a last one says how it ended.

import { findBinary } from "../common/binary.ts";
import { attempt, later, letPiExitDespite } from "../common/guard.ts";
import { addDelegate, type Call, callerOf, type Details, flush, type Result } from "./callers.ts";
import { pending, run, untilAborted } from "./command.ts";
import { describeNews, describeOpened } from "./wording.ts";

const MAX_WATCHERS = 128;
const MAX_OPENED = 1024;
/** Longer than all of the binary's own waits together. */
const OPEN_WITHIN_MS = 300_000;
/** Notices pile up only while the caller cannot be woken. An outcome is never dropped. */
const MAX_UNDELIVERED = 256;
const CUT_SHORT =
  "Opening the session was cut short. Its pane may remain, and so may its branch and worktree, whose folder " +
  "can be opened without `branch`.";

export interface Request {
  path: string;
  branch?: string;
  session?: string;
  name?: string;
  prompt?: string;
  timeout?: number;
  notify?: boolean;
}

function argumentsFor(request: Request, isWatched: boolean): string[] {
  const args = ["open", "--json"];
  if (isWatched) args.push(request.prompt ? "--delegate" : "--follow");
  if (isWatched && request.timeout) args.push(`--timeout=${request.timeout}`);
  if (request.prompt) args.push("--prompt=-");
  for (const option of ["branch", "session", "name"] as const) {
    if (request[option]) args.push(`--${option}=${request[option]}`);
  }
  return [...args, "--", request.path];
}

/** Resolves once the session is open. */
export async function open(request: Request, { ctx, signal, progress }: Call): Promise<Result> {
  const caller = callerOf(ctx);
  if (caller.watchers.size >= MAX_WATCHERS)
    throw new Error(`${MAX_WATCHERS} sessions are being watched already.`);
  const isWatched = request.notify !== false;
  const binary = await findBinary();
  const opening = pending<Details>();
  let opened: Details | undefined;
  let endDelegate: (() => void) | undefined;

  const wakeCaller = (session: Details, news: Details, delivered?: () => void): void => {
    const { outcome: _opened, ...facts } = session;
    const { answer: _answer, ...details } = { ...facts, ...news };
    caller.undelivered.push({ details, content: describeNews(session, news, binary), delivered });
    flush(caller);
  };
  const takeNews = (session: Details, news: Details): void => {
    if (!caller.watchers.has(child)) return;
    if (!news.notice) {
      caller.watchers.delete(child);
      wakeCaller(session, news, endDelegate);
    } else if (caller.undelivered.length < MAX_UNDELIVERED) {
      wakeCaller(session, news);
    }
  };
  const takeFirstLine = (said: Details): void => {
    opened = said;
    const stopWatching = (): unknown => caller.watchers.delete(child) && attempt(() => child.kill("SIGKILL"));
    caller.opened.set(String(said.agentName), { details: said, ...(request.prompt ? {} : { stopWatching }) });
    for (const oldest of [...caller.opened.keys()].slice(0, -MAX_OPENED)) caller.opened.delete(oldest);
    if (isWatched && request.prompt) endDelegate = addDelegate(caller, said, false);
    opening.resolve(said);
  };
  const child = run(binary, argumentsFor(request, isWatched), ctx.cwd, request.prompt ?? "", {
    line: (said) => {
      if (opened) takeNews(opened, said);
      else if (said.paneId) takeFirstLine(said);
      else opening.reject(new Error(String(said.error)));
    },
    complaint: (text) => opened || progress(text),
    closed: (complaint) => {
      opening.reject(new Error(complaint || CUT_SHORT));
      // A watcher that dies must not leave its caller waiting for ever.
      if (opened) takeNews(opened, { outcome: "unwatched", seenWorking: false });
      caller.watchers.delete(child);
    },
  });
  if (isWatched) caller.watchers.add(child);

  const deadline = later("opener", OPEN_WITHIN_MS, () => attempt(() => child.kill("SIGKILL")));
  const session = await untilAborted(child, signal, opening.promise).finally(() => clearTimeout(deadline));
  for (const handle of [child, child.stdout, child.stderr]) letPiExitDespite(handle ?? {});
  const { outcome: _outcome, ...details } = session;
  return { text: describeOpened(session), details: { ...details, notify: isWatched } };
}
