//! The real Pi with our extension, as `setup` installs it.

use nix::sys::signal::Signal;
use rig::facts::{EXPLORER, WORKER};
use rig::pi::Model;
use rig::procs::Proc;
use rig::world::{Pane, World, repository, wait_for, wait_until};
use serde_json::{Value, json};

use crate::*;

pub fn with_pi(world: World) -> (World, Model) {
    let model = Model::install(&world);
    (set_up(world), model)
}

pub fn open_pi(world: &World) -> Pane<'_> {
    open_pi_with(world, &[])
}

pub fn open_pi_with<'a>(world: &'a World, extensions: &[String]) -> Pane<'a> {
    let pane = world.pane("project");
    let options: String = extensions.iter().map(|path| format!(" -e '{path}'")).collect();
    pane.start_pi(&format!("pi{options}"));
    pane.wait_row("idle");
    wait_until("the binding", || session(&pane), Value::is_string);
    pane
}

pub fn session(pane: &Pane<'_>) -> Value {
    pane.record()["agent_session"]["value"].clone()
}

#[track_caller]
pub fn expect(pane: &Pane<'_>, row: &str, native: &str) {
    pane.wait_row(row);
    pane.wait_native(native);
}

#[track_caller]
pub fn plain_turn(pane: &Pane<'_>, model: &Model, prompt: &str) {
    pane.enter(prompt);
    let asked = model.asked();
    expect(pane, "gentle", "working");
    asked.say("All good.");
    expect(pane, "done", "idle");
}

fn delegate(agent: &str, mode: &str) -> Value {
    json!({ "agent": agent, "mode": mode, "task": "A private prompt." })
}

pub fn the_producer(world: &World) -> Proc {
    wait_until("one producer", || world.running("produce"), |all| all.len() == 1).remove(0)
}

#[test]
fn a_prompt_reads_gentle_then_done_then_idle_and_quitting_clears_the_row() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    plain_turn(&pane, &model, "hello");
    pane.focus();
    pane.wait_row("idle");

    pane.send("\x04");
    wait_for(Vec::<String>::new(), || pane.token_names());
    wait_for(0, || world.running("produce").len());
    assert_eq!(ledger(&world)["panes"], json!({}));
}

fn every_state_shows_at_its_time(world: World) {
    const LONG_NAME: &str = "a-very-long-subagent-name-of-32c";
    let (world, model) = with_pi(world);
    let pane = open_pi(&world);
    pane.enter("work");
    model.asked().call(&[
        ("a", "subagent_run", delegate(EXPLORER, "task")),
        ("b", "subagent_run", delegate(EXPLORER, "task")),
    ]);
    expect(&pane, "explorer (2)", "working");
    assert!(!pane.record().to_string().contains("private"));
    world.release("a");
    pane.wait_row("explorer");
    world.release("b");

    model.asked().call(&[("c", "subagent_run", delegate(LONG_NAME, "task"))]);
    expect(&pane, LONG_NAME, "working");
    world.release("c");
    model.asked().call(&[("d", "ask_user_choice", json!({}))]);
    expect(&pane, "ask", "blocked");
    world.release("d");
    model.asked().call(&[("e", "gentle_review_capture", json!({ "reviewerRunAcknowledged": true }))]);
    expect(&pane, "rdd", "working");
    world.release("e");
    model.asked().call(&[("f", "record_edit", json!({ "before": "a\nb\n", "after": "a\nx\ny\nz\n" }))]);
    let asked = model.asked();
    expect(&pane, "gentle · +3 · -1", "working");
    asked.fail(401);
    expect(&pane, "blocked · +3 · -1", "idle");

    pane.enter("again");
    model.asked().call(&[("g", "subagent_run", delegate(WORKER, "background"))]);
    model.asked().say("It runs.");
    expect(&pane, "worker · +3 · -1", "working");
    world.release("g");
    expect(&pane, "done · +3 · -1", "idle");

    pane.enter_and_reload("/reload");
    pane.wait_row("idle · +3 · -1");
    let first = session(&pane);
    pane.enter_and_reload("/new");
    wait_until("the new session", || session(&pane), |now| now.is_string() && *now != first);
    pane.wait_row("idle");
    pane.send("\x04");
    wait_for(Value::Null, || pane.record()["agent"].clone());
    pane.start_pi(&format!("clear; pi --session '{}'", first.as_str().unwrap()));
    pane.wait_row("idle · +3 · -1");
}

