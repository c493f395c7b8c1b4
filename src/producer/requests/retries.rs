//! Whether a retry is still wanted, and how its run fares.

use crate::channel::{Refusal, Reply};
use crate::producer::action::{Action, Caller};
use crate::stored::record::{Entry, Outcome, Record, RunId};
use crate::time::Boot;
use crate::wire::cause::Cause;

#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// The last entry that the caller knew of.
    position: u64,
    untouched_since: Option<Boot>,
    /// The provider refused the request, so its accepting one is proof enough. A stream can still break.
    was_refused: bool,
}

impl Retry {
    pub fn new(record: &Record, position: u64, untouched_since: Option<Boot>) -> Retry {
        let cause = record.latest().failure().and_then(|failure| failure.cause);
        Retry { position, untouched_since, was_refused: matches!(cause, Some(Cause::Status(_))) }
    }

    pub fn is_still_due(self, record: &Record, touched_at: Boot) -> bool {
        let is_that_ending = record.latest().ending.is_some_and(|ending| {
            ending.number <= self.position && matches!(ending.outcome, None | Some(Outcome::Failed(_)))
        });
        is_that_ending && self.untouched_since.is_none_or(|since| touched_at <= since)
    }
}

/// The retry whose run is open, and has had no good response yet.
#[derive(Debug, Default)]
pub struct Retries(Option<(Caller, Retry)>);

impl Retries {
    pub fn begin(&mut self, caller: Caller, retry: Retry, run: RunId, out: &mut Vec<Action>) {
        out.push(Action::Reply(caller, Reply::Trying { run }));
        self.0 = Some((caller, retry));
    }

    pub fn handle_response(&mut self, out: &mut Vec<Action>) {
        if self.0.is_some_and(|(_, retry)| retry.was_refused) {
            self.end(Reply::Recovered, out);
        }
    }

    pub fn handle_answer(&mut self, out: &mut Vec<Action>) {
        self.end(Reply::Recovered, out);
    }

    pub fn handle_ending(&mut self, entry: &Entry, outcome: Outcome, out: &mut Vec<Action>) {
        let reply = match outcome {
            Outcome::Finished => Reply::Recovered,
            Outcome::Aborted => Reply::Refused { why: Refusal::MovedOn },
            Outcome::Failed(failure) => Reply::FailedAgain {
                position: entry.number,
                cause: failure.cause,
                retry_at: failure.retry_at(entry.time.at),
            },
        };
        self.end(reply, out);
    }

    pub fn forget(&mut self, caller: Caller, out: &mut Vec<Action>) {
        if self.0.is_some_and(|(trying, _)| trying == caller) {
            self.end(Reply::Refused { why: Refusal::CutOff }, out);
        }
    }

    pub fn close(mut self, out: &mut Vec<Action>) {
        self.end(Reply::Refused { why: Refusal::SessionEnded }, out);
    }

    fn end(&mut self, reply: Reply, out: &mut Vec<Action>) {
        if let Some((caller, _)) = self.0.take() {
            out.push(Action::Reply(caller, reply));
        }
    }
}
