//! Real dialogs, answered from the board. With the real Herdr, that is its popup in a client of 120 by 35.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rig::pi::{Model, example, package};
use rig::world::{Pane, World, repository, wait_for, wait_until};
use serde_json::{Value, json};

use crate::board_actions::Terminal;
use crate::pi::{open_pi_with, with_pi};
use crate::*;

const TAKES_KEYS: &str = "Your keys go to this dialog";
const PASS_ESC: &str = "\x07";
/// An Enter that closely follows another is taken for a doubled one.
const LOOK_AND_ENTER: &str = "\x1b[B\x1b[A\r";
const DRAFT: &str = "my draft";

/// Runs the command in `~/command`. No key explains a dialog that this opens, so during a run it is a question.
const RUNS_COMMANDS: &str = r#"import { existsSync, readFileSync, rmSync } from "node:fs";
export default (pi) => pi.on("session_start", () => void setInterval(() => {
  const file = `${process.env.HOME}/command`;
  const text = existsSync(file) && readFileSync(file, "utf8");
  if (!text) return;
  rmSync(file);
  pi.sendUserMessage(text, { expandPromptTemplates: true });
}, 20).unref());"#;

struct Desk<'a> {
    pane: Pane<'a>,
    board: Terminal<'a>,
    /// The pane as it was before the dialog opened.
    before: RefCell<String>,
}

fn words(screen: &str) -> BTreeSet<String> {
    screen
        .split(|it: char| !it.is_ascii_alphabetic())
        .filter(|word| word.len() > 2)
        .map(str::to_owned)
        .collect()
}

