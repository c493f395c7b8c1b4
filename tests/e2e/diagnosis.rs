//! `doctor`, `trace`, `whois` and `perf`.

use rig::facts::*;
use rig::world::{Ran, World, wait_until};
use serde_json::{Value, json};

use crate::*;

/// The remedy of the one finding that says `problem`.
#[track_caller]
pub fn remedy(world: &World, level: &str, problem: &str) -> String {
    let report = world.gentle(&["doctor", "--json"]);
    let findings = report.json()["findings"].as_array().unwrap().clone();
    let finding = findings.iter().find(|it| it["message"].as_str().unwrap().contains(problem));
    let finding = finding.unwrap_or_else(|| panic!("no finding says {problem:?}: {}", report.out));
    assert_eq!(finding["level"], level);
    assert_eq!(report.code == 1, findings.iter().any(|it| it["level"] == "fail"));
    finding["remedy"].as_str().unwrap().to_owned()
}

#[test]
fn doctor_passes_a_healthy_chain_and_each_remedy_mends_its_finding() {
    let world = installed();
    world.set("PATH", format!("{0}/bin:{0}/.local/bin:/usr/bin:/bin", world.path("").display()));
    let pi = world.pane("project").scripted();
    pi.wait_row("idle");
    let is_healthy = |out: &String| {
        !out.contains("warn:")
            && !out.contains("fail:")
            && out.contains("pass: the daemon, which draws the rows, is running (pid ")
    };
    assert!(is_healthy(&world.gentle(&["doctor"]).ok()));

    let state = ".local/state/herdr/plugins/herdr-gentle-agents";
    let breakages = [
        ("gentle-status --stop", "warn", "the daemon is not running"),
        (
            &format!("gentle-status --stop; printf 4000000 >{state}/gentle-status.pid"),
            "fail",
            "the daemon has died (it was pid 4000000)",
        ),
        ("gentle-status configure --uninstall", "warn", "missing or out of date"),
        ("rm -r .pi/agent/extensions/herdr-gentle-shell", "warn", "the extension is not installed"),
        ("echo >>.pi/agent/extensions/herdr-gentle-shell/register.ts", "warn", "is not this version's"),
        (
            "touch .pi/agent/extensions/herdr-agent-state.ts; echo {} >.pi/agent/settings.json",
            "warn",
            "can contradict ours",
        ),
        (&format!("echo junk >{state}/gentle-sidebar-mode.json"), "fail", "is malformed"),
        (&format!("echo junk >{state}/gentle-interruptions.json"), "warn", "is malformed"),
        (
            "herdr plugin uninstall herdr-gentle-shell; gentle-status --stop",
            "warn",
            "the plugin is not registered",
        ),
    ];
    for (breakage, level, problem) in breakages {
        world.sh(breakage);
        world.sh(&remedy(&world, level, problem));
        wait_until(&format!("health after {breakage}"), || world.gentle(&["doctor"]).out, is_healthy);
    }
    world.stop_herdr();
    assert_eq!(remedy(&world, "fail", "cannot list Herdr's panes"), "start Herdr, with the command herdr");
}

