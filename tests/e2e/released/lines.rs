//! What a released extension sent from a real Pi, given to today's producer.

use rig::world::wait_for;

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
        pi.write(format!("{text}\n").as_bytes());
    }
    assert!(rows_checked >= 5, "{recording} checks too little");
    wait_for(Vec::<String>::new(), || pi.token_names());
    assert!(!log(&world).contains("from the extension"), "{}", log(&world));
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
