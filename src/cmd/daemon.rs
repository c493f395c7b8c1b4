//! Starting, nudging and stopping the daemon from outside.

use crate::cmd::cli::{Command, Flag, FlagChoice, Group, Name};
use crate::cmd::out::say;
use crate::daemon::{Mode, Sweep};
use crate::host::daemon_control::{self, Ensured, ensure, stop};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::refresh;
use crate::run::daemon;

pub const ENSURE: Command = Command {
    name: Name::NoArguments,
    group: Group::Daemon,
    summary: "Make sure that it runs",
    about: "",
    parameters: &[],
    run: |env, _| ensure_command(env),
};

pub const REFRESH: Command = Command {
    name: Name::Flag("refresh"),
    group: Group::Daemon,
    summary: "The same, and have it look at Herdr now",
    about: "",
    parameters: &[],
    run: |env, _| refresh_command(env),
};

pub const ONCE: Command = Command {
    name: Name::Flag("once"),
    group: Group::Daemon,
    summary: "Draw every row once, without it",
    about: "",
    parameters: &[],
    run: |env, _| daemon::run(env, Mode::Once),
};

pub const STOP: Command = Command {
    name: Name::Flag("stop"),
    group: Group::Daemon,
    summary: "Stop it; --purge also takes every row off",
    about: "",
    parameters: &[&PURGE],
    run: |env, args| {
        stop_command(env, if args.has(&PURGE) { Sweep::AllPanes } else { Sweep::PanesWithoutAgent })
    },
};

pub const RUN: Command = Command {
    name: Name::Flag("run"),
    group: Group::Daemon,
    summary: "Run it here; --supervised outlasts Herdr's restarts",
    about: "",
    parameters: &[&MODE],
    run: |env, args| daemon::run(env, args.choice(&MODE).unwrap_or(Mode::Foreground)),
};

const PURGE: Flag = Flag::new("purge", "Take every row off too");
const MODE: FlagChoice<Mode> = FlagChoice(&[
    (Flag::new("supervised", "Wait for Herdr, and never leave"), Mode::Supervised),
    (Flag::internal("detached"), Mode::Detached),
]);

fn announce(ensured: &Ensured) -> CommandResult {
    match ensured {
        Ensured::Started => say("gentle-status: daemon started"),
        Ensured::AlreadyRunning(pid) => say(&format!("gentle-status: already running (pid {pid})")),
    }
}

fn ensure_command(env: &Env) -> CommandResult {
    let ensured = ensure(env)?;
    if matches!(ensured, Ensured::AlreadyRunning(_)) {
        // Herdr has just started or handed off. Without this the next poll would find out.
        let _ = refresh::request_everything(&env.state);
    }
    announce(&ensured)
}

fn refresh_command(env: &Env) -> CommandResult {
    if env.is_hook_of_a_move() {
        refresh::note_move(&env.state)?;
    }
    announce(&ensure(env)?)?;
    let requested = match env.hook_pane() {
        Some(pane) => refresh::request_pane(&env.state, &pane),
        None => refresh::request_everything(&env.state),
    };
    requested.map_err(|error| CommandError::new(format!("cannot request refresh: {error}")))?;
    say("gentle-status: refresh requested")
}

fn stop_command(env: &Env, sweep: Sweep) -> CommandResult {
    say(&match stop(env)? {
        Some(pid) => format!("gentle-status: stopped daemon (pid {pid})"),
        None => "gentle-status: no running daemon".to_owned(),
    })?;
    let complete = daemon_control::sweep(env, sweep)?;
    say(match (sweep, complete) {
        (Sweep::PanesWithoutAgent, true) => "gentle-status: took the rows off the panes that have no agent",
        (Sweep::PanesWithoutAgent, false) => "gentle-status: handover sweep incomplete",
        (Sweep::AllPanes, true) => "gentle-status: took every row off",
        (Sweep::AllPanes, false) => "gentle-status: purge incomplete (transport failure)",
    })?;
    if complete { Ok(()) } else { Err(CommandError::silently()) }
}
