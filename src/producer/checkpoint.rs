//! What a producer leaves with the extension, so that a replacement can carry on.

use serde::{Deserialize, Serialize};

use super::phone::Phone;
use super::session::Session;
use crate::time::ClockWatch;

/// More than the reports that can follow a checkpoint before the next one.
const SEQ_MARGIN: u64 = 1000;

#[derive(Serialize)]
pub struct Saving<'a> {
    pub seq: u64,
    pub session: &'a Session,
    pub phone: &'a Phone,
    pub clock: ClockWatch,
}

#[derive(Deserialize)]
pub struct Saved {
    pub session: Session,
    pub phone: Phone,
    pub clock: ClockWatch,
}

impl Saving<'_> {
    pub fn text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl Saved {
    /// `None` for another build's checkpoint; the producer then starts afresh.
    pub fn parse(text: &str) -> Option<Saved> {
        serde_json::from_str(text).ok()
    }
}

/// Herdr keeps the native `seq` for as long as the Pi process lives. If the clock has been set
/// back, only the previous producer's number gets a report through.
pub fn seq_floor(text: &str) -> Option<u64> {
    #[derive(Deserialize)]
    struct Seq {
        seq: u64,
    }
    serde_json::from_str(text).ok().map(|Seq { seq }| seq.saturating_add(SEQ_MARGIN))
}
