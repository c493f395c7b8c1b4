//! The daemon: what it draws, when, and for how many requests.

use std::time::Duration;

use gentle_status::daemon::{Action, Conditions, Config, Daemon};
use gentle_status::host::processes::is_living_pi;
use gentle_status::row::{Assessment, Background, Clear, Extras, Rewrite, RowTokens};
use gentle_status::sys::process::parse_stat;
use gentle_status::time::{Boot, Now, Wall};
use gentle_status::token::SessionHash;
use gentle_status::token::cell::{self, Unwired};
use gentle_status::wire::herdr::{HerdrError, Pane};
use rig::facts::*;
use serde_json::{Value, json};

use crate::fixture;
use crate::sim::{Fate, Sender, Sim};

const NOW: u64 = 1_800_000_000_000;

/// `{H}` is the pane's own hash, `{F}` another, and `{now+N}` a time.
fn fill(template: &str, session: &str) -> String {
    let mut parts = template.split(['{', '}']);
    let mut filled = String::new();
    while let (Some(literal), placeholder) = (parts.next(), parts.next()) {
        filled += literal;
        filled += &match placeholder {
            Some("H") => SessionHash::of(session).to_string(),
            Some("F") => SessionHash::of("another").to_string(),
            Some(time) => NOW.saturating_add_signed(time["now".len()..].parse().unwrap()).to_string(),
            None => String::new(),
        };
    }
    filled
}

#[test]
fn each_pane_of_the_table_gets_its_row() {
    let cases: Vec<Value> = serde_json::from_str(&fixture("reducer.json")).unwrap();
    assert!(cases.len() > 100);
    for case in cases {
        let (kind, session) =
            if case["session"] == "id" { ("id", "abc") } else { ("path", "/home/user/s.jsonl") };
        let tokens: Value = case["tokens"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, it)| (name, fill(it.as_str().unwrap(), session)))
            .collect();
        let binding =
            (case["session"] != "none").then(|| json!({ "agent": "pi", "kind": kind, "value": session }));
        let record = json!({ "pane_id": "w1:p1", "agent": "pi", "agent_status": case["native_status"], "focused": case["focused"], "agent_session": binding, "tokens": tokens });
        let pane: Pane = serde_json::from_value(record).unwrap();

        let assessment = Assessment::of(&pane, Background::default(), Wall(NOW));
        let Some(drawn) = assessment.row else {
            assert!(case["expect"].as_object().unwrap().values().all(Value::is_null), "{}", case["name"]);
            continue;
        };
        let extras = Extras { changes: assessment.fresh.changes, ..Extras::default() };
        let first = RowTokens::of(&pane, &drawn, &extras, Unwired::ALL)
            .reports(&pane.tokens, Rewrite::All, Clear::Held)
            .remove(0);
        let cell = |name: &str| first.iter().find(|(cell, _)| *cell == name).map(|(_, value)| value.clone());
        let display = drawn.state.key();
        let shown = json!({ "display": display, "title": cell(&format!("gentle_title_{display}")), "added": cell(cell::ADDED), "deleted": cell(cell::DELETED) });
        assert_eq!(shown, case["expect"], "{}", case["name"]);
    }
}

#[test]
fn the_unwired_names_are_published_while_there_is_room_for_every_producer_token() {
    let mut sim = Sim::after([turn(), edit("s", "a", 3, 2), launch("a", EXPLORER), launch("b", EXPLORER)]);
    let ours = |sim: &Sim| {
        sim.pane(0)
            .tokens()
            .filter(|(name, _)| cell::owned(name).is_some())
            .map(|(name, value)| format!("{}={value}", &name[7..]))
            .collect::<Vec<_>>()
            .join("|")
    };
    let all = "agent=pi|agent_explorer=pi|changes_added=+3|changes_deleted=-2|changes_summary=+3 -2|heading_explorer=● project|\
               icon_explorer=●|project=project|row_explorer=pi · explorer (2)|state_explorer=explorer|title_explorer=explorer (2)";
    assert_eq!(ours(&sim), all);
    let theirs: Value = (0..9).map(|number| (format!("theirs{number}"), "x")).collect();
    sim.ask_about(0, "pane.report_metadata", json!({ "source": "other", "tokens": theirs }));
    assert_eq!(ours(sim.pass_secs(2)), "changes_added=+3|changes_deleted=-2|title_explorer=explorer (2)");
}

