//! Running a command whose target is `SERVER/NAME`. It is one more request to that server, and its output and its
//! exit code are those that it has there.

use std::io;
use std::time::Duration;

use crate::agent::request::{CommandLine, Outcome, ServerRequest};
use crate::agent::target::{Target, TargetError};
use crate::cmd::cli::{Args, Handler};
use crate::cmd::out::{complain, say_answer};
use crate::cmd::prompt;
use crate::fleet::FleetEvent;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::{Fleet, ONE_LOOK_TAKES};
use crate::host::herdr::survey::survey;
use crate::host::settings;
use crate::sys::clock;
use crate::sys::poll::Interest;
use crate::wire::server::{Location, ServerName};

/// Once its time is up, a command takes a held prompt back and reports within this long.
const REPORTS_WITHIN: Duration = Duration::from_secs(3);

/// Runs the command on the server that its target names, or with `here` if that is the command's own.
pub fn or_here(env: &Env, args: &Args, here: Handler) -> CommandResult {
    or_here_unless_lost(env, args, here, |_, error, _| Err(CommandError::new(error)))
}

/// If the link fails, `lost` ends the command. It is given the error, and whether the command may have been carried out.
pub fn or_here_unless_lost(
    env: &Env,
    args: &Args,
    here: Handler,
    lost: fn(&Args, String, bool) -> CommandResult,
) -> CommandResult {
    let [typed] = args.targets()[..] else { return here(env, args) };
    let (Some(server), name) = locate(env, typed)? else { return here(env, args) };
    let input = if args.reads_input() { prompt::standard_input()? } else { String::new() };
    let mut fleet =
        start(env, vec![((), Some(server.clone()), CommandLine { input, ..args.with_targets(&[name])? })])?;
    loop {
        for ((), outcome) in next_outcomes(&mut fleet)? {
            match outcome {
                Outcome::Printed(lines) => say_answer(&lines)?,
                Outcome::Complained(lines) => complain(lines.trim_end()),
                Outcome::Exited(0) => return Ok(()),
                Outcome::Exited(code) => return Err(CommandError::silently().with_code(code)),
                other => {
                    let has_begun = other.is_in_doubt();
                    let doubt =
                        if has_begun { "it may or may not have been done" } else { "nothing was done" };
                    return lost(args, format!("{server}: {}; {doubt}", why_lost(other)), has_begun);
                }
            }
        }
    }
}

/// A target's server, which is `None` for the command's own, and its name there. A name that an agent here has is
/// never taken apart.
pub fn locate<'a>(env: &Env, typed: &'a str) -> Result<(Option<ServerName>, &'a str), CommandError> {
    let parts = typed.split_once('/').filter(|(_, name)| !name.is_empty());
    let parts =
        parts.and_then(|(server, name)| Some((ServerName::parse(server)?, name, Target::parse(typed)?)));
    let Some((server, name, whole)) = parts else { return Ok((None, typed)) };
    let own = match survey(env) {
        Ok(survey) => survey.agents(clock::now().wall),
        Err(failure) if failure.is_unreachable() => Vec::new(),
        Err(failure) => {
            return Err(CommandError::new(format!(
                "cannot tell whether an agent here has that name: {failure}"
            )));
        }
    };
    let is_known =
        |location: Location| location.machine.is_some() || env.session(&location.session).is_some();
    let is_there = matches!(whole.find(&own), Err(TargetError::NotFound(_)))
        && server.locate(&settings::read(env)?.machines).is_some_and(is_known);
    Ok(if is_there { (Some(server), name) } else { (None, typed) })
}

/// Starts each command on its server. Even with a `--timeout` of zero, there is time to log in.
pub fn start<Tag: Clone>(
    env: &Env,
    commands: Vec<(Tag, Option<ServerName>, CommandLine)>,
) -> Result<Fleet<Tag>, CommandError> {
    let mut fleet = Fleet::new(env, &settings::read(env)?.machines)?;
    let now = clock::now();
    for (tag, server, line) in commands {
        fleet.ends_at =
            line.timeout.map(|it| now.boot + it.saturating_add(REPORTS_WITHIN).max(ONE_LOOK_TAKES));
        fleet.submit_to(now, tag, server, ServerRequest::Command(line));
    }
    Ok(fleet)
}

pub fn next_outcomes<Tag: Clone>(fleet: &mut Fleet<Tag>) -> Result<Vec<(Tag, Outcome)>, CommandError> {
    let stdout = io::stdout();
    let mut interest = Interest::default();
    interest.hangup(&stdout);
    let (ready, events) = fleet.wait(interest)?;
    if ready.has(&stdout) {
        return Err(CommandError::new("stopped, because nothing reads the output any more"));
    }
    let outcome =
        |event| if let FleetEvent::Outcome(tag, outcome) = event { Some((tag, outcome)) } else { None };
    Ok(events.into_iter().filter_map(outcome).collect())
}

/// For a command's last outcome, if that is not its exit.
pub fn why_lost(outcome: Outcome) -> String {
    match outcome {
        Outcome::Lost { why, .. } | Outcome::Failed(why) => why,
        _ => crate::fleet::ssh::UNREADABLE.to_owned(),
    }
}
