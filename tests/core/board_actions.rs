//! Reading, answering, prompting and retrying from the board.

use gentle_status::board::Exit;
use gentle_status::channel::Prompt;
use rig::facts::*;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::console::Console;
use crate::sim::Sim;

pub fn add(sim: &mut Sim, name: &str, facts: Vec<Value>) -> usize {
    let pi = sim.add_pi(start(name, "startup"));
    sim.herdr.workspaces.last_mut().unwrap().1 = name.to_owned();
    sim.tell_all(pi, facts);
    sim.pass_secs(2);
    pi
}

pub fn limited(provider: &str, seconds: Option<u32>) -> Vec<Value> {
    vec![with(failed_with(429), json!({ "provider": provider, "lasts_s": seconds })), settle()]
}

pub fn add_limited(sim: &mut Sim, name: &str, provider: &str, seconds: Option<u32>) -> usize {
    add(sim, name, [vec![turn()], limited(provider, seconds)].concat())
}

pub fn add_asking(sim: &mut Sim, name: &str, dialog: u64) -> usize {
    let pi = add(sim, name, vec![turn(), agents_dialog()]);
    sim.pis[pi].extension.dialog = Some(dialog);
    sim.pis[pi].extension.title = Some(format!("May {name} go on?"));
    pi
}

pub fn add_finished(sim: &mut Sim, name: &str, answer: &str) -> usize {
    let pi = add(sim, name, vec![turn(), reply("stop"), settle()]);
    sim.pis[pi].extension.answer = Some(answer.to_owned());
    pi
}

fn close_dialog(sim: &mut Sim, pi: usize) {
    sim.pis[pi].extension.dialog = None;
    sim.tell(pi, bare("dialog_close"));
}

pub fn keys(sim: &Sim, pi: usize) -> String {
    sim.pis[pi].extension.keys.iter().map(|(_, key)| key.as_str()).collect()
}

#[test]
fn an_answer_is_shown_from_its_top_and_scrolls_and_the_list_has_its_first_line() {
    let mut sim = Sim::new();
    let report: Vec<String> = (1..=60).map(|number| format!("line {number}")).collect();
    add_finished(&mut sim, "api", &format!("\n## Two tests still FAIL\n\n{}", report.join("\n")));
    add_asking(&mut sim, "web", 1);
    let mut console = Console::open(&mut sim, (87, 24));
    console.press(&mut sim, "\t");
    let shown = console.shown(&sim);
    assert!(shown.contains("  Two tests still FAIL\n") && shown.contains("May web go on?"), "{shown}");
    assert!(
        shown.contains("│ ## Two tests still FAIL\n│\n│ line 1\n") && !shown.contains("line 60"),
        "{shown}"
    );

    console.press(&mut sim, &"\x1b[C".repeat(9));
    assert!(console.shown(&sim).contains("│ line 60"));
    console.press(&mut sim, "\x1b[D");
    assert!(!console.shown(&sim).contains("│ line 60") && console.shown(&sim).contains("│ line 40"));
    assert_eq!(sim.survey().agents(sim.now.wall)[1].summary, None);
}

#[test]
fn no_answer_steers_the_terminal_and_no_mode_overflows_it() {
    let mut sim = Sim::new();
    add_finished(
        &mut sim,
        "api",
        &format!("\x1b]0;title\x07\x1b[2J\u{202e}\u{9b}1m\r\n{}\ta", "語".repeat(90)),
    );
    add_limited(&mut sim, "one", "a", Some(600));
    add_limited(&mut sim, "two", "a", None);
    add_asking(&mut sim, "web", 1);
    let mut console = Console::open(&mut sim, (80, 24));
    for keys in ["\x01", "\x03\t\x14", "\x03\x1b[F", "\x13語語語 a\x1b[D", "\x03?"] {
        console.size = (80, 24);
        console.press(&mut sim, keys);
        for size in (0..60).flat_map(|width| [0, 1, 3, 9, 14, 24].map(|height| (width, height))) {
            console.size = size;
            let shown = console.shown(&sim);
            let is_safe = |line: &str| !line.contains(gentle_status::text::steers_terminal);
            assert_eq!(shown.matches('\n').count(), size.1);
            assert!(shown.lines().all(|line| line.width() <= size.0 && is_safe(line)), "{size:?}: {shown}");
        }
    }
}

#[test]
fn every_key_is_one_question_mark_away_at_fifty_columns() {
    let mut sim = Sim::new();
    add_limited(&mut sim, "api", "a", None);
    let mut console = Console::open(&mut sim, (50, 24));
    assert!(console.shown(&sim).ends_with("Ctrl+T retry · Ctrl+X dismiss · Esc close · ? keys"));
    console.press(&mut sim, "?");
    let help = console.shown(&sim);
    assert!(
        ["A", "S", "T", "X", "Z", "R", "U"].iter().all(|key| help.contains(&format!("Ctrl+{key}"))),
        "{help}"
    );
    assert!(!help.contains('…'), "{help}");
}

