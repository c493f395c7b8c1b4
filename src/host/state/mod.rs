//! The state folder. Choices are shared by all Herdr servers; each server has its own records.

pub mod activity;
pub mod change_logs;
pub mod clock_lead;
pub mod daemon_lock;
pub mod details;
pub mod files;
pub mod guests;
pub mod log;
pub mod machines;
pub mod marks;
pub mod notices;
pub mod old_inbox;
pub mod own_record;
pub mod records;
pub mod refresh;
pub mod round;
pub mod waits;

use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::host::error::{CommandError, CommandResult};
use crate::stored::choices::{self, MoshiFlag, SidebarMode, Switch};
use crate::stored::ledger::{self, Ledger};
use crate::stored::preferences::Preferences;
use crate::stored::timeline::{self, TimelineEntry};
use crate::stored::versioned;
use crate::style::choice::{StyleChoice, StyleRequest};
use crate::sys::clock;
use crate::sys::file::{self, Durability};
use crate::text::hex;
use crate::wire::herdr::{PLUGIN_ID, STORED_ID};

// These are in the root, and shared by all servers.
pub const MODE: &str = "gentle-sidebar-mode.json";
pub const STYLE: &str = "gentle-sidebar-style.json";
pub const MOSHI: &str = "gentle-moshi.json";
pub const PREFERENCES: &str = "gentle-preferences.json";
pub const MACHINES: &str = "machines";
pub const CHANGES: &str = "changes";
pub const MOSHI_SESSIONS: &str = "moshi-sessions";
pub const STOCK_OWNERSHIP: &str = "pi-extension-exclusion-owned";
pub const MOSHI_OWNERSHIP: &str = "moshi-hook-exclusion-owned";
pub const RETIRED_NOTIFIED: &str = "gentle-status-notified.json";
const SESSIONS: &str = "sessions";

// Each server has its own of these.
pub const LOCK: &str = "gentle-status.lock";
pub const START_LOCK: &str = "gentle-status.start";
pub const PID: &str = "gentle-status.pid";
pub const REFRESH: &str = "gentle-status.refresh";
pub const MOVED: &str = "gentle-status.moved";
pub const GS_SCAN: &str = "gentle-status.gs-scan";
pub const LOG: &str = "gentle-status.err";
pub const LEDGER: &str = "gentle-interruptions.json";
pub const TIMELINE: &str = "gentle-timeline.json";
pub const OLD_INBOX: &str = "gentle-inbox.json";
pub const OLD_MARKS: &str = "gentle-marks.json";
pub const ACTIVITY: &str = "gentle-activity.jsonl";
pub const ACTIVITY_ROTATED: &str = "gentle-activity.1.jsonl";
pub const ROUND: &str = "gentle-round.json";
pub const CLOCK: &str = "gentle-clock.json";
pub const NOTICES: &str = "gentle-notices.json";
pub const NOTICES_LOCK: &str = "gentle-notices.lock";
pub const RECORDS: &str = "records";
pub const DETAILS: &str = "details";
pub const GUESTS: &str = "guests";
pub const WAITS: &str = "waits";
pub const PERF: &str = "perf-trace.jsonl";
pub const PERF_ROTATED: &str = "perf-trace.1.jsonl";

/// A folder that holds one of these is in use. The last three are the Node plugin's, and retired.
const KNOWN: [&str; 12] = [
    LOCK,
    PID,
    LEDGER,
    MODE,
    MOSHI,
    STYLE,
    PREFERENCES,
    STOCK_OWNERSHIP,
    SESSIONS,
    "installer-state",
    "gentle-worktree-mode.json",
    "gentle-plugin-tools.json",
];

/// A pane's entry in the ledger or the timeline takes a few hundred bytes, so this is room for thousands of panes.
pub const MAX_TABLE_BYTES: u64 = 4 << 20;

/// Where one Herdr server's files are. For the default server the two folders are the same.
#[derive(Clone)]
pub struct StateDir {
    /// It holds what all servers share.
    pub root: PathBuf,
    /// It holds this server's own records.
    pub server: PathBuf,
}

impl StateDir {
    /// Herdr tells only its plugins where their state is, and Pi has to find the same folder; so
    /// both work it out, and `HERDR_PLUGIN_STATE_DIR` is not read.
    pub fn default_root(plugins: &Path) -> PathBuf {
        let original = StateDir::original_root(plugins);
        let renamed = plugins.join(PLUGIN_ID);
        let in_use = |folder: &Path| KNOWN.iter().any(|name| folder.join(name).exists());
        if !in_use(&original) && in_use(&renamed) { renamed } else { original }
    }

    /// The folder under the name that the Node plugin first had.
    pub fn original_root(plugins: &Path) -> PathBuf {
        plugins.join(STORED_ID)
    }

