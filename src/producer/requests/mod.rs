//! The producer's end of the channel. Nothing here ever begins a request by itself.
//!
//! `queue.rs` holds prompts until Pi is free for them, `retries.rs` tells how a retry fares, and `aborts.rs` waits for
//! a run to stop. `reads.rs` has what the extension answers at once: answers, dialogs, keys and quitting.

mod aborts;
mod queue;
mod reads;
mod retries;
mod situation;

use crate::channel::{Address, Prompt, PromptOptions, Refusal, Reply, Request, TakenBy};
use crate::producer::interface::{Action, Caller};
use crate::producer::requests::aborts::Aborts;
use crate::producer::requests::queue::{Held, Queue};
use crate::producer::requests::reads::Reads;
use crate::producer::requests::retries::PendingRetry;
pub use crate::producer::requests::situation::Situation;
use crate::stored::detail::QueuedPrompts;
use crate::stored::record::{Event, Record};
use crate::time::{Boot, earliest};
use crate::wire::fact::{Fact, StopReason};

#[derive(Debug, Default)]
pub struct Requests {
    queue: Queue,
    reads: Reads,
    aborts: Aborts,
    /// Each waits for the next run to get anywhere, whoever has begun that.
    retries: Vec<(Caller, PendingRetry)>,
    /// The last entry of the record that has been followed.
    position: u64,
    last_key_at: Option<Boot>,
}

impl Requests {
    pub fn open(record: &Record, left_queued: &QueuedPrompts, out: &mut Vec<Action>) -> Requests {
        out.push(Action::Listen(Some(Address { record: record.header.id, session: record.header.session })));
        Requests {
            position: record.latest().position,
            queue: Queue::after(left_queued),
            ..Requests::default()
        }
    }

    pub fn close(mut self, out: &mut Vec<Action>) {
        self.end_retries(&Reply::Refused { why: Refusal::SessionEnded }, out);
        self.queue.close(out);
        self.reads.close(out);
        self.aborts.close(out);
        out.push(Action::Listen(None));
    }

    pub fn queued(&self) -> QueuedPrompts {
        self.queue.queued()
    }

    pub fn has_a_retry(&self) -> bool {
        !self.retries.is_empty()
    }

    pub fn handle_request(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        request: Request,
        out: &mut Vec<Action>,
    ) {
        let accepted = match request {
            Request::Prompt { text, options } => self.queue.hold(at, Held::new(caller, text, options), out),
            Request::TakeBack => {
                return out.push(Action::Reply(caller, Reply::TakenBack { text: self.queue.take_back() }));
            }
            Request::Abort => return self.abort(at, caller, out),
            Request::Quit { is_forced: false } if at.asks() => Err(Refusal::Asks),
            Request::Quit { is_forced: false } if at.record.latest().is_open() || !self.queue.is_empty() => {
                Err(Refusal::Works)
            }
            Request::Quit { is_forced } => self.reads.quit(caller, is_forced, out),
            Request::Retry { position, untouched_for } => {
                self.retry(at, caller, PendingRetry::new(at.now, position, untouched_for), out)
            }
            Request::Read { scope, message } => self.reads.read(at, caller, scope, message, out),
            Request::Knock => self.reads.knock(caller, out),
            Request::Dialog => self.reads.read_dialog(caller, out),
            Request::Key { dialog, key } => self.reads.pass_key(at, caller, dialog, &key, out),
        };
        if let Err(why) = accepted {
            out.push(Action::refusal(caller, why));
        }
    }

    /// The caller has gone, or has stopped waiting.
    pub fn handle_hang_up(&mut self, caller: Caller, out: &mut Vec<Action>) {
        let is_retry = self.retries.iter().any(|(retrying, _)| *retrying == caller);
        self.retries.retain(|(retrying, _)| *retrying != caller);
        let why =
            self.queue.withdraw(caller).or(self.reads.withdraw(caller)).or(self.aborts.withdraw(caller));
        out.extend(why.or(is_retry.then_some(Refusal::CutOff)).map(|why| Action::refusal(caller, why)));
    }

