//! The command line: how a command is declared, and the parser and the help that follow from that.
//! A bad command line exits 2 before anything is touched.

mod args;
mod command;
mod common;
mod completions;
mod help;
mod parameter;
mod parse;

pub use args::{Args, Format};
pub use command::{Command, Group, Name, PROGRAM};
pub use common::{DURATION, EVERYWHERE, OPTIONAL_TARGET, TARGET};
pub use completions::{COMMAND_PLACEHOLDER, Shell, completions};
pub use help::{overview, page};
pub use parameter::{Count, Flag, FlagChoice, Positional, Repeated, Value, ValueOption};
pub use parse::{Invocation, find, parse};

pub use crate::cmd::cli::args::TIMEOUT;
pub use crate::cmd::cli::command::Handler;
pub use crate::cmd::cli::parameter::{Parameter, Syntax};
