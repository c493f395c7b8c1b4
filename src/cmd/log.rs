//! `log`: what the agents did lately.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::attention::target::TargetError;
use crate::cmd::cli::{
    Args, Command, DURATION, EVERYWHERE, Flag, FlagChoice, Format, Group, Name, OPTIONAL_TARGET, Value,
    ValueOption,
};
use crate::cmd::elsewhere;
use crate::cmd::out::{say, say_json};
use crate::fleet::Absence;
use crate::fleet::ssh::UNREADABLE;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::ONE_LOOK_TAKES;
use crate::host::fleet::relay::{Relayed, Relays};
use crate::host::herdr::survey::survey;
use crate::host::herdr::target;
use crate::host::settings;
use crate::host::state::{activity, files, machines};
use crate::listing::log::Log;
use crate::listing::log_table::{Row, table};
use crate::sys::clock;
use crate::wire::server::{Location, Machine, ServerName, SessionName};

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
/// Another machine's `--everywhere` passes this.
const SESSIONS: Flag = Flag::internal("sessions");

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    ThisMachine,
    Everywhere,
}

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Default, Serialize, Deserialize)]
struct LogJson {
    changes: Vec<Row>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    absent: Option<Vec<Absence>>,
}

fn log(env: &Env, args: &Args) -> CommandResult {
    let reach = args.choice(&REACH);
    if reach.is_some() && args.is_given(&OPTIONAL_TARGET) {
        return Err(args.usage_error("give TARGET or --everywhere, and only one of them"));
    }
    let mut log = match reach {
        None => LogJson { changes: of_server(env, args)?, absent: None },
        Some(Reach::ThisMachine) => LogJson { changes: of_sessions(env, args, true, &[])?, absent: None },
        Some(Reach::Everywhere) => of_all(env, args)?,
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
    let survey = survey(env).unwrap_or_default();
    let agents = survey.all_panes(now);
    let (records, changes) = (files::all_records(&env.state), activity::read(&env.state));
    let mut log = Log::new(&records, &changes, &agents);
    if let Some(target) = target {
        match target::find(env, &survey, &target, now) {
            Ok(agent) => log.keep_pane(&agent.pane.pane_id),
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

fn of_sessions(
    env: &Env,
    args: &Args,
    takes_own: bool,
    machines: &[Machine],
) -> Result<Vec<Row>, CommandError> {
    let mut rows = Vec::new();
    for server in env.all_servers().iter().skip(usize::from(!takes_own)).filter(|it| it.herdr.socket.exists())
    {
        let Some(session) = server.session_name() else { continue };
        let name = Some(ServerName::of_local(&session, machines));
        rows.extend(of_server(server, args)?.into_iter().map(|row| Row { server: name.clone(), ..row }));
    }
    Ok(rows)
}

fn of_all(env: &Env, args: &Args) -> Result<LogJson, CommandError> {
    let machines = settings::read(env)?.machines;
    let mut changes = of_server(env, args)?;
    changes.extend(of_sessions(env, args, false, &machines)?);
    let mut words = vec!["--json".to_owned(), format!("--{}", SESSIONS.name)];
    words.extend(args.with_targets(&[]).into_iter().filter(|word| *word != format!("--{}", EVERYWHERE.name)));
    let mut relays = Vec::new();
    for machine in &machines {
        let location = Location { machine: Some(machine.clone()), session: SessionName::default() };
        relays.push((machine, elsewhere::start(&location, "log", words.clone(), String::new())?));
    }
    let mut relays = Relays::new(relays)?;
    relays.ends_at = Some(clock::boot() + ONE_LOOK_TAKES);
    let mut absent = Vec::new();
    while let words = relays.next_words()?
        && !words.is_empty()
    {
        for (machine, relayed) in words {
            let why = match relayed {
                Relayed::Line(line) => match rows_of(machine, &line) {
                    Some(rows) => {
                        changes.extend(rows);
                        continue;
                    }
                    None => UNREADABLE.to_owned(),
                },
                Relayed::Complaint(why) | Relayed::Lost { why, .. } => why,
                Relayed::Ended(_) => continue,
            };
            let server = Some(machine.server(&SessionName::default()));
            absent.retain(|earlier: &Absence| earlier.server != server);
            absent.push(Absence { server, why, last_heard: machines::read(&env.state, machine).heard_at });
        }
    }
    Ok(LogJson { changes, absent: Some(absent) })
}

fn rows_of(machine: &Machine, line: &str) -> Option<Vec<Row>> {
    let on_machine = |row: Row| {
        let session = SessionName::parse(row.server.as_ref()?.as_str())?;
        Some(Row { server: Some(machine.server(&session)), ..row })
    };
    serde_json::from_str::<LogJson>(line).ok()?.changes.into_iter().map(on_machine).collect()
}
