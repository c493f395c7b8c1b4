//! `send`, `result` and `retry` with the real Pi.

use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;
use rig::pi::{Build, Model};
use rig::world::{Pane, Ran, Running, World, wait_for, wait_until};
use serde_json::json;

use crate::inbox::waiting;
use crate::pi::{open_pi, the_producer, with_pi};
use crate::runs::{the_pi, with_pi_that_never_retries};
use crate::*;

const CARRY_ON: &str = "Your last turn was cut short. Please carry on from where you left off.";

#[track_caller]
pub fn wait_for_channel(pane: &Pane<'_>) {
    let result = || pane.world.gentle(&["result", &pane.id]);
    wait_until("its channel", result, |ran| ran.err.contains("no answer yet"));
}

#[track_caller]
pub fn assert_not_sent(ran: &Ran, why: &str) {
    assert!(ran.code == 1 && ran.err.contains("nothing was sent") && ran.err.contains(why), "{ran:?}");
}

/// Returns once the producer holds the prompt. Only on a terminal does `send` say so.
fn hold<'a>(world: &'a World, pane: &Pane<'_>, text: &str) -> Pane<'a> {
    let shell = world.pane(text);
    shell.send(&format!("clear; {PRODUCT} send {} {text} --print; echo code $?\r", pane.id));
    shell.wait_screen("is busy");
    shell
}

#[track_caller]
fn wait_told(shell: &Pane<'_>, text: &str) {
    wait_until(text, || shell.screen().replace('\n', ""), |screen| screen.contains(text));
}

fn a_prompt_arrives_as_plain_text_and_leaves_the_draft_alone(build: Build) {
    let (world, model) = with_pi(empty());
    build.install(&world);
    let pane = open_pi(&world);
    pane.send("half a draft");
    pane.wait_screen("half a draft");
    for text in ["/quit", "!touch pwned", "two\nlines \\"] {
        let sending = world.spawn(&["send", &pane.id, "--print", "--", text]);
        let asked = model.asked();
        assert_eq!(asked.last_user_text(), text);
        asked.say("a\tb\n\x1b]0;title\x07c");
        assert_eq!(sending.ended().ok(), "a\tb\n\u{fffd}]0;title\u{fffd}c\n");
    }
    pane.send("\r");
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), "half a draft");

    asked.call(&[("a", "guarded", json!({}))]);
    pane.wait_row("ask");
    assert_not_sent(&world.gentle(&["send", &pane.id, "yes"]), "it has a question open");
    assert_not_sent(&world.gentle(&["send", &pane.id, "yes", "--type"]), "it has a question open");
    let board = crate::board::open_board(&world);
    board.send("\x01");
    board.wait_screen("Your keys go to this dialog");
    board.send("\r");
    assert!(model.asked().body.contains(r#""content":"ok""#));
}

#[test]
fn a_prompt_and_a_key_reach_the_current_pi() {
    a_prompt_arrives_as_plain_text_and_leaves_the_draft_alone(Build::Pinned);
}

#[test]
fn a_prompt_and_a_key_reach_the_oldest_pi_on_bun() {
    a_prompt_arrives_as_plain_text_and_leaves_the_draft_alone(Build::OlderOnBun("0.84.4"));
}

#[test]
fn two_scripts_that_send_to_one_agent_each_get_their_own_answer() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    let names = ["one", "two", "three"];
    let scripts: [Running; 3] = names.map(|text| world.spawn(&["send", &pane.id, text, "--print", "--json"]));
    for _ in names {
        let asked = model.asked();
        let answer = format!("About {}.", asked.last_user_text());
        asked.say(&answer);
    }
    let told = scripts.map(|script| script.ended().json());
    assert_eq!(
        told.each_ref().map(|it| it["answer"].as_str().unwrap()),
        ["About one.", "About two.", "About three."]
    );
    assert!(told[0]["run"] != told[1]["run"] && told[1]["run"] != told[2]["run"]);

    let failing = world.spawn(&["send", &pane.id, "four", "--wait", "--json"]);
    model.asked().fail(401);
    let failed = failing.ended();
    assert_eq!(
        (failed.code, &failed.json()["outcome"], &failed.json()["cause"]),
        (1, &json!("failed"), &json!("401"))
    );
    let typed = world.spawn(&["send", &pane.id, "five", "--type", "--print"]);
    model.asked().say("Typed.");
    assert_eq!(typed.ended().ok(), "Typed.\n");
}

