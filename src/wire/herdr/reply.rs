//! What Herdr answers. A reply is read as the answer to one request, and can be of no other kind.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::text::{self, ShortText};
use crate::wire::herdr::error::HerdrError;
use crate::wire::herdr::pane::Pane;
use crate::wire::herdr::request::Request;
use crate::wire::herdr::view::{ViewInForce, ViewRecord};
use crate::wire::{self, List};

pub type HerdrResult = Result<Reply, HerdrError>;

#[derive(Clone, Debug)]
pub enum Reply {
    /// Accepted, which is not the same as applied.
    Ok,
    Pong {
        version: String,
    },
    Panes(List<Pane>),
    /// One pane or agent, or the first pane of something just opened.
    Pane(Box<Pane>),
    Processes(Processes),
    Screen(String),
    Plugins(Vec<Plugin>),
    Snapshot(Snapshot),
    Tabs(Vec<Tab>),
    View(ViewInForce),
    Worktrees(Worktrees),
    /// Notifications are off, or another is showing.
    NotNotified,
    /// Why Herdr has not shown a toast, in its own word. From 0.9 its client may drop one all the same.
    NoToast(String),
    /// The call succeeds even when the reload failed; only `status` tells.
    Reloaded {
        status: String,
        diagnostics: Vec<String>,
    },
}

impl Reply {
    /// The panes that it tells of.
    pub fn panes(&self) -> &[Pane] {
        match self {
            Reply::Panes(panes) => &panes.readable,
            Reply::Pane(pane) => std::slice::from_ref(pane),
            _ => &[],
        }
    }
}

impl Request {
    /// A reply that lacks what this request asked for is garbled: it is no data, not an empty list.
    pub fn read_reply(&self, line: &[u8]) -> HerdrResult {
        Ok(match self {
            Self::Ping => Reply::Pong { version: result::<Pong>(line)?.version },
            Self::ListPanes | Self::ListAgents => Reply::Panes(result::<PaneList>(line)?.panes),
            Self::GetPane(_)
            | Self::GetAgent(_)
            | Self::OpenWorktree { .. }
            | Self::CreateWorktree { .. }
            | Self::CreateWorkspace { .. }
            | Self::CreateTab { .. }
            | Self::StartPi { .. } => Reply::Pane(result::<OnePane>(line)?.pane),
            Self::ProcessInfo(_) => Reply::Processes(result::<ProcessInfo>(line)?.process_info),
            Self::ReadScreen(_) => Reply::Screen(result::<ScreenRead>(line)?.read.text),
            Self::ListPlugins => Reply::Plugins(result::<PluginList>(line)?.plugins.readable),
            Self::Snapshot => Reply::Snapshot(result::<SessionSnapshot>(line)?.snapshot),
            Self::ListTabs => Reply::Tabs(result::<TabList>(line)?.tabs.readable),
            Self::AskView | Self::SetView(_) => Reply::View(result::<ViewRecord>(line)?.into()),
            Self::ListWorktrees { .. } => {
                let WorktreeList { source, worktrees } = result(line)?;
                Reply::Worktrees(Worktrees { repository: source.repo_root, checkouts: worktrees.readable })
            }
            Self::Notify(_) => match result::<Notified>(line)?.reason.as_deref() {
                Some("disabled" | "busy") => Reply::NotNotified,
                _ => Reply::Ok,
            },
            Self::Toast { .. } => match result::<Notified>(line)?.reason.filter(|reason| reason != "shown") {
                Some(reason) => Reply::NoToast(text::plain(&reason, 64)),
                None => Reply::Ok,
            },
            Self::ReloadConfig => {
                let Reloaded { status, diagnostics } = result(line)?;
                Reply::Reloaded { status, diagnostics }
            }
            _ => read_acceptance(line)?,
        })
    }
}

/// Reads a reply whose only news is whether Herdr took the request.
pub fn read_acceptance(line: &[u8]) -> HerdrResult {
    result::<IgnoredAny>(line)?;
    Ok(Reply::Ok)
}

fn result<T: DeserializeOwned>(line: &[u8]) -> Result<T, HerdrError> {
    match serde_json::from_slice(line) {
        // This says that Herdr is stopping or stuck, and is no verdict on the request.
        Ok(Envelope { error: Some(ErrorBody { code, message }), .. }) if code == "server_unavailable" => {
            Err(HerdrError::NoReply(text::plain(&message, 300)))
        }
        Ok(Envelope { error: Some(ErrorBody { code, message }), .. }) => {
            Err(HerdrError::Refused { code: text::plain(&code, 64), message: text::plain(&message, 300) })
        }
        Ok(Envelope { result: Some(result), .. }) => Ok(result),
        _ => Err(HerdrError::Garbled),
    }
}

#[derive(Deserialize)]
struct Envelope<T> {
    result: Option<T>,
    error: Option<ErrorBody>,
}

#[derive(Deserialize)]
struct ErrorBody {
    code: String,
    #[serde(default)]
    message: String,
}

