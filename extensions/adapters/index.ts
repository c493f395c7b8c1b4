// What other extensions say on the bus, and which of them have an adapter. An adapter is loaded only
// once its extension is known to be there, since each module adds to Pi's start-up.

import type { ExtensionAPI, ExtensionContext, ToolInfo } from "@earendil-works/pi-coding-agent";
import { attempt, guarded, listen, listenOnBus, loadInTurn } from "../common/guard.ts";
import { type Fact, field, name, text } from "../common/values.ts";
import { DELEGATES, delegatesFact } from "./delegates.ts";
import { jobs, tasks } from "./gentle-shell.ts";

type Adapter = (pi: ExtensionAPI) => void;

const ADAPTERS: Record<string, () => Promise<Adapter>> = {
  "subagents:rpc:v1:ready": async () => (await import("./pi-subagents.ts")).adaptPiSubagents,
  "subagents:ready": async () => (await import("./tintinweb-subagents.ts")).adaptTintinwebSubagents,
};

type QuietAdapter = (pi: ExtensionAPI, ctx: ExtensionContext, send: (fact: Fact) => void) => void;

/** These extensions do not announce themselves. Each is known by a tool or a command, or by its folder. */
const QUIET_ADAPTERS: { offers: string; folder: string; load: () => Promise<QuietAdapter> }[] = [
  {
    offers: "agent_message",
    folder: "collaborating-agents",
    load: async () => (await import("./collaborating-agents.ts")).adaptCollaboratingAgents,
  },
  {
    offers: "web_search",
    folder: "pi-web-access",
    load: async () => (await import("./web-access.ts")).adaptWebAccess,
  },
  {
    offers: "mcp-auth",
    folder: "pi-mcp-adapter",
    load: async () => (await import("./mcp-adapter.ts")).adaptMcpAdapter,
  },
  {
    offers: "chain-prompts",
    folder: "pi-prompt-template-model",
    load: async () => (await import("./prompt-templates.ts")).adaptPromptTemplates,
  },
  {
    offers: "preview-clear-cache",
    folder: "pi-markdown-preview",
    load: async () => (await import("./markdown-preview.ts")).adaptMarkdownPreview,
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
      (await loadInTurn(load))(pi);
    });
  }
  // By then every extension has started, and registered its tools and commands.
  listen(pi, "resources_discover", (_event, ctx) => {
    if (ctx.mode !== "tui") return;
    const tools = pi.getAllTools();
    const commands = attempt(() => pi.getCommands()) ?? [];
    for (const { offers, folder, load } of QUIET_ADAPTERS) {
      const isIts = (one: ToolInfo): boolean => one.name === offers || one.sourceInfo.path.includes(folder);
      const isThere = tools.some(isIts) || commands.some((command) => command.name === offers);
      if (isThere) guarded("adapter", async () => (await loadInTurn(load))(pi, ctx, send));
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
