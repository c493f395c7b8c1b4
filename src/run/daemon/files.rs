//! The files that the daemon writes. None of them failing stops the rows.

use std::io::{self, Write};
use std::time::Duration;

use crate::daemon::Frame;
use crate::host::error::shown;
use crate::host::state::log::Log;
use crate::host::state::records::{self, NotConverted};
use crate::host::state::{LEDGER, OLD_INBOX, PERF, PERF_ROTATED, StateDir, TIMELINE, activity};
use crate::stored::activity::Change;
use crate::stored::ledger::{self, Ledger};
use crate::stored::perf::{self, MAX_PERF_BYTES};
use crate::stored::timeline::{self, TimelineEntry};
use crate::sys::{clock, file};
use crate::time::{Boot, Due};

const TIDY_EVERY: Duration = Duration::from_secs(3600);

/// Writes the ledger, the timeline, the activity log and the performance trace, and logs what fails.
pub struct DaemonFiles {
    state: StateDir,
    /// False while a ledger that we could not read is still in its place.
    may_write_ledger: bool,
    /// Kept until it has been written, for when the disk has room again.
    unsaved_ledger: Option<Ledger>,
    tidy_at: Due,
}

impl DaemonFiles {
    /// A corrupt ledger is set aside, never overwritten.
    pub fn open(state: &StateDir, log: &mut Log) -> (DaemonFiles, Ledger) {
        let mut files = DaemonFiles {
            state: state.clone(),
            may_write_ledger: true,
            unsaved_ledger: None,
            tidy_at: Due::Now,
        };
        let ledger = state.ledger().unwrap_or_else(|problem| {
            let moved = state.file(LEDGER).set_aside();
            files.may_write_ledger = moved.is_ok();
            log.once(&match moved {
                Ok(aside) => {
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
        match self.state.file(LEDGER).store_bytes(&ledger::format(ledger)) {
            Ok(()) => self.unsaved_ledger = None,
            Err(failed) => log.once(&failed.message),
        }
    }

    pub fn save_timeline(&self, entries: &[TimelineEntry], log: &mut Log) {
        if let Err(failed) = self.state.file(TIMELINE).store_bytes(&timeline::format(entries)) {
            log.once(&failed.message);
        }
    }

    pub fn log_changes(&self, changes: &[Change], log: &mut Log) {
        if let Err(failed) = activity::append(&self.state, changes) {
            log.once(&format!("cannot write the activity log: {}", failed.message));
        }
    }

    /// Takes over an earlier release's inbox, and removes old records. It does so once an hour.
    pub fn tidy(&mut self, now: Boot, log: &mut Log) {
        if !self.tidy_at.has_come(now) {
            return;
        }
        self.tidy_at = Due::At(now + TIDY_EVERY);
        match records::convert_old_inbox(&self.state) {
            Ok(()) => {}
            Err(NotConverted::Unwritable(failed)) => log.once(&failed.message),
            Err(NotConverted::Unreadable(problem)) => {
                log.once(&match self.state.file(OLD_INBOX).set_aside() {
                    Ok(aside) => format!("the inbox cannot be used ({problem}); kept as {}", shown(&aside)),
                    Err(error) => format!("the inbox cannot be used ({problem}) or set aside: {error}"),
                })
            }
        }
        records::prune(&self.state);
    }

    pub fn trace(&self, frame: Frame, log: &mut Log) {
        let line = perf::line(frame, clock::now().wall, std::process::id());
        if let Err(error) = self.append_to_trace(&line) {
            log.once(&format!("cannot write the performance trace: {error}"));
        }
    }

    fn append_to_trace(&self, lines: &[u8]) -> io::Result<()> {
        let path = self.state.path(PERF);
        let mut appended = file::open_for_append(&path)?;
        appended.write_all(lines)?;
        if appended.metadata()?.len() >= MAX_PERF_BYTES {
            std::fs::rename(&path, self.state.path(PERF_ROTATED))?;
        }
        Ok(())
    }
}