#[derive(Deserialize)]
struct Pong {
    version: String,
}

#[derive(Deserialize)]
struct PaneList {
    #[serde(alias = "agents")]
    panes: List<Pane>,
}

#[derive(Deserialize)]
struct OnePane {
    #[serde(alias = "agent", alias = "root_pane")]
    pane: Box<Pane>,
}

#[derive(Deserialize)]
struct ProcessInfo {
    process_info: Processes,
}

#[derive(Deserialize)]
struct ScreenRead {
    read: Screen,
}

#[derive(Deserialize)]
struct Screen {
    text: String,
}

#[derive(Deserialize)]
struct PluginList {
    plugins: List<Plugin>,
}

#[derive(Deserialize)]
struct SessionSnapshot {
    snapshot: Snapshot,
}

#[derive(Deserialize)]
struct TabList {
    tabs: List<Tab>,
}

#[derive(Deserialize)]
struct WorktreeList {
    source: WorktreeSource,
    worktrees: List<Checkout>,
}

#[derive(Deserialize)]
struct WorktreeSource {
    repo_root: String,
}

#[derive(Deserialize)]
struct Notified {
    reason: Option<String>,
}

#[derive(Deserialize)]
struct Reloaded {
    status: String,
    #[serde(default)]
    diagnostics: Vec<String>,
}

/// All of Herdr's lists, as they were at one moment.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Snapshot {
    #[serde(deserialize_with = "wire::readable")]
    pub panes: Vec<Pane>,
    /// The same panes once more, since only this list has their agents' names.
    #[serde(default, deserialize_with = "wire::readable")]
    pub agents: Vec<Pane>,
    #[serde(default, deserialize_with = "wire::readable")]
    pub workspaces: Vec<Workspace>,
    #[serde(default, deserialize_with = "wire::readable")]
    pub tabs: Vec<Tab>,
}

impl Snapshot {
    /// The last pane of a main checkout's workspace takes the workspaces of its worktrees along.
    pub fn would_close_worktrees_with(&self, pane: &Pane) -> bool {
        let is_last = self.panes.iter().filter(|other| other.workspace_id == pane.workspace_id).count() == 1;
        let own = self.workspaces.iter().find(|workspace| workspace.workspace_id == pane.workspace_id);
        let Some(main) = own.and_then(|own| own.worktree.as_ref()).filter(|it| !it.is_linked_worktree) else {
            return false;
        };
        let checkouts = self.workspaces.iter().filter_map(|workspace| workspace.worktree.as_ref());
        is_last && checkouts.filter(|checkout| checkout.repo_key == main.repo_key).count() > 1
    }
}

/// What runs on a pane's terminal.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Processes {
    pub shell_pid: Option<u32>,
    pub foreground_process_group_id: Option<u32>,
    #[serde(default, deserialize_with = "wire::readable")]
    pub foreground_processes: Vec<Process>,
}

impl Processes {
    /// A producer stays in its Pi's process group, so this finds one that is on the pane's own terminal.
    pub fn has_producer(&self) -> bool {
        let produces = |argv: &Vec<String>| argv.get(1).is_some_and(|word| word == "produce");
        self.foreground_processes.iter().any(|process| process.argv.as_ref().is_some_and(produces))
    }

    pub fn is_at_prompt(&self) -> bool {
        self.shell_pid.is_some() && self.shell_pid == self.foreground_process_group_id
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Process {
    pub pid: u32,
    #[serde(default)]
    pub name: String,
    pub argv0: Option<String>,
    pub argv: Option<Vec<String>>,
    pub cmdline: Option<String>,
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Plugin {
    pub plugin_id: String,
    pub plugin_root: String,
    pub enabled: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Workspace {
    pub workspace_id: String,
    #[serde(default)]
    pub label: String,
    worktree: Option<WorktreeGroup>,
}

impl Workspace {
    pub fn main_checkout(&self) -> Option<&str> {
        self.worktree.as_ref().filter(|it| it.is_linked_worktree)?.repo_root.as_deref()
    }
}

/// Which of a repository's checkouts a workspace is for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct WorktreeGroup {
    repo_key: String,
    repo_root: Option<String>,
    is_linked_worktree: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Tab {
    pub tab_id: String,
    #[serde(default)]
    pub label: String,
}

impl Tab {
    /// Herdr labels a tab with its position until the user names it, and does not say which it has done.
    pub fn users_label(&self) -> Option<ShortText> {
        if self.label.bytes().all(|byte| byte.is_ascii_digit()) { None } else { ShortText::new(&self.label) }
    }
}

#[derive(Clone, Debug)]
pub struct Worktrees {
    /// The primary checkout, from which `worktree.open` must be asked.
    pub repository: String,
    pub checkouts: Vec<Checkout>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Checkout {
    pub path: String,
    pub branch: Option<String>,
    #[serde(default)]
    pub is_linked_worktree: bool,
}
