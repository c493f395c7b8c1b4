//! Recordings of a real Pi, through the real extension and both cores, to the rows that they give.

use std::path::Path;

use rig::world::{Ran, World, repository, wait_until};
use serde_json::Value;

use crate::ndjson;
use crate::sim::Sim;

const TURN: &str = ", gentle, done";
const ASKING_TURN: &str = ", gentle, ask, gentle, done";

fn expected(name: &str) -> String {
    let after_idle = match name {
        "headless-modes" => return String::new(),
        "quit-ctrl-d" | "quit-pane-closed" | "quit-sighup" | "quit-sigkill" | "quit-slow-handler"
        | "stale-timer" => String::new(),
        "codemode" | "no-session" | "tool-failures" => TURN.to_owned(),
        "plain-turn" => format!("{TURN}, idle"),
        "idle-delivery" => TURN.repeat(2),
        "tools" | "entries-and-messages" => TURN.repeat(4),
        "abort" => ", gentle, idle".repeat(2),
        // A signal is not the user's abort, so the row never says `idle`.
        "quit-pane-closed-busy" | "quit-sigterm" => ", gentle, ".to_owned(),
        "compaction" => format!("{TURN}{TURN}, gentle, idle{}", TURN.repeat(3)),
        "error-no-retry" => format!(", gentle, blocked{TURN}"),
        "error-retry" => format!(", gentle, blocked{TURN}, gentle, blocked, gentle, idle"),
        "new-resume-fork" => format!("{TURN}{TURN}, idle, gentle, idle"),
        "reload" => format!("{TURN}, idle{TURN}{TURN}"),
        // The last is a panel too, behind which Pi does not report a confirm.
        "ui-prompt-in-tool" => ASKING_TURN.repeat(7),
        "ui-prompt-outside-tool" => ", gentle, idle".to_owned(),
        _ => panic!("no rows are written down for {name}"),
    };
    format!("idle{after_idle}")
}

fn facts_from(recording: &Path) -> Vec<Value> {
    let world = World::new("unused", Path::new("unused"));
    let facts = world.write("facts", "");
    world.set(
        "GENTLE_STATUS_BIN",
        world.script("recorder", r#"cat >>~/facts; echo '{"type":"end_of_input"}' >>~/facts"#),
    );
    let mut node = world.command(repository().join("node_modules/node/bin/node"));
    Ran::of(node.arg(repository().join("tests/extension/replay.ts")).args([recording, &facts])).ok();
    let all_ended = |text: &String| text.matches("\"start\"").count() == text.matches("end_of_input").count();
    ndjson(&wait_until("the recorder", || world.read(&facts), all_ended))
}

#[test]
fn each_recording_gives_its_rows() {
    let recordings: Vec<_> =
        std::fs::read_dir(repository().join("tests/fixtures/pi-traces")).unwrap().flatten().collect();
    assert_eq!(recordings.len(), 24);
    for recording in recordings.iter().map(std::fs::DirEntry::path) {
        let mut sim = Sim::new();
        for fact in facts_from(&recording) {
            match fact["type"].as_str().unwrap() {
                "start" if sim.pis.is_empty() => _ = sim.add_pi(fact),
                "start" => sim.switch(0, fact),
                _ => _ = sim.play([fact]),
            }
        }
        let name = recording.file_stem().unwrap().to_str().unwrap();
        assert_eq!(if sim.pis.is_empty() { String::new() } else { sim.rows() }, expected(name), "{name}");
    }
}
