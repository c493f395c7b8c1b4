//! Reading and replacing a Pi's `settings.json`, under the lock that Pi itself takes.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::edit::settings::Settings;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::sys::file::{self, Durability, Staged};
use crate::sys::poll::wait_for;

const MAX_BYTES: u64 = 4 << 20;
/// Pi's own rule for its lock.
const LOCK_STALE_AFTER: Duration = Duration::from_secs(10);
const LOCK_WITHIN: Duration = Duration::from_secs(3);
const MAX_TRIES: usize = 5;

/// A missing file reads as an empty one.
pub fn read(path: &Path) -> Result<Vec<u8>, CommandError> {
    let bytes = file::read(path, MAX_BYTES).map_err(|error| CommandError::file("read", path, error))?;
    Ok(bytes.unwrap_or_default())
}

pub fn parse<'a>(path: &Path, bytes: &'a [u8]) -> Result<Settings<'a>, CommandError> {
    Settings::parse(bytes).map_err(|error| CommandError::new(format!("{}, {error}", shown(path))))
}

/// `change` gives the new text, or `None` to leave the file alone. It runs again if Pi writes meanwhile.
///
/// A Pi that finds the lock held for 180 ms starts with no settings at all, so the slow work is done
/// first, and only a comparison and a rename happen under the lock.
pub fn edit(
    path: &Path,
    change: impl Fn(&Settings<'_>) -> Result<Option<String>, CommandError>,
) -> CommandResult {
    let unwritable = |error| CommandError::file("write", path, error);
    for _ in 0..MAX_TRIES {
        if !path.parent().is_some_and(Path::is_dir) {
            return Ok(());
        }
        let before = read_under_lock(path)?;
        let Some(after) = change(&parse(path, &before)?)? else { return Ok(()) };
        parse(path, after.as_bytes())?;
        let staged = Staged::new(path, after.as_bytes(), 0o600, Durability::Synced).map_err(unwritable)?;
        let _lock = PiLock::take(path)?;
        if read(path)? == before {
            staged.commit().map_err(unwritable)?;
            return Ok(());
        }
    }
    Err(CommandError::file("write", path, "it keeps changing"))
}

/// The lock on these settings, if it was left by a process that was killed.
pub fn stale_lock(settings: &Path) -> Option<PathBuf> {
    let path = PiLock::path(settings);
    is_stale(&path).then_some(path)
}

/// Pi writes in place, so a read without the lock can catch half a file.
fn read_under_lock(path: &Path) -> Result<Vec<u8>, CommandError> {
    let _lock = PiLock::take(path)?;
    read(path)
}

/// The lock of Pi's `proper-lockfile`: a folder beside the file. It is held until this is dropped.
struct PiLock(PathBuf);

impl PiLock {
    fn path(settings: &Path) -> PathBuf {
        file::with_suffix(settings, ".lock")
    }

    fn take(settings: &Path) -> Result<PiLock, CommandError> {
        let path = PiLock::path(settings);
        match wait_for(LOCK_WITHIN, || PiLock::try_take(&path).transpose()) {
            Some(Ok(lock)) => Ok(lock),
            Some(Err(error)) => Err(CommandError::file("lock", settings, error)),
            None => Err(CommandError::file("lock", settings, "Pi is holding it; run this again")),
        }
    }

    /// `None` if the lock is held. A stale one is cleared away for the next try.
    fn try_take(path: &Path) -> io::Result<Option<PiLock>> {
        match fs::create_dir(path) {
            Ok(()) => Ok(Some(PiLock(path.to_owned()))),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                if is_stale(path) {
                    fs::remove_dir(path)?;
                }
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

impl Drop for PiLock {
    fn drop(&mut self) {
        // If this fails, Pi takes the lock over once it is stale.
        let _ = fs::remove_dir(&self.0);
    }
}

fn is_stale(lock: &Path) -> bool {
    age(lock).is_some_and(|age| age > LOCK_STALE_AFTER)
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}
