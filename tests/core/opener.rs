//! Where a session is opened, how it is named, and how its end is told.

use gentle_status::channel::Prompt;
use gentle_status::opener::names::{AgentName, Session, SessionId};
use gentle_status::opener::output::{Opened, SessionOutcome, WatchTimes};
use gentle_status::opener::panel::{ChosenPane, Folder, FolderKind, Placement};
use gentle_status::opener::startup::{Question, Startup, StartupError, StartupWatch};
use gentle_status::time::Boot;
use gentle_status::wait::{Remark, SitsThrough};
use gentle_status::wire::herdr::{HerdrError, Pane, Worktrees};
use rig::facts::*;
use serde_json::json;

use crate::scripts::at;
use crate::sim::Sim;
use crate::waiter::Waiter;

/// `script` acts once a second. Gives the outcome, and each remark, with the second in which it came.
fn watch_with(
    sim: &mut Sim,
    sits_through: SitsThrough,
    is_resumed: bool,
    script: impl Fn(&mut Sim, u64),
) -> ((SessionOutcome, u64), Vec<(Remark, u64)>) {
    let times = WatchTimes { limit: std::time::Duration::from_secs(300), ..WatchTimes::default() };
    let mut waiter = Waiter::start(sim, 0, times.wait_options(sits_through, is_resumed));
    let mut remarks = Vec::new();
    for second in 1.. {
        script(sim, second);
        waiter.pass_ms(sim, 1000);
        remarks.extend(waiter.remarks.drain(..).map(|remark| (remark, second)));
        if let Some(verdict) = waiter.verdict() {
            return ((SessionOutcome::of(verdict, false), second), remarks);
        }
    }
    unreachable!()
}

fn watch(script: impl Fn(&mut Sim, u64)) -> (SessionOutcome, u64) {
    watch_with(&mut Sim::open(), SitsThrough::AbortedRuns, false, script).0
}

fn telling(script: &[(u64, serde_json::Value)]) -> impl Fn(&mut Sim, u64) {
    |sim, second| {
        script.iter().filter(|(at, _)| *at == second).for_each(|(_, fact)| sim.tell(0, fact.clone()))
    }
}

#[test]
fn a_finish_is_told_however_short_the_run_and_only_once_its_delegates_have_ended() {
    assert_eq!(watch(telling(&[(3, turn()), (3, settle())])), (SessionOutcome::Finished, 3));
    let delegating = [
        (1, turn()),
        (1, message("t", WORKER, "running")),
        (2, settle()),
        (90, message("t", WORKER, "completed")),
    ];
    assert_eq!(watch(telling(&delegating)), (SessionOutcome::Finished, 90));
}

#[test]
fn the_other_endings_are_told_apart() {
    assert_eq!(
        watch(telling(&[(1, turn()), (2, reply("error")), (2, settle())])),
        (SessionOutcome::Failed, 2)
    );
    assert_eq!(watch(telling(&[])), (SessionOutcome::NeverStarted, 60));
    assert_eq!(
        watch(telling(&[at(1, prompt()), at(2, escaped())].concat())),
        (SessionOutcome::TimedOut, 300)
    );
    let after_work = |act: fn(&mut Sim)| {
        watch(|sim, second| match second {
            1 => sim.tell(0, turn()),
            5 => act(sim),
            _ => {}
        })
        .0
    };
    assert_eq!(after_work(|sim| sim.switch(0, start("other", "new"))), SessionOutcome::Vanished);
    assert_eq!(after_work(|sim| sim.crash(0)), SessionOutcome::Vanished);
}

#[test]
fn esc_and_then_another_prompt_still_end_in_a_finish() {
    let script = [at(1, prompt()), at(2, escaped()), vec![(100, turn()), (101, settle())]].concat();
    assert_eq!(watch(telling(&script)), (SessionOutcome::Finished, 101));
}

