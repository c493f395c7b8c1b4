//! `log`: what the agents did lately.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};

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
use crate::time::Wall;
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
#[derive(Serialize, Deserialize)]
struct LogJson<Rows> {
    changes: Rows,
    #[serde(skip_serializing_if = "Option::is_none")]
    absent: Option<Vec<Absence>>,
}

/// A list that is printed as it is made, since a day of many agents has a hundred thousand rows.
struct Streamed<Rows>(Rows);

impl<Rows: Iterator<Item = Row> + Clone> Serialize for Streamed<Rows> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

fn log(env: &Env, args: &Args) -> CommandResult {
    match (args.has(&EVERYWHERE), args.is_given(&OPTIONAL_TARGET)) {
        (true, true) => Err(args.usage_error("give TARGET or --everywhere, and only one of them")),
        (true, false) => {
            let LogJson { mut changes, absent } = of_all_servers(env, args)?;
            changes.sort_by_key(|row| row.at);
            let surplus = changes.len().saturating_sub(args.option(&LIMIT)?.unwrap_or(usize::MAX));
            print(args, changes[surplus..].iter().cloned(), absent)
        }
        (false, _) => print_own(env, args),
    }
}

fn print(
    args: &Args,
    rows: impl Iterator<Item = Row> + Clone,
    absent: Option<Vec<Absence>>,
) -> CommandResult {
    if args.format() == Format::Json {
        return say_json(&LogJson { changes: Streamed(rows), absent });
    }
    let (rows, now): (Vec<Row>, _) = (rows.collect(), clock::now().wall);
    let is_narrowed = args.has(&WAITING) || args.option(&SINCE)?.is_some() || args.is_given(&OPTIONAL_TARGET);
    match (rows.is_empty(), is_narrowed) {
        (true, true) => say("Nothing matches.")?,
        (true, false) => say("Nothing has happened yet.")?,
        (false, _) => say(&table(&rows, now).join("\n"))?,
    }
    absent.iter().flatten().try_for_each(|absence| say(&absence.line(now)))
}

/// The log is worth reading when Herdr is down too, and then has the names that were logged.
fn print_own(env: &Env, args: &Args) -> CommandResult {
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
    let (records, changes) = (records::last_runs(&env.state), activity::read(&env.state));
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
    let count = limit.unwrap_or(if since.is_some() { usize::MAX } else { DEFAULT_LIMIT });
    let earliest = since.map_or(Wall::default(), |span| Wall(now.0.saturating_sub(span.as_millis() as u64)));
    log.add_earlier_runs(count, earliest, |header| records::whole(&env.state, header));
    log.keep_since(earliest);
    if limit.is_some() || since.is_some() {
        log.keep_last(count)
    } else {
        log.keep_last_and_each_agents(count)
    }
    print(args, log.rows(), None)
}

/// Each server that turns up is asked for its own log, so that none delays another.
fn of_all_servers(env: &Env, args: &Args) -> Result<LogJson<Vec<Row>>, CommandError> {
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
        Outcome::Printed(line) => from_json_text::<LogJson<Vec<Row>>>(&line)
            .map(|log| log.changes)
            .map_err(|_| UNREADABLE.to_owned()),
        // A failure comes as JSON and then as a complaint, whose words take the place of the first.
        Outcome::Complained(lines) => Err(ssh::quoted(&lines)),
        Outcome::Exited(_) => Ok(Vec::new()),
        lost => Err(remote::why_lost(&lost).to_owned()),
    }
}
