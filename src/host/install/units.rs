//! Our systemd user units. A unit file is ours if it begins with our note, and otherwise the user's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::read_small;
use crate::sys::child;
use crate::sys::file::{self, Durability, Staged};

/// The unit for Herdr's default session.
pub const SERVICE: &str = "gentle-status.service";
const UNITS: [(&str, &str); 2] = [
    (SERVICE, include_str!("../../../systemd/gentle-status.service")),
    ("gentle-status@.service", include_str!("../../../systemd/gentle-status@.service")),
];
const NOTE: &str = "# Written by `gentle-status setup --systemd`. Change it with `systemctl --user edit`.\n";

/// Stopping a unit may take the ten seconds that it is given.
const ANSWER_WITHIN: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    Absent,
    Current,
    /// Another build of ours wrote it.
    Outdated,
    Users,
}

/// One of our unit files, and what was in its place when we looked.
pub struct Unit {
    pub name: &'static str,
    pub path: PathBuf,
    pub found: Found,
    content: String,
}

pub fn all(env: &Env) -> [Unit; 2] {
    UNITS.map(|(name, text)| {
        let path = env.units_folder().join(name);
        let content = [NOTE, text].concat();
        let found = match read_small(&path) {
            _ if path.symlink_metadata().is_err() => Found::Absent,
            Some(bytes) if bytes == content.as_bytes() => Found::Current,
            Some(bytes) if bytes.starts_with(NOTE.as_bytes()) => Found::Outdated,
            _ => Found::Users,
        };
        Unit { name, path, found, content }
    })
}

impl Unit {
    pub fn is_ours(&self) -> bool {
        matches!(self.found, Found::Current | Found::Outdated)
    }

    pub fn write(&self) -> CommandResult {
        let folder = self.path.parent().map(std::fs::create_dir_all).transpose();
        folder
            .and_then(|_| {
                Staged::new(&self.path, self.content.as_bytes(), 0o644, Durability::Synced)?.commit()
            })
            .map_err(|error| CommandError::file("write", &self.path, error))
    }

    /// The links by which systemd starts this unit at login; a template has one for each instance.
    pub fn links(&self) -> Vec<PathBuf> {
        let is_link = |name: &str| match self.name.split_once('@') {
            Some((stem, _)) => name.split_once('@').is_some_and(|(other, _)| other == stem),
            None => name == self.name,
        };
        file::list(&self.path.with_file_name("default.target.wants"), is_link)
    }

    /// The pattern by which `systemctl` finds whatever runs from this file.
    pub fn pattern(&self) -> String {
        self.name.replace('@', "@*")
    }

    /// The links go as `systemctl disable` would take them, but with no need for systemd to answer.
    pub fn remove(&self) -> CommandResult {
        let remove =
            |path: &Path| file::remove(path).map_err(|error| CommandError::file("remove", path, error));
        self.links().iter().try_for_each(|link| remove(link))?;
        remove(&self.path)
    }
}

/// The names of those of our units that systemd starts at login.
pub fn enabled(env: &Env) -> Vec<String> {
    let links = all(env).into_iter().filter(Unit::is_ours).flat_map(|unit| unit.links());
    links.filter_map(|link| Some(link.file_name()?.to_str()?.to_owned())).collect()
}

/// Returns what it printed.
pub fn systemctl(args: &[&str]) -> Result<String, CommandError> {
    let cause = match child::run(Command::new("systemctl").arg("--user").args(args), ANSWER_WITHIN) {
        Ok(output) if output.success => return Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => "systemctl was not found".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(CommandError::new(format!("`systemctl --user {}` failed: {cause}", args.join(" "))))
}
