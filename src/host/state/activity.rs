//! The daemon's log of the agents that have no record.

use std::io::Write;

use crate::host::error::CommandResult;
use crate::host::state::{self, ACTIVITY, ACTIVITY_ROTATED, MAX_TABLE_BYTES, StateDir};
use crate::stored::activity::{self, Change};
use crate::sys::file::{self, Durability};

/// The oldest first.
pub fn read(state: &StateDir) -> Vec<Change> {
    let bytes = |name| file::read(&state.own(name), MAX_TABLE_BYTES).ok().flatten().unwrap_or_default();
    [ACTIVITY_ROTATED, ACTIVITY].into_iter().flat_map(|name| activity::parse(&bytes(name))).collect()
}

pub fn append(state: &StateDir, changes: &[Change]) -> CommandResult {
    let path = state.own(ACTIVITY);
    let mut appended = file::open_for_append(&path)?;
    appended.write_all(&activity::format(changes))?;
    if appended.metadata()?.len() >= activity::ROTATE_AT_BYTES {
        let kept = activity::format(&activity::worth_keeping(read(state)));
        state::store(&state.own(ACTIVITY_ROTATED), &kept, Durability::Cached)?;
        file::remove(&path)?;
    }
    Ok(())
}
