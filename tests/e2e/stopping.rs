//! `abort` and `close`, with the real Pi.

use rig::pi::Build;
use rig::world::{Pane, wait_for, wait_until};
use serde_json::{Value, json};

use crate::inbox::waiting;
use crate::pi::{open_pi, session, with_pi};
use crate::runs::change_json;
use crate::sending::wait_for_channel;
use crate::steering::agent_in;
use crate::*;

fn an_abort_keeps_the_draft_and_leaves_nothing_in_the_inbox(build: Build) {
    let (world, model) = with_pi(empty());
    build.install(&world);
    change_json(&world, SETTINGS, |settings| settings["retry"]["baseDelayMs"] = json!(3000));
    let pane = open_pi(&world);
    let abort = || world.gentle(&["abort", &pane.id]).ok();
    assert_eq!(abort(), format!("project ({}) was not at work\n", pane.id));

    pane.send("half a draft");
    world.gentle(&["send", &pane.id, "work"]).ok();
    let _unanswered = model.asked();
    let steering = world.spawn(&["send", &pane.id, "faster", "--now"]);
    pane.wait_screen("Steering: faster");
    assert_eq!(abort(), format!("aborted project ({})\n", pane.id));
    assert!(steering.ended().err.contains("Pi then puts it in its editor"));
    assert_eq!(waiting(&world), "");
    pane.send("\r");
    let asked = model.asked();
    assert_eq!(asked.last_user_text(), "faster\n\nhalf a draft");

    asked.fail(503);
    wait_for("retry", || agent_in(&pane)["activity"].clone());
    assert_eq!(abort(), format!("aborted project ({})\n", pane.id));
    pane.wait_row("idle");
    assert_eq!(waiting(&world), "");
}

#[test]
fn an_abort_of_the_current_pi_keeps_its_draft_and_leaves_nothing_in_the_inbox() {
    an_abort_keeps_the_draft_and_leaves_nothing_in_the_inbox(Build::Pinned);
}

#[test]
fn an_abort_of_the_oldest_pi_keeps_its_draft_and_leaves_nothing_in_the_inbox() {
    an_abort_keeps_the_draft_and_leaves_nothing_in_the_inbox(Build::Older("0.84.4"));
}

#[test]
fn an_abort_stops_a_prompt_that_a_slow_extension_has_yet_to_let_through() {
    let (world, _model) = with_pi(empty());
    let slow = r#"export default (pi) => pi.on("before_agent_start", async (_event, ctx) => {
      ctx.ui.notify("Looking it over");
      await new Promise((resolve) => setTimeout(resolve, 2000));
    });"#;
    world.write(".pi/agent/extensions/slow.ts", slow);
    let pane = open_pi(&world);
    let _sending = world.spawn(&["send", &pane.id, "work"]);
    pane.wait_screen("Looking it over");
    assert_eq!(world.gentle(&["abort", &pane.id]).ok(), format!("aborted project ({})\n", pane.id));
    pane.wait_row("idle");
}

#[test]
fn only_force_closes_an_agent_that_works_asks_or_has_a_draft() {
    let (world, model) = with_pi(empty());
    let [working, asking, drafting] = [(); 3].map(|()| open_pi(&world));
    world.gentle(&["send", &working.id, "work"]).ok();
    let _unanswered = model.asked();
    world.gentle(&["send", &asking.id, "ask"]).ok();
    model.asked().call(&[("a", "guarded", json!({}))]);
    asking.wait_row("ask");
    drafting.send("half a draft");
    drafting.wait_screen("half a draft");
    assert!(world.gentle(&["abort", &asking.id]).err.contains("once its question has been closed"));

    let close =
        |more: &[&str]| world.gentle(&[&["close", &working.id, &asking.id, &drafting.id], more].concat());
    let refused = close(&[]);
    assert!(
        ["is at work", "has a question", "has a draft"].iter().all(|why| refused.err.contains(why)),
        "{refused:?}"
    );
    assert!(refused.code == 1 && close(&["--force", "nobody"]).err.contains("nothing was done"));
    assert_eq!(world.running("produce").len(), 3);

    assert_eq!(close(&["--force"]).ok().matches("closed project").count(), 3);
    assert_eq!([&working, &asking, &drafting].map(Pane::record), [const { Value::Null }; 3]);
    assert!(waiting(&world).is_empty() && !world.gentle(&["log"]).ok().contains("interrupted"));
}

#[test]
fn a_closed_session_resumes_and_its_pane_stays_if_more_would_go_with_it() {
    let (world, model) = with_pi(empty());
    world.sh("git init -q 'my repo'; git -C 'my repo' commit -q --allow-empty -m one");
    let main = world.pane("my repo");
    main.start_pi("pi");
    wait_for_channel(&main);
    let sending = world.spawn(&["send", &main.id, "work", "--wait"]);
    model.asked().say("Remember this.");
    sending.ended().ok();
    let closed_session = session(&main);
    world.gentle(&["open", "my repo", "--branch", "fix/login"]).ok();
    let tree = Pane {
        world: &world,
        id: world.gentle(&["wait", "login", "--timeout=0", "--json"]).json()["pane_id"]
            .as_str()
            .unwrap()
            .to_owned(),
    };

    let closed = world.gentle(&["close", &main.id]).ok();
    assert!(
        closed.contains("its pane stays, since Herdr would close the workspaces of its worktrees too"),
        "{closed}"
    );
    assert_eq!(waiting(&world), "");
    world.write(".herdr/worktrees/my repo/fix-login/notes", "kept");
    assert_eq!(world.gentle(&["close", "login"]).ok(), format!("closed login ({})\n", tree.id));
    assert!(tree.record().is_null() && world.read(".herdr/worktrees/my repo/fix-login/notes") == "kept");

    let shell = world.pane("elsewhere");
    shell.send("sleep 600 &\r");
    shell.start_pi(closed.trim_end().split_once("to resume it: ").unwrap().1);
    wait_for(closed_session, || session(&shell));
    wait_for("Remember this.\n", || world.gentle(&["result", &shell.id]).out);
    assert!(
        world.gentle(&["close", &shell.id]).ok().contains("its pane stays, since sleep still runs there")
    );
}

#[test]
fn a_shell_command_keeps_its_pi_open_and_a_compaction_does_not_outlast_a_forced_close() {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    pane.enter("!echo be\"\"gun; until test -e ended; do sleep 0.1; done");
    pane.wait_screen("begun");
    assert!(world.gentle(&["close", &pane.id]).err.contains("is at work"));
    world.write("project/ended", "");
    wait_until("the close", || world.gentle(&["close", &pane.id]), |ran| ran.code == 0);

    let pane = open_pi(&world);
    pane.enter("work");
    model.asked().call(&[("a", "bash", json!({ "command": "true" }))]);
    model.asked().say("Worked.");
    pane.wait_row("done");
    pane.enter("/compact");
    let _unanswered = model.asked();
    world.gentle(&["close", "--force", &pane.id]).ok();
}