#[test]
fn trace_says_why_a_row_reads_as_it_does_and_why_each_token_was_dropped() {
    let world = installed();
    let pi = world.pane("project").scripted();
    pi.say([turn()].into_iter().chain(background("t", WORKER)).chain([settle()]));
    pi.wait_row("worker");
    let hash = world.gentle(&["trace", &pi.id]).json()["session_hash"].as_str().unwrap().to_owned();
    let other = "A".repeat(43);
    pi.set_tokens("test", json!({ "gentle_ask_v1": "junk", "gentle_error_v1": format!("{other}:x:1"), "gentle_done_v1": format!("{hash}:1") }));

    let traced =
        wait_until("its age", || world.gentle(&["trace", &pi.id]), |it| it.json()["since"].is_number());
    let keys: Vec<&str> =
        traced.out.lines().filter_map(|line| line.strip_prefix("  \"")?.split('"').next()).take(15).collect();
    let compatible = "ok pane_id workspace_id workspace agent agent_status display label roles count owned freshness session_hash interruption snapshot_at";
    assert_eq!(keys.join(" "), compatible);
    assert!(!traced.out.contains(".jsonl"));
    let trace = traced.json();
    assert_eq!(
        (&trace["label"], &trace["drawn"], &trace["age"]),
        (&json!("worker"), &json!("worker"), &json!("<1m"))
    );
    assert!(trace["why"].as_str().unwrap().contains("oldest running delegate"));
    let dropped = [
        ("gentle_done_v1", "it has expired"),
        ("gentle_ask_v1", "it should have 3 fields"),
        ("gentle_error_v1", "it belongs to another session"),
    ];
    assert_eq!(
        trace["dropped"],
        json!(dropped.map(|(token, reason)| json!({ "token": token, "reason": reason })))
    );

    let missing = world.gentle(&["trace", "w99:p1"]);
    assert_eq!((missing.code, &missing.json()["error"]), (1, &json!("pane_not_found")));
    world.stop_herdr();
    assert_eq!(world.gentle(&["trace", "w1:p1"]).json()["error"], "snapshot_unavailable");
    assert_eq!((world.gentle(&["whois"]).code, world.gentle(&["whois"]).out), (1, String::new()));
}

#[test]
fn the_tools_write_nothing_and_colour_only_a_terminal_that_wants_it() {
    let world = empty();
    let pi = world.start_herdr().pane("evil\u{9b}2J\u{202e}name").scripted();
    pi.say([turn()]);
    pi.wait_native("working");
    let files = || {
        world.sh(
            "find . -type f ! -path './.config/herdr/*' ! -path './scripted/*' ! -name '*.refresh' | sort",
        )
    };
    // The producer writes this file a moment after its report, which is no doing of the tools.
    wait_until("the session's details", files, |it| it.contains("/details/") && !it.contains(".tmp-"));
    let before = files();
    for tool in [
        &["whois"][..],
        &["whois", "--json"],
        &["trace", &pi.id],
        &["doctor"],
        &["board"],
        &["board", "--json"],
    ] {
        let Ran { code, out, .. } = world.gentle(tool);
        // Nothing is installed here, which `doctor` counts as a failure.
        assert_eq!(code, i32::from(tool == ["doctor"]), "{tool:?}");
        assert!(!out.contains(['\x1b', '\u{9b}', '\u{202e}']), "{tool:?}: {out:?}");
    }
    assert_eq!(files(), before);
    assert!(
        world
            .gentle(&["whois"])
            .out
            .starts_with("PANE  AGENT  STATE  ROLES  WORKSPACE  FOR\nw1:p1  pi  gentle  -  evil")
    );

    let on_terminal =
        |variables: &str| world.sh(&format!("{variables} script -qec '{PRODUCT} whois' /dev/null"));
    assert!(on_terminal("").contains("\x1b[38;2;245;194;231mgentle"));
    assert!(!on_terminal("NO_COLOR=1").contains('\x1b'));
}

#[test]
fn the_performance_trace_holds_only_counts_and_times_and_stays_bounded() {
    let world = empty();
    assert_eq!(world.gentle(&["perf"]).code, 1);
    let node_line = "{\"at\":\"2026-01-01T00:00:00.000Z\",\"kind\":\"daemon\",\"ms\":4,\"panes\":1,\"tokens\":72,\"run\":\"a1\"}\n";
    world.write(world.state("perf-trace.jsonl"), node_line.repeat((256 << 10) / node_line.len()));
    world.set("GENTLE_PERF_TRACE", "1");
    let world = set_up(world);
    let pi = world.pane("secret-project").scripted();
    pi.say([turn()]);
    pi.wait_row("gentle");

    let summary = wait_until(
        "a frame",
        || world.gentle(&["perf", "--json"]).json(),
        |it| it["one_pane"]["tokens"] != 0,
    );
    assert_eq!((&summary["full"]["median_ms"], &summary["unreadable_lines"]), (&json!(4.0), &json!(0)));
    let trace = world.read(world.state("perf-trace.jsonl"));
    let record: Value = serde_json::from_str(trace.lines().next().unwrap()).unwrap();
    assert_eq!(
        record.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["at", "kind", "ms", "one_pane", "panes", "run", "tokens"]
    );
    assert!(trace.len() < 100_000 && world.state("perf-trace.1.jsonl").exists());
}

