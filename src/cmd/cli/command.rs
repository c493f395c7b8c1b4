//! How a command declares itself.

use crate::cmd::cli::args::Args;
use crate::cmd::cli::parameter::{Parameter, Syntax};
use crate::host::env::Env;
use crate::host::error::CommandResult;

pub const PROGRAM: &str = "gentle-status";

pub type Handler = fn(&Env, &Args) -> CommandResult;

/// One line of the command table. The parser and the help know nothing else of a command.
pub struct Command {
    pub name: Name,
    pub group: Group,
    /// Its line in the list of commands.
    pub summary: &'static str,
    /// The text of its own page, wrapped at 80 columns.
    pub about: &'static str,
    pub parameters: &'static [&'static dyn Parameter],
    pub run: Handler,
}

/// How a command is chosen on the command line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    /// `gentle-status setup`. Only these have a page of help to themselves.
    Word(&'static str),
    /// `gentle-status --stop`.
    Flag(&'static str),
    /// `gentle-status` alone.
    NoArguments,
}

/// The heading under which the help lists a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    SetUp,
    Work,
    Diagnose,
    Daemon,
    /// Only this program and its extension start these, so they are not listed.
    Internal,
}

impl Command {
    pub fn syntax(&self) -> Vec<Syntax> {
        self.parameters.iter().flat_map(|parameter| parameter.syntax()).collect()
    }

    /// The command line that gives this command's help, once `--help` is added.
    pub fn help_topic(&self) -> String {
        match self.name {
            Name::Word(word) => format!("{PROGRAM} {word}"),
            Name::Flag(_) | Name::NoArguments => PROGRAM.to_owned(),
        }
    }
}
