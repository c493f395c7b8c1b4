//! The real producer and daemon, wired to the model Herdr in memory. Time jumps to the next
//! deadline, and a core is polled only when it has input or has asked to be.

mod channel;
mod commands;
mod disk;
mod requests;

use std::collections::BTreeMap;
use std::time::Duration;

use gentle_status::daemon::{self, Conditions, Daemon, GitOutcome, RequestId};
use gentle_status::delivery::AnswerTimes;
use gentle_status::producer::{self, Lane, Producer, Tuning};
use gentle_status::stored::activity::Change;
use gentle_status::stored::changes::ChangeLog;
use gentle_status::stored::clock::ClockLead;
use gentle_status::stored::detail::Detail;
use gentle_status::stored::ledger::Ledger;
use gentle_status::stored::mark::{Mark, record_file_name};
use gentle_status::stored::notices::Announced;
use gentle_status::stored::preferences::Failures;
use gentle_status::stored::record::RecordId;
use gentle_status::stored::refresh::Refresh;
use gentle_status::stored::settings::Settings;
use gentle_status::stored::timeline::TimelineEntry;
use gentle_status::time::{Boot, Now, Wall, earliest};
use gentle_status::token::SessionHash;
use gentle_status::token::cell::Unwired;
use gentle_status::wire::fact::{Fact, IdHash};
use gentle_status::wire::herdr::{self, Event, HerdrError, HerdrResult, PaneId};
use gentle_status::wire::moshi::Message;
use gentle_status::wire::presence::Presence;
use gentle_status::wire::to_extension::ToExtension;
use rig::facts::{bare, shutdown, start, with};
use rig::model::Model;
use rig::model::events::Subscriber;
use rig::model::release::Release;
use rig::world::row_of;
use serde_json::{Value, json};

pub use crate::sim::channel::Extension;
use crate::sim::disk::StoredRecord;
use crate::sim::requests::{Attempt, Call, Process};

const HOP: Duration = Duration::from_micros(500);
const HOOK: Duration = Duration::from_millis(5);
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Arrives,
    /// Never carried out. Its connection ends with no answer.
    Lost,
    /// Answered `ok`, and not carried out.
    Ignored,
    Refused,
    /// Carried out after this long, whether or not the sender still waits.
    Late(Duration),
}

/// The numbers tell a process from its replacement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sender {
    Daemon(u32, RequestId),
    Pi(usize, u32, Lane),
}

pub struct Sent {
    pub by: Sender,
    pub at: Boot,
    pub method: &'static str,
    pub params: Value,
}

enum Arrival {
    Request { attempt: Attempt, sent: Sent, server: u64 },
    Reply(Attempt, Option<HerdrResult>),
    Refresh(PaneId),
}

/// A Pi and what its extension remembers.
#[derive(Default)]
pub struct Pi {
    pub key: usize,
    pub idle: Option<bool>,
    pub presence: Option<Presence>,
    pub phone: Vec<Message>,
    /// Every change of the row, in order.
    pub rows: Vec<String>,
    pub stopped: bool,
    pub extension: Extension,
    pub log: Vec<String>,
    pub daemon_checks: usize,
    pub detail: Option<(RecordId, Detail)>,
    pub detail_writes: usize,
    /// The lists that its extensions send again when they are asked.
    pub lists: Vec<Value>,
    pub change_logs: Vec<(SessionHash, ChangeLog)>,
    /// The session of its terminal, which for the pane's own terminal is the pane's key.
    terminal: Option<u32>,
    inherited_id: String,
    producer: Option<Producer>,
    life: u32,
    has_input: bool,
    wakes_at: Option<Boot>,
    opening: Value,
    checkpoint: Option<String>,
    written: u64,
    uncovered: Vec<(u64, Value)>,
    evidence: Vec<Value>,
    unread: Vec<(Lane, HerdrResult)>,
}

