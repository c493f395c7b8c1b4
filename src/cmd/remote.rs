//! Running a command whose target is `SERVER/NAME`.

use crate::agent::target::{Target, TargetError};
use crate::cmd::cli::Args;
use crate::cmd::out::{complain, say_answer};
use crate::cmd::prompt;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::relay::{Relay, Relayed, Relays};
use crate::host::herdr::survey::survey;
use crate::host::settings;
use crate::sys::clock;
use crate::wire::server::{Location, ServerName};

/// An agent on another server.
#[derive(Clone)]
pub struct Elsewhere<'a> {
    pub server: ServerName,
    pub location: Location,
    pub name: &'a str,
}

/// `None` for an agent of the command's own server. A name that one of those has is never taken apart.
pub fn locate<'a>(env: &Env, typed: &'a str) -> Result<Option<Elsewhere<'a>>, CommandError> {
    let Some((server, name)) = typed.split_once('/').filter(|(_, name)| !name.is_empty()) else {
        return Ok(None);
    };
    let (Some(server), Some(whole)) = (ServerName::parse(server), Target::parse(typed)) else {
        return Ok(None);
    };
    let own = match survey(env) {
        Ok(survey) => survey.agents(clock::now().wall),
        Err(failure) if failure.is_unreachable() => Vec::new(),
        Err(failure) => {
            return Err(CommandError::new(format!(
                "cannot tell whether an agent here has that name: {failure}"
            )));
        }
    };
    if !matches!(whole.find(&own), Err(TargetError::NotFound(_))) {
        return Ok(None);
    }
    let location = server.locate(&settings::read(env)?.machines);
    let is_known =
        |location: &Location| location.machine.is_some() || env.session(&location.session).is_some();
    Ok(location.filter(is_known).map(|location| Elsewhere { server, location, name }))
}

/// With no location, it runs for the command's own server.
pub fn start(
    env: &Env,
    location: Option<&Location>,
    word: &str,
    args: Vec<String>,
) -> Result<Relay, CommandError> {
    let args = [vec![word.to_owned()], args].concat();
    match location {
        Some(location) => start_there(location, args, String::new()),
        None => Ok(Relay::start_here(env, &args)?),
    }
}

fn start_there(location: &Location, args: Vec<String>, input: String) -> Result<Relay, CommandError> {
    Relay::start(location, args, input)
        .map_err(|error| CommandError::new(format!("ssh cannot be run: {error}")))
}

/// Its output and its exit code are those that it has there.
pub fn run(word: &str, args: &Args, target: &Elsewhere<'_>) -> CommandResult {
    let input = if args.reads_input() { prompt::standard_input()? } else { String::new() };
    let relay = start_there(
        &target.location,
        [vec![word.to_owned()], args.with_targets(&[target.name])].concat(),
        input,
    )?;
    let mut relays = Relays::new(vec![((), relay)])?;
    loop {
        for ((), relayed) in relays.next_words()? {
            match relayed {
                Relayed::Line(line) => say_answer(&(line + "\n"))?,
                Relayed::Complaint(line) => complain(&line),
                Relayed::Ended(0) => return Ok(()),
                Relayed::Ended(code) => return Err(CommandError::silently().with_code(code)),
                Relayed::Lost { why, has_begun } => {
                    let doubt =
                        if has_begun { "it may or may not have been done" } else { "nothing was done" };
                    return Err(CommandError::new(format!("{}: {why}; {doubt}", target.server)));
                }
            }
        }
    }
}
