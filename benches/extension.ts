// What the extension's handlers cost Pi, with the real producer reading and Pi's own session store.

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

async function measure(what, events) {
  const micros = [];
  for (let round = 0; round < 500; round++) {
    for (const [type, event] of events) {
      append();
      await pause(2);
      const began = performance.now();
      pi.fire(type, event);
      micros.push((performance.now() - began) * 1000);
    }
  }
  micros.sort((one, other) => one - other);
  const at = (share) => micros[Math.floor(micros.length * share)].toFixed(0);
  console.log(`  ${what}: median ${at(0.5)} µs, p95 ${at(0.95)} µs`);
}

const call = { toolCallId: "call_1", toolName: "bash", args: { command: "ls" }, result: { details: {} } };
await measure("an event that nothing handles", [["turn_start", {}]]);
await measure("extension, a forwarded event", [
  ["message_end", { message: { role: "assistant", stopReason: "toolUse" } }],
  ["tool_execution_start", call],
  ["tool_result", call],
  ["tool_execution_end", call],
]);
await measure("extension, the scan of 10,000 entries", [["turn_end", {}]]);
await pi.fire("session_shutdown", { reason: "quit" });
