//! What `wait` and `summary` tell a script.

use std::time::Duration;

use gentle_status::channel::{Prompt, Reply, Request};
use gentle_status::output::summary;
use gentle_status::stored::record::RunId;
use gentle_status::wait::{Action, Wait, WaitOptions, WaitState, Wanted};
use rig::facts::*;
use serde_json::{Value, json};

use crate::attention::add;
use crate::sim::Sim;
use crate::waiter::Waiter;

fn until(list: &str) -> WaitOptions {
    WaitOptions { until: WaitState::parse_list(list).unwrap(), ..WaitOptions::default() }
}

fn timeout(seconds: u64) -> WaitOptions {
    WaitOptions { timeout: Some(Duration::from_secs(seconds)), ..WaitOptions::default() }
}

/// Waits for the first Pi, while `script` acts at each tenth of a second.
fn waiter_through(sim: &mut Sim, wait_options: WaitOptions, script: impl Fn(&mut Sim, u64)) -> Waiter {
    let mut waiter = Waiter::start(sim, 0, wait_options);
    for tenth in 0..1200 {
        if waiter.word().is_some() {
            break;
        }
        script(sim, tenth);
        waiter.pass_ms(sim, 100);
    }
    waiter
}

fn wait(sim: &mut Sim, wait_options: WaitOptions, facts: &[(u64, Value)]) -> String {
    waiter_through(sim, wait_options, telling(facts)).result()
}

fn telling(facts: &[(u64, Value)]) -> impl Fn(&mut Sim, u64) {
    |sim, tenth| {
        for (_, fact) in facts.iter().filter(|(at, _)| *at == tenth) {
            sim.tell(0, fact.clone());
        }
    }
}

pub fn at(tenth: u64, facts: Vec<Value>) -> Vec<(u64, Value)> {
    facts.into_iter().map(|fact| (tenth, fact)).collect()
}

fn finished() -> Sim {
    Sim::after([turn(), settle()])
}

fn working() -> Sim {
    Sim::after([turn()])
}

#[test]
fn a_wait_ends_with_the_run_and_succeeds_only_on_a_finish_or_a_named_state() {
    let plain = WaitOptions::default;
    assert_eq!(wait(&mut working(), plain(), &[(15, settle())]), "done 0 at 1.5");
    assert_eq!(wait(&mut working(), plain(), &[(15, reply("error")), (15, settle())]), "failed 1 at 1.5");
    assert_eq!(wait(&mut working(), plain(), &[(15, asking(true))]), "ask 1 at 1.5");
    assert_eq!(wait(&mut working(), until("idle,ask"), &[(15, asking(true))]), "ask 0 at 1.5");
    assert_eq!(wait(&mut working(), until("working"), &[]), "working 0 at 0.0");
    assert_eq!(wait(&mut working(), timeout(3), &[]), "timeout 1 at 3.0");
    assert_eq!(wait(&mut working(), plain(), &[]), "still waiting");
}

#[test]
fn a_finish_that_has_left_the_row_still_ends_a_wait() {
    let mut seen = Sim::after([turn(), settle()]);
    seen.ask_about(0, "pane.focus", json!({}));
    let mut lapsed = Sim::after([turn(), settle()]);
    let mut seen_long_ago = Sim::after([turn(), settle()]);
    seen_long_ago.ask_about(0, "pane.focus", json!({}));
    for sim in [seen.pass_secs(60), lapsed.pass_secs(3600), seen_long_ago.pass_secs(3600)] {
        assert_eq!(sim.row(), "idle");
        assert_eq!(wait(sim, timeout(0), &[]), "done 0 at 0.0");
        assert_eq!(wait(sim, WaitOptions::default(), &[]), "done 0 at 1.0");
    }
}

#[test]
fn a_wait_after_a_prompt_tells_of_the_prompted_run_as_soon_as_it_ends() {
    let instant_failure = [entered(), prompt_taken(), vec![failed_with(401), settle()]].concat();
    let script = [at(0, pasted()), at(3, instant_failure)].concat();
    let mut sim = finished();
    let before = sim.agent(0).run;
    let waiter = waiter_through(&mut sim, WaitOptions::default(), telling(&script));
    assert_eq!((waiter.result().as_str(), waiter.herdr_reads), ("failed 1 at 0.3", 0));
    assert!(waiter.report().run != before && waiter.report().run == sim.agent(0).run);
}

#[test]
fn a_run_that_ends_between_the_paste_and_the_enter_is_not_the_prompted_one() {
    let script = [
        at(0, pasted()),
        at(1, vec![settle()]),
        at(3, entered()),
        at(60, prompt_taken()),
        at(70, vec![failed_with(429), settle()]),
    ];
    assert_eq!(wait(&mut working(), WaitOptions::default(), &script.concat()), "failed 1 at 7.0");
}

