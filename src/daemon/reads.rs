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
//! `done` has had its five seconds (`done.rs`), a busy row's age ticks, or the focus has stayed
//! (`focus.rs`).
//!
//! A read goes out at once, unless the pane has had a new word or four reads within 250 ms
//! (`throttle.rs`), it has a request in flight, or eight other panes have (`pane_table.rs`).

use crate::daemon::throttle::Throttle;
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
