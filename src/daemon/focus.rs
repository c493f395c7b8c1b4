//! When the focus has read a finish: the user has moved it onto the pane, and it has stayed.

use std::time::Duration;

use crate::time::Boot;
use crate::wire::herdr::{Pane, PaneId};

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

    /// The user did not choose this pane: Herdr did, when the focused one closed.
    pub fn handle_landing(&mut self) {
        if self.reads_at().is_some() {
            *self = Focus::AlreadyThere;
        }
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

/// The focused pane, and the one before it. Herdr reports a focus that lands somewhere as it does one that is moved.
#[derive(Debug, Default)]
pub struct FocusTrail {
    current: Option<PaneId>,
    left: Option<PaneId>,
}

impl FocusTrail {
    pub fn handle_focused(&mut self, pane: &PaneId) {
        if self.current.as_ref() != Some(pane) {
            self.left = self.current.replace(pane.clone());
        }
    }

    /// Says so once, given all of Herdr's panes.
    pub fn has_left_a_closed_pane(&mut self, panes: &[Pane]) -> bool {
        self.left.take_if(|left| panes.iter().all(|pane| pane.pane_id != *left)).is_some()
    }
}
