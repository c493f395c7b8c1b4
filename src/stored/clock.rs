//! The furthest that the wall clock has been ahead since the machine started.
//!
//! Herdr orders a pane's states by a `seq` that follows the wall clock, and keeps that count for a Pi which
//! follows another too quickly to be noticed. After the clock is set back, the new Pi must still get ahead.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::{Boot, Now, Wall};
use crate::wire::fact::IdHash;

/// Two readings of the clocks differ by less than this unless the clock has been set.
const NOISE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockLead {
    boot: IdHash,
    /// When the machine started, by the wall clock as it was then set.
    started_at: Wall,
}

impl ClockLead {
    pub fn of(boot: IdHash, now: Now) -> ClockLead {
        ClockLead { boot, started_at: Wall(now.machine_start_ms().try_into().unwrap_or(0)) }
    }

    /// A lead from an earlier start of the machine counts for nothing.
    pub fn replaces(self, stored: Option<ClockLead>) -> bool {
        stored.is_none_or(|stored| stored.boot != self.boot || stored.started_at + NOISE < self.started_at)
    }

    /// If the clock has been set back, a time later than any that it has shown.
    pub fn latest_time(self, boot: IdHash, now: Now) -> Option<Wall> {
        let unset = self.started_at + now.boot.since(Boot::default());
        (self.boot == boot && now.wall + NOISE < unset).then_some(unset + 2 * NOISE)
    }
}
