//! `gentle-activity.jsonl`: a line for each change in the state of an agent that has no record. The daemon
//! appends to it.

use serde::{Deserialize, Serialize};

use crate::stored::timeline::Period;
use crate::stored::versioned;
use crate::text::ShortText;
use crate::time::Wall;
use crate::token::SessionHash;
use crate::token::cell::{AgentState, State};
use crate::wire::cause::Cause;
use crate::wire::herdr::PaneId;

/// About 600 changes. At this size the file is merged into the older one, which keeps [`worth_keeping`].
pub const ROTATE_AT_BYTES: u64 = 128 << 10;
const LATEST_KEPT: usize = 600;
const AGENTS_KEPT: usize = 512;

/// An agent has entered a state. All kinds of work count as one, `working`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub at: Wall,
    pub pane: PaneId,
    pub session: Option<SessionHash>,
    pub state: AgentState,
    pub name: Option<ShortText>,
    pub project: Option<ShortText>,
    pub cause: Option<Cause>,
}

/// A line that cannot be read, such as one that a full disk has cut short, costs only itself.
pub fn parse(bytes: &[u8]) -> Vec<Change> {
    bytes.split(|byte| *byte == b'\n').filter_map(|line| versioned::parse(line).ok()).collect()
}

pub fn format(changes: &[Change]) -> Vec<u8> {
    changes.iter().flat_map(versioned::format).collect()
}

/// The latest changes, and each agent's last one, so that one busy agent does not push the others out.
pub fn worth_keeping(changes: Vec<Change>) -> Vec<Change> {
    let mut agents: Vec<(PaneId, Option<SessionHash>)> = Vec::new();
    let mut kept = Vec::new();
    for (age, change) in changes.into_iter().rev().enumerate() {
        let agent = (change.pane.clone(), change.session);
        let is_its_last = agents.len() < AGENTS_KEPT && !agents.contains(&agent);
        if is_its_last {
            agents.push(agent);
        }
        if is_its_last || age < LATEST_KEPT {
            kept.push(change);
        }
    }
    kept.reverse();
    kept
}

/// The state to log, if going from one period to the next is a change.
pub fn news_between(before: Option<&Period>, after: &Period) -> Option<AgentState> {
    let state = logged(after.state);
    let earlier = before.map(|before| logged(before.state));
    let is_news = match state {
        AgentState::In(State::Working) => earlier != Some(state),
        AgentState::In(State::Idle) => {
            let is_same_session = before.is_some_and(|before| before.session == after.session);
            is_same_session && matches!(earlier, Some(AgentState::In(State::Working | State::Ask)))
        }
        _ => earlier != Some(state) || before.is_some_and(|before| before.since != after.since),
    };
    is_news.then_some(state)
}

/// The log counts all kinds of work as one.
fn logged(state: AgentState) -> AgentState {
    match state {
        AgentState::In(state) if state.is_work() => AgentState::In(State::Working),
        other => other,
    }
}
