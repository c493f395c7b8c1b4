//! When the daemon reads one pane. For reads of all panes, see `frames.rs`.
//!
//! A read is requested when:
//!
//! - the refresh file names the pane, as its producer and Herdr's hooks do after a change;
//! - a `pane.updated` event shows that the row is out of date, or that another plugin needs its
//!   slots (`draw::is_worth_reading`);
//! - an event says that the pane or its agent has come, gone or moved;
//! - the pane is focused while it has a `done` that has not been seen;
//! - the focus reaches or leaves it while it has an unread finish, or a command has marked it;
//! - its folder's `↑N` has changed, or its Pi has been found to have crashed;
//! - a newer revision of it had to be passed over, because a write was under way.
//!
//! The pane is also read when its row would change with no event: a producer's token expires, a seen
//! `done` has had its five seconds (`history.rs`), a busy row's age ticks, or the focus has stayed
//! (`focus.rs`).
//!
//! A read goes out at once, unless the pane has had a new word or four reads within 250 ms
//! ([`Throttle`]), it has a request in flight, or eight other panes have (`pane_table.rs`).

use std::time::Duration;

use crate::time::{Boot, Due};

/// The schedule of one pane's reads. Any number of requests before a read are met by that one read.
#[derive(Debug, Default)]
pub struct Reads {
    requested: bool,
    row_changes_at: Option<Boot>,
    throttle: Throttle,
}

impl Reads {
    /// When the next read is to begin.
    pub fn next(&self) -> Option<Due> {
        let due = if self.requested { Due::Now } else { Due::At(self.row_changes_at?) };
        Some(self.throttle.delay(due))
    }

    pub fn request(&mut self) {
        self.requested = true;
    }

    pub fn cancel_request(&mut self) {
        self.requested = false;
    }

    pub fn is_requested(&self) -> bool {
        self.requested
    }

    /// Sets the time at which the row changes with no event, or with `None` says that there is none.
    pub fn expect_change_at(&mut self, at: Option<Boot>) {
        self.row_changes_at = at;
    }

    pub fn begin(&mut self, now: Boot) {
        self.requested = false;
        self.row_changes_at = None;
        self.throttle.read(now);
    }

    pub fn handle_new_word(&mut self, now: Boot) {
        self.throttle.drew(now);
    }
}

/// The least time between two words. A lone change is drawn at once, and one that follows another waits for this.
pub const FLOOR: Duration = Duration::from_millis(250);

/// One change wakes the daemon in several ways, and some come before there is anything to see. Reads
/// that draw nothing must not delay the one that does, so this many are allowed in each window.
const READS_PER_WINDOW: u8 = 4;

/// Limits reads within a window of [`FLOOR`]: none after a word has been drawn, and otherwise a few.
#[derive(Debug, Default)]
pub struct Throttle {
    window_ends: Option<Boot>,
    reads_left: u8,
}

impl Throttle {
    /// When a read that is `due` may go out.
    pub fn delay(&self, due: Due) -> Due {
        match self.window_ends {
            Some(ends) if self.reads_left == 0 => due.max(Due::At(ends)),
            _ => due,
        }
    }

    pub fn read(&mut self, now: Boot) {
        if self.window_ends.is_none_or(|ends| ends <= now) {
            *self = Throttle { window_ends: Some(now + FLOOR), reads_left: READS_PER_WINDOW };
        }
        self.reads_left = self.reads_left.saturating_sub(1);
    }

    pub fn drew(&mut self, now: Boot) {
        *self = Throttle { window_ends: Some(now + FLOOR), reads_left: 0 };
    }
}
