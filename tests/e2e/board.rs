//! The board's detail, its preview and its marks, and `board --watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use nix::sys::signal::Signal;
use rig::facts::*;
use rig::pi::Model;
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::*;

pub fn open_board(world: &World) -> Pane<'_> {
    let viewer = world.pane("viewer");
    viewer.send(&format!("{PRODUCT} board\r"));
    viewer.wait_screen("type to filter");
    viewer
}

fn first_agent(world: &World) -> Value {
    world.gentle(&["board", "--json"]).json()["agents"][0].take()
}

#[test]
fn a_real_pis_failure_can_be_read_dismissed_and_marked_unread_on_the_board() {
    let world = installed();
    let model = Model::install(&world);
    let pi = world.pane("api");
    pi.start_pi("pi");
    let viewer = open_board(&world);
    pi.enter("Rotate the keys");
    viewer.wait_screen("Rotate the keys");
    model.asked().fail(401);
    viewer.wait_screen("blocked");
    viewer.wait_screen("status 401");

    viewer.send("\x18");
    pi.wait_row("idle");
    viewer.wait_screen("Ctrl+R unread");
    viewer.send("\x12");
    viewer.wait_screen("1 needs you");
}

#[test]
fn a_detail_file_that_is_missing_stale_corrupt_or_too_large_costs_only_its_detail() {
    let world = installed();
    let pi = world.pane("api").scripted();
    pi.say([turn()]);
    wait_for(json!("model"), || first_agent(&world)["activity"].take());
    pi.wait_row("gentle");
    crate::pi::the_producer(&world).signal(Signal::SIGSTOP);
    let path = world.state_file("details", "", ".json");
    let file = |age_ms: u128, padding: usize| {
        let at = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() - age_ms;
        json!({ "version": 1, "written_at": at, "name": "fix\x1b[2J", "padding": " ".repeat(padding),
            "work": { "activity": "bash", "alive_at": at } })
        .to_string()
    };
    let shown = || ["label", "name", "activity"].map(|field| first_agent(&world)[field].take());
    let without_detail = [json!("gentle"), Value::Null, Value::Null];
    std::fs::remove_file(&path).unwrap();
    assert_eq!(shown(), without_detail);
    // The bad files come first, since the daemon keeps a name that it has once seen.
    for (content, expected) in [
        (file(0, 0).replace('}', ""), without_detail.clone()),
        (file(0, 1 << 20), without_detail),
        (file(0, 0), [json!("gentle"), json!("fix[2J"), json!("bash")]),
        (file(120_000, 0), [json!("gentle"), json!("fix[2J"), Value::Null]),
    ] {
        world.write(&path, content);
        assert_eq!(shown(), expected);
    }
}

#[test]
fn a_new_tool_reaches_the_board_and_herdr_is_asked_for_no_list() {
    let world = set_up(stand_in());
    let pi = world.pane("api").scripted();
    pi.say([turn()]);
    let viewer = open_board(&world);
    let mut round = 0;
    let lists_for_a_new_tool = || {
        round += 1;
        let tool = format!("tool{round}x");
        requests(&world);
        pi.say([end("a"), exec("a", &tool)]);
        viewer.wait_screen(&tool);
        surveys(&world)
    };
    wait_for(0, lists_for_a_new_tool);
}

#[test]
fn a_watch_begins_with_the_present_prints_each_change_and_ends_quietly_with_its_reader() {
    let world = installed();
    assert_eq!(world.gentle(&["board", "--watch"]).code, 2);
    let pi = world.pane("api").scripted();
    pi.say([turn()]);
    pi.wait_row("gentle");
    let mut command = world.command(PRODUCT);
    command.args(["board", "--watch", "--json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut watch = command.spawn().unwrap();
    let mut agents = BufReader::new(watch.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["agents"][0].take());
    assert_eq!(agents.next().unwrap()["label"], "gentle");
    pi.say([exec("a", "bash")]);
    assert!(agents.any(|agent| agent["activity"] == "bash"));
    pi.say([asking(true)]);
    assert!(agents.any(|agent| agent["needs"] == "question"));

    drop(agents);
    wait_until("the watch to end", || watch.try_wait().unwrap(), Option::is_some);
    let output = watch.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn a_name_given_in_herdr_reaches_an_open_board() {
    let world = installed();
    let pi = world.pane("api").scripted();
    let viewer = open_board(&world);
    for name in ["billing", "invoices"] {
        world.call("agent.rename", json!({ "target": pi.id, "name": name }));
        viewer.wait_screen(name);
    }
}
