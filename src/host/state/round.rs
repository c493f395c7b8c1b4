//! The file of the round that `next`, `back` and the board's jump share.

use std::time::Duration;

use crate::agent::round::Round;
use crate::host::env::Env;
use crate::host::error::CommandResult;
use crate::host::state::{self, ROUND};
use crate::stored::versioned;
use crate::sys::file::{self, Durability};
use crate::sys::lock::Lock;
use crate::sys::poll::wait_for;

/// After this long, a press goes ahead without the lock rather than do nothing.
const LOCK_WITHIN: Duration = Duration::from_secs(2);

/// Herdr runs actions side by side, and a key pressed twice must go two panes on.
pub fn lock(env: &Env) -> Option<Lock> {
    let path = file::with_suffix(&env.state.own(ROUND), ".lock");
    wait_for(LOCK_WITHIN, || state::in_folder(&path, || Lock::try_take(&path)).transpose())?.ok()
}

pub fn read(env: &Env) -> Round {
    state::read_small(&env.state.own(ROUND))
        .and_then(|bytes| versioned::parse(&bytes).ok())
        .unwrap_or_default()
}

pub fn store(env: &Env, round: &Round) -> CommandResult {
    state::store(&env.state.own(ROUND), &versioned::format(round), Durability::Cached)
}

pub fn end(env: &Env) -> CommandResult {
    Ok(file::remove(&env.state.own(ROUND))?)
}
