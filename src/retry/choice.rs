//! Which agents a retry is for.

use crate::agent::card::Card;
use crate::inbox::Pending;
use crate::wire::cause::Cause;

/// An agent that `--all` passes over, and why.
pub struct Skipped<'a> {
    pub card: &'a Card,
    pub why: &'static str,
}

/// Trying again would not help, or would undo what someone has decided.
pub fn is_hopeless(cause: Option<Cause>) -> bool {
    matches!(cause, Some(Cause::Stopped | Cause::NoKey | Cause::Login | Cause::TooLong))
}

/// Why an agent cannot be retried even when it is named.
pub fn why_not(card: &Card) -> Option<&'static str> {
    if card.asks() {
        Some("it has a question open")
    } else if card.was_cut_short() {
        None
    } else {
        Some("its last run neither failed nor was interrupted")
    }
}

pub fn choose_all(cards: &[Card], takes_interruptions: bool) -> (Vec<&Card>, Vec<Skipped<'_>>) {
    let mut chosen = Vec::new();
    let mut skipped = Vec::new();
    for card in cards.iter().filter(|card| card.was_cut_short()) {
        let why = match card.back.pending {
            _ if card.is_dismissed() => Some("it was dismissed"),
            _ if card.snoozed_until.is_some() => Some("it is snoozed"),
            Some(Pending::Failure(Some(Cause::Stopped))) => Some("an extension stopped it"),
            Some(Pending::Failure(Some(Cause::NoKey))) => Some("it has no key"),
            Some(Pending::Failure(Some(Cause::TooLong))) => Some("its session is too long for the model"),
            Some(Pending::Interruption) if !takes_interruptions => {
                Some("it was interrupted; --interrupted takes those")
            }
            _ => why_not(card),
        };
        match why {
            Some(why) => skipped.push(Skipped { card, why }),
            None => chosen.push(card),
        }
    }
    (chosen, skipped)
}
