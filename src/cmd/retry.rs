//! `retry`: having failed agents carry on.

use std::time::Duration;

use crate::agent::{Agent, AgentKey};
use crate::cmd::cli::{Args, Command, DURATION, EVERYWHERE, Flag, Group, Name, OPTIONAL_TARGET, ValueOption};
use crate::cmd::out::say;
use crate::cmd::remote;
use crate::fleet::Overview;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::Fleet;
use crate::host::herdr::survey::find_agent;
use crate::host::local_time;
use crate::retry::{self, Action, Retry, Skipped};
use crate::sys::clock;
use crate::sys::poll::Interest;
use crate::wire::herdr::Request;

pub const COMMAND: Command = Command {
    name: Name::Word("retry"),
    group: Group::Work,
    summary: "Have failed agents carry on",
    about: "\
Tells TARGET, or with --all every failed agent, to carry on. One agent of each
outage goes first. If that fails, the others are left alone and the exit code
is 1.",
    parameters: &[&OPTIONAL_TARGET, &ALL, &EVERYWHERE, &INTERRUPTED, &KEEP_TRYING, &IN_A_TAB],
    run: |env, args| remote::or_here(env, args, retry),
};

const ALL: Flag = Flag::new("all", "Retry every failed agent, in place of TARGET");
const INTERRUPTED: Flag = Flag::new("interrupted", "With --all, take the interrupted ones too");
const IN_A_TAB: Flag = Flag::internal("in-a-tab");
const KEEP_TRYING: ValueOption<Duration> = ValueOption {
    name: "keep-trying",
    value: DURATION,
    help: "Repeat a try that fails, for at most this long",
};

fn retry(env: &Env, args: &Args) -> CommandResult {
    let keep_trying = args.option(&KEEP_TRYING)?;
    if args.has(&ALL) == args.is_given(&OPTIONAL_TARGET) {
        return Err(args.usage_error("give TARGET or --all, and only one of them"));
    }
    if args.has(&EVERYWHERE) && !args.has(&ALL) {
        return Err(args.usage_error("--everywhere needs --all"));
    }
    if args.has(&IN_A_TAB) {
        return open_tab(env, args.has(&EVERYWHERE));
    }
    if !args.has(&ALL) {
        let (survey, agent) = find_agent(env, &args.positional(&OPTIONAL_TARGET)?)?;
        return match retry::why_not(&agent) {
            Some(why) => Err(CommandError::new(format!("cannot retry {}: {why}", agent.described()))),
            None => go_through(Fleet::here(env, survey)?, Overview::default(), &[&agent], keep_trying),
        };
    }
    let (fleet, overview) = remote::look(env, args)?;
    let (agents, absences) = (overview.agents(), overview.absences());
    let (chosen, skipped) = retry::choose_all(&agents, args.has(&INTERRUPTED));
    for Skipped { agent, why } in skipped {
        say(&format!("{} is skipped: {why}", agent.described()))?;
    }
    match chosen[..] {
        [] if absences.is_empty() => say("There is nothing to retry."),
        _ => {
            let outcome = go_through(fleet, overview, &chosen, keep_trying);
            remote::fail_for_absences(&absences).and(outcome)
        }
    }
}

/// The plugin's manifest has the command line for each of these tabs.
fn open_tab(env: &Env, is_everywhere: bool) -> CommandResult {
    let opened = env.herdr.ask(Request::OpenTab(if is_everywhere { "retry-everywhere" } else { "retry" }));
    opened.map_err(|failure| CommandError::new(format!("cannot open a tab: {failure}")))?;
    say("A new tab keeps trying for up to 12 hours. Close it to stop that.")
}

fn go_through(
    mut fleet: Fleet<AgentKey>,
    mut overview: Overview,
    agents: &[&Agent],
    keep_trying: Option<Duration>,
) -> CommandResult {
    let mut retry = Retry::new(clock::boot(), agents, keep_trying);
    let zone = local_time::zone();
    let mut has_failed = false;
    loop {
        let now = clock::now();
        while let Some(action) = retry.poll(now) {
            match action {
                Action::Request(request) => fleet.submit(now, request.agent_key.clone(), request),
                Action::Tell(report) => {
                    has_failed |= report.result.is_failure();
                    say(&report.line(now.wall, zone))?;
                }
            }
        }
        if retry.is_over() {
            return if has_failed { Err(CommandError::silently()) } else { Ok(()) };
        }
        let mut interest = Interest::default();
        interest.until(retry.deadline());
        for event in fleet.wait(interest)?.1 {
            match overview.take(event) {
                Some((key, outcome)) => retry.handle_outcome(clock::now(), &key, outcome),
                None => retry.handle_agents(&overview.agents()),
            }
        }
    }
}
