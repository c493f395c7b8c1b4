//! What Herdr holds for one pane, from all plugins, and the limits on changing it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::token::cell::{self, VISIBLE_SLOTS};
use crate::token::field::Value;
use crate::token::grammar::ProducerToken;

/// Names to set, or to clear with `None`.
pub type Patch = Vec<(&'static str, Option<Value>)>;

/// Herdr refuses a report that would leave a pane with more tokens than this.
pub const PANE_SLOTS: usize = 32;

/// Herdr refuses a report that names more tokens than this, clears included.
pub const REPORT_SLOTS: usize = 16;

/// The tokens of one pane, unparsed. Names and values share one string to save memory, because a pane
/// list holds the tokens of every pane at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "BTreeMap<String, String>")]
pub struct Tokens {
    text: String,
    /// In order of name.
    spans: Vec<Span>,
}

/// A name and then its value lie between these three offsets of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    name_start: u32,
    value_start: u32,
    end: u32,
}

impl From<BTreeMap<String, String>> for Tokens {
    fn from(map: BTreeMap<String, String>) -> Tokens {
        let mut text = String::with_capacity(map.iter().map(|(name, value)| name.len() + value.len()).sum());
        let mut spans = Vec::with_capacity(map.len());
        for (name, value) in map {
            // The limit on a line from Herdr keeps these far from overflowing.
            let name_start = text.len() as u32;
            text.push_str(&name);
            let value_start = text.len() as u32;
            text.push_str(&value);
            spans.push(Span { name_start, value_start, end: text.len() as u32 });
        }
        Tokens { text, spans }
    }
}

impl Tokens {
    pub fn get(&self, wanted: &str) -> Option<&str> {
        let found = self.spans.binary_search_by_key(&wanted, |span| self.name_at(span)).ok()?;
        let Span { value_start, end, .. } = self.spans[found];
        Some(&self.text[value_start as usize..end as usize])
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|span| self.name_at(span))
    }

    pub fn slots_used(&self) -> usize {
        self.spans.len()
    }

    pub fn slots_of_others(&self) -> usize {
        self.names()
            .filter(|name| ProducerToken::named(name).is_none() && cell::owned(name).is_none())
            .count()
    }

    /// Whether other plugins leave too few slots for all of the producer's tokens and the visible cells.
    pub fn is_short_of_slots(&self) -> bool {
        self.slots_of_others() + ProducerToken::ALL.len() + VISIBLE_SLOTS > PANE_SLOTS
    }

    fn name_at(&self, span: &Span) -> &str {
        &self.text[span.name_start as usize..span.value_start as usize]
    }
}
