//! What `trace` prints: why one pane's row reads as it does.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::agent::Agent;
use crate::agent::target::{Target, TargetError};
use crate::inbox::Pending;
use crate::output::whois::INTERRUPTED;
use crate::stored::changes::Gap;
use crate::stored::ledger::Interruption;
use crate::stored::preferences::Words;
use crate::time::Wall;
use crate::token::cell::{AgentState, State};
use crate::token::{FreshTokens, PANE_SLOTS, Role, SessionHash};
use crate::wire::herdr::{HerdrError, NativeStatus, Pane, PaneId};

/// Whether anything is drawing the sidebar's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sidebar {
    SwitchedOff,
    NoDaemon,
    Running,
}

/// The explanation of one row. Scripts rely on the order of the fields up to `snapshot_at`.
#[derive(Debug, Serialize)]
pub struct Trace<'a> {
    ok: bool,
    pane_id: &'a PaneId,
    workspace_id: &'a str,
    workspace: &'a str,
    agent: Option<&'a str>,
    agent_status: NativeStatus,
    display: Option<AgentState>,
    label: Option<String>,
    roles: &'a [Role],
    count: Option<u64>,
    owned: bool,
    freshness: Freshness,
    session_hash: Option<SessionHash>,
    interruption: Option<&'a Interruption>,
    snapshot_at: Wall,
    since: Option<Wall>,
    age: String,
    why: &'a str,
    /// The word that Herdr holds now.
    drawn: Option<&'a str>,
    /// Why `drawn` is not the word that the row should have.
    not_drawn_because: Option<&'a str>,
    dropped: Vec<DroppedToken>,
    slots: Slots,
    /// Each reason why `+N -N` may be too low.
    changes_incomplete: Vec<IncompleteChanges>,
    /// The state that the board shows, which follows the inbox.
    board: Option<AgentState>,
    board_differs_because: Option<&'static str>,
}

#[derive(Debug, Serialize)]
struct IncompleteChanges {
    cause: Gap,
    detail: &'static str,
}

#[derive(Debug, Serialize)]
struct Freshness {
    work: bool,
    orchestrating: bool,
    ask: bool,
    review: bool,
    principal: bool,
    pending: bool,
    done: bool,
    error: bool,
    changes: bool,
}

#[derive(Debug, Serialize)]
struct DroppedToken {
    reason: String,
    token: &'static str,
}

#[derive(Debug, Serialize)]
struct Slots {
    by_others: usize,
    limit: usize,
    used: usize,
}

/// What is printed instead of a [`Trace`] when there is no pane to explain. `ok` is always false.
#[derive(Debug, Serialize)]
pub struct TraceFailure<'a> {
    detail: String,
    error: &'static str,
    ok: bool,
    /// The target as it was typed.
    pane_id: &'a str,
}