pub struct Sim {
    pub now: Now,
    pub herdr: Model,
    pub pis: Vec<Pi>,
    pub fate: Box<dyn FnMut(&Sent) -> Fate>,
    /// Each request that a core made, once, however many copies of it were sent.
    pub sent: Vec<Sent>,
    /// Every connection is slow to open, so a request that may be doubled is sent again.
    pub resends: bool,
    /// A request that the socket does not answer can be tried through Herdr's command.
    pub has_herdr_command: bool,
    pub refuses_subscriptions: bool,
    pub tuning: Tuning,
    pub conditions: Conditions,
    pub phone_on: bool,
    pub narrates: bool,
    pub is_disk_full: bool,
    pub is_notifier_offline: bool,
    pub clock_lead: Option<ClockLead>,
    pub ledger: Ledger,
    pub interruptions_recorded: usize,
    pub timeline: Vec<TimelineEntry>,
    pub records: Vec<StoredRecord>,
    /// How many more are in the folder, of sessions that no pane has.
    old_records: usize,
    pub marks: Vec<Mark>,
    pub activity: Vec<Change>,
    pub daemon_log: Vec<String>,
    pub settings: Settings,
    pub announced: Announced,
    pub notices: Vec<(Boot, gentle_status::notice::Notice)>,
    /// The guests' notes, each with the Pi and the producer that hold its lock.
    notes: Vec<(SessionHash, usize, u32)>,
    daemon: Option<Daemon>,
    daemon_life: u32,
    daemon_has_input: bool,
    subscriber: Option<Subscriber>,
    tick_at: Option<Boot>,
    server: u64,
    moves: u64,
    queue: BTreeMap<(Boot, u64), Arrival>,
    calls: BTreeMap<u64, Call>,
    answer_times: BTreeMap<Process, AnswerTimes>,
    serial: u64,
}

impl Sim {
    /// A Herdr with the focus on a plain shell, and a daemon.
    pub fn new() -> Sim {
        let mut sim = Sim {
            now: Now { wall: Wall(1_800_000_000_000), boot: Boot(1_000_000_000) },
            herdr: Model::default(),
            pis: Vec::new(),
            fate: Box::new(|_| Fate::Arrives),
            sent: Vec::new(),
            resends: false,
            has_herdr_command: false,
            refuses_subscriptions: false,
            tuning: Tuning::default(),
            conditions: Conditions { sidebar_on: true, unwired: Unwired::ALL, ..Conditions::default() },
            phone_on: true,
            narrates: false,
            is_disk_full: false,
            is_notifier_offline: false,
            clock_lead: None,
            ledger: Ledger::new(),
            interruptions_recorded: 0,
            timeline: Vec::new(),
            records: Vec::new(),
            old_records: 0,
            marks: Vec::new(),
            activity: Vec::new(),
            daemon_log: Vec::new(),
            settings: Settings::default(),
            announced: Announced::default(),
            notices: Vec::new(),
            notes: Vec::new(),
            daemon: None,
            daemon_life: 0,
            daemon_has_input: false,
            subscriber: None,
            tick_at: None,
            server: 0,
            moves: 0,
            queue: BTreeMap::new(),
            calls: BTreeMap::new(),
            answer_times: BTreeMap::new(),
            serial: 0,
        };
        sim.add_pane();
        sim.start_daemon();
        sim
    }

    /// With one Pi, whose session is `s`.
    pub fn open() -> Sim {
        let mut sim = Sim::new();
        sim.add_pi(start("s", "startup"));
        sim.pass_ms(1500);
        sim
    }

    pub fn keeping_failures_quiet() -> Sim {
        let mut sim = Sim::open();
        sim.conditions.preferences.failures = Failures::Quiet;
        sim
    }

    pub fn after(facts: impl IntoIterator<Item = Value>) -> Sim {
        let mut sim = Sim::open();
        sim.play(facts);
        sim
    }

    /// The text never comes from a product type's `Debug`, so the narrations of two builds can be compared.
    pub fn narrate(&self, what: impl FnOnce() -> String) {
        if self.narrates {
            println!("{:.4} {}", self.now.boot.0 as f64 / 1e6, what());
        }
    }

