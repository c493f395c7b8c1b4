//! `next` and `back`: moving the focus to an agent that needs the user, and back again.

use std::time::Duration;

use crate::agent::round::{Round, Step};
use crate::cmd::cli::{Command, DURATION, Group, Name, ValueOption};
use crate::cmd::out::{say, say_and_remark};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::Fleet;
use crate::host::herdr::survey::{focus, survey};
use crate::host::state::{ROUND, marks};
use crate::sys::clock;
use crate::wire::herdr::Request;

pub const NEXT: Command = Command {
    name: Name::Word("next"),
    group: Group::Work,
    summary: "Focus the pane that needs you most",
    about: "\
Focuses the pane that needs you most: questions, then failures, then unread
finishes, then agents that have gone quiet. Run it again for the following one.",
    parameters: &[&SNOOZE],
    run: |env, args| next(env, args.option(&SNOOZE)?),
};

const SNOOZE: ValueOption<Duration> =
    ValueOption { name: "snooze", value: DURATION, help: "First snooze the focused agent for this long" };

pub const BACK: Command = Command {
    name: Name::Word("back"),
    group: Group::Work,
    summary: "Return to where you were before `next` or a jump",
    about: "Focuses the pane that you were in before `next` or the board took you away.",
    parameters: &[],
    run: |env, _| back(env),
};

pub fn next(env: &Env, snooze: Option<Duration>) -> CommandResult {
    let _lock = env.state.lock_round();
    let survey = survey(env).map_err(CommandError::new)?;
    let now = clock::now().wall;
    let agents = survey.agents(now);
    if let Some(span) = snooze
        && let Some(focused) = agents.iter().find(|agent| agent.focused && agent.calls())
    {
        marks::snooze(&env.state, focused, now + span)?;
    }
    let mut round: Round = env.state.file(ROUND).load().unwrap_or_default();
    match round.next(&agents, &survey.herdr.panes) {
        Step::NothingWaiting => say_and_remark(env, &nobody_here(env, "No agent")?),
        Step::AlreadyThere => say_and_remark(env, &nobody_here(env, "No other agent")?),
        Step::Go(agent) => {
            focus(env, &agent.pane_id)?;
            env.state.file(ROUND).store(&round)?;
            let who = agent.described();
            say(&format!("{who} in {}: {} for {}", agent.workspace, agent.label, agent.age_text(now)))
        }
    }
}

/// A key should answer at once, so a session that is slow is passed over.
fn nobody_here(env: &Env, nobody: &str) -> Result<String, CommandError> {
    const SESSIONS_ANSWER_WITHIN: Duration = Duration::from_millis(500);
    let others = Fleet::new(env, &[])?.and_other_sessions().look_once(SESSIONS_ANSWER_WITHIN)?.agents();
    let mut waiting = others.iter().filter(|agent| agent.waits_for().is_some());
    Ok(match waiting.next().and_then(|agent| Some((agent.called(), agent.server.as_ref()?))) {
        Some((name, session)) => {
            let more =
                Some(waiting.count()).filter(|count| *count > 0).map(|count| format!(", and {count} more"));
            format!("{nobody} waits here, but {name} does in session {session}{}.", more.unwrap_or_default())
        }
        None => format!("{nobody} is waiting for you."),
    })
}

pub fn back(env: &Env) -> CommandResult {
    let _lock = env.state.lock_round();
    let round: Round = env.state.file(ROUND).load().unwrap_or_default();
    if !round.has_begun() {
        return say_and_remark(env, "There is nowhere to go back to.");
    }
    let panes = env.herdr.ask_panes(Request::ListPanes).map_err(CommandError::new)?;
    let Some(origin) = round.origin(&panes) else {
        env.state.file(ROUND).remove()?;
        return say_and_remark(env, "The pane that you came from has closed.");
    };
    focus(env, &origin.pane_id)?;
    env.state.file(ROUND).remove()?;
    say(&format!("back in {}", origin.pane_id))
}
