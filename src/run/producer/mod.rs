//! The producer's loop: facts on standard input, notices on standard output.

mod outbox;
mod phone;
pub mod presence;
mod takeover;

use std::io::{self, Stdin};
use std::path::PathBuf;
use std::time::Duration;

use crate::delivery::TimeoutPolicy;
use crate::host::channel::{Heard, Server};
use crate::host::env::Env;
use crate::host::error::CommandResult;
use crate::host::herdr::Call;
use crate::host::state::guests::{self, OwnNote};
use crate::host::state::log::Log;
use crate::host::state::records::{self, OwnRecord};
use crate::host::state::{
    CHANGES, CLOCK, DETAILS, LOG, MODE, MOSHI, PREFERENCES, daemon_lock, marks, refresh,
};
use crate::host::{daemon_control, gentle_shell};
use crate::producer::{Action, Conditions, Config, Lane, Producer};
use crate::run::producer::outbox::Outbox;
use crate::run::producer::phone::PhoneLine;
use crate::run::producer::presence::{PresenceReader, Reading};
use crate::run::producer::takeover::{TakenOver, Takeover};
use crate::stored::record::Record;
use crate::sys::child::Child;
use crate::sys::lines::Lines;
use crate::sys::poll::{InFlight, Interest, Pollable, Poller, Ready};
use crate::sys::signals::{self, Cue, SignalPipe};
use crate::sys::{clock, file, process};
use crate::time::{Boot, Now, earliest, take_due};
use crate::wire::fact::{BadLine, Fact, MAX_LINE_BYTES};
use crate::wire::herdr::Request;

/// We share Pi's process group, and so its signals. This is Pi's time to say that it is quitting.
const AFTER_SIGNAL: Duration = Duration::from_secs(1);

/// For the last checkpoint to reach the extension.
const FLUSH_WITHIN: Duration = Duration::from_millis(50);

struct Driver<'a> {
    env: &'a Env,
    producer: Producer,
    conditions: Conditions,
    choices_stamp: Option<u64>,
    log: Log,
    own_binary: Option<PathBuf>,
    input: Option<(Stdin, Lines)>,
    outbox: Outbox,
    continued: SignalPipe,
    ending: SignalPipe,
    terminated_at: Option<Boot>,
    exit_by: Option<Boot>,
    calls: InFlight<Lane, Call>,
    revival: InFlight<(), Child>,
    revival_by_herdr: InFlight<(), Call>,
    note: OwnNote,
    record: OwnRecord,
    /// No more lines are read until this has ended.
    takeover: Option<Takeover>,
    channel: Server,
    presence: PresenceReader,
    phone: PhoneLine,
    /// An action was answered on the spot, so the producer has to be polled again.
    has_more_to_do: bool,
}

pub fn run(env: &Env) -> CommandResult {
    signals::survive_file_size_limit()?;
    let config = Config {
        tuning: env.tuning(),
        pane: env.pane(),
        terminal_session: process::own_terminal_session(),
        salt: u64::from_le_bytes(process::random()?),
        boot: records::this_boot(),
        clock_lead: env.state.file(CLOCK).load(),
        launch: gentle_shell::callers_launch(env),
    };
    let mut driver = Driver {
        env,
        producer: Producer::new(clock::now(), config),
        log: Log::new(env.state.path(LOG), "[gentle-herdr-state]", env.producer_verbosity()),
        conditions: Conditions::default(),
        choices_stamp: None,
        own_binary: std::env::current_exe().ok(),
        input: Some((io::stdin(), Lines::new(MAX_LINE_BYTES))),
        outbox: Outbox::new(),
        continued: SignalPipe::new(Cue::Continued)?,
        ending: SignalPipe::new(Cue::End)?,
        terminated_at: None,
        exit_by: None,
        calls: InFlight::default(),
        revival: InFlight::default(),
        revival_by_herdr: InFlight::default(),
        note: OwnNote::default(),
        record: OwnRecord::default(),
        takeover: None,
        channel: Server::default(),
        presence: PresenceReader::new(&env.current_pi_home()),
        phone: PhoneLine::new(env.terminal()),
        has_more_to_do: false,
    };
    driver.log.record_panics();
    let served = driver.serve();
    if let Err(error) = &served {
        driver.log.once(&format!("this Pi can no longer be followed: {error}"));
    }
    Ok(served?)
}

