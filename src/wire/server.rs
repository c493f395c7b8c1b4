//! The names of other Herdr servers, and of the machines that they are on.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::time::{Wall, span_text};

/// Herdr's limit for the name of a session.
const MAX_WORD_CHARS: usize = 64;
const MAX_HOST_CHARS: usize = 255;

const DEFAULT_SESSION: &str = "default";
/// The name of this machine, before a session that has a machine's name.
const THIS_MACHINE: &str = "local";

macro_rules! checked_text {
    ($(#[$comment:meta])* $name:ident, $is_valid:expr) => {
        $(#[$comment])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn parse(text: &str) -> Option<$name> {
                $is_valid(text).then(|| $name(text.to_owned()))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = &'static str;

            fn try_from(text: String) -> Result<$name, &'static str> {
                $name::parse(&text).ok_or(concat!("not a ", stringify!($name)))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

fn is_word(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..=MAX_WORD_CHARS).contains(&text.len()) && text.bytes().all(is_allowed) && !matches!(text, "." | "..")
}

checked_text! {
    /// A Herdr session on some machine.
    SessionName, is_word
}

checked_text! {
    MachineName, |text: &str| is_word(text) && ![DEFAULT_SESSION, THIS_MACHINE].contains(&text)
}

checked_text! {
    /// What `ssh` is given, such as `me@box`. It cannot pass for an option, and no shell can act on it.
    Host, |text: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-@:/%+[]".contains(&byte);
        let is_an_option = text.split(['@', '/']).any(|part| part.starts_with('-'));
        (1..=MAX_HOST_CHARS).contains(&text.len()) && text.bytes().all(is_allowed) && !is_an_option
    }
}

checked_text! {
    /// A session of this machine, a machine's default session, or `machine:session`.
    ServerName, |text: &str| text.splitn(2, ':').all(is_word)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub name: MachineName,
    pub host: Host,
}

/// Where a server is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// `None` for this one.
    pub machine: Option<Machine>,
    pub session: SessionName,
}

impl Default for SessionName {
    fn default() -> SessionName {
        SessionName(DEFAULT_SESSION.to_owned())
    }
}

impl Host {
    /// `box`, for `ssh://me@box:22`.
    pub fn short_name(&self) -> Option<MachineName> {
        MachineName::parse(self.0.rsplit(['@', '/']).next()?.split(':').next()?)
    }
}

impl Machine {
    pub fn server(&self, session: &SessionName) -> ServerName {
        match session.as_str() {
            DEFAULT_SESSION => ServerName(self.name.to_string()),
            _ => ServerName(format!("{}:{session}", self.name)),
        }
    }
}

impl ServerName {
    pub fn of_local(session: &SessionName, machines: &[Machine]) -> ServerName {
        let is_taken = machines.iter().any(|machine| machine.name.as_str() == session.as_str());
        ServerName(if is_taken { format!("{THIS_MACHINE}:{session}") } else { session.to_string() })
    }

    /// `None` if it names a machine that is not among `machines`.
    pub fn locate(&self, machines: &[Machine]) -> Option<Location> {
        let machine = |name: &str| machines.iter().find(|machine| machine.name.as_str() == name).cloned();
        let (machine, session) = match (self.0.split_once(':'), machine(&self.0)) {
            (Some((THIS_MACHINE, session)), _) => (None, session),
            (Some((name, session)), _) => (Some(machine(name)?), session),
            (None, Some(machine)) => (Some(machine), DEFAULT_SESSION),
            (None, None) => (None, self.as_str()),
        };
        Some(Location { machine, session: SessionName::parse(session)? })
    }
}

impl Location {
    /// The command that opens Herdr's window there.
    pub fn attach_command(&self) -> String {
        let session =
            (self.session.as_str() != DEFAULT_SESSION).then(|| format!(" --session {}", self.session));
        let remote = self.machine.as_ref().map(|machine| format!(" --remote {}", machine.host));
        format!("herdr{}{}", remote.unwrap_or_default(), session.unwrap_or_default())
    }
}

/// One entry of `herdr machine list --json`, which Herdr has from 0.9.
#[derive(Deserialize)]
pub struct SavedMachine {
    pub label: String,
    pub target: Host,
}

/// A server whose agents cannot be shown. Scripts read it, so a field may be added but never renamed or removed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Absence {
    pub server: Option<ServerName>,
    pub why: String,
    pub last_heard: Option<Wall>,
}

impl Absence {
    /// Such as `box: no answer; last heard 3m ago`.
    pub fn line(&self, now: Wall) -> String {
        let Some(server) = &self.server else { return self.why.clone() };
        let heard = self
            .last_heard
            .map_or("never heard".to_owned(), |at| format!("last heard {} ago", span_text(now.since(at))));
        format!("{server}: {}; {heard}", self.why)
    }
}
