// What the extension's handlers cost Pi, with the real producer reading and Pi's own session store.

import { spawn } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { load } from "../tests/extension/fake-pi.ts";

const store = SessionManager.inMemory();
const append = () => store.appendMessage({ role: "user", content: "hello", timestamp: 0 });
for (let entry = 0; entry < 10_000; entry++) append();

const pi = load();
pi.session.read = () => store.getEntries();
await pi.fire("session_start", { reason: "startup" });
await pause(500);

async function measure(what, actions) {
  const micros = [];
  for (let round = 0; round < 500; round++) {
    for (const action of actions) {
      append();
      await pause(2);
      const began = performance.now();
      action();
      micros.push((performance.now() - began) * 1000);
    }
  }
  micros.sort((one, other) => one - other);
  const at = (share) => micros[Math.floor(micros.length * share)].toFixed(0);
  console.log(`  ${what}: median ${at(0.5)} µs, p95 ${at(0.95)} µs`);
}

const event = (type, fields) => () => pi.fire(type, fields);
const call = { toolCallId: "call_1", toolName: "bash", args: { command: "ls" }, result: { details: {} } };
const reader = spawn("cat", { stdio: ["pipe", "ignore", "ignore"] });

await measure("floor, an event that nothing handles", [event("turn_start", {})]);
await measure("floor, one line written to cat", [() => reader.stdin.write('{"type":"agent_start"}\n')]);
await measure("extension, a forwarded event", [
  event("message_end", { message: { role: "assistant", stopReason: "toolUse" } }),
  event("tool_execution_start", call),
  event("tool_result", call),
  event("tool_execution_end", call),
]);
await measure("extension, the scan of 10,000 entries", [event("turn_end", {})]);
reader.stdin.end();
await pi.fire("session_shutdown", { reason: "quit" });
