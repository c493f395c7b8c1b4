//! `gentle-preferences.json`: four ways in which the user can depart from the default sidebar.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::stored::versioned::{self, Unreadable};
use crate::token::cell::State;
use crate::wire::from_json;
pub use crate::wire::herdr::View;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    #[serde(deserialize_with = "or_default")]
    pub words: Words,
    #[serde(deserialize_with = "or_default")]
    pub done: DoneLasts,
    #[serde(deserialize_with = "or_default")]
    pub failures: Failures,
    #[serde(deserialize_with = "or_default")]
    pub view: View,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Words {
    #[default]
    Gentle,
    /// `working`, `review` and `failed` in place of `gentle`, `rdd` and `blocked`.
    Plain,
}

impl Words {
    pub fn of(self, state: State) -> &'static str {
        match self {
            Words::Gentle => state.word(),
            Words::Plain => state.plain_word(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DoneLasts {
    #[default]
    Timed,
    /// The row says `done` for as long as the inbox holds the finish.
    Kept,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Failures {
    /// Herdr's own state stays `working`, so that it announces no finish.
    Quiet,
    /// Herdr's own state leaves `working`, so that its waits end, and the phone is told once.
    #[default]
    Announce,
}

impl Preferences {
    /// Version 1 had every preference, chosen or not, and its default for failures was `quiet`.
    const VERSION: u32 = 2;

    pub fn parse(bytes: &[u8]) -> Result<Preferences, Unreadable> {
        match versioned::version_of(bytes)? {
            1 => Ok(Preferences { failures: Failures::default(), ..from_json(bytes)? }),
            Preferences::VERSION => Ok(from_json(bytes)?),
            later => Err(Unreadable::UnknownVersion(later)),
        }
    }

    pub fn format(&self) -> Vec<u8> {
        versioned::format_choices(Preferences::VERSION, self)
    }
}

/// Such as `done kept, failures announce`.
impl fmt::Display for Preferences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = serde_json::json!(self);
        let pairs =
            file.as_object().into_iter().flatten().map(|(name, value)| format!("{name} {}", as_typed(value)));
        f.write_str(&pairs.collect::<Vec<_>>().join(", "))
    }
}

/// A choice is typed on the command line as it is stored.
pub fn as_typed(choice: impl Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().to_owned()
}

/// A value that a later release or a hand has put there costs only itself.
fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(deserializer)?).unwrap_or_default())
}
