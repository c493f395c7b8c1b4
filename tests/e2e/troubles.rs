//! Whatever goes wrong is said, and holds nothing else up.

use std::process::Command;

use gentle_status::agent::request::Outcome;
use gentle_status::host::fleet::command;
use gentle_status::host::state::log::{Log, Verbosity};
use gentle_status::sys::child::{Process, piped};
use gentle_status::sys::clock;
use gentle_status::sys::poll::{Interest, Pollable, Poller};
use rig::facts::*;
use rig::world::wait_until;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::*;

#[test]
fn a_panic_leaves_one_line_in_the_log_without_the_text_that_was_being_handled() {
    let world = stand_in();
    Log::new(world.path("log"), "[test]", Verbosity::Normal).record_panics();
    let (outcome, line) = (std::panic::catch_unwind(|| panic!("a private prompt")), line!());
    let log = world.read("log");
    assert!(outcome.is_err() && !log.contains("private"));
    assert_eq!(log.matches(&format!("stopped by a bug at tests/e2e/troubles.rs:{line}:")).count(), 1);
}

#[test]
fn one_frame_with_herdr_down_fails_with_the_cause() {
    let ran = empty().gentle(&["--once"]);
    assert!(ran.code == 1 && ran.err.contains("nothing was drawn: Herdr is not running"), "{ran:?}");
}

#[test]
fn failed_tools_and_delegates_are_logged_when_debugging_and_faults_of_the_extension_always() {
    let world = empty();
    world.set("GENTLE_HERDR_DEBUG", "1");
    let world = set_up(world);
    let pi = world.pane("project").scripted();
    let failed = with(end("c"), json!({ "failed": true }));
    let fault = json!({ "type": "fault", "site": "turn_start" });
    pi.say([turn(), exec("c", "bash"), failed.clone(), failed, message("t", WORKER, "failed"), fault]);
    let log =
        wait_until("the fault", || log(&world), |log| log.contains("met an error in Pi, at: turn_start"));
    assert_eq!([log.matches("a tool call failed").count(), log.matches("a delegate failed").count()], [1, 1]);
}

#[test]
fn a_switch_that_could_not_be_recorded_changes_nothing() {
    let world = installed();
    let commands = [&["sidebar", "disable"][..], &["configure", "--layout", "roomy"], &["sidebar", "enable"]];
    for command in commands {
        if command[1] == "enable" {
            world.gentle(&["sidebar", "disable"]).ok();
        }
        let before = (world.read(CONFIG), world.read(SETTINGS));
        world.sh(&format!("chmod a-w {}", world.state("").display()));
        let ran = world.gentle(command);
        world.sh(&format!("chmod u+w {}", world.state("").display()));
        assert!(ran.code != 0 && ran.err.contains("read-only, so nothing was changed"), "{ran:?}");
        assert_eq!((world.read(CONFIG), world.read(SETTINGS)), before);
    }
}

#[test]
fn the_count_behind_follows_a_reftable_worktree_a_new_parent_repository_and_a_refusal_that_ends() {
    let world = empty();
    // Git is run again only at a poll.
    world.set("GENTLE_PULL_TTL_MS", "1").set("GENTLE_STATUS_POLL_MS", "250");
    let git = world.sh("command -v git");
    let refusing = "if [ -e ~/refuse ]; then echo 'fatal: detected dubious ownership' >&2; exit 128; fi";
    world.script("bin/git", &format!("{refusing}; exec {} \"$@\"", git.trim()));
    let world = set_up(world);
    // The reftable format came in git 2.45.
    let format =
        world.sh("git init -q --ref-format=reftable probe 2>/dev/null && echo --ref-format=reftable || true");
    let behind_by_one =
        "git commit -q --allow-empty -m one; git branch old; git commit -q --allow-empty -m two
                         git branch -qu main old";
    world.sh(&format!(
        "git init -q {} repo; cd repo; {behind_by_one}; git worktree add -qb new ../tree",
        format.trim()
    ));

    world.write("refuse", "");
    let in_tree = world.pane("tree").scripted();
    wait_until(
        "the refusal",
        || log(&world),
        |log| log.contains("git says: fatal: detected dubious ownership"),
    );
    world.sh("rm refuse; git -C tree switch -q old");
    in_tree.wait_row("idle · ↑1");
    world.sh("git -C tree switch -q new");
    in_tree.wait_row("idle");

    let nested = world.pane("parent/a/b").scripted();
    nested.wait_row("idle");
    world.sh(&format!("cd parent; git init -q; {behind_by_one}; git switch -q old"));
    nested.wait_row("idle · ↑1");
}

#[test]
fn the_producer_goes_on_while_a_presence_file_of_14_megabytes_is_being_read() {
    let world = installed();
    let pi = world.pane("project").scripted();
    let hash = format!("{:x}", Sha256::digest(&pi.session));
    let name = format!(".pi/agent/gentle-agents/presence/{hash}.one");
    let thread = vec![0; 7 << 20];
    let task = json!({ "summary": { "id": "t", "agent": WORKER, "status": "running" }, "thread": thread });
    let common = json!({ "schema": 1, "sessionHash": hash, "incarnation": "one", "generation": 1 });
    let activity = with(common.clone(), json!({ "activity": { "tasks": [task] } })).to_string();
    let digest = format!("{:x}", Sha256::digest(&activity));
    world.write(format!("{name}.activity.json"), activity);
    let counts = json!({ "running": 1, "queued": 0, "waiting": 0 });
    // A reader is gone too soon to be sure of catching it. Files that disagree are read again and again.
    let header = with(common, json!({ "generation": 2, "counts": counts, "digest": digest }));
    let beat_and_look = || {
        let heartbeat = json!({ "heartbeat": std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() });
        world.write(format!("{name}.header.json"), with(header.clone(), heartbeat).to_string());
        world.running("presence")
    };

    pi.say([turn()].into_iter().chain(background("t", WORKER)));
    let reader = wait_until("the reader", beat_and_look, |all| !all.is_empty()).remove(0);
    reader.signal(nix::sys::signal::Signal::SIGSTOP);
    pi.say([asking(true)]);
    pi.wait_row("ask");
}

#[test]
fn output_that_is_too_long_for_the_link_is_refused_and_never_taken_for_none() {
    let mut process = Process::spawn(piped(Command::new("echo").arg("nine byte")), 8).unwrap();
    let (mut poller, mut outcomes) = (Poller::new().unwrap(), Vec::new());
    while outcomes.is_empty() {
        let mut interest = Interest::default();
        process.interest(&mut interest);
        let ready = poller.wait(interest).unwrap();
        outcomes = command::advance(&mut process, &ready, clock::boot());
    }
    assert!(
        matches!(&outcomes[..], [Outcome::Lost { why, .. }] if why.contains("ask for less")),
        "{outcomes:?}"
    );
}
