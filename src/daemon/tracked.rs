//! One pane as the daemon follows it: which pane it is, and the request in flight for it.

use std::path::Path;

use crate::daemon::action::{Actions, RequestId};
use crate::daemon::config::Switches;
use crate::daemon::crashes::CrashWatch;
use crate::daemon::focus::Focus;
use crate::daemon::gs::GsLabel;
use crate::daemon::history::History;
use crate::daemon::names::NameLabel;
use crate::daemon::reads::Reads;
use crate::daemon::saving::Saving;
use crate::daemon::writer::RowWriter;
use crate::inbox::Item;
use crate::row::RowTokens;
use crate::row::name::AgentNames;
use crate::stored::timeline::{GivenNames, TimelineEntry};
use crate::text::ShortText;
use crate::time::Boot;
use crate::token::cell::State;
use crate::wire::fact::IdHash;
use crate::wire::herdr::{HerdrError, HerdrResult, Pane, PaneId, Place, Reply, Request};

/// Why a request about a pane was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Write,
    CheckGs,
    CheckCrash,
}

#[derive(Clone, Copy, Debug)]
pub struct PaneRequest {
    pub id: RequestId,
    pub purpose: Purpose,
    pub sent_at: Boot,
}

/// The folder of a pane's row, and the `↑N` that was last drawn for it.
#[derive(Debug)]
pub struct ShownFolder {
    pub path: String,
    pub behind: u64,
}

/// A pane and the machines that serve it. It has at most one request in flight, so its own reads and
/// writes never overtake each other.
#[derive(Debug)]
pub struct TrackedPane {
    /// The place has no terminal until the pane has been read.
    place: Place,
    revision: u64,
    /// The answer to a request with a lower id may predate a read or a write that we have seen since.
    current_from: Option<RequestId>,
    in_flight: Option<PaneRequest>,
    folder: Option<ShownFolder>,
    branch: Option<ShortText>,
    pub reads: Reads,
    pub writer: RowWriter,
    pub history: History,
    /// What the inbox held for it at the last read.
    pub item: Option<Item>,
    pub is_quiet: bool,
    /// What it last called the user for.
    pub calls_for: Option<IdHash>,
    pub focus: Focus,
    pub crash: CrashWatch,
    pub gs: GsLabel,
    pub name: NameLabel,
    pub given_names: GivenNames,
}

impl TrackedPane {
    pub fn new(id: PaneId) -> TrackedPane {
        TrackedPane {
            place: Place { pane: id, terminal: None },
            item: None,
            is_quiet: false,
            calls_for: None,
            focus: Focus::default(),
            revision: 0,
            current_from: None,
            in_flight: None,
            folder: None,
            branch: None,
            reads: Reads::default(),
            writer: RowWriter::default(),
            history: History::default(),
            crash: CrashWatch::default(),
            gs: GsLabel::default(),
            name: NameLabel::default(),
            given_names: GivenNames::default(),
        }
    }

    pub fn restored(
        TimelineEntry { place, period, viewed, branch, record, names }: TimelineEntry,
    ) -> TrackedPane {
        TrackedPane {
            crash: CrashWatch::restored(&period),
            history: History::restored(period, viewed, record),
            branch,
            given_names: names,
            place: place.clone(),
            ..TrackedPane::new(place.pane)
        }
    }

    pub fn timeline_entry(&self) -> Option<TimelineEntry> {
        Some(TimelineEntry {
            place: self.place.clone(),
            record: self.history.link.clone(),
            period: self.history.period()?.clone(),
            viewed: self.history.viewed(),
            branch: self.branch.clone(),
            names: self.given_names.clone(),
        })
    }

