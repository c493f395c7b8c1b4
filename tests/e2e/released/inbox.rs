//! The inbox, the marks, the log and the details that a release stored, as a user sees them after an
//! upgrade.
//!
//! The release's daemon was stopped before the failure in `dismissed` was dismissed, and before a key
//! read the finish in `keyed`. `herdr.json` has the panes as they then were, and `board.json` and
//! `log.json` have what the release printed.

use std::time::UNIX_EPOCH;

use rig::facts::*;
use rig::world::{Pane, ScriptedPi, World, wait_for};

use crate::released::SECOND;
use crate::*;

/// The recorded home, moved in time so that the release has only just left it.
struct Upgraded {
    world: World,
    shift_ms: u64,
}

impl Upgraded {
    /// Herdr has the recorded panes, each with a shell on a new terminal, and no daemon runs.
    fn after_a_restart_of_herdr() -> Upgraded {
        let world = SECOND.home();
        for recorded in recorded_panes() {
            world.pane(recorded["cwd"].as_str().unwrap().rsplit('/').next().unwrap());
        }
        let now = u64::try_from(UNIX_EPOCH.elapsed().unwrap().as_millis()).unwrap();
        let home = Upgraded { world, shift_ms: now - SECOND.json("herdr.json")["at"].as_u64().unwrap() };
        SECOND.write_state(&home.world, |text| home.shifted(text));
        home
    }

    /// Gives each pane back its terminal, its Pi and its tokens, as if the release's producers ran on.
    fn with_its_pis_still_running(&self) -> Vec<ScriptedPi<'_>> {
        let mut terminals = Vec::new();
        let mut pis = Vec::new();
        for recorded in recorded_panes() {
            let pane = self.pane(&recorded);
            terminals.push((recorded["terminal_id"].to_string(), pane.record()["terminal_id"].to_string()));
            if recorded["tokens"].is_object() {
                let tokens = serde_json::from_str(&self.shifted(&recorded["tokens"].to_string())).unwrap();
                pane.set_tokens("gentle:v1", tokens);
            }
            if recorded["agent"] == "pi" {
                pis.push(report_as_recorded(pane, &recorded));
            }
        }
        SECOND.write_state(&self.world, |text| {
            terminals.iter().fold(self.shifted(text), |text, (old, new)| text.replace(old, new))
        });
        pis
    }

    /// Starts today's producer for each recorded session.
    fn with_its_sessions_resumed(&self) -> Vec<ScriptedPi<'_>> {
        let mut pis = Vec::new();
        for recorded in recorded_panes() {
            let Some(file) = recorded["agent_session"]["value"].as_str() else { continue };
            let mut pi = self.pane(&recorded).start_silent();
            pi.session = file.rsplit('/').next().unwrap().trim_end_matches(".jsonl").to_owned();
            pi.say([start(&pi.session, "startup"), bare("ready")]);
            pi.wait_bound();
            pis.push(pi);
        }
        pis
    }

    fn pane(&self, recorded: &Value) -> Pane<'_> {
        Pane { world: &self.world, id: recorded["pane_id"].as_str().unwrap().to_owned() }
    }

    /// A number of thirteen digits is a time. No recorded hash has that many in a row.
    fn shifted(&self, text: &str) -> String {
        let mut moved = String::new();
        for piece in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
            let digits = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
            if digits.len() == 13 {
                moved += &(digits.parse::<u64>().unwrap() + self.shift_ms).to_string();
                moved += &piece[13..];
            } else {
                moved += piece;
            }
        }
        moved
    }

    /// What the release printed for `board --json` or `log --json`.
    fn released(&self, command: &str) -> Value {
        serde_json::from_str(&self.shifted(&SECOND.text(&format!("{command}.json")))).unwrap()
    }

    fn today(&self, command: &str) -> Value {
        self.world.gentle(&[command, "--json"]).json()
    }

    fn start_daemon(&self) {
        self.world.gentle(&[]).ok();
    }

    /// Each agent that needs the user, with its state and its cause, in alphabetical order.
    fn waiting(&self) -> Vec<String> {
        let mut agents = needing(&self.today("board"), &["workspace", "display", "cause"]);
        agents.sort();
        agents
    }
}

