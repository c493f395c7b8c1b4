//! One session's entry in the inbox.

use serde::{Deserialize, Serialize};

use crate::stored::timeline::AgentState;
use crate::token::cell::State;
use crate::wire::cause::Cause;

/// What a session at rest has left. The next run takes its place, and a question only covers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub left: Left,
    pub is_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Left {
    Failure(Option<Cause>),
    Interruption,
    Finish,
}

impl Left {
    pub fn state(self) -> AgentState {
        match self {
            Left::Failure(_) => AgentState::In(State::Error),
            Left::Interruption => AgentState::Interrupted,
            Left::Finish => AgentState::In(State::Done),
        }
    }
}
