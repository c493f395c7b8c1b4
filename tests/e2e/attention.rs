//! Time in state, `next`, `back` and the board.

use nix::sys::signal::Signal;
use rig::facts::*;
use rig::world::{ScriptedPi, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::*;

fn pi_that<'a>(world: &'a World, name: &str, facts: Vec<Value>, row: &str) -> ScriptedPi<'a> {
    let pi = world.pane(name).scripted();
    pi.say(facts);
    pi.wait_row(row);
    pi
}

fn focused(world: &World) -> String {
    let panes = world.call("pane.list", json!({}))["panes"].clone();
    let pane = panes.as_array().unwrap().iter().find(|pane| pane["focused"] == true).unwrap().clone();
    pane["cwd"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()
}

#[test]
fn next_goes_round_in_order_of_need_and_back_returns_home() {
    let world = installed();
    let _busy = pi_that(&world, "busy", vec![turn()], "gentle");
    assert_eq!(
        (world.gentle(&["next"]).ok().as_str(), focused(&world).as_str()),
        ("No agent is waiting for you.\n", "shell")
    );
    let _pis = [
        pi_that(&world, "finished", vec![turn(), settle()], "done"),
        pi_that(&world, "failed", vec![turn(), reply("error"), settle()], "blocked"),
        pi_that(&world, "asking", vec![turn(), asking(true)], "ask"),
    ];
    let other = world.pane("other-agent");
    // Herdr 0.9 drops an agent that has reported itself once its shell is idle.
    other.send("sh -c 'echo in-$((1+1)); read _'\r");
    other.wait_screen("in-2");
    world.call(
        "pane.report_agent",
        json!({ "pane_id": other.id, "source": "custom", "agent": "custom", "state": "blocked" }),
    );
    wait_until("its age", || world.gentle(&["trace", &other.id]).json()["since"].clone(), Value::is_number);

    for expected in ["asking", "other-agent", "failed", "finished", "asking"] {
        world.gentle(&["next"]).ok();
        assert_eq!(focused(&world), expected);
    }
    world.gentle(&["back"]).ok();
    assert_eq!(focused(&world), "shell");
    assert_eq!(world.gentle(&["back"]).ok(), "There is nowhere to go back to.\n");
}

#[test]
fn time_in_state_survives_a_restart_of_the_daemon_and_a_move_and_shows_only_in_the_roomy_layout() {
    let world = installed();
    let mut pi = pi_that(&world, "project", vec![turn()], "gentle");
    let since = |pi: &ScriptedPi<'_>| world.gentle(&["trace", &pi.id]).json()["since"].as_u64();
    let timeline = world.state("gentle-timeline.json");
    wait_until("its age", || world.read(&timeline), |saved| saved.contains("\"stretch\":{"));
    world.gentle(&["--stop"]).ok();
    let began = since(&pi).unwrap();
    let earlier = began - 12 * 60_000;
    world.write(&timeline, world.read(&timeline).replace(&began.to_string(), &earlier.to_string()));
    pi.pane.move_beside(&world.pane("other"));
    world.gentle(&[]).ok();
    wait_until("the daemon to see the move", || world.read(&timeline), |saved| saved.contains(&pi.id));
    assert_eq!((since(&pi), pi.row().as_str()), (Some(earlier), "gentle"));
    assert!(world.gentle(&["whois"]).ok().ends_with("  12m\n"));

    world.gentle(&["configure", "--layout", "roomy"]).ok();
    pi.wait_row("gentle · 12m");
    world.gentle(&["configure", "--layout", "default"]).ok();
    pi.wait_row("gentle");
}

#[test]
fn the_board_updates_live_filters_jumps_and_gives_the_terminal_back_however_it_ends() {
    let world = installed();
    let api = pi_that(&world, "api", vec![turn()], "gentle");
    let _web = pi_that(&world, "web", vec![turn(), reply("error"), settle()], "blocked");
    let viewer = world.pane("viewer");
    let open = |round: usize| {
        viewer.send(&format!(
            "clear; a=$(stty -g); {PRODUCT} board; [ $a = $(stty -g) ] && echo restored-$(({round}))\r"
        ));
        viewer.wait_screen("type to filter");
    };
    let order = || {
        viewer
            .screen()
            .split_whitespace()
            .take_while(|word| *word != "─")
            .filter(|word| ["api", "web"].contains(word))
            .collect::<Vec<_>>()
            .join(" ")
    };

    open(1);
    wait_for("web api", order);
    api.say([asking(true), edit(&api.session, "a", 4, 0)]);
    wait_for("api web", order);
    viewer.wait_screen("+4");
    viewer.send("WE");
    wait_for("web", order);
    viewer.send("\r");
    viewer.wait_screen("restored-1");
    assert_eq!(focused(&world), "web");
    world.gentle(&["back"]).ok();
    assert_eq!(focused(&world), "shell");

    open(2);
    viewer.send("\x1b");
    viewer.wait_screen("restored-2");
    open(3);
    world.running("board")[0].signal(Signal::SIGTERM);
    viewer.wait_screen("restored-3");
    viewer.wait_gone("WORKSPACE");

    let printed = world.gentle(&["board"]).ok();
    assert_eq!(
        printed.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        ["STATE", "ask", "blocked"]
    );
    let first = &world.gentle(&["board", "--json"]).json()["agents"][0];
    assert_eq!(
        (&first["workspace"], &first["needs"], &first["added"]),
        (&json!("api"), &json!("question"), &json!(4))
    );
}

#[test]
fn an_open_board_asks_herdr_nothing_while_only_beats_go_by() {
    let world = stand_in();
    world.set("GENTLE_HERDR_BEAT_MS", "200");
    let world = set_up(world);
    let pi = pi_that(&world, "api", vec![turn()], "gentle");
    let viewer = world.pane("viewer");
    viewer.send(&format!("{PRODUCT} board\r"));
    viewer.wait_screen("<1m");
    let reads_during_fifteen_beats = || {
        requests(&world);
        pi.wait_beats(15);
        surveys(&world)
    };
    wait_for(0, reads_during_fifteen_beats);
}

#[test]
fn the_actions_open_the_board_and_say_on_screen_when_nobody_waits() {
    let world = installed();
    // The popup is soon gone, so each look presses the key again.
    let remarks = || {
        let shown: Vec<String> = world.running("remark").iter().flat_map(|it| it.list("environ")).collect();
        if shown.is_empty() {
            invoke(&world, "next");
        }
        shown
    };
    let expected = "GENTLE_STATUS_REMARK=No agent is waiting for you.".to_owned();
    wait_until("the remark", remarks, |variables| variables.contains(&expected));
    wait_for(0, || world.running("next").len() + world.running("remark").len());

    invoke(&world, "board");
    wait_until(
        "the board",
        || world.running("board"),
        |all| all.iter().any(|it| it.list("cmdline").len() == 2),
    );
}
