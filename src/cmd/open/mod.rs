//! `open`: a new panel with a Pi in it, and the wait for its outcome.

mod start;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::attention::survey::Survey;
use crate::cmd::cli::{
    Args, Command, Flag, FlagChoice, Format, Group, Name, Positional, SECONDS, Value, ValueOption,
};
use crate::cmd::open::start::{Start, processes};
use crate::cmd::out::{complain, say, say_json};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::herdr::survey::survey;
use crate::opener::names::{AgentName, Session, SessionId};
use crate::opener::outcome::SessionOutcome;
use crate::opener::output::{Ended, NotOpened, Noticed, Opened};
use crate::opener::panel::{ChosenPane, Folder, FolderKind, Placement};
use crate::opener::prompt::{self, Prompt};
use crate::sys::poll::wait_for;
use crate::sys::{clock, process};
use crate::wait::{Patience, Wait};
use crate::wire::herdr::{HerdrError, Pane, PaneId, Reply, Request};

pub const COMMAND: Command = Command {
    name: Name::Word("open"),
    group: Group::Work,
    summary: "Start a Pi in a new workspace or tab",
    about: "Starts Pi in the folder PATH, in a new workspace. A linked git worktree gets its
own workspace, or a tab there if that is open already.",
    parameters: &[&PATH, &SESSION, &NAME, &PROMPT, &UNTIL, &TIMEOUT, &JSON],
    run: |env, args| command(env, &options(args)?),
};

const PATH: Positional<PathBuf> = Positional {
    name: "path",
    value: Value::Free {
        placeholder: "PATH",
        expected: "the path of a folder",
        parse: |typed| if typed.is_empty() { None } else { Some(typed.into()) },
    },
};
const SESSION: ValueOption<SessionId> = ValueOption {
    name: "session",
    value: Value::Free {
        placeholder: "ID",
        expected: "a session id (letters, digits, '-', '_' and '.')",
        parse: |typed| SessionId::parse(typed.to_str()?),
    },
    help: "Resume this session",
};
const NAME: ValueOption<AgentName> = ValueOption {
    name: "name",
    value: Value::Free {
        placeholder: "NAME",
        expected: "a lower-case letter and up to 31 of a-z, 0-9, '-' and '_'",
        parse: |typed| AgentName::parse(typed.to_str()?),
    },
    help: "The agent's name; the default is its branch, or a call sign",
};
const PROMPT: ValueOption<Prompt> = ValueOption {
    name: "prompt",
    value: Value::Free {
        placeholder: "TEXT",
        expected: "some text, with no control characters but line breaks and tabs",
        parse: |typed| Prompt::parse(typed.to_str()?),
    },
    help: "Send this as the first prompt",
};
const UNTIL: FlagChoice<Until> = FlagChoice(&[
    (
        Flag::new("wait", "Wait for the outcome; exit 0 only if the session finished"),
        Until::EndedOrNeverStarted,
    ),
    (Flag::new("follow", "As --wait, but print each question and outlast a late start"), Until::Ended),
]);
const TIMEOUT: ValueOption<Duration> =
    ValueOption { name: "timeout", value: SECONDS, help: "Wait for the outcome, for at most this long" };
const JSON: Flag = Flag::new("json", "Print lines of JSON: one when it has opened, one for the outcome");

fn options(args: &Args) -> Result<Options, CommandError> {
    let timeout = args.option(&TIMEOUT)?;
    let unless_chosen = if timeout.is_some() { Until::EndedOrNeverStarted } else { Until::Opened };
    Ok(Options {
        path: args.positional(&PATH)?,
        session: args.option(&SESSION)?,
        name: args.option(&NAME)?,
        prompt: args.option(&PROMPT)?,
        until: args.choice(&UNTIL).unwrap_or(unless_chosen),
        timeout,
        format: if args.has(&JSON) { Format::Json } else { Format::Text },
    })
}

/// How long the command stays with the session.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    Opened,
    EndedOrNeverStarted,
    Ended,
}

/// What the command line asks for.
struct Options {
    path: PathBuf,
    session: Option<SessionId>,
    name: Option<AgentName>,
    prompt: Option<Prompt>,
    until: Until,
    timeout: Option<Duration>,
    format: Format,
}

