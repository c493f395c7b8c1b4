//! Names on the sidebar, and what they cost.

use std::path::Path;

use gentle_status::agent::target::Target;
use gentle_status::wire::git::Checkout;
use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::{Fate, Sim};

fn label(sim: &Sim) -> Value {
    sim.herdr.record(sim.pis[0].key)["display_agent"].clone()
}

fn rename_agent(sim: &mut Sim, name: Option<&str>) {
    let params = json!({ "target": sim.pane(0).id, "name": name });
    sim.herdr.answer("agent.rename", &params, 0).unwrap();
    sim.pass_ms(1500);
}

fn rename_tab(sim: &mut Sim, workspace: &str, label: &str) {
    sim.herdr
        .answer("tab.rename", &json!({ "tab_id": format!("{workspace}:t1"), "label": label }), 0)
        .unwrap();
    sim.pass_ms(1500);
}

fn named() -> Sim {
    let mut sim = Sim::open();
    rename_agent(&mut sim, Some("auth"));
    assert_eq!(label(&sim), "auth");
    sim
}

#[test]
fn the_agents_name_wins_over_the_tabs_label_and_each_goes_when_it_is_taken_away() {
    let mut sim = Sim::open();
    rename_tab(&mut sim, "w1", "a shell");
    rename_tab(&mut sim, "w2", "log\u{1b}in");
    assert_eq!(label(&sim), "login");
    assert_eq!(sim.herdr.record(sim.herdr.panes[0].key)["display_agent"], Value::Null);
    rename_agent(&mut sim, Some("auth"));
    assert_eq!(label(&sim), "auth");
    rename_agent(&mut sim, None);
    assert_eq!(label(&sim), "login");
    rename_tab(&mut sim, "w2", "2");
    assert_eq!(label(&sim), Value::Null);
}

#[test]
fn turns_and_polls_of_a_named_agent_list_no_names_and_write_none() {
    let mut sim = named();
    sim.sent.clear();
    for _ in 0..5 {
        sim.play([turn()]).pass_secs(20).play([settle()]).pass_secs(20);
    }
    assert!(!sim.sent.iter().any(|sent| sent.params["display_agent"].is_string()));
    let calls = sim.take_calls(true);
    assert!(calls.contains(&"pane.list"));
    assert!(calls.iter().all(|method| method.starts_with("pane.") || *method == "plugin.list"), "{calls:?}");
}

#[test]
fn a_name_is_renewed_while_the_daemon_lives_and_lapses_without_it() {
    let mut sim = named();
    for _ in 0..60 {
        assert_eq!(label(sim.pass_secs(60)), "auth");
    }
    sim.kill_daemon();
    assert_eq!(label(sim.pass_secs(1201).pass_ms(1)), Value::Null);
}

#[test]
fn a_name_is_back_after_a_handoff_and_goes_with_the_sidebar() {
    let mut sim = named();
    sim.hand_off();
    assert_eq!(label(sim.pass_secs(5)), "auth");
    sim.conditions.sidebar_on = false;
    assert_eq!(label(sim.pass_secs(11)), Value::Null);
    sim.conditions.sidebar_on = true;
    assert_eq!(label(sim.pass_secs(11)), "auth");
}

#[test]
fn a_new_daemon_keeps_a_right_name_and_takes_off_one_that_went_meanwhile() {
    let mut sim = named();
    sim.start_daemon();
    sim.pass_secs(2);
    assert!(!sim.sent.iter().any(|sent| sent.params["clear_display_agent"] == true));
    sim.kill_daemon();
    rename_agent(&mut sim, None);
    sim.start_daemon();
    assert_eq!(label(sim.pass_secs(2)), Value::Null);
}

#[test]
fn a_rename_whose_write_or_list_is_lost_still_shows() {
    for lost in ["pane.report_metadata", "agent.list"] {
        let mut sim = named();
        sim.fate = Box::new(move |sent| if sent.method == lost { Fate::Lost } else { Fate::Arrives });
        rename_agent(&mut sim, Some("billing"));
        assert_eq!(label(&sim), "auth");
        sim.fate = Box::new(|_| Fate::Arrives);
        assert_eq!(label(sim.pass_secs(45)), "billing", "{lost}");
    }
}

#[test]
fn another_plugins_label_is_not_fought_over() {
    let mut sim = named();
    sim.ask_about(0, "pane.report_metadata", json!({ "source": "other", "display_agent": "theirs" }));
    assert_eq!(label(sim.play([turn()]).pass_secs(60)), "theirs");
}

#[test]
fn the_branch_is_heads_and_a_detached_head_has_none() {
    let branch = |refs: &str| {
        let printed = format!("/p/.git\n/p/.git\n{refs}");
        Checkout::parse(Path::new("/p"), printed.as_bytes(), b"").unwrap().branch
    };
    assert_eq!(branch("refs/heads/fix/login\nrefs/remotes/origin/main\n").unwrap().as_str(), "fix/login");
    assert_eq!(branch("HEAD\n"), None);
}

#[test]
fn of_herdrs_name_and_pis_the_later_shows_across_a_restart_and_both_are_targets() {
    let mut sim = named();
    let name_session = |sim: &mut Sim, name: &str| {
        sim.play([json!({ "type": "name", "name": name })]).pass_secs(1);
    };
    name_session(&mut sim, "billing");
    sim.start_daemon();
    assert_eq!(label(sim.pass_secs(3)), "billing");
    let agents = sim.survey().agents(sim.now.wall);
    for typed in ["billing", "AUTH"] {
        assert_eq!(Target::parse(typed).unwrap().find(&agents).unwrap().shown_name(), "billing");
    }
    rename_agent(&mut sim, Some("login"));
    assert_eq!(label(&sim), "login");
    sim.kill_daemon();
    name_session(&mut sim, "docs");
    assert_eq!(sim.agent(0).shown_name(), "docs");
    sim.start_daemon();
    assert_eq!(label(sim.pass_secs(3)), "docs");
}

#[test]
fn another_tools_name_stays_over_a_tabs_label_and_comes_back_when_the_panes_label_goes() {
    let mut sim = Sim::open();
    sim.ask_about(0, "pane.report_metadata", json!({ "source": "other", "display_agent": "reviewer" }));
    rename_tab(&mut sim, "w2", "[1] pi");
    let shown = |sim: &mut Sim| (label(sim.pass_secs(11)), sim.agent(0).shown_name().to_owned());
    assert_eq!(shown(sim.pass_secs(1800)), (json!("reviewer"), "reviewer".to_owned()));
    sim.ask_about(0, "pane.rename", json!({ "label": "planner" }));
    assert_eq!(shown(&mut sim), (json!("planner"), "planner".to_owned()));
    sim.ask_about(0, "pane.rename", json!({}));
    assert_eq!(shown(sim.pass_secs(60)), (json!("reviewer"), "reviewer".to_owned()));
    sim.ask_about(0, "pane.report_metadata", json!({ "source": "other", "clear_display_agent": true }));
    assert_eq!(shown(&mut sim), (json!("[1] pi"), "[1] pi".to_owned()));
}
