//! The one way in which our JSON files are versioned: a `version` field beside the content's own.
//!
//! A field may be added without a new version if it has a default. Any other change needs one, and
//! a migration, because what a released build has stored must open whole in every later one.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::wire::{from_json, json_line};

pub const VERSION: u32 = 1;

/// Why a file cannot be read. It never quotes the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Malformed { line: usize, column: usize },
    UnknownVersion(u32),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed { line, column } => {
                write!(f, "it cannot be read at line {line}, column {column}")
            }
            Self::UnknownVersion(version) => write!(f, "version {version} is unknown"),
        }
    }
}

impl From<serde_json::Error> for Unreadable {
    fn from(error: serde_json::Error) -> Unreadable {
        Unreadable::Malformed { line: error.line(), column: error.column() }
    }
}

pub fn version_of(bytes: &[u8]) -> Result<u32, Unreadable> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }
    Ok(from_json::<Head>(bytes)?.version)
}

/// The version is read first, since it says what shape the rest has.
pub fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Unreadable> {
    match version_of(bytes)? {
        VERSION => Ok(from_json(bytes)?),
        other => Err(Unreadable::UnknownVersion(other)),
    }
}

/// Leaves out what has its default, so that a later default reaches a user who has chosen nothing else.
pub fn format_choices<T: Serialize + Default>(version: u32, choices: &T) -> Vec<u8> {
    let (mut file, defaults) = (json!(choices), json!(T::default()));
    if let Some(fields) = file.as_object_mut() {
        fields.retain(|name, value| defaults[name] != *value);
        fields.insert("version".to_owned(), json!(version));
    }
    json_line(&file)
}

pub fn format(content: &impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct File<T> {
        version: u32,
        #[serde(flatten)]
        content: T,
    }
    json_line(&File { version: VERSION, content })
}
