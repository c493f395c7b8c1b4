//! The records, marks, notices and settings that the third release stored, as a user sees them after an upgrade
//! and a restart of Herdr. `board.json`, `log.json` and `choices.json` have what that release then printed.

use rig::facts::*;
use rig::world::{World, wait_for};

use crate::released::{HOME, THIRD};
use crate::*;

fn upgraded() -> World {
    let world = THIRD.home();
    world.write(".config/herdr-gentle-shell/settings.json", in_home(&world, "our-settings.json"));
    world.script("notifier", "cat >>~/heard");
    for name in ["shell", "unread", "keyed", "limited", "dismissed", "snoozed", "asking"] {
        world.pane(name);
    }
    world
}

fn in_home(world: &World, fixture: &str) -> String {
    THIRD.text(fixture).replace(HOME, world.path("").to_str().unwrap().trim_end_matches('/'))
}

#[track_caller]
fn assert_printed_as_released(world: &World, command: &str, list: &str) {
    let released: Value = serde_json::from_str(&in_home(world, &format!("{command}.json"))).unwrap();
    let today = world.gentle(&[command, "--json"]).json();
    let (released, today) = (released[list].as_array().unwrap(), today[list].as_array().unwrap());
    assert_eq!(today.len(), released.len(), "{today:#?}");
    for (released, today) in released.iter().zip(today) {
        for (field, value) in released.as_object().unwrap().iter().filter(|(field, _)| *field != "age_ms") {
            assert_eq!(&today[field], value, "{field} of {today:#}");
        }
    }
}

#[test]
fn what_waited_was_read_was_dismissed_or_was_snoozed_still_is_and_the_log_is_whole() {
    let world = upgraded();
    assert_printed_as_released(&world, "board", "agents");
    assert_printed_as_released(&world, "log", "changes");
}

#[test]
fn what_the_release_announced_does_not_ring_again() {
    let world = upgraded();
    let titles = || {
        let title = |line| serde_json::from_str::<Value>(line).ok().map(|notice| notice["title"].clone());
        world.read("heard").lines().filter_map(title).collect::<Value>()
    };
    world.gentle(&["setup"]).ok();
    wait_for(json!(["asking was interrupted"]), titles);
    let new = world.pane("new").start_silent();
    new.say([start("new", "startup"), bare("ready"), turn(), failed_with(401), settle()]);
    wait_for(json!(["asking was interrupted", "new failed: 401"]), titles);
}

#[test]
fn the_choices_the_machines_the_keys_and_the_summary_are_kept() {
    let world = upgraded();
    world.gentle(&["setup", "--keys"]).ok();
    assert_eq!(world.read(CONFIG).replace(r#""machine", "#, ""), THIRD.text("config.toml"));
    let mut released: Value = serde_json::from_str(&in_home(&world, "choices.json")).unwrap();
    // That release stored `quiet` unasked.
    released["failures"] = "announce".into();
    let today = world.gentle(&["configure", "--show", "--json"]).json();
    for (name, value) in released.as_object().unwrap().iter().filter(|(name, _)| *name != "message") {
        assert_eq!(&today[name], value, "{name}");
    }
}
