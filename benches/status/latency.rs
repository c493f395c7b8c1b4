//! From an event in a real Pi to the word in Herdr, and to Herdr's own state, among 50 panes.

use std::thread::sleep;

use rig::world::Pane;
use serde_json::json;

use crate::figures::{Samples, timed};
use crate::probe::{StateWatch, WordWatch};
use crate::timed_pi::{EDGES, Edge, EdgeSamples, GAP, RUNS, TimedPi, install_pi};
use crate::{Binaries, fleet};

const PANES: usize = 50;

fn time_state(pi: &TimedPi<'_>, edge: Edge) -> f64 {
    let states: &[&str] = match edge {
        Edge::Start => &["working"],
        Edge::End => &["idle", "done"],
    };
    pi.time(edge, StateWatch::new, |watch| watch.when_read_back(&pi.pane, states))
}

fn time_word(pi: &TimedPi<'_>, edge: Edge) -> f64 {
    let took = pi.time(edge, WordWatch::new, WordWatch::when_acknowledged);
    let word = match edge {
        Edge::Start => "gentle",
        Edge::End => "done",
    };
    assert_eq!(pi.pane.row(), word);
    took
}

/// The three round trips that a word needs, made by a plain client: a write, a read and a write.
fn floor(pane: &Pane<'_>) -> f64 {
    timed(|| {
        pane.set_tokens("bench", json!({ "floor": "a" }));
        pane.record();
        pane.set_tokens("bench", json!({ "floor": null }));
    })
}

pub fn to_word(binaries: &Binaries) {
    let world = fleet::new_world(binaries);
    let model = install_pi(&world);
    let others = fleet::populate(&world, PANES - 1);
    fleet::set_to_work(&others);
    let pi = TimedPi::start(world.pane("clone"), &model, ".pi/agent");
    let (mut words, mut floors) = (EdgeSamples::default(), Samples::default());
    for _ in 0..RUNS {
        for edge in EDGES {
            let took = time_word(&pi, edge);
            // An earlier time is that of another save, which was under way when the event came.
            if took > 0.0 {
                words.add(edge, took);
            }
            sleep(GAP / 4);
            floors.add(floor(&pi.pane));
        }
    }
    words.print("event to word");
    println!("  floor of three round trips: {floors}");
    println!("  {:.2} times the floor (target 1.5)", words.both.median() / floors.median());
}

pub fn to_native_state(binaries: &Binaries) {
    let world = fleet::new_world(binaries);
    let model = install_pi(&world);
    let others = fleet::populate(&world, PANES - 2);
    fleet::set_to_work(&others);
    let pis = [".pi/agent", "stock"].map(|home| TimedPi::start(world.pane("clone"), &model, home));
    let mut samples: [EdgeSamples; 2] = Default::default();
    for _ in 0..RUNS {
        for (pi, samples) in pis.iter().zip(&mut samples) {
            for edge in EDGES {
                samples.add(edge, time_state(pi, edge));
            }
        }
    }
    let [ours, stock] = samples;
    ours.print("event to Herdr's state, ours");
    stock.print("event to Herdr's state, stock");
    println!("  {:.2} times the stock extension (target 0.2)", ours.both.median() / stock.both.median());
}
