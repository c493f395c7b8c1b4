//! What `log` prints: the recent changes of state, and which of them still need the user.

use serde::Serialize;

use crate::attention::agent::Agent;
use crate::stored::activity::Change;
use crate::stored::timeline::AgentState;
use crate::text::{ShortText, columns, fit};
use crate::time::Wall;
use crate::token::cell::{self, State};
use crate::wire::herdr::PaneId;

const MAX_NAME_COLUMNS: usize = 24;

/// The logged changes, the oldest first.
#[derive(Debug, Serialize)]
pub struct Log<'a> {
    changes: Vec<Line<'a>>,
}

/// One change. An agent that is still there goes by the name and workspace that it has now.
#[derive(Debug, Serialize)]
struct Line<'a> {
    at: Wall,
    cause: Option<&'a ShortText>,
    display: AgentState,
    name: Option<&'a ShortText>,
    pane_id: &'a PaneId,
    /// This is the agent's latest change, and the agent needs the user.
    waiting: bool,
    workspace: Option<&'a str>,
}

impl<'a> Log<'a> {
    pub fn new(changes: &'a [Change], agents: &'a [Agent]) -> Log<'a> {
        let mut lines = Vec::new();
        for (index, change) in changes.iter().enumerate() {
            let agent = agents.iter().find(|agent| is_about(change, agent));
            let waiting = agent.filter(|agent| {
                agent.need().is_some() && !changes[index + 1..].iter().any(|later| is_about(later, agent))
            });
            lines.push(Line {
                at: change.at,
                cause: change.cause.as_ref().or_else(|| waiting?.cause()),
                display: change.state,
                name: agent.and_then(|agent| agent.name.as_ref()).or(change.name.as_ref()),
                pane_id: agent.map_or(&change.pane, |agent| &agent.pane.pane_id),
                waiting: waiting.is_some(),
                workspace: match agent {
                    Some(agent) => Some(&agent.workspace),
                    None => change.project.as_ref().map(ShortText::as_str),
                },
            });
        }
        Log { changes: lines }
    }

    pub fn table(&self, now: Wall) -> Vec<String> {
        if self.changes.is_empty() {
            return vec!["Nothing has happened yet.".to_owned()];
        }
        let mut rows = vec![["AGO", "PANE", "WORKSPACE", "NAME", "WHAT"].map(str::to_owned)];
        rows.extend(self.changes.iter().map(|line| line.cells(now)));
        let widest = |column: usize| rows.iter().map(|row| columns(&row[column])).max().unwrap_or(0);
        let widths = [0, 1, 2, 3].map(|column| widest(column).min(MAX_NAME_COLUMNS));
        let joined = |[padded @ .., what]: &[String; 5]| {
            let cells: String =
                padded.iter().zip(widths).map(|(cell, width)| fit(cell, width) + "  ").collect();
            cells + what
        };
        rows.iter().map(joined).collect()
    }
}

impl Line<'_> {
    fn cells(&self, now: Wall) -> [String; 5] {
        let mut what = verb(self.display).to_owned();
        if let Some(cause) = self.cause {
            what += &format!(": {}", cause.as_str());
        }
        if self.waiting {
            what += " (waiting for you)";
        }
        [
            cell::age(now.since(self.at)).unwrap_or_else(|| "<1m".to_owned()),
            self.pane_id.to_string(),
            self.workspace.unwrap_or("-").to_owned(),
            self.name.map_or("-", ShortText::as_str).to_owned(),
            what,
        ]
    }
}

/// A pane can move, and its id can be given to another, so the session decides where there is one.
fn is_about(change: &Change, agent: &Agent) -> bool {
    let session = agent.assessment.session.or(agent.item.as_ref().map(|item| item.session));
    match change.session {
        Some(logged) => session == Some(logged),
        None => change.pane == agent.pane.pane_id,
    }
}

fn verb(state: AgentState) -> &'static str {
    match state {
        AgentState::Interrupted => "was interrupted",
        AgentState::In(State::Ask) => "asked",
        AgentState::In(State::Error) => "failed",
        AgentState::In(State::Done) => "finished",
        AgentState::In(State::Idle) => "stopped",
        AgentState::In(_) => "began work",
    }
}
