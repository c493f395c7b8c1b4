//! `next` and `back`: moving the focus to an agent that needs the user, and back again.

use crate::attention::round::Step;
use crate::cmd::cli::{Command, Group, Name};
use crate::cmd::out::{say, say_and_remark};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::{focus, survey};
use crate::host::state::round;
use crate::sys::clock;
use crate::wire::herdr::Request;

pub const NEXT: Command = Command {
    name: Name::Word("next"),
    group: Group::Work,
    summary: "Focus the pane that needs you most",
    about: "\
Focuses the pane that needs you most: questions, then failures, then unread
finishes, then agents that have gone quiet. Run it again for the following one.",
    parameters: &[],
    run: |env, _| next(env),
};

pub const BACK: Command = Command {
    name: Name::Word("back"),
    group: Group::Work,
    summary: "Return to where you were before `next` or a jump",
    about: "Focuses the pane that you were in before `next` or the board took you away.",
    parameters: &[],
    run: |env, _| back(env),
};

pub fn next(env: &Env) -> CommandResult {
    let _lock = round::lock(env);
    let survey = survey(env).map_err(CommandError::new)?;
    let now = clock::now().wall;
    let agents = survey.agents(now);
    let mut round = round::read(env);
    match round.next(&agents, &survey.herdr.panes) {
        Step::NothingWaiting => say_and_remark(env, "No agent is waiting for you."),
        Step::AlreadyThere => say_and_remark(env, "No other agent is waiting for you."),
        Step::Go(agent) => {
            focus(env, &agent.pane.pane_id)?;
            round::store(env, &round)?;
            let who = agent.described();
            say(&format!("{who} in {}: {} for {}", agent.workspace, agent.label(), agent.age_text(now)))
        }
    }
}

pub fn back(env: &Env) -> CommandResult {
    let _lock = round::lock(env);
    let round = round::read(env);
    if !round.has_begun() {
        return say_and_remark(env, "There is nowhere to go back to.");
    }
    let panes = env.herdr.ask_panes(Request::ListPanes).map_err(CommandError::new)?;
    let Some(origin) = round.origin(&panes) else {
        round::end(env)?;
        return say_and_remark(env, "The pane that you came from has closed.");
    };
    focus(env, &origin.pane_id)?;
    round::end(env)?;
    say(&format!("back in {}", origin.pane_id))
}