    pub fn add_pane(&mut self) -> usize {
        let workspace = self.herdr.add_workspace("project");
        let key = self.herdr.add_pane(&workspace, "/home/user/project");
        self.herdr.pane_mut(key).processes = json!({ "shell_pid": key });
        key
    }

    pub fn add_pi(&mut self, opening: Value) -> usize {
        let key = self.add_pane();
        self.pis.push(Pi { key, terminal: Some(key as u32), ..Pi::default() });
        self.relaunch(self.pis.len() - 1, opening);
        self.pis.len() - 1
    }

    /// A Pi that has the variables of a pane and a terminal of its own. In a PID namespace it knows of none.
    pub fn add_wrapped_pi(&mut self, key: usize, terminal: Option<u32>, opening: Value) -> usize {
        let inherited_id = self.herdr.pane(key).id.clone();
        self.pis.push(Pi { key, terminal, inherited_id, opening, ..Pi::default() });
        self.start_producer(self.pis.len() - 1);
        self.pis.len() - 1
    }

    /// A new Pi process in the same pane.
    pub fn relaunch(&mut self, pi: usize, opening: Value) {
        let key = self.pis[pi].key;
        self.herdr.detect(key, None);
        self.herdr.detect(key, Some("pi"));
        self.relaunch_unseen(pi, opening);
    }

    /// It follows the last one so soon that Herdr sees no gap.
    pub fn relaunch_unseen(&mut self, pi: usize, opening: Value) {
        let key = self.pis[pi].key;
        let it = &mut self.pis[pi];
        (it.inherited_id, it.opening) = (self.herdr.pane(key).id.clone(), opening);
        (it.checkpoint, it.uncovered, it.stopped) = (None, Vec::new(), false);
        it.lists.clear();
        self.start_producer(pi);
    }

    /// `/new`, `/reload` and the like.
    pub fn switch(&mut self, pi: usize, opening: Value) {
        self.tell(pi, shutdown(opening["reason"].as_str().unwrap()));
        self.pass_ms(5);
        let it = &mut self.pis[pi];
        let predecessor = it.checkpoint.take().map_or(it.opening["predecessor"].take(), Value::from);
        it.opening = with(opening, json!({ "predecessor": predecessor }));
        it.uncovered.clear();
        it.lists.clear();
        self.start_producer(pi);
    }

    /// How many of Pi's own edits no producer has stored yet.
    pub fn uncovered_edits(&self, pi: usize) -> usize {
        self.pis[pi].uncovered.iter().filter(|(_, fact)| fact["type"] == "edit").count()
    }

    /// Pi has gone, and its producer has a moment to notice.
    pub fn end_input(&mut self, pi: usize) {
        if let Some(producer) = &mut self.pis[pi].producer {
            producer.handle_end_of_input(self.now);
        }
        self.pis[pi].has_input = true;
        self.pass_ms(1);
    }

    pub fn focus_shell(&mut self) -> &mut Sim {
        self.herdr.answer("pane.focus", &json!({ "pane_id": "w1:p1" }), 0).unwrap();
        self
    }

    /// Whether a producer has heard all that this Pi has said.
    pub fn has_told_all(&self, pi: usize) -> bool {
        self.pis[pi].uncovered.iter().all(|(number, _)| *number != u64::MAX)
    }

    pub fn kill_producer(&mut self, pi: usize) {
        self.pis[pi].producer = None;
    }

    /// Pi and its producer die with no word, and the pane's shell is left.
    pub fn crash(&mut self, pi: usize) {
        self.narrate(|| format!("Pi {pi} crashes"));
        self.kill_producer(pi);
        self.herdr.detect(self.pis[pi].key, None);
    }

