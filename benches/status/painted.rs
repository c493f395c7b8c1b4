//! From an event in a real Pi to the word on the screen of Herdr's real client, among 50 panes.

use std::thread::sleep;

use rig::terminal::Terminal;
use rig::world::{BASE_CONFIG, Pane};
use serde_json::json;

use crate::figures::{Samples, now_ms, timed};
use crate::timed_pi::{EDGES, Edge, EdgeSamples, GAP, RUNS, TimedPi, install_pi};
use crate::{Binaries, fleet, stock};

const PANES: usize = 50;

/// By default Herdr shows its state only as a colour.
const ROWS_WITH_A_WORD: &str = r#"[ui.sidebar.agents]
rows = [["state_icon", "workspace", "tab"], ["agent", "state_text", "$word"]]
"#;

/// Two servers take turns, and one of them has nothing of ours.
pub fn measure(binaries: &Binaries) {
    let (with, without) = (fleet::new_world(binaries), fleet::new_world(binaries));
    without.write(".config/herdr/config.toml", format!("{BASE_CONFIG}{ROWS_WITH_A_WORD}"));
    let (our_model, stock_model) = (install_pi(&with), install_pi(&without));

    // The first pane is the one that the sidebar has room for.
    let mut panes = fleet::open_panes(&with, PANES);
    let first = panes.remove(0);
    let others = fleet::start_agents(&with, panes);
    fleet::set_to_work(&others);
    let our_pi = TimedPi::start(first, &our_model, ".pi/agent");

    let mut panes = fleet::open_panes(&without, PANES);
    let stock_pi = TimedPi::start(panes.remove(0), &stock_model, "stock");
    stock::start_agents(&without, &panes, "working");

    let (our_client, stock_client) = (fleet::attach(&with), fleet::attach(&without));
    let (mut ours, mut stock) = (EdgeSamples::default(), EdgeSamples::default());
    let mut floors = Samples::default();
    for run in 0..RUNS {
        floors.add(floor(&panes[0], &stock_client, &format!("r{run}.")));
        for edge in EDGES {
            ours.add(edge, time(&our_pi, &our_client, edge));
            stock.add(edge, time(&stock_pi, &stock_client, edge));
        }
    }
    ours.print("event to the painted word, ours");
    stock.print("event to the painted word, stock");
    println!("  a plain client's write, read and write, to the painted word: {floors}");
    println!("  {:.2} times the stock extension (target 0.2)", ours.both.median() / stock.both.median());
}

/// Herdr draws after the first write, and then not again for 16 ms.
fn floor(pane: &Pane<'_>, client: &Terminal, word: &str) -> f64 {
    sleep(GAP);
    timed(|| {
        pane.set_tokens("producer", json!({ "unseen": word }));
        pane.record();
        pane.set_tokens("daemon", json!({ "word": word }));
        client.wait_screen(|screen| screen.contains(word));
    })
}

/// No other agent is ever `done`.
fn time(pi: &TimedPi<'_>, client: &Terminal, edge: Edge) -> f64 {
    let ends = matches!(edge, Edge::End);
    client.wait_screen(|screen| screen.contains("done") != ends);
    let when_painted = |_: &()| {
        client.wait_screen(|screen| screen.contains("done") == ends);
        now_ms()
    };
    pi.time(edge, |_| (), when_painted)
}