#[test]
fn a_held_prompt_is_dropped_by_whatever_ends_the_work_before_it_and_its_sender_is_told() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    let begin_a_run = || {
        assert_eq!(world.gentle(&["send", &pane.id, "work"]).ok(), "sent\n");
        let asked = model.asked();
        assert!(asked.last_user_text() == "work" && !asked.body.contains("dropped"), "{}", asked.body);
        asked
    };
    let asked = begin_a_run();
    assert_not_sent(&world.gentle(&["send", &pane.id, "dropped", "--timeout", "0.1"]), "still busy");
    hold(&world, &pane, "dropped0");
    world.running("send")[0].signal(Signal::SIGKILL);
    wait_for(0, || world.running("send").len());
    asked.say("Done.");

    let asked = begin_a_run();
    let shell = hold(&world, &pane, "dropped1");
    asked.fail(401);
    wait_told(&shell, "the run before it failed");

    let _unanswered = begin_a_run();
    let shell = hold(&world, &pane, "dropped2");
    pane.send("\x1b");
    wait_told(&shell, "the run before it was aborted");

    let _unanswered = begin_a_run();
    let shell = hold(&world, &pane, "dropped3");
    pane.enter_and_reload("/new");
    wait_told(&shell, "nothing was sent");

    wait_for(0, || world.gentle(&["result", &pane.id]).err.matches("cannot ask").count());
    pane.wait_row("idle");
    let asked = begin_a_run();
    let shell = hold(&world, &pane, "dropped4");
    let killed = the_producer(&world);
    killed.signal(Signal::SIGKILL);
    wait_told(&shell, "may not have reached");
    asked.say("Done.");
    pane.wait_row("done");
    begin_a_run();
}

