//! `wait`: a script's wait for one agent, or for several.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::request::{Outcome, ServerRequest};
use crate::agent::survey::Survey;
use crate::agent::target::{Target, TargetError};
use crate::cmd::cli::{
    self, Args, Command, Count, Flag, Format, Group, Name, Repeated, TARGET, THROUGH_QUESTIONS, Value,
    ValueOption,
};
use crate::cmd::out::{complain, say, say_json, tell_of_question};
use crate::cmd::remote::{self, Named};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::{self, survey};
use crate::host::processes::holds_stopped_pi;
use crate::run::wait::{Waiting, declare};
use crate::stored::record::RunId;
use crate::sys::clock;
use crate::wait::{Report, SitsThrough, UnknownRun, Verdict, Wait, WaitOptions, WaitState, Wanted};
use crate::wire::from_json_text;
use crate::wire::server::ServerName;

pub const COMMAND: Command = Command {
    name: Name::Word("wait"),
    group: Group::Work,
    summary: "Wait until an agent is done, fails, asks or goes",
    about: "\
Waits for the agent with the name or pane id TARGET, and prints one of: done,
failed, ask, interrupted, gone, idle (its run was aborted, or none began within
ten seconds), timeout, unknown, or working if --until has it. Exits 0 for done
or a state in --until, else 1.
With several targets, prints the name and the outcome of each as it ends, and
exits 0 only if all of those succeeded.",
    parameters: &[
        &Repeated(&TARGET, Count::Many),
        &ANY,
        &AFTER,
        &UNTIL,
        &THROUGH_QUESTIONS,
        &TIMEOUT,
        &Flag::JSON,
    ],
    run: |env, args| remote::or_here_unless_lost(env, args, wait, conclude_lost),
};

const ANY: Flag = Flag::new("any", "Wait only for the first target that ends");

const AFTER: ValueOption<String> = ValueOption {
    name: "after",
    value: Value::Free {
        placeholder: "RUN",
        expected: "the id of a run",
        parse: |typed| Some(typed.to_str()?.to_owned()),
    },
    help: "Tell of the first run after this one, which --json names",
};

const UNTIL: ValueOption<Vec<WaitState>> = ValueOption {
    name: "until",
    value: Value::Free {
        placeholder: "LIST",
        expected: "a list of working, ask, done, failed, idle, interrupted and gone, with commas",
        parse: |typed| WaitState::parse_list(typed.to_str()?),
    },
    help: "Exit 0 on these too, such as ask,idle or working",
};
const TIMEOUT: ValueOption<Duration> =
    ValueOption { help: "Give up after this long; 0 looks once", ..cli::TIMEOUT };

fn wait(env: &Env, args: &Args) -> CommandResult {
    args.positional(&TARGET)?;
    let targets = args.repeated(&TARGET)?;
    let wanted = match args.option(&AFTER)? {
        Some(_) if targets.len() > 1 => return Err(args.usage_error("--after takes only one TARGET")),
        Some(typed) => Wanted::After(RunId::parse(&typed).ok_or_else(|| unknown_run(&typed))?),
        None => Wanted::Current,
    };
    let until = args.option(&UNTIL)?.unwrap_or_default();
    if args.has(&THROUGH_QUESTIONS) && until.contains(&WaitState::Ask) {
        return Err(args.usage_error("--through-questions and --until ask do not go together"));
    }
    let sits_through =
        if args.has(&THROUGH_QUESTIONS) { SitsThrough::Questions } else { SitsThrough::Nothing };
    let options = WaitOptions {
        wanted,
        until,
        timeout: args.option(&TIMEOUT)?,
        sits_through,
        ..WaitOptions::default()
    };
    let count = if args.has(&ANY) { 1 } else { targets.len() };
    let servers = remote::targets_by_server(env, args)?;
    if servers.keys().any(Option::is_some) {
        return wait_on_servers(env, args, servers, count, &options);
    }
    let mut survey = survey(env).map_err(CommandError::new)?;
    let mut waits = Vec::new();
    let mut missing = Vec::new();
    for target in &targets {
        match begin(env, &mut survey, target, &options)? {
            // With --any, another target can still end the wait.
            Some(wait) if options.outlasts_work() && count == targets.len() => {
                waits.push(((target, Some(declare(env, &survey, wait.agent())?)), wait));
            }
            Some(wait) => waits.push(((target, None), wait)),
            None => missing.push(target),
        }
    }

    let mut waiting = Waiting::new(env, survey, waits);
    let mut missing = missing.into_iter();
    let mut has_failed = false;
    for _ in 0..count {
        let (target, verdict, report) = match missing.next() {
            Some(target) => {
                complain(&format!("gentle-status: {}", TargetError::NotFound(target.clone())));
                (target, Verdict::Reached(WaitState::Gone), Report::of_nobody(WaitState::Gone.word()))
            }
            None => {
                let ((target, _declared), wait, verdict) = waiting.next_to_end(tell_of_question)?;
                (target, verdict, wait.report(verdict))
            }
        };
        say_report(args, target.as_str(), report)?;
        has_failed |= !verdict.is_success(&options);
    }
    if has_failed { Err(CommandError::silently()) } else { Ok(()) }
}

