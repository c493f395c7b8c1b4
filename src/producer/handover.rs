//! What one producer passes on to the next in the same Pi, whichever session that one is for.

use serde::{Deserialize, Serialize};

use crate::producer::session::answers::Answers;
use crate::stored::detail::QueuedPrompts;
use crate::stored::record::{RecordId, RunId};
use crate::token::{Role, SessionHash};
use crate::wire::cause::Cause;
use crate::wire::from_json_text;

/// More than the reports that can follow a checkpoint before the next one.
const SEQ_MARGIN: u64 = 1000;

/// Herdr's binding lags a change of session by milliseconds, so a few are plenty.
const SESSIONS_KEPT: usize = 4;

/// The part of a checkpoint that outlives its session. Any build can read it from any other's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Handover {
    /// Herdr keeps the native `seq` for as long as the Pi process lives. If the clock has been set
    /// back, the previous producer's number still gets a report through.
    pub seq: Option<u64>,
    /// The sessions that this Pi has had, oldest first.
    pub sessions: Vec<SessionHash>,
    /// Whether the last run of the latest session failed.
    pub failed: bool,
    pub cause: Option<Cause>,
    /// The latest session's record, and its run if that is open.
    pub record: Option<RecordId>,
    pub open_run: Option<RunId>,
    /// What that run has yet to answer.
    pub answers: Answers,
    pub survivors: Option<Survivors>,
    /// The next producer has to say that these have been dropped.
    pub queued: QueuedPrompts,
}

/// The latest session had delegates that can outlive a `/reload`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survivors {
    pub oldest_role: Option<Role>,
    pub finish_is_owed: bool,
}

impl Handover {
    pub fn parse(checkpoint: Option<&str>) -> Handover {
        checkpoint.and_then(|text| from_json_text(text).ok()).unwrap_or_default()
    }

    pub fn seq_floor(&self) -> Option<u64> {
        self.seq.map(|seq| seq.saturating_add(SEQ_MARGIN))
    }

    /// A failure or a delegate is kept only if the session is the same one, as it is after `/reload`.
    pub fn continue_with(&mut self, session: SessionHash) {
        if self.sessions.last() == Some(&session) {
            return;
        }
        self.failed = false;
        self.survivors = None;
        self.record = None;
        self.open_run = None;
        self.answers = Answers::default();
        self.sessions.push(session);
        self.sessions.drain(..self.sessions.len().saturating_sub(SESSIONS_KEPT));
    }
}
