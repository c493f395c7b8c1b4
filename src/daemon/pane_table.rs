//! The panes that the daemon follows, and whose turn it is to send a request.

use crate::daemon::action::{Actions, RequestId};
use crate::daemon::config::Switches;
use crate::daemon::saving::Saving;
use crate::daemon::tracked::TrackedPane;
use crate::stored::timeline::{RecordRef, TimelineEntry};
use crate::text::ShortText;
use crate::time::{Boot, Due};
use crate::wire::herdr::{MAX_PANES, Pane, PaneId, Place};

/// Herdr answers one request at a time, so more would only queue there.
const MAX_IN_FLIGHT: usize = 8;

/// With only one at a time, a hundred renewals never stand between a change and its word.
const MAX_IN_FLIGHT_FOR_BACKGROUND: usize = 1;

/// At most [`MAX_PANES`] panes, in the order in which they became known.
#[derive(Debug)]
pub struct PaneTable {
    panes: Vec<TrackedPane>,
}

impl PaneTable {
    pub fn restored(timeline: Vec<TimelineEntry>) -> PaneTable {
        PaneTable { panes: timeline.into_iter().map(TrackedPane::restored).collect() }
    }

    pub fn timeline(&self) -> Vec<TimelineEntry> {
        self.panes.iter().filter_map(TrackedPane::timeline_entry).collect()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut TrackedPane> {
        self.panes.iter_mut()
    }

    pub fn get_mut(&mut self, id: &PaneId) -> Option<&mut TrackedPane> {
        self.panes.iter_mut().find(|tracked| tracked.id() == id)
    }

    /// `None` if the pane is new and the table is full.
    pub fn get_or_add(&mut self, id: PaneId) -> Option<&mut TrackedPane> {
        if self.position(&id).is_none() && self.panes.len() < MAX_PANES {
            self.panes.push(TrackedPane::new(id.clone()));
        }
        self.get_mut(&id)
    }

    pub fn on_terminal_of(&mut self, pane: &Pane) -> Option<&mut TrackedPane> {
        let at = self.position_by_terminal(pane)?;
        self.panes.get_mut(at)
    }

    pub fn waiting_for(&mut self, id: RequestId) -> Option<&mut TrackedPane> {
        self.panes.iter_mut().find(|tracked| tracked.in_flight() == Some(id))
    }

    /// Finds or makes the entry for a pane that has been read. A pane that has moved has a new id and
    /// its old terminal, and keeps its entry.
    pub fn place(&mut self, pane: &Pane, saving: &mut Saving) -> Option<&mut TrackedPane> {
        let by_id = self.position(&pane.pane_id);
        if let Some(at) = self.position_by_terminal(pane)
            && Some(at) != by_id
        {
            let moved = &mut self.panes[at];
            saving.handle_move(moved.id(), &pane.pane_id);
            moved.handle_move(pane.pane_id.clone());
            // A hook can name the new id before we know that it is the same pane.
            if let Some(duplicate) = by_id {
                moved.reads.request();
                self.panes.remove(duplicate);
            }
        }
        self.get_or_add(pane.pane_id.clone())
    }

    pub fn remove(&mut self, id: &PaneId) {
        self.panes.retain(|tracked| tracked.id() != id);
    }

    /// Forgets the panes that are missing from the answer to the request `list`, and returns the records that
    /// have gone with them. A pane may also have moved and got a new terminal unseen, and then its session
    /// is still among those `listed`.
    pub fn forget_unlisted(
        &mut self,
        list: RequestId,
        listed: &[Pane],
        saving: &mut Saving,
    ) -> Vec<RecordRef> {
        let is_closed = |tracked: &mut TrackedPane| {
            !tracked.may_be_newer_than(list) && !listed.iter().any(|pane| pane.pane_id == *tracked.id())
        };
        let closed: Vec<TrackedPane> = self.panes.extract_if(.., is_closed).collect();
        if !closed.is_empty() {
            saving.timeline_changed();
        }
        saving.retain_interruptions(|id| self.position(id).is_some());
        let is_in_use =
            |link: &RecordRef| listed.iter().any(|pane| pane.session_hash() == Some(link.session));
        closed
            .into_iter()
            .filter_map(|tracked| tracked.history.link)
            .filter(|link| !is_in_use(link))
            .collect()
    }

    pub fn places(&self) -> Vec<Place> {
        self.panes.iter().map(|tracked| tracked.place().clone()).collect()
    }

    pub fn links(&self) -> impl Iterator<Item = &RecordRef> {
        self.panes.iter().filter_map(|tracked| tracked.history.link.as_ref())
    }

    pub fn has_row_in(&self, folder: &str) -> bool {
        self.panes.iter().any(|tracked| tracked.behind_shown_for(folder).is_some())
    }

    /// Git has given a new figure for `folder`.
    pub fn handle_behind(&mut self, folder: &str, behind: u64) {
        for tracked in &mut self.panes {
            if tracked.behind_shown_for(folder).is_some_and(|shown| shown != behind) {
                tracked.reads.request();
            }
        }
    }

    /// Git has said which branch `folder` is on.
    pub fn handle_branch(&mut self, folder: &str, branch: Option<&ShortText>, saving: &mut Saving) {
        for tracked in self.panes.iter_mut().filter(|tracked| tracked.behind_shown_for(folder).is_some()) {
            if tracked.set_branch(branch) {
                saving.timeline_changed();
            }
        }
    }

    /// Sends what a user is waiting to see, and then background work if Herdr has nothing else to do.
    pub fn poll(&mut self, now: Boot, switches: &Switches, actions: &mut Actions) {
        self.take_turns(MAX_IN_FLIGHT, |tracked| tracked.poll_urgent(now, actions));
        self.take_turns(MAX_IN_FLIGHT_FOR_BACKGROUND, |tracked| {
            tracked.poll_background(now, actions);
            tracked.poll_gs(now, switches, actions);
        });
    }

    /// Reads nothing more, and sends what is queued as fast as Herdr takes it.
    pub fn poll_while_stopping(&mut self, now: Boot, actions: &mut Actions) {
        self.take_turns(MAX_IN_FLIGHT, |tracked| tracked.poll_background(now, actions));
    }

    /// When the next pane that is free to be read is due.
    pub fn next_read(&self) -> Option<Due> {
        if self.count_in_flight() >= MAX_IN_FLIGHT {
            return None;
        }
        let free = self.panes.iter().filter(|tracked| tracked.in_flight().is_none());
        free.filter_map(|tracked| tracked.reads.next()).min()
    }

    pub fn next_renewal(&self) -> Option<Boot> {
        self.panes.iter().filter_map(|tracked| tracked.writer.renew_by()).min()
    }

    pub fn all_written(&self) -> bool {
        self.panes.iter().all(|tracked| tracked.in_flight().is_none() && tracked.writer.is_idle())
    }

    pub fn any_read_requested(&self) -> bool {
        self.panes.iter().any(|tracked| tracked.reads.is_requested())
    }

    pub fn any_urgent_write(&self) -> bool {
        self.panes.iter().any(|tracked| tracked.writer.is_urgent())
    }

    /// Lets each pane with no request in flight send one, until `limit` are in flight in all.
    fn take_turns(&mut self, limit: usize, mut send: impl FnMut(&mut TrackedPane)) {
        let mut in_flight = self.count_in_flight();
        for tracked in &mut self.panes {
            if in_flight < limit && tracked.in_flight().is_none() {
                send(tracked);
                if tracked.in_flight().is_some() {
                    in_flight += 1;
                }
            }
        }
    }

    fn count_in_flight(&self) -> usize {
        self.panes.iter().filter(|tracked| tracked.in_flight().is_some()).count()
    }

    fn position(&self, id: &PaneId) -> Option<usize> {
        self.panes.iter().position(|tracked| tracked.id() == id)
    }

    fn position_by_terminal(&self, pane: &Pane) -> Option<usize> {
        self.panes.iter().position(|tracked| tracked.place().has_terminal_of(pane))
    }
}
