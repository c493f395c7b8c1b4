//! `log`: what the agents did lately.

mod scattered;

use std::time::Duration;

use crate::agent::target::TargetError;
use crate::cmd::cli::{
    Args, Command, DURATION, EVERYWHERE, Flag, FlagChoice, Format, Group, Name, OPTIONAL_TARGET, Value,
    ValueOption,
};
use crate::cmd::log::scattered::{LogJson, SESSIONS};
use crate::cmd::out::{say, say_json};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::host::herdr::target;
use crate::host::state::{activity, files};
use crate::output::log::Log;
use crate::output::log_table::{Row, table};
use crate::sys::clock;

const DEFAULT_LIMIT: usize = 40;

pub const COMMAND: Command = Command {
    name: Name::Word("log"),
    group: Group::Work,
    summary: "List what the agents did lately",
    about: "\
Lists the latest changes of the agents' states, or of TARGET's, the oldest first,
and says which of them are still waiting for you.",
    parameters: &[&OPTIONAL_TARGET, &LIMIT, &SINCE, &WAITING, &REACH, &Flag::JSON],
    run: log,
};

const LIMIT: ValueOption<usize> = ValueOption {
    name: "limit",
    value: Value::Free {
        placeholder: "N",
        expected: "a whole number above zero",
        parse: |typed| typed.to_str()?.parse().ok().filter(|limit| *limit > 0),
    },
    help: "List this many, and not 40 and each agent's latest",
};
const SINCE: ValueOption<Duration> = ValueOption {
    name: "since",
    value: DURATION,
    help: "List all that happened within this time, such as 2h",
};
const WAITING: Flag = Flag::new("waiting", "List only what is still waiting for you");

const REACH: FlagChoice<Reach> =
    FlagChoice(&[(EVERYWHERE, Reach::Everywhere), (SESSIONS, Reach::ThisMachine)]);

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    ThisMachine,
    Everywhere,
}

fn log(env: &Env, args: &Args) -> CommandResult {
    let reach = args.choice(&REACH);
    if reach.is_some() && args.is_given(&OPTIONAL_TARGET) {
        return Err(args.usage_error("give TARGET or --everywhere, and only one of them"));
    }
    let mut log = match reach {
        None => LogJson { changes: of_server(env, args)?, absent: None },
        Some(Reach::ThisMachine) => scattered::of_sessions(env, args)?,
        Some(Reach::Everywhere) => scattered::of_all(env, args)?,
    };
    log.changes.sort_by_key(|row| row.at);
    let limit = args.option(&LIMIT)?.unwrap_or(usize::MAX);
    log.changes.drain(..log.changes.len().saturating_sub(limit));
    if args.format() == Format::Json {
        return say_json(&log);
    }
    let now = clock::now().wall;
    let is_narrowed = args.has(&WAITING) || args.option(&SINCE)?.is_some() || args.is_given(&OPTIONAL_TARGET);
    match (log.changes.is_empty(), is_narrowed) {
        (true, true) => say("Nothing matches.")?,
        (true, false) => say("Nothing has happened yet.")?,
        (false, _) => say(&table(&log.changes, now).join("\n"))?,
    }
    log.absent.iter().flatten().try_for_each(|absence| say(&absence.line(now)))
}

/// The log is worth reading when Herdr is down too, and then has the names that were logged.
fn of_server(env: &Env, args: &Args) -> Result<Vec<Row>, CommandError> {
    let (target, limit, since) =
        (args.repeated(&OPTIONAL_TARGET)?.pop(), args.option(&LIMIT)?, args.option(&SINCE)?);
    let now = clock::now().wall;
    let survey = match survey(env) {
        Err(failure) if args.has(&WAITING) => {
            return Err(CommandError::new(format!("cannot tell what waits for you: {failure}")));
        }
        survey => survey.unwrap_or_default(),
    };
    let agents = survey.all_panes(now);
    let (records, changes) = (files::all_records(&env.state), activity::read(&env.state));
    let mut log = Log::new(&records, &changes, &agents);
    if let Some(target) = target {
        match target::find(env, &survey, &target, now) {
            Ok(agent) => log.keep_pane(&agent.pane_id),
            Err(TargetError::NotFound(_)) => log.keep_logged_as(&target).map_err(CommandError::new)?,
            Err(ambiguous) => return Err(CommandError::new(ambiguous)),
        }
    }
    if args.has(&WAITING) {
        log.keep_waiting();
    }
    if let Some(span) = since {
        log.keep_within(span, now);
    }
    match limit {
        Some(limit) => log.keep_last(limit),
        None if since.is_some() => {}
        None => log.keep_last_and_each_agents(DEFAULT_LIMIT),
    }
    Ok(log.into_rows())
}
