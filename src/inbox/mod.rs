//! The inbox: what each session has left for the user, until the user has dealt with it.
//!
//! Nobody keeps it. It follows from each producer's record and the user's marks, and the daemon and every
//! command work it out with `Agent::of`. Only the daemon sees the focus, and it writes a mark for that.
//! `files.rs` finds a pane's record, `by_record.rs` reads it, and `by_tokens.rs` stands in where there is none.

pub mod by_record;
pub mod by_tokens;
pub mod files;

use serde::{Deserialize, Serialize};

pub use crate::inbox::files::{Files, KeptRecord, PaneFiles, RecordFilter};
use crate::row::reduce::{DoneWord, reduce};
use crate::row::{Assessment, Row, Rule};
use crate::stored::preferences::{DoneLasts, Preferences};
use crate::token::FreshTokens;
use crate::token::cell::{AgentState, State};
use crate::wire::cause::Cause;

/// What a session at rest has left. The next run takes its place, and a question only covers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub pending: Pending,
    pub is_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pending {
    Failure(Option<Cause>),
    Interruption,
    Finish,
}

impl Pending {
    pub fn state(self) -> AgentState {
        match self {
            Pending::Failure(_) => AgentState::In(State::Error),
            Pending::Interruption => AgentState::Interrupted,
            Pending::Finish => AgentState::In(State::Done),
        }
    }
}

/// A failure stays on the row until it is dismissed, even if its producer has forgotten it. With `--done kept`, the
/// row says `done` for as long as the finish is unread.
pub fn follow_inbox(assessment: &mut Assessment, item: Option<Item>, done: DoneLasts) {
    let (Some(item), Some(row)) = (item, &assessment.row) else { return };
    let is_failure = matches!(item.pending, Pending::Failure(_));
    let keeps_finish = item.pending == Pending::Finish && done == DoneLasts::Kept;
    let row = if is_failure && item.is_read && row.state == State::Error {
        let rest = FreshTokens { error: None, ..assessment.fresh.clone() };
        let row = reduce(&rest, assessment.native, DoneWord::Dismissed);
        if row.state == State::Idle { plain(State::Idle, Rule::FailureDismissed) } else { row }
    } else if is_failure && !item.is_read && row.state == State::Idle {
        plain(State::Error, Rule::FailureKept)
    } else if keeps_finish && !row.state.is_unfinished() {
        if item.is_read { plain(State::Idle, Rule::FinishSeen) } else { plain(State::Done, Rule::Kept) }
    } else {
        return;
    };
    assessment.state = Some(row.state);
    assessment.row = Some(row);
}

/// The row as the sidebar shows it. With `--done kept` it has two more words, which borrow the cells of other states.
pub fn finished_row(row: &Row, item: Option<Item>, is_quiet: bool, preferences: Preferences) -> Row {
    let is_kept = preferences.done == DoneLasts::Kept;
    let is_interrupted = item == Some(Item { pending: Pending::Interruption, is_read: false });
    if is_kept && is_interrupted && row.state == State::Idle {
        Row { state: State::Error, label: "interrupted".to_owned(), rule: Rule::Kept }
    } else if is_kept && is_quiet && row.state.is_work() {
        Row { label: "quiet".to_owned(), ..*row }
    } else {
        Row { label: row.label_in(preferences.words), ..*row }
    }
}

fn plain(state: State, rule: Rule) -> Row {
    Row { state, label: state.word().to_owned(), rule }
}
