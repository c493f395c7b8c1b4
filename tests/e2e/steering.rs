//! `send` with `--now`, `--queue`, `--expand`, `--and` and `--through-questions`, and the real Pi.

use rig::pi::Build;
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::pi::{open_pi, open_pi_with, with_pi};
use crate::sending::assert_not_sent;
use crate::*;

pub fn agent_in(pane: &Pane<'_>) -> Value {
    let board = pane.world.gentle(&["board", "--json"]).json();
    board["agents"]
        .as_array()
        .unwrap()
        .iter()
        .find(|agent| agent["pane_id"] == *pane.id)
        .cloned()
        .unwrap_or_default()
}

pub fn add_review_template(world: &World) {
    world.write(".pi/agent/prompts/review.md", "Look hard at $1.");
}

fn prompts_steer_wait_and_expand(build: Build) {
    let (world, model) = with_pi(empty());
    build.install(&world);
    add_review_template(&world);
    world.write(
        ".pi/agent/skills/tidy/SKILL.md",
        "---\nname: tidy\ndescription: Tidies\n---\nPut things away.",
    );
    let commands = r#"export default (pi) => {
        pi.registerCommand("greet", { handler: async (who, ctx) => ctx.ui.notify(`Hello ${who}`) });
        pi.registerCommand("ask", { handler: async (what) => pi.sendUserMessage(`Tell me ${what}`) });
    };"#;
    let pane = open_pi_with(&world, &[world.write("commands.ts", commands).display().to_string()]);
    let send = |args: &[&str]| world.spawn(&[&["send", &pane.id], args].concat());

    assert_eq!(send(&["work", "--queue"]).ended().ok(), "sent\n");
    let asked = model.asked();
    assert_eq!(send(&["/review later", "--queue", "--expand"]).ended().ok(), "queued\n");
    assert_not_sent(&send(&["/reveiw", "--queue", "--expand"]).ended(), "has no template");
    assert_not_sent(&send(&["/quit", "--expand"]).ended(), "has no template");
    wait_for(1, || agent_in(&pane)["queued"].clone());

    let steering = send(&["/review now", "--now", "--expand", "--print"]);
    pane.wait_screen("Steering: Look hard at now.");
    asked.call(&[("a", "bash", json!({ "command": "true" }))]);
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), "Look hard at now.");
    asked.say("Steered.");
    assert_eq!(steering.ended().ok(), "Steered.\n");
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), "Look hard at later.");
    asked.say("Reviewed.");

    for (text, expanded) in [("/skill:tidy\nthe desk", "Put things away."), ("/ask why", "Tell me why")] {
        let sending = send(&[text, "--expand", "--print"]);
        let asked = model.asked();
        assert!(asked.last_user_text().contains(expanded), "{}", asked.last_user_text());
        asked.say("Expanded.");
        assert_eq!(sending.ended().ok(), "Expanded.\n");
    }
    assert_eq!(send(&["/greet you", "--expand"]).ended().ok(), "sent\n");
    pane.wait_screen("Hello you");
}

#[test]
fn the_current_pi_is_steered_and_takes_queued_prompts_templates_skills_and_commands() {
    prompts_steer_wait_and_expand(Build::Pinned);
}

#[test]
fn the_oldest_pi_is_steered_and_takes_queued_prompts_templates_skills_and_commands() {
    prompts_steer_wait_and_expand(Build::Older("0.84.4"));
}

#[test]
fn a_steering_prompt_waits_for_a_compaction_and_a_queued_one_is_dropped_by_a_failure() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    let first = world.spawn(&["send", &pane.id, "work", "--wait"]);
    model.asked().say("Done.");
    first.ended().ok();
    pane.enter("/compact");
    let summary = model.asked();
    assert_eq!(world.gentle(&["send", &pane.id, "hurry", "--now", "--queue"]).ok(), "queued\n");
    summary.say("A summary.");
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), "hurry");

    assert_eq!(world.gentle(&["send", &pane.id, "next", "--queue"]).ok(), "queued\n");
    asked.fail(401);
    wait_for("the run before it failed", || agent_in(&pane)["dropped"].clone());
    assert!(agent_in(&pane)["queued"] == 0 && !model.has_been_asked());
}

#[test]
fn one_prompt_reaches_several_agents_unless_one_name_is_wrong() {
    let (world, model) = with_pi(empty());
    let [one, two] = [(); 2].map(|()| open_pi(&world));
    let wrong = world.gentle(&["send", &one.id, "--and", "nobody", "--and", &two.id, "hello"]);
    assert!(
        wrong.code == 1 && wrong.err.contains("nothing was done: no agent has the name or pane nobody"),
        "{wrong:?}"
    );
    for bad in [
        &["hello", "there"][..],
        &["hi", "--queue", "--print"],
        &["hi", "--type", "--now"],
        &["--and", &two.id],
    ] {
        assert_eq!(world.gentle(&[&["send", &one.id], bad].concat()).code, 2, "{bad:?}");
    }
    assert!(!model.has_been_asked());

    let sending =
        world.spawn(&["send", &one.id, "--and", &two.id, "--and", &one.id, "-", "--print"]).fed(b"hello");
    let [first, second] = [(); 2].map(|()| model.asked());
    assert_eq!([first.last_user_text(), second.last_user_text()], ["hello", "hello"]);
    first.say("Hello.");
    second.fail(401);
    let sent = sending.ended();
    let is_told = |done: &Pane<'_>, failed: &Pane<'_>| {
        sent.out.contains(&format!("{} done\nHello.\n", done.id))
            && sent.out.contains(&format!("{} failed\n", failed.id))
    };
    assert!(sent.code == 1 && (is_told(&one, &two) || is_told(&two, &one)), "{sent:?}");

    let lines = world.gentle(&["send", &one.id, "--and", &two.id, "again", "--json"]).ok();
    let told: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        told.len() == 2 && told.iter().all(|it| it["outcome"] == "sent" && it["target"] == it["pane_id"]),
        "{lines}"
    );
}

#[test]
fn a_script_sits_through_a_permission_prompt_and_can_read_it() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    let sending = world.spawn(&["send", &pane.id, "work", "--print", "--through-questions"]);
    model.asked().call(&[("a", "guarded", json!({}))]);
    assert_eq!(world.gentle(&["wait", &pane.id]).out, "ask\n");
    let result = || world.gentle(&["result", &pane.id, "--json"]).json();
    let asked = wait_until("its dialog", result, |result| result["dialog"].is_string());
    assert!(asked["question"].as_str().unwrap().contains("Allow the secret thing?"), "{asked}");
    assert!(asked["dialog"].as_str().unwrap().contains("Yes"), "{asked}");
    assert_eq!(world.gentle(&["wait", &pane.id, "--through-questions", "--timeout", "1.5"]).out, "timeout\n");

    let waiting = world.spawn(&["wait", &pane.id, "--through-questions"]);
    pane.send("\r");
    model.asked().say("Allowed.");
    assert_eq!([sending.ended().ok(), waiting.ended().ok()], ["Allowed.\n", "done\n"]);
    assert_eq!(result()["question"], Value::Null);
}
