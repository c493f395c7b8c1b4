// An MCP server on standard input and output. Its one tool asks the user, and ends once a file exists.

import { existsSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const question = { message: "A private question?", requestedSchema: { type: "object", properties: {} } };
let call;

function finishOnceReleased() {
  if (!existsSync(`${process.env.HOME}/signals/mcp`)) return void setTimeout(finishOnceReleased, 20).unref();
  send({ id: call, result: { content: [{ type: "text", text: "It is booked." }] } });
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "desk", version: "1" };
    send({
      id,
      result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo },
    });
  } else if (method === "tools/list") {
    send({ id, result: { tools: [{ name: "book", inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    call = id;
    send({ id: "question", method: "elicitation/create", params: question });
  } else if (id === "question") {
    finishOnceReleased();
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "No such method" } });
  }
}
