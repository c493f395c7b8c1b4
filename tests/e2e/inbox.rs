//! The inbox: `dismiss`, `unread`, `log`, and a restart of Herdr.

use nix::sys::signal::Signal;
use rig::facts::*;
use rig::world::{ScriptedPi, World, real_herdr, wait_for};
use serde_json::{Value, json};

use crate::pi::{open_pi, plain_turn, with_pi};
use crate::*;

pub fn pi_that<'a>(world: &'a World, name: &str, facts: Vec<Value>, row: &str) -> ScriptedPi<'a> {
    let pi = world.pane(name).scripted();
    pi.say(facts);
    pi.wait_row(row);
    pi
}

/// The workspace, state and cause of each agent that needs the user, in alphabetical order.
pub fn waiting(world: &World) -> String {
    let describe = |agent: &Value| {
        let cause = agent["cause"].as_str().map(|cause| format!(":{cause}")).unwrap_or_default();
        format!("{}={}{cause}", agent["workspace"], agent["display"]).replace('"', "")
    };
    let board = world.gentle(&["board", "--json"]).json();
    let agents = board["agents"].as_array().unwrap().iter().filter(|agent| !agent["needs"].is_null());
    let mut described: Vec<String> = agents.map(describe).collect();
    described.sort();
    described.join(" ")
}

/// With the plugin enabled, a hook would start the daemon again.
pub fn stop_daemon_for_good(world: &World) {
    world.herdr(&["plugin", "disable", "herdr-gentle-shell"]).ok();
    world.gentle(&["--stop"]).ok();
}

fn logged(world: &World) -> Vec<Value> {
    world.gentle(&["log", "--json"]).json()["changes"].as_array().unwrap().clone()
}

#[test]
fn failures_and_finishes_can_be_dismissed_and_marked_unread_but_a_question_stays() {
    let world = installed();
    let failed = pi_that(&world, "api", vec![turn(), reply("error"), settle()], "blocked");
    let finished = pi_that(&world, "docs", vec![turn(), settle()], "done");
    let asks = pi_that(&world, "web", vec![turn(), asking(true)], "ask");
    wait_for(3, || logged(&world).iter().filter(|change| change["waiting"] == true).count());
    assert!(world.gentle(&["log", "--limit", "1"]).ok().ends_with("asked (waiting for you)\n"));

    let refused = world.gentle(&["dismiss", &asks.id]);
    assert!(refused.code == 1 && refused.err.contains("until it is answered"), "{refused:?}");
    for line in [&["dismiss"][..], &["dismiss", "--all", &failed.id], &["log", "--limit", "0"]] {
        assert_eq!(world.gentle(line).code, 2);
    }

    failed.focus();
    invoke(&world, "dismiss");
    failed.wait_row("idle");
    assert_eq!(waiting(&world), "docs=done web=ask");
    world.gentle(&["unread", &failed.id]).ok();
    failed.wait_row("blocked");

    world.gentle(&["--stop"]).ok();
    world.sh(&format!("{PRODUCT} dismiss {} & {PRODUCT} dismiss {}; wait", failed.id, finished.id));
    assert_eq!(waiting(&world), "web=ask");
    world.gentle(&[]).ok();
    failed.wait_row("idle");

    world.gentle(&["unread", &finished.id]).ok();
    assert!(world.gentle(&["dismiss", "--all"]).ok().starts_with(&format!("kept web ({})", asks.id)));
    assert_eq!(waiting(&world), "web=ask");
}

#[test]
fn a_kept_done_outlasts_its_token_and_goes_at_a_key() {
    let world = empty();
    world.set("GENTLE_DONE_UNSEEN_CAP_MS", "1500");
    let world = set_up(world);
    world.gentle(&["configure", "--done", "kept"]).ok();
    let pi = pi_that(&world, "api", vec![turn(), settle()], "done");
    wait_for(json!(false), || world.gentle(&["trace", &pi.id]).json()["freshness"]["done"].take());
    world.gentle(&["--once"]).ok();
    assert_eq!((pi.row().as_str(), waiting(&world).as_str()), ("done", "api=done"));
    pi.say([bare("key")]);
    pi.wait_row("idle");
}

#[test]
fn what_waited_and_what_was_cut_off_come_back_when_herdr_has_restarted() {
    let world = installed();
    let pis = [
        pi_that(&world, "api", vec![turn(), reply("error"), settle()], "blocked"),
        pi_that(&world, "docs", vec![turn(), settle()], "done"),
        pi_that(&world, "web", vec![turn()], "gentle"),
    ];
    wait_for(json!("working"), || {
        logged(&world).last().map(|change| change["display"].clone()).unwrap_or_default()
    });
    if real_herdr().is_some() {
        world.stop_herdr();
        world.start_herdr();
    } else {
        // The stand-in restores no panes, so its panes get new terminals and lose their Pis instead.
        // A daemon that saw the Pis go first would rightly record crashes, and a hook would replace a dead one.
        let daemon = world.daemons().remove(0);
        daemon.signal(Signal::SIGSTOP);
        for pane in pis.map(ScriptedPi::crash) {
            wait_for(Value::Null, || pane.record()["agent"].take());
        }
        world.hand_off();
        daemon.signal(Signal::SIGCONT);
    }
    wait_for("api=error docs=done web=interrupted", || waiting(&world));
    assert_eq!(ledger(&world)["panes"], json!({}));
    world.gentle(&["dismiss", "--all"]).ok();
    assert_eq!(waiting(&world), "");
}

#[test]
fn a_key_in_a_real_pi_reads_its_finish_and_a_quit_takes_its_failure_along() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    plain_turn(&pane, &model, "hello");
    assert_eq!(waiting(&world), "project=done");
    pane.send("a");
    wait_for("", || waiting(&world));

    pane.enter("again");
    model.asked().fail(401);
    wait_for("project=error:401", || waiting(&world));
    pane.send("\x04");
    wait_for(json!([]), || world.gentle(&["board", "--json"]).json()["agents"].take());
}

#[test]
fn a_pane_that_has_moved_is_dismissed_by_its_old_id_and_a_shell_is_not_found() {
    let world = installed();
    let mut failed = pi_that(&world, "api", vec![turn(), reply("error"), settle()], "blocked");
    let old_id = failed.id.to_string();
    let shell = world.pane("other");
    failed.pane.move_beside(&shell);
    wait_for("other=error".to_owned(), || waiting(&world));
    world.gentle(&["dismiss", &old_id]).ok();
    assert_eq!(waiting(&world), "");
    world.gentle(&["unread", &old_id]).ok();
    assert_eq!(waiting(&world), "other=error");

    let refused = world.gentle(&["dismiss", &shell.id]);
    assert!(refused.code == 1 && refused.err.contains("no agent has"), "{refused:?}");
}
