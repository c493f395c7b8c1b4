//! What the producer tells the extension: one JSON object a line.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Notice {
    Hello {
        protocol: u32,
        version: &'static str,
    },
    /// `state` covers the first `lines` lines of input; the extension can forget those.
    Checkpoint {
        lines: u64,
        state: String,
    },
    /// Asks for new session entries, Gentle Shell's lists and a `host` fact.
    Probe,
}
