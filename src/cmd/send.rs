//! `send`: giving an agent a prompt, and waiting for what comes of it.

use std::fmt::Display;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::request::Outcome;
use crate::agent::survey::Survey;
use crate::agent::{Agent, Need};
use crate::channel::{Prompt, PromptOptions, Refusal, Reply, TakenBy};
use crate::cmd::cli::{
    self, AND, Args, Command, EXPAND, Flag, Format, Group, Name, Positional, TARGET, THROUGH_QUESTIONS,
    Value, ValueOption,
};
use crate::cmd::out::{CUT_ANSWER, complain, say, say_answer, say_json, tell_if_watched, tell_of_question};
use crate::cmd::several::{self, Found};
use crate::cmd::{prompt, remote};
use crate::host::channel;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::{self, find_agent, follow};
use crate::run::wait::{Waiting, declare};
use crate::sys::clock;
use crate::time::Boot;
use crate::wait::{Report, SitsThrough, Verdict, Wait, WaitOptions, WaitState, Wanted};
use crate::wire::from_json_text;
use crate::wire::herdr::{HerdrError, Request};

pub const COMMAND: Command = Command {
    name: Name::Word("send"),
    group: Group::Work,
    summary: "Give an agent a prompt",
    about: "\
Gives TEXT, or with `-` standard input, to the agent with the name or pane id
TARGET, and returns once a run has taken it. A busy agent gets it when it has
finished. It is never sent twice. Put `--` before a text that begins with a dash.
With --and, prints each target and its outcome, and exits 0 only if all succeeded.",
    parameters: &[
        &TARGET,
        &TEXT,
        &AND,
        &NOW,
        &QUEUE,
        &EXPAND,
        &WAIT,
        &PRINT,
        &THROUGH_QUESTIONS,
        &TYPE,
        &TIMEOUT,
        &Flag::JSON,
    ],
    run,
};

const TEXT: Positional<String> = Positional {
    name: "text",
    value: Value::Free {
        placeholder: "TEXT",
        expected: "the prompt in UTF-8, or - to read it from standard input",
        parse: |typed| Some(typed.to_str()?.to_owned()),
    },
};
const NOW: Flag = Flag::new("now", "Steer the run that is under way, at its next step");
const QUEUE: Flag = Flag::new("queue", "If it has to wait, leave it with the agent and return");
const WAIT: Flag = Flag::new("wait", "End as `wait` does, with the work for this prompt");
const PRINT: Flag = Flag::new("print", "Wait, and print this prompt's answer");
const TYPE: Flag = Flag::new("type", "Have Herdr type it, which works for any kind of agent");
const TIMEOUT: ValueOption<Duration> =
    ValueOption { help: "Give up after this long; a held prompt is dropped", ..cli::TIMEOUT };

const NOT_SENT: &str = "not-sent";

/// The answer if it was asked for, or else what went wrong.
type Answer = Result<Option<String>, String>;

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Serialize, Deserialize)]
struct SendJson {
    /// As it was typed. Only a prompt for several names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(flatten)]
    report: Report,
    answer: Option<String>,
    error: Option<String>,
}

/// A prompt that no run is known to have taken.
struct Unsent {
    error: String,
    may_have_arrived: bool,
}

impl Unsent {
    fn to(agent: &Agent, why: impl Display, may_have_arrived: bool) -> Unsent {
        let verdict =
            if may_have_arrived { "the prompt may not have reached" } else { "nothing was sent to" };
        Unsent { error: format!("{verdict} {}: {why}", agent.described()), may_have_arrived }
    }

    fn refused_by(agent: &Agent, why: Refusal) -> Unsent {
        let hint = if why == Refusal::NoChannel { "; --type has Herdr type the prompt" } else { "" };
        Unsent::to(agent, format!("{why}{hint}"), why.may_have_arrived())
    }
}

/// What the command line asks for, once its agent has been found.
struct Sending<'a> {
    env: &'a Env,
    args: &'a Args,
    agent: Agent,
    ends_at: Option<Boot>,
}

fn run(env: &Env, args: &Args) -> CommandResult {
    args.positional(&TEXT)?;
    for (flag, others) in [(TYPE, &[NOW, QUEUE, EXPAND][..]), (QUEUE, &[WAIT, PRINT, THROUGH_QUESTIONS])] {
        others.iter().try_for_each(|other| args.check_at_most_one(&[flag, *other]))?;
    }
    if args.targets().len() > 1 {
        send_to_several(env, args)
    } else {
        remote::or_here_unless_lost(env, args, send, conclude_lost)
    }
}