impl Driver<'_> {
    fn serve(&mut self) -> io::Result<()> {
        let mut poller = Poller::new()?;
        loop {
            let now = clock::now();
            let conditions = self.conditions();
            for action in self.producer.poll(now, conditions) {
                self.perform(now, action);
            }
            if self.exit_by.is_some_and(|by| by <= now.boot || self.outbox.is_empty()) {
                return Ok(());
            }
            let mut interest = Interest::default();
            match (&self.takeover, &self.input) {
                (Some(takeover), _) => takeover.interest(&mut interest),
                (None, Some((stdin, _))) => interest.readable(stdin),
                (None, None) => {}
            }
            self.outbox.interest(&mut interest);
            self.continued.interest(&mut interest);
            self.ending.interest(&mut interest);
            self.calls.interest(&mut interest);
            self.revival.interest(&mut interest);
            self.revival_by_herdr.interest(&mut interest);
            self.channel.interest(&mut interest);
            self.presence.interest(&mut interest);
            self.phone.interest(&mut interest);
            interest.until(self.wake_at(now));
            let ready = poller.wait(interest)?;
            self.has_more_to_do = false;
            self.feed(clock::now(), &ready);
        }
    }

    fn wake_at(&self, now: Now) -> Option<Boot> {
        if self.exit_by.is_some() {
            self.exit_by
        } else if self.takeover.is_some() {
            None
        } else if self.has_more_to_do {
            Some(now.boot)
        } else {
            earliest([self.terminated_at, self.producer.deadline(now)])
        }
    }

    /// This runs on every turn, so the user's choices are read again only when one of their files has changed.
    fn conditions(&mut self) -> Conditions {
        let state = &self.env.state;
        let stamp = Some(file::stamp([MODE, MOSHI, PREFERENCES].map(|kind| state.path(kind))));
        if std::mem::replace(&mut self.choices_stamp, stamp) != stamp {
            self.conditions.sidebar_on = state.mode().is_on();
            self.conditions.phone_on = state.moshi().enabled;
            self.conditions.failures = state.preferences().failures;
        }
        let failed_record = self.producer.record_id().filter(|_| self.producer.has_failed());
        Conditions {
            dismissed_at: failed_record.and_then(|record| marks::dismissed_at(state, record)),
            server: file::stamp([&self.env.herdr.socket]),
            moves: refresh::stamp_of_moves(state),
            ..self.conditions
        }
    }

    fn feed(&mut self, now: Now, ready: &Ready) {
        if self.continued.raised(ready) {
            self.producer.handle_continued(now);
        }
        if self.ending.raised(ready) {
            self.producer.handle_signal();
            self.terminated_at.get_or_insert(now.boot + AFTER_SIGNAL);
        }
        self.read_input(now, ready);
        self.read_channel(now, ready);
        if self.takeover.is_none() && take_due(&mut self.terminated_at, now.boot) {
            self.producer.handle_terminated(now);
        }
        for (lane, outcome) in self.calls.advance(ready, now.boot) {
            if let Err(failure) = &outcome {
                self.log.once(&failure.to_string());
                self.log.debug(|| format!("{lane:?}: {failure}"));
            }
            self.producer.handle_reply(now, lane, outcome);
        }
        self.revival.advance(ready, now.boot);
        self.revival_by_herdr.advance(ready, now.boot);
        if let Some(Reading(presence)) = self.presence.advance(ready, now.boot) {
            self.producer.handle_presence(now, presence.as_ref());
        }
        self.outbox.advance(ready);
        if self.phone.advance(self.env, ready, now.boot, &self.outbox) {
            self.producer.handle_phone_sent();
        }
    }

    fn read_input(&mut self, now: Now, ready: &Ready) {
        let Some((stdin, lines)) = &mut self.input else { return };
        let mut is_open = true;
        if let Some(takeover) = &mut self.takeover {
            let Some(TakenOver { record, lock }) = takeover.advance(ready, now.boot) else { return };
            (self.takeover, self.record) = (None, OwnRecord::holding(lock));
            hand_over_files(self.env, &mut self.producer, now, record);
        } else if ready.has(stdin) {
            is_open = lines.fill(&*stdin).unwrap_or(false);
        } else {
            return;
        }
        if let Some(record) = self.producer.record_id() {
            self.producer.handle_marks(file::stamp([marks::of_record(&self.env.state, record).path]));
        }
        while let Some(line) = lines.next_line() {
            self.producer.handle_line(now, line.map_err(|_| BadLine::TooLong).and_then(Fact::parse));
            match self.producer.wanted_files() {
                Some((_, Some(wanted))) => {
                    self.record = OwnRecord::default();
                    self.takeover = Some(Takeover::begin(self.env, now.boot, wanted));
                    return;
                }
                Some((_, None)) => hand_over_files(self.env, &mut self.producer, now, None),
                None => {}
            }
        }
        if !is_open {
            self.input = None;
            self.producer.handle_end_of_input(now);
        }
    }

    fn read_channel(&mut self, now: Now, ready: &Ready) {
        for heard in self.channel.advance(ready, now.boot) {
            match heard {
                Heard::Request(caller, request) => self.producer.handle_request(now, caller, request),
                Heard::HangUp(caller) => self.producer.handle_hang_up(caller),
                Heard::Broken(error) => {
                    self.log.once(&format!("this Pi takes no more prompts from `send`: {error}"))
                }
            }
        }
    }

    fn perform(&mut self, now: Now, action: Action) {
        match action {
            Action::Herdr(lane, request) => {
                self.calls.push(lane, self.env.herdr.call_as(request, TimeoutPolicy::Lane))
            }
            Action::Refresh(pane) => {
                if let Err(error) = refresh::request_pane(&self.env.state, &pane) {
                    self.log.once(&format!("cannot request refresh: {error}"));
                }
            }
            Action::CheckDaemon { through_herdr } => {
                let is_reviving = !self.revival.is_empty() || !self.revival_by_herdr.is_empty();
                if is_reviving || !daemon_lock::was_killed(self.env) {
                    return;
                }
                if through_herdr {
                    self.revival_by_herdr
                        .push((), self.env.herdr.call_as(Request::RunAction("refresh"), TimeoutPolicy::Lane));
                } else if let Some(binary) = &self.own_binary {
                    let mut command = daemon_control::command(self.env, binary);
                    self.revival.push((), Child::spawn(&mut command, daemon_lock::START_WITHIN * 2, 4096));
                }
            }
            Action::AskIfEnded(session) => {
                self.producer.handle_session_ended(now, guests::has_ended(&self.env.state, session));
                self.has_more_to_do = true;
            }
            Action::KeepNote(session, note) => {
                if let Err(error) = self.note.keep(&self.env.state, session, note.as_ref()) {
                    self.log.once(&format!("cannot leave a note in the state folder: {error}"));
                }
            }
            Action::StoreChangeLog(session, log) => {
                if let Err(error) = self.env.state.file(CHANGES).json_entry(session).store(&log) {
                    self.log.once(&format!(
                        "the counts of changed lines will not survive /reload: {}",
                        error.message
                    ));
                }
            }
            Action::RaiseClockLead(lead) => {
                // Another producer may have seen a greater lead meanwhile, and that stays.
                let stored = self.env.state.file(CLOCK);
                if lead.replaces(stored.load())
                    && let Err(error) = stored.store(&lead)
                {
                    self.log.once(&error.message);
                }
            }
            Action::Record(write) => {
                if let Err(error) = self.record.write(&self.env.state, &write) {
                    self.log.once(&format!(
                        "cannot keep this session's record, so the inbox goes by its tokens: {error}"
                    ));
                    self.producer.handle_record_failed(now);
                }
            }
            Action::StoreDetail(record, detail) => {
                let stored = self.env.state.file(DETAILS).json_entry(record);
                if let Err(error) = detail.map_or_else(|| stored.remove(), |detail| stored.store(&detail)) {
                    self.log.once(&format!("the board will have less to show: {}", error.message));
                }
            }
            Action::Listen(address) => {
                if let Err(error) = self.channel.listen(&self.env.herdr.channel_folder(), address) {
                    self.log.once(&format!("this Pi can take no prompts from `send`: {error}"));
                }
            }
            Action::Reply(caller, reply) => {
                if reply.is_last() {
                    self.outbox.withdraw(caller);
                }
                self.channel.reply(now.boot, caller, &reply);
            }
            Action::Tell(notice) => self.outbox.push(notice),
            Action::ReadPresence { session_id } => {
                if let Some(Reading(presence)) = self.presence.read(&session_id) {
                    self.producer.handle_presence(now, presence.as_ref());
                    self.has_more_to_do = true;
                }
            }
            Action::Phone(message, subject) => self.phone.push(message, subject),
            Action::Log(reason) => self.log.once(&reason),
            Action::Debug(line) => self.log.debug(|| line.to_owned()),
            Action::Exit => self.exit_by = self.exit_by.or(Some(now.boot + FLUSH_WITHIN)),
        }
    }
}

fn hand_over_files(env: &Env, producer: &mut Producer, now: Now, record: Option<Record>) {
    let changes =
        producer.wanted_files().and_then(|(session, _)| env.state.file(CHANGES).json_entry(session).load());
    producer.handle_stored(now, changes, record);
}
