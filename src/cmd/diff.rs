//! `diff`: what an agent has changed, however it did that.

use std::io::{self, IsTerminal};
use std::path::Path;

use crate::cmd::cli::{Args, Command, Flag, Group, Name, REVISION, TARGET, ValueOption};
use crate::cmd::out::say_answer;
use crate::cmd::remote;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::git::Repository;
use crate::host::git::diff::ScratchRepository;
use crate::host::herdr::survey::{find_agent, follow};
use crate::host::install::config_file::terminal_palette;
use crate::host::pager;
use crate::output::diff::painted;
use crate::sys::poll;
use crate::sys::signals::{Cue, SignalPipe};
use crate::wire::git::Revision;
use crate::wire::herdr::Pane;
use crate::wire::pi::start_of_session;

pub const COMMAND: Command = Command {
    name: Name::Word("diff"),
    group: Group::Work,
    summary: "Show what an agent has changed",
    about: "\
Shows git's diff of TARGET's checkout in your pager, with its commits and its
untracked files. A worktree is compared with where it left the main checkout,
and any other folder with its HEAD from when the session began.",
    parameters: &[&TARGET, &STAT, &BASE],
    run,
};

const STAT: Flag = Flag::new("stat", "Only list the files, and count their lines");
const BASE: ValueOption<Revision> =
    ValueOption { name: "base", value: REVISION, help: "Compare with this commit" };

fn run(env: &Env, args: &Args) -> CommandResult {
    let target = args.positional(&TARGET)?;
    let mut text = String::new();
    let outcome = match remote::locate(env, target.as_str())? {
        (Some(server), name) => {
            let keep = |lines: &str| {
                text.push_str(lines);
                Ok(())
            };
            remote::relay(env, args, server, args.with_targets(&[name])?, keep, remote::fail)
        }
        (None, _) => write_diff(env, args, &mut text),
    };
    show(env, &text)?;
    outcome
}

/// A diff that is too large is a failure, and then its list of files stands in for it.
fn write_diff(env: &Env, args: &Args, text: &mut String) -> CommandResult {
    let asked = args.option(&BASE)?;
    let (mut survey, agent) = find_agent(env, &args.positional(&TARGET)?)?;
    let agent = follow(env, &mut survey, agent.place()).unwrap_or(agent);
    let folder = agent.cwd.as_deref();
    let folder =
        folder.ok_or_else(|| CommandError::new(format!("Herdr knows no folder of {}", agent.described())))?;
    let repository = ScratchRepository::of(Repository { env, folder: Path::new(folder) })?;
    let session = agent.place().find(&survey.herdr.panes).and_then(Pane::session);
    let first_entry = agent.local.record.as_ref().and_then(|record| record.entries_after(0).first());
    let began =
        session.and_then(start_of_session).or(first_entry.map(|it| format!("{} +0000", it.time.at.0 / 1000)));
    let base = repository.base(asked.as_ref(), began.as_deref())?;

    let list_files = || repository.diff(&base, &["--stat=100"]).map_err(CommandError::new);
    let (diff, outcome) = match (!args.has(&STAT)).then(|| repository.diff(&base, &[])) {
        None => (list_files()?, Ok(())),
        Some(Ok(diff)) => (diff, Ok(())),
        Some(Err(why)) => (
            list_files()?,
            Err(CommandError::new(format!("only the files are listed, and not the diff: {why}"))),
        ),
    };
    let verb = if diff.is_empty() { "has changed nothing since" } else { "is compared with" };
    *text = format!("{} {verb} {}.\n", agent.described(), base.described);
    let inner = repository.inner_repositories().map_err(CommandError::new)?;
    if !inner.is_empty() {
        *text += &format!("The files of these repositories inside it are left out: {}.\n", inner.join(", "));
    }
    *text += &diff;
    outcome
}

fn show(env: &Env, text: &str) -> CommandResult {
    if text.is_empty() || !io::stdout().is_terminal() {
        return say_answer(text);
    }
    // Ctrl+C is the pager's, which would leave the terminal in disorder if we ended under it.
    let _ignored = SignalPipe::new(Cue::EndOrQuit)?;
    let exit = poll::finish(pager::start(env, &painted(text, terminal_palette(env)), "FRX")?)??;
    if exit.success() { Ok(()) } else { say_answer(text) }
}
