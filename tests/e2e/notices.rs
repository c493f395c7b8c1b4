//! Notices through real notifiers, with no client attached, and the recommended set-up.

use std::net::TcpListener;
use std::process::Stdio;

use nix::sys::signal::Signal;
use rig::facts::*;
use rig::procs::Proc;
use rig::world::{BASE_CONFIG, Ran, World, repository, wait_for, wait_until};
use serde_json::{Value, json};

use crate::inbox::pi_that;
use crate::*;

fn notify_through(world: &World, how: &str) {
    world.gentle(&["configure", "--notify", how, "--notify-after", "1s"]).ok();
}

fn with_program(world: &World, body: &str) {
    notify_through(world, world.script("notifier", body).to_str().unwrap());
}

fn heard(world: &World) -> Vec<Value> {
    world.read("heard").lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn failed_login() -> Vec<Value> {
    vec![turn(), failed_with(401), settle()]
}

#[test]
fn a_program_hears_of_a_failure_once_and_one_that_hangs_delays_no_row_and_no_later_notice() {
    let world = installed();
    with_program(&world, "cat >>~/heard; exec sleep 600");
    let _login = pi_that(&world, "login", failed_login(), "blocked");
    let notice = wait_until("a notice", || heard(&world), |all| all.len() == 1).remove(0);
    let mut agent = world.gentle(&["board", "--json"]).json()["agents"][0].take();
    agent.as_object_mut().unwrap().remove("summary");
    agent["age_ms"] = notice["agents"][0]["age_ms"].clone();
    assert_eq!(
        notice,
        json!({ "title": "login failed: 401", "body": "It has stopped on an error (401) in login.", "agents": [agent] })
    );

    world.gentle(&["--stop"]).ok();
    world.gentle(&[]).ok();
    let _asks = pi_that(&world, "migrate", vec![turn(), asking(true)], "ask");
    wait_for(json!(["login failed: 401", "migrate has a question"]), || {
        heard(&world).iter().map(|it| it["title"].clone()).collect::<Value>()
    });
}

#[test]
fn a_notifier_that_fails_is_named_by_the_test_the_log_and_doctor() {
    let world = installed();
    assert!(world.gentle(&["notify", "--test"]).err.contains("notices are off"));
    for (how, why) in [("notifier", "absolute path"), ("/no/such/program", "no program")] {
        assert!(world.gentle(&["configure", "--notify", how]).err.contains(why));
    }
    with_program(&world, "echo no route >&2; exit 1");
    let _failed = pi_that(&world, "login", failed_login(), "blocked");
    wait_until(
        "the log",
        || log(&world),
        |log| log.contains("will be tried again") && log.contains("no route"),
    );
    assert!(world.gentle(&["doctor"]).out.contains("the last notice did not go out"));
    assert!(world.gentle(&["notify", "--test"]).err.contains("no route"));
    world.script("notifier", "true");
    world.gentle(&["notify", "--test"]).ok();
    assert!(world.gentle(&["doctor"]).out.contains("notices go out through"));
    notify_through(&world, "toast");
    assert!(world.gentle(&["notify", "--test"]).err.contains("toasts are off"));
}

#[test]
fn a_notifier_that_leaves_a_job_has_sent_and_a_test_runs_where_the_daemon_does() {
    let world = installed();
    with_program(&world, "sleep 600 & [ -z \"$ONLY_IN_THE_SHELL\" ]");
    world.set("ONLY_IN_THE_SHELL", "1").gentle(&["notify", "--test"]).ok();
    world.script("notifier", "[ -n \"$ONLY_IN_THE_SHELL\" ]");
    assert!(world.gentle(&["notify", "--test"]).err.contains("notifier failed"));
}

#[test]
fn a_notifier_that_hangs_is_killed_although_the_daemon_has_stopped() {
    let world = installed();
    with_program(&world, "exec sleep 601");
    let _failed = pi_that(&world, "login", failed_login(), "blocked");
    wait_for(1, || world.running("601").len());
    world.gentle(&["--stop"]).ok();
    wait_until("the log", || log(&world), |log| log.contains("hung, and was killed"));
}

#[test]
fn a_supervised_daemon_has_herdr_run_the_notifier() {
    let world = installed();
    with_program(&world, "echo \"${IN_THE_UNIT:-outside}\" >~/where");
    let mut daemon = world
        .command(PRODUCT)
        .args(["--run", "--supervised"])
        .env("IN_THE_UNIT", "inside")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_for(vec![daemon.id().cast_signed()], || world.daemons().iter().map(|it| it.pid).collect::<Vec<_>>());
    let _failed = pi_that(&world, "login", failed_login(), "blocked");
    wait_for("outside\n", || world.read("where"));
    daemon.kill().unwrap();
    daemon.wait().unwrap();
}

#[test]
#[ignore = "needs the real Herdr's client"]
fn a_toast_names_the_agent_on_a_real_client() {
    let world = empty();
    world.write(CONFIG, format!("{BASE_CONFIG}[ui.toast]\ndelivery = \"terminal\"\n"));
    let world = set_up(world);
    world.gentle(&["configure", "--recommended"]).ok();
    notify_through(&world, "toast");
    assert!(world.gentle(&["notify", "--test"]).err.contains("needs a client"));
    world.write(CONFIG, world.read(CONFIG).replace("delivery = \"terminal\"", "delivery = \"herdr\""));
    world.herdr(&["server", "reload-config"]).ok();
    assert!(world.gentle(&["notify", "--test"]).ok().contains("only in an attached client"));
    let client = world.attach((120, 32));
    let _failed = pi_that(&world, "login", failed_login(), "failed");
    client.wait_screen("login failed: 401");
    client.wait_screen("1 failed");
}

#[test]
fn the_desktop_shows_a_notice_and_is_the_recommended_way_where_it_works() {
    let world = empty();
    // The usual bus would start a second dunst for a notice that comes before ours is up.
    let policy = r#"<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>"#;
    let listen = format!("<listen>unix:path={}</listen>", world.path("bus.sock").display());
    world.write("bus.conf", format!("<busconfig><type>session</type>{listen}{policy}</busconfig>"));
    let desktop = r#"Xvfb -displayfd 3 -nolisten tcp 3>display & echo $! >xvfb
        until [ -s display ]; do sleep 0.05; done
        DISPLAY=:$(cat display) dbus-run-session --config-file=bus.conf -- sh -c 'echo "$DBUS_SESSION_BUS_ADDRESS" >bus; exec dunst -print >shown'"#;
    let mut desktop = world.command("sh").args(["-c", desktop]).stderr(Stdio::null()).spawn().unwrap();
    let bus = wait_until("the bus", || world.read("bus"), |bus| bus.ends_with('\n'));
    world.set("DBUS_SESSION_BUS_ADDRESS", bus.trim_end());
    wait_for(0, || Ran::of(world.command("notify-send").arg("up")).code);
    let world = set_up(world);
    assert!(world.gentle(&["configure", "--recommended"]).ok().contains("notices now come on your desktop"));
    world.gentle(&["configure", "--notify-after", "1s"]).ok();
    let _failed = pi_that(&world, "-<b>&", failed_login(), "failed");
    let shown =
        wait_until("dunst", || world.read("shown"), |shown| shown.contains("summary: '-<b>& failed: 401'"));
    assert!(shown.contains("in -&lt;b>&amp;."), "{shown}");
    // With any other signal it would leave its socket behind.
    Proc::of(world.read("xvfb").trim().parse().unwrap()).unwrap().signal(Signal::SIGTERM);
    desktop.wait().unwrap();
}

#[test]
fn the_manuals_recipe_reaches_a_real_ntfy() {
    let world = installed();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let config = world.write("ntfy.yml", format!("listen-http: \"{address}\"\n"));
    let mut server =
        world.command("ntfy").args(["serve", "--config"]).arg(config).stderr(Stdio::null()).spawn().unwrap();
    let received =
        || Ran::of(world.command("curl").args(["-fs", &format!("http://{address}/my-agents/json?poll=1")]));
    wait_for(0, || received().code);

    let manual = std::fs::read_to_string(repository().join("docs/away.md")).unwrap();
    let recipe = manual.split_once("#!/bin/sh\n").unwrap().1.split_once("```").unwrap().0;
    assert_eq!((recipe.matches("://").count(), recipe.matches("https://ntfy.example.org").count()), (1, 1));
    with_program(&world, &recipe.replace("https://ntfy.example.org", &format!("http://{address}")));
    let _failed = pi_that(&world, "lögin", failed_login(), "blocked");
    let message = wait_until("the push", received, |ran| !ran.out.is_empty()).json();
    assert_eq!(
        [&message["title"], &message["message"]],
        ["lögin failed: 401", "It has stopped on an error (401) in lögin."]
    );
    server.kill().unwrap();
    server.wait().unwrap();
}

#[test]
fn the_recommended_choices_say_what_they_change_and_can_be_taken_back() {
    let world = empty();
    let offer = "gentle-status setup --recommended";
    assert!(world.start_herdr().gentle(&["setup"]).ok().lines().last().unwrap().contains(offer));
    let (config, shown) = (world.read(CONFIG), world.gentle(&["configure", "--show"]).ok());
    let said = world.gentle(&["configure", "--recommended"]).ok();
    for change in [
        "say working",
        "until you have read",
        "comes first",
        "roomy",
        "as toasts",
        "added a summary",
        "toasts are off",
    ] {
        assert!(said.contains(change), "{change}: {said}");
    }
    assert!(!world.gentle(&["configure", "--recommended"]).ok().contains(" now "));
    assert!(!world.gentle(&["setup"]).ok().contains(offer));
    world.gentle(&["configure", "--defaults"]).ok();
    assert_eq!((world.read(CONFIG), world.gentle(&["configure", "--show"]).ok()), (config, shown));

    with_program(&world, "true");
    assert!(!world.gentle(&["configure", "--recommended"]).ok().contains("notices now"));
    assert_eq!(world.gentle(&["configure", "--recommended", "--words", "plain"]).code, 2);
    world.gentle(&["uninstall"]).ok();
    assert_eq!(world.read(CONFIG), BASE_CONFIG);
}

#[test]
fn one_command_sets_everything_up_and_uninstall_gives_the_config_back() {
    let world = empty();
    world.script("bin/notify-send", "exit 1");
    world.start_herdr().gentle(&["setup", "--recommended", "--dry-run"]).ok();
    assert_eq!(world.read(CONFIG), BASE_CONFIG);
    let said = world.gentle(&["setup", "--recommended"]).ok();
    for line in
        ["you get a notice in Herdr.", "Press ctrl+b and then a to go", "Press ctrl+b and then i to open"]
    {
        assert!(said.contains(line), "{line}: {said}");
    }
    let (chosen, config) = (world.gentle(&["configure", "--show"]).ok(), world.read(CONFIG));
    assert!(
        ["roomy", "words plain", "view need", "notify toast"].iter().all(|it| chosen.contains(it)),
        "{chosen}"
    );
    assert!(config.contains("delivery = \"herdr\"") && config.contains("gentle-status summary"), "{config}");
    assert_eq!(world.read(format!("{CONFIG}.herdr-gentle-agents.bak")), BASE_CONFIG);
    world.gentle(&["configure", "--done", "timed"]).ok();
    assert!(world.gentle(&["setup"]).ok().contains("up to date"));
    let said = world.gentle(&["setup", "--recommended"]).ok();
    assert!(said.contains("until you have read") && world.read(CONFIG) == config, "{said}");
    world.gentle(&["uninstall"]).ok();
    assert_eq!(world.read(CONFIG), BASE_CONFIG);

    let own = format!("{BASE_CONFIG}\n[ui.toast]\ndelivery = \"off\"\n");
    world.write(CONFIG, &own);
    let said = world.gentle(&["setup", "--recommended"]).ok();
    assert!(said.contains("toasts are off") && !said.contains("you get a notice"), "{said}");
    world.gentle(&["uninstall"]).ok();
    assert_eq!(world.read(CONFIG), own);
}

#[test]
fn uninstall_names_all_that_it_must_leave_in_a_config_that_has_become_read_only() {
    let world = empty();
    world.script("bin/notify-send", "exit 1");
    world.start_herdr().gentle(&["setup", "--recommended"]).ok();
    let config = world.read(CONFIG);
    world.sh(&format!("chmod 444 {CONFIG}"));
    let said = world.gentle(&["uninstall"]).ok();
    for advice in ["Take ui.toast.delivery out of", "Take our summary out of", "Take these keys out of"] {
        assert!(said.contains(advice), "{advice}: {said}");
    }
    assert_eq!(world.read(CONFIG), config);
}
