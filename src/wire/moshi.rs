//! Envelopes for Moshi's local daemon, which relays them to the user's phone.

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::text::{self, ShortText};
use crate::time::Wall;
use crate::token::{Label, ShortId};
use crate::wire::cause::Cause;
use crate::wire::fact::Host;
use crate::wire::json_line;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// Introduces the session. It has no category, so it rings nothing.
    Carrier,
    Question {
        id: ShortId,
        tool: Option<Label>,
    },
    Answered {
        id: ShortId,
    },
    Finished {
        task: Option<Label>,
    },
    Failed {
        cause: Option<Cause>,
    },
    Closed,
}

/// What Pi says of the session, kept current.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub session_id: String,
    pub cwd: String,
    pub model_name: String,
    pub transcript_path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_remaining: Option<u8>,
    /// Moshi has no field for it, so it goes into the titles and the texts.
    #[serde(skip)]
    pub name: Option<ShortText>,
}

impl Subject {
    /// Keeps what it knew of any part that Pi does not say.
    pub fn describe(&mut self, host: &Host) {
        if let Some(model) = &host.model {
            self.model_name = text::plain(model, 128);
        }
        if let Some(used) = host.context_percent {
            self.context_remaining = Some((100.0 - used).round().clamp(1.0, 100.0) as u8);
        }
    }
}

/// Where the session runs, so that the phone can open that terminal. Unknown parts are empty.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Terminal {
    pub terminal_kind: &'static str,
    pub tmux_session: String,
    pub tmux_window: String,
    pub tmux_pane: String,
    pub tmux_socket: String,
    pub zellij_session: String,
    pub zellij_pane: String,
    pub herdr_session: String,
    pub herdr_pane: String,
    pub herdr_workspace_id: String,
    pub herdr_tab_id: String,
}

impl Terminal {
    pub const TMUX_FORMAT: &str = "#S\t#I";

    /// Takes tmux's answer to [`Terminal::TMUX_FORMAT`].
    pub fn learn_from_tmux(&mut self, output: &[u8]) {
        if let Some((session, window)) = String::from_utf8_lossy(output).split_once('\t') {
            self.terminal_kind = "tmux";
            self.tmux_session = text::plain(session, 256);
            self.tmux_window = text::plain(window, 16);
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    source: &'static str,
    project_name: &'a str,
    requested_at: String,
    #[serde(flatten)]
    subject: &'a Subject,
    #[serde(flatten)]
    terminal: &'a Terminal,
    #[serde(flatten)]
    event: Json,
}

impl Message {
    pub fn line(&self, subject: &Subject, terminal: &Terminal, now: Wall) -> Vec<u8> {
        // The folder, not the multiplexer's session: one session holds many projects.
        let folder = text::plain(text::last_part(&subject.cwd).unwrap_or_default(), 64);
        let project = if folder.is_empty() { "Gentle" } else { &folder };
        let who = match &subject.name {
            Some(name) => format!("{} in {project}", name.as_str()),
            None => project.to_owned(),
        };
        json_line(&Envelope {
            kind: if *self == Self::Closed { "session.closed" } else { "session.update" },
            source: "pi",
            project_name: project,
            requested_at: now.iso(),
            subject,
            terminal,
            event: self.event(&who),
        })
    }

    fn event(&self, who: &str) -> Json {
        match self {
            Self::Carrier => json!({ "eventName": "SessionStart" }),
            Self::Question { id, tool } => {
                let mut event = json!({
                    "eventName": "PermissionRequest",
                    "category": "approval_required",
                    "phase": "waitingForApproval",
                    "actionId": id,
                    "title": format!("Gentle ask: {who}"),
                    "subtitle": "Answer in terminal",
                    "message": format!("{who} has a question and is waiting for your answer. Return to Pi to respond."),
                });
                if let Some(tool) = tool {
                    event["toolName"] = json!(tool);
                }
                event
            }
            Self::Answered { id } => json!({
                "eventName": "PermissionResolved",
                "category": "session_started",
                "actionId": id,
                "title": format!("Gentle answered: {who}"),
            }),
            Self::Finished { task } => json!({
                "eventName": "AgentEnd",
                "category": "task_complete",
                "title": format!("Gentle finished: {who}"),
                "message": match task {
                    Some(task) => format!("{who} finished — {}. Return to Pi for what’s next.", task.as_str()),
                    None => format!("{who} finished and is waiting for your next instruction."),
                },
            }),
            // Moshi has no category for a failure, and this is the one that rings for the end of a run.
            Self::Failed { cause } => json!({
                "eventName": "AgentEnd",
                "category": "task_complete",
                "title": format!("Gentle failed: {who}"),
                "message": match cause {
                    Some(cause) => format!("{who} stopped on an error ({cause}). Return to Pi to see it."),
                    None => format!("{who} stopped on an error. Return to Pi to see it."),
                },
            }),
            Self::Closed => {
                json!({ "eventName": "SessionEnd", "category": "session_ended", "title": "Pi session ended" })
            }
        }
    }
}

/// Reads `moshi-hook status --json`. `None` if that is not what the output is.
pub fn parse_paired(output: &[u8]) -> Option<bool> {
    let status: serde_json::Map<String, Json> = serde_json::from_slice(output).ok()?;
    Some(status.get("paired") == Some(&Json::Bool(true)))
}
