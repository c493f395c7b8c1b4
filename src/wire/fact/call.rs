//! A tool call. This is the only place that knows the names of Gentle Shell's tools.

use serde::Deserialize;

use crate::text::ShortText;
use crate::token::Label;
use crate::wire::fact::task::{DelegateName, Mode};
use crate::wire::fact::values::IdHash;

/// A tool call that has begun, reduced to what it means for the row.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "CallLine")]
pub struct Call {
    pub id: IdHash,
    /// Made by a script inside another tool.
    pub nested: bool,
    pub tool: Option<ShortText>,
    pub purpose: Purpose,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    /// The call puts a question to the user. The label is the tool's name.
    Ask(Option<Label>),
    Review,
    Launch(LaunchRequest),
    /// The call cancels this task.
    Cancel(IdHash),
    Other,
}

/// What the model asked for when it launched a delegate.
#[derive(Clone, Debug, PartialEq)]
pub struct LaunchRequest {
    pub agent: Option<DelegateName>,
    pub label: Option<Label>,
    pub mode: Option<Mode>,
    /// The earlier task that this launch continues.
    pub resumes: Option<IdHash>,
}

#[derive(Deserialize)]
struct CallLine {
    id: String,
    tool: String,
    #[serde(default)]
    nested: bool,
    agent: Option<String>,
    label: Option<String>,
    mode: Option<Mode>,
    task_id: Option<String>,
    #[serde(default)]
    acknowledged: bool,
    #[serde(default)]
    correction: bool,
}

impl From<CallLine> for Call {
    fn from(line: CallLine) -> Call {
        Call {
            id: IdHash::of(&line.id),
            nested: line.nested,
            tool: ShortText::new(&line.tool),
            purpose: line.purpose(),
        }
    }
}

impl CallLine {
    fn purpose(&self) -> Purpose {
        let task = self.task_id.as_deref().map(IdHash::of);
        // Only a capture that the caller has acknowledged runs the reviewers.
        let runs_reviewers = self.acknowledged && !self.correction;
        match self.tool.as_str() {
            "ask_user_question" | "ask_user_choice" => Purpose::Ask(Label::salvage(&self.tool)),
            "gentle_review_capture" | "gentle_review_capture_group" if runs_reviewers => Purpose::Review,
            "subagent_run" => self.launch(None),
            "subagent_continue" => self.launch(task),
            "subagent_cancel" => task.map_or(Purpose::Other, Purpose::Cancel),
            _ => Purpose::Other,
        }
    }

    fn launch(&self, resumes: Option<IdHash>) -> Purpose {
        Purpose::Launch(LaunchRequest {
            agent: self.agent.as_deref().and_then(DelegateName::parse),
            label: self.label.as_deref().and_then(Label::salvage),
            mode: self.mode,
            resumes,
        })
    }
}
