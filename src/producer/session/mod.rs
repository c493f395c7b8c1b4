//! What is true of one Pi session, worked out from the extension's facts.

pub mod answers;
mod calls;
pub mod changes;
mod delegates;
mod dialog;
mod finish;
mod jobs;
mod prompts;
mod questions;
pub mod runs;
pub mod stops;
mod tasks;
mod turn;

use serde::{Deserialize, Serialize};

use crate::producer::handover::{Handover, Survivors};
use crate::producer::interface::Tuning;
use crate::producer::session::answers::{Answers, OpenWork};
use crate::producer::session::calls::OpenCalls;
use crate::producer::session::delegates::Delegates;
use crate::producer::session::dialog::AtWork;
use crate::producer::session::finish::{Background, Finish, WAKE_UP_GRACE};
use crate::producer::session::jobs::Jobs;
use crate::producer::session::prompts::Prompts;
use crate::producer::session::questions::{Episodes, Questions};
use crate::producer::session::runs::{Run, Runs};
use crate::producer::session::stops::{Stopper, Stops};
use crate::producer::session::turn::{Limit, Settle, Turn, TurnEnd};
use crate::stored::detail::Work;
use crate::stored::record::{Event, RunOutcome};
use crate::text::ShortText;
use crate::time::{Boot, ClockStep, Now, Wall, earliest};
use crate::token::{ShortId, TokensToWrite};
use crate::wire::cause::Cause;
use crate::wire::fact::{Call, Fact, Host, IdHash, Input, KeyUse, MessageKind, Task};
use crate::wire::moshi::Message;
use crate::wire::presence::Presence;

/// One Pi session. It knows nothing of Herdr, and a checkpoint can carry all of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Session {
    turn: Turn,
    runs: Runs,
    prompts: Prompts,
    answers: Answers,
    #[serde(skip)]
    pub stops: Stops,
    calls: OpenCalls,
    questions: Questions,
    episodes: Episodes,
    delegates: Delegates,
    jobs: Jobs,
    background: Background,
    finish: Finish,
    last_sign_of_life: Option<Boot>,
    /// A run has failed, and the next update is to say so.
    failure_is_news: bool,
    #[serde(skip)]
    failed_calls: usize,
    #[serde(skip)]
    wants_lists: bool,
}

impl Session {
    pub fn new(idle: Option<bool>, salt: u64) -> Session {
        let episodes = Episodes::new(salt as u32);
        Session { turn: Turn::new(idle), runs: Runs::new(salt), episodes, ..Session::default() }
    }

    /// Takes over what the same session had before a `/reload`.
    pub fn inherit(&mut self, now: Boot, handover: &Handover) {
        if handover.failed {
            self.turn.inherit_failure(handover.cause);
        }
        if let Some(id) = handover.open_run {
            self.runs.carry_on(id);
            self.answers = handover.answers.clone();
        }
        // Their source lists them again a moment later. Until then `idle` would announce a finish.
        if let Some(Survivors { oldest_role, finish_is_owed }) = handover.survivors.clone() {
            self.background = Background::Grace { last_role: oldest_role, until: now + WAKE_UP_GRACE };
            if finish_is_owed {
                self.finish = Finish::OwedBeforeReload;
            }
        }
    }

    /// Notes what [`Session::inherit`] takes over.
    pub fn hand_over(&self, handover: &mut Handover) {
        handover.failed = self.has_failed();
        handover.cause = self.cause_of_failure();
        handover.open_run = self.runs.open_id();
        handover.answers = self.answers.handed_over();
        handover.survivors = self.survivors();
    }

    /// The delegates that may outlive a `/reload`.
    pub fn survivors(&self) -> Option<Survivors> {
        if !self.delegates.any_from_a_source() {
            return None;
        }
        let oldest_role = self.delegates.running().roles.into_iter().next();
        Some(Survivors { oldest_role, finish_is_owed: self.finish == Finish::Owed })
    }

