//! A config that has been parsed, with the place of each item in its text.

use serde_json::Value as Json;
use toml_edit::{ImDocument, Item};

use crate::edit::EditError;
use crate::edit::config::lines::unseen_character;
use crate::edit::config::meaning::{prune, to_json};

/// A text that is valid TOML.
pub struct Document<'a> {
    pub text: &'a str,
    parsed: ImDocument<&'a str>,
}

/// What an edit may change: the value at `path`, or if that is a list, those of its entries that are ours.
pub struct Part {
    pub path: &'static [&'static str],
    pub is_ours: fn(&Json) -> bool,
}

/// Lines for the user to paste by hand.
pub struct Snippet {
    pub lines: String,
    /// Where the lines go, to complete the sentence "Add these lines ...".
    pub place: &'static str,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Document<'a>, EditError> {
        let parsed = ImDocument::parse(text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let cause =
                unseen_character(text, offset).unwrap_or_else(|| error.message().trim().replace('\n', ": "));
            let problem = format!("this is not valid TOML ({cause})");
            EditError::at(text.as_bytes(), offset, problem, "Herdr cannot read it either; correct that line")
        })?;
        Ok(Document { text, parsed })
    }

    pub fn item(&self, path: &[&str]) -> Option<&Item> {
        path.iter().try_fold(self.parsed.as_item(), |item, key| item.get(key))
    }

    pub fn offset(&self, path: &[&str]) -> Option<usize> {
        let (key, parent) = path.split_last()?;
        let (key, item) = self.item(parent)?.as_table_like()?.get_key_value(key)?;
        item.span().or_else(|| key.span()).map(|span| span.start)
    }

    pub fn meaning(&self) -> Json {
        to_json(self.parsed.as_item())
    }

    /// What the file means apart from `part`: all that is outside its path, and the user's own entries there.
    pub fn meaning_apart_from(&self, part: &Part) -> (Json, Vec<Json>) {
        let mut all = self.meaning();
        let entries = part.path.iter().fold(&all, |table, key| &table[key]).as_array().into_iter().flatten();
        let users = entries.filter(|entry| !(part.is_ours)(entry)).cloned().collect();
        prune(&mut all, part.path);
        (all, users)
    }

    /// The first of the edited texts that is valid TOML, changes nothing but `part`, and has the wanted effect.
    pub fn first_sound_edit(
        &self,
        part: &Part,
        edits: impl IntoIterator<Item = Option<String>>,
        has_effect: impl Fn(&[u8]) -> bool,
    ) -> Option<String> {
        let before = self.meaning_apart_from(part);
        edits.into_iter().flatten().find(|edited| {
            Document::parse(edited).is_ok_and(|result| result.meaning_apart_from(part) == before)
                && has_effect(edited.as_bytes())
        })
    }

    pub fn refuse(&self, offset: usize, problem: impl Into<String>, way_out: &'static str) -> EditError {
        EditError::at(self.text.as_bytes(), offset, problem, way_out)
    }
}
