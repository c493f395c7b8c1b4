//! The near end of the link to one machine. A link that fails is made again, and meanwhile none of its agents is
//! shown. A request is never sent twice.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::agent::Agent;
use crate::agent::request::{Outcome, ServerRequest};
use crate::fleet::protocol::{FromRemote, Heartbeat, ToRemote};
use crate::fleet::ssh::{self, Complaints, NO_ANSWER, Ssh, UNREADABLE};
use crate::fleet::{FleetEvent, replace_changed};
use crate::output::summary::{self, AFTER_A_REFUSAL};
use crate::stored::counts::CachedCounts;
use crate::stored::detail::MAX_DELEGATES;
use crate::text::plain;
use crate::time::{Backoff, Boot, ClockStep, Due, Now, Wall, earliest, take_due};
use crate::wire::fact::PROTOCOL;
use crate::wire::herdr::{MAX_PANES, PaneId};
use crate::wire::json_line;
use crate::wire::server::{Absence, Machine, ServerName, SessionName};

const PAUSES: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(30));
/// A link that has lasted this long has earned a quick second try.
const HEALTHY_AFTER: Duration = Duration::from_secs(60);

const MAX_SESSIONS: usize = 64;
/// The board has a few reads and at most 64 prompts under way, and a retry one request for each agent.
const MAX_REQUESTS: usize = 2 * MAX_PANES;
/// Thousands of changes a second stay below this.
const MAX_BYTES_A_SECOND: usize = 8 << 20;

#[derive(Debug)]
pub enum Action<Tag> {
    Start(Ssh),
    /// Kill every `ssh` but this one.
    StopAllBut(Option<Ssh>),
    /// To the one `ssh` that is left.
    Write(Vec<u8>),
    Emit(FleetEvent<Tag>),
    /// Store [`Link::cached_counts`].
    StoreCounts,
}

#[derive(Debug)]
enum Stage {
    Down { until: Due, why: Option<String> },
    LoggingIn { checks_master_at: Option<Boot>, has_master: bool, noise: usize },
    Up { ssh: Ssh, heartbeat: Heartbeat },
}

/// Call the `handle_*` methods as things happen, then [`poll`](Self::poll) until it returns `None`, and then
/// sleep until the [`deadline`](Self::deadline).
#[derive(Debug)]
pub struct Link<Tag> {
    pub machine: Machine,
    /// From the machine's clock to ours, as of its last greeting.
    pub skew: ClockStep,
    /// Without this, the link only carries requests.
    watches: bool,
    stage: Stage,
    began_at: Boot,
    pauses: Backoff,
    complaints: BTreeMap<Ssh, Complaints>,
    has_refused: bool,
    is_settled: bool,
    heard_at: Option<Wall>,
    /// The second that is being counted, and its bytes.
    flow: (Boot, usize),
    /// `None` for one that is absent.
    sessions: BTreeMap<SessionName, Option<Vec<Agent>>>,
    /// The requests that wait for the login, each with the time at which it was made.
    unsent: Vec<(Tag, Boot, SessionName, ServerRequest)>,
    sent: BTreeMap<u64, Tag>,
    last_id: u64,
    actions: VecDeque<Action<Tag>>,
}

impl<Tag: Clone> Link<Tag> {
    pub fn for_requests(machine: Machine) -> Link<Tag> {
        Link {
            machine,
            skew: ClockStep::default(),
            watches: false,
            stage: Stage::Down { until: Due::Now, why: None },
            began_at: Boot::default(),
            pauses: PAUSES,
            complaints: BTreeMap::new(),
            has_refused: false,
            is_settled: false,
            heard_at: None,
            flow: Default::default(),
            sessions: BTreeMap::new(),
            unsent: Vec::new(),
            sent: BTreeMap::new(),
            last_id: 0,
            actions: VecDeque::new(),
        }
    }

    pub fn watching(machine: Machine, heard_at: Option<Wall>) -> Link<Tag> {
        let mut link = Link { watches: true, heard_at, ..Link::for_requests(machine) };
        link.report_absence(&SessionName::default(), "no answer yet");
        link
    }

    /// Whether a machine that is watched has said all that it has to say at first, or has failed to.
    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    pub fn cached_counts(&self, now: Wall) -> CachedCounts {
        let is_up = self.is_settled && matches!(self.stage, Stage::Up { .. });
        CachedCounts {
            asked_at: now,
            counts: summary::count(self.sessions.values().flatten().flatten()),
            is_complete: is_up && !self.sessions.is_empty() && self.sessions.values().all(Option::is_some),
            heard_at: self.heard_at,
            has_refused: self.has_refused,
        }
    }

