// The dialog that has Pi's keyboard, as Pi has drawn it. An open call proves nothing: its dialog may be hidden,
// still loading, or covered, and Pi's editor then gets the keys.

import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type ExtensionContext,
  ExtensionEditorComponent,
  ExtensionInputComponent,
  ExtensionSelectorComponent,
} from "@earendil-works/pi-coding-agent";
import type { TUI as AnyTui, Component } from "@earendil-works/pi-tui";
import { guarded, later } from "../common/guard.ts";
import { field, list } from "../common/values.ts";
import type { OpenCall } from "./dialogs.ts";

const PIS_OWN = [ExtensionSelectorComponent, ExtensionInputComponent, ExtensionEditorComponent];
const WIDGET = "herdr-gentle-shell";
/** Pi draws within 16 ms, unless a dialog has given the terminal to another program. */
const DRAWN_WITHIN_MS = 1000;
const MAX_DEPTH = 16;

/** Every Pi's TUI has this method, though its declared type lacks it. */
type TUI = AnyTui & { getFocusedComponent(): Component | null };

export interface FocusedDialog {
  id: number;
  /** It goes straight to the dialog, so no shortcut, listener or change of focus can turn it elsewhere. */
  press(key: string): void;
  /** Every line, also those that Pi's screen has no room for. */
  lines(): Promise<string[] | undefined>;
}

/** What Pi last drew of one component. */
interface Drawing {
  lines?: string[];
  waiting: Set<() => void>;
}

const ids = new WeakMap<object, number>();
/** It starts anywhere, so that no id from before a `/reload` fits. */
let lastId = Math.floor(Math.random() * 2 ** 48);
const drawings = new WeakMap<Component, Drawing>();
const tuis = new WeakMap<object, TUI>();

export function focusedDialog(ctx: ExtensionContext, calls: readonly OpenCall[]): FocusedDialog | undefined {
  const tui = calls.length > 0 ? tuiOf(ctx.ui) : undefined;
  const focused = tui?.getFocusedComponent();
  if (!tui || !focused?.handleInput) return undefined;
  const custom = calls.findLast((call) => holds(call.component, focused, MAX_DEPTH));
  const isPisOwn =
    calls.some((call) => call.kind !== "custom") && PIS_OWN.some((kind) => focused instanceof kind);
  if (!custom && !isPisOwn) return undefined;

  const drawing = drawingOf((custom?.component as Component | undefined) ?? focused);
  return {
    id: idOf(custom ?? focused),
    press(key) {
      drawing.lines = undefined;
      focused.handleInput?.(key);
      tui.requestRender();
    },
    async lines() {
      if (!drawing.lines) await nextFrame(tui, drawing);
      return drawing.lines;
    },
  };
}

/** Pi hands its TUI only to a factory. This widget is gone again before anything is drawn. */
function tuiOf(ui: ExtensionContext["ui"]): TUI | undefined {
  if (!tuis.has(ui)) {
    ui.setWidget(WIDGET, (tui) => {
      tuis.set(ui, tui as TUI);
      return { render: () => [], invalidate: () => {} };
    });
    ui.setWidget(WIDGET, undefined);
  }
  return tuis.get(ui);
}

function holds(parent: unknown, component: Component, depth: number): boolean {
  if (parent === component) return true;
  return depth > 0 && list(field(parent, "children")).some((child) => holds(child, component, depth - 1));
}

function idOf(dialog: object): number {
  const id = ids.get(dialog) ?? ++lastId;
  ids.set(dialog, id);
  return id;
}

/**
 * We never render a dialog ourselves. Many keep their lines whatever the width, and Pi ends over a line that is
 * too wide. So this passes Pi's own calls on, and keeps their result.
 */
function drawingOf(component: Component): Drawing {
  const known = drawings.get(component);
  if (known) return known;
  const drawing: Drawing = { waiting: new Set() };
  const render = component.render;
  component.render = (width) => {
    const lines = render.call(component, width);
    guarded("dialog's lines", () => {
      drawing.lines = [...lines];
      for (const wake of drawing.waiting) wake();
    });
    return lines;
  };
  drawings.set(component, drawing);
  return drawing;
}

async function nextFrame(tui: TUI, drawing: Drawing): Promise<void> {
  await new Promise<void>((resolve) => {
    const wake = (): void => {
      clearTimeout(limit);
      drawing.waiting.delete(wake);
      resolve();
    };
    const limit = later("dialog's lines", DRAWN_WITHIN_MS, wake);
    drawing.waiting.add(wake);
    tui.requestRender();
  });
  await nextTurn();
}