/// A line of `--json`.
#[derive(Serialize, Deserialize)]
struct ReportJson {
    /// As it was typed. Only a wait for several names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(flatten)]
    report: Report,
}

fn say_report(args: &Args, typed: &str, report: Report) -> CommandResult {
    let target = (args.targets().len() > 1).then(|| typed.to_owned());
    match (args.format(), target) {
        (Format::Json, target) => say_json(&ReportJson { target, report }),
        (Format::Text, Some(target)) => say(&format!("{target} {}", report.outcome)),
        (Format::Text, None) => say(&report.outcome),
    }
}

fn conclude_lost(args: &Args, error: String, _has_begun: bool) -> CommandResult {
    say_report(args, "", Report::of_nobody(Verdict::Unknown.word()))?;
    Err(CommandError::new(error).already_in_json())
}

/// Each server waits for its own agents, and the first `count` of their lines are printed.
fn wait_on_servers(
    env: &Env,
    args: &Args,
    mut servers: BTreeMap<Option<ServerName>, Vec<Named<'_>>>,
    mut count: usize,
    options: &WaitOptions,
) -> CommandResult {
    let mut fleet = remote::fleet(env, args.option(&TIMEOUT)?)?;
    for (server, targets) in &servers {
        let mut line = args.with_targets(&targets.iter().map(|target| target.name).collect::<Vec<_>>())?;
        line.args.insert(0, "--json".to_owned());
        fleet.submit_to(clock::now(), server.clone(), server.clone(), ServerRequest::Command(line));
    }
    let mut has_failed = false;
    while count > 0 {
        for (server, outcome) in remote::next_outcomes(&mut fleet)? {
            let waiting = servers.entry(server.clone()).or_default();
            for (typed, report) in take_reports(waiting, server, outcome).into_iter().take(count) {
                let reached = WaitState::parse(&report.outcome);
                has_failed |= !reached.is_some_and(|state| Verdict::Reached(state).is_success(options));
                say_report(args, typed, report)?;
                count -= 1;
            }
        }
    }
    if has_failed { Err(CommandError::silently()) } else { Ok(()) }
}

/// An agent that a server has not told of by its end may well be there still, so its outcome is unknown.
fn take_reports<'a>(
    waiting: &mut Vec<Named<'a>>,
    server: Option<ServerName>,
    outcome: Outcome,
) -> Vec<(&'a str, Report)> {
    match outcome {
        Outcome::Printed(lines) => {
            let take = |line: &str| {
                let ReportJson { target, report } = from_json_text(line).ok()?;
                let place =
                    waiting.iter().position(|it| target.as_ref().is_none_or(|name| name == it.name))?;
                Some((waiting.remove(place).typed, report))
            };
            return lines.lines().filter_map(take).collect();
        }
        Outcome::Complained(lines) => {
            complain(lines.trim_end());
            return Vec::new();
        }
        Outcome::Exited(_) => {}
        lost => {
            let server = server.as_ref().map_or("here", ServerName::as_str);
            complain(&format!("gentle-status: {server}: {}", remote::why_lost(&lost)));
        }
    }
    waiting.drain(..).map(|target| (target.typed, Report::of_nobody(Verdict::Unknown.word()))).collect()
}

/// `None` if there is no such agent. One that has gone takes its name with it, so it cannot be told from a slip
/// of the hand.
fn begin(
    env: &Env,
    survey: &mut Survey,
    target: &Target,
    options: &WaitOptions,
) -> Result<Option<Wait>, CommandError> {
    let now = clock::now();
    match survey::find(env, survey, target, now.wall) {
        Ok(agent) if agent.state.is_some() || holds_stopped_pi(&env.herdr, &agent.pane_id) => {
            let agent = survey::follow(env, survey, agent.place()).unwrap_or(agent);
            let wait = Wait::new(now.boot, agent, options.clone());
            wait.map(Some).map_err(|UnknownRun(run)| unknown_run(&run.to_string()))
        }
        Err(ambiguous @ TargetError::Ambiguous(..)) => Err(CommandError::new(ambiguous)),
        Ok(_) | Err(TargetError::NotFound(_)) => Ok(None),
    }
}

fn unknown_run(run: &str) -> CommandError {
    CommandError::new(format!(
        "that agent has no record of a run {run}; `gentle-status board --json` names its latest"
    ))
}
