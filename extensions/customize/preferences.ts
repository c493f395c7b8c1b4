// The layout and the preferences. Each is read and set by `gentle-status configure`.

import { field, text } from "../common/values.ts";
import { type Answer, ask } from "./switches.ts";

/** One of the values that an option of `configure` takes. */
export interface Value {
  name: string;
  effect: string;
}

/** A setting with several values. `current` is the one that it had when it was read. */
export interface Preference {
  option: string;
  category: string;
  values: Value[];
  current: string;
}

/** The value that the user has chosen for an option. */
export interface Picked {
  option: string;
  value: string;
}

const KNOWN: Omit<Preference, "current">[] = [
  {
    option: "layout",
    category: "Layout",
    values: [
      { name: "default", effect: "two rows: the name, then the word and the changes" },
      { name: "roomy", effect: "three rows, with the age of the state" },
      { name: "compact", effect: "one row: the word, its age and the name" },
    ],
  },
  {
    option: "palette",
    category: "Palette",
    values: [
      { name: "auto", effect: "follow Herdr's theme" },
      { name: "dark", effect: "colours for a dark background" },
      { name: "light", effect: "colours for a light background" },
      { name: "none", effect: "no colour" },
    ],
  },
  {
    option: "words",
    category: "Words",
    values: [
      { name: "gentle", effect: "say gentle, rdd and blocked" },
      { name: "plain", effect: "say working, review and failed" },
    ],
  },
  {
    option: "done",
    category: "Finishes",
    values: [
      { name: "timed", effect: "done goes once its pane is focused, or after 15 minutes" },
      { name: "kept", effect: "done stays until you have read it" },
    ],
  },
  {
    option: "failures",
    category: "Failures",
    values: [
      { name: "announce", effect: "a failure ends Herdr's waits and tells your phone" },
      { name: "quiet", effect: "only the row and the board show a failure" },
    ],
  },
  {
    option: "view",
    category: "View",
    values: [
      { name: "all", effect: "list every agent in Herdr's order" },
      { name: "active", effect: "hide idle Pis that have nothing unread" },
      { name: "need", effect: "questions first, then failures and finishes" },
    ],
  },
  {
    option: "notify",
    category: "Notices",
    values: [
      { name: "off", effect: "no notices" },
      { name: "toast", effect: "Herdr's own toast, with a sound" },
      { name: "desktop", effect: "a notification on this machine's desktop" },
    ],
  },
  {
    option: "notify-after",
    category: "Notice after",
    values: ["10s", "30s", "2m"].map((name) => ({
      name,
      effect: `tell of what has stayed unread for ${name}`,
    })),
  },
  {
    option: "remind",
    category: "Reminders",
    values: [
      { name: "0s", effect: "never remind" },
      ...["10m", "30m"].map((name) => ({ name, effect: `remind after ${name}, then ever more seldom` })),
    ],
  },
  {
    option: "board",
    category: "Board",
    values: [
      { name: "here", effect: "show this Herdr server" },
      { name: "everywhere", effect: "show every session and machine" },
    ],
  },
];

/** As `configure` would take it. */
function currentValue(json: unknown, option: string): string | undefined {
  if (option === "palette" && field(json, "follows_theme") === true) return "auto";
  const seconds = field(json, `${option.replace("-", "_")}_s`);
  if (typeof seconds !== "number") return text(field(json, option))?.replace(/\p{Cc}/gu, "\ufffd");
  return seconds > 0 && seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}

/** A preference that the binary does not tell is left out, since it could not set it either. */
export async function readPreferences(): Promise<Preference[]> {
  const { json } = await ask("configure", "--show");
  return KNOWN.flatMap((known) => {
    const current = currentValue(json, known.option);
    if (current === undefined) return [];
    const isListed = known.values.some((value) => value.name === current);
    const own = isListed ? [] : [{ name: current, effect: "as you chose with `gentle-status configure`" }];
    return [{ ...known, values: [...known.values, ...own], current }];
  });
}

export function setPreference({ option, value }: Picked): Promise<Answer> {
  return ask("configure", `--${option}`, value);
}
