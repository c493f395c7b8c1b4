//! The other Herdr sessions of this machine.

use nix::sys::signal::Signal;
use rig::facts::*;
use rig::procs::Proc;
use rig::world::{Ran, World, wait_for};
use serde_json::Value;

use crate::inbox::pi_that;
use crate::machines::read_until;
use crate::*;

/// The server, workspace and state of each agent, and then why each absent server is so.
pub fn everywhere(world: &World) -> String {
    describe(&world.gentle(&["board", "--everywhere", "--json"]).json())
}

pub fn describe(board: &Value) -> String {
    let agents = board["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{}/{}={}", it["server"], it["workspace"], it["display"]));
    let absent =
        board["absent"].as_array().unwrap().iter().map(|it| format!("{}: {}", it["server"], it["why"]));
    agents.chain(absent).collect::<Vec<_>>().join(" ").replace('"', "")
}

#[test]
fn a_question_in_another_session_is_counted_listed_and_named_by_next() {
    let world = installed();
    let work = world.named_session("work");
    work.start_herdr().pane("shell");
    let asks = pi_that(&work, "migrate", vec![turn(), asking(true)], "ask");
    let _busy = pi_that(&world, "api", vec![turn()], "gentle");
    wait_for("No agent waits here, but migrate does in session work.\n", || world.gentle(&["next"]).ok());
    assert_eq!(everywhere(&world), "work/migrate=ask null/api=orchestrating");
    assert_eq!(everywhere(&work), "null/migrate=ask default/api=orchestrating");
    assert_eq!(
        [world.gentle(&["summary"]).ok(), world.gentle(&["summary", "--everywhere"]).ok()],
        ["", "1 ask\n"]
    );
    let target = format!("work/{}", asks.id);
    assert!(world.gentle(&["log", "--everywhere", "--waiting"]).ok().contains(&target));

    world.gentle(&["configure", "--board", "everywhere"]).ok();
    assert!(!world.gentle(&["board"]).ok().contains("migrate"));
    let board = crate::board::open_board(&world);
    board.wait_screen("1 needs you");
    board.send("\x1b[H\r");
    board.wait_screen("To get there: herdr --session work");

    assert!(world.gentle(&["snooze", &target, "1h"]).ok().starts_with("snoozed"));
    assert_eq!(
        (world.gentle(&["summary", "--everywhere"]).ok(), asks.row()),
        (String::new(), "ask".to_owned())
    );
    work.stop_herdr();
    board.wait_gone("migrate");
    assert_eq!(everywhere(&world), "null/api=orchestrating");
}

#[test]
fn the_snooze_key_puts_the_focused_agent_off_and_goes_to_the_next() {
    let world = installed();
    let [first, second] = ["api", "web"].map(|name| pi_that(&world, name, vec![turn(), asking(true)], "ask"));
    first.focus();
    invoke(&world, "snooze");
    wait_for(true, || second.record()["focused"].clone());
    assert_eq!(world.gentle(&["summary"]).ok(), "1 ask\n");
    assert!(world.gentle(&["snooze", &first.id, "0"]).ok().starts_with("woke"));
    assert_eq!(
        (world.gentle(&["summary"]).ok().as_str(), world.gentle(&["snooze", &first.id, "soon"]).code),
        ("2 ask\n", 2)
    );
}

#[test]
fn a_session_that_hangs_says_so_hides_no_other_and_takes_no_command_that_might_be_its_own() {
    let world = installed();
    let work = world.named_session("work");
    work.start_herdr().pane("shell");
    let _busy = pi_that(&work, "migrate", vec![turn()], "gentle");
    let asks = pi_that(&world, "api", vec![turn(), asking(true)], "ask");
    let mut watch = world.spawn(&["board", "--everywhere", "--json", "--watch"]);
    read_until(&mut watch, "null/api=ask work/migrate=orchestrating");

    Proc::of(work.herdr_pid()).unwrap().signal(Signal::SIGSTOP);
    let log = world.gentle(&["log", "--everywhere", "--waiting"]).ok();
    assert!(log.contains("asked (waiting for you)") && log.contains("work: no answer"), "{log}");
    let unsure = work.gentle(&["snooze", &format!("default/{}", asks.id), "1h"]);
    assert!(unsure.code == 1 && unsure.err.contains("cannot tell whether"), "{unsure:?}");
    read_until(&mut watch, "null/api=ask work: ");

    Proc::of(work.herdr_pid()).unwrap().signal(Signal::SIGKILL);
    wait_for("null/api=ask", || describe(&serde_json::from_str(&watch.next_line()).unwrap()));
}

#[test]
fn a_wait_on_several_servers_takes_a_plain_target_from_a_server_on_any_socket() {
    let world = installed();
    let _fails = pi_that(&world, "api", vec![turn(), failed_with(401), settle()], "blocked");
    let work = world.named_session("work");
    work.start_herdr().pane("shell");
    let asks = pi_that(&work, "migrate", vec![turn(), asking(true)], "ask");
    let elsewhere = world.path("other.sock");
    std::fs::hard_link(work.socket(), &elsewhere).unwrap();
    let mut wait = world.command(PRODUCT);
    wait.env("HERDR_SOCKET_PATH", elsewhere).args(["wait", &asks.id, &format!("default/{}", asks.id)]);
    let told = Ran::of(&mut wait).out;
    assert!(told.contains("w2:p1 ask\n") && told.contains("default/w2:p1 failed\n"), "{told}");
}
