//! The Herdr servers that a command follows or sends requests to. Nothing here blocks but [`Fleet::wait`], so no
//! server can delay another.

pub mod command;
mod local;
mod remote;

use std::io;
use std::time::Duration;

use crate::agent::request::{AgentRequest, Outcome, ServerRequest};
use crate::agent::survey::Survey;
use crate::fleet::link::Link;
use crate::fleet::ssh::NO_ANSWER;
use crate::fleet::{FleetEvent, Overview};
use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::host::fleet::local::{LocalServer, SessionWatch};
use crate::host::fleet::remote::Remote;
use crate::host::settings;
use crate::sys::child::Process;
use crate::sys::clock;
use crate::sys::poll::{Interest, Pollable, Poller, Ready};
use crate::time::{Boot, ClockStep, Due, Now, take_due};
use crate::wire::server::{Absence, Location, Machine, ServerName};

/// How long a command that prints once waits for the slowest server.
pub const ONE_LOOK_TAKES: Duration = Duration::from_secs(5);

/// Each request has a tag, which comes back with its outcomes. What is still under way stops when this is dropped.
pub struct Fleet<Tag: Clone = ()> {
    env: Env,
    machines: Vec<Machine>,
    servers: Vec<LocalServer<Tag>>,
    sessions: Option<SessionWatch>,
    remotes: Vec<Remote<Tag>>,
    commands: Vec<(Tag, Process)>,
    events: Vec<FleetEvent<Tag>>,
    poller: Poller,
    /// At this time every request fails, and no server is followed any more.
    pub ends_at: Option<Boot>,
}

impl<Tag: Clone> Fleet<Tag> {
    /// A new fleet watches nothing. `machines` are those that a server's name can stand for.
    pub fn new(env: &Env, machines: &[Machine]) -> io::Result<Fleet<Tag>> {
        Ok(Fleet {
            env: env.clone(),
            machines: machines.to_vec(),
            servers: Vec::new(),
            sessions: None,
            remotes: Vec::new(),
            commands: Vec::new(),
            events: Vec::new(),
            poller: Poller::new()?,
            ends_at: None,
        })
    }

    /// Watches the server that the command was run for, of which `survey` is the first.
    pub fn here(env: &Env, survey: Survey) -> io::Result<Fleet<Tag>> {
        let mut fleet = Fleet::new(env, &[])?;
        let agents = survey.agents(clock::now().wall);
        fleet.events.push(FleetEvent::Agents { server: None, agents, daemon_is_running: true });
        fleet.servers.push(LocalServer::new(env, None, Some(survey)));
        Ok(fleet)
    }

    /// Watches every session of this machine, and the user's other machines.
    pub fn everywhere(env: &Env) -> Result<Fleet<Tag>, CommandError> {
        Ok(Fleet::new(env, &settings::read(env)?.machines)?
            .and_own_server()
            .and_other_sessions()
            .and_machines())
    }

    /// Also watches the command's own server, which may be down.
    pub fn and_own_server(mut self) -> Fleet<Tag> {
        self.servers.push(LocalServer::new(&self.env, None, None));
        self
    }

    pub fn and_other_sessions(mut self) -> Fleet<Tag> {
        self.sessions = Some(SessionWatch::new(false));
        self
    }

    pub fn and_machines(mut self) -> Fleet<Tag> {
        for machine in &self.machines {
            let link = Link::watching(machine.clone(), self.env.state.cached_counts(machine).heard_at);
            self.remotes.push(Remote::new(&self.env.state, link));
        }
        self
    }

    /// For the far end of a link, where each session goes by its name.
    pub fn watch_all_sessions(&mut self) {
        self.sessions = Some(SessionWatch::new(true));
    }

    pub fn use_folders_of(&mut self, env: &Env) {
        self.env = env.clone();
    }

    /// Whether every server that is watched has answered once, or has failed to.
    pub fn is_settled(&self) -> bool {
        self.events.is_empty()
            && self.sessions.as_ref().is_none_or(SessionWatch::has_looked)
            && self.servers.iter().all(LocalServer::is_settled)
            && self.remotes.iter().all(|remote| remote.link.is_settled())
    }

    pub fn locate(&self, server: &ServerName) -> Option<Location> {
        server.locate(&self.machines)
    }

    /// From a server's clock to ours.
    pub fn skew_of(&self, server: Option<&ServerName>) -> ClockStep {
        let machine = server.and_then(|server| self.locate(server)?.machine);
        let remote = self.remotes.iter().find(|remote| Some(&remote.link.machine) == machine.as_ref());
        remote.map(|remote| remote.link.skew).unwrap_or_default()
    }

    pub fn submit(&mut self, now: Now, tag: Tag, AgentRequest { agent_key, kind }: AgentRequest) {
        self.submit_to(now, tag, agent_key.server, ServerRequest::Agent(agent_key.pane, kind));
    }

