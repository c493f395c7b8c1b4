//! One line of a record.

use serde::{Deserialize, Serialize};

use crate::stored::record::ids::RunId;
use crate::time::Moment;
use crate::token::ShortId;
use crate::wire::cause::Cause;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// It rises by one with each entry, and is never used again in this record.
    pub number: u64,
    pub time: Moment,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Nothing before this matters to the inbox, so a question that is still open is asked again after it.
    Began(RunId),
    Ended(Outcome),
    Asked(ShortId),
    Answered,
    /// Pi went away, and not at the user's word, while a run or a question was open.
    Interrupted,
    /// The user quit, or went on to another session. Nothing from before this waits any more.
    Left,
    /// A key was pressed between runs. Keys that could change nothing are left out.
    Key,
    /// Text was pasted or entered, which may be a prompt on its way. One of the next three follows.
    Input,
    /// The latest run has taken it.
    Taken,
    /// It was entered, and no run came of it.
    NotTaken,
    /// It was never entered.
    Drafted,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Finished,
    Failed {
        cause: Option<Cause>,
    },
    /// The user stopped it, or it was only work in the background.
    Aborted,
}
