//! Plain words, the views of the sidebar, and the compact layout's tokens.

use gentle_status::stored::preferences::{View, Words};
use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;

fn view_label(sim: &mut Sim) -> Value {
    sim.herdr.answer("agent.view.clear", &json!({ "source": "nobody" }), 0).unwrap()["label"].take()
}

fn prefer(sim: &mut Sim, view: View) {
    sim.conditions.preferences.view = view;
    sim.pass_secs(11);
}

#[test]
fn plain_words_change_the_word_and_neither_its_token_nor_a_delegates_name() {
    let cases = [
        (vec![turn()], "gentle_title_orchestrating", "working"),
        (vec![turn(), capture("c")], "gentle_title_review", "review"),
        (vec![turn(), reply("error"), settle()], "gentle_title_error", "failed"),
        (vec![turn(), launch("c", "gentle-ai-explore")], "gentle_title_explorer", "explorer"),
    ];
    for (facts, token, word) in cases {
        let mut sim = Sim::open();
        sim.conditions.preferences.words = Words::Plain;
        sim.play(facts).pass_secs(1);
        assert_eq!(sim.pane(0).token(token), Some(word));
    }
}

#[test]
fn a_view_is_back_after_a_handoff_and_goes_with_the_sidebar_or_the_preference() {
    let mut sim = Sim::open();
    prefer(&mut sim, View::Active);
    assert_eq!(view_label(&mut sim), "active");
    prefer(&mut sim, View::Need);
    sim.hand_off();
    assert_eq!(view_label(sim.pass_secs(3)), "need");
    sim.conditions.sidebar_on = false;
    assert_eq!(view_label(sim.pass_secs(11)), Value::Null);
    sim.conditions.sidebar_on = true;
    assert_eq!(view_label(sim.pass_secs(11)), "need");
    prefer(&mut sim, View::All);
    assert_eq!(view_label(&mut sim), Value::Null);
    assert_eq!(sim.pane(0).token("gentle_order"), None);
}

#[test]
fn another_plugins_view_stays_and_ours_returns_once_it_has_gone() {
    let mut sim = Sim::open();
    sim.herdr.answer("agent.view.set", &json!({ "source": "other", "label": "theirs" }), 0).unwrap();
    for view in [View::Need, View::All, View::Active] {
        prefer(&mut sim, view);
        assert_eq!(view_label(sim.pass_secs(120)), "theirs");
    }
    sim.herdr.answer("agent.view.clear", &json!({ "source": "other" }), 0).unwrap();
    assert_eq!(view_label(sim.pass_secs(75)), "active");
}

#[test]
fn need_sorts_questions_failures_finishes_work_and_idle_with_the_oldest_first() {
    let mut sim = Sim::new();
    prefer(&mut sim, View::Need);
    let stories = [
        vec![],
        vec![turn()],
        vec![turn(), settle()],
        vec![turn(), reply("error"), settle()],
        vec![turn(), asking(true)],
        vec![turn(), settle()],
    ];
    for (number, facts) in stories.into_iter().enumerate() {
        let pi = sim.add_pi(start(&format!("s{number}"), "startup"));
        sim.pass_secs(2);
        for fact in facts {
            sim.tell(pi, fact);
            sim.pass_secs(2);
        }
    }
    assert_eq!(order(&sim, 6), [4, 3, 2, 5, 1, 0]);
}

#[test]
fn need_puts_a_quiet_agent_above_one_that_has_worked_for_longer() {
    let mut sim = Sim::new();
    prefer(&mut sim, View::Need);
    for session in ["lively", "hung"] {
        let pi = sim.add_pi(start(session, "startup"));
        sim.pass_secs(2).tell(pi, turn());
    }
    sim.pass_secs(300).tell(0, exec("call", "bash"));
    assert_eq!(order(sim.pass_secs(1), 2), [0, 1]);
    assert_eq!(order(sim.pass_secs(320), 2), [1, 0]);
}

fn order(sim: &Sim, pis: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..pis).collect();
    order.sort_by_key(|pi| sim.pane(*pi).token("gentle_order").unwrap());
    order
}

#[test]
fn the_compact_layout_shows_the_project_only_until_the_agent_has_a_name() {
    let mut sim = Sim::open();
    assert_eq!(sim.pane(0).token("gentle_place"), None);
    sim.conditions.places = true;
    assert_eq!(sim.pass_secs(11).pane(0).token("gentle_place"), Some("project"));
    sim.herdr.answer("agent.rename", &json!({ "target": sim.pane(0).id, "name": "auth" }), 0).unwrap();
    assert_eq!(sim.pass_secs(1).pane(0).token("gentle_place"), None);
}
