//! The real binary and the real Pi, in throwaway homes. With `HERDR_BIN` set the Herdr is real too,
//! except in tests that need faults put into it.

mod answering;
mod answers;
mod attention;
mod board;
mod board_actions;
mod builds;
mod commands;
mod completions;
mod daemon;
mod diagnosis;
mod dialogs;
mod diffs;
mod edits;
mod extensions;
mod files;
mod herdr_0_9;
mod homes;
mod inbox;
mod leading;
mod leftovers;
mod lines;
mod machines;
mod more_extensions;
mod notices;
mod opener;
mod own_config;
mod phone;
mod pi;
mod preferences;
mod producer;
mod providers;
mod recipes;
mod records;
mod release_archive;
mod released;
mod runs;
mod scripts;
mod sending;
mod sessions;
mod setup;
mod soak;
mod steering;
mod stopping;
mod troubles;
mod units;
mod whole_day;

use rig::world::{World, real_herdr, stand_in_herdr};
use serde_json::{Value, json};

const PRODUCT: &str = env!("CARGO_BIN_EXE_gentle-status");
const CONFIG: &str = ".config/herdr/config.toml";
const SETTINGS: &str = ".pi/agent/settings.json";

/// Nothing is installed, and Herdr is not running.
fn empty() -> World {
    World::new(PRODUCT, &real_herdr().unwrap_or_else(stand_in_herdr))
}

fn stand_in() -> World {
    World::new(PRODUCT, &stand_in_herdr())
}

/// For a scenario about something that only a poll can find. Say there why that is so.
fn polling(world: World) -> World {
    world.set("GENTLE_STATUS_POLL_MS", "250");
    world
}

/// Herdr runs, `setup` has been run, and the focus is on a plain shell.
fn set_up(world: World) -> World {
    world.start_herdr().gentle(&["setup"]).ok();
    world.pane("shell");
    world
}

fn installed() -> World {
    set_up(empty())
}

fn fault(world: &World, kind: &str, matching: &str, times: u32) {
    world.call("stand_in.fault", json!({ "kind": kind, "matching": matching, "times": times }));
}

/// The method of each request that the stand-in has had since the last call.
fn requests(world: &World) -> Vec<String> {
    let requests = world.call("stand_in.requests", json!({}));
    requests
        .as_array()
        .unwrap()
        .iter()
        .map(|request| request["method"].as_str().unwrap().to_owned())
        .collect()
}

/// How many times a command has read all of the stand-in's state since the last call.
fn surveys(world: &World) -> usize {
    requests(world).iter().filter(|method| *method == "session.snapshot").count()
}

fn invoke(world: &World, action: &str) {
    world.call("plugin.action.invoke", json!({ "plugin_id": "herdr-gentle-shell", "action_id": action }));
}

fn ledger(world: &World) -> Value {
    serde_json::from_str(&world.read(world.state("gentle-interruptions.json")))
        .unwrap_or(json!({ "panes": {} }))
}

fn log(world: &World) -> String {
    world.read(world.state("gentle-status.err"))
}
