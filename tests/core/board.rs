//! The board's screens and keys.

use gentle_status::agent::AgentKey;
use gentle_status::agent::survey::Survey;
use gentle_status::board::draw::DrawnLines;
use gentle_status::board::keys::{Key, KeyDecoder};
use gentle_status::board::{Board, Exit, Looks, Size};
use gentle_status::fleet::FleetEvent;
use gentle_status::style::Palette;
use gentle_status::time::{Boot, Zone};
use gentle_status::wire::herdr::PaneId;
use gentle_status::wire::server::Absence;
use rig::facts::*;
use unicode_width::UnicodeWidthStr;

use crate::attention::add;
use crate::sim::Sim;

pub fn four_agents() -> (Sim, Board) {
    let mut sim = Sim::new();
    add(&mut sim, "idle-one", vec![]);
    let explorers = [background("1", EXPLORER), background("2", WORKER), background("3", EXPLORER)].concat();
    add(&mut sim, "api", explorers.into_iter().chain([edit("api", "a", 110, 22)]).collect());
    add(&mut sim, "日本語のとても長い名前の作業場", vec![turn(), settle()]);
    add(&mut sim, "web", vec![asking(true)]);
    let mut board = Board::default();
    show(&mut board, &sim.pass_secs(1).survey(), &sim);
    (sim, board)
}

pub fn screen(sim: &Sim, board: &mut Board, (width, height): (usize, usize)) -> String {
    board
        .render(sim.now.wall, Size { width, height }, looks())
        .iter()
        .map(|line| format!("\n{}", line.trim_end()))
        .collect()
}

pub fn press(sim: &Sim, board: &mut Board, bytes: &str) -> Option<Exit> {
    let presses = KeyDecoder::default().feed(sim.now.boot, bytes.as_bytes());
    presses.into_iter().find_map(|press| board.handle_press(sim.now, press))
}

pub fn show(board: &mut Board, survey: &Survey, sim: &Sim) {
    board.handle_event(
        sim.now,
        FleetEvent::Agents { server: None, agents: survey.agents(sim.now.wall), daemon_is_running: true },
    );
}

pub fn jump(pane: &str) -> Option<Exit> {
    Some(Exit::Jump(AgentKey { server: None, pane: PaneId::parse(pane)? }))
}

fn looks() -> Looks {
    Looks { palette: Palette::None, zone: Zone::parse("+0200") }
}

#[test]
fn a_wide_board_shows_everything() {
    let (sim, mut board) = four_agents();
    let shown = screen(&sim, &mut board, (180, 8));
    let cells = |row: usize| shown.lines().nth(row).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(cells(2), "STATE FOR WORKSPACE AGENT DETAIL ROLES CHANGES CTX COST SUMMARY PANE");
    assert_eq!(cells(4), "done 2m 日本語のとても長い名前の作業場 pi w4:p1");
    assert_eq!(cells(5), "explorer (3) 3m api pi explorer,worker +110 -22 w3:p1");
}

#[test]
fn at_forty_columns_the_state_its_age_and_the_workspace_stay() {
    let (sim, mut board) = four_agents();
    let expected = "
/ type to filter              2 need you
  STATE         FOR  WORKSPACE
▸ ask           1m   web
  done          2m   日本語のとても長い…
  explorer (3)  3m   api
  idle          4m   idle-one
Ctrl+A answer · Esc close · ? keys";
    assert_eq!(screen(&sim, &mut board, (40, 7)), expected);
}

#[test]
fn no_size_overflows() {
    let (sim, mut board) = four_agents();
    for size in (0..110).flat_map(|width| (0..9).map(move |height| (width, height))) {
        let lines = board.render(sim.now.wall, Size { width: size.0, height: size.1 }, looks());
        assert!(
            lines.len() == size.1 && lines.iter().all(|line| line.width() <= size.0),
            "{size:?}: {lines:#?}"
        );
    }
}

#[test]
fn typing_filters_on_any_column_and_enter_jumps_to_the_first_match() {
    let (sim, mut board) = four_agents();
    assert_eq!(press(&sim, &mut board, "WORKER pi\r"), jump("w3:p1"));
    assert_eq!(press(&sim, &mut board, "x\r"), None);
    assert!(screen(&sim, &mut board, (40, 7)).contains("No agent matches."));
    assert_eq!(press(&sim, &mut board, "\x15名前語\x7f\r"), jump("w4:p1"));
}

#[test]
fn the_selection_stays_on_its_pane_when_the_order_changes() {
    let (mut sim, mut board) = four_agents();
    press(&sim, &mut board, "\x1b[B\x1bOB");
    sim.tell(0, asking(true));
    show(&mut board, &sim.pass_secs(1).survey(), &sim);
    assert_eq!(press(&sim, &mut board, "\r"), jump("w3:p1"));
}

