//! The methods that open panes and start programs in them.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{State, plugins};
use crate::model::Answer;
use crate::terminal::Terminal;

impl State {
    pub(super) fn create_workspace(&mut self, params: &Value) -> Answer {
        // A folder that does not exist opens in the home folder, with no error.
        let home = std::env::var("HOME").unwrap();
        let cwd = params["cwd"].as_str().filter(|cwd| Path::new(cwd).is_dir()).unwrap_or(&home);
        let workspace =
            self.model.add_workspace(params["label"].as_str().or(cwd.rsplit('/').next()).unwrap());
        Ok(self.open_pane("workspace_created", &workspace, cwd))
    }

    pub(super) fn open_pane(&mut self, kind: &str, workspace: &str, cwd: &str) -> Value {
        let key = self.model.add_pane(workspace, cwd);
        let mut shell = Command::new("/bin/sh");
        shell.current_dir(cwd).envs(self.variables.clone()).env("TERM", "xterm-256color");
        shell.env("HERDR_PANE_ID", &self.model.pane(key).id).env("HERDR_WORKSPACE_ID", workspace);
        self.terminals.insert(key, Terminal::open(&mut shell));
        json!({ "type": kind, "root_pane": self.model.record(key) })
    }

    pub(super) fn open_plugin_pane(&mut self, params: &Value) -> Answer {
        let plugin = plugins::registered().into_iter().find(|it| it["plugin_id"] == params["plugin_id"]);
        let root = plugin.ok_or("plugin_not_found")?["plugin_root"].as_str().unwrap().to_owned();
        let panes = plugins::manifest(&root).unwrap()["panes"].take();
        let pane = panes.as_array().unwrap().iter().find(|pane| pane["id"] == params["entrypoint"]);
        let argv: Vec<String> =
            serde_json::from_value(pane.ok_or("plugin_pane_not_found")?["command"].clone()).unwrap();
        // Any other relative path is looked for on PATH.
        let program = argv[0].strip_prefix("./").ok_or("plugin_pane_open_failed")?;
        let mut command = Command::new(Path::new(&root).join(program));
        let given = params["env"].as_object().into_iter().flatten();
        command.args(&argv[1..]).current_dir(&root).envs(self.variables.clone());
        command.envs(given.map(|(name, it)| (name, it.as_str().unwrap())));
        if pane.is_some_and(|pane| pane["placement"] == "tab") {
            let workspace = self.model.panes.first().ok_or("no_active_workspace")?.workspace().to_owned();
            self.terminals.insert(self.model.add_pane(&workspace, &root), Terminal::open(&mut command));
        } else if self.popup.as_mut().is_some_and(|popup| !popup.has_exited()) {
            return Err("plugin_pane_open_failed");
        } else {
            self.popup = Some(Terminal::open(&mut command));
        }
        Ok(json!({ "type": "ok" }))
    }

    pub(super) fn open_worktree(&mut self, params: &Value) -> Answer {
        let (listed, path) = (list_worktrees(params)?, params["path"].as_str().ok_or("invalid_request")?);
        if listed["source"]["repo_root"] != params["cwd"] {
            return Err("linked_worktree_source");
        }
        listed["worktrees"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["path"] == path)
            .ok_or("worktree_not_found")?;
        if let Some(root) = self.worktree_panes.get(path).filter(|key| self.terminals.contains_key(key)) {
            return Ok(
                json!({ "type": "worktree_opened", "root_pane": self.model.record(*root), "already_open": true }),
            );
        }
        let opened = self.create_workspace(&json!({ "cwd": path }))?;
        let main = params["cwd"].as_str().unwrap().to_owned();
        if let Some(pane) = self.model.panes.iter().find(|pane| pane.cwd == main) {
            self.model.checkouts.insert(pane.workspace().to_owned(), (main.clone(), false));
        }
        self.model
            .checkouts
            .insert(opened["root_pane"]["workspace_id"].as_str().unwrap().to_owned(), (main, true));
        self.worktree_panes.insert(path.to_owned(), self.model.find(&opened["root_pane"]["pane_id"])?);
        Ok(json!({ "type": "worktree_opened", "root_pane": opened["root_pane"], "already_open": false }))
    }

    pub(super) fn create_worktree(&mut self, params: &Value) -> Answer {
        let [main, branch, base] = ["cwd", "branch", "base"].map(|name| params[name].as_str().unwrap());
        if list_worktrees(params)?["source"]["repo_root"] != main {
            return Err("linked_worktree_source");
        }
        let words = branch.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let slug = words.collect::<Vec<_>>().join("-").to_lowercase();
        let (home, repository) = (std::env::var("HOME").unwrap(), main.rsplit('/').next().unwrap());
        let path = format!("{home}/.herdr/worktrees/{repository}/{slug}");
        let added =
            Command::new("git").args(["-C", main, "worktree", "add", "-b", branch, &path, base]).output();
        if !added.unwrap().status.success() {
            return Err("worktree_create_failed");
        }
        self.open_worktree(&json!({ "cwd": main, "path": path }))
    }

    /// Herdr starts an agent by typing its command into the pane's shell.
    pub(super) fn start_agent(&mut self, params: &Value) -> Answer {
        let (key, name) = (self.model.find(&params["pane_id"])?, params["name"].as_str().map(str::to_owned));
        if self.model.panes.iter().any(|pane| pane.name == name) {
            return Err("agent_name_taken");
        }
        let terminal = self
            .terminals
            .get_mut(&key)
            .filter(|terminal| terminal.is_at_prompt())
            .ok_or("agent_pane_busy")?;
        let args: Vec<String> = serde_json::from_value(params["args"].clone()).unwrap_or_default();
        let quoted: Vec<String> =
            args.iter().map(|word| format!("'{}'", word.replace('\'', "'\\''"))).collect();
        terminal.send(&format!("pi {}\r", quoted.join(" ")));
        self.model.pane_mut(key).name = name;
        Ok(json!({ "type": "agent_started", "agent": self.model.record(key) }))
    }
}

pub(super) fn list_worktrees(params: &Value) -> Answer {
    let cwd = params["cwd"].as_str().filter(|cwd| cwd.starts_with('/')).ok_or("invalid_request")?;
    let output = Command::new("git").args(["-C", cwd, "worktree", "list", "--porcelain"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let describe = |(at, entry): (usize, &str)| {
        let field =
            |prefix: &str| entry.lines().find_map(|line| line.strip_prefix(prefix)).map(str::to_owned);
        json!({ "path": field("worktree "), "branch": field("branch refs/heads/"), "is_linked_worktree": at > 0 })
    };
    let worktrees: Vec<Value> = text.split_terminator("\n\n").enumerate().map(describe).collect();
    let root = &worktrees.first().ok_or("not_git_worktree")?["path"];
    Ok(json!({ "type": "worktree_list", "source": { "repo_root": root }, "worktrees": worktrees }))
}
