//! Who opened a dialog, in the real Pi with real extensions.

use rig::pi::{Build, Model, example, package};
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::{Value, json};

use crate::pi::{expect, open_pi_with, plain_turn, session, with_pi};
use crate::*;

/// The model calls `tool`, whose dialog shows `shown` and is answered with `keys`.
fn asks_until_answered(pane: &Pane<'_>, model: &Model, tool: (&str, Value), shown: &str, keys: &[&str]) {
    pane.enter("go on");
    model.asked().call(&[("a", tool.0, tool.1)]);
    pane.wait_screen(shown);
    expect(pane, "ask", "blocked");
    for key in keys {
        pane.send(key);
    }
    let asked = model.asked();
    expect(pane, "gentle", "working");
    asked.say("Thank you.");
    expect(pane, "done", "idle");
}

/// The row can read `ask` from Herdr's own `blocked` a moment before the token has landed.
#[track_caller]
fn expect_first_question(pane: &Pane<'_>) {
    let token =
        wait_until("the token", || pane.record()["tokens"]["gentle_ask_v1"].clone(), Value::is_string);
    assert!(token.to_string().contains(":q1-"), "{token}");
}

fn options() -> Value {
    json!([{ "label": "Red", "value": "r", "description": "One" }, { "label": "Blue", "value": "b", "description": "Two" }])
}

#[test]
fn the_permission_systems_prompt_reads_ask() {
    let (world, model) = with_pi(empty());
    let pane = open_pi_with(&world, &[package("@gotgenes/pi-permission-system")]);
    asks_until_answered(&pane, &model, ("bash", json!({ "command": "true" })), "Permission", &["\x1b"]);
}

#[test]
fn the_questionnaire_of_rpiv_reads_ask() {
    let (world, model) = with_pi(empty());
    let pane = open_pi_with(&world, &[package("@juicesharp/rpiv-ask-user-question")]);
    let questions =
        json!({ "questions": [{ "question": "Which colour?", "header": "Colour", "options": options() }] });
    asks_until_answered(&pane, &model, ("ask_user_question", questions), "Which colour?", &["\r"]);
}

#[test]
fn pis_own_examples_of_a_question_a_questionnaire_and_a_gate_read_ask() {
    let (world, model) = with_pi(empty());
    let pane = open_pi_with(&world, &["question.ts", "questionnaire.ts", "permission-gate.ts"].map(example));
    let question = json!({ "question": "Which colour?", "options": options() });
    asks_until_answered(&pane, &model, ("question", question), "Blue", &["\r"]);
    let questions = json!({ "questions": [{ "id": "c", "prompt": "Which shade?", "options": options() }] });
    asks_until_answered(&pane, &model, ("questionnaire", questions), "Which shade?", &["\r"]);
    let dangerous = json!({ "command": "echo sudo" });
    asks_until_answered(&pane, &model, ("bash", dangerous), "Allow?", &["\x1b"]);
}

#[test]
fn plan_modes_question_at_the_end_of_a_run_reads_ask_and_the_finish_follows_the_answer() {
    let (world, model) = with_pi(empty());
    let pane = open_pi_with(&world, &[example("plan-mode")]);
    pane.enter("/plan");
    pane.wait_screen("Plan mode enabled");
    pane.enter("think");
    model.asked().say("Plan:\n1. Read all of the code\n2. Mend the parser\n");
    pane.wait_screen("what next?");
    expect(&pane, "ask", "blocked");
    pane.send("\x1b");
    expect(&pane, "done", "idle");
}

