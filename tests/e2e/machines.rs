//! Other machines, behind a real `sshd`.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use rig::facts::*;
use rig::procs::Proc;
use rig::ssh::{LOGIN, Line, USUAL_LOGIN};
use rig::world::{Ran, Running, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::board::open_board;
use crate::inbox::pi_that;
use crate::pi::open_pi;
use crate::runs::with_pi_that_never_retries;
use crate::sessions::{describe, everywhere};
use crate::*;

fn add(near: &World, name: &str, far: &World) -> Arc<Line> {
    let line = Line::open(near, name, far);
    near.gentle(&["machines", "add", name]).ok();
    line
}

#[track_caller]
pub fn read_until(watch: &mut Running, wanted: &str) {
    wait_until(
        wanted,
        || describe(&serde_json::from_str(&watch.next_line()).unwrap()),
        |seen| seen.starts_with(wanted),
    );
}

#[test]
fn an_agent_on_another_machine_is_read_answered_prompted_retried_and_waited_for() {
    let near = installed();
    let (far, model) = with_pi_that_never_retries();
    let pi = open_pi(&far);
    let name = "it's $(touch pwned); x";
    pi.enter(&format!("/name {name}"));
    add(&near, "box", &far);
    let twin = pi_that(&near, "project", vec![json!({ "type": "name", "name": name })], "idle");
    assert_eq!(twin.id, pi.id);
    let target = format!("box/{name}");
    wait_until("its name", || near.gentle(&["result", &target]), |ran| ran.err.contains("no answer yet"));

    let sending = near.spawn(&["send", &target, "-", "--wait"]).fed(b"`touch pwned`\n'\"");
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), "`touch pwned`\n'\"");
    asked.call(&[("a", "guarded", json!({}))]);
    assert_eq!(sending.ended().out, "ask\n");
    near.gentle(&["configure", "--board", "everywhere"]).ok();
    let board = open_board(&near);
    board.wait_screen("→ Yes");
    board.send("\x01");
    board.wait_screen("Your keys go to this dialog");
    board.send("\r");
    model.asked().say("Allowed.");
    assert_eq!(near.gentle(&["wait", &target]).ok(), "done\n");
    assert_eq!(near.gentle(&["result", &target]).ok(), "Allowed.\n");
    board.wait_screen("│ Allowed.");
    board.send("\r");
    board.wait_screen("To get there: herdr --remote box");
    board.send("\x13Again\r");
    model.asked().fail(429);

    let both = near.gentle(&["wait", &target, &twin.id]);
    assert!(both.code == 1 && both.out.contains(&format!("{target} failed\n")), "{both:?}");
    let retry = near.spawn(&["retry", &target]);
    model.asked().say("Back.");
    retry.ended().ok();
    assert_eq!(near.gentle(&["wait", &format!("box/{}", pi.id)]).ok(), "done\n");
    near.gentle(&["snooze", &target, "5m"]).ok();
    near.gentle(&["dismiss", &target]).ok();
    assert_eq!(crate::inbox::waiting(&far), "");
    assert!(near.gentle(&["log", "--everywhere"]).ok().contains("failed: 429"));
    assert!(!far.read("ssh/commands").contains("pwned") && twin.row() == "idle");

    board.send("\x03");
    wait_for(0, || far.running("link").len());
}

#[test]
fn a_session_opened_on_another_machine_is_waited_for_and_outlasts_a_timeout() {
    let near = installed();
    let (far, model) = with_pi_that_never_retries();
    add(&near, "box", &far);
    let open = |timeout| {
        near.spawn(&["open", "~", "--server", "box", "--prompt", "go", "--timeout", timeout, "--json"])
    };
    let outcome = |ran: &Ran| {
        serde_json::from_str::<Value>(ran.out.lines().last().unwrap()).unwrap()["outcome"].clone()
    };

    let opening = open("600");
    model.asked().say("Done.");
    let finished = opening.ended();
    assert_eq!((finished.code, outcome(&finished)), (0, json!("finished")), "{finished:?}");

    let opening = open("0.2");
    let asked = model.asked();
    let given_up = opening.ended();
    assert_eq!((given_up.code, outcome(&given_up)), (1, json!("timed-out")), "{given_up:?}");
    asked.say("Late.");
    assert_eq!(near.gentle(&["wait", "box/bravo"]).ok(), "done\n");
}

