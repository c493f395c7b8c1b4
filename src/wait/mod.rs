//! Following one agent until it is done, fails, asks or goes away. `wait` and `open --wait` both use this.
//!
//! `cursor.rs` picks the run from the agent's record. With no record, the pane's state is all there is.

mod cursor;
mod options;

use std::time::Duration;

use crate::agent::survey::Survey;
use crate::agent::watch::{PaneNews, WatchFilter};
use crate::agent::{Agent, Need};
use crate::channel::Address;
use crate::stored::record::{Record, RunId};
use crate::time::{Boot, Now, earliest, take_due};
pub use crate::wait::cursor::Wanted;
use crate::wait::cursor::{Progress, RunCursor};
pub use crate::wait::options::{Remark, Report, SitsThrough, Verdict, WaitOptions, WaitState};
use crate::wire::cause::Cause;
use crate::wire::herdr::{NativeStatus, Pane, PaneId};

/// No id travels with Herdr's paste, and Herdr answers before Pi has seen it. So for this long, and then until
/// Pi has answered a knock, an ending or a question may be from before what the caller has just sent.
const INPUT_IS_SEEN_WITHIN: Duration = Duration::from_secs(1);
/// An agent that stops or goes for less than this is on its way out, or is being detected again.
const BLINK: Duration = Duration::from_secs(1);
/// After a restart or a handoff, Herdr and a producer take this long at most to find each other again.
const HERDR_SETTLES_WITHIN: Duration = Duration::from_secs(10);
/// Herdr does not answer while it restarts.
const MAX_HERDR_SILENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Read Herdr, although nothing may have changed.
    Look,
    /// Call [`Wait::handle_knock_answered`] when that has ended in any way, and the files have been read again.
    Knock(Address),
    Tell(Remark),
    End(Verdict),
}

/// Whether Pi has seen all that was typed into it before the wait began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum EarlierInput {
    SeenBy(Boot),
    Knocking,
    Seen,
}

/// The record does not have the run that the wait was to come after.
#[derive(Debug)]
pub struct UnknownRun(pub RunId);

/// Call the `handle_*` methods as things happen, then [`poll`](Self::poll) until it returns `None`, and then
/// sleep until the [`deadline`](Self::deadline).
#[derive(Debug)]
pub struct Wait {
    options: WaitOptions,
    began: Boot,
    earlier_input: EarlierInput,
    /// The agent as it was last seen.
    agent: Agent,
    cursor: Option<RunCursor>,
    run: Option<RunId>,
    cause: Option<Cause>,
    state: WaitState,
    state_since: Boot,
    /// The state is that of the wanted run, whatever input may yet be seen.
    is_certain: bool,
    seen_working: bool,
    /// With a producer, only its finish counts, because Herdr's own state also goes idle on an abort.
    has_producer: bool,
    herdr_settles_at: Boot,
    silent_since: Option<Boot>,
    look_at: Option<Boot>,
    told_question: Option<String>,
    has_told_of_late_start: bool,
    next: Option<Action>,
}

impl Wait {
    pub fn new(now: Boot, agent: Agent, options: WaitOptions) -> Result<Wait, UnknownRun> {
        let cursor = agent.local.record.as_ref().and_then(|record| RunCursor::new(record, options.wanted));
        match (options.wanted, cursor) {
            (Wanted::After(run), None) => Err(UnknownRun(run)),
            _ => Ok(Wait::for_prompt(now, agent, options)),
        }
    }

    /// For terms that name no run, or one that has just taken a prompt. A full disk may keep that from the record.
    pub fn for_prompt(now: Boot, agent: Agent, options: WaitOptions) -> Wait {
        let mut wait = Wait {
            options,
            began: now,
            earlier_input: EarlierInput::SeenBy(now + INPUT_IS_SEEN_WITHIN),
            agent,
            cursor: None,
            run: None,
            cause: None,
            state: WaitState::Idle,
            state_since: now,
            is_certain: false,
            seen_working: false,
            has_producer: false,
            herdr_settles_at: now,
            silent_since: None,
            look_at: None,
            told_question: None,
            has_told_of_late_start: false,
            next: None,
        };
        wait.judge_agent(now);
        wait
    }

    pub fn filter(&self) -> WatchFilter {
        match &self.agent.local.record {
            Some(record) if self.agent.local.has_writer => WatchFilter::Sessions(vec![record.header.session]),
            _ => WatchFilter::Everything,
        }
    }

