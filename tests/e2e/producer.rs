//! The producer's process, fed by a script.

use rig::facts::*;
use rig::world::{wait_for, wait_until};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::*;

#[test]
fn bad_lines_are_dropped_with_one_log_line_for_each_reason_and_none_of_their_text() {
    let world = installed();
    let pi = world.pane("project").scripted();
    for _ in 0..2 {
        pi.write(b"my secret prompt\n\xff\xfe\n{\"type\":\"tool_start\",\"id\":{\"secret\":1}}\n{\"type\":\"from_the_future\"}\n");
        pi.write(format!("{}\n", "secret".repeat(200_000)).as_bytes());
    }
    pi.say([turn()]);
    pi.wait_row("gentle");
    let log = log(&world);
    let reasons: Vec<&str> =
        log.lines().filter_map(|line| Some(line.split_once("from the extension: ")?.1)).collect();
    assert_eq!(reasons, ["not JSON", "a field is missing or of the wrong type", "longer than 1 MiB"]);
    assert!(!log.contains("secret"));
}

#[test]
fn with_the_socket_out_of_reach_the_cli_carries_both_halves() {
    let world = empty();
    let pane = world.start_herdr().pane("project");
    let cli =
        world.script("cli", &format!("HERDR_SOCKET_PATH={} exec herdr \"$@\"", world.socket().display()));
    let variables = format!("HERDR_SOCKET_PATH=/nonexistent/herdr.sock HERDR_BIN_PATH={}", cli.display());
    pane.send(&format!("export {variables}\r"));
    let pi = pane.scripted();
    world.sh(&format!("{variables} {PRODUCT}"));
    pi.say([turn(), edit(&pi.session, "a", 3, 2), asking(true)]);
    pi.wait_row("ask · +3 · -2");
    pi.wait_native("blocked");
    pi.say([asking(false), settle()]);
    pi.wait_row("done · +3 · -2");
}

#[test]
fn a_moved_pane_keeps_its_row_even_after_a_handoff_retires_its_first_id() {
    let world = installed();
    let mut pi = world.pane("project").scripted();
    pi.pane.move_beside(&world.pane("other"));
    world.hand_off();
    pi.say([turn()]);
    pi.wait_row("gentle");
    pi.wait_native("working");
}

#[test]
fn a_pi_gets_its_state_past_one_that_was_reported_before_the_clock_was_set_back() {
    let world = installed();
    let first = world.pane("project").scripted();
    // The clock cannot be set, so Herdr and the file are given what they would hold from an hour ahead.
    let mut lead: Value = serde_json::from_str(&world.read(world.state("gentle-clock.json"))).unwrap();
    lead["started_at"] = json!(lead["started_at"].as_u64().unwrap() + 3_600_000);
    let in_an_hour = (gentle_status::sys::clock::now().wall.0 + 3_600_000) * 1000;
    let report = json!({
        "pane_id": first.id, "source": "herdr:pi", "agent": "pi", "state": "blocked", "seq": in_an_hour,
        "agent_session_path": session_file(&first.session),
    });
    let session = first.session.clone();
    world.call("pane.report_agent", report);
    first.wait_native("blocked");
    world.write(world.state("gentle-clock.json"), lead.to_string());

    let second = first.crash().start_silent();
    second.say([start(&session, "startup"), bare("ready"), turn()]);
    second.wait_native("working");
}

#[test]
fn the_state_word_shows_when_another_plugin_holds_24_tokens() {
    let world = installed();
    let pane = world.pane("project");
    for half in [0..12, 12..24] {
        pane.set_tokens("other", half.map(|number| (format!("gentle_other_{number}"), json!("x"))).collect());
    }
    let pi = pane.scripted();
    pi.say(
        [turn(), edit(&pi.session, "a", 3, 2)]
            .into_iter()
            .chain(background("t", WORKER))
            .chain([launch("c", EXPLORER)]),
    );
    pi.wait_row("explorer (2) · +3 · -2");
    pi.say([capture("r"), asking(true)]);
    pi.wait_row("ask · +3 · -2");
    world.gentle(&["--stop", "--purge"]).ok();
    assert_eq!(pi.token_names().iter().filter(|name| name.starts_with("gentle_other_")).count(), 24);
    assert!(world.gentle(&["doctor"]).out.contains("may lose its counts: other plugins hold 24"));
}

#[test]
fn presence_files_end_a_delegate_that_no_message_ends() {
    let world = installed();
    let pi = world.pane("project").scripted();
    let hash = format!("{:x}", Sha256::digest(&pi.session));
    let publish = |incarnation: &str, generation: u64, running: &[&str], age_ms: u128| {
        let summary = |id: &&str| json!({ "summary": { "id": id, "agent": WORKER, "status": "running", "createdAt": 1 }, "thread": { "items": ["x"] } });
        let common = json!({ "schema": 1, "sessionHash": hash, "incarnation": incarnation, "generation": generation, "addedLater": true });
        let activity = with(
            common.clone(),
            json!({ "activity": { "tasks": running.iter().map(summary).collect::<Vec<_>>() } }),
        )
        .to_string();
        let heartbeat = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() - age_ms;
        let counts = json!({ "running": running.len(), "queued": 0, "waiting": 0, "finished": 0 });
        let header = with(
            common,
            json!({ "heartbeat": heartbeat, "counts": counts, "digest": format!("{:x}", Sha256::digest(&activity)) }),
        );
        let name = format!(".pi/agent/gentle-agents/presence/{hash}.{incarnation}");
        world.write(format!("{name}.activity.json"), activity);
        world.write(format!("{name}.header.json"), header.to_string());
    };
    publish("crashed", 9, &["x", "y", "z"], 60_000);
    (0..200).for_each(|other| {
        drop(world.write(format!(".pi/agent/gentle-agents/presence/{other}.header.json"), ""))
    });
    publish("alive", 1, &["a", "b"], 0);
    pi.say(
        [turn()].into_iter().chain(background("a", WORKER)).chain(background("b", WORKER)).chain([settle()]),
    );
    pi.wait_row("worker (2)");
    publish("alive", 2, &["b"], 0);
    pi.wait_row("worker");
    publish("alive", 3, &[], 0);
    pi.wait_row("done");
}

#[test]
fn a_hung_herdr_does_not_keep_the_producer_from_leaving() {
    let world = set_up(stand_in());
    let pi = world.pane("project").scripted();
    fault(&world, "hang", "pane.report", 1000);
    pi.say([turn(), shutdown("quit")]);
    wait_for(0, || world.running("produce").len());
}

#[test]
fn a_producer_starts_a_killed_daemon_again_but_not_a_stopped_one() {
    let world = empty();
    world.set("GENTLE_HERDR_BEAT_MS", "100").start_herdr().gentle(&[]).ok();
    let pi = world.pane("project").scripted();
    pi.say([turn()]);
    pi.wait_row("gentle");
    world.daemons()[0].signal(nix::sys::signal::Signal::SIGKILL);
    pi.say([capture("r")]);
    pi.wait_row("rdd");

    world.gentle(&["--stop"]).ok();
    let revision = || pi.record()["revision"].as_u64().unwrap();
    let stopped_at = revision();
    wait_until("five more beats", revision, |now| *now >= stopped_at + 5);
    assert!(world.daemons().is_empty());
}