#[test]
fn a_resumed_sessions_old_finish_is_not_its_outcome() {
    let script = [(5, turn()), (6, failed_with(401)), (6, settle())];
    let (outcome, _) =
        watch_with(&mut Sim::after([turn(), settle()]), SitsThrough::AbortedRuns, true, telling(&script));
    assert_eq!(outcome, (SessionOutcome::Failed, 6));
}

#[test]
fn ctrl_z_and_a_handoff_are_not_an_ending() {
    let outcome = watch(|sim, second| match second {
        1 => sim.tell(0, turn()),
        2 | 20 => sim.set_stopped(0, second == 2),
        30 => sim.hand_off(),
        40 => sim.tell(0, settle()),
        _ => {}
    });
    assert_eq!(outcome, (SessionOutcome::Finished, 40));
}

#[test]
fn a_pi_without_our_extension_finishes_by_its_native_state() {
    let mut sim = Sim::open();
    sim.kill_producer(0);
    sim.records.clear();
    let (outcome, _) = watch_with(sim.pass_secs(70), SitsThrough::AbortedRuns, false, |sim, second| {
        let state = if second == 2 { "working" } else { "idle" };
        let report = json!({ "source": "herdr:pi", "agent": "pi", "state": state, "agent_session_path": session_file("s"), "seq": u64::MAX / 2 + second });
        sim.ask_about(0, "pane.report_agent", report);
    });
    assert_eq!(outcome, (SessionOutcome::Finished, 3));
}