    /// Every Herdr server numbers its panes from `w1:p1`, so each socket gets a folder.
    pub fn new(root: PathBuf, socket: &Path, default_socket: &Path) -> StateDir {
        if socket == default_socket {
            return StateDir { server: root.clone(), root };
        }
        let socket = file::resolve(socket);
        let default_socket = file::resolve(default_socket);
        let named = socket
            .parent()
            .filter(|folder| folder.parent() == Some(&default_socket.with_file_name(SESSIONS)));
        let server = match named.and_then(Path::file_name) {
            _ if socket == default_socket => root.clone(),
            Some(name) => root.join(SESSIONS).join(name),
            // A session's name cannot hold '@'.
            None => root.join(SESSIONS).join(format!("@{}", short_hash(&socket))),
        };
        StateDir { root, server }
    }

    pub fn shared(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn own(&self, name: &str) -> PathBuf {
        self.server.join(name)
    }

    /// For a command that changes something else first, and could then not record that it had.
    pub fn check_writable(&self, shared_name: &str) -> CommandResult {
        let path = self.shared(shared_name);
        if file::is_replaceable(&path) {
            return Ok(());
        }
        Err(CommandError::file("write", &path, "it or its folder is read-only, so nothing was changed"))
    }

    pub fn mode(&self) -> SidebarMode {
        match file::read(&self.shared(MODE), choices::MAX_BYTES) {
            Ok(bytes) => bytes.map_or(SidebarMode::Unset, |bytes| SidebarMode::parse(&bytes)),
            Err(_) => SidebarMode::Malformed,
        }
    }

    pub fn store_mode(&self, switch: Switch) -> CommandResult {
        store(&self.shared(MODE), &SidebarMode::format(switch), Durability::Synced)
    }

    pub fn moshi(&self) -> MoshiFlag {
        read_small(&self.shared(MOSHI)).map(|bytes| MoshiFlag::parse(&bytes)).unwrap_or_default()
    }

    pub fn style(&self) -> StyleChoice {
        read_small(&self.shared(STYLE)).and_then(|bytes| versioned::parse(&bytes).ok()).unwrap_or_default()
    }

    /// A file that cannot be read gives the defaults.
    pub fn preferences(&self) -> Preferences {
        read_small(&self.shared(PREFERENCES))
            .and_then(|bytes| Preferences::parse(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn store_preferences(&self, preferences: Preferences) -> CommandResult {
        store(&self.shared(PREFERENCES), &preferences.format(), Durability::Synced)
    }

    pub fn remember_style(&self, request: StyleRequest) -> CommandResult {
        if !request.is_explicit() {
            return Ok(());
        }
        store(&self.shared(STYLE), &versioned::format(&request.applied_to(self.style())), Durability::Synced)
    }

    /// The error says what is wrong with the file.
    pub fn ledger(&self) -> Result<Ledger, String> {
        let bytes = file::read(&self.own(LEDGER), MAX_TABLE_BYTES).map_err(|error| error.to_string())?;
        bytes.map_or_else(|| Ok(Ledger::new()), |bytes| ledger::parse(&bytes))
    }

    pub fn timeline(&self) -> Vec<TimelineEntry> {
        timeline::parse(&file::read(&self.own(TIMELINE), MAX_TABLE_BYTES).ok().flatten().unwrap_or_default())
    }
}

/// Moves a file that cannot be read out of the way, and returns its new path.
pub fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let aside = file::with_suffix(path, &format!(".corrupt-{}", clock::now().wall.0));
    std::fs::rename(path, &aside)?;
    Ok(aside)
}

pub fn short_hash(path: &Path) -> String {
    hex(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..6])
}

pub fn read_small(path: &Path) -> Option<Vec<u8>> {
    file::read(path, choices::MAX_BYTES).ok()?
}

/// Runs `write`, and once more after making the file's folder if that was what it lacked.
pub fn in_folder<T>(path: &Path, write: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match (write(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            file::make_private_folder(folder)?;
            write()
        }
        (result, _) => result,
    }
}

pub fn store(path: &Path, content: &[u8], durability: Durability) -> CommandResult {
    in_folder(path, || file::replace(path, content, durability))
        .map_err(|error| CommandError::file("write", path, error))
}

/// Stores one of a folder's many files. If a new one finds `most` there, those written longest ago go.
pub fn store_among(path: &Path, content: &[u8], most: usize) -> CommandResult {
    if !path.exists()
        && let Some(folder) = path.parent()
    {
        let mut others = file::list(folder, |_| true);
        if others.len() >= most {
            others.sort_by_cached_key(|other| other.metadata().and_then(|metadata| metadata.modified()).ok());
            for oldest in &others[..most / 8] {
                // One that cannot be removed only takes up room.
                let _ = file::remove(oldest);
            }
        }
    }
    store(path, content, Durability::Cached)
}
