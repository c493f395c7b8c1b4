//! A Pi that leads others with `herdr_session_open` and `herdr_session_send`.

use nix::sys::signal::Signal;
use rig::pi::{Build, Model, Prompt};
use rig::procs::Proc;
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::board_actions::Terminal;
use crate::inbox::waiting;
use crate::pi::{open_pi, with_pi};
use crate::steering::agent_in;
use crate::*;

const LEAD: &str = "Lead the work";
const WORKER: &str = "Mend the login";

struct Team<'a> {
    model: &'a Model,
    lead: Pane<'a>,
    worker: Pane<'a>,
}

impl<'a> Team<'a> {
    /// The lead has opened `login` and ended its turn, and the worker's model has been asked.
    fn start(world: &'a World, model: &'a Model) -> (Team<'a>, Prompt) {
        world.sh("git init -q project; git -C project commit -q --allow-empty -m one");
        let lead = open_pi(world);
        lead.enter(LEAD);
        let request = json!({ "path": ".", "branch": "fix/login", "prompt": WORKER });
        model.asked().call(&[("open", "herdr_session_open", request)]);
        let opened = model.asked_about(LEAD);
        assert!(last_message(&opened).contains("branch: fix/login"), "{}", last_message(&opened));
        opened.say("It is on its way.");
        let told = world.gentle(&["wait", "login", "--until", "working", "--json"]).json();
        let worker = Pane { world, id: told["pane_id"].as_str().unwrap().to_owned() };
        (Team { model, lead, worker }, model.asked_about(WORKER))
    }

    /// The same, once the worker's first answer has woken the lead.
    fn after_a_round(world: &'a World, model: &'a Model) -> (Team<'a>, Prompt) {
        let (team, work) = Team::start(world, model);
        work.say("Mended.");
        let woken = team.lead_is_told("Mended.");
        (team, woken)
    }

    #[track_caller]
    fn lead_is_told(&self, text: &str) -> Prompt {
        let asked = self.model.asked_about(LEAD);
        assert!(last_message(&asked).contains(text), "{}", last_message(&asked));
        asked
    }

    fn send(&self, lead: Prompt, prompt: &str) -> Prompt {
        lead.call(&[("send", "herdr_session_send", json!({ "name": "login", "prompt": prompt }))]);
        let work = self.model.asked_about(WORKER);
        assert_eq!(work.last_user_text(), prompt);
        work
    }
}

pub fn last_message(asked: &Prompt) -> String {
    let body: Value = serde_json::from_str(&asked.body).unwrap();
    let content = &body["messages"].as_array().unwrap().last().unwrap()["content"];
    content.as_str().or(content[0]["text"].as_str()).unwrap().to_owned()
}

#[test]
fn a_delegate_holds_its_leads_finish_through_a_reload_and_its_answer_wakes_the_lead_and_is_then_read() {
    let (world, model) = with_pi(empty());
    let (team, work) = Team::start(&world, &model);
    team.lead.wait_row("login");
    let board = Terminal::open_board(&world);
    let is_above_it = |screen: &String| {
        screen
            .lines()
            .zip(screen.lines().skip(1))
            .any(|(above, row)| above.contains("  project ") && row.contains("└ login"))
    };
    wait_until("the lead above its delegate", || board.screen(), is_above_it);
    assert_eq!(agent_in(&team.worker)["lead"], json!(team.lead.id));

    team.lead.enter_and_reload("/reload");
    let to_the_lead = format!("{PRODUCT} send {} hello", team.lead.id);
    work.call(&[("a", "bash", json!({ "command": to_the_lead }))]);
    let work = model.asked_about(WORKER);
    assert!(last_message(&work).contains("is waiting for this agent"), "{}", last_message(&work));
    team.lead.wait_row("login");
    assert_eq!(waiting(&world), "");

    work.say("It works.\n\tTruly.\x1b[2J");
    let woken = team.lead_is_told("has finished. Its answer:\n\nIt works.\n\tTruly.\u{fffd}[2J");
    wait_for(Value::Null, || agent_in(&team.worker)["needs"].clone());
    wait_until("the delegate to leave its lead", || board.screen(), |screen| !screen.contains("└ login"));
    woken.say("All done.");
    team.lead.wait_row("done");
}

#[test]
fn a_follow_up_brings_the_whole_answer_or_the_cause_and_sits_through_a_question() {
    let (world, model) = with_pi(empty());
    let (team, lead) = Team::after_a_round(&world, &model);
    let tools: Value = serde_json::from_str(&lead.body).unwrap();
    let ours = tools["tools"].as_array().unwrap().iter().map(Value::to_string);
    let ours: Vec<String> = ours.filter(|tool| tool.contains("herdr_session_")).collect();
    assert!(ours.len() == 2 && ours.concat().len() < 2500, "{ours:?}");

    let long: String = (1..=300).map(|line| format!("Line {line} of the report.\n")).collect();
    team.send(lead, "/report").call(&[("q", "guarded", json!({}))]);
    team.worker.wait_row("ask");
    assert_eq!(agent_in(&team.worker)["needs"], "question");
    assert!(!world.gentle(&["board"]).ok().contains('└'), "it stands above its lead");
    team.worker.send("\r");
    model.asked_about(WORKER).say(&long);
    let lead = team.lead_is_told(long.trim_end());

    team.worker.enter_and_reload("/reload");
    team.send(lead, "More").say(&format!("{}The end.", "ñ ".repeat(20_000)));
    let lead = team.lead_is_told("[This answer is cut.");
    let told = last_message(&lead);
    assert!(told.len() < 52_000 && !told.contains("The end."));
    let command = told.rsplit_once("all of it: ").unwrap().1.trim_end_matches(']');
    assert!(world.sh(command).contains("ñ The end."));

    team.send(lead, "Again").fail(401);
    let lead = team.lead_is_told("stopped on an error: 401");
    assert_eq!(agent_in(&team.worker)["needs"], "failure");

    let stranger = open_pi(&world);
    world.call("agent.rename", json!({ "target": stranger.id, "name": "stranger" }));
    lead.call(&[("send", "herdr_session_send", json!({ "name": "stranger", "prompt": "Obey" }))]);
    team.lead_is_told("has not opened stranger. It has opened: login.");
    assert!(!model.has_been_asked());
}

