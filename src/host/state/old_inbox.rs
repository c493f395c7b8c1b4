//! Taking over the inbox of an earlier release. Until a daemon has done so, each reader converts it for itself.

use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::state::{self, DETAILS, MAX_TABLE_BYTES, OLD_INBOX, OLD_MARKS, StateDir, marks, records};
use crate::stored::mark::Mark;
use crate::stored::old_inbox;
use crate::stored::record::Record;
use crate::sys::file::{self, Durability};

/// The error says what is wrong with the inbox's file.
pub fn read(state: &StateDir) -> Result<Vec<(Record, Option<Mark>)>, String> {
    let inbox = file::read(&state.own(OLD_INBOX), MAX_TABLE_BYTES).map_err(|error| error.to_string())?;
    let marks = file::read(&state.own(OLD_MARKS), MAX_TABLE_BYTES).ok().flatten();
    let detail_of =
        |session| file::read(&state.own(DETAILS).join(format!("{session}.json")), MAX_TABLE_BYTES).ok()?;
    old_inbox::convert(inbox.as_deref(), marks.as_deref(), detail_of).map_err(|why| why.to_string())
}

/// The old files go only once all that they held has been stored anew.
pub fn migrate(state: &StateDir) -> CommandResult {
    let inbox = state.own(OLD_INBOX);
    let converted = match read(state) {
        Ok(converted) => converted,
        Err(problem) => {
            let aside = state::set_aside(&inbox)?;
            return Err(CommandError::new(format!(
                "the inbox cannot be used ({problem}); kept as {}",
                shown(&aside)
            )));
        }
    };
    for (record, mark) in converted {
        let path = records::path(state, record.header.session, record.header.id);
        if !path.exists() {
            state::store(&path, &record.format(), Durability::Synced)?;
        }
        if let Some(mark) = mark
            && !marks::path_for_record(state, record.header.id).exists()
        {
            marks::store(state, &mark, Durability::Synced)?;
        }
    }
    file::remove(&inbox)?;
    Ok(file::remove(&state.own(OLD_MARKS))?)
}
