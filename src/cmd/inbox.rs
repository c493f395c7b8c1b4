//! `dismiss`, `unread` and `snooze`: the inbox from the command line.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::agent::Agent;
use crate::agent::request::{NotMarked, RequestKind};
use crate::agent::target::Target;
use crate::cmd::cli::{
    Args, Command, DURATION, EVERYWHERE, Flag, FlagChoice, Group, Name, Positional, TARGET,
};
use crate::cmd::out::{complain, say, say_and_remark};
use crate::cmd::remote;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::{find_agent, survey};
use crate::host::local_time;
use crate::host::state::marks;
use crate::sys::clock;

pub const DISMISS: Command = Command {
    name: Name::Word("dismiss"),
    group: Group::Work,
    summary: "Take a failure or a finish out of the inbox",
    about: "\
Takes the failure, interruption or finish of TARGET (an agent's name, or a pane
id such as w1:p1) out of the inbox. A question stays until it is answered.",
    parameters: &[&TARGET, &WHICH, &EVERYWHERE],
    run: |env, args| remote::or_here(env, args, dismiss),
};

pub const UNREAD: Command = Command {
    name: Name::Word("unread"),
    group: Group::Work,
    summary: "Put an agent back in the inbox",
    about: "\
Puts TARGET (an agent's name, or a pane id such as w1:p1) back in the inbox, so
that the board and `next` bring you to it again.",
    parameters: &[&TARGET],
    run: |env, args| remote::or_here(env, args, unread),
};

pub const SNOOZE: Command = Command {
    name: Name::Word("snooze"),
    group: Group::Work,
    summary: "Put an agent off for a while",
    about: "\
Takes TARGET out of `next`, `summary` and the notices for DURATION, such as 30m,
or until something new happens there. Its row stays as it is. 0 wakes it.",
    parameters: &[&TARGET, &SPAN],
    run: |env, args| remote::or_here(env, args, snooze),
};

const SPAN: Positional<Duration> = Positional { name: "span", value: DURATION };

#[derive(Clone, Copy)]
enum Which {
    All,
    Focused,
}

const WHICH: FlagChoice<Which> = FlagChoice(&[
    (Flag::new("all", "Dismiss every agent, in place of TARGET"), Which::All),
    (Flag::new("focused", "Dismiss the focused pane, in place of TARGET"), Which::Focused),
]);

fn agents(env: &Env) -> Result<Vec<Agent>, CommandError> {
    Ok(survey(env).map_err(CommandError::new)?.agents(clock::now().wall))
}

fn dismiss(env: &Env, args: &Args) -> CommandResult {
    match args.choice(&WHICH) {
        None | Some(Which::Focused) if args.has(&EVERYWHERE) => {
            Err(args.usage_error("--everywhere needs --all"))
        }
        None => dismiss_target(env, &args.positional(&TARGET)?),
        Some(_) if args.is_given(&TARGET) => {
            Err(args.usage_error("give TARGET, --all or --focused, and only one of them"))
        }
        Some(Which::All) => dismiss_all(env, args),
        Some(Which::Focused) => dismiss_focused(env),
    }
}

fn dismiss_target(env: &Env, target: &Target) -> CommandResult {
    let (_, agent) = &find_agent(env, target)?;
    if matches!(agent.dismissal(), Err(NotMarked::NothingWaiting)) {
        return say(&format!("{} has nothing to dismiss.", agent.described()));
    }
    marks::dismiss(&env.state, agent)?;
    say(&format!("dismissed {}: {}", agent.described(), agent.label))
}

fn dismiss_focused(env: &Env) -> CommandResult {
    let agents = agents(env)?;
    let Some(agent) = agents.iter().find(|agent| agent.focused) else {
        return say_and_remark(env, "This pane has no agent.");
    };
    match agent.dismissal() {
        Ok(_) => {
            marks::dismiss(&env.state, agent)?;
            say(&format!("dismissed {}: {}", agent.described(), agent.label))
        }
        Err(NotMarked::NothingWaiting) => say_and_remark(env, "There is nothing to dismiss here."),
        Err(why) => {
            say_and_remark(env, &format!("Not dismissed: {why}."))?;
            Err(CommandError::silently())
        }
    }
}

fn dismiss_all(env: &Env, args: &Args) -> CommandResult {
    let (mut fleet, overview) = remote::look(env, args)?;
    let (mut agents, absences) = (overview.agents(), overview.absences());
    agents.retain(|agent| agent.need().is_some());
    if agents.is_empty() && absences.is_empty() {
        return say("There is nothing to dismiss.");
    }
    for (place, agent) in agents.iter().enumerate() {
        fleet.submit(clock::now(), place, agent.request(RequestKind::Dismiss(agent.need_id)));
    }
    let mut outcomes = BTreeMap::new();
    while outcomes.len() < agents.len() {
        outcomes.extend(remote::next_outcomes(&mut fleet)?);
    }
    let mut has_failed = false;
    for (agent, outcome) in agents.iter().zip(outcomes.values()) {
        let who = agent.described();
        match outcome.complaint() {
            None => say(&format!("dismissed {who}: {}", agent.label))?,
            Some(_) if agent.asks() => say(&format!("kept {who}: {}", NotMarked::Asks))?,
            Some(why) => {
                has_failed = true;
                complain(&format!("gentle-status: {who} is not dismissed: {why}"));
            }
        }
    }
    remote::fail_for_absences(&absences)?;
    if has_failed { Err(CommandError::silently()) } else { Ok(()) }
}

fn unread(env: &Env, args: &Args) -> CommandResult {
    let (_, agent) = &find_agent(env, &args.positional(&TARGET)?)?;
    marks::mark_unread(&env.state, agent)?;
    say(&format!("marked {} unread", agent.described()))
}

fn snooze(env: &Env, args: &Args) -> CommandResult {
    let (target, span) = (args.positional(&TARGET)?, args.positional(&SPAN)?);
    let (_, agent) = &find_agent(env, &target)?;
    let now = clock::now().wall;
    marks::snooze(&env.state, agent, now + span)?;
    if span.is_zero() {
        return say(&format!("woke {}", agent.described()));
    }
    say(&format!("snoozed {} until {}", agent.described(), local_time::zone().clock_text(now + span, now)))
}
