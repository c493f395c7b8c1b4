// The extension against producers that misbehave, and the parts of the panel that a pty hides.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { afterEach, beforeEach, test } from "node:test";
import { visibleWidth } from "@earendil-works/pi-tui";
import { Panel } from "../../extensions/customize/panel.ts";
import { load, until } from "./fake-pi.ts";

const folder = mkdtempSync(`${tmpdir()}/gentle-extension-`);
process.on("exit", () => rmSync(folder, { recursive: true }));
process.env.HERDR_ENV = "1";

let pi = load();
let record = "";
let serial = 0;
const recorded = () => (existsSync(record) ? readFileSync(record, "utf8") : "");
const facts = () =>
  recorded()
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const types = () =>
  facts()
    .map((fact) => fact.type)
    .join(" ");

function binary(script) {
  process.env.GENTLE_STATUS_BIN = `${record}.sh`;
  writeFileSync(`${record}.sh`, `#!/bin/sh\nRECORD=${record}\n${script}\n`, { mode: 0o755 });
}

async function start(script) {
  binary(script);
  await pi.fire("session_start", { reason: "startup" });
  await pi.fire("resources_discover");
}

async function startRecording() {
  await start('cat >>"$RECORD"');
  await until(() => types() === "start ready");
}

beforeEach(() => {
  record = `${folder}/${++serial}`;
  globalThis[Symbol.for("herdr-gentle-shell.session.v1")].notices = undefined;
  pi = load();
});
afterEach(() => pi.fire("session_shutdown", { reason: "quit" }));

test("no prompt, answer, tool output or dialog title leaves Pi", async () => {
  await startRecording();
  const details = {
    gentleAgents: { taskId: "t", agent: "a", status: "queued", label: "SECRET", lastStep: "SECRET" },
  };
  const content = [{ type: "text", text: "SECRET" }];
  await pi.fire("tool_execution_start", {
    toolCallId: "1",
    toolName: "subagent_run",
    args: { agent: "a", task: "SECRET" },
  });
  await pi.fire("tool_execution_start", {
    toolCallId: "2",
    toolName: "other",
    args: { label: "SECRET", agent: "SECRET" },
  });
  await pi.fire("tool_execution_end", {
    toolCallId: "1",
    toolName: "subagent_run",
    result: { content, details },
  });
  await pi.fire("message_end", {
    message: { role: "assistant", content, stopReason: "error", errorMessage: "SECRET" },
  });
  await pi.fire("message_end", {
    message: { role: "custom", customType: "gentle-agents.result", content, details },
  });
  await pi.fire("ui_prompt_start", { kind: "confirm", title: "SECRET" });
  pi.events.emit("gentle-pi:herdr-desktop:tasks", { sessionId: "s", tasks: [{ id: "t", label: "SECRET" }] });
  pi.events.emit("gentle-ai:jobs-sidebar", { sessionId: "s", snapshot: { jobs: [{ label: "SECRET" }] } });
  pi.events.emit("pi-permission-system:permission-request", {
    requestId: "r",
    state: "waiting",
    message: "SECRET",
  });
  pi.events.emit("herdr:blocked", { active: true, label: "SECRET" });
  await until(() => types().includes("blocked"));
  assert.equal(
    types(),
    "start ready tool_start tool_start tool_end assistant_message task_message dialog_open tasks jobs permission blocked",
  );
  assert.doesNotMatch(recorded(), /SECRET/);
});

test("no key is swallowed or sent, and only a key that can open a dialog is timed", async () => {
  await startRecording();
  const timingAfter = async (keys) => {
    const before = facts().length;
    for (const key of keys) assert.deepEqual(pi.press(key), [undefined]);
    await pi.fire("ui_prompt_start", { kind: "select" });
    await pi.fire("ui_prompt_end");
    await until(() => facts().length > before && types().endsWith("dialog_close"));
    return facts().at(-2).timing;
  };
  const typingAndReports = [
    "Q",
    "é",
    " ",
    "\x7f",
    "\x1b[I",
    "\x1b[6;20;10t",
    "\x1b[13;1:3u",
    "\x1b[<35;1;1M",
  ];
  assert.deepEqual(await timingAfter(typingAndReports), {});
  assert.deepEqual(Object.keys(await timingAfter(["\r"])).sort(), ["closed_ms", "key_ms", "stop_key_ms"]);
  assert.doesNotMatch(recorded(), /Q|é|\\r/);
});

