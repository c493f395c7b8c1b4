//! `setup`, `uninstall` and the sidebar switch.

use std::fs;

use rig::facts::*;
use rig::procs::Proc;
use rig::world::{BASE_CONFIG, World, wait_for};
use serde_json::{Value, json};

use crate::*;

const STOCK: &str = "-extensions/herdr-agent-state.ts";

/// Every file outside Herdr's and our own state, with its mode, link target and checksum.
fn users_files(world: &World) -> String {
    world.sh("find . \\( -path ./.local/state -o -path './.config/herdr/*' ! -name config.toml \\) -prune -o ! -type d \
              -printf '%p %m %l ' -exec sh -c 'cksum <\"$1\"' - {} \\; | sort")
}

fn excluded(world: &World, settings: &str) -> Value {
    serde_json::from_str::<Value>(&world.read(settings)).unwrap()["extensions"].clone()
}

#[test]
fn setup_installs_into_every_pi_home_is_safe_to_repeat_and_uninstall_gives_everything_back() {
    let world = empty();
    let isolated = ".gentle-shell/agent/settings.json";
    world.write(SETTINGS, "{\r\n\t\"theme\": \"dark\",\r\n\t\"n\": 1.0\r\n}");
    world.write(isolated, format!("{{\"extensions\": [\"{STOCK}\"]}}"));
    world.start_herdr();
    let before = users_files(&world);

    let dry = world.gentle(&["setup", "--dry-run"]).ok();
    assert_eq!(
        (users_files(&world), world.daemons().len(), world.state("").exists()),
        (before.clone(), 0, false)
    );
    let said = world.gentle(&["setup"]).ok();
    assert_eq!(said.replace("done: ", "would "), dry);
    assert!(said.contains("/reload") && said.contains("setup --keys"), "{said}");
    assert!(!world.read(CONFIG).contains("keys.command"));
    for home in [".pi/agent", ".gentle-shell/agent"] {
        assert!(world.path(home).join("extensions/herdr-gentle-shell/index.ts").exists());
        assert_eq!(excluded(&world, &format!("{home}/settings.json")), json!([STOCK]));
    }
    let daemon = fs::read_link(format!("/proc/{}/exe", world.daemons()[0].pid)).unwrap();
    assert_eq!(daemon, world.path(".local/bin/gentle-status").canonicalize().unwrap());

    let installed = users_files(&world);
    assert!(world.gentle(&["setup"]).ok().starts_with("Everything is installed and up to date."));
    assert_eq!(users_files(&world), installed);

    world.gentle(&["uninstall"]).ok();
    assert_eq!((users_files(&world), world.daemons().len()), (before, 0));
    assert!(!world.herdr(&["plugin", "list", "--json"]).ok().contains("gentle"));
    assert_eq!(world.gentle(&["uninstall"]).ok(), "Nothing was installed.\n");
}

#[test]
fn the_printed_key_bindings_are_ones_that_herdr_accepts() {
    let world = empty();
    world.gentle(&["setup"]).ok();
    let said = world.gentle(&["configure", "--print"]).err;
    world.write(
        CONFIG,
        format!("{}\n{}", world.read(CONFIG), &said[said.find("[[keys.command]]").unwrap()..]),
    );
    world.herdr(&["config", "check"]).ok();
    assert!(!world.gentle(&["setup"]).ok().contains("--keys"));
}

#[test]
fn whatever_is_missing_or_in_the_way_is_named_and_nothing_is_installed() {
    let cases = [
        ("rm bin/herdr", "Herdr was not found"),
        (
            "rm bin/herdr; printf '#!/bin/sh\\necho herdr 0.8.1' >bin/herdr; chmod +x bin/herdr",
            "Herdr 0.8.2 or later",
        ),
        ("rm -r .pi", "Pi was not found"),
        ("printf '{\\n// mine\\n}' >.pi/agent/settings.json", "settings.json, line 2"),
        (
            "printf '[ui.sidebar.agents.rows_by_agent]\\npi = [[\"agent\"]]' >>.config/herdr/config.toml",
            "config.toml, line 7",
        ),
        ("printf '{\"theme\": \"dark\"' >.pi/agent/settings.json", "Add the closing brace"),
        ("touch .pi/agent/extensions", "read-only"),
    ];
    for (breakage, named) in cases {
        let world = empty();
        world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display())).sh(breakage);
        let before = users_files(&world);
        let ran = world.gentle(&["setup"]);
        assert!(
            ran.code == 1 && ran.err.contains(named) && ran.err.contains("Nothing was installed"),
            "{ran:?}"
        );
        assert_eq!(users_files(&world), before);
    }
}

