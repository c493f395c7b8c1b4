//! What the producer tells the extension: one JSON object a line.

use serde::Serialize;

use crate::wire::fact::AnswerId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToExtension {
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
        steers: bool,
        expands: bool,
    },
    /// Declined unless Pi has a template, a skill or an extension's command of this name.
    FindCommand {
        id: u64,
        name: String,
    },
    /// With no `answer` it is for the session's last, which depends on whether the work has finished.
    Read {
        id: u64,
        answer: Option<AnswerId>,
        has_finished: bool,
        max_chars: usize,
        with_paths: bool,
        /// With this, the answer is rendered as Pi would show it.
        width: Option<usize>,
    },
    /// Asks for the dialog that has the keyboard.
    Dialog {
        id: u64,
        max_chars: usize,
    },
    /// Declined unless that dialog has the keyboard. The reply is that of `Dialog`, after the key.
    Key {
        id: u64,
        dialog: u64,
        key: String,
        max_chars: usize,
    },
    Abort {
        id: u64,
    },
    /// Unless it is forced, it is declined if Pi is busy or has a draft. The reply's text names the session.
    Quit {
        id: u64,
        is_forced: bool,
    },
}

impl ToExtension {
    /// The caller that it is for. Of the others, a later one of a kind says all that an earlier one did.
    pub fn caller(&self) -> Option<u64> {
        match *self {
            ToExtension::Hello { .. } | ToExtension::Checkpoint { .. } | ToExtension::Probe => None,
            ToExtension::Knock { id }
            | ToExtension::Prompt { id, .. }
            | ToExtension::FindCommand { id, .. }
            | ToExtension::Abort { id }
            | ToExtension::Quit { id, .. }
            | ToExtension::Read { id, .. }
            | ToExtension::Dialog { id, .. }
            | ToExtension::Key { id, .. } => Some(id),
        }
    }
}
