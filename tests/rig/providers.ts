// A provider for each of Pi's adapters, all served on loopback. A prompt is the JSON of one way of failing: the
// adapter's `api`, and a `status` with `headers` and a `body`, or a WebSocket's `frame`, or `drops`.

import { createHash } from "node:crypto";
import { createServer } from "node:http";

const APIS = process.env.PROVIDER_APIS.split(" ");
const CLAIM = { "https://api.openai.com/auth": { chatgpt_account_id: "account" } };
const TOKEN = `e30.${btoa(JSON.stringify(CLAIM))}.signature`;
const WEBSOCKET_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

export default async function (pi) {
  let failure = {};
  const server = createServer((request, response) => {
    request.resume().on("end", () => {
      if (failure.drops) return request.socket.destroy();
      const kind = failure.status === 200 ? "text/event-stream" : "application/json";
      response.writeHead(failure.status, { "content-type": kind, connection: "close", ...failure.headers });
      response.end(typeof failure.body === "string" ? failure.body : JSON.stringify(failure.body));
    });
  });
  server.on("upgrade", (request, socket) => {
    socket.on("error", () => {});
    if (!failure.frame) return socket.end("HTTP/1.1 426 Upgrade Required\r\n\r\n");
    const key = request.headers["sec-websocket-key"];
    const accept = createHash("sha1").update(`${key}${WEBSOCKET_SALT}`).digest("base64");
    const upgrade = `upgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: ${accept}`;
    socket.write(`HTTP/1.1 101 Switching Protocols\r\n${upgrade}\r\n\r\n`);
    socket.once("data", () => {
      const text = Buffer.from(JSON.stringify(failure.frame).padEnd(126));
      socket.write(Buffer.concat([Buffer.from([0x81, 126, text.length >> 8, text.length & 0xff]), text]));
    });
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening).unref());

  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const models = [
    { id: "m", name: "m", reasoning: false, input: ["text"], cost, contextWindow: 32000, maxTokens: 1000 },
  ];
  for (const api of APIS) {
    pi.registerProvider(`on-${api}`, { baseUrl, api, apiKey: TOKEN, authHeader: true, models });
  }
  const oauth = {
    name: "A subscription",
    login: async () => ({}),
    refreshToken: () => Promise.reject(new Error("400 invalid_grant")),
    getApiKey: ({ access }) => access,
  };
  pi.registerProvider("on-subscription", { baseUrl, api: "openai-completions", oauth, models });

  pi.on("input", async ({ text }, ctx) => {
    failure = JSON.parse(text);
    await pi.setModel(ctx.modelRegistry.find(`on-${failure.api}`, "m"));
  });
}
