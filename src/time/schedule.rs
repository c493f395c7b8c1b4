//! When something is to be done: deadlines, paced work, and pauses after failures.

use std::time::Duration;

use crate::time::clock::Boot;

/// When something is to be done. `Now` sorts before every time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    #[default]
    Now,
    At(Boot),
}

impl Due {
    pub fn has_come(self, now: Boot) -> bool {
        self <= Due::At(now)
    }

    /// The time for a driver to sleep until. For `Now` it is the machine's start, which has always passed.
    pub fn deadline(self) -> Boot {
        match self {
            Due::Now => Boot::default(),
            Due::At(at) => at,
        }
    }
}

/// Work that begins once it is wanted, one piece at a time, and no sooner than a gap after the last.
#[derive(Debug)]
pub struct Paced<T> {
    pub wanted: Option<Due>,
    /// What identifies the piece that is under way.
    pub in_flight: Option<T>,
    pub last_began: Option<Boot>,
}

impl<T> Default for Paced<T> {
    fn default() -> Self {
        Paced { wanted: None, in_flight: None, last_began: None }
    }
}

impl<T> Paced<T> {
    pub fn wanted_now() -> Self {
        Paced { wanted: Some(Due::Now), ..Paced::default() }
    }

    pub fn next(&self, gap: Duration) -> Option<Due> {
        let not_before = self.last_began.map_or(Due::Now, |began| Due::At(began + gap));
        if self.in_flight.is_some() { None } else { Some(self.wanted?.max(not_before)) }
    }

    pub fn is_due(&self, now: Boot, gap: Duration) -> bool {
        self.next(gap).is_some_and(|due| due.has_come(now))
    }

    pub fn begin(&mut self, now: Boot, piece: T) {
        *self = Paced { wanted: None, in_flight: Some(piece), last_began: Some(now) };
    }
}

/// The first of the deadlines that are set.
pub fn earliest(deadlines: impl IntoIterator<Item = Option<Boot>>) -> Option<Boot> {
    deadlines.into_iter().flatten().min()
}

/// Clears `timer` and says so if it has run out.
pub fn take_due(timer: &mut Option<Boot>, now: Boot) -> bool {
    let is_due = timer.is_some_and(|at| at <= now);
    if is_due {
        *timer = None;
    }
    is_due
}

/// Pauses that double after each failure, up to a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    failures: u32,
}

impl Backoff {
    pub const fn new(first: Duration, longest: Duration) -> Backoff {
        Backoff { first, longest, failures: 0 }
    }

    /// For a caller whose count is stored, or serves something else too.
    pub fn pause_after(self, failures: u32) -> Duration {
        self.first.saturating_mul(2u32.saturating_pow(failures)).min(self.longest)
    }

    /// Counts a failure, and gives the pause that follows it.
    pub fn next_pause(&mut self) -> Duration {
        let pause = self.pause_after(self.failures);
        self.failures = self.failures.saturating_add(1);
        pause
    }

    pub fn failures(self) -> u32 {
        self.failures
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}
