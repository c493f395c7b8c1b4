//! What waits for the user, and what takes it out of the inbox.

use gentle_status::agent::Agent;
use gentle_status::agent::request::NotMarked;
use gentle_status::output::log;
use gentle_status::output::trace::Sidebar;
use gentle_status::stored::preferences::DoneLasts;
use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;

fn agent(sim: &mut Sim) -> Option<Agent> {
    sim.survey().agents(sim.now.wall).into_iter().next()
}

/// The first agent's state and need, as the board's JSON has them.
fn board(sim: &mut Sim) -> String {
    let Some(agent) = agent(sim) else { return String::new() };
    format!("{} {}", json!(agent.state).as_str().unwrap(), json!(agent.need()).as_str().unwrap_or("-"))
}

fn dismiss(sim: &mut Sim) {
    sim.dismiss(0).unwrap();
}

fn mark_unread(sim: &mut Sim) {
    sim.mark_unread(0).unwrap();
}

fn focus_pi(sim: &mut Sim) {
    sim.ask_about(0, "pane.focus", json!({}));
}

/// The daemon goes with the server, and the pane is a shell until its Pi is resumed.
fn stop_herdr(sim: &mut Sim) {
    sim.kill_daemon();
    sim.crash(0);
    sim.hand_off();
    sim.start_daemon();
}

fn resume(sim: &mut Sim) {
    sim.relaunch(0, start("s", "startup"));
    sim.pass_secs(2);
}

fn failure() -> Vec<Value> {
    vec![turn(), reply("error"), settle()]
}

fn keeping_done() -> Sim {
    let mut sim = Sim::open();
    sim.conditions.preferences.done = DoneLasts::Kept;
    sim.start_daemon();
    sim
}

#[test]
fn a_finish_in_the_selected_pane_leaves_the_row_but_waits_for_a_key() {
    let mut sim = Sim::open();
    focus_pi(&mut sim);
    sim.play([bare("key"), turn(), settle()]).pass_secs(10);
    assert_eq!((sim.row().as_str(), board(&mut sim).as_str()), ("idle", "done finish"));
    assert_eq!(board(sim.pass_secs(3600)), "done finish");

    let trace = sim.trace(0, Sidebar::Running);
    assert_eq!((&trace["display"], &trace["board"]), (&json!("idle"), &json!("done")));
    assert!(trace["board_differs_because"].as_str().unwrap().contains("press a key"));

    assert_eq!(board(sim.play([bare("key")])), "idle -");
}

#[test]
fn moving_the_focus_onto_a_finish_reads_it_only_if_the_focus_stays() {
    let mut sim = Sim::after([turn(), settle()]);
    sim.pass_secs(3600);
    focus_pi(&mut sim);
    sim.pass_secs(3).focus_shell();
    focus_pi(sim.pass_secs(1));
    assert_eq!(board(sim.pass_secs(4)), "done finish");
    assert_eq!(board(sim.pass_secs(2)), "idle -");
}

#[test]
fn a_kept_done_stays_on_the_row_for_as_long_as_it_is_unread() {
    let mut sim = keeping_done();
    focus_pi(&mut sim);
    sim.play([turn(), settle()]).pass_secs(3600);
    assert!(sim.rows().ends_with("gentle, done"), "{}", sim.rows());
    sim.take_calls(true);
    assert!(sim.pass_secs(60).take_calls(true).len() <= 12);

    stop_herdr(&mut sim);
    resume(&mut sim);
    assert_eq!(sim.pass_secs(10).row(), "done");
    assert_eq!(sim.play([bare("key")]).row(), "idle");
    mark_unread(&mut sim);
    assert_eq!(sim.pass_ms(300).row(), "done");
    assert_eq!(sim.pass_secs(60).row(), "done");
}

