//! What we ask of Herdr, as a socket line and as arguments for its CLI.

use std::time::Duration;

use serde_json::{Map, Value as Json, json};

use crate::text::ShortText;
use crate::time::{Boot, Wall};
use crate::token::Patch;
use crate::wire::git::{BranchName, Revision};
use crate::wire::herdr::names::{GS_LABEL, PLUGIN_ID, REMARK_VARIABLE};
use crate::wire::herdr::pane::{PaneId, SessionRef};
use crate::wire::herdr::view::{self, View};
use crate::wire::json_line;
use crate::wire::launch::RestoreCommand;

/// Herdr stores a Pi session only for this source.
const NATIVE_SOURCE: &str = "herdr:pi";
const TRUST_SOURCE: &str = "plugin:herdr-gentle-shell:trust";
const NAME_SOURCE: &str = "plugin:herdr-gentle-shell:name";
const GS_SOURCE: &str = "plugin:herdr-gentle-shell:gs";

/// The states that can be reported; `done` is Herdr's to derive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeState {
    Idle,
    Working,
    Blocked,
    /// Herdr neither counts it as working nor announces it as a finish.
    Unknown,
}

/// Why a session is announced. Herdr ignores `reload`, so there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartSource {
    Startup,
    New,
    Resume,
    Fork,
}

/// Numbers for Herdr's `seq`, which drops a report that arrives after a newer one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sequence(pub u64);

impl Sequence {
    pub fn next_from(&mut self, floor: u64) -> u64 {
        self.0 = self.0.saturating_add(1).max(floor);
        self.0
    }

    /// Herdr's stock extension shares the native counter, and starts it at the wall clock in microseconds.
    pub fn next_native(&mut self, now: Wall) -> u64 {
        self.next_from(now.0.saturating_add(1).saturating_mul(1000))
    }

