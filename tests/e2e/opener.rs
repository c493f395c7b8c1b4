//! `open` and the `herdr_session_open` tool, starting the real Pi.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use rig::world::{Pane, World, wait_for};
use serde_json::{Value, json};

use crate::leading::last_message;
use crate::pi::{open_pi, with_pi};
use crate::*;

const AWKWARD: &str = "-a dir; $(touch pwned) 'ñ'";

struct Waiting(Child, Lines<BufReader<ChildStdout>>);

impl Waiting {
    fn open<'a>(world: &'a World, path: &str) -> (Waiting, Value, Pane<'a>) {
        let mut child = world
            .command(PRODUCT)
            .args(["open", "--wait", "--json", "--", path])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut waiting = Waiting(child, lines);
        let opened = waiting.line();
        let pane =
            Pane { world, id: opened["paneId"].as_str().unwrap_or_else(|| panic!("{opened}")).to_owned() };
        pane.wait_loaded(1);
        (waiting, opened, pane)
    }

    fn line(&mut self) -> Value {
        serde_json::from_str(&self.1.next().unwrap().unwrap()).unwrap()
    }

    fn outcome(mut self) -> (Value, Option<i32>) {
        (self.line()["outcome"].clone(), self.0.wait().unwrap().code())
    }
}

#[test]
fn a_plain_folder_opens_a_normal_panel_whatever_its_name_and_wait_tells_a_finish_from_a_failure() {
    let (world, model) = with_pi(empty());
    std::fs::create_dir(world.path(AWKWARD)).unwrap();
    let (waiting, opened, pane) = Waiting::open(&world, AWKWARD);
    assert_eq!((&opened["kind"], &opened["agentName"]), (&json!("generic"), &json!("alfa")));
    assert_eq!(
        (&pane.record()["cwd"], &pane.record()["focused"]),
        (&json!(world.path(AWKWARD)), &json!(false))
    );
    world.call("agent.prompt", json!({ "target": pane.id, "text": "hello" }));
    model.asked().say("Done.");
    assert_eq!(waiting.outcome(), (json!("finished"), Some(0)));
    assert!(
        pane.record()["agent_session"]["value"]
            .as_str()
            .unwrap()
            .ends_with(&format!("_{}.jsonl", opened["sessionId"].as_str().unwrap()))
    );
    assert_eq!(world.sh("find . -name pwned"), "");

    let (waiting, opened, pane) = Waiting::open(&world, AWKWARD);
    assert_eq!(opened["agentName"], "bravo");
    pane.focus();
    pane.enter("hello");
    model.asked().fail(401);
    assert_eq!(waiting.outcome(), (json!("failed"), Some(1)));
}

#[test]
fn a_linked_worktree_opens_one_worktree_panel_by_any_path_and_a_quit_reads_vanished() {
    let (world, _model) = with_pi(empty());
    world.sh("git init -q repo; git -C repo commit -q --allow-empty -m one; git -C repo worktree add -qb 7/Fix ../tree; ln -s tree link");
    let (waiting, first, pane) = Waiting::open(&world, "link");
    assert_eq!(
        (&first["kind"], &first["branch"], &first["agentName"]),
        (&json!("worktree"), &json!("7/Fix"), &json!("fix"))
    );
    assert_eq!(first["path"], json!(world.path("tree")));

    let beside = world.gentle(&["open", "tree", "--json", "--name", "second"]).json();
    assert!(beside["workspaceId"] == first["workspaceId"] && beside["paneId"] != first["paneId"], "{beside}");
    pane.send("\x04");
    assert_eq!(waiting.outcome(), (json!("vanished"), Some(1)));
    let reused = world.gentle(&["open", "tree"]).ok();
    assert!(
        reused.contains("panel: worktree\n") && reused.contains(&format!("pane: {}\n", pane.id)),
        "{reused}"
    );

    world.set("GENTLE_HERDR_SESSION_WATCH_GRACE_MS", "1");
    let primary = world.gentle(&["open", "repo", "--wait"]);
    assert!(
        primary.code == 1
            && primary.out.contains("panel: normal\n")
            && primary.out.ends_with("result: never-started\n"),
        "{primary:?}"
    );
}

#[test]
fn a_session_that_pi_cannot_resume_is_an_error_that_names_the_pane() {
    let (world, _model) = with_pi(empty());
    let ran = world.gentle(&["open", ".", "--session", "deadbeef"]);
    assert!(ran.code == 1 && ran.err.contains("in pane w2:p1: look at that pane"), "{ran:?}");
    Pane { world: &world, id: "w2:p1".to_owned() }.wait_screen("deadbeef");
}

#[test]
fn a_bad_path_is_refused_before_anything_opens() {
    let world = installed();
    let panes = || world.call("pane.list", json!({}))["panes"].as_array().unwrap().len();
    for (path, cause) in [("missing", "No such file"), (".gitconfig", "not a folder")] {
        let ran = world.gentle(&["open", path, "--json"]);
        assert!(ran.code == 1 && ran.json()["error"].as_str().unwrap().contains(cause), "{ran:?}");
    }
    assert_eq!(panes(), 1);
}

