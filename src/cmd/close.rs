//! `close`: quitting an agent's Pi, and then closing its pane if that takes nothing else along.

use std::time::Duration;

use crate::agent::Agent;
use crate::channel::{self, PI_RESPONDS_WITHIN, Refusal};
use crate::cmd::cli::{Args, Command, Count, Flag, Group, Name, Repeated, TARGET};
use crate::cmd::out::say;
use crate::cmd::several;
use crate::host::channel::ask;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::find_agent;
use crate::host::processes::{has_exited, other_program_on, pi_at};
use crate::host::state::{CLOSE_LOCK, marks};
use crate::sys::poll::wait_for;
use crate::text::shell_word;
use crate::wire::herdr::{Reply, Request};

pub const COMMAND: Command = Command {
    name: Name::Word("close"),
    group: Group::Work,
    summary: "Quit an agent, and close its pane",
    about: "\
Quits the Pi of each TARGET, closes its pane if nothing else runs there, and
prints how to resume its session. Its files, branch and worktree stay.",
    parameters: &[&Repeated(&TARGET, Count::Many), &FORCE],
    run: |env, args| several::or_one_here(env, args, close),
};

const FORCE: Flag = Flag::new("force", "Also if it works, asks or has a draft");

/// Pi's own children, such as its producer and its MCP servers, follow it within this time.
const CHILDREN_END_WITHIN: Duration = Duration::from_secs(2);

fn close(env: &Env, args: &Args) -> CommandResult {
    let (_, agent) = find_agent(env, &args.positional(&TARGET)?)?;
    let resume = match (&agent.kind, agent.channel) {
        (None, None) => {
            marks::dismiss(&env.state, &agent)?;
            agent.cwd.as_deref().map(|folder| format!("cd {} && pi --resume", shell_word(folder)))
        }
        _ => quit_pi(env, &agent, args.has(&FORCE))?,
    };
    let stays = close_pane(env, &agent).err().map(|why| format!("; its pane stays, since {why}"));
    let resume = resume.map(|command| format!("; to resume it: {command}"));
    say(&format!("closed {}{}{}", agent.described(), stays.unwrap_or_default(), resume.unwrap_or_default()))
}

/// Returns once Pi has gone, with the command that resumes its session.
fn quit_pi(env: &Env, agent: &Agent, is_forced: bool) -> Result<Option<String>, CommandError> {
    let refused = |why: Refusal| {
        let who = agent.described();
        CommandError::new(match why {
            Refusal::Works | Refusal::Asks | Refusal::HasDraft => {
                format!("{who} stays open, since {why}; --force, or f on the board, closes it all the same")
            }
            Refusal::NoChannel if !agent.is_pi() => {
                format!("cannot close {who}: only a Pi can be asked to quit")
            }
            why if why.may_have_arrived() => format!("{who} may or may not quit: {why}"),
            why => format!("cannot close {who}: {why}"),
        })
    };
    let address = agent.address().map_err(refused)?;
    let pi = pi_at(&env.state, address);
    let channel::Reply::Quitting { resume } =
        ask(&env.herdr, address, channel::Request::Quit { is_forced }, None).map_err(refused)?
    else {
        return Err(refused(Refusal::NotUnderstood));
    };
    match wait_for(PI_RESPONDS_WITHIN, || pi.is_none_or(has_exited).then_some(())) {
        Some(()) => Ok(resume),
        None => {
            Err(CommandError::new(format!("{} has been told to quit, and still runs", agent.described())))
        }
    }
}

/// The error says why the pane stays.
fn close_pane(env: &Env, agent: &Agent) -> Result<(), String> {
    let other_program = || match env.herdr.ask(Request::ProcessInfo(agent.pane_id.clone())) {
        Ok(Reply::Processes(processes)) => other_program_on(&processes),
        Err(failure) if failure.has_code("pane_not_found") => None,
        _ => Some("something".to_owned()),
    };
    wait_for(CHILDREN_END_WITHIN, || other_program().is_none().then_some(()));
    // Two panes that close at the same time would each count on the other to keep their workspace open.
    let _turn = env.state.file(CLOSE_LOCK).lock(PI_RESPONDS_WITHIN).map_err(|error| error.message)?;
    let Ok(Reply::Snapshot(herdr)) = env.herdr.ask(Request::Snapshot) else {
        return Err("Herdr does not answer".to_owned());
    };
    let Some(pane) = agent.place().find(&herdr.panes) else { return Ok(()) };
    if herdr.would_close_worktrees_with(pane) {
        return Err("Herdr would close the workspaces of its worktrees too".to_owned());
    }
    if let Some(program) = other_program() {
        return Err(format!("{program} still runs there"));
    }
    env.herdr.ask(Request::ClosePane(pane.pane_id.clone())).map(drop).map_err(|failure| failure.to_string())
}