#[test]
fn every_state_shows_with_a_gentle_shell_that_lists_its_tasks() {
    every_state_shows_at_its_time(empty());
}

#[test]
fn every_state_shows_from_tool_results_alone() {
    let world = empty();
    world.set("GENTLE_SHELL_PLAYS", "older").set("GENTLE_HERDR_BEAT_MS", "300");
    every_state_shows_at_its_time(world);
}

#[test]
fn retries_read_gentle_throughout_and_esc_is_no_finish() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    pane.enter("flaky");
    for _ in 0..2 {
        model.asked().fail(503);
    }
    let asked = model.asked();
    expect(&pane, "gentle", "working");
    asked.say("At last.");
    pane.wait_row("done");

    pane.enter("slow");
    let _unanswered = model.asked();
    pane.wait_row("gentle");
    pane.send("\x1b");
    expect(&pane, "idle", "idle");
}

#[test]
fn compacting_reads_gentle_and_is_no_finish() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    plain_turn(&pane, &model, "hello");
    for cancel in [true, false] {
        pane.enter("/compact");
        let asked = model.asked();
        expect(&pane, "gentle", "idle");
        if cancel {
            pane.send("\x1b")
        } else {
            asked.say("A summary.")
        }
        pane.wait_row("idle");
    }
}

#[test]
fn another_extensions_confirm_dialog_reads_ask_until_it_is_answered_or_dismissed() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    pane.enter("go");
    for (call, key) in [("a", "\r"), ("b", "\x1b")] {
        model.asked().call(&[(call, "guarded", json!({}))]);
        expect(&pane, "ask", "blocked");
        assert!(!pane.record().to_string().contains("secret"));
        pane.wait_screen("Allow the secret thing?");
        pane.send(key);
        expect(&pane, "gentle", "working");
    }
}

#[test]
fn new_resume_and_fork_each_bind_and_work_even_beside_a_second_publisher() {
    let (world, model) = with_pi(empty());
    // As Herdr's stock extension does: the same source, its own counter, and idle at every settle.
    let rival = world.write("rival.ts", include_str!("../fixtures/rival-publisher.ts"));
    let pane = world.pane("project");
    pane.start_pi(&format!("pi -e {}", rival.display()));
    plain_turn(&pane, &model, "first");
    let first = session(&pane);

    pane.enter_and_reload("/new");
    plain_turn(&pane, &model, "second");
    assert_ne!(session(&pane), first);
    pane.enter("third");
    model.asked().call(&[("g", "subagent_run", delegate(WORKER, "background"))]);
    model.asked().say("It runs.");
    wait_until("the rival's idle", || world.read("signals/rival"), |log| log.matches("idle").count() >= 3);
    expect(&pane, "worker", "working");
    world.release("g");
    pane.wait_row("done");

    let second = session(&pane);
    pane.enter_and_reload("/clone");
    plain_turn(&pane, &model, "fourth");
    assert_ne!(session(&pane), second);

    pane.enter_and_reload(&format!("/switch {}", first.as_str().unwrap().rsplit('_').next().unwrap()));
    plain_turn(&pane, &model, "fifth");
    assert_eq!(session(&pane), first);
}

#[test]
fn an_extension_first_loaded_by_reload_binds_the_pane() {
    let world = empty();
    let model = Model::install(&world);
    let pane = world.start_herdr().pane("project");
    pane.start_pi("pi");
    world.gentle(&["setup"]).ok();
    wait_until(
        "doctor to notice",
        || world.gentle(&["doctor"]).out,
        |out| out.contains(&format!("not reporting from the Pi in {}", pane.id)),
    );
    pane.enter_and_reload("/reload");
    plain_turn(&pane, &model, "hello");
}

