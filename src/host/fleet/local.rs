//! The Herdr servers of this machine, as a fleet finds and follows them: agents come out, and requests go in.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::agent::Agent;
use crate::agent::request::{Outcome, RequestKind};
use crate::agent::survey::Survey;
use crate::agent::watch::{Stale, WatchFilter};
use crate::channel::{Keystroke, Refusal};
use crate::fleet::FleetEvent;
use crate::host::channel::ChannelCall;
use crate::host::env::Env;
use crate::host::error::CommandResult;
use crate::host::herdr::Call;
use crate::host::herdr::feed::{SurveyFeed, Update};
use crate::host::state::{StateDir, marks};
use crate::sys::file;
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::time::{Boot, Due, Now, Wall, earliest, take_due};
use crate::wire::herdr::{HerdrError, NativeStatus, PaneId, Place, Reply, Request};
use crate::wire::server::{Absence, ServerName, SessionName};

/// A Herdr that hangs announces nothing, and unlike the user's own it does so unseen.
const LOOK_AT_ANOTHER_EVERY: Duration = Duration::from_secs(20);

enum PendingRequest {
    Over(Outcome),
    Herdr(Call),
    /// The key is typed if the pane that this reads is still blocked.
    BeforeKey(Call, Keystroke),
    Channel(ChannelCall),
}

pub struct LocalServer<Tag> {
    env: Env,
    /// `None` for the one that the command was run for.
    pub name: Option<ServerName>,
    feed: SurveyFeed,
    /// When Herdr last answered, and why it has not since.
    heard_at: Option<Wall>,
    trouble: Option<HerdrError>,
    /// When the agents change although nothing announces it, as when an agent goes quiet.
    report_at: Option<Boot>,
    look_at: Option<Boot>,
    /// The panes of the last whole list.
    listed: BTreeSet<PaneId>,
    requests: Vec<(Tag, PendingRequest)>,
}

impl<Tag: Clone> LocalServer<Tag> {
    /// With no `first`, nothing is told until Herdr has been read.
    pub fn new(env: &Env, name: Option<ServerName>, first: Option<Survey>) -> LocalServer<Tag> {
        let heard_at = first.as_ref().and_then(|survey| survey.read_at);
        let mut feed = SurveyFeed::new(env, first.unwrap_or_default());
        if heard_at.is_none() {
            feed.read_again(Boot::default());
        }
        LocalServer {
            env: env.clone(),
            name,
            feed,
            heard_at,
            trouble: None,
            report_at: None,
            look_at: None,
            listed: BTreeSet::new(),
            requests: Vec::new(),
        }
    }

    pub fn is_settled(&self) -> bool {
        self.heard_at.is_some() || self.trouble.is_some()
    }

    /// A session other than the command's own is forgotten once it has stopped.
    pub fn has_ended(&self) -> bool {
        self.name.is_some()
            && self.trouble.as_ref().is_some_and(HerdrError::is_unreachable)
            && self.requests.is_empty()
    }

    pub fn submit(&mut self, now: Wall, tag: Tag, pane: PaneId, kind: RequestKind) {
        let herdr = &self.env.herdr;
        let request = match kind {
            RequestKind::Dismiss(_) => self.mark(now, &pane, &kind, marks::dismiss),
            RequestKind::MarkUnread(_) => self.mark(now, &pane, &kind, marks::mark_unread),
            RequestKind::Snooze(_, span) => {
                self.mark(now, &pane, &kind, |state, agent| marks::snooze(state, agent, now + span))
            }
            RequestKind::ReadScreen => PendingRequest::Herdr(herdr.call(Request::ReadScreen(pane))),
            RequestKind::TypeKey(key) => PendingRequest::BeforeKey(herdr.call(Request::GetPane(pane)), key),
            RequestKind::Ask(address, request) => {
                PendingRequest::Channel(ChannelCall::start(herdr, address, request))
            }
        };
        self.requests.push((tag, request));
    }

    pub fn start_reads(&mut self, now: Boot) {
        if take_due(&mut self.look_at, now) {
            self.feed.read_again(now);
        }
        self.feed.start_requests(now);
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        self.feed.interest(interest);
        interest.until(self.report_at);
        interest.until(self.look_at);
        for (_, request) in &self.requests {
            match request {
                PendingRequest::Over(_) => interest.until(Some(Due::Now.deadline())),
                PendingRequest::Herdr(call) | PendingRequest::BeforeKey(call, _) => call.interest(interest),
                PendingRequest::Channel(call) => call.interest(interest),
            }
        }
    }

    pub fn advance(&mut self, ready: &Ready, now: Now, events: &mut Vec<FleetEvent<Tag>>) {
        for (tag, mut request) in std::mem::take(&mut self.requests) {
            let outcome = request.advance(&self.env, ready, now.boot);
            if !outcome.as_ref().is_some_and(Outcome::is_last) {
                self.requests.push((tag.clone(), request));
            }
            events.extend(outcome.map(|outcome| FleetEvent::Outcome(tag, outcome)));
        }
        let is_due = take_due(&mut self.report_at, now.boot);
        let is_believed = self.heard_at.is_some() && self.trouble.is_none();
        let news_in = |survey: &Survey, pane: &_| survey.news_in(pane, now.wall);
        match self.feed.advance(ready, now.boot, &WatchFilter::Everything, news_in) {
            Some(Update::Failed(cause)) if self.trouble.as_ref() != Some(&cause) => {
                let absence =
                    Absence { server: self.name.clone(), why: cause.to_string(), last_heard: self.heard_at };
                events.push(FleetEvent::Absent(absence));
                self.trouble = Some(cause);
            }
            Some(Update::Herdr(changed)) => {
                self.trouble = None;
                self.heard_at = Some(now.wall);
                self.look_at = self.name.is_some().then_some(now.boot + LOOK_AT_ANOTHER_EVERY);
                events.push(if is_believed && !is_due {
                    self.report(now, changed)
                } else {
                    self.report_agents(now)
                });
            }
            Some(Update::Files(changed)) if is_believed && !is_due => events.push(self.report(now, changed)),
            Some(Update::Files(_)) if is_believed => events.push(self.report_agents(now)),
            None if is_due && is_believed => events.push(self.report_agents(now)),
            _ => {}
        }
    }

