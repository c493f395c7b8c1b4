//! Locks that the kernel frees when their holder dies.
//!
//! These are POSIX record locks, whose holder can be asked for without taking them. Closing any
//! descriptor of the file frees one, so a holder must not call [`holder`] on its own lock.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, fcntl_getlk};

/// Stands for a holder whose id we cannot see, as from inside a container.
pub const HIDDEN_PID: u32 = 0;

/// An exclusive lock on a file, held until it is dropped.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// `None` if another process holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Lock>> {
        let file =
            OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)?;
        match fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => Ok(Some(Lock { file, path: path.to_owned() })),
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Replaces what the file holds. Opening it a second time for that would free the lock.
    pub fn write(&self, content: &[u8]) -> io::Result<()> {
        self.file.write_all_at(content, 0)?;
        self.file.set_len(content.len() as u64)
    }

    pub fn append(&self, content: &[u8]) -> io::Result<()> {
        self.file.write_all_at(content, self.size()?)
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Readers can tell a shared lock from an exclusive one, and changing it needs no room on the disk.
    pub fn make_shared(&self) -> io::Result<()> {
        Ok(fcntl_lock(&self.file, FlockOperation::NonBlockingLockShared)?)
    }

    /// For a lock whose file has been renamed.
    pub fn moved_to(self, path: &Path) -> Lock {
        Lock { path: path.to_owned(), ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Once its file has been deleted, a lock keeps nobody out.
    pub fn is_intact(&self) -> bool {
        let identity = |metadata: std::fs::Metadata| (metadata.dev(), metadata.ino());
        self.file.metadata().ok().map(identity) == self.path.metadata().ok().map(identity)
    }
}

/// The holder's pid, which may be [`HIDDEN_PID`].
pub fn holder(path: &Path) -> Option<u32> {
    let held = fcntl_getlk(File::open(path).ok()?, &Flock::from(FlockType::WriteLock)).ok()??;
    Some(held.pid.map_or(HIDDEN_PID, |pid| pid.as_raw_pid().unsigned_abs()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Shared,
    Exclusive,
}

/// How another process holds an open file.
pub fn held(file: &File) -> Option<Held> {
    let held = fcntl_getlk(file, &Flock::from(FlockType::WriteLock)).ok()??;
    Some(if held.typ == FlockType::ReadLock { Held::Shared } else { Held::Exclusive })
}
