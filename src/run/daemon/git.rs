//! Running git, and looking at its files, in a folder that may be on a dead network mount.

use std::path::PathBuf;
use std::process::Command;

use crate::daemon::{GIT_WITHIN, MAX_GIT_BYTES};
use crate::host::env::Env;
use crate::sys::child::Child;
use crate::sys::file;
use crate::sys::mounts::Mounts;

pub fn spawn(env: &Env, folder: &str, args: &[&str]) -> Child {
    let mut git = Command::new(env.git());
    // With `-C` rather than a working directory, it is the child that hangs on a dead mount.
    git.args(["--no-optional-locks", "-C", folder]).args(args);
    git.env("LC_ALL", "C").env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0");
    for inherited in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE"] {
        git.env_remove(inherited);
    }
    Child::spawn(&mut git, GIT_WITHIN, MAX_GIT_BYTES)
}

/// `None` on a network mount. Even a `stat` can hang there, so only git looks, which can be killed.
pub fn stamp(files: &[PathBuf]) -> Option<u64> {
    let mounts = Mounts::read()?;
    if files.iter().all(|path| mounts.is_local(path)) { Some(file::stamp(files)) } else { None }
}