    pub fn submit(&mut self, now: Boot, tag: Tag, session: SessionName, request: ServerRequest) {
        let why = match &self.stage {
            _ if self.unsent.len() + self.sent.len() >= MAX_REQUESTS => "too much is under way".to_owned(),
            Stage::Down { why: Some(why), .. } => why.clone(),
            Stage::Up { .. } => return self.send(tag, session, request),
            _ => return self.unsent.push((tag, now, session, request)),
        };
        self.emit(FleetEvent::Outcome(tag, Outcome::Lost { why, has_begun: false }));
    }

    /// The caller's time is up, so every request fails. The far end stops them once the link has been dropped.
    pub fn give_up(&mut self) {
        self.fail_requests(&self.explain_silence());
    }

    /// Some output has come, which need not be a whole line.
    pub fn handle_bytes(&mut self, now: Boot, from: Ssh) {
        self.complaints.entry(from).or_default().handle_output();
        match &mut self.stage {
            Stage::Up { heartbeat, .. } => heartbeat.handle_bytes(now),
            Stage::LoggingIn { checks_master_at, .. } => *checks_master_at = None,
            Stage::Down { .. } => {}
        }
    }

    /// `None` is a line that is too long.
    pub fn handle_line(&mut self, now: Now, from: Ssh, line: Option<&[u8]>) {
        let handled = match line {
            _ if !self.listens_to(from) => return,
            None => Err(UNREADABLE),
            Some(line) if matches!(self.stage, Stage::LoggingIn { .. }) => {
                self.handle_greeting(now, from, line)
            }
            Some(line) => match FromRemote::parse(line) {
                None => Err(UNREADABLE),
                Some(message) if self.is_a_flood(now.boot, &message, line.len()) => {
                    Err("it sends without end")
                }
                Some(message) => self.handle_message(now.wall, message),
            },
        };
        if let Err(why) = handled {
            self.handle_failure(now.boot, why);
        }
    }

    /// A line on standard error.
    pub fn handle_complaint(&mut self, from: Ssh, line: String) {
        let before = self.explain_silence();
        self.complaints.entry(from).or_default().add(line);
        if self.explain_silence() != before {
            self.report_absence(&SessionName::default(), &self.explain_silence());
        }
    }

    /// `code` is `None` after a signal.
    pub fn handle_exit(&mut self, now: Boot, from: Ssh, code: Option<i32>) {
        match (&mut self.stage, from) {
            (Stage::LoggingIn { has_master, .. }, Ssh::MasterCheck) if code == Some(0) => {
                *has_master = true;
                self.actions.push_back(Action::Start(Ssh::DirectLogin));
                self.report_absence(&SessionName::default(), ssh::STALE_MASTER);
            }
            // The master may be slow and not stale, and the only way in.
            (Stage::LoggingIn { .. }, Ssh::MasterCheck | Ssh::DirectLogin) => {}
            _ => {
                let why = self.complaints.entry(from).or_default().explain(code);
                if self.listens_to(from) {
                    self.handle_failure(now, &why);
                }
            }
        }
    }

    pub fn handle_failure(&mut self, now: Boot, why: &str) {
        if now.since(self.began_at) >= HEALTHY_AFTER {
            self.pauses.reset();
        }
        let was_logging_in = matches!(self.stage, Stage::LoggingIn { .. });
        self.has_refused = was_logging_in && self.complaints.values().any(Complaints::is_refusal);
        let pause = self.pauses.next_pause();
        let until = Due::At(now + if self.has_refused { AFTER_A_REFUSAL } else { pause });
        self.stage = Stage::Down { until, why: Some(why.to_owned()) };
        self.actions.push_back(Action::StopAllBut(None));
        self.fail_requests(why);
        for session in std::mem::take(&mut self.sessions).keys() {
            self.emit(FleetEvent::Gone(self.machine.server(session)));
        }
        self.report_absence(&SessionName::default(), why);
        self.settle();
    }

    pub fn poll(&mut self, now: Boot) -> Option<Action<Tag>> {
        match &mut self.stage {
            Stage::Down { until, .. } if until.has_come(now) => {
                let checks_master_at = Some(now + ssh::MASTER_ANSWERS_WITHIN);
                self.stage = Stage::LoggingIn { checks_master_at, has_master: false, noise: 0 };
                self.began_at = now;
                self.complaints.clear();
                self.actions.push_back(Action::Start(Ssh::Login));
            }
            Stage::Down { .. } => {}
            Stage::LoggingIn { .. } if now.since(self.began_at) >= ssh::GREETS_WITHIN => {
                self.handle_failure(now, &self.explain_silence());
            }
            Stage::LoggingIn { checks_master_at, .. } => {
                self.actions
                    .extend(take_due(checks_master_at, now).then_some(Action::Start(Ssh::MasterCheck)));
            }
            Stage::Up { heartbeat, .. } if heartbeat.is_silent(now) => self.handle_failure(now, NO_ANSWER),
            Stage::Up { heartbeat, .. } => {
                self.actions.extend(heartbeat.poll(now).then(|| Action::Write(json_line(&ToRemote::Beat))));
            }
        }
        self.actions.pop_front()
    }

