//! The states that `wait` tells apart, and the words for them.

use crate::agent::Agent;
use crate::inbox::Pending;
use crate::stored::record::RunOutcome;
use crate::token::cell::State;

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
