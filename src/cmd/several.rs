//! A command for several agents, on any servers. Every target is found first, so that one wrong name stops them all.
//! Then the command runs once for each agent, and all of those at the same time.

use std::collections::BTreeMap;

use crate::agent::request::{CommandLine, Outcome, ServerRequest, line_from};
use crate::cmd::cli::{Args, Command, Count, Group, Handler, Name, Repeated, TARGET, TIMEOUT};
use crate::cmd::out::{complain, say};
use crate::cmd::remote;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::Fleet;
use crate::host::herdr::survey::{agent_in, survey};
use crate::sys::clock;
use crate::wire::server::ServerName;

pub const LOCATE: Command = Command {
    name: Name::Word("locate"),
    group: Group::Internal,
    summary: "Find several agents",
    about: "Started by a command with several targets, to find them all before it touches any.",
    parameters: &[&Repeated(&TARGET, Count::Many)],
    run: print_exact_targets,
};

/// One of the command's agents.
#[derive(Clone)]
pub struct Found<'a> {
    pub typed: &'a str,
    pub server: Option<ServerName>,
}

/// For a command whose every line names its agent. One target of the command's own server is left to `here`.
pub fn or_one_here(env: &Env, args: &Args, here: Handler) -> CommandResult {
    if matches!(args.targets()[..], [typed] if remote::locate(env, typed)?.0.is_none()) {
        return here(env, args);
    }
    run(env, args, &[], |found, line| say(&line_from(found.server.as_ref(), line)), |_, _| Ok(()))
}

/// Each run also gets `flags`. `print` is given each line that it prints, and `lost` a last outcome that is no exit.
pub fn run(
    env: &Env,
    args: &Args,
    flags: &[&str],
    print: impl Fn(&Found<'_>, &str) -> CommandResult,
    lost: impl Fn(&Found<'_>, &Outcome) -> CommandResult,
) -> CommandResult {
    args.check_targets()?;
    let input = remote::own_input(args)?;
    let mut fleet = remote::fleet(env, args.option(&TIMEOUT)?)?;
    let agents = find_all(env, args, &mut fleet)?;
    let mut running = agents.len();
    for ((server, exact), typed) in agents {
        let mut line = CommandLine { input: input.clone(), ..args.with_targets(&[&exact])? };
        line.args.splice(..0, flags.iter().map(|flag| (*flag).to_owned()));
        fleet.submit_to(
            clock::now(),
            Found { typed, server: server.clone() },
            server,
            ServerRequest::Command(line),
        );
    }
    let mut has_failed = false;
    while running > 0 {
        for (found, outcome) in remote::next_outcomes(&mut fleet)? {
            running -= usize::from(outcome.is_last());
            has_failed |= outcome.is_last() && outcome != Outcome::Exited(0);
            match &outcome {
                Outcome::Printed(lines) => lines.lines().try_for_each(|line| print(&found, line))?,
                Outcome::Complained(lines) => {
                    for line in lines.lines() {
                        complain(&format!("gentle-status: {}", line_from(found.server.as_ref(), line)));
                    }
                }
                Outcome::Exited(_) => {}
                _ => {
                    complain(&format!("gentle-status: {}: {}", found.typed, remote::describe_loss(&outcome)));
                    lost(&found, &outcome)?;
                }
            }
        }
    }
    if has_failed { Err(CommandError::silently()) } else { Ok(()) }
}

/// A server, and a target there that only one session answers to.
type ExactTarget = (Option<ServerName>, String);

/// Gives how each agent was typed. One that is named twice counts once.
fn find_all<'a>(
    env: &Env,
    args: &'a Args,
    fleet: &mut Fleet<Found<'a>>,
) -> Result<BTreeMap<ExactTarget, &'a str>, CommandError> {
    let mut unfound = remote::targets_by_server(env, args)?;
    for (server, targets) in &unfound {
        let names = ["--"].into_iter().chain(targets.iter().map(|target| target.name));
        let line = CommandLine::of("locate", names);
        let tag = Found { typed: "", server: server.clone() };
        fleet.submit_to(clock::now(), tag, server.clone(), ServerRequest::Command(line));
    }
    let mut agents = BTreeMap::new();
    while !unfound.is_empty() {
        for (Found { server, .. }, outcome) in remote::next_outcomes(fleet)? {
            let targets = unfound.entry(server.clone()).or_default();
            let why = match &outcome {
                Outcome::Printed(lines) => {
                    let printed = targets.drain(..lines.lines().count().min(targets.len()));
                    for (target, exact) in printed.zip(lines.lines()) {
                        agents.entry((server.clone(), exact.to_owned())).or_insert(target.typed);
                    }
                    continue;
                }
                Outcome::Exited(0) if targets.is_empty() => {
                    unfound.remove(&server);
                    continue;
                }
                Outcome::Complained(lines) => lines.trim_end(),
                _ => remote::why_lost(&outcome),
            };
            return Err(CommandError::new(format!("nothing was done: {}", line_from(server.as_ref(), why))));
        }
    }
    Ok(agents)
}

fn print_exact_targets(env: &Env, args: &Args) -> CommandResult {
    let survey = survey(env).map_err(CommandError::new)?;
    let exact = |target| Ok(agent_in(env, &survey, target)?.exact_target());
    let targets = args.repeated(&TARGET)?;
    say(&targets.iter().map(exact).collect::<Result<Vec<_>, CommandError>>()?.join("\n"))
}
