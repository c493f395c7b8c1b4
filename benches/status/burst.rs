//! 300 agents that all begin, and end a second later.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use rig::facts::{reply, settle, turn};
use rig::world::{World, row_of};
use serde_json::json;

use crate::figures::{now_ms, timed};
use crate::{Binaries, fleet, stock};

const PANES: usize = 300;
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// Before the burst, for Herdr to catch up with the agents' start.
const SETTLE: Duration = Duration::from_secs(15);
const PATIENCE_MS: f64 = 600_000.0;

/// The two run one after the other, since each keeps Herdr busy.
pub fn measure(binaries: &Binaries) {
    let ours = with_ours(&fleet::new_world(binaries));
    let plain = with_a_plain_client(&fleet::new_world(binaries));
    println!("  every row is right after {ours:.0} ms; a plain client needs {plain:.0} ms");
    println!("  {:.2} times (target 2)", ours / plain);
}

fn with_ours(world: &World) -> f64 {
    let pis = fleet::populate(world, PANES);
    sleep(SETTLE);
    let began = now_ms();
    pis.iter().for_each(|pi| pi.say([turn()]));
    sleep(Duration::from_secs(1));
    pis.iter().for_each(|pi| pi.say([reply("stop"), settle()]));
    let mut queue = Vec::new();
    loop {
        sleep(LOOK_EVERY);
        let waiting = open_connections(world);
        queue.push(waiting);
        // A list of all panes would hold up the requests that are being timed.
        if waiting < PANES / 30 && have_all_finished(world) {
            println!("  requests in Herdr, every {LOOK_EVERY:?} from the end of the input: {queue:?}");
            return now_ms() - began;
        }
        assert!(now_ms() - began < PATIENCE_MS, "the rows never became right: {queue:?}");
    }
}

/// Herdr takes one request from each connection.
fn open_connections(world: &World) -> usize {
    let sockets = fs::read_to_string("/proc/net/unix").unwrap();
    sockets.matches(world.socket().to_str().unwrap()).count().saturating_sub(1)
}

fn have_all_finished(world: &World) -> bool {
    let list = world.call("pane.list", json!({}));
    let finished = list["panes"].as_array().unwrap().iter().filter(|pane| {
        let tokens = pane["tokens"].as_object().into_iter().flatten();
        let row = row_of(tokens.map(|(name, value)| (name.as_str(), value.as_str().unwrap())));
        row == "done" && pane["agent_status"] != "working"
    });
    finished.count() == PANES
}

/// For each change it sends what we do, one request at a time: the tokens, a read and the row, and then the
/// state and a read.
fn with_a_plain_client(world: &World) -> f64 {
    let panes = fleet::open_panes(world, PANES);
    stock::start_agents(world, &panes, "idle");
    sleep(SETTLE);
    timed(|| {
        for state in ["working", "idle"] {
            for pane in &panes {
                pane.set_tokens("producer", json!({ "a": state, "b": state, "c": state, "d": state }));
                pane.record();
                pane.set_tokens("daemon", json!({ "e": state, "f": state, "g": state, "h": state }));
                stock::report_state(pane, state);
                pane.record();
            }
        }
    })
}
