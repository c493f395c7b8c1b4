//! Herdr's record of a pane, and how to find that pane again later.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::time::Wall;
use crate::token::{FreshTokens, SessionHash, Tokens};
use crate::wire::empty_as_none;

/// Such as `wA:p1`. Safe as a command argument, in a line of a file and on a terminal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PaneId(String);

impl PaneId {
    pub fn parse(text: &str) -> Option<PaneId> {
        let valid = text.len() <= 64
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":._-".contains(&byte));
        valid.then(|| PaneId(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Sorts `w2:p1` before `w10:p1`.
    pub fn natural_order(&self) -> Vec<(usize, &str)> {
        self.0.split(':').map(|part| (part.len(), part)).collect()
    }
}

impl TryFrom<String> for PaneId {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not a pane id")
    }
}

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Herdr's own idea of an agent's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NativeStatus {
    Idle,
    Working,
    Blocked,
    /// Idle and not looked at since. It also follows an abort or `/new`.
    Done,
    #[default]
    #[serde(other)]
    Unknown,
}

/// How a Pi session is named to Herdr. `--no-session` has no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionRef {
    Path(String),
    Id(String),
}

impl SessionRef {
    /// Herdr takes a path only if it is absolute.
    pub fn of(value: &str) -> SessionRef {
        if value.starts_with('/') { Self::Path(value.to_owned()) } else { Self::Id(value.to_owned()) }
    }

    pub fn value(&self) -> &str {
        let (Self::Path(value) | Self::Id(value)) = self;
        value
    }
}

#[derive(Clone, Debug, Deserialize)]
struct Binding {
    #[serde(default)]
    agent: Option<String>,
    value: String,
}

/// An entry of `pane.list` or `agent.list`.
#[derive(Clone, Debug, Deserialize)]
pub struct Pane {
    pub pane_id: PaneId,
    /// Survives a move, unlike the pane id; changes at a restart or handoff. `None` if Herdr does not say.
    #[serde(default, with = "empty_as_none")]
    pub terminal_id: Option<String>,
    #[serde(default)]
    pub workspace_id: String,
    pub tab_id: Option<String>,
    #[serde(default)]
    pub focused: bool,
    pub cwd: Option<String>,
    pub foreground_cwd: Option<String>,
    pub agent: Option<String>,
    pub display_agent: Option<String>,
    /// From `herdr pane rename`, which fires no event.
    pub label: Option<String>,
    #[serde(default)]
    pub agent_status: NativeStatus,
    agent_session: Option<Binding>,
    #[serde(default)]
    pub tokens: Tokens,
    /// Rises with every token write and title change, and with nothing else.
    #[serde(default)]
    pub revision: u64,
    pub group: Option<String>,
    /// Only in `agent.*` replies.
    pub name: Option<String>,
    #[serde(default)]
    pub interactive_ready: bool,
}

impl Pane {
    pub fn is_pi(&self) -> bool {
        self.agent.as_deref() == Some("pi")
    }

    /// The path or id of the bound session.
    pub fn session(&self) -> Option<&str> {
        self.agent_session.as_ref().map(|binding| binding.value.as_str())
    }

    pub fn session_hash(&self) -> Option<SessionHash> {
        self.session().map(SessionHash::of)
    }

    pub fn agent_kind(&self) -> Option<&str> {
        self.agent_session.as_ref().and_then(|binding| binding.agent.as_deref()).or(self.agent.as_deref())
    }

    pub fn directory(&self) -> Option<&str> {
        self.foreground_cwd.as_deref().or(self.cwd.as_deref())
    }

    pub fn fresh(&self, now: Wall) -> FreshTokens {
        FreshTokens::read(&self.tokens, self.session_hash(), now)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub pane: PaneId,
    /// `None` if Herdr did not name it.
    #[serde(with = "empty_as_none")]
    pub terminal: Option<String>,
}

/// How well a pane fits a place, the weaker first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Id,
    Terminal,
}

impl Place {
    pub fn of(pane: &Pane) -> Place {
        Place { pane: pane.pane_id.clone(), terminal: pane.terminal_id.clone() }
    }

    pub fn fit(&self, other: &Place) -> Option<Fit> {
        self.fit_parts(&other.pane, other.terminal.as_deref())
    }

    pub fn fit_of(&self, pane: &Pane) -> Option<Fit> {
        self.fit_parts(&pane.pane_id, pane.terminal_id.as_deref())
    }

    pub fn has_terminal_of(&self, pane: &Pane) -> bool {
        self.fit_of(pane) == Some(Fit::Terminal)
    }

    /// The pane that is at this place now.
    pub fn find<'a>(&self, panes: &'a [Pane]) -> Option<&'a Pane> {
        best(panes, |pane| self.fit_of(pane))
    }

    /// Of things that each have a place, the one that is `pane`'s.
    pub fn pick<'a, T>(things: &'a [T], pane: &Pane, place: impl Fn(&T) -> Option<&Place>) -> Option<&'a T> {
        best(things, |thing| place(thing)?.fit_of(pane))
    }

    fn fit_parts(&self, pane: &PaneId, terminal: Option<&str>) -> Option<Fit> {
        if terminal.is_some() && terminal == self.terminal.as_deref() {
            Some(Fit::Terminal)
        } else if *pane == self.pane {
            Some(Fit::Id)
        } else {
            None
        }
    }
}

fn best<T>(things: &[T], fit: impl Fn(&T) -> Option<Fit>) -> Option<&T> {
    let fitting = things.iter().filter_map(|thing| Some((fit(thing)?, thing)));
    fitting.max_by_key(|(fit, _)| *fit).map(|(_, thing)| thing)
}