#[test]
fn links_into_a_dotfiles_folder_and_their_modes_survive_setup_and_removal() {
    let world = empty();
    world.sh(&format!(
        "mkdir dotfiles; mv {CONFIG} {SETTINGS} dotfiles; chmod 640 dotfiles/*
                       ln -s ../../dotfiles/config.toml {CONFIG}; ln -s ~/dotfiles/settings.json {SETTINGS}"
    ));
    let before = users_files(&world);
    world.gentle(&["setup"]).ok();
    assert!(world.path(CONFIG).is_symlink() && world.path(SETTINGS).is_symlink());
    assert_eq!(world.sh("stat -c %a dotfiles/*"), "640\n640\n");
    assert!(
        world.read("dotfiles/config.toml").contains("gentle_title_ask")
            && world.read("dotfiles/settings.json").contains(STOCK)
    );
    world.gentle(&["uninstall"]).ok();
    assert_eq!(users_files(&world), before);
}

#[test]
fn a_read_only_config_gets_the_lines_to_add_and_they_are_recognised_once_pasted() {
    let world = empty();
    world.sh(&format!("chmod 444 {CONFIG} {SETTINGS}"));
    let before = users_files(&world);
    let refused = world.gentle(&["setup"]);
    let lines = world.gentle(&["configure", "--print"]).ok();
    assert!(refused.code == 1 && refused.err.contains(&lines), "{refused:?}");
    assert_eq!(users_files(&world), before);

    // Nix writes the file anew from its values, with no comments.
    let roomy = world.gentle(&["configure", "--print", "--layout", "roomy"]).ok();
    let regenerated =
        toml::to_string_pretty(&toml::from_str::<toml::Value>(&format!("{BASE_CONFIG}{roomy}")).unwrap())
            .unwrap();
    for pasted in [format!("{BASE_CONFIG}{lines}"), format!("{BASE_CONFIG}{roomy}"), regenerated] {
        fs::remove_file(world.path(CONFIG)).unwrap();
        world.sh(&format!("chmod 444 {}", world.write(CONFIG, &pasted).display()));
        world.gentle(&["configure", "--check"]).ok();
        assert!(world.gentle(&["setup"]).ok().contains(&format!("is read-only: add \"{STOCK}\"")));
        world.gentle(&["uninstall"]).ok();
        assert_eq!(world.read(CONFIG), pasted);
    }
}

#[test]
fn the_switch_hands_the_row_back_and_forth_and_keeps_the_chosen_style() {
    let world = installed();
    let pi = world.pane("project").scripted();
    pi.say([turn()]);
    world.gentle(&["configure", "--layout", "roomy", "--palette", "light"]).ok();
    let styled = world.read(CONFIG);
    assert!(styled.contains("$gentle_age") && styled.contains("dim = false"));
    let status = || world.gentle(&["sidebar", "status"]).ok();
    assert!(status().starts_with("Gentle sidebar is enabled (default; no mode file) (ours; "));
    let drawn_by = || world.gentle(&["sidebar", "status", "--json"]).json().get("drawn_by").cloned();
    assert_eq!(drawn_by(), Some(json!("ours")));

    for _ in 0..2 {
        pi.wait_row("gentle");
        assert!(
            world
                .gentle(&["sidebar", "toggle"])
                .ok()
                .starts_with("Gentle sidebar disabled; Herdr draws its own rows again.")
        );
        pi.wait_row("");
        world.gentle(&["setup"]).ok();
        assert_eq!((world.read(CONFIG), world.read(SETTINGS)), (BASE_CONFIG.to_owned(), "{}".to_owned()));
        assert!(status().starts_with("Gentle sidebar is disabled (native; "));
        assert_eq!(drawn_by(), Some(json!("native")));
        let enabled = world.gentle(&["sidebar", "enable", "--json"]).json();
        assert_eq!(
            enabled,
            json!({ "code": 0, "message": "Gentle sidebar enabled (ours). Run /reload in each open Pi.", "drawn_by": "ours" })
        );
        world.gentle(&["setup"]).ok();
        world.gentle(&["configure", "--apply"]).ok();
        assert_eq!((world.read(CONFIG), excluded(&world, SETTINGS)), (styled.clone(), json!([STOCK])));
    }
    assert_eq!(world.read(world.state("gentle-sidebar-mode.json")), "{\"version\":1,\"enabled\":true}\n");
    world.write(world.state("gentle-sidebar-mode.json"), "junk");
    assert_eq!(world.gentle(&["sidebar", "toggle"]).code, 1);
    assert!(status().starts_with("Gentle sidebar is malformed (unknown; "));
    assert_eq!(drawn_by(), Some(Value::Null));
}

