//! `wait`: a script's wait for one agent.

use std::time::Duration;

use crate::attention::target::TargetError;
use crate::cmd::cli::{Args, Command, Flag, Format, Group, Name, SECONDS, TARGET, Value, ValueOption};
use crate::cmd::out::{complain, say, say_json};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::host::herdr::target;
use crate::host::processes::holds_stopped_pi;
use crate::stored::record::RunId;
use crate::sys::clock;
use crate::wait::{Report, Terms, UnknownRun, Verdict, Wait, WaitState, Wanted};

pub const COMMAND: Command = Command {
    name: Name::Word("wait"),
    group: Group::Work,
    summary: "Wait until an agent is done, fails, asks or goes",
    about: "\
Waits for the agent with the name or pane id TARGET, and prints one of: done,
failed, ask, interrupted, gone, idle (its run was aborted, or none began within
ten seconds) or timeout. Exits 0 for done or a state in --until, else 1.",
    parameters: &[&TARGET, &AFTER, &UNTIL, &TIMEOUT, &Flag::JSON],
    run: wait,
};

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
    let target = args.positional(&TARGET)?;
    let wanted = match args.option(&AFTER)? {
        Some(typed) => Wanted::After(RunId::parse(&typed).ok_or_else(|| unknown_run(&typed))?),
        None => Wanted::Current,
    };
    let until = args.option(&UNTIL)?.unwrap_or_default();
    let terms = Terms { wanted, until, timeout: args.option(&TIMEOUT)?, ..Terms::default() };
    let survey = survey(env).map_err(CommandError::new)?;
    let now = clock::now();
    let (outcome, report) = match target::find(env, &survey, &target, now.wall) {
        Ok(agent) if agent.standing.state.is_some() || holds_stopped_pi(&env.herdr, &agent.pane.pane_id) => {
            let mut wait = Wait::new(now.boot, agent, terms.clone())
                .map_err(|UnknownRun(run)| unknown_run(&run.to_string()))?;
            let outcome = crate::run::wait::run(env, survey, &mut wait, None, |_, _| Ok(()))?;
            (outcome, wait.report(outcome))
        }
        Err(ambiguous @ TargetError::Ambiguous(..)) => return Err(CommandError::new(ambiguous)),
        // An agent that has gone takes its name with it, so it cannot be told from a slip of the hand.
        Ok(_) | Err(TargetError::NotFound(_)) => {
            complain(&format!("gentle-status: {}", TargetError::NotFound(target)));
            let outcome = Verdict::Reached(WaitState::Gone);
            (outcome, Report { outcome: outcome.word(), pane_id: None, name: None, run: None })
        }
    };
    match args.format() {
        Format::Text => say(report.outcome)?,
        Format::Json => say_json(&report)?,
    }
    if outcome.is_success(&terms) { Ok(()) } else { Err(CommandError::silently()) }
}

fn unknown_run(run: &str) -> CommandError {
    CommandError::new(format!(
        "that agent has no record of a run {run}; `gentle-status board --json` names its latest"
    ))
}
