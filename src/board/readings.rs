//! What the Pis have told the board: a line for each agent in need, and the selected one's whole answer.

use std::collections::BTreeMap;

use crate::agent::request::{AgentRequest, Outcome};
use crate::agent::{Agent, AgentKey, Need};
use crate::channel::{Address, Reading, Reply, Request, Scope};
use crate::inbox::Pending;
use crate::stored::record::RunId;
use crate::text::{ShortText, without_escapes};
use crate::time::Wall;
use crate::wire::server::ServerName;

/// Thirty Pis are not all woken at once. It is counted for each server, so that a slow one delays no other.
const MAX_IN_FLIGHT: usize = 4;

/// What a reading is true of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct ReadingKey {
    channel: Option<Address>,
    run: Option<RunId>,
    asks_since: Option<Wall>,
    has_finished: bool,
}

impl ReadingKey {
    fn of(agent: &Agent) -> ReadingKey {
        let asks_since = agent.since.filter(|_| agent.asks());
        ReadingKey { channel: agent.channel, run: agent.run, asks_since, has_finished: has_finished(agent) }
    }
}

#[derive(Debug)]
struct Known {
    key: ReadingKey,
    scope: Scope,
    is_in_flight: bool,
    reading: Reading,
}

#[derive(Debug, Default)]
pub struct Readings(BTreeMap<AgentKey, Known>);

/// A finish that has been read still has its answer.
fn has_finished(agent: &Agent) -> bool {
    agent.pending() == Some(Pending::Finish) && !agent.asks() && !agent.is_working()
}

impl Readings {
    pub fn keep_only(&mut self, server: Option<&ServerName>, agents: &[Agent]) {
        let is_there = |agent_key: &AgentKey| {
            agent_key.server.as_ref() != server || agents.iter().any(|agent| agent.has_key(agent_key))
        };
        self.0.retain(|agent_key, known| known.is_in_flight || is_there(agent_key));
    }

    /// The next request, if any. Answer it with [`handle_outcome`](Self::handle_outcome).
    pub fn poll<'a>(
        &mut self,
        previewed: Option<&'a Agent>,
        width: usize,
        listed: impl Iterator<Item = &'a Agent>,
    ) -> Option<AgentRequest> {
        let has_room = |agent: &Agent| {
            let in_flight = self
                .0
                .iter()
                .filter(|(agent_key, known)| known.is_in_flight && agent_key.server == agent.server);
            in_flight.count() < MAX_IN_FLIGHT
        };
        let lacks_a_line =
            |agent: &&Agent| agent.summary.is_none() && (agent.asks() || agent.need() == Some(Need::Finish));
        let whole =
            previewed.filter(|agent| has_finished(agent)).map(|agent| (agent, Scope::Preview { width }));
        let mut wanted =
            whole.into_iter().chain(listed.filter(lacks_a_line).map(|agent| (agent, Scope::Glance)));
        let (agent, scope) = wanted
            .find(|(agent, scope)| agent.channel.is_some() && self.lacks(agent, *scope) && has_room(agent))?;
        let reading = self.of(agent).cloned().unwrap_or_default();
        self.0.insert(agent.key(), Known { key: ReadingKey::of(agent), scope, is_in_flight: true, reading });
        agent.ask(Request::Read { scope, message: None }).ok()
    }

    /// A Pi that does not answer is not asked again until something happens there.
    pub fn handle_outcome(&mut self, agent_key: &AgentKey, outcome: Outcome) {
        let Some(known) = self.0.get_mut(agent_key) else { return };
        known.is_in_flight = false;
        if let Outcome::Reply(Reply::Read(reading)) = outcome {
            known.reading = reading;
        }
    }

    /// The answer of a finished agent, with its files.
    pub fn answer_of(&self, agent: &Agent) -> Option<&Reading> {
        self.of(agent).filter(|reading| has_finished(agent) && reading.latest_answer().is_some())
    }

    /// Whether that answer is more than the glance for the list.
    pub fn is_whole(&self, agent: &Agent) -> bool {
        let is_settled = self.0.get(&agent.key()).is_some_and(|known| !known.is_in_flight);
        is_settled && self.answer_of(agent).is_some_and(|reading| !reading.is_cut)
    }

    pub fn headline_of(&self, agent: &Agent) -> Option<ShortText> {
        if agent.asks() {
            return self.of(agent)?.title.clone();
        }
        let answer = self.answer_of(agent)?.latest_answer()?;
        answer.lines().find_map(|line| ShortText::new(without_escapes(line).trim_start_matches(['#', ' '])))
    }

    fn of(&self, agent: &Agent) -> Option<&Reading> {
        let known = self.0.get(&agent.key()).filter(|known| known.key == ReadingKey::of(agent))?;
        Some(&known.reading)
    }

    fn lacks(&self, agent: &Agent, scope: Scope) -> bool {
        let Some(known) = self.0.get(&agent.key()) else { return true };
        let is_too_little = scope != Scope::Glance && scope != known.scope;
        !known.is_in_flight && (known.key != ReadingKey::of(agent) || is_too_little)
    }
}
