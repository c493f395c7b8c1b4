//! What `wait` and `summary` tell a script.

use std::time::Duration;

use gentle_status::attention::survey::Survey;
use gentle_status::listing::summary;
use gentle_status::stored::detail::Detail;
use gentle_status::wait::{Action, Terms, Wait, WaitState};
use rig::facts::*;
use serde_json::{Value, json};

use crate::attention::{add, survey};
use crate::sim::Sim;

fn until(list: &str) -> Terms {
    Terms { until: WaitState::parse_list(list).unwrap(), timeout: None }
}

fn timeout(seconds: u64) -> Terms {
    Terms { timeout: Some(Duration::from_secs(seconds)), ..Terms::default() }
}

/// Waits for the first Pi, while `script` acts at each tenth of a second. Gives the word, the exit code
/// and the time, such as `done 0 at 1.5`.
fn wait_seeing(
    sim: &mut Sim,
    terms: Terms,
    look: impl Fn(&mut Sim) -> Survey,
    script: impl Fn(&mut Sim, u64),
) -> String {
    let agent = look(sim).agents(sim.now.wall).remove(0);
    let mut wait = Wait::new(sim.now, agent, terms.clone());
    for tenth in 0..1200 {
        if let Some(Action::End(outcome)) = wait.poll(sim.now.boot) {
            let code = u8::from(!outcome.is_success(&terms));
            return format!("{} {code} at {}.{}", outcome.word(), tenth / 10, tenth % 10);
        }
        script(sim, tenth);
        let survey = look(sim.pass_ms(100));
        wait.handle_survey(sim.now, &survey, |_| sim.pis[0].stopped);
    }
    "still waiting".to_owned()
}

fn wait(sim: &mut Sim, terms: Terms, facts: &[(u64, Value)]) -> String {
    wait_seeing(sim, terms, survey, telling(facts))
}

fn telling(facts: &[(u64, Value)]) -> impl Fn(&mut Sim, u64) {
    |sim, tenth| {
        for (_, fact) in facts.iter().filter(|(at, _)| *at == tenth) {
            sim.tell(0, fact.clone());
        }
    }
}

fn working() -> Sim {
    Sim::after([turn()])
}

#[test]
fn a_wait_ends_with_the_run_and_succeeds_only_on_a_finish_or_a_named_state() {
    let plain = Terms::default;
    assert_eq!(wait(&mut working(), plain(), &[(4, settle())]), "done 0 at 0.5");
    assert_eq!(wait(&mut working(), plain(), &[(4, run_failed()), (4, settle())]), "failed 1 at 0.5");
    assert_eq!(wait(&mut working(), plain(), &[(4, asking(true))]), "ask 1 at 0.5");
    assert_eq!(wait(&mut working(), until("idle,ask"), &[(4, asking(true))]), "ask 0 at 0.5");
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
        assert_eq!(wait(sim, Terms::default(), &[]), "done 0 at 1.0");
    }
}

#[test]
fn the_end_of_the_last_run_is_not_taken_for_that_of_a_prompt_on_its_way() {
    for last_run in [vec![turn(), settle()], vec![turn(), run_failed(), settle()]] {
        let next_run = [(4, turn()), (49, settle())];
        assert_eq!(wait(&mut Sim::after(last_run), Terms::default(), &next_run), "done 0 at 5.0");
    }
}

#[test]
fn a_key_pressed_since_the_finish_gives_a_slow_prompt_more_time_and_one_from_before_it_does_not() {
    let outcome = |facts: Vec<Value>, then: Vec<Value>| {
        let mut sim = Sim::after(facts);
        let key_at = Some(sim.pass_secs(1).now.wall);
        sim.pass_ms(100).play(then);
        let with_key = |sim: &mut Sim| {
            let mut survey = survey(sim);
            let session = survey.panes[1].session_hash().unwrap();
            survey.details = vec![(session, Detail { key_at, ..Detail::default() })];
            survey
        };
        wait_seeing(&mut sim, Terms::default(), with_key, telling(&[(40, turn()), (69, settle())]))
    };
    assert_eq!(outcome(vec![turn(), settle()], vec![]), "done 0 at 7.0");
    assert_eq!(outcome(vec![], vec![turn(), settle()]), "done 0 at 0.3");
}

#[test]
fn an_abort_or_an_agent_that_never_begins_reads_idle() {
    assert_eq!(wait(&mut working(), Terms::default(), &[(9, abort())]), "idle 1 at 2.0");
    assert_eq!(wait(&mut Sim::after([turn(), abort()]), Terms::default(), &[]), "idle 1 at 10.0");
    assert_eq!(wait(&mut Sim::open(), until("idle"), &[]), "idle 0 at 1.0");
    assert_eq!(wait(&mut Sim::open(), until("working"), &[(599, turn())]), "working 0 at 60.0");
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
    assert_eq!(wait_seeing(&mut working(), Terms::default(), survey, script), "done 0 at 90.0");
}

#[test]
fn a_crash_reads_interrupted_and_a_quit_or_a_new_session_reads_gone() {
    let after = |act: fn(&mut Sim)| {
        let script = |sim: &mut Sim, tenth| {
            if tenth == 9 {
                act(sim);
            }
        };
        let ended = wait_seeing(&mut working(), Terms::default(), survey, script);
        ended.split(" at").next().unwrap().to_owned()
    };
    let crash = |sim: &mut Sim| {
        sim.kill_producer(0);
        sim.herdr.detect(sim.pis[0].key, None);
    };
    assert_eq!(after(crash), "interrupted 1");
    let quit = |sim: &mut Sim| {
        sim.play([abort(), shutdown("quit")]);
        sim.herdr.detect(sim.pis[0].key, None);
    };
    assert_eq!(after(quit), "gone 1");
    assert_eq!(after(|sim| sim.switch(0, start("other", "new"))), "gone 1");
}

#[test]
fn a_minute_with_no_answer_from_herdr_reads_gone() {
    let mut sim = working();
    let mut wait = Wait::new(sim.now, survey(&mut sim).agents(sim.now.wall).remove(0), Terms::default());
    let ended = (0..100).find_map(|second| {
        wait.handle_no_answer(sim.pass_secs(1).now.boot);
        let Action::End(outcome) = wait.poll(sim.now.boot)? else { return None };
        Some((outcome.word(), second))
    });
    assert_eq!(ended, Some(("gone", 60)));
}

#[test]
fn the_summary_counts_those_that_need_the_user_and_is_silent_about_the_rest() {
    let mut sim = Sim::new();
    let line = |sim: &mut Sim| summary::line(&survey(sim).agents(sim.now.wall));
    add(&mut sim, "busy", vec![turn()]);
    add(&mut sim, "idle", vec![]);
    assert_eq!(line(&mut sim), None);
    add(&mut sim, "one", vec![turn(), settle()]);
    add(&mut sim, "two", vec![turn(), settle()]);
    assert_eq!(line(&mut sim).unwrap(), "2 done");
    add(&mut sim, "failed", vec![turn(), run_failed(), settle()]);
    add(&mut sim, "asking", vec![asking(true)]);
    assert_eq!(line(&mut sim).unwrap(), "1 ask · 1 failed · 2 done");
}
