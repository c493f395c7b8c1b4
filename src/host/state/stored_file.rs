//! Reading, storing and locking one of our own files, within the limits that its entry in the table gives it.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::host::error::{CommandError, CommandResult};
use crate::stored::versioned;
use crate::sys::clock;
use crate::sys::file::{self, Durability};
use crate::sys::lock::Lock;
use crate::sys::poll::wait_for;

/// A file of choices or of counts has no reason to pass a few hundred bytes.
pub const SMALL_BYTES: u64 = 64 << 10;

/// One entry of the table of files. For a folder, the limits are those of each file in it.
#[derive(Clone, Copy)]
pub struct FileKind {
    pub name: &'static str,
    /// All Herdr servers use the same one.
    pub is_shared: bool,
    max_bytes: u64,
    durability: Durability,
    /// When a new file finds this many in its folder, those that were written longest ago go.
    max_files: Option<usize>,
}

impl FileKind {
    pub const fn per_server(name: &'static str) -> FileKind {
        FileKind {
            name,
            is_shared: false,
            max_bytes: SMALL_BYTES,
            durability: Durability::Cached,
            max_files: None,
        }
    }

    pub const fn shared(name: &'static str) -> FileKind {
        FileKind { is_shared: true, ..FileKind::per_server(name) }
    }

    pub const fn up_to(self, max_bytes: u64) -> FileKind {
        FileKind { max_bytes, ..self }
    }

    /// For what the user would miss after a power cut.
    pub const fn synced(self) -> FileKind {
        FileKind { durability: Durability::Synced, ..self }
    }

    pub const fn at_most(self, files: usize) -> FileKind {
        FileKind { max_files: Some(files), ..self }
    }

    pub fn in_folder(self, folder: &Path) -> StoredFile {
        StoredFile { path: folder.join(self.name), kind: self }
    }
}

pub struct StoredFile {
    pub path: PathBuf,
    pub kind: FileKind,
}

impl StoredFile {
    /// A file in this folder.
    pub fn entry(&self, name: impl AsRef<Path>) -> StoredFile {
        StoredFile { path: self.path.join(name), kind: self.kind }
    }

    pub fn json_entry(&self, key: impl Display) -> StoredFile {
        self.entry(format!("{key}.json"))
    }

    pub fn entries(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<StoredFile> {
        file::list(&self.path, is_wanted)
            .into_iter()
            .map(|path| StoredFile { path, kind: self.kind })
            .collect()
    }

    /// `None` if there is no such file.
    pub fn read(&self) -> io::Result<Option<Vec<u8>>> {
        file::read(&self.path, self.kind.max_bytes)
    }

    /// `None` for a file that cannot be read, too.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        self.read().ok()?
    }

    /// `None` for a file that is missing, corrupt, too large or from a later release.
    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        versioned::parse(&self.bytes()?).ok()
    }

    pub fn store(&self, content: &impl Serialize) -> CommandResult {
        self.store_bytes(&versioned::format(content))
    }

    pub fn store_bytes(&self, content: &[u8]) -> CommandResult {
        self.make_room();
        in_folder(&self.path, || file::replace(&self.path, content, self.kind.durability))
            .map_err(|error| CommandError::file("write", &self.path, error))
    }

    pub fn remove(&self) -> CommandResult {
        file::remove(&self.path).map_err(|error| CommandError::file("remove", &self.path, error))
    }

    /// Moves a file that cannot be read out of the way, and returns its new path.
    pub fn set_aside(&self) -> io::Result<PathBuf> {
        let aside = file::with_suffix(&self.path, &format!(".corrupt-{}", clock::now().wall.0));
        std::fs::rename(&self.path, &aside)?;
        Ok(aside)
    }

    /// Waits for as long as `limit` for another process to let go.
    pub fn lock(&self, limit: Duration) -> Result<Lock, CommandError> {
        match wait_for(limit, || in_folder(&self.path, || Lock::try_take(&self.path)).transpose()) {
            Some(taken) => taken.map_err(|error| CommandError::file("lock", &self.path, error)),
            None => Err(CommandError::file("lock", &self.path, "another process holds it")),
        }
    }

    /// For a command that changes something else first, and could then not record that it had.
    pub fn check_writable(&self) -> CommandResult {
        if file::is_replaceable(&self.path) {
            return Ok(());
        }
        Err(CommandError::file("write", &self.path, "it or its folder is read-only, so nothing was changed"))
    }

    fn make_room(&self) {
        let (Some(most), Some(folder)) = (self.kind.max_files, self.path.parent()) else { return };
        let mut others = if self.path.exists() { Vec::new() } else { file::list(folder, |_| true) };
        if others.len() >= most {
            others.sort_by_cached_key(|other| other.metadata().and_then(|metadata| metadata.modified()).ok());
            for oldest in &others[..most / 8] {
                // A file that cannot be removed only takes up room.
                let _ = file::remove(oldest);
            }
        }
    }
}

/// For a small file of another program's.
pub fn read_small(path: &Path) -> Option<Vec<u8>> {
    file::read(path, SMALL_BYTES).ok()?
}

/// Runs `write`, and once more after making the file's folder if that was what it lacked.
pub fn in_folder<T>(path: &Path, write: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match (write(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            file::make_private_folder(folder)?;
            write()
        }
        (result, _) => result,
    }
}
