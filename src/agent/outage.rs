//! Agents that have failed with the same provider and cause are one outage.

use crate::agent::card::Card;
use crate::inbox::Need;
use crate::time::{Wall, Zone};
use crate::wire::cause::Cause;

/// At least one agent, the one that failed first in front.
#[derive(Debug)]
pub struct Outage<'a> {
    pub cards: Vec<&'a Card>,
}

impl Card {
    /// An interruption shares its cause with nothing, and nor does what lies in the session itself. Failures of one
    /// provider with no known cause do.
    pub fn shares_cause_with(&self, other: &Card) -> bool {
        let is_a_providers = match self.cause {
            None => self.back.provider.is_some(),
            Some(cause) => !matches!(cause, Cause::Stopped | Cause::TooLong),
        };
        let both_wait = self.waits_for() == Some(Need::Failure) && other.waits_for() == Some(Need::Failure);
        is_a_providers && both_wait && (self.cause, self.back.provider) == (other.cause, other.back.provider)
    }
}

/// Each of `cards` is in exactly one.
pub fn group<'a>(cards: impl IntoIterator<Item = &'a Card>) -> Vec<Outage<'a>> {
    let mut outages: Vec<Outage<'a>> = Vec::new();
    for card in cards {
        match outages
            .iter_mut()
            .find(|outage| outage.cards.first().is_some_and(|first| first.shares_cause_with(card)))
        {
            Some(outage) => outage.cards.push(card),
            None => outages.push(Outage { cards: vec![card] }),
        }
    }
    outages
}

/// Those that more than one agent waits in.
pub fn shared(cards: &[Card]) -> Vec<Outage<'_>> {
    let mut outages = group(cards.iter().filter(|card| card.waits_for() == Some(Need::Failure)));
    outages.retain(|outage| outage.cards.len() > 1);
    outages
}

impl Outage<'_> {
    /// Such as `429, until 14:05`. Only a time that the provider has given is shown, and only until then.
    pub fn reason(&self, now: Wall, zone: Zone) -> String {
        let cause = self.cards.iter().find_map(|card| card.cause).map(|cause| cause.to_string());
        let ends_at = self.cards.iter().filter_map(|card| card.retry_at).max().filter(|at| *at > now);
        let until = ends_at.map(|at| format!("until {}", zone.clock_text(at, now)));
        cause.into_iter().chain(until).collect::<Vec<_>>().join(", ")
    }

    /// Such as `6 failed: 429, until 14:05`.
    pub fn line(&self, now: Wall, zone: Zone) -> String {
        format!("{} {}", self.cards.len(), self.failed(now, zone))
    }

    /// Such as `failed: 429`, or only `failed`.
    pub fn failed(&self, now: Wall, zone: Zone) -> String {
        match self.reason(now, zone) {
            reason if reason.is_empty() => "failed".to_owned(),
            reason => format!("failed: {reason}"),
        }
    }
}
