//! What the board says of why an agent needs the user: its detail, its silence and its screen.

use gentle_status::agent::request::Outcome;
use gentle_status::agent::round::{Round, Step};
use gentle_status::agent::survey::Survey;
use gentle_status::board::keys::{Key, KeyDecoder};
use gentle_status::board::{Board, Purpose};
use gentle_status::output::json::{AgentJson, LastPrinted};
use gentle_status::text::ShortText;
use gentle_status::time::{Boot, Now, Wall};
use rig::facts::*;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::attention::add;
use crate::board::{four_agents, jump, press, screen, show};
use crate::sim::Sim;

fn board_of(sim: &mut Sim) -> Board {
    let mut board = Board::default();
    show(&mut board, &sim.survey(), sim);
    board
}

fn first_json(survey: &Survey, sim: &Sim) -> Value {
    json!(AgentJson::of(&survey.agents(sim.now.wall)[0], sim.now.wall))
}

/// Whose screen the board wants read at this time.
fn screen_wanted(board: &mut Board, at: Boot) -> Option<String> {
    let mut orders = board.poll(Now { boot: at, wall: Wall::default() }).into_iter();
    orders
        .find(|(purpose, _)| matches!(purpose, Purpose::Screen(_)))
        .map(|(_, order)| order.agent_key.pane.to_string())
}

/// A Pi that asks is asked for its dialog first, and here knows of none.
fn answer_screen(board: &mut Board, at: Boot, text: &str) {
    for _ in 0..2 {
        board.handle_outcome(
            Now { boot: at, wall: Wall::default() },
            Purpose::Screen(1),
            Outcome::Screen(text.into()),
        );
        if screen_wanted(board, at).is_none() {
            break;
        }
    }
}

/// Draws the board, and answers its read of the screen with `text`.
fn with_screen(sim: &Sim, board: &mut Board, size: (usize, usize), text: &str) -> String {
    screen(sim, board, size);
    screen_wanted(board, sim.now.boot).unwrap();
    answer_screen(board, sim.now.boot, text);
    screen(sim, board, size)
}

/// The milliseconds after `from` at which the screen is read, in twelve seconds in which it never changes.
fn reads_of_a_still_screen(board: &mut Board, from: Boot) -> Vec<u64> {
    let mut reads = Vec::new();
    for millis in (0..12_000).step_by(100) {
        let now = Boot(from.0 + millis * 1000);
        if screen_wanted(board, now).is_some() {
            answer_screen(board, now, "still");
            reads.push(millis);
        }
    }
    reads
}

#[test]
fn the_json_says_what_an_agent_does_and_a_stale_file_says_nothing_of_work() {
    let mut sim = Sim::after([turn(), exec("a", "bash"), message("t", WORKER, "running"), jobs("s", 2)]);
    let mut survey = sim.pass_secs(30).survey();
    let agent = first_json(&survey, &sim);
    assert_eq!((&agent["activity"], &agent["jobs"]), (&json!("bash"), &json!(2)));
    assert!(agent["quiet_ms"].as_u64().unwrap() >= 30_000);
    let delegate = &agent["delegates"][0];
    assert_eq!((&delegate["role"], &delegate["status"]), (&json!("worker"), &json!("running")));

    survey.files.details[0].1.written_at.0 -= 61_000;
    let stale = first_json(&survey, &sim);
    assert_eq!(stale["label"], agent["label"]);
    for field in ["activity", "quiet_ms", "jobs", "delegates"] {
        assert_eq!(stale[field], Value::Null, "{field}");
    }
}

