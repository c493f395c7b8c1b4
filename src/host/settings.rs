//! The file of the user's settings.

use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state;
use crate::stored::settings::{MAX_MACHINES, Settings};
use crate::stored::versioned;
use crate::sys::file::{self, Durability};

const MAX_BYTES: u64 = 64 << 10;

/// A missing file gives the defaults. One that cannot be read is an error, so that it is never written over.
pub fn read(env: &Env) -> Result<Settings, CommandError> {
    let path = env.settings_file();
    let Some(bytes) =
        file::read(&path, MAX_BYTES).map_err(|error| CommandError::file("read", &path, error))?
    else {
        return Ok(Settings::default());
    };
    let settings: Settings = versioned::parse(&bytes).map_err(|why| CommandError::file("use", &path, why))?;
    if settings.machines.len() > MAX_MACHINES {
        return Err(CommandError::file("use", &path, format!("it has more than {MAX_MACHINES} machines")));
    }
    Ok(settings)
}

pub fn check_writable(env: &Env) -> CommandResult {
    let path = env.settings_file();
    if file::is_replaceable(&path) {
        Ok(())
    } else {
        Err(CommandError::file("write", &path, "it or its folder is read-only"))
    }
}

pub fn store(env: &Env, settings: &Settings) -> CommandResult {
    check_writable(env)?;
    state::store(
        &env.settings_file(),
        &versioned::format_choices(versioned::VERSION, settings),
        Durability::Synced,
    )
}
