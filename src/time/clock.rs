//! The two clocks. Wall time goes on the wire; every deadline is in boot time, which never steps
//! and keeps counting through a suspend.

use std::ops::Add;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Unix milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Wall(pub u64);

/// Microseconds since the machine started. The same in every process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Boot(pub u64);

/// One reading of both clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    pub wall: Wall,
    pub boot: Boot,
}

impl Wall {
    /// Zero if `earlier` is not earlier.
    pub fn since(self, earlier: Wall) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    pub fn shifted(self, step: ClockStep) -> Wall {
        Wall(self.0.saturating_add_signed(step.millis))
    }

    /// As JavaScript's `toISOString` writes it.
    pub fn iso(self) -> String {
        let days = self.0 / 86_400_000;
        let of_day = self.0 % 86_400_000;
        // Counting years from 1 March puts the leap day last; 400 years are 146,097 days.
        let era = (days + 719_468) / 146_097;
        let of_era = (days + 719_468) % 146_097;
        let year_of_era = (of_era - of_era / 1460 + of_era / 36_524 - of_era / 146_096) / 365;
        let of_year = of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
        let from_march = (5 * of_year + 2) / 153;
        let day = of_year - (153 * from_march + 2) / 5 + 1;
        let month = (from_march + 2) % 12 + 1;
        let year = era * 400 + year_of_era + u64::from(month <= 2);
        let hour = of_day / 3_600_000;
        let minute = of_day / 60_000 % 60;
        let second = of_day / 1000 % 60;
        let milli = of_day % 1000;
        format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z")
    }
}

impl Boot {
    /// Zero if `earlier` is not earlier.
    pub fn since(self, earlier: Boot) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }

    pub fn before(self, span: Duration) -> Boot {
        Boot(self.0.saturating_sub(span.as_micros().try_into().unwrap_or(u64::MAX)))
    }
}

impl Add<Duration> for Wall {
    type Output = Wall;
    fn add(self, span: Duration) -> Wall {
        Wall(self.0.saturating_add(span.as_millis().try_into().unwrap_or(u64::MAX)))
    }
}

impl Add<Duration> for Boot {
    type Output = Boot;
    fn add(self, span: Duration) -> Boot {
        Boot(self.0.saturating_add(span.as_micros().try_into().unwrap_or(u64::MAX)))
    }
}

impl Now {
    /// The wall time of an earlier moment, to the second, so that it is the same each time it is asked for.
    pub fn second_of(self, moment: Boot) -> Wall {
        let ms = self.wall.0.saturating_sub(self.boot.since(moment).as_millis() as u64);
        Wall(ms - ms % 1000)
    }

    /// When the machine started, by the wall clock as it is set now. This changes only when that clock is set.
    pub fn machine_start_ms(self) -> i64 {
        self.wall.0.cast_signed().wrapping_sub((self.boot.0 / 1000).cast_signed())
    }

    /// When the wall clock will read `wall`, if nobody sets it.
    pub fn boot_at(self, wall: Wall) -> Boot {
        self.boot + wall.since(self.wall)
    }
}

/// When something happened. The time since the machine started lets a reader undo a step of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    pub at: Wall,
    /// `None` once the machine has been started again.
    pub up: Option<Boot>,
}

impl Moment {
    pub fn of(now: Now) -> Moment {
        Moment { at: now.wall, up: Some(now.boot) }
    }

    /// As today's clock would have read then. It moves by whole seconds, so that each reading gives the same.
    pub fn correct(&mut self, now: Now) {
        let Some(boot) = self.up else { return };
        if let Some(ClockStep { millis }) = ClockStep::since(Now { wall: self.at, boot }, now) {
            self.at =
                self.at.shifted(ClockStep { millis: millis.saturating_add(500).div_euclid(1000) * 1000 });
        }
    }
}

/// How far someone moved the wall clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClockStep {
    pub(super) millis: i64,
}

impl ClockStep {
    /// `None` if the clock has not been set between two readings on this machine.
    pub fn since(earlier: Now, now: Now) -> Option<ClockStep> {
        ClockWatch { offset_ms: Some(earlier.machine_start_ms()) }.step(now)
    }

    /// From another machine's clock to ours. What the way here can explain counts as none.
    pub fn between(theirs: Wall, ours: Wall) -> ClockStep {
        let millis = ours.0.cast_signed().saturating_sub(theirs.0.cast_signed());
        ClockStep { millis: if millis.unsigned_abs() < ClockWatch::NOTICEABLE_MS { 0 } else { millis } }
    }
}

/// Notices the wall clock being set, by comparing it with the boot clock.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ClockWatch {
    offset_ms: Option<i64>,
}

impl ClockWatch {
    /// Smaller moves fit inside the slack between a token's lifetime and its ceiling.
    const NOTICEABLE_MS: u64 = 2000;

    pub fn step(&mut self, now: Now) -> Option<ClockStep> {
        let offset = now.machine_start_ms();
        let previous = self.offset_ms.replace(offset)?;
        let millis = offset.wrapping_sub(previous);
        (millis.unsigned_abs() >= Self::NOTICEABLE_MS).then_some(ClockStep { millis })
    }
}
