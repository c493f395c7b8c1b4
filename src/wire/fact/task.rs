//! Work beside the main agent: a task is what one delegate does, and a job is a command.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::time::Wall;
use crate::token::{Label, Role};
use crate::wire::fact::values::IdHash;

/// What one source says of a task at one moment. Its names are safe to show.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "TaskLine")]
pub struct Task {
    pub id: IdHash,
    pub agent: Option<DelegateName>,
    /// Only a label that the caller gave: Gentle Shell's default one is prompt text.
    pub label: Option<Label>,
    pub status: TaskStatus,
    pub mode: Option<Mode>,
    pub started_at: Option<Wall>,
    /// Any number that changes while the delegate gets on with its work.
    pub progress: Option<u64>,
}

impl Task {
    pub fn unnamed(id: IdHash, status: TaskStatus) -> Task {
        Task { id, agent: None, label: None, status, mode: None, started_at: None, progress: None }
    }
}

#[derive(Deserialize)]
struct TaskLine {
    id: String,
    agent: Option<String>,
    explicit_label: Option<String>,
    #[serde(default)]
    status: TaskStatus,
    mode: Option<Mode>,
    started_at: Option<Wall>,
    progress: Option<u64>,
}

impl From<TaskLine> for Task {
    fn from(line: TaskLine) -> Task {
        Task {
            id: IdHash::of(&line.id),
            agent: line.agent.as_deref().and_then(DelegateName::parse),
            label: line.explicit_label.as_deref().and_then(Label::salvage),
            status: line.status,
            mode: line.mode,
            started_at: line.started_at,
            progress: line.progress,
        }
    }
}

/// A delegate's agent, in the two forms that may be shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DelegateName {
    pub role: Option<Role>,
    pub name: Option<Label>,
}

impl DelegateName {
    /// `None` for a blank name.
    pub fn parse(name: &str) -> Option<DelegateName> {
        if name.trim().is_empty() {
            return None;
        }
        Some(DelegateName { role: Role::of_agent(name), name: Label::salvage(name) })
    }
}

/// Whether the principal waits for a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[serde(rename = "task")]
    Blocking,
    Background,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Queued,
    Running,
    /// The delegate has opened a dialog.
    Waiting,
    Completed,
    Cancelled,
    Failed,
    TimedOut,
    #[default]
    #[serde(other)]
    Unknown,
}

impl TaskStatus {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut)
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Cancelled | Self::Failed | Self::TimedOut)
    }
}

/// Which of Gentle Shell's messages carried a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum MessageKind {
    #[serde(rename = "gentle-agents.result", alias = "gentle-agents.stale-notice")]
    TaskEnded,
    /// The message names a task, and says nothing new of its status.
    #[serde(other)]
    Other,
}

/// A command that runs on in the background.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "JobLine")]
pub struct Job {
    /// Gentle Shell may give none.
    pub id: Option<IdHash>,
    pub is_running: bool,
}

#[derive(Deserialize)]
struct JobLine {
    id: Option<String>,
    status: Option<IgnoredAny>,
}

impl From<JobLine> for Job {
    /// Gentle Shell gives a job a status only once it has ended.
    fn from(line: JobLine) -> Job {
        Job { id: line.id.as_deref().map(IdHash::of), is_running: line.status.is_none() }
    }
}
