//! The files that the daemon writes. None of them failing stops the rows.

use std::io::{self, Write};

use crate::daemon::Frame;
use crate::host::error::shown;
use crate::host::state::log::Log;
use crate::host::state::{
    self, ACTIVITY, ACTIVITY_ROTATED, INBOX, LEDGER, PERF, PERF_ROTATED, StateDir, TIMELINE,
};
use crate::stored::activity::{self, Change};
use crate::stored::inbox::Inbox;
use crate::stored::ledger::{self, Ledger};
use crate::stored::perf;
use crate::stored::perf::MAX_PERF_BYTES;
use crate::stored::timeline::{self, Entry};
use crate::stored::versioned;
use crate::sys::clock;
use crate::sys::file::{self, Durability};

/// Writes the ledger, the timeline, the inbox, the activity log and the performance trace, and logs what fails.
pub struct DaemonFiles {
    state: StateDir,
    /// False while a ledger that we could not read is still in its place.
    may_write_ledger: bool,
    /// Kept until it has been written, for when the disk has room again.
    unsaved_ledger: Option<Ledger>,
    unsaved_inbox: Option<Inbox>,
}

impl DaemonFiles {
    /// A corrupt ledger is set aside, never overwritten.
    pub fn open(state: &StateDir, log: &mut Log) -> (DaemonFiles, Ledger) {
        let mut files = DaemonFiles {
            state: state.clone(),
            may_write_ledger: true,
            unsaved_ledger: None,
            unsaved_inbox: None,
        };
        let ledger = state.ledger().unwrap_or_else(|problem| {
            let path = state.own(LEDGER);
            let aside = file::with_suffix(&path, &format!(".corrupt-{}", clock::now().wall.0));
            let moved = std::fs::rename(&path, &aside);
            files.may_write_ledger = moved.is_ok();
            log.once(&match moved {
                Ok(()) => {
                    format!("the record of interruptions is corrupt ({problem}); kept as {}", shown(&aside))
                }
                Err(error) => {
                    format!(
                        "the record of interruptions is corrupt ({problem}) and cannot be set aside: {error}"
                    )
                }
            });
            Ledger::new()
        });
        (files, ledger)
    }

    pub fn save_ledger(&mut self, ledger: Ledger, log: &mut Log) {
        if self.may_write_ledger {
            self.unsaved_ledger = Some(ledger);
            self.write_unsaved_ledger(log);
        }
    }

    pub fn write_unsaved_ledger(&mut self, log: &mut Log) {
        let Some(ledger) = &self.unsaved_ledger else { return };
        match state::store(&self.state.own(LEDGER), &ledger::format(ledger), Durability::Synced) {
            Ok(()) => self.unsaved_ledger = None,
            Err(failed) => log.once(&failed.message),
        }
    }

    pub fn save_timeline(&self, entries: &[Entry], log: &mut Log) {
        if let Err(failed) =
            state::store(&self.state.own(TIMELINE), &timeline::format(entries), Durability::Cached)
        {
            log.once(&failed.message);
        }
    }

    pub fn save_inbox(&mut self, inbox: Inbox, log: &mut Log) {
        self.unsaved_inbox = Some(inbox);
        self.write_unsaved_inbox(log);
    }

    /// It changes with every run, and waiting for the disk each time would delay words.
    pub fn write_unsaved_inbox(&mut self, log: &mut Log) {
        let Some(inbox) = &self.unsaved_inbox else { return };
        match state::store(&self.state.own(INBOX), &versioned::format(inbox), Durability::Cached) {
            Ok(()) => self.unsaved_inbox = None,
            Err(failed) => log.once(&failed.message),
        }
    }

    pub fn log_changes(&self, changes: &[Change], log: &mut Log) {
        let lines = activity::format(changes);
        if let Err(error) = self.append(ACTIVITY, &lines, ACTIVITY_ROTATED, activity::ROTATE_AT_BYTES) {
            log.once(&format!("cannot write the activity log: {error}"));
        }
    }

    pub fn trace(&self, frame: Frame, log: &mut Log) {
        let line = perf::line(frame, clock::now().wall, std::process::id());
        if let Err(error) = self.append(PERF, &line, PERF_ROTATED, MAX_PERF_BYTES) {
            log.once(&format!("cannot write the performance trace: {error}"));
        }
    }

    fn append(&self, name: &str, lines: &[u8], rotated: &str, rotate_at_bytes: u64) -> io::Result<()> {
        let path = self.state.own(name);
        let mut appended = file::open_for_append(&path)?;
        appended.write_all(lines)?;
        if appended.metadata()?.len() >= rotate_at_bytes {
            std::fs::rename(&path, self.state.own(rotated))?;
        }
        Ok(())
    }
}