#[test]
fn a_dismissed_failure_leaves_the_row_at_once_and_the_next_one_shows() {
    let mut sim = Sim::after(failure());
    focus_pi(&mut sim);
    assert_eq!(board(sim.play([bare("key")]).pass_secs(60)), "error failure");
    dismiss(&mut sim);
    assert_eq!((sim.pass_ms(10).row().as_str(), board(&mut sim).as_str()), ("idle", "idle -"));

    sim.pass_secs(1).start_daemon();
    sim.hand_off();
    assert_eq!((sim.pass_secs(60).row().as_str(), board(&mut sim).as_str()), ("idle", "idle -"));
    mark_unread(&mut sim);
    assert_eq!(sim.pass_ms(10).row(), "blocked");
    dismiss(&mut sim);
    assert_eq!((sim.play(failure()).row().as_str(), board(&mut sim).as_str()), ("blocked", "error failure"));
}

/// With the clock set back and its earlier time lost, Herdr takes none of the next Pi's states.
fn after_a_pi_was_killed_at_a_question(facts: Vec<Value>) -> Sim {
    let mut sim = Sim::open();
    sim.tell(0, asking(true));
    sim.pass_secs(2).kill_producer(0);
    sim.step_clock(-3_600_000);
    sim.clock_lead = None;
    sim.relaunch_unseen(0, start("s", "startup"));
    for fact in facts {
        sim.pass_secs(1).tell(0, fact);
    }
    assert_eq!(sim.pane(0).status(), "blocked");
    sim
}

#[test]
fn a_dismissed_failure_does_not_uncover_the_question_of_a_pi_that_was_killed() {
    let mut sim = after_a_pi_was_killed_at_a_question(failure());
    assert_eq!(board(sim.pass_secs(1)), "error failure");
    dismiss(&mut sim);
    assert_eq!(board(sim.pass_secs(1)), "idle -");
}

#[test]
fn done_goes_once_it_is_seen_though_herdr_still_holds_the_question_of_a_pi_that_was_killed() {
    let mut sim = after_a_pi_was_killed_at_a_question(vec![turn(), settle()]);
    assert_eq!(sim.pass_secs(2).row(), "done");
    sim.ask_about(0, "pane.focus", json!({}));
    assert_eq!(sim.pass_secs(10).row(), "idle");
}

#[test]
fn a_second_failure_while_the_daemon_is_down_is_not_taken_for_the_dismissed_one() {
    let mut sim = Sim::after(failure());
    dismiss(&mut sim);
    sim.pass_secs(1).kill_daemon();
    assert_eq!(board(sim.play(failure())), "error failure");
    sim.start_daemon();
    assert_eq!((sim.pass_secs(1).row().as_str(), board(&mut sim).as_str()), ("blocked", "error failure"));
    dismiss(&mut sim);
    assert_eq!(board(sim.pass_secs(60)), "idle -");
}

#[test]
fn what_is_unread_comes_back_after_a_compaction_or_a_question_that_nobody_was_there_for() {
    let compaction = [json!({ "type": "compact_start", "reason": "manual" }), bare("compact_end")];
    for [begin, end] in [compaction, [asking(true), asking(false)]] {
        let mut finished = Sim::after([turn(), settle()]);
        let mut interrupted = Sim::after([turn()]);
        let mut failed = Sim::after(failure());
        for sim in [&mut interrupted, &mut failed] {
            stop_herdr(sim);
            resume(sim);
        }
        for sim in [finished.pass_secs(1), &mut interrupted, &mut failed] {
            let unread = board(sim.pass_secs(10));
            assert_ne!(board(sim.play([begin.clone()]).pass_secs(30)), unread);
            assert_eq!(board(sim.play([end.clone()]).pass_secs(10)), unread);
            assert_eq!(board(sim.play([vec![turn()], escaped()].concat()).pass_secs(10)), "idle -");
        }
    }
}

