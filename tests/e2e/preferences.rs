//! Names on the sidebar, and the choices that `configure` stores.

use rig::facts::*;
use rig::world::{Pane, World, wait_for};
use serde_json::{Value, json};

use crate::*;

fn label(pane: &Pane<'_>) -> Value {
    pane.record()["display_agent"].clone()
}

/// Null while Herdr does not answer, or has no view.
fn view_label(world: &World) -> Value {
    world.try_call("agent.view.clear", json!({ "source": "nobody" })).unwrap_or_default()["label"].clone()
}

#[test]
fn each_rename_shows_with_no_poll_and_the_name_survives_a_handoff_and_goes_with_us() {
    let world = installed();
    world.sh("git init -q -b fix/login project && git -C project commit -q --allow-empty -m first");
    let pi = world.pane("project").scripted();
    pi.wait_row("idle");
    world.call("tab.rename", json!({ "tab_id": pi.record()["tab_id"], "label": "tab" }));
    wait_for("tab", || label(&pi));
    pi.say([json!({ "type": "name", "name": "-the session" })]);
    wait_for("-the session", || label(&pi));
    for name in ["auth", "billing"] {
        world.call("agent.rename", json!({ "target": pi.id, "name": name }));
        wait_for(name, || label(&pi));
    }
    world.call("agent.rename", json!({ "target": pi.id }));
    wait_for("-the session", || label(&pi));
    wait_for(true, || world.read(world.state("gentle-timeline.json")).contains(r#""branch":"fix/login""#));

    world.hand_off();
    wait_for("-the session", || label(&pi));
    world.gentle(&["sidebar", "disable"]).ok();
    wait_for(Value::Null, || label(&pi));
    world.gentle(&["sidebar", "enable"]).ok();
    wait_for("-the session", || label(&pi));
    world.gentle(&["uninstall"]).ok();
    assert_eq!(label(&pi), Value::Null);
}

#[test]
fn a_name_takes_the_place_of_the_gs_label_until_it_goes() {
    let world = empty();
    let root = ".local/share/gentle-shell/install";
    world.write(
        format!("{root}/installation.json"),
        r#"{"Schema":"gentle-shell-user-install/v1","Mode":"separate"}"#,
    );
    let program = world.script(&format!("{root}/pi"), "read line");
    let world = set_up(world);
    let pane = world.pane("project");
    pane.send(&format!("{}\r", program.display()));
    wait_for("gs", || label(&pane));
    pane.wait_row("idle");
    world.call("agent.rename", json!({ "target": pane.id, "name": "auth" }));
    wait_for("auth", || label(&pane));
    world.call("agent.rename", json!({ "target": pane.id }));
    wait_for("gs", || label(&pane));
}

#[test]
fn preferences_act_at_once_leave_the_config_alone_and_survive_setup_and_a_restart() {
    let world = installed();
    let pi = world.pane("project").scripted();
    pi.say([turn()]);
    pi.wait_row("gentle");
    let config = world.read(CONFIG);
    world.call("agent.view.set", json!({ "source": "other", "label": "theirs" }));

    let said = world.gentle(&["configure", "--words", "plain", "--view", "need"]).ok();
    assert!(said.contains("the view of other was replaced"), "{said}");
    pi.wait_row("working");
    assert!(world.gentle(&["whois"]).ok().contains("working"));
    assert_eq!(world.gentle(&["configure", "--done", "kept", "--json"]).json()["words"], "plain");
    assert_eq!(world.read(CONFIG), config);
    for wrong in [&["--view", "some"][..], &["--check", "--view", "all"], &["--print", "--json"]] {
        assert_eq!(world.gentle(&[&["configure"], wrong].concat()).code, 2, "{wrong:?}");
    }

    world.gentle(&["configure", "--layout", "compact"]).ok();
    wait_for("project", || pi.record()["tokens"]["gentle_place"].clone());
    world.gentle(&["setup"]).ok();
    let chosen = "words plain, done kept, failures announce, view need";
    let shown = world.gentle(&["configure", "--show"]).ok();
    assert_eq!(shown.lines().next().unwrap(), format!("configure: layout compact, palette dark, {chosen}"));
    assert!(world.gentle(&["doctor"]).out.contains("done kept, failures announce, view need, words plain"));

    world.stop_herdr();
    world.start_herdr();
    wait_for("need", || view_label(&world));
    world.gentle(&["sidebar", "disable"]).ok();
    wait_for(Value::Null, || view_label(&world));
    world.gentle(&["sidebar", "enable"]).ok();
    wait_for("need", || view_label(&world));
    world.gentle(&["uninstall"]).ok();
    assert_eq!(view_label(&world), Value::Null);
}

#[test]
fn a_panes_label_shows_and_is_a_target_but_an_id_wins_over_any_name() {
    // No event tells of a pane's label.
    let world = set_up(polling(empty()));
    let failed = vec![turn(), failed_with(401), settle()];
    let [planner, impostor] =
        ["api", "web"].map(|name| crate::inbox::pi_that(&world, name, failed.clone(), "blocked"));
    world.call("pane.rename", json!({ "pane_id": planner.id, "label": "planner" }));
    impostor.say([json!({ "type": "name", "name": "w1:p1" })]);
    wait_for((json!("planner"), json!("w1:p1")), || (label(&planner), label(&impostor)));
    assert_eq!(world.gentle(&["wait", "planner"]).out, "failed\n");
    assert_eq!(world.gentle(&["dismiss", "w1:p1"]).code, 1);
    assert_eq!(crate::inbox::waiting(&world), "api=error:401 web=error:401");
}

#[test]
fn the_active_view_lists_an_idle_pi_for_as_long_as_it_is_unread() {
    let world = empty();
    world.set("GENTLE_DONE_UNSEEN_CAP_MS", "500");
    let world = set_up(world);
    world.gentle(&["configure", "--view", "active"]).ok();
    let pi = crate::inbox::pi_that(&world, "api", vec![turn()], "gentle");
    pi.say([json!({ "type": "name", "name": "unread-one" }), reply("stop"), settle()]);
    pi.wait_row("idle");
    let client = real_herdr().map(|_| world.attach((120, 32)));
    let is_listed = || match &client {
        Some(client) => client.screen().contains("unread-one"),
        None => pi.record()["tokens"]["gentle_order"].is_string(),
    };
    wait_for(true, is_listed);
    world.gentle(&["dismiss", &pi.id]).ok();
    wait_for(false, is_listed);
}

#[test]
fn a_token_that_our_rows_do_not_use_is_written_only_while_the_config_names_it() {
    let world = installed();
    let pi = world.pane("api").scripted();
    pi.wait_row("idle");
    let unwired = || {
        pi.token_names()
            .into_iter()
            .filter(|name| !name.contains("_title_") && !name.ends_with("_v1"))
            .collect::<Vec<_>>()
    };
    assert_eq!(unwired(), [""; 0]);
    let config = world.read(CONFIG);
    world.write(
        CONFIG,
        format!("{config}\n# For the laptop: $gentle_project, gentle_row_idle and gentle_icon_ask.\n"),
    );
    world.gentle(&["--refresh"]).ok();
    wait_for(vec!["gentle_project", "gentle_row_idle"], unwired);
    world.write(CONFIG, config);
    world.gentle(&["--refresh"]).ok();
    wait_for(0, || unwired().len());
}
