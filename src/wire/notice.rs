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
    /// Asks for a reply and nothing else.
    Knock {
        id: u64,
    },
    /// Declined if the extension has written more than `lines` lines, since Pi may then no longer be free.
    Prompt {
        id: u64,
        text: String,
        lines: u64,
    },
    /// The answer is looked for from the entry `leaf`, or else from the session's end.
    Read {
        id: u64,
        leaf: Option<String>,
        max_chars: usize,
        with_paths: bool,
    },
    /// Declined unless that dialog has the keyboard.
    Key {
        id: u64,
        dialog: u64,
        key: String,
    },
}

impl Notice {
    /// Whether a later one of its kind says all that it did.
    pub fn is_replaceable(&self) -> bool {
        matches!(self, Notice::Hello { .. } | Notice::Checkpoint { .. } | Notice::Probe)
    }
}
