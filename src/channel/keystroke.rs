//! One key for a dialog, as a terminal sends it.

use serde::{Deserialize, Serialize};

const MAX_PARAMETER_BYTES: usize = 16;

/// Ctrl+C, Ctrl+D, Ctrl+Z and Ctrl+\ could stop the agent itself, and are never passed on.
const KEPT_BACK: [char; 5] = ['\0', '\x03', '\x04', '\x1a', '\x1c'];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Keystroke(String);

impl Keystroke {
    /// `None` unless `text` is one character, or the sequence of an arrow, a function key or the like.
    pub fn new(text: &str) -> Option<Keystroke> {
        let is_valid = match text.as_bytes() {
            b"\x1b[200~" | b"\x1b[201~" => false,
            [0x1b, b'[' | b'O', parameters @ .., b'A'..=b'Z' | b'~'] => {
                parameters.len() <= MAX_PARAMETER_BYTES
                    && parameters.iter().all(|byte| byte.is_ascii_digit() || *byte == b';')
                    // `27;` is how some terminals report any key at all, those that are kept back too.
                    && !parameters.starts_with(b"27;")
            }
            _ => text.chars().count() == 1 && !text.contains(KEPT_BACK),
        };
        is_valid.then(|| Keystroke(text.to_owned()))
    }

    pub fn escape() -> Keystroke {
        Keystroke("\x1b".to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_enter(&self) -> bool {
        self.0 == "\r" || self.0 == "\n"
    }
}

impl TryFrom<String> for Keystroke {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Keystroke, &'static str> {
        Keystroke::new(&text).ok_or("not one key")
    }
}
