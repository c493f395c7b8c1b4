// Which file Pi's `write` or `edit` means by a path that is not plain. That changed in Pi 1.11.

import { lstat } from "node:fs/promises";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { VERSION } from "@earendil-works/pi-coding-agent";
import { field, isOlderPi } from "../common/values.ts";

/** Before this, Pi dropped a leading `@` and made every kind of space a plain one. */
const FIRST_TO_KEEP_PATHS = "1.11.0";
const WIDE_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

export async function fileOf(tool: string, path: string, cwd: string): Promise<string> {
  if (isOlderPi(VERSION, FIRST_TO_KEEP_PATHS)) {
    return resolve(cwd, expand(withoutUrl(path.replace(WIDE_SPACES, " ").replace(/^@/, ""))));
  }
  const written = withoutUrl(path);
  if (tool === "edit") {
    for (const spelling of spellings(written)) {
      const file = resolve(cwd, expand(spelling));
      if (await exists(file)) return file;
    }
  }
  return resolve(cwd, expand(written));
}

/** `edit` takes the first of these that exists. Most are how macOS names its screenshots. */
function spellings(path: string): Set<string> {
  const all = new Set<string>();
  for (const spaced of [path, path.replace(WIDE_SPACES, " ")]) {
    const decomposed = spaced.normalize("NFD");
    all.add(spaced);
    all.add(spaced.replace(/ (?=[AP]M\.)/gi, "\u202f"));
    all.add(decomposed);
    all.add(spaced.replaceAll("'", "\u2019"));
    all.add(decomposed.replaceAll("'", "\u2019"));
  }
  return all;
}

function withoutUrl(path: string): string {
  return path.startsWith("file://") ? fileURLToPath(path) : path;
}

function expand(path: string): string {
  return path.startsWith("~/") ? homedir() + path.slice(1) : path;
}

/** Pi looks no further after any other error, either. */
function exists(file: string): Promise<boolean> {
  return lstat(file).then(
    () => true,
    (error) => field(error, "code") !== "ENOENT",
  );
}
