//! The producer: Pi's facts in; tokens, native state and phone messages out.
//!
//! Give each input to a `handle_*` method, then call [`Producer::poll`] and carry out what it
//! returns. Call `poll` again at [`Producer::deadline`].

mod checkpoint;
mod handover;
mod in_herdr;
mod interface;
mod opening;
mod publish;
mod recorder;
mod requests;
mod session;
mod timers;

use std::time::Duration;

use crate::channel::{Refusal, Request};
use crate::producer::checkpoint::{Saved, Saving};
use crate::producer::handover::Handover;
use crate::producer::in_herdr::{Clear, InHerdr};
pub use crate::producer::interface::{Action, Caller, Conditions, Config, Lane, RecordWrite, Tuning};
use crate::producer::publish::Publisher;
use crate::producer::publish::detail::{DetailWrite, DetailWriter};
use crate::producer::publish::native::Native;
use crate::producer::publish::phone::Phone;
pub use crate::producer::recorder::WantedRecord;
use crate::producer::recorder::{Recorder, StartKind};
use crate::producer::requests::{Requests, Situation};
use crate::producer::session::Session;
use crate::producer::session::changes::Changes;
use crate::producer::session::stops::Stopper;
use crate::producer::timers::{Timer, Timers};
use crate::stored::changes::{ChangeLog, Gap};
use crate::stored::preferences::Failures;
use crate::stored::record::{Header, Record, RecordId};
use crate::text::{self, ShortText};
use crate::time::{Boot, ClockWatch, Now, earliest};
use crate::token::{SessionHash, TokensToWrite};
use crate::wire::fact::{BadLine, Fact, Host, PROTOCOL, SessionReason, Start};
use crate::wire::herdr::{HerdrResult, StartSource};
use crate::wire::moshi::{Message, Subject};
use crate::wire::presence::Presence;
use crate::wire::to_extension::ToExtension;

const NOT_RESTORABLE: &str = "Herdr would restore this session with a bare `pi`: it takes no path with an apostrophe or a control character";

const PRESENCE_EVERY: Duration = Duration::from_millis(500);
const CHECKPOINT_WITHIN: Duration = Duration::from_millis(250);

/// A quitting Pi waits one second for us.
const FAREWELL: Duration = Duration::from_millis(900);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Unstarted,
    /// A session has started, and the driver has yet to hand over its files.
    AwaitingFiles(StartKind),
    /// Old facts are still arriving, and nothing is published from half of them.
    CatchingUp,
    Live,
    /// Pi asks whether to trust its folder, and has no session yet.
    TrustPrompt,
    Leaving {
        by: Boot,
        clear: Clear,
    },
}

/// Speaks for one Pi session. It joins what is true, in `session`, to the telling of it, in `publish`.
#[derive(Debug)]
pub struct Producer {
    config: Config,
    phase: Phase,
    subject: Subject,
    handover: Handover,
    session: Session,
    changes: Changes,
    herdr: Option<InHerdr>,
    detail: DetailWriter,
    phone: Phone,
    /// The status as of the last poll.
    published: Option<(TokensToWrite, Option<Native>)>,
    conditions: Option<Conditions>,
    clock: ClockWatch,
    lines_read: u64,
    timers: Timers,
    actions: Vec<Action>,
}

impl Producer {
    pub fn new(now: Now, config: Config) -> Producer {
        Producer {
            herdr: InHerdr::new(now, &config),
            config,
            phase: Phase::Unstarted,
            subject: Subject::default(),
            handover: Handover::default(),
            session: Session::default(),
            changes: Changes::default(),
            detail: DetailWriter::default(),
            phone: Phone::default(),
            published: None,
            conditions: None,
            clock: ClockWatch::default(),
            lines_read: 0,
            timers: Timers::default(),
            actions: vec![Action::Tell(ToExtension::Hello {
                protocol: PROTOCOL,
                version: env!("CARGO_PKG_VERSION"),
            })],
        }
    }

