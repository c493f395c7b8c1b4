//! One request at a time, with a bounded wait after each failure.

use std::time::Duration;

use crate::time::{Backoff, Boot};

const PAUSES: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(10));

/// About a minute and a half of trying. After that only a beat or a change tries again.
const MAX_FAILURES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wait {
    Over,
    Until(Boot),
    GaveUp,
}

#[derive(Debug)]
pub struct RetryTimer {
    pauses: Backoff,
    wait: Wait,
}

impl Default for RetryTimer {
    fn default() -> RetryTimer {
        RetryTimer { pauses: PAUSES, wait: Wait::Over }
    }
}

impl RetryTimer {
    pub fn is_ready(&mut self, now: Boot) -> bool {
        if self.deadline().is_some_and(|at| at <= now) {
            self.wait = Wait::Over;
        }
        self.wait == Wait::Over
    }

    pub fn deadline(&self) -> Option<Boot> {
        match self.wait {
            Wait::Until(at) => Some(at),
            Wait::Over | Wait::GaveUp => None,
        }
    }

    pub fn failed(&mut self, now: Boot) {
        let wait = self.pauses.next_pause();
        // Producers that fail together must not come back together, and their microseconds differ.
        let next = now + (wait - wait * (now.0 % 64) as u32 / 256);
        self.wait = if self.pauses.failures() < MAX_FAILURES { Wait::Until(next) } else { Wait::GaveUp };
    }

    pub fn give_up(&mut self) {
        self.wait = Wait::GaveUp;
    }

    /// One more try, now.
    pub fn nudge(&mut self) {
        self.wait = Wait::Over;
    }

    pub fn reset(&mut self) {
        *self = RetryTimer::default();
    }
}
