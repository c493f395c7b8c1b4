//! `settings.json`: the choices that name a program or a host, and those that go with them. It is among the
//! user's configuration, because a sandbox that may write the state folder must not choose what we run.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text::steers_terminal;
use crate::wire::server::Machine;

/// Each costs an `ssh`.
pub const MAX_MACHINES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub notify: Notifier,
    /// How long an item must stay unread.
    pub notify_after_s: u64,
    /// How long until the first reminder. With zero there is none.
    pub remind_s: u64,
    pub board: BoardReach,
    pub machines: Vec<Machine>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            notify: Notifier::Off,
            notify_after_s: 30,
            remind_s: 600,
            board: BoardReach::Here,
            machines: Vec::new(),
        }
    }
}

impl Settings {
    /// `None` while notices are off. Even the shortest leaves a moment for a burst to gather.
    pub fn notify_after(&self) -> Option<Duration> {
        (self.notify != Notifier::Off).then(|| Duration::from_secs(self.notify_after_s.max(1)))
    }

    pub fn remind(&self) -> Option<Duration> {
        (self.remind_s > 0).then(|| Duration::from_secs(self.remind_s))
    }
}

/// What the board shows on a terminal unless it is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BoardReach {
    Here,
    Everywhere,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Notifier {
    Off,
    Toast,
    Desktop,
    /// The program's absolute path.
    Program(String),
}

impl Notifier {
    pub fn parse(text: &str) -> Option<Notifier> {
        match text {
            "off" => Some(Self::Off),
            "toast" => Some(Self::Toast),
            "desktop" => Some(Self::Desktop),
            path if path.starts_with('/') && !path.contains(steers_terminal) => {
                Some(Self::Program(path.to_owned()))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Notifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Off => "off",
            Self::Toast => "toast",
            Self::Desktop => "desktop",
            Self::Program(path) => path,
        })
    }
}

impl TryFrom<String> for Notifier {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Notifier, &'static str> {
        Notifier::parse(&text).ok_or("not a notifier")
    }
}

impl From<Notifier> for String {
    fn from(notifier: Notifier) -> String {
        notifier.to_string()
    }
}
