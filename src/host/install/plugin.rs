//! Our registration as a Herdr plugin, and what `setup` has recorded.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::install::payload::BINARY;
use crate::host::state::stored_file::FileKind;
use crate::sys::child;
use crate::wire::herdr::{PLUGIN_ID, Plugin, Reply, Request};
use crate::wire::{from_json, json_line};

pub const OLDEST_HERDR: [u64; 3] = [0, 8, 2];

/// The Pi homes that `setup` has installed into, so that they are found under other variables too.
pub const HOMES: FileKind = FileKind::shared("pi-homes.json").synced();

pub fn recorded_homes(env: &Env) -> Vec<PathBuf> {
    HOMES.in_folder(&env.install_folder()).bytes().and_then(|it| from_json(&it).ok()).unwrap_or_default()
}

pub fn record_homes(env: &Env, folders: &[String]) -> CommandResult {
    HOMES.in_folder(&env.install_folder()).store_bytes(&json_line(&folders))
}

/// Herdr's CLI reads the registry itself when no server runs.
pub fn plugins(env: &Env) -> Result<Vec<Plugin>, CommandError> {
    match env.herdr.ask(Request::ListPlugins) {
        Ok(Reply::Plugins(plugins)) => Ok(plugins),
        Ok(_) => Err(CommandError::new("cannot list Herdr's plugins: its answer could not be read")),
        Err(failure) => Err(CommandError::new(format!("cannot list Herdr's plugins: {failure}"))),
    }
}

/// Whether the command link leads into a copy of this plugin, rather than somewhere the user chose.
pub fn is_our_link(target: &Path) -> bool {
    target.ends_with(BINARY)
        && target
            .ancestors()
            .take(6)
            .any(|it| it.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PLUGIN_ID)))
}

/// Runs Herdr's CLI, and returns what it printed.
pub fn run_herdr(env: &Env, args: &[&OsStr]) -> Result<String, CommandError> {
    let typed = args.join(OsStr::new(" "));
    let failed =
        |cause: &str| CommandError::new(format!("`herdr {}` failed: {}", typed.display(), cause.trim()));
    match child::run(env.herdr.command().args(args), Duration::from_secs(15)) {
        Ok(output) if output.success => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) => Err(failed(&String::from_utf8_lossy(&output.stderr))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(CommandError::new(
            "Herdr was not found. Install Herdr 0.8.2 or later, or set HERDR_BIN_PATH to where it is.",
        )),
        Err(error) => Err(failed(&error.to_string())),
    }
}

pub fn register(env: &Env, folder: &Path) -> CommandResult {
    run_herdr(env, &[OsStr::new("plugin"), OsStr::new("link"), folder.as_os_str()])?;
    Ok(())
}

/// Unlike `unlink`, this works with no server. It deletes only a checkout that Herdr made.
pub fn unregister(env: &Env, plugin_id: &str) -> CommandResult {
    run_herdr(env, &["plugin", "uninstall", plugin_id].map(OsStr::new))?;
    Ok(())
}