#[test]
fn a_link_that_is_cut_or_hangs_says_so_hides_no_other_and_comes_back() {
    let (near, far) = (installed(), installed());
    let here = pi_that(&near, "api", vec![turn()], "gentle");
    let _there = pi_that(&far, "api", vec![turn(), asking(true)], "ask");
    let line = add(&near, "box", &far);
    let mut watch = near.spawn(&["board", "--everywhere", "--json", "--watch"]);
    read_until(&mut watch, "box/api=ask null/api=orchestrating");

    let waiting = near.spawn(&["wait", "box/w2:p1", "--until", "done"]);
    wait_for(1, || far.running("wait").len());
    line.cut();
    read_until(&mut watch, "null/api=orchestrating box: ");
    let waited = waiting.ended();
    assert!(waited.code == 1 && waited.out == "unknown\n" && waited.err.contains("box: "), "{waited:?}");
    wait_for((0, 0), || (far.running("wait").len(), far.running("link").len()));
    assert_eq!(near.gentle(&["summary", "--everywhere"]).ok(), "box ?\n");
    line.mend();
    read_until(&mut watch, "box/api=ask null/api=orchestrating");

    line.hang();
    here.say([reply("stop"), settle()]);
    read_until(&mut watch, "box/api=ask null/api=done");
    read_until(&mut watch, "null/api=done box: no answer");
    assert!(near.gentle(&["board", "--everywhere"]).ok().contains("last heard <1m ago"));
    line.mend();
    read_until(&mut watch, "box/api=ask null/api=done");
    far.stop_herdr();
    read_until(&mut watch, "null/api=done box: Herdr is not running");
}

#[test]
fn a_status_bar_does_not_log_in_each_time() {
    let (near, far) = (installed(), installed());
    let work = far.named_session("work");
    work.start_herdr().pane("shell");
    let _asks = pi_that(&work, "api", vec![turn(), asking(true)], "ask");
    let line = add(&near, "box", &far);
    assert_eq!(everywhere(&near), "box:work/api=ask");
    near.sh("rm -r .local/state/herdr/plugins/herdr-gentle-agents/machines");
    let before = line.logins.load(SeqCst);
    for _ in 0..10 {
        wait_for("1 ask\n", || near.gentle(&["summary", "--everywhere"]).ok());
    }
    assert_eq!(line.logins.load(SeqCst) - before, 1);
    near.gentle(&["snooze", "box:work/w2:p1", "1h"]).ok();
    let misused = near.gentle(&["snooze", "box:work/w2:p1", "soon"]);
    assert!(
        misused.code == 2 && misused.out.is_empty() && misused.err.contains("expected a time"),
        "{misused:?}"
    );
    assert_eq!(near.gentle(&["summary", "--everywhere"]).code, 0);
}

