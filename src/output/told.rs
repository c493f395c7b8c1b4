//! Whether a watcher has anything new to hear.

use crate::agent::card::{Back, Card};

/// Remembers what a watcher was last told. A growing age is no change, but going quiet is one.
#[derive(Debug, Default)]
pub struct Told(Option<Vec<Card>>);

impl Told {
    /// Remembers `cards`, and says whether they differ from the last. The first always do.
    pub fn update(&mut self, cards: &[Card]) -> bool {
        let timeless = |card: &Card| Card {
            back: Back { is_quiet: card.back.is_quiet, ..Back::default() },
            ..card.timeless()
        };
        let timeless = Some(cards.iter().map(timeless).collect());
        let has_changed = timeless != self.0;
        self.0 = timeless;
        has_changed
    }
}
