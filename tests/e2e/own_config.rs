//! `setup` and `uninstall` beside the user's own rows and keys.

use rig::world::BASE_CONFIG;

use crate::*;

fn pi_rows(world: &World) -> String {
    let config: Value = toml::from_str(&world.read(CONFIG)).unwrap();
    config["ui"]["sidebar"]["agents"]["rows_by_agent"]["pi"].to_string()
}

fn doctor_on_rows(world: &World) -> Value {
    let report = world.gentle(&["doctor", "--json"]).json();
    report["findings"].as_array().unwrap().iter().find(|it| it["check"] == "rows").unwrap()["level"].clone()
}

#[test]
fn general_rows_are_kept_on_pi_panes_and_doctor_notices_when_they_change() {
    let rows = r##"[["state_icon", "tab"], [{ token = "$cost", fg = "#abc" }, "terminal_title"]]"##;
    let sixteen = format!("{},{}]", rows.strip_suffix(']').unwrap(), [r#"["agent"]"#; 14].join(","));
    let forms = [
        format!("[ui.sidebar.agents]\nrows = {sixteen}\n"),
        format!("[ui]\nsidebar.agents.rows = {rows}\n"),
        format!("[ui.sidebar]\nagents = {{ rows = {rows} }}\n"),
    ];
    let world = empty();
    world.start_herdr();
    for form in forms {
        let original = format!("{BASE_CONFIG}{form}");
        let form_rows = form[form.find("rows = ").unwrap()..].to_owned();
        world.write(CONFIG, &original);
        world.gentle(&["setup"]).ok();
        for layout in ["roomy", "compact", "default"] {
            world.gentle(&["configure", "--layout", layout]).ok();
            world.herdr(&["config", "check"]).ok();
            let shown = pi_rows(&world);
            assert!(
                ["tab", "$cost", "#abc", "terminal_title", "title_ask"].iter().all(|it| shown.contains(it))
            );
        }
        assert_eq!(doctor_on_rows(&world), "pass");

        world.write(CONFIG, world.read(CONFIG).replace(&form_rows, &form_rows.replace("$cost", "$model")));
        assert_eq!(doctor_on_rows(&world), "warn");
        world.gentle(&["setup"]).ok();
        assert!(pi_rows(&world).contains("$model") && !pi_rows(&world).contains("$cost"));
        world.gentle(&["uninstall"]).ok();
        assert_eq!(world.read(CONFIG), original.replace("$cost", "$model"));
    }
}

#[test]
fn doctor_notices_a_copy_that_has_fallen_behind_in_a_read_only_config() {
    let world = empty();
    world.write(CONFIG, format!("{BASE_CONFIG}[ui.sidebar.agents]\nrows = [['tab']]\n"));
    world.gentle(&["setup"]).ok();
    world.sh(&format!("sed -i \"s/'tab'/'pane'/\" {CONFIG}; chmod 444 {CONFIG}"));
    assert_eq!(doctor_on_rows(&world), "warn");
    assert!(world.gentle(&["configure", "--print"]).ok().contains(r#"pi = [["pane"], "#));
}

#[test]
fn our_printed_rows_with_one_of_the_users_are_accepted_and_left_alone() {
    let world = empty();
    let marked = world.gentle(&["configure", "--print"]).ok().replace("]\n# END", ", [\"tab\"]]\n# END");
    let unmarked: String = marked.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
    for lines in [marked, unmarked] {
        let config = format!("{BASE_CONFIG}{lines}");
        world.write(CONFIG, &config);
        world.gentle(&["setup"]).ok();
        assert_eq!(doctor_on_rows(&world), "pass");
        assert_eq!(world.gentle(&["configure", "--layout", "roomy"]).code, 2);
        assert_eq!(world.read(CONFIG), config);
        for removal in [&["sidebar", "disable"][..], &["uninstall"]] {
            assert!(world.gentle(removal).ok().contains("so they were left"));
            assert_eq!(world.read(CONFIG), config);
        }
        world.gentle(&["sidebar", "enable"]).ok();
    }
}

#[test]
fn the_lines_offered_for_other_pi_rows_keep_their_cells() {
    let world = empty();
    let table = format!("{BASE_CONFIG}[ui.sidebar.agents.rows_by_agent]\n");
    world.write(CONFIG, format!("{table}pi = [['state_icon', 'tab'], ['$summary'], ['$summary2']]\n"));
    let refused = world.gentle(&["setup"]);
    let offered = world.gentle(&["configure", "--print"]).ok();
    assert!(refused.code == 1 && refused.err.contains(&offered), "{refused:?}");
    assert!(offered.starts_with(r#"pi = [["state_icon", "tab"], [{ token = "$gentle_title_"#), "{offered}");
    assert!(offered.ends_with("], [\"$summary\"], [\"$summary2\"]]\n"), "{offered}");

    world.write(CONFIG, format!("{table}{offered}"));
    world.herdr(&["config", "check"]).ok();
    world.gentle(&["setup"]).ok();
    assert_eq!(world.read(CONFIG), format!("{table}{offered}"));
}

#[test]
fn the_machine_cell_follows_herdrs_version() {
    let world = stand_in();
    for (version, has_machine) in [("0.9.0", true), ("0.8.2", false), ("0.9.4", true)] {
        world.set("HERDR_BIN_PATH", world.script("versioned", &format!("echo herdr {version}")));
        world.gentle(&["configure", "--apply"]).ok();
        assert_eq!(pi_rows(&world).contains("machine"), has_machine, "{version}");
    }
}

#[test]
fn free_keys_are_suggested_and_bound_and_outlast_everything_but_uninstall() {
    let world = empty();
    let original = format!(
        "{BASE_CONFIG}[keys]\nzoom = 'prefix+a'\n\n[[keys.command]]\nkey = 'prefix+i'\ncommand = 'top'\n"
    );
    world.write(CONFIG, &original);
    assert_eq!(world.start_herdr().gentle(&["setup"]).ok().matches("key").count(), 2);
    let suggested = world.gentle(&["configure", "--print"]).err;
    assert!(suggested.contains("\"prefix+y\"") && !suggested.contains("\"prefix+a\""), "{suggested}");
    let said = world.gentle(&["setup", "--keys"]).ok();
    assert!(
        said.contains("prefix+m to next, prefix+shift+a to back, prefix+f to board, prefix+u to dismiss")
    );
    world.herdr(&["config", "check"]).ok();

    let bound = world.read(CONFIG);
    for again in [&["setup"][..], &["setup", "--keys"]] {
        assert!(world.gentle(again).ok().starts_with("Everything is installed and up to date."));
        assert_eq!(world.read(CONFIG), bound);
    }
    world.gentle(&["sidebar", "disable"]).ok();
    assert!(world.read(CONFIG).contains("herdr-gentle-shell.board") && pi_rows(&world) == "null");
    world.gentle(&["sidebar", "enable"]).ok();

    let files = || world.sh("find .config/herdr/config.toml .pi .local/share .local/bin -printf '%p %T@\\n'");
    let before = (files(), world.daemons().len());
    let dry = world.gentle(&["uninstall", "--dry-run"]).ok();
    assert_eq!((files(), world.daemons().len()), before);
    let said = world.gentle(&["uninstall"]).ok();
    assert_eq!(said.replace("done: ", "would "), dry);
    assert!(dry.contains("would remove the link"), "{dry}");
    assert!(said.contains("the inbox") && said.contains("details/, changes/"), "{said}");
    assert_eq!(world.read(CONFIG), original);
}

#[test]
fn keys_that_the_user_pasted_are_not_bound_again_and_uninstall_names_them() {
    let world = empty();
    let original = format!(
        "{BASE_CONFIG}[[keys.command]]\nkey = 'f5'\ntype = 'plugin_action'\ncommand = 'herdr-gentle-shell.next'\n"
    );
    world.write(CONFIG, &original);
    assert!(world.gentle(&["setup", "--keys"]).ok().contains("bind prefix+shift+a to back"));
    assert_eq!(world.read(format!("{CONFIG}.herdr-gentle-agents.bak")), original);
    assert!(world.gentle(&["uninstall"]).ok().contains("as they no longer work: f5."));
    assert_eq!(world.read(CONFIG), original);
}

#[test]
fn uninstall_names_a_status_bar_that_runs_our_summary_and_leaves_it() {
    let world = empty();
    let original = format!(
        "{BASE_CONFIG}[ui]\ntab_bar_right = [{{ type = 'command', command = 'gentle-status summary' }}]\n"
    );
    world.write(CONFIG, &original);
    world.gentle(&["setup"]).ok();
    assert!(world.gentle(&["uninstall"]).ok().contains("Take `gentle-status summary` out of"));
    assert_eq!(world.read(CONFIG), original);
}

#[test]
fn uninstall_names_a_fault_in_the_config_once() {
    let world = empty();
    world.write(CONFIG, "[keys\n");
    let ran = world.gentle(&["uninstall"]);
    assert_eq!((ran.code, ran.err.matches("not valid TOML").count()), (1, 1), "{ran:?}");
}

#[test]
fn a_key_that_the_user_has_since_taken_is_named_and_moved() {
    let world = installed();
    world.gentle(&["setup", "--keys"]).ok();
    world.write(CONFIG, format!("keys.zoom = 'prefix+a'\nkeys.goto = 'i'\n{}", world.read(CONFIG)));
    let doctor = || world.gentle(&["doctor"]).out.matches("you have bound").count();
    assert_eq!(doctor(), 1);
    assert!(world.gentle(&["setup", "--keys"]).ok().contains("move next from prefix+a to prefix+m"));
    assert_eq!(doctor(), 0);
}

#[test]
fn setup_and_uninstall_work_after_herdr_has_reset_the_keys() {
    let users_keys = format!("{BASE_CONFIG}[keys]\nzoom = 'prefix+z'\n");
    for (original, are_rows_last) in [(BASE_CONFIG, false), (BASE_CONFIG, true), (&users_keys, false)] {
        let world = empty();
        world.write(CONFIG, original);
        world.gentle(&["setup", "--keys"]).ok();
        if are_rows_last {
            world.gentle(&["configure", "--uninstall"]).ok();
            world.gentle(&["configure", "--apply"]).ok();
        }
        world.herdr(&["config", "reset-keys"]).ok();
        assert!(!world.read(CONFIG).contains("keys.command"));
        world.gentle(&["setup", "--keys"]).ok();
        assert_eq!(world.read(CONFIG).matches("keys.command").count(), 5);
        world.herdr(&["config", "reset-keys"]).ok();
        let users_key = "[[keys.command]]\nkey = 'prefix+m'\ncommand = 'true'\n";
        world.write(CONFIG, format!("{}\n{users_key}", world.read(CONFIG)));
        world.gentle(&["uninstall"]).ok();
        assert_eq!(world.read(CONFIG).strip_suffix(users_key).unwrap().trim_end(), BASE_CONFIG.trim_end());
    }
}

#[test]
fn after_a_change_of_theme_show_and_doctor_say_what_the_rows_have_and_what_they_lack() {
    let world = installed();
    world.write(CONFIG, format!("theme.name = 'one-light'\n{}", world.read(CONFIG)));
    let shown = world.gentle(&["configure", "--show"]).ok();
    assert!(shown.contains("palette dark") && shown.contains("now calls for light"), "{shown}");
    assert!(world.gentle(&["doctor"]).out.contains("lack the light colours"));
    world.gentle(&["setup"]).ok();
    let shown = world.gentle(&["configure", "--show"]).ok();
    assert!(shown.contains("palette light") && !shown.contains("calls for"), "{shown}");
}
