//! What `open` prints, and its words for how a wait ends.

use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::opener::names::{AgentName, Session};
use crate::opener::panel::{ChosenPane, Folder, FolderKind};
use crate::stored::record::RecordId;
use crate::text::harmless;
use crate::wait::{Remark, SitsThrough, Verdict, WaitOptions, WaitState, Wanted};
use crate::wire::cause::Cause;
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
    /// A target to which no other session answers. A Pi that keeps no record has none.
    pub record_id: Option<RecordId>,
    resumed: bool,
    agent_name: String,
}

impl Opened {
    pub fn new(folder: Folder, chosen: ChosenPane, session: &Session, name: &AgentName) -> Opened {
        let resumed = matches!(session, Session::Resumed(_));
        let kind = match folder.kind {
            FolderKind::Worktree if chosen.fallback.is_some() => Kind::Normal,
            FolderKind::Worktree => Kind::Worktree,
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
            record_id: None,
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
    pub cause: Option<Cause>,
    #[serde(flatten)]
    pub answer: Option<Answer>,
}

/// A lead's model reads each answer whole, and Pi's own tools stop at this size too.
const MAX_ANSWER_BYTES: usize = 50 << 10;

/// What a delegate that has finished gives its lead.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Answer {
    Text { answer: String, cut: bool },
    Unreadable { error: String },
}

impl Answer {
    pub fn of(text: &str) -> Answer {
        let kept = &text[..text.floor_char_boundary(MAX_ANSWER_BYTES)];
        Answer::Text { answer: kept.to_owned(), cut: kept.len() < text.len() }
    }
}

impl Ended {
    pub fn text(&self) -> String {
        format!("result: {}", self.outcome.word())
    }
}

/// The times that a user can set with variables.
#[derive(Clone, Copy, Debug)]
pub struct WatchTimes {
    /// How often to look even though nothing has announced a change.
    pub interval: Option<Duration>,
    /// How long a session may sit idle before it counts as never started.
    pub grace: Duration,
    /// How long until the wait times out.
    pub limit: Duration,
}

impl Default for WatchTimes {
    fn default() -> WatchTimes {
        WatchTimes { interval: None, grace: Duration::from_secs(60), limit: Duration::from_secs(4 * 3600) }
    }
}

impl WatchTimes {
    /// A resumed session brings its earlier runs along, and those are not what was asked about.
    pub fn wait_options(self, sits_through: SitsThrough, is_resumed: bool) -> WaitOptions {
        WaitOptions {
            wanted: if is_resumed { Wanted::Unended } else { Wanted::Current },
            until: Vec::new(),
            timeout: Some(self.limit),
            begins_within: self.grace,
            sits_through,
        }
    }
}

/// How an opened session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionOutcome {
    Finished,
    Failed,
    NeverStarted,
    /// The session's Pi quit or died, its pane closed, or another session took its place.
    Vanished,
    TimedOut,
    /// Only the wait for a delegate ends in these two ways.
    Aborted,
    TakenOver,
}

impl SessionOutcome {
    pub fn of(verdict: Verdict, seen_working: bool) -> SessionOutcome {
        match verdict {
            Verdict::Reached(WaitState::Done) => Self::Finished,
            Verdict::Reached(WaitState::Failed) => Self::Failed,
            Verdict::Reached(WaitState::Idle) if seen_working => Self::Aborted,
            Verdict::Reached(WaitState::Idle) => Self::NeverStarted,
            Verdict::TakenOver => Self::TakenOver,
            Verdict::Reached(WaitState::Interrupted | WaitState::Gone) | Verdict::Unknown => Self::Vanished,
            Verdict::Reached(WaitState::Prompted | WaitState::Working | WaitState::Ask)
            | Verdict::TimedOut => Self::TimedOut,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Failed => "failed",
            Self::NeverStarted => "never-started",
            Self::Vanished => "vanished",
            Self::TimedOut => "timed-out",
            Self::Aborted => "aborted",
            Self::TakenOver => "taken-over",
        }
    }
}

impl Serialize for SessionOutcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}
