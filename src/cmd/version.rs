//! `--version`.

use crate::cmd::cli::{Command, Group, Name, PROGRAM};
use crate::cmd::out::say;
use crate::host::install::build;

pub const COMMAND: Command = Command {
    name: Name::Flag("version"),
    group: Group::Daemon,
    summary: "Print the version and the build",
    about: "",
    parameters: &[],
    run: |_, _| say(&format!("{PROGRAM} {}", build::own()?)),
};
