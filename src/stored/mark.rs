//! `records/<subject>.mark`: the user's word that what an agent has left is dealt with, or is to wait again.
//!
//! Each mark has a file of its own, so commands and the daemon need no lock, and the last word counts.

use serde::{Deserialize, Serialize};

use crate::stored::record::RecordId;
use crate::stored::timeline::AgentState;
use crate::token::SessionHash;
use crate::wire::herdr::Place;

pub const SUFFIX: &str = ".mark";
/// The name of each mark that is for no record begins with this.
pub const PANE_PREFIX: &str = "pane-";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub subject: Subject,
    pub is_read: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// It holds for the record as far as this entry, and so not for a later run.
    Record { id: RecordId, position: u64 },
    /// For an agent with no record, it holds until the pane says something else.
    Pane { place: Place, sign: Sign },
}

/// What a pane says of an agent at rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sign {
    pub state: AgentState,
    pub session: Option<SessionHash>,
    /// Tells one finish or crash from the next. Herdr's own `done` has none, and outlasts the token.
    pub episode: Option<u64>,
}

impl Sign {
    pub fn goes_on_as(&self, later: &Sign) -> bool {
        let is_same_episode = later.episode.is_none() || later.episode == self.episode;
        self.state == later.state && self.session == later.session && is_same_episode
    }
}

impl Subject {
    pub fn file_name(&self) -> String {
        match self {
            Subject::Record { id, .. } => record_file_name(*id),
            Subject::Pane { place, .. } => format!("{PANE_PREFIX}{}{SUFFIX}", place.pane),
        }
    }
}

pub fn record_file_name(id: RecordId) -> String {
    format!("{id}{SUFFIX}")
}
