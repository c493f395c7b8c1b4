//! The state folder, and the table of the files in it. The formats are in `stored/`.

pub mod activity;
pub mod daemon_lock;
pub mod guests;
pub mod log;
pub mod marks;
pub mod records;
pub mod refresh;
pub mod stored_file;
pub mod waits;

use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::host::error::CommandError;
use crate::host::state::stored_file::{FileKind, StoredFile};
pub use crate::host::state::stored_file::{in_folder, read_small};
use crate::stored::changes;
use crate::stored::choices::{MoshiFlag, SidebarMode};
use crate::stored::counts::CachedCounts;
use crate::stored::ledger::{self, Ledger};
use crate::stored::notices::Announced;
use crate::stored::preferences::Preferences;
use crate::stored::settings::MAX_MACHINES;
use crate::stored::timeline::{self, TimelineEntry};
use crate::style::choice::StyleChoice;
use crate::sys::file;
use crate::sys::lock::Lock;
use crate::text::hex;
use crate::wire::herdr::{MAX_PANES, PLUGIN_ID, STORED_ID};
use crate::wire::server::Machine;

/// A pane's entry in the ledger or the timeline takes a few hundred bytes, so this is room for thousands of panes.
const TABLE_BYTES: u64 = 4 << 20;

// The user's choices, and the records of what we changed for them.
pub const MODE: FileKind = FileKind::shared("gentle-sidebar-mode.json").synced();
pub const STYLE: FileKind = FileKind::shared("gentle-sidebar-style.json").synced();
pub const MOSHI: FileKind = FileKind::shared("gentle-moshi.json").synced();
pub const PREFERENCES: FileKind = FileKind::shared("gentle-preferences.json").synced();
pub const STOCK_OWNERSHIP: FileKind = FileKind::shared("pi-extension-exclusion-owned").synced();
pub const MOSHI_OWNERSHIP: FileKind = FileKind::shared("moshi-hook-exclusion-owned").synced();
/// This one is in the user's configuration, and not in the state folder.
pub const SETTINGS: FileKind = FileKind::shared("settings.json").synced();

// What producers keep. A session has the same log of changes under every server.
pub const RECORDS: FileKind = FileKind::per_server("records");
pub const DETAILS: FileKind = FileKind::per_server("details").at_most(MAX_PANES);
pub const CHANGES: FileKind = FileKind::shared("changes").up_to(changes::MAX_BYTES).at_most(2048);
pub const CLOCK: FileKind = FileKind::per_server("gentle-clock.json");
pub const GUESTS: FileKind = FileKind::per_server("guests");
pub const MOSHI_SESSIONS: FileKind = FileKind::shared("moshi-sessions");

// What the daemon keeps, and how it is reached.
pub const LEDGER: FileKind = FileKind::per_server("gentle-interruptions.json").up_to(TABLE_BYTES).synced();
pub const TIMELINE: FileKind = FileKind::per_server("gentle-timeline.json").up_to(TABLE_BYTES);
pub const ACTIVITY: FileKind = FileKind::per_server("gentle-activity.jsonl").up_to(TABLE_BYTES);
pub const ACTIVITY_ROTATED: FileKind = FileKind::per_server("gentle-activity.1.jsonl").up_to(TABLE_BYTES);
pub const PERF: FileKind = FileKind::per_server("perf-trace.jsonl");
pub const PERF_ROTATED: FileKind = FileKind::per_server("perf-trace.1.jsonl");
pub const LOG: FileKind = FileKind::per_server("gentle-status.err");
pub const PID: FileKind = FileKind::per_server("gentle-status.pid");
pub const LOCK: FileKind = FileKind::per_server("gentle-status.lock");
pub const START_LOCK: FileKind = FileKind::per_server("gentle-status.start");
pub const REFRESH: FileKind = FileKind::per_server("gentle-status.refresh");
pub const GS_SCAN: FileKind = FileKind::per_server("gentle-status.gs-scan");
pub const MOVED: FileKind = FileKind::per_server("gentle-status.moved");

// What commands keep.
pub const ROUND: FileKind = FileKind::per_server("gentle-round.json");
pub const ROUND_LOCK: FileKind = FileKind::per_server("gentle-round.json.lock");
pub const NOTICES: FileKind = FileKind::per_server("gentle-notices.json").up_to(TABLE_BYTES).synced();
pub const NOTICES_LOCK: FileKind = FileKind::per_server("gentle-notices.lock");
pub const MACHINES: FileKind = FileKind::shared("machines").at_most(4 * MAX_MACHINES);
pub const MACHINES_LOCK: FileKind = FileKind::shared("machines.lock");
pub const CLOSE_LOCK: FileKind = FileKind::per_server("gentle-close.lock");
pub const WAITS: FileKind = FileKind::per_server("waits");