#[test]
fn a_switch_that_fails_half_way_records_no_mode_and_converges_when_run_again() {
    let world = set_up(stand_in());
    for (verb, enabled, exclusions) in [("disable", false, Value::Null), ("enable", true, json!([STOCK]))] {
        let mode = world.read(world.state("gentle-sidebar-mode.json"));
        fault(&world, "refuse", "server.reload_config", 1);
        let failed = world.gentle(&["sidebar", verb]);
        assert!(
            failed.code == 1 && failed.err.starts_with(&format!("Could not {verb}: reload failed")),
            "{failed:?}"
        );
        assert_eq!(world.read(world.state("gentle-sidebar-mode.json")), mode);

        world.call("stand_in.requests", json!({}));
        world.gentle(&["sidebar", verb]).ok();
        assert!(world.call("stand_in.requests", json!({})).to_string().contains("server.reload_config"));
        assert!(world.read(world.state("gentle-sidebar-mode.json")).contains(&enabled.to_string()));
        assert_eq!(
            (world.read(CONFIG).contains("gentle_title"), excluded(&world, SETTINGS)),
            (enabled, exclusions)
        );
    }
}

#[test]
fn settings_wait_for_pis_lock_and_a_damaged_record_leaves_the_entry_alone() {
    let world = empty();
    world.sh(&format!("mkdir {SETTINGS}.lock"));
    assert!(world.gentle(&["setup"]).err.contains("Pi is holding it"));
    assert_eq!(world.read(SETTINGS), "{}");
    world.sh(&format!("touch -d '30 seconds ago' {SETTINGS}.lock"));
    world.gentle(&["setup"]).ok();
    assert!(!world.path(format!("{SETTINGS}.lock")).exists());

    let record = world.state("pi-extension-exclusion-owned");
    let expected = format!(
        "{{\"version\":1,\"entry\":\"{STOCK}\",\"settings\":\"{}\"}}\n",
        world.path(SETTINGS).display()
    );
    assert_eq!(world.read(&record), expected);
    world.write(record, "junk");
    assert!(world.gentle(&["uninstall"]).ok().contains("is not a valid record"));
    assert_eq!(excluded(&world, SETTINGS), json!([STOCK]));
}

