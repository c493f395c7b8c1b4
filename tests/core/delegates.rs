//! Delegates from tool results, from presence files and from the bus.

use gentle_status::token::Label;
use gentle_status::wire::fact::IdHash;
use gentle_status::wire::moshi::Message;
use gentle_status::wire::presence::Presence;
use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;

fn run(id: &str, agent: &str) -> [Value; 2] {
    [launch(id, agent), result(id, task(id, agent, "running"))]
}

fn poll(id: &str, status: &str) -> Value {
    result("poll", json!({ "id": id, "status": status }))
}

fn about(call: &str, tool: &str, task: &str) -> Value {
    with(exec(call, tool), json!({ "task_id": task }))
}

/// The tokens without the labels, which few tests are about.
fn brief(sim: &Sim) -> String {
    sim.tokens().split(" names=").next().unwrap().to_owned()
}

fn publish(sim: &mut Sim, generation: u64, tasks: &[Value]) {
    let tasks = serde_json::from_value(json!(tasks)).unwrap();
    sim.pis[0].presence = Some(Presence { publisher: IdHash::of("one"), generation, tasks });
    sim.pass_ms(800);
}

#[test]
fn blocking_launches_count_while_in_flight() {
    let mut sim = Sim::after([turn(), launch("a", EXPLORER), launch("b", EXPLORER)]);
    assert_eq!(
        (sim.tokens().as_str(), sim.row().as_str()),
        ("n=2 root principal pending=explorer roles=explorer", "explorer (2)")
    );
    assert_eq!(sim.play([with(end("a"), json!({ "failed": true }))]).row(), "explorer");
}

#[test]
fn a_launch_that_turns_out_to_be_in_the_background_never_shows_over_the_principal() {
    let mut sim = Sim::after([turn()]);
    sim.tell(0, launch("c", WORKER));
    sim.pass_ms(30).play([result("c", with(task("t", WORKER, "queued"), json!({ "mode": "background" })))]);
    assert_eq!(
        (sim.rows().as_str(), brief(&sim).as_str()),
        ("idle, gentle", "n=1 root principal roles=worker")
    );
}

#[test]
fn launches_with_no_result_hold_the_finish_until_the_last_returns_or_five_seconds_pass() {
    let unanswered = || Sim::after([turn(), launch("a", EXPLORER), launch("b", EXPLORER), settle()]);
    let mut sim = unanswered();
    assert_eq!(
        (sim.pass_secs(3).play([settle()]).tokens().as_str(), sim.pane(0).status()),
        ("n=0 root", "working")
    );
    assert_eq!((sim.pass_ms(1500).row().as_str(), sim.natives().matches("idle").count()), ("done", 2));

    let mut sim = unanswered();
    assert_eq!(
        (sim.play([end("a")]).row().as_str(), sim.play([end("b")]).row().as_str()),
        ("gentle", "done")
    );
}

#[test]
fn roles_stay_oldest_first_whatever_is_polled() {
    let mut sim = Sim::after([run("1", "jd-judge-a"), run("2", "jd-fix-agent"), run("3", WORKER)].concat());
    assert_eq!(
        brief(sim.play([poll("3", "running"), poll("1", "running"), poll("2", "queued")])),
        "n=3 root roles=judge,worker"
    );
    assert_eq!(
        sim.play([poll("1", "completed"), poll("2", "timed_out"), poll("2", "running")]).row(),
        "worker"
    );
}

#[test]
fn a_queued_or_waiting_task_is_not_counted_and_still_holds_the_finish() {
    for status in ["queued", "waiting"] {
        let mut sim =
            Sim::after([turn(), launch("c", WORKER), result("c", task("t", WORKER, status)), settle()]);
        assert_eq!((sim.pass_secs(600).tokens().as_str(), sim.row().as_str()), ("n=0 root", "gentle"));
    }
}

#[test]
fn background_delegates_keep_their_word_and_the_native_state_until_one_finish() {
    let mut sim = Sim::after(
        [turn()]
            .into_iter()
            .chain(["1", "2", "3"].map(|id| background(id, WORKER)).concat())
            .chain([settle()]),
    );
    for id in ["1", "2", "3"] {
        sim.pass_secs(15).play([message(id, WORKER, "completed")]);
    }
    assert_eq!(sim.pass_secs(1).rows(), "idle, gentle, worker (3), worker (2), worker, done");
    assert_eq!(
        (sim.natives().as_str(), sim.phone().as_str()),
        ("idle working/gentle working/worker idle", "Finished")
    );
}

