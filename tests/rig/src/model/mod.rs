//! Herdr's panes as a pure model: a request and the time in, a reply out. The socket server and the
//! simulation both run this.

mod agent;
pub mod events;
mod metadata;
pub mod release;
mod resume;
mod view;

use serde_json::{Value, json};

use self::agent::Agent;
use self::events::History;
use self::metadata::Metadata;
use self::release::Release;
use self::view::View;

/// A result, or an error's code.
pub type Answer = Result<Value, &'static str>;

#[derive(Clone, Debug, Default)]
pub struct Pane {
    /// Never changes, unlike the ids that Herdr shows.
    pub key: usize,
    pub id: String,
    former_ids: Vec<String>,
    terminal: String,
    pub cwd: String,
    pub name: Option<String>,
    label: Option<String>,
    pub processes: Value,
    /// Its record has a field of a shape that no Herdr has sent so far.
    pub is_odd: bool,
    agent: Agent,
    metadata: Metadata,
    revision: u64,
    unseen: bool,
}

impl Pane {
    pub fn workspace(&self) -> &str {
        self.id.split(':').next().unwrap()
    }

    pub fn token(&self, name: &str) -> Option<&str> {
        self.metadata.tokens.get(name).map(|(value, _)| value.as_str())
    }

    pub fn tokens(&self) -> impl Iterator<Item = (&str, &str)> {
        self.metadata.tokens.iter().map(|(name, (value, _))| (name.as_str(), value.as_str()))
    }

    pub fn agent(&self) -> Option<&str> {
        self.agent.label()
    }

    pub fn resume_argv(&self) -> Option<&[String]> {
        self.agent.resume.as_deref()
    }

    pub fn status(&self) -> &str {
        if self.unseen && self.agent.state() == "idle" { "done" } else { self.agent.state() }
    }

    /// Empty fields are left out, not null.
    fn record(&self, focused: usize) -> Value {
        let tokens: serde_json::Map<_, _> =
            self.tokens().map(|(name, value)| (name.to_owned(), json!(value))).collect();
        let mut record = json!({
            "pane_id": self.id, "terminal_id": self.terminal, "workspace_id": self.workspace(),
            "tab_id": format!("{}:t1", self.workspace()), "focused": self.key == focused,
            "label": self.label, "cwd": self.cwd, "foreground_cwd": self.cwd, "agent": self.agent(), "agent_status": self.status(),
            "display_agent": self.metadata.label(self.agent()), "agent_session": self.agent.session, "revision": self.revision,
            "scroll": { "offset_from_bottom": 0, "max_offset_from_bottom": 0, "viewport_rows": 39 },
        });
        if self.is_odd {
            record["agent_session"] = json!(["from the future"]);
        }
        record["tokens"] = if tokens.is_empty() { Value::Null } else { Value::Object(tokens) };
        record.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        record
    }
}

#[derive(Debug, Default)]
pub struct Model {
    pub release: Release,
    pub panes: Vec<Pane>,
    /// `(id, label)`.
    pub workspaces: Vec<(String, String)>,
    /// By the workspace's id: the main checkout of its repository, and whether it is a linked worktree.
    pub checkouts: std::collections::HashMap<String, (String, bool)>,
    pub history: History,
    /// Events that plugins can hook, for the owner to take.
    pub hookable: Vec<(&'static str, Value)>,
    /// By the tab's id. Each workspace has one tab.
    tab_labels: std::collections::HashMap<String, String>,
    view: View,
    focused: usize,
    serial: usize,
}

pub fn envelope(id: &Value, answer: Answer) -> Value {
    match answer {
        Ok(result) => Value::from_iter([("id", id.clone()), ("result", result)]),
        Err(code) => json!({ "id": id, "error": { "code": code, "message": code.replace('_', " ") } }),
    }
}

/// `json!` would copy the whole of `value`, which takes much of a simulation's time.
fn typed(kind: &str, field: &str, value: Value) -> Value {
    Value::from_iter([("type", Value::from(kind)), (field, value)])
}

impl Model {
    pub fn new(release: Release) -> Model {
        Model { release, ..Model::default() }
    }