fn what_the_user_opens_is_never_ask(build: Build) {
    let (world, model) = with_pi(empty());
    build.install(&world);
    let pane = open_pi_with(&world, &["timed-confirm.ts", "tools.ts", "question.ts"].map(example));
    pane.enter("work");
    model.asked().call(&[("a", "bash", json!({ "command": "until [ -e go ]; do sleep 0.05; done" }))]);
    pane.wait_screen("Elapsed 1");
    let menus = [
        ("/timed-select", "Pick an option"),
        ("/tools", "Tool Configuration"),
        ("/herdr-gentle:customize", "Sidebar"),
    ];
    for (command, shown) in menus {
        pane.enter(&format!("{command} "));
        pane.wait_screen(shown);
        pane.send("\x1b");
        pane.wait_gone(shown);
    }
    // Text that is being typed explains no dialog, and none of it is lost.
    world.write("project/go", "");
    let asked = model.asked();
    pane.send("half a sente");
    pane.wait_screen("half a sente");
    asked.call(&[("b", "question", json!({ "question": "Which colour?", "options": options() }))]);
    expect(&pane, "ask", "blocked");
    // Questions are numbered, so this shows that none of the menus was one.
    expect_first_question(&pane);
    pane.send("\r");
    pane.wait_screen("half a sente");

    // A menu that is left open hides no question.
    let asked = model.asked();
    pane.send("\x15");
    pane.enter("/tools ");
    pane.wait_screen("Tool Configuration");
    asked.call(&[("c", "question", json!({ "question": "Which shade?", "options": options() }))]);
    pane.wait_screen("2. Blue");
    expect(&pane, "ask", "blocked");
    pane.send("\r");
    let _unanswered = model.asked();
    expect(&pane, "gentle", "working");
}

#[test]
fn a_menu_or_our_panel_opened_while_a_tool_runs_is_never_ask() {
    what_the_user_opens_is_never_ask(Build::Pinned);
}

#[test]
fn a_menu_is_never_ask_on_the_oldest_pi_on_bun_either() {
    what_the_user_opens_is_never_ask(Build::OlderOnBun("0.84.4"));
}

#[derive(Clone, Copy)]
enum Loaded {
    BeforeOurs,
    AfterOurs,
}

/// Pi starts the files in its `extensions` folder by name, and its packages after those.
fn install(world: &World, loaded: Loaded, source: &str) {
    match loaded {
        Loaded::BeforeOurs => _ = world.write(".pi/agent/extensions/a.ts", source),
        Loaded::AfterOurs => {
            let mut settings: Value = serde_json::from_str(&world.read(SETTINGS)).unwrap();
            settings["packages"] = json!([world.write("later.ts", source)]);
            world.write(SETTINGS, settings.to_string());
        }
    }
}

/// It works before each question. The first wait outlasts the three seconds after which Herdr calls a Pi
/// ready, and the second one gives `open` time to take the gap between the questions for the end.
const ASKS_TWICE_AS_IT_STARTS: &str = r#"import { appendFileSync } from "node:fs";
import { setTimeout as work } from "node:timers/promises";
export default (pi) => pi.on("session_start", async (_event, ctx) => {
  for (const [ms, question] of [[4000, "Run the hooks?"], [1000, "Wipe the cache?"]]) {
    await work(ms);
    appendFileSync(`${process.env.HOME}/answers`, `${await ctx.ui.confirm(question, "")} `);
  }
});"#;

fn open_waits_for_the_answers((world, model): (World, Model), loaded: Loaded) {
    install(&world, loaded, ASKS_TWICE_AS_IT_STARTS);
    let output = |name: &str| std::fs::File::create(world.path(name)).unwrap();
    let mut open = world.command(PRODUCT);
    open.args(["open", ".", "--prompt", "my first prompt"]).stdout(output("out")).stderr(output("err"));
    let mut open = open.spawn().unwrap();
    let remark = "Pi is waiting in pane w2:p1 for you to answer an extension's question.\n";
    wait_for(remark, || world.read("err"));

    let pane = Pane { world: &world, id: "w2:p1".to_owned() };
    for question in ["Run the hooks?", "Wipe the cache?"] {
        pane.wait_screen(question);
        expect(&pane, "ask", "blocked");
        assert!(open.try_wait().unwrap().is_none(), "{}", world.read("out"));
        pane.send("\x1b");
    }
    assert!(open.wait().unwrap().success(), "{}", world.read("err"));
    model.asked_about("my first prompt").say("Done.");
    expect(&pane, "done", "idle");
    assert_eq!([world.read("answers"), world.read("err")], ["false false ", remark]);
}

#[test]
fn open_waits_for_the_questions_of_an_extension_that_starts_before_ours() {
    open_waits_for_the_answers(with_pi(empty()), Loaded::BeforeOurs);
}

#[test]
fn open_waits_for_the_questions_of_an_extension_that_starts_after_ours() {
    open_waits_for_the_answers(with_pi(empty()), Loaded::AfterOurs);
}