fn command(env: &Env, options: &Options) -> CommandResult {
    let (opened, before_prompt) = match open(env, options) {
        Ok(opened) => opened,
        Err(failed) if options.format == Format::Json => {
            say_json(&NotOpened { error: failed.message })?;
            return Err(CommandError::silently());
        }
        Err(failed) => return Err(failed),
    };
    match options.format {
        Format::Text => say(&opened.text())?,
        Format::Json => say_json(&opened)?,
    }
    let Some(before_prompt) = before_prompt else { return Ok(()) };
    let ended = wait_for_outcome(env, &opened.pane_id, before_prompt, options)?;
    match options.format {
        Format::Text => say(&ended.text())?,
        Format::Json => say_json(&ended)?,
    }
    if ended.outcome == SessionOutcome::Finished { Ok(()) } else { Err(CommandError::silently()) }
}

/// If there is to be a wait, this also gives the agents as they were before the prompt.
fn open(env: &Env, options: &Options) -> Result<(Opened, Option<Survey>), CommandError> {
    let folder = find_folder(env, &options.path)?;
    if let Some(name) = &options.name {
        check_name_is_free(env, name)?;
    }
    let session = match &options.session {
        Some(id) => Session::Resumed(id.clone()),
        None => Session::New(SessionId::from_random(process::random()?)),
    };
    let chosen = open_panel(env, &folder)
        .map_err(|failure| CommandError::new(format!("cannot open a workspace or tab: {failure}")))?;
    check_pane_is_in(env, &chosen.pane, &folder.path)?;
    let pane = &chosen.pane.pane_id;
    let mut start = Start::new(env, pane, &session);
    let started = match &options.name {
        Some(name) => start.under(name).map(|()| name.clone()),
        None => start.under_free_name(&folder),
    };
    let name =
        started.map_err(|cause| CommandError::new(format!("Pi did not start in pane {pane}: {cause}")))?;
    let before_prompt =
        if options.until == Until::Opened { None } else { Some(survey(env).map_err(CommandError::new)?) };
    if let Some(prompt) = &options.prompt {
        send_prompt(env, pane, prompt)?;
    }
    Ok((Opened::new(folder, chosen, &session, &name), before_prompt))
}

fn is_same_folder(reported: &str, real: &str) -> bool {
    Path::new(reported).canonicalize().is_ok_and(|reported| reported == Path::new(real))
}

/// The path is resolved first, because Herdr opens `$HOME` in place of a folder that does not exist, and
/// opens a second panel for a symlink.
fn find_folder(env: &Env, typed: &Path) -> Result<Folder, CommandError> {
    let real = typed.canonicalize().map_err(|error| CommandError::file("open", typed, error))?;
    if !real.is_dir() {
        return Err(CommandError::file("open", typed, "it is not a folder"));
    }
    let path =
        real.to_str().ok_or_else(|| CommandError::file("open", &real, "Herdr takes only UTF-8 paths"))?;
    let worktrees = match env.herdr.ask(Request::ListWorktrees { cwd: path.to_owned() }) {
        Ok(Reply::Worktrees(worktrees)) => Some(worktrees),
        Ok(_) | Err(HerdrError::Refused { .. }) => None,
        Err(failure) => return Err(CommandError::new(failure)),
    };
    Ok(Folder::new(path, worktrees, |checkout| is_same_folder(checkout, path)))
}

fn check_name_is_free(env: &Env, name: &AgentName) -> CommandResult {
    let agents = env.herdr.ask_panes(Request::ListAgents).map_err(CommandError::new)?;
    let taken: Vec<&str> = agents.iter().filter_map(|agent| agent.name.as_deref()).collect();
    name.check_free(&taken).map_err(CommandError::new)
}

fn open_panel(env: &Env, folder: &Folder) -> Result<ChosenPane, HerdrError> {
    let path = &folder.path;
    let FolderKind::Worktree { repository } = &folder.kind else {
        return Ok(ChosenPane { pane: open_normal_panel(env, path)?, fallback: None });
    };
    let before = env.herdr.ask_panes(Request::ListPanes)?;
    let opened =
        env.herdr.ask_pane(Request::OpenWorktree { repository: repository.clone(), path: path.clone() });
    Ok(match Placement::for_worktree(before, opened)? {
        Placement::FirstPane(pane) => ChosenPane { pane: *pane, fallback: None },
        Placement::FreeShellOrNewTab { workspace_id, candidates } => {
            ChosenPane { pane: free_shell_or_new_tab(env, workspace_id, candidates, path)?, fallback: None }
        }
        Placement::NormalPanel { fallback } => {
            ChosenPane { pane: open_normal_panel(env, path)?, fallback: Some(fallback) }
        }
    })
}

