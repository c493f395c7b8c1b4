//! `+N -N`.

use fastrand::Rng;
use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;
use crate::{fixture, ndjson};

/// `files:added:deleted`.
fn totals(session: &str, facts: impl IntoIterator<Item = Value>) -> String {
    let mut sim = Sim::new();
    sim.add_pi(start(session, "startup"));
    sim.tell_all(0, facts);
    let token = sim.pass_ms(100).pane(0).token("gentle_changes_v2");
    token.map_or("0:0:0", |token| token.split_once(':').unwrap().1.rsplit_once(':').unwrap().0).to_owned()
}

fn changed(mut fact: Value, more: Value) -> Value {
    fact["evidence"] = with(fact["evidence"].take(), more);
    fact
}

fn text(text: &str) -> Value {
    json!({ "kind": "text", "text": text })
}

#[test]
fn totals_are_those_of_gentle_shells_accounting() {
    let cases = ndjson(&fixture("session-changes.ndjson"));
    assert_eq!(cases.len(), 12);
    for case in cases {
        let fact = |entry: &Value| json!({ "type": "change", "session_id": entry["data"]["sessionId"], "evidence": entry["data"]["evidence"] });
        let expected = ["files", "added", "deleted"].map(|key| case["expect"][key].to_string()).join(":");
        assert_eq!(
            totals(case["sessionId"].as_str().unwrap(), case["entries"].as_array().unwrap().iter().map(fact)),
            expected,
            "{}",
            case["name"]
        );
    }
}

#[test]
fn invalid_and_repeated_evidence_is_skipped_and_totals_freeze_after_256_edits() {
    let invalid = [
        json!({ "id": "" }),
        json!({ "root": "relative" }),
        json!({ "path": "/absolute" }),
        json!({ "path": "a/../b" }),
        json!({ "path": "a\\.git\\b" }),
        json!({ "path": "a\nb" }),
        json!({ "after": text("a\0") }),
        json!({ "after": text(&"\n".repeat(2000)) }),
        json!({ "after": text(&"é".repeat(32_769)) }),
    ];
    assert_eq!(totals("s", invalid.map(|fault| changed(edit("s", "a", 1, 0), fault))), "0:0:0");
    assert_eq!(
        totals("s", [edit("s", "a", 1999, 0), changed(edit("s", "a", 5, 0), json!({ "path": "b" }))]),
        "1:1999:0"
    );
    assert_eq!(totals("s", (0..300).map(|number| edit("s", &number.to_string(), 1, 0))), "256:256:0");
}

#[test]
fn the_diff_is_minimal() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..150 {
        let [old, new] = [(); 2]
            .map(|()| (0..rng.usize(1..200)).map(|_| format!("{}\n", rng.u8(..6))).collect::<Vec<_>>());
        let mut row = vec![0; new.len() + 1];
        for line in &old {
            let above = row.clone();
            for (at, other) in new.iter().enumerate() {
                row[at + 1] = if line == other { above[at] + 1 } else { row[at].max(above[at + 1]) };
            }
        }
        let common = row[new.len()];
        let fact = changed(
            edit("s", "a", 0, 0),
            json!({ "before": text(&old.concat()), "after": text(&new.concat()) }),
        );
        assert_eq!(totals("s", [fact]), format!("1:{}:{}", new.len() - common, old.len() - common));
    }
}

#[test]
fn totals_stay_on_an_idle_row_survive_a_reload_and_start_at_zero_in_a_new_session() {
    let mut sim = Sim::after([vec![turn(), edit("s", "a", 110, 22)], escaped()].concat());
    assert_eq!(sim.pass_secs(7200).rows(), "idle, gentle, gentle · +110 · -22, idle · +110 · -22");
    sim.switch(0, start("s", "reload"));
    assert_eq!(sim.pass_secs(1).row(), "idle · +110 · -22");
    sim.switch(0, start("forked", "fork"));
    assert_eq!(sim.pass_secs(1).row(), "idle");
}

#[test]
fn an_edit_that_both_pi_and_gentle_shell_tell_of_counts_once_in_either_order() {
    let (own, recorded) = (own_edit("a", "a", "old\n", "new\nnew\n"), edit("s", "a", 2, 1));
    assert_eq!(totals("s", [own.clone(), recorded.clone(), own.clone()]), "1:2:1");
    assert_eq!(totals("s", [recorded, own, own_edit("b", "a", "new\nnew\n", "old\nnew\n")]), "1:1:0");
}

#[test]
fn pis_own_edits_count_past_256_and_when_the_model_uses_a_call_id_again() {
    let step = |lines: usize| own_edit("call_0", "a", &"x\n".repeat(lines), &"x\n".repeat(lines + 1));
    assert_eq!(totals("s", (0..300).map(step)), "1:300:0");
}

#[test]
fn totals_from_both_accounts_survive_a_killed_producer_and_a_reload_with_nothing_counted_twice() {
    let mut sim = Sim::after([own_edit("a", "a", "", "new\n"), edit("s", "a", 1, 0), edit("s", "b", 10, 0)]);
    sim.kill_producer(0);
    sim.revive_producers();
    sim.play([own_edit("c", "a", "new\n", "new\nmore\n")]).switch(0, start("s", "reload"));
    assert_eq!(sim.pass_secs(1).row(), "idle · +12");
    assert!(sim.pis[0].change_logs[0].1.gaps.is_empty());
}

#[test]
fn a_file_that_something_else_changed_between_two_edits_is_recorded_as_a_gap() {
    let sim = Sim::after([own_edit("a", "a", "", "one\n"), own_edit("b", "a", "formatted\n", "two\n")]);
    assert_eq!(json!(sim.pis[0].change_logs[0].1.gaps), json!(["changed_elsewhere"]));
}
