//! The principal's own run: its tokens, its native state, its finish.

use std::time::Duration;

use gentle_status::token::SessionHash;
use gentle_status::wire::moshi::Message;
use rig::facts::*;
use serde_json::json;

use crate::sim::{Fate, Sim};

fn finish_expiry(sim: &Sim) -> u64 {
    sim.pane(0).token("gentle_done_v1").unwrap().rsplit(':').next().unwrap().parse().unwrap()
}

/// Spoils the first request whose parameters hold `text`.
fn spoil_first(sim: &mut Sim, text: &'static str, fate: Fate) {
    let mut fate = Some(fate);
    sim.fate = Box::new(move |sent| {
        fate.take_if(|_| sent.params.to_string().contains(text)).unwrap_or(Fate::Arrives)
    });
}

#[test]
fn a_new_session_binds_says_idle_once_and_falls_silent() {
    let mut sim = Sim::open();
    assert_eq!((sim.tokens().as_str(), sim.natives().as_str(), sim.rows().as_str()), ("n=0", "idle", "idle"));
    let natives: Vec<_> =
        sim.take_calls(false).into_iter().filter(|method| method.starts_with("pane.report_agent")).collect();
    assert_eq!(natives, ["pane.report_agent_session", "pane.report_agent"]);
    assert_eq!(sim.pass_secs(3600).take_calls(false), [""; 0]);
    assert_eq!(sim.rows(), "idle");
}

#[test]
fn a_state_waits_for_a_binding_that_is_answered_late() {
    let mut sim = Sim::new();
    spoil_first(&mut sim, "startup", Fate::Late(Duration::from_millis(300)));
    sim.add_pi(start("s", "startup"));
    sim.tell(0, turn());
    assert_eq!(sim.pass_ms(290).natives(), "");
    assert_eq!((sim.pass_ms(300).natives().as_str(), sim.row().as_str()), ("working/gentle", "gentle"));
}

#[test]
fn herdrs_own_state_follows_the_word_closely_and_does_not_wait_for_lost_tokens() {
    let mut sim = Sim::open();
    sim.tell(0, turn());
    assert_eq!((sim.pass_ms(3).row().as_str(), sim.pane(0).status()), ("gentle", "idle"));
    assert_eq!(sim.pass_ms(27).pane(0).status(), "working");

    sim.pass_secs(1).play(escaped());
    spoil_first(&mut sim, "gentle_principal_v1", Fate::Lost);
    sim.tell(0, turn());
    assert_eq!(sim.pass_ms(30).pane(0).status(), "working");
}

#[test]
fn a_turn_reads_gentle_then_done_for_fifteen_minutes_with_one_alert() {
    let mut sim = Sim::after([turn()]);
    assert_eq!(sim.tokens(), "n=0 root principal");
    let settled_at = sim.now.wall.0;
    sim.play([settle(), settle()]).pass_secs(898);
    assert_eq!((sim.tokens().as_str(), finish_expiry(&sim)), ("n=0 done", settled_at + 900_000));
    assert_eq!(
        (sim.pass_secs(2).rows().as_str(), sim.tokens().as_str()),
        ("idle, gentle, done, idle", "n=0")
    );
    assert_eq!((sim.natives().as_str(), sim.phone().as_str()), ("idle working/gentle idle", "Finished"));
    assert_eq!(
        sim.take_calls(false).iter().filter(|method| **method == "pane.report_agent_session").count(),
        2
    );
    sim.pass_secs(2).take_calls(false);
    assert_eq!(sim.pass_secs(600).take_calls(false), [""; 0]);
}

#[test]
fn the_next_turn_takes_the_finish_away_and_earns_a_new_one() {
    let mut sim = Sim::after([turn(), settle()]);
    let first = finish_expiry(&sim);
    assert_eq!(sim.play([turn()]).tokens(), "n=0 root principal");
    assert!(finish_expiry(sim.play([settle()])) > first);
    assert_eq!(sim.phone(), "Finished Finished");
}