    pub fn handle_line(&mut self, now: Now, line: Result<Fact, BadLine>) {
        self.watch_clock(now);
        self.lines_read += 1;
        self.timers.set_within(Timer::Checkpoint, now.boot, CHECKPOINT_WITHIN);
        match (line, self.phase) {
            (Err(bad), _) => self.actions.push(Action::Log(bad.reason().to_owned())),
            (_, Phase::Leaving { .. }) => {}
            (Ok(Fact::Start(start)), _) => self.start(now.boot, &start),
            (Ok(Fact::TrustPrompt { predecessor }), Phase::Unstarted) => {
                self.start_trust_prompt(now.boot, predecessor.as_deref());
            }
            (Ok(Fact::Shutdown { .. }), Phase::TrustPrompt) => self.handle_terminated(now),
            (_, Phase::Unstarted | Phase::TrustPrompt) => {}
            (Ok(fact), _) => self.handle_fact(now, fact),
        }
    }

    /// Ask after each line, and answer with `handle_stored` before the next one.
    pub fn wanted_files(&self) -> Option<(SessionHash, Option<WantedRecord>)> {
        let Phase::AwaitingFiles(_) = self.phase else { return None };
        let session = *self.handover.sessions.last()?;
        let wanted =
            self.config.pane.clone().map(|pane| WantedRecord { session, pane, own: self.handover.record });
        Some((session, wanted))
    }

    /// What the session has in the state folder. The record is one whose lock has been taken.
    pub fn handle_stored(&mut self, now: Now, log: Option<ChangeLog>, record: Option<Record>) {
        let Phase::AwaitingFiles(start_kind) = self.phase else { return };
        self.phase = Phase::CatchingUp;
        if let Some(log) = log {
            self.changes = Changes::from_stored(log);
        }
        let (Some(herdr), Some(pane), Some(session)) =
            (&mut self.herdr, &self.config.pane, self.handover.sessions.last())
        else {
            return;
        };
        let header = Header {
            id: RecordId(self.config.salt.wrapping_add(self.lines_read)),
            session: *session,
            inherited_pane: pane.clone(),
            place: None,
            name: self.detail.name().cloned(),
            project: text::last_part(&self.subject.cwd).and_then(ShortText::new),
            opened_at: now.wall,
            boot: Some(self.config.boot),
            carried_over: 0,
        };
        let recorder = Recorder::open(now, header, record, start_kind);
        if self.session.has_failed()
            && self.session.run().is_none()
            && !recorder.record().latest().has_failed()
        {
            self.session.give_failure_a_run();
        }
        self.handover.record = Some(recorder.record().header.id);
        herdr.recorder = Some(recorder);
    }

    pub fn record_id(&self) -> Option<RecordId> {
        self.handover.record
    }

    pub fn has_failed(&self) -> bool {
        self.session.has_failed()
    }

    /// Call before any lines, with a number that changes when the record's mark does.
    pub fn handle_marks(&mut self, stamp: u64) {
        if let Some(InHerdr { recorder: Some(recorder), .. }) = &mut self.herdr {
            recorder.handle_marks(stamp);
        }
    }

    pub fn handle_record_failed(&mut self, now: Now) {
        if let Some(InHerdr { recorder: Some(recorder), .. }) = &mut self.herdr {
            recorder.handle_failure(now.boot);
        }
    }

    /// A signal has told us to end. If Pi has had it too, its next words are not the user's.
    pub fn handle_signal(&mut self) {
        self.session.stops.handle_signal();
    }

    /// Pi is gone without a word. The tokens stay, which is how the daemon tells an interruption.
    pub fn handle_end_of_input(&mut self, now: Now) {
        if !matches!(self.phase, Phase::Leaving { .. }) {
            self.phone.push(Message::Closed);
            self.end_record(now, Stopper::Other);
        }
        self.handle_terminated(now);
    }

    /// We are told to go while Pi stays, so a replacement will carry the session on.
    pub fn handle_terminated(&mut self, now: Now) {
        match self.phase {
            Phase::Leaving { .. } => {}
            // Unlike a token, that report never expires.
            Phase::TrustPrompt => self.leave(now.boot, Clear::Due),
            _ => self.leave(now.boot, Clear::Over),
        }
    }

    /// After Ctrl+Z and `fg`: Herdr took the stop for an exit, and unbound the pane.
    pub fn handle_continued(&mut self, now: Now) {
        if let Some(InHerdr { recorder: Some(recorder), .. }) = &mut self.herdr {
            recorder.handle_continued(now);
        }
        self.say_everything_again(now.boot);
    }

    pub fn handle_reply(&mut self, now: Now, lane: Lane, outcome: HerdrResult) {
        if let (Lane::Clear, Phase::Leaving { clear, .. }) = (lane, &mut self.phase) {
            *clear = Clear::Over;
        }
        if let Some(InHerdr { publisher, .. }) = &mut self.herdr
            && let Some(pane) = publisher.handle_reply(now, lane, outcome)
        {
            self.actions.push(Action::Refresh(pane));
        }
    }