#[test]
fn a_wake_up_that_follows_the_last_delegate_is_not_preceded_by_done() {
    let mut sim = Sim::after([
        message("t", WORKER, "running"),
        turn(),
        settle(),
        message("t", WORKER, "completed"),
        turn(),
    ]);
    assert_eq!(sim.play([settle()]).rows(), "idle, worker, gentle, worker, gentle, done");
}

#[test]
fn delegates_that_outlive_an_abort_show_and_their_end_is_no_finish() {
    let mut sim = Sim::after([turn()].into_iter().chain(background("t", WORKER)).chain(escaped()));
    assert_eq!(
        sim.play([message("t", WORKER, "completed")]).pass_secs(2).rows(),
        "idle, gentle, worker, idle"
    );
}

#[test]
fn a_task_that_is_announced_before_its_launch_returns_counts_once() {
    assert_eq!(
        brief(&Sim::after([launch("c", EXPLORER), message("t", EXPLORER, "running")])),
        "n=1 root pending=explorer roles=explorer"
    );
    let sim = Sim::after([launch("a", EXPLORER), launch("b", WORKER), message("t", WORKER, "running")]);
    assert_eq!(brief(&sim), "n=2 root pending=explorer roles=explorer,worker");
    assert_eq!(
        Sim::after(background("t", WORKER).into_iter().chain([launch("c", WORKER)])).row(),
        "worker (2)"
    );
    assert_eq!(
        Sim::after([launch("c", WORKER), with(launch("c", WORKER), bare("tool_call"))]).row(),
        "worker"
    );
}

#[test]
fn a_resume_takes_its_tasks_role_counts_once_and_strands_nothing() {
    let resume = about("b", "subagent_continue", "t");
    let mut sim = Sim::after(run("t", VERIFIER).into_iter().chain([launch("a", EXPLORER), resume.clone()]));
    assert_eq!(brief(&sim), "n=2 root pending=explorer roles=verify,explorer");
    assert_eq!(
        sim.play([end("a"), result("b", task("t2", VERIFIER, "completed"))]).pass_secs(1).tokens(),
        "n=0"
    );

    let after_its_end =
        |resume: &Value| brief(&Sim::after([message("t", WORKER, "completed"), resume.clone()]));
    assert_eq!(after_its_end(&resume), "n=1 root pending=worker roles=worker");
    assert_eq!(
        after_its_end(&with(resume.clone(), json!({ "agent": VERIFIER }))),
        "n=1 root pending=verify roles=verify"
    );
    assert_eq!(Sim::after([resume]).tokens(), "n=1 root");
}

#[test]
fn a_cancel_stops_the_count_although_no_message_follows_it() {
    let cancel = about("x", "subagent_cancel", "t");
    let sim = Sim::after([launch("a", EXPLORER), about("b", "subagent_continue", "t"), cancel.clone()]);
    assert_eq!(sim.tokens(), "n=1 root pending=explorer roles=explorer");

    let mut sim = Sim::after([turn()].into_iter().chain(background("t", WORKER)));
    assert!(
        sim.play([cancel.clone(), with(end("x"), json!({ "failed": true }))]).tokens().starts_with("n=1")
    );
    assert_eq!(sim.play([cancel, end("x"), settle()]).row(), "done");
}

#[test]
fn names_become_words_that_are_safe_to_show() {
    for reserved in ["gentle", "Working", "subagent", "???", ""] {
        assert_eq!(Sim::after([launch("c", reserved)]).tokens(), "n=1 root");
    }
    let long = "a-very-long-subagent-name-of-32c";
    let words = [
        ("My Scout!", "my-scout"),
        ("Code-Reviewer", "rdd"),
        ("gentle-ai-explorer", "explorer"),
        (&format!("{long}hars"), long),
    ];
    for (agent, word) in words {
        assert_eq!(Sim::after([turn(), launch("c", agent)]).row(), word);
    }
    assert_eq!(Sim::after([poll("t", "running")]).tokens(), "n=1 root");
    assert_eq!(
        Sim::after(run("t", WORKER).into_iter().chain([poll("t", "running")])).tokens(),
        "n=1 root roles=worker names=gentle-ai-worker"
    );
    let labelled = with(exec("c", "subagent_run"), json!({ "label": "fix, then\ttest\u{1b}" }));
    assert_eq!(
        Sim::after([labelled, result("c", json!({ "id": "t", "status": "running" }))]).tokens(),
        "n=1 root names=fix  then test"
    );
}

