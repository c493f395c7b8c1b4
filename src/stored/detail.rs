//! `details/<record>.json`: what a producer knows of its session beyond the row.
//!
//! It holds names, counts, times and codes. It never holds a prompt, an answer, a command, an
//! argument or the text of an error.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text::ShortText;
use crate::time::Wall;
use crate::token::Role;
use crate::wire::cause::Cause;
use crate::wire::fact::{Rivals, TaskStatus};

/// This many take a quarter of the largest file that is read.
pub const MAX_DELEGATES: usize = 128;

/// A producer with work open writes on each beat, so an older file is one that it has left behind.
pub const WORK_STANDS_FOR: Duration = Duration::from_secs(60);

/// Builds and test runs are often silent for a few minutes, and seldom for this long.
pub const QUIET_AFTER: Duration = Duration::from_secs(10 * 60);

/// One session's detail. `None` always means unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    pub written_at: Wall,
    /// Pi's name for the session.
    pub name: Option<ShortText>,
    pub model: Option<ShortText>,
    pub context_percent: Option<f64>,
    /// In dollars, as Pi reckons it.
    pub cost: Option<f64>,
    /// Why the last run failed. It is read only where there is no record.
    pub cause: Option<Cause>,
    /// The last key that was pressed while a question, a failure or an interruption waited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub touched_at: Option<Wall>,
    pub work: Option<Work>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rivals: Option<Rivals>,
    #[serde(skip_serializing_if = "QueuedPrompts::is_empty")]
    pub queued: QueuedPrompts,
}

/// The prompts that a producer keeps for senders who have gone. Their text is only in its memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct QueuedPrompts {
    pub count: usize,
    /// Why one was dropped, in our own words, until the user has taken it back.
    pub dropped: Option<ShortText>,
}

impl QueuedPrompts {
    fn is_empty(&self) -> bool {
        *self == QueuedPrompts::default()
    }
}

/// What is going on at the moment of writing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The name of the running tool, or `model`, `retry` or `job`.
    pub activity: Option<ShortText>,
    /// Why Pi is about to try again, if it is and that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retrying: Option<Cause>,
    /// The last sign of life. `None` while nothing is at work.
    pub alive_at: Option<Wall>,
    pub jobs: u32,
    /// The unfinished ones, oldest first.
    pub delegates: Vec<DelegateDetail>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DelegateDetail {
    pub role: Option<Role>,
    pub status: TaskStatus,
    pub since: Wall,
}

impl Work {
    /// Whether it tells of something in progress. A job alone does not, since a server runs on in an idle Pi.
    pub fn is_open(&self) -> bool {
        self.activity.is_some() || self.alive_at.is_some() || !self.delegates.is_empty()
    }

    pub fn is_quiet(&self, now: Wall) -> bool {
        self.alive_at.is_some_and(|alive_at| now.since(alive_at) >= QUIET_AFTER)
    }
}

impl Detail {
    /// `None` if the file tells of work and is too old to be believed.
    pub fn work_at(&self, now: Wall) -> Option<&Work> {
        let work = self.work.as_ref()?;
        let is_stale = work.is_open() && now.since(self.written_at) > WORK_STANDS_FOR;
        if is_stale { None } else { Some(work) }
    }
}