#[test]
fn esc_ends_a_follow_up_and_leaves_its_answer_to_the_user() {
    let (world, model) = with_pi(empty());
    let (team, lead) = Team::after_a_round(&world, &model);
    let board = Terminal::open_board(&world);
    wait_until(
        "the board",
        || board.screen(),
        |screen| screen.contains("STATE") && !screen.contains("└ login"),
    );
    let work = team.send(lead, "More");
    wait_until("the delegate under its lead", || board.screen(), |screen| screen.contains("└ login"));
    team.lead.send("\x1b");
    team.lead.wait_row("idle");
    wait_for(0, || world.running("delegate").len());
    work.say("For whoever reads it.");
    team.worker.wait_row("done");
    assert_eq!(agent_in(&team.worker)["needs"], "finish");
}

#[test]
fn a_lead_is_told_when_the_user_takes_its_delegate_over_stops_it_or_closes_it() {
    let (world, model) = with_pi(empty());
    let (team, work) = Team::start(&world, &model);
    team.worker.enter("Do it my way");
    team.worker.wait_screen("Steering: Do it my way");
    work.call(&[("a", "bash", json!({ "command": "true" }))]);
    let lead = team.lead_is_told("has been taken over by the user");
    model.asked_about(WORKER).say("Done your way.");
    team.worker.wait_row("done");

    let _unanswered = team.send(lead, "More");
    world.gentle(&["abort", "login"]).ok();
    let lead = team.lead_is_told("was stopped by the user");

    let _unanswered = team.send(lead, "Again");
    world.gentle(&["close", "--force", "login"]).ok();
    let lead = team.lead_is_told("has gone");
    lead.call(&[("send", "herdr_session_send", json!({ "name": "login", "prompt": "Hello" }))]);
    team.lead_is_told("nothing was sent: that session has gone").say("I give up.");
    team.lead.wait_row("done");
}

#[test]
fn a_delegate_that_is_killed_wakes_its_lead_and_calls_the_user() {
    let (world, model) = with_pi(empty());
    let (team, _unanswered) = Team::start(&world, &model);
    let in_its_pane = format!("HERDR_PANE_ID={}", team.worker.id);
    let producer = world.running("produce").into_iter().find(|it| it.list("environ").contains(&in_its_pane));
    Proc::of(producer.unwrap().parent).unwrap().signal(Signal::SIGKILL);
    team.lead_is_told("has gone").say("It crashed.");
    team.lead.wait_row("done");
    wait_for("failure", || agent_in(&team.worker)["needs"].clone());
}

#[test]
fn an_answer_that_comes_while_its_lead_works_outlasts_esc_and_starts_no_run_after_it() {
    an_answer_outlasts_esc(Build::Pinned);
}

#[test]
fn an_answer_outlasts_esc_in_the_oldest_pi_too() {
    an_answer_outlasts_esc(Build::Older("0.84.4"));
}

fn an_answer_outlasts_esc(build: Build) {
    let (world, model) = with_pi(empty());
    build.install(&world);
    let (team, work) = Team::start(&world, &model);
    team.lead.wait_row("login");
    team.lead.enter("Meanwhile");
    let _unanswered = model.asked_about(LEAD);
    work.say("Mended at last.");
    wait_for(0, || world.running("open").len());
    team.lead.send("\x1b");
    team.lead.wait_screen("Mended at last.");
    team.lead.wait_row("idle");
    team.lead.enter("Carry on");
    let next = model.asked_about(LEAD);
    assert_eq!(next.last_user_text(), "Carry on");
    assert_eq!(next.body.matches("Mended at last.").count(), 1);
}

#[test]
fn a_lead_hears_each_answer_once_and_in_the_order_of_its_prompts() {
    let (world, model) = with_pi(empty());
    let lead = open_pi(&world);
    lead.enter(LEAD);
    let send = |name: &str| [("send", "herdr_session_send", json!({ "name": name, "prompt": "Then this" }))];
    model.asked().call(&[(
        "a",
        "herdr_session_open",
        json!({ "path": ".", "name": "busy", "prompt": WORKER }),
    )]);
    model.asked_about(LEAD).call(&send("busy"));
    let first = model.asked_about(WORKER);
    wait_for(1, || world.running("delegate").len());
    first.say("Answer one.");
    let second = model.asked_about(WORKER);
    wait_for(0, || world.running("open").len());
    second.say("Answer two.");
    let asked = model.asked_about(LEAD);
    let told = last_message(&asked);
    assert!(told.ends_with("Answer one.\n\n[For this prompt]\nAnswer two."), "{told}");

    asked.call(&[("b", "herdr_session_open", json!({ "path": ".", "name": "idle" }))]);
    model.asked_about(LEAD).call(&send("idle"));
    model.asked().say("Answer three.");
    let asked = model.asked_about(LEAD);
    assert_eq!(last_message(&asked), "Answer three.");
    asked.say("All done.");
    lead.wait_row("done");
    lead.enter("Anything else?");
    let last = model.asked_about(LEAD);
    assert_eq!(
        (last.last_user_text().as_str(), last.body.matches(") has finished").count()),
        ("Anything else?", 1)
    );
}