    /// Call before the session is told of the fact.
    pub fn handle_fact(&mut self, at: Situation<'_>, fact: &Fact, out: &mut Vec<Action>) {
        match fact {
            Fact::Key { .. } => self.last_key_at = Some(at.now),
            Fact::AgentStart => self.queue.handle_run_start(),
            Fact::Sent { id } => self.queue.handle_sent(Caller(*id)),
            Fact::UserMessage { sent: Some(id), .. } | Fact::PromptRefused { sent: Some(id) } => {
                self.queue.handle_arrived(Caller(*id));
            }
            Fact::Reply(reply) => {
                self.drop_retries_taken_over(at, out);
                self.tell_queue(out, |queue, out| queue.handle_reply(at, reply, out));
                self.reads.handle_reply(at, reply, out);
                self.aborts.handle_reply(at, reply, out);
            }
            Fact::Responded => {
                out.extend(self.retries.iter().map(|(caller, _)| Action::Reply(*caller, Reply::Responding)));
            }
            Fact::AssistantMessage { stop_reason: Some(StopReason::Stop | StopReason::Other), .. } => {
                self.end_retries(&Reply::Recovered, out);
            }
            _ => {}
        }
    }

    /// Call whenever the record may have grown, and at the deadline.
    pub fn follow(&mut self, at: Situation<'_>, out: &mut Vec<Action>) {
        for entry in at.record.entries_after(self.position) {
            match (&entry.event, at.record.latest().run) {
                (Event::Message, Some(run)) => {
                    let is_a_prompts =
                        |caller: &Caller| self.retries.iter().all(|(other, _)| other != caller);
                    let taken = Reply::Taken(TakenBy { run, message: entry.number });
                    out.extend(
                        self.queue.remove_arrived().filter(is_a_prompts).map(|it| Action::Reply(it, taken)),
                    );
                }
                (Event::Ended(outcome), _) => {
                    self.end_retries(&retries::reply_for(Some(*outcome), entry.number, entry.time.at), out);
                    self.queue.handle_ending(*outcome, out);
                }
                _ => {}
            }
        }
        self.position = at.record.latest().position;
        self.tell_queue(out, |queue, out| queue.poll(at, out));
        self.aborts.poll(at, self.queue.has_a_prompt_with_pi(), out);
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest([self.queue.deadline(), self.aborts.deadline()])
    }

    /// Open delegates would keep the record's run from ending, and what is held would then go after all.
    fn abort(&mut self, at: Situation<'_>, caller: Caller, out: &mut Vec<Action>) {
        self.aborts.begin(at.now, caller, out);
        self.tell_queue(out, Queue::drop_for_abort);
        self.aborts.poll(at, self.queue.has_a_prompt_with_pi(), out);
    }

    fn retry(
        &mut self,
        at: Situation<'_>,
        caller: Caller,
        retry: PendingRetry,
        out: &mut Vec<Action>,
    ) -> Result<(), Refusal> {
        if let Some(reply) = retry.settled_already(at.record, self.last_key_at) {
            out.push(Action::Reply(caller, reply));
            return Ok(());
        }
        self.queue.hold(at, Held::new(caller, Prompt::to_carry_on(), PromptOptions::default()), out)?;
        self.retries.push((caller, retry));
        Ok(())
    }

    /// The user may come while Pi is being knocked on.
    fn drop_retries_taken_over(&mut self, at: Situation<'_>, out: &mut Vec<Action>) {
        let is_dropped = |(caller, retry): &mut (Caller, PendingRetry)| {
            self.queue.is_knocking_for(*caller) && retry.is_taken_over(at.record, self.last_key_at)
        };
        for (caller, _) in self.retries.extract_if(.., is_dropped).collect::<Vec<_>>() {
            self.queue.withdraw(caller);
            out.push(Action::refusal(caller, Refusal::MovedOn));
        }
    }

    /// A retry that another run has settled must not be sent any more.
    fn end_retries(&mut self, reply: &Reply, out: &mut Vec<Action>) {
        for (caller, _) in self.retries.drain(..) {
            self.queue.withdraw(caller);
            out.push(Action::Reply(caller, reply.clone()));
        }
    }

    /// A retry whose prompt the queue refuses has had its last reply.
    fn tell_queue(&mut self, out: &mut Vec<Action>, tell: impl FnOnce(&mut Queue, &mut Vec<Action>)) {
        let earlier = out.len();
        tell(&mut self.queue, out);
        for action in &out[earlier..] {
            self.retries
                .retain(|(caller, _)| !matches!(action, Action::Reply(refused, _) if refused == caller));
        }
    }
}