#[test]
fn a_worktrees_agent_is_named_after_its_branch_and_any_other_unlike_the_rest() {
    let long = "x".repeat(32);
    let cases = [
        ("feat/Login Fix", "tree", "login-fix"),
        ("feat/login-fix", "api-login-fix", "login-fix"),
        ("feat/api-retry", "tree", "api-retry"),
        ("feat/api-limits", "tree", "feat-api-limits"),
        ("api-limits", "tree", "api-limits-2"),
        ("bravo", "bravo", "bravo"),
        ("42", "tree", "p42"),
        ("日本", "日本", "bravo"),
        (&format!("{long}y"), "tree", &long),
    ];
    for (branch, folder, name) in cases {
        let kind = FolderKind::Worktree;
        let folder = Folder {
            path: format!("/trees/{folder}"),
            kind,
            branch: Some(branch.to_owned()),
            main_checkout: None,
        };
        assert_eq!(Some(AgentName::derive(&folder, &["api-limits", "Alfa"])), AgentName::parse(name));
    }
    let mut names: Vec<String> = Vec::new();
    for _ in 0..60 {
        let name = AgentName::derive(&folder("/repo"), &names.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(AgentName::parse(name.as_str()).as_ref(), Some(&name));
        assert!(names.iter().all(|other| other[..2] != name.as_str()[..2]), "{name:?} {names:?}");
        names.push(name.as_str().to_owned());
    }
    assert_eq!(SessionId::from_random([0xff; 16]).as_str(), "ffffffff-ffff-4fff-bfff-ffffffffffff");
}

#[test]
fn a_launch_is_ready_when_herdr_takes_prompts_or_pi_is_in_use_and_has_failed_once_the_shell_is_back() {
    let agent = |status: &str, ready: bool| {
        let record = json!({ "pane_id": "w1:p1", "agent_status": status, "interactive_ready": ready, "agent_session": { "value": "s" } });
        serde_json::from_value(record).unwrap()
    };
    let running = |name: &str, group: u32| {
        let info = json!({ "shell_pid": 7, "foreground_process_group_id": group, "foreground_processes": [{ "pid": group, "name": name }] });
        serde_json::from_value(info).unwrap()
    };
    let (pi, shell, idle) = (running("pi", 8), running("sh", 7), agent("idle", false));
    let first_look = |agent| StartupWatch::default().observe(Boot(0), &agent, None, &pi, "");
    let states = [agent("idle", false), agent("idle", true), agent("working", false)];
    assert_eq!(states.map(first_look), [None, Some(Startup::Ready), Some(Startup::Ready)]);

    for (seconds_of_pi, fails_at) in [(0, 10), (3, 4)] {
        let mut launch = StartupWatch::default();
        let mut look = |at: u64| {
            launch.observe(
                Boot(at * 1_000_000),
                &idle,
                None,
                if at < seconds_of_pi { &pi } else { &shell },
                "",
            )
        };
        assert_eq!((0..60).find_map(|at| Some((at, look(at)?))), Some((fails_at, Startup::Exited)));
    }
}

#[test]
fn a_pi_that_is_at_its_trust_prompt_or_may_be_on_its_way_there_is_not_ready() {
    let unbound = |status: &str| {
        serde_json::from_value(
            json!({ "pane_id": "w1:p1", "agent_status": status, "interactive_ready": true }),
        )
        .unwrap()
    };
    let pi = serde_json::from_value(json!({ "shell_pid": 7, "foreground_process_group_id": 8 })).unwrap();
    let mut launch = StartupWatch::default();
    let mut look = |second: u64, status, screen| {
        launch.observe(Boot(second * 1_000_000), &unbound(status), None, &pi, screen)
    };
    assert_eq!([look(3, "idle", ""), look(12, "idle", "")], [None, None]);
    assert_eq!(look(14, "idle", " Trust project folder?"), Some(Startup::Asks(Question::Trust)));
    assert_eq!(look(60, "blocked", ""), Some(Startup::Asks(Question::Trust)));
    assert_eq!([look(61, "idle", ""), look(71, "idle", "")], [None, Some(Startup::Ready)]);
    assert_eq!(launch.timeout_error(), StartupError::StillAsks(Question::Trust));
    assert_eq!(StartupWatch::default().timeout_error(), StartupError::TimedOut);
}

#[test]
fn a_pi_that_asks_as_it_starts_is_not_ready_and_one_that_asks_in_a_run_is() {
    let pi = serde_json::from_value(json!({ "shell_pid": 7, "foreground_process_group_id": 8 })).unwrap();
    let asks = Startup::Asks(Question::OfAnExtension);
    for (status, tokens, expected) in [
        ("blocked", json!({}), asks),
        ("idle", json!({ "gentle_ask_v1": "x" }), asks),
        ("blocked", json!({ "gentle_ask_v1": "x", "gentle_principal_v1": "x" }), Startup::Ready),
    ] {
        let agent = json!({
            "pane_id": "w1:p1", "agent_status": status, "tokens": tokens,
            "interactive_ready": true, "agent_session": { "value": "s" },
        });
        let agent = serde_json::from_value(agent).unwrap();
        assert_eq!(StartupWatch::default().observe(Boot(0), &agent, None, &pi, ""), Some(expected));
    }
}

/// A folder of a repository at `/repo` that has one linked worktree.
fn folder(path: &str) -> Folder {
    let checkouts = json!([
        { "path": "/repo", "branch": "main" },
        { "path": "/trees/a", "branch": "feat/a", "is_linked_worktree": true },
    ]);
    let worktrees =
        Worktrees { repository: "/repo".to_owned(), checkouts: serde_json::from_value(checkouts).unwrap() };
    Folder::new(path, Some(worktrees), |checkout| checkout == path)
}

fn pane(id: &str, agent: Option<&str>) -> Pane {
    serde_json::from_value(json!({ "pane_id": id, "workspace_id": id.split(':').next(), "agent": agent }))
        .unwrap()
}

#[test]
fn only_the_root_of_a_linked_worktree_gets_a_worktree_panel_and_is_named_after_its_branch() {
    let cases = [
        ("/trees/a", FolderKind::Worktree, Some("feat/a")),
        ("/repo", FolderKind::Primary, None),
        ("/trees/a/src", FolderKind::Generic, None),
    ];
    for (path, kind, branch) in cases {
        assert_eq!((folder(path).kind, folder(path).worktree_branch()), (kind, branch));
    }
    assert_eq!(Folder::new("/notes", None, |_| true).kind, FolderKind::Generic);
}

#[test]
fn a_new_worktree_panel_gives_its_first_pane_and_an_open_one_only_panes_without_an_agent() {
    let elsewhere = pane("w1:p1", None);
    let new = Placement::for_worktree(vec![elsewhere.clone()], Ok(pane("w2:p1", None)));
    assert!(matches!(&new, Ok(Placement::FirstPane(pane)) if pane.pane_id.as_str() == "w2:p1"), "{new:?}");

    let busy = pane("w2:p1", Some("pi"));
    let candidates = |before| match Placement::for_worktree(before, Ok(busy.clone())) {
        Ok(Placement::FreeShellOrNewTab { candidates, .. }) => {
            candidates.iter().map(|pane| pane.pane_id.to_string()).collect::<Vec<_>>().join(" ")
        }
        other => panic!("{other:?}"),
    };
    let before = vec![elsewhere, busy.clone(), pane("w2:p10", None), pane("w2:p2", None)];
    assert_eq!(candidates(before), "w2:p2 w2:p10");
    assert_eq!(candidates(vec![busy.clone()]), "");
}

#[test]
fn a_refused_worktree_gets_a_normal_panel_and_says_why_but_a_silence_opens_no_second_panel() {
    let silence = HerdrError::NoReply("timed out".to_owned());
    assert_eq!(Placement::for_worktree(vec![], Err(silence.clone())).err(), Some(silence));

    let refusal = HerdrError::Refused { code: "bare".to_owned(), message: "no".to_owned() };
    let Ok(Placement::NormalPanel { fallback }) = Placement::for_worktree(vec![], Err(refusal)) else {
        panic!("a refusal should fall back");
    };
    let chosen = ChosenPane { pane: pane("w3:p1", None), fallback: Some(fallback) };
    let session = Session::Resumed(SessionId::parse("s1").unwrap());
    let opened = Opened::new(folder("/trees/a"), chosen, &session, &AgentName::parse("a").unwrap());
    let expected = json!({
        "outcome": "resumed", "path": "/trees/a", "kind": "normal", "branch": "feat/a",
        "fallback": "Herdr refused: no (bare)", "paneId": "w3:p1", "workspaceId": "w3", "sessionId": "s1",
        "recordId": null, "resumed": true, "agentName": "a",
    });
    assert_eq!(json!(opened), expected);
}

#[test]
fn a_name_that_was_asked_for_is_refused_if_taken_and_never_numbered() {
    let api = AgentName::parse("api").unwrap();
    let refused = api.check_free(&["api"]).unwrap_err();
    assert_eq!(refused.to_string(), "an agent is named api already; choose another --name, or leave it out");
    assert_eq!(api.check_free(&["web"]), Ok(()));
}

#[test]
fn a_late_start_and_each_question_are_told_once_and_the_finish_still_follows() {
    let script = [
        (90, turn()),
        (95, asking(true)),
        (120, asking(false)),
        (120, asking(true)),
        (130, asking(false)),
        (140, settle()),
    ];
    let (outcome, remarks) = watch_with(&mut Sim::open(), SitsThrough::LateStart, false, |sim, second| {
        telling(&script)(sim, second);
        if second == 100 {
            sim.hand_off();
        }
    });
    assert_eq!(remarks, [(Remark::NotStarted, 60), (Remark::Ask, 95), (Remark::Ask, 120)]);
    assert_eq!(outcome, (SessionOutcome::Finished, 140));
}

#[test]
fn a_prompt_is_pasted_so_that_it_is_no_command_and_no_key_in_it_is_pressed() {
    let paste = |typed| Prompt::parse(typed).and_then(|prompt| prompt.to_paste()).ok();
    assert_eq!(paste("-v \"a\"\n@b\\").as_deref(), Some("-v \"a\"\n@b\\ "));
    assert_eq!(paste("\u{feff} /quit").as_deref(), Some("\u{200b}/quit "));
    assert_eq!(paste("\n!ls").as_deref(), Some("\u{200b}!ls "));
    assert_eq!(paste("a\x1b[201~b\x03 \x1b[31mred\x1b[0m").as_deref(), Some("ab red "));
    assert_eq!([" \n", "a\0"].map(paste), [None, None]);
}