    pub fn handle_presence(&mut self, now: Now, presence: Option<&Presence>) {
        self.session.handle_presence(now.boot, presence);
        self.update_session(now);
    }

    pub fn handle_session_ended(&mut self, now: Now, ended: bool) {
        if let Some(InHerdr { publisher, .. }) = &mut self.herdr {
            publisher.handle_session_ended(now.boot, ended);
        }
    }

    pub fn handle_request(&mut self, now: Now, caller: Caller, request: Result<Request, Refusal>) {
        match request {
            Ok(request) if self.requests().is_some() => {
                self.update_session(now);
                self.with_requests(now, |requests, at, out| {
                    requests.handle_request(at, caller, request, out)
                });
            }
            Ok(_) => self.actions.push(Action::refusal(caller, Refusal::SessionEnded)),
            Err(why) => self.actions.push(Action::refusal(caller, why)),
        }
    }

    /// The caller has gone, or has stopped writing.
    pub fn handle_hang_up(&mut self, caller: Caller) {
        if let Some(InHerdr { requests: Some(requests), .. }) = &mut self.herdr {
            requests.handle_hang_up(caller, &mut self.actions);
        }
    }

    pub fn handle_phone_sent(&mut self) {
        self.phone.handle_sent();
    }

    pub fn poll(&mut self, now: Now, conditions: Conditions) -> Vec<Action> {
        self.watch_clock(now);
        if let Some(before) = self.conditions
            && (before.sidebar_on != conditions.sidebar_on || before.server != conditions.server)
        {
            self.say_everything_again(now.boot);
        }
        if self.conditions.is_some_and(|before| before.moves != conditions.moves)
            && let Some(InHerdr { publisher, .. }) = &mut self.herdr
        {
            publisher.read_pane_again();
        }
        self.conditions = Some(conditions);
        match self.phase {
            Phase::Unstarted | Phase::AwaitingFiles(_) | Phase::CatchingUp => {}
            Phase::Live => self.poll_live(now, conditions),
            Phase::TrustPrompt => {
                self.poll_publisher(now, &TokensToWrite::default());
                self.poll_checkpoint_and_phone(now.boot, conditions);
            }
            Phase::Leaving { by, clear } => {
                self.poll_record(now);
                let clear = match &mut self.herdr {
                    Some(herdr) if clear == Clear::Due => {
                        herdr.send_clear(conditions.sidebar_on, &mut self.actions)
                    }
                    Some(_) => clear,
                    None => Clear::Over,
                };
                self.phase = Phase::Leaving { by, clear };
                self.poll_checkpoint_and_phone(now.boot, conditions);
                if let Some(herdr) = &mut self.herdr {
                    herdr.release_record(&mut self.actions);
                }
                if by <= now.boot || (clear == Clear::Over && self.phone.is_quiet()) {
                    self.actions.push(Action::Exit);
                }
            }
        }
        // A caller that is told of a run looks for it in the record next.
        self.actions.sort_by_key(|action| matches!(action, Action::Reply(..)));
        std::mem::take(&mut self.actions)
    }

    pub fn deadline(&self, now: Now) -> Option<Boot> {
        match self.phase {
            Phase::Unstarted | Phase::AwaitingFiles(_) | Phase::CatchingUp => None,
            Phase::Leaving { by, .. } => Some(by),
            Phase::Live | Phase::TrustPrompt => {
                let herdr = self.herdr.as_ref().and_then(|herdr| herdr.deadline(self.sidebar_on()));
                earliest([self.timers.deadline(), self.session.deadline(now), self.detail.deadline(), herdr])
            }
        }
    }

