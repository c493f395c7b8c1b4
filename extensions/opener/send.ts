// The work of `herdr_session_send`: one prompt for a session that the caller has opened, and its answer.

import { findBinary, printable } from "../common/binary.ts";
import { addDelegate, type Call, callerOf, type Details, type Result, takeEarlierNews } from "./callers.ts";
import { pending, run, untilAborted } from "./command.ts";
import { afterEarlierNews, describeAnswer, describeNews } from "./wording.ts";

export interface Request {
  name: string;
  prompt: string;
}

export async function send({ name, prompt }: Request, { ctx, signal, progress }: Call): Promise<Result> {
  const caller = callerOf(ctx);
  const { details: opened, stopWatching } = caller.opened.get(name) ?? {};
  if (!opened) {
    const own = [...caller.opened.keys()].join(", ") || "none";
    throw new Error(
      printable(`Nothing was sent, since this session has not opened ${name}. It has opened: ${own}.`),
    );
  }
  if (!opened.recordId)
    throw new Error(`Nothing was sent, since ${name} runs where it takes no prompts from here.`);

  const binary = await findBinary();
  stopWatching?.();
  const ending = pending<Details>();
  const child = run(binary, ["delegate", "--json", String(opened.recordId)], ctx.cwd, prompt, {
    line: (said) => (said.notice ? progress(describeNews(opened, said, binary)) : ending.resolve(said)),
    closed: (complaint) => {
      const cutShort = `The wait for ${name} was cut short. If it has the prompt already, it goes on working.`;
      ending.reject(new Error(complaint || cutShort));
    },
  });
  const endDelegate = addDelegate(caller, opened, true);
  const ended = await untilAborted(child, signal, ending.promise).finally(endDelegate);
  if (!ended.outcome) throw new Error(printable(`${name}: ${ended.error}`));
  const { answer, ...details } = ended;
  const isError = answer === undefined;
  const own = isError ? describeNews(opened, ended, binary) : describeAnswer(opened, ended, binary);
  return { text: afterEarlierNews(takeEarlierNews(caller, opened), own), details, isError };
}