impl<'a> Desk<'a> {
    fn open(world: &'a World, extensions: &[String]) -> Desk<'a> {
        let runner = world.write("commands.ts", RUNS_COMMANDS).display().to_string();
        let pane = open_pi_with(world, &[extensions, &[runner]].concat());
        pane.send(DRAFT);
        pane.wait_screen(DRAFT);
        Desk { pane, board: Terminal::open_board(world), before: RefCell::default() }
    }

    fn call(&self, model: &Model, tool: &str, arguments: Value) {
        self.pane.world.gentle(&["send", &self.pane.id, "go"]).ok();
        model.asked().call(&[("a", tool, arguments)]);
    }

    /// Gives all that the board has shown by the time that it takes keys.
    #[track_caller]
    fn read(&self, mark: &str) -> String {
        let offers = |screen: &String| screen.contains("Ctrl+A answer") || screen.contains("Esc leaves");
        let mut seen = String::new();
        let mut page_is_drawn = |screen: &str| {
            seen += screen;
            seen.contains(mark) && screen.contains(TAKES_KEYS)
        };
        wait_until(
            &format!("the board to take keys for {mark:?}"),
            || {
                let screen = self.board.screen();
                let is_ready = page_is_drawn(&screen);
                let key = match () {
                    () if screen.contains("PgDn to") => "\x1b[6~",
                    () if screen.contains("PgUp to") => "\x1b[5~",
                    () if offers(&screen) && !screen.contains("Esc leaves") => "\x01",
                    () if screen.contains("dialog has closed") => "\x01",
                    () => return (is_ready, screen),
                };
                self.board.send(key);
                wait_until("the board to change", || self.board.screen(), |later| *later != screen);
                (false, screen)
            },
            |(is_ready, _)| *is_ready,
        );
        seen
    }

    /// The board has every word that is in the pane only while the dialog is, and `keys` answer it.
    #[track_caller]
    fn answer(&self, mark: &str, keys: &str) {
        let on_board = self.read(mark) + &self.before.borrow();
        let in_pane = wait_until(mark, || self.pane.screen(), |screen| screen.contains(mark));
        self.board.send(keys);
        let screens = || (self.pane.screen(), self.board.screen());
        let marks = in_pane.matches(mark).count();
        let (afterwards, _) =
            wait_until(&format!("{mark:?} to go"), screens, |(pane, _)| pane.matches(mark).count() < marks);
        let on_board: String = on_board.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
        let mut missing = &words(&in_pane) - &words(&afterwards);
        missing.retain(|word| {
            word != "Working" && !on_board.contains(&word.to_lowercase()) && !afterwards.contains(word)
        });
        assert!(missing.is_empty(), "the board lacked {missing:?} of:\n{in_pane}");
    }

    #[track_caller]
    fn finish(&self, model: &Model, result: &str) {
        let asked = model.asked();
        assert!(asked.body.rsplit_once(r#""role":"tool""#).unwrap().1.contains(result), "{}", asked.body);
        asked.say("Done.");
        self.pane.wait_screen(DRAFT);
        self.pane.wait_row("done");
        self.before.replace(self.pane.screen());
        self.board.wait_screen("Esc close");
    }
}

fn form() -> Value {
    let options = json!([{ "label": "Red", "value": "r", "description": "One" }, { "label": "Blue", "value": "b", "description": "Two" }]);
    let question = |name: &str| json!({ "id": name, "label": name, "header": name, "question": format!("Which {name}?"), "prompt": format!("Which {name}?"), "options": options });
    json!({ "questions": [question("colour"), question("shade")] })
}

#[test]
fn a_permission_prompt_is_shown_from_its_first_line_however_long_it_is() {
    let (world, model) = with_pi(empty());
    let desk = Desk::open(&world, &[package("@gotgenes/pi-permission-system")]);
    for lines in [1, 26, 62] {
        let rest: String = (2..=lines).map(|number| format!("\n: line{number}.")).collect();
        desk.call(
            &model,
            "bash",
            json!({ "command": format!("rm -rf build{lines}; echo ran-$((1+1)){rest}") }),
        );
        let command = format!("rm -rf build{lines}");
        desk.pane.wait_row("ask");
        desk.board.wait_screen(&format!("bash: {command}"));
        let seen = desk.read("enter confirm");
        assert!(
            seen.contains(&command) && (2..=lines).all(|it| seen.contains(&format!("line{it}."))),
            "{seen}",
        );
        assert!(desk.board.screen().contains("Yes") && !model.has_been_asked());
        desk.board.send("\r");
        desk.finish(&model, "ran-2");
    }
}

#[test]
fn a_form_keeps_its_last_page_and_takes_no_key_while_it_is_put_aside() {
    let (world, model) = with_pi(empty());
    let desk = Desk::open(&world, &[package("@juicesharp/rpiv-ask-user-question")]);
    desk.call(&model, "ask_user_question", form());
    desk.read("Which colour?");
    desk.pane.send("\x1d");
    desk.pane.wait_gone("Which colour?");
    desk.board.send("\r!touch ran\r");
    desk.board.wait_screen("Enter takes you");
    assert!(
        desk.pane.screen().contains(DRAFT) && !model.has_been_asked() && !world.path("project/ran").exists()
    );

    desk.pane.send("\x1d");
    desk.pane.wait_screen("Which colour?");
    desk.board.send("\x15\x01");
    desk.read("Which colour?");
    desk.board.send("\r");
    desk.read("Which shade?");
    desk.board.send("\x1b[B\r");
    desk.answer("Submit answers", LOOK_AND_ENTER);
    desk.finish(&model, "Blue");
}

#[test]
fn the_questions_of_pis_examples_are_answered() {
    let (world, model) = with_pi(empty());
    let desk = Desk::open(
        &world,
        &["question.ts", "questionnaire.ts", "permission-gate.ts", "plan-mode"].map(example),
    );
    desk.call(&model, "question", form()["questions"][0].take());
    desk.read("Type something");
    desk.board.send("\x1b[B\x1b[B\r");
    desk.answer("Your answer", &format!("Gre{PASS_ESC}"));
    desk.board.send("\r");
    desk.answer("Your answer", "Green\r");
    desk.finish(&model, "Green");

    desk.call(&model, "questionnaire", form());
    desk.read("Which colour?");
    desk.board.send("\r");
    desk.answer("Which shade?", "\x1b[B\r");
    desk.answer("Ready to submit", LOOK_AND_ENTER);
    desk.finish(&model, "Blue");

    desk.call(&model, "bash", json!({ "command": "echo sudo" }));
    desk.answer("Allow?", "\x1b[B\r");
    desk.finish(&model, "Blocked by user");

    world.write("command", "/plan");
    desk.pane.wait_screen("Plan mode enabled");
    world.gentle(&["send", &desk.pane.id, "think"]).ok();
    model.asked().say("Plan:\n1. Read all of the code\n2. Mend the parser\n");
    desk.answer("what next?", "\x1b[B\x1b[B\r");
    desk.answer("Refine the plan:", "Shorter\r");
    assert!(model.asked().body.contains("Mend the parser"));
}

#[test]
fn an_mcp_approval_and_a_servers_own_question_are_answered() {
    let world = empty();
    // Otherwise the adapter uses the keyring of whoever runs the tests.
    world.set("PI_MCP_ADAPTER_TEST_AUTH_STORE", "memory");
    let (world, model) = with_pi(world);
    let [node, script] =
        ["node_modules/node/bin/node", "tests/hosts/mcp-server.mjs"].map(|path| repository().join(path));
    let server = json!({ "command": node, "args": [script], "approveTools": true });
    world.write(".pi/agent/mcp.json", json!({ "mcpServers": { "desk": server } }).to_string());
    let desk = Desk::open(&world, &[package("pi-mcp-adapter")]);
    world.release("mcp");
    desk.call(&model, "mcp", json!({ "server": "desk", "tool": "desk_book" }));
    desk.answer("Allow once", "\r");
    desk.answer("MCP Input Request", "\r");
    desk.finish(&model, "It is booked.");
}

/// Each is a command, and a word that only its dialog shows. Esc closes them all.
fn menus_are_shown_and_closed(extensions: &[String], menus: &[(&str, &str)]) {
    let world = empty();
    world.set("PI_MCP_ADAPTER_TEST_AUTH_STORE", "memory");
    let (world, model) = with_pi(world);
    let desk = Desk::open(&world, extensions);
    world.gentle(&["send", &desk.pane.id, "hello"]).ok();
    let _at_work = model.asked();
    for (command, mark) in menus {
        desk.before.replace(desk.pane.screen());
        world.write("command", command);
        desk.answer(mark, PASS_ESC);
        desk.pane.wait_screen(DRAFT);
        desk.board.wait_screen("Esc close");
    }
}

#[test]
fn the_menus_of_pis_examples_are_shown_and_closed() {
    let examples = [
        "commands.ts",
        "rpc-demo.ts",
        "timed-confirm.ts",
        "todo.ts",
        "tools.ts",
        "overlay-test.ts",
        "overlay-qa-tests.ts",
    ];
    let menus = [
        ("/commands", "Available Commands"),
        ("/rpc-input", "Enter a value"),
        ("/rpc-editor", "Edit some text"),
        ("/timed", "Timed Confirmation"),
        ("/timed-signal", "Timed Confirmation"),
        ("/timed-select", "Pick an option"),
        ("/todos", "No todos yet"),
        ("/tools", "Tool Configuration"),
        ("/overlay-test", "Overlay Test"),
        ("/overlay-margins", "Margin Test"),
        // This one keeps growing, and has no new words after this line.
        ("/overlay-overflow", "file not found"),
        ("/overlay-edge", "Edge Test"),
        ("/overlay-percent", "Percent Test"),
        ("/overlay-maxheight", "MaxHeight Test"),
    ];
    menus_are_shown_and_closed(&examples.map(example), &menus);
}

#[test]
fn the_menus_of_the_pinned_extensions_are_shown_and_closed() {
    for (name, command, mark) in [
        ("@aliou/pi-processes", "/ps", "Processes"),
        ("@gotgenes/pi-permission-system", "/permission-system", "YOLO mode"),
        ("@tintinweb/pi-subagents", "/agents", "Create new agent"),
        ("@baochunli/pi-collaborating-agents", "/agents", "Feed"),
        ("pi-subagents", "/subagents-fleet", "fleet inspector"),
        ("pi-mcp-adapter", "/mcp setup", "MCP setup"),
    ] {
        menus_are_shown_and_closed(&[package(name)], &[(command, mark)]);
    }
}

/// For as long as `~/stop` is missing, it opens dialogs of every kind, hides them and closes them.
const RESTLESS: &str = r#"import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
const home = process.env.HOME;
const some = () => pause(Math.random() * 250);
export default (pi) => pi.on("agent_start", async (_event, { ui }) => {
  const box = { render: () => ["A box"], invalidate() {}, handleInput: () => appendFileSync(`${home}/keys`, ".") };
  const closing = (done) => void pause(600).then(done);
  const kinds = [
    () => ui.select("Pick", ["a", "b"], { timeout: 300 }),
    () => ui.input("Name", "", { timeout: 300 }),
    () => ui.custom(async (_tui, _theme, _keys, done) => (await some(), closing(done), box)),
    () => ui.custom((_tui, _theme, _keys, done) => (closing(done), box), {
      overlay: true,
      onHandle: (handle) => void some().then(() => (Math.random() < 0.5 ? handle.setHidden(true) : handle.unfocus())),
    }),
  ];
  for (let round = 0; !existsSync(`${home}/stop`); round += 1) {
    await kinds[round % kinds.length]();
    appendFileSync(`${home}/rounds`, ".");
    if (Math.random() < 0.5) await some();
  }
  appendFileSync(`${home}/draft`, `<${ui.getEditorText()}>`);
});"#;

#[test]
fn random_keys_change_no_draft_while_dialogs_open_hide_and_close() {
    let (world, model) = with_pi(empty());
    let desk = Desk::open(&world, &[world.write("restless.ts", RESTLESS).display().to_string()]);
    let _sending = world.spawn(&["send", &desk.pane.id, "go"]);
    // Enter outside a dialog leaves the board for the pane, where keys are the user's own.
    let keys = ["\x15\x01", "\x15\x01", "x", "!", "\x7f", "\x1b[B", PASS_ESC];
    let mut rng = fastrand::Rng::new();
    for rounds in 1..=40 {
        let press = || {
            desk.board.send(keys[rng.usize(..keys.len())]);
            world.read("rounds").len()
        };
        wait_until("another dialog", press, |done| *done >= rounds);
    }
    world.write("stop", "");
    wait_for(format!("<{DRAFT}>"), || world.read("draft"));
    assert!(!world.read("keys").is_empty(), "no key ever reached a dialog");
    assert_eq!(model.asked().last_user_text(), "go");
}

#[test]
fn pis_question_of_trust_is_not_offered_for_answering() {
    let (world, _model) = with_pi(empty());
    world.write("project/.pi/settings.json", "{}");
    let pane = world.pane("project");
    pane.send("pi\r");
    pane.wait_row("ask");
    let board = Terminal::open_board(&world);
    board.wait_screen("Answer it in its pane");
    assert!(!board.screen().contains("Ctrl+A"));
}
