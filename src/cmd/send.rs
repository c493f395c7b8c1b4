//! `send`: giving an agent a prompt, and waiting for what comes of it.

use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use serde::Serialize;

use crate::attention::agent::Agent;
use crate::attention::card::Card;
use crate::attention::survey::Survey;
use crate::channel::prompt::{BadPrompt, MAX_INPUT_BYTES};
use crate::channel::{Prompt, Refusal};
use crate::cmd::cli::{
    Args, Command, Flag, Format, Group, Name, Positional, SECONDS, TARGET, Value, ValueOption,
};
use crate::cmd::out::{complain, say, say_answer, say_json};
use crate::host::channel;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::read_files;
use crate::host::herdr::target::find_agent;
use crate::run::wait::Waiting;
use crate::stored::record::{Extent, RunId};
use crate::sys::clock;
use crate::time::Boot;
use crate::wait::{Report, Terms, Verdict, Wait, WaitState, Wanted};
use crate::wire::herdr::{HerdrError, Request};

pub const COMMAND: Command = Command {
    name: Name::Word("send"),
    group: Group::Work,
    summary: "Give an agent a prompt",
    about: "\
Gives TEXT, or with `-` standard input, to the agent with the name or pane id
TARGET, and returns once a run has taken it. A busy agent gets it when it has
finished. It is never sent twice. Put `--` before a text that begins with a dash.",
    parameters: &[&TARGET, &TEXT, &WAIT, &PRINT, &TYPE, &TIMEOUT, &Flag::JSON],
    run: send,
};

const TEXT: Positional<String> = Positional {
    name: "text",
    value: Value::Free {
        placeholder: "TEXT",
        expected: "the prompt in UTF-8, or - to read it from standard input",
        parse: |typed| Some(typed.to_str()?.to_owned()),
    },
};
const WAIT: Flag = Flag::new("wait", "End as `wait` does, with the run that took this prompt");
const PRINT: Flag = Flag::new("print", "Wait, and print that run's answer");
const TYPE: Flag = Flag::new("type", "Have Herdr type it, which works for any kind of agent");
const TIMEOUT: ValueOption<Duration> = ValueOption {
    name: "timeout",
    value: SECONDS,
    help: "Give up after this long; a held prompt is dropped",
};

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Serialize)]
struct SendJson {
    #[serde(flatten)]
    report: Report,
    answer: Option<String>,
    error: Option<String>,
}

/// A prompt that no run is known to have taken.
struct Unsent {
    why: String,
    may_have_arrived: bool,
}

impl From<Refusal> for Unsent {
    fn from(why: Refusal) -> Unsent {
        let hint = if why == Refusal::NoChannel { "; --type has Herdr type the prompt" } else { "" };
        Unsent { why: format!("{why}{hint}"), may_have_arrived: why.may_have_arrived() }
    }
}

fn send(env: &Env, args: &Args) -> CommandResult {
    let (target, typed) = (args.positional(&TARGET)?, args.positional(&TEXT)?);
    let timeout = args.option(&TIMEOUT)?;
    let prompt = read_prompt(&typed)?;
    let ends_at = timeout.map(|timeout| clock::boot() + timeout);
    let (survey, agent) = find_agent(env, &target)?;
    let card = Card::of(&agent, clock::now().wall);
    let report = |outcome, run| Report {
        pane_id: Some(card.pane_id.clone()),
        name: card.name.clone(),
        run,
        ..Report::of_nobody(outcome)
    };

    let run = match hand_over(env, args, &card, prompt, ends_at) {
        Ok(run) => run,
        Err(Unsent { why, may_have_arrived }) => {
            let (outcome, verdict) = if may_have_arrived {
                ("unknown", "the prompt may not have reached")
            } else {
                ("not-sent", "nothing was sent to")
            };
            let error = format!("{verdict} {}: {why}", card.described());
            return conclude(args, report(outcome, None), Err(error));
        }
    };
    if !args.has(&WAIT) && !args.has(&PRINT) {
        return conclude(args, report("sent", run), Ok(None));
    }
    let (verdict, report) = wait_for(env, survey, &agent, run, ends_at)?;
    if verdict != Verdict::Reached(WaitState::Done) {
        let cause = report.cause.map(|cause| format!(": {cause}")).unwrap_or_default();
        let error = format!("{} has no answer: {}{cause}", card.described(), report.outcome);
        return if args.has(&PRINT) {
            conclude(args, report, Err(error))
        } else {
            conclude(args, report, Ok(None)).and(Err(CommandError::silently()))
        };
    }
    let answer =
        if args.has(&PRINT) { answer_of(env, &card, report.run.or(run)).map(Some) } else { Ok(None) };
    conclude(args, report, answer)
}