#[test]
fn the_key_that_answers_a_question_also_reads_the_finish_before_it() {
    let mut sim = Sim::after([turn(), settle(), asking(true), bare("key"), asking(false)]);
    assert_eq!(board(&mut sim), "idle -");
}

#[test]
fn a_question_cannot_be_dismissed_nor_work_marked() {
    let mut sim = Sim::after([turn()]);
    assert_eq!(sim.mark_unread(0), Err(NotMarked::Works));
    assert_eq!(sim.play([asking(true)]).dismiss(0), Err(NotMarked::Asks));
}

#[test]
fn a_failure_that_no_daemon_has_seen_can_be_dismissed() {
    let mut sim = Sim::after([turn()]);
    sim.kill_daemon();
    dismiss(sim.play(failure()));
    assert_eq!(board(&mut sim), "idle -");
    sim.pass_secs(5).start_daemon();
    assert_eq!((sim.pass_secs(1).row().as_str(), board(&mut sim).as_str()), ("idle", "idle -"));
}

#[test]
fn a_restart_of_herdr_loses_nothing_whether_or_not_pi_is_resumed() {
    let cases = [
        (vec![turn(), settle()], "done finish"),
        (failure(), "error failure"),
        (vec![turn()], "interrupted failure"),
        (vec![turn(), asking(true)], "interrupted failure"),
    ];
    for (facts, expected) in cases {
        for away_secs in [0, 60] {
            let mut sim = Sim::after(facts.clone());
            stop_herdr(sim.pass_secs(1));
            if away_secs > 0 {
                assert_eq!(board(sim.pass_secs(away_secs)), expected);
            }
            resume(&mut sim);
            let row = if expected == "error failure" { "blocked" } else { "idle" };
            assert_eq!((sim.row().as_str(), board(&mut sim).as_str()), (row, expected));
            assert_eq!(board(sim.pass_secs(3600)), expected);
            assert_eq!(sim.interruptions_recorded, 0);
            assert_eq!(board(sim.play([vec![turn()], escaped()].concat())), "idle -");
        }
    }
}

fn move_pane(sim: &mut Sim) {
    let workspace = sim.herdr.add_workspace("elsewhere");
    sim.ask_about(0, "pane.move", json!({ "destination": { "workspace_id": workspace } }));
}

/// Its Pi is idle, and has not reported from the pane's present terminal.
fn interrupted_before_a_handoff() -> Sim {
    let mut sim = Sim::after([turn()]);
    stop_herdr(sim.pass_secs(1));
    resume(&mut sim);
    sim.pass_secs(120).hand_off();
    assert_eq!(board(sim.pass_secs(25)), "interrupted failure");
    sim
}

#[test]
fn what_waits_follows_a_pane_that_moves_after_a_handoff() {
    let mut sim = interrupted_before_a_handoff();
    move_pane(&mut sim);
    assert_eq!(board(sim.pass_ms(500)), "interrupted failure");
}

#[test]
fn what_waited_stays_gone_after_a_move_and_a_run_that_began_with_no_daemon() {
    let mut sim = interrupted_before_a_handoff();
    sim.kill_daemon();
    move_pane(&mut sim);
    sim.play([turn()]).pass_secs(1).start_daemon();
    assert_eq!(board(sim.pass_secs(10).play(escaped()).pass_secs(10)), "idle -");
}

#[test]
fn a_failure_stays_gone_when_the_next_run_asks_at_once_in_a_pane_that_is_short_of_tokens() {
    let mut sim = Sim::new();
    sim.add_pi(start("s", "startup"));
    for number in 0..24 {
        let tokens = json!({ format!("theirs{number}"): "theirs" });
        sim.ask_about(0, "pane.report_metadata", json!({ "source": "other", "tokens": tokens }));
    }
    sim.pass_secs(2).play(failure()).pass_secs(5).kill_daemon();
    sim.play([turn(), asking(true)]).start_daemon();
    assert_eq!(sim.pass_secs(5).row(), "ask");
    sim.tell(0, asking(false));
    sim.tell_all(0, escaped());
    assert_eq!(sim.pass_secs(5).row(), "idle");
}

