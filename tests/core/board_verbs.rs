//! The board's menu, its marks, an agent at full size, and new tasks.

use gentle_status::agent::request::Outcome;
use gentle_status::board::Exit;
use gentle_status::wire::git::BranchName;
use rig::facts::*;

use crate::board_actions::{add, add_asking, add_finished, add_limited, limited};
use crate::console::Console;
use crate::sim::Sim;

const SIZE: (usize, usize) = (106, 27);
const UP: &str = "\x1b[A";

fn started(console: &Console) -> Vec<String> {
    console.commands.iter().map(|(_, line)| format!("{} {}", line.word, line.args.join(" "))).collect()
}

fn end_command(console: &mut Console, sim: &mut Sim, outcomes: &[Outcome]) {
    let (purpose, _) = console.commands.remove(0);
    outcomes
        .iter()
        .for_each(|outcome| console.board.handle_outcome(sim.now, purpose.clone(), outcome.clone()));
}

fn is_unread(sim: &mut Sim, pi: usize) -> bool {
    sim.agent(pi).need().is_some()
}

#[test]
fn the_menu_lists_what_suits_the_agent_and_any_other_key_only_leaves_it() {
    let mut sim = Sim::new();
    add(&mut sim, "api", vec![turn()]);
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, ";");
    let menu = console.shown(&sim);
    assert!(
        ["s  steer", "a  abort", "d  diff", "n  new task"].iter().all(|item| menu.contains(item)),
        "{menu}"
    );
    assert!(!menu.contains("retry") && menu.contains("Press a letter for api"), "{menu}");
    console.press(&mut sim, "g");
    assert!(console.shown(&sim).contains("No action has the letter g"));
    console.press(&mut sim, ";ay;c ");
    assert_eq!(started(&console), [""; 0]);
}

#[test]
fn pasted_text_chooses_no_action() {
    let mut sim = Sim::new();
    let api = add_finished(&mut sim, "api", "Done.");
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, "\x1b[200~ ;x>\x1b[201~\x15;\x1b[200~x\x1b[201~");
    assert!(is_unread(&mut sim, api) && !console.shown(&sim).contains('•'));
}

#[test]
fn an_abort_and_a_close_name_the_session_that_was_shown() {
    let mut sim = Sim::new();
    let api = add(&mut sim, "api", vec![turn()]);
    let shown = sim.agent(api).exact_target();
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, ";a\r;c");
    sim.switch(api, start("other", "new"));
    console.pass_ms(&mut sim, 500);
    console.press(&mut sim, "f");
    assert_ne!(sim.agent(api).exact_target(), shown);
    assert_eq!(started(&console), [format!("abort -- {shown}"), format!("close --force -- {shown}")]);
}

#[test]
fn one_prompt_goes_to_every_marked_agent_and_comes_back_with_the_up_arrow() {
    let mut sim = Sim::new();
    let pis = ["api", "web", "docs"].map(|name| add_finished(&mut sim, name, "Done."));
    pis.iter().for_each(|pi| sim.pis[*pi].extension.commands.push("review"));
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, " docs  ");
    assert!(console.shown(&sim).contains("2 marked"));
    console.press(&mut sim, "\x13/review src");
    assert!(console.shown(&sim).contains("api, docs: /review src▏"));
    console.press(&mut sim, "\r\x15web\x13/reveiw\r");
    assert_eq!(pis.map(|pi| sim.pis[pi].extension.prompts.join("|")), ["/review src", "", "/review src"]);
    assert!(console.shown(&sim).contains("Not sent to web: its Pi has no template"));

    console.press(&mut sim, &format!("\x13\x15half{UP}{UP}{UP}"));
    assert!(console.shown(&sim).contains("web: /review src▏"));
    console.press(&mut sim, "\x1b[B\x1b[B");
    assert!(console.shown(&sim).contains("web: half▏"));
}

