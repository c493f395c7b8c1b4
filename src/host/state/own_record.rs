//! A producer's own record, which it keeps locked for as long as it follows the session.

use std::io;
use std::path::Path;

use crate::host::state::records;
use crate::host::state::{self, StateDir};
use crate::producer::RecordWrite;
use crate::sys::file::{Durability, Staged};
use crate::sys::lock::Lock;

#[derive(Default)]
pub struct OwnRecord {
    lock: Option<Lock>,
    /// The size that we left the file at.
    size: u64,
}

impl OwnRecord {
    pub fn holding(lock: Option<Lock>) -> OwnRecord {
        OwnRecord { lock, size: 0 }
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
