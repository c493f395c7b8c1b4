//! The stored logs of what each session has changed. A session keeps its log under every Herdr server.

use std::path::PathBuf;

use crate::host::error::CommandResult;
use crate::host::state::{self, CHANGES, StateDir};
use crate::stored::changes::{ChangeLog, MAX_BYTES};
use crate::stored::versioned;
use crate::sys::file;
use crate::token::SessionHash;

/// Past this many sessions, the logs that were written longest ago go.
const MAX_LOGS: usize = 2048;

fn path(state: &StateDir, session: SessionHash) -> PathBuf {
    state.shared(CHANGES).join(format!("{session}.json"))
}

/// A log that cannot be read counts as none, which the next one records as a gap.
pub fn load(state: &StateDir, session: SessionHash) -> Option<ChangeLog> {
    versioned::parse(&file::read(&path(state, session), MAX_BYTES).ok()??).ok()
}

pub fn store(state: &StateDir, session: SessionHash, log: &ChangeLog) -> CommandResult {
    state::store_among(&path(state, session), &versioned::format(log), MAX_LOGS)
}
