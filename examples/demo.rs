//! Three scripted Pi sessions, the real producer and the real daemon, against the stand-in Herdr.
//! It needs neither Herdr nor Pi, and leaves nothing behind.

use std::io::{IsTerminal, stdout};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use gentle_status::style::{Hue, Palette, paint};
use gentle_status::token::cell::State;
use rig::facts::*;
use rig::world::{ScriptedPi, World};
use serde_json::{Value, json};

const PROJECTS: [&str; 3] = ["api", "web", "docs"];

/// Cargo builds no other program for an example, so this one is all three, by the name it is run under.
fn main() -> ExitCode {
    let name = std::env::args().next().unwrap_or_default();
    match Path::new(&name).file_name().and_then(|name| name.to_str()) {
        Some("gentle-status") => gentle_status::cmd::main(),
        Some("herdr") => rig::cli::main(),
        _ => {
            play();
            ExitCode::SUCCESS
        }
    }
}

fn play() {
    let own = std::env::current_exe().unwrap();
    let links = std::env::temp_dir().join(format!("gentle-demo-{}", std::process::id()));
    std::fs::create_dir(&links).unwrap();
    std::os::unix::fs::symlink(&own, links.join("gentle-status")).unwrap();
    let world = World::new(links.join("gentle-status"), &own);
    world.start_herdr().gentle(&[]).ok();
    // The first pane has the focus, and a finish there would count as seen.
    world.pane("shell");
    let [api, web, docs] = PROJECTS.map(|project| world.pane(project).scripted());
    let mut sidebar = Sidebar { panes: [&api, &web, &docs], drawn: false };
    let blocking = |call, agent| with(launch(call, agent), json!({ "mode": "task" }));
    let ended = |call, agent| result(call, task(call, agent, "completed"));

    sidebar.step(&api, "three Pi sessions start", [], "idle");
    sidebar.step(&api, "you send a prompt", [turn()], "gentle");
    sidebar.step(
        &api,
        "it sends out two explorers",
        [blocking("a", EXPLORER), blocking("b", EXPLORER)],
        "explorer (2)",
    );
    sidebar.step(&web, "you send a prompt", [turn()], "gentle");
    sidebar.step(
        &web,
        "it leaves a worker running",
        background("w", WORKER).into_iter().chain([settle()]),
        "worker",
    );
    sidebar.step(
        &api,
        "the explorers return, and it asks you",
        [ended("a", EXPLORER), ended("b", EXPLORER), asking(true)],
        "ask",
    );
    sidebar.step(
        &docs,
        "a delegate of your own runs",
        [turn(), blocking("c", "Link Checker")],
        "link-checker",
    );
    sidebar.step(
        &api,
        "you answer, and it edits",
        [asking(false), edit(&api.session, "a.rs", 110, 22)],
        "gentle · +110 · -22",
    );
    sidebar.step(&api, "a review runs", [capture("r")], "rdd · +110 · -22");
    sidebar.step(
        &docs,
        "the provider refuses",
        [ended("c", "Link Checker"), reply("error"), settle()],
        "blocked",
    );
    sidebar.step(
        &web,
        "the worker ends",
        [edit(&web.session, "b.ts", 7, 0), message("w", WORKER, "completed")],
        "done · +7",
    );
    sidebar.step(&api, "it finishes", [end("r"), settle()], "done · +110 · -22");
    api.focus();
    sidebar.step(&api, "five seconds after you look", [], "idle · +110 · -22");

    std::fs::remove_dir_all(links).unwrap();
}

struct Sidebar<'a> {
    panes: [&'a ScriptedPi<'a>; 3],
    drawn: bool,
}

impl Sidebar<'_> {
    /// `row` is only what to wait for: all that is printed is read back from Herdr.
    fn step(
        &mut self,
        pi: &ScriptedPi<'_>,
        caption: &str,
        facts: impl IntoIterator<Item = Value>,
        row: &str,
    ) {
        pi.say(facts);
        pi.wait_row(row);
        let project = PROJECTS[self.panes.iter().position(|pane| pane.id == pi.id).unwrap()];
        if !stdout().is_terminal() {
            return println!("{project:<5} {:<22} {caption}", pi.row());
        }
        if std::mem::replace(&mut self.drawn, true) {
            print!("\x1b[{}A\x1b[J", 2 * PROJECTS.len() + 2);
        }
        for (project, pane) in PROJECTS.iter().zip(self.panes) {
            let tokens = pane.record()["tokens"].clone();
            let state = State::ALL
                .into_iter()
                .find(|state| tokens[state.family().title].is_string())
                .unwrap_or(State::Idle);
            let hue = |cell: &str| match cell.chars().next() {
                Some('+') => Hue::ADDED,
                Some('-') => Hue::DELETED,
                _ => Hue::of(state),
            };
            let cells: Vec<String> =
                pane.row().split(" · ").map(|cell| paint(Palette::Dark, hue(cell), cell)).collect();
            println!(" {} {project} · pi\n   {}", state.icon(), cells.join(" · "));
        }
        println!("\n {project}: {caption}");
        std::thread::sleep(Duration::from_millis(1100));
    }
}
