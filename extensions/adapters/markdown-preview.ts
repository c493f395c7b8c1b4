// The dialogs of `pi-markdown-preview`. The user's command opens each of them, but waits for the run to
// end first. Its dialog then opens with no key before it, just as a question would.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded } from "../common/guard.ts";
import { USER_OPENS_DIALOG } from "../common/values.ts";

const FOLDER = "pi-markdown-preview";

export function adaptMarkdownPreview(pi: ExtensionAPI, { ui }: ExtensionContext): void {
  const open = ui.custom;
  Reflect.set(ui, "custom", (...args: unknown[]): unknown => {
    // Pi tells of no command and of no dialog's owner, so only the stack says whose it is.
    guarded(FOLDER, () => new Error().stack?.includes(FOLDER) && pi.events.emit(USER_OPENS_DIALOG, {}));
    return Reflect.apply(open, ui, args);
  });
}