    fn start(&mut self, now: Boot, start: &Start) {
        if start.protocol != PROTOCOL {
            let complaint = "the extension speaks another protocol; run `gentle-status setup`";
            self.actions.push(Action::Log(complaint.to_owned()));
            self.close_channel();
            self.phase = Phase::Leaving { by: now, clear: Clear::Over };
            return;
        }
        if self.phase != Phase::Unstarted && start.session_id == self.subject.session_id {
            return;
        }
        self.close_channel();
        let saved = start.checkpoint.as_deref().and_then(Saved::parse);
        let source = if saved.is_some() { StartSource::Resume } else { opening::start_source(start) };
        let session = opening::session_ref(start);
        self.handover = Handover::parse(start.checkpoint.as_deref().or(start.predecessor.as_deref()));
        let hash = SessionHash::of(session.value());
        let is_reload = start.reason == Some(SessionReason::Reload);
        self.handover.continue_with(hash);
        self.phase = Phase::AwaitingFiles(match &saved {
            Some(saved) => StartKind::Replaced { position: saved.position },
            None if is_reload || self.handover.record.is_some() => StartKind::SamePi,
            None => StartKind::OtherPi,
        });
        if let Some(saved) = saved {
            self.session = saved.session;
            self.phone = saved.phone;
            // The next look at the clock then finds a step that came after the checkpoint.
            self.clock = saved.clock;
        } else {
            self.session = Session::new(start.host.idle, self.config.salt.wrapping_add(self.lines_read));
            self.phone = Phone::default();
            self.session.inherit(now, &self.handover);
        }
        self.changes = opening::changes(start);
        self.detail = DetailWriter::default();
        self.detail.set_name(start.name.as_deref());
        self.detail.rivals = start.rivals;
        self.published = None;
        self.phone.push(Message::Carrier);

        if let Some(InHerdr { publisher, .. }) = &mut self.herdr {
            publisher.bind(now, session, source, &self.handover);
            if let (Some(launch), Some(file)) = (&self.config.launch, opening::session_file(start)) {
                let command = launch.restoring(file);
                if command.is_none() {
                    self.actions.push(Action::Log(NOT_RESTORABLE.to_owned()));
                }
                publisher.restore_with(command);
            }
        }
        self.subject = opening::subject(start);
        self.describe(&start.host);
    }

    fn start_trust_prompt(&mut self, now: Boot, predecessor: Option<&str>) {
        self.phase = Phase::TrustPrompt;
        self.handover = Handover::parse(predecessor);
        if let Some(InHerdr { publisher, .. }) = &mut self.herdr {
            publisher.show_trust_prompt(now, &self.handover);
        }
    }

    fn handle_fact(&mut self, now: Now, fact: Fact) {
        if let Fact::Host(host) | Fact::Settled { host, .. } = &fact {
            self.describe(host);
        }
        if matches!(&fact, Fact::Delegates { delegates, .. } if !delegates.is_empty()) {
            self.changes.note_gap(Gap::Delegates);
        }
        self.with_requests(now, |requests, at, out| requests.handle_fact(at, &fact, out));
        match fact {
            // A reply is no sign of life, since a Pi whose run has hung still gives it.
            Fact::Reply(_) => {}
            Fact::Tasks { session_id, .. }
            | Fact::Jobs { session_id, .. }
            | Fact::Change { session_id, .. }
                if session_id != self.subject.session_id => {}
            Fact::Change { evidence, .. } => {
                if let Some(evidence) = evidence.check() {
                    self.changes.take_record(&evidence);
                }
            }
            Fact::Edit(edit) => self.changes.take_own_edit(&edit),
            Fact::Name { name } => self.detail.set_name(name.as_deref()),

            Fact::Fault { site } => {
                let site = text::plain(&site, 64);
                self.actions.push(Action::Log(format!("the extension met an error in Pi, at: {site}")));
            }
            Fact::Ready => {
                self.changes.caught_up();
                self.phase = Phase::Live;
                if let Some(herdr) = &mut self.herdr {
                    herdr.open_channel(&self.handover.queued, &mut self.actions);
                }
            }
            Fact::Shutdown { reason } => self.shut_down(now, reason),
            fact => {
                if let (Fact::Key { .. }, Some(InHerdr { recorder: Some(recorder), .. })) =
                    (&fact, &mut self.herdr)
                {
                    recorder.key_pressed(now);
                    self.detail.key_pressed(now, recorder.record().latest());
                }
                self.session.handle(now.boot, &self.config.tuning, fact);
                self.update_session(now);
            }
        }
    }

    fn describe(&mut self, host: &Host) {
        self.detail.take_host(host);
        self.subject.describe(host);
    }

    fn shut_down(&mut self, now: Now, reason: Option<SessionReason>) {
        let is_reload = reason == Some(SessionReason::Reload);
        // The session outlives a reload, and so does its place on the phone.
        if !is_reload {
            self.phone.push(Message::Closed);
            self.end_record(now, self.session.stops.of_shutdown(reason));
        }
        // So do a failure and some delegates, which should not blink off the row meanwhile.
        let word_stays = is_reload && (self.session.has_failed() || self.session.survivors().is_some());
        self.leave(now.boot, if word_stays { Clear::Over } else { Clear::Due });
    }

