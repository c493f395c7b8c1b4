//! `open`: a new panel with a Pi in it, and the wait for its outcome.

mod delegate;
mod follow;
mod panel;
mod start;
mod worktree;

use std::path::PathBuf;
use std::time::Duration;

use crate::channel::Prompt;
use crate::cmd::cli::{
    self, Args, Command, Count, EXPAND, Flag, FlagChoice, Format, Group, Name, Positional, REVISION,
    Repeated, Value, ValueOption,
};
pub use crate::cmd::open::delegate::DELEGATE;
use crate::cmd::open::follow::{Following, Until};
use crate::cmd::open::panel::{check_pane_is_in, find_folder, open_panel};
use crate::cmd::open::start::Start;
use crate::cmd::out::{say, say_answer, say_json};
use crate::cmd::{prompt, remote};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::survey;
use crate::opener::names::{AgentName, PiArgument, Session, SessionId};
use crate::opener::output::Opened;
use crate::run::wait::declare;
use crate::sys::{clock, process};
use crate::wire::git::{BranchName, Revision};
use crate::wire::herdr::{Place, Request};
use crate::wire::server::ServerName;

pub const COMMAND: Command = Command {
    name: Name::Word("open"),
    group: Group::Work,
    summary: "Start a Pi in a new workspace or tab",
    about: "Starts Pi in the folder PATH, in a new workspace. A linked git worktree gets its
own workspace, or a tab there if that is open already. With --branch, PATH is
any folder of a repository. What follows `--` is passed on to Pi.",
    parameters: &[
        &PATH,
        &BRANCH,
        &BASE,
        &SERVER,
        &TAB,
        &SESSION,
        &NAME,
        &PROMPT,
        &EXPAND,
        &UNTIL,
        &TIMEOUT,
        &JSON,
        &Repeated(&FOR_PI, Count::AfterDashes),
    ],
    run,
};

const PATH: Positional<PathBuf> = Positional {
    name: "path",
    value: Value::Free {
        placeholder: "PATH",
        expected: "the path of a folder",
        parse: |typed| if typed.is_empty() { None } else { Some(typed.into()) },
    },
};
const FOR_PI: Positional<PiArgument> = Positional {
    name: "for Pi",
    value: Value::Free {
        placeholder: "ARGUMENT",
        expected: "arguments for Pi that hold no control character, and leave its name and session to `open`",
        parse: |typed| PiArgument::parse(typed.to_str()?),
    },
};
const BRANCH: ValueOption<BranchName> = ValueOption {
    name: "branch",
    value: Value::Free {
        placeholder: "NAME",
        expected: "a name that git takes for a branch, such as fix/login",
        parse: |typed| BranchName::parse(typed.to_str()?),
    },
    help: "Make this branch, and a worktree for it",
};
const BASE: ValueOption<Revision> =
    ValueOption { name: "base", value: REVISION, help: "Where that branch begins, if not at HEAD" };
const SERVER: ValueOption<ServerName> = ValueOption {
    name: "server",
    value: Value::Free {
        placeholder: "SERVER",
        expected: "a machine, a Herdr session or machine:session",
        parse: |typed| ServerName::parse(typed.to_str()?),
    },
    help: "On this machine or Herdr session",
};
const TAB: Flag = Flag::new("tab", "Open a tab in the folder's workspace, if it has one");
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
        expected: "some text, or - to read it from standard input",
        parse: |typed| Prompt::parse(typed.to_str()?).ok(),
    },
    help: "Send this as the first prompt; - reads standard input",
};
const UNTIL: FlagChoice<Until> = FlagChoice(&[
    (
        Flag::new("wait", "Wait for the outcome; exit 0 only if the session finished"),
        Until::EndedOrNeverStarted,
    ),
    (Flag::new("follow", "As --wait, but print each question and outlast a late start"), Until::Ended),
    (Flag::internal("delegate"), Until::Answered),
]);
const TIMEOUT: ValueOption<Duration> =
    ValueOption { help: "Wait for the outcome, for at most this long", ..cli::TIMEOUT };
const JSON: Flag = Flag::new("json", "Print lines of JSON: one when it has opened, one for the outcome");

fn run(env: &Env, args: &Args) -> CommandResult {
    let options = options(args)?;
    let Some(server) = args.option(&SERVER)? else { return command(env, &options.with_prompt_read()?) };
    let mut line = args.with_targets(&[])?;
    line.args.retain(|argument| !argument.starts_with("--server="));
    // The timeout counts from when Pi is ready, so the link must not keep it.
    line.args.splice(..0, line.timeout.take().map(|timeout| format!("--timeout={}", timeout.as_secs_f64())));
    if let Some(path) = line.args.iter_mut().skip_while(|argument| *argument != "--").nth(1)
        && !options.path.starts_with("~")
    {
        // A folder below this machine's home stands for the same one below that machine's.
        let absolute = std::path::absolute(&options.path)?;
        *path = absolute
            .strip_prefix(&env.home)
            .map_or(absolute.display().to_string(), |below| format!("~/{}", below.display()));
    }
    remote::relay(env, args, server, line, say_answer, remote::fail)
}

