//! Edits to other people's files, from text to text. Each result is parsed before it is returned.

pub mod config;
pub mod settings;

use std::fmt;

/// Why a file was left alone, and what its owner can do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditError {
    pub line: usize,
    pub problem: String,
    pub way_out: &'static str,
}

impl EditError {
    fn at(text: &[u8], offset: usize, problem: impl Into<String>, way_out: &'static str) -> EditError {
        let line = 1 + text.iter().take(offset).filter(|byte| **byte == b'\n').count();
        EditError { line, problem: problem.into(), way_out }
    }
}

impl fmt::Display for EditError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}. {}.", self.line, self.problem, self.way_out)
    }
}

pub fn utf8(bytes: &[u8]) -> Result<&str, EditError> {
    std::str::from_utf8(bytes).map_err(|error| {
        EditError::at(bytes, error.valid_up_to(), "this is not UTF-8", "Save the file as UTF-8")
    })
}
