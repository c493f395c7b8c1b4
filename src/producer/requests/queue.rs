//! Prompts that wait for Pi. They go one at a time, and each is given to Pi at most once.
//!
//! Pi is knocked on first, so that one which hangs is never left with a prompt to find later. The prompt
//! then names the last line that we have read, and the extension declines it if anything has happened since.

use std::collections::VecDeque;

use crate::channel::{Prompt, Refusal, Reply};
use crate::producer::action::{Action, Caller};
use crate::producer::requests::retries::Retry;
use crate::producer::requests::situation::{PI_REPLIES_WITHIN, Situation};
use crate::stored::record::Outcome;
use crate::time::Boot;
use crate::wire::notice::Notice;

/// Each has a caller that waits, and may hold a mebibyte.
const MAX_HELD: usize = 64;
/// Only a Pi that never stops talking declines this often.
const MAX_KNOCKS: u32 = 200;

#[derive(Debug)]
struct Held {
    caller: Caller,
    text: Prompt,
    retry: Option<Retry>,
    knocks: u32,
    is_withdrawn: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Knocked {
        reply_by: Boot,
    },
    /// From here on it cannot be taken back, unless the extension declines it.
    Handed {
        reply_by: Boot,
    },
    /// Pi has it, and no run has taken it yet.
    Sent,
    Taken,
}

#[derive(Debug, Default)]
pub struct Queue {
    /// The one that has left the queue for Pi.
    going: Option<(Held, Stage)>,
    held: VecDeque<Held>,
}

impl Queue {
    pub fn hold(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        text: Prompt,
        retry: Option<Retry>,
        out: &mut Vec<Action>,
    ) -> Result<(), Refusal> {
        if at.asks() {
            return Err(Refusal::Asks);
        }
        if self.held.len() >= MAX_HELD {
            return Err(Refusal::TooManyHeld);
        }
        let is_held = !at.is_free() || self.going.is_some() || !self.held.is_empty();
        if is_held && retry.is_some() {
            return Err(Refusal::MovedOn);
        }
        out.push(Action::Reply(caller, Reply::Accepted { is_held }));
        self.held.push_back(Held { caller, text, retry, knocks: 0, is_withdrawn: false });
        Ok(())
    }

    pub fn withdraw(&mut self, caller: Caller, out: &mut Vec<Action>) {
        if let Some((going, _)) = self.going.as_mut().filter(|(going, _)| going.caller == caller) {
            going.is_withdrawn = true;
        } else if let Some(place) = self.held.iter().position(|held| held.caller == caller) {
            self.held.remove(place);
            out.push(Action::refusal(caller, Refusal::Withdrawn));
        }
    }

    /// The extension has answered the knock, or has declined the prompt.
    pub fn handle_reply(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        touched_at: Boot,
        out: &mut Vec<Action>,
    ) {
        let Some((going, stage)) = self.going.take_if(|(going, _)| going.caller == caller) else { return };
        if going.is_withdrawn {
            out.push(Action::refusal(caller, Refusal::Withdrawn));
        } else if going.retry.is_some_and(|retry| !at.is_free() || !retry.is_still_due(at.record, touched_at))
        {
            out.push(Action::refusal(caller, Refusal::MovedOn));
        } else if going.knocks >= MAX_KNOCKS {
            out.push(Action::refusal(caller, Refusal::NoAnswer));
        } else if matches!(stage, Stage::Knocked { .. }) && at.is_free() {
            let text = going.text.as_str().to_owned();
            out.push(Action::Tell(Notice::Prompt { id: caller.0, text, lines: at.lines_read }));
            self.going = Some((going, Stage::Handed { reply_by: at.now + PI_REPLIES_WITHIN }));
        } else {
            self.held.push_front(going);
        }
    }

    pub fn handle_sent(&mut self, caller: Caller) {
        if let Some((_, stage)) = self.going.as_mut().filter(|(going, _)| going.caller == caller) {
            *stage = Stage::Sent;
        }
    }

    pub fn handle_taken(&mut self) {
        if let Some((_, stage @ Stage::Sent)) = &mut self.going {
            *stage = Stage::Taken;
        }
    }

    pub fn remove_taken(&mut self) -> Option<(Caller, Option<Retry>)> {
        let (taken, _) = self.going.take_if(|(_, stage)| *stage == Stage::Taken)?;
        Some((taken.caller, taken.retry))
    }

    /// Whoever queued a prompt expected the work before it to be done.
    pub fn handle_ending(&mut self, outcome: Outcome, out: &mut Vec<Action>) {
        match outcome {
            Outcome::Finished => {}
            Outcome::Failed(_) => self.drop_held(Refusal::RunFailed, out),
            Outcome::Aborted => self.drop_held(Refusal::RunAborted, out),
        }
    }

    pub fn poll(&mut self, at: Situation<'_>, out: &mut Vec<Action>) {
        if self.deadline().is_some_and(|by| by <= at.now) {
            return self.drop_all(Refusal::NoAnswer, out);
        }
        if !at.is_free() {
            return;
        }
        if let Some((lost, _)) = self.going.take_if(|(_, stage)| *stage == Stage::Sent) {
            out.push(Action::refusal(lost.caller, Refusal::NotTaken));
        }
        if self.going.is_none()
            && let Some(mut next) = self.held.pop_front()
        {
            next.knocks += 1;
            out.push(Action::Tell(Notice::Knock { id: next.caller.0 }));
            self.going = Some((next, Stage::Knocked { reply_by: at.now + PI_REPLIES_WITHIN }));
        }
    }

    pub fn deadline(&self) -> Option<Boot> {
        match self.going.as_ref()?.1 {
            Stage::Knocked { reply_by } | Stage::Handed { reply_by } => Some(reply_by),
            Stage::Sent | Stage::Taken => None,
        }
    }

    pub fn close(mut self, out: &mut Vec<Action>) {
        self.drop_all(Refusal::SessionEnded, out);
    }

    fn drop_all(&mut self, why: Refusal, out: &mut Vec<Action>) {
        self.drop_held(why, out);
        if let Some((going, _)) = self.going.take() {
            out.push(Action::refusal(going.caller, Refusal::CutOff));
        }
    }

    /// A knock gives Pi nothing, so its prompt still counts as held.
    fn drop_held(&mut self, why: Refusal, out: &mut Vec<Action>) {
        let knocked = self.going.take_if(|(_, stage)| matches!(stage, Stage::Knocked { .. }));
        for held in knocked.map(|(going, _)| going).into_iter().chain(self.held.drain(..)) {
            out.push(Action::refusal(held.caller, why));
        }
    }
}
