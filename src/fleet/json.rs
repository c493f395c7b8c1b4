//! What `board --everywhere --json` prints.

use serde::Serialize;

use crate::agent::card::Card;
use crate::fleet::news::{Absence, Overview};
use crate::time::Wall;

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Debug, Serialize)]
pub struct FleetJson {
    pub agents: Vec<Card>,
    /// The servers whose agents are missing from the list.
    pub absent: Vec<Absence>,
}

impl FleetJson {
    pub fn of(overview: &Overview, now: Wall) -> FleetJson {
        FleetJson {
            agents: overview.cards().into_iter().map(|card| card.aged(now)).collect(),
            absent: overview.absences(),
        }
    }
}
