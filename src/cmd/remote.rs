//! Running a command whose target is `SERVER/NAME`. It is one more request to that server, and its output and its
//! exit code are those that it has there.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use crate::agent::request::{CommandLine, Outcome, ServerRequest};
use crate::agent::target::{Target, TargetError};
use crate::cmd::cli::{Args, EVERYWHERE, Handler};
use crate::cmd::out::{complain, say_answer};
use crate::cmd::prompt;
use crate::fleet::{FleetEvent, Overview};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::{Fleet, ONE_LOOK_TAKES};
use crate::host::herdr::survey::survey;
use crate::host::settings;
use crate::sys::clock;
use crate::sys::poll::Interest;
use crate::wire::server::{Absence, Location, ServerName};

/// Once its time is up, a command takes a held prompt back and reports within this long.
const REPORTS_WITHIN: Duration = Duration::from_secs(3);

/// Runs the command on the server that its target names, or with `here` if that is the command's own.
pub fn or_here(env: &Env, args: &Args, here: Handler) -> CommandResult {
    or_here_unless_lost(env, args, here, fail)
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
    let line = args.with_targets(&[name])?;
    relay(env, args, server, line, say_answer, lost)
}

/// Runs `line` on `server`, with our own standard input if it takes any. `print` is given its standard output.
pub fn relay(
    env: &Env,
    args: &Args,
    server: ServerName,
    line: CommandLine,
    mut print: impl FnMut(&str) -> CommandResult,
    lost: fn(&Args, String, bool) -> CommandResult,
) -> CommandResult {
    let line = CommandLine { input: own_input(args)?, ..line };
    let mut fleet = fleet(env, line.timeout)?;
    fleet.submit_to(clock::now(), (), Some(server.clone()), ServerRequest::Command(line));
    loop {
        for ((), outcome) in next_outcomes(&mut fleet)? {
            match outcome {
                Outcome::Printed(lines) => print(&lines)?,
                Outcome::Complained(lines) => complain(lines.trim_end()),
                Outcome::Exited(0) => return Ok(()),
                Outcome::Exited(code) => return Err(CommandError::silently().with_code(code)),
                other => {
                    return lost(args, format!("{server}: {}", describe_loss(&other)), other.is_in_doubt());
                }
            }
        }
    }
}

/// For a command that has no JSON of its own for a link that fails.
pub fn fail(_: &Args, error: String, _has_begun: bool) -> CommandResult {
    Err(CommandError::new(error))
}

pub fn own_input(args: &Args) -> Result<String, CommandError> {
    if args.reads_input() { prompt::standard_input() } else { Ok(String::new()) }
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

/// A fleet for the command's requests. Even with a `--timeout` of zero, there is time to log in.
pub fn fleet<Tag: Clone>(env: &Env, timeout: Option<Duration>) -> Result<Fleet<Tag>, CommandError> {
    let mut fleet = Fleet::new(env, &settings::read(env)?.machines)?;
    let limit = timeout.map(|it| it.saturating_add(REPORTS_WITHIN).max(ONE_LOOK_TAKES));
    fleet.ends_at = limit.map(|limit| clock::boot() + limit);
    Ok(fleet)
}

/// A target as it was typed, and as its own server calls it.
pub struct Named<'a> {
    pub typed: &'a str,
    pub name: &'a str,
}

pub fn targets_by_server<'a>(
    env: &Env,
    args: &'a Args,
) -> Result<BTreeMap<Option<ServerName>, Vec<Named<'a>>>, CommandError> {
    let mut servers: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for typed in args.targets() {
        let (server, name) = locate(env, typed)?;
        servers.entry(server).or_default().push(Named { typed, name });
    }
    Ok(servers)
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
pub fn why_lost(outcome: &Outcome) -> &str {
    match outcome {
        Outcome::Lost { why, .. } | Outcome::Failed(why) => why,
        _ => crate::fleet::ssh::UNREADABLE,
    }
}

pub fn describe_loss(outcome: &Outcome) -> String {
    let doubt = if outcome.is_in_doubt() { "it may or may not have been done" } else { "nothing was done" };
    format!("{}; {doubt}", why_lost(outcome))
}

/// The agents of the command's own server, or with `--everywhere` of all, and the fleet that reaches them.
pub fn look<Tag: Clone>(env: &Env, args: &Args) -> Result<(Fleet<Tag>, Overview), CommandError> {
    let mut fleet = if args.has(&EVERYWHERE) {
        Fleet::everywhere(env)?
    } else {
        Fleet::here(env, survey(env).map_err(CommandError::new)?)?
    };
    let overview = fleet.look_once(ONE_LOOK_TAKES)?;
    Ok((fleet, overview))
}

/// The last word of a command for every server: those that could not be asked make it a failure.
pub fn fail_for_absences(absences: &[Absence]) -> CommandResult {
    let lines: Vec<String> = absences.iter().map(|absence| absence.line(clock::now().wall)).collect();
    if lines.is_empty() {
        Ok(())
    } else {
        Err(CommandError::new(format!("not reached: {}", lines.join("\n"))))
    }
}
