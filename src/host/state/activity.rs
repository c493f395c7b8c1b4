//! The daemon's log of the agents that have no record.

use std::io::Write;

use crate::host::error::CommandResult;
use crate::host::state::{ACTIVITY, ACTIVITY_ROTATED, StateDir};
use crate::stored::activity::{self, Change};
use crate::sys::file;

/// The oldest first.
pub fn read(state: &StateDir) -> Vec<Change> {
    let bytes = |kind| state.file(kind).bytes().unwrap_or_default();
    [ACTIVITY_ROTATED, ACTIVITY].into_iter().flat_map(|kind| activity::parse(&bytes(kind))).collect()
}

pub fn append(state: &StateDir, changes: &[Change]) -> CommandResult {
    let path = state.path(ACTIVITY);
    let mut appended = file::open_for_append(&path)?;
    appended.write_all(&activity::format(changes))?;
    if appended.metadata()?.len() >= activity::ROTATE_AT_BYTES {
        let kept = activity::format(&activity::worth_keeping(read(state)));
        state.file(ACTIVITY_ROTATED).store_bytes(&kept)?;
        file::remove(&path)?;
    }
    Ok(())
}