    pub fn deadline(&self) -> Option<Boot> {
        match &self.stage {
            Stage::Down { until, .. } => Some(until.deadline()),
            Stage::LoggingIn { checks_master_at, .. } => {
                earliest([*checks_master_at, Some(self.began_at + ssh::GREETS_WITHIN)])
            }
            Stage::Up { heartbeat, .. } => Some(heartbeat.deadline()),
        }
    }

    fn listens_to(&self, from: Ssh) -> bool {
        match self.stage {
            Stage::Down { .. } => false,
            Stage::LoggingIn { .. } => from != Ssh::MasterCheck,
            Stage::Up { ssh, .. } => from == ssh,
        }
    }

    fn explain_silence(&self) -> String {
        match (&self.stage, self.complaints.values().find_map(Complaints::invitation)) {
            (Stage::LoggingIn { .. }, Some(invitation)) => format!("it says: {invitation}"),
            (Stage::LoggingIn { has_master: true, .. }, None) => ssh::STALE_MASTER.to_owned(),
            _ => NO_ANSWER.to_owned(),
        }
    }

    fn is_a_flood(&mut self, now: Boot, message: &FromRemote, length: usize) -> bool {
        /// A short line costs as much to handle as this many bytes. So does what we have asked for, however long.
        const LEAST_COST: usize = 256;
        let cost =
            if matches!(message, FromRemote::Outcome { .. }) { LEAST_COST } else { length.max(LEAST_COST) };
        let (since, bytes) = if now.since(self.flow.0).as_secs() == 0 { self.flow } else { (now, 0) };
        self.flow = (since, bytes + cost);
        self.flow.1 > MAX_BYTES_A_SECOND
    }