test("a key in any script is told of, with only what it does in the editor", async () => {
  await startRecording();
  const keys = ["п", "привет", "\x1b[1087u", "\x1b[I", "\x1b[200~SECRET\x1b[201~", "\r", "\x1b"];
  for (const key of keys) pi.press(key);
  await until(() => recorded().includes("interrupt"));
  const uses = facts().map((fact) => fact.does ?? fact.type);
  assert.equal(uses.join(" "), "start ready key key key paste submit interrupt");
  assert.doesNotMatch(recorded(), /SECRET|п/);
});

test("a prompt is refused only once Pi has looked for a key in vain, and Pi's method is put back", async () => {
  await startRecording();
  pi.session.hasKey = false;
  await pi.fire("input", { source: "interactive", text: "SECRET" });
  pi.session.hasKey = true;
  assert.deepEqual(await pi.models.checkAuth("provider"), {});
  pi.session.hasKey = false;
  await pi.fire("input", { source: "interactive", text: "SECRET" });
  assert.equal(await pi.models.checkAuth("provider"), undefined);
  await until(() => types().includes("prompt_refused"));
  assert.equal(types(), "start ready input input prompt_refused");
  assert.deepEqual(Object.keys(pi.models), []);
  assert.doesNotMatch(recorded(), /SECRET/);
});

test("an error's text stays in Pi, and only its cause leaves", async () => {
  await startRecording();
  const errors = ["429 SECRET", "Connection error. SECRET", "No API key for SECRET", "SECRET"];
  for (const errorMessage of errors) {
    await pi.fire("message_end", { message: { role: "assistant", stopReason: "error", errorMessage } });
  }
  await until(() => facts().length === 2 + errors.length);
  const causes = facts().map((fact) => fact.cause);
  assert.deepEqual(causes.slice(2), ["429", "network", "no key", undefined]);
  assert.doesNotMatch(recorded(), /SECRET/);
});

test("a dialog before our session_start begins the session, for the reason that ended the last", async () => {
  await startRecording();
  await pi.fire("session_shutdown", { reason: "fork" });
  await pi.fire("ui_prompt_start", { kind: "confirm" });
  pi = load();
  await pi.fire("ui_prompt_start", { kind: "confirm" });
  await until(() => types() === "start ready shutdown start dialog_open ready");
  assert.deepEqual([facts()[3].reason, facts()[4].timing], ["fork", { starting: true }]);
  await pi.fire("ui_prompt_end");
  await pi.fire("session_start", { reason: "fork" });
  await pi.fire("resources_discover");
  await until(() => types().endsWith("dialog_open ready dialog_close started_up"));
});

