//! The opener's terms for a wait, and its words for how that ends.

use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::wait::{SitsThrough, Verdict, WaitOptions, WaitState, Wanted};

/// The times that a user can set with variables.
#[derive(Clone, Copy, Debug)]
pub struct WatchTimes {
    /// How often to look even though nothing has announced a change.
    pub interval: Option<Duration>,
    /// How long a session may sit idle before it counts as never started.
    pub grace: Duration,
    /// How long until the wait times out.
    pub limit: Duration,
}

impl Default for WatchTimes {
    fn default() -> WatchTimes {
        WatchTimes { interval: None, grace: Duration::from_secs(60), limit: Duration::from_secs(4 * 3600) }
    }
}

impl WatchTimes {
    /// A resumed session brings its earlier runs along, and those are not what was asked about.
    pub fn wait_options(self, sits_through: SitsThrough, is_resumed: bool) -> WaitOptions {
        WaitOptions {
            wanted: if is_resumed { Wanted::Unended } else { Wanted::Current },
            until: Vec::new(),
            timeout: Some(self.limit),
            begins_within: self.grace,
            sits_through,
        }
    }
}

/// How an opened session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionOutcome {
    Finished,
    Failed,
    NeverStarted,
    /// The session's Pi quit or died, its pane closed, or another session took its place.
    Vanished,
    TimedOut,
}

impl SessionOutcome {
    pub fn of(verdict: Verdict) -> SessionOutcome {
        match verdict {
            Verdict::Reached(WaitState::Done) => Self::Finished,
            Verdict::Reached(WaitState::Failed) => Self::Failed,
            Verdict::Reached(WaitState::Idle) => Self::NeverStarted,
            Verdict::Reached(WaitState::Interrupted | WaitState::Gone) | Verdict::Unknown => Self::Vanished,
            Verdict::Reached(WaitState::Prompted | WaitState::Working | WaitState::Ask)
            | Verdict::TimedOut => Self::TimedOut,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Failed => "failed",
            Self::NeverStarted => "never-started",
            Self::Vanished => "vanished",
            Self::TimedOut => "timed-out",
        }
    }
}

impl Serialize for SessionOutcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}
