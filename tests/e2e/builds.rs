//! The builds of Pi that people run, and what they wrap it in.

use nix::sys::signal::Signal;
use rig::pi::{Build, Model};
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::pi::{expect, open_pi, plain_turn, session, with_pi};
use crate::*;

const OLDEST: &str = "0.84.4";

fn with_build(build: Build) -> (World, Model) {
    let world = empty();
    let model = Model::install(&world);
    build.install(&world);
    (set_up(world), model)
}

/// Each step starts from another word than the one that it must end in, so none can pass by standing still.
fn every_ending_has_its_word(build: Build) {
    let (world, model) = with_build(build);
    let mut settings: Value = serde_json::from_str(&world.read(SETTINGS)).unwrap();
    settings["retry"]["baseDelayMs"] = json!(60_000);
    world.write(SETTINGS, settings.to_string());
    let pane = open_pi(&world);
    plain_turn(&pane, &model, "hello");

    let begin = |prompt: &str| {
        pane.enter(prompt);
        let asked = model.asked();
        expect(&pane, "gentle", "working");
        asked
    };
    let escape = || {
        pane.send("\x1b");
        expect(&pane, "idle", "idle");
    };
    let _unanswered = begin("esc in a stream");
    escape();
    begin("esc in a tool").call(&[("a", "bash", json!({ "command": "touch ~/in-tool; sleep 600" }))]);
    wait_for(true, || world.path("in-tool").exists());
    escape();
    begin("esc before a retry").fail(503);
    pane.wait_screen("Retrying");
    escape();
    assert_eq!(world.gentle(&["board", "--json"]).json()["agents"][0]["needs"], Value::Null);

    begin("a dialog").call(&[("b", "guarded", json!({}))]);
    expect(&pane, "ask", "blocked");
    pane.wait_screen("Allow the secret thing?");
    pane.send("\r");
    model.asked().run_out();
    expect(&pane, "blocked", "idle");

    begin("a failure").fail(401);
    expect(&pane, "blocked", "idle");
    let failure = || pane.record()["tokens"]["gentle_error_v1"].clone();
    let before = failure();
    pane.enter_and_reload("/reload");
    wait_until("the new producer's report", failure, |now| now.is_string() && *now != before);
    expect(&pane, "blocked", "idle");
    plain_turn(&pane, &model, "again");

    // The panel's files are loaded only now, which each build does in its own way.
    pane.enter("/herdr-gentle:customize ");
    pane.wait_screen("Sidebar agent rows  ● On  ○ Off");
    pane.send("\x1b");
    pane.wait_gone("CATEGORIES");

    assert!(world.gentle(&["doctor"]).ok().contains("starts with our extension"));
    pane.send("\x04");
    wait_for(Vec::<String>::new(), || pane.token_names());
    assert!(!log(&world).contains("met an error"), "{}", log(&world));
}

#[test]
fn every_ending_has_its_word_on_the_pinned_pi() {
    every_ending_has_its_word(Build::Pinned);
}

#[test]
fn every_ending_has_its_word_on_bun() {
    every_ending_has_its_word(Build::Bun);
}

#[test]
fn every_ending_has_its_word_on_the_oldest_pi() {
    every_ending_has_its_word(Build::Older(OLDEST));
}

#[test]
fn every_ending_has_its_word_on_the_oldest_pi_on_bun() {
    every_ending_has_its_word(Build::OlderOnBun(OLDEST));
}

#[test]
fn every_ending_has_its_word_on_the_last_pi_whose_settle_tells_no_abort() {
    every_ending_has_its_word(Build::Older("1.0.3"));
}

#[test]
fn pi_on_bun_runs_outside_herdr_and_opens_sessions_inside_it() {
    let (world, model) = with_build(Build::Bun);
    let outside = world.pane("outside");
    outside.start_pi("env -u HERDR_ENV -u HERDR_SOCKET_PATH pi");
    outside.enter("hello");
    model.asked().say("Still here.");
    outside.wait_screen("Still here.");

    open_pi(&world).enter("delegate");
    model.asked().call(&[("a", "herdr_session_open", json!({ "path": "." }))]);
    assert!(model.asked().body.contains("outcome: opened"));
}

