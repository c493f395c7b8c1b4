//! A card from another machine is outside input. Here it gets bounds, its server's name and our clock.

use crate::agent::card::{Back, Card};
use crate::stored::detail::MAX_DELEGATES;
use crate::text::plain;
use crate::time::ClockStep;
use crate::wire::server::ServerName;

const MAX_WORD_CHARS: usize = 80;
const MAX_PATH_CHARS: usize = 1024;
const MAX_ROLES: usize = 32;

pub fn admit(mut card: Card, back: Back, server: &ServerName, skew: ClockStep) -> Card {
    card.server = Some(server.clone());
    card.back = back;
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