    pub fn add_workspace(&mut self, label: &str) -> String {
        let id = format!("w{:X}", self.workspaces.len() + 1);
        self.workspaces.push((id.clone(), label.to_owned()));
        id
    }

    /// Returns the pane's key.
    pub fn add_pane(&mut self, workspace: &str, cwd: &str) -> usize {
        self.serial += 1;
        let (key, id) = (self.serial, self.free_id(workspace));
        if self.panes.is_empty() {
            self.focused = key;
        }
        self.panes.push(Pane {
            key,
            id,
            terminal: format!("term_{}_{key}", std::process::id()),
            cwd: cwd.to_owned(),
            ..Pane::default()
        });
        self.fire("pane.created", json!({ "pane": self.record(key) }));
        key
    }

    pub fn pane(&self, key: usize) -> &Pane {
        self.panes.iter().find(|pane| pane.key == key).unwrap()
    }

    pub fn pane_mut(&mut self, key: usize) -> &mut Pane {
        self.panes.iter_mut().find(|pane| pane.key == key).unwrap()
    }

    pub fn record(&self, key: usize) -> Value {
        self.pane(key).record(self.focused)
    }

    pub fn find(&self, id: &Value) -> Result<usize, &'static str> {
        let id = id.as_str().ok_or("invalid_request")?;
        let pane =
            self.panes.iter().find(|pane| pane.id == id || pane.former_ids.iter().any(|former| former == id));
        pane.map(|pane| pane.key).ok_or("pane_not_found")
    }

    /// What Herdr's look at the foreground processes found.
    pub fn detect(&mut self, key: usize, agent: Option<&str>) {
        self.change_agent(key, |it| it.detect(agent));
    }

    /// The pane's shell is at its prompt. From 0.9.2 that ends an agent that only its own reports made known.
    pub fn see_idle_shell(&mut self, key: usize) {
        if self.release == Release::V0_9 {
            self.change_agent(key, Agent::drop_self_report);
        }
    }

    /// The pane's program sends OSC 7501, or with `None` takes it back. No release heeds that yet.
    pub fn overrule(&mut self, key: usize, status: Option<&str>) {
        self.change_agent(key, |agent| agent.own_status = status.map(str::to_owned));
    }

    /// `kind` is `pane.closed` or `pane.exited`.
    pub fn remove(&mut self, key: usize, kind: &'static str) {
        self.fire(kind, self.about(key));
        self.panes.retain(|pane| pane.key != key);
    }

    /// Tokens and labels are lost, and on 0.8.2 reported states too; ids from before a move stop resolving.
    pub fn hand_off(&mut self) {
        self.history = History::default();
        self.view = View::default();
        for pane in &mut self.panes {
            pane.terminal.push('h');
            pane.former_ids.clear();
            (pane.metadata, pane.revision) = (Metadata::default(), 0);
            pane.agent.hand_off(self.release);
        }
    }

    pub fn next_expiry(&self) -> Option<u64> {
        self.panes.iter().filter_map(|pane| pane.metadata.next_expiry()).min()
    }

    pub fn expire(&mut self, now_ms: u64) {
        let expired: Vec<usize> =
            self.panes.iter_mut().filter_map(|it| it.metadata.expire(now_ms).then_some(it.key)).collect();
        expired.into_iter().for_each(|key| self.updated(key));
    }

