//! What the Pis have told the board: a line for each agent in need, and the selected one's whole answer.

use std::collections::BTreeMap;

use crate::agent::card::{AgentKey, Card};
use crate::agent::request::{AgentRequest, Outcome};
use crate::channel::{Address, Reading, Reply, Request, Scope};
use crate::inbox::{Need, Pending};
use crate::stored::record::RunId;
use crate::text::ShortText;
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
    fn of(card: &Card) -> ReadingKey {
        let asks_since = card.since.filter(|_| card.asks());
        ReadingKey { channel: card.back.channel, run: card.run, asks_since, has_finished: has_finished(card) }
    }
}

#[derive(Debug)]
struct Known {
    need_id: ReadingKey,
    scope: Scope,
    is_in_flight: bool,
    reading: Reading,
}

#[derive(Debug, Default)]
pub struct Readings(BTreeMap<AgentKey, Known>);

/// A finish that has been read still has its answer.
fn has_finished(card: &Card) -> bool {
    card.back.pending == Some(Pending::Finish) && !card.asks() && !card.back.is_working
}

impl Readings {
    pub fn keep_only(&mut self, server: Option<&ServerName>, cards: &[Card]) {
        let is_there = |agent_key: &AgentKey| {
            agent_key.server.as_ref() != server || cards.iter().any(|card| card.is_at(agent_key))
        };
        self.0.retain(|agent_key, known| known.is_in_flight || is_there(agent_key));
    }

    /// The next order, if any. Answer it with [`handle_outcome`](Self::handle_outcome).
    pub fn poll<'a>(
        &mut self,
        previewed: Option<&'a Card>,
        listed: impl Iterator<Item = &'a Card>,
    ) -> Option<AgentRequest> {
        let has_room = |card: &Card| {
            let in_flight = self
                .0
                .iter()
                .filter(|(agent_key, known)| known.is_in_flight && agent_key.server == card.server);
            in_flight.count() < MAX_IN_FLIGHT
        };
        let lacks_a_line =
            |card: &&Card| card.summary.is_none() && (card.asks() || card.needs == Some(Need::Finish));
        let whole = previewed.filter(|card| has_finished(card)).map(|card| (card, Scope::Preview));
        let mut wanted =
            whole.into_iter().chain(listed.filter(lacks_a_line).map(|card| (card, Scope::Glance)));
        let (card, scope) = wanted.find(|(card, scope)| {
            card.back.channel.is_some() && self.lacks(card, *scope) && has_room(card)
        })?;
        let reading = self.of(card).cloned().unwrap_or_default();
        self.0.insert(
            card.agent_key(),
            Known { need_id: ReadingKey::of(card), scope, is_in_flight: true, reading },
        );
        card.ask(Request::Read { scope, message: None }).ok()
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
    pub fn answer_of(&self, card: &Card) -> Option<&Reading> {
        self.of(card).filter(|reading| has_finished(card) && reading.latest_answer().is_some())
    }

    pub fn gist_of(&self, card: &Card) -> Option<ShortText> {
        if card.asks() {
            return self.of(card)?.title.clone();
        }
        let answer = self.answer_of(card)?.latest_answer()?;
        answer.lines().find_map(|line| ShortText::new(line.trim_start_matches(['#', ' '])))
    }

    fn of(&self, card: &Card) -> Option<&Reading> {
        let known = self.0.get(&card.agent_key()).filter(|known| known.need_id == ReadingKey::of(card))?;
        Some(&known.reading)
    }

    fn lacks(&self, card: &Card, scope: Scope) -> bool {
        let Some(known) = self.0.get(&card.agent_key()) else { return true };
        let is_too_little = known.scope == Scope::Glance && scope != Scope::Glance;
        !known.is_in_flight && (known.need_id != ReadingKey::of(card) || is_too_little)
    }
}
