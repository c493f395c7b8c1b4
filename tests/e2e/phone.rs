//! Moshi, against a stand-in socket.

use std::io::Write;
use std::process::Stdio;

use rig::facts::*;
use rig::moshi::Moshi;
use rig::world::{World, wait_for};
use serde_json::{Value, json};

use crate::*;

fn enable(world: &World) -> Value {
    world.script("bin/moshi-hook", r#"echo '{"paired":true}'"#);
    world.gentle(&["moshi", "enable", "--json"]).json()
}

/// Runs a whole session outside Herdr, and returns once its producer has left.
fn run_session(world: &World, facts: &[Value]) {
    let mut producer =
        world.command(PRODUCT).arg("produce").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let lines: String =
        [start("s", "startup"), bare("ready")].iter().chain(facts).map(|fact| format!("{fact}\n")).collect();
    producer.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
    assert!(producer.wait().unwrap().success());
}

#[test]
fn a_session_outside_herdr_with_the_sidebar_off_sends_each_envelope_once_and_in_order() {
    let world = stand_in();
    let moshi = Moshi::listen(&world.path("moshi.sock"), true);
    let host = json!({ "host": { "idle": true, "model": "Later Model", "context_percent": 41.6 } });
    let facts = [
        turn(),
        exec("q", "ask_user_choice"),
        asking(true),
        asking(false),
        end("q"),
        with(launch("c", WORKER), json!({ "label": "fix parser" })),
        result("c", task("t", WORKER, "completed")),
        with(settle(), host),
        shutdown("quit"),
    ];
    run_session(&world, &facts);
    assert_eq!(moshi.events(), "");

    enable(&world);
    world.gentle(&["sidebar", "disable"]).ok();
    world.script("bin/tmux", r"printf 'main\t3\n'");
    run_session(world.set("TMUX", "/run/tmux/default,1,0").set("TMUX_PANE", "%7"), &facts);
    assert_eq!(moshi.events(), "SessionStart PermissionRequest PermissionResolved AgentEnd SessionEnd");
    let [carrier, question, answer, finish, close] = &moshi.envelopes()[..] else { unreachable!() };
    let pick =
        |envelope: &Value, keys: &str| json!(keys.split(' ').map(|key| &envelope[key]).collect::<Vec<_>>());
    assert_eq!(
        pick(
            carrier,
            "type source sessionId projectName category terminalKind tmuxSession tmuxWindow tmuxPane tmuxSocket herdrPane"
        ),
        json!([
            "session.update",
            "pi",
            "s",
            "project",
            null,
            "tmux",
            "main",
            "3",
            "%7",
            "/run/tmux/default",
            ""
        ])
    );
    assert_eq!(
        pick(question, "category title toolName"),
        json!(["approval_required", "Gentle ask: project", "ask_user_choice"])
    );
    assert!(
        question["actionId"].as_str().unwrap().starts_with("q1-")
            && answer["actionId"] == question["actionId"]
    );
    assert_eq!(
        pick(finish, "category message modelName contextRemaining"),
        json!([
            "task_complete",
            "project finished — fix parser. Return to Pi for what’s next.",
            "Later Model",
            58
        ])
    );
    assert_eq!(pick(close, "type category"), json!(["session.closed", "session_ended"]));
}

#[test]
fn the_flag_is_read_at_send_time_and_switching_off_closes_what_is_open() {
    let world = installed();
    let moshi = Moshi::listen(&world.path("moshi.sock"), true);
    let pi = world.pane("project").scripted();
    let finish_a_turn = || {
        pi.say([turn()]);
        pi.wait_row("gentle");
        pi.say([settle()]);
        pi.wait_row("done");
    };
    finish_a_turn();
    enable(&world);
    finish_a_turn();
    wait_for("SessionStart AgentEnd", || moshi.events());
    assert_eq!(moshi.envelopes()[1]["herdrPane"], pi.id);
    world.gentle(&["moshi", "disable"]).ok();
    finish_a_turn();
    pi.say([shutdown("quit")]);
    wait_for(0, || world.running("produce").len());
    assert_eq!(moshi.events(), "SessionStart AgentEnd SessionEnd");
}

#[test]
fn a_hung_or_absent_moshi_holds_up_neither_the_row_nor_the_exit() {
    let world = installed();
    enable(&world);
    run_session(&world, &[turn(), settle(), shutdown("quit")]);
    let moshi = Moshi::listen(&world.path("moshi.sock"), false);
    let pi = world.pane("project").scripted();
    pi.say([turn()].into_iter().chain((0..500).map(|edge| asking(edge % 2 == 0))).chain([capture("r")]));
    pi.wait_row("rdd");
    pi.say([shutdown("quit")]);
    wait_for(0, || world.running("produce").len());
    assert!((1..=40).contains(&moshi.envelopes().len()));
}

#[test]
fn a_socket_in_a_shared_folder_is_used_only_if_it_is_this_users() {
    let world = stand_in();
    enable(&world);
    world.sh("mkdir -m 1777 shared");
    let socket = world.path("shared/moshi-hook.sock");
    let moshi = Moshi::listen(&socket, true);
    run_session(world.set("MOSHI_SOCKET_PATH", &socket), &[shutdown("quit")]);
    assert_eq!(moshi.events(), "SessionStart SessionEnd");
    if std::os::unix::fs::chown(&socket, Some(65534), None).is_err() {
        return eprintln!("skipped the second half: only root can give a socket to another user");
    }
    run_session(&world, &[shutdown("quit")]);
    assert_eq!(moshi.events(), "SessionStart SessionEnd");
}

#[test]
fn enabling_needs_a_paired_host_and_only_our_own_exclusion_is_ever_removed() {
    let world = empty();
    world.gentle(&["setup"]).ok();
    world.write(".pi/agent/extensions/moshi-hooks.ts", "");
    let settings = world.read(SETTINGS);
    let refusals = [
        (None, "not on PATH"),
        (Some(r#"echo '{"paired":false}'"#), "not paired"),
        (Some("echo paired; exit 1"), "no usable answer"),
    ];
    for (hook, refusal) in refusals {
        hook.map(|body| world.script("bin/moshi-hook", body));
        let ran = world.gentle(&["moshi", "enable"]);
        assert!(ran.code == 1 && ran.err.contains(refusal), "{ran:?}");
        assert!(!world.state("gentle-moshi.json").exists() && world.read(SETTINGS) == settings);
    }
    assert_eq!(
        (enable(&world)["reload"].clone(), enable(&world)["reload"].clone()),
        (json!(true), json!(false))
    );
    let excluding = world.read(SETTINGS);
    assert!(excluding.contains("-extensions/moshi-hooks.ts"));
    world.gentle(&["moshi", "disable"]).ok();
    assert_eq!(world.read(SETTINGS), settings);

    world.write(SETTINGS, &excluding);
    enable(&world);
    world.gentle(&["moshi", "disable"]).ok();
    assert_eq!(world.read(SETTINGS), excluding);
}

#[test]
fn a_real_pis_name_model_and_cause_reach_its_detail_and_the_phone_and_nothing_private_does() {
    let (world, model) = crate::pi::with_pi(empty());
    let moshi = Moshi::listen(&world.path("moshi.sock"), true);
    enable(&world);
    world.write(world.state("gentle-preferences.json"), r#"{"version":1,"failures":"announce"}"#);
    let pane = crate::pi::open_pi(&world);
    let detail = || -> Value {
        let text =
            world.sh(&format!("cat '{}'/*.json 2>/dev/null || true", world.state("details").display()));
        assert!(!text.contains("private"), "{text}");
        serde_json::from_str(&text).unwrap_or_default()
    };
    pane.enter("/name fixer");
    wait_for("fixer", || detail()["name"].take());
    pane.enter("private prompt");
    model.asked().call(&[(
        "a",
        "bash",
        json!({ "command": "echo private; until [ -e go ]; do sleep 0.05; done" }),
    )]);
    wait_for("bash", || detail()["work"]["activity"].take());
    world.write("project/go", "");
    model.asked().fail(401);
    crate::pi::expect(&pane, "blocked", "idle");
    wait_for(json!(["401", "scripted", 1.6, null]), || {
        json!(["cause", "model", "context_percent", "cost"].map(|field| detail()[field].take()))
    });
    wait_for("Gentle failed: fixer in project", || moshi.envelopes().last().unwrap()["title"].clone());
    pane.send("\x04");
    wait_for(Value::Null, detail);
}
