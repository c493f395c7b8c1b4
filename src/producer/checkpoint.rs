//! What a producer leaves with the extension, for a replacement or for the next session's producer.

use serde::{Deserialize, Serialize};

use crate::producer::handover::Handover;
use crate::producer::publish::phone::Phone;
use crate::producer::session::Session;
use crate::time::ClockWatch;
use crate::wire::from_json_text;

#[derive(Serialize)]
pub struct Saving<'a> {
    #[serde(flatten)]
    pub handover: &'a Handover,
    pub session: &'a Session,
    pub phone: &'a Phone,
    pub clock: ClockWatch,
    /// The last entry of the record.
    pub position: u64,
}

#[derive(Deserialize)]
pub struct Saved {
    pub session: Session,
    pub phone: Phone,
    pub clock: ClockWatch,
    pub position: u64,
}

impl Saving<'_> {
    pub fn text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl Saved {
    /// `None` for another build's checkpoint; the producer then starts afresh.
    pub fn parse(text: &str) -> Option<Saved> {
        from_json_text(text).ok()
    }
}
