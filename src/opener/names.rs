//! The names that a newly opened session goes by.

use std::fmt;

use crate::opener::panel::Folder;
use crate::text::{hex, last_part};

/// Herdr's limit for an agent's name.
const MAX_NAME_CHARS: usize = 32;

/// A narrow sidebar shows about this much of a name.
const TELLING_CHARS: usize = 4;

/// No two begin with the same letter.
const CALL_SIGNS: &str = "alfa bravo charlie delta echo foxtrot golf hotel india juliett kilo lima mike \
    november oscar papa quebec romeo sierra tango uniform victor whiskey xray yankee zulu";

/// This leaves ample room for a UUID, which has 36.
const MAX_SESSION_ID_CHARS: usize = 128;

/// What Herdr takes as an agent's name: `[a-z][a-z0-9_-]{0,31}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentName(String);

impl AgentName {
    pub fn parse(text: &str) -> Option<AgentName> {
        let valid = text.len() <= MAX_NAME_CHARS
            && text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(is_allowed);
        valid.then(|| AgentName(text.to_owned()))
    }

    /// A name that the user asked for is never changed, so it is an error if an agent has it already.
    pub fn check_free(&self, taken: &[&str]) -> Result<(), NameTaken> {
        if taken.contains(&self.as_str()) { Err(NameTaken(self.clone())) } else { Ok(()) }
    }

    /// A linked worktree's agent is named after its branch: by its last part, by all of it, or with a number.
    pub fn derive(folder: &Folder, taken: &[&str]) -> AgentName {
        let branch = folder.worktree_branch();
        let [short, whole] = [branch.and_then(last_part), branch].map(|part| AgentName::from_branch(part?));
        let numbered =
            short.clone().into_iter().flat_map(|name| (2..1000).map(move |number| name.with_number(number)));
        let mut from_branch = short.into_iter().chain(whole).chain(numbered);
        let is_free = |name: &AgentName| !taken.iter().any(|other| other.eq_ignore_ascii_case(name.as_str()));
        from_branch.find(is_free).unwrap_or_else(|| AgentName::call_sign(folder, taken))
    }

    /// It begins unlike any name in `taken`, and does not repeat the folder's, which is what Herdr calls the workspace.
    fn call_sign(folder: &Folder, taken: &[&str]) -> AgentName {
        let workspace = slug(last_part(&folder.path).unwrap_or_default());
        let is_telling = |name: &AgentName| {
            !has_words(&workspace, name.as_str())
                && !taken.iter().any(|other| begin_alike(name.as_str(), other))
        };
        let mut candidates =
            CALL_SIGNS.split(' ').map(|sign| AgentName(sign.to_owned())).chain(AgentName::numbered());
        candidates.find(is_telling).unwrap_or_else(|| AgentName(format!("pi-{}", taken.len())))
    }

    fn with_number(&self, number: u32) -> AgentName {
        let suffix = format!("-{number}");
        AgentName(format!("{:.*}{suffix}", MAX_NAME_CHARS - suffix.len(), self.0))
    }

    /// A name must begin with a letter.
    fn from_branch(branch: &str) -> Option<AgentName> {
        let slug = slug(branch);
        let mut name = if slug.starts_with(|c: char| c.is_ascii_digit()) { format!("p{slug}") } else { slug };
        name.truncate(MAX_NAME_CHARS);
        AgentName::parse(&name)
    }

    /// `a2` to `z2`, then `a3`, and so on for as long as they are short enough to be told apart.
    fn numbered() -> impl Iterator<Item = AgentName> {
        (2..1000).flat_map(|round| ('a'..='z').map(move |letter| AgentName(format!("{letter}{round}"))))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct NameTaken(AgentName);

impl fmt::Display for NameTaken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an agent is named {} already; choose another --name, or leave it out", self.0.as_str())
    }
}

/// The letters and digits of `text` in lower case, with a hyphen between each two runs of them.
fn slug(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

fn has_words(slug: &str, words: &str) -> bool {
    format!("-{slug}-").contains(&format!("-{words}-"))
}

fn begin_alike(name: &str, other: &str) -> bool {
    name.chars().take(TELLING_CHARS).eq(other.to_lowercase().chars().take(TELLING_CHARS))
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '_' | '-')
}

/// The id of a Pi session. Herdr types Pi's arguments into a shell, so an id holds
/// nothing that a shell or Pi could act on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionId(String);

impl SessionId {
    pub fn parse(text: &str) -> Option<SessionId> {
        let valid = text.len() <= MAX_SESSION_ID_CHARS
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'));
        valid.then(|| SessionId(text.to_owned()))
    }

    /// Makes a version 4 UUID.
    pub fn from_random(mut bytes: [u8; 16]) -> SessionId {
        bytes[6] = bytes[6] & 0x0f | 0x40;
        bytes[8] = bytes[8] & 0x3f | 0x80;
        SessionId([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The session that Pi is started with. A new one gets its id from us, so that `open` can print it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Session {
    New(SessionId),
    Resumed(SessionId),
}

impl Session {
    pub fn id(&self) -> &SessionId {
        let (Self::New(id) | Self::Resumed(id)) = self;
        id
    }

    pub fn pi_args(&self, name: &AgentName, more: &[PiArgument]) -> Vec<String> {
        let flag = match self {
            Self::New(_) => "--session-id",
            Self::Resumed(_) => "--session",
        };
        let own = ["--name", name.as_str(), flag, self.id().as_str()];
        own.into_iter().chain(more.iter().map(|argument| argument.0.as_str())).map(str::to_owned).collect()
    }
}

/// One of the user's own arguments for Pi. It is typed at a shell, in quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PiArgument(String);

impl PiArgument {
    /// With one of these, the name or the session that `open` prints would be false.
    const OPENS_OWN: [&str; 10] = [
        "--name",
        "-n",
        "--session",
        "--session-id",
        "--no-session",
        "--continue",
        "-c",
        "--resume",
        "-r",
        "--fork",
    ];

    pub fn parse(text: &str) -> Option<PiArgument> {
        let is_valid = !text.contains(char::is_control) && !Self::OPENS_OWN.contains(&text);
        is_valid.then(|| PiArgument(text.to_owned()))
    }
}
