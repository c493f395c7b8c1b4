//! `log`: what the agents did lately.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::request::{Outcome, ServerRequest};
use crate::agent::target::TargetError;
use crate::cmd::cli::{
    Args, Command, DURATION, EVERYWHERE, Flag, Format, Group, Name, OPTIONAL_TARGET, Value, ValueOption,
};
use crate::cmd::out::{say, say_json};
use crate::cmd::remote;
use crate::fleet::FleetEvent;
use crate::fleet::ssh::{self, UNREADABLE};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::{Fleet, ONE_LOOK_TAKES};
use crate::host::herdr::survey::{self, survey};
use crate::host::settings;
use crate::host::state::{activity, records};
use crate::output::log::{Log, Row, table};
use crate::sys::clock;
use crate::sys::poll::Interest;
use crate::wire::from_json_text;
use crate::wire::server::Absence;

const DEFAULT_LIMIT: usize = 40;

pub const COMMAND: Command = Command {
    name: Name::Word("log"),
    group: Group::Work,
    summary: "List what the agents did lately",
    about: "\
Lists the latest changes of the agents' states, or of TARGET's, the oldest first,
and says which of them are still waiting for you.",
    parameters: &[&OPTIONAL_TARGET, &LIMIT, &SINCE, &WAITING, &EVERYWHERE, &Flag::JSON],
    run: |env, args| remote::or_here(env, args, log),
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

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Default, Serialize, Deserialize)]
struct LogJson {
    changes: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    absent: Option<Vec<Absence>>,
}

fn log(env: &Env, args: &Args) -> CommandResult {
    let mut log = match (args.has(&EVERYWHERE), args.is_given(&OPTIONAL_TARGET)) {
        (true, true) => return Err(args.usage_error("give TARGET or --everywhere, and only one of them")),
        (true, false) => of_all_servers(env, args)?,
        (false, _) => LogJson { changes: of_server(env, args)?, absent: None },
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
    let (records, changes) = (records::all_records(&env.state), activity::read(&env.state));
    let mut log = Log::new(&records, &changes, &agents);
    if let Some(target) = target {
        match survey::find(env, &survey, &target, now) {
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

/// Each server that turns up is asked for its own log, so that none delays another.
fn of_all_servers(env: &Env, args: &Args) -> Result<LogJson, CommandError> {
    let mut line = args.with_targets(&[])?;
    line.args.retain(|word| word != "--everywhere");
    line.args.insert(0, "--json".to_owned());
    let mut fleet = Fleet::new(env, &settings::read(env)?.machines)?.and_other_sessions().and_machines();
    fleet.ends_at = Some(clock::boot() + ONE_LOOK_TAKES);
    let (mut changes, mut absent) = (Vec::new(), BTreeMap::new());
    // Each server that has been asked, and whether it has yet to finish.
    let mut asked = BTreeMap::from([(None, true)]);
    fleet.submit_to(clock::now(), None, None, ServerRequest::Command(line.clone()));
    while !fleet.is_settled() || asked.values().any(|is_running| *is_running) {
        for event in fleet.wait(Interest::default())?.1 {
            match event {
                FleetEvent::Agents { server: Some(server), .. } | FleetEvent::Gone(server) => {
                    let server = Some(server);
                    if fleet.ends_at.is_some() && !asked.contains_key(&server) {
                        absent.remove(&server);
                        asked.insert(server.clone(), true);
                        fleet.submit_to(
                            clock::now(),
                            server.clone(),
                            server,
                            ServerRequest::Command(line.clone()),
                        );
                    }
                }
                FleetEvent::Absent(absence) if !asked.contains_key(&absence.server) => {
                    absent.insert(absence.server.clone(), absence);
                }
                FleetEvent::Outcome(server, outcome) => {
                    asked.insert(server.clone(), !outcome.is_last());
                    let skew = fleet.skew_of(server.as_ref());
                    match rows_in(outcome) {
                        Ok(rows) => changes.extend(rows.into_iter().map(|row| Row {
                            server: server.clone(),
                            at: row.at.shifted(skew),
                            ..row
                        })),
                        Err(why) => {
                            let why = if server.is_none() { format!("this server: {why}") } else { why };
                            absent.insert(server.clone(), Absence { server, why, last_heard: None });
                        }
                    }
                }
                FleetEvent::Agents { .. } | FleetEvent::Changed { .. } | FleetEvent::Absent(_) => {}
            }
        }
    }
    Ok(LogJson { changes, absent: Some(absent.into_values().collect()) })
}

fn rows_in(outcome: Outcome) -> Result<Vec<Row>, String> {
    match outcome {
        Outcome::Printed(line) => {
            from_json_text::<LogJson>(&line).map(|log| log.changes).map_err(|_| UNREADABLE.to_owned())
        }
        // A failure comes as JSON and then as a complaint, whose words take the place of the first.
        Outcome::Complained(lines) => Err(ssh::quoted(&lines)),
        Outcome::Exited(_) => Ok(Vec::new()),
        lost => Err(remote::why_lost(&lost).to_owned()),
    }
}
