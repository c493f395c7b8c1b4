//! An answer and an outcome belong to the message that asked for them, with the real Pi.

use nix::sys::signal::Signal;
use rig::pi::Model;
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::json;

use crate::pi::{open_pi, open_pi_with, plain_turn, with_pi};
use crate::runs::{the_pi, with_pi_that_never_retries};
use crate::sending::{assert_not_sent, wait_for_channel};
use crate::*;

fn open_pi_with_source<'a>(world: &'a World, source: &str) -> Pane<'a> {
    open_pi_with(world, &[world.write("hook.ts", source).display().to_string()])
}

fn say_to(model: &Model, prompt: &str, answer: &str) {
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), prompt);
    asked.say(answer);
}

#[test]
fn a_message_that_the_user_enters_meanwhile_takes_neither_the_answer_nor_the_outcome() {
    let (world, model) = with_pi_that_never_retries();
    let pane = open_pi(&world);
    for (key, flags) in
        [("\r", &["--print"][..]), ("\x1b[13;3u", &["--print"]), ("\r", &["--print", "--type"])]
    {
        let sending = world.spawn(&[&["send", &pane.id, "theirs"], flags].concat());
        let asked = model.asked();
        pane.send("mine");
        pane.drawn_screen();
        pane.send(key);
        pane.wait_screen(": mine");
        asked.say("For the script.");
        let users = model.asked();
        assert_eq!(users.last_user_text(), "mine");
        assert_eq!(sending.ended().ok(), "For the script.\n");
        users.fail(401);
        pane.wait_row("blocked");
    }
}

#[test]
fn a_prompt_that_a_hook_takes_is_unknown_although_the_user_types_the_same_words() {
    let (world, model) = with_pi(empty());
    let pane = open_pi_with_source(
        &world,
        r#"export default (pi) => pi.on("input", ({ source }, ctx) => {
          if (source !== "extension") return;
          ctx.ui.notify("The hook took it");
          return { action: "handled" };
        });"#,
    );
    let sending = world.spawn(&["send", &pane.id, "hello", "--print", "--json"]);
    pane.wait_screen("The hook took it");
    plain_turn(&pane, &model, "hello");
    let sent = sending.ended();
    assert_eq!(
        (sent.code, &sent.json()["outcome"], &sent.json()["answer"]),
        (1, &json!("unknown"), &json!(null))
    );
}

#[test]
fn a_prompt_that_a_hook_rewrites_still_gets_its_answer() {
    let (world, model) = with_pi(empty());
    let source = r#"export default (pi) => pi.on("input", ({ text }) => ({ action: "transform", text: `${text}!` }));"#;
    let pane = open_pi_with_source(&world, source);
    let sending = world.spawn(&["send", &pane.id, "go", "--print"]);
    say_to(&model, "go!", "Gone.");
    assert_eq!(sending.ended().ok(), "Gone.\n");
}

#[test]
fn a_remark_before_a_failure_is_no_answer_and_a_cut_answer_says_so() {
    let (world, model) = with_pi_that_never_retries();
    let pane = open_pi(&world);
    pane.enter("work");
    model.asked().remark_and_call("Let me look first.", &[("a", "bash", json!({ "command": "true" }))]);
    model.asked().fail(401);
    pane.wait_row("blocked");
    let result = world.gentle(&["result", &pane.id]);
    assert_eq!((result.code, result.out.as_str()), (1, ""), "{result:?}");

    let sending = world.spawn(&["send", &pane.id, "more", "--wait"]);
    model.asked().run_out();
    assert_eq!(sending.ended().out, "failed\n");
    let result = world.gentle(&["result", &pane.id, "--json"]).json();
    assert_eq!((&result["answer"], &result["cut"]), (&json!("And so"), &json!(true)));
}

#[test]
fn a_hook_that_blocks_pi_at_the_end_of_a_run_costs_neither_the_answer_nor_the_next_prompt() {
    let (world, model) = with_pi(empty());
    let pane = open_pi_with_source(
        &world,
        r#"export default (pi) => pi.on("agent_settled", () => {
          setTimeout(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6000));
        });"#,
    );
    let first = world.spawn(&["send", &pane.id, "one", "--print", "--timeout", "40"]);
    let asked = model.asked();
    let second = world.spawn(&["send", &pane.id, "two", "--print"]);
    asked.say("First.");
    say_to(&model, "two", "Second.");
    assert_eq!([first, second].map(|sending| sending.ended().ok()), ["First.\n", "Second.\n"]);
}

#[test]
fn a_worker_that_would_wait_for_the_lead_that_waits_for_it_is_refused() {
    let (world, model) = with_pi(empty());
    let [lead, worker] = [(); 2].map(|()| open_pi(&world));
    let sends =
        |to: &Pane<'_>, text: &str| json!({ "command": format!("{PRODUCT} send {} {text} --print", to.id) });
    lead.enter("lead");
    model.asked_about("lead").call(&[("a", "bash", sends(&worker, "work"))]);
    model.asked_about("work").call(&[("a", "bash", sends(&lead, "question"))]);
    let refused = model.asked_about("work");
    assert!(
        refused.body.contains("nothing was sent") && refused.body.contains("say it in this agent's answer"),
        "{}",
        refused.body
    );
    refused.say("Here is my question.");
    assert!(model.asked_about("lead").body.contains("Here is my question."));
}