fn open_normal_panel(env: &Env, path: &str) -> Result<Pane, HerdrError> {
    env.herdr.ask_pane(Request::CreateWorkspace { cwd: path.to_owned() })
}

fn free_shell_or_new_tab(
    env: &Env,
    workspace_id: String,
    candidates: Vec<Pane>,
    path: &str,
) -> Result<Pane, HerdrError> {
    for pane in candidates {
        let is_in_folder = pane.directory().is_some_and(|folder| is_same_folder(folder, path));
        if is_in_folder && processes(env, &pane.pane_id).is_at_prompt() {
            return Ok(pane);
        }
    }
    env.herdr.ask_pane(Request::CreateTab { workspace: workspace_id, cwd: path.to_owned() })
}

fn check_pane_is_in(env: &Env, opened: &Pane, path: &str) -> CommandResult {
    let pane = env.herdr.ask_pane(Request::GetPane(opened.pane_id.clone())).map_err(CommandError::new)?;
    let folder = pane.directory().unwrap_or_default();
    if pane.workspace_id == opened.workspace_id && is_same_folder(folder, path) {
        return Ok(());
    }
    Err(CommandError::new(format!(
        "Herdr opened pane {} in {} and not in {}, so Pi was not started",
        pane.pane_id,
        shown(Path::new(folder)),
        shown(Path::new(path))
    )))
}

/// Pi must be ready, which is to say past its trust prompt. Only a refused prompt is sent again, because
/// one that got no answer may have arrived.
fn send_prompt(env: &Env, pane: &PaneId, prompt: &Prompt) -> CommandResult {
    let request = Request::Prompt { pane: pane.clone(), text: prompt.to_paste() };
    let answer = wait_for(prompt::TAKEN_WITHIN, || match env.herdr.ask(request.clone()) {
        Err(failure) if failure.has_code("agent_blocked") || failure.has_code("agent_not_ready") => None,
        answer => Some(answer),
    });
    let cause = match answer {
        Some(Ok(_)) => return Ok(()),
        Some(Err(failure)) => failure.to_string(),
        None => "for a minute it showed a question, or was not ready".to_owned(),
    };
    Err(CommandError::new(format!("Pi started in pane {pane}, but did not take the prompt: {cause}")))
}

fn tell(noticed: &Noticed, options: &Options) -> CommandResult {
    match (options.until, options.format) {
        (Until::Ended, Format::Json) => say_json(noticed),
        (Until::Ended, Format::Text) => say(&noticed.text()),
        _ => {
            complain(&noticed.text());
            Ok(())
        }
    }
}

fn wait_for_outcome(
    env: &Env,
    pane_id: &PaneId,
    survey: Survey,
    options: &Options,
) -> Result<Ended, CommandError> {
    let mut times = env.watch_times();
    times.limit = options.timeout.unwrap_or(times.limit);
    let patience = if options.until == Until::Ended { Patience::Always } else { Patience::OnceBegun };
    let terms = times.terms(patience, options.session.is_some());
    let now = clock::now();
    let pane = survey.herdr.panes.iter().find(|pane| pane.pane_id == *pane_id);
    let Some(Ok(mut wait)) = pane.map(|pane| Wait::new(now.boot, survey.agent(pane, now.wall), terms)) else {
        return Ok(Ended {
            outcome: SessionOutcome::Vanished,
            pane_id: pane_id.clone(),
            seen_working: false,
        });
    };
    let verdict = crate::run::wait::run(env, survey, &mut wait, times.interval, |wait, notice| {
        tell(&Noticed { notice, pane_id: wait.agent().pane.pane_id.clone() }, options)
    })?;
    let pane_id = wait.agent().pane.pane_id.clone();
    Ok(Ended { outcome: SessionOutcome::of(verdict), pane_id, seen_working: wait.seen_working() })
}
