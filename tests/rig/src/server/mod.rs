//! The model behind a real Unix socket, with real terminals, detection and plugin hooks.
//!
//! Methods named `stand_in.*` exist only here: they inject faults and tell what was asked.

pub mod installs;
mod panels;
pub mod plugins;
mod restore;

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::model::release::Release;
use crate::model::{self, Answer, Model, envelope};
use crate::procs;
use crate::terminal::Terminal;

const TICK: Duration = Duration::from_millis(100);
/// Herdr answers a prompt once it has pasted it, and presses Enter this much later.
const ENTER_AFTER: Duration = Duration::from_millis(300);
const MAX_LINE_BYTES: u64 = 1 << 20;

type Shared = Arc<Mutex<State>>;

struct State {
    model: Model,
    socket: PathBuf,
    variables: Vec<(&'static str, String)>,
    terminals: HashMap<usize, Terminal>,
    worktree_panes: HashMap<String, usize>,
    popup: Option<Terminal>,
    started: Instant,
    /// Subscriptions end when this changes.
    epoch: u64,
    requests: Vec<Value>,
    faults: Vec<Value>,
    enters_due: Vec<(usize, Instant)>,
}

pub fn serve(socket: &Path) -> ! {
    let own = std::env::args().next().unwrap();
    let variables = vec![
        ("HERDR_ENV", "1".to_owned()),
        ("HERDR_SOCKET_PATH", socket.to_str().unwrap().to_owned()),
        ("HERDR_BIN_PATH", own),
    ];
    let shared = Arc::new(Mutex::new(State {
        model: Model::new(Release::chosen()),
        socket: socket.to_owned(),
        variables,
        terminals: HashMap::new(),
        worktree_panes: HashMap::new(),
        popup: None,
        started: Instant::now(),
        epoch: 0,
        requests: Vec::new(),
        faults: Vec::new(),
        enters_due: Vec::new(),
    }));
    installs::delete_earlier();
    shared.lock().unwrap().restore_panes();
    listen(&shared, &shared.lock().unwrap());
    loop {
        thread::sleep(TICK);
        let table = procs::all();
        shared.lock().unwrap().tick(&table);
    }
}

/// Herdr knows an agent by its process's name, or by `HERDR_AGENT` in its environment.
fn agent_of(process: &procs::Proc) -> Option<String> {
    if ["pi", "claude"].contains(&process.name.as_str()) {
        return Some(process.name.clone());
    }
    process.list("environ").iter().find_map(|entry| entry.strip_prefix("HERDR_AGENT=")).map(str::to_owned)
}

fn listen(shared: &Shared, state: &State) {
    std::fs::create_dir_all(state.socket.parent().unwrap()).unwrap();
    let _ = std::fs::remove_file(&state.socket);
    let (listener, shared) = (UnixListener::bind(&state.socket).unwrap(), shared.clone());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let shared = shared.clone();
            thread::spawn(move || converse(&shared, stream));
        }
    });
    plugins::run("startup", |_| true, &state.variables);
}

/// One request a connection. What is not a whole line gets no reply at all.
fn converse(shared: &Shared, mut stream: UnixStream) -> Option<()> {
    stream.set_read_timeout(Some(Duration::from_secs(5))).ok()?;
    let mut line = String::new();
    BufReader::new((&stream).take(MAX_LINE_BYTES + 1)).read_line(&mut line).ok()?;
    let line = line.strip_suffix('\n').filter(|line| !line.trim().is_empty())?;
    let request: Value = serde_json::from_str(line).unwrap_or_default();
    let (id, params) = (&request["id"], &request["params"]);
    let echoes_id = Release::chosen() == Release::V0_9 && id.is_string();
    let id_if_invalid = if echoes_id { id.clone() } else { json!("") };
    let Some(method) = request["method"].as_str().filter(|_| id.is_string() && params.is_object()) else {
        return send(&mut stream, &envelope(&id_if_invalid, Err("invalid_request")));
    };

    let mut state = shared.lock().unwrap();
    let answer = match (state.take_fault(&request).as_deref(), method) {
        (Some("hang"), _) => {
            drop(state);
            return stream.read(&mut [0]).ok().map(drop);
        }
        (Some("lose"), _) => Ok(json!({ "type": "ok" })),
        (Some(_), _) => Err("internal_error"),
        (_, "events.subscribe") => {
            drop(state);
            return stream_events(shared, stream, id, params);
        }
        (_, "server.stop") => {
            let _ = std::fs::remove_file(&state.socket);
            state.save_panes();
            state.terminals.clear();
            send(&mut stream, &envelope(id, Ok(json!({ "type": "ok" }))));
            std::process::exit(0)
        }
        (_, "server.live_handoff") => {
            state.model.hand_off();
            state.epoch += 1;
            listen(shared, &state);
            Ok(json!({ "type": "ok" }))
        }
        _ => state.answer(method, params),
    };
    state.run_hooks();
    drop(state);
    send(&mut stream, &envelope(if answer == Err("invalid_request") { &id_if_invalid } else { id }, answer))
}

fn send(stream: &mut UnixStream, line: &Value) -> Option<()> {
    stream.write_all(format!("{line}\n").as_bytes()).ok()
}

