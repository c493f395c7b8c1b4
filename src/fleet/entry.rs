//! A card from another machine is outside input. Here it gets bounds, its server's name and our clock.

use crate::attention::card::{Back, Card};
use crate::inbox::{Left, Need};
use crate::stored::detail::{MAX_DELEGATES, QUIET_AFTER};
use crate::stored::timeline::AgentState;
use crate::text::plain;
use crate::time::{ClockStep, Wall};
use crate::wire::server::ServerName;

const MAX_WORD_CHARS: usize = 80;
const MAX_PATH_CHARS: usize = 1024;
const MAX_ROLES: usize = 32;

pub fn admit(mut card: Card, back: Back, server: &ServerName, skew: ClockStep) -> Card {
    card.server = Some(server.clone());
    card.back = back;
    // Some releases do not send this.
    card.back.is_unread |= matches!(card.needs, Some(Need::Failure | Need::Finish));
    card.roles.truncate(MAX_ROLES);
    card.roles.shrink_to_fit();
    let words = [&mut card.label, &mut card.workspace, &mut card.workspace_id, &mut card.back.shown_name];
    for word in words.into_iter().chain(&mut card.agent).chain(&mut card.roles) {
        *word = plain(word, MAX_WORD_CHARS);
    }
    for path in card.cwd.iter_mut().chain([&mut card.back.folder]) {
        *path = plain(path, MAX_PATH_CHARS);
    }
    if let Some(delegates) = &mut card.delegates {
        delegates.truncate(MAX_DELEGATES);
        delegates.shrink_to_fit();
    }
    let Back { alive_at, first_failed_at, touched_at, .. } = &mut card.back;
    let times =
        [&mut card.since, &mut card.retry_at, &mut card.snoozed_until, alive_at, first_failed_at, touched_at];
    for time in times.into_iter().flatten().chain(card.delegates.iter_mut().flatten().map(|it| &mut it.since))
    {
        *time = time.shifted(skew);
    }
    card
}

/// By its clock, when an older release made the card.
pub fn made_at(card: &Card) -> Option<Wall> {
    Some(Wall(card.since?.0.saturating_add(card.age_ms?)))
}

/// An older release tells only the front of a card.
pub fn back_of_an_older(card: &Card, made_at: Wall) -> Back {
    let is_working =
        card.needs.is_none() && matches!(card.display, Some(AgentState::In(state)) if state.is_work());
    let is_quiet = is_working && card.quiet_ms >= Some(QUIET_AFTER.as_millis() as u64);
    let (group, left) = match card.needs {
        Some(Need::Question) => (1, None),
        Some(Need::Failure) if card.display == Some(AgentState::Interrupted) => (2, Some(Left::Interruption)),
        Some(Need::Failure) => (2, Some(Left::Failure(card.cause))),
        Some(Need::Finish) => (3, Some(Left::Finish)),
        None if is_quiet => (4, None),
        None => (if is_working { 5 } else { 6 }, None),
    };
    Back {
        shown_name: card
            .name
            .as_ref()
            .map(|name| name.as_str().to_owned())
            .or(card.agent.clone())
            .unwrap_or_default(),
        folder: card.cwd.clone().unwrap_or_default(),
        group,
        is_working,
        is_quiet,
        alive_at: card.quiet_ms.map(|quiet_ms| Wall(made_at.0.saturating_sub(quiet_ms))),
        left,
        is_read_only: true,
        ..Back::default()
    }
}
