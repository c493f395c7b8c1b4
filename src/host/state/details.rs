//! The file of detail that each producer keeps for its session.

use std::path::PathBuf;

use crate::host::error::{CommandError, CommandResult};
use crate::host::state::{self, DETAILS, StateDir};
use crate::stored::detail::{Detail, MAX_BYTES};
use crate::stored::record::RecordId;
use crate::stored::versioned;
use crate::sys::file;
use crate::wire::herdr::MAX_PANES;

fn path(state: &StateDir, record: RecordId) -> PathBuf {
    state.own(DETAILS).join(format!("{record}.json"))
}

/// A file that is missing, corrupt or too large costs only its detail.
pub fn load(state: &StateDir, record: RecordId) -> Option<Detail> {
    versioned::parse(&file::read(&path(state, record), MAX_BYTES).ok()??).ok()
}

/// With `None`, removes the file. One that a killed producer leaves goes when the folder is full.
pub fn store(state: &StateDir, record: RecordId, detail: Option<&Detail>) -> CommandResult {
    let path = path(state, record);
    match detail {
        Some(detail) => state::store_among(&path, &versioned::format(detail), MAX_PANES),
        None => file::remove(&path).map_err(|error| CommandError::file("remove", &path, error)),
    }
}