    fn handle_greeting(&mut self, now: Now, from: Ssh, line: &[u8]) -> Result<(), &'static str> {
        match (FromRemote::parse(line), &mut self.stage) {
            (Some(FromRemote::Hello { protocol, .. }), _) if protocol != PROTOCOL => {
                Err(ssh::ANOTHER_RELEASE)
            }
            (Some(FromRemote::Hello { now: theirs, .. }), _) => {
                self.skew = ClockStep::between(theirs, now.wall);
                self.come_up(now.boot, from);
                Ok(())
            }
            (_, Stage::LoggingIn { noise, .. }) if *noise + line.len() < ssh::MAX_NOISE_BYTES => {
                *noise += line.len() + 1;
                Ok(())
            }
            _ => Err(UNREADABLE),
        }
    }

    fn come_up(&mut self, now: Boot, ssh: Ssh) {
        self.stage = Stage::Up { ssh, heartbeat: Heartbeat::at_near_end(now) };
        self.has_refused = false;
        self.actions.push_back(Action::StopAllBut(Some(ssh)));
        self.actions.extend(self.watches.then(|| Action::Write(json_line(&ToRemote::Watch))));
        for (tag, made_at, session, mut request) in std::mem::take(&mut self.unsent) {
            if let ServerRequest::Command(line) = &mut request {
                line.timeout = line.timeout.map(|timeout| timeout.saturating_sub(now.since(made_at)));
            }
            self.send(tag, session, request);
        }
    }

    fn send(&mut self, tag: Tag, session: SessionName, request: ServerRequest) {
        self.last_id += 1;
        self.sent.insert(self.last_id, tag);
        self.actions.push_back(Action::Write(json_line(&ToRemote::Request {
            id: self.last_id,
            session,
            request,
        })));
    }

    fn fail_requests(&mut self, why: &str) {
        let sent = std::mem::take(&mut self.sent).into_values().map(|tag| (tag, true));
        let unsent = std::mem::take(&mut self.unsent).into_iter().map(|(tag, ..)| (tag, false));
        for (tag, has_begun) in sent.chain(unsent) {
            self.emit(FleetEvent::Outcome(tag, Outcome::Lost { why: why.to_owned(), has_begun }));
        }
    }

    fn handle_message(&mut self, now: Wall, message: FromRemote) -> Result<(), &'static str> {
        self.heard_at = Some(now);
        match message {
            FromRemote::Agents { session, panes, changed } => self.take_agents(session, &panes, changed)?,
            FromRemote::Absent { session, why } => {
                self.report_absence(&session, &plain(&why, 120));
                self.sessions.insert(session, None);
            }
            FromRemote::Gone { session } => {
                self.sessions.remove(&session);
                self.emit(FleetEvent::Gone(self.machine.server(&session)));
                self.report_machine();
            }
            FromRemote::Settled => {
                self.report_machine();
                self.settle();
            }
            FromRemote::Outcome { id, outcome } => {
                let tag = if outcome.is_last() { self.sent.remove(&id) } else { self.sent.get(&id).cloned() };
                self.emit(FleetEvent::Outcome(tag.ok_or(UNREADABLE)?, outcome));
            }
            FromRemote::Changed { session, agents } => self.take_changed(&session, agents)?,
            FromRemote::Hello { .. } | FromRemote::Beat => {}
        }
        if self.sessions.len() > MAX_SESSIONS { Err("it tells of too many sessions") } else { Ok(()) }
    }

    fn take_agents(
        &mut self,
        session: SessionName,
        panes: &[PaneId],
        changed: Vec<Agent>,
    ) -> Result<(), &'static str> {
        let server = self.machine.server(&session);
        let earlier = self.sessions.insert(session.clone(), None).flatten().unwrap_or_default();
        if panes.len() + self.sessions.values().flatten().map(Vec::len).sum::<usize>() > 2 * MAX_PANES {
            return Err("it tells of too many agents");
        }
        let changed = changed.into_iter().map(|agent| admit(agent, &server, self.skew));
        let mut known: BTreeMap<PaneId, Agent> =
            earlier.into_iter().chain(changed).map(|agent| (agent.pane_id.clone(), agent)).collect();
        let agents: Vec<Agent> =
            panes.iter().map(|pane| known.remove(pane)).collect::<Option<_>>().ok_or(UNREADABLE)?;
        self.sessions.insert(session, Some(agents.clone()));
        self.emit(FleetEvent::Agents { server: Some(server), agents, daemon_is_running: true });
        if self.is_settled && self.sessions.len() == 1 {
            self.report_machine();
        }
        Ok(())
    }

    fn take_changed(&mut self, session: &SessionName, agents: Vec<Agent>) -> Result<(), &'static str> {
        let server = self.machine.server(session);
        let agents: Vec<Agent> = agents.into_iter().map(|agent| admit(agent, &server, self.skew)).collect();
        replace_changed(
            self.sessions.get_mut(session).and_then(Option::as_mut).ok_or(UNREADABLE)?,
            agents.clone(),
        );
        self.emit(FleetEvent::Changed { server: Some(server), agents });
        Ok(())
    }

    /// The machine's name stands for its default session, and for all of it while that is not running.
    fn report_machine(&mut self) {
        let default = SessionName::default();
        if self.sessions.is_empty() {
            self.report_absence(&default, "Herdr is not running");
        } else if !self.sessions.contains_key(&default) {
            self.emit(FleetEvent::Gone(self.machine.server(&default)));
        }
    }

    fn settle(&mut self) {
        self.is_settled = self.watches;
        self.actions.extend(self.watches.then_some(Action::StoreCounts));
    }

    fn report_absence(&mut self, session: &SessionName, why: &str) {
        let server = Some(self.machine.server(session));
        self.emit(FleetEvent::Absent(Absence { server, why: why.to_owned(), last_heard: self.heard_at }));
    }

    fn emit(&mut self, event: FleetEvent<Tag>) {
        self.actions.push_back(Action::Emit(event));
    }
}

/// An agent from another machine is outside input. Here it gets bounds, its server's name and our clock.
fn admit(mut agent: Agent, server: &ServerName, skew: ClockStep) -> Agent {
    const MAX_WORD_CHARS: usize = 80;
    const MAX_PATH_CHARS: usize = 1024;
    const MAX_ROLES: usize = 32;
    agent.server = Some(server.clone());
    let words = [&mut agent.label, &mut agent.workspace, &mut agent.workspace_id];
    for word in words.into_iter().chain(&mut agent.kind).chain(&mut agent.herdrs_label) {
        *word = plain(word, MAX_WORD_CHARS);
    }
    for path in agent.cwd.iter_mut().chain([&mut agent.folder]) {
        *path = plain(path, MAX_PATH_CHARS);
    }
    agent.roles.truncate(MAX_ROLES);
    agent.roles.shrink_to_fit();
    if let Some(work) = &mut agent.work {
        work.delegates.truncate(MAX_DELEGATES);
        work.delegates.shrink_to_fit();
    }
    agent.shift_times(skew);
    agent
}