fn recorded_panes() -> Vec<Value> {
    SECOND.json("herdr.json")["panes"].as_array().unwrap().clone()
}

/// The pane's producer is told nothing, so it leaves the release's files and tokens alone.
fn report_as_recorded<'a>(pane: Pane<'a>, recorded: &Value) -> ScriptedPi<'a> {
    let pi = pane.start_silent();
    wait_for(json!("pi"), || pi.record()["agent"].take());
    let report = json!({
        "pane_id": pi.id, "source": "herdr:pi", "agent": "pi",
        "agent_session_path": recorded["agent_session"]["value"],
    });
    let start = json!({ "seq": 1, "session_start_source": "startup" });
    pi.world.call("pane.report_agent_session", with(report.clone(), start));
    pi.world.call("pane.report_agent", with(report.clone(), json!({ "seq": 2, "state": "working" })));
    if recorded["agent_status"] == "done" {
        pi.world.call("pane.report_agent", with(report, json!({ "seq": 3, "state": "idle" })));
    }
    pi
}

/// One line for each entry, with those of `fields` that are not null.
fn described<'a>(entries: impl IntoIterator<Item = &'a Value>, fields: &[&str]) -> Vec<String> {
    let describe = |entry: &Value| {
        let known = fields.iter().map(|field| &entry[field]).filter(|value| !value.is_null());
        known.map(|value| value.to_string().replace('"', "")).collect::<Vec<_>>().join(" ")
    };
    entries.into_iter().map(describe).collect()
}

fn needing(board: &Value, fields: &[&str]) -> Vec<String> {
    described(board["agents"].as_array().unwrap().iter().filter(|agent| !agent["needs"].is_null()), fields)
}

fn details(board: &Value) -> Vec<String> {
    let fields = ["workspace", "display", "name", "added", "deleted"];
    let mut agents = described(board["agents"].as_array().unwrap(), &fields);
    agents.sort();
    agents
}

fn changes(log: &Value) -> Vec<String> {
    let fields = ["at", "pane_id", "workspace", "display", "name", "cause", "waiting"];
    described(log["changes"].as_array().unwrap(), &fields)
}

#[track_caller]
fn assert_shown_as_the_release_showed_it(home: &Upgraded) {
    let (today, released) = (home.today("board"), home.released("board"));
    let fields = ["workspace", "needs", "cause", "since"];
    assert_eq!(needing(&today, &fields), needing(&released, &fields));
    assert_eq!(details(&today), details(&released));
    assert_eq!(changes(&home.today("log")), changes(&home.released("log")));
}

const LEFT_WAITING: [&str; 3] = ["crashed interrupted", "failed error 401", "unread done"];
const WITH_THE_CUT_OFF_RUN: [&str; 4] =
    ["crashed interrupted", "failed error 401", "unread done", "working interrupted"];

#[test]
fn an_upgrade_beside_running_pis_keeps_their_rows_their_inbox_and_the_log() {
    let home = Upgraded::after_a_restart_of_herdr();
    let pis = home.with_its_pis_still_running();
    assert_eq!(home.waiting(), LEFT_WAITING);
    assert_shown_as_the_release_showed_it(&home);
    assert!(home.world.daemons().is_empty());

    home.start_daemon();
    let rows = ["working", "done · +3 · -1", "idle", "failed", "idle", "idle"];
    wait_for(rows, || pis.iter().map(|pi| row_without_age(pi)).collect::<Vec<_>>());
    assert_shown_as_the_release_showed_it(&home);

    home.world.gentle(&["--stop"]).ok();
    assert_shown_as_the_release_showed_it(&home);
}

