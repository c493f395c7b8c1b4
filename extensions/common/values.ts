// Reading values that Pi or another extension made, whose shape nothing guarantees.

// These keep a line under the producer's limit, whatever another extension sends.
export const MAX_TEXT = 4096;
export const MAX_LISTED = 1024;
const MAX_NAME = 128;

/** One line for the producer. */
export type Fact = { type: string } & Record<string, unknown>;

export function field(value: unknown, ...path: string[]): unknown {
  let found = value;
  for (const key of path) found = found && typeof found === "object" ? Reflect.get(found, key) : undefined;
  return found;
}

/** Half of a surrogate pair would make the whole line invalid JSON to the producer. */
export function text(value: unknown, limit = MAX_TEXT): string | undefined {
  return typeof value === "string" ? value.slice(0, limit).toWellFormed() : undefined;
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value.slice(0, MAX_LISTED) : [];
}

export function name(value: unknown): string | undefined {
  return text(value, MAX_NAME);
}

/** Pi calls itself 0.0.0 when it cannot find its own `package.json`, which says nothing of its age. */
export function isOlderPi(version: unknown, than: string): boolean {
  if (typeof version !== "string" || version === "0.0.0") return false;
  const parts = version.split(".").map((part) => Number.parseInt(part, 10));
  const differences = than.split(".").map((part, at) => (parts[at] ?? 0) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

/** Our own panel says this on the bus just before it opens, which can be long after the key for it. */
export const USER_OPENS_DIALOG = "herdr-gentle-shell:user-opens-dialog";
