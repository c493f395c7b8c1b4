//! When the user is called, and for what. A notice is for what has stayed unread.

mod wording;

use std::time::Duration;

pub use wording::Notice;

use crate::attention::card::Card;
use crate::inbox::Need;
use crate::stored::detail::QUIET_AFTER;
use crate::stored::notices::{Announced, AnnouncedItem};
use crate::stored::settings::Settings;
use crate::time::{Wall, Zone, backoff};
use crate::wire::fact::IdHash;
use crate::wire::herdr::MAX_PANES;

/// What comes due this soon after a notice would is waited for, so that a burst is one notice.
const GATHERS_FOR: Duration = Duration::from_secs(5);
/// Nothing is kept back for longer.
const LONGEST_GATHERING: Duration = Duration::from_secs(15);
/// Each reminder waits twice as long as the last, up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(8 * 3600);
/// The daemon stores an agent's age within this time.
const AGE_IS_KNOWN_WITHIN: Duration = Duration::from_secs(1);

/// One agent that will be announced if it stays as it is.
struct Call<'a> {
    card: &'a Card,
    occasion: IdHash,
    earlier: Option<AnnouncedItem>,
    due_at: Wall,
}

/// Gives the notice that is due, and notes it in `announced` along with the time of the next.
pub fn take_due(
    cards: &[Card],
    announced: &mut Announced,
    settings: &Settings,
    now: Wall,
    zone: Zone,
) -> Option<Notice> {
    announced.ran_at = Some(now);
    let waiting = calls(cards, announced, settings, now);
    let mut notice = None;
    if next_at(&waiting).is_some_and(|at| at <= now) {
        let is_due = |call: &&Call<'_>| {
            let is_alike = |other: &Call<'_>| {
                other.earlier.is_some() == call.earlier.is_some() && other.card.shares_cause_with(call.card)
            };
            call.due_at <= now || waiting.iter().any(|other| other.due_at <= now && is_alike(other))
        };
        let (reminded, new): (Vec<_>, Vec<_>) =
            waiting.iter().filter(is_due).partition(|call| call.earlier.is_some());
        for call in new.iter().chain(&reminded) {
            let reminders = call.earlier.map_or(0, |earlier| earlier.reminders.saturating_add(1));
            announced.items.retain(|item| item.occasion != call.occasion);
            announced.items.push(AnnouncedItem { occasion: call.occasion, at: now, reminders });
        }
        announced.items.drain(..announced.items.len().saturating_sub(2 * MAX_PANES));
        let [new, reminded] =
            [new, reminded].map(|calls| calls.iter().map(|call| call.card).collect::<Vec<_>>());
        notice = Some(Notice::of(&new, &reminded, now, zone));
    }
    announced.next_at = next_at(&calls(cards, announced, settings, now));
    notice
}

/// In the order of `cards`.
fn calls<'a>(cards: &'a [Card], announced: &Announced, settings: &Settings, now: Wall) -> Vec<Call<'a>> {
    let call = |card: &'a Card| {
        let occasion = card.back.occasion?;
        let earlier = announced.items.iter().find(|item| item.occasion == occasion).copied();
        let snooze = card.back.snooze.filter(|until| earlier.is_none_or(|earlier| earlier.at < *until));
        let due_at = match (snooze, earlier) {
            (Some(until), _) => until,
            (None, None) => unread_since(card, now) + settings.notify_after()?,
            (None, Some(earlier)) if matches!(card.needs, Some(Need::Question | Need::Failure)) => {
                let pause = settings.remind()?;
                earlier.at.min(now) + backoff(pause, earlier.reminders, LONGEST_PAUSE.max(pause))
            }
            (None, Some(_)) => return None,
        };
        Some(Call { card, occasion, earlier, due_at })
    };
    cards.iter().filter_map(call).collect()
}

fn unread_since(card: &Card, now: Wall) -> Wall {
    if card.back.is_quiet {
        return card.back.alive_at.unwrap_or(now) + QUIET_AFTER;
    }
    card.since.unwrap_or(now + AGE_IS_KNOWN_WITHIN)
}

fn next_at(calls: &[Call<'_>]) -> Option<Wall> {
    let mut times: Vec<Wall> = calls.iter().map(|call| call.due_at).collect();
    times.sort_unstable();
    let first = *times.first()?;
    let mut last = first;
    for time in times {
        if time <= last + GATHERS_FOR && time <= first + LONGEST_GATHERING {
            last = time;
        }
    }
    Some(last)
}