    pub fn answer(&mut self, method: &str, params: &Value, now_ms: u64) -> Answer {
        let all = |model: &Model| model.panes.iter().map(|pane| pane.key).collect::<Vec<_>>().into_iter();
        match method {
            "ping" => Ok(
                json!({ "type": "pong", "version": self.release.version(), "protocol": self.release.protocol() }),
            ),
            "pane.list" => Ok(typed("pane_list", "panes", all(self).map(|key| self.record(key)).collect())),
            "agent.list" => Ok(typed(
                "agent_list",
                "agents",
                all(self).filter_map(|key| self.agent_record(key)).collect(),
            )),
            "agent.get" => {
                let agent = self.find(&params["target"]).ok().and_then(|key| self.agent_record(key));
                Ok(json!({ "type": "agent_info", "agent": agent.ok_or("agent_not_found")? }))
            }
            "workspace.list" => {
                let describe = |(id, label): &(String, String)| {
                    let mut workspace = json!({ "workspace_id": id, "label": label });
                    let is_open = || self.panes.iter().any(|pane| pane.workspace() == id);
                    if let Some((main, is_linked)) = self.checkouts.get(id).filter(|_| is_open()) {
                        workspace["worktree"] = json!({ "repo_key": main, "is_linked_worktree": is_linked });
                    }
                    workspace
                };
                Ok(typed("workspace_list", "workspaces", self.workspaces.iter().map(describe).collect()))
            }
            "tab.list" => {
                let tab = |(workspace, _): &(String, String)| {
                    let id = format!("{workspace}:t1");
                    let label = self.tab_labels.get(&id).map_or("1", String::as_str);
                    json!({ "tab_id": id, "workspace_id": workspace, "label": label })
                };
                Ok(typed("tab_list", "tabs", self.workspaces.iter().map(tab).collect()))
            }
            "session.snapshot" => {
                let mut snapshot = json!({});
                for (kind, list) in
                    [("pane", "panes"), ("agent", "agents"), ("workspace", "workspaces"), ("tab", "tabs")]
                {
                    snapshot[list] = self.answer(&format!("{kind}.list"), params, now_ms)?[list].take();
                }
                Ok(typed("session_snapshot", "snapshot", snapshot))
            }
            "pane.rename" => self.rename_pane(params),
            "tab.rename" => self.rename_tab(params),
            "agent.rename" => self.rename_agent(params),
            "agent.view.set" => self.view.set(params),
            "agent.view.clear" => self.view.clear(params),
            _ if method.starts_with("pane.") => {
                self.answer_for(self.find(&params["pane_id"])?, method, params, now_ms)
            }
            _ => Err(self.release.unknown_method()),
        }
    }

    fn answer_for(&mut self, key: usize, method: &str, params: &Value, now_ms: u64) -> Answer {
        let text = |name: &str| params[name].as_str().unwrap_or_default();
        if params["agent"].as_str().is_some_and(|agent| agent.trim().is_empty()) {
            return Err("invalid_agent");
        }
        match method {
            "pane.get" => return Ok(typed("pane_info", "pane", self.record(key))),
            "pane.process_info" => {
                return Ok(json!({ "type": "pane_process_info", "process_info": self.pane(key).processes }));
            }
            "pane.focus" => {
                (self.focused, self.pane_mut(key).unseen) = (key, false);
                self.fire("pane.focused", self.about(key));
                self.fire("pane.agent_status_changed", self.about(key));
                return self.answer_for(key, "pane.get", params, now_ms);
            }
            "pane.move" => {
                let id =
                    self.free_id(params["destination"]["workspace_id"].as_str().ok_or("invalid_request")?);
                let previous = std::mem::replace(&mut self.pane_mut(key).id, id);
                self.pane_mut(key).former_ids.push(previous.clone());
                let moved = json!({ "pane": self.record(key), "previous_pane_id": previous });
                self.fire("pane.moved", moved.clone());
                return Ok(json!({ "type": "pane_move", "move_result": moved }));
            }
            "pane.close" => self.remove(key, "pane.closed"),
            "pane.report_metadata" if params["agent"].is_string() && self.pane(key).agent().is_none() => {}
            "pane.report_metadata" => {
                if self.pane_mut(key).metadata.report(params, now_ms)? {
                    self.updated(key);
                }
            }
            "pane.report_agent" if !["idle", "working", "blocked", "unknown"].contains(&text("state")) => {
                return Err("invalid_request");
            }
            "pane.report_agent" => self.take_report(key, params, Agent::report)?,
            "pane.report_agent_session" => self.take_report(key, params, Agent::announce)?,
            "pane.release_agent" => {
                self.change_agent(key, |agent| agent.release(text("source"), text("agent")))
            }
            "pane.clear_agent_authority" => {
                self.change_agent(key, |agent| _ = agent.clear_authority(text("source")))
            }
            _ => return Err(self.release.unknown_method()),
        }
        Ok(json!({ "type": "ok" }))
    }

