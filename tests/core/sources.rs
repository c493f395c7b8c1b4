//! Delegates and jobs of extensions other than Gentle Shell.

use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;

fn scout(status: &str) -> Value {
    delegates("x", &[task("1", "scout", status)])
}

#[test]
fn a_background_delegate_keeps_herdr_working_and_ends_in_one_done() {
    let mut sim = Sim::after([turn(), scout("running"), settle()]);
    sim.pass_secs(8).play([vec![delegates("x", &[])], woken(), vec![settle()]].concat());
    assert_eq!(sim.rows(), "idle, gentle, scout, gentle, done");
    assert_eq!(sim.natives(), "idle working/gentle working/scout working/gentle idle");
    assert_eq!(sim.phone(), "Finished");
}

#[test]
fn a_delegate_that_the_principal_waits_for_takes_the_row_and_a_queued_one_only_holds_the_finish() {
    let blocking = delegates("x", &[with(task("1", "scout", "running"), json!({ "mode": "task" }))]);
    assert_eq!(Sim::after([turn(), blocking]).row(), "scout");
    assert_eq!(Sim::after([turn(), scout("queued"), settle()]).pass_secs(60).row(), "gentle");
}

#[test]
fn each_source_ends_only_its_own_delegates_even_where_their_ids_are_the_same() {
    let gentle = tasks("s", &[task("1", WORKER, "running")]);
    let other = delegates("y", &[task("1", "Explore", "running")]);
    let mut sim = Sim::after([turn(), scout("running"), gentle, other, settle()]);
    sim.play([tasks("s", &[]), scout("completed"), delegates("y", &[])]).pass_secs(1);
    assert_eq!(sim.rows(), "idle, gentle, scout (3), scout (2), explorer, done");
}

#[test]
fn a_delegate_that_is_resumed_under_its_old_id_shows_again() {
    assert_eq!(Sim::after([scout("running"), scout("failed"), scout("running")]).row(), "scout");
}

#[test]
fn a_delegate_outlives_a_prompt_only_if_its_source_still_lists_it() {
    for (answers, word) in [(vec![scout("running")], "scout"), (Vec::new(), "done")] {
        let mut sim = Sim::after([turn(), scout("running"), settle()]);
        sim.pis[0].lists = answers;
        assert_eq!(sim.play(prompt()).play([settle()]).pass_secs(4).row(), word);
    }
}

#[test]
fn a_delegate_of_which_nothing_is_ever_heard_again_is_forgotten_after_three_hours() {
    let mut sim = Sim::after([vec![turn(), message("t", WORKER, "running")], escaped()].concat());
    assert_eq!(sim.pass_secs(3 * 3600 - 10).row(), "worker");
    assert_eq!(sim.pass_secs(20).row(), "idle");
}

#[test]
fn a_delegate_that_survives_a_reload_never_blinks_and_its_finish_is_still_owed() {
    let mut sim = Sim::after([turn(), scout("running"), settle()]);
    sim.switch(0, start("s", "reload"));
    sim.pass_ms(400).play([scout("running"), scout("completed")]).pass_secs(1);
    assert_eq!(sim.rows(), "idle, gentle, scout, done");
    assert_eq!((sim.natives().matches("idle").count(), sim.phone().as_str()), (2, "Finished"));

    let mut sim = Sim::after([turn(), scout("running"), settle()]);
    sim.switch(0, start("s", "reload"));
    assert_eq!(sim.pass_secs(2).rows(), "idle, gentle, scout, idle");
}

#[test]
fn busy_holds_a_finish_until_its_last_release_or_the_next_prompt() {
    let mut sim = Sim::after([turn(), busy(true), busy(true), settle(), busy(false)]);
    assert_eq!(sim.pass_secs(600).row(), "gentle");
    assert_eq!(sim.play([busy(false)]).pass_secs(1).rows(), "idle, gentle, done");

    let mut sim = Sim::after([busy(false), turn(), busy(true), settle()]);
    assert_eq!(sim.pass_secs(5).play([woken(), vec![settle()]].concat()).pass_secs(5).row(), "gentle");
    assert_eq!(sim.play(prompt()).play([settle()]).row(), "done");
    assert_eq!(Sim::after([vec![turn(), busy(true)], escaped()].concat()).row(), "idle");
}

#[test]
fn a_job_from_an_earlier_turn_hides_no_later_finish() {
    let mut sim = Sim::after([turn(), jobs("s", 1), settle()]);
    for _ in 0..2 {
        sim.pass_secs(5).play(prompt()).play([jobs("s", 1), settle()]);
        assert_eq!(sim.row(), "done");
    }
    assert_eq!(sim.play(prompt()).play([jobs("s", 2), settle()]).pass_secs(5).row(), "gentle");
    assert_eq!(sim.play([jobs("s", 1)]).pass_secs(1).phone(), "Finished Finished Finished");
}

#[test]
fn a_job_still_holds_the_finish_of_its_turn_after_a_wake_up() {
    for waking in [woken(), vec![turn()]] {
        let mut sim = Sim::after([turn(), jobs("s", 2), settle(), jobs("s", 1)]);
        assert_eq!(sim.play(waking).play([settle()]).pass_secs(60).rows(), "idle, gentle");
    }
}
