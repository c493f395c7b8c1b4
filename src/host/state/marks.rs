//! The files of the user's marks. A mark holds whether or not the daemon runs.

use std::io;
use std::time::Duration;

use crate::agent::Agent;
use crate::agent::request::NotMarked;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::stored_file::StoredFile;
use crate::host::state::{RECORDS, StateDir, refresh};
use crate::stored::mark::{self, Mark, Subject};
use crate::stored::record::RecordId;
use crate::sys::{clock, file};
use crate::time::Wall;

pub fn of_record(state: &StateDir, id: RecordId) -> StoredFile {
    state.file(RECORDS).entry(mark::record_file_name(id))
}

pub fn dismissed_at(state: &StateDir, id: RecordId) -> Option<u64> {
    of_record(state, id).load::<Mark>()?.dismisses(id)
}

pub fn remove(state: &StateDir, subject: &Subject) -> io::Result<()> {
    file::remove(&state.path(RECORDS).join(subject.file_name()))
}

pub fn dismiss(state: &StateDir, agent: &Agent) -> CommandResult {
    put(state, agent, "dismiss", agent.dismissal())
}

pub fn mark_read(state: &StateDir, agent: &Agent) -> CommandResult {
    put(state, agent, "mark", agent.read_mark())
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
    for stored in state.file(RECORDS).entries(|name| name.starts_with(mark::SNOOZE_PREFIX)) {
        if let Some(Mark { subject: Subject::Snooze { until, .. }, .. }) = stored.load()
            && until + KEPT_FOR < clock::now().wall
        {
            // A file that cannot be removed only takes up room.
            let _ = stored.remove();
        }
    }
}

fn put(state: &StateDir, agent: &Agent, verb: &str, mark: Result<Mark, NotMarked>) -> CommandResult {
    let pane = &agent.pane_id;
    let mark = mark.map_err(|why| CommandError::new(format!("cannot {verb} {pane}: {why}")))?;
    state.file(RECORDS.synced()).entry(mark.subject.file_name()).store(&mark)?;
    // If the daemon cannot be told, its next poll finds the mark.
    let _ = refresh::request_pane(state, pane);
    Ok(())
}