#[test]
fn keys_go_to_the_dialog_only_when_asked_and_the_selection_then_moves_on() {
    let mut sim = Sim::new();
    let [api, web] = [("api", 1), ("web", 2)].map(|(name, dialog)| add_asking(&mut sim, name, dialog));
    let mut console = Console::open(&mut sim, (80, 24));
    console.press(&mut sim, "\x1b[B\x1b[A");
    console.press(&mut sim, "\x01");
    assert!(console.shown(&sim).contains("│ Dialog 1."));
    console.press(&mut sim, "\x1b[By\x1a\r\rz");
    assert_eq!(keys(&sim, api), "\x1b[By\r");

    close_dialog(&mut sim, api);
    console.pass_ms(&mut sim, 100);
    assert!(console.selected(&sim).contains("web"));
    assert_eq!(console.press(&mut sim, "\ry\r"), None);
    assert!(console.shown(&sim).contains("type to filter"));
    assert_eq!(keys(&sim, web), "");

    console.press(&mut sim, "\x01");
    assert_eq!(console.press(&mut sim, "\x1b\x1b"), None);
    assert_eq!((keys(&sim, web).as_str(), console.press(&mut sim, "\x03")), ("", Some(Exit::Close)));
}

#[test]
fn a_dialog_that_replaces_another_gets_none_of_its_keys() {
    let mut sim = Sim::new();
    let api = add_asking(&mut sim, "api", 1);
    let mut console = Console::open(&mut sim, (80, 24));
    console.press(&mut sim, "\x01");
    sim.pis[api].extension.dialog = Some(2);
    assert_eq!(console.press(&mut sim, "y\r"), None);
    assert_eq!(keys(&sim, api), "");
    assert!(
        console.shown(&sim).contains("that dialog no longer has the keyboard"),
        "{}",
        console.shown(&sim)
    );

    console.press(&mut sim, "\x01");
    console.press(&mut sim, "\r");
    assert_eq!(sim.pis[api].extension.keys, [(2, "\r".to_owned())]);
}

#[test]
fn an_arrow_and_an_enter_for_a_dialog_that_has_just_gone_do_not_jump() {
    let mut sim = Sim::new();
    let [api, _] = [("api", 1), ("web", 2)].map(|(name, dialog)| add_asking(&mut sim, name, dialog));
    let mut console = Console::open(&mut sim, (80, 24));
    console.press(&mut sim, "\x01");
    close_dialog(&mut sim, api);
    console.pass_ms(&mut sim, 100);
    assert_eq!(console.press(&mut sim, "\x1b[B\r"), None);
}

#[test]
fn a_pi_that_stops_answering_is_not_taken_for_answered() {
    let mut sim = Sim::new();
    let [api, _] = [("api", 1), ("web", 2)].map(|(name, dialog)| add_asking(&mut sim, name, dialog));
    let mut console = Console::open(&mut sim, (80, 24));
    console.press(&mut sim, "\x01");
    sim.pis[api].extension.is_slow = true;
    console.pass_ms(&mut sim, 1000);
    console.give_up_calls(&mut sim);
    assert!(console.shown(&sim).contains("No keys: its Pi does not answer"), "{}", console.shown(&sim));
    assert!(console.selected(&sim).contains("api"));
}

#[test]
fn a_window_too_low_for_the_dialog_passes_no_keys() {
    let mut sim = Sim::new();
    let api = add_asking(&mut sim, "api", 1);
    let mut console = Console::open(&mut sim, (80, 6));
    console.press(&mut sim, "\x01");
    assert!(console.shown(&sim).contains("too low to show the dialog"));
    console.press(&mut sim, "\r");
    assert_eq!(keys(&sim, api), "");
}

#[test]
fn a_question_with_no_dialog_takes_no_keys() {
    let mut sim = Sim::new();
    let api = add(&mut sim, "api", vec![turn(), asking(true)]);
    let mut console = Console::open(&mut sim, (80, 24));
    console.press(&mut sim, "\x01");
    assert!(console.shown(&sim).contains("No dialog has Pi's keyboard; Enter takes you there"));
    console.press(&mut sim, "y\r");
    assert_eq!(keys(&sim, api), "");
}

#[test]
fn another_kind_of_agent_takes_keys_until_its_state_changes() {
    let mut sim = Sim::new();
    let other = sim.add_pi(start("other", "startup"));
    sim.crash(other);
    sim.herdr.detect(sim.pis[other].key, Some("claude"));
    let report = |sim: &mut Sim, state| {
        sim.ask_about(
            other,
            "pane.report_agent",
            json!({ "source": "x", "agent": "claude", "state": state }),
        );
    };
    report(&mut sim, "blocked");
    let mut console = Console::open(sim.pass_secs(20), (80, 24));
    console.press(&mut sim, "\x01");
    console.press(&mut sim, "1");
    report(&mut sim, "working");
    console.pass_ms(&mut sim, 20);
    console.press(&mut sim, "2");
    assert_eq!(keys(&sim, other), "1");
}