    pub fn id(&self) -> &PaneId {
        &self.place.pane
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    pub fn terminal(&self) -> Option<&str> {
        self.place.terminal.as_deref()
    }

    pub fn in_flight(&self) -> Option<RequestId> {
        self.in_flight.map(|request| request.id)
    }

    /// Whether `pane` has a later revision than the one that was last drawn.
    pub fn is_older_than(&self, pane: &Pane) -> bool {
        self.revision < pane.revision
    }

    /// Whether the answer to the request `read` shows every write that we have made or must still make.
    pub fn can_draw_from(&self, read: RequestId) -> bool {
        self.current_from.is_none_or(|current| current <= read) && !self.writer.blocks_drawing()
    }

    /// A pane that has been named or read since `list` was sent may have been opened since, too.
    pub fn may_be_newer_than(&self, list: RequestId) -> bool {
        self.current_from.is_some_and(|current| current >= list)
            || self.reads.is_requested()
            || self.in_flight.is_some()
    }

    /// `None` if the pane has no row in `folder`.
    pub fn behind_shown_for(&self, folder: &str) -> Option<u64> {
        self.folder.as_ref().filter(|shown| shown.path == folder).map(|shown| shown.behind)
    }

    pub fn show_folder(&mut self, folder: Option<ShownFolder>) {
        self.folder = folder;
    }

    /// Says whether the branch has changed.
    pub fn set_branch(&mut self, branch: Option<&ShortText>) -> bool {
        if self.branch.as_ref() == branch {
            return false;
        }
        self.branch = branch.cloned();
        true
    }

    /// Returns how many tokens are set or cleared.
    pub fn write_row(
        &mut self,
        now: Boot,
        pane: &Pane,
        row: &RowTokens,
        state: State,
        actions: &mut Actions,
    ) -> usize {
        if self.writer.changes_word(pane, row) {
            self.reads.handle_new_word(now);
        }
        self.writer.write_row(now, pane, row, state, actions.sequence())
    }

    pub fn show_name(&mut self, now: Boot, pane: &Pane, names: &AgentNames) {
        let name = self.name.choose(pane, names);
        let has_name = name.is_some();
        if has_name {
            self.gs.give_way();
        } else {
            self.gs.come_back();
        }
        let requests = self.name.requests(now, pane, name);
        // Only a read can tell whether taking our name off has uncovered another tool's.
        let must_look_beneath = !has_name && !requests.is_empty() && names.tab_label.is_some();
        self.writer.enqueue(requests);
        if must_look_beneath {
            self.writer.make_urgent();
            self.reads.request();
        }
    }

    pub fn handle_move(&mut self, id: PaneId) {
        self.place.pane = id;
    }

    /// For the first read, and after Herdr has restarted or handed off. Then its tokens are gone and its
    /// revisions begin again.
    fn handle_new_terminal(&mut self, pane: &Pane) {
        self.place.terminal.clone_from(&pane.terminal_id);
        self.writer.forget_lease();
        self.crash = CrashWatch::default();
        self.name = NameLabel::default();
        // A new server selects a pane by itself.
        self.focus = Focus::default();
        self.gs.request_check();
    }

    /// A read that cannot be drawn is made again if it had something new.
    pub fn handle_outdated_read(&mut self, pane: &Pane) {
        if self.is_older_than(pane) {
            self.reads.request();
        }
    }

    /// The answer to `read` is about to be drawn, which makes queued writes out of date.
    pub fn handle_read(&mut self, now: Boot, read: RequestId, pane: &Pane, saving: &mut Saving) {
        if self.terminal() != pane.terminal_id.as_deref() {
            self.handle_new_terminal(pane);
            saving.timeline_changed();
        }
        if !self.writer.is_idle() {
            self.drop_writes();
        }
        self.current_from = Some(read);
        self.revision = pane.revision;
        self.gs.handle_read(now, pane);
        self.name.handle_read(pane);
    }

    /// Ends the request in flight. `next_id` is that of the first request to be sent after this answer.
    pub fn finish_request(&mut self, next_id: RequestId) -> Option<PaneRequest> {
        let request = self.in_flight.take()?;
        if request.purpose == Purpose::Write {
            self.current_from = Some(next_id);
        }
        Some(request)
    }

    /// Herdr knows no pane of this id.
    pub fn handle_gone(&mut self) {
        self.drop_writes();
        self.reads.cancel_request();
        self.crash.take_suspect();
    }

    pub fn handle_failed_write(&mut self) {
        self.writer.handle_failure();
        self.drop_writes();
    }

    pub fn handle_gs_check(&mut self, now: Boot, root: &Path, outcome: &HerdrResult) {
        let processes = match outcome {
            Ok(Reply::Processes(processes)) => Some(processes),
            Err(HerdrError::Refused { .. }) => None,
            _ => return,
        };
        self.writer.enqueue(self.gs.decide(now, &self.place.pane, root, processes));
        self.writer.make_urgent();
    }

    pub fn release_gs(&mut self) {
        self.writer.enqueue(self.gs.release(&self.place.pane));
    }

    /// Sends the next thing that a user is waiting to see: a new word, or else a read that is due.
    pub fn poll_urgent(&mut self, now: Boot, actions: &mut Actions) {
        if self.writer.is_urgent() {
            self.poll_write(now, actions);
        } else if self.reads.next().is_some_and(|due| due.has_come(now)) {
            if !self.writer.is_idle() {
                self.drop_writes();
            }
            self.reads.begin(now);
            self.send(now, Purpose::Read, Request::GetPane(self.place.pane.clone()), actions);
        }
    }

    /// Sends a queued write, or else a question about a suspected crash.
    pub fn poll_background(&mut self, now: Boot, actions: &mut Actions) {
        if !self.writer.is_idle() {
            self.poll_write(now, actions);
        } else if self.crash.needs_check() {
            self.send(now, Purpose::CheckCrash, Request::ProcessInfo(self.place.pane.clone()), actions);
        }
    }

    /// Asks whether the pane runs an isolated Gentle Shell, if it has nothing else to send.
    pub fn poll_gs(&mut self, now: Boot, switches: &Switches, actions: &mut Actions) {
        if self.in_flight.is_some() {
            return;
        }
        let is_requested = self.gs.take_check_request();
        if is_requested && switches.gs_label {
            self.send(now, Purpose::CheckGs, Request::ProcessInfo(self.place.pane.clone()), actions);
        }
    }

    fn poll_write(&mut self, now: Boot, actions: &mut Actions) {
        if let Some(request) = self.writer.begin_next() {
            self.send(now, Purpose::Write, request, actions);
        }
    }

    fn send(&mut self, now: Boot, purpose: Purpose, request: Request, actions: &mut Actions) {
        self.in_flight = Some(PaneRequest { id: actions.send(request), purpose, sent_at: now });
    }

    fn drop_writes(&mut self) {
        self.writer.drop_all();
        self.gs.handle_dropped_requests();
        self.name.handle_dropped_requests();
    }
}
