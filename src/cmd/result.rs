//! `result`: an agent's last answer, live from its Pi.

use serde::Serialize;

use crate::agent::Agent;
use crate::channel::{ChangedFile, Reply, Request};
use crate::cmd::cli::{Args, Command, Flag, Format, Group, Name, TARGET};
use crate::cmd::out::{CUT_ANSWER, complain, say_answer, say_json};
use crate::cmd::remote;
use crate::host::channel;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::find_agent;
use crate::text::{ShortText, without_escapes};
use crate::wire::herdr::PaneId;

pub const COMMAND: Command = Command {
    name: Name::Word("result"),
    group: Group::Work,
    summary: "Print an agent's last answer",
    about: "\
Prints the last answer of the agent with the name or pane id TARGET, and with
--json the files that its session has changed and any open question. Exits 1 if
it has given no answer.",
    parameters: &[&TARGET, &Flag::JSON],
    run: |env, args| remote::or_here(env, args, result),
};

/// Scripts read it, so a field may be added but never renamed or removed.
#[derive(Serialize)]
struct ResultJson<'a> {
    pane_id: &'a PaneId,
    name: Option<&'a ShortText>,
    answer: Option<&'a str>,
    /// No prompt has come after the answer.
    latest: bool,
    cut: bool,
    files: &'a [ChangedFile],
    /// What the open question is about, in one line, and all that its dialog says.
    question: Option<&'a str>,
    dialog: Option<String>,
}

fn result(env: &Env, args: &Args) -> CommandResult {
    let (_, agent) = find_agent(env, &args.positional(&TARGET)?)?;
    let reading = channel::reach(env, &agent, None, |address| channel::read(&env.herdr, address, None, None));
    let reading =
        reading.map_err(|why| CommandError::new(format!("cannot ask {}: {why}", agent.described())))?;
    if args.format() == Format::Json {
        say_json(&ResultJson {
            pane_id: &agent.pane_id,
            name: agent.name.as_ref(),
            answer: reading.answer.as_deref(),
            latest: reading.latest_answer().is_some(),
            cut: reading.is_cut,
            files: &reading.files,
            question: agent.asks().then(|| reading.title.as_ref().map_or("", ShortText::as_str)),
            dialog: dialog_text(env, &agent),
        })?;
    } else if let Some(answer) = &reading.answer {
        say_answer(answer)?;
        if reading.is_of_an_earlier_prompt {
            complain("gentle-status: its latest prompt has no answer, so this is an earlier one");
        }
        if reading.is_cut {
            complain(CUT_ANSWER);
        }
    }
    match reading.answer {
        Some(_) => Ok(()),
        None => {
            Err(CommandError::new(format!("{} has given no answer yet", agent.described())).already_in_json())
        }
    }
}

fn dialog_text(env: &Env, agent: &Agent) -> Option<String> {
    let address = agent.channel.filter(|_| agent.asks())?;
    let Ok(Reply::Dialog { dialog }) = channel::ask(&env.herdr, address, Request::Dialog, None) else {
        return None;
    };
    Some(without_escapes(&dialog?.text).lines().map(str::trim_end).collect::<Vec<_>>().join("\n"))
}
