//! `retry`: having failed agents carry on.

use std::time::Duration;

use crate::agent::survey::Survey;
use crate::agent::{Agent, AgentKey};
use crate::cmd::cli::{Args, Command, DURATION, Flag, Group, Name, OPTIONAL_TARGET, ValueOption};
use crate::cmd::out::say;
use crate::cmd::remote;
use crate::fleet::FleetEvent;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::Fleet;
use crate::host::herdr::survey::{find_agent, survey};
use crate::host::local_time;
use crate::retry::{self, Action, Retry, Skipped};
use crate::sys::clock;
use crate::sys::poll::Interest;

pub const COMMAND: Command = Command {
    name: Name::Word("retry"),
    group: Group::Work,
    summary: "Have failed agents carry on",
    about: "\
Tells TARGET, or with --all every failed agent, to carry on. One agent of each
outage goes first. If that fails, the others are left alone and the exit code
is 1.",
    parameters: &[&OPTIONAL_TARGET, &ALL, &INTERRUPTED, &KEEP_TRYING],
    run: |env, args| remote::or_here(env, args, retry),
};

const ALL: Flag = Flag::new("all", "Retry every failed agent, in place of TARGET");
const INTERRUPTED: Flag = Flag::new("interrupted", "With --all, take the interrupted ones too");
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
    if !args.has(&ALL) {
        let (survey, agent) = find_agent(env, &args.positional(&OPTIONAL_TARGET)?)?;
        return match retry::why_not(&agent) {
            Some(why) => Err(CommandError::new(format!("cannot retry {}: {why}", agent.described()))),
            None => go_through(env, survey, &[&agent], keep_trying),
        };
    }
    let survey = survey(env).map_err(CommandError::new)?;
    let agents = survey.agents(clock::now().wall);
    let (chosen, skipped) = retry::choose_all(&agents, args.has(&INTERRUPTED));
    for Skipped { agent, why } in skipped {
        say(&format!("{} is skipped: {why}", agent.described()))?;
    }
    if chosen.is_empty() {
        return say("There is nothing to retry.");
    }
    go_through(env, survey, &chosen, keep_trying)
}

fn go_through(env: &Env, survey: Survey, agents: &[&Agent], keep_trying: Option<Duration>) -> CommandResult {
    let mut retry = Retry::new(clock::boot(), agents, keep_trying);
    let mut fleet: Fleet<AgentKey> = Fleet::here(env, survey)?;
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
            match event {
                FleetEvent::Agents { agents, .. } => retry.handle_agents(&agents),
                FleetEvent::Outcome(key, outcome) => retry.handle_outcome(clock::now(), &key, outcome),
                // A retry goes straight to its Pi.
                FleetEvent::Absent(_) | FleetEvent::Gone(_) => {}
            }
        }
    }
}
