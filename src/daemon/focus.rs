//! When the focus has read a finish: the user has moved it onto the pane, and it has stayed.

use std::time::Duration;

use crate::time::Boot;

const DWELL: Duration = Duration::from_secs(5);

/// Where the focus has been since a pane's finish became unread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Focus {
    #[default]
    NothingToRead,
    Elsewhere,
    /// Herdr's selected pane stays so with nobody at the screen, so this proves nothing.
    AlreadyThere,
    MovedThere {
        reads_at: Boot,
    },
}

impl Focus {
    /// Says whether the finish has been read by now.
    pub fn handle_read(&mut self, now: Boot, has_unread_finish: bool, is_focused: bool) -> bool {
        let has_stayed = has_unread_finish && is_focused && self.reads_at().is_some_and(|at| at <= now);
        *self = match *self {
            _ if !has_unread_finish || has_stayed => Focus::NothingToRead,
            _ if !is_focused => Focus::Elsewhere,
            Focus::NothingToRead => Focus::AlreadyThere,
            Focus::Elsewhere => Focus::MovedThere { reads_at: now + DWELL },
            same => same,
        };
        has_stayed
    }

    pub fn reads_at(self) -> Option<Boot> {
        match self {
            Focus::MovedThere { reads_at } => Some(reads_at),
            _ => None,
        }
    }

    /// Whether it matters that the focus has gone to this pane, or else to another.
    pub fn is_changed_by(self, has_come_here: bool) -> bool {
        self != Focus::NothingToRead && has_come_here == (self == Focus::Elsewhere)
    }
}
