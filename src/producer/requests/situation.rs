//! What the channel's requests go by.

use crate::producer::session::changes::Changes;
use crate::stored::record::Record;
use crate::time::Boot;
use crate::wire::launch::Launch;

#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub now: Boot,
    pub record: &'a Record,
    pub changes: &'a Changes,
    /// The principal itself is at work.
    pub is_running: bool,
    pub is_compacting: bool,
    /// Delegates or jobs hold the finish back.
    pub has_background: bool,
    /// How many of the extension's lines all of this takes into account.
    pub lines_read: u64,
    /// Where and how this Pi was started.
    pub folder: &'a str,
    pub launch: Option<&'a Launch>,
}

impl Situation<'_> {
    pub fn asks(&self) -> bool {
        self.record.latest().question.is_some()
    }

    /// Whether a prompt would get a run of its own.
    pub fn is_free(&self) -> bool {
        let latest = self.record.latest();
        !latest.is_open() && latest.input.is_none() && !self.is_compacting
    }

    /// Pi loses a prompt that comes during a compaction outside a run.
    pub fn can_be_steered(&self) -> bool {
        !self.asks() && !self.is_compacting
    }
}
