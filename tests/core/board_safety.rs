//! The board acts only on what the user has seen and chosen.

use gentle_status::agent::request::RequestKind;
use gentle_status::board::Exit;
use rig::facts::*;

use crate::board_actions::{add, add_asking, add_finished, keys};
use crate::console::Console;
use crate::sim::Sim;

const PAGE_DOWN: &str = "\x1b[6~";

fn asking_about_lines(count: usize) -> Sim {
    let mut sim = Sim::new();
    add_asking(&mut sim, "api", 1);
    let lines: String = (2..=count).map(|number| format!("\necho {number}")).collect();
    sim.pis[0].extension.dialog_text = format!("\nrm -rf build{lines}\n→ Yes\n  No\nesc cancel");
    sim
}

#[test]
fn a_long_dialog_is_counted_and_takes_no_key_until_every_line_has_been_shown() {
    for count in [26, 42, 62, 1000] {
        let mut sim = asking_about_lines(count);
        let mut console = Console::open(&mut sim, (96, 26));
        console.press(&mut sim, "\x01");
        let mut seen = console.shown(&sim);
        assert!(seen.contains("rm -rf build") && seen.contains("more lines"), "{seen}");
        while !seen.contains("esc cancel") {
            console.press(&mut sim, "\r");
            assert_eq!(keys(&sim, 0), "");
            console.press(&mut sim, PAGE_DOWN);
            seen += &console.shown(&sim);
        }
        assert!((2..=count).all(|number| seen.contains(&format!("echo {number}\n"))), "{seen}");
        console.press(&mut sim, "\r");
        assert_eq!(keys(&sim, 0), "\r");
    }
}

#[test]
fn paging_past_lines_before_they_are_drawn_does_not_count_as_seeing_them() {
    let mut sim = asking_about_lines(200);
    let mut console = Console::open(&mut sim, (96, 26));
    console.press(&mut sim, "\x01");
    console.press(&mut sim, &PAGE_DOWN.repeat(20));
    console.press(&mut sim, "\r");
    assert_eq!(keys(&sim, 0), "");
}

#[test]
fn at_forty_columns_a_dialog_is_wrapped_and_keeps_its_choices_and_hints() {
    let mut sim = Sim::new();
    add_asking(&mut sim, "api", 1);
    sim.pis[0].extension.dialog_text =
        "\nDrop the table of old invoices before the migration runs?\n─────\n→ Submit\n  Cancel\nesc back"
            .to_owned();
    let mut console = Console::open(&mut sim, (40, 15));
    console.press(&mut sim, "\x01");
    let shown = console.shown(&sim);
    for part in ["Drop the table", "migration runs?", "→ Submit", "Cancel", "esc back"] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn a_dialog_that_is_put_aside_takes_no_more_keys() {
    let mut sim = asking_about_lines(1);
    let mut console = Console::open(&mut sim, (96, 26));
    console.press(&mut sim, "\x01");
    sim.pis[0].extension.dialog = None;
    assert_eq!(console.press(&mut sim, "\r!touch ran\r"), None);
    assert!(console.shown(&sim).contains("Enter takes you there"), "{}", console.shown(&sim));
    assert_eq!(keys(&sim, 0), "");
}

#[test]
fn a_dialog_that_has_just_come_back_can_be_answered_at_once() {
    let mut sim = asking_about_lines(1);
    sim.pis[0].extension.dialog = None;
    let mut console = Console::open(&mut sim, (96, 26));
    sim.pis[0].extension.dialog = Some(1);
    console.press(&mut sim, "\x01");
    console.press(&mut sim, "y");
    assert_eq!(keys(&sim, 0), "y");
}

#[test]
fn the_last_line_says_what_esc_does_and_one_key_closes_from_anywhere() {
    for (way_in, hint) in
        [("", "Esc close"), ("?", "Esc back"), ("\x01", "Esc leaves"), ("\t\x13a", "Esc puts it aside")]
    {
        let mut sim = asking_about_lines(1);
        add_finished(&mut sim, "docs", "Done.");
        let mut console = Console::open(&mut sim, (96, 26));
        console.press(&mut sim, way_in);
        assert!(console.shown(&sim).lines().last().unwrap().contains(hint), "{}", console.shown(&sim));
        assert_eq!(console.press(&mut sim, "\x11"), Some(Exit::Close));
    }
}

#[test]
fn ctrl_g_gives_the_dialog_an_esc() {
    let mut sim = asking_about_lines(1);
    let mut console = Console::open(&mut sim, (96, 26));
    console.press(&mut sim, "\x01");
    console.press(&mut sim, "\x07");
    assert_eq!(keys(&sim, 0), "\x1b");
}

#[test]
fn a_typed_name_chooses_that_agent_and_no_answer_or_hidden_id_comes_before_it() {
    for name in ["auth", "w2"] {
        let mut sim = Sim::new();
        let docs = add_finished(&mut sim, "docs", "I documented auth");
        let named = add(&mut sim, name, Vec::new());
        let mut console = Console::open(&mut sim, (96, 26));
        console.press(&mut sim, name);
        console.press(&mut sim, "\x13go\r");
        assert_eq!((sim.pis[named].extension.prompts.len(), sim.pis[docs].extension.prompts.len()), (1, 0));
    }
}

#[test]
fn ctrl_j_and_shift_or_alt_with_enter_begin_a_new_line_of_the_prompt() {
    for key in ["\n", "\x1b\r", "\x1b[13;2u", "\x1b[27;2;13~"] {
        let mut sim = Sim::new();
        add_finished(&mut sim, "api", "Done.");
        let mut console = Console::open(&mut sim, (96, 26));
        console.press(&mut sim, &format!("\x13one{key}two"));
        assert!(sim.pis[0].extension.prompts.is_empty());
        console.press(&mut sim, "\r");
        assert_eq!(sim.pis[0].extension.prompts, ["one\ntwo"], "{key:?}");
    }
}

#[test]
fn a_dismissal_that_arrives_after_the_next_finish_is_refused() {
    let mut sim = Sim::new();
    add_finished(&mut sim, "api", "Done.");
    let mut console = Console::open(&mut sim, (96, 26));
    crate::board::press(&sim, &mut console.board, "\x18");
    let mut tasks = console.board.poll(sim.now).into_iter().map(|(_, order)| order.kind);
    let dismissal = tasks.find(|task| matches!(task, RequestKind::Dismiss(_))).unwrap();
    assert_eq!(dismissal.check(&sim.agent(0)), Ok(()));
    sim.play(prompt()).play([reply("stop"), settle()]);
    assert!(dismissal.check(&sim.agent(0)).is_err());
}
