// Plays Gentle Shell inside the real Pi, after its published source: the same tools, results,
// messages, bus events and entries. Work ends when the test writes `~/signals/<call id>`.

import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";

const signals = `${process.env.HOME}/signals`;
const speaksOnBus = process.env.GENTLE_SHELL_PLAYS !== "older";

async function released(name, signal) {
  while (!existsSync(`${signals}/${name}`) && !signal?.aborted) await pause(10);
}

export default function (pi) {
  let sessionId = "";
  const tasks = new Map();
  const publish = () => {
    if (speaksOnBus)
      pi.events.emit("gentle-pi:herdr-desktop:tasks", { sessionId, tasks: [...tasks.values()].reverse() });
  };
  const tool = (name, execute) =>
    pi.registerTool({
      name,
      label: name,
      description: name,
      parameters: { type: "object", properties: {} },
      execute: async (...args) => ({
        content: [{ type: "text", text: "ok" }],
        details: await execute(...args),
      }),
    });

  pi.on("session_start", (_event, ctx) => {
    sessionId = ctx.sessionManager.getSessionId();
    publish();
  });
  pi.on("resources_discover", (_event, ctx) => {
    mkdirSync(signals, { recursive: true });
    if (ctx.mode === "tui") appendFileSync(`${signals}/loaded-${process.env.HERDR_PANE_ID}`, "loaded\n");
  });
  pi.events.on("gentle-pi:herdr-desktop:tasks-request", publish);

  tool("subagent_run", async (id, { agent, task, mode }, signal) => {
    const about = (status) => ({ gentleAgents: { taskId: `t-${id}`, agent, status, mode, label: task } });
    tasks.set(id, { id: `t-${id}`, agent, label: task, status: "running" });
    publish();
    const ended = released(id, mode === "task" ? signal : undefined).then(() => {
      tasks.delete(id);
      publish();
    });
    if (mode === "task") return ended.then(() => about("completed"));
    // Stored without a turn, so that no event tells of it.
    const result = {
      customType: "gentle-agents.result",
      content: "done",
      display: true,
      details: about("completed"),
    };
    ended.then(() => pi.sendMessage(result, { triggerTurn: false }));
    return about("queued");
  });

  tool("ask_user_choice", async (id, _args, signal) => {
    pi.events.emit("gentle-pi:ask-user-choice:blocked", { active: true });
    await released(id, signal);
    pi.events.emit("gentle-pi:ask-user-choice:blocked", { active: false });
  });

  tool("gentle_review_capture", (id, _args, signal) => released(id, signal));

  tool("record_edit", (id, { before, after }) => {
    const [from, to] = [before, after].map((text) => ({ kind: "text", text }));
    const evidence = { id, root: "/home/user/project", path: id, before: from, after: to };
    pi.appendEntry("gentle-pi.session-change/v1", { sessionId, evidence });
  });

  tool("guarded", () => {});
  pi.on("tool_call", async ({ toolName }, ctx) => {
    if (toolName === "guarded" && !(await ctx.ui.confirm("Allow the secret thing?", "")))
      return { block: true };
  });
}
