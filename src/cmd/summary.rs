//! `summary`: how many agents need the user, in one line.

use crate::cmd::cli::{Command, Group, Name};
use crate::cmd::out::say;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey_without_labels;
use crate::listing::summary;
use crate::sys::clock;

pub const COMMAND: Command = Command {
    name: Name::Word("summary"),
    group: Group::Work,
    summary: "Count who needs you, for a status bar",
    about: "\
Prints one line such as `1 ask · 2 failed · 3 done`, and nothing if no agent
needs you. Changes nothing.",
    parameters: &[],
    run: |env, _| print_summary(env),
};

fn print_summary(env: &Env) -> CommandResult {
    let survey = survey_without_labels(env).map_err(CommandError::new)?;
    match summary::line(&survey.agents(clock::now().wall)) {
        Some(line) => say(&line),
        None => Ok(()),
    }
}
