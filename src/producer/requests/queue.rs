//! Prompts that wait for Pi. They go one at a time, and each is given to Pi at most once.
//!
//! Pi is knocked on first, so that one which hangs is never left with a prompt to find later. The prompt
//! then names the last line that we have read, and the extension declines it if anything has happened since.

use std::collections::VecDeque;

use crate::channel::{PI_RESPONDS_WITHIN, Prompt, PromptOptions, Refusal, Reply};
use crate::producer::interface::{Action, Caller};
use crate::producer::requests::situation::Situation;
use crate::stored::detail::QueuedPrompts;
use crate::stored::record::RunOutcome;
use crate::text::ShortText;
use crate::time::{Boot, earliest};
use crate::wire::fact::PiReply;
use crate::wire::to_extension::ToExtension;

/// Each may hold a mebibyte.
const MAX_HELD: usize = 64;
/// Only a Pi that never stops talking declines this often.
const MAX_KNOCKS: u32 = 200;

#[derive(Debug)]
pub struct Held {
    caller: Caller,
    text: Prompt,
    options: PromptOptions,
    knocks: u32,
    /// Pi has been asked whether it has the prompt's command, and has not replied.
    unchecked_since: Option<Boot>,
    /// Its caller has been told that it is queued, and hears no more.
    is_detached: bool,
}

impl Held {
    pub fn new(caller: Caller, text: Prompt, options: PromptOptions) -> Held {
        Held { caller, text, options, knocks: 0, unchecked_since: None, is_detached: false }
    }

    fn has_its_turn(&self, at: Situation<'_>) -> bool {
        if self.options.steers { at.can_be_steered() } else { at.is_free() }
    }

    fn gives_up_at(&self, asked_at: Boot) -> Option<Boot> {
        (!self.options.has_timeout && !self.is_detached).then_some(asked_at + PI_RESPONDS_WITHIN)
    }

    fn check_due_at(&self) -> Option<Boot> {
        self.gives_up_at(self.unchecked_since?)
    }

    fn tell(&self, reply: Reply, out: &mut Vec<Action>) {
        if !self.is_detached {
            out.push(Action::Reply(self.caller, reply));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Knocked,
    /// From here on it cannot be taken back, unless the extension declines it.
    Handed,
    /// Pi has it, and no run has taken it yet.
    Sent,
    /// The same, for a run that is under way and takes it at its next step.
    Steering,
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
            Stage::Steering => Refusal::NotYetTaken,
            Stage::Handed | Stage::Arrived => Refusal::CutOff,
        }
    }

    fn reply_due_at(&self) -> Option<Boot> {
        let awaits_a_reply = matches!(self.stage, Stage::Knocked | Stage::Handed | Stage::Overdue);
        self.held.gives_up_at(self.since).filter(|_| awaits_a_reply)
    }
}

#[derive(Debug, Default)]
pub struct Queue {
    going: Option<Going>,
    held: VecDeque<Held>,
    /// The detached prompts that came to nothing. They are kept for the user to take back.
    dropped: VecDeque<Prompt>,
    why_dropped: Option<ShortText>,
    /// What is held now came after the abort, though delegates may keep the run from ending until much later.
    has_dropped_for_abort: bool,
}

