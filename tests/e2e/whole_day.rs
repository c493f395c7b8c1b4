//! Five tasks from start to close with nothing but the board's keys, one of them on another machine, and what else
//! reaches other machines. With the real Herdr, the board is its popup, under tmux.

use rig::facts::*;
use rig::pi::Model;
use rig::ssh::Line;
use rig::world::{Pane, World, wait_for, wait_until};
use serde_json::json;

use crate::board_actions::Terminal;
use crate::inbox::{pi_that, waiting};
use crate::pi::{open_pi, with_pi};
use crate::runs::with_pi_that_never_retries;
use crate::sending::fail_all;
use crate::steering::add_review_template;
use crate::*;

const TASKS: [&str; 5] = ["login", "search", "billing", "docs", "deploy"];

pub fn with_shop() -> (World, Model) {
    let (world, model) = with_pi(empty());
    add_review_template(&world);
    world.sh("git init -q shop; cd shop; echo old >notes; git add .; git commit -qm one");
    (world, model)
}

fn add_box(near: &World, far: &World) -> std::sync::Arc<Line> {
    let line = Line::open(near, "box", far);
    near.gentle(&["machines", "add", "box"]).ok();
    near.gentle(&["configure", "--board", "everywhere"]).ok();
    line
}

#[test]
fn five_tasks_are_started_steered_reviewed_and_closed_on_the_board() {
    let ((near, here), (far, there)) = (with_shop(), with_shop());
    near.sh("git config --global core.pager 'cat; read -r key </dev/tty'");
    add_box(&near, &far);
    let model_of = |task: &str| if task == "deploy" { &there } else { &here };
    let asked_about = |task: &str| model_of(task).asked_about(&format!("Mend {task}"));
    let board = Terminal::open_board(&near);
    let select = |task: &str| {
        board.send(&format!("\x15{task}"));
        board.wait_screen(&format!("/ {task}▏"));
    };
    let wait_for_state = |task: &str, state: &str| {
        let is_its_row =
            |line: &str| line.contains(task) && line.contains(&format!("{state} ")) && line.contains("m  ");
        wait_until(
            &format!("{task} to be {state}"),
            || board.screen(),
            |screen| screen.lines().any(is_its_row),
        );
    };

    for task in TASKS {
        board.send(";n");
        board.wait_screen("Branch: ▏");
        let server = if task == "deploy" { "box" } else { "" };
        board.send(&format!("\x1b[A\x1b[A\x15{server}\t\x15~/shop\tfix/{task} Mend {task}\r"));
        wait_until(task, || board.screen(), |screen| screen.contains(task) && !screen.contains("Branch: "));
    }
    let [login, search, billing, docs, deploy] = TASKS.map(asked_about);

    login.call(&[("a", "guarded", json!({}))]);
    wait_for_state("login", "ask");
    select("login");
    board.send("\x01");
    board.wait_screen("Your keys go to this dialog");
    board.send("\r");
    let login = asked_about("login");
    wait_for_state("login", "gentle");

    select("search");
    board.send(";sUse the index\r");
    board.wait_screen("Prompts are queued for search");
    search.call(&[("a", "bash", json!({ "command": "true" }))]);
    let search = asked_about("search");
    assert_eq!(search.last_user_text(), "Use the index");

    select("docs");
    board.send(";a\r");
    board.wait_screen("aborted docs");
    drop(docs);

    for (task, asked) in [("login", login), ("search", search), ("billing", billing), ("deploy", deploy)] {
        asked.call(&[(
            "b",
            "bash",
            json!({ "command": format!("sed -i s/old/{task}-work/ notes; git commit -qam done") }),
        )]);
        asked_about(task).say(&format!("# Report\n\nThe **{task}** part works."));
        select(task);
        wait_for_state(task, "done");
        board.send(">");
        board.wait_screen(&format!("│ The {task} part works."));
        board.send("d");
        board.wait_screen(&format!("+{task}-work"));
        board.send("\r");
        let is_back = |screen: &String| screen.contains("d diff");
        if !is_back(&wait_until(
            "the pager's end",
            || board.screen(),
            |it| is_back(it) || it.contains("Press any key"),
        )) {
            board.send("\r");
            board.wait_screen("d diff");
        }
        board.send("q");
    }
    wait_for((String::new(), String::new()), || (waiting(&near), waiting(&far)));

    for task in ["login", "billing", "deploy"] {
        select(task);
        board.send("  ");
    }
    board.send("\x15\x13/review notes\r");
    for task in ["login", "billing", "deploy"] {
        let asked = asked_about(task);
        assert_eq!(asked.last_user_text(), "Look hard at notes.");
        asked.say("It is sound.");
    }
    board.wait_screen("3 need you");

    board.send(";m;c\r");
    board.wait_screen("No agents are running.");
    board.wait_screen("box: closed deploy");
    wait_until("five ways to resume", || board.screen(), |screen| screen.matches("--session").count() == 5);
    assert_eq!(far.read(".herdr/worktrees/shop/fix-deploy/notes"), "deploy-work\n");
}

