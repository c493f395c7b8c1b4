//! `wait`, `summary`, and names in commands.

use std::process::{Child, Stdio};

use nix::sys::signal::Signal;
use rig::facts::*;
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::pi::{the_producer, with_pi};
use crate::*;

/// Starts a wait, and returns once that has found its agent and sleeps.
fn start_waiting(world: &World, args: &[&str]) -> Child {
    let mut command = world.command(PRODUCT);
    let child = command.args(["wait", "--json"]).args(args).stdout(Stdio::piped()).spawn().unwrap();
    let watches_records = || {
        let descriptors = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
        let mut targets = descriptors.flatten().filter_map(|it| std::fs::read_link(it.path()).ok());
        targets.any(|target| target.to_string_lossy().contains("inotify"))
    };
    wait_for(true, watches_records);
    child
}

fn ended(child: Child) -> (Value, Option<i32>) {
    let output = child.wait_with_output().unwrap();
    (serde_json::from_slice(&output.stdout).unwrap(), output.status.code())
}

fn name_session(pi: &rig::world::ScriptedPi<'_>, name: &str) {
    pi.say([json!({ "type": "name", "name": name })]);
    wait_until(
        "its name",
        || pi.world.gentle(&["whois"]).ok(),
        |table| {
            table
                .lines()
                .any(|line| line.starts_with(&pi.id) && !line.ends_with("  -") && table.contains("NAME"))
        },
    );
}

#[test]
fn a_script_that_prompts_and_waits_gets_the_end_of_that_run_and_not_of_the_one_before() {
    let (world, model) = with_pi(empty());
    let opened = world.gentle(&["open", ".", "--name", "tests", "--prompt", "first", "--json"]).json();
    let pane = Pane { world: &world, id: opened["paneId"].as_str().unwrap().to_owned() };
    let prompt_and_wait = |text: &str| {
        world.call("agent.prompt", json!({ "target": pane.id, "text": text }));
        start_waiting(&world, &["tests"])
    };
    let latest_run = || world.gentle(&["board", "--json"]).json()["agents"][0]["run"].take();
    let report = |outcome: &str| {
        let cause = (outcome == "failed").then_some("401");
        json!({ "outcome": outcome, "pane_id": pane.id, "name": "tests", "run": latest_run(), "cause": cause })
    };
    model.asked().say("Done.");
    assert_eq!(world.gentle(&["wait", "tests"]).ok(), "done\n");

    let waiting = prompt_and_wait("second");
    model.asked().fail(401);
    assert_eq!(ended(waiting), (report("failed"), Some(1)));

    let waiting = prompt_and_wait("third");
    let _unanswered = model.asked();
    pane.wait_row("gentle");
    pane.send("\x1b");
    assert_eq!(ended(waiting), (report("idle"), Some(1)));

    let waiting = start_waiting(&world, &["tests", "--until", "gone"]);
    pane.send("\x04");
    let (report, code) = ended(waiting);
    assert_eq!((&report["outcome"], code), (&json!("gone"), Some(0)));
}

#[test]
fn a_wait_follows_a_move_and_a_handoff_and_the_summary_counts_the_finish() {
    let world = installed();
    let mut pi = world.pane("project").scripted();
    pi.say([turn()]);
    pi.wait_row("gentle");
    assert_eq!(world.gentle(&["summary"]).ok(), "");
    let impatient = world.gentle(&["wait", &pi.id, "--timeout", "0.2"]);
    assert_eq!((impatient.code, impatient.out.as_str()), (1, "timeout\n"));

    let waiting = start_waiting(&world, &[&pi.id]);
    pi.pane.move_beside(&world.pane("other"));
    world.hand_off();
    pi.wait_row("gentle");
    pi.say([settle()]);
    let told = ended(waiting);
    let run = world.gentle(&["board", "--json"]).json()["agents"][0]["run"].take();
    assert!(run.is_string());
    assert_eq!(
        told,
        (json!({ "outcome": "done", "pane_id": pi.id, "name": null, "run": run, "cause": null }), Some(0))
    );
    wait_for("1 done\n", || world.gentle(&["summary"]).ok());
}

#[test]
fn a_run_that_a_restart_of_herdr_cuts_off_ends_the_wait_without_success() {
    let world = installed();
    let pi = world.pane("project").scripted();
    pi.say([turn()]);
    pi.wait_row("gentle");
    let waiting = start_waiting(&world, &[&pi.id, "--timeout", "40"]);
    world.stop_herdr();
    world.start_herdr();
    let (report, code) = ended(waiting);
    // The stand-in restores no panes.
    let expected = if real_herdr().is_some() { "interrupted" } else { "gone" };
    assert_eq!((&report["outcome"], code), (&json!(expected), Some(1)));
}

