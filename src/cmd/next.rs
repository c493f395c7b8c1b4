//! `next` and `back`: moving the focus to an agent that needs the user, and back again.

use std::time::Duration;

use crate::agent::round::{Round, Step};
use crate::cmd::cli::{Command, DURATION, Group, Name, ValueOption};
use crate::cmd::out::{say, say_and_remark};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::Fleet;
use crate::host::herdr::survey::{focus, survey};
use crate::host::settings;
use crate::host::state::{ROUND, marks};
use crate::stored::settings::BoardReach;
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
    let lock = env.state.lock_round();
    let survey = survey(env).map_err(CommandError::new)?;
    let now = clock::now().wall;
    let agents = survey.agents(now);
    if let Some(span) = snooze
        && let Some(focused) = agents.iter().find(|agent| agent.focused && agent.calls())
    {
        marks::snooze(&env.state, focused, now + span)?;
    }
    let mut round: Round = env.state.file(ROUND).load().unwrap_or_default();
    let nobody = match round.next(&agents, &survey.herdr.panes) {
        Step::NothingWaiting => "No agent",
        Step::AlreadyThere => "No other agent",
        Step::Go(agent) => {
            focus(env, &agent.pane_id)?;
            env.state.file(ROUND).store(&round)?;
            let who = agent.described();
            return say(&format!(
                "{who} in {}: {} for {}",
                agent.workspace,
                agent.label,
                agent.age_text(now)
            ));
        }
    };
    drop(lock);
    say_and_remark(env, &nobody_here(env, nobody)?)
}

/// A key should answer at once, so a server that is slow is only named. Only the key goes by `--board`.
fn nobody_here(env: &Env, nobody: &str) -> Result<String, CommandError> {
    const SESSIONS_ANSWER_WITHIN: Duration = Duration::from_millis(500);
    const MACHINES_ANSWER_WITHIN: Duration = Duration::from_secs(2);
    let settings = settings::read(env).unwrap_or_default();
    let is_everywhere = settings.board == BoardReach::Everywhere && env.is_plugin_action();
    let machines = if is_everywhere { &settings.machines[..] } else { &[] };
    let mut fleet = <Fleet>::new(env, machines)?.and_other_sessions().and_machines();
    let others =
        fleet.look_once(if machines.is_empty() { SESSIONS_ANSWER_WITHIN } else { MACHINES_ANSWER_WITHIN })?;
    let agents = others.agents();
    let mut waiting = agents.iter().filter(|agent| agent.waits_for().is_some());
    let absent = others.absences().into_iter().find_map(|absence| absence.server).filter(|_| is_everywhere);
    Ok(match (waiting.next().and_then(|agent| Some((agent.called(), agent.server.as_ref()?))), absent) {
        (Some((name, server)), _) => {
            let place =
                if fleet.locate(server).is_some_and(|it| it.machine.is_some()) { "on" } else { "in session" };
            let more =
                Some(waiting.count()).filter(|count| *count > 0).map(|count| format!(", and {count} more"));
            format!("{nobody} waits here, but {name} does {place} {server}{}.", more.unwrap_or_default())
        }
        (None, Some(server)) => format!("{nobody} waits here, and {server} is out of reach."),
        (None, None) => format!("{nobody} is waiting for you."),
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