    /// A `server` of `None` is the command's own.
    pub fn submit_to(&mut self, now: Now, tag: Tag, server: Option<ServerName>, request: ServerRequest) {
        let location = server.as_ref().and_then(|server| self.locate(server));
        let why = match (location, request) {
            (Some(Location { machine: Some(machine), session }), request) => {
                let place = self.remotes.iter().position(|remote| remote.link.machine == machine);
                let place = place.unwrap_or_else(|| {
                    self.remotes.push(Remote::new(&self.env.state, Link::for_requests(machine)));
                    self.remotes.len() - 1
                });
                self.remotes[place].link.submit(now.boot, tag, session, request);
                return self.remotes[place].act(now.boot, &mut self.events);
            }
            (_, ServerRequest::Agent(pane, kind)) => {
                match self.servers.iter_mut().find(|it| it.name == server) {
                    Some(local) => return local.submit(now.wall, tag, pane, kind),
                    None => "its session has ended".to_owned(),
                }
            }
            (location, ServerRequest::Command(line)) => {
                let env =
                    location.map_or(Some(self.env.clone()), |location| self.env.session(&location.session));
                match env.map(|env| command::start(&env, line)) {
                    Some(Ok(command)) => return self.commands.push((tag, command)),
                    Some(Err(error)) => format!("the command cannot be run: {error}"),
                    None => "there is no such Herdr session".to_owned(),
                }
            }
        };
        self.events.push(FleetEvent::Outcome(tag, Outcome::Failed(why)));
    }

    /// Sleeps until a server has news or until something in the caller's own `interest` is ready.
    pub fn wait(&mut self, interest: Interest<'_>) -> io::Result<(Ready, Vec<FleetEvent<Tag>>)> {
        self.servers.iter_mut().for_each(|server| server.start_reads(clock::boot()));
        let mut interest: Interest<'_> = interest;
        self.servers.iter().for_each(|server| server.interest(&mut interest));
        self.remotes.iter().for_each(|remote| remote.interest(&mut interest));
        self.commands.iter().for_each(|(_, command)| command.interest(&mut interest));
        interest.until(self.sessions.as_ref().map(SessionWatch::deadline));
        interest.until((!self.events.is_empty()).then_some(Due::Now.deadline()));
        interest.until(self.ends_at);
        let ready = self.poller.wait(interest)?;
        self.advance(&ready, clock::now());
        Ok((ready, std::mem::take(&mut self.events)))
    }

    fn advance(&mut self, ready: &Ready, now: Now) {
        for server in &mut self.servers {
            server.advance(ready, now, &mut self.events);
        }
        let ended = self.servers.extract_if(.., |server| server.has_ended());
        self.events.extend(ended.filter_map(|server| server.name).map(FleetEvent::Gone));
        for (session, env) in self.sessions.iter_mut().flat_map(|sessions| sessions.poll(now.boot, &self.env))
        {
            let name = Some(ServerName::of_local(&session, &self.machines));
            if self.servers.iter().all(|server| server.name != name) {
                self.servers.push(LocalServer::new(&env, name, None));
            }
        }
        for remote in &mut self.remotes {
            remote.advance(ready, now, &mut self.events);
        }
        self.commands.retain_mut(|(tag, command)| {
            let outcomes = command::advance(command, ready, now.boot);
            let goes_on = !outcomes.iter().any(Outcome::is_last);
            self.events.extend(outcomes.into_iter().map(|outcome| FleetEvent::Outcome(tag.clone(), outcome)));
            goes_on
        });
        if take_due(&mut self.ends_at, now.boot) {
            self.give_up_on_servers(now.boot, |_| true);
            for (tag, _) in self.commands.drain(..) {
                let lost = Outcome::Lost { why: NO_ANSWER.to_owned(), has_begun: true };
                self.events.push(FleetEvent::Outcome(tag, lost));
            }
        }
    }

    /// `is_chosen` is told whether a server has answered yet.
    fn give_up_on_servers(&mut self, now: Boot, is_chosen: fn(bool) -> bool) {
        self.sessions = None;
        for server in self.servers.extract_if(.., |server| is_chosen(server.is_settled())) {
            if !server.is_settled() {
                let absence = Absence { server: server.name, why: NO_ANSWER.to_owned(), last_heard: None };
                self.events.push(FleetEvent::Absent(absence));
            }
        }
        for mut remote in self.remotes.extract_if(.., |remote| is_chosen(remote.link.is_settled())) {
            remote.link.give_up();
            remote.act(now, &mut self.events);
        }
    }

    /// Blocks until every server has answered, or for `limit`. Those that have answered still take requests.
    pub fn look_once(&mut self, limit: Duration) -> io::Result<Overview> {
        let mut gives_up_at = Some(clock::boot() + limit);
        let mut overview = Overview::default();
        while !self.is_settled() {
            let mut interest = Interest::default();
            interest.until(gives_up_at);
            for event in self.wait(interest)?.1 {
                overview.take(event);
            }
            if take_due(&mut gives_up_at, clock::boot()) {
                self.give_up_on_servers(clock::boot(), |has_answered| !has_answered);
            }
        }
        Ok(overview)
    }
}