    pub fn handle_knock_answered(&mut self, now: Boot) {
        self.earlier_input = EarlierInput::Seen;
        self.enter(now, self.state);
    }

    /// Call when only our files have been read again. What Herdr last said may be long out of date, which
    /// matters unless a producer still keeps the record.
    pub fn handle_files(&mut self, now: Now, survey: &Survey) {
        let agent = survey.agent_at(&self.agent.place(), now.wall);
        if let Some(agent) = agent.filter(|agent| agent.local.has_writer) {
            self.see(now.boot, agent);
        } else {
            self.agent.local.has_writer = false;
            self.look_at = Some(now.boot);
        }
    }

    /// `is_stopped` says whether a pane in which Herdr sees no agent holds a Pi that Ctrl+Z has stopped.
    pub fn handle_survey(&mut self, now: Now, survey: &Survey, is_stopped: impl FnOnce(&PaneId) -> bool) {
        let was_silent = self.silent_since.take().is_some();
        let pane = self.find(&survey.herdr.panes);
        if was_silent || pane.is_some_and(|pane| pane.terminal_id != self.agent.local.terminal) {
            self.herdr_settles_at = now.boot + HERDR_SETTLES_WITHIN;
        }
        let Some(pane) = pane else { return self.enter(now.boot, WaitState::Gone) };
        let agent = survey.agent(pane, now.wall);
        if pane.agent.is_none() && !agent.local.has_writer && is_stopped(&pane.pane_id) {
            // No event tells when a stopped process is killed.
            self.state = WaitState::Working;
            self.look_at = Some(now.boot + HERDR_SETTLES_WITHIN);
            return;
        }
        self.see(now.boot, agent);
    }

    /// A Herdr that has stopped has taken its agents along. One that hangs may still have them.
    pub fn handle_no_answer(&mut self, now: Boot, has_stopped: bool) {
        let silent_since = *self.silent_since.get_or_insert(now);
        if now.since(silent_since) >= MAX_HERDR_SILENCE {
            self.next = Some(Action::End(if has_stopped {
                Verdict::Reached(WaitState::Gone)
            } else {
                Verdict::Unknown
            }));
        }
    }

    pub fn news_in(&self, survey: &Survey, pane: &Pane, now: Now) -> Option<PaneNews> {
        (pane.pane_id == self.agent.pane_id).then(|| survey.news_in(pane, now.wall))?
    }

    pub fn poll(&mut self, now: Boot) -> Option<Action> {
        if let Some(action) = self.next.take() {
            return Some(action);
        }
        if self.times_out_at().is_some_and(|at| at <= now) {
            return Some(Action::End(self.verdict_at_timeout()));
        }
        if self.knocks_at().is_some_and(|at| at <= now) {
            let awaits_a_prompt = self.cursor.as_ref().is_some_and(RunCursor::awaits_a_prompt);
            if let Some(address) = self.agent.channel.filter(|_| awaits_a_prompt) {
                self.earlier_input = EarlierInput::Knocking;
                self.look_at = self.believed_at();
                return Some(Action::Knock(address));
            }
            self.handle_knock_answered(now);
            return self.poll(now);
        }
        if !take_due(&mut self.look_at, now) {
            return None;
        }
        if self.agent.local.has_writer
            && self.state != WaitState::Gone
            && self.believed_at().is_some_and(|at| at <= now)
        {
            self.conclude();
            return self.next.take();
        }
        Some(Action::Look)
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest([self.look_at, self.knocks_at(), self.times_out_at()])
    }

    /// The number of the record's entry for the message that the wait is about.
    pub fn message(&self) -> Option<u64> {
        Some(self.cursor.as_ref()?.message?.message)
    }

    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    pub fn seen_working(&self) -> bool {
        self.seen_working
            || !matches!(self.state, WaitState::Idle | WaitState::Gone)
            || self.told_question.is_some()
    }

    pub fn report(&self, verdict: Verdict) -> Report {
        let pane_id = Some(self.agent.pane_id.clone());
        let cause = self.cause.filter(|_| verdict == Verdict::Reached(WaitState::Failed));
        Report {
            outcome: verdict.word().to_owned(),
            pane_id,
            name: self.agent.name.clone(),
            run: self.run,
            cause,
        }
    }