    /// An agent that comes or goes takes the whole list.
    fn report(&mut self, now: Now, changed: Stale<PaneId>) -> FleetEvent<Tag> {
        let survey = &self.feed.survey;
        let describe = |pane: &PaneId| {
            let agent = survey.agent_at(&Place { pane: pane.clone(), terminal: None }, now.wall)?;
            (agent.state.is_some() && self.listed.contains(pane)).then_some(agent)
        };
        if let Stale::Only(panes) = changed
            && self.feed.daemon_is_running
            && let Some(agents) = panes.iter().map(describe).collect()
        {
            return FleetEvent::Changed { server: self.name.clone(), agents: self.hand_out(now, agents) };
        }
        self.report_agents(now)
    }

    fn report_agents(&mut self, now: Now) -> FleetEvent<Tag> {
        self.report_at = None;
        let agents = self.hand_out(now, self.feed.survey.agents(now.wall));
        self.listed = agents.iter().map(|agent| agent.pane_id.clone()).collect();
        FleetEvent::Agents {
            server: self.name.clone(),
            agents,
            daemon_is_running: self.feed.daemon_is_running,
        }
    }

    fn hand_out(&mut self, now: Now, mut agents: Vec<Agent>) -> Vec<Agent> {
        for agent in &mut agents {
            agent.server.clone_from(&self.name);
            self.report_at = earliest([self.report_at, agent.local.changes_at.map(|at| now.boot_at(at))]);
        }
        agents
    }

    /// The feed hears of the stored mark as it does of any other, and so the agents change.
    fn mark(
        &self,
        now: Wall,
        pane: &PaneId,
        kind: &RequestKind,
        store: impl Fn(&StateDir, &Agent) -> CommandResult,
    ) -> PendingRequest {
        let survey = &self.feed.survey;
        let Some(pane) = survey.herdr.panes.iter().find(|known| known.pane_id == *pane) else {
            return PendingRequest::Over(Outcome::Failed(format!("pane {pane} has closed")));
        };
        let agent = survey.agent(pane, now);
        let store = |()| store(&self.env.state, &agent).map_err(|error| Outcome::Failed(error.message));
        PendingRequest::Over(kind.check(&agent).and_then(store).err().unwrap_or(Outcome::Done))
    }
}

impl PendingRequest {
    fn advance(&mut self, env: &Env, ready: &Ready, now: Boot) -> Option<Outcome> {
        match self {
            PendingRequest::Over(outcome) => Some(outcome.clone()),
            PendingRequest::Channel(call) => call.advance(ready, now).map(Outcome::Reply),
            PendingRequest::Herdr(call) => Some(match call.advance(ready, now)? {
                Ok(Reply::Screen(text)) => Outcome::Screen(text),
                Ok(_) => Outcome::Done,
                Err(failure) => Outcome::Failed(failure.to_string()),
            }),
            PendingRequest::BeforeKey(call, key) => match call.advance(ready, now)? {
                Ok(Reply::Pane(pane)) if pane.agent_status == NativeStatus::Blocked && !pane.is_pi() => {
                    let request = Request::TypeKey { pane: pane.pane_id, key: key.as_str().to_owned() };
                    *self = PendingRequest::Herdr(env.herdr.call(request));
                    None
                }
                Ok(_) => Some(Outcome::refusal(Refusal::DialogClosed)),
                Err(failure) => Some(Outcome::Failed(failure.to_string())),
            },
        }
    }
}

/// A look costs a listing of one folder.
const LOOK_EVERY: Duration = Duration::from_secs(2);

pub struct SessionWatch {
    takes_own: bool,
    /// Changes when a session's socket is made anew.
    stamps: BTreeMap<SessionName, u64>,
    next_look: Due,
}

impl SessionWatch {
    pub fn new(takes_own: bool) -> SessionWatch {
        SessionWatch { takes_own, stamps: BTreeMap::new(), next_look: Due::Now }
    }

    pub fn has_looked(&self) -> bool {
        self.next_look != Due::Now
    }

    pub fn deadline(&self) -> Boot {
        self.next_look.deadline()
    }

    /// The sessions that have got a socket since the last look.
    pub fn poll(&mut self, now: Boot, env: &Env) -> Vec<(SessionName, Env)> {
        let mut started = Vec::new();
        if !self.next_look.has_come(now) {
            return started;
        }
        self.next_look = Due::At(now + LOOK_EVERY);
        for server in env.all_servers().into_iter().skip(usize::from(!self.takes_own)) {
            let Some(session) = server.session_name().filter(|_| server.herdr.socket.exists()) else {
                continue;
            };
            let stamp = file::stamp([&server.herdr.socket]);
            if self.stamps.insert(session.clone(), stamp) != Some(stamp) {
                started.push((session, server));
            }
        }
        started
    }
}