fn send_to_several(env: &Env, args: &Args) -> CommandResult {
    let tell = |found: &Found<'_>, told: SendJson| {
        if args.format() == Format::Json {
            return say_json(&SendJson { target: Some(found.typed.to_owned()), ..told });
        }
        say(&format!("{} {}", found.typed, told.report.outcome))?;
        say_answer(&told.answer.unwrap_or_default())
    };
    let print = |found: &Found<'_>, line: &str| tell(found, from_json_text(line).map_err(CommandError::new)?);
    let lost = |found: &Found<'_>, outcome: &Outcome| {
        let (report, error) = (report_of_loss(outcome.is_in_doubt()), Some(remote::describe_loss(outcome)));
        tell(found, SendJson { target: None, report, answer: None, error })
    };
    several::run(env, args, &["--json"], print, lost)
}

fn waits(args: &Args) -> bool {
    [WAIT, PRINT, THROUGH_QUESTIONS].iter().any(|flag| args.has(flag))
}

fn send(env: &Env, args: &Args) -> CommandResult {
    let (target, typed) = (args.positional(&TARGET)?, args.positional(&TEXT)?);
    let timeout = args.option(&TIMEOUT)?;
    let (prompt, (survey, agent)) =
        match prompt::read(&typed).and_then(|it| Ok((it, find_agent(env, &target)?))) {
            Ok(found) => found,
            Err(failed) => return conclude(args, Report::of_nobody(NOT_SENT), Err(failed.message)),
        };
    let sending = Sending { env, args, agent, ends_at: timeout.map(|timeout| clock::boot() + timeout) };
    let waits = waits(args);
    let outlasts_work = waits || ![TYPE, QUEUE, NOW].iter().any(|flag| args.has(flag));
    let declared = outlasts_work.then(|| declare(env, &survey, &sending.agent)).transpose();
    let last_reply = match &declared {
        Ok(_) if args.has(&TYPE) => sending.type_it(&prompt).map(|()| None),
        Ok(_) => sending.hand_over(&prompt).map(Some),
        Err(circle) => {
            Err(Unsent { error: format!("nothing was sent: {}", circle.message), may_have_arrived: false })
        }
    };
    let (report, answer) = match last_reply {
        Ok(Some(Reply::Queued)) => (sending.report("queued", None), Ok(None)),
        Ok(reply) if waits => sending.wait_for_answer(survey, reply.and_then(|it| it.taken_by()))?,
        Ok(reply) => (sending.report("sent", reply.and_then(|it| it.taken_by())), Ok(None)),
        Err(Unsent { error, may_have_arrived: true }) => {
            (sending.report(Verdict::Unknown.word(), None), Err(error))
        }
        Err(Unsent { error, .. }) => (sending.report(NOT_SENT, None), Err(error)),
    };
    let is_success = !waits || report.outcome == WaitState::Done.word();
    conclude(args, report, answer)?;
    if is_success { Ok(()) } else { Err(CommandError::silently()) }
}

