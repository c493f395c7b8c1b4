//! A config that has been parsed: where each item is in its text, and what it means apart from how it was written.
//! JSON serves as the form to compare.

use serde_json::Value as Json;
use toml_edit::{ImDocument, Item, Value};

use crate::edit::EditError;
use crate::edit::config::markers::unseen_character;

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

/// Removes `path`, and the tables on the way to it that hold nothing else.
pub fn prune(tree: &mut Json, path: &[&str]) {
    let (Some(table), Some((key, rest))) = (tree.as_object_mut(), path.split_first()) else { return };
    let Some(child) = table.get_mut(*key) else { return };
    prune(child, rest);
    if rest.is_empty() || child.as_object().is_some_and(serde_json::Map::is_empty) {
        table.remove(*key);
    }
}

/// Whether any string in the tree is one of `tokens`.
pub fn mentions(tree: &Json, tokens: &[&str]) -> bool {
    match tree {
        Json::String(text) => tokens.contains(&text.as_str()),
        Json::Array(items) => items.iter().any(|item| mentions(item, tokens)),
        Json::Object(table) => table.values().any(|item| mentions(item, tokens)),
        _ => false,
    }
}

pub fn to_json(item: &Item) -> Json {
    let table = |table: &toml_edit::Table| table.iter().map(|(key, item)| (key, to_json(item))).collect();
    match item {
        Item::None => Json::Null,
        Item::Value(value) => value_to_json(value),
        Item::Table(it) => table(it),
        Item::ArrayOfTables(tables) => Json::Array(tables.iter().map(table).collect()),
    }
}

pub fn value_to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(time) => time.value().to_string().into(),
        Value::Array(items) => items.iter().map(value_to_json).collect(),
        Value::InlineTable(table) => table.iter().map(|(key, value)| (key, value_to_json(value))).collect(),
    }
}

/// Cells hold only strings, flags and tables of those, which TOML writes much as JSON does.
pub fn one_line(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Array(items) => format!("[{}]", join(items.iter().map(one_line).collect())),
        Value::InlineTable(table) => {
            let pair =
                |(key, value)| format!("{} = {}", toml_edit::Key::new(key).display_repr(), one_line(value));
            format!("{{ {} }}", join(table.iter().map(pair).collect()))
        }
        plain => value_to_json(plain).to_string(),
    }
}
