//! One session's entry in the inbox.

use serde::{Deserialize, Serialize};

use crate::stored::timeline::AgentState;
use crate::token::cell::State;
use crate::wire::cause::Cause;

/// What a session at rest has left. The next run takes its place, and a question only covers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub pending: Pending,
    pub is_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pending {
    Failure(Option<Cause>),
    Interruption,
    Finish,
}

impl Pending {
    pub fn state(self) -> AgentState {
        match self {
            Pending::Failure(_) => AgentState::In(State::Error),
            Pending::Interruption => AgentState::Interrupted,
            Pending::Finish => AgentState::In(State::Done),
        }
    }
}
