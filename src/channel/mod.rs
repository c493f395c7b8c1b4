//! The channel: how a command asks something of a living Pi.
//!
//! Each producer inside Herdr listens on a socket. A connection carries one request, in JSON lines. The
//! producer greets, the caller sends its [`Request`], and [`Reply`] lines follow until the last one. A caller
//! that has had no greeting has sent nothing, so a Pi that wakes up later finds no request to carry out.

mod keystroke;
pub mod prompt;
mod reading;
mod refusal;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use keystroke::Keystroke;
pub use prompt::Prompt;
pub use reading::{ChangedFile, DialogId, Reading, Scope};
pub use refusal::Refusal;

use crate::stored::record::{RecordId, RunId};
use crate::time::Wall;
use crate::token::SessionHash;
use crate::wire::cause::Cause;

/// JSON doubles the line breaks and the quotes of a prompt.
pub const MAX_REQUEST_BYTES: usize = 2 * prompt::MAX_BYTES + 1024;
/// The longest answer and the most files fit, with every character escaped.
pub const MAX_REPLY_BYTES: usize = 32 << 20;

/// Which channel. The record names its socket, and the greeting proves the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub record: RecordId,
    pub session: SessionHash,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Request {
    /// It is held while the agent is busy. A caller that stops writing withdraws it.
    Prompt {
        text: Prompt,
    },
    /// Has the agent carry on, unless a run has followed the record's entry at `position`.
    Retry {
        position: u64,
        /// With this, a key that was pressed so lately refuses the retry too.
        untouched_for: Option<Duration>,
    },
    /// With no run, it is about the session as it stands.
    Read {
        scope: Scope,
        run: Option<RunId>,
    },
    Key {
        dialog: DialogId,
        key: Keystroke,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reply {
    Hello {
        session: SessionHash,
    },
    /// The producer has the prompt or the retry. If it is held, the agent has to finish first.
    Accepted {
        is_held: bool,
    },
    Taken {
        run: RunId,
    },
    /// A run has taken the retry. One of the next two follows, or a refusal if the user steps in.
    Trying {
        run: RunId,
    },
    Recovered,
    FailedAgain {
        position: u64,
        cause: Option<Cause>,
        retry_at: Option<Wall>,
    },
    Read(Reading),
    /// The key has reached its dialog, and this is the one that is open now.
    Passed {
        dialog: Option<DialogId>,
    },
    Refused {
        why: Refusal,
    },
}

impl Request {
    pub fn parse(line: &[u8]) -> Result<Request, Refusal> {
        serde_json::from_slice(line).map_err(|_| Refusal::NotUnderstood)
    }

    /// Whether carrying it out twice would differ from once.
    pub fn has_an_effect(&self) -> bool {
        !matches!(self, Request::Read { .. })
    }
}

impl Reply {
    pub fn parse(line: &[u8]) -> Option<Reply> {
        serde_json::from_slice(line).ok()
    }

    pub fn is_last(&self) -> bool {
        !matches!(self, Reply::Hello { .. } | Reply::Accepted { .. } | Reply::Trying { .. })
    }
}
