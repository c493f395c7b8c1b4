//! Following one machine. A link that fails is made again, and meanwhile none of its agents is shown.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::agent::Agent;
use crate::agent::request::{Outcome, RequestKind};
use crate::fleet::news::FleetEvent;
use crate::fleet::protocol::{FromRemote, ToRemote};
use crate::fleet::ssh::{self, GREETS_WITHIN, MAX_NOISE_BYTES, NO_ANSWER, UNREADABLE};
use crate::fleet::teller::HEARD_WITHIN;
use crate::output::summary::{self, AFTER_A_REFUSAL};
use crate::stored::counts::CachedCounts;
use crate::stored::detail::MAX_DELEGATES;
use crate::text::plain;
use crate::time::{Boot, ClockStep, Now, Wall, backoff};
use crate::wire::fact::PROTOCOL;
use crate::wire::herdr::{MAX_PANES, PaneId};
use crate::wire::json_line;
use crate::wire::server::{Absence, Machine, ServerName, SessionName};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A link that has lasted this long has earned a quick second try.
const HEALTHY_AFTER: Duration = Duration::from_secs(60);

const MAX_SESSIONS: usize = 64;
/// The board has a few reads and at most 64 prompts under way, and a retry one order for each agent.
const MAX_ORDERS: usize = 2 * MAX_PANES;
/// Thousands of changes a second stay below this.
const MAX_BYTES_A_SECOND: usize = 8 << 20;

#[derive(Debug)]
pub enum Action<Tag> {
    Connect,
    Write(Vec<u8>),
    Disconnect,
    Tell(FleetEvent<Tag>),
    /// Store [`Link::cached_counts`].
    Remember,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Down { until: Boot },
    Greeting { by: Boot, noise: usize },
    Up { heard_by: Boot, skew: ClockStep },
}

/// Call the `handle_*` methods as things happen, then [`poll`](Self::poll) until it returns `None`, and then
/// sleep until the [`deadline`](Self::deadline).
#[derive(Debug)]
pub struct Link<Tag> {
    pub machine: Machine,
    stage: Stage,
    connected_at: Boot,
    failures: u32,
    has_refused: bool,
    is_settled: bool,
    heard_at: Option<Wall>,
    /// The second that is being counted, and its bytes.
    flow: (Boot, usize),
    /// `None` for one that is absent.
    sessions: BTreeMap<SessionName, Option<Vec<Agent>>>,
    /// Each has what is to be said of it if the link is cut.
    orders: BTreeMap<u64, (Tag, Outcome)>,
    ordered: u64,
    actions: VecDeque<Action<Tag>>,
}

impl<Tag: Clone> Link<Tag> {
    pub fn new(machine: Machine, heard_at: Option<Wall>) -> Link<Tag> {
        let mut link = Link {
            machine,
            stage: Stage::Down { until: Boot::default() },
            connected_at: Boot::default(),
            failures: 0,
            has_refused: false,
            is_settled: false,
            heard_at,
            flow: Default::default(),
            sessions: BTreeMap::new(),
            orders: BTreeMap::new(),
            ordered: 0,
            actions: VecDeque::new(),
        };
        link.tell_absence(&SessionName::default(), "no answer yet");
        link
    }

    /// Whether it has said all that it has to say at first, or has failed to.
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

    pub fn submit(&mut self, tag: Tag, session: SessionName, pane: PaneId, task: RequestKind) {
        if !matches!(self.stage, Stage::Up { .. }) || self.orders.len() >= MAX_ORDERS {
            return self
                .tell(FleetEvent::Outcome(tag, Outcome::Failed("its machine is out of reach".to_owned())));
        }
        self.ordered += 1;
        self.orders.insert(self.ordered, (tag, task.cut_off()));
        let order = ToRemote::Order { id: self.ordered, session, pane, task };
        self.actions.push_back(Action::Write(json_line(&order)));
    }

    /// `None` is a line that is too long.
    pub fn handle_line(&mut self, now: Now, line: Option<&[u8]>) {
        let outcome = match (line, self.stage) {
            (_, Stage::Down { .. }) => return,
            (None, _) => Err(UNREADABLE),
            (Some(line), _) if self.is_a_flood(now.boot, line.len()) => Err("it sends without end"),
            (Some(line), Stage::Greeting { by, noise }) => self.handle_greeting(now, line, by, noise),
            (Some(line), Stage::Up { skew, .. }) => {
                self.stage = Stage::Up { heard_by: now.boot + HEARD_WITHIN, skew };
                FromRemote::parse(line)
                    .ok_or(UNREADABLE)
                    .and_then(|told| self.handle_told(now.wall, told, skew))
            }
        };
        if let Err(why) = outcome {
            self.handle_end(now, why);
        }
    }

    pub fn handle_end(&mut self, now: Now, why: &str) {
        if matches!(self.stage, Stage::Down { .. }) {
            return;
        }
        if now.boot.since(self.connected_at) >= HEALTHY_AFTER {
            self.failures = 0;
        }
        self.has_refused = ssh::is_refusal(why);
        let pause = if self.has_refused {
            AFTER_A_REFUSAL
        } else {
            backoff(FIRST_PAUSE, self.failures, LONGEST_PAUSE)
        };
        self.failures = self.failures.saturating_add(1);
        self.stage = Stage::Down { until: now.boot + pause };
        self.actions.push_back(Action::Disconnect);
        for (tag, outcome) in std::mem::take(&mut self.orders).into_values() {
            self.tell(FleetEvent::Outcome(tag, outcome));
        }
        for session in std::mem::take(&mut self.sessions).keys() {
            self.tell(FleetEvent::Gone(self.machine.server(session)));
        }
        self.tell_absence(&SessionName::default(), why);
        self.settle();
    }

