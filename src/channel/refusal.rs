//! Why a request came to nothing, or may have.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    NoChannel,
    Gone,
    NoAnswer,
    Asks,
    TooManyHeld,
    RunAborted,
    RunFailed,
    SessionEnded,
    Withdrawn,
    /// Pi had the prompt, and no run came of it.
    NotTaken,
    MovedOn,
    DialogClosed,
    AnswerForgotten,
    NotUnderstood,
    /// A prompt or a key may still have arrived.
    CutOff,
}

impl Refusal {
    pub fn may_have_arrived(self) -> bool {
        matches!(self, Refusal::CutOff | Refusal::NotTaken)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoChannel => {
                "it has not loaded this release's extension, so run /reload there, or a sandbox hides its channel"
            }
            Self::Gone => "its Pi has gone",
            Self::NoAnswer => "its Pi does not answer",
            Self::Asks => "it has a question open",
            Self::TooManyHeld => "too many prompts wait for it already",
            Self::RunAborted => "the run before it was aborted",
            Self::RunFailed => "the run before it failed",
            Self::SessionEnded => "its session was ended, reloaded or switched",
            Self::Withdrawn => "it was still busy when the time was up",
            Self::NotTaken => "Pi had it, and began no run: an extension may have taken it",
            Self::MovedOn => "it has been used since it failed",
            Self::DialogClosed => "that dialog no longer has the keyboard",
            Self::AnswerForgotten => "its Pi no longer has that answer",
            Self::NotUnderstood => "its Pi runs another release; run /reload there",
            Self::CutOff => "the connection to its Pi was cut",
        })
    }
}
