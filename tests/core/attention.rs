//! The order in which agents need the user, and a round of `next`.

use gentle_status::agent::round::{Round, Step};
use gentle_status::output::json::AgentsJson;
use gentle_status::output::trace::Sidebar;
use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;

/// A Pi in a workspace called `name`, a minute before the next.
pub fn add(sim: &mut Sim, name: &str, facts: Vec<Value>) -> usize {
    let pi = sim.add_pi(start(name, "startup"));
    sim.herdr.workspaces.last_mut().unwrap().1 = name.to_owned();
    sim.tell_all(pi, facts);
    sim.pass_secs(60);
    pi
}

fn waiting(sim: &mut Sim) -> String {
    let agents = sim.survey().agents(sim.now.wall);
    agents
        .iter()
        .filter(|agent| agent.need().is_some())
        .map(|agent| agent.workspace.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

fn next(sim: &mut Sim, round: &mut Round) -> String {
    let survey = sim.survey();
    match round.next(&survey.agents(sim.now.wall), &survey.herdr.panes) {
        Step::Go(agent) => {
            sim.herdr.answer("pane.focus", &json!({ "pane_id": agent.pane_id }), 0).unwrap();
            // The user stays for long enough to have read a finish.
            sim.pass_secs(6);
            agent.workspace.clone()
        }
        staying => format!("{staying:?}"),
    }
}

#[test]
fn questions_come_first_then_failures_and_interruptions_then_finishes_the_oldest_first() {
    let mut sim = Sim::new();
    add(&mut sim, "old-finish", vec![turn(), settle()]);
    let crashed = add(&mut sim, "crashed", vec![turn()]);
    let late = add(&mut sim, "new-question", vec![turn()]);
    add(&mut sim, "failed", vec![turn(), reply("error"), settle()]);
    sim.kill_producer(crashed);
    sim.herdr.detect(sim.pis[crashed].key, None);
    add(&mut sim, "old-question", vec![asking(true)]);
    sim.tell(late, asking(true));
    add(&mut sim, "new-finish", vec![turn(), settle()]);
    add(&mut sim, "busy", vec![turn()]);
    assert_eq!(waiting(&mut sim), "old-question new-question failed crashed old-finish new-finish");
}

#[test]
fn a_finish_that_herdr_marks_unseen_counts_after_done_has_lapsed_and_keeps_its_age() {
    let mut sim = Sim::open();
    sim.play([turn(), settle()]).pass_secs(3600);
    let agents = sim.survey().agents(sim.now.wall);
    assert_eq!(
        (sim.row().as_str(), agents[0].label.as_str(), agents[0].age_text(sim.now.wall).as_str()),
        ("idle", "done", "1h")
    );
    assert_eq!([(); 2].map(|()| next(&mut sim, &mut Round::default())), ["project", "NothingWaiting"]);
}

#[test]
fn a_stuck_pane_never_traps_a_round_and_a_new_question_jumps_the_queue() {
    let mut sim = Sim::new();
    let stuck = add(&mut sim, "stuck", vec![asking(true)]);
    add(&mut sim, "failed", vec![turn(), reply("error"), settle()]);
    add(&mut sim, "finished", vec![turn(), settle()]);
    let mut round = Round::default();
    assert_eq!(
        [(); 5].map(|()| next(&mut sim, &mut round)),
        ["stuck", "failed", "finished", "stuck", "failed"]
    );

    add(&mut sim, "unvisited", vec![turn(), settle()]);
    [asking(false), asking(true)].into_iter().for_each(|fact| sim.tell(stuck, fact));
    assert_eq!(next(sim.pass_secs(1), &mut round), "stuck");
    assert_eq!(next(&mut sim, &mut round), "unvisited");
    assert_eq!(round.origin(&sim.survey().herdr.panes).unwrap().pane_id.as_str(), "w1:p1");
}

#[test]
fn going_elsewhere_by_hand_begins_a_new_round_from_there() {
    let mut sim = Sim::new();
    add(&mut sim, "asking", vec![asking(true)]);
    let busy = add(&mut sim, "busy", vec![turn()]);
    let mut round = Round::default();
    assert_eq!([(); 2].map(|()| next(&mut sim, &mut round)), ["asking", "AlreadyThere"]);
    sim.ask_about(busy, "pane.focus", json!({}));
    assert_eq!(next(&mut sim, &mut round), "asking");
    sim.ask_about(busy, "pane.move", json!({ "destination": { "workspace_id": "w1" } }));
    assert_eq!(round.origin(&sim.survey().herdr.panes).unwrap().pane_id.as_str(), "w1:p2");
}

#[test]
fn the_json_of_an_agent_has_the_released_fields_and_null_for_what_is_unknown() {
    let mut sim = Sim::new();
    add(&mut sim, "api", vec![turn(), edit("api", "a", 4, 1), asking(true)]);
    let agent = sim.survey().agents(sim.now.wall).remove(0);
    let since = agent.since.unwrap();
    let expected = json!({ "agents": [{
        "pane_id": "w2:p1", "workspace_id": "w2", "workspace": "api", "agent": "pi", "display": "ask",
        "lead": null, "label": "ask", "needs": "question", "since": since, "age_ms": sim.now.wall.0 - since.0,
        "roles": [], "added": 4, "deleted": 1, "behind": 0, "focused": false,
        "name": null, "tab": "1", "cwd": agent.cwd, "branch": null, "summary": null, "activity": "model",
        "quiet_ms": null, "cause": null, "model": null, "context_percent": null, "cost": null, "jobs": 0,
        "queued": 0, "dropped": null, "delegates": [], "retry_at": null, "server": null, "snoozed_until": null, "run": agent.run.unwrap(),
    }] });
    assert_eq!(json!(AgentsJson::of(&[agent], None, sim.now.wall)), expected);
}

#[test]
fn a_trace_says_why_a_word_is_not_drawn() {
    let mut sim = Sim::open();
    let why_not = |sim: &mut Sim, sidebar| sim.trace(0, sidebar)["not_drawn_because"].take();
    sim.play([turn()]).pass_secs(1);
    assert_eq!(why_not(&mut sim, Sidebar::Running), Value::Null);
    sim.kill_daemon();
    sim.play([asking(true)]).pass_secs(1);
    assert_eq!(why_not(&mut sim, Sidebar::NoDaemon), "the daemon is not running");
    assert_eq!(why_not(&mut sim, Sidebar::SwitchedOff), "the sidebar is switched off");
    assert_eq!(why_not(&mut sim, Sidebar::Running), "the daemon has not caught up yet");
}

#[test]
fn a_delegates_question_under_a_failed_principal_ranks_as_a_question() {
    let mut sim =
        Sim::after([turn(), message("t", WORKER, "running"), reply("error"), settle(), asking(true)]);
    assert_eq!(sim.row(), "blocked");
    assert_eq!(json!(sim.survey().agents(sim.now.wall)[0].need()), "question");
}