#[test]
fn an_agent_quiet_for_ten_minutes_is_marked_and_comes_last_in_next() {
    let mut sim = Sim::new();
    let busy = add(&mut sim, "busy", vec![turn()]);
    add(&mut sim, "hung", vec![turn(), exec("a", "bash")]);
    sim.pass_secs(480);
    add(&mut sim, "finished", vec![turn(), settle()]);
    sim.tell(busy, bare("alive"));
    let survey = sim.pass_secs(10).survey();
    let agents = survey.agents(sim.now.wall);
    assert_eq!(
        agents.iter().map(|it| it.workspace.as_str()).collect::<Vec<_>>(),
        ["finished", "hung", "busy"]
    );
    let step = Round::default().next(&agents[1..], &survey.herdr.panes);
    assert!(matches!(step, Step::Go(agent) if agent.workspace == "hung" && agent.need().is_none()));
    assert!(matches!(Round::default().next(&agents[2..], &survey.herdr.panes), Step::NothingWaiting));
    let mut board = board_of(&mut sim);
    let shown = screen(&sim, &mut board, (40, 7));
    assert!(shown.contains("quiet         10m  hung       bash"), "{shown}");
}

#[test]
fn a_watcher_knows_when_an_agent_will_go_quiet() {
    let mut sim = Sim::after([turn(), exec("a", "bash")]);
    let survey = sim.pass_secs(590).survey();
    assert!(!survey.agents(sim.now.wall)[0].is_quiet());
    let quiet_in = survey.agents(sim.now.wall)[0].local.changes_at.unwrap().since(sim.now.wall);
    assert!(quiet_in.as_secs() <= 10 && survey.agents(sim.now.wall + quiet_in)[0].is_quiet());
}

#[test]
fn many_delegates_leave_room_for_the_screen() {
    let mut sim = Sim::after((0..20).flat_map(|number| background(&number.to_string(), EXPLORER)));
    let mut board = board_of(sim.pass_secs(120));
    let shown = with_screen(&sim, &mut board, (60, 14), "the last line");
    assert!(shown.contains("↳ explorer · ") && shown.contains("2m, and 17 more\n│ the last line"), "{shown}");
}

#[test]
fn no_screen_steers_the_terminal_or_overflows_the_preview() {
    let hostile = format!("\x1b]0;title\x07\x1b[2J\u{202e}\u{9b}1m\n{}\n👩‍👩‍👧 ❤️❤️❤️ a\tb", "語".repeat(90));
    let (sim, mut board) = four_agents();
    with_screen(&sim, &mut board, (80, 24), &hostile);
    for size in (0..50).flat_map(|width| (13..17).map(move |height| (width, height))) {
        let shown = screen(&sim, &mut board, size);
        assert_eq!(shown.matches('\n').count(), size.1);
        let is_safe = |line: &str| !line.contains(gentle_status::text::steers_terminal);
        assert!(shown.lines().all(|line| line.width() <= size.0 && is_safe(line)), "{size:?}: {shown}");
    }
}

#[test]
fn a_screen_at_rest_is_left_alone_and_a_busy_one_is_read_ever_more_seldom() {
    let (sim, mut board) = four_agents();
    screen(&sim, &mut board, (80, 8));
    assert_eq!(screen_wanted(&mut board, sim.now.boot), None);
    screen(&sim, &mut board, (80, 24));
    press(&sim, &mut board, "\t");
    assert_eq!(reads_of_a_still_screen(&mut board, Boot(0)), [0, 500, 1500]);
    press(&sim, &mut board, "api");
    assert_eq!(reads_of_a_still_screen(&mut board, Boot(20_000_000)), [0, 500, 1500, 3500, 7500, 11500]);
}

#[test]
fn a_screen_that_comes_late_is_not_shown_under_another_agent() {
    let (sim, mut board) = four_agents();
    screen(&sim, &mut board, (80, 24));
    press(&sim, &mut board, "\t");
    screen_wanted(&mut board, Boot(0)).unwrap();
    press(&sim, &mut board, "\t");
    assert_eq!(screen_wanted(&mut board, Boot(100_000)), None);
    board.handle_outcome(sim.now, Purpose::Screen(1), Outcome::Screen("the other agent's".to_owned()));
    assert!(!screen(&sim, &mut board, (80, 24)).contains("the other agent's"));
    assert_eq!(screen_wanted(&mut board, Boot(100_000)).unwrap(), "w3:p1");
}

