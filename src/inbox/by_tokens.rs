//! What an agent with no record has left: whatever its pane says now. That is the case for other kinds of
//! agent, for a Pi without our extension, and for a state folder that cannot be written.

use crate::inbox::{Item, Pending};
use crate::row::{Assessment, Rule};
use crate::stored::ledger::Interruption;
use crate::stored::mark::{Mark, PaneState, Subject};
use crate::token::cell::{AgentState, State};
use crate::wire::cause::Cause;

/// `None` for a pane with no agent and no record of one.
pub fn pane_state(assessment: &Assessment, crash: Option<&Interruption>) -> Option<PaneState> {
    let Some(state) = assessment.state else {
        let crash = crash?;
        // A failure is still that failure when its Pi has been killed.
        let has_failed = crash.observed_display == State::Error;
        let state = if has_failed { AgentState::In(State::Error) } else { AgentState::Interrupted };
        return Some(PaneState { state, session: crash.session_hash, episode: Some(crash.interrupted_at.0) });
    };
    let has_left_the_row = assessment.row.as_ref().is_some_and(|row| row.rule == Rule::FinishSeen);
    let state = if has_left_the_row { State::Done } else { state };
    let episode = assessment.fresh.done.map(|expiry| expiry.0);
    Some(PaneState { state: AgentState::In(state), session: assessment.session, episode })
}

/// `Some(is_read)` if the mark still holds.
pub fn marked(pane_state: &PaneState, mark: Option<&Mark>) -> Option<bool> {
    let mark = mark?;
    matches!(&mark.subject, Subject::Pane { state: earlier, .. } if earlier.goes_on_as(pane_state))
        .then_some(mark.is_read)
}

pub fn item(pane_state: &PaneState, marked: Option<bool>, cause: Option<Cause>) -> Option<Item> {
    let pending = match pane_state.state {
        AgentState::Interrupted => Pending::Interruption,
        AgentState::In(State::Error) => Pending::Failure(cause),
        AgentState::In(State::Done) => Pending::Finish,
        AgentState::In(State::Idle) if marked.is_some() => Pending::Finish,
        AgentState::In(_) => return None,
    };
    Some(Item { pending, is_read: marked == Some(true) })
}
