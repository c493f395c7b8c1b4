//! Situations in which a word, a finish or a silence would be false.

use std::time::Duration;

use gentle_status::stored::timeline;
use gentle_status::wire::herdr;
use gentle_status::wire::moshi::Message;
use gentle_status::wire::presence::Header;
use rig::facts::*;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::sim::{Fate, Sender, Sim};

fn on_the_board(sim: &mut Sim) -> String {
    sim.survey().agents(sim.now.wall)[0].label.to_owned()
}

#[test]
fn a_pi_that_works_with_no_producer_has_no_word_and_the_board_says_working() {
    let mut sim = Sim::after([turn()]);
    sim.kill_producer(0);
    assert_eq!(
        (sim.pass_secs(70).rows().as_str(), on_the_board(&mut sim).as_str()),
        ("idle, gentle, ", "working")
    );
}

#[test]
fn a_failure_outlasts_any_number_of_reloads_but_not_a_new_session() {
    let mut sim = Sim::keeping_failures_quiet();
    sim.play([turn(), reply("error"), settle()]);
    for _ in 0..3 {
        sim.switch(0, start("s", "reload"));
        sim.pass_secs(70);
    }
    assert_eq!(sim.rows(), "idle, gentle, blocked");
    assert_eq!(sim.natives().matches("idle").count(), 1, "Herdr would announce a finish");
    sim.switch(0, start("other", "new"));
    assert_eq!(sim.pass_secs(1).row(), "idle");
}

#[test]
fn an_answer_that_is_cut_off_fails_the_run_only_if_it_is_the_last() {
    assert_eq!(Sim::after([turn(), reply("length"), settle()]).row(), "blocked");
    assert_eq!(Sim::after([turn(), reply("length"), turn(), reply("stop"), settle()]).row(), "done");
}

#[test]
fn an_aborted_answer_is_no_finish_although_an_older_pis_settle_does_not_say_so() {
    assert_eq!(Sim::after([turn(), reply("aborted"), settle()]).rows(), "idle, gentle, idle");
}

#[test]
fn esc_or_a_new_session_in_an_unfocused_pane_never_puts_a_finish_on_the_board() {
    let endings: [fn(&mut Sim); 2] =
        [|sim| sim.tell_all(0, escaped()), |sim| sim.switch(0, start("other", "new"))];
    for end in endings {
        let mut sim = Sim::after([turn()]);
        end(&mut sim);
        assert_eq!(
            (sim.pass_secs(1).pane(0).status().to_owned(), on_the_board(&mut sim)),
            ("done".into(), "idle".into())
        );
        assert_eq!(on_the_board(sim.pass_secs(600)), "idle");
        sim.start_daemon();
        assert_eq!(on_the_board(sim.pass_secs(1)), "idle");
    }
}

#[test]
fn a_long_compaction_reads_gentle_on_a_pi_that_calls_itself_idle_and_a_failed_branch_summary_ends() {
    for (reason, row) in [("manual", "gentle"), ("tree", "idle")] {
        let mut sim = Sim::after([json!({ "type": "compact_start", "reason": reason, "idle": true })]);
        sim.pis[0].idle = Some(true);
        assert_eq!((sim.row().as_str(), sim.pass_secs(120).row().as_str()), ("gentle", row));
    }
}

#[test]
fn a_session_that_changes_every_five_seconds_still_looks_after_the_daemon_on_each_beat() {
    let mut sim = Sim::after([turn()]);
    for number in 0..12 {
        sim.tell(0, launch(&format!("c{number}"), WORKER));
        sim.pass_secs(5);
    }
    assert_eq!(sim.pis[0].daemon_checks, 4);
}

#[test]
fn a_pane_that_cannot_be_read_costs_no_other_its_row_and_keeps_its_past() {
    let mut sim = Sim::after([turn()]);
    let odd = sim.add_pi(start("odd", "startup"));
    sim.tell(odd, asking(true));
    let key = sim.pis[odd].key;
    sim.pass_secs(1).herdr.pane_mut(key).is_odd = true;
    sim.start_daemon();
    sim.pass_secs(20);
    assert_eq!(sim.pis[odd].rows.last().unwrap(), "ask");
    assert_eq!((sim.pass_secs(120).rows().as_str(), sim.timeline.len()), ("idle, gentle", 2));
    assert!(sim.daemon_log.iter().any(|line| line.starts_with("there is no row for 1 pane in Herdr's list")));
}

