//! What the user can send to a Pi: a prompt, or one key for a dialog as a terminal sends it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::without_escapes;

/// About a quarter of a million tokens.
pub const MAX_BYTES: usize = 1 << 20;

/// A file with Windows' line endings can be twice as long as its prompt.
pub const MAX_INPUT_BYTES: usize = 2 * MAX_BYTES + 16;

/// Even with every character escaped, this fits a request to Herdr.
const MAX_PASTE_BYTES: usize = 128 << 10;

/// Pi trims spaces before it looks for a command, but not this one.
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// Text that is not blank, and holds nothing that could steer Pi's terminal, end a paste or act as a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Prompt(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadPrompt {
    Empty,
    TooLong,
    TooLongToType,
    NotText,
}

impl fmt::Display for BadPrompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("the prompt is empty"),
            Self::TooLong => write!(f, "the prompt is longer than {} MiB", MAX_BYTES >> 20),
            Self::TooLongToType => {
                write!(f, "a prompt that is typed has at most {} KiB", MAX_PASTE_BYTES >> 10)
            }
            Self::NotText => f.write_str("the prompt holds a NUL, as a binary or UTF-16 file does"),
        }
    }
}

impl Prompt {
    /// A log's colours and other control characters are left out.
    pub fn parse(typed: &str) -> Result<Prompt, BadPrompt> {
        if typed.contains('\0') {
            return Err(BadPrompt::NotText);
        }
        let mut text = without_escapes(typed).replace("\r\n", "\n").replace('\r', "\n");
        text.retain(|c| !c.is_control() || matches!(c, '\n' | '\t'));
        match text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}') {
            "" => Err(BadPrompt::Empty),
            text if text.len() > MAX_BYTES => Err(BadPrompt::TooLong),
            text => Ok(Prompt(text.to_owned())),
        }
    }

    /// All that a retry ever says.
    pub fn to_carry_on() -> Prompt {
        Prompt("Your last turn was cut short. Please carry on from where you left off.".to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `review`, for `/review src`.
    pub fn command_name(&self) -> Option<&str> {
        self.0.strip_prefix('/')?.split(char::is_whitespace).next()
    }

    /// What to paste so that Pi sends the text to its model, and runs no command of its own or the shell's.
    pub fn to_paste(&self) -> Result<String, BadPrompt> {
        if self.0.len() > MAX_PASTE_BYTES {
            return Err(BadPrompt::TooLongToType);
        }
        let mut paste = String::new();
        if self.0.starts_with(['/', '!']) {
            paste.push(ZERO_WIDTH_SPACE);
        }
        paste.push_str(&self.0);
        // After a backslash, Enter would only begin a new line. Pi trims this space again.
        paste.push(' ');
        Ok(paste)
    }
}

impl TryFrom<String> for Prompt {
    type Error = BadPrompt;

    fn try_from(text: String) -> Result<Prompt, BadPrompt> {
        Prompt::parse(&text)
    }
}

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
