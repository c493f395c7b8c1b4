//! When the user is called, with what words, and what a snooze does.

use gentle_status::agent::request::NotMarked;
use gentle_status::output::summary;
use gentle_status::output::trace::Sidebar;
use gentle_status::stored::preferences::DoneLasts;
use rig::facts::*;
use serde_json::json;

use crate::board_actions::{add, add_limited};
use crate::console::Console;
use crate::sim::Sim;

fn with_notices() -> Sim {
    let mut sim = Sim::new();
    sim.switch_notices_on();
    sim
}

/// The titles since the last call.
fn heard(sim: &mut Sim) -> String {
    sim.notices.drain(..).map(|(_, notice)| notice.title).collect::<Vec<_>>().join("; ")
}

fn counted(sim: &mut Sim) -> String {
    summary::Tally::of(summary::count(&sim.survey().agents(sim.now.wall))).line().unwrap_or_default()
}

#[test]
fn only_what_stays_unread_is_announced_and_a_finish_only_once() {
    let mut sim = with_notices();
    let [read, _] = ["read", "unread"].map(|name| add(&mut sim, name, vec![turn(), reply("stop"), settle()]));
    let answered = add(&mut sim, "answered", vec![turn(), asking(true)]);
    assert_eq!(heard(sim.pass_secs(20)), "");
    sim.tell(read, key());
    sim.tell(answered, asking(false));
    assert_eq!(heard(sim.pass_secs(10)), "unread is done");
    sim.tell_all(answered, escaped());
    assert_eq!(heard(sim.pass_secs(3600)), "");
}

#[test]
fn a_question_is_called_again_and_ever_more_seldom_until_it_is_answered() {
    let mut sim = with_notices();
    let pi = add(&mut sim, "migrate", vec![turn(), asking(true)]);
    assert_eq!(
        heard(sim.pass_secs(75 * 60)),
        "migrate has a question; migrate has waited 10m; migrate has waited 30m; migrate has waited 1h"
    );
    sim.tell(pi, asking(false));
    sim.pass_secs(1).tell(pi, asking(true));
    assert_eq!(heard(sim.pass_secs(31)), "migrate has a question");
    sim.tell(pi, asking(false));
    sim.tell_all(pi, escaped());
    assert_eq!(heard(sim.pass_secs(7200)), "");
}

#[test]
fn an_outage_is_one_notice_and_a_burst_of_different_things_is_one_too() {
    let mut sim = with_notices();
    for number in 0..6 {
        add_limited(&mut sim, &format!("p{number}"), "acme", None);
        sim.pass_secs(2);
    }
    sim.pass_secs(60);
    assert_eq!(sim.notices[0].1.body, "p0, p1, p2, p3, p4, p5");
    assert_eq!(heard(&mut sim), "6 agents failed: 429");

    add(&mut sim, "login", vec![turn(), failed_with(401), settle()]);
    add(&mut sim, "docs", vec![turn(), reply("stop"), settle()]);
    let (_, notice) = sim.pass_secs(60).notices.remove(0);
    assert_eq!(
        (notice.title.as_str(), notice.body.as_str()),
        ("login failed: 401, and 1 more", "login failed: 401\ndocs is done")
    );
    let agent = &json!(notice)["agents"][0];
    assert!(agent["cause"] == "401" && agent.get("summary").is_none(), "{agent}");
    assert_eq!(heard(&mut sim), "");
}

#[test]
fn an_interruption_and_a_silence_are_announced_and_under_done_kept_the_row_says_so() {
    let mut sim = with_notices();
    sim.conditions.preferences.done = DoneLasts::Kept;
    let [silent, killed] = ["silent", "killed"].map(|name| add(&mut sim, name, vec![turn()]));
    sim.crash(killed);
    assert_eq!(heard(sim.pass_secs(40)), "killed was interrupted");
    sim.relaunch(killed, start("killed", "startup"));
    assert_eq!(sim.pass_secs(2).pis[killed].rows.last().unwrap(), "interrupted");
    sim.dismiss(killed).unwrap();
    assert_eq!(heard(sim.pass_secs(900)), "silent has gone quiet");
    assert_eq!(sim.pis[silent].rows.last().unwrap(), "quiet");
    let trace = sim.trace(silent, Sidebar::Running);
    assert_eq!((&trace["drawn"], &trace["not_drawn_because"]), (&json!("quiet"), &json!(null)));
}

#[test]
fn nothing_rings_twice_across_a_restart_and_what_came_due_meanwhile_rings_once() {
    let mut sim = with_notices();
    add(&mut sim, "early", vec![turn(), failed_with(401), settle()]);
    assert_eq!(heard(sim.pass_secs(40)), "early failed: 401");
    sim.kill_daemon();
    add(&mut sim, "late", vec![turn(), asking(true)]);
    sim.pass_secs(60).start_daemon();
    assert_eq!(heard(sim.pass_secs(2)), "late has a question");
    sim.kill_daemon();
    sim.hand_off();
    sim.start_daemon();
    sim.kill_producer(1);
    sim.revive_producers();
    assert_eq!(heard(sim.pass_secs(120)), "");
}