#[test]
fn doctor_says_that_nothing_is_installed_before_setup_and_after_uninstall() {
    let world = empty();
    world.start_herdr();
    for _ in 0..2 {
        assert_eq!(remedy(&world, "fail", "nothing is installed"), "gentle-status setup");
        assert!(!world.gentle(&["doctor"]).out.contains("switched on"));
        world.gentle(&["setup"]).ok();
        world.gentle(&["doctor"]).ok();
        world.gentle(&["uninstall"]).ok();
    }
}

#[test]
fn a_socket_path_that_is_too_long_is_named_as_the_cause() {
    let world = installed();
    world.set("HERDR_SOCKET_PATH", world.path(format!("{}/herdr.sock", "deep".repeat(30))));
    assert!(remedy(&world, "fail", "socket is too long").contains("HERDR_SOCKET_PATH"));
    for command in [&["whois"][..], &["next"], &["open", "."], &["--once"]] {
        let ran = world.gentle(command);
        let said = format!("{}{}", ran.out, ran.err);
        assert!(ran.code == 1 && said.contains("too long") && !said.contains("not running"), "{ran:?}");
    }
    let setup = world.gentle(&["setup"]);
    assert!([&setup.out, &setup.err].iter().any(|said| said.contains("too long")), "{setup:?}");
    world.set("HERDR_SOCKET_PATH", world.socket()).stop_herdr();
    world.set("HERDR_SOCKET_PATH", world.path("deep".repeat(30)));
    assert!(world.gentle(&["configure", "--apply", "--reload"]).err.contains("too long"));
}

#[test]
fn doctor_warns_of_a_pi_whose_command_line_names_herdrs_extension() {
    let (world, _model) = crate::pi::with_pi(empty());
    world.write(".pi/agent/extensions/herdr-agent-state.ts", "export default () => {};");
    world.gentle(&["setup"]).ok();
    let pane = world.pane("project");
    pane.start_pi("pi --no-extensions $(printf -- '-e %s ' ~/.pi/agent/extensions/*.ts ~/.pi/agent/extensions/*/index.ts)");
    pane.wait_row("idle");
    let warning = format!("the Pi in {} was started with -e for Herdr's own", pane.id);
    rig::world::wait_until("the warning", || world.gentle(&["doctor"]).out, |said| said.contains(&warning));
}

#[test]
fn a_pi_that_still_runs_another_release_is_told_to_reload_by_doctor_by_send_and_by_the_board() {
    let world = installed();
    let pi = crate::inbox::pi_that(&world, "api", vec![turn(), reply("stop"), settle()], "done");
    let sockets = || std::fs::read_dir(world.path(".config/herdr/herdr.sock.gentle")).ok()?.next()?.ok();
    let socket = wait_until("its channel", sockets, Option::is_some).unwrap().path();
    std::fs::remove_file(&socket).unwrap();
    let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let session = gentle_status::token::SessionHash::of(&rig::facts::session_file(&pi.session));
    std::thread::spawn(move || {
        let hello = gentle_status::wire::json_line(&json!({ "type": "hello", "session": session }));
        // A producer keeps each connection open after its greeting.
        let mut callers = Vec::new();
        for mut caller in listener.incoming().flatten() {
            std::io::Write::write_all(&mut caller, &hello).unwrap();
            callers.push(caller);
        }
    });
    let doctor = world.gentle(&["doctor"]).out;
    assert!(
        doctor.contains("warn: the Pi in w2:p1 runs another release") && doctor.contains("/reload in w2:p1"),
        "{doctor}"
    );
    assert!(world.gentle(&["send", &pi.id, "go"]).err.contains("run /reload there"));
    let board = crate::board::open_board(&world);
    board.wait_screen("Ctrl+S prompt");
    board.send("\x13go\r");
    board.wait_screen("run /reload there");
}
