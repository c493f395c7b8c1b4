//! The closed sets of words that Pi's events use. A word from a later Pi falls under `Other`.

use serde::Deserialize;

/// Why a session starts or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionReason {
    Startup,
    New,
    Fork,
    Reload,
    Quit,
    #[serde(other)]
    Other,
}

/// How one answer of the model ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// The answer is whole, and calls no tool.
    Stop,
    Error,
    /// The answer reached the output limit.
    Length,
    Aborted,
    #[serde(other)]
    Other,
}

/// Why the model is writing a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SummaryReason {
    /// `/compact`.
    Manual,
    /// `/tree` leaves a branch.
    Tree,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PermissionState {
    Waiting,
    #[serde(other)]
    Decided,
}

/// What a key does in Pi's editor. Which key it was is never told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyUse {
    Paste,
    Submit,
    Interrupt,
    /// Puts the queued messages back in the editor.
    TakeBack,
    #[serde(other)]
    Other,
}

/// Who has given Pi a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputSource {
    Extension,
    #[serde(other)]
    Other,
}