/// Another byte from the client, or its half-close, ends the stream.
fn stream_events(shared: &Shared, mut stream: UnixStream, id: &Value, params: &Value) -> Option<()> {
    let state = shared.lock().unwrap();
    let (epoch, mut subscriber) = (state.epoch, state.model.history.subscribe(params, state.model.release));
    drop(state);
    send(&mut stream, &envelope(id, Ok(json!({ "type": "subscription_started" }))))?;
    stream.set_read_timeout(Some(TICK)).ok()?;
    while stream.read(&mut [0]).is_err() {
        let state = Some(shared.lock().unwrap()).filter(|state| state.epoch == epoch)?;
        if state.model.history.has_outrun(&subscriber) {
            drop(state);
            return send(&mut stream, &envelope(id, Err("events_lost")));
        }
        let lines = state.model.history.tick(&mut subscriber);
        drop(state);
        lines.iter().try_for_each(|line| send(&mut stream, line))?;
    }
    None
}

impl State {
    fn now_ms(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    /// A fault has a `kind`, and applies to the next `times` requests whose text holds `matching`.
    fn take_fault(&mut self, request: &Value) -> Option<String> {
        if request["id"] == crate::world::REQUEST_ID {
            return None;
        }
        self.requests.push(request.clone());
        let applies = |fault: &&mut Value| {
            fault["times"] != 0 && request.to_string().contains(fault["matching"].as_str().unwrap())
        };
        let fault = self.faults.iter_mut().find(applies)?;
        fault["times"] = json!(fault["times"].as_u64()? - 1);
        fault["kind"].as_str().map(str::to_owned)
    }

    fn answer(&mut self, method: &str, params: &Value) -> Answer {
        let text = |name: &str| params[name].as_str().ok_or("invalid_request");
        let key = self.model.find(&params["pane_id"]);
        match method {
            "stand_in.fault" => self.faults.push(params.clone()),
            "stand_in.heal" => self.faults.clear(),
            "stand_in.hang_up" => self.epoch += 1,
            "stand_in.requests" => return Ok(json!(std::mem::take(&mut self.requests))),
            // 0.9 leaves it to the client to drop a notification, and so answers `shown` with toasts off.
            "notification.show" if self.model.release == Release::V0_9 => {
                return Ok(json!({ "type": "notification_show", "shown": true, "reason": "shown" }));
            }
            "notification.show" => {
                return Ok(json!({ "type": "notification_show", "shown": false, "reason": "disabled" }));
            }
            "plugin.pane.open" => return self.open_plugin_pane(params),
            "plugin.list" => return Ok(json!({ "type": "plugin_list", "plugins": plugins::registered() })),
            "plugin.action.invoke" => {
                let variables =
                    [self.variables.clone(), vec![("HERDR_PLUGIN_ACTION_ID", text("action_id")?.to_owned())]]
                        .concat();
                plugins::run("actions", |action| action["id"] == params["action_id"], &variables);
            }
            "server.reload_config" => {
                let (status, diagnostics) =
                    plugins::config_problem().map_or(("applied", vec![]), |(status, it)| (status, vec![it]));
                return Ok(json!({ "type": "config_reload", "status": status, "diagnostics": diagnostics }));
            }
            "workspace.create" => return self.create_workspace(params),
            "tab.create" => return Ok(self.open_pane("tab_created", text("workspace_id")?, text("cwd")?)),
            "worktree.list" => return panels::list_worktrees(params),
            "worktree.open" => return self.open_worktree(params),
            "worktree.create" => return self.create_worktree(params),
            "agent.prompt" => {
                let key = self.model.find(&params["target"])?;
                if self.model.pane(key).status() == "blocked" {
                    return Err("agent_blocked");
                }
                self.terminals.get_mut(&key).unwrap().send(&format!("\x1b[200~{}\x1b[201~", text("text")?));
                self.enters_due.push((key, Instant::now() + ENTER_AFTER));
            }
            "agent.start" => return self.start_agent(params),
            "pane.send_text" => self.terminals.get_mut(&key?).unwrap().send(text("text")?),
            "pane.read" => {
                return Ok(json!({ "type": "pane_read", "read": { "text": self.terminals[&key?].text() } }));
            }
            _ => {
                if method == "pane.process_info" {
                    self.model.pane_mut(key?).processes = self.terminals[&key?].process_info(&procs::all());
                } else if method == "pane.close" {
                    self.terminals.remove(&key?);
                }
                return self.model.answer(method, params, self.now_ms());
            }
        }
        Ok(json!({ "type": "ok" }))
    }

    fn tick(&mut self, table: &[procs::Proc]) {
        self.model.expire(self.now_ms());
        for (key, _) in self.enters_due.extract_if(.., |(_, at)| *at <= Instant::now()) {
            if let Some(terminal) = self.terminals.get_mut(&key) {
                terminal.send("\r");
            }
        }
        self.terminals.retain(|key, terminal| {
            let agent = terminal.foreground_of(table).find_map(agent_of);
            // From 0.9.4 Ctrl+Z keeps the agent.
            let is_kept = self.model.release == Release::V0_9
                && agent.is_none()
                && terminal.stopped_jobs(table).any(|job| agent_of(job).is_some());
            if !is_kept {
                self.model.detect(*key, agent.as_deref());
            }
            if terminal.is_at_prompt() {
                self.model.see_idle_shell(*key);
            }
            let exited = terminal.has_exited();
            if exited {
                self.model.remove(*key, "pane.exited");
            }
            !exited
        });
        self.run_hooks();
    }

    fn run_hooks(&mut self) {
        for (kind, data) in std::mem::take(&mut self.model.hookable) {
            let event = vec![
                ("HERDR_PLUGIN_EVENT", kind.to_owned()),
                ("HERDR_PLUGIN_EVENT_JSON", model::events::line(kind, data).to_string()),
            ];
            let variables = [self.variables.clone(), event].concat();
            thread::spawn(move || plugins::run("events", |hook| hook["on"] == kind, &variables));
        }
    }
}
