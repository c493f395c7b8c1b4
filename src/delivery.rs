//! Getting one request to Herdr: how long to wait, when to send it again, and when to try Herdr's
//! command in place of its socket.
//!
//! Call [`Delivery::poll`] and carry out the step that it gives, until it gives none. Tell it what
//! came of each step, and poll again then and at [`Delivery::deadline`].

use std::collections::VecDeque;
use std::time::Duration;

use crate::time::{Boot, Due, earliest, take_due};
use crate::wire::herdr::{HerdrError, HerdrResult, Request};

/// Herdr sets no deadline of its own. A list of a hundred panes takes about 25 ms.
pub const ANSWER_WITHIN: Duration = Duration::from_secs(2);
pub const COMMAND_WITHIN: Duration = Duration::from_secs(3);

/// For requests that make Herdr run git, start a shell or read its config, and for all those of a lane.
const SLOW_ANSWER_WITHIN: Duration = Duration::from_secs(60);

/// An answer that takes longer than a stall does has waited in Herdr's queue.
const QUEUED_IF_OVER: Duration = Duration::from_millis(150);

/// If a request has not arrived when Herdr first looks, Herdr sleeps 100 ms before it looks again.
/// That needs us to be descheduled between the connect and the write, which shows in their duration.
const DESCHEDULED_IF_OVER: Duration = Duration::from_micros(50);

/// A second copy is sent no sooner than the first of these, and gains too little after the second.
const EARLIEST_RESEND: Duration = Duration::from_millis(3);
const LATEST_RESEND: Duration = Duration::from_millis(50);
const MAX_COPIES: u8 = 2;

/// Enough that a few stalls among them do not move the median.
const ANSWER_TIMES_KEPT: usize = 9;

/// How long Herdr has lately taken over small requests. That tells a stall from a Herdr that is slow.
#[derive(Debug, Default)]
pub struct AnswerTimes(VecDeque<Duration>);

impl AnswerTimes {
    fn record(&mut self, took: Duration) {
        if self.0.len() == ANSWER_TIMES_KEPT {
            self.0.pop_front();
        }
        self.0.push_back(took);
    }

    /// `None` if Herdr is so slow that a stall cannot be told from an ordinary answer.
    fn resend_after(&self) -> Option<Duration> {
        if self.0.back().is_some_and(|last| *last > QUEUED_IF_OVER) {
            return None;
        }
        let mut sorted = Vec::from(self.0.clone());
        sorted.sort_unstable();
        let Some(median) = sorted.get(sorted.len() / 2) else { return Some(LATEST_RESEND) };
        let wait = (*median * 2).max(EARLIEST_RESEND);
        (wait <= LATEST_RESEND).then_some(wait)
    }
}

/// Who is asking, which decides how long to wait and when to run Herdr's command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeoutPolicy {
    /// A person or a script is waiting, so it soon tries the other way and then gives up.
    Command,
    /// A producer or the daemon, which has one request out at a time for each thing that it keeps right.
    /// A request that it gave up on would still be in Herdr's queue, so it waits for the answer.
    Lane,
    /// The same, in a daemon that waits for Herdr for days. That must not cost a process at each poll.
    SupervisedLane,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Answer with [`Delivery::handle_sent`] or [`Delivery::handle_not_sent`].
    Send,
    /// Answer with [`Delivery::handle_command`].
    RunCommand(Vec<String>),
    Finish(HerdrResult),
}

#[derive(Debug)]
enum Stage {
    OnSocket,
    /// This holds the socket's failure, which is reported if the command does no better.
    InCommand(HerdrError),
    Over,
}

/// One request on its way. It gives exactly one [`Step::Finish`].
#[derive(Debug)]
pub struct Delivery {
    request: Request,
    policy: TimeoutPolicy,
    stage: Stage,
    next_step: Option<Step>,
    gives_up_at: Boot,
    copies_sent: u8,
    resend_after: Option<Duration>,
    resend_at: Option<Boot>,
}

impl Delivery {
    pub fn new(now: Boot, request: Request, policy: TimeoutPolicy, times: &AnswerTimes) -> Delivery {
        let limit = if request.is_slow() || policy != TimeoutPolicy::Command {
            SLOW_ANSWER_WITHIN
        } else {
            ANSWER_WITHIN
        };
        Delivery {
            resend_after: if request.may_be_doubled() { times.resend_after() } else { None },
            request,
            policy,
            stage: Stage::OnSocket,
            next_step: Some(Step::Send),
            gives_up_at: now + limit,
            copies_sent: 0,
            resend_at: None,
        }
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    /// `opening_took` is the time from just before the connect to just after the write.
    pub fn handle_sent(&mut self, now: Boot, opening_took: Duration) {
        self.copies_sent += 1;
        if opening_took > DESCHEDULED_IF_OVER && self.copies_sent < MAX_COPIES {
            self.resend_at = self.resend_after.map(|wait| now + wait);
        }
    }

    pub fn handle_not_sent(&mut self, failure: HerdrError) {
        if self.copies_sent > 0 {
            // An earlier copy is still on its way.
            return;
        }
        let tries_the_command = match self.policy {
            TimeoutPolicy::Command => true,
            // Otherwise Herdr is there, and has too much to do.
            TimeoutPolicy::Lane => failure.is_unreachable(),
            TimeoutPolicy::SupervisedLane => false,
        };
        if tries_the_command { self.handle_no_answer(failure) } else { self.finish(Err(failure)) }
    }

    /// `took` is counted from when the copy that was answered was sent.
    pub fn handle_answer(&mut self, outcome: HerdrResult, took: Duration, times: &mut AnswerTimes) {
        if !matches!(self.stage, Stage::OnSocket) {
            return;
        }
        if self.request.may_be_doubled() || (took > QUEUED_IF_OVER && !self.request.is_slow()) {
            times.record(took);
        }
        self.finish(outcome);
    }

    pub fn handle_no_answer(&mut self, failure: HerdrError) {
        if !matches!(self.stage, Stage::OnSocket) {
            return;
        }
        match self.request.cli_args() {
            Some(args) => {
                self.next_step = Some(Step::RunCommand(args));
                self.stage = Stage::InCommand(failure);
            }
            None => self.finish(Err(failure)),
        }
    }

    /// `None` if the command could not be run, or did not reach Herdr either.
    pub fn handle_command(&mut self, outcome: Option<HerdrResult>) {
        if let Stage::InCommand(failure) = &self.stage {
            self.finish(outcome.unwrap_or(Err(failure.clone())));
        }
    }

    pub fn poll(&mut self, now: Boot) -> Option<Step> {
        if matches!(self.stage, Stage::OnSocket) {
            let timed_out = || HerdrError::NoReply("timed out".to_owned());
            if self.gives_up_at <= now && self.policy == TimeoutPolicy::Command {
                self.handle_no_answer(timed_out());
            } else if self.gives_up_at <= now {
                self.finish(Err(timed_out()));
            } else if take_due(&mut self.resend_at, now) {
                return Some(Step::Send);
            }
        }
        self.next_step.take()
    }

    pub fn deadline(&self) -> Option<Boot> {
        match self.stage {
            _ if self.next_step.is_some() => Some(Due::Now.deadline()),
            Stage::OnSocket => earliest([self.resend_at, Some(self.gives_up_at)]),
            Stage::InCommand(_) | Stage::Over => None,
        }
    }

    fn finish(&mut self, outcome: HerdrResult) {
        self.next_step = Some(Step::Finish(outcome));
        self.stage = Stage::Over;
    }
}