#[test]
fn a_prompt_is_typed_in_a_line_and_one_that_is_dropped_comes_back() {
    let mut sim = Sim::new();
    let [api, web] = ["api", "web"].map(|name| add_finished(&mut sim, name, "Done."));
    let mut console = Console::open(&mut sim, (80, 24));
    console.press(&mut sim, "\x13\r");
    assert!(console.shown(&sim).contains("Not sent: the prompt is empty"));
    console.press(&mut sim, "now ?ests\x1b[D\x1b[D\x1b[D\x1b[D\x7ft\x1b[F\x1b[200~\r\nall\x1b[201~\r");
    assert_eq!(sim.pis[api].extension.prompts, ["now tests\nall"]);
    assert!(console.selected(&sim).contains("web") && sim.pis[web].extension.prompts.is_empty());

    console.press(&mut sim, "\x1b[F\x13and docs\r");
    assert_eq!(console.press(&mut sim, "\x03"), Some(Exit::Close));
    let mut console = Console::open(&mut sim, (80, 24));
    assert!(console.shown(&sim).contains("Prompts are queued for api"));
    sim.tell_all(api, escaped());
    console.pass_ms(&mut sim, 200);
    assert!(console.shown(&sim).contains("Not sent to api: the run before it was aborted"));
    console.press(&mut sim, "\x1b[F;w");
    console.pass_ms(&mut sim, 200);
    assert!(!console.shown(&sim).contains("Not sent"));
    assert!(console.shown(&sim).contains("api: and docs▏"));
    assert_eq!(sim.pis[api].extension.prompts.len(), 1);
}

#[test]
fn an_outage_reads_as_one_thing_and_two_keys_bring_its_six_agents_back() {
    let mut sim = Sim::new();
    let mut limited: Vec<usize> =
        (0..3).map(|it| add_limited(&mut sim, &format!("a{it}"), "a", Some(600))).collect();
    let other = add_limited(&mut sim, "other", "b", None);
    limited.extend((3..6).map(|it| add_limited(&mut sim, &format!("a{it}"), "a", None)));
    let mut console = Console::open(&mut sim, (50, 24));
    let shown = console.shown(&sim);
    assert!(
        shown.contains("\n6 failed: 429, until 10:11\n") && shown.find("other") > shown.find("a5"),
        "{shown}"
    );

    let prompted = |sim: &Sim| sim.pis.iter().filter(|pi| !pi.extension.prompts.is_empty()).count();
    console.press(&mut sim, "\x14\r");
    assert!(prompted(&sim) == 1 && console.selected(&sim).contains("other"));
    sim.tell(limited[0], bare("responded"));
    console.pass_ms(&mut sim, 100);
    assert!(limited.iter().all(|pi| sim.pis[*pi].extension.prompts == [Prompt::to_carry_on().as_str()]));
    assert!(sim.pis[other].extension.prompts.is_empty());
}

#[test]
fn a_retry_that_fails_again_says_how_many_it_has_not_tried() {
    let mut sim = Sim::new();
    let pis = ["a", "b", "c"].map(|name| add_limited(&mut sim, name, "provider", None));
    let mut console = Console::open(&mut sim, (50, 24));
    console.press(&mut sim, "\x14\r");
    sim.tell_all(pis[0], limited("provider", None));
    console.pass_ms(&mut sim, 2000);
    let shown = console.shown(&sim);
    assert!(shown.contains("a (w2:p1) failed again: 429; 2 not tried"), "{shown}");
}

#[test]
fn an_agent_that_pi_is_retrying_says_so_with_the_status() {
    let mut sim = Sim::new();
    add(&mut sim, "api", vec![turn(), failed_with(503)]);
    assert!(Console::open(&mut sim, (50, 24)).selected(&sim).contains("retry 503"));
}

#[test]
fn a_dismissal_moves_on_can_be_undone_and_is_refused_for_a_question() {
    let mut sim = Sim::new();
    add_asking(&mut sim, "web", 1);
    add_limited(&mut sim, "api", "a", None);
    add_finished(&mut sim, "docs", "Done.");
    let mut console = Console::open(&mut sim, (100, 24));
    console.press(&mut sim, "\x18");
    assert!(console.selected(&sim).contains("web") && console.shown(&sim).contains("it has a question"));
    console.press(&mut sim, "\t\x18");
    assert!(console.selected(&sim).contains("docs") && console.shown(&sim).contains("2 need you"));
    console.press(&mut sim, "\x1a");
    assert!(console.selected(&sim).contains("blocked") && console.shown(&sim).contains("3 need you"));
    console.press(&mut sim, "\x1a");
    assert!(console.shown(&sim).contains("There is no dismissal to undo"));
}
