// Goes through everything that the extension does, once for each thing that it uses of Pi or of the
// runtime, with that thing missing, throwing or rejecting. Nothing may reach Pi: the test runner
// fails on an uncaught exception or an unhandled rejection, just as Pi would end.

import assert from "node:assert/strict";
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { load, until } from "./fake-pi.ts";

const ASYNCHRONOUS = /\.(select|confirm|custom|reload|sendMessage|checkAuth)$/;
/** Without its `on`, a child that fails cannot be listened to at all. That is the runtime's fault. */
const BEYOND_HELP = /^spawn\(\)\..*\bon$/;

const ADAPTERS_EVENTS = [
  "subagents:ready",
  "subagents:started",
  "subagents:rpc:v1:ready",
  "subagent:async-complete",
  "subagents:rpc:v1:reply:herdr-gentle-shell",
];

const folder = fs.mkdtempSync(`${os.tmpdir()}/gentle-failing-`);
process.on("exit", () => fs.rmSync(folder, { recursive: true }));
fs.mkdirSync(`${folder}/herdr-gentle-shell/bin`, { recursive: true });
const BINARY = `#!/bin/sh
case $1 in
  produce) echo '{"type":"probe"}'; exec cat >/dev/null ;;
  open) echo waiting >&2; echo '{"paneId":"w2:p1","agentName":"helper","recordId":"0"}'; echo '{"outcome":"finished"}' ;;
  *) echo '{"code":0,"message":"Fine.","reload":true}' ;;
esac`;
fs.writeFileSync(`${folder}/herdr-gentle-shell/bin/gentle-status`, BINARY, { mode: 0o755 });
Object.assign(process.env, { HERDR_ENV: "1", XDG_DATA_HOME: folder, HERDR_BIN_PATH: "/bin/false" });
fs.writeFileSync(`${folder}/gentle-status.txt`, "text");
process.env.COLLABORATING_AGENTS_DIR = folder;
process.env.PATH = "/usr/bin:/bin";

const used = new Map();
let fault = { path: "", kind: "" };
const children = new Set();

/** Records each property that is read of `object`, and spoils the one that `fault` names. */
function wrap(object, name) {
  return new Proxy(object, {
    get(target, key) {
      const value = target[key];
      if (typeof key !== "string" || key === "then") return value;
      const path = `${name}.${key}`;
      used.set(path, typeof value);
      if (path === fault.path) return spoiled(value);
      if (typeof value === "function") return value.bind(target);
      return value && typeof value === "object" && !Array.isArray(value) ? wrap(value, path) : value;
    },
  });
}

function spoiled(value) {
  const fail = () => assert.fail(`${fault.path} ${fault.kind}`);
  if (fault.kind === "is missing") return undefined;
  if (fault.kind === "rejects") return async () => fail();
  return typeof value === "function" ? fail : fail();
}

for (const [module, name] of [
  [childProcess, "spawn"],
  [childProcess, "execFile"],
  [fs, "accessSync"],
  [fs, "readFileSync"],
  [fs.promises, "stat"],
  [fs.promises, "readFile"],
  [fs.promises, "realpath"],
]) {
  const real = module[name];
  module[name] = (...args) => {
    const isOurs = /gentle-status|binary-path|false/.test(String(args[0]));
    if (isOurs) used.set(name, "builtin");
    if (isOurs && name === fault.path) assert.fail(name);
    const result = real(...args);
    if (module !== childProcess) return result;
    children.add(result);
    result.on("close", () => children.delete(result));
    return name === "spawn" ? wrap(result, "spawn()") : result;
  };
}
syncBuiltinESMExports();

/** Pi's side of a `custom` dialog: draw it, click it, press Enter. */
async function custom(makePanel) {
  let chosen = null;
  const theme = wrap({ fg: (_colour, text) => text, bold: (text) => text }, "theme");
  const panel = makePanel({}, theme, {}, (choice) => {
    chosen = choice;
  });
  const calledFromPisTimers = [
    () => assert.ok(Array.isArray(panel.render(78))),
    () => panel.handleMouse({ type: "click", button: "left", x: 3, y: 2, width: 78 }),
    () => panel.handleInput("\t"),
    () => panel.render(40),
    () => panel.handleInput("\r"),
  ];
  for (const call of calledFromPisTimers) process.nextTick(call);
  await pause(0);
  return chosen;
}

