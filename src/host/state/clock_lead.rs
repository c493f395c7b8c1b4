//! The file in which producers keep the [`ClockLead`].

use crate::host::error::CommandResult;
use crate::host::state::{self, CLOCK, StateDir};
use crate::stored::clock::ClockLead;
use crate::stored::versioned;
use crate::sys::file::Durability;

pub fn read(state: &StateDir) -> Option<ClockLead> {
    versioned::parse(&state::read_small(&state.own(CLOCK))?).ok()
}

/// Another producer may have seen a greater lead meanwhile, and that stays.
pub fn raise(state: &StateDir, lead: ClockLead) -> CommandResult {
    if !lead.replaces(read(state)) {
        return Ok(());
    }
    state::store(&state.own(CLOCK), &versioned::format(&lead), Durability::Cached)
}
