// Showing the settings, and changing those that the user chooses.

import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { awaitGuarded, loadInTurn } from "../common/guard.ts";
import { field } from "../common/values.ts";
import { type Picked, type Preference, readPreferences, setPreference } from "./preferences.ts";
import { type Answer, ask, readSwitches, type Switch, type Verb } from "./switches.ts";

type Setting = Switch | Preference;
type Choice = { chosen: Switch; verb: Verb } | Picked;

async function readSettings(): Promise<Setting[]> {
  const [switches, preferences] = await Promise.all([readSwitches(), readPreferences()]);
  return [...switches, ...preferences];
}

function menuLabel(it: Setting): string {
  return "option" in it ? `${it.category} (${it.current})` : `${it.category}: ${it.setting} (${it.state})`;
}

async function chooseFromMenu(
  ctx: ExtensionCommandContext,
  settings: Setting[],
): Promise<Choice | undefined> {
  const labels = settings.map(menuLabel);
  const chosen = settings[labels.indexOf((await ctx.ui.select("Customize", labels)) ?? "")];
  if (!chosen) return undefined;
  if ("option" in chosen) {
    const lines = chosen.values.map(({ name, effect }) => `${name}: ${effect}`);
    const value = chosen.values[lines.indexOf((await ctx.ui.select(chosen.category, lines)) ?? "")];
    return value && { option: chosen.option, value: value.name };
  }
  const value = await ctx.ui.select(chosen.setting, ["On", "Off"]);
  return value ? { chosen, verb: value === "On" ? "enable" : "disable" } : undefined;
}

function set(choice: Choice): Promise<Answer> {
  return "option" in choice ? setPreference(choice) : ask(choice.chosen.command, choice.verb);
}

function needsReload({ json }: Answer): boolean {
  return field(json, "reload") === true;
}

/** It stays open until the user closes it. Gives the answer that they should hear of then, if there is one. */
async function useThePanel(
  ctx: ExtensionCommandContext,
  settings: Setting[],
  { Panel, guardedPanel }: typeof import("./panel.ts"),
): Promise<Answer | undefined> {
  let toTell: Answer | undefined;
  let changing: Promise<unknown> | undefined;
  await ctx.ui.custom<undefined>(
    (tui, theme, _keys, close) => {
      const change = async (chosen: Switch | Picked): Promise<void> => {
        const answer = await set(
          "option" in chosen ? chosen : { chosen, verb: chosen.state === "on" ? "disable" : "enable" },
        );
        if (!toTell || !needsReload(toTell)) toTell = answer;
        panel.show(await readSettings(), answer.message);
        tui.requestRender();
      };
      const panel = new Panel(settings, theme, (chosen) => {
        if (!chosen) close(undefined);
        // Until a change is over, the panel shows what was true before it.
        else
          changing ??= awaitGuarded("customize", () => change(chosen)).then(() => {
            changing = undefined;
          });
      });
      return guardedPanel(panel, () => close(undefined));
    },
    // Its height follows its text, so in the middle of the screen its rows would move under the pointer.
    { overlay: true, overlayOptions: { anchor: "top-center", width: 78, margin: 1 } },
  );
  await changing;
  return toTell;
}

async function changeSettings(
  ctx: ExtensionCommandContext,
  announce: () => void,
): Promise<Answer | undefined> {
  const settings = await readSettings();
  const canDraw = ctx.mode === "tui" && typeof ctx.ui.custom === "function";
  const panel = canDraw ? await loadInTurn(() => import("./panel.ts")).catch(() => undefined) : undefined;
  announce();
  if (panel) return useThePanel(ctx, settings, panel);
  const choice = await chooseFromMenu(ctx, settings);
  return choice && set(choice);
}

export async function showStatus(ctx: ExtensionCommandContext): Promise<void> {
  const states = (await readSettings()).map((it) =>
    "option" in it ? `${it.option}=${it.current}` : `${it.command}=${it.state}`,
  );
  ctx.ui.notify(`customize status: ${states.join(" ")}`, "info");
}

/** `announce` is called before each dialog, so that none is taken for a question. */
export async function chooseAndSet(ctx: ExtensionCommandContext, announce: () => void): Promise<void> {
  const answer = await changeSettings(ctx, announce);
  if (!answer) return;
  const { ok, message } = answer;
  if (!needsReload(answer)) return ctx.ui.notify(message, ok ? "info" : "error");
  announce();
  // Pi refuses to reload during a run, and a reload makes Gentle Shell cancel all background work.
  const reload =
    ctx.isIdle() &&
    (await ctx.ui.confirm(
      "Reload Pi now?",
      `${message} A reload completes that, and stops any background delegate or job.`,
    ));
  if (reload) await ctx.reload();
  else ctx.ui.notify(`${message} Run /reload when it suits you.`, "info");
}
