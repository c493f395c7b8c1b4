// What other extensions say on the bus, and which of them have an adapter. An adapter is loaded only
// once its extension is known to be there, since each module adds to Pi's start-up.

import type { ExtensionAPI, ExtensionContext, ToolInfo } from "@earendil-works/pi-coding-agent";
import { guarded, listen, listenOnBus } from "../common/guard.ts";
import { type Fact, field, name, text } from "../common/values.ts";
import { DELEGATES, delegatesFact } from "./delegates.ts";
import { jobs, tasks } from "./gentle-shell.ts";

type Adapter = (pi: ExtensionAPI) => void;

const ADAPTERS: Record<string, () => Promise<Adapter>> = {
  "subagents:rpc:v1:ready": async () => (await import("./pi-subagents.ts")).adaptPiSubagents,
  "subagents:ready": async () => (await import("./tintinweb-subagents.ts")).adaptTintinwebSubagents,
};

type QuietAdapter = (pi: ExtensionAPI, ctx: ExtensionContext, send: (fact: Fact) => void) => void;

/** These extensions do not announce themselves. Each is known by the name of a tool, or by its folder. */
const QUIET_ADAPTERS: { tool: string; folder: string; load: () => Promise<QuietAdapter> }[] = [
  {
    tool: "agent_message",
    folder: "collaborating-agents",
    load: async () => (await import("./collaborating-agents.ts")).adaptCollaboratingAgents,
  },
  {
    tool: "web_search",
    folder: "pi-web-access",
    load: async () => (await import("./web-access.ts")).adaptWebAccess,
  },
];

const FACTS: Record<string, (data: unknown, channel: string) => Fact | undefined> = {
  [DELEGATES]: delegatesFact,
  "herdr:busy": busy,
  "herdr:blocked": blocked,
  "rpiv:ask-user:blocked": blocked,
  "pi-permission-system:permission-request": permission,
  "gentle-pi:ask-user-choice:blocked": blocked,
  "gentle-pi:ask-user-question:blocked": blocked,
  "gentle-pi:herdr-desktop:tasks": tasks,
  "gentle-pi:herdr-desktop:jobs": jobs,
  "gentle-ai:jobs-sidebar": jobs,
};

export function forwardBus(pi: ExtensionAPI, send: (fact: Fact | undefined) => void): void {
  for (const [channel, toFact] of Object.entries(FACTS)) {
    listenOnBus(pi, channel, (data) => send(toFact(data, channel)));
  }
  for (const [announcement, load] of Object.entries(ADAPTERS)) {
    let isLoaded = false;
    listenOnBus(pi, announcement, async () => {
      if (isLoaded) return;
      isLoaded = true;
      (await load())(pi);
    });
  }
  // By then every extension has started, and registered its tools.
  listen(pi, "resources_discover", (_event, ctx) => {
    if (ctx.mode !== "tui") return;
    const tools = pi.getAllTools();
    for (const { tool, folder, load } of QUIET_ADAPTERS) {
      const isIts = (one: ToolInfo): boolean => one.name === tool || one.sourceInfo.path.includes(folder);
      if (tools.some(isIts)) guarded("adapter", async () => (await load())(pi, ctx, send));
    }
  });
}

function busy(data: unknown): Fact | undefined {
  const active = field(data, "active");
  return typeof active === "boolean" ? { type: "busy", active } : undefined;
}

function blocked(data: unknown, channel: string): Fact | undefined {
  const active = field(data, "active");
  return typeof active === "boolean" ? { type: "blocked", channel, active } : undefined;
}

function permission(data: unknown): Fact {
  return { type: "permission", id: text(field(data, "requestId")), state: name(field(data, "state")) };
}