    fn leave(&mut self, now: Boot, clear: Clear) {
        self.close_channel();
        self.phase = Phase::Leaving { by: now + FAREWELL, clear };
        self.timers.set(Timer::Checkpoint, now);
    }

    fn update_session(&mut self, now: Now) {
        let is_retried = self.requests().is_some_and(Requests::has_a_retry);
        let failure_is_news =
            !is_retried && self.conditions.is_some_and(|it| it.failures == Failures::Announce);
        for message in self.session.update(now, &self.config.tuning) {
            if failure_is_news || !matches!(message, Message::Failed { .. }) {
                self.phone.push(message);
            }
        }
        match self.herdr.as_mut().and_then(|herdr| herdr.recorder.as_mut()) {
            Some(recorder) => recorder.follow(now, &mut self.session, is_retried),
            None => drop(self.session.take_prompt_news()),
        }
        self.with_requests(now, Requests::follow);
        if self.session.take_wants_lists() {
            self.actions.push(Action::Tell(ToExtension::Probe));
        }
        self.actions.extend(self.session.take_failure_lines().map(Action::Debug));
    }

    fn close_channel(&mut self) {
        if let Some(herdr) = &mut self.herdr {
            herdr.close_channel(&mut self.actions);
        }
    }

    fn with_requests(&mut self, now: Now, act: impl FnOnce(&mut Requests, Situation<'_>, &mut Vec<Action>)) {
        let Some(InHerdr { requests: Some(requests), recorder: Some(recorder), .. }) = &mut self.herdr else {
            return;
        };
        let situation = Situation {
            now: now.boot,
            record: recorder.record(),
            changes: &self.changes,
            is_running: self.session.is_running(),
            is_compacting: self.session.is_compacting(),
            has_background: self.session.has_background(),
            lines_read: self.lines_read,
            folder: &self.subject.cwd,
            launch: self.config.launch.as_ref(),
        };
        act(requests, situation, &mut self.actions);
        self.detail.queued = requests.queued();
        if self.handover.queued != self.detail.queued {
            self.handover.queued = self.detail.queued.clone();
            self.timers.set(Timer::Checkpoint, now.boot);
        }
    }

    fn poll_live(&mut self, now: Now, conditions: Conditions) {
        self.update_session(now);
        let status = TokensToWrite { changes: self.changes.totals(), ..self.session.status() };
        let ending = self.herdr.as_ref().and_then(|herdr| herdr.latest()?.ending);
        let is_dismissed = ending.is_some_and(|ending| Some(ending.number) <= conditions.dismissed_at);
        let native = Native::of(&self.session, &status, conditions.failures, is_dismissed);
        let beat_due = self.timers.take_due(Timer::Beat, now.boot);
        let current = Some((status.clone(), native.clone()));
        // The record is written before the tokens that tell of it, and new tokens wake the daemon anyway.
        if self.poll_record(now) && self.published == current {
            self.ask_daemon_to_look();
        }
        if self.published != current {
            if let Some(InHerdr { publisher, .. }) = &mut self.herdr {
                publisher.status_changed(now.boot, native);
            }
            self.published = current;
            self.timers.set(Timer::Checkpoint, now.boot);
        }
        if beat_due {
            self.beat(now.boot, conditions);
        }
        if self.herdr.is_some() {
            self.timers.pace_in_herdr(now.boot, self.config.tuning.beat, &status);
        } else {
            self.timers.pace_outside_herdr(now.boot, self.config.tuning.beat, &status);
        }

        self.poll_publisher(now, &status);
        self.poll_detail(now);
        let presence_due = self.timers.take_due(Timer::Presence, now.boot);
        // Where the bus has the list, the files still tell whether a delegate is getting on.
        let reads_on_beats = self.session.reads_presence() || self.session.has_delegates();
        if (presence_due && self.session.reads_presence()) || (beat_due && reads_on_beats) {
            self.actions.push(Action::ReadPresence { session_id: self.subject.session_id.clone() });
        }
        if self.session.has_delegates() && self.session.reads_presence() {
            self.timers.set_within(Timer::Presence, now.boot, PRESENCE_EVERY);
        }
        self.poll_checkpoint_and_phone(now.boot, conditions);
    }

    fn poll_publisher(&mut self, now: Now, status: &TokensToWrite) {
        if self.sidebar_on()
            && let Some(herdr) = &mut self.herdr
            && herdr.publish(now, self.config.boot, status, &mut self.actions)
        {
            self.timers.set(Timer::Checkpoint, now.boot);
        }
    }

    /// Says whether what was written can change the row.
    fn poll_record(&mut self, now: Now) -> bool {
        let herdr = self.herdr.as_mut();
        let written =
            herdr.and_then(|herdr| herdr.write_record(now.boot, &mut self.detail, &mut self.actions));
        if written.is_some() {
            self.timers.set(Timer::Checkpoint, now.boot);
        }
        written == Some(true)
    }

    fn end_record(&mut self, now: Now, stopper: Stopper) {
        let Some(InHerdr { recorder: Some(recorder), .. }) = &mut self.herdr else { return };
        match stopper {
            Stopper::User => recorder.user_left(now),
            Stopper::Other => recorder.interrupt(now),
        }
        self.actions.push(Action::StoreDetail(recorder.record().header.id, None));
        self.handover.record = None;
    }

    fn poll_detail(&mut self, now: Now) {
        let Some(record) = self.handover.record else { return };
        let Some(DetailWrite { detail, concerns_daemon }) = self.detail.poll(now, &self.session) else {
            return;
        };
        self.actions.push(Action::StoreDetail(record, Some(Box::new(detail))));
        if concerns_daemon {
            self.ask_daemon_to_look();
        }
    }

    fn ask_daemon_to_look(&mut self) {
        if let Some(pane) = self.publisher().and_then(Publisher::pane) {
            self.actions.push(Action::Refresh(pane.clone()));
        }
    }

    fn beat(&mut self, now: Boot, conditions: Conditions) {
        self.detail.beat();
        self.actions.push(Action::Tell(ToExtension::Probe));
        if conditions.sidebar_on
            && let Some(InHerdr { publisher, .. }) = &mut self.herdr
        {
            publisher.beat(now);
            self.actions.push(Action::CheckDaemon { through_herdr: publisher.is_guest() });
        }
    }

    /// A checkpoint precedes every phone message, so a replacement never sends that message again.
    fn poll_checkpoint_and_phone(&mut self, now: Boot, conditions: Conditions) {
        if !conditions.phone_on {
            self.phone.switch_off();
        }
        let message = self.phone.poll();
        let checkpoint_due = self.timers.take_due(Timer::Checkpoint, now);
        if checkpoint_due || message.is_some() {
            self.handover.seq = self.publisher().map(Publisher::native_seq);
            self.session.hand_over(&mut self.handover);
            // Once a checkpoint covers an edit, the extension never sends that edit again.
            if let Some(session) = self.handover.sessions.last()
                && let Some(log) = self.changes.take_unsaved()
            {
                self.actions.push(Action::StoreChangeLog(*session, log));
            }
            let state = Saving {
                handover: &self.handover,
                session: &self.session,
                phone: &self.phone,
                clock: self.clock,
                position: self
                    .herdr
                    .as_ref()
                    .and_then(InHerdr::latest)
                    .map_or(u64::MAX, |latest| latest.position),
            }
            .text();
            self.actions.push(Action::Tell(ToExtension::Checkpoint { lines: self.lines_read, state }));
        }
        if let Some(message) = message {
            let shown_name = self.publisher().and_then(Publisher::shown_name);
            let name = shown_name.or(self.detail.name()).cloned();
            self.actions.push(Action::Phone(message, Subject { name, ..self.subject.clone() }));
        }
    }

    fn watch_clock(&mut self, now: Now) {
        if let Some(step) = self.clock.step(now) {
            self.session.handle_clock_step(step);
            self.say_everything_again(now.boot);
        }
    }

    fn say_everything_again(&mut self, now: Boot) {
        if let Some(InHerdr { publisher, .. }) = &mut self.herdr {
            publisher.say_everything_again(now);
        }
    }

    fn publisher(&self) -> Option<&Publisher> {
        Some(&self.herdr.as_ref()?.publisher)
    }

    fn requests(&self) -> Option<&Requests> {
        self.herdr.as_ref()?.requests.as_ref()
    }

    fn sidebar_on(&self) -> bool {
        self.conditions.is_some_and(|conditions| conditions.sidebar_on)
    }
}
