//! Agents as Herdr has them without us. Its stock extension reports each change of state, and nothing else.

use std::time::{SystemTime, UNIX_EPOCH};

use rig::facts::session_file;
use rig::world::{Pane, World, wait_for};
use serde_json::json;

/// Starts a script that Herdr takes for a Pi in each pane.
pub fn start_agents(world: &World, panes: &[Pane<'_>], state: &str) {
    let script = world.script("idle/pi", "cat");
    for pane in panes {
        pane.send(&format!("{}\r", script.display()));
    }
    for pane in panes {
        wait_for("pi", || pane.record()["agent"].clone());
        report(pane, "pane.report_agent_session", state);
        report_state(pane, state);
        pane.wait_native(state);
    }
}

pub fn report_state(pane: &Pane<'_>, state: &str) {
    report(pane, "pane.report_agent", state);
}

fn report(pane: &Pane<'_>, method: &str, state: &str) {
    let seq = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros() as u64;
    let params = json!({
        "pane_id": pane.id, "source": "herdr:pi", "agent": "pi", "seq": seq, "state": state,
        "agent_session_path": session_file(&pane.id), "session_start_source": "startup",
    });
    pane.world.call(method, params);
}
