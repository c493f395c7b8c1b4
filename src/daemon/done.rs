//! When `done` goes away, unless `--done kept` has it follow the inbox. It does so at the first of these:
//!
//! - Five seconds after its pane was first read while focused. That rule is in this file.
//! - When new work opens, or a word that outranks it applies (`row/reduce.rs`).
//! - When the producer's `gentle_done_v1` token expires, 15 minutes after the finish.

use std::time::Duration;

use crate::row::{Assessment, Rule};
use crate::stored::timeline::Viewed;
use crate::time::{Boot, take_due};
use crate::wire::herdr::Pane;

/// How long `done` stays once its pane has been focused.
const STAYS_ONCE_SEEN: Duration = Duration::from_secs(5);

/// Whether the user has seen a pane's latest finish. The next one starts out unseen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeenFinish {
    viewed: Option<Viewed>,
    done_goes_at: Option<Boot>,
}

impl SeenFinish {
    pub fn restored(viewed: Option<Viewed>) -> SeenFinish {
        SeenFinish { viewed, ..SeenFinish::default() }
    }

    pub fn viewed(&self) -> Option<Viewed> {
        self.viewed
    }

    pub fn done_goes_at(&self) -> Option<Boot> {
        self.done_goes_at
    }

    /// Ends the five seconds if they are over.
    pub fn before_assessment(&mut self, now: Boot) {
        if take_due(&mut self.done_goes_at, now)
            && let Some(viewed) = &mut self.viewed
        {
            viewed.receded = true;
        }
    }

    /// Forgets a finish that is over, and starts the five seconds for one that is on screen.
    pub fn after_assessment(&mut self, now: Boot, pane: &Pane, assessment: &Assessment) {
        let finish = assessment.fresh.done;
        // With no fresh token at all, the producer may only be late in renewing them.
        if assessment.fresh.any_fresh()
            && self.viewed.is_some_and(|viewed| !viewed.is_of(finish, assessment.run))
        {
            *self = SeenFinish::default();
        }
        if let (Some(viewed), Some(finish)) = (&mut self.viewed, finish) {
            // A step of the clock gives the token of the same finish a new expiry.
            viewed.finish = finish;
        }
        if assessment.row.as_ref().is_some_and(|row| row.rule == Rule::Done)
            && (pane.focused || self.viewed.is_some())
        {
            self.viewed = finish.map(|finish| Viewed { finish, run: assessment.run, receded: false });
            if self.done_goes_at.is_none() {
                self.done_goes_at = Some(now + STAYS_ONCE_SEEN);
            }
        }
    }
}
