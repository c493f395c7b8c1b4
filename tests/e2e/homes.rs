//! Pi homes other than the default one, and a stand-in for Gentle Shell's launcher.

use rig::facts::WORKER;
use rig::pi::Model;
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::diagnosis::remedy;
use crate::pi::{expect, plain_turn, session};
use crate::*;

const ISOLATED: &str = ".gentle-shell/agent";
const SECOND_REPORTER: &str = include_str!("../rig/second-reporter.ts");

fn install_launcher(world: &World) {
    world.script("bin/gentle-shell", include_str!("../rig/launcher.sh"));
}

fn has_extension(world: &World, home: &str) -> bool {
    world.path(home).join("extensions/herdr-gentle-shell/index.ts").exists()
}

/// The launcher is installed, and the real Pi is set up in each of `homes` as well as in its own.
fn with_homes(world: World, homes: &[&str]) -> (World, Model) {
    let model = Model::install(&world);
    install_launcher(&world);
    let world = set_up(world);
    for home in homes {
        std::fs::create_dir_all(world.path(home)).unwrap();
        let copied = world.command("cp").args(["-r", ".pi/agent/.", home]).status().unwrap();
        assert!(copied.success());
    }
    (world, model)
}

fn start<'a>(world: &'a World, command: &str) -> Pane<'a> {
    let pane = world.pane("project");
    pane.start_pi(command);
    wait_until("the binding", || session(&pane), Value::is_string);
    pane.wait_row("idle");
    pane
}

fn launches(world: &World) -> usize {
    world.read("signals/launched").lines().count()
}

#[track_caller]
fn assert_runs_in(pane: &Pane<'_>, home: &str) {
    let bound = wait_until("the binding", || session(pane), Value::is_string);
    let sessions = pane.world.path(home).join("sessions");
    assert!(bound.as_str().unwrap().starts_with(sessions.to_str().unwrap()), "{bound}");
}

#[test]
fn a_launcher_that_has_never_run_keeps_its_first_run_and_setup_says_what_to_do() {
    let world = empty();
    install_launcher(&world);
    world.start_herdr().sh("mv .pi elsewhere");
    let refused = world.gentle(&["setup"]);
    assert!(refused.code == 1 && refused.err.contains("Run `gentle-shell` once"), "{refused:?}");

    world.sh("mv elsewhere .pi");
    for command in ["setup", "doctor"] {
        assert!(world.gentle(&[command]).ok().contains("Run `gentle-shell` once"), "{command}");
    }
    assert!(!world.path(".gentle-shell").exists());

    world.sh("gentle-shell setup");
    assert!(!world.gentle(&["setup"]).ok().contains("Run `gentle-shell` once"));
    assert!(has_extension(&world, ISOLATED));
    assert!(world.read(format!("{ISOLATED}/settings.json")).contains("first run"));
}

#[test]
fn the_homes_in_the_launchers_config_are_set_up_wherever_that_config_is() {
    for config in [".gentle-shell/config.json", "elsewhere.json"] {
        let world = empty();
        if config == "elsewhere.json" {
            world.set("GENTLE_SHELL_CONFIG", world.path(config));
        }
        world.sh("mkdir work saved unused; echo {} | tee work/settings.json >saved/settings.json");
        let record =
            |home| (world.path(home).display().to_string(), json!({ "gentleAi": "3.6.0", "at": "" }));
        let provisioned = serde_json::Map::from_iter(["work", "deleted", "unused"].map(record));
        world.write(config, json!({ "home": world.path("saved"), "provisioned": provisioned }).to_string());

        world.gentle(&["setup"]).ok();
        assert!(has_extension(&world, "work") && has_extension(&world, "saved"));
        assert!(world.read("work/settings.json").contains("-extensions/herdr-agent-state.ts"));
        assert_eq!((world.path("deleted").exists(), world.sh("ls -A unused")), (false, String::new()));

        world.sh(&format!("rm {config}"));
        world.gentle(&["uninstall"]).ok();
        assert_eq!(world.sh("find work saved -type f -exec cat {} +"), "{}\n{}\n");
    }
}

/// What Herdr said of the pane just after the second reporter had called it idle, with a delegate at work.
fn state_after_a_false_idle(world: &World, model: &Model) -> String {
    let pane = start(world, "gentle-shell");
    pane.enter("delegate");
    let asked = model.asked();
    expect(&pane, "gentle", "working");
    asked.call(&[("g", "subagent_run", json!({ "agent": WORKER, "mode": "background", "task": "Work." }))]);
    model.asked().say("It runs.");
    let seen = wait_until("the idle", || world.read("signals/after-idle"), |seen| !seen.is_empty());
    expect(&pane, "worker", "working");
    world.release("g");
    expect(&pane, "done", "idle");
    seen
}