#[test]
fn two_hundred_panes_scroll_with_the_selection() {
    let mut sim = Sim::new();
    sim.kill_daemon();
    (0..200).for_each(|number| _ = sim.add_pi(start(&number.to_string(), "startup")));
    let mut board = Board::default();
    show(&mut board, &sim.survey(), &sim);
    for (keys, place, pane) in [
        ("", "1/200", "w2:p1"),
        ("\x1b[6~", "22/200", "w17:p1"),
        ("\x1b[F\x1b[B", "200/200", "wC9:p1"),
        ("\x1b[H", "1/200", "w2:p1"),
    ] {
        press(&sim, &mut board, keys);
        let screen = screen(&sim, &mut board, (180, 38));
        assert!(
            screen.contains(place)
                && screen.lines().any(|line| line.starts_with('▸') && line.ends_with(pane)),
            "{screen}"
        );
    }
}

#[test]
fn a_key_split_across_reads_is_one_key_and_a_lone_escape_closes() {
    let mut decoder = KeyDecoder::default();
    let keys: Vec<Key> = "\x1b[Aé\x1b[1;5C\x1b"
        .bytes()
        .flat_map(|byte| decoder.feed(Boot(0), &[byte]))
        .filter_map(|press| press.key)
        .collect();
    assert_eq!((decoder.poll(Boot(39_000)), decoder.deadline()), (None, Some(Boot(40_000))));
    assert_eq!(
        (keys, decoder.poll(Boot(40_000)).unwrap().key),
        (vec![Key::Up, Key::Char('é')], Some(Key::Escape))
    );
}

#[test]
fn a_new_word_is_worth_a_read_but_a_renewed_token_or_an_old_record_is_not() {
    let mut sim = Sim::open();
    sim.play([turn()]).pass_secs(1);
    let known = sim.survey();
    let shown = &known.herdr.panes[1];
    let renewed = sim.pass_secs(45).survey().herdr.panes.remove(1);
    assert!(renewed.revision > shown.revision && known.news_in(&renewed, sim.now.wall).is_none());

    sim.play([asking(true)]).pass_secs(1);
    let asks = sim.survey().herdr.panes.remove(1);
    assert!(known.news_in(&asks, sim.now.wall).is_some());
    assert!(sim.survey().news_in(&renewed, sim.now.wall).is_none());
}

#[test]
fn a_failed_read_keeps_the_list_and_says_why() {
    let (mut sim, mut board) = four_agents();
    board.handle_event(
        sim.now,
        FleetEvent::Absent(Absence { server: None, why: "Herdr is gone".to_owned(), last_heard: None }),
    );
    let warned = screen(&sim, &mut board, (40, 7));
    assert!(warned.contains("idle-one") && warned.ends_with("Herdr is gone · Esc close"), "{warned}");
    show(&mut board, &sim.survey(), &sim);
    assert!(screen(&sim, &mut board, (40, 7)).ends_with("? keys"));
}

#[test]
fn only_changed_lines_are_drawn_again_until_a_resize() {
    let lines = |second: &str| vec!["one".to_owned(), second.to_owned()];
    let mut drawn = DrawnLines::default();
    drawn.update(lines("two"));
    assert_eq!(drawn.update(lines("two")), "");
    assert_eq!(drawn.update(lines("2")), "\x1b[2;1H\x1b[2K2");
    drawn.forget();
    assert_eq!(drawn.update(lines("2")), "\x1b[1;1H\x1b[2Kone\x1b[2;1H\x1b[2K2");
}

#[test]
fn a_wide_board_has_long_names_whole_and_either_word_finds_a_state() {
    let mut sim = Sim::new();
    let names = ["one", "two"].map(|end| format!("refactor the payment gateway client {end}"));
    add(&mut sim, "api", vec![serde_json::json!({ "type": "name", "name": names[0] }), turn()]);
    add(
        &mut sim,
        "web",
        vec![serde_json::json!({ "type": "name", "name": names[1] }), turn(), reply("error"), settle()],
    );
    let mut board = Board::default();
    show(&mut board, &sim.survey(), &sim);
    for (filter, shown) in [("", [true, true]), ("failed", [false, true]), ("working", [true, false])] {
        press(&sim, &mut board, &format!("\x15{filter}"));
        let list = screen(&sim, &mut board, (200, 10));
        assert_eq!(names.each_ref().map(|name| list.contains(name)), shown, "{list}");
    }
}
