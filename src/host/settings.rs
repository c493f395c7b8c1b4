//! The file of the user's settings.

use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::stored::settings::{MAX_MACHINES, Settings};
use crate::stored::versioned;

/// A missing file gives the defaults. One that cannot be read is an error, so that it is never written over.
pub fn read(env: &Env) -> Result<Settings, CommandError> {
    let stored = env.settings_file();
    let bytes = stored.read().map_err(|error| CommandError::file("read", &stored.path, error))?;
    let Some(bytes) = bytes else { return Ok(Settings::default()) };
    let unusable = |why: String| CommandError::file("use", &stored.path, why);
    let settings: Settings = versioned::parse(&bytes).map_err(|why| unusable(why.to_string()))?;
    if settings.machines.len() > MAX_MACHINES {
        return Err(unusable(format!("it has more than {MAX_MACHINES} machines")));
    }
    Ok(settings)
}

pub fn store(env: &Env, settings: &Settings) -> CommandResult {
    env.settings_file().check_writable()?;
    env.settings_file().store_bytes(&versioned::format_choices(versioned::VERSION, settings))
}