// What earlier releases kept, which is only converted or removed.
pub const OLD_INBOX: FileKind = FileKind::per_server("gentle-inbox.json").up_to(TABLE_BYTES);
pub const OLD_MARKS: FileKind = FileKind::per_server("gentle-marks.json").up_to(TABLE_BYTES);
pub const RETIRED_NOTIFIED: FileKind = FileKind::shared("gentle-status-notified.json");

/// The folder that has a folder for each server but the default one.
const SESSIONS: &str = "sessions";

/// A folder that holds one of these is in use. The last three are the Node plugin's, and retired.
const KNOWN: [&str; 12] = [
    LOCK.name,
    PID.name,
    LEDGER.name,
    MODE.name,
    MOSHI.name,
    STYLE.name,
    PREFERENCES.name,
    STOCK_OWNERSHIP.name,
    SESSIONS,
    "installer-state",
    "gentle-worktree-mode.json",
    "gentle-plugin-tools.json",
];

/// Where one Herdr server's files are. For the default server the two folders are the same.
#[derive(Clone)]
pub struct StateDir {
    /// The folder of what all servers share.
    pub root: PathBuf,
    /// The folder of this server's own files.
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

    pub fn file(&self, kind: FileKind) -> StoredFile {
        kind.in_folder(if kind.is_shared { &self.root } else { &self.server })
    }

    pub fn path(&self, kind: FileKind) -> PathBuf {
        self.file(kind).path
    }

    pub fn mode(&self) -> SidebarMode {
        match self.file(MODE).read() {
            Ok(bytes) => bytes.map_or(SidebarMode::Unset, |bytes| SidebarMode::parse(&bytes)),
            Err(_) => SidebarMode::Malformed,
        }
    }

    pub fn moshi(&self) -> MoshiFlag {
        self.file(MOSHI).bytes().map(|bytes| MoshiFlag::parse(&bytes)).unwrap_or_default()
    }

    pub fn style(&self) -> StyleChoice {
        self.file(STYLE).load().unwrap_or_default()
    }

    pub fn preferences(&self) -> Preferences {
        self.file(PREFERENCES).bytes().and_then(|bytes| Preferences::parse(&bytes).ok()).unwrap_or_default()
    }

    /// The error says what is wrong with the file.
    pub fn ledger(&self) -> Result<Ledger, String> {
        let bytes = self.file(LEDGER).read().map_err(|error| error.to_string())?;
        bytes.map_or_else(|| Ok(Ledger::new()), |bytes| ledger::parse(&bytes))
    }

    pub fn timeline(&self) -> Vec<TimelineEntry> {
        timeline::parse(&self.file(TIMELINE).bytes().unwrap_or_default())
    }

    /// With a file that cannot be read, what still waits is announced once more.
    pub fn announced(&self) -> Announced {
        self.file(NOTICES).load().unwrap_or_default()
    }

    /// The holder of the lock reads Herdr meanwhile, and never waits for a notifier.
    pub fn update_announced<T>(
        &self,
        change: impl FnOnce(&mut Announced) -> Result<T, CommandError>,
    ) -> Result<T, CommandError> {
        let _lock = self.file(NOTICES_LOCK).lock(Duration::from_secs(10))?;
        let mut announced = self.announced();
        let result = change(&mut announced)?;
        self.file(NOTICES).store(&announced)?;
        Ok(result)
    }

    /// Herdr runs actions side by side, and a key that is pressed twice must go two panes on. After two seconds a
    /// press goes ahead without the lock rather than do nothing.
    pub fn lock_round(&self) -> Option<Lock> {
        self.file(ROUND_LOCK).lock(Duration::from_secs(2)).ok()
    }

    /// The file is named by a hash, since no host is named in the state folder.
    pub fn counts_file(&self, machine: &Machine) -> StoredFile {
        self.file(MACHINES).json_entry(short_hash(Path::new(machine.host.as_str())))
    }

    pub fn cached_counts(&self, machine: &Machine) -> CachedCounts {
        self.counts_file(machine).load().unwrap_or_default()
    }
}

pub fn short_hash(path: &Path) -> String {
    hex(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..6])
}