#[test]
fn a_settle_while_pi_is_busy_is_ignored_and_an_abort_is_no_finish() {
    let mut sim = Sim::after([turn(), with(settle(), json!({ "host": { "idle": false } }))]);
    assert_eq!(sim.row(), "gentle");
    assert_eq!(sim.play([reply("aborted"), settled_as_aborted()]).pass_secs(5).rows(), "idle, gentle, idle");
    assert_eq!(sim.phone(), "");
}

#[test]
fn a_run_that_pi_drops_with_no_word_is_a_failure_after_two_idle_readings() {
    let mut sim = Sim::after([turn()]);
    assert_eq!(sim.pass_secs(600).row(), "gentle");
    sim.pis[0].idle = Some(true);
    assert_eq!(sim.pass_secs(15).row(), "gentle");
    assert_eq!(
        (sim.pass_secs(15).rows().as_str(), sim.natives().as_str()),
        ("idle, gentle, blocked", "idle working/gentle idle")
    );
    assert_eq!(sim.agent(0).cause().unwrap().to_string(), "stopped");
    assert_eq!(sim.phone(), "Failed");
}

#[test]
fn a_pi_that_does_not_say_if_it_is_idle_gets_no_native_state_before_its_first_turn() {
    let mut sim = Sim::new();
    sim.add_pi(with(start("s", "startup"), json!({ "host": {} })));
    assert_eq!(sim.pass_secs(60).natives(), "");
    assert_eq!(sim.play([turn()]).pass_secs(300).natives(), "working/gentle");
}

#[test]
fn a_settle_during_an_unanswered_report_still_ends_in_idle_once() {
    let mut sim = Sim::open();
    spoil_first(&mut sim, "gentle_principal_v1", Fate::Lost);
    sim.play([turn(), settle()]);
    assert_eq!(sim.natives(), "idle working/gentle idle");
    assert_eq!(
        (sim.pass_secs(3).row().as_str(), sim.natives().as_str()),
        ("done", "idle working/gentle idle")
    );
}

#[test]
fn a_lost_working_and_a_lost_idle_are_repaired_with_no_further_event() {
    for fate in [Fate::Ignored, Fate::Lost] {
        let mut sim = Sim::open();
        for (facts, state) in [(prompt(), "working"), (escaped(), "idle")] {
            spoil_first(&mut sim, state, fate);
            assert_eq!(sim.play(facts).pass_secs(3).pane(0).status().replace("done", "idle"), state);
        }
    }
}

#[test]
fn a_pane_frozen_by_a_lost_announcement_or_by_a_state_with_no_session_thaws() {
    let mut sim = Sim::after([turn()]);
    spoil_first(&mut sim, "\"new\"", Fate::Ignored);
    sim.switch(0, start("other", "new"));
    assert_eq!(sim.play([asking(true)]).pass_secs(1).pane(0).status(), "blocked");

    sim.ask_about(
        0,
        "pane.report_agent",
        json!({ "source": "herdr:pi", "agent": "pi", "state": "idle", "seq": 1 }),
    );
    assert_eq!(
        (sim.pass_secs(16).pane(0).status().to_owned(), sim.row()),
        ("blocked".to_owned(), "ask".to_owned())
    );
}

#[test]
fn a_clock_set_back_before_a_new_session_does_not_keep_it_from_binding() {
    let mut sim = Sim::after([turn(), settle()]);
    sim.step_clock(-3_600_000);
    sim.switch(0, start("other", "new"));
    assert_eq!(sim.pass_secs(1).play([turn()]).row(), "gentle");
}

#[test]
fn herdr_takes_the_state_of_a_pi_that_follows_another_at_once_after_the_clock_was_set_back() {
    for first_step in [0, 7_200_000] {
        let mut sim = Sim::open();
        sim.step_clock(first_step);
        sim.tell(0, asking(true));
        sim.pass_secs(2).kill_producer(0);
        sim.step_clock(-3_600_000);
        sim.relaunch_unseen(0, start("s", "startup"));
        assert_eq!(sim.pass_secs(1).play([turn()]).pane(0).status(), "working");
    }
}

