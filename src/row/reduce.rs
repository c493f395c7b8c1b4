//! Which word wins. [`reduce`] tries the rules in order, and the first that applies decides.

use crate::stored::preferences::Words;
use crate::token::cell::State;
use crate::token::{FreshTokens, Role};
use crate::wire::herdr::NativeStatus;

/// The rule that decided a row. The first that applies wins, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Error,
    Ask,
    Review,
    NativeBlocked,
    Done,
    BlockingRole,
    Principal,
    Role,
    /// Something is unfinished that has no word of its own, such as a job.
    Unfinished,
    Count,
    FinishSeen,
    /// The inbox applies this and the next, in `inbox/mod.rs`.
    FailureDismissed,
    FailureKept,
    Kept,
    Nothing,
}

impl Rule {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Error => "the last run failed (gentle_error_v1)",
            Self::Ask => "a question is open (gentle_ask_v1)",
            Self::Review => "a review is running (gentle_review_v1)",
            Self::NativeBlocked => "Herdr's own state for the pane is blocked",
            Self::Done => "the run has finished, and no work is open (gentle_done_v1)",
            Self::BlockingRole => "the main agent is waiting for this delegate (gentle_pending_v1)",
            Self::Principal => "the main agent is working (gentle_principal_v1)",
            Self::Role => "the main agent is idle, and this is its oldest running delegate (gentle_roles_v1)",
            Self::Unfinished => "a job or a queued delegate is unfinished (gentle_orchestrating_v1)",
            Self::Count => "delegates that have no usable name are running (gentle_work_v1)",
            Self::FinishSeen => "the finish has been seen",
            Self::FailureKept => {
                "the last run failed before this Pi was restarted, and that has not been dismissed"
            }
            Self::FailureDismissed => "the last run failed, and you have dismissed that",
            Self::Kept => "the inbox holds an unread finish, and `--done kept` is set",
            Self::Nothing => "this Pi has not reported that anything is going on",
        }
    }
}

/// Whether a fresh `gentle_done_v1` may still be shown. `daemon/history.rs` decides that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoneWord {
    Shown,
    /// The user has seen it for long enough.
    Dismissed,
}

/// The one word of a pane's row, and the rule that chose it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub state: State,
    /// The word, with the number of delegates where that is above one.
    pub label: String,
    pub rule: Rule,
}

impl Row {
    /// The label with its state's word in `words`. A delegate's own name, and the count, stay.
    pub fn label_in(&self, words: Words) -> String {
        match self.label.strip_prefix(self.state.word()) {
            Some(count) if count.is_empty() || count.starts_with(' ') => {
                format!("{}{count}", words.of(self.state))
            }
            _ => self.label.clone(),
        }
    }
}

/// Herdr's native `done` is never used: it also follows an abort or `/new`, and has no cap.
pub fn reduce(fresh: &FreshTokens, native: NativeStatus, finish: DoneWord) -> Row {
    let count = fresh.work.unwrap_or(0);
    let counted = |word: &str| if count > 1 { format!("{word} ({count})") } else { word.to_owned() };
    let plain = |state: State, rule| Row { state, label: state.word().to_owned(), rule };
    let delegate = |role: &Role, rule| Row { state: role.state(), label: counted(role.as_str()), rule };
    let settled = fresh.work == Some(0) && fresh.roles.is_empty() && !fresh.orchestrating && !fresh.principal;
    let finished = settled && fresh.done.is_some();

    if fresh.error.is_some() {
        plain(State::Error, Rule::Error)
    } else if fresh.ask.is_some() {
        plain(State::Ask, Rule::Ask)
    } else if fresh.review.is_some() {
        let reviewer = fresh.roles.iter().find(|role| role.state() == State::Review);
        reviewer.map_or_else(|| plain(State::Review, Rule::Review), |role| delegate(role, Rule::Review))
    } else if native == NativeStatus::Blocked {
        plain(State::Ask, Rule::NativeBlocked)
    } else if finished && finish == DoneWord::Shown {
        plain(State::Done, Rule::Done)
    } else if let Some(role) = &fresh.pending {
        delegate(role, Rule::BlockingRole)
    } else if fresh.principal {
        plain(State::Orchestrating, Rule::Principal)
    } else if let Some(role) = fresh.roles.first() {
        delegate(role, Rule::Role)
    } else if fresh.orchestrating {
        plain(State::Orchestrating, Rule::Unfinished)
    } else if count > 0 {
        plain(State::Orchestrating, Rule::Count)
    } else {
        plain(State::Idle, if finished { Rule::FinishSeen } else { Rule::Nothing })
    }
}