#[test]
fn a_lone_change_is_drawn_at_once_for_four_requests_at_most_however_many_panes_there_are() {
    for panes in [1, 50] {
        let mut sim = Sim::new();
        (0..panes).for_each(|pi| _ = sim.add_pi(start(&format!("s{pi}"), "startup")));
        sim.pass_secs(30).play([edit("s0", "a", 1, 1)]);
        for (fact, word) in
            [(turn(), "gentle"), (asking(true), "ask"), (asking(false), "gentle"), (settle(), "done")]
        {
            sim.take_calls(true);
            sim.tell(0, fact);
            assert_eq!(sim.pass_ms(5).row(), format!("{word} · +1 · -1"));
            let mut calls = sim.pass_ms(295).take_calls(true);
            calls.retain(|method| *method != "pane.list");
            assert!(calls.len() <= 4, "{word}: {calls:?}");
        }
    }
}

#[test]
fn a_burst_is_drawn_at_its_start_and_then_at_most_four_times_a_second() {
    let mut sim = Sim::after([turn()]);
    for edge in 0..100 {
        sim.tell(0, if edge % 2 == 0 { capture("r") } else { end("r") });
        sim.pass_ms(10);
    }
    assert!(sim.pis[0].rows.len() <= 2 + 5, "{}", sim.rows());
    sim.tell(0, settle());
    assert_eq!(sim.pass_ms(255).row(), "done");
}

#[test]
fn beats_echoes_and_replayed_history_cause_no_read() {
    let mut sim = Sim::open();
    (0..20).for_each(|_| _ = sim.play([turn(), settle()]));
    sim.play([turn()]).pass_secs(1).start_daemon();
    sim.take_calls(true);
    assert!(!sim.pass_secs(600).take_calls(true).contains(&"pane.get"));
    assert_eq!(sim.row(), "gentle");
}

#[test]
fn a_row_is_renewed_in_time_and_no_oftener_and_lapses_when_both_halves_are_gone() {
    for (facts, writes_an_hour, lasts_secs) in [(vec![turn()], 20..=24, 180), (vec![], 6..=7, 600)] {
        let mut sim = Sim::after(facts);
        let rows = sim.rows();
        sim.take_calls(true);
        let writes = sim
            .pass_secs(3600)
            .take_calls(true)
            .iter()
            .filter(|method| **method == "pane.report_metadata")
            .count();
        assert!(writes_an_hour.contains(&writes) && sim.rows() == rows, "{writes} writes: {}", sim.rows());
        sim.kill_daemon();
        sim.kill_producer(0);
        assert_eq!(sim.pass_secs(lasts_secs).pane(0).tokens().count(), 0);
    }
}

#[test]
fn the_poll_is_fast_only_while_a_row_could_change_unannounced() {
    let lists = |sim: &mut Sim| {
        sim.pass_secs(20).take_calls(true);
        sim.pass_secs(60).take_calls(true).iter().filter(|method| **method == "pane.list").count()
    };
    let mut sim = Sim::open();
    assert_eq!(lists(&mut sim), 6, "idle");
    assert_eq!(lists(sim.play([turn()])), 6, "working");
    assert_eq!(lists(sim.play([settle()])), 30, "done");
    assert_eq!(lists(sim.play([vec![turn()], escaped()].concat())), 6, "idle again");

    sim.refuses_subscriptions = true;
    sim.play([turn()]).hang_up();
    assert_eq!(lists(&mut sim), 30, "working, with no events");
}

