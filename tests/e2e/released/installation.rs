//! The choices and the edits of other programs' files that a release left behind.

use rig::facts::turn;
use rig::world::{World, wait_until};

use crate::released::{FIRST, RELEASES, SECOND};
use crate::*;

/// The released extension looks in this sentence for `(ours; ` or `(native; `.
fn sidebar_sentence(world: &World) -> String {
    world.gentle(&["sidebar", "status", "--json"]).json()["message"].as_str().unwrap().to_owned()
}

#[test]
fn an_upgrade_keeps_the_records_the_ages_the_round_the_switches_and_the_choices() {
    let world = FIRST.home();
    let shell = world.pane("shell");
    let crashed = world.pane("crashed");
    let working = world.pane("working").scripted();
    working.say([turn()]);
    working.wait_native("working");
    // On Herdr 0.9 the released rows still draw, and `setup` gives them the machine's cell.
    let mut config = FIRST.text("config.toml");
    if world.herdr_is_0_9() {
        config = config.replace(r#"["state_icon", "#, r#"["state_icon", "machine", "#);
    } else {
        world.gentle(&["configure", "--check"]).ok();
    }
    assert!(sidebar_sentence(&world).contains("enabled (ours; "));
    world.gentle(&["setup"]).ok();
    wait_until("the row", || working.row(), |row| row.starts_with("gentle"));

    let record = &FIRST.json("state/gentle-interruptions.json")["panes"][&crashed.id];
    assert_eq!(&ledger(&world)["panes"][&crashed.id], record);
    assert_eq!(world.gentle(&["trace", &crashed.id]).json()["since"], record["interrupted_at"]);

    let timeline = FIRST.json("state/gentle-timeline.json");
    let entry = timeline["panes"].as_array().unwrap().iter().find(|it| it["pane"] == working.id).unwrap();
    assert_eq!(world.gentle(&["trace", &working.id]).json()["since"], entry["stretch"]["since"]);
    // Only the roomy layout, which the user chose, shows the age.
    assert!(working.token_names().contains(&"gentle_age".to_owned()), "{:?}", working.token_names());

    crashed.focus();
    world.gentle(&["back"]).ok();
    assert_eq!(shell.record()["focused"], true);

    assert_eq!(world.gentle(&["moshi", "status", "--json"]).json()["enabled"], true);
    assert!(sidebar_sentence(&world).contains("enabled (ours; "));
    assert_eq!(world.read(CONFIG), config);
    assert_eq!(world.read(SETTINGS), FIRST.text("settings.json"));
    assert_eq!(log(&world).matches("corrupt").count() + log(&world).matches("malformed").count(), 0);
}

#[test]
fn an_upgrade_keeps_the_keys_the_style_the_preferences_and_the_way_back() {
    let world = SECOND.home();
    let shell = world.pane("shell");
    let crashed = world.pane("crashed");
    let mut config = SECOND.text("config.toml");
    if world.herdr_is_0_9() {
        config = config.replace(r#"["state_icon", "#, r#"["state_icon", "machine", "#);
    } else {
        world.gentle(&["configure", "--check"]).ok();
    }
    world.gentle(&["setup"]).ok();
    assert_eq!(world.read(CONFIG), config);
    assert!(world.gentle(&["setup", "--keys"]).ok().starts_with("done: bind prefix+m to snooze in"));
    assert_eq!(world.read(SETTINGS), SECOND.text("settings.json"));
    assert_eq!(choices(&world), ["roomy", "light", "plain", "kept", "announce", "need"]);
    world.gentle(&["configure", "--failures", "quiet"]).ok();
    world.gentle(&["setup"]).ok();
    assert_eq!(choices(&world)[4], "quiet");
    assert_eq!(world.gentle(&["moshi", "status", "--json"]).json()["enabled"], true);
    assert!(sidebar_sentence(&world).contains("enabled (ours; "));

    crashed.focus();
    world.gentle(&["back"]).ok();
    assert_eq!(shell.record()["focused"], true);
}

fn choices(world: &World) -> [Value; 6] {
    let shown = world.gentle(&["configure", "--show", "--json"]).json();
    ["layout", "palette", "words", "done", "failures", "view"].map(|name| shown[name].clone())
}

#[test]
fn failures_that_the_release_announced_are_still_announced() {
    let world = stand_in();
    world.write(world.state("gentle-preferences.json"), SECOND.text("preferences-announce.json"));
    assert_eq!(choices(&world)[2..], ["plain", "kept", "announce", "active"]);
}

#[test]
fn a_sidebar_that_a_release_switched_off_stays_off() {
    for release in RELEASES {
        let world = stand_in();
        world.write(world.state("gentle-sidebar-mode.json"), release.text("sidebar-off.json"));
        assert!(sidebar_sentence(&world).contains("disabled (native; "), "{release:?}");
    }
}

#[test]
fn uninstall_gives_back_the_bytes_that_the_user_had_before_a_release() {
    for release in RELEASES {
        let world = release.home();
        world.gentle(&["uninstall"]).ok();
        assert_eq!(world.read(CONFIG), release.text("users-config.toml"), "{release:?}");
        assert_eq!(world.read(SETTINGS), release.text("users-settings.json"), "{release:?}");
    }
}
