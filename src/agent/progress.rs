//! What an agent is doing, and whether it seems to be stuck.

use std::time::Duration;

use crate::agent::agent::Agent;
use crate::stored::detail::{QUIET_AFTER, WORK_STANDS_FOR, Work};
use crate::text::ShortText;
use crate::time::Wall;
use crate::token::cell;

/// The token in which Gentle Shell and others say what a pane is working on.
pub const SUMMARY_TOKEN: &str = "summary";

impl Agent {
    pub fn summary(&self) -> Option<ShortText> {
        ShortText::new(self.pane.tokens.get(SUMMARY_TOKEN)?)
    }

    /// An interrupted session does nothing, whatever the file that it left behind says.
    pub fn work(&self, now: Wall) -> Option<&Work> {
        if self.is_interrupted() { None } else { self.detail.as_ref()?.work_at(now) }
    }

    /// How long until it goes quiet or its work is no longer believed, if its file is not written again.
    pub fn work_changes_in(&self, now: Wall) -> Option<Duration> {
        let work = self.work(now)?;
        if !work.is_open() {
            return None;
        }
        let stale_at = self.detail.as_ref()?.written_at + WORK_STANDS_FOR + Duration::from_millis(1);
        let quiet_at = work.alive_at.map(|alive_at| alive_at + QUIET_AFTER);
        [Some(stale_at), quiet_at].into_iter().flatten().filter(|at| *at > now).min().map(|at| at.since(now))
    }
}

/// Such as `<1m`, `12m` or `3h`.
pub fn span_text(span: Duration) -> String {
    cell::age(span).unwrap_or_else(|| "<1m".to_owned())
}