#[test]
fn a_working_rows_age_ticks_on_the_minute() {
    let mut sim = Sim::open();
    sim.conditions.ages = true;
    sim.pass_secs(13).play([turn()]);
    assert_eq!(sim.pass_ms(59_600).row(), "gentle");
    assert_eq!(sim.pass_ms(200).row(), "gentle · 1m");
    assert_eq!(sim.pass_secs(3540).row(), "gentle · 1h");
}

#[test]
fn done_waits_to_be_seen_then_stays_five_seconds_and_does_not_come_back() {
    let mut sim = Sim::after([turn(), settle()]);
    sim.pass_secs(300).ask_about(0, "pane.focus", json!({}));
    sim.pass_secs(2).ask_about(0, "pane.move", json!({ "destination": { "workspace_id": "w1" } }));
    assert_eq!((sim.pass_ms(2900).row().as_str(), sim.pass_ms(300).row().as_str()), ("done", "idle"));
    sim.pass_secs(1).start_daemon();
    sim.pass_secs(1).step_clock(-30_000);
    assert_eq!(sim.pass_secs(60).rows(), "idle, gentle, done, idle");
    assert_eq!(sim.play([turn(), settle()]).row(), "done");
}

#[test]
fn a_handoff_a_suspend_and_a_clock_step_never_make_a_busy_row_read_idle_or_lose_its_age() {
    let upsets: [fn(&mut Sim); 4] = [
        Sim::hand_off,
        |sim| sim.suspend(Duration::from_secs(600)),
        |sim| sim.step_clock(3_600_000),
        |sim| sim.step_clock(-3_600_000),
    ];
    for (upset, slept_secs) in upsets.into_iter().zip([0, 600, 0, 0]) {
        let mut sim = Sim::after([turn()]);
        upset(sim.pass_secs(100));
        assert_eq!((sim.pass_secs(4).row().as_str(), sim.rows().matches("idle").count()), ("gentle", 1));
        assert_eq!(sim.now.wall.since(sim.timeline[0].period.since).as_secs(), 104 + slept_secs);
    }
}

#[test]
fn a_write_that_lands_after_it_was_given_up_on_never_leaves_two_words() {
    for late_ms in (2000..6000).step_by(250) {
        let mut sim = Sim::open();
        let mut fate = Some(Fate::Late(Duration::from_millis(late_ms)));
        sim.fate = Box::new(move |sent| {
            let is_write = matches!(sent.by, Sender::Daemon(..)) && sent.method == "pane.report_metadata";
            fate.take_if(|_| is_write).unwrap_or(if is_write {
                Fate::Late(Duration::from_millis(900))
            } else {
                Fate::Arrives
            })
        });
        assert_eq!(sim.play([turn(), asking(true)]).pass_secs(10).row(), "ask");
    }
}

#[test]
fn the_last_write_of_a_killed_daemon_never_leaves_two_words() {
    let mut sim = Sim::open();
    sim.fate = Box::new(|sent| match (sent.by, sent.method) {
        (Sender::Daemon(..), "pane.report_metadata") => Fate::Late(Duration::from_millis(900)),
        _ => Fate::Arrives,
    });
    sim.play([turn()]).kill_daemon();
    sim.play([asking(true)]).start_daemon();
    assert_eq!(sim.pass_secs(5).rows(), "idle, gentle, ask");
}

#[test]
fn ages_are_whole_minutes_then_hours_and_cost_one_write_each() {
    let mut sim = Sim::open();
    sim.conditions.ages = true;
    sim.play([asking(true)]).pass_secs(2 * 3600 + 5);
    let minutes = (1..60).map(|minutes| format!("ask · {minutes}m"));
    let expected: Vec<String> = ["idle", "ask"]
        .map(String::from)
        .into_iter()
        .chain(minutes)
        .chain(["ask · 1h".into(), "ask · 2h".into()])
        .collect();
    assert_eq!(sim.pis[0].rows, expected);
}

