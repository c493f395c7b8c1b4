//! `gentle-notices.json`: what has been announced, so that nothing rings twice across a restart.

use serde::{Deserialize, Serialize};

use crate::time::Wall;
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnnouncedItem {
    pub occasion: IdHash,
    pub at: Wall,
    pub reminders: u32,
}
