//! The adaptive poll: fast while a row could change with nothing to tell us, or while requests fail, and
//! slow otherwise.

use std::time::Duration;

use crate::time::Boot;

/// The times between frames when nothing asks for one.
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

/// Chooses between the fast and the slow poll.
#[derive(Debug)]
pub struct PollTimer {
    polling: Polling,
    fast_until: Option<Boot>,
    fast_frames_left: u32,
}

impl PollTimer {
    pub fn new(polling: Polling) -> PollTimer {
        PollTimer { polling, fast_until: None, fast_frames_left: 0 }
    }

    pub fn count_frame(&mut self) {
        self.fast_frames_left = self.fast_frames_left.saturating_sub(1);
    }

    pub fn speed_up(&mut self, now: Boot) {
        self.fast_until = Some(now + self.polling.fast_window);
        self.fast_frames_left = self.polling.quiet_frames;
    }

    pub fn interval_after(&self, last_frame: Boot) -> Duration {
        let is_fast = self.fast_frames_left > 0 && self.fast_until.is_some_and(|until| last_frame < until);
        if is_fast { self.polling.fast } else { self.polling.slow }
    }
}
