//! Every environment variable and default path, resolved in this folder and nowhere else.

mod pi_homes;
mod tuning;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::host::error::CommandError;
use crate::host::herdr::Herdr;
use crate::host::state::stored_file::StoredFile;
use crate::host::state::{SETTINGS, StateDir};
use crate::stored::refresh;
use crate::sys::{file, process, terminal};
use crate::wire::from_json_text;
use crate::wire::herdr::{PLUGIN_ID, PaneId, REMARK_VARIABLE};
use crate::wire::moshi::Terminal;
use crate::wire::server::SessionName;

const SOCKET_NAME: &str = "herdr.sock";

/// The paths and the Herdr server that this process works with. Every path in it is absolute.
#[derive(Clone)]
pub struct Env {
    pub home: PathBuf,
    /// Herdr's own folder, which holds its sockets and plugin registry.
    herdr_folder: PathBuf,
    pub config_file: PathBuf,
    pub herdr: Herdr,
    pub state: StateDir,
}

/// An empty variable counts as unset.
fn var(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn text(name: &str) -> Option<String> {
    var(name)?.into_string().ok()
}

fn path(name: &str) -> Option<PathBuf> {
    std::path::absolute(var(name)?).ok()
}

fn number(name: &str) -> Option<i64> {
    text(name)?.trim().parse().ok()
}

fn is_one(name: &str) -> bool {
    text(name).as_deref() == Some("1")
}

/// Where programs go that a user installs alone. A systemd unit does not have it on its `PATH`.
const USERS_PROGRAMS: &str = ".local/bin";

fn program(home: &Path, name: &str) -> OsString {
    let users = home.join(USERS_PROGRAMS).join(name);
    let is_only_there = process::is_executable(&users)
        && var("PATH").and_then(|folders| process::find_on_path(&folders, name)).is_none();
    if is_only_there { users.into() } else { name.into() }
}

impl Env {
    pub fn is_sshs_askpass() -> bool {
        is_one(crate::fleet::ssh::ASKPASS_VARIABLE)
    }

    pub fn read() -> Result<Env, CommandError> {
        Env::with_folders(|name| std::env::var_os(name))
    }

    /// With the folders of a process that the user's own shell has started. A command that `ssh` runs does not
    /// have the variables that only their profile sets.
    pub fn with_folders_of(pid: u32) -> Option<Env> {
        if process::variable(pid, "HOME")? != var("HOME")? {
            return None;
        }
        Env::with_folders(|name| process::variable(pid, name)).ok()
    }

    fn with_folders(variable: impl Fn(&str) -> Option<OsString>) -> Result<Env, CommandError> {
        let folder = |name| std::path::absolute(variable(name)?).ok();
        let home =
            path("HOME").or_else(std::env::home_dir).ok_or_else(|| CommandError::new("HOME is not set"))?;
        let herdr_folder = folder("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("herdr");
        let socket = path("HERDR_SOCKET_PATH").unwrap_or_else(|| match text("HERDR_SESSION") {
            Some(name) if name != "default" => herdr_folder.join("sessions").join(name).join(SOCKET_NAME),
            _ => herdr_folder.join(SOCKET_NAME),
        });
        let plugins =
            folder("XDG_STATE_HOME").unwrap_or_else(|| home.join(".local/state")).join("herdr/plugins");
        let root = match folder("GENTLE_STATUS_STATE_DIR") {
            Some(root) => root,
            // Set but empty, the variable switches off the search for a folder in use.
            None if variable("GENTLE_STATUS_STATE_DIR").is_some() => StateDir::original_root(&plugins),
            None => StateDir::default_root(&plugins),
        };
        Ok(Env {
            config_file: path("HERDR_CONFIG_PATH").unwrap_or_else(|| herdr_folder.join("config.toml")),
            state: StateDir::new(root, &socket, &herdr_folder.join(SOCKET_NAME)),
            herdr: Herdr::new(socket, var("HERDR_BIN_PATH").unwrap_or_else(|| program(&home, "herdr"))),
            herdr_folder,
            home,
        })
    }

    /// This server first, then the default one and each named session.
    pub fn all_servers(&self) -> Vec<Env> {
        let default = self.herdr_folder.join(SOCKET_NAME);
        let named = file::list(&self.herdr_folder.join("sessions"), |_| true)
            .into_iter()
            .map(|it| it.join(SOCKET_NAME));
        let others = [default.clone()].into_iter().chain(named).map(|socket| Env {
            state: StateDir::new(self.state.root.clone(), &socket, &default),
            herdr: Herdr::new(socket, self.herdr.binary.clone()),
            ..self.clone()
        });
        [self.clone()]
            .into_iter()
            .chain(others.filter(|other| other.state.server != self.state.server))
            .collect()
    }

    /// What a daemon that we start needs in order to come to the same paths from another folder.
    pub fn for_daemon(&self) -> [(&'static str, &Path); 3] {
        [
            ("HERDR_SOCKET_PATH", &self.herdr.socket),
            ("HERDR_CONFIG_PATH", &self.config_file),
            ("GENTLE_STATUS_STATE_DIR", &self.state.root),
        ]
    }

    /// `None` for a server whose socket is not where Herdr puts a session's.
    pub fn session_name(&self) -> Option<SessionName> {
        let folder = self.herdr.socket.parent()?;
        if folder == self.herdr_folder {
            return Some(SessionName::default());
        }
        SessionName::parse(folder.strip_prefix(self.herdr_folder.join("sessions")).ok()?.to_str()?)
    }

    pub fn session(&self, name: &SessionName) -> Option<Env> {
        self.all_servers().into_iter().find(|server| server.session_name().as_ref() == Some(name))
    }

    pub fn config_home(&self) -> PathBuf {
        self.herdr_folder.with_file_name("")
    }

    pub fn settings_file(&self) -> StoredFile {
        SETTINGS.in_folder(&self.config_home().join(PLUGIN_ID))
    }

    pub fn plugin_registry(&self) -> PathBuf {
        self.herdr_folder.join("plugins.json")
    }

    /// Where systemd looks for the user's own units.
    pub fn units_folder(&self) -> PathBuf {
        self.herdr_folder.with_file_name("systemd").join("user")
    }

    fn data_home(&self) -> PathBuf {
        path("XDG_DATA_HOME").unwrap_or_else(|| self.home.join(".local/share"))
    }

    /// Where `setup` puts the plugin.
    pub fn install_folder(&self) -> PathBuf {
        self.data_home().join(PLUGIN_ID)
    }

    pub fn command_link(&self) -> PathBuf {
        self.home.join(USERS_PROGRAMS).join("gentle-status")
    }

    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        process::find_on_path(&var("PATH")?, name)
    }

    pub fn users_program(&self, name: &str) -> Option<PathBuf> {
        Some(self.home.join(USERS_PROGRAMS).join(name)).filter(|path| process::is_executable(path))
    }

    pub fn temporary_folder(&self) -> PathBuf {
        path("TMPDIR").unwrap_or_else(|| "/tmp".into())
    }

    pub fn less_options(&self) -> Option<String> {
        text("LESS")
    }

    /// Where the user is. Herdr starts a popup in the plugin's own folder, and names the focused pane's.
    pub fn users_folder(&self) -> Option<String> {
        let context = text("HERDR_PLUGIN_CONTEXT_JSON").and_then(|json| from_json_text::<Json>(&json).ok());
        let focused = context.and_then(|context| Some(context["focused_pane_cwd"].as_str()?.to_owned()));
        focused.or_else(|| std::env::current_dir().ok()?.into_os_string().into_string().ok())
    }

    pub fn git(&self) -> OsString {
        program(&self.home, "git")
    }

    /// Each variable that moves the daemon's folders, with its default and what it comes to here.
    pub fn base_folders(&self) -> [(&'static str, PathBuf, PathBuf); 2] {
        [("XDG_CONFIG_HOME", ".config"), ("XDG_STATE_HOME", ".local/state")].map(|(name, default)| {
            let default = self.home.join(default);
            (name, default.clone(), path(name).unwrap_or(default))
        })
    }

    pub fn has_herdr(&self) -> bool {
        process::is_executable(Path::new(&self.herdr.binary))
            || self.find_program(&self.herdr.binary.to_string_lossy()).is_some()
    }

    pub fn is_on_path(&self, folder: &Path) -> bool {
        std::env::split_paths(&var("PATH").unwrap_or_default()).any(|entry| entry == folder)
    }

    /// The pane that this process was started in.
    pub fn pane(&self) -> Option<PaneId> {
        if !is_one("HERDR_ENV") || var("HERDR_SOCKET_PATH").is_none() {
            return None;
        }
        PaneId::parse(&text("HERDR_PANE_ID")?)
    }

    /// The pane that the event is about, when Herdr runs us as a hook.
    pub fn hook_pane(&self) -> Option<PaneId> {
        refresh::hook_pane(&text("HERDR_PLUGIN_EVENT_JSON")?)
    }

    pub fn is_hook_of_a_move(&self) -> bool {
        text("HERDR_PLUGIN_EVENT").as_deref() == Some("pane.moved")
    }

    /// An action's output goes only to Herdr's plugin log.
    pub fn is_plugin_action(&self) -> bool {
        var("HERDR_PLUGIN_ACTION_ID").is_some()
    }

    pub fn remark(&self) -> Option<String> {
        text(REMARK_VARIABLE)
    }

    pub fn moshi_socket(&self) -> PathBuf {
        let folder = || path("XDG_RUNTIME_DIR").unwrap_or_else(|| "/tmp".into());
        path("MOSHI_SOCKET_PATH").unwrap_or_else(|| folder().join("moshi-hook.sock"))
    }

    pub fn terminal(&self) -> Terminal {
        let value = |name| text(name).unwrap_or_default();
        let in_zellij =
            ["ZELLIJ", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID"].into_iter().any(|name| var(name).is_some());
        Terminal {
            terminal_kind: if is_one("HERDR_ENV") {
                "herdr"
            } else if in_zellij {
                "zellij"
            } else {
                ""
            },
            tmux_pane: value("TMUX_PANE"),
            tmux_socket: value("TMUX").split(',').next().unwrap_or_default().to_owned(),
            zellij_session: value("ZELLIJ_SESSION_NAME"),
            zellij_pane: value("ZELLIJ_PANE_ID"),
            herdr_session: value("HERDR_SESSION"),
            herdr_pane: value("HERDR_PANE_ID"),
            herdr_workspace_id: value("HERDR_WORKSPACE_ID"),
            herdr_tab_id: value("HERDR_TAB_ID"),
            ..Terminal::default()
        }
    }

    pub fn wants_colour(&self) -> bool {
        var("NO_COLOR").is_none()
            && text("TERM").as_deref() != Some("dumb")
            && std::io::stdout().is_terminal()
    }

    /// `None` when nothing says how wide the output may be.
    pub fn columns(&self) -> Option<usize> {
        let asked = number("COLUMNS")
            .and_then(|columns| usize::try_from(columns).ok())
            .filter(|it| (20..=512).contains(it));
        asked.or(terminal::size().map(|(columns, _)| columns))
    }
}
