//! `wait`: a script's wait for one agent, or for several.

mod scattered;

use std::time::Duration;

use serde::Serialize;

use crate::agent::survey::Survey;
use crate::agent::target::{Target, TargetError};
use crate::cmd::cli::{
    Args, Command, Count, Flag, Format, Group, Name, Repeated, SECONDS, TARGET, Value, ValueOption,
};
use crate::cmd::out::{complain, say, say_json};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::host::herdr::target;
use crate::host::processes::holds_stopped_pi;
use crate::host::state::waits::declare;
use crate::run::wait::Waiting;
use crate::stored::record::RunId;
use crate::sys::clock;
use crate::wait::{Report, UnknownRun, Verdict, Wait, WaitOptions, WaitState, Wanted};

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
    parameters: &[&Repeated(&TARGET, Count::Many), &ANY, &AFTER, &UNTIL, &TIMEOUT, &Flag::JSON],
    run: wait,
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
    ValueOption { name: "timeout", value: SECONDS, help: "Give up after this long; 0 looks once" };

fn wait(env: &Env, args: &Args) -> CommandResult {
    args.positional(&TARGET)?;
    let targets = args.repeated(&TARGET)?;
    let wanted = match args.option(&AFTER)? {
        Some(_) if targets.len() > 1 => return Err(args.usage_error("--after takes only one TARGET")),
        Some(typed) => Wanted::After(RunId::parse(&typed).ok_or_else(|| unknown_run(&typed))?),
        None => Wanted::Current,
    };
    let until = args.option(&UNTIL)?.unwrap_or_default();
    let options = WaitOptions { wanted, until, timeout: args.option(&TIMEOUT)?, ..WaitOptions::default() };
    let count = if args.has(&ANY) { 1 } else { targets.len() };
    if let Some(scattered) = scattered::Targets::of(env, args)? {
        return scattered.wait(env, args, count, &options);
    }
    let survey = survey(env).map_err(CommandError::new)?;
    let mut waits = Vec::new();
    let mut missing = Vec::new();
    for target in &targets {
        match begin(env, &survey, target, &options)? {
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
                let ((target, _declared), wait, verdict) = waiting.next_to_end(|_, _| Ok(()))?;
                (target, verdict, wait.report(verdict))
            }
        };
        match (args.format(), targets.len()) {
            (Format::Text, 1) => say(report.outcome)?,
            (Format::Text, _) => say(&format!("{} {}", target.as_str(), report.outcome))?,
            (Format::Json, 1) => say_json(&report)?,
            (Format::Json, _) => say_json(&OfSeveral { target: target.as_str(), report })?,
        }
        has_failed |= !verdict.is_success(&options);
    }
    if has_failed { Err(CommandError::silently()) } else { Ok(()) }
}

#[derive(Serialize)]
struct OfSeveral<'a> {
    /// As it was typed.
    target: &'a str,
    #[serde(flatten)]
    report: Report,
}

/// `None` if there is no such agent. One that has gone takes its name with it, so it cannot be told from a slip
/// of the hand.
fn begin(
    env: &Env,
    survey: &Survey,
    target: &Target,
    options: &WaitOptions,
) -> Result<Option<Wait>, CommandError> {
    let now = clock::now();
    match target::find(env, survey, target, now.wall) {
        Ok(agent) if agent.state.is_some() || holds_stopped_pi(&env.herdr, &agent.pane_id) => {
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
