//! The files of the user's marks. A mark holds whether or not the daemon runs.

use std::io;
use std::path::{Path, PathBuf};

use crate::attention::agent::Agent;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::{self, RECORDS, StateDir, refresh};
use crate::inbox::NotMarked;
use crate::stored::mark::{self, Mark, Subject};
use crate::stored::record::RecordId;
use crate::stored::versioned;
use crate::sys::file::{self, Durability};

pub fn read(path: &Path) -> Option<Mark> {
    versioned::parse(&state::read_small(path)?).ok()
}

pub fn path_for_record(state: &StateDir, id: RecordId) -> PathBuf {
    state.own(RECORDS).join(mark::record_file_name(id))
}

pub fn store(state: &StateDir, mark: &Mark, durability: Durability) -> CommandResult {
    state::store(&state.own(RECORDS).join(mark.subject.file_name()), &versioned::format(mark), durability)
}

pub fn remove(state: &StateDir, subject: &Subject) -> io::Result<()> {
    file::remove(&state.own(RECORDS).join(subject.file_name()))
}

pub fn dismiss(state: &StateDir, agent: &Agent) -> CommandResult {
    put(state, agent, "dismiss", agent.standing.dismissed())
}

pub fn mark_unread(state: &StateDir, agent: &Agent) -> CommandResult {
    put(state, agent, "mark", agent.standing.marked_unread())
}

fn put(state: &StateDir, agent: &Agent, verb: &str, mark: Result<Mark, NotMarked>) -> CommandResult {
    let pane = &agent.pane.pane_id;
    let mark = mark.map_err(|why| CommandError::new(format!("cannot {verb} {pane}: {why}")))?;
    store(state, &mark, Durability::Synced)?;
    // If the daemon cannot be told, its next poll finds the mark.
    let _ = refresh::request_pane(state, pane);
    Ok(())
}