#[test]
fn twenty_reloads_and_new_sessions_leave_pi_alive_with_one_producer() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    for _ in 0..20 {
        pane.enter_and_reload("/reload");
        pane.enter_and_reload("/new");
    }
    plain_turn(&pane, &model, "hello");
    the_producer(&world);
}

#[test]
fn ctrl_z_is_no_interruption_and_fg_brings_the_row_back() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    pane.enter("work");
    let asked = model.asked();
    pane.wait_row("gentle");
    pane.send("\x1a");
    if world.herdr_is_0_9() {
        // It keeps the agent, so the word stays until its tokens lapse.
        pane.wait_screen("Stopped");
    } else {
        pane.wait_row("");
    }
    pane.send("fg\r");
    expect(&pane, "gentle", "working");
    asked.say("Done.");
    pane.wait_row("done");
    assert!(!world.state("gentle-interruptions.json").exists());
    plain_turn(&pane, &model, "again");
}

#[test]
fn other_pis_that_inherit_the_panes_variables_stay_silent() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    pane.enter("work");
    let first = model.asked();
    pane.wait_row("gentle");
    let bound = session(&pane);

    let other = world.pane("other");
    other.send(&format!(
        "export HERDR_PANE_ID={}; pi -p hi; pi --mode rpc </dev/null; echo ended-$?\r",
        pane.id
    ));
    model.asked().say("Printed.");
    other.wait_screen("ended-0");
    // `script` gives it a terminal that is no pane's.
    other.send("clear; script -qc pi /dev/null\r");
    other.wait_screen("scripted");
    pane.wait_loaded(2);
    other.enter("elsewhere");
    model.asked().say("From the second.");
    other.wait_screen("From the second.");

    assert_eq!((pane.row(), session(&pane)), ("gentle".to_owned(), bound));
    first.say("Done.");
    pane.wait_row("done");
}

#[test]
fn a_killed_or_hung_producer_is_replaced_with_one_notice_and_the_question_stays_open() {
    let (world, model) = with_pi(empty());
    let moshi = rig::moshi::Moshi::listen(&world.path("moshi.sock"), true);
    world.write(world.state("gentle-moshi.json"), r#"{"enabled":true}"#);
    let pane = open_pi(&world);
    pane.enter("work");
    model.asked().call(&[("f", "record_edit", json!({ "before": "", "after": "a\n" }))]);
    model.asked().call(&[("q", "ask_user_choice", json!({}))]);
    pane.wait_row("ask · +1");
    wait_for("SessionStart PermissionRequest", || moshi.events());
    let question = || pane.record()["tokens"]["gentle_ask_v1"].as_str().unwrap().to_owned();
    let before = question();

    the_producer(&world).signal(Signal::SIGTERM);
    let after = wait_until("the replacement's beat", question, |now| *now != before);
    assert_eq!(after.rsplit_once(':').unwrap().0, before.rsplit_once(':').unwrap().0);
    assert_eq!(pane.row(), "ask · +1");

    the_producer(&world).signal(Signal::SIGSTOP);
    world.release("q");
    model.asked().say("Pi went on regardless.");
    pane.wait_screen("Pi went on regardless.");
    pane.wait_row("done · +1");
    wait_for("SessionStart PermissionRequest PermissionResolved AgentEnd", || moshi.events());
    assert_eq!(pane.drawn_screen().matches("stopped following").count(), 1);
}

#[test]
fn a_killed_pi_is_recorded_as_an_interruption() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    pane.enter("work");
    let _unanswered = model.asked();
    pane.wait_row("gentle");
    Proc::of(the_producer(&world).parent).unwrap().signal(Signal::SIGKILL);
    wait_for("orchestrating", || ledger(&world)["panes"][&pane.id]["observed_display"].clone());
    wait_for(0, || world.running("produce").len());
}