    pub fn handle(&mut self, now: Boot, tuning: &Tuning, fact: Fact) {
        // Lists also come in answer to a probe, which a Pi whose run has hung still gives.
        let may_be_an_echo =
            matches!(fact, Fact::Host(_) | Fact::Tasks { .. } | Fact::Delegates { .. } | Fact::Jobs { .. });
        let is_sign_of_life = !may_be_an_echo && !matches!(fact, Fact::Key { .. });
        if is_sign_of_life || self.last_sign_of_life.is_none() {
            self.last_sign_of_life = Some(now);
        }
        match fact {
            Fact::Key { does } => self.key_pressed(now, does),
            Fact::Input(input) => {
                let is_users = prompts::is_users(input);
                self.prompts.note_input(is_users);
                if is_users {
                    self.prompt_sent(now);
                }
            }
            Fact::Sent { .. } => {
                self.prompts.note_input(true);
                self.prompt_sent(now);
            }
            Fact::PromptRefused { sent } => self.prompt_refused(sent.is_some()),
            Fact::UserMessage { input, sent } => self.message_came(input, sent.is_some()),
            Fact::AgentStart => self.run_started(),
            Fact::StopRequested { quits } => {
                self.stops.handle_request(self.turn.is_running(), quits);
                self.told_to_stop(Stopper::User);
            }
            Fact::Abort { timing } => self.told_to_stop(self.stops.of_abort(timing)),
            Fact::Quit { timing, left_terminal } => self.stops.handle_quit(timing, left_terminal),
            Fact::AssistantMessage { stop_reason, answer, cause, provider, lasts_s } => {
                let limit = Limit { provider: provider.as_deref().map(IdHash::of), lasts_s };
                self.turn.answer_ended(stop_reason, cause, limit);
                let work = OpenWork { delegates: &self.delegates, jobs: &self.jobs };
                self.answers.handle_answer(stop_reason, answer, work);
                self.questions.run_moved_on(&self.delegates);
            }
            Fact::Settled { aborted, host, .. } => self.settled(now, tuning, aborted, &host),
            Fact::Host(host) => self.handle_host(now, tuning, &host),
            Fact::CompactStart { reason, idle } => self.turn.compaction_started(reason, idle),
            Fact::CompactEnd => {
                self.turn.compaction_ended();
                if self.turn.stopped_until().is_some() {
                    self.turn.await_sequel_until(now + WAKE_UP_GRACE);
                }
                if let Some(settle) = self.turn.unconfirmed_settle() {
                    self.settle(now, tuning, settle);
                }
            }
            Fact::ToolStart(call) => self.call_started(now, &call),
            Fact::ToolCall(call) => self.delegates.call_started(now, &call),
            Fact::ToolEnd { id, failed: true, task } => self.call_failed(now, id, task),
            Fact::ToolEnd { id, failed: false, task } => self.call_ended(now, id, task),
            Fact::TaskMessage { kind: MessageKind::TaskEnded, task } => self.delegates.observe(now, &task),
            Fact::Tasks { tasks, .. } => self.delegates.take_bus_list(now, &tasks),
            Fact::Delegates { source, delegates } => self.delegates.take_source_list(now, source, &delegates),
            Fact::Jobs { jobs, .. } => self.jobs.take_list(&jobs, now + tuning.jobs_ttl),
            Fact::Busy { active: true } => self.jobs.raise_busy(now + tuning.jobs_ttl),
            Fact::Busy { active: false } => self.jobs.release_busy(),
            Fact::DialogOpen { timing } => self.questions.dialog_opened(timing, self.at_work()),
            Fact::DialogClose => self.questions.dialog_closed(),
            Fact::InnerDialogOpen { timing } => self.questions.inner_dialog_opened(timing, self.at_work()),
            Fact::InnerDialogClose => self.questions.inner_dialog_closed(),
            Fact::StartedUp => self.questions.started_up(),
            Fact::Blocked { channel, active: true } => self.questions.channel_raised(channel),
            Fact::Blocked { channel, active: false } => self.questions.channel_released(channel),
            Fact::Permission { id, state } => self.questions.permission_changed(id, state),
            _ => {}
        }
    }

    pub fn handle_presence(&mut self, now: Boot, presence: Option<&Presence>) {
        self.delegates.take_presence(now, presence);
    }

    pub fn handle_clock_step(&mut self, step: ClockStep) {
        self.finish = self.finish.after_clock_step(step);
    }

    /// Call after every input and at the deadline. Returns what is news to the user.
    pub fn update(&mut self, now: Now, tuning: &Tuning) -> impl Iterator<Item = Message> + use<> {
        if self.stop_ends_at().is_some_and(|at| at <= now.boot) {
            let ending = self.turn.end_stopped();
            self.run_ended(Some(ending), None);
        }
        self.delegates.update(now.boot);
        self.jobs.update(now.boot);
        self.update_background(now.boot);
        let question = self.update_episodes();
        let finish = self.update_finish(now.wall, tuning);
        if !self.work_is_open() && self.finish != Finish::Owed {
            // This work ended in no finish, and a later one must not be named after it.
            self.delegates.take_last_ended();
        }
        self.answers
            .update(self.turn.is_running(), OpenWork { delegates: &self.delegates, jobs: &self.jobs });
        self.update_run();
        let is_held_back = self.turn.is_compacting() || self.episodes.question().is_some();
        self.prompts.update(now.boot, self.turn.is_running(), is_held_back);
        question.into_iter().chain(finish).chain(self.take_failure())
    }

