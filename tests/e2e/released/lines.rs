//! What a released extension sent from a real Pi, given to today's producer.

use gentle_status::token::SessionHash;
use rig::world::{ScriptedPi, wait_for};

use crate::released::{FIRST, Release, SECOND};
use crate::*;

/// Between the extension's lines, a recording has what the release showed at that point.
fn replay(release: Release, recording: &str) {
    let world = installed();
    let mut pi = world.pane("project").start_silent();
    let mut rows_checked = 0;
    for (number, text) in release.text(recording).lines().enumerate() {
        let line: Value = serde_json::from_str(text).unwrap();
        if let Some(row) = line["expect_row"].as_str() {
            // Until a new producer has spoken, the row and the state are those that the last one left.
            wait_for(Some(row.starts_with("blocked")), || knows_of_a_failure(&pi));
            pi.wait_row(row);
            pi.wait_native(line["expect_native"].as_str().unwrap());
            rows_checked += 1;
            continue;
        }
        if line["type"] == "start" && number > 0 {
            // Each session has a producer of its own.
            let pane = pi.crash();
            wait_for(0, || world.running("produce").len());
            pi = pane.start_silent();
        }
        if line["type"] == "start" && line["reason"] == "reload" {
            pi.say([in_the_moved_home(line)]);
        } else {
            pi.write(format!("{text}\n").as_bytes());
        }
    }
    assert!(rows_checked >= 5, "{recording} checks too little");
    wait_for(Vec::<String>::new(), || pi.token_names());
    assert!(!log(&world).contains("from the extension"), "{}", log(&world));
}

/// By the producer's latest checkpoint, if it has written one.
fn knows_of_a_failure(pi: &ScriptedPi<'_>) -> Option<bool> {
    let output = std::fs::read_to_string(pi.world.path(format!("scripted/{}.out", pi.session))).ok()?;
    let latest: Value =
        serde_json::from_str(output.lines().rfind(|line| line.contains("checkpoint"))?).ok()?;
    serde_json::from_str::<Value>(latest["state"].as_str()?).ok()?["failed"].as_bool()
}

/// A checkpoint names its session by a hash of the file's path, which it had before `HOME` was put in.
fn in_the_moved_home(mut start: Value) -> Value {
    let mut checkpoint: Value = serde_json::from_str(start["predecessor"].as_str().unwrap()).unwrap();
    if let Some(latest) = checkpoint["sessions"].as_array_mut().and_then(|sessions| sessions.last_mut()) {
        *latest = json!(SessionHash::of(start["session_file"].as_str().unwrap()).to_string());
        start["predecessor"] = json!(checkpoint.to_string());
    }
    start
}

#[test]
fn the_first_releases_lines_give_every_state() {
    replay(FIRST, "lines/every-state.ndjson");
}

#[test]
fn the_first_releases_lines_give_the_delegates_of_an_older_gentle_shell() {
    replay(FIRST, "lines/older-gentle-shell.ndjson");
}

#[test]
fn the_first_releases_lines_give_a_retry_a_dialog_and_an_abort() {
    replay(FIRST, "lines/retry-dialog-abort.ndjson");
}

#[test]
fn the_second_releases_lines_give_every_state() {
    replay(SECOND, "lines/every-state.ndjson");
}

#[test]
fn the_second_releases_lines_give_a_finish_a_failure_an_abort_and_a_dialog_around_a_reload() {
    replay(SECOND, "lines/finish-failure-reload-abort-dialog.ndjson");
}