#[test]
fn only_a_pi_that_dies_with_work_unfinished_is_an_interruption() {
    let endings = [
        (vec![turn()], Some("orchestrating")),
        (vec![asking(true)], Some("ask")),
        (vec![turn(), settle()], None),
        (vec![turn(), shutdown("quit")], None),
        (vec![], None),
    ];
    for (facts, recorded) in endings {
        let mut sim = Sim::after(facts);
        sim.kill_producer(0);
        sim.herdr.detect(sim.pis[0].key, None);
        assert_eq!(
            (
                sim.pass_secs(120).ledger.values().next().map(|it| it.observed_display.key()),
                sim.row().as_str()
            ),
            (recorded, "")
        );
    }
    let mut sim = Sim::after([turn()]);
    sim.kill_producer(0);
    assert_eq!((sim.pass_secs(120).ledger.len(), sim.row().as_str()), (0, ""));
}

#[test]
fn a_pi_that_is_stopped_or_already_back_is_no_crash_but_a_delegate_left_behind_hides_none() {
    // After the state: parent, group, session, terminal, foreground group. The pane's shell is 30.
    let processes = [
        ("40 (pi) T 30 40 30 34816 30", true),
        ("41 (gentle-status) T 40 40 30 34816 30", true),
        ("40 (pi) S 30 40 30 34816 40", true),
        ("40 (pi) Z 30 40 30 34816 40", false),
        ("41 (gentle-status) S 1 40 30 34816 40", false),
        ("42 (pi) S 1 40 30 34816 30", false),
        ("42 (pi) S 1 42 42 0 -1", false),
        ("50 (pi) T 31 50 31 34817 31", false),
    ];
    for (stat, living) in processes {
        assert_eq!(is_living_pi(&parse_stat(stat.as_bytes()).unwrap(), 30), living, "{stat}");
    }
}

#[test]
fn subscribing_again_backs_off_to_a_minute() {
    let mut daemon = Daemon::new(
        Config { linger: None, ..Config::default() },
        Conditions::default(),
        Default::default(),
        Vec::new(),
    );
    let attempts = (1..300).filter(|second| {
        let now = Now { wall: Wall(NOW + second * 1000), boot: Boot(second * 1_000_000) };
        let tried = daemon.poll(now).contains(&Action::Subscribe);
        if tried {
            daemon.handle_event(now, Err(HerdrError::Garbled));
        }
        tried
    });
    assert_eq!(attempts.collect::<Vec<u64>>(), [1, 2, 4, 8, 16, 32, 64, 124, 184, 244]);
}

fn with_five_gs_panes() -> Sim {
    let mut sim = Sim::new();
    for _ in 0..5 {
        let key = sim.herdr.add_pane("w1", "/home/user/project");
        let launcher = json!({ "pid": key, "name": "node", "argv": ["node", "../gs/bin/shell.mjs"], "cwd": "/home/user/project" });
        sim.herdr.pane_mut(key).processes = json!({ "foreground_processes": [launcher] });
    }
    sim.conditions.gs_root = Some("/home/user/gs".into());
    sim
}

fn claims(sim: &mut Sim) -> usize {
    sim.pass_secs(30).herdr.panes.iter().filter(|pane| pane.agent() == Some("gs")).count()
}

#[test]
fn every_gs_claim_is_released_when_the_sidebar_goes_off_however_slow_herdr_is() {
    let mut sim = with_five_gs_panes();
    assert_eq!(claims(&mut sim), 5);
    sim.fate =
        Box::new(|sent| Fate::Late(Duration::from_millis(if sent.method == "pane.list" { 1 } else { 200 })));
    sim.conditions.sidebar_on = false;
    assert_eq!(claims(&mut sim), 0);
}

#[test]
fn the_gs_label_returns_with_a_daemon_that_remembers_the_pane() {
    let mut sim = with_five_gs_panes();
    assert_eq!(claims(&mut sim), 5);
    let remembered = sim.timeline.clone();
    sim.conditions.sidebar_on = false;
    assert_eq!(claims(&mut sim), 0);
    (sim.conditions.sidebar_on, sim.timeline) = (true, remembered);
    sim.start_daemon();
    assert_eq!(claims(&mut sim), 5);
}
