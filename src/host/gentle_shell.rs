//! Gentle Shell's launcher, `gentle-shell`: the Pi homes that it keeps, and whether it started us.

use std::path::{Path, PathBuf};

use crate::host::env::Env;
use crate::sys::file;
use crate::wire::launch::{Launch, LauncherConfig, LauncherHome, SavedHome};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

pub const RUN_IT_FIRST: &str = "Gentle Shell has not made its home yet, and must do that itself. \
    Run `gentle-shell` once, then `gentle-status setup`.";

pub fn is_installed(env: &Env) -> bool {
    env.find_program("gentle-shell").is_some()
}

fn config(env: &Env) -> LauncherConfig {
    let bytes = file::read(&env.launcher_config(), MAX_CONFIG_BYTES).ok().flatten();
    LauncherConfig::parse(&bytes.unwrap_or_default())
}

/// The launcher takes a home with anything in it for one that needs no first-run steps.
fn is_in_use(home: &Path) -> bool {
    std::fs::read_dir(home).is_ok_and(|mut entries| entries.next().is_some())
}

/// The homes that the launcher has run in, or been pointed at and will not set up.
pub fn homes(env: &Env) -> Vec<PathBuf> {
    let LauncherConfig { saved, provisioned } = config(env);
    let mut homes = vec![env.isolated_pi_home()];
    // A relative path means another folder wherever the launcher is started.
    if let SavedHome::Folder(folder) = saved
        && folder.starts_with(['/', '~'])
    {
        homes.extend(env.expand(Path::new(&folder)));
    }
    homes.extend(provisioned.into_iter().map(PathBuf::from));
    homes.retain(|home| is_in_use(home));
    homes
}

pub fn has_never_run(env: &Env) -> bool {
    is_installed(env) && config(env).saved != SavedHome::Linked && homes(env).is_empty()
}

/// How to start another Pi in our caller's home, through the launcher if that started the caller.
/// `None` if a bare `pi` does that.
pub fn callers_launch(env: &Env) -> Option<Launch> {
    let home = env.named_pi_home()?;
    let is_home = |other: Option<PathBuf>| other.is_some_and(|it| file::resolve(&it) == file::resolve(&home));
    let folder = home.to_str()?.to_owned();
    if !is_home(env.launchers_pi_home()) || !is_installed(env) {
        return if is_home(Some(env.default_pi_home())) { None } else { Some(Launch::pi(folder)) };
    }
    let chosen = if is_home(Some(env.isolated_pi_home())) {
        LauncherHome::Isolated
    } else if is_home(Some(env.linked_pi_home())) {
        LauncherHome::Linked(folder)
    } else {
        LauncherHome::Folder(folder)
    };
    Some(Launch::gentle_shell(chosen, env.launcher_variables()))
}