/// Herdr 0.8 replays old events to a new subscriber, which costs a number of reads that depends on timing.
#[test]
fn a_wait_reads_herdr_to_find_its_agent_and_once_it_has_subscribed_and_not_again() {
    let world = stand_in().playing_0_9();
    world.set("GENTLE_HERDR_BEAT_MS", "200").start_herdr();
    let pi = world.pane("project").scripted();
    pi.say([turn()]);
    pi.wait_native("working");
    let waiting = start_waiting(&world, &[&pi.id]);
    pi.wait_beats(15);
    pi.say([asking(true)]);
    assert_eq!(ended(waiting).0["outcome"], "ask");
    assert_eq!(surveys(&world), 2);
}

#[test]
fn a_summary_asks_herdr_only_for_its_panes() {
    let world = stand_in();
    world.start_herdr();
    let pi = world.pane("project").scripted();
    pi.say([turn(), asking(true)]);
    pi.wait_native("blocked");
    // The producer lists the panes too.
    the_producer(&world).signal(Signal::SIGSTOP);
    requests(&world);
    assert_eq!(world.gentle(&["summary"]).ok(), "1 ask\n");
    let mut reads = requests(&world);
    reads.retain(|method| !method.starts_with("pane.report"));
    assert_eq!(reads, ["pane.list"]);
}

#[test]
fn commands_show_and_take_a_name_and_an_ambiguous_one_lists_the_candidates() {
    let world = installed();
    let [api, web] = ["api", "web"].map(|folder| world.pane(folder).scripted());
    name_session(&api, "Fix  login");
    api.say([turn(), asking(true)]);
    api.wait_row("ask");
    let table = world.gentle(&["whois"]).ok();
    let cells = |line: &str| {
        let cells: Vec<&str> = line.split("  ").collect();
        [0, 1, 4, 6].map(|column| cells[column]).join("|")
    };
    let expected = ["PANE|AGENT|WORKSPACE|NAME", "w2:p1|pi|api|Fix login", "w3:p1|pi|web|-"];
    assert_eq!(table.lines().map(cells).collect::<Vec<_>>(), expected);
    assert_eq!(world.gentle(&["trace", "fix login"]).json()["pane_id"], api.id);
    assert!(world.gentle(&["next"]).ok().starts_with("Fix  login (w2:p1) in api: ask for "));

    name_session(&web, "Fix  login");
    let candidates = ["w2:p1 in api", "w3:p1 in web"];
    let waited = world.gentle(&["wait", "Fix  login"]);
    assert!(waited.code == 1 && candidates.iter().all(|it| waited.err.contains(it)), "{waited:?}");
    let traced = world.gentle(&["trace", "Fix  login"]);
    assert_eq!((traced.code, &traced.json()["error"]), (1, &json!("ambiguous_name")));
    let unknown = world.gentle(&["wait", "nobody"]);
    assert!(unknown.code == 1 && unknown.out == "gone\n" && unknown.err.contains("nobody"), "{unknown:?}");
}

#[test]
fn a_wait_for_several_tells_of_each_as_it_ends_and_any_stops_at_the_first() {
    let world = installed();
    let [api, web] = ["api", "web"].map(|name| crate::inbox::pi_that(&world, name, vec![turn()], "gentle"));
    name_session(&web, "web");
    let [mut all, any] =
        [&[][..], &["--any"]].map(|more| world.spawn(&[&["wait", &api.id, "web"], more].concat()));
    web.say([reply("stop"), settle()]);
    assert_eq!(any.ended().ok(), "web done\n");
    assert_eq!(all.next_line(), "web done\n");
    api.say([failed_with(429), settle()]);
    let all = all.ended();
    assert_eq!((all.out, all.code), (format!("{} failed\n", api.id), 1));

    let lines = world.gentle(&["wait", "nobody", &api.id, "--json"]).out;
    let told: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let told: Vec<Value> = told.iter().map(|it| json!([it["target"], it["outcome"], it["cause"]])).collect();
    assert_eq!(told, [json!(["nobody", "gone", null]), json!([api.id, "failed", "429"])]);
    assert_eq!(world.gentle(&["wait", "web", &api.id, "--after", "0123456789abcdef"]).code, 2);
}

#[test]
fn the_log_can_be_narrowed_to_one_agent_to_a_time_and_to_what_waits() {
    let world = installed();
    let api = crate::inbox::pi_that(&world, "api", vec![turn(), failed_with(401), settle()], "blocked");
    let web = crate::inbox::pi_that(&world, "web", vec![turn()], "gentle");
    name_session(&web, "web");
    let logged = |args: &[&str]| {
        let log = world.gentle(&[&["log", "--json"], args].concat()).json();
        let lines = log["changes"].as_array().unwrap().iter();
        lines.map(|it| format!("{} {}", it["workspace"], it["display"]).replace('"', "")).collect::<Vec<_>>()
    };
    assert_eq!(logged(&[&api.id]), ["api working", "api error"]);
    assert_eq!(logged(&["--waiting"]), ["api error"]);
    assert_eq!((logged(&["--since", "1h"]).len(), logged(&["--since", "0"]).len()), (3, 0));
    world.call("pane.close", json!({ "pane_id": web.id }));
    assert_eq!(logged(&["WEB"])[0], "project working");
    assert_eq!(["nobody", "--since=soon"].map(|bad| world.gentle(&["log", bad]).code), [1, 2]);
}
