//! What counts as a change for a command that watches the agents.

use std::cmp::Ordering;

use crate::agent::evidence::SUMMARY_TOKEN;
use crate::agent::survey::Survey;
use crate::row::{Assessment, Background, shown_behind};
use crate::time::Wall;
use crate::token::SessionHash;
use crate::wire::herdr::{Event, Pane, Place};

/// How much a watcher needs to hear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WatchFilter {
    Everything,
    /// The producers of these sessions write each change down, so Herdr need only say when panes come and go.
    Sessions(Vec<SessionHash>),
}

impl WatchFilter {
    pub fn and(self, other: WatchFilter) -> WatchFilter {
        match (self, other) {
            (WatchFilter::Sessions(own), WatchFilter::Sessions(others)) => {
                WatchFilter::Sessions([own, others].concat())
            }
            _ => WatchFilter::Everything,
        }
    }

    pub fn minds_event(&self, event: &Event) -> bool {
        *self == WatchFilter::Everything
            || matches!(event, Event::Subscribed | Event::Roster(_) | Event::Regrouped)
    }

    pub fn minds_records_of(&self, session: SessionHash) -> bool {
        match self {
            WatchFilter::Everything => true,
            WatchFilter::Sessions(sessions) => sessions.contains(&session),
        }
    }
}

impl Survey {
    /// Whether an event's record of a pane says something new. Renewed tokens do not, and nor does a
    /// record that is older than the survey's.
    pub fn is_outdated_by(&self, pane: &Pane, now: Wall) -> bool {
        let Some(known) = self.herdr.panes.iter().find(|known| Place::of(known).has_terminal_of(pane)) else {
            return false;
        };
        match pane.revision.cmp(&known.revision) {
            Ordering::Less => false,
            // Herdr announces an agent's new name with no new revision, and leaves the name out.
            Ordering::Equal => true,
            Ordering::Greater => gist(pane, now) != gist(known, self.read_at.unwrap_or(now)),
        }
    }
}

/// All that is shown of a pane's tokens.
fn gist(pane: &Pane, at: Wall) -> impl PartialEq {
    let Assessment { row, fresh, .. } = Assessment::of(pane, Background::default(), at);
    let label = row.map(|row| row.label);
    (label, fresh.ask, fresh.roles, fresh.changes, shown_behind(&pane.tokens), pane.tokens.get(SUMMARY_TOKEN))
}