#[test]
fn long_lists_lose_whole_entries_and_the_blocking_name_stays_whole() {
    let name = |number: usize| format!("{number}-very-long-subagent-name-of-32c");
    let label = "語".repeat(64);
    let listed: Vec<Value> = (0..8)
        .rev()
        .map(|it| with(task(&it.to_string(), &name(it), "running"), json!({ "explicit_label": label })))
        .collect();
    let sim = Sim::after([turn(), tasks("s", &listed), launch("c", &name(9))]);
    assert_eq!(sim.row(), format!("{} (9)", name(9)));
    assert!(sim.tokens().ends_with(&format!("roles={},{} names={label}", name(0), name(9))));
}

#[test]
fn the_bus_is_the_authority_over_results_and_presence() {
    let both = [task("t2", EXPLORER, "queued"), task("t1", EXPLORER, "running")];
    let mut sim = Sim::after([turn(), launch("a", EXPLORER), launch("b", EXPLORER), tasks("s", &both)]);
    assert_eq!(sim.row(), "explorer");
    // The calls turn out to have made the tasks the other way round.
    sim.play([result("a", with(task("t2", EXPLORER, "queued"), json!({ "mode": "background" })))]);
    publish(&mut sim, 1, &[]);
    assert_eq!(
        brief(sim.play([tasks("another session", &[])])),
        "n=1 root principal pending=explorer roles=explorer"
    );
    assert_eq!(sim.play([tasks("s", &[]), end("b"), settle()]).row(), "done");
}

#[test]
fn a_task_ends_when_presence_stops_listing_it_or_never_does() {
    let settled = || Sim::after([turn()].into_iter().chain(run("t", WORKER)).chain([settle()]));
    for last in [vec![], vec![task("t", WORKER, "failed")]] {
        let mut sim = settled();
        publish(&mut sim, 3, &[task("t", WORKER, "running")]);
        publish(&mut sim, 2, &[]);
        assert_eq!(sim.pass_secs(5).row(), "worker");
        publish(&mut sim, 4, &last);
        assert_eq!(sim.pass_secs(1).row(), "done");
    }
    let mut sim = settled();
    publish(&mut sim, 9, &[]);
    assert_eq!((sim.tokens().starts_with("n=1"), sim.pass_secs(2).row().as_str()), (true, "done"));
    assert_eq!(settled().pass_secs(600).row(), "worker");
}

#[test]
fn a_new_task_is_not_given_up_while_no_producer_reads_presence() {
    let mut sim = Sim::after([turn(), launch("earlier", VERIFIER)]);
    publish(&mut sim, 1, &[]);
    sim.play([end("earlier")]).play(run("t", WORKER)).kill_producer(0);
    publish(&mut sim, 2, &[task("t", WORKER, "running")]);
    sim.pass_secs(5).play([settle()]).revive_producers();
    sim.pass_secs(2);
    assert_eq!((sim.row().as_str(), sim.phone().as_str()), ("worker", ""));
}

#[test]
fn lagging_presence_neither_brings_back_an_ended_task_nor_ends_a_resumed_one() {
    let mut sim = Sim::after([turn(), launch("c", WORKER)]);
    publish(&mut sim, 1, &[task("t", WORKER, "running")]);
    assert_eq!(sim.row(), "worker");
    assert_eq!(sim.play([result("c", task("t", WORKER, "completed")), settle()]).row(), "done");

    publish(&mut sim, 2, &[task("t", WORKER, "completed")]);
    sim.play([about("r", "subagent_continue", "t"), result("r", task("t", WORKER, "running"))]).pass_ms(700);
    publish(&mut sim, 3, &[task("t", WORKER, "running"), task("unheard-of", VERIFIER, "running")]);
    assert_eq!(sim.pass_secs(5).row(), "worker (2)");
}

#[test]
fn a_finish_names_only_a_task_of_its_own_turn() {
    let labelled = with(launch("c", WORKER), json!({ "label": "fix parser" }));
    let sim = Sim::after([
        turn(),
        labelled,
        result("c", task("t", WORKER, "completed")),
        settle(),
        turn(),
        settle(),
    ]);
    assert_eq!(
        sim.pis[0].phone[1..],
        [Message::Finished { task: Label::salvage("fix parser") }, Message::Finished { task: None }]
    );
}

#[test]
fn thousands_of_delegates_in_one_session_still_count_right() {
    let mut sim = Sim::after([turn()]);
    for id in (0..3000).map(|number| number.to_string()) {
        background(&id, WORKER)
            .into_iter()
            .chain([message(&id, WORKER, "completed")])
            .for_each(|fact| sim.tell(0, fact));
    }
    assert_eq!(sim.play(background("last", VERIFIER)).play([settle()]).row(), "verify");
}