#[test]
fn the_tool_opens_a_session_and_wakes_its_caller_once_even_across_a_reload_and_a_compaction() {
    let (world, model) = with_pi(empty());
    world.sh("mkdir -p project/sub");
    let caller = open_pi(&world);
    caller.enter("delegate");
    model.asked().call(&[("a", "herdr_session_open", json!({ "path": "sub", "name": "helper" }))]);
    let after_the_call = model.asked();
    assert!(
        after_the_call.body.contains("outcome: opened") && after_the_call.body.contains("agent: helper"),
        "{}",
        caller.screen()
    );
    after_the_call.say("Opened.");
    caller.wait_row("done");
    caller.enter_and_reload("/reload");

    let agents = world.call("agent.list", json!({}))["agents"].clone();
    let id = agents.as_array().unwrap().iter().find(|agent| agent["name"] == "helper").unwrap()["pane_id"]
        .as_str()
        .unwrap();
    let helper = Pane { world: &world, id: id.to_owned() };
    helper.wait_loaded(1);
    caller.enter("/compact");
    let compaction = model.asked();
    helper.enter("work");
    model.asked().say("Worked.");
    wait_for(0, || world.running("open").len());
    assert!(!caller.screen().contains("Pi session helper"), "a turn began during the compaction");
    compaction.say("A summary.");
    let woken = model.asked();
    assert_eq!(woken.body.matches("Pi session helper").count(), 1);
    assert!(woken.body.contains("has finished"));
}

#[test]
fn the_tools_prompt_is_in_no_list_of_processes() {
    let (world, model) = with_pi(empty());
    open_pi(&world).enter("delegate");
    model.asked().call(&[("a", "herdr_session_open", json!({ "path": ".", "prompt": "- SECRET" }))]);
    assert_eq!(model.asked_about("SECRET").last_user_text(), "- SECRET");
    let arguments = world.running("open")[0].list("cmdline");
    assert!(!arguments.concat().contains("SECRET"), "{arguments:?}");
}

#[test]
fn a_prompt_reaches_the_model_as_text_however_it_begins_and_opens_at_once_get_different_names() {
    let (world, model) = with_pi(empty());
    let mut prompts = ["--help me with 'a' \"b\"\n$(touch pwned) \\", "/quit", "!touch pwned", "@.gitconfig"]
        .map(str::to_owned);
    let open = |prompt: &String| {
        let args = ["open", ".", "--json", "--timeout", "600", "--prompt", prompt];
        world.command(PRODUCT).args(args).stdout(Stdio::piped()).spawn().unwrap()
    };
    let children = prompts.each_ref().map(open);
    let mut received = [(); 4].map(|()| {
        let asked = model.asked();
        let text = last_message(&asked).trim_start_matches('\u{200b}').to_owned();
        asked.say("Done.");
        text
    });
    received.sort();
    prompts.sort();
    assert_eq!(received, prompts);
    let mut names = children.map(|child| {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let opened: Value = serde_json::from_str(&output.stdout.lines().next().unwrap().unwrap()).unwrap();
        opened["agentName"].as_str().unwrap().to_owned()
    });
    names.sort();
    assert_eq!(names, ["alfa", "bravo", "charlie", "delta"]);
    assert_eq!(world.sh("find . -name pwned"), "");
}

#[test]
fn wait_prints_a_question_only_on_standard_error_and_ends_at_its_timeout() {
    let (world, model) = with_pi(empty());
    let args = ["open", ".", "--json", "--wait", "--timeout", "10", "--prompt", "hello"];
    let child =
        world.command(PRODUCT).args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    model.asked().call(&[("q", "ask_user_choice", json!({}))]);
    let output = child.wait_with_output().unwrap();
    let outcome = |line: std::io::Result<String>| {
        serde_json::from_str::<Value>(&line.unwrap()).unwrap()["outcome"].take()
    };
    assert_eq!(output.stdout.lines().map(outcome).collect::<Vec<_>>(), ["opened", "timed-out"]);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "Pi asks something in pane w2:p1.\n");
}

#[test]
fn the_tool_tells_of_a_late_start_and_of_a_question_and_then_still_of_the_finish() {
    let world = empty();
    world.set("GENTLE_HERDR_SESSION_WATCH_GRACE_MS", "1");
    let (world, model) = with_pi(world);
    let caller = open_pi(&world);
    caller.enter("delegate");
    model.asked().call(&[("a", "herdr_session_open", json!({ "path": ".", "timeout": 600 }))]);
    let woken_with = |text: &str| loop {
        let asked = model.asked();
        let was_told = asked.body.contains(text);
        asked.say("Noted.");
        if was_told {
            break;
        }
    };
    woken_with("has not begun any work yet");

    let helper = Pane { world: &world, id: "w3:p1".to_owned() };
    helper.enter("work");
    model.asked().call(&[("q", "ask_user_choice", json!({}))]);
    woken_with("is waiting for the answer to a question");
    world.release("q");
    model.asked().say("Worked.");
    woken_with("has finished");
}