/// The recorded layout shows a busy agent's age, which depends on how fast the test runs.
fn row_without_age(pane: &Pane<'_>) -> String {
    let row = pane.row();
    let cells = row.split(" · ").filter(|cell| !cell.starts_with(|c: char| c.is_ascii_digit()));
    cells.collect::<Vec<_>>().join(" · ")
}

#[test]
fn what_the_release_stored_can_be_dismissed_and_marked_unread() {
    let home = Upgraded::after_a_restart_of_herdr();
    let _pis = home.with_its_pis_still_running();
    for line in [["dismiss", "login"], ["dismiss", "w4:p1"], ["unread", "w5:p1"], ["unread", "w7:p1"]] {
        home.world.gentle(&line).ok();
    }
    let marked = ["crashed interrupted", "dismissed error 429", "read done"];
    assert_eq!(home.waiting(), marked);

    home.start_daemon();
    let read = Pane { world: &home.world, id: "w5:p1".to_owned() };
    wait_for("done", || row_without_age(&read));
    assert_eq!(home.waiting(), marked);
}

/// The release itself forgot a key that its daemon had not seen, once that Pi had gone. So the finish in
/// `keyed` may be read or unread.
fn waiting_after_the_restart(home: &Upgraded) -> Vec<String> {
    let mut waiting = home.waiting();
    waiting.retain(|agent| agent != "keyed done");
    waiting
}

#[track_caller]
fn assert_the_log_begins_as_it_did(home: &Upgraded) {
    let history = |log: Value| {
        described(log["changes"].as_array().unwrap(), &["at", "pane_id", "display", "name", "cause"])
    };
    let (mut today, released) = (history(home.today("log")), history(home.released("log")));
    // The run that the restart has cut off is news. Its time is that of its last sign.
    today.retain(|line| !line.ends_with("w3:p1 interrupted"));
    assert!(today.starts_with(&released), "{today:#?} does not begin with {released:#?}");
}

#[test]
fn what_waited_and_what_was_cut_off_wait_after_an_upgrade_and_a_restart_of_herdr() {
    let home = Upgraded::after_a_restart_of_herdr();
    // With no Pi in the pane, the release needed its daemon to tell that the run was cut off.
    let mut waiting = waiting_after_the_restart(&home);
    waiting.retain(|agent| agent != "working interrupted");
    assert_eq!(waiting, LEFT_WAITING);
    assert_the_log_begins_as_it_did(&home);
    assert!(home.world.daemons().is_empty());

    home.start_daemon();
    wait_for(WITH_THE_CUT_OFF_RUN, || waiting_after_the_restart(&home));
    assert_the_log_begins_as_it_did(&home);

    home.world.gentle(&["--stop"]).ok();
    assert_eq!(waiting_after_the_restart(&home), WITH_THE_CUT_OFF_RUN);
}

#[test]
fn resumed_sessions_keep_what_waited_and_their_counts_until_they_run_again() {
    let home = Upgraded::after_a_restart_of_herdr();
    let pis = home.with_its_sessions_resumed();
    let [working, unread, read, failed, dismissed, _keyed] = &pis[..] else { panic!("six sessions") };
    wait_for(WITH_THE_CUT_OFF_RUN, || waiting_after_the_restart(&home));
    assert_the_log_begins_as_it_did(&home);

    home.start_daemon();
    for (pi, row) in [(unread, "done · +3 · -1"), (read, "idle"), (failed, "failed"), (dismissed, "idle")] {
        wait_for(row, || row_without_age(pi));
    }
    wait_for(WITH_THE_CUT_OFF_RUN, || waiting_after_the_restart(&home));

    for pi in [working, unread, failed] {
        pi.say(prompt());
    }
    wait_for(["crashed interrupted"], || waiting_after_the_restart(&home));
    assert_the_log_begins_as_it_did(&home);
}