    /// A bad `resume_argv` rejects the whole report. One from a stranger is refused after the rest is applied.
    fn take_report(
        &mut self,
        key: usize,
        params: &Value,
        apply: fn(&mut Agent, &Value),
    ) -> Result<(), &'static str> {
        let command = if self.release == Release::V0_9 { resume::checked(params)? } else { None };
        let is_newer = self.pane(key).agent.is_newer(params);
        self.change_agent(key, |agent| apply(agent, params));
        let agent = &mut self.pane_mut(key).agent;
        if command.is_some() && !agent.is_held_by(params) {
            return Err("resume_not_accepted");
        }
        if command.is_some() && is_newer && agent.is_in_session_of(params) {
            agent.resume = command;
        }
        Ok(())
    }

    /// It fires no event.
    fn rename_pane(&mut self, params: &Value) -> Answer {
        let key = self.find(&params["pane_id"])?;
        self.pane_mut(key).label = params["label"].as_str().map(str::to_owned);
        Ok(typed("pane_info", "pane", self.record(key)))
    }

    fn rename_tab(&mut self, params: &Value) -> Answer {
        let (id, label) = params["tab_id"].as_str().zip(params["label"].as_str()).ok_or("invalid_request")?;
        let known = self.workspaces.iter().find(|(workspace, _)| format!("{workspace}:t1") == id);
        let tab = json!({ "tab_id": id, "workspace_id": known.ok_or("tab_not_found")?.0, "label": label });
        self.tab_labels.insert(id.to_owned(), label.to_owned());
        self.fire("tab.renamed", tab.clone());
        Ok(json!({ "type": "tab_info", "tab": tab }))
    }

    /// It fires `pane.updated`, and leaves the revision alone.
    fn rename_agent(&mut self, params: &Value) -> Answer {
        let found = self.find(&params["target"]).ok().filter(|key| self.pane(*key).agent().is_some());
        let key = found.ok_or("agent_not_found")?;
        self.pane_mut(key).name = params["name"].as_str().map(str::to_owned);
        self.history.push("pane.updated", json!({ "pane": self.record(key) }));
        Ok(json!({ "type": "agent_info", "agent": self.agent_record(key) }))
    }

    fn agent_record(&self, key: usize) -> Option<Value> {
        let (pane, mut record) = (self.pane(key), self.record(key));
        if let Some(name) = &pane.name {
            // The real one waits for three seconds to pass, by when a Pi that will start has bound.
            (record["name"], record["interactive_ready"]) =
                (json!(name), json!(pane.agent.session.is_some()));
        }
        (pane.agent().is_some() || pane.name.is_some()).then_some(record)
    }

    fn free_id(&self, workspace: &str) -> String {
        (1..)
            .map(|number| format!("{workspace}:p{number}"))
            .find(|id| self.find(&json!(id)).is_err())
            .unwrap()
    }

    fn about(&self, key: usize) -> Value {
        json!({ "pane_id": self.pane(key).id, "workspace_id": self.pane(key).workspace() })
    }

    fn fire(&mut self, kind: &'static str, data: Value) {
        self.hookable.push((kind, data.clone()));
        self.history.push(kind, data);
    }

    fn updated(&mut self, key: usize) {
        self.pane_mut(key).revision += 1;
        self.history.push("pane.updated", json!({ "pane": self.record(key) }));
    }

    /// Binding a session fires nothing, and no change here moves the revision.
    fn change_agent(&mut self, key: usize, change: impl FnOnce(&mut Agent)) {
        let in_background = key != self.focused;
        let is_0_9 = self.release == Release::V0_9;
        let pane = self.pane_mut(key);
        let session = pane.agent.session.clone();
        let (agent, state) = (pane.agent().map(str::to_owned), pane.agent.state().to_owned());
        change(&mut pane.agent);
        let (other_agent, other_state) = (pane.agent() != agent.as_deref(), pane.agent.state() != state);
        if other_state {
            pane.unseen = in_background && ["working", "blocked"].contains(&state.as_str());
        }
        if is_0_9 && session.is_some() && pane.agent.session != session {
            // From 0.9.2 a change of session is no finish.
            pane.unseen = false;
        }
        if other_agent {
            pane.name.take_if(|_| agent.is_some());
            self.fire("pane.agent_detected", self.about(key));
        }
        if other_state {
            self.hookable.push(("pane.agent_status_changed", self.about(key)));
        }
    }
}
