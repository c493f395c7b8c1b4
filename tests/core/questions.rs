//! Questions and reviews.

use gentle_status::wire::moshi::Message;
use rig::facts::*;
use serde_json::{Value, json};

use crate::sim::Sim;

fn close() -> Value {
    bare("dialog_close")
}

fn permission(id: &str, state: &str) -> Value {
    json!({ "type": "permission", "id": id, "state": state })
}

fn id_of(sim: &Sim, token: &str) -> String {
    sim.pane(0).token(token).unwrap().split(':').nth(1).unwrap().to_owned()
}

#[test]
fn each_leg_alone_reads_ask_with_native_blocked_and_one_alert() {
    let herdr = |active: bool| json!({ "type": "blocked", "channel": "herdr:blocked", "active": active });
    let legs = [
        (vec![asking(true)], asking(false)),
        (vec![herdr(true), herdr(true)], herdr(false)),
        (vec![exec("c", "ask_user_question")], end("c")),
        (vec![exec("c", "bash"), agents_dialog()], close()),
        (vec![permission("1", "waiting")], permission("1", "denied")),
    ];
    for (opening, closing) in legs {
        let mut sim = Sim::after(opening);
        let id = id_of(&sim, "gentle_ask_v1");
        assert!(
            id.starts_with("q1-")
                && sim.sent.iter().any(|sent| sent.params["message"] == format!("ask:{id}"))
        );
        assert_eq!(sim.pass_secs(600).play([closing]).rows(), "idle, ask, idle");
        assert_eq!(
            (sim.natives().as_str(), sim.phone().as_str()),
            ("idle blocked/ask idle", "Question Answered")
        );
    }
}

#[test]
fn overlapping_legs_make_one_episode_that_lasts_until_the_last_closes() {
    let mut sim = Sim::after([
        turn(),
        exec("a", "ask_user_choice"),
        asking(true),
        permission("1", "waiting"),
        permission("2", "waiting"),
    ]);
    let first = id_of(&sim, "gentle_ask_v1");
    sim.play([asking(false), permission("1", "approved"), with(end("a"), json!({ "failed": true }))]);
    assert_eq!(id_of(&sim, "gentle_ask_v1"), first);
    sim.play([permission("2", "denied"), asking(true)]);
    assert!(id_of(&sim, "gentle_ask_v1").starts_with("q2-"));
    assert_eq!(
        (sim.rows().as_str(), sim.phone().as_str()),
        ("idle, gentle, ask, gentle, ask", "Question Answered Question")
    );
    assert!(
        matches!(&sim.pis[0].phone[1], Message::Question { tool: Some(tool), .. } if tool.as_str() == "ask_user_choice")
    );
}

#[test]
fn a_tools_dialog_outlives_the_tool_and_ends_at_the_first_close() {
    let mut sim = Sim::after([exec("c", "any"), agents_dialog(), agents_dialog(), end("c")]);
    assert_eq!((sim.row().as_str(), sim.play([close()]).row().as_str()), ("ask", "idle"));
}

#[test]
fn a_proposal_and_a_menu_with_nothing_running_are_no_question() {
    let proposal = with(exec("p", "ask_user_question"), bare("tool_call"));
    let sim = Sim::after([proposal, users_menu(), close(), dialog_after(json!({ "key_ms": 5000 }))]);
    assert_eq!(sim.rows(), "idle");
}

#[test]
fn gentle_shells_review_consent_reads_ask() {
    let mut sim = Sim::after([turn(), exec("c", "gentle_review"), agents_dialog()]);
    assert_eq!(sim.play([close()]).rows(), "idle, gentle, ask, gentle");
}

fn users_menu() -> Value {
    dialog_after(json!({ "key_ms": 10 }))
}

fn dialog_after(timing: Value) -> Value {
    with(agents_dialog(), json!({ "timing": timing }))
}

#[test]
fn the_keyboard_tells_who_opened_a_dialog() {
    let in_a_tool = [turn(), exec("c", "bash")];
    let cases = [
        ("a tool's", json!({ "step_ms": 20 }), "ask"),
        ("a tool's, long after it began", json!({ "step_ms": 9000, "key_ms": 5000 }), "ask"),
        ("a tool's, while the user presses keys", json!({ "step_ms": 20, "key_ms": 5 }), "ask"),
        ("one that follows the key that sent the prompt", json!({ "key_ms": 400, "prompt_ms": 390 }), "ask"),
        ("the user's menu", json!({ "step_ms": 900, "key_ms": 111 }), "gentle"),
        ("a menu just after a prompt", json!({ "key_ms": 30, "prompt_ms": 600 }), "gentle"),
    ];
    for (what, timing, word) in cases {
        assert_eq!(Sim::after(in_a_tool.clone()).play([dialog_after(timing)]).row(), word, "{what}");
    }
}

