//! What a producer tells the board beyond the row, and the preference for announcing failures.

use std::time::Duration;

use gentle_status::stored::detail::{Detail, Work};
use gentle_status::stored::preferences::Failures;
use rig::facts::*;
use serde_json::json;

use crate::sim::Sim;

fn detail(sim: &Sim) -> &Detail {
    &sim.pis[0].detail.as_ref().unwrap().1
}

fn work(sim: &Sim) -> &Work {
    detail(sim).work_at(sim.now.wall).unwrap()
}

fn quiet_secs(sim: &Sim) -> Option<u64> {
    work(sim).alive_at.map(|at| sim.now.wall.since(at).as_secs())
}

#[test]
fn the_activity_is_the_oldest_running_tool_the_model_a_retry_or_a_job() {
    let steps = [
        (turn(), json!("model")),
        (exec("a", "bash"), json!("bash")),
        (exec("b", "read"), json!("bash")),
        (end("a"), json!("read")),
        (end("b"), json!("model")),
        (failed_with(429), json!("retry")),
        (turn(), json!("model")),
        (jobs("s", 1), json!("model")),
        (settle(), json!("job")),
        (jobs("s", 0), json!(null)),
    ];
    let mut sim = Sim::open();
    for (fact, activity) in steps {
        assert_eq!(json!(work(sim.play([fact.clone()])).activity), activity, "after {fact}");
    }
}

#[test]
fn a_hung_tool_is_quiet_though_its_pi_answers_every_probe_and_an_agent_that_asks_is_not() {
    let mut sim = Sim::after([turn(), exec("a", "bash")]);
    assert!(quiet_secs(sim.pass_secs(700)).unwrap() >= 700);
    assert!(quiet_secs(sim.play([bare("alive")])).unwrap() <= 1);
    assert_eq!(quiet_secs(sim.play([asking(true)])), None);
    assert_eq!(quiet_secs(sim.play([asking(false), end("a"), settle()])), None);
}

#[test]
fn a_delegate_is_a_sign_of_life_only_while_its_progress_changes() {
    let scout =
        |progress| delegates("x", &[with(task("1", "scout", "running"), json!({ "progress": progress }))]);
    let mut sim = Sim::after([turn(), scout(1), settle()]);
    sim.pis[0].lists = vec![scout(1)];
    assert!(quiet_secs(sim.pass_secs(700)).unwrap() >= 700);
    sim.pis[0].lists = vec![scout(2)];
    assert!(quiet_secs(sim.pass_secs(16)).unwrap() <= 16);
    let listed = &work(&sim).delegates;
    assert_eq!(json!([listed[0].role, listed[0].status]), json!(["scout", "running"]));
    assert!(sim.now.wall.since(listed[0].since).as_secs() >= 716);
}

#[test]
fn a_failure_has_its_cause_through_a_reload_and_until_the_next_run() {
    for (answer, cause) in
        [(failed_with(401), json!("401")), (reply("length"), json!("cut off")), (reply("error"), json!(null))]
    {
        let mut sim = Sim::after([turn(), answer, settle()]);
        sim.switch(0, start("s", "reload"));
        assert_eq!(json!(detail(sim.pass_secs(1)).cause), cause);
        assert_eq!(detail(sim.play([turn()])).cause, None);
    }
}

#[test]
fn a_session_at_rest_writes_nothing_and_its_file_goes_with_it() {
    let mut sim = Sim::after([turn(), settle()]);
    let writes = sim.pis[0].detail_writes;
    assert_eq!(sim.pass_secs(3600).pis[0].detail_writes, writes);
    assert!(sim.play([shutdown("quit")]).pis[0].detail.is_none());
}

#[test]
fn an_announced_failure_leaves_working_and_rings_once_and_a_quiet_one_does_neither() {
    for (failures, is_working, phone) in [(Failures::Announce, false, "Failed"), (Failures::Quiet, true, "")]
    {
        let mut sim = Sim::open();
        sim.conditions.preferences.failures = failures;
        sim.play([turn(), failed_with(503), turn(), failed_with(503), settle()]).kill_producer(0);
        sim.revive_producers();
        sim.pass_secs(1).switch(0, start("s", "reload"));
        assert_eq!(sim.pass_secs(60).row(), "blocked");
        assert_eq!((sim.pane(0).status() == "working", sim.phone().as_str()), (is_working, phone));
    }
}

#[test]
fn a_compaction_that_hangs_goes_quiet() {
    let mut sim = Sim::after([json!({ "type": "compact_start", "reason": "manual" })]);
    assert!(quiet_secs(sim.pass_secs(700)).unwrap() >= 700);
}

#[test]
fn the_tool_of_an_open_question_is_believed_only_while_its_file_is_renewed() {
    let mut sim = Sim::after([turn(), exec("a", "bash"), asking(true)]);
    assert_eq!(json!(work(sim.pass_secs(700)).activity), "bash");
    assert_eq!(detail(&sim).work_at(sim.now.wall + Duration::from_secs(61)), None);
}