#[test]
fn a_prompt_that_begins_no_run_reads_idle_and_a_draft_is_no_prompt() {
    let mut sim = finished();
    assert_eq!(
        wait(&mut sim, WaitOptions::default(), &[at(0, pasted()), at(3, entered())].concat()),
        "idle 1 at 11.3"
    );
    assert_eq!(wait(&mut sim, WaitOptions::default(), &[]), "idle 1 at 10.0");
    assert_eq!(wait(&mut finished(), WaitOptions::default(), &at(0, pasted())), "done 0 at 10.0");
}

#[test]
fn after_a_run_tells_of_the_first_later_one_whenever_that_comes() {
    let mut sim = finished();
    let after = |run| WaitOptions { wanted: Wanted::After(run), ..WaitOptions::default() };
    let first = sim.agent(0).run.unwrap();
    let script = [(300, turn()), (301, failed_with(401)), (301, settle())];
    assert_eq!(wait(&mut sim, after(first), &script), "failed 1 at 30.1");
    let second = sim.agent(0).run.unwrap();
    sim.play([turn(), settle(), turn()]);
    assert_eq!(wait(&mut sim, after(first), &[]), "failed 1 at 0.0");
    assert_eq!(wait(&mut sim, after(second), &[]), "done 0 at 0.0");
    assert!(Wait::new(sim.now.boot, sim.agent(0), after(RunId(7))).is_err());
}

#[test]
fn one_id_spans_a_runs_wake_ups() {
    let mut sim = Sim::after([turn(), message("t", WORKER, "running"), settle()]);
    let run = sim.agent(0).run;
    sim.play([vec![message("t", WORKER, "completed")], woken(), vec![settle()]].concat());
    assert_eq!((sim.row().as_str(), sim.agent(0).run), ("done", run));
}

#[test]
fn an_abort_or_an_agent_that_never_begins_reads_idle() {
    assert_eq!(wait(&mut working(), WaitOptions::default(), &at(9, escaped())), "idle 1 at 1.9");
    assert_eq!(
        wait(&mut Sim::after([vec![turn()], escaped()].concat()), WaitOptions::default(), &[]),
        "idle 1 at 10.0"
    );
    assert_eq!(wait(&mut Sim::open(), until("idle"), &[]), "idle 0 at 1.0");
    assert_eq!(wait(&mut Sim::open(), until("working"), &[(599, turn())]), "working 0 at 59.9");
}

#[test]
fn a_wait_outlasts_a_move_a_handoff_a_suspend_and_ctrl_z() {
    let script = |sim: &mut Sim, tenth| match tenth {
        10 => sim.hand_off(),
        150 => sim.ask_about(0, "pane.move", json!({ "destination": { "workspace_id": "w1" } })),
        160 => sim.hand_off(),
        300 => sim.suspend(Duration::from_secs(3600)),
        400 | 700 => sim.set_stopped(0, tenth == 400),
        899 => sim.tell(0, settle()),
        _ => {}
    };
    assert_eq!(waiter_through(&mut working(), WaitOptions::default(), script).result(), "done 0 at 3689.9");
}

#[test]
fn a_crash_reads_interrupted_and_a_quit_or_a_new_session_reads_gone() {
    let after = |act: fn(&mut Sim)| {
        let script = |sim: &mut Sim, tenth| {
            if tenth == 9 {
                act(sim);
            }
        };
        let ended = waiter_through(&mut working(), WaitOptions::default(), script).result();
        ended.split(" at").next().unwrap().to_owned()
    };
    let crash = |sim: &mut Sim| {
        sim.kill_producer(0);
        sim.herdr.detect(sim.pis[0].key, None);
    };
    assert_eq!(after(crash), "interrupted 1");
    let quit = |sim: &mut Sim| {
        sim.play([escaped(), vec![shutdown("quit")]].concat());
        sim.herdr.detect(sim.pis[0].key, None);
    };
    assert_eq!(after(quit), "gone 1");
    assert_eq!(after(|sim| sim.switch(0, start("other", "new"))), "gone 1");
}

#[test]
fn a_minute_with_no_answer_from_herdr_reads_gone() {
    let mut sim = working();
    let mut wait = Wait::new(sim.now.boot, sim.agent(0), WaitOptions::default()).unwrap();
    let ended = (0..100).find_map(|second| {
        wait.handle_no_answer(sim.pass_secs(1).now.boot, true);
        let Action::End(outcome) = wait.poll(sim.now.boot)? else { return None };
        Some((outcome.word(), second))
    });
    assert_eq!(ended, Some(("gone", 60)));
}

