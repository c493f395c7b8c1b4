// Just enough of Pi to load the real extension and play events into it.

import { setTimeout as pause } from "node:timers/promises";
import extension from "../../extensions/index.ts";

export function load(overrides = {}) {
  const [handlers, listeners, commands] = [[], [], new Map()];
  const session = {
    id: "s",
    file: "/home/user/s.jsonl",
    idle: true,
    mode: "tui",
    entries: [],
    notices: [],
    read: () => session.entries,
  };
  const ctx = {
    cwd: "/home/user/project",
    get mode() {
      return session.mode;
    },
    isIdle: () => session.idle,
    sessionManager: {
      getSessionId: () => session.id,
      getSessionFile: () => session.file,
      getEntries: () => session.read(),
    },
    ui: { notify: (message) => session.notices.push(message), ...overrides },
  };
  const events = {
    on: (channel, listener) => listeners.push([channel, listener]),
    emit(channel, data) {
      for (const [name, listener] of listeners) if (name === channel) listener(data);
    },
  };
  extension({
    events,
    on: (name, handler) => handlers.push([name, handler]),
    registerCommand: (name, command) => commands.set(name, command),
    registerTool() {},
    getAllTools: () => [],
  });
  const fire = (type, event = {}) =>
    Promise.all(
      handlers.filter(([name]) => name === type).map(([, handler]) => handler({ type, ...event }, ctx)),
    );
  return { session, events, fire, command: (name, args) => commands.get(name).handler(args, ctx) };
}

export async function until(holds) {
  for (let tries = 0; !holds(); tries++) {
    if (tries > 4000) throw new Error(`waited in vain for ${holds}`);
    await pause(10);
  }
}