fn read_prompt(typed: &str) -> Result<Prompt, CommandError> {
    let not_sent = |why: &dyn std::fmt::Display| CommandError::new(format!("nothing was sent: {why}"));
    if typed != "-" {
        return Prompt::parse(typed).map_err(|why| not_sent(&why));
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES as u64).read_to_end(&mut bytes).map_err(|why| not_sent(&why))?;
    if bytes.len() == MAX_INPUT_BYTES {
        return Err(not_sent(&BadPrompt::TooLong));
    }
    let text = String::from_utf8(bytes).map_err(|_| not_sent(&"standard input is not UTF-8"))?;
    Prompt::parse(&text).map_err(|why| not_sent(&why))
}

/// Gives the run that has taken the prompt. That of a typed one is not known.
fn hand_over(
    env: &Env,
    args: &Args,
    card: &Card,
    prompt: Prompt,
    ends_at: Option<Boot>,
) -> Result<Option<RunId>, Unsent> {
    if !args.has(&TYPE) {
        let tell_held = || {
            if io::stderr().is_terminal() {
                complain(&format!(
                    "{} is busy, so the prompt is held until it has finished.",
                    card.described()
                ));
            }
        };
        return Ok(Some(channel::send_prompt(&env.herdr, card.address()?, prompt, ends_at, tell_held)?));
    }
    let refused = |why: String| Unsent { why, may_have_arrived: false };
    if card.asks() {
        return Err(Refusal::Asks.into());
    }
    if args.has(&PRINT) {
        let reading = card.address().and_then(|address| channel::read(&env.herdr, address, None));
        reading.map_err(|why| refused(format!("its answer could not be read, since {why}")))?;
    }
    let text = prompt.to_paste().map_err(|why| refused(why.to_string()))?;
    match env.herdr.ask(Request::Prompt { pane: card.pane_id.clone(), text }) {
        Ok(_) => Ok(None),
        Err(refusal @ HerdrError::Refused { .. }) => Err(refused(refusal.to_string())),
        Err(failure) => Err(Unsent { why: failure.to_string(), may_have_arrived: !failure.is_unreachable() }),
    }
}

fn wait_for(
    env: &Env,
    mut survey: Survey,
    agent: &Agent,
    run: Option<RunId>,
    ends_at: Option<Boot>,
) -> Result<(Verdict, Report), CommandError> {
    if run.is_some() {
        read_files(env, &mut survey, Extent::Whole);
    }
    let now = clock::now();
    let timeout = ends_at.map(|at| at.since(now.boot));
    let terms = Terms { wanted: run.map_or(Wanted::Current, Wanted::Run), timeout, ..Terms::default() };
    let wait = Wait::for_prompt(now.boot, survey.agent(&agent.pane, now.wall), terms);
    let ((), wait, verdict) = Waiting::new(env, survey, vec![((), wait)]).next_to_end(|_, _| Ok(()))?;
    Ok((verdict, wait.report(verdict)))
}

fn answer_of(env: &Env, card: &Card, run: Option<RunId>) -> Result<String, String> {
    let reading = card.address().and_then(|address| channel::read(&env.herdr, address, run));
    let reading = reading
        .map_err(|why| format!("{} is done, but its answer cannot be read: {why}", card.described()))?;
    if reading.is_cut {
        complain("gentle-status: the answer is too long, so this is its beginning");
    }
    Ok(reading.latest_answer().unwrap_or_default().to_owned())
}

fn conclude(args: &Args, report: Report, answer: Result<Option<String>, String>) -> CommandResult {
    match (args.format(), &answer) {
        (Format::Json, _) => {
            say_json(&SendJson {
                report,
                answer: answer.clone().ok().flatten(),
                error: answer.clone().err(),
            })?;
        }
        (Format::Text, Ok(Some(answer))) => say_answer(answer)?,
        (Format::Text, Ok(None)) => say(report.outcome)?,
        (Format::Text, Err(_)) => {}
    }
    answer.map(drop).map_err(CommandError::new)
}