fn options(args: &Args) -> Result<Options, CommandError> {
    let (branch, base) = (args.option(&BRANCH)?, args.option(&BASE)?);
    if base.is_some() && branch.is_none() {
        return Err(args.usage_error("--base needs --branch"));
    }
    if branch.is_some() && (args.has(&TAB) || args.option(&SESSION)?.is_some()) {
        return Err(args.usage_error("--branch goes with neither --tab nor --session"));
    }
    let timeout = args.option(&TIMEOUT)?;
    let unless_chosen = if timeout.is_some() { Until::EndedOrNeverStarted } else { Until::Opened };
    Ok(Options {
        path: args.positional(&PATH)?,
        for_pi: args.repeated(&FOR_PI)?,
        wants_tab: args.has(&TAB),
        session: args.option(&SESSION)?,
        name: args.option(&NAME)?,
        new_branch: branch.map(|branch| (branch, base.unwrap_or_else(Revision::head))),
        prompt: args.option(&PROMPT)?,
        expands: args.has(&EXPAND),
        until: args.choice(&UNTIL).unwrap_or(unless_chosen),
        timeout,
        format: args.format(),
    })
}

/// What the command line asks for.
struct Options {
    path: PathBuf,
    for_pi: Vec<PiArgument>,
    wants_tab: bool,
    session: Option<SessionId>,
    name: Option<AgentName>,
    /// With the commit at which it begins.
    new_branch: Option<(BranchName, Revision)>,
    prompt: Option<Prompt>,
    expands: bool,
    until: Until,
    timeout: Option<Duration>,
    format: Format,
}

impl Options {
    fn with_prompt_read(self) -> Result<Options, CommandError> {
        let prompt = self.prompt.map(|typed| prompt::read(typed.as_str())).transpose()?;
        Ok(Options { prompt, ..self })
    }
}

fn command(env: &Env, options: &Options) -> CommandResult {
    let mut opened = open(env, options)?;
    let pane = opened.pane_id.clone();
    let before_prompt = survey(env).map_err(CommandError::new)?;
    let agent = before_prompt.agent_at(&Place { pane: pane.clone(), terminal: None }, clock::now().wall);
    opened.record_id = agent.as_ref().and_then(|agent| agent.channel).map(|address| address.record);
    let awaited = agent.filter(|_| options.until.keeps_its_caller_waiting());
    let _declared = awaited.map(|agent| declare(env, &before_prompt, &agent)).transpose()?;
    let send = |prompt| start::send(env, &pane, prompt, options.expands);
    let taken = options.prompt.as_ref().map_or(Ok(None), send).map_err(|cause| {
        CommandError::new(format!("Pi started in pane {pane}, but did not take the prompt: {cause}"))
    })?;
    match options.format {
        Format::Text => say(&opened.text())?,
        Format::Json => say_json(&opened)?,
    }
    if options.until == Until::Opened {
        return Ok(());
    }
    let Options { until, timeout, format, .. } = *options;
    Following { until, timeout, format, is_resumed: options.session.is_some(), taken }.run(
        env,
        before_prompt,
        &pane,
    )
}

fn open(env: &Env, options: &Options) -> Result<Opened, CommandError> {
    let folder = find_folder(env, &options.path)?;
    if let Some(name) = &options.name {
        check_name_is_free(env, name)?;
    }
    let session = match &options.session {
        Some(id) => Session::Resumed(id.clone()),
        None => Session::New(SessionId::from_random(process::random()?)),
    };
    let (folder, chosen) = match &options.new_branch {
        Some((branch, base)) => worktree::create(env, &folder, branch, base)?,
        None => {
            let chosen = open_panel(env, &folder, options.wants_tab)
                .map_err(|failure| CommandError::new(format!("cannot open a workspace or tab: {failure}")))?;
            (folder, chosen)
        }
    };
    check_pane_is_in(env, &chosen.pane, &folder.path)?;
    let pane = &chosen.pane.pane_id;
    let mut start = Start::new(env, pane, &session, &options.for_pi);
    let started = match &options.name {
        Some(name) => start.under(name).map(|()| name.clone()),
        None => start.under_free_name(&folder),
    };
    let name =
        started.map_err(|cause| CommandError::new(format!("Pi did not start in pane {pane}: {cause}")))?;
    Ok(Opened::new(folder, chosen, &session, &name))
}

fn check_name_is_free(env: &Env, name: &AgentName) -> CommandResult {
    let agents = env.herdr.ask_panes(Request::ListAgents).map_err(CommandError::new)?;
    let taken: Vec<&str> = agents.iter().filter_map(|agent| agent.name.as_deref()).collect();
    name.check_free(&taken).map_err(CommandError::new)
}
