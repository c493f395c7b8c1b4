//! A day's work from the board, with eight real Pis. With the real Herdr, it is done in its popup, under tmux.

use rig::client::Client;
use rig::pi::{example, package};
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::json;

use crate::inbox::waiting;
use crate::runs::with_pi_that_never_retries;
use crate::sending::{fail_all, wait_for_channel};
use crate::*;

pub enum Terminal<'a> {
    Popup(Client<'a>),
    Pane(Pane<'a>),
}

impl<'a> Terminal<'a> {
    pub fn open_board(world: &'a World) -> Terminal<'a> {
        if real_herdr().is_none() {
            return Terminal::Pane(crate::board::open_board(world));
        }
        let client = world.attach((120, 35));
        invoke(world, "board");
        client.wait_screen("type to filter");
        Terminal::Popup(client)
    }

    pub fn send(&self, keys: &str) {
        match self {
            Terminal::Popup(client) => client.type_text(keys),
            Terminal::Pane(pane) => pane.send(keys),
        }
    }

    pub fn screen(&self) -> String {
        match self {
            Terminal::Popup(client) => client.screen(),
            Terminal::Pane(pane) => pane.screen(),
        }
    }

    #[track_caller]
    pub fn wait_screen(&self, text: &str) {
        wait_until(&format!("{text:?} on the board"), || self.screen(), |screen| screen.contains(text));
    }
}

#[test]
fn five_questions_three_finishes_and_an_outage_of_six_are_dealt_with_on_the_board() {
    let (world, model) = with_pi_that_never_retries();
    let panes: Vec<Pane<'_>> = (0..8).map(|number| world.pane(&format!("p{number}"))).collect();
    for (number, pane) in panes.iter().enumerate() {
        pane.start_pi(&match number {
            0 | 1 => format!("pi -e '{}'", example("question.ts")),
            2 => format!("pi -e '{}'", package("@gotgenes/pi-permission-system")),
            _ => "pi".to_owned(),
        });
        wait_for_channel(pane);
        world.gentle(&["send", &pane.id, &format!("task {number}")]).ok();
        let colours =
            json!({ "question": "Which colour?", "options": [{ "label": "Red" }, { "label": "Blue" }] });
        match number {
            0 | 1 => model.asked().call(&[("a", "question", colours)]),
            2 => model.asked().call(&[("a", "bash", json!({ "command": "echo allowed-$((1+1))" }))]),
            3 | 4 => model.asked().call(&[("a", "guarded", json!({}))]),
            _ => {
                model.asked().say(&format!("Report {number}: two tests still FAIL{}", "\n\nmore".repeat(50)))
            }
        }
        pane.wait_row(if number < 5 { "ask" } else { "done" });
    }
    let board = Terminal::open_board(&world);
    board.wait_screen("8 need you");

    let answers = [
        ("1. Red", "\x1b[B\r", "Blue"),
        ("1. Red", "\r", "1. Red"),
        ("Permission", "\r", "allowed-2"),
        ("Allow the secret thing?", "\r", r#""content":"ok""#),
        ("Allow the secret thing?", "\x1b[B\r", "blocked"),
    ];
    let mut at_work = Vec::new();
    for (number, (question, keys, result)) in answers.into_iter().enumerate() {
        board.wait_screen(&format!("─ p{number} "));
        board.send("\x01");
        board.wait_screen("Your keys go to this dialog");
        board.wait_screen(question);
        board.send(&format!("{keys}\r"));
        let asked = model.asked_about(&format!("task {number}"));
        assert!(asked.body.rsplit_once(r#""role":"tool""#).unwrap().1.contains(result), "{}", asked.body);
        at_work.push(asked);
    }
    for number in 5..8 {
        board.wait_screen(&format!("│ Report {number}: two tests still FAIL"));
        board.send("\x13Mend them\r");
        let asked = model.asked_about(&format!("task {number}"));
        assert_eq!(asked.last_user_text(), "Mend them");
        at_work.push(asked);
    }
    at_work.into_iter().for_each(|asked| asked.say("Done."));
    board.wait_screen("8 need you");

    fail_all(&world, &model, &panes[..6], 600);
    board.wait_screen("6 failed: 429, until ");
    board.send("\x1b[H\x14\r");
    let first = model.asked();
    board.wait_screen("Retrying 6");
    assert!(!model.has_been_asked());
    first.say("Back.");
    (1..6).for_each(|_| model.asked().say("Back."));
    wait_for(8, || waiting(&world).matches("=done").count());
    board.wait_screen("type to filter");
}

#[test]
fn a_tab_that_the_board_opens_keeps_trying_until_it_is_closed() {
    let (world, model) = with_pi_that_never_retries();
    let pane = crate::pi::open_pi(&world);
    fail_all(&world, &model, std::slice::from_ref(&pane), 600);
    let board = Terminal::open_board(&world);
    board.wait_screen("1 needs you");
    board.send(";k");
    board.wait_screen("A new tab keeps trying");
    model.asked().limit(600);
    let panes = world.call("pane.list", json!({}));
    let mut ids =
        panes["panes"].as_array().unwrap().iter().map(|it| it["pane_id"].as_str().unwrap().to_owned());
    let tab = Pane { world: &world, id: ids.find(|id| id.ends_with(":p2")).unwrap() };
    tab.wait_words("the next try is in");
    board.send("\x11");
    wait_for(0, || world.running("board").len());
    assert_eq!(world.running("retry").len(), 1);
    world.call("pane.close", json!({ "pane_id": tab.id }));
    wait_for(0, || world.running("retry").len());
}
