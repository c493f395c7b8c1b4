//! Passing refresh requests to the daemon through a file, with no lock and none lost.
//!
//! The daemon opens the file, unlinks it and then reads it. A writer appends and then checks that
//! the file is still linked: if so, the daemon's read is yet to come; if not, it writes again.

use std::io::{self, Read, Write};
use std::path::Path;

use crate::host::error::CommandResult;
use crate::host::state::{self, GS_SCAN, MOVED, REFRESH, StateDir};
use crate::stored::refresh::{MAX_BYTES, Refresh, pane_line};
use crate::sys::{clock, file};
use crate::wire::herdr::PaneId;

/// Each further try needs the daemon to have unlinked the file again within microseconds.
const MAX_TRIES: usize = 16;

pub fn request_pane(state: &StateDir, pane: &PaneId) -> io::Result<()> {
    append(&state.path(REFRESH), &pane_line(pane))
}

pub fn request_everything(state: &StateDir) -> io::Result<()> {
    let now = format!("{}\n", clock::now().wall.0);
    append(&state.path(GS_SCAN), &now)?;
    append(&state.path(REFRESH), &now)
}

/// Producers look at this file, since a Pi is told nothing when its pane is moved. Moves are rare, so each
/// producer then reads its own pane, and no list of moves has to be kept.
pub fn note_move(state: &StateDir) -> CommandResult {
    let now = format!("{}\n", clock::now().wall.0);
    state.file(MOVED).store_bytes(now.as_bytes())
}

pub fn stamp_of_moves(state: &StateDir) -> u64 {
    file::stamp([state.path(MOVED)])
}

fn append(path: &Path, line: &str) -> io::Result<()> {
    // Closing a file wakes the daemon, which would then take the next try's away too.
    let mut earlier_tries = Vec::new();
    for _ in 0..MAX_TRIES {
        let mut requests = state::in_folder(path, || file::open_for_append(path))?;
        if requests.metadata()?.len() < MAX_BYTES {
            requests.write_all(line.as_bytes())?;
        }
        if !file::is_removed(&requests)? {
            return Ok(());
        }
        earlier_tries.push(requests);
    }
    Err(io::Error::other("the request file keeps being deleted"))
}

pub fn take(state: &StateDir) -> Option<Refresh> {
    let path = state.path(REFRESH);
    let requests = file::open(&path).ok()??;
    file::remove(&path).ok()?;
    let mut bytes = Vec::new();
    match requests.take(MAX_BYTES).read_to_end(&mut bytes) {
        Ok(_) => Some(Refresh::parse(&bytes)),
        Err(_) => Some(Refresh::Everything),
    }
}

pub fn take_gs_scan(state: &StateDir) -> bool {
    std::fs::remove_file(state.path(GS_SCAN)).is_ok()
}
