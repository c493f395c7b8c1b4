//! The commands that start a Pi in its caller's home, and the launcher's config.

use gentle_status::opener::startup::{Startup, StartupWatch};
use gentle_status::time::Boot;
use gentle_status::wire::herdr::{Pane, Processes};
use gentle_status::wire::launch::{Launch, LauncherConfig, LauncherHome, SavedHome};
use serde_json::json;

fn restoring(launch: &Launch, file: &str) -> Option<String> {
    Some(launch.restoring(file)?.words().join("|"))
}

#[test]
fn the_command_that_restores_a_session_begins_with_a_bare_name() {
    let launcher = |home| Launch::gentle_shell(home, Vec::new());
    let cases = [
        (Launch::pi("/a b".into()), "env|PI_CODING_AGENT_DIR=/a b|pi"),
        (launcher(LauncherHome::Isolated), "gentle-shell|--isolated"),
        (launcher(LauncherHome::Folder("/a b".into())), "gentle-shell|--home|/a b"),
        (launcher(LauncherHome::Linked("/p".into())), "env|PI_CODING_AGENT_DIR=/p|gentle-shell|--link"),
    ];
    for (launch, command) in cases {
        assert_eq!(restoring(&launch, "/s.jsonl").unwrap(), format!("{command}|--session|/s.jsonl"));
    }
}

#[test]
fn a_command_that_herdr_would_reject_or_that_would_press_a_key_is_not_made() {
    for path in ["/it's".to_owned(), "/a\nb".to_owned(), "/a".repeat(4096)] {
        assert_eq!(restoring(&Launch::pi(path.clone()), "/s.jsonl"), None);
        assert_eq!(restoring(&Launch::pi("/p".into()), &path), None);
    }
    let line = |home: &str| Launch::pi(home.into()).line(&["-c".into()], |word| format!("<{word}>"));
    assert_eq!([line("/p"), line("/a\rb")], [Some("PI_CODING_AGENT_DIR=</p> <pi> <-c>".to_owned()), None]);
}

#[test]
fn a_typed_pi_is_ready_three_seconds_after_herdr_has_seen_it_however_long_its_launcher_took() {
    let busy = Processes { shell_pid: Some(1), foreground_process_group_id: Some(2), ..Processes::default() };
    let launcher = json!({ "pane_id": "w1:p1", "agent_status": "unknown" });
    let session = json!({ "kind": "path", "value": "/s.jsonl" });
    let pi = json!({ "pane_id": "w1:p1", "agent": "pi", "agent_status": "idle", "agent_session": session });
    let mut watch = StartupWatch::typed();
    let look = |second: u64| {
        let pane: Pane = serde_json::from_value(if second < 40 { &launcher } else { &pi }.clone()).unwrap();
        Some((second, watch.observe(Boot(second * 1_000_000), &pane, None, &busy, "")?))
    };
    assert_eq!((0..60).find_map(look), Some((43, Startup::Ready)));
}

#[test]
fn what_can_be_read_of_the_launchers_config_counts() {
    let parse = |text: &str| LauncherConfig::parse(text.as_bytes());
    let config = parse(r#"{"home": "link", "provisioned": {"/work": {}, "relative": {}}}"#);
    assert_eq!(config, LauncherConfig { saved: SavedHome::Linked, provisioned: vec!["/work".into()] });
    assert_eq!(parse(r#"{"home": "/h", "provisioned": 1}"#).saved, SavedHome::Folder("/h".into()));
    for junk in ["", "[]", "{", r#"{"home": 1}"#] {
        assert_eq!(parse(junk), LauncherConfig::default());
    }
}