#[test]
fn each_trouble_of_a_machine_is_named_and_none_of_its_output_steers_the_terminal() {
    let (near, far) = (installed(), empty());
    add(&near, "box", &far);
    assert_eq!(everywhere(&near), "box: it lacks gentle-status");
    let hello = r#"echo; echo '{"gentle_link":{"now":0,"protocol":2}}'"#;
    for (login, why) in [
        (r#"echo '{"gentle_link":{"now":0}}'; cat"#.to_owned(), "it has another release; update and run"),
        ("exit 2".to_owned(), "it has another release; update and run"),
        ("exec yes".to_owned(), "it sends "),
        ("exec cat /dev/zero".to_owned(), "it sends what cannot be read"),
        (format!("{hello}; exec yes '\"beat\"'"), "it sends without end"),
        (format!("{hello}; exec cat /dev/urandom"), "it sends what cannot be read"),
        (r"printf '\033]0;title\007gone\n' >&2; exit 3".to_owned(), "gone"),
    ] {
        far.script(LOGIN, &login);
        let (shown, waited) =
            (near.gentle(&["board", "--everywhere"]).ok(), near.gentle(&["result", "box/api"]));
        assert!(shown.contains(why) && !shown.contains('\x1b'), "{login}: {shown}");
        assert!(waited.code == 1 && !(waited.out + &waited.err).contains('\x1b'), "{login}");
    }
    far.script(LOGIN, USUAL_LOGIN);
    far.write("ssh/authorized", "");
    assert_eq!(everywhere(&near), "box: it asks for a password, or refuses your key");
    assert!(near.gentle(&["send", "box/api", "go"]).err.contains("nothing was done"));
    near.write("ssh/config", format!("LogLevel QUIET\n{}", near.read("ssh/config")));
    assert_eq!(everywhere(&near), "box: it asks for a password, or refuses your key");
    near.write("ssh/known-box", format!("box {}", far.read("ssh/user.pub")));
    assert!(near.gentle(&["machines", "list"]).ok().contains("its host key has changed"));
    near.write("ssh/known-box", "");
    assert!(near.gentle(&["machines", "list"]).ok().contains("its host key is not known"));
}

#[test]
fn a_prompt_that_is_held_there_is_dropped_when_the_line_falls_silent_and_not_before() {
    let near = installed();
    let (far, model) = with_pi_that_never_retries();
    let pi = open_pi(&far);
    let line = add(&near, "box", &far);
    pi.enter("work");
    let asked = model.asked();
    let held = near.gentle(&["send", &format!("box/{}", pi.id), "late", "--timeout", "12"]);
    assert!(held.err.contains("still busy when the time was up"), "{held:?}");

    let _sending = near.spawn(&["send", &format!("box/{}", pi.id), "late"]);
    wait_for(1, || far.running("send").len());
    line.hang();
    wait_for(0, || far.running("send").len());
    asked.say("Done.");
    far.gentle(&["send", &pi.id, "next"]).ok();
    assert!(!model.asked().body.contains("\"late"));
}

#[test]
fn a_cut_link_leaves_every_outcome_unknown_and_no_prompt_in_the_far_process_list() {
    let near = installed();
    let (far, model) = with_pi_that_never_retries();
    let (pi, other) = (open_pi(&far), pi_that(&far, "api", vec![turn()], "gentle"));
    let line = add(&near, "box", &far);
    pi.enter("work");
    let _asked = model.asked();
    let [target, second] = [&pi, &other].map(|pane| format!("box/{}", pane.id));
    let sending = near.spawn(&["send", &target, "the secret plan", "--json"]);
    let waiting = near.spawn(&["wait", &target, &second, "--until", "gone"]);
    wait_for((1, 1), || (far.running("send").len(), far.running("wait").len()));
    assert_eq!(far.running("send")[0].list("cmdline"), ["gentle-status", "send", "--args-on-stdin"]);
    line.cut();
    let outcome = |ran: Ran| (ran.code, serde_json::from_str::<Value>(&ran.out).unwrap()["outcome"].take());
    assert_eq!(outcome(sending.ended()), (1, json!("unknown")));
    let waited = waiting.ended();
    assert_eq!((waited.code, waited.out), (1, format!("{target} unknown\n{second} unknown\n")));
    assert_eq!(outcome(near.gentle(&["send", &target, "more", "--json"])), (1, json!("not-sent")));
}

#[test]
fn a_prompt_that_is_held_in_another_session_goes_with_a_sender_that_is_killed() {
    let (world, model) = with_pi_that_never_retries();
    let pi = open_pi(&world);
    pi.enter("work");
    let asked = model.asked();
    let other = world.named_session("other");
    let sending = other.spawn(&["send", &format!("default/{}", pi.id), "late"]);
    let is_relayed = |process: &Proc| process.list("cmdline").contains(&"--args-on-stdin".to_owned());
    wait_for(true, || world.processes().iter().any(is_relayed));
    drop(sending);
    wait_for(0, || world.running("send").len());
    asked.say("Done.");
    world.gentle(&["send", &pi.id, "next"]).ok();
    assert!(!model.asked().body.contains("\"late"));
}

#[test]
fn a_timeout_ends_a_command_whose_far_end_hangs_and_a_login_scripts_job_delays_none() {
    let (near, far) = (installed(), installed());
    let pi = pi_that(&far, "api", vec![turn(), reply("stop"), settle()], "done");
    add(&near, "box", &far);
    let wait = || near.gentle(&["wait", &format!("box/{}", pi.id), "--timeout", "2"]);
    far.script(LOGIN, &format!("sleep 600 &\n{USUAL_LOGIN}"));
    assert_eq!(wait().ok(), "done\n");
    // It beats, so only the timeout can end this.
    let hello = r#"echo '{"gentle_link":{"now":0,"protocol":2}}'"#;
    far.script(LOGIN, &format!("{hello}; while echo '\"beat\"'; do sleep 1; done"));
    let waited = wait();
    assert!(waited.out == "unknown\n" && waited.err.contains("box: no answer"), "{waited:?}");
}

#[test]
fn a_master_connection_is_used_while_it_works_and_passed_by_once_it_is_stale() {
    let (near, far) = (installed(), installed());
    let pi = pi_that(&far, "api", vec![turn(), asking(true)], "ask");
    let line = add(&near, "box", &far);
    near.write(
        "ssh/config",
        format!("ControlPath {}\n{}", near.path("master").display(), near.read("ssh/config")),
    );
    let mut master = near.command(near.path("bin/ssh")).args(["-M", "-N", "box"]).spawn().unwrap();
    wait_for(true, || near.path("master").exists());
    let logins = line.logins.load(SeqCst);
    assert_eq!((everywhere(&near).as_str(), line.logins.load(SeqCst)), ("box/api=ask", logins));

    line.hang_open_connections();
    assert_eq!(everywhere(&near), "box/api=ask");
    assert_eq!(near.gentle(&["wait", &format!("box/{}", pi.id), "--until", "ask"]).ok(), "ask\n");
    far.write("ssh/authorized", "");
    assert!(everywhere(&near).contains("no answer through ssh's master connection"));
    master.kill().unwrap();
    master.wait().unwrap();
}

#[test]
fn a_server_that_names_an_address_to_sign_in_at_has_it_shown() {
    let (near, far) = (installed(), empty());
    add(&near, "box", &far);
    let invitation = "To authenticate, visit: https://login.invalid/a/1f2e3d";
    let banner = far.write("ssh/banner", format!("{invitation}\n"));
    far.write("ssh/sshd_config", far.read("ssh/sshd_config") + &format!("Banner {}\n", banner.display()));
    far.script(LOGIN, "exec cat >/dev/null");
    assert_eq!(everywhere(&near), format!("box: it says: {invitation}"));
}

#[test]
fn folders_that_only_the_far_machines_profile_names_are_found() {
    for login in ["unset XDG_STATE_HOME", "unset XDG_STATE_HOME; export XDG_CONFIG_HOME=~/other"] {
        let (near, far) = (installed(), empty());
        far.set("XDG_STATE_HOME", far.path("state"));
        let far = set_up(far);
        let pi = pi_that(&far, "api", vec![turn(), failed_with(429), settle()], "blocked");
        add(&near, "box", &far);
        far.script(LOGIN, &format!("{login}\n{USUAL_LOGIN}"));
        assert_eq!(near.gentle(&["board", "--everywhere", "--json"]).json()["agents"][0]["cause"], "429");
        assert!(near.gentle(&["wait", &format!("box/{}", pi.id), "--json"]).out.contains("429"));
    }
}

#[test]
fn the_log_of_a_machine_whose_clock_is_slow_is_put_on_ours() {
    let (near, far) = (installed(), installed());
    let _there = pi_that(&far, "api", vec![turn(), asking(true)], "ask");
    add(&near, "box", &far);
    let asked_at = |world: &World, args: &[&str]| {
        let log = world.gentle(args).json();
        log["changes"].as_array().unwrap().last().unwrap()["at"].as_i64().unwrap()
    };
    // Only the greeting is changed, so all else seems to have happened five minutes later than that clock says.
    let slow = r#"read -r _; read -r _; echo "{\"gentle_link\":{\"now\":$(($(date +%s) - 300))000,\"protocol\":2}}"; cat"#;
    far.script(LOGIN, &format!("sh -c \"$SSH_ORIGINAL_COMMAND\" | {{ {slow}; }}"));
    let shift = asked_at(&near, &["log", "--everywhere", "--json"]) - asked_at(&far, &["log", "--json"]);
    assert!((300_000..310_000).contains(&shift), "{shift}");
}

#[test]
fn a_summary_has_no_doubt_about_a_session_that_is_stopped() {
    let world = installed();
    let work = world.named_session("work");
    work.start_herdr().pane("shell");
    let _asks = pi_that(&work, "api", vec![turn(), asking(true)], "ask");
    world.stop_herdr();
    assert_eq!(world.gentle(&["summary", "--everywhere"]).ok(), "1 ask\n");
}

#[test]
fn a_jump_host_that_refuses_the_key_gets_no_password_and_no_machine_gets_the_users_agent() {
    let (near, jump, far) = (installed(), empty(), empty());
    Line::open(&near, "jump", &jump);
    add(&near, "box", &far);
    let mut agent = near
        .command("ssh-agent")
        .arg("-D")
        .arg("-a")
        .arg(near.path("agent"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_for(true, || near.path("agent").exists());
    near.set("SSH_AUTH_SOCK", near.path("agent"));
    near.write(
        "ssh/config",
        format!("Host box\nProxyJump jump\nForwardAgent yes\n{}", near.read("ssh/config")),
    );
    far.script(LOGIN, r#"echo "agent ${SSH_AUTH_SOCK:-none}" >&2; exit 3"#);
    assert_eq!(everywhere(&near), "box: agent none");

    jump.write("ssh/authorized", "");
    jump.write("ssh/sshd_config", jump.read("ssh/sshd_config") + "LogLevel VERBOSE\n");
    assert_eq!(everywhere(&near), "box: it asks for a password, or refuses your key");
    let log = jump.read("ssh/log");
    assert!(
        log.contains("Failed publickey") && !log.contains("Failed password") && !log.contains("Failed none"),
        "{log}"
    );
    agent.kill().unwrap();
    agent.wait().unwrap();
}

#[test]
fn machines_are_added_offered_and_removed_and_a_bad_host_is_refused() {
    let world = stand_in().playing_0_9();
    world.script("bin/ssh", "exit 255");
    let saved = json!([{ "id": "1", "label": "gpu", "target": "me@gpu.invalid", "session": null, "enabled": true, "selected": false }]);
    world.write("saved-machines.json", saved.to_string());
    assert!(
        world
            .gentle(&["machines", "list"])
            .ok()
            .contains("gentle-status machines add me@gpu.invalid --name gpu")
    );
    let added = world.gentle(&["machines", "add", "me@gpu.invalid", "--name", "gpu", "--json"]).json();
    let listed = world.gentle(&["machines", "list", "--json"]).json();
    assert_eq!(added["machines"], listed["machines"]);
    assert_eq!(
        (&listed["machines"], &listed["offered"]),
        (&json!([{ "name": "gpu", "host": "me@gpu.invalid" }]), &json!([]))
    );
    assert_eq!(world.gentle(&["machines", "add", "other.invalid", "--name", "gpu"]).code, 1);
    assert_eq!(world.gentle(&["machines", "add", "--", "-oProxyCommand=x"]).code, 2);
    assert_eq!(world.sh("grep -rl gpu.invalid .local .config"), ".config/herdr-gentle-shell/settings.json\n");
    assert_eq!(
        world.gentle(&["machines", "remove", "gpu", "--json"]).json()["removed"],
        listed["machines"][0]
    );
    assert_eq!(world.gentle(&["machines", "remove", "gpu"]).code, 1);

    let broken = world.write(".config/herdr-gentle-shell/settings.json", "{\"machines\": [");
    assert!(world.gentle(&["machines", "add", "a.invalid"]).err.contains("settings.json"));
    assert_eq!(world.read(broken), "{\"machines\": [");
}
