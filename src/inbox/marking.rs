//! What the user can dismiss, snooze or mark unread.

use std::fmt;

use crate::inbox::standing::{Need, Rank, Standing};
use crate::stored::mark::{Mark, Subject};
use crate::time::Wall;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotMarked {
    Asks,
    Works,
    NothingWaiting,
}

impl fmt::Display for NotMarked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Asks => "it has a question, which stays until it is answered",
            Self::Works => "it is at work",
            Self::NothingWaiting => "it has nothing waiting for you",
        })
    }
}

impl Standing {
    pub fn dismissed(&self) -> Result<Mark, NotMarked> {
        match self.need() {
            Some(Need::Question) if !self.is_only_blocked() => Err(NotMarked::Asks),
            Some(_) => self.mark(true),
            None => Err(NotMarked::NothingWaiting),
        }
    }

    /// An idle agent that has left nothing gets a finish.
    pub fn marked_unread(&self) -> Result<Mark, NotMarked> {
        match self.rank {
            Rank::Needs(Need::Question) => Err(NotMarked::Asks),
            Rank::Quiet | Rank::Working => Err(NotMarked::Works),
            Rank::Needs(_) | Rank::Idle => self.mark(false),
        }
    }

    /// With a time that has come, this wakes it.
    pub fn snoozed(&self, until: Wall) -> Result<Mark, NotMarked> {
        let nothing = if self.rank == Rank::Working { NotMarked::Works } else { NotMarked::NothingWaiting };
        Ok(Mark { subject: Subject::Snooze { need_id: self.need_id.ok_or(nothing)?, until }, is_read: false })
    }

    fn mark(&self, is_read: bool) -> Result<Mark, NotMarked> {
        Ok(Mark { subject: self.subject.clone().ok_or(NotMarked::NothingWaiting)?, is_read })
    }
}
