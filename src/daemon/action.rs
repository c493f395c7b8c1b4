//! What the daemon asks its driver to do.

use std::path::PathBuf;

use crate::stored::activity::Change;
use crate::stored::ledger::Ledger;
use crate::stored::mark::{Mark, Subject};
use crate::stored::perf::Frame;
use crate::stored::record::RecordId;
use crate::stored::timeline::TimelineEntry;
use crate::token::SessionHash;
use crate::wire::herdr::{HerdrError, PaneId, Request, Sequence};

/// Names a request to Herdr. A later request has a higher id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestId(u64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExitReason {
    Asked,
    HerdrGone,
    PluginRemoved,
    OneFrameDone,
    OneFrameFailed(HerdrError),
}

/// What the process table says of a Pi that Herdr no longer sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PiProcess {
    Alive,
    Gone,
}

/// One thing for the driver to do. Actions are carried out in the order in which they are given.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Answer with `handle_reply`.
    Herdr(RequestId, Request),
    /// Answer with `handle_event`.
    Subscribe,
    /// Answer with `handle_git`.
    Git {
        folder: String,
        args: &'static [&'static str],
    },
    /// Answer with `handle_stamp` and a number that changes when any of the files does, or `None` if
    /// looking at them could hang.
    Stamp {
        folder: String,
        files: Vec<PathBuf>,
    },
    /// Answer with `handle_living_pi` before the next `poll`.
    FindLivingPi {
        pane: PaneId,
        shell_pid: Option<u32>,
    },
    SaveLedger(Ledger),
    SaveTimeline(Vec<TimelineEntry>),
    StoreMark(Mark),
    RemoveMark(Subject),
    /// Keep this record for the log alone.
    CloseRecord(SessionHash, RecordId),
    LogChanges(Vec<Change>),
    /// Run `notify --due`.
    Notify,
    /// The folder of the registered plugin, if it is enabled.
    Registered(Option<String>),
    /// Restart if the binary or the lock has been replaced, and write again the files that failed.
    Maintain,
    /// A read has been drawn. This is for the log and the performance trace.
    Frame(Frame),
    Log(String),
    Exit(ExitReason),
}

/// The actions that the next `poll` returns. Every request and token report gets its number here.
#[derive(Debug, Default)]
pub struct Actions {
    queue: Vec<Action>,
    next_id: RequestId,
    sequence: Sequence,
}

impl Actions {
    pub fn push(&mut self, action: Action) {
        self.queue.push(action);
    }

    pub fn log(&mut self, line: String) {
        self.push(Action::Log(line));
    }

    pub fn send(&mut self, request: Request) -> RequestId {
        let id = self.next_id;
        self.next_id = RequestId(id.0 + 1);
        self.push(Action::Herdr(id, request));
        id
    }

    /// The id that the next request will get.
    pub fn next_id(&self) -> RequestId {
        self.next_id
    }

    pub fn sequence(&mut self) -> &mut Sequence {
        &mut self.sequence
    }

    pub fn take(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.queue)
    }
}
