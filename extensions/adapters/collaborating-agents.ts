// The delegates of `@baochunli/pi-collaborating-agents`. It says nothing on the bus, and Pi has no event
// for its messages, which start no run. It keeps a file for each child, in a folder that all Pis share.

import { type FSWatcher, readdirSync, readFileSync, statSync, watch } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { attempt, guarded, listen } from "../common/guard.ts";
import { field, list, MAX_LISTED, name } from "../common/values.ts";
import { type Delegate, DelegateList } from "./delegate-list.ts";

const SOURCE = "@baochunli/pi-collaborating-agents";
const RECORD_FILE = /^([\w-]+)\.json$/;
/** A record holds short previews, and is about a kilobyte. */
const MAX_RECORD_BYTES = 65_536;

const STATUSES: Record<string, Delegate["status"]> = {
  launching: "running",
  running: "running",
  failed: "failed",
};

/** Children outlive a `/reload`, and only `globalThis` does too. */
const FOLLOWED = Symbol.for("herdr-gentle-shell.collaborating-agents.v1");
const globals = globalThis as { [FOLLOWED]?: Set<string> };
globals[FOLLOWED] ??= new Set();
const followed = globals[FOLLOWED];

export function adaptCollaboratingAgents(pi: ExtensionAPI, ctx: ExtensionContext): void {
  const home = process.env.COLLABORATING_AGENTS_DIR || join(homedir(), ".pi/agent/collaborating-agents");
  const folder = join(home, "runs");
  const sessionId = ctx.sessionManager.getSessionId();

  const delegates = new DelegateList(pi, SOURCE, () => {
    const listed: Delegate[] = [];
    for (const id of followed) {
      const delegate = describe(id, readRecord(join(folder, `${id}.json`)), sessionId);
      if (delegate) listed.push(delegate);
      if (delegate?.status !== "running") followed.delete(id);
    }
    delegates.publish(listed);
  });
  const follow = (file: string): void => {
    const id = RECORD_FILE.exec(file)?.[1];
    if (!id) return;
    if (followed.size < MAX_LISTED) followed.add(id);
    delegates.lookSoon();
  };

  // The watch tells of a child's end, and of one that the user starts with `/subagent`.
  let folderWatch = watchFolder(folder, follow);
  // The folder is made with the first record, which is then already in it.
  const homeWatch = watchFolder(home, (file) => {
    if (file !== "runs") return;
    folderWatch?.close();
    folderWatch = watchFolder(folder, follow);
    for (const record of attempt(() => readdirSync(folder)) ?? []) follow(record);
  });
  listen(pi, "session_shutdown", () => {
    homeWatch?.close();
    folderWatch?.close();
  });

  listen(pi, "tool_execution_end", ({ toolName, result }) => {
    if (toolName !== "subagent") return;
    for (const id of list(field(result, "details", "childRunIds"))) follow(`${name(id)}.json`);
    delegates.lookNow();
  });
  delegates.lookNow();
}

/** Without a watch, a child's end is found when the producer next asks for the list. */
function watchFolder(folder: string, changed: (file: string) => void): FSWatcher | undefined {
  return attempt(() => {
    const watcher = watch(folder, { persistent: false }, (_change, file) => {
      guarded(SOURCE, () => changed(file ?? ""));
    });
    return watcher.on("error", () => {});
  });
}

function readRecord(path: string): unknown {
  return attempt(() => {
    const facts = statSync(path);
    return facts.isFile() && facts.size <= MAX_RECORD_BYTES
      ? JSON.parse(readFileSync(path, "utf8"))
      : undefined;
  });
}

/** Returns nothing for the child of another Pi or another session. */
function describe(id: string, record: unknown, sessionId: string): Delegate | undefined {
  if (field(record, "parentPid") !== process.pid || field(record, "parentSessionId") !== sessionId) {
    return undefined;
  }
  return {
    id,
    agent: name(field(record, "type")),
    status: STATUSES[String(field(record, "status"))] ?? "completed",
    startedAt: Date.parse(String(field(record, "startedAt"))),
    progress: Date.parse(String(field(record, "lastSeenAt"))),
  };
}
