//! `dismiss`, `unread` and `log`: the inbox from the command line.

use crate::attention::agent::Agent;
use crate::attention::target::{Target, TargetError};
use crate::cmd::cli::{Args, Command, Flag, FlagChoice, Format, Group, Name, TARGET, Value, ValueOption};
use crate::cmd::out::{say, say_and_remark, say_json};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::host::herdr::target;
use crate::host::state::{activity, files, marks};
use crate::inbox::NotMarked;
use crate::listing::log::Log;
use crate::sys::clock;

const DEFAULT_LIMIT: usize = 40;

pub const DISMISS: Command = Command {
    name: Name::Word("dismiss"),
    group: Group::Work,
    summary: "Take a failure or a finish out of the inbox",
    about: "\
Takes the failure, interruption or finish of TARGET (an agent's name, or a pane
id such as w1:p1) out of the inbox. A question stays until it is answered.",
    parameters: &[&TARGET, &WHICH],
    run: dismiss,
};

pub const UNREAD: Command = Command {
    name: Name::Word("unread"),
    group: Group::Work,
    summary: "Put an agent back in the inbox",
    about: "\
Puts TARGET (an agent's name, or a pane id such as w1:p1) back in the inbox, so
that the board and `next` bring you to it again.",
    parameters: &[&TARGET],
    run: |env, args| unread(env, &args.positional(&TARGET)?),
};

pub const LOG: Command = Command {
    name: Name::Word("log"),
    group: Group::Work,
    summary: "List what the agents did lately",
    about: "\
Lists the latest changes of the agents' states, the oldest first, and says which
of them are still waiting for you.",
    parameters: &[&LIMIT, &Flag::JSON],
    run: |env, args| log(env, args.option(&LIMIT)?, args.format()),
};

#[derive(Clone, Copy)]
enum Which {
    All,
    Focused,
}

const WHICH: FlagChoice<Which> = FlagChoice(&[
    (Flag::new("all", "Dismiss every agent, in place of TARGET"), Which::All),
    (Flag::new("focused", "Dismiss the focused pane, in place of TARGET"), Which::Focused),
]);
const LIMIT: ValueOption<usize> = ValueOption {
    name: "limit",
    value: Value::Free {
        placeholder: "N",
        expected: "a whole number above zero",
        parse: |typed| typed.to_str()?.parse().ok().filter(|limit| *limit > 0),
    },
    help: "List this many, and not 40 and each agent's latest",
};

fn agents(env: &Env) -> Result<Vec<Agent>, CommandError> {
    Ok(survey(env).map_err(CommandError::new)?.agents(clock::now().wall))
}

/// A pane's old id finds its agent too, as it does for `wait` and `whois`.
fn find_agent(env: &Env, target: &Target) -> Result<Agent, CommandError> {
    let survey = survey(env).map_err(CommandError::new)?;
    let agent = target::find(env, &survey, target, clock::now().wall).map_err(CommandError::new)?;
    if agent.standing.state.is_none() {
        return Err(CommandError::new(TargetError::NotFound(target.clone())));
    }
    Ok(agent)
}

fn dismiss(env: &Env, args: &Args) -> CommandResult {
    match args.choice(&WHICH) {
        None => dismiss_target(env, &args.positional(&TARGET)?),
        Some(_) if args.is_given(&TARGET) => {
            Err(args.usage_error("give TARGET, --all or --focused, and only one of them"))
        }
        Some(Which::All) => dismiss_all(env),
        Some(Which::Focused) => dismiss_focused(env),
    }
}

fn dismiss_target(env: &Env, target: &Target) -> CommandResult {
    let agent = &find_agent(env, target)?;
    if matches!(agent.standing.dismissed(), Err(NotMarked::NothingWaiting)) {
        return say(&format!("{} has nothing to dismiss.", agent.described()));
    }
    marks::dismiss(&env.state, agent)?;
    say(&format!("dismissed {}: {}", agent.described(), agent.label()))
}

fn dismiss_focused(env: &Env) -> CommandResult {
    let agents = agents(env)?;
    let Some(agent) = agents.iter().find(|agent| agent.pane.focused) else {
        return say_and_remark(env, "This pane has no agent.");
    };
    match agent.standing.dismissed() {
        Ok(_) => {
            marks::dismiss(&env.state, agent)?;
            say(&format!("dismissed {}: {}", agent.described(), agent.label()))
        }
        Err(NotMarked::NothingWaiting) => say_and_remark(env, "There is nothing to dismiss here."),
        Err(why) => {
            say_and_remark(env, &format!("Not dismissed: {why}."))?;
            Err(CommandError::silently())
        }
    }
}

fn dismiss_all(env: &Env) -> CommandResult {
    let mut lines = Vec::new();
    for agent in agents(env)? {
        match agent.standing.dismissed() {
            Ok(_) => {
                marks::dismiss(&env.state, &agent)?;
                lines.push(format!("dismissed {}: {}", agent.described(), agent.label()));
            }
            Err(NotMarked::NothingWaiting) => {}
            Err(why) => lines.push(format!("kept {}: {why}", agent.described())),
        }
    }
    if lines.is_empty() {
        return say("There is nothing to dismiss.");
    }
    say(&lines.join("\n"))
}

fn unread(env: &Env, target: &Target) -> CommandResult {
    let agent = &find_agent(env, target)?;
    marks::mark_unread(&env.state, agent)?;
    say(&format!("marked {} unread", agent.described()))
}

/// The log is worth reading when Herdr is down too, and then has the names that were logged.
fn log(env: &Env, limit: Option<usize>, format: Format) -> CommandResult {
    let agents = survey(env).map(|survey| survey.all_panes(clock::now().wall)).unwrap_or_default();
    let (records, changes) = (files::all_records(&env.state), activity::read(&env.state));
    let mut log = Log::new(&records, &changes, &agents);
    match limit {
        Some(limit) => log.keep_last(limit),
        None => log.keep_last_and_each_agents(DEFAULT_LIMIT),
    }
    match format {
        Format::Json => say_json(&log),
        Format::Text => say(&log.table(clock::now().wall).join("\n")),
    }
}
