//! The command line: how a command is declared, and the parser and the help that follow from that.
//! A bad command line exits 2 before anything is touched.

mod args;
mod command;
mod completions;
mod help;
mod parameter;
mod parse;

pub use crate::cmd::cli::args::{
    AND, Args, DURATION, EVERYWHERE, EXPAND, Format, OPTIONAL_TARGET, REVISION, TARGET, THROUGH_QUESTIONS,
    TIMEOUT,
};
pub use crate::cmd::cli::command::{Command, Group, Handler, Name, PROGRAM};
pub use crate::cmd::cli::completions::{COMMAND_PLACEHOLDER, Shell, completions};
pub use crate::cmd::cli::help::{overview, page};
pub use crate::cmd::cli::parameter::{
    Count, Flag, FlagChoice, Parameter, Positional, Repeated, Syntax, Value, ValueOption,
};
pub use crate::cmd::cli::parse::{Invocation, find, parse};