impl Queue {
    /// What an earlier producer of this Pi had queued has gone with it.
    pub fn after(left: &QueuedPrompts) -> Queue {
        let lost = ShortText::new(&Refusal::SessionEnded.to_string()).filter(|_| left.count > 0);
        Queue { why_dropped: lost.or(left.dropped.clone()), ..Queue::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.going.is_none() && self.held.is_empty()
    }

    pub fn queued(&self) -> QueuedPrompts {
        let all = self.going.iter().map(|going| &going.held).chain(&self.held);
        QueuedPrompts {
            count: all.filter(|held| held.is_detached).count(),
            dropped: self.why_dropped.clone(),
        }
    }

    pub fn hold(&mut self, at: Situation<'_>, mut held: Held, out: &mut Vec<Action>) -> Result<(), Refusal> {
        if at.asks() && !held.options.sits_through_questions {
            return Err(Refusal::Asks);
        }
        if self.held.len() >= MAX_HELD {
            return Err(Refusal::TooManyHeld);
        }
        if let Some(name) = held.text.command_name().filter(|_| held.options.expands) {
            out.push(Action::Tell(ToExtension::FindCommand { id: held.caller.0, name: name.to_owned() }));
            held.unchecked_since = Some(at.now);
        }
        let is_held = !held.options.steers && (!at.is_free() || !self.is_empty());
        held.tell(Reply::Accepted { is_held }, out);
        self.held.push_back(held);
        Ok(())
    }

    /// Gives what to tell the caller, if it had a prompt here.
    pub fn withdraw(&mut self, caller: Caller) -> Option<Refusal> {
        let is_its = |held: &Held| held.caller == caller && !held.is_detached;
        if let Some(going) = self.going.take_if(|going| is_its(&going.held)) {
            return Some(going.refusal(Refusal::Withdrawn));
        }
        self.held.remove(self.held.iter().position(is_its)?);
        Some(Refusal::Withdrawn)
    }

    pub fn take_back(&mut self) -> Option<Prompt> {
        if let Some(place) = self.held.iter().rposition(|held| held.is_detached) {
            return Some(self.held.remove(place)?.text);
        }
        let text = self.dropped.pop_back();
        self.why_dropped.take_if(|_| self.dropped.is_empty());
        text
    }

    pub fn drop_for_abort(&mut self, out: &mut Vec<Action>) {
        self.drop_held(Refusal::RunAborted, out);
        self.has_dropped_for_abort = true;
    }

    pub fn handle_run_start(&mut self) {
        self.has_dropped_for_abort = false;
    }

    pub fn has_a_prompt_with_pi(&self) -> bool {
        self.going.as_ref().is_some_and(|going| going.stage != Stage::Knocked)
    }

    pub fn is_knocking_for(&self, caller: Caller) -> bool {
        self.going.as_ref().is_some_and(|going| going.held.caller == caller && going.stage == Stage::Knocked)
    }

    pub fn handle_reply(&mut self, at: Situation<'_>, reply: &PiReply, out: &mut Vec<Action>) {
        let Some(going) = self.going.take_if(|going| going.held.caller.0 == reply.id) else {
            return self.handle_check(reply, out);
        };
        let Held { caller, options, .. } = going.held;
        match going.stage {
            Stage::Knocked if going.held.knocks >= MAX_KNOCKS => {
                self.refuse(going.held, Refusal::NoAnswer, out)
            }
            Stage::Knocked if going.held.has_its_turn(at) => {
                out.push(Action::Tell(ToExtension::Prompt {
                    id: caller.0,
                    text: going.held.text.as_str().to_owned(),
                    lines: at.lines_read,
                    steers: options.steers,
                    expands: options.expands,
                }));
                self.going = Some(Going { stage: Stage::Handed, since: at.now, ..going });
            }
            Stage::Knocked | Stage::Handed => self.held.push_front(going.held),
            Stage::Sent if reply.is_command && !options.awaits_answer => {
                going.held.tell(Reply::CommandRan, out)
            }
            Stage::Sent if options.steers && at.is_running => {
                self.going = Some(Going { stage: Stage::Steering, ..going });
            }
            Stage::Overdue if reply.is_alive && at.is_free() => {
                self.refuse(going.held, Refusal::NotTaken, out)
            }
            Stage::Overdue if reply.is_alive => self.going = Some(Going { stage: Stage::Sent, ..going }),
            Stage::Sent | Stage::Steering | Stage::Overdue | Stage::Arrived => self.going = Some(going),
        }
    }

    pub fn handle_sent(&mut self, caller: Caller) {
        self.reach(caller, Stage::Sent);
    }

    pub fn handle_arrived(&mut self, caller: Caller) {
        self.reach(caller, Stage::Arrived);
    }

    /// Gives its caller, if that still listens.
    pub fn remove_arrived(&mut self) -> Option<Caller> {
        let held = self.going.take_if(|going| going.stage == Stage::Arrived)?.held;
        (!held.is_detached).then_some(held.caller)
    }

    /// Whoever queued a prompt expected the work before it to be done.
    pub fn handle_ending(&mut self, outcome: RunOutcome, out: &mut Vec<Action>) {
        match outcome {
            RunOutcome::Finished => {}
            RunOutcome::Failed(_) => self.drop_held(Refusal::RunFailed, out),
            RunOutcome::Aborted => {
                if let Some(going) = self.going.take_if(|going| going.stage == Stage::Steering) {
                    self.refuse(going.held, Refusal::BackInEditor, out);
                }
                if !self.has_dropped_for_abort {
                    self.drop_held(Refusal::RunAborted, out);
                }
            }
        }
    }

    pub fn poll(&mut self, at: Situation<'_>, out: &mut Vec<Action>) {
        let has_come = |due: Option<Boot>| due.is_some_and(|due| due <= at.now);
        if let Some(going) = self.going.take_if(|going| has_come(going.reply_due_at())) {
            out.push(Action::refusal(going.held.caller, going.refusal(Refusal::NoAnswer)));
        }
        while let Some(place) = self.held.iter().position(|held| has_come(held.check_due_at())) {
            out.extend(self.held.remove(place).map(|held| Action::refusal(held.caller, Refusal::NoAnswer)));
        }
        if let Some((mut held, stage)) = self.next_to_knock_for(at) {
            held.knocks += 1;
            out.push(Action::Tell(ToExtension::Knock { id: held.caller.0 }));
            self.going = Some(Going { held, stage, since: at.now });
        }
        self.detach_those_that_wait(out);
    }

    pub fn deadline(&self) -> Option<Boot> {
        let going = self.going.iter().map(Going::reply_due_at);
        earliest(going.chain(self.held.iter().map(Held::check_due_at)))
    }

    pub fn close(mut self, out: &mut Vec<Action>) {
        self.drop_held(Refusal::SessionEnded, out);
        if let Some(going) = self.going {
            going.held.tell(Reply::Refused { why: going.refusal(Refusal::SessionEnded) }, out);
        }
    }

    fn handle_check(&mut self, reply: &PiReply, out: &mut Vec<Action>) {
        let Some(place) = self.held.iter().position(|held| held.caller.0 == reply.id) else { return };
        if self.held[place].unchecked_since.take().is_some() && reply.declined {
            out.extend(
                self.held.remove(place).map(|held| Action::refusal(held.caller, Refusal::NoSuchCommand)),
            );
        }
    }

    /// A prompt that steers goes before those that wait for the finish.
    fn next_to_knock_for(&mut self, at: Situation<'_>) -> Option<(Held, Stage)> {
        if self.going.is_some() {
            let is_with_pi =
                |going: &mut Going| matches!(going.stage, Stage::Sent | Stage::Steering | Stage::Arrived);
            return Some((
                self.going.take_if(|going| at.is_free() && is_with_pi(going))?.held,
                Stage::Overdue,
            ));
        }
        let place = self.held.iter().position(|held| held.options.steers).unwrap_or(0);
        self.held.get(place).filter(|held| held.unchecked_since.is_none() && held.has_its_turn(at))?;
        Some((self.held.remove(place)?, Stage::Knocked))
    }

    fn detach_those_that_wait(&mut self, out: &mut Vec<Action>) {
        let steering = self.going.iter_mut().filter(|going| going.stage == Stage::Steering);
        for held in steering.map(|going| &mut going.held).chain(&mut self.held) {
            if held.options.outlives_sender && held.unchecked_since.is_none() {
                held.tell(Reply::Queued, out);
                held.is_detached = true;
            }
        }
    }

    fn reach(&mut self, caller: Caller, stage: Stage) {
        if let Some(going) = self.going.as_mut().filter(|going| going.held.caller == caller) {
            going.stage = stage;
        }
    }

    fn drop_held(&mut self, why: Refusal, out: &mut Vec<Action>) {
        let knocked = self.going.take_if(|going| going.stage == Stage::Knocked);
        for held in knocked.map(|going| going.held).into_iter().chain(std::mem::take(&mut self.held)) {
            self.refuse(held, why, out);
        }
    }

    fn refuse(&mut self, held: Held, why: Refusal, out: &mut Vec<Action>) {
        if !held.is_detached {
            return out.push(Action::refusal(held.caller, why));
        }
        self.dropped.drain(..self.dropped.len().saturating_sub(MAX_HELD));
        self.dropped.push_back(held.text);
        self.why_dropped = ShortText::new(&why.to_string());
    }
}
