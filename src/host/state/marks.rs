//! The files of the user's marks. A mark holds whether or not the daemon runs.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::agent::Agent;
use crate::agent::request::NotMarked;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::{self, RECORDS, StateDir, refresh};
use crate::stored::mark::{self, Mark, Subject};
use crate::stored::record::RecordId;
use crate::stored::versioned;
use crate::sys::clock;
use crate::sys::file::{self, Durability};
use crate::time::Wall;

pub fn read(path: &Path) -> Option<Mark> {
    versioned::parse(&state::read_small(path)?).ok()
}

pub fn path_for_record(state: &StateDir, id: RecordId) -> PathBuf {
    state.own(RECORDS).join(mark::record_file_name(id))
}

pub fn dismissed_at(state: &StateDir, id: RecordId) -> Option<u64> {
    read(&path_for_record(state, id))?.dismisses(id)
}

pub fn store(state: &StateDir, mark: &Mark, durability: Durability) -> CommandResult {
    state::store(&state.own(RECORDS).join(mark.subject.file_name()), &versioned::format(mark), durability)
}

pub fn remove(state: &StateDir, subject: &Subject) -> io::Result<()> {
    file::remove(&state.own(RECORDS).join(subject.file_name()))
}

pub fn dismiss(state: &StateDir, agent: &Agent) -> CommandResult {
    put(state, agent, "dismiss", agent.dismissal())
}

pub fn mark_unread(state: &StateDir, agent: &Agent) -> CommandResult {
    if agent.is_snoozed {
        return snooze(state, agent, clock::now().wall);
    }
    put(state, agent, "mark", agent.unread_mark())
}

pub fn snooze(state: &StateDir, agent: &Agent, until: Wall) -> CommandResult {
    remove_old_snoozes(state);
    put(state, agent, "snooze", agent.snooze_mark(until))
}

/// Every reader reads them all. One is kept for a day past its end, so that this can be announced.
fn remove_old_snoozes(state: &StateDir) {
    const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
    for path in file::list(&state.own(RECORDS), |name| name.starts_with(mark::SNOOZE_PREFIX)) {
        if let Some(Mark { subject: Subject::Snooze { until, .. }, .. }) = read(&path)
            && until + KEPT_FOR < clock::now().wall
        {
            // One that cannot be removed only takes up room.
            let _ = file::remove(&path);
        }
    }
}

fn put(state: &StateDir, agent: &Agent, verb: &str, mark: Result<Mark, NotMarked>) -> CommandResult {
    let pane = &agent.pane_id;
    let mark = mark.map_err(|why| CommandError::new(format!("cannot {verb} {pane}: {why}")))?;
    store(state, &mark, Durability::Synced)?;
    // If the daemon cannot be told, its next poll finds the mark.
    let _ = refresh::request_pane(state, pane);
    Ok(())
}