#[test]
fn bad_prompts_and_agents_that_cannot_take_one_are_refused_and_nothing_arrives_later() {
    let (world, model) = with_pi(empty());
    // A shell would take the terminal back from a Pi that is stopped.
    let pane = world.pane("project");
    pane.start_pi("exec pi");
    wait_for_channel(&pane);
    let from_input = |input: &[u8]| world.spawn(&["send", &pane.id, "-"]).fed(input).ended();
    assert_not_sent(&from_input(b" \r\n"), "empty");
    assert_not_sent(&from_input(b"caf\xe9"), "not UTF-8");
    assert_not_sent(&from_input(b"a\0b"), "NUL");
    assert_not_sent(&from_input(&vec![b'a'; (1 << 20) + 1]), "longer than 1 MiB");
    assert_not_sent(&from_input(&vec![b'a'; 9 << 20]), "longer than 1 MiB");
    assert!(world.gentle(&["send", "nobody", "hello"]).err.contains("no agent has the name"));

    for (stopped, why) in [(the_pi(&world), "still busy"), (the_producer(&world), "does not answer")] {
        stopped.signal(Signal::SIGSTOP);
        let refused = world.gentle(&["send", &pane.id, "late", "--json", "--timeout", "2"]);
        stopped.signal(Signal::SIGCONT);
        assert_not_sent(&refused, why);
        assert_eq!(refused.json()["outcome"], "not-sent");
    }
    pane.wait_row("idle");
    let longest = format!("\u{feff}{}z\r\n", "\"\r\n".repeat((1 << 19) - 1));
    from_input(longest.as_bytes()).ok();
    let asked = model.asked();
    assert!(
        asked.last_user_text() == format!("{}z", "\"\n".repeat((1 << 19) - 1))
            && !asked.body.contains("\"late")
    );

    let folder = std::fs::metadata(world.path(".config/herdr/herdr.sock.gentle")).unwrap();
    assert_eq!(folder.permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_result_has_the_whole_answer_and_the_changed_files_after_a_resume_too_and_is_never_stored() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    let nothing = world.gentle(&["result", &pane.id]);
    assert!(nothing.code == 1 && nothing.err.contains("no answer yet"), "{nothing:?}");
    world.write("project/old.txt", "a\nb\n");
    world.gentle(&["send", &pane.id, "SECRET"]).ok();
    model.asked().call(&[
        ("a", "write", json!({ "path": "SECRET new.txt", "content": "1\n2\n" })),
        ("b", "write", json!({ "path": "old.txt", "content": "a\n" })),
    ]);
    let answer = format!("SECRET{}", format!("\n{}", "😀".repeat(40)).repeat(2000));
    model.asked().say(&answer);
    world.gentle(&["wait", &pane.id]).ok();
    let path = |name: &str| world.path("project").join(name);
    let files = json!([
        { "path": path("SECRET new.txt"), "added": 2, "deleted": 0 },
        { "path": path("old.txt"), "added": 0, "deleted": 1 },
    ]);
    let result = || world.gentle(&["result", &pane.id, "--json"]).json();
    assert!(result()["answer"] == answer);
    assert_eq!(result()["files"], files);

    world.gentle(&["send", &pane.id, "again"]).ok();
    model.asked().fail(401);
    world.gentle(&["wait", &pane.id]);
    assert!(world.gentle(&["result", &pane.id]).err.contains("an earlier one"));
    pane.send("\x04");
    wait_for(0, || world.running("produce").len());
    pane.start_pi("clear; pi -c");
    wait_for(0, || world.gentle(&["result", &pane.id]).code);
    assert_eq!((&result()["files"], &result()["latest"]), (&files, &json!(false)));
    assert_eq!(world.sh("grep -rl SECRET .local/state .config/herdr/herdr.sock.gentle || true"), "");
}

pub fn fail_all(world: &World, model: &Model, panes: &[Pane<'_>], seconds: u32) {
    for pane in panes {
        let sending = world.spawn(&["send", &pane.id, "work", "--wait"]);
        model.asked().limit(seconds);
        assert_eq!(sending.ended().out, "failed\n");
    }
}

#[test]
fn a_retry_sends_one_agent_first_and_keeps_trying_at_the_providers_time() {
    let (world, model) = with_pi_that_never_retries();
    let panes = [(); 3].map(|()| open_pi(&world));
    assert!(world.gentle(&["retry", &panes[0].id]).err.contains("neither failed"));
    fail_all(&world, &model, &panes, 600);
    let agent = world.gentle(&["board", "--json"]).json()["agents"][0].take();
    assert_eq!(agent["retry_at"].as_u64(), agent["since"].as_u64().map(|since| since + 600_000));

    let once = world.spawn(&["retry", "--all"]);
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), CARRY_ON);
    asked.limit(1);
    let once = once.ended();
    assert!(
        once.code == 1 && once.out.matches("left alone").count() == 2 && !model.has_been_asked(),
        "{once:?}"
    );

    let patient = world.spawn(&["retry", "--all", "--keep-trying", "10m"]);
    model.asked().limit(1);
    for _ in &panes {
        wait_for(true, || model.has_been_asked() || world.running("retry").is_empty());
        assert!(model.has_been_asked(), "{:?}", patient.ended());
        model.asked().say("Back.");
    }
    let said = patient.ended().ok();
    assert!(said.contains("the next try is in 1s") && said.matches("carries on").count() == 3, "{said}");
    wait_for("project=done project=done project=done", || waiting(&world));
    assert_eq!(world.gentle(&["retry", "--all"]).ok(), "There is nothing to retry.\n");
}

