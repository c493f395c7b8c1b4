//! What a command hears of the servers that it follows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::agent::card::Card;
use crate::agent::progress::span_text;
use crate::agent::request::Outcome;
use crate::time::Wall;
use crate::wire::server::ServerName;

/// A server of `None` is the one that the command was run for.
#[derive(Debug)]
pub enum FleetEvent<Tag> {
    Cards {
        server: Option<ServerName>,
        cards: Vec<Card>,
        daemon_is_running: bool,
    },
    /// None of its earlier cards is true any more.
    Absent(Absence),
    /// Its session has ended, which is no trouble.
    Gone(ServerName),
    Outcome(Tag, Outcome),
}

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Absence {
    pub server: Option<ServerName>,
    pub why: String,
    pub last_heard: Option<Wall>,
}

impl Absence {
    /// Such as `box: no answer; last heard 3m ago`.
    pub fn line(&self, now: Wall) -> String {
        let Some(server) = &self.server else { return self.why.clone() };
        let heard = self
            .last_heard
            .map_or("never heard".to_owned(), |at| format!("last heard {} ago", span_text(now.since(at))));
        format!("{server}: {}; {heard}", self.why)
    }
}

/// The latest word of each server.
#[derive(Debug, Default)]
pub struct Overview(BTreeMap<Option<ServerName>, Result<Vec<Card>, Absence>>);

impl Overview {
    /// Gives back an outcome, which is not its business.
    pub fn take<Tag>(&mut self, news: FleetEvent<Tag>) -> Option<(Tag, Outcome)> {
        match news {
            FleetEvent::Cards { server, cards, .. } => self.0.insert(server, Ok(cards)),
            FleetEvent::Absent(absence) => self.0.insert(absence.server.clone(), Err(absence)),
            FleetEvent::Gone(server) => self.0.remove(&Some(server)),
            FleetEvent::Outcome(tag, outcome) => return Some((tag, outcome)),
        };
        None
    }

    /// In order of need.
    pub fn cards(&self) -> Vec<Card> {
        let mut cards: Vec<Card> = self.0.values().flatten().flatten().cloned().collect();
        cards.sort_by(Card::compare);
        cards
    }

    pub fn absences(&self) -> Vec<Absence> {
        self.0.values().filter_map(|word| word.as_ref().err()).cloned().collect()
    }
}
