//! How a command ends when it does not succeed.

use std::fmt::Display;
use std::io;
use std::path::Path;

use crate::text::harmless;

pub type CommandResult = Result<(), CommandError>;

/// An exit code that is not zero, and what to tell the user on standard error.
#[derive(Debug)]
pub struct CommandError {
    pub code: u8,
    /// Empty when the command has said all there is to say.
    pub message: String,
    pub prefix: &'static str,
    /// With `--json`, the command has printed its own JSON for this ending.
    pub is_in_json: bool,
}

impl CommandError {
    pub fn new(message: impl Display) -> CommandError {
        CommandError { code: 1, message: message.to_string(), prefix: "gentle-status: ", is_in_json: false }
    }

    pub fn silently() -> CommandError {
        CommandError::new("").already_in_json()
    }

    pub fn already_in_json(self) -> CommandError {
        CommandError { is_in_json: true, ..self }
    }

    pub fn file(verb: &str, path: &Path, cause: impl Display) -> CommandError {
        CommandError::new(format!("cannot {verb} {}: {cause}", shown(path)))
    }

    pub fn with_code(self, code: u8) -> CommandError {
        CommandError { code, ..self }
    }

    pub fn with_prefix(self, prefix: &'static str) -> CommandError {
        CommandError { prefix, ..self }
    }
}

impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> CommandError {
        CommandError::new(error)
    }
}

/// A path as it may be printed.
pub fn shown(path: &Path) -> String {
    harmless(&path.to_string_lossy())
}