#[test]
fn the_key_that_answers_a_question_explains_no_dialog_and_one_in_a_menu_explains_the_next() {
    let next = dialog_after(json!({ "step_ms": 5000, "key_ms": 420, "closed_ms": 400 }));
    for (first, word) in [(json!({ "step_ms": 20 }), "ask"), (json!({ "key_ms": 20 }), "gentle")] {
        let sim = Sim::after([turn(), exec("c", "any"), dialog_after(first), close(), next.clone()]);
        assert_eq!(sim.row(), word);
    }
}

#[test]
fn a_dialog_that_comes_with_the_session_reads_ask_unless_a_key_explains_it_or_it_takes_none() {
    let cases = [
        ("one that holds the start up", json!({ "starting": true }), "ask"),
        ("the same, long after a stray key", json!({ "starting": true, "key_ms": 5000 }), "ask"),
        ("one that comes later, before any key", json!({}), "ask"),
        ("a menu during a slow start", json!({ "starting": true, "key_ms": 30 }), "idle"),
        ("an overlay that takes no keys", json!({ "starting": true, "takes_no_keys": true }), "idle"),
    ];
    for (what, timing, word) in cases {
        assert_eq!(Sim::after([dialog_after(timing)]).row(), word, "{what}");
    }
    let after_the_answer = dialog_after(json!({ "key_ms": 3010, "closed_ms": 3000 }));
    assert_eq!(Sim::after([dialog_after(json!({})), close(), after_the_answer]).row(), "ask");
}

#[test]
fn the_questions_of_one_start_are_one_ask_that_ends_when_pi_has_started_or_is_prompted() {
    let second = dialog_after(json!({ "starting": true, "key_ms": 510, "closed_ms": 500 }));
    for ending in [vec![bare("started_up")], entered()] {
        let mut sim =
            Sim::after([dialog_after(json!({ "starting": true })), close(), second.clone(), close()]);
        assert_eq!(sim.row(), "ask");
        assert_eq!(sim.play(ending).rows(), "idle, ask, idle");
        assert_eq!(sim.phone(), "Question Answered");
    }
}

#[test]
fn a_dialog_at_the_end_of_a_run_or_for_a_delegate_reads_ask_and_holds_the_finish() {
    let by_itself = dialog_after(json!({ "step_ms": 3, "key_ms": 8000 }));
    let mut sim = Sim::after([turn(), reply("stop"), by_itself.clone(), close(), settle()]);
    assert_eq!(sim.rows(), "idle, gentle, ask, gentle, done");
    assert_eq!(sim.play([by_itself]).row(), "ask");

    let scout = delegates("x", &[task("t", "scout", "running")]);
    let mut sim = Sim::after([turn(), scout, dialog_after(json!({})), exec("c", "bash"), end("c"), settle()]);
    assert_eq!(sim.play([close()]).rows(), "idle, gentle, ask, scout");
}

#[test]
fn an_overlay_that_stays_on_screen_gives_way_at_the_next_prompt() {
    let mut sim = Sim::after([turn(), dialog_after(json!({ "step_ms": 3 })), settle()]);
    assert_eq!(sim.play(prompt()).play([settle()]).row(), "done");
}

#[test]
fn a_signal_that_is_never_released_gives_way_at_a_prompt_or_an_abort_unless_a_delegate_lives() {
    for moving_on in [prompt(), [woken(), escaped()].concat()] {
        let mut sim = Sim::after([turn(), asking(true), settle()]);
        assert_eq!(sim.pass_secs(600).play([woken(), vec![settle()]].concat()).row(), "ask");
        assert_ne!(sim.play(moving_on).row(), "ask");
    }
    let mut sim =
        Sim::after([vec![turn(), message("t", WORKER, "running"), asking(true)], escaped()].concat());
    assert_eq!(sim.pass_secs(60).row(), "ask");
    assert_eq!(sim.play([message("t", WORKER, "completed")]).pass_secs(1).row(), "idle");
}

#[test]
fn when_two_extensions_raise_one_signal_ask_stays_while_a_dialog_is_open() {
    let mut sim = Sim::after([asking(true), asking(true), users_menu(), asking(false)]);
    assert_eq!(sim.row(), "ask");
    assert_eq!(sim.play([close(), asking(false)]).rows(), "idle, ask, idle");
}