#[test]
fn open_waits_for_a_question_that_reaches_herdr_later_than_the_session() {
    let (world, model) = with_pi(stand_in());
    // A report of tokens that gets no answer is sent a second time at once.
    fault(&world, "hang", r#""gentle_ask_v1":""#, 2);
    fault(&world, "hang", r#""state":"blocked""#, 1);
    open_waits_for_the_answers((world, model), Loaded::AfterOurs);
}

#[test]
fn a_question_as_a_session_starts_reads_ask_after_a_reload_and_in_a_new_session_too() {
    let source = r#"export default (pi) =>
      pi.on("session_start", async ({ reason }, ctx) => { await ctx.ui.select(`Asked at ${reason}`, ["Go on"]); });"#;
    for (build, loaded) in [
        (Build::Pinned, Loaded::BeforeOurs),
        (Build::Pinned, Loaded::AfterOurs),
        (Build::OlderOnBun("0.84.4"), Loaded::BeforeOurs),
    ] {
        let (world, model) = with_pi(empty());
        build.install(&world);
        install(&world, loaded, source);
        let pane = world.pane("project");
        let answer = |reason: &str, loads: usize| {
            pane.wait_screen(&format!("Asked at {reason}"));
            expect(&pane, "ask", "blocked");
            pane.send("\r");
            pane.wait_loaded(loads);
            expect(&pane, "idle", "idle");
            session(&pane)
        };
        pane.send("pi\r");
        let first = answer("startup", 1);
        pane.enter("/reload");
        assert_eq!(answer("reload", 2), first);
        pane.enter("/new");
        assert_ne!(answer("new", 3), first);
        plain_turn(&pane, &model, "hello");
    }
}

#[test]
fn an_overlay_that_takes_no_keys_is_no_question_and_hides_none_that_comes_after_the_start() {
    let (world, _model) = with_pi(empty());
    let source = r#"import { existsSync } from "node:fs";
    export default (pi) => pi.on("session_start", (_event, ctx) => {
      const overlayOptions = { nonCapturing: true, anchor: "top-right", width: 10 };
      void ctx.ui.custom(() => ({ render: () => ["A clock"], invalidate() {} }), { overlay: true, overlayOptions });
      const timer = setInterval(() => {
        if (!existsSync(`${process.env.HOME}/go`)) return;
        clearInterval(timer);
        void ctx.ui.confirm("Update now?", "");
      }, 20);
    });"#;
    install(&world, Loaded::AfterOurs, source);
    let opened = world.gentle(&["open", ".", "--json"]);
    assert_eq!((opened.code, opened.err.as_str()), (0, ""));
    let pane = Pane { world: &world, id: "w2:p1".to_owned() };
    pane.wait_screen("A clock");
    expect(&pane, "idle", "idle");
    world.write("go", "");
    expect(&pane, "ask", "blocked");
    pane.send("\x1b");
    expect(&pane, "idle", "idle");
}

#[test]
fn a_full_screen_program_reads_ask_if_a_tool_runs_it_and_not_if_the_user_does() {
    let source = r#"import { spawnSync } from "node:child_process";
    const fullScreen = (ctx, title) => ctx.ui.custom((tui, _theme, _keys, done) => {
      tui.stop();
      spawnSync("sh", ["-c", `echo ${title}; read line`], { stdio: "inherit" });
      tui.start();
      tui.requestRender(true);
      done();
      return { render: () => [], invalidate() {} };
    });
    export default (pi) => {
      pi.registerCommand("pager", { handler: (_text, ctx) => fullScreen(ctx, "The pager") });
      pi.registerTool({
        name: "rebase", label: "rebase", description: "rebase", parameters: { type: "object", properties: {} },
        execute: (_id, _args, _signal, _update, ctx) => fullScreen(ctx, "The editor").then(() => ({ content: [] })),
      });
    };"#;
    for build in [Build::Pinned, Build::Bun] {
        let (world, model) = with_pi(empty());
        build.install(&world);
        let pane = open_pi_with(&world, &[world.write("full-screen.ts", source).display().to_string()]);
        pane.enter("/pager ");
        pane.wait_screen("The pager");
        pane.send("\r");
        pane.wait_gone("The pager");

        pane.enter("work");
        model.asked().call(&[("a", "rebase", json!({}))]);
        pane.wait_screen("The editor");
        expect(&pane, "ask", "blocked");
        // Questions are numbered, so this shows that the pager was none.
        expect_first_question(&pane);
        pane.send("\r");
        let asked = model.asked();
        expect(&pane, "gentle", "working");
        asked.say("Rebased.");
        expect(&pane, "done", "idle");
    }
}
