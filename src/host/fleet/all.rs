//! All the servers that a command follows.

use std::io;
use std::time::Duration;

use crate::agent::request::{AgentRequest, Outcome};
use crate::agent::survey::Survey;
use crate::fleet::{FleetEvent, Overview, ssh};
use crate::host::env::Env;
use crate::host::fleet::local::LocalServer;
use crate::host::fleet::remote::Remote;
use crate::host::fleet::sessions::SessionWatch;
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller, Ready};
use crate::time::{Due, Now};
use crate::wire::herdr::HerdrError;
use crate::wire::server::{Absence, Location, Machine, ServerName};

/// How long a command that prints once waits for the slowest server.
pub const ONE_LOOK_TAKES: Duration = Duration::from_secs(5);

/// On each turn, call [`start_requests`](Self::start_requests), wait on its [`interest`](Self::interest), and
/// then call [`advance`](Self::advance). Each order has a tag, which comes back with its outcomes.
pub struct Fleet<Tag: Clone> {
    env: Env,
    desks: Vec<LocalServer<Tag>>,
    sessions: Option<SessionWatch>,
    remotes: Vec<Remote<Tag>>,
    untold: Vec<FleetEvent<Tag>>,
}

impl<Tag: Clone> Fleet<Tag> {
    /// With `own`, it follows the server that the command was run for, of which that is a survey.
    pub fn new(env: &Env, own: Option<Survey>) -> Fleet<Tag> {
        let mut fleet = Fleet {
            env: env.clone(),
            desks: Vec::new(),
            sessions: None,
            remotes: Vec::new(),
            untold: Vec::new(),
        };
        if let Some(own) = own {
            let agents = own.agents(clock::now().wall);
            fleet.untold.push(FleetEvent::Agents { server: None, agents, daemon_is_running: true });
            fleet.desks.push(LocalServer::new(env, None, Some(own)));
        }
        fleet
    }

    /// Its own server may be down too.
    pub fn of_this_machine(env: &Env, machines: &[Machine]) -> Fleet<Tag> {
        Fleet {
            desks: vec![LocalServer::new(env, None, None)],
            ..Fleet::new(env, None).with_other_sessions(machines)
        }
    }

    pub fn everywhere(env: &Env, machines: &[Machine]) -> Fleet<Tag> {
        Fleet::of_this_machine(env, machines).with_machines(machines)
    }

    /// For the far end of a link, where each session goes by its name.
    pub fn of_all_sessions(env: &Env) -> Fleet<Tag> {
        Fleet { sessions: Some(SessionWatch::new(env, true, &[])), ..Fleet::new(env, None) }
    }

    pub fn with_other_sessions(self, machines: &[Machine]) -> Fleet<Tag> {
        Fleet { sessions: Some(SessionWatch::new(&self.env, false, machines)), ..self }
    }

    pub fn with_machines(self, machines: &[Machine]) -> Fleet<Tag> {
        Fleet {
            remotes: machines.iter().map(|machine| Remote::new(&self.env.state, machine)).collect(),
            ..self
        }
    }

    /// Whether every server has answered once, or has failed to.
    pub fn is_settled(&self) -> bool {
        self.untold.is_empty()
            && self.desks.iter().all(LocalServer::is_settled)
            && self.remotes.iter().all(|remote| remote.link.is_settled())
    }

    pub fn locate(&self, server: &ServerName) -> Option<Location> {
        let machines: Vec<Machine> = self.remotes.iter().map(|remote| remote.link.machine.clone()).collect();
        server.locate(&machines)
    }

    pub fn submit(&mut self, now: Now, tag: Tag, order: AgentRequest) {
        if let Some(desk) = self.desks.iter_mut().find(|desk| desk.server == order.agent_key.server) {
            return desk.submit(now.wall, tag, order);
        }
        let location = order.agent_key.server.as_ref().and_then(|server| self.locate(server));
        let machine = location.as_ref().and_then(|location| location.machine.as_ref());
        match (self.remotes.iter_mut().find(|remote| Some(&remote.link.machine) == machine), location) {
            (Some(remote), Some(location)) => {
                remote.link.submit(tag, location.session, order.agent_key.pane, order.task);
                remote.act(now, &mut self.untold);
            }
            _ => self
                .untold
                .push(FleetEvent::Outcome(tag, Outcome::Failed("its session has ended".to_owned()))),
        }
    }

    pub fn start_requests(&mut self, now: Now) {
        for (server, env) in
            self.sessions.as_mut().map(|sessions| sessions.poll(now.boot)).unwrap_or_default()
        {
            if self.desks.iter().all(|desk| desk.server.as_ref() != Some(&server)) {
                self.desks.push(LocalServer::new(&env, Some(server), None));
            }
        }
        for desk in &mut self.desks {
            desk.start_requests(now.boot);
        }
        for remote in &mut self.remotes {
            remote.act(now, &mut self.untold);
        }
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        for desk in &self.desks {
            desk.interest(interest);
        }
        for remote in &self.remotes {
            remote.interest(interest);
        }
        interest.until(self.sessions.as_ref().map(|sessions| sessions.look_at));
        interest.until((!self.untold.is_empty()).then_some(Due::Now.deadline()));
    }

    pub fn advance(&mut self, ready: &Ready, now: Now) -> Vec<FleetEvent<Tag>> {
        let mut news = std::mem::take(&mut self.untold);
        for desk in &mut self.desks {
            news.extend(desk.advance(ready, now));
        }
        let has_ended = |desk: &mut LocalServer<Tag>| {
            desk.server.is_some()
                && desk.trouble.as_ref().is_some_and(HerdrError::is_unreachable)
                && !desk.has_errands()
        };
        news.extend(
            self.desks.extract_if(.., has_ended).filter_map(|desk| desk.server).map(FleetEvent::Gone),
        );
        for remote in &mut self.remotes {
            remote.advance(ready, now, &mut news);
        }
        news
    }
}

/// Blocks until every server has answered, or for `limit`.
pub fn gather(mut fleet: Fleet<()>, limit: Duration) -> io::Result<Overview> {
    let ends_at = clock::boot() + limit;
    let mut poller = Poller::new()?;
    let mut overview = Overview::default();
    fleet.start_requests(clock::now());
    while !fleet.is_settled() && clock::boot() < ends_at {
        let mut interest = Interest::default();
        fleet.interest(&mut interest);
        interest.until(Some(ends_at));
        let ready = poller.wait(interest)?;
        for news in fleet.advance(&ready, clock::now()) {
            overview.take(news);
        }
        fleet.start_requests(clock::now());
    }
    for desk in fleet.desks.iter().filter(|desk| !desk.is_settled()) {
        let absence =
            Absence { server: desk.server.clone(), why: ssh::NO_ANSWER.to_owned(), last_heard: None };
        overview.take(FleetEvent::<()>::Absent(absence));
    }
    Ok(overview)
}