#[test]
fn open_passes_arguments_on_to_pi_and_opens_a_tab_in_the_folders_workspace() {
    let (world, model) = with_pi(empty());
    let shell = world.pane("project");
    let args =
        ["open", "project", "--tab", "--json", "--prompt", "/quit", "--", "--system-prompt", "It's $HOME; x"];
    let opened = world.gentle(&args).json();
    assert_eq!(opened["workspaceId"], shell.record()["workspace_id"], "{opened}");
    let asked = model.asked();
    assert!(asked.last_user_text() == "/quit" && asked.body.contains("It's $HOME; x"), "{}", asked.body);
    for bad in [&["project", "more"][..], &["project", "--", "--session", "a"], &["project", "--", "a\nb"]] {
        assert_eq!(world.gentle(&[&["open"], bad].concat()).code, 2, "{bad:?}");
    }
}

/// Holds each prompt back until the test releases its text, and says that it does.
const SLOW_HOOK: &str = r#"import { existsSync, writeFileSync } from "node:fs";
export default (pi) => pi.on("input", async ({ text }) => {
  writeFileSync(`${process.env.HOME}/holds-${text}`, "");
  while (!existsSync(`${process.env.HOME}/signals/${text}`)) await new Promise((go) => setTimeout(go, 20));
});"#;

fn send_into_the_slow_hook(world: &World, pane: &Pane<'_>, text: &str) -> Running {
    let sending = world.spawn(&["send", &pane.id, text, "--print"]);
    wait_for(true, || world.path(format!("holds-{text}")).exists());
    sending
}

#[test]
fn a_prompt_that_an_extension_holds_back_is_not_confused_with_a_paste_or_with_the_next_prompt() {
    let (world, model) = with_pi(empty());
    let pane = crate::pi::open_pi_with(&world, &[world.write("slow.ts", SLOW_HOOK).display().to_string()]);
    let sending = send_into_the_slow_hook(&world, &pane, "pasted-over");
    pane.send("\x1b[200~a draft\x1b[201~");
    pane.wait_screen("a draft");
    world.release("pasted-over");
    model.asked().say("Its own.");
    assert_eq!(sending.ended().ok(), "Its own.\n");

    let given_up = send_into_the_slow_hook(&world, &pane, "late").ended();
    assert!(given_up.code == 1 && given_up.err.contains("began no run"), "{given_up:?}");
    let next = send_into_the_slow_hook(&world, &pane, "next");
    world.release("late");
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), "late");
    asked.say("For the late one.");
    let next = next.ended();
    assert!(next.code == 1 && next.out.is_empty() && next.err.contains("began no run"), "{next:?}");
}

#[test]
fn a_timeout_ends_a_send_that_a_question_of_an_extension_holds_up() {
    let (world, _model) = with_pi(empty());
    let asker = r#"export default (pi) => pi.on("input", async (_, ctx) => void (await ctx.ui.confirm("Sure?", "")));"#;
    let pane = crate::pi::open_pi_with(&world, &[world.write("ask.ts", asker).display().to_string()]);
    let sent = world.gentle(&["send", &pane.id, "go", "--timeout", "1", "--json"]);
    assert_eq!((sent.code, &sent.json()["outcome"]), (1, &json!("unknown")));
}

#[test]
fn a_question_that_an_older_pi_has_dropped_for_another_passes_no_key_to_the_editor() {
    let (world, model) = with_pi(empty());
    Build::Older("1.0.3").install(&world);
    let asker = r#"export default (pi) => pi.on("agent_start", (_, ctx) => {
      for (const title of ["Lower?", "Upper?"]) ctx.ui.confirm(title, "");
    });"#;
    let pane = crate::pi::open_pi_with(&world, &[world.write("ask.ts", asker).display().to_string()]);
    pane.enter("go");
    let _asked = model.asked();
    pane.wait_screen("Upper?");
    pane.send("\r");
    pane.wait_gone("Upper?");
    let board = crate::board::open_board(&world);
    board.wait_screen("1 needs you");
    board.send("\x01");
    board.wait_screen("No dialog has Pi's keyboard");
}