#[test]
fn a_clock_set_while_the_producer_is_dead_costs_neither_the_finish_nor_the_native_state() {
    for step in [-3_600_000, 3_600_000] {
        let mut sim = Sim::after([turn()]);
        sim.tell(0, settle());
        sim.pass_ms(30).kill_producer(0);
        sim.step_clock(step);
        sim.revive_producers();
        assert_eq!(sim.pass_secs(2).row(), "done");
        assert_eq!(sim.play([turn()]).pane(0).status(), "working");
    }
}

#[test]
fn a_working_that_herdr_is_slow_to_take_cannot_land_on_top_of_the_idle_after_it() {
    let mut sim = Sim::open();
    sim.switch(0, start("other", "new"));
    sim.pass_secs(20);
    spoil_first(&mut sim, "working", Fate::Late(Duration::from_secs(30)));
    assert_eq!(
        sim.play([vec![turn()], escaped()].concat()).pass_secs(28).natives(),
        "idle idle working/gentle"
    );
    assert_ne!(sim.pass_secs(2).pane(0).status(), "working");
}

#[test]
fn an_outgoing_producers_late_clear_does_not_erase_its_successors_tokens() {
    let mut sim = Sim::open();
    spoil_first(&mut sim, "\"gentle_work_v1\":null", Fate::Late(Duration::from_secs(1)));
    sim.switch(0, start("s", "reload"));
    assert_eq!(sim.play([turn()]).pass_secs(2).rows(), "idle, gentle");
    assert_eq!(sim.tokens(), "n=0 root principal");
}

#[test]
fn a_quit_clears_the_tokens_and_hears_nothing_more() {
    let mut sim = Sim::after([turn(), asking(true), shutdown("quit")]);
    assert_eq!((sim.tokens().as_str(), sim.phone().as_str()), ("", "Question Closed"));
    sim.take_calls(false);
    assert_eq!(sim.play([turn()]).pass_secs(60).take_calls(false), [""; 0]);
}

#[test]
fn a_second_start_resets_another_session_and_leaves_the_same_one_be() {
    let mut sim = Sim::after([turn(), capture("r"), start("s", "startup")]);
    assert_eq!(sim.row(), "rdd");
    sim.play(background("t", WORKER)).play([start("other", "new"), bare("ready")]);
    assert_eq!(sim.tokens(), "n=0");
    assert!(
        sim.pane(0)
            .token("gentle_work_v1")
            .unwrap()
            .starts_with(&SessionHash::of(&session_file("other")).to_string())
    );
}

#[test]
fn with_the_sidebar_off_herdr_hears_nothing_and_the_phone_still_does() {
    let mut sim = Sim::new();
    sim.conditions.sidebar_on = false;
    sim.add_pi(start("s", "startup"));
    assert_eq!(sim.play([turn(), settle(), turn()]).pass_secs(60).take_calls(false), [""; 0]);
    assert_eq!(sim.phone(), "Finished");
    sim.conditions.sidebar_on = true;
    assert_eq!(sim.pass_secs(12).row(), "gentle");
}

#[test]
fn attempts_that_pi_retries_never_show_and_a_failed_run_stays_blocked_until_the_next() {
    let sim = Sim::after([turn(), reply("error"), turn(), reply("error"), turn(), reply("stop"), settle()]);
    assert_eq!((sim.rows().as_str(), sim.phone().as_str()), ("idle, gentle, done", "Finished"));

    for (news, row) in [(end("c"), "blocked"), (reply("stop"), "blocked"), (turn(), "gentle")] {
        let mut sim = Sim::after([turn(), reply("error"), settle()]);
        assert_eq!(
            (sim.pass_secs(300).rows().as_str(), sim.pane(0).status()),
            ("idle, gentle, blocked", "done")
        );
        assert_eq!((sim.play([news]).row().as_str(), sim.phone().as_str()), (row, "Failed"));
    }
}