#[test]
fn the_summary_counts_those_that_need_the_user_and_is_silent_about_the_rest() {
    let mut sim = Sim::new();
    let line = |sim: &mut Sim| summary::Tally::of(summary::count(&sim.survey().agents(sim.now.wall))).line();
    add(&mut sim, "busy", vec![turn()]);
    add(&mut sim, "idle", vec![]);
    assert_eq!(line(&mut sim), None);
    add(&mut sim, "one", vec![turn(), settle()]);
    add(&mut sim, "two", vec![turn(), settle()]);
    assert_eq!(line(&mut sim).unwrap(), "2 done");
    add(&mut sim, "failed", vec![turn(), reply("error"), settle()]);
    add(&mut sim, "asking", vec![asking(true)]);
    assert_eq!(line(&mut sim).unwrap(), "1 ask · 1 failed · 2 done");
}

#[test]
fn a_queued_message_that_the_user_takes_back_does_not_hold_a_wait_up() {
    let mut sim = working();
    sim.play(entered());
    let facts = [(5, with(key(), json!({ "does": "take_back" }))), (20, reply("stop")), (20, settle())];
    assert_eq!(wait(&mut sim, WaitOptions::default(), &facts), "done 0 at 2.0");
}

#[test]
fn a_prompt_that_a_stalled_pi_sees_late_is_still_the_one_that_is_waited_for() {
    let mut sim = finished();
    sim.pis[0].extension.is_slow = true;
    let waiter = waiter_through(&mut sim, WaitOptions::default(), |sim, tenth| match tenth {
        30 => {
            sim.tell_all(0, [pasted(), prompt()].concat());
            sim.read_requests(0);
        }
        50 => sim.tell_all(0, [failed_with(500), settle()]),
        _ => {}
    });
    assert_eq!(waiter.result(), "failed 1 at 5.0");
}

#[test]
fn a_wait_that_has_slept_through_many_runs_never_tells_of_another_than_its_own() {
    for runs in [20, 400] {
        let mut sim = working();
        let mut waiter = Waiter::start(&mut sim, 0, WaitOptions::default());
        waiter.pass_ms(&mut sim, 2000);
        sim.play([failed_with(500), settle()]);
        for _ in 0..runs {
            sim.play(prompt()).play([reply("stop"), settle()]);
        }
        waiter.pass_ms(&mut sim, 2000);
        assert_eq!(waiter.word(), Some(if runs == 20 { "failed" } else { "unknown" }));
    }
}

#[test]
fn background_work_that_wakes_nobody_neither_drops_a_held_prompt_nor_wipes_a_finish() {
    let mut sim = finished();
    sim.play([busy(true)]).play([busy(false)]).pass_secs(30);
    assert_eq!(json!(sim.agent(0).need()), "finish");

    sim.play([busy(true)]);
    let request = Request::Prompt { text: Prompt::parse("next").unwrap(), options: Default::default() };
    sim.call(0, sim.pis[0].extension.address.unwrap(), &request);
    assert!(sim.pass_secs(5).pis[0].extension.prompts.is_empty());
    assert_eq!(sim.play([busy(false)]).pass_secs(30).pis[0].extension.prompts, ["next"]);
}

/// Gives the number of its message.
fn send_and_delegate(sim: &mut Sim) -> u64 {
    let request = Request::Prompt { text: Prompt::parse("go").unwrap(), options: Default::default() };
    let caller = sim.call(0, sim.pis[0].extension.address.unwrap(), &request);
    let Some(Reply::Taken(taken)) = sim.pass_secs(1).take_replies(0, caller).pop() else { panic!() };
    sim.play([with(reply("toolUse"), json!({ "answer": 1 }))]).play(background("t", WORKER));
    taken.message
}

fn answer_to(sim: &mut Sim, message: u64) -> Option<u64> {
    Some(sim.pass_secs(10).agent(0).local.record?.answer_to(message)??.0)
}

#[test]
fn a_delegates_result_that_joins_the_users_turn_is_answered_there() {
    let mut sim = Sim::open();
    let sent = send_and_delegate(&mut sim);
    sim.play([with(reply("stop"), json!({ "answer": 2 })), settle()]).play(prompt());
    sim.play([message("t", WORKER, "completed"), with(reply("stop"), json!({ "answer": 3 })), settle()]);
    assert_eq!(answer_to(&mut sim, sent), Some(3));
}

#[test]
fn aborted_work_gets_no_answer_from_a_run_that_its_delegate_has_kept_open() {
    let mut sim = Sim::open();
    let sent = send_and_delegate(&mut sim);
    sim.play(escaped()).play(prompt()).play([with(reply("stop"), json!({ "answer": 2 })), settle()]);
    sim.play([message("t", WORKER, "completed")]);
    assert_eq!(answer_to(&mut sim, sent), None);
}
