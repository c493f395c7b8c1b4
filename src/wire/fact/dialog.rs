//! What came just before a dialog. Pi does not say who opened one, so this is all there is to go on.

use serde::Deserialize;

/// Milliseconds since each thing last happened, on the extension's clock. `None` means never.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct DialogTiming {
    /// A key that can open a dialog, which plain typing cannot.
    pub key_ms: Option<u64>,
    /// A key with which the user can end a run, such as Esc or the Enter after a command.
    pub stop_key_ms: Option<u64>,
    pub paste_ms: Option<u64>,
    /// The start or end of a tool, the end of an answer, or the end of a run.
    pub step_ms: Option<u64>,
    pub prompt_ms: Option<u64>,
    /// The previous dialog closed.
    pub closed_ms: Option<u64>,
    /// Pi is still starting its extensions.
    #[serde(default)]
    pub starting: bool,
    /// The dialog is an overlay that leaves the keyboard to the editor.
    #[serde(default)]
    pub takes_no_keys: bool,
}