#[test]
fn a_pi_that_is_too_old_gets_one_notice_and_herdrs_own_extension_back() {
    let (world, model) = with_build(Build::Pinned);
    assert!(world.read(SETTINGS).contains("-extensions/herdr-agent-state.ts"));
    Build::Older("0.84.3").install(&world);
    let doctor = world.gentle(&["doctor"]);
    assert!(doctor.code == 1 && doctor.out.contains("Pi 0.84.3 is older than 0.84.4"), "{doctor:?}");
    for command in [&["setup"][..], &["sidebar", "enable"]] {
        assert!(world.gentle(command).ok().contains("Pi 0.84.3 is older than 0.84.4"));
        assert!(!world.read(SETTINGS).contains("herdr-agent-state.ts"));
    }
    world.gentle(&["doctor"]).ok();

    let pane = world.pane("project");
    pane.start_pi("pi");
    pane.enter("hello");
    model.asked().say("Still here.");
    pane.wait_screen("Still here.");
    assert_eq!(pane.drawn_screen().matches("needs Pi 0.84.4 or later").count(), 1);
    assert!(world.running("produce").is_empty());
}

#[test]
fn doctor_fails_a_pi_that_does_not_start_or_starts_without_our_extension() {
    let (world, _model) = with_pi(empty());
    let broken = world.write(".pi/agent/extensions/broken.ts", "export default function (");
    let doctor = world.gentle(&["doctor"]);
    assert!(
        doctor.code == 1 && doctor.out.contains("does not start: ") && doctor.out.contains("broken.ts"),
        "{doctor:?}"
    );
    std::fs::remove_file(broken).unwrap();
    world.write(SETTINGS, r#"{ "extensions": ["-extensions/herdr-gentle-shell/index.ts"] }"#);
    let doctor = world.gentle(&["doctor"]);
    assert!(doctor.code == 1 && doctor.out.contains("starts without our extension"), "{doctor:?}");
}

#[test]
fn a_branch_summary_reads_gentle_however_it_ends() {
    let (world, model) = with_pi(empty());
    let command = r#"export default (pi) => pi.registerCommand("leave", { handler: (_args, ctx) =>
        ctx.navigateTree(ctx.sessionManager.getBranch().find((it) => it.message?.role === "assistant").id, { summarize: true }) });"#;
    world.write(".pi/agent/extensions/leave.ts", command);
    let pane = open_pi(&world);
    plain_turn(&pane, &model, "first");
    plain_turn(&pane, &model, "second");
    for succeeds in [false, true] {
        pane.enter("/leave ");
        let asked = model.asked();
        expect(&pane, "gentle", "idle");
        if succeeds {
            asked.say("A summary.")
        } else {
            asked.fail(401)
        }
        pane.wait_row("idle");
    }
}

#[test]
fn a_pi_behind_a_wrapper_or_in_a_sandbox_is_followed_and_a_stray_one_is_not() {
    let (world, model) = with_pi(empty());
    let wrappers = [
        "script -qec pi /dev/null",
        "bwrap --dev-bind / / --new-session pi",
        "bwrap --dev-bind / / --unshare-pid --proc /proc --ro-bind ~/.local ~/.local pi",
    ];
    for (at, wrapper) in wrappers.into_iter().enumerate() {
        let pane = world.pane(&format!("project{at}"));
        pane.start_pi(&format!("HERDR_AGENT=pi {wrapper}"));
        plain_turn(&pane, &model, "hello");
        pane.enter_and_reload("/new");
        plain_turn(&pane, &model, "again");
        let bound = session(&pane);

        let other = world.pane(&format!("other{at}"));
        other.send(&format!("HERDR_PANE_ID={} script -qc pi /dev/null\r", pane.id));
        other.wait_screen("scripted");
        let why = format!("a Pi with HERDR_PANE_ID={} has no row: another Pi holds that pane", pane.id);
        wait_until("the log to say why", || log(&world), |log| log.contains(&why));
        assert_eq!((pane.row(), session(&pane)), ("done".to_owned(), bound));
        if at == 0 {
            let doctor = world.gentle(&["doctor"]).ok();
            assert!(doctor.contains(&why) && !doctor.contains("warn:"), "{doctor}");
        }
        other.send("\x04");
        pane.send("\x04");
        wait_for(Vec::<String>::new(), || pane.token_names());
    }
}

