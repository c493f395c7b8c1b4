//! Long runs with the real Pi, for faults that show in one round of many. `--ignored` runs them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::scope;

use rig::world::{Pane, wait_for};
use serde_json::json;

use crate::inbox::{stop_daemon_for_good, waiting};
use crate::pi::{open_pi, with_pi};
use crate::*;

const ROUNDS: usize = 250;
const ROUNDS_UNDER_LOAD: usize = 50;

/// The runs end as soon as they have begun, which is when the run before is easiest to take for this one.
fn prompt_and_wait(pane: &Pane<'_>, model: &rig::pi::Model, round: usize) {
    let world = pane.world;
    world.herdr(&["agent", "prompt", &pane.id, &format!("round {round}")]).ok();
    let mut wait = world.command(PRODUCT);
    let wait = wait.args(["wait", &pane.id]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let expected = if round.is_multiple_of(2) {
        model.asked().say("Done.");
        ("done\n", Some(0))
    } else {
        model.asked().fail(401);
        ("failed\n", Some(1))
    };
    let told = wait.wait_with_output().unwrap();
    assert_eq!((str::from_utf8(&told.stdout).unwrap(), told.status.code()), expected, "round {round}");
}

fn go_through_rounds(is_daemon_up: bool) {
    let (world, model) = with_pi(empty());
    let pane = open_pi(&world);
    if !is_daemon_up {
        stop_daemon_for_good(&world);
    }
    for round in ROUNDS_UNDER_LOAD..ROUNDS {
        prompt_and_wait(&pane, &model, round);
    }
    let is_over = AtomicBool::new(false);
    scope(|threads| {
        threads.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                std::hint::spin_loop();
            }
        });
        let rounds = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            (0..ROUNDS_UNDER_LOAD).for_each(|round| prompt_and_wait(&pane, &model, round));
        }));
        is_over.store(true, Ordering::Relaxed);
        rounds.unwrap();
    });
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_waits_each_tell_of_their_own_run() {
    scope(|threads| {
        for is_daemon_up in [true, true, false, false] {
            threads.spawn(move || go_through_rounds(is_daemon_up));
        }
    });
}

#[test]
#[ignore = "takes minutes, and needs the real Herdr"]
fn twenty_restarts_of_herdr_lose_no_question_and_no_run() {
    assert!(real_herdr().is_some(), "only the real Herdr starts its agents again");
    let (world, model) = with_pi(empty());
    let panes: Vec<Pane<'_>> = (0..7).map(|number| world.pane(&format!("p{number}"))).collect();
    for pane in &panes {
        pane.start_pi("pi");
        pane.enter("hello");
        model.asked().say("Hello.");
        pane.wait_row("done");
    }
    for restart in 0..20 {
        world.gentle(&["dismiss", "--all"]).ok();
        let mut busy: Vec<usize> = (0..4).map(|offset| (restart + offset) % panes.len()).collect();
        let mut unanswered = Vec::new();
        for (place, number) in busy.iter().enumerate() {
            let pane = &panes[*number];
            pane.enter(&format!("round {restart}"));
            if place < 2 {
                model.asked().call(&[("a", "guarded", json!({}))]);
                pane.wait_row("ask");
            } else {
                unanswered.push(model.asked());
                pane.wait_row("gentle");
            }
        }
        world.stop_herdr();
        wait_for(0, || world.running("produce").len());
        world.start_herdr();
        // Herdr starts its agents again once a client has given their panes a size.
        let _client = world.attach((120, 40));
        for pane in &panes {
            pane.focus();
            wait_for(true, || {
                world.try_call("pane.read", json!({ "pane_id": pane.id, "source": "visible" })).is_some()
            });
            pane.wait_loaded(restart + 2);
        }
        busy.sort_unstable();
        let expected: Vec<String> = busy.iter().map(|number| format!("p{number}=interrupted")).collect();
        wait_for(expected.join(" "), || waiting(&world));
    }
}
