//! What `open` prints. Scripts and the extension read the JSON, so a field may be added but never
//! renamed or removed.

use serde::Serialize;

use crate::opener::names::{AgentName, Session};
use crate::opener::outcome::SessionOutcome;
use crate::opener::panel::{ChosenPane, Folder, FolderKind};
use crate::text::harmless;
use crate::wait::Remark;
use crate::wire::herdr::PaneId;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Worktree,
    Primary,
    Generic,
    /// A linked worktree that Herdr would not open as one.
    Normal,
}

/// The first line, printed once Pi is ready.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    outcome: &'static str,
    path: String,
    kind: Kind,
    branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<String>,
    pub pane_id: PaneId,
    workspace_id: String,
    session_id: String,
    resumed: bool,
    agent_name: String,
}

impl Opened {
    pub fn new(folder: Folder, chosen: ChosenPane, session: &Session, name: &AgentName) -> Opened {
        let resumed = matches!(session, Session::Resumed(_));
        let kind = match folder.kind {
            FolderKind::Worktree { .. } if chosen.fallback.is_some() => Kind::Normal,
            FolderKind::Worktree { .. } => Kind::Worktree,
            FolderKind::Primary => Kind::Primary,
            FolderKind::Generic => Kind::Generic,
        };
        Opened {
            outcome: if resumed { "resumed" } else { "opened" },
            path: folder.path,
            kind,
            branch: folder.branch,
            fallback: chosen.fallback,
            pane_id: chosen.pane.pane_id,
            workspace_id: chosen.pane.workspace_id,
            session_id: session.id().as_str().to_owned(),
            resumed,
            agent_name: name.as_str().to_owned(),
        }
    }

    /// The same for people, with a line for each field that has a value.
    pub fn text(&self) -> String {
        let fields = [
            ("outcome", self.outcome),
            ("path", &self.path),
            ("panel", if self.kind == Kind::Worktree { "worktree" } else { "normal" }),
            ("fallback", self.fallback.as_deref().unwrap_or_default()),
            ("branch", self.branch.as_deref().unwrap_or_default()),
            ("session", &self.session_id),
            ("workspace", &self.workspace_id),
            ("pane", self.pane_id.as_str()),
            ("agent", &self.agent_name),
        ];
        let filled = fields.into_iter().filter(|(_, value)| !value.is_empty());
        filled.map(|(label, value)| format!("{label}: {}", harmless(value))).collect::<Vec<_>>().join("\n")
    }
}

/// A line between the first and the last. Only `--follow` prints these, because a reader of `--wait` takes
/// the second line for the outcome.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Noticed {
    pub notice: Remark,
    pub pane_id: PaneId,
}

impl Noticed {
    pub fn text(&self) -> String {
        match self.notice {
            Remark::Ask => format!("Pi asks something in pane {}.", self.pane_id),
            Remark::NotStarted => format!("Pi has not begun any work in pane {} yet.", self.pane_id),
        }
    }
}

/// The last line, printed with `--wait` once the session has an outcome.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ended {
    pub outcome: SessionOutcome,
    /// The pane's id now, which differs from the first line's if the pane has moved.
    pub pane_id: PaneId,
    pub seen_working: bool,
}

impl Ended {
    pub fn text(&self) -> String {
        format!("result: {}", self.outcome.word())
    }
}