#[test]
fn a_dialog_that_the_run_goes_past_was_the_users_menu() {
    for moving_on in [exec("next", "bash"), reply("toolUse")] {
        let mut sim = Sim::after([
            turn(),
            exec("c", "codemode"),
            agents_dialog(),
            with(exec("c/1", "bash"), json!({ "nested": true })),
        ]);
        assert_eq!((sim.row().as_str(), sim.play([moving_on]).row().as_str()), ("ask", "gentle"));
    }
}

#[test]
fn a_background_delegates_dialog_reads_ask_while_the_principal_is_idle() {
    let listed = |status: &str| tasks("s", &[task("t", WORKER, status)]);
    let mut sim = Sim::after([turn(), listed("running"), settle(), users_menu(), listed("waiting")]);
    assert_eq!((sim.row().as_str(), sim.pane(0).status()), ("ask", "blocked"));
    assert_eq!(sim.play([listed("running"), close()]).rows(), "idle, gentle, worker, ask, worker");
}

#[test]
fn a_question_holds_the_finish_and_reports_blocked_even_over_a_failure() {
    let mut sim = Sim::after([turn(), asking(true), settle()]);
    assert_eq!(sim.play([asking(false)]).rows(), "idle, gentle, ask, done");
    let sim = Sim::after([turn(), reply("error"), settle(), asking(true)]);
    assert_eq!((sim.row().as_str(), sim.pane(0).status()), ("blocked", "blocked"));
}

#[test]
fn only_acknowledged_captures_read_rdd_and_overlapping_ones_share_an_id() {
    let mut sim = Sim::after([capture("a")]);
    let id = id_of(&sim, "gentle_review_v1");
    sim.play([with(capture("b"), json!({ "tool": "gentle_review_capture_group" })), end("a")]);
    assert_eq!(id_of(&sim, "gentle_review_v1"), id);
    assert_eq!(
        (sim.play([end("b")]).rows().as_str(), sim.natives().as_str()),
        ("idle, rdd, idle", "idle working/gentle idle")
    );

    let others = [
        json!({ "acknowledged": false }),
        json!({ "correction": true }),
        json!({ "tool": "gentle_review" }),
        json!({ "tool": "gentle_review_scope" }),
    ];
    assert_eq!(Sim::after(others.map(|other| with(capture("c"), other))).rows(), "idle");
}

#[test]
fn a_question_asked_while_the_phone_was_off_is_neither_sent_nor_resolved_later() {
    let mut sim = Sim::open();
    sim.phone_on = false;
    sim.play([turn(), asking(true)]).phone_on = true;
    sim.play([asking(false), settle()]);
    assert_eq!(sim.pis[0].phone, [Message::Carrier, Message::Carrier, Message::Finished { task: None }]);
}

#[test]
fn a_permission_prompt_that_is_never_closed_lasts_only_while_someone_could_have_raised_it() {
    assert_eq!(Sim::after([vec![turn(), permission("1", "waiting")], escaped()].concat()).row(), "idle");
    let mut sim = Sim::after([turn(), message("t", WORKER, "running"), permission("1", "waiting"), settle()]);
    assert_eq!(sim.row(), "ask");
    assert_eq!(sim.play([message("t", WORKER, "cancelled")]).pass_secs(1).row(), "done");
}

#[test]
fn a_dialog_over_the_users_menu_is_judged_by_itself() {
    let inner = |timing: Value| json!({ "type": "inner_dialog_open", "timing": timing });
    let mut sim = Sim::after([turn(), dialog_after(json!({ "key_ms": 20 })), exec("c", "bash")]);
    sim.play([inner(json!({ "key_ms": 20, "step_ms": 900 })), bare("inner_dialog_close")]);
    assert_eq!(sim.rows(), "idle, gentle");
    for ending in [bare("inner_dialog_close"), reply("toolUse"), close()] {
        assert_eq!(sim.play([inner(json!({ "step_ms": 20 }))]).row(), "ask");
        assert_eq!(sim.play([ending]).row(), "gentle");
    }
}

#[test]
fn a_stale_signal_that_gives_way_at_a_prompt_lets_no_finish_through() {
    let mut sim = Sim::after([turn(), asking(true), settle()]);
    assert!(!sim.play(prompt()).rows().contains("done"));
    assert_eq!(sim.phone(), "Question Answered");
}
