//! `abort`: stopping a run, as Esc does.

use crate::channel::{Refusal, Reply, Request};
use crate::cmd::cli::{Args, Command, Count, Group, Name, Repeated, TARGET};
use crate::cmd::out::say;
use crate::cmd::several;
use crate::host::channel;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::find_agent;

pub const COMMAND: Command = Command {
    name: Name::Word("abort"),
    group: Group::Work,
    summary: "Stop what an agent is doing",
    about: "\
Stops the run of each TARGET, as Esc in its Pi would, and returns once it has
stopped. Its draft stays, and prompts that were held for it are dropped.",
    parameters: &[&Repeated(&TARGET, Count::Many)],
    run: |env, args| several::or_one_here(env, args, abort),
};

fn abort(env: &Env, args: &Args) -> CommandResult {
    let (_, agent) = find_agent(env, &args.positional(&TARGET)?)?;
    let who = agent.described();
    let reply = agent.address().and_then(|address| channel::ask(&env.herdr, address, Request::Abort, None));
    let why = match reply {
        Ok(Reply::Stopped { was_running, has_background }) => match (was_running, has_background) {
            (true, false) => return say(&format!("aborted {who}")),
            (true, true) => return say(&format!("aborted {who}; its delegates or jobs may go on")),
            (false, false) => return say(&format!("{who} was not at work")),
            (false, true) => "only its delegates or jobs are at work, which Pi cannot stop".to_owned(),
        },
        Ok(_) => Refusal::NotUnderstood.to_string(),
        Err(why) if why.may_have_arrived() => {
            return Err(CommandError::new(format!("{who} may not have stopped: {why}")));
        }
        Err(why) => why.to_string(),
    };
    Err(CommandError::new(format!("cannot abort {who}: {why}")))
}
