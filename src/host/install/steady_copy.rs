//! Our own binary: telling two builds of one version apart, and keeping a copy whose path outlasts `herdr plugin update`.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::install::payload::BINARY;
use crate::host::install::plugin::is_our_link;
use crate::sys::{child, file, process};
use crate::text::hex;

/// Whether Herdr will delete this folder of a plugin after the next update.
pub fn is_passing(plugin_root: &Path) -> bool {
    plugin_root.ancestors().any(|folder| folder.ends_with("plugins/github-installations"))
}

pub fn path(env: &Env) -> PathBuf {
    env.install_folder().join(BINARY)
}

pub fn is_current(env: &Env, plugin_root: &Path) -> bool {
    file::have_same_content(&plugin_root.join(BINARY), &path(env)).unwrap_or(false)
}

pub fn renew(env: &Env, plugin_root: &Path) -> CommandResult {
    let copy = path(env);
    file::copy_over(&plugin_root.join(BINARY), &copy)
        .map_err(|error| CommandError::file("write", &copy, error))
}

/// Brings the copy and the command up to the install that Herdr has registered. Where `setup` has
/// made neither, nothing is made.
pub fn follow(env: &Env, plugin_root: &Path) -> CommandResult {
    let (copy, link) = (path(env), env.command_link());
    let link_is_stray = fs::read_link(&link).is_ok_and(|target| is_stray(env, &target));
    if !is_passing(plugin_root) || !(copy.exists() || link_is_stray) {
        return Ok(());
    }
    if !is_current(env, plugin_root) {
        renew(env, plugin_root)?;
    }
    if link_is_stray {
        let relinked = file::remove(&link).and_then(|()| file::make_symlink(&link, &copy));
        relinked.map_err(|error| CommandError::file("replace", &link, error))?;
    }
    Ok(())
}

/// A link that was made under an earlier Herdr, or by our earlier release, leads into Herdr's folder.
fn is_stray(env: &Env, target: &Path) -> bool {
    let is_herdrs = env.plugin_registry().parent().is_some_and(|herdr| target.starts_with(herdr));
    is_our_link(target) && (is_herdrs || is_passing(target))
}

/// Such as `0.2.0 (build 1a2b3c4d)`, which is how the binary's SHA-256 begins.
pub fn own() -> io::Result<String> {
    describe(env!("CARGO_PKG_VERSION"), process::own_image())
}

/// `None` if there is no such binary, or it does not run.
pub fn of(binary: &Path) -> Option<String> {
    let said = child::run(Command::new(binary).arg("--version"), Duration::from_secs(5)).ok()?;
    describe(String::from_utf8_lossy(&said.stdout).split_whitespace().nth(1)?, binary).ok()
}

fn describe(version: &str, binary: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut File::open(binary)?, &mut hash)?;
    Ok(format!("{version} (build {})", hex(&hash.finalize()[..4])))
}