impl Sending<'_> {
    fn hand_over(&self, prompt: &Prompt) -> Result<Reply, Unsent> {
        let options = PromptOptions {
            steers: self.args.has(&NOW),
            expands: self.args.has(&EXPAND),
            outlives_sender: self.args.has(&QUEUE),
            awaits_answer: waits(self.args),
            sits_through_questions: self.args.has(&THROUGH_QUESTIONS),
            ..PromptOptions::default()
        };
        let tell_held = || {
            if !options.outlives_sender {
                let who = self.agent.described();
                tell_if_watched(&format!("{who} is busy, so the prompt is held until it has finished."));
            }
        };
        let send = |address| {
            channel::send_prompt(&self.env.herdr, address, prompt.clone(), options, self.ends_at, tell_held)
        };
        channel::reach(self.env, &self.agent, self.ends_at, send)
            .map_err(|why| Unsent::refused_by(&self.agent, why))
    }

    fn type_it(&self, prompt: &Prompt) -> Result<(), Unsent> {
        let agent = &self.agent;
        if agent.need() == Some(Need::Question) {
            return Err(Unsent::refused_by(agent, Refusal::Asks));
        }
        if self.args.has(&PRINT) {
            channel::reach(self.env, agent, self.ends_at, |address| channel::knock(&self.env.herdr, address))
                .map_err(|why| {
                    Unsent::to(agent, format!("its answer could not be read, since {why}"), false)
                })?;
        }
        let text = prompt.to_paste().map_err(|why| Unsent::to(agent, why, false))?;
        self.env.herdr.ask(Request::Prompt { pane: agent.pane_id.clone(), text }).map(drop).map_err(
            |failure| {
                let is_refused = matches!(failure, HerdrError::Refused { .. }) || failure.is_unreachable();
                Unsent::to(agent, failure, !is_refused)
            },
        )
    }

    /// `taken` is not known of a prompt that was typed.
    fn wait_for_answer(
        &self,
        mut survey: Survey,
        taken: Option<TakenBy>,
    ) -> Result<(Report, Answer), CommandError> {
        let place = self.agent.place();
        let mut agent = survey.agent_at(&place, clock::now().wall);
        if let Some(taken) = taken {
            agent = follow(self.env, &mut survey, place.clone());
            // After `/new`, the session that has taken the prompt is not the one that the survey knows.
            if agent.as_ref().and_then(|agent| agent.run) != Some(taken.run)
                && let Ok(later) = survey::survey(self.env)
            {
                survey = later;
                agent = follow(self.env, &mut survey, place);
            }
        }
        let now = clock::now();
        let timeout = self.ends_at.map(|at| at.since(now.boot));
        let options = WaitOptions {
            wanted: taken.map_or(Wanted::Typed, Wanted::Message),
            timeout,
            sits_through: if self.args.has(&THROUGH_QUESTIONS) {
                SitsThrough::Questions
            } else {
                SitsThrough::Nothing
            },
            ..WaitOptions::default()
        };
        let wait = Wait::for_prompt(now.boot, agent.unwrap_or_else(|| self.agent.clone()), options);
        let ((), wait, mut verdict) =
            Waiting::new(self.env, survey, vec![((), wait)]).next_to_end(tell_of_question)?;
        let message = taken.map(|taken| taken.message).or(wait.message());
        let is_done = verdict == Verdict::Reached(WaitState::Done);
        if is_done && message.is_none() && wait.agent().local.has_writer {
            verdict = Verdict::Unknown;
        }
        let report = wait.report(verdict);
        let answer = match verdict {
            _ if !self.args.has(&PRINT) => Ok(None),
            Verdict::Reached(WaitState::Done) => self.answer_to(wait.agent(), message).map(Some),
            _ => {
                let cause = report.cause.map(|cause| format!(": {cause}")).unwrap_or_default();
                Err(format!("{} has no answer: {}{cause}", self.agent.described(), report.outcome))
            }
        };
        Ok((report, answer))
    }

    fn answer_to(&self, agent: &Agent, message: Option<u64>) -> Result<String, String> {
        let record = agent.channel.or(self.agent.channel).map(|address| address.record);
        let reading = channel::read_answer(self.env, agent, record, message, self.ends_at)
            .map_err(|why| format!("{} is done, but its answer cannot be read: {why}", agent.described()))?;
        if reading.is_cut {
            complain(CUT_ANSWER);
        }
        Ok(reading.latest_answer().unwrap_or_default().to_owned())
    }

    fn report(&self, outcome: &'static str, taken: Option<TakenBy>) -> Report {
        Report {
            pane_id: Some(self.agent.pane_id.clone()),
            name: self.agent.name.clone(),
            run: taken.map(|taken| taken.run),
            ..Report::of_nobody(outcome)
        }
    }
}

fn report_of_loss(may_have_arrived: bool) -> Report {
    Report::of_nobody(if may_have_arrived { Verdict::Unknown.word() } else { NOT_SENT })
}

fn conclude_lost(args: &Args, error: String, may_have_arrived: bool) -> CommandResult {
    conclude(args, report_of_loss(may_have_arrived), Err(error))
}

fn conclude(args: &Args, report: Report, answer: Answer) -> CommandResult {
    match (args.format(), &answer) {
        (Format::Json, _) => {
            say_json(&SendJson {
                target: None,
                report,
                answer: answer.clone().ok().flatten(),
                error: answer.clone().err(),
            })?;
        }
        (Format::Text, Ok(Some(answer))) => say_answer(answer)?,
        (Format::Text, Ok(None)) => say(&report.outcome)?,
        (Format::Text, Err(_)) => {}
    }
    answer.map(drop).map_err(|error| CommandError::new(error).already_in_json())
}
