//! `delegate`: another prompt for a session that the caller has opened, followed as its first was.

use crate::agent::Agent;
use crate::channel::{PromptOptions, Refusal};
use crate::cmd::cli::{Args, Command, Flag, Format, Group, Name, Positional, Value};
use crate::cmd::open::follow::{Following, Until};
use crate::cmd::prompt;
use crate::host::channel;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::run::wait::declare;
use crate::stored::record::RecordId;
use crate::sys::clock;

pub const DELEGATE: Command = Command {
    name: Name::Word("delegate"),
    group: Group::Internal,
    summary: "Prompt a delegate, and print its answer",
    about: "Started by the tool herdr_session_send, which writes the prompt to its standard input.",
    parameters: &[&RECORD, &Flag::JSON],
    run,
};

const RECORD: Positional<RecordId> = Positional {
    name: "record",
    value: Value::Free {
        placeholder: "RECORD",
        expected: "the id of a record",
        parse: |typed| RecordId::parse(typed.to_str()?),
    },
};

fn run(env: &Env, args: &Args) -> CommandResult {
    let prompt = prompt::read("-")?;
    let (record, survey) = (args.positional(&RECORD)?, survey(env).map_err(CommandError::new)?);
    // A Pi that reloads has no channel for a moment, but keeps its record.
    let keeps_it = |agent: &Agent| agent.local.record.as_ref().is_some_and(|kept| kept.header.id == record);
    let agent = survey.agents(clock::now().wall).into_iter().find(|agent| agent.is_pi() && keeps_it(agent));
    let agent = agent.ok_or_else(|| CommandError::new("nothing was sent: that session has gone"))?;
    let _declared = declare(env, &survey, &agent)?;
    let options =
        PromptOptions { awaits_answer: true, sits_through_questions: true, ..PromptOptions::default() };
    let reply = channel::reach(env, &agent, None, |address| {
        if address.record != record {
            return Err(Refusal::SessionEnded);
        }
        channel::send_prompt(&env.herdr, address, prompt.clone(), options, None, || ())
    });
    let reply = reply.map_err(|why| {
        let verdict =
            if why.may_have_arrived() { "the prompt may not have arrived" } else { "nothing was sent" };
        CommandError::new(format!("{verdict}: {why}"))
    })?;
    let following = Following {
        until: Until::Answered,
        timeout: None,
        format: Format::Json,
        is_resumed: true,
        taken: reply.taken_by(),
    };
    following.run(env, survey, &agent.pane_id)
}