#[test]
fn setup_takes_over_from_the_node_plugin() {
    let world = empty();
    let state = ".local/state/herdr/plugins/herdr-gentle-shell";
    let config = format!("{BASE_CONFIG}\n{}", include_str!("../fixtures/node-plugin-block.toml"));
    world.write(CONFIG, config.replace(r##", { token = "$gentle_changes_pull", fg = "#89b4fa" }"##, ""));
    let settings = json!({ "packages": ["npm:herdr-gentle-shell"], "extensions": [STOCK, "-extensions/moshi-hooks.ts"] });
    let settings_path = world.write(SETTINGS, settings.to_string());
    world.write(
        format!("{state}/pi-extension-exclusion-owned"),
        json!({ "version": 1, "entry": STOCK, "settings": settings_path }).to_string(),
    );
    world.write(
        format!("{state}/gentle-moshi.json"),
        r#"{"enabled":true,"updatedAt":"2026-01-01T00:00:00.000Z"}"#,
    );
    let record = json!({ "session_hash": null, "observed_display": "worker", "last_fresh_ts": 1, "interrupted_at": 2, "reason": "agent_disappeared" });
    world.write(
        format!("{state}/gentle-interruptions.json"),
        json!({ "version": 1, "panes": { "w1:p1": record } }).to_string(),
    );
    world.write(
        "old/herdr-plugin.toml",
        "id = 'herdr-gentle-shell'\nname = 'Old'\nversion = '1.7.0'\nmin_herdr_version = '0.8.2'\n",
    );
    let script = world.write("old/bin/gentle-status.js", "while sleep 0.1; do :; done");
    world.start_herdr().herdr(&["plugin", "link", world.path("old").to_str().unwrap()]).ok();
    let mut node_daemon = world.command("/bin/sh").arg(script).arg("--run").spawn().unwrap();
    world.write(format!("{state}/gentle-status.pid"), node_daemon.id().to_string());
    let left_behind = world.pane("shell");
    left_behind.set_tokens(
        "plugin:herdr-gentle-shell",
        json!({ "gentle_title_worker": "worker", "gentle_row_worker": "pi · worker" }),
    );

    let said = world.gentle(&["setup"]).ok();
    assert!(said.contains("pi remove npm:herdr-gentle-shell"), "{said}");
    assert!(Proc::of(node_daemon.id().cast_signed()).is_none() && !node_daemon.wait().unwrap().success());
    assert!(!world.state("").exists(), "a second state folder was begun");
    wait_for(Vec::<String>::new(), || left_behind.token_names());
    assert_eq!(world.gentle(&["trace", "w1:p1"]).json()["interruption"], record);
    assert_eq!(
        (world.read(CONFIG).matches("# BEGIN").count(), world.read(CONFIG).contains("gentle_changes_pull")),
        (1, true)
    );
    assert_eq!(world.gentle(&["moshi", "status", "--json"]).json()["enabled"], true);

    world.gentle(&["uninstall"]).ok();
    assert_eq!((world.read(CONFIG), excluded(&world, SETTINGS)), (BASE_CONFIG.to_owned(), Value::Null));
}

#[test]
fn the_node_producers_tokens_are_drawn() {
    let world = installed();
    let pane = world.pane("project");
    world.script("other/pi", "read line");
    pane.send("~/other/pi\r");
    pane.wait_row("idle");
    let session =
        json!({ "agent_session_path": "/home/user/s/a.jsonl", "session_start_source": "startup", "seq": 1 });
    world.call(
        "pane.report_agent_session",
        with(json!({ "pane_id": pane.id, "source": "herdr:pi", "agent": "pi" }), session),
    );
    // It writes expiries on the ceiling, no TTL, and a timestamp as its refresh request.
    let (hash, expiry) = (
        "hAacMtTIBUSxGBWz-CZHkHvLhC9dni6qY-ZDCJs1vKc",
        std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() + 60_000,
    );
    let tokens = json!({
        "gentle_work_v1": format!("{hash}:3:{expiry}"), "gentle_roles_v1": "explore,worker", "gentle_names_v1": "fix it",
        "gentle_changes_v2": format!("{hash}:5:110:22:{expiry}"), "gentle_changes_v1": format!("{hash}:5:132:{expiry}"),
    });
    pane.set_tokens("gentle:v1", tokens);
    world.write(world.state("gentle-status.refresh"), expiry.to_string());
    pane.wait_row("explorer (3) · +110 · -22");
}

#[test]
fn the_users_own_links_under_our_names_survive_setup_and_removal() {
    let world = empty();
    world.write("checkout/index.ts", "mine");
    world.script(".cargo/bin/gentle-status", "mine");
    world.sh("mkdir -p .local/bin .pi/agent/extensions; ln -s ~/.cargo/bin/gentle-status .local/bin
              ln -s ~/checkout .pi/agent/extensions/herdr-gentle-shell");
    let before = users_files(&world);
    assert!(world.gentle(&["setup"]).ok().contains("is your own, so it was left as it is"));
    world.gentle(&["uninstall"]).ok();
    assert_eq!(users_files(&world), before);
}

#[test]
fn setup_finishes_without_a_state_folder_and_uninstall_without_herdr() {
    let world = empty();
    world.write(".local/state/herdr/plugins/herdr-gentle-agents", "");
    assert!(world.gentle(&["setup"]).ok().contains("writable and run setup again"));
    world.set("HERDR_BIN_PATH", "/nonexistent/herdr");
    assert!(world.gentle(&["uninstall"]).ok().contains("Herdr was not found"));
    assert!(!world.path(".local/share/herdr-gentle-shell").exists() && world.read(CONFIG) == BASE_CONFIG);
}

#[test]
fn an_update_says_from_which_build_to_which() {
    let world = empty();
    world.gentle(&["setup"]).ok();
    world.sh(&format!("cp '{PRODUCT}' newer; echo >>newer"));
    let [old, new] =
        [".local/bin/gentle-status", "./newer"].map(|binary| world.sh(&format!("{binary} --version")));
    let [old, new] = [&old, &new].map(|said| said.trim_end().trim_start_matches("gentle-status "));
    assert_ne!(old, new);
    assert!(world.sh("./newer setup").contains(&format!("from {old} to {new}\n")));
}
