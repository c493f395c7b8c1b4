//! Talking to the user. Nothing printed here can steer their terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::text::{harmless, steers_terminal};

pub type Done = Result<(), Failed>;

/// How a command ends when it does not succeed.
#[derive(Debug)]
pub struct Failed {
    pub code: u8,
    /// Empty when the command has said all there is to say.
    pub message: String,
    prefix: &'static str,
}

impl Failed {
    pub fn new(message: impl Display) -> Failed {
        Failed { code: 1, message: message.to_string(), prefix: "gentle-status: " }
    }

    pub fn silently() -> Failed {
        Failed::new("")
    }

    pub fn file(verb: &str, path: &Path, cause: impl Display) -> Failed {
        Failed::new(format!("cannot {verb} {}: {cause}", shown(path)))
    }

    pub fn with_code(self, code: u8) -> Failed {
        Failed { code, ..self }
    }

    pub fn with_prefix(self, prefix: &'static str) -> Failed {
        Failed { prefix, ..self }
    }
}

impl From<io::Error> for Failed {
    fn from(error: io::Error) -> Failed {
        Failed::new(error)
    }
}

pub fn report(failed: Failed) -> ExitCode {
    if !failed.message.is_empty() {
        complain(&format!("{}{}", failed.prefix, failed.message));
    }
    ExitCode::from(failed.code)
}

pub fn shown(path: &Path) -> String {
    harmless(&path.to_string_lossy())
}

fn harmless_lines(text: &str) -> String {
    text.split('\n').map(|line| harmless(line) + "\n").collect()
}

pub fn complain(text: &str) {
    // With standard error gone there is nowhere left to complain to.
    let _ = io::stderr().write_all(harmless_lines(text).as_bytes());
}

pub fn say(text: &str) -> Done {
    write(&harmless_lines(text))
}

/// For lines that were made harmless before they were coloured.
pub fn say_painted(lines: &[String]) -> Done {
    write(&lines.iter().map(|line| format!("{line}\n")).collect::<String>())
}

pub fn say_json(value: &impl serde::Serialize) -> Done {
    write_json(serde_json::to_string(value))
}

pub fn say_indented_json(value: &impl serde::Serialize) -> Done {
    write_json(serde_json::to_string_pretty(value))
}

/// JSON must escape only the first 32 controls; a terminal obeys others too.
fn write_json(json: serde_json::Result<String>) -> Done {
    let escaped =
        |c: char| if c != '\n' && steers_terminal(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    write(&json.map_err(Failed::new)?.chars().chain(['\n']).map(escaped).collect::<String>())
}

/// A reader that has had enough, such as `head`, is no failure.
fn write(text: &str) -> Done {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failed::new(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}
