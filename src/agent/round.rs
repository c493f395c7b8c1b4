//! `next` and `back`: a round of the panes that need the user, and the pane where it began.

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::time::Wall;
use crate::wire::herdr::{Pane, PaneId, Place};

/// A pane and the time at which its state began, so that a new question there counts as unvisited.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Visit(PaneId, Option<Wall>);

impl Visit {
    fn of(agent: &Agent) -> Visit {
        Visit(agent.pane_id.clone(), agent.since)
    }
}

/// The presses of `next` since the user last chose a pane by hand, as `gentle-round.json` stores them.
/// Every agent that needs the user is visited once before any is visited again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// Where `back` returns to.
    origin: Option<Place>,
    /// Where `next` or a jump last went. The round goes on for as long as the user is still there.
    last: Option<Place>,
    visited: Vec<Visit>,
}

/// What a press of `next` does.
#[derive(Debug)]
pub enum Step<'a> {
    Go(&'a Agent),
    /// The focused pane is the only one that needs the user.
    AlreadyThere,
    NothingWaiting,
}

impl Round {
    /// `agents` must be in order of need.
    pub fn next<'a>(&mut self, agents: &'a [Agent], panes: &[Pane]) -> Step<'a> {
        let to_visit = agents.iter().filter(|agent| agent.calls());
        let (focused, others): (Vec<&Agent>, Vec<&Agent>) = to_visit.partition(|agent| agent.focused);
        let Some(&first) = others.first() else {
            return if focused.is_empty() { Step::NothingWaiting } else { Step::AlreadyThere };
        };
        self.begin_unless_going_on(panes);
        self.visited.retain(|visit| others.iter().any(|agent| Visit::of(agent) == *visit));
        let unvisited = others.iter().copied().find(|agent| !self.visited.contains(&Visit::of(agent)));
        let target = match unvisited {
            Some(target) => {
                self.visited.extend(focused.into_iter().map(Visit::of));
                target
            }
            // Every pane has been visited, so start again from the top.
            None => {
                self.visited.clear();
                first
            }
        };
        self.last = Some(target.place());
        Step::Go(target)
    }

    /// The user has chosen `target` on the board. A jump to where the focus is changes nothing.
    pub fn jump(&mut self, target: &PaneId, panes: &[Pane]) {
        if let Some(target) = panes.iter().find(|pane| pane.pane_id == *target && !pane.focused) {
            self.begin_unless_going_on(panes);
            self.last = Some(Place::of(target));
        }
    }

    pub fn has_begun(&self) -> bool {
        self.origin.is_some()
    }

    /// The pane where the round began, unless it has closed.
    pub fn origin<'a>(&self, panes: &'a [Pane]) -> Option<&'a Pane> {
        self.origin.as_ref()?.find(panes)
    }

    fn begin_unless_going_on(&mut self, panes: &[Pane]) {
        let last = self.last.as_ref().and_then(|last| last.find(panes));
        if !last.is_some_and(|pane| pane.focused) {
            let origin = panes.iter().find(|pane| pane.focused).map(Place::of);
            *self = Round { origin, ..Round::default() };
        }
    }
}
