//! `machines/<hash>.json`: what a machine last said, so that a status bar need not log in each time.

use serde::{Deserialize, Serialize};

use crate::time::Wall;

/// How many agents need the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub ask: u32,
    pub failed: u32,
    pub done: u32,
}

impl Counts {
    pub fn and(self, other: Counts) -> Counts {
        Counts {
            ask: self.ask.saturating_add(other.ask),
            failed: self.failed.saturating_add(other.failed),
            done: self.done.saturating_add(other.done),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CachedCounts {
    /// When it was last tried, whether or not it answered.
    pub asked_at: Wall,
    /// Of those of its servers that answered then.
    pub counts: Counts,
    pub is_complete: bool,
    pub heard_at: Option<Wall>,
    /// The machine turned the login down, and may lock out whoever keeps trying.
    pub has_refused: bool,
}