#[test]
fn a_prompt_that_is_sent_while_pi_reloads_or_begins_a_session_arrives() {
    let (world, model) = with_pi(empty());
    let pane = open_pi_with_source(
        &world,
        r#"import { appendFileSync } from "node:fs";
        export default (pi) => pi.on("session_shutdown", () => appendFileSync(`${process.env.HOME}/ended`, "."));"#,
    );
    for (command, ended) in [("/reload", "."), ("/new", "..")] {
        pane.enter(command);
        wait_for(ended, || world.read("ended"));
        let sending = world.spawn(&["send", &pane.id, "go", "--print"]);
        wait_for(true, || model.has_been_asked() || world.running("send").is_empty());
        if model.has_been_asked() {
            say_to(&model, "go", "Here.");
            assert_eq!(sending.ended().ok(), "Here.\n");
        } else {
            assert_not_sent(&sending.ended(), "session");
        }
    }
}

#[test]
fn a_coloured_log_is_sent_as_text_and_each_refusal_names_its_remedy_or_is_json() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    world.spawn(&["send", &pane.id, "-"]).fed(b"\x1b[31mFAIL\x1b[0m a.rs\n").ended().ok();
    say_to(&model, "FAIL a.rs", "Seen.");
    let dashed = world.gentle(&["send", &pane.id, "- a list"]);
    assert!(dashed.code == 2 && dashed.err.contains("`--`"), "{dashed:?}");
    let unknown = world.gentle(&["send", "nobody", "hello", "--json"]);
    assert!(
        unknown.code == 1 && unknown.json()["outcome"] == "not-sent" && unknown.json()["error"].is_string()
    );
    for command in ["result", "retry"] {
        let unknown = world.gentle(&[command, "nobody", "--json"]);
        assert!(unknown.code == 2 || unknown.json()["error"].is_string(), "{unknown:?}");
    }
}

#[test]
fn herdrs_own_wait_ends_on_a_failed_run() {
    let (world, model) = with_pi_that_never_retries();
    let pane = open_pi(&world);
    pane.enter("work");
    let asked = model.asked();
    pane.wait_native("working");
    asked.fail(401);
    pane.wait_native("idle");
    pane.wait_row("blocked");
    if real_herdr().is_some() {
        let mut prompt = world
            .command("herdr")
            .args(["agent", "prompt", &pane.id, "again", "--wait"])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let asked = model.asked();
        pane.wait_native("working");
        asked.fail(401);
        wait_until("Herdr's wait to end", || prompt.try_wait().unwrap(), Option::is_some);
        prompt.wait().unwrap();
    }
}

#[test]
fn a_wait_tells_of_a_prompt_that_a_stalled_pi_sees_only_later() {
    let (world, model) = with_pi_that_never_retries();
    let pane = world.pane("project");
    pane.start_pi("exec pi");
    wait_for_channel(&pane);
    plain_turn(&pane, &model, "before");
    the_pi(&world).signal(Signal::SIGSTOP);
    world.call("agent.prompt", json!({ "target": pane.id, "text": "late" }));
    let in_doubt = world.gentle(&["wait", &pane.id, "--timeout", "2"]);
    assert_eq!((in_doubt.code, in_doubt.out.as_str()), (1, "timeout\n"));
    the_pi(&world).signal(Signal::SIGCONT);
}

#[test]
fn a_wait_follows_the_pi_that_has_taken_over_from_a_suspended_one_through_a_reload() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    plain_turn(&pane, &model, "first");
    pane.send("\x1a");
    pane.wait_screen("Stopped");
    pane.start_pi("clear; pi -c");
    wait_for(0, || world.gentle(&["result", &pane.id]).code);
    let sending = world.spawn(&["send", &pane.id, "second", "--wait", "--json"]);
    say_to(&model, "second", "Done.");
    let run = sending.ended().json()["run"].as_str().unwrap().to_owned();
    let waiting = world.spawn(&["wait", &pane.id, "--after", &run]);
    pane.enter_and_reload("/reload");
    plain_turn(&pane, &model, "third");
    assert_eq!(waiting.ended().ok(), "done\n");
}

#[test]
fn what_waits_is_not_said_to_be_nothing_while_herdr_is_down() {
    let world = installed();
    crate::inbox::pi_that(&world, "api", vec![rig::facts::turn(), rig::facts::settle()], "done");
    world.stop_herdr();
    let log = world.gentle(&["log", "--waiting"]);
    assert!(log.code == 1 && log.out.is_empty() && log.err.contains("Herdr"), "{log:?}");
}
