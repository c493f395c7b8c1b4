//! The file of what has been announced.

use std::time::Duration;

use crate::host::error::CommandError;
use crate::host::state::{self, MAX_TABLE_BYTES, NOTICES, NOTICES_LOCK, StateDir};
use crate::stored::notices::Announced;
use crate::stored::versioned;
use crate::sys::file::{self, Durability};
use crate::sys::lock::Lock;
use crate::sys::poll::wait_for;

/// Its holder reads Herdr meanwhile, and never waits for a notifier.
const FREED_WITHIN: Duration = Duration::from_secs(10);

/// With a file that cannot be read, what still waits is announced once more.
pub fn read(state: &StateDir) -> Announced {
    let bytes = file::read(&state.own(NOTICES), MAX_TABLE_BYTES).ok().flatten();
    bytes.and_then(|bytes| versioned::parse(&bytes).ok()).unwrap_or_default()
}

/// Reads, changes and stores the file under its lock.
pub fn update<T>(
    state: &StateDir,
    change: impl FnOnce(&mut Announced) -> Result<T, CommandError>,
) -> Result<T, CommandError> {
    let _lock = lock(state)?;
    let mut announced = read(state);
    let result = change(&mut announced)?;
    state::store(&state.own(NOTICES), &versioned::format(&announced), Durability::Synced)?;
    Ok(result)
}

fn lock(state: &StateDir) -> Result<Lock, CommandError> {
    let path = state.own(NOTICES_LOCK);
    match wait_for(FREED_WITHIN, || state::in_folder(&path, || Lock::try_take(&path)).transpose()) {
        Some(taken) => taken.map_err(|error| CommandError::file("lock", &path, error)),
        None => Err(CommandError::file("lock", &path, "another process holds it")),
    }
}
