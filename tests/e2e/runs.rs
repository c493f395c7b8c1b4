//! How runs end in the real Pi, and what the inbox and `wait` then know.

use nix::sys::signal::Signal;
use rig::pi::Model;
use rig::procs::Proc;
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::inbox::{stop_daemon_for_good, waiting};
use crate::pi::{open_pi, open_pi_with, plain_turn, the_producer, with_pi};
use crate::released::SECOND;
use crate::*;

/// Aborts the run when the test writes `~/signals/abort`.
const ABORTS: &str = r#"
import { existsSync, rmSync } from "node:fs";
export default (pi) => pi.on("agent_start", (_event, ctx) => {
  const signal = `${process.env.HOME}/signals/abort`;
  const timer = setInterval(() => {
    if (!existsSync(signal)) return;
    clearInterval(timer);
    rmSync(signal);
    ctx.abort();
  }, 10).unref();
});"#;

/// Leaves what a released extension leaves at a `/reload`: its producer's last checkpoint.
const AS_RELEASED: &str = r#"
import { readFileSync } from "node:fs";
import { createHash } from "node:crypto";
export default (pi) => pi.on("session_shutdown", (_event, ctx) => {
  const hash = createHash("sha256").update(ctx.sessionManager.getSessionFile()).digest("base64url");
  const recorded = readFileSync(`${process.env.HOME}/checkpoint`, "utf8");
  const checkpoint = recorded.replace(/"sessions":\["[^"]*"/, `"sessions":["${hash}"`);
  globalThis[Symbol.for("herdr-gentle-shell.session.v1")] = { lastProducer: Promise.resolve(checkpoint) };
});"#;

pub fn the_pi(world: &World) -> Proc {
    Proc::of(the_producer(world).parent).unwrap()
}

pub fn change_json(world: &World, path: &str, change: impl FnOnce(&mut Value)) {
    let mut content = serde_json::from_str(&world.read(path)).unwrap();
    change(&mut content);
    world.write(path, format!("{content:#}"));
}

/// Pi gives up at the first error.
pub fn with_pi_that_never_retries() -> (World, Model) {
    let (world, model) = with_pi(empty());
    change_json(&world, SETTINGS, |settings| settings["retry"]["enabled"] = json!(false));
    (world, model)
}

fn fail_a_run(pane: &Pane<'_>, model: &Model, prompt: &str) {
    pane.enter(prompt);
    model.asked().fail(401);
    wait_for("project=error:401", || waiting(pane.world));
}

#[test]
fn a_prompt_that_pi_refuses_for_want_of_a_key_is_a_failure_but_one_that_an_extension_takes_is_not() {
    let (world, _model) = with_pi(empty());
    change_json(&world, ".pi/agent/models.json", |models| {
        models["providers"]["mock"].as_object_mut().unwrap().remove("apiKey");
    });
    world.write(
        ".pi/agent/extensions/takes.ts",
        r#"export default (pi) => pi.on("input", ({ text }, ctx) => {
          if (text !== "mine") return;
          ctx.ui.notify("Taken.");
          return { action: "handled" };
        });"#,
    );
    for (folder, command) in [("keyless", "pi --model mock/scripted"), ("modelless", "pi")] {
        let pane = world.pane(folder);
        pane.send(&format!("{command}\r"));
        wait_until("the binding", || crate::pi::session(&pane), Value::is_string);
        pane.wait_screen(if folder == "keyless" { "scripted" } else { "No models available" });
        pane.enter("mine");
        pane.wait_screen("Taken.");
        assert_eq!(waiting(&world), "");

        world.call("agent.prompt", json!({ "target": pane.id, "text": "hello" }));
        assert_eq!(world.gentle(&["wait", &pane.id]).out, "failed\n");
        assert_eq!(waiting(&world), format!("{folder}=error:no key"));
        pane.wait_row("blocked");
        world.gentle(&["dismiss", &pane.id]).ok();
    }
}

#[test]
fn a_lost_connection_and_an_extensions_abort_are_failures_with_a_cause_and_no_text_is_recorded() {
    let (world, model) = with_pi_that_never_retries();
    let aborts = world.write("aborts.ts", ABORTS).display().to_string();
    let pane = open_pi_with(&world, &[aborts]);
    let ask = |prompt: &str| {
        pane.enter(prompt);
        let asked = model.asked();
        wait_for("", || waiting(&world));
        asked
    };

    ask("SECRET one").call(&[
        ("a", "bash", json!({ "command": "echo SECRET" })),
        ("b", "write", json!({ "path": "SECRET.txt", "content": "SECRET" })),
    ]);
    model.asked().say("SECRET");
    wait_for("project=done", || waiting(&world));

    drop(ask("SECRET two"));
    wait_for("project=error:network", || waiting(&world));
    ask("SECRET three").break_off();
    wait_for("project=error:network", || waiting(&world));

    let _unanswered = ask("SECRET four");
    world.release("abort");
    wait_for("project=error:stopped", || waiting(&world));
    wait_until("the row", || pane.row(), |row| row.starts_with("blocked"));

    let recorded = world.sh(&format!("cat {}/*", world.state("records").display()));
    assert_eq!(recorded.matches("began").count(), 4, "{recorded}");
    assert!(!recorded.contains("SECRET") && !recorded.contains('/'), "{recorded}");
}