async function useEverything() {
  const ui = { custom, select: async (_title, options) => options[0], confirm: async () => true };
  const otherTools = ["agent_message", "web_search"].map((name) => ({ name, sourceInfo: { path: "" } }));
  const pi = load({ ui, otherTools, wrap });
  const trustContext = wrap({ mode: "tui", hasUI: true, ui: { select: async () => "Trust" } }, "trust");
  for (const result of await pi.fire("project_trust", {}, trustContext)) {
    assert.deepEqual(result, { trusted: "undecided" });
  }
  if (!fault.path.startsWith("trust.")) assert.equal(await trustContext.ui.select(), "Trust");

  const signal = wrap(new AbortController().signal, "signal");
  const call = { toolCallId: "1", toolName: "subagent_run", args: {}, input: {}, result: {} };
  const edit = { toolCallId: "2", toolName: "edit", input: { path: `${folder}/gentle-status.txt` } };
  const events = [
    ["session_start", { reason: "startup" }],
    ["resources_discover"],
    ["input", { source: "interactive" }],
    ["agent_start"],
    ["turn_start"],
    ["after_provider_response", { status: 200 }],
    ["message_update"],
    ["session_info_changed", { name: "named" }],
    ["model_select"],
    ...["tool_execution_start", "tool_call", "tool_result", "tool_execution_end"].map((name) => [name, call]),
    ...["tool_call", "tool_result"].map((name) => [name, edit]),
    ["ui_prompt_start", { kind: "confirm" }],
    ["ui_prompt_end"],
    ["message_end", { message: { role: "assistant", stopReason: "error", errorMessage: "fetch failed" } }],
    ["message_end", { message: { role: "user" } }],
    ["agent_settled", { aborted: true }],
    ["session_before_compact", { reason: "manual" }],
    ["session_compact"],
    ["session_before_tree", { preparation: { userWantsSummary: true }, signal }],
    ["session_tree"],
  ];
  for (const [name, event] of events) {
    pi.session.append({ type: "custom", customType: "gentle-pi.session-change/v1" });
    for (const result of await pi.fire(name, event)) assert.equal(result, undefined, name);
    for (const result of pi.press("\x1b")) assert.equal(result, undefined, "a key was swallowed");
    pi.events.emit("gentle-pi:session-change");
    pi.events.emit("herdr:blocked", { active: true });
    for (const channel of ADAPTERS_EVENTS)
      pi.events.emit(channel, { id: "1", data: { fleet: { entries: [{}] } } });
  }
  pi.session.hasKey = false;
  await pi.fire("input", { source: "interactive" });
  // This is Pi's own call, so it may fail only where it would have without us.
  if (!fault.path.endsWith(".checkAuth")) assert.equal(await pi.models.checkAuth("provider"), undefined);
  else await (async () => pi.models.checkAuth("provider"))().catch(() => {});
  await pi.command("herdr-gentle:customize", "status");
  await pi.command("herdr-gentle:customize", "");
  const result = await pi.tool("herdr_session_open", { path: ".", prompt: "Work" }, signal);
  if (!fault.path) await until(() => pi.session.messages.length > 0);
  if (result) assert.equal(typeof result.content[0].text, "string");
  await pi.tool("herdr_session_send", { name: "helper", prompt: "More" }, signal);
  for (let turns = 0; turns < 100 && children.size > 1; turns++) await pause(2);
  await pi.fire("session_shutdown", { reason: "quit" });
  for (const child of children) child.kill("SIGKILL");
  return pi;
}

test("no call that fails, in Pi or in the runtime, reaches Pi", async (t) => {
  const { session } = await useEverything();
  assert.deepEqual([session.notices.length, session.messages.length], [1, 1]);
  for (const path of [
    "pi.sendMessage",
    "ctx.reload",
    "ctx.modelRegistry.hasConfiguredAuth",
    "ctx.modelRegistry.runtime.checkAuth",
    "theme.fg",
    "spawn().stdin.unref",
    "execFile",
    "readFile",
  ]) {
    assert.ok(used.has(path), `the scenario never reaches ${path}`);
  }
  // A map's loop also visits what is added during it: the calls that only a fallback makes.
  for (const [path, type] of used) {
    if (BEYOND_HELP.test(path)) continue;
    const kinds = type === "builtin" ? ["throws"] : ["is missing", "throws"];
    if (ASYNCHRONOUS.test(path)) kinds.push("rejects");
    for (const kind of kinds) {
      fault = { path, kind };
      await useEverything().catch((error) => assert.fail(`when ${path} ${kind}: ${error.stack}`));
    }
  }
  t.diagnostic(`${used.size} calls and properties failed in turn`);
});

test("an extension whose files cannot be loaded says so, and Pi starts", async () => {
  fault = { path: "", kind: "" };
  fs.copyFileSync(new URL("../../extensions/index.ts", import.meta.url), `${folder}/index.mts`);
  const { default: extension } = await import(`${folder}/index.mts`);
  const notices = [];
  await extension({ on: (_name, handler) => handler({}, { ui: { notify: (text) => notices.push(text) } }) });
  assert.match(notices[0], /could not be loaded/);
  await extension({});
});
