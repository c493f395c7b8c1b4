// Just enough of Pi to load the real extension and play events into it.

import { setTimeout as pause } from "node:timers/promises";
import { KeybindingsManager, setKeybindings } from "@earendil-works/pi-tui";
import { register } from "../../extensions/register.ts";

setKeybindings(
  new KeybindingsManager({
    "app.interrupt": { defaultKeys: "escape" },
    "tui.input.submit": { defaultKeys: "enter" },
  }),
);

/** `wrap` stands between the extension and each object that Pi hands it. */
export function load({
  ui = {},
  version = "1.10.0",
  otherTools = [],
  wrap = (object, _name) => object,
} = {}) {
  const [handlers, listeners, commands, tools] = [[], [], new Map(), new Map()];
  const session = {
    id: "s",
    file: "/home/user/s.jsonl",
    idle: true,
    hasKey: true,
    mode: "tui",
    entries: [],
    notices: [],
    messages: [],
    keyListeners: new Set(),
    append(entry) {
      const parentId = session.entries.at(-1)?.id ?? null;
      session.entries.push({ id: `e${session.entries.length}`, parentId, ...entry });
    },
  };
  // As in Pi, `checkAuth` is a method of the runtime's class.
  const models = Object.create({ checkAuth: async () => (session.hasKey ? {} : undefined) });
  const ctx = wrap(
    {
      cwd: "/",
      hasUI: true,
      model: { name: "scripted", contextWindow: 1000 },
      modelRegistry: { runtime: models, hasConfiguredAuth: () => session.hasKey },
      signal: undefined,
      get mode() {
        return session.mode;
      },
      isIdle: () => session.idle,
      reload: async () => {},
      sessionManager: {
        getSessionId: () => session.id,
        getSessionFile: () => session.file,
        getSessionName: () => undefined,
        getEntries: () => [...session.entries],
        getEntry: (id) => session.entries[Number(id.slice(1))],
        getLeafEntry: () => session.entries.at(-1),
        getLeafId: () => session.entries.at(-1)?.id ?? null,
      },
      ui: {
        notify: (message) => session.notices.push(message),
        onTerminalInput(listener) {
          session.keyListeners.add(listener);
          return () => session.keyListeners.delete(listener);
        },
        ...ui,
      },
    },
    "ctx",
  );
  const events = {
    on: (channel, listener) => listeners.push([channel, listener]),
    emit(channel, data) {
      for (const [name, listener] of listeners) if (name === channel) listener(data);
    },
  };
  const api = {
    events,
    on: (name, handler) => handlers.push([name, handler]),
    registerCommand: (name, command) => commands.set(name, command),
    registerTool: (tool) => tools.set(tool.name, tool),
    getAllTools: () => otherTools,
    getActiveTools: () => [],
    sendMessage: (message) => session.messages.push(message),
  };
  register(wrap(api, "pi"), version);
  return {
    session,
    events,
    models,
    handled: handlers.map(([name]) => name),
    fire: (type, event = {}, context = ctx) =>
      Promise.all(
        handlers.filter(([name]) => name === type).map(([, handler]) => handler({ type, ...event }, context)),
      ),
    press: (key) => [...session.keyListeners].map((listener) => listener(key)),
    command: (name, args) => commands.get(name)?.handler(args, ctx),
    tool: (name, params, signal) => tools.get(name)?.execute("call", params, signal, () => {}, ctx),
  };
}

export async function until(holds) {
  for (let tries = 0; !holds(); tries++) {
    if (tries > 4000) throw new Error(`waited in vain for ${holds}`);
    await pause(10);
  }
}