    pub fn poll(&mut self, now: Now) -> Option<Action<Tag>> {
        if self.deadline().is_some_and(|at| at <= now.boot) {
            if matches!(self.stage, Stage::Down { .. }) {
                self.stage = Stage::Greeting { by: now.boot + GREETS_WITHIN, noise: 0 };
                self.connected_at = now.boot;
                self.actions.push_back(Action::Connect);
            } else {
                self.handle_end(now, NO_ANSWER);
            }
        }
        self.actions.pop_front()
    }

    pub fn deadline(&self) -> Option<Boot> {
        match self.stage {
            Stage::Down { until: at } | Stage::Greeting { by: at, .. } | Stage::Up { heard_by: at, .. } => {
                Some(at)
            }
        }
    }

    fn is_a_flood(&mut self, now: Boot, length: usize) -> bool {
        /// A short line costs as much to handle as this many bytes.
        const LEAST_LENGTH: usize = 256;
        let (since, bytes) = if now.since(self.flow.0).as_secs() == 0 { self.flow } else { (now, 0) };
        self.flow = (since, bytes + length.max(LEAST_LENGTH));
        self.flow.1 > MAX_BYTES_A_SECOND
    }

    fn handle_greeting(&mut self, now: Now, line: &[u8], by: Boot, noise: usize) -> Result<(), &'static str> {
        let noise = noise + line.len() + 1;
        self.stage = match FromRemote::parse(line) {
            Some(FromRemote::Hello { protocol, .. }) if protocol != PROTOCOL => {
                return Err(ssh::ANOTHER_RELEASE);
            }
            Some(FromRemote::Hello { now: theirs, .. }) => {
                self.actions.push_back(Action::Write(json_line(&ToRemote::Watch)));
                Stage::Up { heard_by: now.boot + HEARD_WITHIN, skew: ClockStep::between(theirs, now.wall) }
            }
            _ if noise > MAX_NOISE_BYTES => return Err(UNREADABLE),
            _ => Stage::Greeting { by, noise },
        };
        Ok(())
    }

    fn handle_told(&mut self, now: Wall, told: FromRemote, skew: ClockStep) -> Result<(), &'static str> {
        self.heard_at = Some(now);
        match told {
            FromRemote::Agents { session, panes, changed } => {
                self.take_agents(session, &panes, changed, skew)?
            }
            FromRemote::Absent { session, why } => {
                self.tell_absence(&session, &plain(&why, 120));
                self.sessions.insert(session, None);
            }
            FromRemote::Gone { session } => {
                self.sessions.remove(&session);
                self.tell(FleetEvent::Gone(self.machine.server(&session)));
                self.tell_of_the_machine();
            }
            FromRemote::Settled => {
                self.tell_of_the_machine();
                self.settle();
            }
            FromRemote::Outcome { id, outcome } => {
                let order =
                    if outcome.is_last() { self.orders.remove(&id) } else { self.orders.get(&id).cloned() };
                self.tell(FleetEvent::Outcome(order.ok_or(UNREADABLE)?.0, outcome));
            }
            FromRemote::Hello { .. } | FromRemote::Beat => {}
        }
        if self.sessions.len() > MAX_SESSIONS { Err("it tells of too many sessions") } else { Ok(()) }
    }

    fn take_agents(
        &mut self,
        session: SessionName,
        panes: &[PaneId],
        changed: Vec<Agent>,
        skew: ClockStep,
    ) -> Result<(), &'static str> {
        let server = self.machine.server(&session);
        let earlier = self.sessions.insert(session.clone(), None).flatten().unwrap_or_default();
        if panes.len() + self.sessions.values().flatten().map(Vec::len).sum::<usize>() > 2 * MAX_PANES {
            return Err("it tells of too many agents");
        }
        let changed = changed.into_iter().map(|agent| admit(agent, &server, skew));
        let mut known: BTreeMap<PaneId, Agent> =
            earlier.into_iter().chain(changed).map(|agent| (agent.pane_id.clone(), agent)).collect();
        let agents: Vec<Agent> = panes.iter().filter_map(|pane| known.remove(pane)).collect();
        self.sessions.insert(session, Some(agents.clone()));
        self.tell(FleetEvent::Agents { server: Some(server), agents, daemon_is_running: true });
        if self.is_settled && self.sessions.len() == 1 {
            self.tell_of_the_machine();
        }
        Ok(())
    }

    /// The machine's name stands for its default session, and for all of it while that is not running.
    fn tell_of_the_machine(&mut self) {
        let default = SessionName::default();
        if self.sessions.is_empty() {
            self.tell_absence(&default, "Herdr is not running");
        } else if !self.sessions.contains_key(&default) {
            self.tell(FleetEvent::Gone(self.machine.server(&default)));
        }
    }

    fn settle(&mut self) {
        self.is_settled = true;
        self.actions.push_back(Action::Remember);
    }

    fn tell_absence(&mut self, session: &SessionName, why: &str) {
        let server = Some(self.machine.server(session));
        self.tell(FleetEvent::Absent(Absence { server, why: why.to_owned(), last_heard: self.heard_at }));
    }

    fn tell(&mut self, news: FleetEvent<Tag>) {
        self.actions.push_back(Action::Tell(news));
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