#[test]
fn a_snooze_hides_a_question_until_its_time_and_the_row_stays_true() {
    let mut sim = with_notices();
    let pi = add(&mut sim, "api", vec![turn(), asking(true)]);
    sim.snooze(pi, 3600).unwrap();
    sim.kill_daemon();
    sim.start_daemon();
    assert_eq!(
        (heard(sim.pass_secs(3590)), counted(&mut sim), sim.row()),
        (String::new(), String::new(), "ask".to_owned())
    );
    assert!(!sim.agent(pi).calls());
    assert_eq!(
        (heard(sim.pass_secs(20)), counted(&mut sim)),
        ("api has a question".to_owned(), "1 ask".to_owned())
    );
    sim.snooze(pi, 60).unwrap();
    assert_eq!(heard(sim.pass_secs(70)), "api has waited 1h");
}

#[test]
fn anything_new_ends_a_snooze_and_an_agent_with_nothing_waiting_takes_none() {
    let mut sim = with_notices();
    let pi = add(&mut sim, "api", vec![turn(), failed_with(429), settle()]);
    sim.snooze(pi, 3600).unwrap();
    assert_eq!(counted(&mut sim), "");
    sim.play([turn()]);
    assert_eq!(sim.snooze(pi, 60), Err(NotMarked::Works));
    sim.play([failed_with(429), settle()]);
    assert_eq!(
        (counted(&mut sim), heard(sim.pass_secs(31))),
        ("1 failed".to_owned(), "api failed: 429".to_owned())
    );
    sim.dismiss(pi).unwrap();
    assert_eq!(sim.snooze(pi, 60), Err(NotMarked::NothingWaiting));
}

#[test]
fn the_boards_key_snoozes_moves_on_and_wakes() {
    let mut sim = Sim::new();
    for name in ["api", "web"] {
        add(&mut sim, name, vec![turn(), asking(true)]);
    }
    let mut console = Console::open(&mut sim, (80, 24));
    console.press(&mut sim, "\x0c");
    assert!(console.selected(&sim).contains("web") && console.shown(&sim).contains("1 needs you"));
    console.press(&mut sim, "\x1b[B");
    assert!(console.selected(&sim).contains("snoozed"), "{}", console.shown(&sim));
    console.press(&mut sim, "\x0c");
    assert_eq!(counted(&mut sim), "2 ask");
}

#[test]
fn a_quiet_failure_that_is_dismissed_is_not_working_to_herdr_until_the_next_run() {
    let mut sim = Sim::keeping_failures_quiet();
    sim.play([turn(), failed_with(401), settle()]);
    let status = |sim: &mut Sim| sim.pass_secs(3).pane(0).status().to_owned();
    assert_eq!(status(&mut sim), "working");
    sim.dismiss(0).unwrap();
    assert_eq!((status(&mut sim), sim.row()), ("unknown".to_owned(), "idle".to_owned()));
    assert_eq!(
        (status(sim.pass_secs(600)), sim.natives()),
        ("unknown".to_owned(), "idle working/gentle unknown".to_owned())
    );
    sim.mark_unread(0).unwrap();
    assert_eq!((status(&mut sim), sim.row()), ("working".to_owned(), "blocked".to_owned()));
    sim.dismiss(0).unwrap();
    assert_eq!(status(sim.pass_secs(3).play([turn()])), "working");
}

#[test]
fn a_notice_whose_command_fails_with_no_word_still_comes() {
    let mut sim = with_notices();
    add(&mut sim, "api", vec![turn(), asking(true)]);
    sim.is_disk_full = true;
    assert_eq!(heard(sim.pass_secs(40)), "");
    sim.is_disk_full = false;
    assert_eq!(heard(sim.pass_secs(60)), "api has a question");
}

#[test]
fn a_finish_that_comes_due_while_the_notifier_is_offline_is_announced_once_it_works() {
    let mut sim = with_notices();
    sim.is_notifier_offline = true;
    let [read, _] = ["read", "unread"].map(|name| add(&mut sim, name, vec![turn(), reply("stop"), settle()]));
    sim.pass_secs(3600).tell(read, key());
    sim.is_notifier_offline = false;
    assert_eq!(heard(sim.pass_secs(3600)), "unread is done");
}

#[test]
fn a_question_does_not_ring_while_the_user_types_its_answer() {
    let mut sim = with_notices();
    add(&mut sim, "api", vec![turn(), agents_dialog()]);
    for _ in 0..12 {
        sim.pass_secs(10).tell(0, key());
    }
    assert_eq!(heard(sim.pass_secs(25)), "");
    assert_eq!(heard(sim.pass_secs(10)), "api has a question");
}

#[test]
fn a_reminder_comes_as_usual_after_the_clock_is_set_back() {
    let mut sim = with_notices();
    add(&mut sim, "api", vec![turn(), asking(true)]);
    assert_eq!(heard(sim.pass_secs(60)), "api has a question");
    sim.step_clock(-3_600_000);
    assert_eq!(heard(sim.pass_secs(500)), "");
    assert_eq!(heard(sim.pass_secs(120)), "api has waited 10m");
}
