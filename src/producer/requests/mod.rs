//! The producer's end of the channel. Nothing here ever begins a request by itself.
//!
//! `queue.rs` holds prompts until Pi is free for them, `retries.rs` tells how a retry fares, and `reads.rs`
//! asks the extension for answers and passes keys.

mod queue;
mod reads;
mod retries;
mod situation;

pub use situation::Situation;

use crate::channel::{Address, Prompt, Refusal, Reply, Request};
use crate::producer::action::{Action, Caller};
use crate::producer::requests::queue::Queue;
use crate::producer::requests::reads::Reads;
use crate::producer::requests::retries::{Retries, Retry};
use crate::stored::record::{Event, Record};
use crate::time::{Boot, earliest};
use crate::wire::fact::{Fact, StopReason};

#[derive(Debug)]
pub struct Requests {
    queue: Queue,
    retries: Retries,
    reads: Reads,
    /// The last entry of the record that has been followed.
    position: u64,
    /// The last key. A start of Pi and a `/reload` count as one, since nothing is known from before them.
    touched_at: Boot,
}

impl Requests {
    pub fn open(now: Boot, record: &Record, out: &mut Vec<Action>) -> Requests {
        out.push(Action::Listen(Some(Address { record: record.header.id, session: record.header.session })));
        Requests {
            queue: Queue::default(),
            retries: Retries::default(),
            reads: Reads::default(),
            position: record.latest().position,
            touched_at: now,
        }
    }

    pub fn close(self, out: &mut Vec<Action>) {
        self.queue.close(out);
        self.retries.close(out);
        self.reads.close(out);
        out.push(Action::Listen(None));
    }

    pub fn handle_request(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        request: Request,
        out: &mut Vec<Action>,
    ) {
        let accepted = match request {
            Request::Prompt { text } => self.queue.hold(at, caller, text, None, out),
            Request::Retry { position, untouched_for } => {
                let untouched_since = untouched_for.map(|span| at.now.before(span));
                let retry = Retry::new(at.record, position, untouched_since);
                if retry.is_still_due(at.record, self.touched_at) {
                    self.queue.hold(at, caller, Prompt::to_carry_on(), Some(retry), out)
                } else {
                    Err(Refusal::MovedOn)
                }
            }
            Request::Read { scope, run } => self.reads.read(at, caller, scope, run, out),
            Request::Key { dialog, key } => self.reads.pass_key(at, caller, dialog, &key, out),
        };
        if let Err(why) = accepted {
            out.push(Action::refusal(caller, why));
        }
    }

    /// The caller has gone, or has stopped waiting.
    pub fn handle_hang_up(&mut self, caller: Caller, out: &mut Vec<Action>) {
        self.queue.withdraw(caller, out);
        self.retries.forget(caller, out);
    }

    /// Call before the session is told of the fact.
    pub fn handle_fact(&mut self, at: Situation<'_>, fact: &Fact, out: &mut Vec<Action>) {
        match fact {
            Fact::Key { .. } => self.touched_at = at.now,
            Fact::Sent { id } => self.queue.handle_sent(Caller(*id)),
            Fact::UserMessage { is_of_an_earlier_send: false } => self.queue.handle_taken(),
            // It gets a run that fails at once, with no message.
            Fact::PromptRefused if at.record.latest().running_since.is_none() => self.queue.handle_taken(),
            Fact::Reply(reply) => {
                self.queue.handle_reply(at, Caller(reply.id), self.touched_at, out);
                self.reads.handle_reply(at, reply, out);
            }
            Fact::Responded => self.retries.handle_response(out),
            Fact::AssistantMessage { stop_reason: Some(StopReason::Stop | StopReason::Other), .. } => {
                self.retries.handle_answer(out);
            }
            Fact::Settled { leaf, .. } => self.reads.note_leaf(at.record.latest().run, leaf.clone()),
            _ => {}
        }
    }

    /// Call whenever the record may have grown, and at the deadline.
    pub fn follow(&mut self, at: Situation<'_>, out: &mut Vec<Action>) {
        self.tell_taken(at, out);
        for entry in at.record.entries_after(self.position) {
            if let Event::Ended(outcome) = entry.event {
                self.queue.handle_ending(outcome, out);
                self.retries.handle_ending(entry, outcome, out);
            }
        }
        self.position = at.record.latest().position;
        self.queue.poll(at, out);
        self.reads.poll(at.now, out);
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest([self.queue.deadline(), self.reads.deadline()])
    }

    fn tell_taken(&mut self, at: Situation<'_>, out: &mut Vec<Action>) {
        let Some(run) = at.record.latest().run else { return };
        match self.queue.remove_taken() {
            Some((caller, Some(retry))) => self.retries.begin(caller, retry, run, out),
            Some((caller, None)) => out.push(Action::Reply(caller, Reply::Taken { run })),
            None => {}
        }
    }
}
