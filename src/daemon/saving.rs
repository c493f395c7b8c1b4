//! When the daemon's files are saved: the ledger of interruptions, the timeline and the log.

use crate::daemon::action::{Action, Actions};
use crate::daemon::reads::FLOOR;
use crate::stored::activity::Change;
use crate::stored::ledger::{Interruption, Ledger};
use crate::stored::timeline::TimelineEntry;
use crate::time::{Boot, Due};
use crate::wire::herdr::{MAX_PANES, PaneId};

/// The ledger, and which of the files is out of date. A file is saved only after a change.
#[derive(Debug)]
pub struct Saving {
    unlogged: Vec<Change>,
    ledger: Ledger,
    ledger_unsaved: bool,
    timeline_unsaved: bool,
    timeline_floor: Due,
}

impl Saving {
    pub fn new(ledger: Ledger) -> Saving {
        Saving {
            unlogged: Vec::new(),
            ledger,
            ledger_unsaved: false,
            timeline_unsaved: false,
            timeline_floor: Due::Now,
        }
    }

    pub fn interruption(&self, pane: &PaneId) -> Option<&Interruption> {
        self.ledger.get(pane)
    }

    pub fn add_interruption(&mut self, pane: PaneId, interruption: Interruption) {
        self.ledger.insert(pane, interruption);
        self.ledger_unsaved = true;
    }

    pub fn remove_interruption(&mut self, pane: &PaneId) -> Option<Interruption> {
        let removed = self.ledger.remove(pane);
        self.ledger_unsaved |= removed.is_some();
        removed
    }

    pub fn retain_interruptions(&mut self, is_open: impl Fn(&PaneId) -> bool) {
        let before = self.ledger.len();
        self.ledger.retain(|pane, _| is_open(pane));
        self.ledger_unsaved |= self.ledger.len() != before;
    }

    pub fn handle_move(&mut self, from: &PaneId, to: &PaneId) {
        if let Some(interruption) = self.remove_interruption(from) {
            self.add_interruption(to.clone(), interruption);
        }
        self.timeline_changed();
    }

    pub fn log(&mut self, change: Change) {
        if self.unlogged.len() < MAX_PANES {
            self.unlogged.push(change);
        }
    }

    pub fn timeline_changed(&mut self) {
        self.timeline_unsaved = true;
    }

    /// `None` if the timeline and the log are up to date. They are saved at most once in 250 ms.
    pub fn timeline_due(&self) -> Option<Due> {
        (self.timeline_unsaved || !self.unlogged.is_empty()).then_some(self.timeline_floor)
    }

    pub fn save_timeline(&mut self, now: Boot, timeline: Vec<TimelineEntry>, actions: &mut Actions) {
        self.timeline_floor = Due::At(now + FLOOR);
        if !self.unlogged.is_empty() {
            actions.push(Action::LogChanges(std::mem::take(&mut self.unlogged)));
        }
        if std::mem::take(&mut self.timeline_unsaved) {
            actions.push(Action::SaveTimeline(timeline));
        }
    }

    pub fn poll_ledger(&mut self, actions: &mut Actions) {
        if self.ledger_unsaved {
            self.ledger_unsaved = false;
            actions.push(Action::SaveLedger(self.ledger.clone()));
        }
    }
}