#[test]
fn a_failure_stays_gone_when_the_next_run_is_stopped_before_a_daemon_has_seen_it() {
    let mut sim = Sim::after(failure());
    sim.pass_secs(1).kill_daemon();
    sim.play([turn()]).set_stopped(0, true);
    sim.start_daemon();
    sim.pass_secs(5).kill_daemon();
    sim.set_stopped(0, false);
    sim.pass_secs(1).play(escaped()).start_daemon();
    assert_eq!(sim.pass_secs(5).row(), "idle");
}

fn a_failure_and_then_an_aborted_run_with_no_daemon() -> Sim {
    let mut sim = Sim::after(failure());
    focus_pi(&mut sim);
    sim.pass_secs(1).kill_daemon();
    sim.play([vec![turn()], escaped()].concat()).pass_secs(120);
    sim
}

#[test]
fn a_failure_stays_gone_when_the_daemon_returns_long_after_the_next_run() {
    let mut sim = a_failure_and_then_an_aborted_run_with_no_daemon();
    assert_eq!(board(&mut sim), "idle -");
    sim.start_daemon();
    assert_eq!(sim.pass_secs(5).row(), "idle");
}

#[test]
fn a_failure_stays_gone_when_herdr_hands_off_after_a_run_that_no_daemon_saw() {
    let mut sim = a_failure_and_then_an_aborted_run_with_no_daemon();
    sim.hand_off();
    sim.revive_daemon();
    assert_eq!(sim.pass_secs(30).row(), "idle");
}

#[test]
fn a_failure_keeps_its_cause_and_its_name_when_its_pi_has_gone() {
    let mut sim = Sim::after([turn(), reply("length"), settle()]);
    sim.tell(0, json!({ "type": "name", "name": "login" }));
    stop_herdr(sim.pass_secs(3));
    sim.pis[0].detail = None;
    let agent = agent(sim.pass_secs(10)).unwrap();
    assert_eq!((agent.shown_name(), agent.cause().unwrap().to_string().as_str()), ("login", "cut off"));
}

#[test]
fn a_handoff_and_a_stop_interrupt_nothing() {
    let mut sim = Sim::after([turn()]);
    sim.hand_off();
    sim.pass_secs(20).set_stopped(0, true);
    sim.pass_secs(200).set_stopped(0, false);
    assert_eq!(board(sim.pass_secs(5).play(escaped())), "idle -");
    assert_eq!(sim.log_of(0), ["working", "idle"]);
}

#[test]
fn a_crash_waits_until_the_session_runs_again_or_is_dismissed() {
    let mut sim = Sim::after([turn()]);
    sim.crash(0);
    assert_eq!(board(sim.pass_secs(2)), "interrupted failure");
    resume(&mut sim);
    assert_eq!(board(&mut sim), "interrupted failure");

    sim.play([turn()]).crash(0);
    dismiss(sim.pass_secs(2));
    assert_eq!(board(sim.pass_secs(120)), "");
}

#[test]
fn a_pi_that_quits_or_begins_another_session_leaves_nothing_pinned() {
    for facts in [vec![turn()], vec![turn(), settle()], failure()] {
        let mut sim = Sim::after(facts.clone());
        sim.play([shutdown("quit")]);
        sim.herdr.detect(sim.pis[0].key, None);
        assert_eq!(board(sim.pass_secs(1)), "");

        let mut sim = Sim::after(facts);
        sim.switch(0, start("other", "new"));
        assert!(agent(sim.pass_secs(2)).unwrap().need().is_none());
    }
}

#[test]
fn a_step_of_the_clock_does_not_bring_a_read_finish_back() {
    let mut sim = Sim::after([turn(), settle()]);
    dismiss(&mut sim);
    sim.pass_secs(1).step_clock(60_000);
    assert_eq!(board(sim.pass_secs(60)), "done -");
}