    fn start_producer(&mut self, pi: usize) {
        self.narrate(|| format!("Pi {pi} starts a producer"));
        self.serial += 1;
        let it = &mut self.pis[pi];
        let (pane, terminal_session) = (PaneId::parse(&it.inherited_id), it.terminal);
        it.producer = Some(Producer::new(
            self.now,
            producer::Config {
                tuning: self.tuning,
                pane,
                terminal_session,
                salt: self.serial.wrapping_mul(0x9e37_79b9_7f4a_7c15),
                boot: disk::boot(),
                clock_lead: self.clock_lead,
                launch: None,
            },
        ));
        it.extension.forget_producer();
        (it.life, it.written, it.unread) = (it.life + 1, 0, Vec::new());
        it.write(self.now, &with(it.opening.clone(), json!({ "checkpoint": it.checkpoint })));
        let wanted = it.producer.as_ref().unwrap().wanted_files();
        if let Some((session, wanted)) = wanted {
            let record = wanted.and_then(|wanted| self.take_up_record(pi, &wanted));
            let it = &mut self.pis[pi];
            let log = it.change_logs.iter().find(|(of, _)| *of == session).map(|(_, log)| log.clone());
            it.producer.as_mut().unwrap().handle_stored(self.now, log, record);
        }
        let it = &mut self.pis[pi];
        let uncovered = std::mem::take(&mut it.uncovered);
        it.uncovered = uncovered.into_iter().map(|(_, fact)| (it.write(self.now, &fact), fact)).collect();
        for fact in [it.lists.clone(), it.evidence.clone(), vec![bare("ready")]].iter().flatten() {
            it.write(self.now, fact);
        }
    }

    pub fn revive_producers(&mut self) {
        let dead: Vec<usize> = (0..self.pis.len()).filter(|pi| self.pis[*pi].producer.is_none()).collect();
        dead.into_iter().for_each(|pi| self.start_producer(pi));
    }

    pub fn revive_daemon(&mut self) {
        if self.daemon.is_none() {
            self.start_daemon();
        }
    }

    /// Ctrl+Z, or `fg`.
    pub fn set_stopped(&mut self, pi: usize, stopped: bool) {
        let it = &mut self.pis[pi];
        let is_seen = !stopped || self.herdr.release == Release::V0_9;
        self.herdr.detect(it.key, is_seen.then_some("pi"));
        (it.stopped, it.has_input) = (stopped, true);
        it.producer.iter_mut().filter(|_| !stopped).for_each(|producer| producer.handle_continued(self.now));
    }

    pub fn kill_daemon(&mut self) {
        (self.daemon, self.subscriber) = (None, None);
    }

    pub fn start_daemon(&mut self) {
        self.kill_daemon();
        let (conditions, config) = (self.conditions.clone(), daemon::Config::default());
        self.daemon = Some(Daemon::new(config, conditions, self.ledger.clone(), self.timeline.clone()));
        (self.daemon_life, self.daemon_has_input) = (self.daemon_life + 1, true);
    }

    pub fn hand_off(&mut self) {
        self.herdr.hand_off();
        self.server += 1;
        self.hang_up();
    }

    pub fn hang_up(&mut self) {
        if let (Some(_), Some(daemon)) = (self.subscriber.take(), &mut self.daemon) {
            daemon.handle_event(self.now, Err(HerdrError::NoReply("closed".to_owned())));
            self.daemon_has_input = true;
        }
    }

    /// A request from the user, or from another plugin.
    pub fn ask_about(&mut self, pi: usize, method: &str, params: Value) {
        let params = with(params, json!({ "pane_id": self.pane(pi).id }));
        self.herdr.answer(method, &params, self.now.boot.0 / 1000).unwrap();
    }

    pub fn suspend(&mut self, span: Duration) {
        self.now = Now { wall: self.now.wall + span, boot: self.now.boot + span };
    }

    pub fn step_clock(&mut self, millis: i64) {
        self.now.wall.0 = self.now.wall.0.saturating_add_signed(millis);
    }

