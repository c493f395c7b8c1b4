//! How `log` prints its changes.

use serde::{Deserialize, Serialize};

use crate::stored::record::RunId;
use crate::stored::timeline::AgentState;
use crate::text::{ShortText, columns, fit};
use crate::time::{Wall, span_text};
use crate::token::cell::State;
use crate::wire::cause::Cause;
use crate::wire::herdr::PaneId;
use crate::wire::server::ServerName;

const MAX_NAME_COLUMNS: usize = 24;

/// One change. Scripts read it, so a field may be added but never renamed or removed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    pub at: Wall,
    pub cause: Option<Cause>,
    pub display: AgentState,
    pub name: Option<ShortText>,
    pub pane_id: PaneId,
    pub run: Option<RunId>,
    pub server: Option<ServerName>,
    /// The agent needs the user for this very change.
    pub waiting: bool,
    pub workspace: Option<String>,
}

pub fn table(rows: &[Row], now: Wall) -> Vec<String> {
    let mut lines = vec![["AGO", "PANE", "WORKSPACE", "NAME", "WHAT"].map(str::to_owned)];
    lines.extend(rows.iter().map(|row| row.cells(now)));
    let widest = |column: usize| lines.iter().map(|line| columns(&line[column])).max().unwrap_or(0);
    // A pane, with its server, is a target, and so is never cut.
    let widths = [widest(0), widest(1), widest(2).min(MAX_NAME_COLUMNS), widest(3).min(MAX_NAME_COLUMNS)];
    let joined = |[padded @ .., what]: &[String; 5]| {
        let cells: String = padded.iter().zip(widths).map(|(cell, width)| fit(cell, width) + "  ").collect();
        cells + what
    };
    lines.iter().map(joined).collect()
}

impl Row {
    fn cells(&self, now: Wall) -> [String; 5] {
        let mut what = verb(self.display).to_owned();
        if let Some(cause) = self.cause {
            what += &format!(": {cause}");
        }
        if self.waiting {
            what += " (waiting for you)";
        }
        let server = self.server.as_ref().map(|server| format!("{server}/")).unwrap_or_default();
        [
            span_text(now.since(self.at)),
            format!("{server}{}", self.pane_id),
            self.workspace.as_deref().unwrap_or("-").to_owned(),
            self.name.as_ref().map_or("-", ShortText::as_str).to_owned(),
            what,
        ]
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