#[test]
fn the_prompts_line_says_whether_it_goes_now_or_after_the_run() {
    let mut sim = Sim::new();
    let api = add(&mut sim, "api", vec![turn()]);
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, "\x13later");
    assert!(console.shown(&sim).contains("api (after its run): later▏"));
    console.press(&mut sim, "\r\x13\x13faster");
    assert!(console.shown(&sim).contains("api (now): faster▏"));
    console.press(&mut sim, "\r");
    assert_eq!(sim.pis[api].extension.prompts, ["faster"]);
    sim.tell_all(api, [reply("stop"), settle()]);
    console.pass_ms(&mut sim, 100);
    assert_eq!(sim.pis[api].extension.prompts, ["faster", "later"]);
}

#[test]
fn a_queued_prompt_can_be_withdrawn_and_one_that_a_reload_drops_is_told_of() {
    let mut sim = Sim::new();
    let api = add(&mut sim, "api", vec![turn()]);
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, "\x13one\r\x13two\r");
    console.pass_ms(&mut sim, 200);
    assert!(console.shown(&sim).contains("Prompts are queued for api (2)"));
    console.press(&mut sim, ";w");
    assert!(console.shown(&sim).contains("(after its run): two▏"));
    sim.switch(api, start("api", "reload"));
    console.pass_ms(&mut sim, 500);
    assert!(console.shown(&sim).contains("Not sent to api: its session was ended, reloaded or switched"));
    assert_eq!(sim.pis[api].extension.prompts, [""; 0]);
}

#[test]
fn an_answer_is_read_once_its_end_has_been_shown_at_full_size() {
    let mut sim = Sim::new();
    let report: Vec<String> = (1..=60).map(|number| format!("point {number}")).collect();
    let [api, web] = [("api", report.join("\n")), ("web", "Short.".to_owned())]
        .map(|(name, it)| add_finished(&mut sim, name, &it));
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, "> ");
    assert!(
        !console.shown(&sim).contains("STATE")
            && console.shown(&sim).contains("point 40")
            && is_unread(&mut sim, api)
    );
    console.press(&mut sim, " ");
    assert!(
        console.shown(&sim).contains("point 60") && !is_unread(&mut sim, api) && is_unread(&mut sim, web)
    );
    console.press(&mut sim, "\t");
    assert!(console.shown(&sim).contains("│ Short.") && !is_unread(&mut sim, web));
}

#[test]
fn a_finish_that_comes_while_its_agent_is_at_full_size_stays_unread_until_a_key() {
    let mut sim = Sim::new();
    let api = add(&mut sim, "api", vec![turn()]);
    sim.pis[api].extension.answer = Some("Done.".to_owned());
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, ">");
    sim.tell_all(api, [reply("stop"), settle()]);
    console.pass_ms(&mut sim, 500);
    assert!(console.shown(&sim).contains("│ Done.") && is_unread(&mut sim, api));
    console.press(&mut sim, " ");
    assert!(!is_unread(&mut sim, api));
}

#[test]
fn a_task_that_does_not_start_keeps_the_board_open_and_comes_back_in_its_form() {
    let mut sim = Sim::new();
    add(&mut sim, "api", vec![]);
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, ";na..b Go\r");
    assert!(console.shown(&sim).contains("Not started: git takes no branch called a..b"));
    console.press(&mut sim, "\x15fix/login \x15Mend it\r");
    assert_eq!(started(&console), ["open --branch=fix/login --prompt=- -- /home/user/project"]);
    assert_eq!(
        (console.commands[0].1.input.clone(), console.press(&mut sim, "\x11")),
        ("Mend it".to_owned(), None)
    );

    let refusal = Outcome::Complained("gentle-status: it exists already\n".to_owned());
    end_command(&mut console, &mut sim, &[refusal, Outcome::Exited(1)]);
    assert!(console.board.poll_exit().is_none() && console.shown(&sim).contains("\nit exists already\n"));
    console.press(&mut sim, ";n");
    assert!(console.shown(&sim).contains("Branch: fix/login\nPrompt: Mend it▏"));
    assert_eq!(console.press(&mut sim, "\r\x11"), None);
    end_command(&mut console, &mut sim, &[Outcome::Exited(0)]);
    assert_eq!(console.board.poll_exit(), Some(Exit::Close));
}

