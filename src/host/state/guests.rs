//! The notes that producers leave when their Pi is not on a pane's own terminal.

use std::io;
use std::path::PathBuf;

use crate::host::state::{self, GUESTS, StateDir};
use crate::stored::guest::GuestNote;
use crate::stored::versioned;
use crate::sys::file;
use crate::sys::lock::{self, Lock};
use crate::token::SessionHash;

/// Each session that has spoken as a guest leaves one. Past this many, those that have ended go.
const MAX_NOTES: usize = 512;

fn path(state: &StateDir, session: SessionHash) -> PathBuf {
    state.path(GUESTS).join(format!("{session}.json"))
}

fn all_paths(state: &StateDir) -> Vec<PathBuf> {
    file::list(&state.path(GUESTS), |name| name.ends_with(".json"))
}

/// A session that left no note may be alive where we cannot see it.
pub fn has_ended(state: &StateDir, session: SessionHash) -> bool {
    let path = path(state, session);
    path.exists() && lock::holder(&path).is_none()
}

pub fn living(state: &StateDir) -> Vec<GuestNote> {
    let held = all_paths(state).into_iter().filter(|path| lock::holder(path).is_some());
    held.filter_map(|path| versioned::parse(&state::read_small(&path)?).ok()).collect()
}

/// A producer's own note, which it keeps locked for as long as it lives.
#[derive(Default)]
pub struct OwnNote(Option<Lock>);

impl OwnNote {
    pub fn keep(
        &mut self,
        state: &StateDir,
        session: SessionHash,
        note: Option<&GuestNote>,
    ) -> io::Result<()> {
        let path = path(state, session);
        let Some(note) = note else {
            self.0 = None;
            return file::remove(&path);
        };
        if self.0.as_ref().is_none_or(|lock| lock.path() != path) {
            self.0 = None;
            make_room(state)?;
            self.0 = state::in_folder(&path, || Lock::try_take(&path))?;
        }
        match &self.0 {
            Some(lock) => lock.write(&versioned::format(note)),
            // Another Pi has the same session open, and its note says that the session lives.
            None => Ok(()),
        }
    }
}

fn make_room(state: &StateDir) -> io::Result<()> {
    let paths = all_paths(state);
    if paths.len() >= MAX_NOTES {
        for ended in paths.iter().filter(|path| lock::holder(path).is_none()) {
            file::remove(ended)?;
        }
    }
    Ok(())
}
