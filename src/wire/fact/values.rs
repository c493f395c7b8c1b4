//! The small values in facts: ids, and the closed sets of words that Pi uses. A word from a later Pi falls under `Other`.

use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};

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

/// Stands for an id, so that what we remember of it has a fixed size and none of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IdHash(u64);

impl IdHash {
    pub fn of(id: &str) -> IdHash {
        IdHash(Sha256::digest(id).iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte)))
    }

    pub fn number(self) -> u64 {
        self.0
    }

    /// Keeps equal ids of two sources apart.
    pub fn within(self, source: IdHash) -> IdHash {
        IdHash(self.0 ^ source.0.rotate_left(1))
    }
}

/// Reads an id as the extension sends it. A checkpoint holds the hash itself.
pub fn from_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<IdHash, D::Error> {
    Ok(IdHash::of(&String::deserialize(deserializer)?))
}
