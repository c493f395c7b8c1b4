//! The manual's recipes, run as they are written, with the real Pi.

use std::process::Stdio;

use rig::ssh::Line;
use rig::world::{Running, World, real_herdr, repository, wait_for};
use serde_json::json;

use crate::inbox::waiting;
use crate::leading::last_message;
use crate::pi::{open_pi, plain_turn, session};
use crate::runs::with_pi_that_never_retries;
use crate::sending::fail_all;
use crate::whole_day::with_shop;

/// Starts the first block of shell below the heading.
fn recipe(world: &World, page: &str, heading: &str) -> Running {
    let text = std::fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let below = text.split_once(&format!("## {heading}\n")).unwrap().1;
    let script = below.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    let mut shell = world.command("/bin/sh");
    shell.args(["-ec", &format!("PATH=~/.local/bin:$PATH\n{script}")]);
    Running(shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

#[test]
fn fanning_out_over_worktrees() {
    let (world, model) = with_shop();
    let script = recipe(&world, "scripts.md", "Fan out over worktrees");
    for task in ["login", "search"] {
        model.asked_about(task).call(&[("a", "bash", json!({ "command": format!("echo new >{task}.txt") }))]);
        model.asked_about(task).say("Mended.");
    }
    let said = script.ended().ok();
    assert!(
        ["login.txt", "search.txt", "closed login", "closed search"].iter().all(|it| said.contains(it)),
        "{said}"
    );
}

#[test]
fn a_pi_that_leads() {
    let (world, model) = with_shop();
    let script = recipe(&world, "scripts.md", "Let a Pi lead");
    let lead = || model.asked_about("Have a session");
    lead().call(&[(
        "a",
        "herdr_session_open",
        json!({ "path": ".", "branch": "fix/login", "prompt": "Mend it" }),
    )]);
    lead().say("It is on its way.");
    model.asked_about("Mend it").say("Mended.");
    lead().call(&[("b", "herdr_session_send", json!({ "name": "login", "prompt": "Add a test" }))]);
    model.asked_about("Mend it").say("Tested.");
    let last = lead();
    assert_eq!(last_message(&last), "Tested.");
    last.say("Mended and tested.");
    assert!(script.ended().ok().ends_with("\nMended and tested.\n"));
}

#[test]
fn a_usage_limit() {
    let (world, model) = with_pi_that_never_retries();
    let panes = [(); 2].map(|()| open_pi(&world));
    fail_all(&world, &model, &panes, 2);
    let script = recipe(&world, "board.md", "Get through a usage limit");
    for _ in &panes {
        model.asked().say("Carried on.");
    }
    script.ended().ok();
    wait_for("project=done project=done", || waiting(&world));
}

#[test]
fn a_reboot() {
    let (world, model) = with_shop();
    let pane = open_pi(&world);
    plain_turn(&pane, &model, "hello");
    pane.enter("work");
    let _unanswered = model.asked();
    let file = session(&pane);
    world.stop_herdr();
    wait_for(0, || world.running("produce").len());
    world.start_herdr();
    // The real Herdr resumes its agents once a client has attached, by typing what we type for the stand-in.
    let _client = real_herdr().map(|_| world.attach((120, 35)));
    if real_herdr().is_none() {
        world.pane("shell");
        world.pane("project").send(&format!("pi --session {file}\r"));
    }
    wait_for(0, || world.gentle(&["result", &pane.id]).code);

    let script = recipe(&world, "board.md", "Carry on after a reboot");
    let asked = model.asked();
    assert!(asked.last_user_text().contains("carry on"));
    asked.say("Carried on.");
    assert!(script.ended().ok().contains("was interrupted (waiting for you)"));
}

#[test]
fn a_second_machine() {
    let ((near, _here), (far, there)) = (with_shop(), with_shop());
    let _line = Line::open(&near, "box", &far);
    let script = recipe(&near, "away.md", "Work on a second machine");
    there.asked().say("Mended there.");
    assert!(script.ended().ok().ends_with("\nMended there.\n"));
}
