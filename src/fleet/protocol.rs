//! The JSON lines of `gentle-status link`. It speaks first, so that whatever a login script prints before
//! that can be passed over. Both ends must have the same protocol number.

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::agent::request::{Outcome, RequestKind};
use crate::channel;
use crate::time::Wall;
use crate::wire::herdr::PaneId;
use crate::wire::server::SessionName;

/// The cards of a thousand agents fit, and so does the longest prompt.
pub const MAX_LINE_BYTES: usize = 2 * channel::MAX_REQUEST_BYTES;

/// From the machine that is being watched.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromRemote {
    #[serde(rename = "gentle_link")]
    Hello {
        now: Wall,
        /// A greeting with none reads as zero, so that its remedy can be named.
        #[serde(default)]
        protocol: u32,
    },
    /// `panes` are all of the session's agents, and `changed` the cards that differ from those told before.
    Agents {
        session: SessionName,
        panes: Vec<PaneId>,
        changed: Vec<Agent>,
    },
    Absent {
        session: SessionName,
        why: String,
    },
    Gone {
        session: SessionName,
    },
    /// Every session has been told of once.
    Settled,
    Outcome {
        id: u64,
        outcome: Outcome,
    },
    Beat,
}

/// To that machine. One of the first two follows its greeting.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToRemote {
    Watch,
    /// From here on, the link's output and its exit code are that command's.
    Run {
        session: SessionName,
        args: Vec<String>,
        input: String,
    },
    Order {
        id: u64,
        session: SessionName,
        pane: PaneId,
        task: RequestKind,
    },
}

impl FromRemote {
    pub fn parse(line: &[u8]) -> Option<FromRemote> {
        serde_json::from_slice(line).ok()
    }
}