#[test]
fn a_failure_outlasts_a_kill_however_soon_the_next_pi_starts() {
    let (world, model) = with_pi(empty());
    let pane = world.pane("project");
    pane.start_pi("pi; pi -c");
    fail_a_run(&pane, &model, "hello");

    let has_error_token = || pane.token_names().iter().any(|name| name.starts_with("gentle_error"));
    wait_for(true, has_error_token);
    the_pi(&world).signal(Signal::SIGKILL);
    pane.wait_loaded(2);
    // The second Pi has not failed, so from here on only the record knows.
    wait_for(false, has_error_token);
    pane.wait_row("blocked");
    assert_eq!(waiting(&world), "project=error:401");

    pane.enter("again");
    model.asked().fail(403);
    wait_for(true, has_error_token);
    the_pi(&world).signal(Signal::SIGKILL);
    wait_until("the crash", || ledger(&world)["panes"][&pane.id].clone(), Value::is_object);
    assert_eq!(waiting(&world), "project=error:403");
}

#[test]
fn the_first_key_in_any_script_reads_a_finish_with_the_daemon_down() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    stop_daemon_for_good(&world);
    pane.enter("hello");
    model.asked().say("Done.");
    wait_for("project=done", || waiting(&world));
    for keys in ["привет", "a"] {
        pane.send(keys);
        wait_for("", || waiting(&world));
        pane.wait_screen(keys);
        world.gentle(&["unread", &pane.id]).ok();
        assert_eq!(waiting(&world), "project=done");
    }
    pane.send("\x15");
    wait_for("", || waiting(&world));
    assert!(world.daemons().is_empty());

    world.herdr(&["plugin", "enable", "herdr-gentle-shell"]).ok();
    world.gentle(&[]).ok();
    pane.wait_row("done");
    assert_eq!(waiting(&world), "");
}

#[test]
fn new_and_quit_end_a_run_silently_but_a_hang_up_interrupts_it() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    let begin_a_run = |prompt: &str| {
        pane.enter(prompt);
        let unanswered = model.asked();
        pane.wait_row("gentle");
        unanswered
    };
    let logged = || {
        let log = world.gentle(&["log", "--json"]).json();
        log["changes"].as_array().unwrap().iter().map(|it| it["display"].to_string()).collect::<String>()
    };

    let _first = begin_a_run("one");
    pane.enter_and_reload("/new");
    pane.wait_row("idle");
    assert_eq!(waiting(&world), "");

    let _second = begin_a_run("two");
    pane.enter("/quit");
    wait_for(Value::Null, || pane.record()["agent"].take());
    wait_for(0, || world.running("produce").len());
    assert_eq!(waiting(&world), "");
    assert!(!logged().contains("interrupted") && !logged().contains("error"), "{}", logged());

    pane.start_pi("clear; pi");
    let _third = begin_a_run("three");
    the_pi(&world).signal(Signal::SIGHUP);
    wait_for("project=interrupted", || waiting(&world));
    assert_eq!(logged().matches("interrupted").count(), 1, "{}", logged());
}

#[test]
fn a_failure_under_a_released_extension_outlasts_setup_and_its_reload() {
    let expected = "project=error:401";
    let world = empty();
    let _model = Model::install(&world);
    world.write("checkpoint", SECOND.text("failed-checkpoint.txt"));
    let released = world.write(".pi/agent/extensions/released.ts", AS_RELEASED);
    world.start_herdr().pane("shell");
    let pane = world.pane("project");
    pane.start_pi("pi");

    world.gentle(&["setup"]).ok();
    std::fs::remove_file(released).unwrap();
    pane.enter_and_reload("/reload");
    pane.wait_row("blocked");
    assert_eq!(waiting(&world), expected);

    the_pi(&world).signal(Signal::SIGKILL);
    wait_for(Value::Null, || pane.record()["agent"].take());
    assert_eq!(waiting(&world), expected);
}

#[test]
fn a_wait_after_a_run_tells_of_the_next_one_however_many_have_followed() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    let latest_run = || world.gentle(&["board", "--json"]).json()["agents"][0]["run"].take();
    plain_turn(&pane, &model, "one");
    let first = latest_run();
    fail_a_run(&pane, &model, "two");
    let second = latest_run();
    plain_turn(&pane, &model, "three");
    let third = latest_run();

    let after = |run: &Value, timeout: &str| {
        let run = run.as_str().unwrap();
        let ran = world.gentle(&["wait", &pane.id, "--json", "--after", run, "--timeout", timeout]);
        (ran.json()["outcome"].take(), ran.json()["run"].take(), ran.code)
    };
    assert_eq!(after(&first, "40"), (json!("failed"), second.clone(), 1));
    assert_eq!(after(&second, "40"), (json!("done"), third.clone(), 0));
    assert_eq!(after(&third, "0"), (json!("timeout"), Value::Null, 1));
    for unknown in ["0123456789abcdef", "latest"] {
        let ran = world.gentle(&["wait", &pane.id, "--after", unknown]);
        assert!(ran.code == 1 && ran.err.contains(&format!("no record of a run {unknown}")), "{ran:?}");
    }
}
