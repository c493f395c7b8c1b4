//! Reading the inbox, and marking its items. A mark holds whether or not the daemon runs.

use std::time::Duration;

use crate::attention::agent::Agent;
use crate::attention::inbox::Refusal;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::{self, ACTIVITY, ACTIVITY_ROTATED, INBOX, MARKS, MAX_RECORDS_BYTES, StateDir};
use crate::inbox::apply_marks;
use crate::stored::activity::{self, Change};
use crate::stored::inbox::{Inbox, Item, Marks};
use crate::stored::versioned;
use crate::sys::clock;
use crate::sys::file::{self, Durability};
use crate::sys::lock::Lock;
use crate::sys::poll::wait_for;

/// A command holds the lock for one small write.
const LOCK_WITHIN: Duration = Duration::from_secs(5);

fn read(state: &StateDir, name: &str) -> Vec<u8> {
    file::read(&state.own(name), MAX_RECORDS_BYTES).ok().flatten().unwrap_or_default()
}

/// The inbox as the daemon last saved it.
pub fn saved(state: &StateDir) -> Inbox {
    Inbox::parse(&read(state, INBOX))
}

pub fn marks(state: &StateDir) -> Marks {
    Marks::parse(&read(state, MARKS))
}

/// A mark is dropped only after the saved inbox has taken it in, so the marks are read first.
pub fn with_marks(state: &StateDir) -> Inbox {
    let marks = marks(state);
    let mut inbox = saved(state);
    apply_marks(&mut inbox, &marks);
    inbox
}

/// The changes that the daemon has logged, the oldest first.
pub fn activity(state: &StateDir) -> Vec<Change> {
    [ACTIVITY_ROTATED, ACTIVITY].into_iter().flat_map(|name| activity::parse(&read(state, name))).collect()
}

pub fn dismiss(env: &Env, agent: &Agent) -> CommandResult {
    let item = agent.dismissed(clock::now().wall).map_err(|why| refused("dismiss", agent, why))?;
    store_marks(&env.state, vec![item])
}

pub fn mark_unread(env: &Env, agent: &Agent) -> CommandResult {
    let item = agent.marked_unread(clock::now().wall).map_err(|why| refused("mark", agent, why))?;
    store_marks(&env.state, vec![item])
}

fn refused(verb: &str, agent: &Agent, why: Refusal) -> CommandError {
    CommandError::new(format!("cannot {verb} {}: {why}", agent.pane.pane_id))
}

pub fn store_marks(state: &StateDir, items: Vec<Item>) -> CommandResult {
    let path = state.own(MARKS);
    let lock_path = file::with_suffix(&path, ".lock");
    let take = || state::in_folder(&lock_path, || Lock::try_take(&lock_path)).transpose();
    let _lock = match wait_for(LOCK_WITHIN, take) {
        Some(Ok(lock)) => lock,
        Some(Err(error)) => return Err(CommandError::file("lock", &lock_path, error)),
        None => return Err(CommandError::file("lock", &lock_path, "another command holds it")),
    };
    let taken_in = saved(state).last_mark;
    let mut marks = marks(state);
    for item in items {
        marks.add(item, taken_in, clock::now().wall);
    }
    state::store(&path, &versioned::format(&marks), Durability::Synced)
}