#[test]
fn a_sandboxed_pi_has_herdr_start_a_killed_daemon_outside_the_sandbox() {
    let world = empty();
    world.set("GENTLE_HERDR_BEAT_MS", "200");
    let (world, model) = with_pi(world);
    let pane = world.pane("project");
    pane.start_pi("HERDR_AGENT=pi bwrap --dev-bind / / --new-session --setenv SANDBOX 1 pi");
    pane.enter("work");
    let _unanswered = model.asked();
    expect(&pane, "gentle", "working");
    let killed = world.daemons().remove(0);
    killed.signal(Signal::SIGKILL);
    let revived = wait_until("a daemon", || world.daemons(), |all| all.iter().any(|it| it.pid != killed.pid));
    assert!(revived.iter().all(|daemon| !daemon.list("environ").contains(&"SANDBOX=1".to_owned())));
}

#[test]
fn a_sandbox_that_hides_the_binary_earns_a_notice_that_says_what_to_make_visible() {
    let (world, _model) = with_pi(empty());
    let pane = world.pane("project");
    pane.start_pi("HERDR_AGENT=pi bwrap --dev-bind / / --tmpfs ~/.local pi");
    pane.wait_screen("/reload");
    let binary = world.path(".local/share/herdr-gentle-shell/bin/gentle-status");
    let notice = format!(
        "not found at {}. If Pi runs in a sandbox, make that program and Herdr's socket visible",
        binary.display()
    );
    pane.wait_words(&notice);
}

#[test]
fn the_trust_prompt_reads_ask_until_it_is_answered_and_a_saved_answer_never_does() {
    for build in [Build::Pinned, Build::OlderOnBun(OLDEST)] {
        let (world, model) = with_build(build);
        world.write("project/.pi/settings.json", "{}");
        let pane = world.pane("project");
        pane.send("pi\r");
        pane.wait_screen("Trust project folder?");
        expect(&pane, "ask", "blocked");
        let doctor = world.gentle(&["doctor"]).ok();
        assert!(
            doctor.contains("asks whether to trust its folder") && !doctor.contains("/reload"),
            "{doctor}"
        );
        assert!(!world.path(".pi/agent/trust.json").exists());
        pane.send("\r");
        pane.wait_loaded(1);
        expect(&pane, "idle", "idle");
        plain_turn(&pane, &model, "hello");

        pane.send("\x04");
        wait_for(Value::Null, || pane.record()["agent"].clone());
        let spy = world.script("spy", &format!("tee -a ~/facts | {PRODUCT} produce"));
        pane.start_pi(&format!("clear; GENTLE_STATUS_BIN={} pi", spy.display()));
        let facts = wait_until("its facts", || world.read("facts"), |facts| facts.contains("ready"));
        assert!(!facts.contains("trust_prompt"));
    }
}

#[test]
fn open_says_that_pi_waits_for_trust_and_succeeds_only_once_that_is_answered() {
    let (world, model) = with_pi(empty());
    world.write("project/.pi/settings.json", "{}");
    let output = |name: &str| std::fs::File::create(world.path(name)).unwrap();
    let mut open = world.command(PRODUCT);
    let mut open = open
        .args(["open", "project", "--prompt", "my first prompt"])
        .stdout(output("out"))
        .stderr(output("err"))
        .spawn()
        .unwrap();
    wait_until(
        "the remark",
        || world.read("err"),
        |said| said.contains("waiting in pane w2:p1 for you to say"),
    );
    let pane = Pane { world: &world, id: "w2:p1".to_owned() };
    expect(&pane, "ask", "blocked");
    assert_eq!(world.try_call("agent.prompt", json!({ "target": pane.id, "text": "hello" })), None);
    assert!(open.try_wait().unwrap().is_none() && !world.path(".pi/agent/trust.json").exists());

    pane.wait_screen("Trust project folder?");
    pane.send("\r");
    assert!(open.wait().unwrap().success() && world.read("out").starts_with("outcome: opened"));
    model.asked_about("my first prompt");
}

#[test]
fn pi_finds_the_binary_that_setup_installed_whatever_its_environment_says() {
    let (world, model) = with_build(Build::Pinned);
    let pane = world.pane("project");
    pane.start_pi("XDG_DATA_HOME=/nowhere HERDR_BIN_PATH=/bin/false pi");
    pane.wait_row("idle");
    plain_turn(&pane, &model, "hello");
}