#[test]
fn a_command_for_several_or_for_all_reaches_another_machine_and_fails_if_it_cannot() {
    let ((near, here), (far, there)) = (with_pi_that_never_retries(), with_pi_that_never_retries());
    let line = add_box(&near, &far);
    far.sh("git init -q shop; git -C shop commit -q --allow-empty -m one");
    let own = open_pi(&near);
    let shop = near.path("shop").display().to_string();
    let opening = near.spawn(&[
        "open",
        &shop,
        "--server",
        "box",
        "--branch",
        "$(touch${IFS}pwned)",
        "--name",
        "api",
        "--prompt",
        "-",
    ]);
    opening.fed(b"work").ended().ok();
    there.asked().limit(600);
    fail_all(&near, &here, std::slice::from_ref(&own), 600);
    assert!(near.gentle(&["diff", "box/api"]).ok().contains("has changed nothing"));
    assert_eq!(far.sh("find . -name pwned"), "");

    wait_for(true, || waiting(&far).ends_with("=error:429"));
    let retry = near.spawn(&["retry", "--all", "--everywhere"]);
    there.asked().say("Back.");
    here.asked().say("Back.");
    assert!(retry.ended().ok().contains("box/api (w"));
    wait_for(2, || (waiting(&near) + &waiting(&far)).matches("=done").count());
    assert_eq!(near.gentle(&["dismiss", "--all", "--everywhere"]).ok().matches("dismissed").count(), 2);
    assert_eq!(waiting(&near) + &waiting(&far), "");

    assert!(
        near.gentle(&["send", &own.id, "--and", "box/nobody", "go"])
            .err
            .contains("nothing was done: box: no agent")
    );
    assert!(near.gentle(&["send", &own.id, "--and", "box/api", "go"]).ok().contains("box/api sent\n"));
    assert!(near.gentle(&["abort", &own.id, "box/api"]).ok().contains("box: aborted api"));
    line.cut();
    for args in [
        ["retry", "--all", "--everywhere"],
        ["dismiss", "--all", "--everywhere"],
        ["close", &own.id, "box/api"],
    ] {
        let ran = near.gentle(&args);
        assert!(ran.code == 1 && ran.err.contains("box: ") && ran.out.is_empty(), "{ran:?}");
    }
    own.wait_row("idle");
}

#[test]
fn the_next_key_and_the_tab_bar_cover_other_machines_once_the_board_does() {
    let (near, far) = (installed(), installed());
    let _asks = pi_that(&far, "api", vec![turn(), asking(true)], "ask");
    near.gentle(&["configure", "--recommended"]).ok();
    let for_here = near.read(CONFIG);
    add_box(&near, &far);
    assert_eq!(
        near.read(CONFIG),
        for_here.replace("gentle-status summary #", "gentle-status summary --everywhere #")
    );
    assert_eq!(near.gentle(&["next"]).ok(), "No agent is waiting for you.\n");
    near.set("HERDR_PLUGIN_ACTION_ID", "next");
    wait_for("No agent waits here, but api does on box.\n", || near.gentle(&["next"]).ok());
    near.gentle(&["configure", "--board", "here"]).ok();
    assert_eq!(near.read(CONFIG), for_here);
    near.gentle(&["configure", "--board", "everywhere"]).ok();
    near.gentle(&["uninstall"]).ok();
    assert_eq!(near.read(CONFIG), rig::world::BASE_CONFIG);
}

#[test]
fn a_task_keeps_its_prompt_while_the_user_leaves_the_board_to_trust_its_folder() {
    let (world, model) = with_pi(empty());
    world.write("shop/.pi/settings.json", "{}");
    world.pane("shell");
    let board = Terminal::open_board(&world);
    board.send(";n\x1b[A\x15~/shop\t\tMend it\r");
    board.wait_screen("for you to say whether you trust");
    board.send("\x11");
    wait_for(0, || world.running("board").len());
    let agents = world.gentle(&["board", "--json"]).json();
    Pane { world: &world, id: agents["agents"][0]["pane_id"].as_str().unwrap().to_owned() }.send("\r");
    assert_eq!(model.asked().last_user_text(), "Mend it");
}