#[test]
fn one_bad_record_spoils_no_other_list_either() {
    let reply = |request: &herdr::Request, result| {
        request.read_reply(json!({ "result": result }).to_string().as_bytes()).unwrap()
    };
    let plugin = json!({ "plugin_id": "a", "plugin_root": "/a", "enabled": true });
    let lists = [
        json!({ "type": "plugin_list", "plugins": [{ "plugin_id": 1 }, plugin] }),
        json!({ "snapshot": { "panes": [], "workspaces": [null, { "workspace_id": "a" }] } }),
        json!({ "type": "worktree_list", "source": { "repo_root": "/" }, "worktrees": [{}, { "path": "a" }] }),
        json!({ "type": "pane_process_info", "process_info": { "foreground_processes": [7, { "pid": 1, "name": "a" }] } }),
    ];
    let requests = [
        herdr::Request::ListPlugins,
        herdr::Request::Snapshot,
        herdr::Request::ListWorktrees { cwd: "/".into() },
        herdr::Request::ProcessInfo(herdr::PaneId::parse("w1:p1").unwrap()),
    ];
    for (request, list) in requests.iter().zip(lists) {
        assert!(format!("{:?}", reply(request, list.clone())).contains("\"a\""), "{list}");
    }

    let period = json!({ "standing": "ask", "since": 1 });
    let file = json!({ "version": 1, "panes": [{ "pane": 7 }, { "pane": "w1:p1", "terminal": "t", "stretch": period }] });
    assert_eq!(timeline::parse(file.to_string().as_bytes()).len(), 1);

    let common = json!({ "schema": 1, "sessionHash": "h", "incarnation": "i", "generation": 1 });
    let tasks = json!([{ "summary": { "id": null, "status": "running" } }, { "summary": { "id": "t", "status": "running" } }]);
    let activity = with(common.clone(), json!({ "activity": { "tasks": tasks } })).to_string();
    let (counts, digest) =
        (json!({ "running": 2, "queued": 0, "waiting": 0 }), format!("{:x}", Sha256::digest(&activity)));
    let header = with(common, json!({ "heartbeat": 0, "counts": counts, "digest": digest })).to_string();
    let header = Header::parse(header.as_bytes(), "h", Default::default()).unwrap();
    assert_eq!(header.verify(activity.as_bytes()).unwrap().presence().tasks.len(), 1);
}

#[test]
fn more_panes_than_can_have_a_row_are_logged() {
    let mut sim = Sim::new();
    for _ in 0..2048 {
        sim.add_pane();
    }
    sim.herdr.history = Default::default();
    assert!(sim.pass_ms(10).daemon_log.iter().any(|line| line.starts_with("Herdr has more than 2048 panes")));
}

#[test]
fn a_delegate_never_passes_for_a_state_and_review_matches_as_a_word() {
    let cases = [
        ("done", "done-agent"),
        ("Idle", "idle-agent"),
        ("ask", "ask-agent"),
        ("blocked", "blocked-agent"),
        ("preview-builder", "preview-builder"),
        ("code-reviewer", "rdd"),
        ("Security Review", "rdd"),
    ];
    for (agent, word) in cases {
        assert_eq!(Sim::after([turn(), launch("c", agent)]).row(), word);
    }
}

#[test]
fn a_delegate_that_outlives_an_abort_or_a_failure_does_not_name_a_later_finish() {
    for ending in [escaped(), vec![reply("error"), settle()]] {
        let mut sim = Sim::after([turn()].into_iter().chain(background("t", WORKER)).chain(ending));
        sim.play([message("t", WORKER, "completed")]).pass_secs(5).play([turn(), settle()]);
        assert_eq!(sim.pis[0].phone.last(), Some(&Message::Finished { task: None }));
    }
}

#[test]
fn the_record_of_a_crash_goes_when_a_pi_came_back_long_before_the_daemon() {
    let mut sim = Sim::after([turn()]);
    sim.crash(0);
    assert_eq!(sim.pass_secs(1).ledger.len(), 1);
    sim.kill_daemon();
    sim.relaunch(0, start("s", "startup"));
    sim.pass_secs(120).start_daemon();
    assert_eq!(sim.pass_secs(1).ledger.len(), 0);
}

#[test]
fn a_pi_that_crashes_while_there_is_no_daemon_is_an_interruption_and_one_that_quits_is_not() {
    for (last_words, recorded) in [(vec![], 1), (vec![shutdown("quit")], 0)] {
        let mut sim = Sim::after([turn()]);
        sim.pass_secs(1).kill_daemon();
        sim.play(last_words).kill_producer(0);
        sim.herdr.detect(sim.pis[0].key, None);
        sim.pass_secs(1).start_daemon();
        assert_eq!(sim.pass_secs(1).ledger.len(), recorded);
        sim.start_daemon();
        assert_eq!(sim.pass_secs(120).ledger.len(), recorded);
    }
}

#[test]
fn a_word_that_lands_after_its_second_copy_was_refused_does_not_stand_beside_the_next() {
    let mut sim = Sim::open();
    sim.has_herdr_command = true;
    let mut fates =
        vec![Fate::Late(Duration::from_secs(3)), Fate::Refused, Fate::Late(Duration::from_millis(1500))];
    sim.fate = Box::new(move |sent| match sent.by {
        Sender::Daemon(..) if sent.method == "pane.report_metadata" && !fates.is_empty() => fates.remove(0),
        _ => Fate::Arrives,
    });
    // The simulator fails on any row with two words.
    sim.play([turn()]).pass_secs(1).play([asking(true)]);
    assert_eq!(sim.pass_secs(15).row(), "ask");
}
