//! `summary`: how many agents need the user, in one line.

use std::process::Stdio;
use std::time::Duration;

use crate::cmd::cli::{Command, EVERYWHERE, Flag, FlagChoice, Group, Name};
use crate::cmd::out::say;
use crate::fleet::ssh::GREETS_WITHIN;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::{Fleet, ONE_LOOK_TAKES};
use crate::host::herdr::survey::survey_without_labels;
use crate::host::state::MACHINES_LOCK;
use crate::host::{daemon_control, settings};
use crate::output::summary::{Tally, count};
use crate::sys::poll::wait_for;
use crate::sys::{clock, process};
use crate::wire::server::{Machine, ServerName};

pub const COMMAND: Command = Command {
    name: Name::Word("summary"),
    group: Group::Work,
    summary: "Count who needs you, for a status bar",
    about: "\
Prints one line such as `1 ask · 2 failed · 3 done`, and nothing if no agent
needs you. With --everywhere, `box ?` says that the count lacks that server.",
    parameters: &[&WHICH],
    run: |env, args| args.choice(&WHICH).unwrap_or(print_here)(env),
};

const WHICH: FlagChoice<fn(&Env) -> CommandResult> =
    FlagChoice(&[(EVERYWHERE, print_everywhere), (Flag::internal("ask-machines"), ask_machines)]);

/// Herdr gives a command of its tab bar two seconds.
const ANSWERS_WITHIN: Duration = Duration::from_millis(1500);
/// A link that never greets has given up by then, and has stored that.
const SETTLES_WITHIN: Duration = GREETS_WITHIN.saturating_add(ONE_LOOK_TAKES);

fn print_here(env: &Env) -> CommandResult {
    let survey = survey_without_labels(env).map_err(CommandError::new)?;
    print(&Tally::of(count(&survey.agents(clock::now().wall))))
}

fn print(tally: &Tally) -> CommandResult {
    tally.line().map_or(Ok(()), |line| say(&line))
}

/// Another process asks the machines, so that a slow one is still heard, by a later `summary`.
fn print_everywhere(env: &Env) -> CommandResult {
    let ends_at = clock::boot() + ANSWERS_WITHIN;
    let all = settings::read(env)?.machines;
    let word_of = |machine: &Machine| env.state.cached_counts(machine);
    let is_asking = !due(env, &all).is_empty() && env.state.file(MACHINES_LOCK).lock(Duration::ZERO).is_ok();
    if is_asking {
        let mut asker = daemon_control::command(env, process::own_image());
        asker
            .args(["summary", "--ask-machines"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        asker.spawn()?;
    }
    let mut fleet = <Fleet>::new(env, &all)?.and_other_sessions();
    // A session that is stopped has no agents, so the count lacks nothing.
    if env.herdr.is_listening() {
        fleet = fleet.and_own_server();
    }
    let local = fleet.look_once(ANSWERS_WITHIN)?;
    let mut tally = Tally::of(count(&local.agents()));
    for absence in local.absences() {
        tally.add_missing(absence.server.as_ref().map_or("here", ServerName::as_str));
    }
    if is_asking {
        let is_any_old = || all.iter().any(|machine| word_of(machine).is_old(clock::now().wall));
        wait_for(ends_at.since(clock::boot()), || (!is_any_old()).then_some(()));
    }
    for machine in &all {
        tally.add_machine(machine.name.as_str(), &word_of(machine), clock::now().wall);
    }
    print(&tally)
}

fn due(env: &Env, all: &[Machine]) -> Vec<Machine> {
    all.iter().filter(|machine| env.state.cached_counts(machine).is_due(clock::now().wall)).cloned().collect()
}

fn ask_machines(env: &Env) -> CommandResult {
    process::leave_session()?;
    let Ok(_turn) = env.state.file(MACHINES_LOCK).lock(Duration::ZERO) else { return Ok(()) };
    let due = due(env, &settings::read(env)?.machines);
    <Fleet>::new(env, &due)?.and_machines().look_once(SETTLES_WITHIN)?;
    Ok(())
}
