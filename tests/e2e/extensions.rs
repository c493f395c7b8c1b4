//! The real Pi with the real extensions that have delegates, jobs or waits. Children use the scripted model.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use rig::moshi::Moshi;
use rig::pi::{Model, package};
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::pi::{expect, open_pi_with, plain_turn, with_pi};
use crate::*;

const NICOBAILON: &str = "pi-subagents";
const TINTINWEB: &str = "@tintinweb/pi-subagents";

/// A Pi with the phone switched on, which is how a finish that came and went is seen.
fn with_phone() -> (World, Model, Moshi) {
    let (world, model) = with_pi(empty());
    let moshi = Moshi::listen(&world.path("moshi.sock"), true);
    world.script("bin/moshi-hook", r#"echo '{"paired":true}'"#);
    world.gentle(&["moshi", "enable"]).ok();
    (world, model, moshi)
}

fn finishes(moshi: &Moshi) -> Vec<String> {
    let all = moshi.envelopes();
    let finishes = all.iter().filter(|envelope| envelope["eventName"] == "AgentEnd");
    finishes.map(|envelope| envelope["message"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn expect_one_done(pane: &Pane<'_>, moshi: &Moshi) -> String {
    expect(pane, "done", "idle");
    wait_for(1, || finishes(moshi).len());
    assert!(!format!("{:?}{}", moshi.envelopes(), pane.record()["tokens"]).contains("private"));
    finishes(moshi).remove(0)
}

fn scout(task: &str, in_background: bool) -> Value {
    json!({ "agent": "scout", "task": format!("private {task}"), "async": in_background })
}

fn explore(task: &str, in_background: bool) -> Value {
    let text = format!("private {task}");
    json!({ "subagent_type": "Explore", "prompt": text, "description": text, "run_in_background": in_background })
}

/// `pi-subagents` offers its tool only once the model has asked for it.
fn prompt_and_enable(pane: &Pane<'_>, model: &Model) {
    pane.enter("principal");
    model.asked_about("principal").call(&[("on", "subagents_enable", json!({}))]);
}

#[test]
fn a_background_child_of_pi_subagents_reads_as_its_role_across_a_reload_and_then_done_once() {
    let (world, model, moshi) = with_phone();
    let pane = open_pi_with(&world, &[package(NICOBAILON)]);
    prompt_and_enable(&pane, &model);
    model.asked_about("principal").call(&[("a", "subagent", scout("one", true))]);
    model.asked_about("principal").say("It runs.");
    let child = model.asked_about("private one");
    expect(&pane, "scout", "working");

    pane.enter_and_reload("/reload");
    expect(&pane, "scout", "working");
    child.say("Found it.");
    let woken = model.asked_about("principal");
    expect(&pane, "gentle", "working");
    woken.say("It is found.");
    assert!(expect_one_done(&pane, &moshi).contains("— scout"));
}

#[test]
fn foreground_children_of_pi_subagents_read_as_their_role_until_they_end_or_esc_stops_them() {
    let (world, model, moshi) = with_phone();
    let pane = open_pi_with(&world, &[package(NICOBAILON)]);
    prompt_and_enable(&pane, &model);
    model.asked_about("principal").call(&[("a", "subagent", scout("one", false))]);
    let _never_answered = model.asked_about("private one");
    expect(&pane, "scout", "working");
    pane.send("\x1b");
    expect(&pane, "idle", "idle");

    world.write(
        "project/both.js",
        r#"return runs.all([{ key: "a", agent: "scout", task: "private two" }, { key: "b", agent: "scout", task: "private three" }]);"#,
    );
    pane.enter("again");
    model.asked_about("principal").call(&[(
        "b",
        "subagent",
        json!({ "workflow": "./both.js", "async": false }),
    )]);
    let children = [model.asked_about("private two"), model.asked_about("private three")];
    expect(&pane, "scout (2)", "working");
    let [first, second] = children;
    first.say("Found it.");
    pane.wait_row("scout");
    second.say("Found it.");
    model.asked_about("principal").say("Both are found.");
    expect_one_done(&pane, &moshi);
}

#[test]
fn a_background_child_of_pi_subagents_that_fails_or_is_stopped_holds_nothing_and_names_no_finish() {
    let (world, model, moshi) = with_phone();
    let pane = open_pi_with(&world, &[package(NICOBAILON)]);
    prompt_and_enable(&pane, &model);
    model.asked_about("principal").call(&[("a", "subagent", scout("one", true))]);
    model.asked_about("principal").say("It runs.");
    let child = model.asked_about("private one");
    expect(&pane, "scout", "working");
    child.fail(400);
    model.asked_about("principal").say("It failed.");
    assert!(!expect_one_done(&pane, &moshi).contains("scout"));

    pane.enter("again");
    model.asked_about("principal").call(&[("b", "subagent", scout("two", true))]);
    let _never_answered = model.asked_about("private two");
    model.asked_about("principal").call(&[("c", "subagent", json!({ "action": "stop", "id": "b" }))]);
    model.asked_about("principal").say("It is stopped.");
    wait_for("done", || {
        model.answer_any("principal");
        pane.row()
    });
}

#[test]
fn children_of_tintinwebs_subagents_read_as_their_role_in_the_foreground_and_the_background() {
    let (world, model, moshi) = with_phone();
    let pane = open_pi_with(&world, &[package(TINTINWEB)]);
    pane.enter("principal");
    model.asked_about("principal").call(&[("a", "Agent", explore("one", false))]);
    let child = model.asked_about("private one");
    expect(&pane, "explorer", "working");
    child.say("Found it.");

    let both = [("b", "Agent", explore("two", true)), ("c", "Agent", explore("three", true))];
    model.asked_about("principal").call(&both);
    model.asked_about("principal").say("They run.");
    expect(&pane, "explorer (2)", "working");
    model.asked_about("private two").say("Found it.");
    expect(&pane, "explorer", "working");
    model.asked_about("private three").fail(400);
    model.asked_about("principal").say("One is found.");
    assert!(!expect_one_done(&pane, &moshi).contains("Explore"));
}

#[test]
fn a_child_of_tintinwebs_subagents_outlives_esc_and_not_a_reload_and_neither_is_a_finish() {
    let (world, model, moshi) = with_phone();
    let pane = open_pi_with(&world, &[package(TINTINWEB)]);
    pane.enter("principal");
    model.asked_about("principal").call(&[("a", "Agent", explore("one", true))]);
    let _never_answered = [model.asked_about("principal"), model.asked_about("private one")];
    pane.send("\x1b");
    expect(&pane, "explorer", "working");
    pane.enter_and_reload("/reload");
    expect(&pane, "idle", "idle");
    plain_turn(&pane, &model, "again");
    assert!(!expect_one_done(&pane, &moshi).contains("Explore"));
}

#[test]
fn three_sources_of_delegates_are_counted_together_and_each_ends_only_its_own() {
    let (world, model, moshi) = with_phone();
    let pane = open_pi_with(&world, &[package(NICOBAILON), package(TINTINWEB)]);
    prompt_and_enable(&pane, &model);
    model.asked_about("principal").call(&[("a", "Agent", explore("one", true))]);
    model.asked_about("principal").call(&[("b", "subagent", scout("two", true))]);
    let worker = json!({ "agent": rig::facts::WORKER, "mode": "background", "task": "private three" });
    model.asked_about("principal").call(&[("c", "subagent_run", worker)]);
    model.asked_about("principal").say("They run.");
    expect(&pane, "explorer (3)", "working");
    model.asked_about("private one").say("Found it.");
    model.asked_about("principal").say("One is back.");
    expect(&pane, "scout (2)", "working");
    model.asked_about("private two").say("Found it.");
    model.asked_about("principal").say("Two are back.");
    expect(&pane, "worker", "working");
    world.release("c");
    expect_one_done(&pane, &moshi);
}

#[test]
fn a_server_that_pi_processes_keeps_running_hides_no_finish() {
    let (world, model) = with_pi(empty());
    let pane = open_pi_with(&world, &[package("@aliou/pi-processes")]);
    pane.enter("serve");
    let server = json!({ "action": "start", "name": "server", "command": "touch started; sleep 600" });
    model.asked().call(&[("a", "process", server)]);
    wait_for(true, || world.path("project/started").exists());
    model.asked().say("It serves.");
    expect(&pane, "done", "idle");
    plain_turn(&pane, &model, "again");
}

#[test]
fn an_unknown_extension_shows_its_delegates_with_one_event_and_holds_a_finish_with_another() {
    let (world, model) = with_pi(empty());
    let source = r#"export default function (pi) {
      const command = (name, channel, data) =>
        pi.registerCommand(name, { handler: async (text) => pi.events.emit(channel, data(JSON.parse(text))) });
      command("busy", "herdr:busy", (active) => ({ active }));
      command("blocked", "herdr:blocked", (active) => ({ active }));
      command("list", "herdr-gentle-shell:delegates", (delegates) => ({ source: "x", delegates }));
    }"#;
    let pane = open_pi_with(&world, &[world.write("emit.ts", source).display().to_string()]);
    pane.enter("work");
    let asked = model.asked();
    pane.enter("/busy true");
    pane.enter(r#"/list [{"id":"1","agent":"scribe"}]"#);
    asked.say("It runs.");
    expect(&pane, "scribe", "working");
    pane.enter("/list []");
    expect(&pane, "gentle", "working");
    pane.enter("/busy false");
    expect(&pane, "done", "idle");

    // It now leaves all of its signals standing, and answers no request.
    pane.enter("/busy true");
    pane.enter(r#"/list [{"id":"2"}]"#);
    pane.enter("/blocked true");
    expect(&pane, "ask", "blocked");
    plain_turn(&pane, &model, "again");
}

#[test]
fn a_child_that_outlives_a_slow_reload_never_leaves_the_row() {
    let (world, model) = with_pi(empty());
    // Pi starts packages after our extension, in their order.
    let slow = r#"export default (pi) => pi.on("session_start", ({ reason }) =>
      new Promise((resolve) => setTimeout(resolve, reason === "reload" ? 1500 : 0)));"#;
    let mut settings: Value = serde_json::from_str(&world.read(SETTINGS)).unwrap();
    settings["packages"] = json!([world.write("slow.ts", slow), package(NICOBAILON)]);
    world.write(SETTINGS, settings.to_string());
    let pane = open_pi_with(&world, &[]);
    prompt_and_enable(&pane, &model);
    model.asked_about("principal").call(&[("a", "subagent", scout("one", true))]);
    model.asked_about("principal").say("It runs.");
    let _never_answered = model.asked_about("private one");
    expect(&pane, "scout", "working");

    pane.enter("/reload");
    wait_for(true, || {
        assert_eq!(pane.record()["agent_status"], "working");
        pane.screen().contains("Reloaded")
    });
    expect(&pane, "scout", "working");
}

#[test]
fn an_extension_that_compacts_after_the_last_answer_hides_no_finish() {
    let (world, model, moshi) = with_phone();
    let source = r#"export default (pi) => pi.on("turn_end", (_event, ctx) => { ctx.compact({}); });"#;
    let pane = open_pi_with(&world, &[world.write("compact.ts", source).display().to_string()]);
    pane.enter("work");
    model.asked().say("All good.");
    let summary = model.asked();
    expect(&pane, "gentle", "working");
    summary.say("A summary.");
    expect_one_done(&pane, &moshi);
}

#[test]
fn a_workflow_of_tintinwebs_subagents_holds_the_finish_even_while_no_child_runs() {
    let (world, model, moshi) = with_phone();
    let pane = open_pi_with(&world, &[package(TINTINWEB)]);
    let script = "export const meta = { name: 'w', description: 'd' };
        await agent('private one'); await agent('private two');";
    pane.enter("principal");
    model.asked_about("principal").call(&[("a", "SubagentWorkflow", json!({ "script": script }))]);
    model.asked_about("principal").say("It runs.");
    for task in ["private one", "private two"] {
        let child = model.asked_about(task);
        expect(&pane, "gentle", "working");
        child.say("Found it.");
    }
    let woken = model.asked_about("principal");
    assert_eq!(finishes(&moshi), [""; 0]);
    woken.say("Both are found.");
    expect_one_done(&pane, &moshi);
}

/// It starts each child with `--session-control`, which Pi refuses unless an extension has that flag.
fn open_collaborating_pi(world: &World) -> Pane<'_> {
    let flag = r#"export default (pi) => pi.registerFlag("session-control", { type: "boolean" });"#;
    world.write(".pi/agent/extensions/flag.ts", flag);
    open_pi_with(world, &[package("@baochunli/pi-collaborating-agents")])
}

#[test]
fn children_of_collaborating_agents_read_as_their_role_in_their_own_pi_and_then_done_once() {
    let (world, model, moshi) = with_phone();
    let pane = open_collaborating_pi(&world);
    let bystander = open_collaborating_pi(&world);
    pane.enter("principal");
    let tasks = json!({ "tasks": [{ "task": "private one" }, { "task": "private two" }] });
    model.asked_about("principal").call(&[("a", "subagent", tasks)]);
    model.asked_about("principal").say("They run.");
    let [first, second] = [model.asked_about("private one"), model.asked_about("private two")];
    expect(&pane, "worker (2)", "working");
    assert_eq!(bystander.row(), "idle");
    first.fail(400);
    expect(&pane, "worker", "working");
    assert_eq!(finishes(&moshi), [""; 0]);
    second.say("Found it.");
    expect_one_done(&pane, &moshi);
}

#[test]
fn a_child_that_the_user_starts_with_collaborating_agents_reads_as_its_role_across_a_reload() {
    let (world, model) = with_pi(empty());
    let pane = open_collaborating_pi(&world);
    pane.enter("/subagent private one");
    let child = model.asked_about("private one");
    expect(&pane, "worker", "working");
    child.say("Found it.");
    expect(&pane, "idle", "idle");

    pane.enter("/subagent private two");
    let _never_answered = model.asked_about("private two");
    pane.enter_and_reload("/reload");
    // The word lingers for a second after a reload anyway. After a run it comes only from the child.
    pane.enter("principal");
    let asked = model.asked();
    expect(&pane, "gentle", "working");
    asked.say("It still runs.");
    expect(&pane, "worker", "working");
}

#[test]
fn a_search_of_pi_web_access_reads_ask_from_its_results_until_they_are_approved_in_the_browser() {
    let (world, model) = with_pi(empty());
    let engine = TcpListener::bind("127.0.0.1:0").unwrap();
    engine.set_nonblocking(true).unwrap();
    // Its only provider is our own server, and its browser is a script that notes the address.
    let config = json!({
        "provider": "searxng", "searxngBaseUrl": format!("http://{}", engine.local_addr().unwrap()),
        "ssrf": { "allowRanges": ["127.0.0.1/32"] }, "curatorTimeoutSeconds": 600,
        "toolNames": { "webSearch": "look_up" },
    });
    world.write(".pi/web-search.json", config.to_string());
    world.script("bin/xdg-open", r#"echo "$1" >~/page"#);
    let pane = open_pi_with(&world, &[package("pi-web-access")]);
    pane.enter("search");
    model.asked().call(&[("a", "look_up", json!({ "query": "herons", "provider": "searxng" }))]);
    let (mut search, _) = wait_until("the search", || engine.accept(), Result::is_ok).unwrap();
    let page = wait_until("the page", || world.read("page"), |page| page.ends_with('\n'));
    expect(&pane, "gentle", "working");

    BufReader::new(&search).lines().map_while(Result::ok).find(String::is_empty).unwrap();
    write!(search, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{}", json!({ "answers": ["They wade."] }))
        .unwrap();
    drop(search);
    expect(&pane, "ask", "blocked");

    let (address, token) = page.trim().split_once("/?session=").unwrap();
    let approval = json!({ "token": token, "selected": [0], "summary": "Approved by the user." });
    world.sh(&format!("curl -fsS -H 'content-type: application/json' -d '{approval}' {address}/submit"));
    let asked = model.asked();
    assert!(asked.body.contains("Approved by the user."));
    expect(&pane, "gentle", "working");
    asked.say("They wade.");
    expect(&pane, "done", "idle");
}
