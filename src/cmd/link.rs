//! `link`: the far end of another machine's board, or of one of its commands.

use crate::cmd::cli::{Command, Group, Name};

pub const COMMAND: Command = Command {
    name: Name::Word("link"),
    group: Group::Internal,
    summary: "Serve another machine",
    about: "Started through ssh by the gentle-status of another machine.",
    parameters: &[],
    run: |env, _| crate::run::link::run(env),
};
