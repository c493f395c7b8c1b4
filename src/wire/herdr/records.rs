//! Herdr's records of things other than panes.

use serde::Deserialize;

use crate::text::ShortText;
use crate::wire::herdr::pane::Pane;
use crate::wire::list;

/// All of Herdr's lists, as they were at one moment.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Snapshot {
    #[serde(deserialize_with = "list::readable")]
    pub panes: Vec<Pane>,
    /// The same panes once more, since only this list has their agents' names.
    #[serde(default, deserialize_with = "list::readable")]
    pub agents: Vec<Pane>,
    #[serde(default, deserialize_with = "list::readable")]
    pub workspaces: Vec<Workspace>,
    #[serde(default, deserialize_with = "list::readable")]
    pub tabs: Vec<Tab>,
}

/// What runs on a pane's terminal.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Processes {
    pub shell_pid: Option<u32>,
    pub foreground_process_group_id: Option<u32>,
    #[serde(default, deserialize_with = "list::readable")]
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
