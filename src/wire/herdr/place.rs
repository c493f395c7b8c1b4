//! Finding a pane again later. A move keeps its terminal's id, and a restart or a handoff keeps its own.

use serde::{Deserialize, Serialize};

use crate::wire::empty_as_none;
use crate::wire::herdr::pane::{Pane, PaneId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub pane: PaneId,
    /// `None` if Herdr did not name it.
    #[serde(with = "empty_as_none")]
    pub terminal: Option<String>,
}

/// How well a pane fits a place, the weaker first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Id,
    Terminal,
}

impl Place {
    pub fn of(pane: &Pane) -> Place {
        Place { pane: pane.pane_id.clone(), terminal: pane.terminal_id.clone() }
    }

    pub fn fit(&self, other: &Place) -> Option<Fit> {
        self.fit_parts(&other.pane, other.terminal.as_deref())
    }

    pub fn fit_of(&self, pane: &Pane) -> Option<Fit> {
        self.fit_parts(&pane.pane_id, pane.terminal_id.as_deref())
    }

    pub fn has_terminal_of(&self, pane: &Pane) -> bool {
        self.fit_of(pane) == Some(Fit::Terminal)
    }

    /// The pane that is at this place now.
    pub fn find<'a>(&self, panes: &'a [Pane]) -> Option<&'a Pane> {
        best(panes, |pane| self.fit_of(pane))
    }

    /// Of things that each have a place, the one that is `pane`'s.
    pub fn pick<'a, T>(things: &'a [T], pane: &Pane, place: impl Fn(&T) -> Option<&Place>) -> Option<&'a T> {
        best(things, |thing| place(thing)?.fit_of(pane))
    }

    fn fit_parts(&self, pane: &PaneId, terminal: Option<&str>) -> Option<Fit> {
        if terminal.is_some() && terminal == self.terminal.as_deref() {
            Some(Fit::Terminal)
        } else if *pane == self.pane {
            Some(Fit::Id)
        } else {
            None
        }
    }
}

fn best<T>(things: &[T], fit: impl Fn(&T) -> Option<Fit>) -> Option<&T> {
    let fitting = things.iter().filter_map(|thing| Some((fit(thing)?, thing)));
    fitting.max_by_key(|(fit, _)| *fit).map(|(_, thing)| thing)
}