#[test]
fn the_log_lists_each_change_once_and_says_what_still_waits() {
    let mut sim =
        Sim::after([vec![turn(), asking(true), asking(false), settle(), turn()], escaped()].concat());
    sim.play([turn(), reply("length"), settle()]).pass_secs(60).start_daemon();
    let rows: Vec<log::Row> = serde_json::from_value(sim.pass_secs(60).log(|_| ()).into()).unwrap();
    let table = log::table(&rows, sim.now.wall);
    let what: Vec<&str> = table.iter().map(|line| line.rsplit("  ").next().unwrap()).collect();
    assert_eq!(
        what.join(", "),
        "WHAT, began work, asked, began work, finished, began work, stopped, began work, failed: cut off (waiting for you)"
    );
}

#[test]
fn the_log_does_not_lay_a_crash_on_the_next_session_in_that_pane() {
    let named = |name| json!({ "type": "name", "name": name });
    let mut sim = Sim::after([named("login"), turn()]);
    sim.pass_secs(2).crash(0);
    sim.pass_secs(2).relaunch(0, start("other", "startup"));
    sim.play([named("docs"), turn()]).pass_secs(2);
    let lines = sim.log(|_| ()).into_iter().map(|line| json!([line["name"], line["display"]]));
    assert_eq!(
        lines.collect::<Value>(),
        json!([["login", "working"], ["login", "interrupted"], ["docs", "working"]])
    );
}

#[test]
fn a_busy_script_pushes_no_other_agent_out_of_the_log() {
    let mut sim = Sim::open();
    let other = crate::attention::add(&mut sim, "other", failure());
    for _ in 0..500 {
        sim.tell_all(0, [prompt(), vec![settle()]].concat());
        sim.pass_ms(10);
    }
    let lines = sim.log(|log| log.keep_last_and_each_agents(40));
    assert_eq!(
        (lines.len(), &lines[0]["pane_id"], &lines[0]["waiting"]),
        (41, &json!(sim.pane(other).id), &json!(true))
    );
    assert!((200..300).contains(&sim.log_of(0).len()));
    assert_eq!(board(&mut sim), "error failure");
}

#[test]
fn a_key_after_unread_reads_the_finish_however_soon_it_comes() {
    let mut sim = Sim::after([turn(), settle(), key()]);
    mark_unread(&mut sim);
    assert_eq!(board(&mut sim), "done finish");
    sim.tell(0, key());
    assert_eq!(board(sim.pass_ms(1)), "done -");
}

#[test]
fn a_pi_that_is_killed_after_its_run_has_failed_keeps_that_failure() {
    for has_record in [true, false] {
        let mut sim = Sim::open();
        sim.is_disk_full = !has_record;
        sim.records.retain(|_| has_record);
        sim.play(failure()).crash(0);
        assert_eq!(board(sim.pass_secs(2)), "error failure");
    }
}

#[test]
fn an_abort_by_an_extension_is_no_failure_after_a_whole_answer_or_if_the_work_goes_on() {
    let told = || aborted_with_no_key().remove(0);
    assert_eq!(
        board(Sim::after([turn(), reply("stop"), told(), settled_as_aborted()]).pass_secs(2)),
        "done finish"
    );
    let mut sim =
        Sim::after([turn(), told(), reply("aborted"), settled_as_aborted(), turn(), reply("stop"), settle()]);
    assert_eq!(
        (sim.rows().as_str(), sim.log_of(0)),
        ("idle, gentle, done", vec!["working".to_owned(), "done".to_owned()])
    );
}

