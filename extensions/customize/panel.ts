// The customize panel: categories on the left, the chosen one's values on the right. A narrow
// terminal has them one above the other.

import type { Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  matchesKey,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { guarded, later } from "../common/guard.ts";
import type { Picked, Preference } from "./preferences.ts";
import type { Switch } from "./switches.ts";

const CATEGORY_COLUMNS = 24;
const SIDE_BY_SIDE_FROM = 66;
/** The border and a space on each side. */
const FRAME_COLUMNS = 4;
/** With more, the panel would not fit on 24 rows. */
const MESSAGE_ROWS = 4;
const LEGENDS = [
  "←/→ or Tab panes · ↑/↓ move · Enter apply · Esc close",
  "Tab · ↑/↓ · Enter apply · Esc close",
  "Tab ↑/↓ Enter Esc",
];

type Setting = Switch | Preference;

/** A switch that is reported is to be flipped, and `undefined` asks for the panel to be closed. */
type Done = (chosen: Switch | Picked | undefined) => void;

interface Cell {
  text: string;
  onClick?: () => void;
}

/** Pi calls a component from its own timers, where an exception would end it. */
export function guardedPanel(panel: Panel, close: () => void): Component {
  return {
    render(width) {
      const lines = guarded("panel", () => panel.render(width));
      // A panel that cannot be drawn must not keep the keyboard.
      if (!lines) later("panel", 0, close);
      return lines ?? [];
    },
    handleInput: (data) => guarded("panel", () => panel.handleInput(data)),
    handleMouse: (event) => guarded("panel", () => panel.handleMouse(event)),
    invalidate: () => panel.invalidate(),
  };
}

/** It only reports what was chosen, and never draws a line wider than it is allowed. */
export class Panel implements Component {
  private settings: Setting[];
  /** What came of the last change. */
  private message = "";
  private readonly theme: Theme;
  private readonly done: Done;
  private at = 0;
  /** Which of a preference's values is pointed at. */
  private valueAt = 0;
  private inCategories = true;
  /** What the last render put where, below the top border. */
  private rows: Cell[][] = [];

  constructor(settings: Setting[], theme: Theme, done: Done) {
    this.settings = settings;
    this.theme = theme;
    this.done = done;
    this.select(0);
  }

  show(settings: Setting[], message: string): void {
    this.settings = settings;
    this.message = message;
    this.at = within(this.at, settings.length);
  }

  handleInput(data: string): void {
    const is = (...keys: Parameters<typeof matchesKey>[1][]): boolean =>
      keys.some((key) => matchesKey(data, key));
    if (is("escape", "ctrl+c")) this.done(undefined);
    else if (is("enter")) this.apply();
    else if (is("tab", "shift+tab")) this.inCategories = !this.inCategories;
    else if (is("left", "right")) this.inCategories = is("left");
    else if (is("up", "k")) this.move(-1);
    else if (is("down", "j")) this.move(1);
  }

  handleMouse({ type, button, x, y, width }: TuiMouseEvent): TuiMouseEventResult | undefined {
    const row = x > 0 && x < width - 1 ? this.rows[y - 1] : undefined;
    const onClick = row?.[row.length > 1 && x >= CATEGORY_COLUMNS + 2 ? 1 : 0]?.onClick;
    if (button !== "left" || !onClick) return undefined;
    // A press only claims the gesture, so a drag applies nothing.
    if (type === "click") onClick();
    return { handled: true, capture: type === "press" };
  }

  render(width: number): string[] {
    const inner = Math.max(width - FRAME_COLUMNS, 1);
    const current = this.settings[this.at];
    if (!current) return [];
    const left = this.categories();
    const right = "option" in current ? this.values(current) : this.positions(current, inner);
    const panes =
      inner >= SIDE_BY_SIDE_FROM
        ? left.map((cell, at) => [cell, right[at] ?? { text: "" }])
        : [...left, { text: "" }, ...right].map((cell) => [cell]);
    const description = wrapTextWithAnsi(this.describe(current), inner);
    const legend = LEGENDS.find((legend) => visibleWidth(legend) <= inner) ?? "Enter Esc";
    const below = [
      "",
      ...description.map((line) => this.theme.fg("muted", line)),
      ...(this.message ? wrapTextWithAnsi(this.message, inner).slice(0, MESSAGE_ROWS) : []),
      this.theme.fg("dim", legend),
    ];
    this.rows = [...panes, ...below.map((text) => [{ text }])];

    const border = (text: string): string => this.theme.fg("border", text);
    const title = truncateToWidth("─ Customize ", inner + 2, "");
    const lines = this.rows.map(([first, second]) => {
      const text = second
        ? `${fit(first?.text, CATEGORY_COLUMNS - 1)}${border("│")} ${second.text}`
        : first?.text;
      return `${border("│")} ${fit(text, inner)} ${border("│")}`;
    });
    const top = border(`╭${title}${"─".repeat(inner + 2 - visibleWidth(title))}╮`);
    // Pi treats a line wider than its terminal as a fatal error.
    return [top, ...lines, border(`╰${"─".repeat(inner + 2)}╯`)].map((line) =>
      truncateToWidth(line, width, ""),
    );
  }

  /** Nothing is cached between renders. */
  invalidate(): void {}

  private select(at: number): void {
    this.at = within(at, this.settings.length);
    const current = this.settings[this.at];
    if (current && "option" in current)
      this.valueAt = current.values.findIndex(({ name }) => name === current.current);
  }

  /** A switch has one row, so from either pane the only way to move is to the next category. */
  private move(step: number): void {
    const current = this.settings[this.at];
    if (current && "option" in current && !this.inCategories) {
      this.valueAt = within(this.valueAt + step, current.values.length);
      return;
    }
    this.select(this.at + step);
    // Otherwise the next key would move among a preference's values, and never come back out.
    if ("option" in (this.settings[this.at] ?? {})) this.inCategories = true;
  }

  private apply(): void {
    const current = this.settings[this.at];
    if (!current || !("option" in current)) this.done(current);
    else if (this.inCategories) this.inCategories = false;
    else this.done({ option: current.option, value: current.values[this.valueAt]?.name ?? current.current });
  }

  private describe(current: Setting): string {
    if ("option" in current) {
      const value = current.values[this.valueAt];
      return value ? `${value.name} — ${value.effect}` : "";
    }
    const note = current.state === "unknown" ? " (its state is unknown; Enter switches it on)" : "";
    return `${current.setting} — ${current.effect}${note}`;
  }

  private pointed(text: string, selected: boolean, focused: boolean): string {
    if (!selected) return `  ${text}`;
    return focused ? this.theme.fg("accent", `▸ ${text}`) : `  ${this.theme.bold(text)}`;
  }

  private categories(): Cell[] {
    const cells = this.settings.map(({ category }, at) => ({
      text: this.pointed(category, at === this.at, this.inCategories),
      onClick: () => {
        this.select(at);
        this.inCategories = true;
      },
    }));
    return [{ text: this.theme.fg("muted", "CATEGORIES") }, ...cells];
  }

  private values({ option, category, values, current }: Preference): Cell[] {
    const cells = values.map(({ name }, at) => ({
      text: this.pointed(`${name === current ? "●" : "○"} ${name}`, at === this.valueAt, !this.inCategories),
      onClick: () => this.done({ option, value: name }),
    }));
    return [{ text: this.theme.fg("muted", `${category} · ${this.valueAt + 1}/${values.length}`) }, ...cells];
  }

  private positions({ category, setting, state }: Switch, inner: number): Cell[] {
    const option = (label: string): string => (label.toLowerCase() === state ? `● ${label}` : `○ ${label}`);
    const options = state === "unknown" ? "● Unknown  ○ On" : `${option("On")}  ${option("Off")}`;
    const name = this.pointed(setting, true, !this.inCategories);
    const lines =
      visibleWidth(`${name}  ${options}`) <= inner ? [`${name}  ${options}`] : [name, `  ${options}`];
    return [
      { text: this.theme.fg("muted", `${category} · 1/1`) },
      ...lines.map((text) => ({ text, onClick: () => this.apply() })),
    ];
  }
}

function within(index: number, length: number): number {
  return Math.max(Math.min(index, length - 1), 0);
}

function fit(text: string | undefined, columns: number): string {
  const clipped = truncateToWidth(text ?? "", columns, "…");
  return clipped + " ".repeat(Math.max(columns - visibleWidth(clipped), 0));
}
