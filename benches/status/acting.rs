//! Acting on a real Pi: a prompt with its wait, and a key that the board passes to a dialog.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use rig::pi::Model;
use rig::terminal::Terminal;
use rig::world::{Running, World};
use serde_json::json;

use crate::figures::{Samples, timed};
use crate::timed_pi::{GAP, RUNS, TimedPi, install_pi};
use crate::{Binaries, fleet};

/// Long enough for Herdr's wait to see the run, which it otherwise misses.
const MODEL_TAKES: Duration = Duration::from_millis(400);

const DOWN: &str = "\x1b[B";
const UP: &str = "\x1b[A";

pub fn send_and_wait(binaries: &Binaries) {
    let world = fleet::new_world(binaries);
    let model = install_pi(&world);
    let _others = fleet::populate(&world, 28);
    let [our_pi, stock_pi] =
        [".pi/agent", "stock"].map(|home| TimedPi::start(world.pane("clone"), &model, home));
    let (mut ours, mut stock) = (Samples::default(), Samples::default());
    for _ in 0..RUNS {
        ours.add(round(&model, || world.spawn(&["send", &our_pi.pane.id, "go", "--wait"])));
        stock.add(round(&model, || prompt_through_herdr(&world, &stock_pi.pane.id)));
    }
    println!("  send --wait: {ours}\n  herdr agent prompt --wait: {stock}");
    println!("  {:.2} times (target 0.2)", ours.median() / stock.median());
}

fn prompt_through_herdr(world: &World, pane: &str) -> Running {
    let mut command = world.command("herdr");
    Running(command.args(["agent", "prompt", pane, "go", "--wait"]).stdout(Stdio::piped()).spawn().unwrap())
}

/// The command's time, less the model's.
fn round(model: &Model, start: impl FnOnce() -> Running) -> f64 {
    sleep(GAP);
    let mut in_the_model = 0.0;
    let whole = timed(|| {
        let command = start();
        let prompt = model.asked();
        in_the_model = timed(|| sleep(MODEL_TAKES));
        prompt.say("Finished.");
        command.ended().ok();
    });
    whole - in_the_model
}

/// Both keys are pressed in Herdr's real client, and timed to its screen.
pub fn passed_key(binaries: &Binaries) {
    let world = fleet::new_world(binaries);
    let model = Model::install(&world);
    let _others = fleet::populate(&world, 29);
    let pane = world.pane("clone");
    pane.start_pi("pi");
    pane.enter("go");
    model.asked().call(&[("a", "guarded", json!({}))]);
    pane.wait_row("ask");
    let mut client = fleet::attach(&world);
    let (mut in_pane, mut on_board) = (Samples::default(), Samples::default());
    for _ in 0..3 {
        pane.focus();
        move_the_choice(&mut client, &mut in_pane);
        // Otherwise the pane itself would show round the popup.
        world.pane("shell").focus();
        world
            .call("plugin.action.invoke", json!({ "plugin_id": "herdr-gentle-shell", "action_id": "board" }));
        client.wait_screen(|screen| screen.contains("type to filter") && screen.contains("→ Yes"));
        client.send("\x01");
        client.wait_screen(|screen| screen.contains("Your keys go to this dialog"));
        move_the_choice(&mut client, &mut on_board);
        client.send("\x1b");
        client.wait_screen(|screen| !screen.contains("Your keys go to this dialog"));
        client.send("\x03");
        client.wait_screen(|screen| !screen.contains("type to filter"));
    }
    println!("  a key in the pane: {in_pane}\n  a key from the board: {on_board}");
    println!("  {:.2} times (target 4)", on_board.median() / in_pane.median());
}

fn move_the_choice(client: &mut Terminal, samples: &mut Samples) {
    client.wait_screen(|screen| screen.contains("→ Yes"));
    for (key, choice) in [(DOWN, "→ No"), (UP, "→ Yes")].repeat(10) {
        sleep(GAP);
        samples.add(timed(|| {
            client.send(key);
            client.wait_screen(|screen| screen.contains(choice));
        }));
    }
}