impl<'a> TraceFailure<'a> {
    pub fn no_survey(target: &'a Target, cause: &HerdrError) -> TraceFailure<'a> {
        let pane_id = target.as_str();
        TraceFailure { detail: cause.to_string(), error: "snapshot_unavailable", ok: false, pane_id }
    }

    pub fn no_such_pane(target: &'a Target, cause: &TargetError) -> TraceFailure<'a> {
        let error = match cause {
            TargetError::NotFound(_) => "pane_not_found",
            TargetError::Ambiguous(..) => "ambiguous_name",
        };
        TraceFailure { detail: cause.to_string(), error, ok: false, pane_id: target.as_str() }
    }
}

impl<'a> Trace<'a> {
    pub fn new(
        agent: &'a Agent,
        pane: &'a Pane,
        sidebar: Sidebar,
        words: Words,
        gaps: &BTreeSet<Gap>,
        now: Wall,
    ) -> Trace<'a> {
        let fresh = &agent.local.assessment.fresh;
        let row = agent.local.assessment.row.as_ref();
        let (display, label) = match row {
            Some(row) => (Some(AgentState::In(row.state)), Some(row.label_in(words))),
            None if agent.is_interrupted() => (agent.state, Some(INTERRUPTED.to_owned())),
            None => (None, None),
        };
        let drawn = State::ALL.into_iter().find_map(|state| pane.tokens.get(state.family().title));
        let is_drawn = drawn == agent.local.row.as_ref().map(|row| row.label.as_str());
        Trace {
            ok: true,
            pane_id: &pane.pane_id,
            workspace_id: &pane.workspace_id,
            workspace: &agent.workspace,
            agent: pane.agent.as_deref(),
            agent_status: pane.agent_status,
            display,
            label,
            roles: &agent.roles,
            count: fresh.work,
            owned: row.is_some() || pane.is_pi(),
            freshness: freshness(fresh),
            session_hash: agent.local.assessment.session,
            interruption: agent.local.crash.as_ref(),
            snapshot_at: now,
            since: agent.since,
            age: agent.age_text(now),
            why: why(agent),
            drawn,
            not_drawn_because: if is_drawn { None } else { Some(why_not_drawn(pane, sidebar)) },
            dropped: dropped(fresh),
            slots: Slots {
                by_others: pane.tokens.slots_of_others(),
                limit: PANE_SLOTS,
                used: pane.tokens.slots_used(),
            },
            changes_incomplete: gaps
                .iter()
                .map(|gap| IncompleteChanges { cause: *gap, detail: gap.explain() })
                .collect(),
            board: agent.state,
            board_differs_because: why_board_differs(agent),
        }
    }
}

fn why(agent: &Agent) -> &'static str {
    match &agent.local.assessment.row {
        Some(row) => row.rule.explanation(),
        None if agent.is_interrupted() => "its Pi went away in the middle of its work",
        None if agent.is_pi() => {
            "Herdr says that this Pi works, but our extension is not reporting from it; type /reload in it"
        }
        None => "no Pi runs in this pane, so it gets no row from us",
    }
}

/// `None` if the board and the sidebar's row say the same.
fn why_board_differs(agent: &Agent) -> Option<&'static str> {
    if agent.state == agent.local.assessment.row.as_ref().map(|row| AgentState::In(row.state)) {
        let is_read = agent.local.assessment.shows(State::Done) && agent.need().is_none();
        return is_read.then_some("the finish has been read, and the row keeps `done` for its own time");
    }
    let state = agent.state?;
    Some(match agent.item.map(|item| item.pending).filter(|pending| pending.state() == state) {
        Some(Pending::Finish) => {
            "the inbox holds a finish until you press a key in that Pi, move the focus onto it or dismiss it"
        }
        Some(Pending::Failure(_)) => {
            "the inbox holds a failure until that session runs again or you dismiss it"
        }
        Some(Pending::Interruption) => {
            "the inbox holds an interruption until that session runs again or you dismiss it"
        }
        None => "the board shows Herdr's own state where we know no more",
    })
}

fn why_not_drawn(pane: &Pane, sidebar: Sidebar) -> &'static str {
    match sidebar {
        Sidebar::SwitchedOff => "the sidebar is switched off",
        Sidebar::NoDaemon => "the daemon is not running",
        Sidebar::Running if pane.tokens.slots_used() >= PANE_SLOTS => {
            "other plugins have used up the 32 values that Herdr keeps for a pane"
        }
        Sidebar::Running => "the daemon has not caught up yet",
    }
}

fn freshness(fresh: &FreshTokens) -> Freshness {
    Freshness {
        work: fresh.work.is_some(),
        orchestrating: fresh.orchestrating,
        ask: fresh.ask.is_some(),
        review: fresh.review.is_some(),
        principal: fresh.principal,
        pending: fresh.pending.is_some(),
        done: fresh.done.is_some(),
        error: fresh.error.is_some(),
        changes: fresh.changes.is_some(),
    }
}

fn dropped(fresh: &FreshTokens) -> Vec<DroppedToken> {
    let dropped = fresh.dropped.iter();
    dropped.map(|(token, reason)| DroppedToken { reason: reason.to_string(), token: token.name() }).collect()
}
