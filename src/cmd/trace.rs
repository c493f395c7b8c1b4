//! `trace`: why one row reads as it does.

use crate::cmd::cli::{Args, Command, Flag, Group, Name, TARGET};
use crate::cmd::out::say_indented_json;
use crate::cmd::remote;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::{self, survey};
use crate::host::state::{CHANGES, daemon_lock};
use crate::output::trace::{Sidebar, Trace, TraceFailure};
use crate::stored::changes::ChangeLog;
use crate::sys::clock;

pub const COMMAND: Command = Command {
    name: Name::Word("trace"),
    group: Group::Diagnose,
    summary: "Explain one pane's row",
    about: "\
Prints, as JSON, why the row of TARGET (an agent's name, or a pane id such as
w1:p1) reads as it does, and anything that Pi reported which does not count.
Changes nothing.",
    parameters: &[&TARGET, &JSON],
    run: |env, args| remote::or_here(env, args, trace),
};

const JSON: Flag = Flag::new("json", "The output is JSON with or without this");

fn trace(env: &Env, args: &Args) -> CommandResult {
    let target = &args.positional(&TARGET)?;
    let survey = match survey(env) {
        Ok(survey) => survey,
        Err(cause) => return fail(&TraceFailure::no_survey(target, &cause)),
    };
    let now = clock::now().wall;
    let pane = match survey::find_pane(env, &survey, target, now) {
        Ok(pane) => pane,
        Err(cause) => return fail(&TraceFailure::no_such_pane(target, &cause)),
    };
    let log: Option<ChangeLog> =
        pane.session_hash().and_then(|session| env.state.file(CHANGES).json_entry(session).load());
    let gaps = log.unwrap_or_default().gaps;
    let agent = survey.agent(&pane, now);
    say_indented_json(&Trace::new(&agent, &pane, sidebar(env), survey.preferences.words, &gaps, now))
}

fn sidebar(env: &Env) -> Sidebar {
    if !env.state.mode().is_on() {
        Sidebar::SwitchedOff
    } else if daemon_lock::holder(env).is_none() {
        Sidebar::NoDaemon
    } else {
        Sidebar::Running
    }
}

fn fail(failure: &TraceFailure<'_>) -> CommandResult {
    say_indented_json(failure)?;
    Err(CommandError::silently())
}
