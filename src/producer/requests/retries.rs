//! Whether a retry is still wanted, and what a run's end means for it.

use std::time::Duration;

use crate::channel::{Refusal, Reply};
use crate::stored::record::{Record, RunOutcome};
use crate::time::{Boot, Wall};

#[derive(Clone, Copy, Debug)]
pub struct PendingRetry {
    /// The last entry that the caller knew of.
    position: u64,
    /// A key after this time means that the user has taken over.
    untouched_since: Option<Boot>,
}

impl PendingRetry {
    pub fn new(now: Boot, position: u64, untouched_for: Option<Duration>) -> PendingRetry {
        PendingRetry { position, untouched_since: untouched_for.map(|span| now.before(span)) }
    }

    /// What to say if the user or a later run has seen to the agent since the caller looked.
    pub fn settled_already(self, record: &Record, last_key_at: Option<Boot>) -> Option<Reply> {
        let latest = record.latest();
        if self.is_taken_over(record, last_key_at) || latest.left > self.position {
            return Some(Reply::Refused { why: Refusal::MovedOn });
        }
        let ending = latest.ending?;
        let is_cut_short = matches!(ending.outcome, None | Some(RunOutcome::Failed(_)));
        (ending.number > self.position || !is_cut_short)
            .then(|| reply_for(ending.outcome, ending.number, ending.at))
    }

    /// The record has the first key after a failure, even one from before a `/reload`. We know of the others.
    pub fn is_taken_over(self, record: &Record, last_key_at: Option<Boot>) -> bool {
        self.untouched_since
            .is_some_and(|since| last_key_at > Some(since) || record.latest().key > self.position)
    }
}

/// `outcome` is `None` for an interruption.
pub fn reply_for(outcome: Option<RunOutcome>, position: u64, at: Wall) -> Reply {
    match outcome {
        Some(RunOutcome::Finished) => Reply::Recovered,
        Some(RunOutcome::Aborted) => Reply::Refused { why: Refusal::MovedOn },
        Some(RunOutcome::Failed(failure)) => {
            Reply::FailedAgain { position, cause: failure.cause, retry_at: failure.retry_at(at) }
        }
        None => Reply::FailedAgain { position, cause: None, retry_at: None },
    }
}
