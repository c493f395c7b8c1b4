//! `gentle-notices.json`: what has been announced, so that nothing rings twice across a restart.

use serde::{Deserialize, Serialize};

use crate::time::{Boot, Wall};
use crate::wire::fact::IdHash;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Announced {
    /// The latest last. One stays when its agent goes, since a restart of Herdr brings that back.
    pub items: Vec<AnnouncedItem>,
    /// When the next notice is due if nothing changes.
    pub next_at: Option<Wall>,
    /// When it was last worked out what is due.
    pub ran_at: Option<Wall>,
    /// Why the last notice did not go out.
    pub failure: Option<String>,
    /// The machine's own clock at `ran_at`, which shows if the wall clock has been set since.
    pub ran_up: Option<(IdHash, Boot)>,
    pub trial: Option<Trial>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnnouncedItem {
    #[serde(rename = "occasion")]
    pub need_id: IdHash,
    pub at: Wall,
    pub reminders: u32,
    /// Set until its latest notice is known to have gone out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsent: Option<Unsent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unsent {
    pub failures: u32,
    pub again_at: Wall,
}

/// A notice that the user has asked for, to see whether they work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trial {
    /// Through the notifier that the user has chosen.
    Wanted,
    /// Nothing that names a program comes from the state folder, so this is the only other that can be asked for.
    WantedOnDesktop,
    Sending,
    Sent,
    Failed(String),
}