#[test]
fn pi_works_quietly_outside_herdr_and_with_a_dead_socket_and_names_a_missing_binary() {
    let (world, model) = with_pi(empty());
    let runs = [
        ("env -u HERDR_ENV -u HERDR_SOCKET_PATH", 0),
        ("HERDR_SOCKET_PATH=/nonexistent/herdr.sock", 0),
        ("GENTLE_STATUS_BIN=/nonexistent/gentle-status", 1),
    ];
    for (at, (variables, notices)) in runs.into_iter().enumerate() {
        let pane = world.pane(&format!("project{at}"));
        pane.start_pi(&format!("clear; {variables} pi"));
        pane.enter("hello");
        model.asked().say("Still here.");
        pane.wait_screen("Still here.");
        assert_eq!(pane.drawn_screen().matches("Warning: gentle-status was not found").count(), notices);
        assert!(session(&pane).is_null());
    }
}

#[test]
fn the_repository_works_as_a_pi_package_even_beside_the_copy_from_setup() {
    let (world, model) = with_pi(empty());
    world.sh(&format!("pi install '{}'", repository().display()));
    let pane = open_pi(&world);
    plain_turn(&pane, &model, "hello");
    the_producer(&world);
}

#[test]
fn the_customize_panel_stays_open_while_switches_and_preferences_change_by_key_and_by_click() {
    let (world, _model) = with_pi(empty());
    world.script("bin/moshi-hook", r#"echo '{"paired":true}'"#);
    world.write(".pi/agent/extensions/moshi-hooks.ts", "export default function () {}");
    let pane = world.pane("project");
    pane.start_pi("env -u HERDR_ENV pi");
    pane.enter("/herdr-gentle:customize status");
    pane.wait_screen("customize status: sidebar=on moshi=off");

    pane.enter("/herdr-gentle:customize ");
    pane.wait_screen("Sidebar agent rows  ● On  ○ Off");
    pane.wait_screen("Herdr Sidebar · 1/1");
    pane.wait_screen("←/→ or Tab panes · ↑/↓ move · Enter apply · Esc close");
    let place_of = |text: &str| {
        let find = || {
            let screen = pane.screen();
            let (row, line) = screen.lines().enumerate().find(|(_, line)| line.contains(text))?;
            Some((line[..line.find(text)?].chars().count() + 2, row + 1))
        };
        wait_until(&format!("{text:?} on the screen"), find, Option::is_some).unwrap()
    };
    let first_place = place_of("CATEGORIES");
    pane.send("\x1b");
    pane.wait_gone("CATEGORIES");
    assert!(!world.state("gentle-sidebar-mode.json").exists());

    pane.enter("/herdr-gentle:customize ");
    pane.wait_screen("CATEGORIES");
    pane.send("\t");
    pane.wait_screen("▸ Sidebar agent rows");
    pane.send("\r");
    pane.wait_screen("Gentle sidebar disabled");
    assert_eq!(world.read(CONFIG), rig::world::BASE_CONFIG);

    for (shown, clicked) in [
        ("○ On  ● Off", "Palette"),
        ("● auto", "○ light"),
        ("● light", "Notice after"),
        ("● 30s", "○ 2m"),
        ("● 2m", "Moshi notifications"),
        ("Moshi notifications · 1/1", "○ On"),
    ] {
        pane.wait_screen(shown);
        assert_eq!(place_of("CATEGORIES"), first_place, "the panel has moved under the pointer");
        let (x, y) = place_of(clicked);
        pane.send(&format!("\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m"));
    }
    pane.wait_screen("● On  ○ Off");
    pane.send("\x1b");
    pane.wait_screen("Reload Pi now?");
    pane.send("\r");
    pane.wait_loaded(2);
    assert!(world.read(SETTINGS).contains("-extensions/moshi-hooks.ts"));
    assert_eq!(world.gentle(&["moshi", "status", "--json"]).json()["enabled"], true);
}
