//! The rig's lines, on which the simulations run, are those that the extension sends from a real Pi.

use rig::facts::*;
use rig::world::{World, wait_until};
use serde_json::{Value, json};

use crate::runs::with_pi_that_never_retries;
use crate::*;

/// Whether the extension's line has all that the rig's has. Times differ, so only their names count.
fn covers(sent: &Value, played: &Value) -> bool {
    let Some(fields) = played.as_object() else { return sent == played };
    fields.iter().all(
        |(name, value)| if name.ends_with("_ms") { sent[name].is_u64() } else { covers(&sent[name], value) },
    )
}

/// The lines since the last call are the played ones, in order, among others that only give detail.
#[track_caller]
fn expect_lines(world: &World, read: &mut usize, played: &[Value]) {
    let kinds = [
        "input",
        "agent_start",
        "user_message",
        "assistant_message",
        "tool_start",
        "tool_end",
        "abort",
        "settled",
        "dialog_open",
        "dialog_close",
        "shutdown",
    ];
    let lines = || {
        let mut all: Vec<Value> =
            world.read("facts").lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        // Two of Pi's events tell of a tool's end.
        all.dedup();
        let matters =
            |line: &Value| kinds.iter().any(|kind| line["type"] == *kind) || line["does"].is_string();
        all.into_iter().filter(matters).skip(*read).collect::<Vec<_>>()
    };
    let sent = wait_until("the lines", lines, |sent| sent.len() >= played.len());
    for (sent, played) in sent.iter().zip(played) {
        assert!(covers(sent, played), "the rig plays {played} where the extension sends {sent}");
    }
    *read += played.len();
}

#[test]
fn the_rig_plays_what_the_extension_sends() {
    let (world, model) = with_pi_that_never_retries();
    let spy = world.script("spy", &format!("tee -a ~/facts | {PRODUCT} produce"));
    let pane = world.pane("project");
    pane.start_pi(&format!("GENTLE_STATUS_BIN={} pi", spy.display()));
    let read = &mut 0;

    pane.enter("work");
    model.asked().call(&[("a", "guarded", json!({}))]);
    expect_lines(
        &world,
        read,
        &[prompt(), vec![reply("toolUse"), exec("a", "guarded"), agents_dialog()]].concat(),
    );
    pane.wait_screen("Allow the secret thing?");
    pane.send("\r");
    model.asked().say("Done.");
    expect_lines(&world, read, &[bare("dialog_close"), end("a"), reply("stop"), settle()]);

    for (fail, failure) in [(true, failed_with(429)), (false, connection_lost())] {
        world.gentle(&["send", &pane.id, "go"]).ok();
        if fail {
            model.asked().fail(429)
        } else {
            model.asked().break_off()
        }
        expect_lines(&world, read, &[woken(), vec![failure, settle()]].concat());
    }

    pane.enter("again");
    let _unanswered = model.asked();
    pane.send("\x1b");
    expect_lines(&world, read, &[prompt(), escaped()].concat());
    pane.send("\x1b[200~/new\x1b[201~");
    expect_lines(&world, read, &pasted());

    let opening: Value = serde_json::from_str(world.read("facts").lines().next().unwrap()).unwrap();
    let played = start("s", "startup");
    assert!(played.as_object().unwrap().keys().all(|name| opening.get(name).is_some()), "{opening}");
    assert_eq!(opening["protocol"], played["protocol"]);
}
