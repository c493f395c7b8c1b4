//! Clearing what a stopped daemon has left on the panes.

use std::time::Duration;

use crate::daemon::names::may_show_name;
use crate::daemon::writer::SOURCE;
use crate::row::{Clear, Rewrite, RowTokens};
use crate::time::Boot;
use crate::wire::herdr::{GS_LABEL, Pane, Request, Sequence, TokenReport};

/// A report must name a lifetime even if it only clears.
const TTL: Duration = Duration::from_secs(1);

/// Which panes lose their row. Every pane loses its `gs` label, and only our own names are cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    /// An agent's row and name stay for the next daemon.
    PanesWithoutAgent,
    AllPanes,
}

impl Sweep {
    pub fn requests(self, now: Boot, pane: &Pane, sequence: &mut Sequence) -> Vec<Request> {
        let id = &pane.pane_id;
        let is_claimed = pane.agent.as_deref() == Some(GS_LABEL);
        let mut requests = Vec::new();
        if is_claimed {
            requests.push(Request::ReleaseGs(id.clone()));
        }
        if pane.display_agent.as_deref() == Some(GS_LABEL) {
            requests.push(Request::HideGs(id.clone()));
        }
        if self == Sweep::AllPanes && may_show_name(pane) {
            requests.push(Request::HideName(id.clone()));
        }
        if self == Sweep::AllPanes || is_claimed || pane.agent.is_none() {
            for patch in RowTokens::default().reports(&pane.tokens, Rewrite::Changed, Clear::Held) {
                let seq = sequence.next_at(now);
                let report = TokenReport { pane: id.clone(), source: SOURCE, patch, ttl: TTL, seq };
                requests.push(Request::Tokens(report));
            }
        }
        requests
    }
}
