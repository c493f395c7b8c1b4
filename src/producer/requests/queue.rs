//! Prompts that wait for Pi. They go one at a time, and each is given to Pi at most once.
//!
//! Pi is knocked on first, so that one which hangs is never left with a prompt to find later. The prompt
//! then names the last line that we have read, and the extension declines it if anything has happened since.

use std::collections::VecDeque;
use std::time::Duration;

use crate::channel::{PI_RESPONDS_WITHIN, Prompt, Refusal, Reply};
use crate::producer::interface::{Action, Caller};
use crate::producer::requests::situation::Situation;
use crate::stored::record::{Record, RunOutcome};
use crate::time::{Boot, Wall};
use crate::wire::fact::PiReply;
use crate::wire::to_extension::ToExtension;

/// Each has a caller that waits, and may hold a mebibyte.
const MAX_HELD: usize = 64;
/// Only a Pi that never stops talking declines this often.
const MAX_KNOCKS: u32 = 200;

#[derive(Debug)]
pub struct Held {
    caller: Caller,
    text: Prompt,
    has_timeout: bool,
    knocks: u32,
}

impl Held {
    pub fn new(caller: Caller, text: Prompt, has_timeout: bool) -> Held {
        Held { caller, text, has_timeout, knocks: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Knocked,
    /// From here on it cannot be taken back, unless the extension declines it.
    Handed,
    /// Pi has it, and no run has taken it yet.
    Sent,
    /// No run has come of it in time. Pi is knocked on again, since it may only have been busy with it.
    Overdue,
    Arrived,
}

/// The prompt that has left the queue for Pi.
#[derive(Debug)]
struct Going {
    held: Held,
    stage: Stage,
    since: Boot,
}

impl Going {
    /// What its caller is told if it goes no further. A knock gives Pi nothing.
    fn refusal(&self, if_still_held: Refusal) -> Refusal {
        match self.stage {
            Stage::Knocked => if_still_held,
            Stage::Sent | Stage::Overdue => Refusal::NotTaken,
            Stage::Handed | Stage::Arrived => Refusal::CutOff,
        }
    }
}

#[derive(Debug, Default)]
pub struct Queue {
    going: Option<Going>,
    held: VecDeque<Held>,
}

impl Queue {
    pub fn hold(&mut self, at: Situation<'_>, held: Held, out: &mut Vec<Action>) -> Result<(), Refusal> {
        if at.asks() {
            return Err(Refusal::Asks);
        }
        if self.held.len() >= MAX_HELD {
            return Err(Refusal::TooManyHeld);
        }
        let is_held = !at.is_free() || self.going.is_some() || !self.held.is_empty();
        out.push(Action::Reply(held.caller, Reply::Accepted { is_held }));
        self.held.push_back(held);
        Ok(())
    }

    /// Gives what to tell the caller, if it had a prompt here.
    pub fn withdraw(&mut self, caller: Caller) -> Option<Refusal> {
        if let Some(going) = self.going.take_if(|going| going.held.caller == caller) {
            return Some(going.refusal(Refusal::Withdrawn));
        }
        self.held.remove(self.held.iter().position(|held| held.caller == caller)?);
        Some(Refusal::Withdrawn)
    }

    pub fn is_knocking_for(&self, caller: Caller) -> bool {
        self.going.as_ref().is_some_and(|going| going.held.caller == caller && going.stage == Stage::Knocked)
    }

    pub fn handle_reply(&mut self, at: Situation<'_>, reply: &PiReply, out: &mut Vec<Action>) {
        let Some(going) = self.going.take_if(|going| going.held.caller.0 == reply.id) else { return };
        let caller = going.held.caller;
        match going.stage {
            Stage::Knocked if going.held.knocks >= MAX_KNOCKS => {
                out.push(Action::refusal(caller, Refusal::NoAnswer))
            }
            Stage::Knocked if at.is_free() => {
                let text = going.held.text.as_str().to_owned();
                out.push(Action::Tell(ToExtension::Prompt { id: caller.0, text, lines: at.lines_read }));
                self.going = Some(Going { stage: Stage::Handed, since: at.now, ..going });
            }
            Stage::Knocked | Stage::Handed => self.held.push_front(going.held),
            Stage::Overdue if reply.is_alive && at.is_free() => {
                out.push(Action::refusal(caller, Refusal::NotTaken))
            }
            Stage::Overdue if reply.is_alive => self.going = Some(Going { stage: Stage::Sent, ..going }),
            Stage::Sent | Stage::Overdue | Stage::Arrived => self.going = Some(going),
        }
    }

    pub fn handle_sent(&mut self, caller: Caller) {
        self.reach(caller, Stage::Sent);
    }

    pub fn handle_arrived(&mut self, caller: Caller) {
        self.reach(caller, Stage::Arrived);
    }

    pub fn remove_arrived(&mut self) -> Option<Caller> {
        Some(self.going.take_if(|going| going.stage == Stage::Arrived)?.held.caller)
    }

    /// Whoever queued a prompt expected the work before it to be done.
    pub fn handle_ending(&mut self, outcome: RunOutcome, out: &mut Vec<Action>) {
        match outcome {
            RunOutcome::Finished => {}
            RunOutcome::Failed(_) => self.drop_held(Refusal::RunFailed, out),
            RunOutcome::Aborted => self.drop_held(Refusal::RunAborted, out),
        }
    }

    pub fn poll(&mut self, at: Situation<'_>, out: &mut Vec<Action>) {
        let is_late = self.deadline().is_some_and(|by| by <= at.now);
        if let Some(going) = self.going.take_if(|_| is_late) {
            out.push(Action::refusal(going.held.caller, going.refusal(Refusal::NoAnswer)));
        }
        if !at.is_free() {
            return;
        }
        let (mut held, stage) =
            match self.going.take_if(|going| matches!(going.stage, Stage::Sent | Stage::Arrived)) {
                Some(going) => (going.held, Stage::Overdue),
                None if self.going.is_some() => return,
                None => match self.held.pop_front() {
                    Some(next) => (next, Stage::Knocked),
                    None => return,
                },
            };
        held.knocks += 1;
        out.push(Action::Tell(ToExtension::Knock { id: held.caller.0 }));
        self.going = Some(Going { held, stage, since: at.now });
    }

    pub fn deadline(&self) -> Option<Boot> {
        let going = self.going.as_ref().filter(|going| !going.held.has_timeout)?;
        let awaits_a_reply = matches!(going.stage, Stage::Knocked | Stage::Handed | Stage::Overdue);
        awaits_a_reply.then_some(going.since + PI_RESPONDS_WITHIN)
    }

    pub fn close(mut self, out: &mut Vec<Action>) {
        self.drop_held(Refusal::SessionEnded, out);
        out.extend(
            self.going.map(|going| Action::refusal(going.held.caller, going.refusal(Refusal::SessionEnded))),
        );
    }

    fn reach(&mut self, caller: Caller, stage: Stage) {
        if let Some(going) = self.going.as_mut().filter(|going| going.held.caller == caller) {
            going.stage = stage;
        }
    }

    fn drop_held(&mut self, why: Refusal, out: &mut Vec<Action>) {
        let knocked = self.going.take_if(|going| going.stage == Stage::Knocked);
        for held in knocked.map(|going| going.held).into_iter().chain(self.held.drain(..)) {
            out.push(Action::refusal(held.caller, why));
        }
    }
}

/// Decides whether a retry is still wanted, and what a run's end means for it.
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