    /// A line for each tool or delegate that has failed since the last call. They never change the row.
    pub fn take_failure_lines(&mut self) -> impl Iterator<Item = &'static str> + use<> {
        let calls = std::iter::repeat_n("a tool call failed", std::mem::take(&mut self.failed_calls));
        calls.chain(std::iter::repeat_n("a delegate failed", self.delegates.take_failures()))
    }

    /// Whether the sources should be asked for their lists now.
    pub fn take_wants_lists(&mut self) -> bool {
        std::mem::take(&mut self.wants_lists)
    }

    pub fn has_failed(&self) -> bool {
        self.turn.has_failed()
    }

    pub fn cause_of_failure(&self) -> Option<Cause> {
        self.turn.cause_of_failure()
    }

    pub fn run(&self) -> Option<Run> {
        self.runs.latest()
    }

    pub fn question(&self) -> Option<&ShortId> {
        self.episodes.question()
    }

    /// Something other than the user is stopping the run, or Pi.
    pub fn is_being_cut_off(&self) -> bool {
        self.stops.is_signalled() || self.turn.stopper() == Some(Stopper::Other)
    }

    pub fn is_running(&self) -> bool {
        self.turn.is_running()
    }

    pub fn has_background(&self) -> bool {
        self.delegates.any_unfinished() || self.jobs.hold_the_finish()
    }

    pub fn is_compacting(&self) -> bool {
        self.turn.is_compacting()
    }

    pub fn has_prompt_on_its_way(&self) -> bool {
        self.prompts.is_on_its_way()
    }

    /// What has become of prompts since the last call.
    pub fn take_prompt_news(&mut self) -> Vec<Event> {
        [self.answers.take_news(), self.prompts.take_news()].concat()
    }

    /// `message` is the number of the record's entry for a script's prompt.
    pub fn await_answer_to(&mut self, message: u64) {
        if self.runs.open_id().is_some() {
            self.answers.await_answer_to(message, &self.delegates);
        }
    }

    pub fn works_outside_a_run(&self) -> bool {
        self.work_is_open() && self.runs.open_id().is_none() && !self.has_failed()
    }

    /// Makes a run of a failure that the last producer has handed over, and that no record has.
    pub fn give_failure_a_run(&mut self) {
        self.runs.begin_unless_open();
    }

    /// What is going on, for the board.
    pub fn work(&self, now: Now) -> Work {
        let delegates = self.delegates.details(now);
        // An agent that waits for the user is not stuck, however long that takes.
        let is_at_work =
            (self.work_is_open() || self.turn.is_compacting()) && self.episodes.question().is_none();
        let last_sign = self.last_sign_of_life.max(self.delegates.last_progress()).unwrap_or(now.boot);
        Work {
            activity: self.activity(),
            retrying: self.turn.cause_of_retry(),
            alive_at: is_at_work.then(|| now.second_of(last_sign)),
            // An extension that has delegates is busy with those.
            jobs: if delegates.is_empty() { self.jobs.count() } else { self.jobs.listed() as u32 },
            delegates,
        }
    }

    /// Whether Pi has ever said if it is busy.
    pub fn is_known(&self) -> bool {
        self.turn.is_known()
    }

    /// A compaction outside a run is not counted: it leaves Herdr's own state alone.
    pub fn work_is_open(&self) -> bool {
        self.turn.is_running() || self.background != Background::None || self.delegates.any_launching()
    }

    pub fn deadline(&self, now: Now) -> Option<Boot> {
        let finish = self.finish.expiry().map(|expiry| now.boot_at(expiry));
        let background =
            earliest([self.delegates.deadline(), self.jobs.deadline(), self.background.deadline()]);
        earliest([background, finish, self.prompts.deadline(), self.stop_ends_at()])
    }

    pub fn reads_presence(&self) -> bool {
        !self.delegates.bus_has_spoken()
    }

    pub fn has_delegates(&self) -> bool {
        self.delegates.any_unfinished() || self.delegates.any_launching()
    }

    pub fn status(&self) -> TokensToWrite {
        let mut running = self.delegates.running();
        running.roles.extend(self.background.lingering_role().cloned());
        TokensToWrite {
            delegates: running.count,
            roles: running.roles,
            names: running.names,
            orchestrating: self.turn.is_compacting() || self.work_is_open(),
            principal: self.turn.is_running() || self.turn.is_compacting(),
            pending: running.blocking,
            done: self.finish.expiry(),
            ask: self.episodes.question().cloned(),
            review: self.episodes.review().cloned(),
            error: self.turn.has_failed().then(ShortId::run_failed),
            changes: None,
        }
    }

    fn activity(&self) -> Option<ShortText> {
        if let Some(tool) = self.calls.oldest_tool() {
            Some(tool.clone())
        } else if self.turn.awaits_retry() {
            ShortText::new("retry")
        } else if self.turn.is_running() || self.turn.is_compacting() {
            ShortText::new("model")
        } else if self.jobs.hold_the_finish() && !self.delegates.any_unfinished() {
            ShortText::new("job")
        } else {
            None
        }
    }

    fn take_failure(&mut self) -> Option<Message> {
        if !self.failure_is_news {
            return None;
        }
        self.failure_is_news = false;
        Some(Message::Failed { cause: self.cause_of_failure() })
    }

    fn stop_ends_at(&self) -> Option<Boot> {
        if self.turn.is_compacting() { None } else { self.turn.stopped_until() }
    }

    fn key_pressed(&mut self, now: Boot, does: Option<KeyUse>) {
        match does {
            Some(KeyUse::Paste) => self.prompts.pasted(now),
            Some(KeyUse::Submit) => self.prompts.submitted(now, self.turn.is_running()),
            Some(KeyUse::TakeBack) => self.prompts.taken_back(),
            // Pi settles Esc during the wait before a retry exactly like a failure.
            Some(KeyUse::Interrupt) if self.turn.awaits_retry() => self.told_to_stop(Stopper::User),
            _ => {}
        }
    }

    /// Esc also takes back what the user had queued.
    fn told_to_stop(&mut self, stopper: Stopper) {
        self.turn.told_to_stop(stopper);
        if stopper == Stopper::User {
            self.prompts.taken_back();
        }
    }

    /// A message whose input is not known counts as the user's, since Pi expands a template after its input.
    fn message_came(&mut self, input: Option<Input>, is_sent: bool) {
        if !is_sent && input.is_some_and(|input| !prompts::is_users(input)) {
            return self.answers.handle_wake_up();
        }
        self.answers.handle_prompt(OpenWork { delegates: &self.delegates, jobs: &self.jobs });
        self.prompts.taken();
        if is_sent || input.is_some_and(prompts::is_pasted) {
            self.prompts.script_was_heard();
        }
    }

    fn prompt_refused(&mut self, is_sent: bool) {
        if !self.turn.is_running() {
            self.runs.begin_unless_open();
            self.prompts.taken();
            if is_sent {
                self.prompts.script_was_heard();
            }
            self.turn.refuse();
            self.finish = Finish::None;
            self.run_ended(Some(TurnEnd::Failed), None);
        }
    }

    fn settled(&mut self, now: Boot, tuning: &Tuning, aborted: bool, host: &Host) {
        if self.stops.is_signalled() && (aborted || self.turn.awaits_retry()) {
            self.turn.told_to_stop(Stopper::Other);
        }
        let settle = if aborted { Settle::Aborted } else { Settle::Plain };
        if self.turn.stopper() == Some(Stopper::Other) {
            self.turn.await_sequel_until(now + WAKE_UP_GRACE);
        } else if host.idle == Some(false) {
            self.turn.settle_later(settle);
        } else {
            self.settle(now, tuning, settle);
        }
    }

    /// A failure ends a run at once. Any other end waits for the delegates and jobs.
    fn update_run(&mut self) {
        let outcome = if self.turn.is_running() || (self.finish == Finish::Owed && !self.has_failed()) {
            return self.runs.begin_unless_open();
        } else if self.has_failed() {
            RunOutcome::Failed(self.turn.failure())
        } else if self.work_is_open() {
            return;
        } else if self.finish.expiry().is_some() {
            RunOutcome::Finished
        } else {
            RunOutcome::Aborted
        };
        self.runs.end_if_open(outcome);
        self.answers.handle_ending(outcome);
    }

    fn at_work(&self) -> AtWork {
        if !self.calls.is_empty() {
            AtWork::Tool
        } else if self.work_is_open() || self.turn.is_compacting() {
            AtWork::NoTool
        } else {
            AtWork::Nothing
        }
    }

    fn run_started(&mut self) {
        // Pi also starts each retry of a run this way.
        if self.prompts.take_prompted() && !self.turn.is_running() {
            self.jobs.begin_turn();
            self.prompts.taken();
        }
        self.turn.start();
        self.finish = Finish::None;
    }

    /// A finish that only a stale signal held back would show for the instant before the new run.
    fn prompt_sent(&mut self, now: Boot) {
        self.prompts.entered(now, self.turn.is_running());
        self.user_moved_on(now);
        if self.finish == Finish::Owed && !self.has_delegates() {
            self.finish = Finish::None;
        }
    }

    /// At a prompt or an abort, whatever an extension has raised and left standing gives way.
    fn user_moved_on(&mut self, now: Boot) {
        self.questions.user_moved_on(&self.delegates);
        self.jobs.forget_busy();
        if self.delegates.any_from_a_source() {
            self.delegates.await_source_lists(now);
            self.wants_lists = true;
        }
    }

    fn handle_host(&mut self, now: Boot, tuning: &Tuning, host: &Host) {
        if host.idle == Some(true)
            && let Some(settle) = self.turn.unconfirmed_settle()
        {
            self.settle(now, tuning, settle);
        } else if let Some(ending) = self.turn.take_idle_reading(host.idle) {
            self.run_ended(Some(ending), None);
        }
    }

    fn call_started(&mut self, now: Boot, call: &Call) {
        if !call.nested {
            self.questions.run_moved_on(&self.delegates);
        }
        self.calls.start(call);
        self.delegates.call_started(now, call);
    }

    fn call_failed(&mut self, now: Boot, id: IdHash, task: Option<Task>) {
        // Most calls end twice, and count once.
        if self.calls.contains(id) {
            self.failed_calls += 1;
        }
        self.delegates.call_failed(id);
        self.call_ended(now, id, task);
    }

    fn call_ended(&mut self, now: Boot, id: IdHash, task: Option<Task>) {
        self.calls.end(id);
        self.delegates.call_ended(now, id, task);
    }

    fn settle(&mut self, now: Boot, tuning: &Tuning, settle: Settle) {
        let ending = self.turn.settle(settle);
        if settle == Settle::Aborted || ending == Some(TurnEnd::Aborted) {
            self.user_moved_on(now);
            self.run_ended(ending, None);
        } else {
            self.run_ended(ending, Some(now + tuning.launch_hold));
        }
    }

    fn run_ended(&mut self, ending: Option<TurnEnd>, hold_launches_until: Option<Boot>) {
        self.delegates.run_ended(hold_launches_until);
        self.calls.end_all();
        self.stops.handle_run_ended();
        self.prompts.take_prompted();
        self.questions.run_ended();
        match ending {
            Some(TurnEnd::Finished) => self.finish = Finish::Owed,
            Some(TurnEnd::Failed | TurnEnd::Aborted) => {
                self.failure_is_news = ending == Some(TurnEnd::Failed);
                // A later finish must not be named after a task of this run.
                self.delegates.take_last_ended();
            }
            None => {}
        }
    }

    fn update_background(&mut self, now: Boot) {
        if self.turn.is_running() {
            self.background = Background::None;
        } else if self.has_background() {
            let oldest_role = self.delegates.running().roles.into_iter().next();
            self.background = Background::Running { oldest_role };
            if self.finish == Finish::OwedBeforeReload {
                self.finish = Finish::Owed;
            }
        } else {
            self.background.wind_down(now);
        }
    }

    fn update_episodes(&mut self) -> Option<Message> {
        if !self.has_delegates() {
            self.questions.no_delegate_remains();
        }
        if self.calls.any_reviews() {
            self.episodes.open_review();
        } else {
            self.episodes.close_review();
        }
        if self.questions.is_asking(&self.calls, &self.delegates) {
            self.episodes.open_question(self.calls.asking_tool())
        } else {
            self.episodes.close_question()
        }
    }

    fn update_finish(&mut self, now: Wall, tuning: &Tuning) -> Option<Message> {
        let is_busy = self.work_is_open()
            || self.turn.is_compacting()
            || self.turn.has_failed()
            || self.episodes.question().is_some()
            || self.episodes.review().is_some();
        if is_busy {
            self.finish = self.finish.while_busy();
            return None;
        }
        let was_owed = self.finish == Finish::Owed;
        self.finish = self.finish.while_quiet(now, tuning.unseen_cap);
        if !was_owed {
            return None;
        }
        Some(Message::Finished { task: self.delegates.take_last_ended() })
    }
}
