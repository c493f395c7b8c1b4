//! Stored files that are bad, too many, or cannot be written.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use gentle_status::token::SessionHash;
use rig::facts::*;
use rig::world::{ScriptedPi, wait_for, wait_until};
use serde_json::json;

use crate::inbox::{pi_that, waiting};
use crate::pi::the_producer;
use crate::*;

fn failure(status: u16) -> Vec<Value> {
    [entered(), prompt_taken(), vec![failed_with(status), settle()]].concat()
}

fn record_of(pi: &ScriptedPi<'_>) -> PathBuf {
    let session = SessionHash::of(&session_file(&pi.session)).to_string();
    pi.world.state_file("records", &session, ".jsonl")
}

#[test]
fn a_failure_on_a_full_disk_is_on_the_row_and_the_board_and_the_record_catches_up() {
    let world = installed();
    let pi = pi_that(&world, "api", failure(401), "blocked");
    world.gentle(&["dismiss", &pi.id]).ok();
    pi.wait_row("idle");
    let limit_files_to = |bytes: &str| {
        for process in [the_producer(&world), world.daemons().remove(0)] {
            world.sh(&format!("prlimit --pid {} --fsize={bytes}:", process.pid));
        }
    };

    limit_files_to("0");
    pi.say([entered(), prompt_taken()].concat());
    pi.wait_row("gentle");
    pi.say([failed_with(429), settle()]);
    pi.wait_row("blocked");
    assert_eq!(waiting(&world), "api=error");
    assert!(world.gentle(&["doctor"]).out.contains("could not be written, and is behind"));
    let on_the_full_disk = world.sh(&format!("trap '' XFSZ; ulimit -f 0; {PRODUCT} doctor || true"));
    assert!(on_the_full_disk.contains("nothing can be stored"), "{on_the_full_disk}");

    limit_files_to("unlimited");
    wait_for("api=error:429", || waiting(&world));
    assert_eq!(pi.row(), "blocked");
    assert!(!world.gentle(&["doctor"]).out.contains("is behind"));
}

#[test]
fn a_record_that_is_missing_corrupt_huge_or_of_a_later_version_costs_only_that_agents_detail() {
    let world = installed();
    let spoiled = pi_that(&world, "api", failure(401), "blocked");
    let _other = pi_that(&world, "web", failure(429), "blocked");
    let path = record_of(&spoiled);
    let good = world.read(&path);
    let has_run = || {
        let board = world.gentle(&["board", "--json"]).json();
        let agents = board["agents"].as_array().unwrap();
        ["api", "web"].map(|name| agents.iter().any(|it| it["workspace"] == name && it["run"].is_string()))
    };
    assert_eq!(has_run(), [true, true]);

    let padded = good.replacen("}\n", &format!("}}{}\n", " ".repeat(1 << 20)), 1);
    let later = good.replace("\"version\":1", "\"version\":2");
    for content in [Some(format!("{good}\0\n")), Some(padded), Some(later), None] {
        match content {
            Some(content) => fs::write(&path, content).unwrap(),
            None => fs::remove_file(&path).unwrap(),
        }
        assert_eq!((waiting(&world).as_str(), has_run()), ("api=error web=error:429", [false, true]));
        assert!(world.gentle(&["log"]).ok().contains("429"));
        assert_eq!(world.gentle(&["wait", &spoiled.id, "--timeout", "0"]).out, "failed\n");
    }

    spoiled.say(failure(500));
    wait_for("api=error:500 web=error:429", || waiting(&world));
}

#[test]
fn one_session_in_two_panes_has_a_failure_of_its_own_in_each() {
    let world = installed();
    let first = pi_that(&world, "api", failure(401), "blocked");
    world.gentle(&["dismiss", &first.id]).ok();
    let mut second = world.pane("web").start_silent();
    second.session = first.session.clone();
    second.say([start(&second.session, "startup"), bare("ready")]);
    second.wait_bound();
    second.say(failure(429));
    second.wait_row("blocked");
    first.wait_row("idle");
    assert_eq!(waiting(&world), "web=error:429");
    world.gentle(&["unread", &first.id]).ok();
    assert_eq!(waiting(&world), "api=error:401 web=error:429");
}