#[test]
fn herdrs_own_extension_under_the_launcher_announces_no_false_finish_and_doctor_says_when_it_can() {
    let (world, model) = with_homes(empty(), &[ISOLATED]);
    assert!(!world.gentle(&["doctor"]).ok().contains("announce a finish"));
    world.write(".pi/agent/extensions/herdr-agent-state.ts", SECOND_REPORTER);
    assert_eq!(state_after_a_false_idle(&world, &model), "pi working\n");

    let remedy = remedy(&world, "warn", "announce a finish");
    assert!(remedy.ends_with("/.pi/agent herdr integration uninstall pi"), "{remedy}");
    // The stand-in Herdr has no integrations.
    if real_herdr().is_some() {
        world.sh(&remedy);
        assert!(!world.gentle(&["doctor"]).ok().contains("announce a finish"));
    }
}

#[test]
fn a_launcher_that_reports_by_itself_announces_no_false_finish() {
    let world = empty();
    world.set("STAND_IN_REPORTER", world.write("reporter.ts", SECOND_REPORTER));
    let (world, model) = with_homes(world, &[ISOLATED]);
    assert_eq!(state_after_a_false_idle(&world, &model), "pi working\n");
    assert!(!world.gentle(&["doctor"]).ok().contains("warn:"));
}

#[test]
fn the_tool_opens_a_session_in_the_launchers_isolated_home_and_hears_of_its_finish() {
    let (world, model) = with_homes(empty(), &[ISOLATED]);
    let caller = start(&world, "gentle-shell");
    caller.enter("delegate");
    let request = json!({ "path": ".", "name": "helper", "prompt": "help" });
    model.asked().call(&[("a", "herdr_session_open", request)]);
    model.asked_about("delegate").say("Opened.");
    model.asked_about("help").say("Helped.");
    assert!(model.asked_about("delegate").body.contains("has finished"));

    let helper = Pane { world: &world, id: "w3:p1".to_owned() };
    assert_runs_in(&helper, ISOLATED);
    assert_eq!(world.call("agent.get", json!({ "target": helper.id }))["agent"]["name"], "helper");
    assert_eq!(launches(&world), 2);
}

#[test]
fn open_starts_pi_in_the_callers_own_home_whatever_it_is_called() {
    let home = "my pi's $(touch pwned)";
    let (world, model) = with_homes(empty(), &[home]);
    world.set("PI_CODING_AGENT_DIR", world.path(home));
    let opened = world.gentle(&["open", ".", "--json"]).json();
    let pane = Pane { world: &world, id: opened["paneId"].as_str().unwrap().to_owned() };
    assert_runs_in(&pane, home);
    // Herdr 0.9 would reject every report that held this path in its command.
    plain_turn(&pane, &model, "hello");
    assert!(log(&world).contains("apostrophe"));
    assert_eq!((launches(&world), world.sh("find . -name pwned")), (0, String::new()));

    let failed = world.gentle(&["open", ".", "--session", "deadbeef"]);
    assert!(failed.code == 1 && failed.err.contains("look at that pane"), "{failed:?}");
}

#[test]
fn herdr_0_9_restores_a_session_in_its_own_home_and_launcher() {
    let cases = [
        ("gentle-shell", ISOLATED, 2),
        ("gentle-shell --home ~/work", "work", 2),
        ("gentle-shell --link", ".pi/agent", 2),
        ("PI_CODING_AGENT_DIR=~/work pi", "work", 0),
    ];
    for (command, home, launched) in cases {
        let (world, model) = with_homes(stand_in().playing_0_9(), &[ISOLATED, "work"]);
        let pane = start(&world, command);
        plain_turn(&pane, &model, "hello");
        let before = session(&pane);
        world.stop_herdr();
        wait_for(0, || world.running("produce").len());
        world.start_herdr();

        let restored = Pane { world: &world, id: "w1:p1".to_owned() };
        wait_for(before, || session(&restored));
        assert_eq!(launches(&world), launched, "{command}");
        let named = format!("PI_CODING_AGENT_DIR={}", world.path(home).display());
        assert!(world.running("produce")[0].list("environ").contains(&named), "{command}");
    }
}

#[test]
fn a_session_that_comes_back_in_a_bare_pi_says_how_to_return_to_its_home() {
    let (world, model) = with_homes(empty(), &[ISOLATED]);
    let pane = start(&world, "gentle-shell");
    plain_turn(&pane, &model, "hello");
    assert!(!pane.screen().contains("This session belongs"));
    let file = session(&pane);
    pane.send("\x04");
    wait_for(Value::Null, || session(&pane));

    // This is what Herdr 0.8.2 types.
    let restored = start(&world, &format!("pi --session {file}"));
    restored.wait_screen("This session belongs");
    restored.wait_words("gentle-shell --isolated --session");
}
