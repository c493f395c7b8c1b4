//! What the channel's requests go by.

use crate::producer::session::changes::Changes;
use crate::stored::record::Record;
use crate::time::Boot;

#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub now: Boot,
    pub record: &'a Record,
    pub changes: &'a Changes,
    pub is_compacting: bool,
    /// How many of the extension's lines all of this takes into account.
    pub lines_read: u64,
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
}
