//! The file of detail that each producer keeps for its session.

use std::path::PathBuf;

use crate::host::error::{CommandError, CommandResult};
use crate::host::state::{self, DETAILS, StateDir};
use crate::stored::detail::{Detail, MAX_BYTES};
use crate::stored::versioned;
use crate::sys::file;
use crate::token::SessionHash;
use crate::wire::herdr::{MAX_PANES, Pane};

fn path(state: &StateDir, session: SessionHash) -> PathBuf {
    state.own(DETAILS).join(format!("{session}.json"))
}

pub fn session_of(file_name: &str) -> Option<SessionHash> {
    SessionHash::parse(file_name.strip_suffix(".json")?).ok()
}

/// A file that is missing, corrupt or too large costs only its detail.
pub fn load(state: &StateDir, session: SessionHash) -> Option<Detail> {
    versioned::parse(&file::read(&path(state, session), MAX_BYTES).ok()??).ok()
}

/// The detail of each session that one of `panes` is bound to.
pub fn of_panes(state: &StateDir, panes: &[Pane]) -> Vec<(SessionHash, Detail)> {
    let sessions = panes.iter().filter_map(Pane::session_hash);
    sessions.filter_map(|session| Some((session, load(state, session)?))).collect()
}

/// With `None`, removes the file. One that a killed producer leaves goes when the folder is full.
pub fn store(state: &StateDir, session: SessionHash, detail: Option<&Detail>) -> CommandResult {
    let path = path(state, session);
    match detail {
        Some(detail) => state::store_among(&path, &versioned::format(detail), MAX_PANES),
        None => file::remove(&path).map_err(|error| CommandError::file("remove", &path, error)),
    }
}
