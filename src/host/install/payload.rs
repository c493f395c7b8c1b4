//! The files that the binary carries, so that `setup` needs no checkout.

use std::fs;
use std::path::{Path, PathBuf};

use crate::host::error::{CommandError, CommandResult};
use crate::sys::file::{self, Durability, Staged};

pub const BINARY: &str = "bin/gentle-status";
const MANIFEST: (&str, &str) = ("herdr-plugin.toml", include_str!("../../../herdr-plugin/herdr-plugin.toml"));

/// Tells the extension where the binary is, whatever `PATH` Pi was started with.
const BINARY_POINTER: &str = "binary-path";

macro_rules! extension {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../extensions/", $name)))),*] };
}

/// `index.ts` is last: Pi loads nothing from the folder until it is there.
const EXTENSION: &[(&str, &str)] = &extension![
    "adapters/collaborating-agents.ts",
    "adapters/delegate-list.ts",
    "adapters/delegates.ts",
    "adapters/gentle-shell.ts",
    "adapters/index.ts",
    "adapters/markdown-preview.ts",
    "adapters/mcp-adapter.ts",
    "adapters/pi-subagents.ts",
    "adapters/prompt-templates.ts",
    "adapters/tintinweb-subagents.ts",
    "adapters/web-access.ts",
    "common/binary.ts",
    "common/guard.ts",
    "common/values.ts",
    "customize/command.ts",
    "customize/dialog.ts",
    "customize/panel.ts",
    "customize/preferences.ts",
    "customize/switches.ts",
    "opener/callers.ts",
    "opener/command.ts",
    "opener/open.ts",
    "opener/send.ts",
    "opener/tool.ts",
    "opener/wording.ts",
    "register.ts",
    "session/answers.ts",
    "session/dialogs.ts",
    "session/edits.ts",
    "session/entries.ts",
    "session/failures.ts",
    "session/focus.ts",
    "session/forward.ts",
    "session/host.ts",
    "session/keyboard.ts",
    "session/lasting.ts",
    "session/other-home.ts",
    "session/producer.ts",
    "session/requests.ts",
    "session/runs.ts",
    "session/start-up.ts",
    "session/stops.ts",
    "session/summaries.ts",
    "session/tool-paths.ts",
    "session/tools.ts",
    "session/trust.ts",
    "index.ts"
];

/// Files that an earlier release installed, and that nothing imports now.
const RETIRED_EXTENSION_FILES: [&str; 10] = [
    "session/events.ts",
    "session/inner-dialogs.ts",
    "binary.ts",
    "customize.ts",
    "entries.ts",
    "facts.ts",
    "opener.ts",
    "panel.ts",
    "producer.ts",
    "session.ts",
];

/// A folder, and what it should hold.
pub struct Payload {
    pub folder: PathBuf,
    files: Vec<(&'static str, Vec<u8>)>,
    retired: &'static [&'static str],
}

impl Payload {
    pub fn plugin(folder: PathBuf, binary: Vec<u8>) -> Payload {
        Payload { folder, files: vec![(BINARY, binary), (MANIFEST.0, MANIFEST.1.into())], retired: &[] }
    }

    pub fn extension(folder: PathBuf, binary: &Path) -> Payload {
        let pointer = (BINARY_POINTER, binary.as_os_str().as_encoded_bytes().to_vec());
        Payload {
            folder,
            retired: &RETIRED_EXTENSION_FILES,
            files: [pointer]
                .into_iter()
                .chain(EXTENSION.iter().map(|(name, text)| (*name, (*text).into())))
                .collect(),
        }
    }

    fn outdated(&self) -> impl Iterator<Item = (PathBuf, &[u8])> {
        let files = self.files.iter().map(|(name, content)| (self.folder.join(name), content.as_slice()));
        files.filter(|(path, content)| {
            file::read(path, content.len() as u64).ok().flatten().as_deref() != Some(content)
        })
    }

    /// An extension of the user's own under our name, such as a link to a checkout.
    pub fn is_foreign_extension(&self) -> bool {
        self.folder.join("index.ts").exists() && !self.folder.join(BINARY_POINTER).exists()
    }

    pub fn is_present(&self) -> bool {
        let mut names = self.files.iter().map(|(name, _)| name).chain(self.retired);
        names.any(|name| self.folder.join(name).exists())
    }

    pub fn is_current(&self) -> bool {
        self.outdated().next().is_none()
    }

    pub fn check_writable(&self) -> CommandResult {
        let blocked = self.outdated().find(|(path, _)| !file::is_replaceable(path));
        blocked.map_or(Ok(()), |(path, _)| {
            Err(CommandError::file("write", &path, "it or its folder is read-only"))
        })
    }

    pub fn write(&self) -> CommandResult {
        for (path, content) in self.outdated() {
            let mode = if path.ends_with(BINARY) { 0o755 } else { 0o644 };
            let folder = path.parent().map(fs::create_dir_all).transpose();
            let written =
                folder.and_then(|_| Staged::new(&path, content, mode, Durability::Synced)?.commit());
            written.map_err(|error| CommandError::file("write", &path, error))?;
        }
        for name in self.retired {
            let path = self.folder.join(name);
            file::remove(&path).map_err(|error| CommandError::file("remove", &path, error))?;
        }
        Ok(())
    }

    /// Files that are not ours stay, and their folder with them.
    pub fn remove(&self) -> CommandResult {
        let names = self.files.iter().rev().map(|(name, _)| name).chain(self.retired);
        let paths: Vec<PathBuf> = names.map(|name| self.folder.join(name)).collect();
        for path in paths.iter().filter(|path| path.exists()) {
            file::remove(path).map_err(|error| CommandError::file("remove", path, error))?;
        }
        // A folder that is not empty refuses, which is what is wanted.
        for folder in paths.iter().filter_map(|path| path.parent()).chain([self.folder.as_path()]) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}
