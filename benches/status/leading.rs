//! One round between a lead and its worker, with our tools and with those of pi-herdr.

use std::thread::sleep;
use std::time::Duration;

use rig::pi::{Model, Prompt};
use serde_json::{Value, json};

use crate::figures::{Samples, timed};
use crate::timed_pi::{GAP, RUNS, TimedPi, install_pi};
use crate::{Binaries, fleet, named_binary};

/// Long enough for Herdr's wait to see the run, which it otherwise misses.
const MODEL_TAKES: Duration = Duration::from_millis(400);
const ANSWER_LINES: usize = 300;

/// `BENCH_PI_HERDR` names that extension's `index.ts`. Its lead and its worker both have Herdr's own extension.
pub fn measure(binaries: &Binaries) {
    let world = fleet::new_world(binaries);
    let model = install_pi(&world);
    let _others = fleet::populate(&world, 26);
    let lead = TimedPi::start(world.pane("clone"), &model, ".pi/agent").pane;
    lead.enter("Lead ours");
    model.asked().call(&[(
        "a",
        "herdr_session_open",
        json!({ "path": ".", "name": "ours", "notify": false }),
    )]);
    let ours =
        rounds(&model, model.asked(), &[("herdr_session_send", json!({ "name": "ours", "prompt": "go" }))]);
    let Some(extension) = named_binary("BENCH_PI_HERDR") else { return println!("  SKIPPED: pi-herdr") };

    let worker = TimedPi::start(world.pane("clone"), &model, "stock").pane;
    let lead = world.pane("clone");
    lead.send(&format!("PI_CODING_AGENT_DIR=~/stock pi -e {} 'Lead theirs'\r", extension.display()));
    let prompt = json!({ "action": "prompt", "target": worker.id, "prompt": "go", "wait": true });
    let read = json!({ "action": "read", "target": worker.id });
    let theirs = rounds(&model, model.asked(), &[("herdr_agent", prompt), ("herdr_agent", read)]);
    println!("  {:.2} times (target 0.1)", ours.median() / theirs.median());
}

/// What needs a real Pi, among few agents and among many. Each figure is of one call, but for the round.
pub fn among_many(binaries: &Binaries) {
    for count in [3, 30, 300] {
        println!("  {count} agents");
        let world = fleet::new_world(binaries);
        let model = install_pi(&world);
        let _others = fleet::populate(&world, count - 2);
        let lead = TimedPi::start(world.pane("clone"), &model, ".pi/agent").pane;
        let run =
            |args: &[&str]| println!("  {}: {:.0} ms", args[0], timed(|| drop(world.gentle(args).ok())));
        run(&["open", "clone", "--name", "worker"]);
        run(&["send", "worker", "go"]);
        let _unanswered = model.asked();
        run(&["abort", "worker"]);
        run(&["close", "worker"]);

        lead.enter("Lead ours");
        let (asked, began) = (model.asked(), crate::figures::now_ms());
        asked.call(&[("a", "herdr_session_open", json!({ "path": ".", "name": "ours", "notify": false }))]);
        let opened = model.asked();
        println!("  herdr_session_open: {:.0} ms", crate::figures::now_ms() - began);
        rounds(&model, opened, &[("herdr_session_send", json!({ "name": "ours", "prompt": "go" }))]);
    }
}

/// From the lead's first call to the request that brings its model the answer, less the worker's model.
fn rounds(model: &Model, mut lead: Prompt, calls: &[(&str, Value)]) -> Samples {
    let answer: String = (0..ANSWER_LINES).map(|line| format!("Finding {line}.\n\n")).collect();
    let (mut samples, mut lines_seen) = (Samples::default(), 0);
    for _ in 0..RUNS / 2 {
        sleep(GAP);
        let (began, mut in_the_model) = (crate::figures::now_ms(), 0.0);
        for (place, (tool, arguments)) in calls.iter().enumerate() {
            lead.call(&[("a", tool, arguments.clone())]);
            if place == 0 {
                let work = model.asked();
                in_the_model = timed(|| sleep(MODEL_TAKES));
                work.say(&answer);
            }
            lead = model.asked();
        }
        samples.add(crate::figures::now_ms() - began - in_the_model);
        lines_seen = lead.body.rsplit_once(r#""role":"tool""#).unwrap().1.matches("Finding").count();
    }
    lead.say("Done.");
    println!("  {}: {samples}; {lines_seen} of {ANSWER_LINES} lines", calls[0].0);
    samples
}
