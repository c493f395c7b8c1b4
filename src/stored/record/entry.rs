//! One line of a record, and the ids of records and of runs. Those are random, so no restart repeats one.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::{Moment, Wall};
use crate::token::ShortId;
use crate::wire::cause::Cause;
use crate::wire::fact::{AnswerId, IdHash};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The number rises by one with each entry, and is never used again in this record.
    pub number: u64,
    pub time: Moment,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Nothing before this matters to the inbox, so a question that is still open is asked again after it.
    Began(RunId),
    Ended(RunOutcome),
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
    /// The input was entered, and no run came of it.
    NotTaken,
    /// The input was never entered, or was taken back.
    Drafted,
    /// The latest run has taken a script's prompt. This entry's number names that message.
    Message,
    /// The work that a message asked for is done, though its run may go on with another.
    Replied {
        message: u64,
        answer: Option<AnswerId>,
    },
    /// Delegates or jobs are at work, and no run has started them. They only cover what the last run left.
    BackgroundBegan,
    BackgroundEnded,
}

impl Event {
    /// Such an entry changes no row.
    pub fn is_about_a_prompt(&self) -> bool {
        use Event::*;
        matches!(self, Input | Taken | NotTaken | Drafted | Message | Replied { .. })
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunOutcome {
    Finished,
    Failed(Failure),
    /// The user stopped it.
    Aborted,
}

/// What is known of a failure. Those with the same provider and cause are one outage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub cause: Option<Cause>,
    pub provider: Option<IdHash>,
    /// For how many seconds the provider has said that its limit will last.
    pub lasts_s: Option<u32>,
    /// The failure that a retry has only met again. It is no news.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<FirstFailure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FirstFailure {
    pub number: u64,
    pub at: Wall,
}

impl Failure {
    pub fn of(cause: Option<Cause>) -> Failure {
        Failure { cause, ..Failure::default() }
    }

    pub fn retry_at(self, failed_at: Wall) -> Option<Wall> {
        Some(failed_at + Duration::from_secs(self.lasts_s?.into()))
    }
}

macro_rules! hex_id {
    ($(#[$comment:meta])* $name:ident) => {
        $(#[$comment])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub struct $name(pub u64);

        impl $name {
            pub fn parse(text: &str) -> Option<$name> {
                let is_valid = text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
                u64::from_str_radix(text, 16).ok().filter(|_| is_valid).map($name)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:016x}", self.0)
            }
        }

        impl TryFrom<String> for $name {
            type Error = &'static str;

            fn try_from(text: String) -> Result<$name, &'static str> {
                $name::parse(&text).ok_or("not an id")
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> String {
                id.to_string()
            }
        }
    };
}

hex_id! {
    /// Names the record of one session in one pane, through all the Pis that carry it on.
    RecordId
}

hex_id! {
    /// Names a run, from its prompt through its wake-ups to its finish.
    RunId
}
