//! Telling a crash from every other way in which a Pi can leave a pane.
//!
//! A clean quit clears the producer's tokens, and a Herdr restart loses them. Only a crash, or
//! Ctrl+Z, leaves a pane with no agent and fresh tokens that say something is unfinished. The process
//! table then tells those two apart.

use std::time::Duration;

use crate::row::Assessment;
use crate::row::reduce::{DoneWord, reduce};
use crate::stored::ledger::{Interruption, Reason};
use crate::stored::timeline::Period;
use crate::time::Wall;
use crate::token::{FreshTokens, SessionHash};
use crate::wire::herdr::{NativeStatus, Pane};

/// How long to keep asking about a pane's processes while Herdr fails to say.
const KEEP_ASKING_FOR: Duration = Duration::from_secs(30);

/// The last time that a pane had fresh tokens of its own session.
#[derive(Clone, Copy, Debug)]
struct LastReport {
    session: SessionHash,
    at: Wall,
}

/// Watches one pane for a Pi that goes away with work unfinished. Each disappearance is suspected once.
#[derive(Debug, Default)]
pub struct CrashWatch {
    last_report: Option<LastReport>,
    /// This goes into the ledger unless the Pi turns out to be only stopped.
    suspect: Option<Interruption>,
    /// Asking about the suspect has failed, and is not tried again before the pane's next read.
    check_failed: bool,
}

impl CrashWatch {
    /// The previous daemon saw the session report, and its Pi may have crashed while no daemon ran.
    pub fn restored(period: &Period) -> CrashWatch {
        let session = if period.from_producer { period.session } else { None };
        let last_report = session.map(|session| LastReport { session, at: period.since });
        CrashWatch { last_report, ..CrashWatch::default() }
    }

    /// Returns an interruption if this read is the first to show that the Pi went with work unfinished.
    pub fn handle_read(&mut self, now: Wall, pane: &Pane, assessment: &Assessment) -> Option<Interruption> {
        self.check_failed = false;
        if let Some(session) = assessment.session {
            self.last_report = assessment.fresh.any_fresh().then_some(LastReport { session, at: now });
            return None;
        }
        if pane.is_pi() {
            return None;
        }
        let last = self.last_report.take()?;
        let left_behind = FreshTokens::read(&pane.tokens, Some(last.session), now);
        let state = reduce(&left_behind, NativeStatus::Unknown, DoneWord::Shown).state;
        state.is_unfinished().then_some(Interruption {
            session_hash: Some(last.session),
            observed_display: state,
            last_fresh_ts: last.at,
            interrupted_at: now,
            reason: Reason::AgentDisappeared,
        })
    }

    pub fn suspect(&mut self, interruption: Interruption) {
        self.suspect = Some(interruption);
    }

    pub fn needs_check(&self) -> bool {
        self.suspect.is_some() && !self.check_failed
    }

    pub fn handle_failed_check(&mut self, now: Wall) {
        self.check_failed = true;
        if self.suspect.as_ref().is_some_and(|suspect| now.since(suspect.interrupted_at) >= KEEP_ASKING_FOR) {
            self.suspect = None;
        }
    }

    /// Ends the suspicion.
    pub fn take_suspect(&mut self) -> Option<Interruption> {
        self.suspect.take()
    }
}
