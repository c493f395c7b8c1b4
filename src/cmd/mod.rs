//! The command table, and a file for each command. Only this layer prints.
//!
//! To add a command, write a file that declares a [`Command`], and add it to `COMMANDS`. With
//! `remote::or_here`, it takes a target on another machine too. No command uses another.

mod abort;
mod board;
mod choices;
mod cli;
mod close;
mod configure;
mod daemon;
mod diff;
mod doctor;
mod help;
mod inbox;
mod internal;
mod log;
mod machines;
mod moshi;
mod next;
mod notify;
mod open;
mod out;
mod perf;
mod plan;
mod prompt;
mod remark;
mod remote;
mod result;
mod retry;
mod send;
mod setup;
mod several;
mod sidebar;
mod summary;
mod trace;
mod uninstall;
mod wait;
mod whois;

use std::process::ExitCode;

use crate::cmd::cli::{Args, Command, Invocation};
use crate::host::env::Env;
use crate::host::error::CommandResult;
use crate::host::fleet::command::{ARGS_ON_STDIN, read_own_args};

/// Every command, in the order in which the help lists them.
const COMMANDS: &[Command] = &[
    setup::COMMAND,
    uninstall::COMMAND,
    configure::COMMAND,
    sidebar::COMMAND,
    machines::COMMAND,
    moshi::COMMAND,
    help::completions(say_completions),
    next::NEXT,
    next::BACK,
    board::COMMAND,
    inbox::DISMISS,
    inbox::UNREAD,
    inbox::SNOOZE,
    log::COMMAND,
    open::COMMAND,
    send::COMMAND,
    result::COMMAND,
    diff::COMMAND,
    abort::COMMAND,
    close::COMMAND,
    retry::COMMAND,
    wait::COMMAND,
    summary::COMMAND,
    doctor::COMMAND,
    notify::COMMAND,
    trace::COMMAND,
    whois::COMMAND,
    perf::COMMAND,
    help::help(say_help),
    daemon::ENSURE,
    daemon::REFRESH,
    daemon::ONCE,
    daemon::STOP,
    daemon::RUN,
    help::VERSION,
    internal::LINK,
    several::LOCATE,
    open::DELEGATE,
    internal::PRODUCE,
    internal::PRESENCE,
    remark::COMMAND,
];

fn say_help(_: &Env, args: &Args) -> CommandResult {
    help::say_help(COMMANDS, args)
}

fn say_completions(_: &Env, args: &Args) -> CommandResult {
    help::say_completions(COMMANDS, args)
}

pub fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => out::report(error),
    }
}

fn run() -> CommandResult {
    if Env::is_sshs_askpass() {
        return internal::refuse_to_answer_ssh();
    }
    let parser = match std::env::args_os().nth(2) {
        Some(second) if second == ARGS_ON_STDIN => lexopt::Parser::from_args(read_own_args()?),
        _ => lexopt::Parser::from_env(),
    };
    match cli::parse(COMMANDS, parser)? {
        Invocation::Help(text) => out::say(&text),
        Invocation::Run(command, args) => Env::read()
            .and_then(|env| (command.run)(&env, &args))
            .inspect_err(|failed| out::say_failure_as_json(args.format(), failed)),
    }
}
