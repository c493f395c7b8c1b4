//! The states that `wait` tells apart, and the words for them.

use crate::attention::agent::{Agent, Need};
use crate::row::Assessment;
use crate::stored::inbox::Kind;
use crate::stored::timeline::AgentState;
use crate::token::cell::State;

/// Where an agent stands for a script. Unlike its row, this does not change when the user looks at it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitState {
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

    /// The tokens come first, because the daemon's records follow them a moment later.
    pub fn of(agent: &Agent) -> WaitState {
        if let Some(state) = WaitState::by_tokens(&agent.assessment) {
            return state;
        }
        match (agent.state, agent.need()) {
            (None, _) => Self::Gone,
            (Some(AgentState::Interrupted), _) => Self::Interrupted,
            (_, Some(Need::Question)) => Self::Ask,
            (_, Some(Need::Failure)) => Self::Failed,
            (_, Some(Need::Finish)) => Self::Done,
            (_, None) => WaitState::by_read_item(agent),
        }
    }

    /// That the user has read a finish or dismissed a failure does not undo it.
    fn by_read_item(agent: &Agent) -> WaitState {
        match agent.item.as_ref().map(|item| item.kind) {
            Some(Kind::Finish) => Self::Done,
            Some(Kind::Failure) => Self::Failed,
            Some(Kind::Interruption) => Self::Interrupted,
            Some(Kind::Run | Kind::Question) | None => Self::Idle,
        }
    }

    /// What the pane alone says. The token of a finish or a failure outlasts its word on the row.
    pub fn by_tokens(assessment: &Assessment) -> Option<WaitState> {
        let fresh = &assessment.fresh;
        if fresh.ask.is_some() {
            Some(Self::Ask)
        } else if fresh.error.is_some() {
            Some(Self::Failed)
        } else if assessment.state.is_some_and(is_work) {
            Some(Self::Working)
        } else if fresh.done.is_some() {
            Some(Self::Done)
        } else {
            None
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Ask => "ask",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Idle => "idle",
            Self::Interrupted => "interrupted",
            Self::Gone => "gone",
        }
    }

    /// Reads words with commas between them. A failure also goes by its word on the row and its key in JSON.
    pub fn parse_list(typed: &str) -> Option<Vec<WaitState>> {
        let parse = |word: &str| match word.trim() {
            "blocked" | "error" => Some(Self::Failed),
            word => Self::ALL.into_iter().find(|state| state.word() == word),
        };
        typed.split(',').map(parse).collect()
    }
}

fn is_work(state: State) -> bool {
    state.is_unfinished() && !matches!(state, State::Ask | State::Error)
}