#[test]
fn the_filter_finds_a_name_a_branch_and_a_summary_and_moves_no_column() {
    let (mut sim, mut board) = four_agents();
    sim.ask_about(0, "pane.report_metadata", json!({ "source": "x", "tokens": { "summary": "Fix login" } }));
    let mut survey = sim.survey();
    for (_, detail) in &mut survey.files.details[1..2] {
        detail.name = ShortText::new("billing");
    }
    let finished = survey.timeline.iter_mut().find(|entry| entry.place.pane.as_str() == "w4:p1").unwrap();
    finished.branch = ShortText::new("feat/tax");
    show(&mut board, &survey, &sim);
    let headings = |board: &mut Board| screen(&sim, board, (120, 8)).lines().nth(2).unwrap().to_owned();
    let before = headings(&mut board);
    for (typed, pane) in [("login", "w2:p1"), ("billing", "w3:p1"), ("tax", "w4:p1")] {
        assert_eq!(press(&sim, &mut board, &format!("\x15{typed}\r")), jump(pane));
        assert_eq!(headings(&mut board), before);
    }
}

#[test]
fn a_click_selects_a_second_click_jumps_and_the_wheel_moves() {
    let (sim, mut board) = four_agents();
    screen(&sim, &mut board, (80, 24));
    let click = |row: usize| format!("\x1b[<0;9;{row}M\x1b[<0;9;{row}m");
    for row in [3, 4, 1, 1, 12, 12, 5] {
        assert_eq!(press(&sim, &mut board, &click(row)), None, "row {row}");
    }
    assert_eq!(press(&sim, &mut board, &click(5)), jump("w3:p1"));
    assert_eq!(press(&sim, &mut board, "\x1b[<64;9;3M\x1b[<64;9;3M\x1b[<65;9;3M\x1b[M #$\r"), jump("w4:p1"));
}

#[test]
fn a_paste_only_filters_and_one_without_an_end_gives_the_keyboard_back() {
    let (sim, mut board) = four_agents();
    assert_eq!(press(&sim, &mut board, "\x1b[200~api\r\n\x03\x18worker\n\x1b[201~"), None);
    assert!(board.poll(sim.now).iter().all(|(purpose, _)| !matches!(purpose, Purpose::Dismissal(_))));
    assert_eq!(press(&sim, &mut board, "\r"), jump("w3:p1"));

    let mut decoder = KeyDecoder::default();
    decoder.feed(Boot(0), b"\x1b[200~\x1b");
    assert_eq!(decoder.poll(decoder.deadline().unwrap()), None);
    assert_eq!(decoder.feed(Boot(2_000_000), b"\r")[0].key, Some(Key::Enter));
}

#[test]
fn a_watcher_is_told_of_a_new_tool_and_of_silence_but_not_of_time_passing() {
    let mut sim = Sim::after([turn()]);
    let mut told = LastPrinted::default();
    let mut has_news = |sim: &mut Sim| told.update(&sim.survey().agents(sim.now.wall), None);
    assert!(has_news(sim.pass_secs(2)));
    assert!(!has_news(sim.play([bare("alive")]).pass_secs(120)));
    assert!(has_news(sim.play([exec("a", "bash")]).pass_secs(2)));
    assert!(has_news(sim.pass_secs(600)));
    assert!(!has_news(sim.pass_secs(600)));
}

#[test]
fn a_scrolled_list_keeps_the_selection_on_its_row_when_an_agent_above_it_goes() {
    let mut sim = Sim::new();
    sim.kill_daemon();
    for number in 0..40 {
        sim.add_pi(start(&number.to_string(), "startup"));
    }
    let mut board = board_of(&mut sim);
    let selected = |sim: &Sim, board: &mut Board| {
        let shown = screen(sim, board, (80, 24));
        shown.lines().map(str::to_owned).enumerate().find(|(_, line)| line.starts_with('▸'))
    };
    press(&sim, &mut board, &"\t".repeat(20));
    let before = selected(&sim, &mut board);
    let mut fewer = sim.survey();
    fewer.herdr.panes.drain(..4);
    show(&mut board, &fewer, &sim);
    assert_eq!(selected(&sim, &mut board), before);
}
