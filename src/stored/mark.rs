//! `records/<subject>.mark`: the user's word that what an agent has left is dealt with, or is to wait again.
//!
//! Each mark has a file of its own, so commands and the daemon need no lock, and the last word counts.

use serde::{Deserialize, Serialize};

use crate::stored::record::RecordId;
use crate::time::Wall;
use crate::token::SessionHash;
use crate::token::cell::AgentState;
use crate::wire::fact::IdHash;
use crate::wire::herdr::Place;

pub const SUFFIX: &str = ".mark";
/// The name of each mark that is for no record begins with this.
pub const PANE_PREFIX: &str = "pane-";
pub const SNOOZE_PREFIX: &str = "snooze-";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub subject: Subject,
    pub is_read: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The mark holds for the record as far as this entry, and so not for a later run.
    Record { id: RecordId, position: u64 },
    /// For an agent with no record, it holds until the pane says something else.
    Pane {
        place: Place,
        #[serde(rename = "sign")]
        state: PaneState,
    },
    /// A snooze holds for one question, ending or silence, whether or not that is read.
    Snooze {
        #[serde(rename = "occasion")]
        need_id: IdHash,
        until: Wall,
    },
}

/// What a pane says of an agent at rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaneState {
    pub state: AgentState,
    pub session: Option<SessionHash>,
    /// Tells one finish or crash from the next. Herdr's own `done` has none, and outlasts the token.
    pub episode: Option<u64>,
}

impl Mark {
    /// The entry of that record up to which all is dismissed.
    pub fn dismisses(&self, record: RecordId) -> Option<u64> {
        match self.subject {
            Subject::Record { id, position } if id == record && self.is_read => Some(position),
            _ => None,
        }
    }
}

impl PaneState {
    pub fn goes_on_as(&self, later: &PaneState) -> bool {
        let is_same_episode = later.episode.is_none() || later.episode == self.episode;
        self.state == later.state && self.session == later.session && is_same_episode
    }
}

impl Subject {
    pub fn file_name(&self) -> String {
        match self {
            Subject::Record { id, .. } => record_file_name(*id),
            Subject::Pane { place, .. } => format!("{PANE_PREFIX}{}{SUFFIX}", place.pane),
            Subject::Snooze { need_id, .. } => format!("{SNOOZE_PREFIX}{:016x}{SUFFIX}", need_id.number()),
        }
    }
}

pub fn record_file_name(id: RecordId) -> String {
    format!("{id}{SUFFIX}")
}
