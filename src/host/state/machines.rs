//! What each machine last said. The files are named by a hash, since no host is named in the state folder.

use std::path::{Path, PathBuf};

use crate::host::state::{self, MACHINES, StateDir};
use crate::stored::counts::CachedCounts;
use crate::stored::settings::MAX_MACHINES;
use crate::stored::versioned;
use crate::sys::lock::Lock;
use crate::wire::server::Machine;

fn path(state: &StateDir, machine: &Machine) -> PathBuf {
    state.shared(MACHINES).join(state::short_hash(Path::new(machine.host.as_str())) + ".json")
}

pub fn read(state: &StateDir, machine: &Machine) -> CachedCounts {
    state::read_small(&path(state, machine))
        .and_then(|bytes| versioned::parse(&bytes).ok())
        .unwrap_or_default()
}

/// If this fails, `summary` says that its count is old.
pub fn store(state: &StateDir, machine: &Machine, word: &CachedCounts) {
    let _ = state::store_among(&path(state, machine), &versioned::format(word), 4 * MAX_MACHINES);
}

/// `None` if another process is asking the machines, or if what they say could not be stored.
pub fn take_turn(state: &StateDir) -> Option<Lock> {
    let path = state.shared("machines.lock");
    state::in_folder(&path, || Lock::try_take(&path)).ok()?
}
