//! One entry in the `extensions` list of Pi's `settings.json`, spliced so that every other byte stays.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::edit::{EditError, utf8};
use crate::wire::from_json_text;

const KEY: &str = "extensions";

/// A `settings.json` that is a JSON object, and whose `extensions`, if it has that key, is a list.
pub struct Settings<'a> {
    text: &'a str,
    object: Container,
    /// The list, and its place among the object's members.
    list: Option<(Container, usize)>,
    entries: Vec<Json>,
    packages: Json,
}

/// What becomes of the `extensions` list when its last entry is taken out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptiedList {
    Keep,
    Remove,
}

/// An object or an array, as byte ranges of the text.
struct Container {
    open: usize,
    items: Vec<Range<usize>>,
}

impl<'a> Settings<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Settings<'a>, EditError> {
        let text = utf8(bytes)?;
        let text = if text.trim_start_matches('\u{feff}').trim_ascii().is_empty() { "{}" } else { text };
        let body = text.strip_prefix('\u{feff}').unwrap_or(text);
        let Members(members) = from_json_text(body).map_err(|error| not_json(body, &error))?;
        let span = |part: &RawValue| {
            let start = part.get().as_ptr().addr() - text.as_ptr().addr();
            start..start + part.get().len()
        };
        let value = |part: &RawValue| from_json_text(part.get()).unwrap_or(Json::Null);
        // Of two equal keys, JavaScript takes the last.
        let find = |name: &str| members.iter().rposition(|(key, _)| value(key) == name);

        let items = members.iter().map(|(key, value)| span(key).start..span(value).end).collect();
        let object = Container { open: text.len() - body.trim_ascii_start().len(), items };
        let packages = find("packages").map_or(Json::Null, |at| value(members[at].1));
        let mut settings = Settings { text, object, list: None, entries: Vec::new(), packages };
        if let Some(at) = find(KEY) {
            let list = members[at].1;
            let open = span(list).start;
            let items: Vec<&RawValue> = from_json_text(list.get()).map_err(|_| {
                EditError::at(bytes, open, "\"extensions\" is not a list", "Make it a list of paths")
            })?;
            settings.entries = items.iter().copied().map(value).collect();
            settings.list = Some((Container { open, items: items.into_iter().map(span).collect() }, at));
        }
        Ok(settings)
    }

    /// Whether `entry`, such as `-extensions/x.ts`, is there in any spelling that Pi takes.
    pub fn excludes(&self, entry: &str) -> bool {
        let path = entry.trim_start_matches('-');
        let spellings =
            [entry.to_owned(), format!("-./{path}"), format!("!{}", path.trim_start_matches("extensions/"))];
        self.entries.iter().any(|present| spellings.iter().any(|spelling| present == spelling))
    }

    /// What a removal must do to undo an [`add`](Self::add) to this file. An empty list that the user
    /// wrote stays theirs.
    pub fn emptied_list(&self) -> EmptiedList {
        if self.list.is_some() && self.entries.is_empty() { EmptiedList::Keep } else { EmptiedList::Remove }
    }

    /// The sources of the installed Pi packages.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        let all = self.packages.as_array().into_iter().flatten();
        all.filter_map(|package| package.get("source").unwrap_or(package).as_str())
    }

    pub fn add(&self, entry: &str) -> String {
        let quoted = Json::from(entry).to_string();
        match &self.list {
            Some((list, _)) => list.append(self.text, &quoted),
            None => self.object.append(self.text, &format!("\"{KEY}\": [{quoted}]")),
        }
    }

    /// `None` if the entry is not there.
    pub fn remove(&self, entry: &str, emptied_list: EmptiedList) -> Option<String> {
        let (list, member) = self.list.as_ref()?;
        let at = self.entries.iter().rposition(|present| present == entry)?;
        if self.entries.len() == 1 && emptied_list == EmptiedList::Remove {
            return Some(self.object.remove(self.text, *member));
        }
        Some(list.remove(self.text, at))
    }
}

/// Pi ignores the whole file while it has any of these faults.
fn not_json(text: &str, error: &serde_json::Error) -> EditError {
    let line = error.line().max(1);
    let fault = |problem: String, way_out| EditError { line, problem, way_out };
    if error.is_eof() {
        return EditError::at(
            text.as_bytes(),
            text.trim_ascii_end().len(),
            "the file ends too early, so Pi ignores it",
            "Add the closing brace, bracket or quote that is missing",
        );
    }
    if error.is_data() {
        return fault(
            "this is not a JSON object, so Pi ignores it".to_owned(),
            "Put the settings between { and }",
        );
    }
    let column = error.column();
    let at_fault = text.lines().nth(line - 1).and_then(|it| it.as_bytes().get(column.saturating_sub(1)));
    let described = error.to_string();
    let (cause, way_out) = match at_fault {
        Some(b'/' | b'#') => ("a comment", "Remove it"),
        _ => (described.split(" at line ").next().unwrap_or_default(), "Make it valid JSON"),
    };
    fault(format!("Pi ignores the whole file because of column {column} ({cause})"), way_out)
}

impl Container {
    /// The new item is indented like the last one.
    fn append(&self, text: &str, item: &str) -> String {
        let Some(last) = self.items.last() else {
            return [&text[..=self.open], item, &text[self.open + 1..]].concat();
        };
        let indent = &text[text[..last.start].trim_ascii_end().len()..last.start];
        [&text[..last.end], ",", indent, item, &text[last.end..]].concat()
    }

    fn remove(&self, text: &str, at: usize) -> String {
        let item = &self.items[at];
        let cut = match (at.checked_sub(1), self.items.get(at + 1)) {
            (Some(previous), _) => self.items[previous].end..item.end,
            (None, Some(next)) => item.start..next.start,
            (None, None) => item.clone(),
        };
        [&text[..cut.start], &text[cut.end..]].concat()
    }
}

/// An object's keys and values as slices of the text, in order.
struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
