//! `+N -N` from the real Pi's own `write` and `edit`.

use rig::pi::Build;
use rig::world::{Pane, wait_for};
use serde_json::{Value, json};

use crate::pi::{open_pi, session, with_pi};
use crate::*;

fn write(path: &str, content: &str) -> Value {
    json!({ "path": path, "content": content })
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "edits": [{ "oldText": old, "newText": new }] })
}

fn gaps(pane: &Pane<'_>) -> Vec<String> {
    let trace = pane.world.gentle(&["trace", &pane.id]).json();
    let gaps = trace["changes_incomplete"].as_array().unwrap().iter();
    gaps.map(|gap| gap["cause"].as_str().unwrap().to_owned()).collect()
}

fn counts_survive_a_reload_and_a_resume(build: Build) {
    let (world, model) = with_pi(empty());
    build.install(&world);
    let pane = open_pi(&world);
    pane.enter("work");
    model.asked().call(&[("a", "write", write("new.txt", "private one\ntwo\nthree\n"))]);
    model.asked().call(&[("b", "edit", edit("new.txt", "two\n", "2\nII\n"))]);
    model.asked().say("Written.");
    pane.wait_row("done · +4");
    pane.enter_and_reload("/reload");
    pane.wait_row("idle · +4");

    let first = session(&pane);
    pane.send("\x04");
    wait_for(Value::Null, || pane.record()["agent"].clone());
    pane.start_pi(&format!("clear; pi --session '{}'", first.as_str().unwrap()));
    pane.wait_row("idle · +4");
    world.write("project/old.txt", "a\nb\nc\n");
    pane.enter("more");
    model.asked().call(&[
        ("c", "edit", edit("new.txt", "three\n", "")),
        ("d", "edit", edit("old.txt", "a\n", "x\n")),
        ("e", "edit", edit("./old.txt", "c\n", "y\nz\n")),
        ("f", "edit", edit("old.txt", "not there", "")),
    ]);
    model.asked().say("Edited.");
    pane.wait_row("done · +6 · -2");
    assert_eq!(gaps(&pane), [""; 0]);
    assert!(!world.read(first.as_str().unwrap()).contains("gentle-shell"), "we wrote into the session");
    let stored = world.sh(&format!("cat '{}'/*", world.state("changes").display()));
    assert!(!stored.contains("private") && !stored.contains("new.txt"));
}

#[test]
fn plain_pi_has_counts_outside_git_that_survive_a_reload_and_a_resume() {
    counts_survive_a_reload_and_a_resume(Build::Pinned);
}

#[test]
fn the_oldest_pi_on_bun_has_them_too() {
    counts_survive_a_reload_and_a_resume(Build::OlderOnBun("0.84.4"));
}

/// Pi 1.11 takes these paths as they are written. Older ones drop the `@` and make the wide space a plain one.
#[test]
fn a_path_with_an_at_sign_a_wide_space_a_tilde_or_a_url_is_counted_on_old_and_new_pis() {
    for build in [Build::Pinned, Build::Older("1.0.3")] {
        let (world, model) = with_pi(empty());
        build.install(&world);
        world.write("project/plain space.md", "a\n");
        let url = format!("file://{}/a%20url.txt", world.path("project").display());
        let pane = open_pi(&world);
        pane.enter("work");
        model.asked().call(&[
            ("a", "write", write("@types/x.d.ts", "one\ntwo\n")),
            ("b", "write", write("wide\u{3000}space.md", "one\n")),
            ("c", "write", write("~/at-home.txt", "one\n")),
            ("d", "write", write(&url, "one\n")),
        ]);
        model.asked().call(&[
            ("e", "edit", edit("@types/x.d.ts", "two\n", "two\nthree\n")),
            ("f", "edit", edit("plain\u{a0}space.md", "a\n", "b\n")),
        ]);
        model.asked().say("Written.");
        pane.wait_row("done · +7 · -1");
        assert_eq!(gaps(&pane), [""; 0], "{build:?}");
    }
}

#[test]
fn trace_says_when_a_huge_file_a_binary_one_or_a_lost_log_makes_the_counts_incomplete() {
    let (world, model) = with_pi(empty());
    world.write("project/binary", [0xff, 0, 1]);
    std::fs::File::create(world.path("project/huge")).unwrap().set_len(1 << 40).unwrap();
    let pane = open_pi(&world);
    pane.enter("work");
    model.asked().call(&[
        ("a", "write", write("huge", "a\n")),
        ("b", "write", write("binary", "a\n")),
        ("c", "write", write("small", "a\n")),
    ]);
    model.asked().say("Written.");
    pane.wait_row("done · +1");
    assert_eq!(gaps(&pane), ["unreadable_file"]);

    world.sh(&format!("for log in '{}'/*; do echo '{{' >\"$log\"; done", world.state("changes").display()));
    pane.enter_and_reload("/reload");
    wait_for(["earlier_edits"], || gaps(&pane));
}
