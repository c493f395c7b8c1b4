//! The principal's own run: whether it is working, and how it ended.

use serde::{Deserialize, Serialize};

use crate::producer::session::stops::Stopper;
use crate::stored::record::Failure;
use crate::time::Boot;
use crate::wire::cause::Cause;
use crate::wire::fact::{IdHash, StopReason, SummaryReason};

/// Pi reads idle just before it sends the settle, so one reading proves nothing.
const IDLE_READINGS_FOR_A_LOST_SETTLE: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnEnd {
    Finished,
    Failed,
    Aborted,
}

/// Pi's word that a run is over and nothing follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Settle {
    Plain,
    Aborted,
}

/// How the model's latest answer ended. Only the one that ends a run says how the run went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum LastAnswer {
    #[default]
    Whole,
    /// The answer is whole, and calls no tool.
    Final,
    Error,
    /// The answer reached the output limit.
    CutOff,
    Aborted,
}

/// Whose error the latest answer was, and for how long that provider has said that it will last.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limit {
    pub provider: Option<IdHash>,
    pub lasts_s: Option<u32>,
}

/// The principal's run. A run that is retried, or compacted on the way, is still one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    running: bool,
    /// A compaction outside a run keeps Pi busy too, and is no finish.
    compacting: bool,
    failed: bool,
    /// Whether Pi has ever said if it is busy.
    known: bool,
    /// A settle that came while Pi still said that it was busy.
    unconfirmed_settle: Option<Settle>,
    last_answer: LastAnswer,
    /// What was wrong with the latest answer, if that is known.
    cause: Option<Cause>,
    limit: Limit,
    /// Who has told the run to stop.
    stopper: Option<Stopper>,
    /// The run has stopped, and not by the user. It ends then, unless work or Pi's own end has followed.
    stopped_until: Option<Boot>,
    /// This Pi calls itself idle during the compaction, and will say when that ends.
    compacts_while_idle: bool,
    idle_readings: u8,
}

impl Turn {
    pub fn new(idle: Option<bool>) -> Turn {
        Turn { running: idle == Some(false), known: idle.is_some(), ..Turn::default() }
    }

    pub fn is_running(&self) -> bool {
        self.running
    }

    pub fn is_compacting(&self) -> bool {
        self.compacting
    }

    pub fn has_failed(&self) -> bool {
        self.failed
    }

    pub fn cause_of_failure(&self) -> Option<Cause> {
        if self.failed { self.cause } else { None }
    }

    pub fn failure(&self) -> Failure {
        Failure {
            cause: self.cause,
            provider: self.limit.provider,
            lasts_s: self.limit.lasts_s,
            repeats: None,
        }
    }

    /// Why Pi is about to try again.
    pub fn cause_of_retry(&self) -> Option<Cause> {
        if self.awaits_retry() { self.cause } else { None }
    }

    pub fn stopper(&self) -> Option<Stopper> {
        self.stopper
    }

    pub fn stopped_until(&self) -> Option<Boot> {
        self.stopped_until
    }

    pub fn awaits_retry(&self) -> bool {
        self.running && self.last_answer == LastAnswer::Error
    }

    pub fn is_known(&self) -> bool {
        self.known
    }

    pub fn unconfirmed_settle(&self) -> Option<Settle> {
        self.unconfirmed_settle
    }

    /// The run before a `/reload` had failed.
    pub fn inherit_failure(&mut self, cause: Option<Cause>) {
        self.cause = cause;
        self.failed = !self.running;
    }

    pub fn start(&mut self) {
        *self = Turn::new(Some(false));
    }

    /// An attempt that fails is no failure yet: Pi may retry it, or compact and go on.
    pub fn answer_ended(&mut self, stop_reason: Option<StopReason>, cause: Option<Cause>, limit: Limit) {
        self.limit = limit;
        self.cause = if stop_reason == Some(StopReason::Length) { Some(Cause::CutOff) } else { cause };
        self.last_answer = match stop_reason {
            Some(StopReason::Error) => LastAnswer::Error,
            Some(StopReason::Length) => LastAnswer::CutOff,
            Some(StopReason::Aborted) => LastAnswer::Aborted,
            Some(StopReason::Stop) => LastAnswer::Final,
            Some(StopReason::Other) | None => LastAnswer::Whole,
        };
    }

    pub fn told_to_stop(&mut self, stopper: Stopper) {
        if self.running {
            self.stopper = Some(stopper);
        }
    }

    /// The prompt counts as a run that failed at once.
    pub fn refuse(&mut self) {
        *self = Turn { failed: true, cause: Some(Cause::NoKey), ..Turn::new(Some(true)) };
    }

    /// An extension may abort in order to compact, or to send another prompt, and a hang-up aborts too.
    pub fn await_sequel_until(&mut self, until: Boot) {
        self.stopped_until = Some(until);
    }

    /// Nothing has followed the stop. It is a failure, unless the model had said all that it had to say.
    pub fn end_stopped(&mut self) -> TurnEnd {
        let is_whole = self.last_answer == LastAnswer::Final;
        *self = Turn { failed: !is_whole, cause: Some(Cause::Stopped), ..Turn::new(Some(true)) };
        if is_whole { TurnEnd::Finished } else { TurnEnd::Failed }
    }

    pub fn compaction_started(&mut self, reason: Option<SummaryReason>, idle: Option<bool>) {
        self.compacting = reason == Some(SummaryReason::Manual) || !self.running;
        // A branch summary that fails has no event, so there an idle reading is all that can end it.
        self.compacts_while_idle = idle == Some(true) && reason != Some(SummaryReason::Tree);
    }

    pub fn compaction_ended(&mut self) {
        self.compacting = false;
    }

    /// Another extension may have begun a compaction at this settle, or a new run may follow.
    pub fn settle_later(&mut self, settle: Settle) {
        self.unconfirmed_settle = Some(settle);
    }

    /// `None` for a settle that no run led up to.
    pub fn settle(&mut self, settle: Settle) -> Option<TurnEnd> {
        self.known = true;
        self.unconfirmed_settle = None;
        if !self.running {
            return None;
        }
        self.running = false;
        self.stopped_until = None;
        let is_aborted = self.stopper.take().is_some() || settle == Settle::Aborted;
        let ending = if is_aborted || self.last_answer == LastAnswer::Aborted {
            TurnEnd::Aborted
        } else if matches!(self.last_answer, LastAnswer::Error | LastAnswer::CutOff) {
            TurnEnd::Failed
        } else {
            TurnEnd::Finished
        };
        self.failed = ending == TurnEnd::Failed;
        Some(ending)
    }

    /// Takes Pi's own word on whether it is idle. Returns an ending if that shows a settle was missed.
    pub fn take_idle_reading(&mut self, idle: Option<bool>) -> Option<TurnEnd> {
        let should_be_busy = self.running || (self.compacting && !self.compacts_while_idle);
        if idle != Some(true) || !should_be_busy || self.stopped_until.is_some() {
            self.idle_readings = 0;
            return None;
        }
        self.idle_readings += 1;
        if self.idle_readings < IDLE_READINGS_FOR_A_LOST_SETTLE {
            return None;
        }
        if self.running && self.stopper != Some(Stopper::User) {
            return Some(self.end_stopped());
        }
        self.running = false;
        self.compacting = false;
        self.idle_readings = 0;
        Some(TurnEnd::Aborted)
    }
}