#[test]
fn records_that_are_left_behind_are_bounded_in_age_and_number_and_a_kept_one_stays() {
    let world = empty();
    world.start_herdr();
    let make_old = |path: &PathBuf, hours: u64| {
        let written_at = SystemTime::now() - Duration::from_secs(hours * 3600);
        File::options().write(true).open(path).unwrap().set_modified(written_at).unwrap();
    };
    let leave_behind = |hours: u64| {
        let name = format!("records/{}.{hours:016x}.jsonl", SessionHash::of("gone"));
        let path = world.write(world.state(&name), "");
        make_old(&path, hours);
        path
    };
    let living = world.pane("api").scripted();
    wait_until("its place", || world.read(record_of(&living)), |it| it.contains("\"place\":{"));
    make_old(&record_of(&living), 40 * 24);

    let [recent, old] = [29 * 24, 31 * 24].map(leave_behind);
    let _second = world.pane("web").scripted();
    assert_eq!([recent.exists(), old.exists(), record_of(&living).exists()], [true, false, true]);

    let many: Vec<PathBuf> = (1..=300).map(leave_behind).collect();
    let _third = world.pane("docs").scripted();
    let kept: Vec<bool> = many.iter().map(|path| path.exists()).collect();
    assert_eq!(kept, [vec![true; 256], vec![false; 44]].concat());
}

#[test]
fn an_inbox_of_a_later_version_is_kept_aside_and_an_unknown_preference_costs_only_itself() {
    let world = empty();
    let inbox = json!({ "version": 2, "sessions": "what a later release knows" }).to_string();
    world.write(world.state("gentle-inbox.json"), &inbox);
    let preferences =
        json!({ "version": 1, "words": "plain", "done": "forever", "failures": "announce", "view": "need" });
    world.write(world.state("gentle-preferences.json"), preferences.to_string());
    let world = set_up(world);

    let said = wait_until("the log's line", || log(&world), |log| log.contains("the inbox cannot be used"));
    assert!(said.contains("kept as") && said.contains("gentle-inbox.json."), "{said}");
    assert_eq!(world.sh(&format!("cat {}*", world.state("gentle-inbox.json").display())), inbox);

    let shown = world.gentle(&["configure", "--show", "--json"]).json();
    let choices = ["words", "done", "failures", "view"].map(|name| shown[name].clone());
    assert_eq!(choices, ["plain", "timed", "announce", "need"]);
    pi_that(&world, "api", failure(401), "failed");
}

#[test]
fn the_record_of_a_pi_at_rest_follows_its_pane_through_a_move_and_a_handoff() {
    let world = installed();
    let mut pi = world.pane("project").scripted();
    let wait_for_place = |pi: &ScriptedPi<'_>| {
        let pane = pi.record();
        let place = json!({ "pane": pane["pane_id"], "terminal": pane["terminal_id"] });
        wait_for(place, || {
            let record = fs::read_to_string(record_of(pi)).unwrap();
            serde_json::from_str::<Value>(record.lines().next().unwrap()).unwrap()["place"].take()
        });
    };
    wait_for_place(&pi);
    pi.pane.move_beside(&world.pane("other"));
    wait_for_place(&pi);
    world.hand_off();
    wait_until("the new server", || world.try_call("ping", json!({})), Option::is_some);
    wait_for_place(&pi);
}

#[test]
fn a_session_with_records_from_two_other_panes_is_resumed_although_herdr_gives_no_list() {
    let world = set_up(stand_in());
    let resume = |name: &str| {
        let pi = world.pane(name).start_silent();
        pi.say([start("shared", "resume"), bare("ready"), turn()]);
        pi.wait_row("gentle");
        pi
    };
    drop([resume("one"), resume("two")].map(ScriptedPi::crash));
    wait_for(0, || world.running("produce").len());
    world.gentle(&["--stop"]).ok();
    fault(&world, "hang", "pane.list", 1);
    resume("three");
}