    /// A pane that has moved and got a new terminal unseen still has its session.
    fn find<'a>(&self, panes: &'a [Pane]) -> Option<&'a Pane> {
        let session = self.agent.local.assessment.session;
        let by_session = || panes.iter().find(|pane| session.is_some() && pane.session_hash() == session);
        self.agent.place().find(panes).or_else(by_session)
    }

    fn see(&mut self, now: Boot, agent: Agent) {
        let sessions = self.agent.local.assessment.session.zip(agent.local.assessment.session);
        if self.seen_working && sessions.is_some_and(|(followed, bound)| followed != bound) {
            return self.enter(now, WaitState::Gone);
        }
        let name = self.agent.name.take();
        self.agent = agent;
        self.agent.name = self.agent.name.take().or(name);
        self.judge_agent(now);
    }

    fn judge_agent(&mut self, now: Boot) {
        let local = &self.agent.local;
        self.has_producer |= local.assessment.fresh.any_fresh() || local.record.is_some();
        let state = match local.record.clone() {
            Some(record) => self.by_record(&record),
            None => Ok(self.by_tokens()),
        };
        match state {
            Ok(state) => {
                self.seen_working |= state == WaitState::Working;
                self.enter(now, state);
            }
            Err(verdict) => self.next = Some(Action::End(verdict)),
        }
    }

    /// The error ends the wait, whatever state the agent is in.
    fn by_record(&mut self, record: &Record) -> Result<WaitState, Verdict> {
        if self.cursor.as_ref().is_none_or(|cursor| cursor.record != record.header.id) {
            self.cursor = RunCursor::new(record, self.options.wanted)
                .or_else(|| RunCursor::new(record, Wanted::Unended));
        }
        let cursor = self.cursor.as_mut().ok_or(Verdict::Unknown)?;
        let mut progress = cursor.follow(record, self.earlier_input != EarlierInput::Seen);
        while self.options.sits_through >= SitsThrough::AbortedRuns && progress.came_to_nothing() {
            self.seen_working |= progress.run().is_some();
            cursor.pass_over(record, progress.run());
            progress = cursor.follow(record, false);
        }
        self.run = progress.run();
        self.cause = progress.cause();
        self.is_certain =
            matches!(progress, Progress::PromptNotTaken | Progress::Ended { is_certain: true, .. })
                || matches!(self.options.wanted, Wanted::Message(_) | Wanted::Delegated(_));
        self.seen_working |= self.run.is_some() && self.is_certain;
        let is_there = self.agent.local.has_writer || self.agent.kind.is_some();
        Ok(match progress {
            Progress::Forgotten => return Err(Verdict::Unknown),
            Progress::TakenOver => return Err(Verdict::TakenOver),
            Progress::UserLeft => WaitState::Gone,
            Progress::Ended { outcome, is_certain: true, .. } => WaitState::after(outcome),
            _ if record.latest().question.is_some() => WaitState::Ask,
            _ if !self.agent.local.has_writer && self.agent.need() == Some(Need::Question) => WaitState::Ask,
            Progress::Ended { outcome, .. } => WaitState::after(outcome),
            Progress::Open(_) | Progress::InBackground => WaitState::Working,
            _ if !is_there => WaitState::Gone,
            Progress::PromptOnItsWay if record.latest().running_since.is_some() => WaitState::Working,
            Progress::PromptOnItsWay => WaitState::Prompted,
            Progress::Awaited | Progress::PromptNotTaken => WaitState::Idle,
        })
    }

    fn by_tokens(&mut self) -> WaitState {
        self.is_certain = self.seen_working;
        self.run = None;
        self.cause = self.agent.cause();
        // In the tab that is on screen, Herdr goes from `working` to `idle` with no `done` between.
        let herdr_says_idle = self.agent.local.assessment.native == NativeStatus::Idle;
        let may_be_the_run_before =
            matches!(self.options.wanted, Wanted::After(_) | Wanted::Unended) && !self.seen_working;
        match WaitState::by_tokens(&self.agent) {
            WaitState::Done | WaitState::Failed if may_be_the_run_before => WaitState::Idle,
            WaitState::Idle if herdr_says_idle && self.seen_working && !self.has_producer => WaitState::Done,
            state => state,
        }
    }

    fn enter(&mut self, now: Boot, state: WaitState) {
        if state != self.state {
            self.state = state;
            self.state_since = now;
        }
        self.look_at = self.believed_at();
        let is_knock_due = !self.is_certain && self.knocks_at().is_some_and(|at| at <= now);
        if !is_knock_due && take_due(&mut self.look_at, now) {
            self.conclude();
        } else if state != WaitState::Ask && self.agent.local.record.is_none() && !self.has_producer {
            self.told_question = None;
        }
    }

    /// When the present state ends the wait, or is to be told of, if it lasts.
    fn believed_at(&self) -> Option<Boot> {
        let since = self.state_since;
        let is_wanted = |state| self.options.until.contains(&state);
        let is_patient = self.options.sits_through >= SitsThrough::AbortedRuns;
        let after_input = if self.is_certain { since } else { self.began + INPUT_IS_SEEN_WITHIN };
        let has_record = self.agent.local.record.is_some();
        let after_settling = |at: Boot| if has_record { at } else { at.max(self.herdr_settles_at) };
        let may_take_its_time =
            is_wanted(WaitState::Working) || matches!(self.options.wanted, Wanted::After(_));
        match self.state {
            WaitState::Working if is_wanted(WaitState::Working) => Some(since),
            _ if self.is_in_doubt() => None,
            WaitState::Working | WaitState::Prompted => None,
            WaitState::Ask if self.options.sits_through >= SitsThrough::Questions => {
                (self.question() != self.told_question).then_some(since)
            }
            WaitState::Done if !self.has_producer => Some(after_settling(after_input)),
            WaitState::Ask | WaitState::Done | WaitState::Failed => Some(after_input),
            WaitState::Interrupted => Some(after_settling(after_input)),
            WaitState::Gone => Some(after_settling(since + BLINK)),
            WaitState::Idle if is_patient && (self.seen_working() || self.has_told_of_late_start) => None,
            WaitState::Idle if is_patient => Some(self.began + self.options.begins_within),
            WaitState::Idle if self.seen_working || self.is_certain || is_wanted(WaitState::Idle) => {
                Some(after_settling(since + BLINK))
            }
            WaitState::Idle if may_take_its_time => None,
            WaitState::Idle => Some(since + self.options.begins_within),
        }
    }

    fn conclude(&mut self) {
        self.next = Some(match (self.state, self.options.sits_through) {
            (WaitState::Ask, sits_through) if sits_through >= SitsThrough::Questions => {
                self.told_question = self.question();
                Action::Tell(Remark::Ask)
            }
            (WaitState::Idle, SitsThrough::LateStart) => {
                self.has_told_of_late_start = true;
                Action::Tell(Remark::NotStarted)
            }
            (state, _) => Action::End(Verdict::Reached(state)),
        });
    }

    /// Herdr's own `blocked` has no id. With a producer it only lags behind a question that had one.
    fn question(&self) -> Option<String> {
        let recorded = self
            .agent
            .latest()
            .and_then(|latest| latest.question.as_ref())
            .map(|question| question.id.as_str());
        match recorded.or(self.agent.local.assessment.fresh.ask.as_ref().map(|id| id.as_str())) {
            Some(id) => Some(id.to_owned()),
            None if self.has_producer => self.told_question.clone(),
            None => Some(String::new()),
        }
    }

    fn knocks_at(&self) -> Option<Boot> {
        if let EarlierInput::SeenBy(at) = self.earlier_input { Some(at) } else { None }
    }

    /// Pi is too busy to say whether it has been given a prompt.
    fn is_in_doubt(&self) -> bool {
        self.earlier_input == EarlierInput::Knocking && !self.is_certain
    }

    pub fn times_out_at(&self) -> Option<Boot> {
        self.options.timeout.map(|timeout| self.began + timeout)
    }

    /// There is no time left to doubt what was last seen.
    fn verdict_at_timeout(&self) -> Verdict {
        match self.state {
            _ if self.is_in_doubt() => Verdict::TimedOut,
            WaitState::Working | WaitState::Prompted => Verdict::TimedOut,
            WaitState::Ask if self.options.sits_through != SitsThrough::Nothing => Verdict::TimedOut,
            WaitState::Idle if !self.options.until.contains(&WaitState::Idle) => Verdict::TimedOut,
            state => Verdict::Reached(state),
        }
    }
}
