//! Herdr 0.9 as the stand-in plays it, and a Herdr that overrules our reports.

use rig::facts::*;
use rig::model::Model;
use rig::model::release::Release;
use serde_json::{Value, json};

use crate::sim::{Fate, Sim};

fn on_0_9() -> Sim {
    let mut sim = Sim::new();
    sim.herdr.release = Release::V0_9;
    sim.add_pi(start("s", "startup"));
    sim.pass_ms(1500);
    sim
}

fn overruled_as(status: &str) -> Sim {
    let mut sim = on_0_9();
    sim.herdr.overrule(sim.pis[0].key, Some(status));
    sim
}

fn take_native_reports(sim: &mut Sim) -> usize {
    sim.take_calls(false).iter().filter(|method| method.starts_with("pane.report_agent")).count()
}

#[test]
fn a_state_that_herdr_keeps_overruling_is_given_up_with_one_log_line_and_the_row_stays_true() {
    let mut sim = overruled_as("idle");
    sim.play([turn()]).pass_secs(120);
    assert!((4..=45).contains(&take_native_reports(&mut sim)));
    sim.pass_secs(3600);
    assert_eq!(take_native_reports(&mut sim), 0);
    sim.play([settle()]).pass_secs(5);
    assert_eq!(sim.rows(), "idle, gentle, done");
    assert!(matches!(&sim.pis[0].log[..], [line] if line.contains("Herdr keeps its own idea")));
}

#[test]
fn overruled_changes_cost_no_more_than_others_however_many_there_are() {
    let reports_for_200_runs = |mut sim: Sim| {
        for _ in 0..200 {
            assert_eq!(sim.play([turn()]).pass_secs(2).row(), "gentle");
            assert_eq!(sim.play(escaped()).pass_secs(2).row(), "idle");
        }
        (take_native_reports(&mut sim), sim.pis[0].log.len())
    };
    let (usual, _) = reports_for_200_runs(on_0_9());
    for status in ["idle", "unknown"] {
        let (reports, log_lines) = reports_for_200_runs(overruled_as(status));
        assert!(reports <= usual + 45, "{status}: {reports} against {usual}");
        assert_eq!(log_lines, 1);
    }
}

#[test]
fn states_take_again_when_the_overruling_ends_and_are_later_repaired_again() {
    let mut sim = overruled_as("idle");
    sim.play([turn()]).pass_secs(120);
    sim.herdr.overrule(sim.pis[0].key, None);
    assert_eq!(sim.pass_secs(700).pane(0).status(), "working");

    let mut has_lost_one = false;
    sim.fate = Box::new(move |sent| {
        let is_lost = sent.method == "pane.report_agent" && !has_lost_one;
        has_lost_one |= is_lost;
        if is_lost { Fate::Ignored } else { Fate::Arrives }
    });
    assert_eq!(sim.play([asking(true)]).pass_secs(2).pane(0).status(), "blocked");
}

#[test]
fn a_handoff_keeps_the_state_and_the_row_comes_back() {
    let mut sim = on_0_9();
    sim.play([turn()]).hand_off();
    assert_eq!((sim.pane(0).status(), sim.row().as_str()), ("working", ""));
    assert_eq!(sim.pass_secs(35).row(), "gentle");
}

#[test]
fn a_new_session_in_the_background_is_no_finish() {
    let mut sim = on_0_9();
    sim.play([turn()]).switch(0, start("t", "new"));
    assert_eq!((sim.pass_secs(2).row().as_str(), sim.pane(0).status()), ("idle", "idle"));
}

#[test]
fn a_pi_that_stays_suspended_loses_its_word_and_is_no_interruption() {
    let mut sim = on_0_9();
    sim.play([turn()]).set_stopped(0, true);
    assert_eq!((sim.pass_secs(300).row().as_str(), sim.interruptions_recorded), ("", 0));
    sim.set_stopped(0, false);
    assert_eq!(sim.pass_secs(1).row(), "gentle");
}

#[test]
fn a_bad_resume_command_rejects_the_whole_report_on_0_9_and_is_ignored_before() {
    let announce = |release: Release, argv: Value| {
        let mut model = Model::new(release);
        let key = model.add_pane("w1", "/");
        model.detect(key, Some("pi"));
        let report = json!({ "pane_id": "w1:p1", "source": "herdr:pi", "agent": "pi", "seq": 1,
            "session_start_source": "new", "agent_session_id": "s", "resume_argv": argv });
        let refusal = model.answer("pane.report_agent_session", &report, 0).err();
        (refusal, model.record(key)["agent_session"].is_object(), model.pane(key).resume_argv().is_some())
    };
    assert_eq!(announce(Release::V0_9, json!(["pi", "--session", "/a b"])), (None, true, true));
    for bad in [json!(["/bin/pi"]), json!(["pi", "it's"]), json!(["pi", "a\nb"]), json!([])] {
        assert_eq!(announce(Release::V0_9, bad.clone()), (Some("invalid_resume_argv"), false, false));
        assert_eq!(announce(Release::V0_8, bad), (None, true, false));
    }
}
