//! What a caller asks of a wait, the states that it tells apart, and what it reports.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::inbox::Pending;
use crate::stored::record::{RunId, RunOutcome};
use crate::text::ShortText;
use crate::token::cell::State;
use crate::wait::cursor::Wanted;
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

/// What a wait sits through. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SitsThrough {
    Nothing,
    /// It tells of each question.
    Questions,
    AbortedRuns,
    /// An agent that is late to begin, which it tells of too.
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
    /// Someone else has prompted a delegate.
    TakenOver,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Reached(state) => state.word(),
            Self::TimedOut => "timeout",
            Self::Unknown => "unknown",
            Self::TakenOver => "taken-over",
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

/// Where an agent stands for a script. Unlike its row, this does not change when the user looks at it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitState {
    /// A prompt is on its way. No wait ends on this.
    Prompted,
    Working,
    Ask,
    Done,
    Failed,
    /// Nothing runs, and no finish or failure is known: the run was aborted, or there has been none.
    Idle,
    Interrupted,
    Gone,
}

impl WaitState {
    const ALL: [WaitState; 7] =
        [Self::Working, Self::Ask, Self::Done, Self::Failed, Self::Idle, Self::Interrupted, Self::Gone];

    /// For an agent with no record. That the user has read a finish or dismissed a failure does not undo it.
    pub fn by_tokens(agent: &Agent) -> WaitState {
        let assessment = &agent.local.assessment;
        match agent.pending() {
            _ if assessment.fresh.ask.is_some() || assessment.state == Some(State::Ask) => Self::Ask,
            Some(Pending::Failure(_)) => Self::Failed,
            _ if agent.is_working() => Self::Working,
            Some(Pending::Interruption) => Self::Interrupted,
            Some(Pending::Finish) => Self::Done,
            None if agent.state.is_none() => Self::Gone,
            None => Self::Idle,
        }
    }

    /// `None` stands for an interruption.
    pub fn after(outcome: Option<RunOutcome>) -> WaitState {
        match outcome {
            Some(RunOutcome::Finished) => Self::Done,
            Some(RunOutcome::Failed(_)) => Self::Failed,
            Some(RunOutcome::Aborted) => Self::Idle,
            None => Self::Interrupted,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Prompted | Self::Working => "working",
            Self::Ask => "ask",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Idle => "idle",
            Self::Interrupted => "interrupted",
            Self::Gone => "gone",
        }
    }

    /// A failure also goes by its word on the row and its key in JSON.
    pub fn parse(word: &str) -> Option<WaitState> {
        match word.trim() {
            "blocked" | "error" => Some(Self::Failed),
            word => Self::ALL.into_iter().find(|state| state.word() == word),
        }
    }

    pub fn parse_list(typed: &str) -> Option<Vec<WaitState>> {
        typed.split(',').map(WaitState::parse).collect()
    }
}
