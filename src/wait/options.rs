//! What a caller asks of a wait, and what it is told.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::stored::record::RunId;
use crate::text::ShortText;
use crate::wait::cursor::Wanted;
use crate::wait::state::WaitState;
use crate::wire::cause::Cause;
use crate::wire::herdr::PaneId;

#[derive(Clone, Debug)]
pub struct WaitOptions {
    pub wanted: Wanted,
    /// Further states that end the wait, and count as a success.
    pub until: Vec<WaitState>,
    pub timeout: Option<Duration>,
    /// How long an idle agent has to begin.
    pub begins_within: Duration,
    pub sits_through: SitsThrough,
}

/// What a wait sits through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SitsThrough {
    Nothing,
    /// Questions, which it tells of, and aborted runs.
    Questions,
    /// Those, and an agent that is late to begin, which it tells of too.
    LateStart,
}

impl WaitOptions {
    /// Whether the wait would go on for as long as its agent works.
    pub fn outlasts_work(&self) -> bool {
        !self.until.contains(&WaitState::Working) && self.timeout != Some(Duration::ZERO)
    }
}

impl Default for WaitOptions {
    fn default() -> WaitOptions {
        WaitOptions {
            wanted: Wanted::Current,
            until: Vec::new(),
            timeout: None,
            begins_within: Duration::from_secs(10),
            sits_through: SitsThrough::Nothing,
        }
    }
}

/// Something that a patient caller should know of an agent that goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remark {
    Ask,
    NotStarted,
}

/// How a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Reached(WaitState),
    TimedOut,
    /// The record or Herdr can no longer tell.
    Unknown,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Reached(state) => state.word(),
            Self::TimedOut => "timeout",
            Self::Unknown => "unknown",
        }
    }

    pub fn is_success(self, options: &WaitOptions) -> bool {
        matches!(self, Self::Reached(reached) if reached == WaitState::Done || options.until.contains(&reached))
    }
}

/// What `wait --json` prints. Scripts read it, so a field may be added but never renamed or removed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub outcome: String,
    /// The pane's latest id. It is `None` if there was no such agent.
    pub pane_id: Option<PaneId>,
    pub name: Option<ShortText>,
    /// The run that the outcome is of.
    pub run: Option<RunId>,
    pub cause: Option<Cause>,
}

impl Report {
    pub fn of_nobody(outcome: &str) -> Report {
        Report { outcome: outcome.to_owned(), pane_id: None, name: None, run: None, cause: None }
    }
}