test("a dialog that throws still throws to its caller, and is told once whatever the order of Pi's events", async () => {
  let ui = {};
  const keepUi = (object, name) => {
    if (name === "ctx") ui = object.ui;
    return object;
  };
  pi = load({ ui: { custom: () => assert.fail("the caller's"), select: async () => "a" }, wrap: keepUi });
  await startRecording();
  assert.throws(() => ui.custom(), /the caller's/);
  await pi.fire("ui_prompt_end");
  await pi.fire("ui_prompt_start", { kind: "custom" });
  assert.equal(await ui.select(), "a");
  await pi.fire("ui_prompt_start", { kind: "select" });
  await pi.fire("ui_prompt_end");
  await until(() => types() === "start ready dialog_open dialog_close dialog_open dialog_close");
});

test("no task text of another extension's delegates leaves Pi, and a long fleet is counted whole", async () => {
  await startRecording();
  const entries = [{ key: "k", agent: "scout", goal: "SECRET", role: "SECRET", startedAt: 1 }];
  pi.events.on("subagents:rpc:v1:request", ({ requestId }) =>
    pi.events.emit(`subagents:rpc:v1:reply:${requestId}`, { data: { fleet: { entries, omitted: 2 } } }),
  );
  pi.events.emit("subagents:rpc:v1:ready");
  await until(() => types().includes("delegates"));
  assert.deepEqual(
    facts()[2].delegates.map((delegate) => delegate.agent),
    ["scout", undefined, undefined],
  );
  pi.events.emit("herdr-gentle-shell:delegates", {
    source: "x",
    delegates: [7, { id: "1", task: "SECRET" }],
  });
  pi.events.emit("herdr:busy", { active: true, label: "SECRET" });
  await until(() => types().includes("busy"));
  assert.doesNotMatch(recorded(), /SECRET/);
});

test("odd payloads from other extensions throw nothing and make valid lines", async () => {
  await startRecording();
  const hostile = new Proxy({}, { get: () => assert.fail("stale") });
  for (const data of [undefined, null, 7, "x", [], hostile, { tasks: 1, snapshot: null, active: "yes" }]) {
    for (const channel of ["gentle-pi:herdr-desktop:tasks", "gentle-ai:jobs-sidebar", "herdr:blocked"])
      pi.events.emit(channel, data);
  }
  const args = { agent: `${"x".repeat(127)}😀`, reviewerRunAcknowledged: "true" };
  await pi.fire("tool_execution_start", { toolCallId: "1", toolName: "subagent_run", args });
  await pi.fire("tool_execution_start", { toolCallId: "2", toolName: "gentle_review_capture", args });
  await until(() => types() === "start ready fault fault fault tool_start tool_start");
  assert.deepEqual(facts()[4], { type: "fault", site: "herdr:blocked" });
  assert.equal(facts()[5].agent, `${"x".repeat(127)}\ufffd`);
  assert.equal(facts()[6].acknowledged, true);
});

test("one unreadable task costs a list only that task", async () => {
  await startRecording();
  const hostile = new Proxy({}, { get: () => assert.fail("stale") });
  pi.events.emit("gentle-pi:herdr-desktop:tasks", {
    sessionId: "s",
    tasks: [hostile, { id: 7 }, { id: "t" }],
  });
  await until(() => types().includes("tasks"));
  assert.deepEqual(facts()[2].tasks, [{ id: "t" }]);
});

test("there is no handler that makes Pi copy its session, and a step does not read all of it", async () => {
  let copies = 0;
  const countCopies = (ctx, name) => {
    if (name !== "ctx") return ctx;
    const { getEntries } = ctx.sessionManager;
    ctx.sessionManager.getEntries = () => ++copies && getEntries();
    return ctx;
  };
  pi = load({ wrap: countCopies });
  await startRecording();
  for (let step = 0; step < 10; step++) {
    pi.session.append({ type: "custom", customType: "gentle-pi.session-change/v1" });
    pi.session.append({ type: "message", message: { role: "assistant", usage: { totalTokens: 250 } } });
    await pi.fire("turn_start");
  }
  await pi.fire("agent_settled");
  await until(() => types() === `start ready ${"change ".repeat(10)}settled`);
  assert.equal(copies, 1);
  assert.equal(facts().at(-1).host.context_percent, 25);
  assert.ok(!pi.handled.includes("turn_end") && !pi.handled.includes("agent_before_settle"));
});

test("a Pi that is too old gets one notice and nothing else", async () => {
  for (const version of ["0.84.3", "0.84.3", "0.9.10"]) {
    const old = load({ version });
    await old.fire("session_start", { reason: "startup" });
    assert.deepEqual(old.handled, ["session_start"]);
    pi.session.notices.push(...old.session.notices);
  }
  assert.deepEqual(
    pi.session.notices.map((notice) => /needs Pi 0\.84\.4 or later, and this is (\S+)\./.exec(notice)[1]),
    ["0.84.3", "0.9.10"],
  );
  for (const version of ["0.84.4", "0.100.0", "1.0.0-beta", "0.0.0", "nightly", null]) {
    assert.ok(load({ version }).handled.includes("agent_start"), version);
  }
});

test("after ten restarts the notice says that the row is no longer updated", async (t) => {
  const realTimeout = setTimeout;
  t.mock.method(globalThis, "setTimeout", (action, ms) => realTimeout(action, ms === 1000 ? ms : 1));
  await start('echo {} >>"$RECORD"');
  await until(() => pi.session.notices.length === 2);
  assert.match(pi.session.notices[0], /is being restarted/);
  assert.match(pi.session.notices[1], /stopped 10 times in a row, so this Pi no longer updates its row/);
  assert.equal(facts().length, 10);
});

test("a caller is told that the watcher died, not that the time ran out", async () => {
  await start(`[ "$1" = produce ] && exec cat >/dev/null; echo '{"paneId":"w2:p1","agentName":"helper"}'`);
  await pi.tool("herdr_session_open", { path: "." });
  await until(() => pi.session.messages.length === 1);
  assert.match(pi.session.messages[0].content, /helper .* the process that watched it has died/);
  assert.equal(pi.session.messages[0].details.outcome, "unwatched");
});

test("a replacement gets the last checkpoint, the facts since, and all of the evidence again", async () => {
  const entry = {
    type: "custom",
    customType: "gentle-pi.session-change/v1",
    data: { sessionId: "s", evidence: { id: "e" } },
  };
  pi.session.append(entry);
  await pi.fire("agent_start");
  await pi.fire("ui_prompt_end");
  await start(`[ -e "$RECORD.once" ] && exec cat >>"$RECORD"
    touch "$RECORD.once"; echo '{"type":"checkpoint","lines":2,"state":"opaque"}'`);
  await until(() => types().includes("ready"));
  assert.equal(types(), "start dialog_close change ready");
  assert.equal(facts()[0].checkpoint, "opaque");
  assert.equal(pi.session.notices.length, 1);
});

test("a producer of another version earns one notice that names the fix", async () => {
  await start(`echo {} >>"$RECORD"; echo '{"type":"hello","protocol":99}'; exec cat >/dev/null`);
  await until(() => facts().length >= 3);
  assert.deepEqual(
    pi.session.notices.map((notice) => /different versions.*gentle-status setup/.test(notice)),
    [true],
  );
});

test("a producer that never reads costs Pi a bounded amount of memory, and does not hold up a quit", async () => {
  await start('echo {} >>"$RECORD"; exec sleep 600');
  await until(() => facts().length === 1);
  const used = () => {
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  };
  const before = used();
  for (let call = 0; call < 50_000; call++) {
    await pi.fire("tool_execution_start", { toolCallId: `${call}`.padEnd(2000, "x"), toolName: "bash" });
  }
  await until(() => facts().length === 2);
  assert.ok(used() - before < 24 << 20, "of the 100 MB that were sent, too much is held");
  await pi.fire("session_shutdown", { reason: "quit" });
});

test("four megabytes of evidence go through as the producer makes room", async () => {
  const after = { kind: "text", text: "line\n".repeat(3000) };
  for (let id = 0; id < 256; id++) {
    pi.session.append({
      type: "custom",
      customType: "gentle-pi.session-change/v1",
      data: { evidence: { id: `${id}`, after } },
    });
  }
  await start('cat >>"$RECORD"');
  await until(() => recorded().endsWith('{"type":"ready"}\n'));
  assert.equal(types(), `start ${"change ".repeat(256)}ready`);
});

test("without a panel, two menus flip the same switch, and cancelling writes nothing", async () => {
  binary(
    `echo "$*" >>"$RECORD"; echo '{"code":0,"message":"Gentle sidebar is enabled (ours; fine).","enabled":false}'`,
  );
  const changes = () =>
    recorded()
      .split("\n")
      .filter((line) => line && !line.includes("status") && !line.includes("--show"));
  for (const [answers, expected] of [
    [[undefined], []],
    [[1, undefined], []],
    [[1, 0], ["moshi enable --json"]],
  ]) {
    await load({ ui: { select: async (_title, options) => options[answers.shift()] } }).command(
      "herdr-gentle:customize",
      "",
    );
    assert.deepEqual(changes(), expected);
  }
  await pi.command("herdr-gentle:customize", "bogus");
  assert.match(pi.session.notices[0], /^Usage/);
});

test("the sidebar's state comes from the drawn_by field, whatever the sentence says", async () => {
  for (const [drawnBy, state] of [
    ["ours", "on"],
    ["native", "off"],
    [null, "unknown"],
  ]) {
    binary(`echo '${JSON.stringify({ code: 0, message: "(ours; fine)", drawn_by: drawnBy })}'`);
    const { command, session } = load();
    await command("herdr-gentle:customize", "status");
    assert.deepEqual(session.notices, [`customize status: sidebar=${state} moshi=off`]);
  }
});

test("the panel fits every width, stacks when narrow, and a drag applies nothing", () => {
  const theme = { fg: (_colour, text) => text, bold: (text) => text };
  const one = {
    category: "Herdr Sidebar",
    setting: "Sidebar agent rows",
    effect: "show the rows",
    state: "unknown",
  };
  const chosen = [];
  const panel = new Panel([one, { ...one, category: "Moshi notifications" }], theme, (it) => chosen.push(it));
  for (let width = 1; width <= 120; width++) {
    for (const line of panel.render(width)) assert.equal(visibleWidth(line), width);
  }
  assert.match(panel.render(78)[2], /Herdr Sidebar +│ +Sidebar agent rows {2}● Unknown/);
  const narrow = panel.render(40);
  assert.match(narrow.at(-2), /Tab · ↑\/↓ · Enter apply · Esc close/);
  const y = narrow.findIndex((line) => line.includes("● Unknown"));
  for (const type of ["press", "drag", "release"])
    panel.handleMouse({ type, button: "left", x: 5, y, width: 40 });
  panel.handleMouse({ type: "click", button: "left", x: 5, y: narrow.length - 2, width: 40 });
  assert.deepEqual(chosen, []);
  panel.handleMouse({ type: "click", button: "left", x: 5, y, width: 40 });
  assert.deepEqual(chosen, [one]);
});

test("without a panel, two menus set a preference, and status tells each one", async () => {
  binary(`echo "$*" >>"$RECORD"; echo '{"code":0,"message":"set","layout":"roomy","view":"all","words":7}'`);
  const menus = [];
  const answers = [3, 2];
  const select = async (_title, options) => {
    menus.push(options);
    return options[answers.shift()];
  };
  const { command, session } = load({ ui: { select } });
  await command("herdr-gentle:customize", "");
  assert.deepEqual(menus[0].slice(2), ["Layout (roomy)", "View (all)"]);
  assert.match(recorded(), /^configure --view need --json$/m);
  await command("herdr-gentle:customize", "status");
  assert.match(session.notices.at(-1), /moshi=off layout=roomy view=all$/);
});

test("at forty columns a preference's value is chosen by key or by click", () => {
  const theme = { fg: (_colour, text) => text, bold: (text) => text };
  const values = ["all", "active", "need"].map((name) => ({ name, effect: `list ${name}` }));
  const sidebar = { category: "Herdr Sidebar", setting: "Rows", effect: "show the rows", state: "on" };
  const chosen = [];
  const view = { option: "view", category: "View", values, current: "active" };
  const panel = new Panel([sidebar, view], theme, (it) => chosen.push(it));
  for (const key of ["j", "\r", "j", "j"]) panel.handleInput(key);
  assert.deepEqual(chosen, []);
  for (let width = 1; width <= 120; width++) {
    for (const line of panel.render(width)) assert.equal(visibleWidth(line), width);
  }
  const lines = panel.render(40);
  assert.match(lines.join("\n"), /● active.*\n.*▸ ○ need.*need — list need/s);
  panel.handleInput("\r");
  const y = lines.findIndex((line) => line.includes("○ all"));
  panel.handleMouse({ type: "click", button: "left", x: 5, y, width: 40 });
  assert.deepEqual(chosen, [
    { option: "view", value: "need" },
    { option: "view", value: "all" },
  ]);
});