#[test]
fn a_failure_from_before_an_upgrade_outlasts_the_reload() {
    let mut sim = Sim::new();
    let predecessor = crate::fixture("released/d9a238c/failed-checkpoint.txt");
    sim.add_pi(with(start("s", "reload"), json!({ "predecessor": predecessor })));
    assert_eq!(board(sim.pass_secs(2)), "error failure");
    stop_herdr(&mut sim);
    resume(&mut sim);
    assert_eq!((sim.row().as_str(), sim.agent(0).cause().unwrap().to_string().as_str()), ("blocked", "401"));
}

#[test]
fn what_a_dead_pi_left_follows_its_pane_and_goes_when_that_closes() {
    let mut sim = Sim::after([turn()]);
    sim.crash(0);
    move_pane(sim.pass_secs(2));
    sim.pass_secs(2).hand_off();
    assert_eq!(board(sim.pass_secs(20)), "interrupted failure");

    // After a restart, Herdr gives a closed pane's id to a new one.
    let closed = sim.pane(0).id.clone();
    let key = sim.add_pane();
    sim.herdr.remove(std::mem::replace(&mut sim.pis[0].key, key), "pane.closed");
    sim.pass_secs(20).herdr.pane_mut(key).id = closed;
    assert_eq!(board(sim.pass_secs(20)), "");
}

#[test]
fn another_kind_of_agent_can_be_dismissed_until_its_state_changes() {
    let mut sim = Sim::open();
    sim.play([shutdown("quit")]).crash(0);
    let report = |sim: &mut Sim, state| {
        sim.ask_about(
            0,
            "pane.report_agent",
            json!({ "source": "theirs", "agent": "opencode", "state": state }),
        );
        board(sim.pass_secs(1))
    };
    for (state, waiting) in
        [("blocked", "ask question"), ("idle", "done finish"), ("blocked", "ask question")]
    {
        assert_eq!(report(&mut sim, "working"), "working -");
        assert_eq!(report(&mut sim, state), waiting);
        dismiss(&mut sim);
        assert_eq!(board(sim.pass_secs(30)), "idle -");
    }
}

#[test]
fn a_step_of_the_clock_changes_no_age() {
    let mut sim = Sim::after([turn(), settle()]);
    sim.pass_secs(3600).kill_daemon();
    sim.step_clock(-7_200_000);
    assert_eq!(sim.agent(0).age_text(sim.now.wall), "1h");
}

#[test]
fn the_log_says_that_a_run_stopped_when_the_user_closed_its_pane() {
    let mut sim = Sim::after([turn()]);
    sim.end_input(0);
    let key = sim.pis.pop().unwrap().key;
    sim.herdr.panes.retain(|pane| pane.key != key);
    sim.records.iter_mut().for_each(|stored| stored.forget_holder());
    let states: Value = sim.log(|_| ()).into_iter().map(|line| line["display"].clone()).collect();
    assert_eq!(states, json!(["working", "idle"]));
}

#[test]
fn a_finish_that_herdr_lands_on_when_another_pane_closes_stays_unread() {
    for (closes, left) in [(true, "done finish"), (false, "idle -")] {
        let mut sim = Sim::after([turn(), settle()]);
        let other = sim.add_pane();
        let other = json!({ "pane_id": sim.herdr.pane(other).id });
        sim.herdr.answer("pane.focus", &other, 0).unwrap();
        sim.pass_secs(10);
        if closes {
            sim.herdr.answer("pane.close", &other, 0).unwrap();
        }
        focus_pi(&mut sim);
        assert_eq!(board(sim.pass_secs(30)), left);
    }
}

#[test]
fn an_extensions_abort_just_after_an_arrow_key_is_a_failure() {
    let abort =
        json!({ "type": "abort", "timing": { "key_ms": 100, "stop_key_ms": 5001, "prompt_ms": 5000 } });
    let mut sim = Sim::after([turn(), key(), abort, reply("aborted"), settled_as_aborted()]);
    assert_eq!(json!(sim.pass_secs(5).survey().agents(sim.now.wall)[0].cause()), "stopped");
}
