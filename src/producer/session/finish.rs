//! When a run counts as finished.
//!
//! A run that settles, neither aborted nor failed, earns one finish. The finish waits until no
//! delegate, job, question or review is open. It is then held, as `done`, until work begins again
//! or its time is up. `Session::update_finish` in `mod.rs` says what counts as open.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::{Boot, ClockStep, Wall};
use crate::token::Role;

/// The end of the last delegate or job usually wakes the principal within this time.
pub const WAKE_UP_GRACE: Duration = Duration::from_secs(1);

/// The finish of the latest run. It is announced at most once, as it goes from owed to held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Finish {
    #[default]
    None,
    /// A run finished, and something else has not yet.
    Owed,
    /// A finish was owed before a `/reload`, and is again if its delegates turn out to have survived that.
    OwedBeforeReload,
    Held {
        expiry: Wall,
    },
}

impl Finish {
    pub fn expiry(self) -> Option<Wall> {
        match self {
            Finish::Held { expiry } => Some(expiry),
            Finish::None | Finish::Owed | Finish::OwedBeforeReload => None,
        }
    }

    /// Something is open. An owed finish waits for it, and a held one is over.
    pub fn while_busy(self) -> Finish {
        if self.expiry().is_some() { Finish::None } else { self }
    }

    /// Nothing is open.
    pub fn while_quiet(self, now: Wall, held_for: Duration) -> Finish {
        match self {
            Finish::Owed => Finish::Held { expiry: now + held_for },
            Finish::Held { expiry } if expiry > now => self,
            Finish::Held { .. } | Finish::OwedBeforeReload | Finish::None => Finish::None,
        }
    }

    /// A held finish keeps the time that it had left.
    pub fn after_clock_step(self, step: ClockStep) -> Finish {
        self.expiry().map_or(self, |expiry| Finish::Held { expiry: expiry.shifted(step) })
    }
}

/// Delegates and jobs that go on under a settled principal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Background {
    #[default]
    None,
    Running {
        oldest_role: Option<Role>,
    },
    /// The last one has ended, and may be about to wake the principal.
    Grace {
        /// The last role stays on the row, which would otherwise flash `gentle`.
        last_role: Option<Role>,
        until: Boot,
    },
}

impl Background {
    /// No delegate or job is open any more.
    pub fn wind_down(&mut self, now: Boot) {
        match self {
            Background::Running { oldest_role } => {
                *self = Background::Grace { last_role: oldest_role.take(), until: now + WAKE_UP_GRACE };
            }
            Background::Grace { until, .. } if *until <= now => *self = Background::None,
            Background::Grace { .. } | Background::None => {}
        }
    }

    pub fn lingering_role(&self) -> Option<&Role> {
        match self {
            Background::Grace { last_role, .. } => last_role.as_ref(),
            Background::None | Background::Running { .. } => None,
        }
    }

    pub fn deadline(&self) -> Option<Boot> {
        match self {
            Background::Grace { until, .. } => Some(*until),
            Background::None | Background::Running { .. } => None,
        }
    }
}