    pub fn tell(&mut self, pi: usize, fact: Value) {
        self.narrate(|| format!("Pi {pi} says {fact}"));
        let it = &mut self.pis[pi];
        if let Some(producer) = &mut it.producer {
            let mark = self
                .marks
                .iter()
                .find(|mark| Some(mark.subject.file_name()) == producer.record_id().map(record_file_name));
            producer.handle_marks(IdHash::of(&format!("{mark:?}")).number());
        }
        let number = it.write(self.now, &fact);
        if fact["type"] == "change" { it.evidence.push(fact) } else { it.uncovered.push((number, fact)) }
    }

    pub fn tell_all(&mut self, pi: usize, facts: impl IntoIterator<Item = Value>) {
        facts.into_iter().for_each(|fact| self.tell(pi, fact));
    }

    /// Tells the first Pi each fact, and lets it be drawn.
    pub fn play(&mut self, facts: impl IntoIterator<Item = Value>) -> &mut Sim {
        for fact in facts {
            self.tell(0, fact);
            self.pass_ms(300);
        }
        self
    }

    pub fn pass_secs(&mut self, seconds: u64) -> &mut Sim {
        self.pass_ms(seconds * 1000)
    }

    pub fn pass_ms(&mut self, millis: u64) -> &mut Sim {
        let end = self.now.boot + Duration::from_millis(millis);
        let mut turns_at_this_instant = 0;
        loop {
            self.turn();
            let next = self.next_wake().unwrap_or(end).clamp(self.now.boot, end);
            if self.now.boot == end && self.next_wake().is_none_or(|at| at > end) {
                return self;
            }
            turns_at_this_instant = if next == self.now.boot { turns_at_this_instant + 1 } else { 0 };
            assert!(turns_at_this_instant < 1000, "a core asks to be polled again and again");
            self.now =
                Now { wall: Wall(self.now.wall.0 + next.0 / 1000 - self.now.boot.0 / 1000), boot: next };
        }
    }

    pub fn pane(&self, pi: usize) -> &rig::model::Pane {
        self.herdr.pane(self.pis[pi].key)
    }

    pub fn row(&self) -> String {
        row_of(self.pane(0).tokens())
    }

    /// The first Pi's rows so far.
    pub fn rows(&self) -> String {
        self.pis[0].rows.join(", ")
    }

    /// The first Pi's tokens in short, such as `n=2 principal roles=explorer`.
    pub fn tokens(&self) -> String {
        self.tokens_of(0)
    }

    pub fn tokens_of(&self, pi: usize) -> String {
        let pane = self.pane(pi);
        let middle = |name: &str| {
            pane.token(name)
                .map(|value| value.split_once(':').unwrap().1.rsplit_once(':').map_or("", |it| it.0))
        };
        let marks = ["orchestrating", "principal", "done", "ask", "review", "error"];
        let marks = marks.into_iter().filter(|name| pane.token(&format!("gentle_{name}_v1")).is_some());
        let values = [
            ("pending", middle("gentle_pending_v1")),
            ("roles", pane.token("gentle_roles_v1")),
            ("names", pane.token("gentle_names_v1")),
        ];
        let valued = |(name, value): (&str, Option<&str>)| Some(format!("{name}={}", value?));
        let all = valued(("n", middle("gentle_work_v1")))
            .into_iter()
            .chain(marks.map(|it| it.replace("orchestrating", "root")));
        all.chain(values.into_iter().filter_map(valued)).collect::<Vec<_>>().join(" ")
    }

    /// Every native state that was reported, as `state/message`.
    pub fn natives(&self) -> String {
        let states = self.sent.iter().filter(|sent| sent.method == "pane.report_agent");
        let short = |sent: &Sent| {
            ["state", "message"]
                .iter()
                .filter_map(|key| sent.params[key].as_str()?.split(':').next())
                .collect::<Vec<_>>()
                .join("/")
        };
        states.map(short).collect::<Vec<_>>().join(" ")
    }

