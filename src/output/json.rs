//! The JSON that `board --json` and `whois --json` print.

use serde::{Deserialize, Serialize};

use crate::agent::card::Card;

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Debug, Serialize, Deserialize)]
pub struct AgentsJson {
    pub agents: Vec<Card>,
}