#[test]
fn a_failed_tool_or_delegate_leaves_an_ordinary_turn() {
    let failed = with(end("c"), json!({ "failed": true }));
    let sim = Sim::after([turn(), exec("c", "bash"), failed, message("t", WORKER, "failed"), settle()]);
    assert_eq!(sim.rows(), "idle, gentle, done");
    assert_eq!(sim.pis[0].phone[1..], [Message::Finished { task: None }]);
}

#[test]
fn a_manual_compaction_reads_gentle_leaves_the_native_state_and_is_no_finish() {
    let compact = |reason: &str| [json!({ "type": "compact_start", "reason": reason }), bare("compact_end")];
    let mut sim = Sim::after([turn()].into_iter().chain(compact("threshold")).chain([settle()]));
    assert_eq!(sim.play(compact("manual")).pass_secs(5).rows(), "idle, gentle, done, gentle, idle");
    assert_eq!((sim.natives().as_str(), sim.phone().as_str()), ("idle working/gentle idle", "Finished"));
}

#[test]
fn a_silent_job_holds_the_finish_for_twenty_minutes_and_a_forgotten_one_for_an_hour() {
    let mut sim = Sim::after([turn(), jobs("s", 1), settle(), jobs("another session", 0)]);
    assert_eq!(
        (sim.pass_secs(1200).tokens().as_str(), sim.natives().as_str()),
        ("n=0 root", "idle working/gentle")
    );
    sim.play([json!({ "type": "jobs", "session_id": "s", "jobs": [{ "status": "exited" }] })]).pass_secs(1);
    assert_eq!((sim.rows().as_str(), sim.phone().as_str()), ("idle, gentle, done", "Finished"));

    let mut sim = Sim::after([turn(), jobs("s", 1), settle()]);
    assert_eq!((sim.pass_secs(3590).row().as_str(), sim.pass_secs(15).row().as_str()), ("gentle", "done"));
}

#[test]
fn the_phone_rings_although_herdr_refuses_everything_and_herdr_is_not_hammered() {
    let mut sim = Sim::open();
    sim.fate = Box::new(|_| Fate::Refused);
    assert_eq!(sim.play([turn(), settle()]).pass_secs(1000).phone(), "Finished");
    assert!(sim.take_calls(false).len() < 150);
    sim.pass_secs(200).take_calls(false);
    assert_eq!(sim.pass_secs(3600).take_calls(false), [""; 0]);
}

#[test]
fn after_a_restart_what_was_open_is_open_and_nothing_is_announced_twice() {
    let mut sim = Sim::after(
        [turn(), edit("s", "a", 2, 0)].into_iter().chain(background("t", WORKER)).chain([asking(true)]),
    );
    for facts in [vec![], vec![asking(false), settle()], vec![message("t", WORKER, "completed")], vec![]] {
        sim.kill_producer(0);
        sim.play(facts).revive_producers();
        sim.pass_secs(2);
    }
    assert_eq!(sim.rows(), "idle, gentle, gentle · +2, ask · +2, worker · +2, done · +2");
    assert_eq!(sim.phone(), "Question Answered Finished");
}

#[test]
fn a_compaction_just_before_or_just_after_a_run_reads_gentle_and_costs_no_finish() {
    let begins = json!({ "type": "compact_start", "reason": "threshold" });
    let mut sim = Sim::after([begins.clone()]);
    assert_eq!(sim.row(), "gentle");
    let busy_settle = with(settle(), json!({ "host": { "idle": false } }));
    sim.play([bare("compact_end"), turn(), busy_settle, begins]);
    assert_eq!((sim.row().as_str(), sim.play([bare("compact_end")]).row().as_str()), ("gentle", "done"));
    assert_eq!(sim.phone(), "Finished");
}
