//! `board`: every agent in order of need, live or printed once.

use std::io::{self, IsTerminal};

use crate::board::{Exit, Looks, draw};
use crate::cmd::cli::{Command, Flag, FlagChoice, Group, Name};
use crate::cmd::out::{complain, say, say_indented_json, say_json, say_painted};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::survey::{focus, survey};
use crate::host::install::config_file::terminal_palette;
use crate::host::local_time;
use crate::host::state::round;
use crate::listing::json::AgentsJson;
use crate::run::board_watch;
use crate::sys::clock;
use crate::wire::herdr::{PaneId, Request};

pub const COMMAND: Command = Command {
    name: Name::Word("board"),
    group: Group::Work,
    summary: "List every agent, live",
    about: "\
Lists every agent in order of need. Type to filter, Enter jumps, Esc closes.
Ctrl+A answers the selected agent's question, Ctrl+S sends it a prompt, and
Ctrl+T retries it. `?` lists every key. Piped, it prints once.",
    parameters: &[&FORM, &WATCH],
    run: |env, args| match args.choice(&FORM) {
        Some(Form::Json) if args.has(&WATCH) => watch(env),
        _ if args.has(&WATCH) => Err(args.usage_error("--watch needs --json")),
        Some(Form::Popup) => open_popup(env),
        Some(Form::Json) => print_json(env),
        None => show(env),
    },
};

const FORM: FlagChoice<Form> = FlagChoice(&[
    (Flag::new("json", "Print once, as JSON"), Form::Json),
    (Flag::new("popup", "Open the board in a Herdr popup"), Form::Popup),
]);

const WATCH: Flag = Flag::new("watch", "With --json, go on and print a line for each change");

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Json,
    Popup,
}

/// A pipe has no width, and this is enough for every column.
const PIPED_WIDTH: usize = 512;

fn open_popup(env: &Env) -> CommandResult {
    env.herdr
        .ask(Request::OpenBoard)
        .map(drop)
        .map_err(|failure| CommandError::new(format!("cannot open the board: {failure}")))
}

fn print_json(env: &Env) -> CommandResult {
    let survey = survey(env).map_err(CommandError::new)?;
    say_indented_json(&AgentsJson { agents: survey.cards(clock::now().wall) })
}

fn watch(env: &Env) -> CommandResult {
    let survey = survey(env).map_err(CommandError::new)?;
    board_watch::run(env, survey, say_json, |cause| complain(&format!("board: still watching, but {cause}")))
}

/// The board is live on a terminal, and is printed once anywhere else.
fn show(env: &Env) -> CommandResult {
    let survey = survey(env).map_err(CommandError::new)?;
    let looks = Looks { palette: terminal_palette(env), zone: local_time::zone() };
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        return match crate::run::board::run(env, looks, survey)? {
            Exit::Jump(seat) => jump(env, &seat.pane),
            Exit::Close => Ok(()),
        };
    }
    let now = clock::now().wall;
    let cards = survey.cards(now);
    if cards.is_empty() {
        return say("No agents are running.");
    }
    say_painted(&draw::table(&cards, now, env.columns().unwrap_or(PIPED_WIDTH), looks.palette))
}

/// A jump is part of the round, so that `back` undoes it.
fn jump(env: &Env, target: &PaneId) -> CommandResult {
    let _lock = round::lock(env);
    let panes = env.herdr.ask_panes(Request::ListPanes).map_err(CommandError::new)?;
    let mut round = round::read(env);
    round.jump(target, &panes);
    focus(env, target)?;
    round::store(env, &round)
}
