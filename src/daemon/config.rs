//! What the daemon is told: once at its start, and again for each reply from Herdr.

use std::path::PathBuf;
use std::time::Duration;

use crate::delivery::TimeoutPolicy;
use crate::stored::preferences::{Preferences, View};
use crate::time::Wall;
use crate::token::cell::Unwired;

/// How the daemon was started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Foreground,
    /// Started by a hook or a command, which it outlives.
    Detached,
    /// Started by a service manager. It waits for Herdr, and replaces a daemon that is not supervised.
    Supervised,
    /// The daemon draws one frame and leaves, and takes no lock.
    Once,
}

impl Mode {
    pub fn policy(self) -> TimeoutPolicy {
        match self {
            Mode::Supervised => TimeoutPolicy::SupervisedLane,
            Mode::Foreground | Mode::Detached => TimeoutPolicy::Lane,
            Mode::Once => TimeoutPolicy::Command,
        }
    }
}

/// The settings that stay as they are while the daemon runs.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub polling: Polling,
    /// How often a folder's `↑N` is checked.
    pub check_upstream_every: Duration,
    /// How long to outlive Herdr. `None` under a supervisor, where the daemon never leaves.
    pub linger: Option<Duration>,
    /// Draw one frame and leave, with no subscription, `gs` label or stored file.
    pub once: bool,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            polling: Polling::default(),
            check_upstream_every: Duration::from_secs(30),
            linger: Some(Duration::from_secs(30)),
            once: false,
        }
    }
}

impl Config {
    pub fn for_mode(self, mode: Mode) -> Config {
        match mode {
            Mode::Foreground | Mode::Detached => self,
            Mode::Supervised => Config { linger: None, ..self },
            Mode::Once => Config { once: true, ..self },
        }
    }
}

/// The settings that the driver keeps reading from disk, so that a change needs no restart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    pub sidebar_on: bool,
    /// The configured layout shows ages.
    pub ages: bool,
    /// The layout shows the project of an agent that has no name.
    pub places: bool,
    /// The further tokens that the config names.
    pub unwired: Unwired,
    /// Where an isolated Gentle Shell is installed.
    pub gs_root: Option<PathBuf>,
    /// A number that changes when Herdr's plugin registry does.
    pub registry: u64,
    pub preferences: Preferences,
    /// `None` while they are off.
    pub notices: Option<Notices>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notices {
    /// How long an item must stay unread.
    pub after: Duration,
    /// A number that changes when the settings do.
    pub settings: u64,
    /// When `notify --due` has said that it is to be run again.
    pub next_at: Option<Wall>,
    /// When it last ran to its end.
    pub ran_at: Option<Wall>,
}

/// What the daemon is to show at this moment, from its settings and its phase.
#[derive(Clone, Copy, Debug)]
pub struct Switches {
    pub rows: bool,
    pub ages: bool,
    pub places: bool,
    pub unwired: Unwired,
    pub preferences: Preferences,
    pub view: View,
    pub gs_label: bool,
    /// Every busy row needs the fast poll, since no events are coming or the user wants it.
    pub polls_busy_rows: bool,
    /// Set for `--once`, which records nothing and leaves a running daemon's names and `gs` labels alone.
    pub once: bool,
}

/// The times between frames when nothing asks for one.
/// The poll is fast while a row could change with nothing to tell us, or while requests fail, and slow otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Polling {
    pub slow: Duration,
    pub fast: Duration,
    /// The fast poll ends after this many frames in which nothing was going on.
    pub quiet_frames: u32,
    /// The fast poll also ends when nothing has been going on for this long.
    pub fast_window: Duration,
    /// A user who has chosen the fast poll's interval gets it for every busy row.
    pub fast_for_any_busy_row: bool,
}

impl Default for Polling {
    fn default() -> Polling {
        Polling {
            slow: Duration::from_secs(10),
            fast: Duration::from_secs(2),
            quiet_frames: 3,
            fast_window: Duration::from_secs(60),
            fast_for_any_busy_row: false,
        }
    }
}
