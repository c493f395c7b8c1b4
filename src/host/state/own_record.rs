//! A producer's own record, which it keeps locked for as long as it follows the session.

use std::io;
use std::path::Path;
use std::time::Duration;

use crate::host::state::records::{self, Listed};
use crate::host::state::{self, StateDir, old_inbox};
use crate::producer::{RecordWrite, WantedRecord};
use crate::stored::record::{Extent, Header, Record, Witness};
use crate::sys::file::{Durability, Staged};
use crate::sys::lock::Lock;
use crate::sys::poll::wait_for;
use crate::wire::herdr::PaneId;

/// The pane's last producer gives the record up within a second of a hang-up. One that keeps it for longer
/// belongs to another Pi that lives, such as one that Ctrl+Z has stopped.
const RELEASED_WITHIN: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct OwnRecord {
    lock: Option<Lock>,
    /// The size that we left the file at.
    size: u64,
}

impl OwnRecord {
    /// `None` if a new record is to be begun.
    pub fn take_up(
        &mut self,
        state: &StateDir,
        wanted: &WantedRecord,
        open_panes: impl FnOnce() -> Vec<PaneId>,
    ) -> Option<Record> {
        self.lock = None;
        records::prune(state);
        let paths = records::list(state);
        let listed = paths.iter().filter_map(|path| Listed::of(path));
        let listed: Vec<Listed> = listed.filter(|it| it.session == wanted.session && !it.is_closed).collect();
        let mut stored: Vec<(Header, Witness)> = listed.iter().filter_map(Listed::header).collect();
        let mut carried = old_inbox::read(state).unwrap_or_default();
        carried.retain(|(record, _)| record.header.session == wanted.session);
        stored.extend(carried.iter().map(|(record, _)| (record.header.clone(), Witness::Absent)));

        let id = wanted.choose(&stored, open_panes)?;
        let Some(chosen) = listed.iter().find(|it| it.id == id) else {
            return carried.into_iter().map(|(record, _)| record).find(|record| record.header.id == id);
        };
        let take = || Lock::try_take(&chosen.path).map(|lock| lock.filter(Lock::is_intact)).transpose();
        let lock = wait_for(RELEASED_WITHIN, take)?.ok()?;
        let record = chosen.read_from(lock.file(), Extent::Whole, records::this_boot())?;
        self.lock = Some(lock);
        Some(record)
    }

    /// After a failure the lock is only shared, which tells readers that the record is behind.
    pub fn write(&mut self, state: &StateDir, write: &RecordWrite) -> io::Result<()> {
        let written = match write {
            RecordWrite::Append(lines) => self.append(lines),
            RecordWrite::Replace(session, id, content) => {
                self.replace(&records::path(state, *session, *id), content)
            }
            RecordWrite::Release => {
                self.lock = None;
                Ok(())
            }
        };
        if let (Err(_), Some(lock)) = (&written, &self.lock) {
            lock.make_shared()?;
        }
        written
    }

    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        match &self.lock {
            Some(lock) if lock.is_intact() && lock.size()? == self.size => lock.append(lines)?,
            _ => return Err(io::Error::other("something else has changed or removed it")),
        }
        self.size += lines.len() as u64;
        Ok(())
    }

    /// The new file is locked before it takes the old one's place, so no reader finds the record unkept.
    fn replace(&mut self, path: &Path, content: &[u8]) -> io::Result<()> {
        let staged = state::in_folder(path, || Staged::new(path, content, 0o600, Durability::Cached))?;
        let lock = Lock::try_take(staged.path())?.ok_or(io::ErrorKind::WouldBlock)?;
        staged.commit()?;
        self.lock = Some(lock.moved_to(path));
        self.size = content.len() as u64;
        Ok(())
    }
}
