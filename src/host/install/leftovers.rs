//! What a command of ours leaves behind when it is killed in the middle of a write.

use std::fs;
use std::path::{Path, PathBuf};

use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::install::config_file::BACKUP_SUFFIX;
use crate::host::install::pi_home;
use crate::host::install::pi_settings;
use crate::host::install::units;
use crate::sys::{file, process};

/// The deepest files of ours are a named session's details, in the state folder.
const MAX_DEPTH: usize = 4;

/// The half-written files of processes that have gone, and the locks on Pi's settings that nobody holds.
pub fn find(env: &Env) -> Vec<PathBuf> {
    let mut found = beside(&env.config_file);
    for folder in [&env.state.root, &env.install_folder()] {
        found.extend(inside(folder, MAX_DEPTH));
    }
    for unit in units::all(env) {
        found.extend(beside(&unit.path));
    }
    for home in pi_home::find_all(env) {
        found.extend(beside(&home.settings()));
        found.extend(pi_settings::stale_lock(&home.settings()));
        if !home.extension().is_symlink() {
            found.extend(inside(&home.extension(), MAX_DEPTH));
        }
    }
    found.sort();
    found.dedup();
    found
}

pub fn remove(path: &Path) -> CommandResult {
    let removed = if path.is_dir() { fs::remove_dir(path) } else { file::remove(path) };
    removed.map_err(|error| CommandError::file("remove", path, error))
}

/// Someone else's file is written beside the place that it leads to, and its backup beside its own name.
fn beside(path: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for place in [path.to_owned(), file::resolve(path)] {
        let (Some(folder), Some(name)) = (place.parent(), place.file_name()) else { continue };
        let name = name.to_string_lossy();
        let is_ours = |target: &str| target.strip_suffix(BACKUP_SUFFIX).unwrap_or(target) == name;
        found.extend(file::list(folder, |other| abandoned_target(other).is_some_and(is_ours)));
    }
    found
}

fn inside(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut found = file::list(folder, |name| abandoned_target(name).is_some());
    if depth > 1 {
        let entries = file::list(folder, |_| true);
        for below in entries.iter().filter(|entry| entry.is_dir() && !entry.is_symlink()) {
            found.extend(inside(below, depth - 1));
        }
    }
    found
}

/// The name that a staged file was to get, if its writer has gone.
fn abandoned_target(name: &str) -> Option<&str> {
    let (target, writer) = name.rsplit_once(file::STAGED_INFIX)?;
    process::status(writer.parse().ok()?).is_none().then_some(target)
}