    /// Token reports count in boot time, which orders them across processes and clock steps.
    pub fn next_at(&mut self, now: Boot) -> u64 {
        self.next_from(now.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenReport {
    pub pane: PaneId,
    pub source: &'static str,
    pub patch: Patch,
    pub ttl: Duration,
    pub seq: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Ping,
    ListPanes,
    ListAgents,
    Snapshot,
    ListTabs,
    ListPlugins,
    GetPane(PaneId),
    GetAgent(PaneId),
    ProcessInfo(PaneId),
    ReadScreen(PaneId),
    Tokens(TokenReport),
    Announce {
        pane: PaneId,
        session: SessionRef,
        source: StartSource,
        seq: u64,
    },
    /// Always names the session: a state without one erases the binding.
    State {
        pane: PaneId,
        session: SessionRef,
        state: NativeState,
        message: Option<String>,
        seq: u64,
    },
    /// Herdr before 0.9.2 ignores the command. Later ones refuse the whole report unless the session is bound.
    RestoreWith {
        pane: PaneId,
        session: SessionRef,
        command: RestoreCommand,
        seq: u64,
    },
    /// Herdr takes a state under its Pi source only with a session, and at the trust prompt there is none.
    ShowTrustPrompt(PaneId),
    HideTrustPrompt(PaneId),
    /// Has Herdr run one of the plugin's actions, outside whatever sandbox we are in.
    RunAction(&'static str),
    /// Herdr shows it only while the pane's agent is a Pi.
    ShowName {
        pane: PaneId,
        name: ShortText,
        ttl: Duration,
    },
    HideName(PaneId),
    AskView,
    SetView(View),
    ShowGs {
        pane: PaneId,
        ttl: Duration,
    },
    HideGs(PaneId),
    ClaimGs(PaneId),
    /// `pane.release_agent` would also erase a Pi detected beneath the label.
    ReleaseGs(PaneId),
    /// `agent.focus` does not move the screen on some versions.
    Focus(PaneId),
    ReloadConfig,
    Notify(String),
    Toast {
        title: String,
        body: String,
        is_pressing: bool,
    },
    /// With the id of one of the plugin's panes.
    OpenBoard(&'static str),
    /// The same, in a tab that does not take the focus.
    OpenTab(&'static str),
    OpenRemark(String),
    ListWorktrees {
        cwd: String,
    },
    OpenWorktree {
        repository: String,
        path: String,
    },
    /// Herdr would reuse a branch that exists, and then ignore `base`.
    CreateWorktree {
        repository: String,
        branch: BranchName,
        base: Revision,
    },
    ClosePane(PaneId),
    CreateWorkspace {
        cwd: String,
    },
    CreateTab {
        workspace: String,
        cwd: String,
    },
    StartPi {
        pane: PaneId,
        name: String,
        args: Vec<String>,
        timeout: Duration,
    },
    /// Types the line at the pane's shell, and presses Enter.
    TypeLine {
        pane: PaneId,
        line: String,
    },
    TypeKey {
        pane: PaneId,
        key: String,
    },
    NameAgent {
        pane: PaneId,
        name: String,
    },
    /// Herdr pastes the text into the agent's editor, and presses Enter 300 ms after it has answered.
    Prompt {
        pane: PaneId,
        text: String,
    },
}

impl Request {
    pub fn line(&self) -> Vec<u8> {
        let (method, params) = self.call();
        json_line(&json!({ "id": "gentle", "method": method, "params": params }))
    }

    pub fn method(&self) -> &'static str {
        self.call().0
    }

    /// Whether a second copy may be sent while the first is still on its way: it is a small read, or
    /// Herdr drops whichever copy comes later by its `seq`.
    pub fn may_be_doubled(&self) -> bool {
        matches!(self, Self::GetPane(_) | Self::ProcessInfo(_) | Self::ReadScreen(_) | Self::Tokens(_))
    }

    pub fn is_slow(&self) -> bool {
        matches!(
            self,
            Self::ReloadConfig
                | Self::ListWorktrees { .. }
                | Self::OpenWorktree { .. }
                | Self::CreateWorktree { .. }
                | Self::ClosePane(_)
                | Self::OpenTab(_)
                | Self::CreateWorkspace { .. }
                | Self::CreateTab { .. }
                | Self::StartPi { .. }
                | Self::Prompt { .. }
        )
    }

    /// The same request for the `herdr` command, where running it a second time does no harm.
    pub fn cli_args(&self) -> Option<Vec<String>> {
        let words = |words: &[&str]| Some(words.iter().map(|word| (*word).to_owned()).collect());
        match self {
            Self::ListPanes => words(&["pane", "list"]),
            Self::ListAgents => words(&["agent", "list"]),
            Self::Snapshot => words(&["api", "snapshot"]),
            Self::ListPlugins => words(&["plugin", "list", "--json"]),
            Self::GetPane(pane) => words(&["pane", "get", pane.as_str()]),
            Self::ProcessInfo(pane) => words(&["pane", "process-info", "--pane", pane.as_str()]),
            Self::Tokens(TokenReport { pane, .. })
            | Self::Announce { pane, .. }
            | Self::State { pane, .. }
            | Self::ShowName { pane, .. }
            | Self::HideName(pane)
            | Self::ShowGs { pane, .. }
            | Self::HideGs(pane)
            | Self::ClaimGs(pane) => {
                let (method, params) = self.call();
                let mut args: Vec<String> = method.split('.').map(|word| word.replace('_', "-")).collect();
                args.push(pane.to_string());
                args.extend(params.as_object()?.iter().flat_map(|(name, value)| cli_flags(name, value)));
                Some(args)
            }
            _ => None,
        }
    }

    fn call(&self) -> (&'static str, Json) {
        match self {
            Self::Ping => ("ping", json!({})),
            Self::ListPanes => ("pane.list", json!({})),
            Self::ListAgents => ("agent.list", json!({})),
            Self::Snapshot => ("session.snapshot", json!({})),
            Self::ListTabs => ("tab.list", json!({})),
            Self::ListPlugins => ("plugin.list", json!({})),
            Self::GetPane(pane) => ("pane.get", json!({ "pane_id": pane })),
            Self::GetAgent(pane) => ("agent.get", json!({ "target": pane })),
            Self::ProcessInfo(pane) => ("pane.process_info", json!({ "pane_id": pane })),
            Self::ReadScreen(pane) => ("pane.read", json!({ "pane_id": pane, "source": "visible" })),
            Self::ShowTrustPrompt(pane) => (
                "pane.report_agent",
                json!({ "pane_id": pane, "source": TRUST_SOURCE, "agent": "pi", "state": "blocked" }),
            ),
            Self::HideTrustPrompt(pane) => {
                ("pane.clear_agent_authority", json!({ "pane_id": pane, "source": TRUST_SOURCE }))
            }
            Self::RunAction(action) => {
                ("plugin.action.invoke", json!({ "plugin_id": PLUGIN_ID, "action_id": action }))
            }
            Self::Tokens(TokenReport { pane, source, patch, ttl, seq }) => {
                let tokens: Map<_, _> =
                    patch.iter().map(|(name, value)| ((*name).into(), json!(value))).collect();
                let params = json!({ "pane_id": pane, "source": source, "tokens": tokens, "ttl_ms": ms(*ttl), "seq": seq });
                ("pane.report_metadata", params)
            }
            Self::Announce { pane, session, source, seq } => {
                let mut params = native_params(pane, session, *seq);
                params["session_start_source"] = json!(match source {
                    StartSource::Startup => "startup",
                    StartSource::New => "new",
                    StartSource::Resume => "resume",
                    StartSource::Fork => "fork",
                });
                ("pane.report_agent_session", params)
            }
            Self::State { pane, session, state, message, seq } => {
                let mut params = native_params(pane, session, *seq);
                params["state"] = json!(match state {
                    NativeState::Idle => "idle",
                    NativeState::Working => "working",
                    NativeState::Blocked => "blocked",
                    NativeState::Unknown => "unknown",
                });
                if let Some(message) = message {
                    params["message"] = json!(message);
                }
                ("pane.report_agent", params)
            }
            Self::RestoreWith { pane, session, command, seq } => {
                let mut params = native_params(pane, session, *seq);
                params["session_start_source"] = json!("resume");
                params["resume_argv"] = json!(command.words());
                ("pane.report_agent_session", params)
            }
            Self::ShowName { pane, name, ttl } => (
                "pane.report_metadata",
                json!({ "pane_id": pane, "source": NAME_SOURCE, "agent": "pi", "display_agent": name, "ttl_ms": ms(*ttl) }),
            ),
            Self::HideName(pane) => (
                "pane.report_metadata",
                json!({ "pane_id": pane, "source": NAME_SOURCE, "clear_display_agent": true }),
            ),
            Self::AskView => view::ask(),
            Self::SetView(wanted) => view::set(*wanted),
            Self::ShowGs { pane, ttl } => (
                "pane.report_metadata",
                json!({ "pane_id": pane, "source": GS_SOURCE, "display_agent": GS_LABEL, "ttl_ms": ms(*ttl) }),
            ),
            Self::HideGs(pane) => (
                "pane.report_metadata",
                json!({ "pane_id": pane, "source": GS_SOURCE, "clear_display_agent": true }),
            ),
            Self::ClaimGs(pane) => (
                "pane.report_agent",
                json!({ "pane_id": pane, "source": GS_SOURCE, "agent": GS_LABEL, "state": "idle" }),
            ),
            Self::ReleaseGs(pane) => {
                ("pane.clear_agent_authority", json!({ "pane_id": pane, "source": GS_SOURCE }))
            }
            Self::Focus(pane) => ("pane.focus", json!({ "pane_id": pane })),
            Self::ReloadConfig => ("server.reload_config", json!({})),
            Self::Notify(title) => ("notification.show", json!({ "title": title })),
            Self::Toast { title, body, is_pressing } => {
                let sound = if *is_pressing { "request" } else { "done" };
                ("notification.show", json!({ "title": title, "body": body, "sound": sound }))
            }
            Self::OpenBoard(entrypoint) => popup(entrypoint, &json!({})),
            Self::OpenTab(entrypoint) => (
                "plugin.pane.open",
                json!({ "plugin_id": PLUGIN_ID, "entrypoint": entrypoint, "focus": false }),
            ),
            Self::OpenRemark(remark) => popup("remark", &json!({ REMARK_VARIABLE: remark })),
            Self::ListWorktrees { cwd } => ("worktree.list", json!({ "cwd": cwd })),
            Self::OpenWorktree { repository, path } => {
                ("worktree.open", json!({ "cwd": repository, "path": path, "focus": false }))
            }
            Self::CreateWorktree { repository, branch, base } => (
                "worktree.create",
                json!({ "cwd": repository, "branch": branch.as_str(), "base": base.as_str(), "focus": false }),
            ),
            Self::ClosePane(pane) => ("pane.close", json!({ "pane_id": pane })),
            Self::CreateWorkspace { cwd } => ("workspace.create", json!({ "cwd": cwd, "focus": false })),
            Self::CreateTab { workspace, cwd } => {
                ("tab.create", json!({ "workspace_id": workspace, "cwd": cwd, "focus": false }))
            }
            Self::TypeLine { pane, line } => {
                ("pane.send_text", json!({ "pane_id": pane, "text": format!("{line}\r") }))
            }
            Self::TypeKey { pane, key } => ("pane.send_text", json!({ "pane_id": pane, "text": key })),
            Self::NameAgent { pane, name } => ("agent.rename", json!({ "target": pane, "name": name })),
            Self::Prompt { pane, text } => ("agent.prompt", json!({ "target": pane, "text": text })),
            Self::StartPi { pane, name, args, timeout } => (
                "agent.start",
                json!({ "pane_id": pane, "name": name, "kind": "pi", "args": args, "timeout_ms": ms(*timeout) }),
            ),
        }
    }
}

fn ms(span: Duration) -> u64 {
    span.as_millis().try_into().unwrap_or(u64::MAX)
}

fn native_params(pane: &PaneId, session: &SessionRef, seq: u64) -> Json {
    let field = match session {
        SessionRef::Path(_) => "agent_session_path",
        SessionRef::Id(_) => "agent_session_id",
    };
    json!({ "pane_id": pane, "source": NATIVE_SOURCE, "agent": "pi", "seq": seq, field: session.value() })
}

fn popup(entrypoint: &str, variables: &Json) -> (&'static str, Json) {
    (
        "plugin.pane.open",
        json!({ "plugin_id": PLUGIN_ID, "entrypoint": entrypoint, "focus": true, "env": variables }),
    )
}

/// The CLI's flags are the socket's parameter names. It takes `--flag value`, never `--flag=value`.
fn cli_flags(name: &str, value: &Json) -> Vec<String> {
    let flag = format!("--{}", name.replace('_', "-"));
    match value {
        _ if name == "pane_id" => Vec::new(),
        Json::Object(tokens) => tokens
            .iter()
            .flat_map(|(token, value)| match value.as_str() {
                Some(text) => ["--token".to_owned(), format!("{token}={text}")],
                None => ["--clear-token".to_owned(), token.clone()],
            })
            .collect(),
        Json::Bool(_) => vec![flag],
        Json::String(text) => vec![flag, text.clone()],
        number => vec![flag, number.to_string()],
    }
}
