// The templates of `pi-prompt-template-model`. One command can run a script, several runs and delegates
// in turn, and Pi is idle between them. Its delegates are those of `pi-subagents`, and are listed there.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded, listenOnBus } from "../common/guard.ts";
import { field, MAX_LISTED, name } from "../common/values.ts";
import { DelegateList } from "./delegate-list.ts";

const SOURCE = "pi-prompt-template-model";
const CHAIN_STATUS = "prompt-chain";

export function adaptPromptTemplates(pi: ExtensionAPI, ctx: ExtensionContext): void {
  const unfinished = new Set<string>();
  // `herdr:busy` would not do: it gives way at a prompt, and the template's own prompt counts as the user's.
  const delegates = new DelegateList(pi, SOURCE, () =>
    delegates.publish(unfinished.size > 0 ? [{ id: "template", status: "queued" }] : []),
  );
  const note = (id: string | undefined, isUnfinished: boolean): void => {
    if (!id) return;
    if (!isUnfinished) unfinished.delete(id);
    else if (unfinished.size < MAX_LISTED) unfinished.add(id);
    delegates.lookNow();
  };

  listenOnBus(pi, "prompt-template:prompt:started", (run) => note(name(field(run, "runId")), true));
  listenOnBus(pi, "prompt-template:prompt:finished", (run) => note(name(field(run, "runId")), false));

  // `/chain-prompts` has no event, only a line in the footer. Each call is passed on unchanged.
  const { ui } = ctx;
  const setStatus = ui.setStatus;
  Reflect.set(ui, "setStatus", (...args: unknown[]): unknown => {
    if (args[0] === CHAIN_STATUS) guarded(SOURCE, () => note(CHAIN_STATUS, args[1] !== undefined));
    return Reflect.apply(setStatus, ui, args);
  });
}