#[test]
fn a_branch_has_a_name_that_git_takes() {
    for name in ["fix/login", "7/Fix", "$(id);x", "日本", "a.b", "@a"] {
        assert!(BranchName::parse(name).is_some(), "{name}");
    }
    for name in [
        "", "-f", "HEAD", "@", "a b", "a..b", "a/", "/a", "a//b", ".a", "a/.b", "a.", "a.lock", "a@{1}",
        "a~", "a\x1b",
    ] {
        assert!(BranchName::parse(name).is_none(), "{name}");
    }
}

#[test]
fn interruptions_are_retried_together() {
    let mut sim = Sim::new();
    let pis = ["api", "web"].map(|name| {
        let pi = add(&mut sim, name, vec![turn()]);
        sim.crash(pi);
        sim.pass_secs(2).relaunch(pi, start(name, "startup"));
        pi
    });
    let mut console = Console::open(sim.pass_secs(2), SIZE);
    console.press(&mut sim, "\x14");
    assert!(console.shown(&sim).contains("Enter retry all 2"), "{}", console.shown(&sim));
    console.press(&mut sim, "\r");
    assert!(pis.iter().all(|pi| sim.pis[*pi].extension.prompts.len() == 1));
}

#[test]
fn no_column_moves_as_states_change() {
    let mut sim = Sim::new();
    let api = add(&mut sim, "api", vec![]);
    let mut console = Console::open(&mut sim, SIZE);
    let headings = |shown: String| shown.lines().find(|line| line.contains("STATE")).unwrap().to_owned();
    let first = headings(console.shown(&sim));
    let work = vec![turn(), exec("a", "a_tool_with_a_long_name"), edit("api", "a", 1200, 340)];
    for facts in [
        work,
        background("t", WORKER).to_vec(),
        vec![asking(true)],
        vec![asking(false)],
        limited("a", Some(60)),
    ] {
        sim.tell_all(api, facts);
        console.pass_ms(&mut sim, 300);
        assert_eq!(headings(console.shown(&sim)), first);
    }
}

#[test]
fn no_menu_or_form_overflows_the_screen() {
    let mut sim = Sim::new();
    add_asking(&mut sim, "web", 1);
    add_limited(&mut sim, "語語語", "a", None);
    add_finished(&mut sim, "api", &"語".repeat(900));
    let mut console = Console::open(&mut sim, SIZE);
    for keys in [";", "m;", "c", "x;n語 語語\n語", "\x1b\x1b>", "\t", "\t;", "p語"] {
        console.size = SIZE;
        console.press(&mut sim, keys);
        for size in (0..60).flat_map(|width| [0, 1, 2, 3, 9, 24].map(|height| (width, height))) {
            console.size = size;
            let shown = console.shown(&sim);
            assert_eq!(shown.matches('\n').count(), size.1);
            assert!(
                shown.lines().all(|line| gentle_status::text::columns(line) <= size.0),
                "{size:?}: {shown}"
            );
        }
    }
}

#[test]
fn no_verb_falls_on_another_agent_when_a_marked_one_has_gone() {
    let mut sim = Sim::new();
    let [api, web] = ["api", "web"].map(|name| add_finished(&mut sim, name, "Done."));
    let mut console = Console::open(&mut sim, SIZE);
    console.press(&mut sim, " ");
    sim.switch(api, start("other", "new"));
    console.pass_ms(&mut sim, 500);
    console.press(&mut sim, "\x15web\x18");
    assert!(is_unread(&mut sim, web) && console.shown(&sim).contains("A marked agent has gone"));
}

#[test]
fn tab_shows_each_agent_at_full_size_once_although_reading_changes_their_order() {
    let mut sim = Sim::new();
    add(&mut sim, "idle", vec![]);
    let pis = ["api", "web", "docs"].map(|name| add_finished(&mut sim, name, "Done."));
    let mut console = Console::open(&mut sim, SIZE);
    for key in [">", "\t", "\t", "\t"] {
        console.press(&mut sim, key);
        console.pass_ms(&mut sim, 500);
    }
    assert!(pis.iter().all(|pi| !is_unread(&mut sim, *pi)));
    assert!(console.shown(&sim).contains("─ idle · pi"), "{}", console.shown(&sim));
    console.press(&mut sim, "\t");
    assert!(console.shown(&sim).contains("Every agent in the list has been shown"));
}