    /// The first Pi's phone messages, by kind.
    pub fn phone(&self) -> String {
        let messages = self.pis[0].phone.iter().filter(|message| **message != Message::Carrier);
        messages.map(kind_of).collect::<Vec<_>>().join(" ")
    }

    /// The methods that the daemon, or else the producers, have called since this was last asked.
    pub fn take_calls(&mut self, daemons: bool) -> Vec<&'static str> {
        self.sent
            .drain(..)
            .filter(|sent| matches!(sent.by, Sender::Daemon(..)) == daemons)
            .map(|sent| sent.method)
            .collect()
    }

    fn next_wake(&self) -> Option<Boot> {
        let running = self.pis.iter().filter(|pi| pi.producer.is_some() && !pi.stopped);
        let pis = running.map(|pi| if pi.has_input { Some(self.now.boot) } else { pi.wakes_at });
        let daemon = self
            .daemon
            .as_ref()
            .and_then(|it| if self.daemon_has_input { Some(self.now.boot) } else { it.deadline() });
        let expiry = self.herdr.next_expiry().map(|ms| Boot(ms * 1000));
        let arrival = self.queue.keys().next().map(|(at, _)| *at);
        earliest(pis.chain([daemon, expiry, self.tick_at, arrival, self.next_call_deadline()]))
    }

    fn turn(&mut self) {
        let now = self.now.boot;
        self.herdr.expire(now.0 / 1000);
        while let Some(entry) = self.queue.first_entry().filter(|entry| entry.key().0 <= now) {
            let arrival = entry.remove();
            self.deliver(arrival);
        }
        self.advance_calls();
        self.moves += self.herdr.hookable.iter().filter(|(kind, _)| *kind == "pane.moved").count() as u64;
        for (_, data) in std::mem::take(&mut self.herdr.hookable)
            .into_iter()
            .filter(|(kind, _)| kind.starts_with("pane.agent_"))
        {
            self.post(HOOK, Arrival::Refresh(PaneId::parse(data["pane_id"].as_str().unwrap()).unwrap()));
        }
        if self.subscriber.as_ref().is_some_and(|it| self.herdr.history.has_outrun(it)) {
            self.hang_up();
        }
        if self.tick_at.take_if(|at| *at <= now).is_some()
            && let (Some(subscriber), Some(daemon)) = (&mut self.subscriber, &mut self.daemon)
        {
            for line in self.herdr.history.tick(subscriber) {
                daemon.handle_event(self.now, Event::parse(line.to_string().as_bytes()));
                self.daemon_has_input = true;
            }
        }
        (0..self.pis.len()).for_each(|pi| self.run_producer(pi));
        self.run_daemon();
        if self.tick_at.is_none()
            && self.subscriber.as_ref().is_some_and(|it| self.herdr.history.has_more_for(it))
        {
            self.tick_at = Some(now + TICK);
        }
        for pi in &mut self.pis {
            let pane = self.herdr.pane(pi.key);
            let row = row_of(pane.tokens());
            assert!(
                pane.tokens().filter(|(name, _)| name.starts_with("gentle_title_")).count() <= 1,
                "two words: {row}"
            );
            if pi.rows.last().map_or("", String::as_str) != row {
                pi.rows.push(row);
            }
        }
    }

    fn post(&mut self, after: Duration, arrival: Arrival) {
        self.serial += 1;
        self.queue.insert((self.now.boot + after, self.serial), arrival);
    }

    fn deliver(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::Request { attempt, sent, server } => self.answer_request(attempt, &sent, server),
            Arrival::Reply(attempt, outcome) => self.take_reply(attempt, outcome),
            Arrival::Refresh(pane) => {
                self.daemon
                    .iter_mut()
                    .for_each(|daemon| daemon.handle_refresh(Refresh::Panes(vec![pane.clone()])));
                self.daemon_has_input = true;
            }
        }
    }

    fn run_producer(&mut self, pi: usize) {
        let (now, it) = (self.now, &mut self.pis[pi]);
        let due = !it.stopped
            && (std::mem::take(&mut it.has_input) || it.wakes_at.is_some_and(|at| at <= now.boot));
        let Some(producer) = it.producer.as_mut().filter(|_| due) else { return };
        it.unread.drain(..).for_each(|(lane, outcome)| producer.handle_reply(now, lane, outcome));
        let conditions = producer::Conditions {
            failures: self.conditions.preferences.failures,
            sidebar_on: self.conditions.sidebar_on,
            phone_on: self.phone_on,
            dismissed_at: self.marks.iter().find_map(|mark| mark.dismisses(producer.record_id()?)),
            server: self.server,
            moves: self.moves,
        };
        let actions = producer.poll(now, conditions);
        it.wakes_at = producer.deadline(now);
        for action in actions {
            let it = &mut self.pis[pi];
            match action {
                producer::Action::Herdr(lane, request) => {
                    self.send(Sender::Pi(pi, self.pis[pi].life, lane), request)
                }
                producer::Action::Refresh(pane) => self.post(Duration::ZERO, Arrival::Refresh(pane)),
                producer::Action::Tell(ToExtension::Checkpoint { lines, state }) => {
                    it.checkpoint = Some(state);
                    it.uncovered.retain(|(number, _)| *number > lines);
                }
                producer::Action::Record(write) => {
                    if !self.write_record(pi, write) {
                        let it = &mut self.pis[pi];
                        it.producer.as_mut().unwrap().handle_record_failed(now);
                        it.wakes_at = it.producer.as_ref().unwrap().deadline(now);
                    }
                }
                producer::Action::StoreDetail(..) if self.is_disk_full => {}
                producer::Action::StoreDetail(record, detail) => {
                    it.detail = detail.map(|detail| (record, *detail));
                    it.detail_writes += 1;
                }
                producer::Action::StoreChangeLog(session, log) => {
                    it.change_logs.retain(|(other, _)| *other != session);
                    it.change_logs.push((session, log));
                }
                producer::Action::Tell(ToExtension::Probe) => {
                    for list in it.lists.clone() {
                        self.tell(pi, list);
                    }
                    self.tell(pi, json!({ "type": "host", "idle": self.pis[pi].idle }))
                }
                producer::Action::ReadPresence { .. } => {
                    it.producer.as_mut().unwrap().handle_presence(now, it.presence.as_ref());
                    it.has_input = true;
                }
                producer::Action::Phone(message, _) => {
                    let kind = kind_of(&message);
                    it.phone.push(message);
                    it.producer.as_mut().unwrap().handle_phone_sent();
                    it.has_input = true;
                    self.narrate(|| format!("Pi {pi} tells the phone: {kind}"));
                }
                producer::Action::Exit => it.producer = None,
                producer::Action::Log(line) => {
                    assert!(!line.contains("from the extension"), "{line}");
                    it.log.push(line);
                }
                producer::Action::Debug(line) => it.log.push(line.to_owned()),
                producer::Action::CheckDaemon { .. } => it.daemon_checks += 1,
                producer::Action::RaiseClockLead(lead) => {
                    if !self.is_disk_full && lead.replaces(self.clock_lead) {
                        self.clock_lead = Some(lead);
                    }
                }
                producer::Action::KeepNote(session, note) => {
                    self.notes.retain(|(noted, ..)| *noted != session);
                    self.notes.extend(note.map(|_| (session, pi, it.life)));
                }
                producer::Action::AskIfEnded(session) => {
                    let ended = self.notes.iter().any(|(noted, holder, life)| {
                        let holder = &self.pis[*holder];
                        *noted == session && (holder.producer.is_none() || holder.life != *life)
                    });
                    self.pis[pi].producer.as_mut().unwrap().handle_session_ended(now, ended);
                    self.pis[pi].has_input = true;
                }
                producer::Action::Tell(ToExtension::Hello { .. }) => {}
                producer::Action::Tell(request) => self.give_to_extension(pi, request),
                producer::Action::Listen(address) => it.extension.address = address,
                producer::Action::Reply(caller, reply) => it.extension.replies.push((caller, reply)),
            }
        }
    }

    fn run_daemon(&mut self) {
        let (now, has_input) = (self.now, std::mem::take(&mut self.daemon_has_input));
        let Some(daemon) =
            self.daemon.as_mut().filter(|it| has_input || it.deadline().is_some_and(|at| at <= now.boot))
        else {
            return;
        };
        for action in daemon.poll(now) {
            let daemon = self.daemon.as_mut().unwrap();
            match action {
                daemon::Action::Herdr(ticket, request) => {
                    self.send(Sender::Daemon(self.daemon_life, ticket), request)
                }
                daemon::Action::Subscribe if self.refuses_subscriptions => {
                    daemon.handle_event(now, Err(HerdrError::NoReply("closed".to_owned())));
                }
                daemon::Action::Subscribe => {
                    let request: Value = serde_json::from_slice(&herdr::subscribe_line()).unwrap();
                    self.subscriber =
                        Some(self.herdr.history.subscribe(&request["params"], self.herdr.release));
                    daemon.handle_event(now, Ok(Event::Subscribed));
                }
                daemon::Action::Git { folder, .. } => daemon.handle_git(
                    now,
                    &folder,
                    GitOutcome::Exited { stdout: Vec::new(), stderr: Vec::new() },
                ),
                daemon::Action::Stamp { folder, .. } => daemon.handle_stamp(now, &folder, Some(0)),
                daemon::Action::FindLivingPi { pane, shell_pid } => {
                    let lives = self.pis.iter().any(|pi| {
                        Some(pi.key as u32) == shell_pid
                            && (pi.stopped || self.herdr.pane(pi.key).agent() == Some("pi"))
                    });
                    daemon.handle_living_pi(
                        &pane,
                        if lives { daemon::PiProcess::Alive } else { daemon::PiProcess::Gone },
                    );
                }
                daemon::Action::SaveLedger(ledger) => {
                    let panes: Vec<&str> = ledger.keys().map(PaneId::as_str).collect();
                    self.narrate(|| format!("the ledger is saved with [{}]", panes.join(" ")));
                    self.interruptions_recorded += ledger.len();
                    self.ledger = ledger;
                }
                daemon::Action::SaveTimeline(_)
                | daemon::Action::LogChanges(_)
                | daemon::Action::StoreMark(_)
                    if self.is_disk_full => {}
                daemon::Action::SaveTimeline(timeline) => self.timeline = timeline,
                daemon::Action::StoreMark(mark) => self.store_mark(mark),
                daemon::Action::RemoveMark(subject) => self.remove_mark(&subject),
                daemon::Action::CloseRecord(_, id) => self
                    .records
                    .iter_mut()
                    .filter(|stored| stored.id == id)
                    .for_each(|stored| stored.is_closed = true),
                daemon::Action::LogChanges(changes) => self.activity.extend(changes),
                daemon::Action::Exit(reason) => panic!("the daemon left: {reason:?}"),
                daemon::Action::Notify => self.notify(),
                daemon::Action::Log(line) => self.daemon_log.push(line),
                daemon::Action::Registered(_) | daemon::Action::Maintain | daemon::Action::Frame(_) => {}
            }
            self.daemon_has_input = true;
        }
    }
}

fn kind_of(message: &Message) -> &'static str {
    match message {
        Message::Failed { .. } => "Failed",
        Message::Carrier => "Carrier",
        Message::Question { .. } => "Question",
        Message::Answered { .. } => "Answered",
        Message::Finished { .. } => "Finished",
        Message::Closed => "Closed",
    }
}

impl Pi {
    fn write(&mut self, now: Now, fact: &Value) -> u64 {
        let Some(producer) = &mut self.producer else { return u64::MAX };
        producer.handle_line(now, Fact::parse(fact.to_string().as_bytes()));
        (self.written, self.has_input) = (self.written + 1, true);
        self.written
    }
}
