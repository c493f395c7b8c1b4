//! `board`: every agent in order of need, live or printed once.

use std::io::{self, IsTerminal};

use crate::agent::round::Round;
use crate::board::{Board, Exit, Looks, draw};
use crate::cmd::cli::{Args, Command, EVERYWHERE, Flag, FlagChoice, Group, Name};
use crate::cmd::out::{complain, say, say_indented_json, say_json, say_painted};
use crate::fleet::{FleetEvent, Overview};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::{Fleet, ONE_LOOK_TAKES};
use crate::host::herdr::survey::{focus, survey};
use crate::host::install::config_file::terminal_palette;
use crate::host::state::ROUND;
use crate::host::{local_time, settings};
use crate::output::json::{AgentsJson, LastPrinted};
use crate::stored::settings::BoardReach;
use crate::sys::clock;
use crate::sys::poll::Interest;
use crate::wire::herdr::{PaneId, Request};

pub const COMMAND: Command = Command {
    name: Name::Word("board"),
    group: Group::Work,
    summary: "List every agent, live",
    about: "\
Lists every agent in order of need. Type to filter, Enter jumps, Esc closes.
`;` lists what you can do to the selected agent, `>` opens it at full size, and
Space marks several. `?` lists every key. Piped, it prints once.",
    parameters: &[&FORM, &WATCH, &REACH],
    run: board,
};

const REACH: FlagChoice<BoardReach> = FlagChoice(&[
    (EVERYWHERE, BoardReach::Everywhere),
    (Flag::new("here", "Only this Herdr server, whatever is configured"), BoardReach::Here),
]);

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

/// The preference holds only on a terminal, so that a script gets what it always got.
fn board(env: &Env, args: &Args) -> CommandResult {
    let asked = args.choice(&REACH);
    let reach = asked.unwrap_or(BoardReach::Here);
    match args.choice(&FORM) {
        Some(Form::Json) if args.has(&WATCH) => watch(env, reach),
        _ if args.has(&WATCH) => Err(args.usage_error("--watch needs --json")),
        Some(Form::Popup) => open_popup(env, asked),
        Some(Form::Json) => print_json(env, reach),
        None if io::stdin().is_terminal() && io::stdout().is_terminal() => {
            show(env, asked.unwrap_or_else(|| settings::read(env).unwrap_or_default().board))
        }
        None => print_table(env, reach),
    }
}

fn open_popup(env: &Env, reach: Option<BoardReach>) -> CommandResult {
    let entrypoint = match reach {
        None => "board",
        Some(BoardReach::Here) => "board-here",
        Some(BoardReach::Everywhere) => "board-everywhere",
    };
    let opened = env.herdr.ask(Request::OpenBoard(entrypoint));
    opened.map(drop).map_err(|failure| CommandError::new(format!("cannot open the board: {failure}")))
}

fn fleet<Tag: Clone>(env: &Env, reach: BoardReach) -> Result<Fleet<Tag>, CommandError> {
    Ok(match reach {
        BoardReach::Here => Fleet::here(env, survey(env).map_err(CommandError::new)?)?,
        BoardReach::Everywhere => Fleet::everywhere(env)?,
    })
}

fn look(env: &Env, reach: BoardReach) -> Result<Overview, CommandError> {
    if reach == BoardReach::Everywhere {
        return Ok(<Fleet>::everywhere(env)?.look_once(ONE_LOOK_TAKES)?);
    }
    let agents = survey(env).map_err(CommandError::new)?.agents(clock::now().wall);
    let mut overview = Overview::default();
    overview.take(FleetEvent::<()>::Agents { server: None, agents, daemon_is_running: true });
    Ok(overview)
}

fn print_json(env: &Env, reach: BoardReach) -> CommandResult {
    let overview = look(env, reach)?;
    let absent = (reach == BoardReach::Everywhere).then(|| overview.absences());
    say_indented_json(&AgentsJson::of(&overview.agents(), absent.as_deref(), clock::now().wall))
}

fn print_table(env: &Env, reach: BoardReach) -> CommandResult {
    let overview = look(env, reach)?;
    let (agents, now) = (overview.agents(), clock::now().wall);
    if agents.is_empty() {
        say("No agents are running.")?;
    } else {
        say_painted(&draw::table(&agents, now, env.columns().unwrap_or(PIPED_WIDTH), terminal_palette(env)))?;
    }
    overview.absences().iter().try_for_each(|absence| say(&absence.line(now)))
}

/// Goes on until standard output has no reader.
fn watch(env: &Env, reach: BoardReach) -> CommandResult {
    let mut fleet: Fleet<()> = fleet(env, reach)?;
    let stdout = io::stdout();
    let (mut overview, mut printed) = (Overview::default(), LastPrinted::default());
    loop {
        let mut interest = Interest::default();
        interest.hangup(&stdout);
        let (ready, events) = fleet.wait(interest)?;
        if ready.has(&stdout) {
            return Ok(());
        }
        if events.is_empty() {
            continue;
        }
        for event in events {
            overview.take(event);
        }
        let (agents, absences) = (overview.agents(), overview.absences());
        let absent = (reach == BoardReach::Everywhere).then_some(&absences[..]);
        if let (None, Some(absence)) = (absent, absences.first()) {
            complain(&format!("board: still watching, but {}", absence.why));
        } else if printed.update(&agents, absent) {
            say_json(&AgentsJson::of(&agents, absent, clock::now().wall))?;
        }
    }
}

fn show(env: &Env, reach: BoardReach) -> CommandResult {
    let looks = Looks { palette: terminal_palette(env), zone: local_time::zone() };
    let board = Board::new(env.users_folder().unwrap_or_default(), reach == BoardReach::Everywhere);
    match crate::run::board::run(env, board, fleet(env, reach)?, looks)? {
        Exit::Jump(agent_key) => jump(env, &agent_key.pane),
        Exit::Close => Ok(()),
    }
}

/// A jump is part of the round, so that `back` undoes it.
fn jump(env: &Env, target: &PaneId) -> CommandResult {
    let _lock = env.state.lock_round();
    let panes = env.herdr.ask_panes(Request::ListPanes).map_err(CommandError::new)?;
    let mut round: Round = env.state.file(ROUND).load().unwrap_or_default();
    round.jump(target, &panes);
    focus(env, target)?;
    env.state.file(ROUND).store(&round)
}
