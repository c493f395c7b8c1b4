//! The pure cores, in virtual time. Nothing here sleeps.

mod attention;
mod board;
mod board_actions;
mod board_detail;
mod board_safety;
mod board_verbs;
mod changes;
mod config;
mod config_keys;
mod config_rows;
mod config_summary;
mod console;
mod delegates;
mod delivery;
mod detail;
mod false_words;
mod grammar;
mod guests;
mod herdr_0_9;
mod house_rules;
mod inbox;
mod launch;
mod links;
mod names;
mod notices;
mod opener;
mod preferences;
mod properties;
mod questions;
mod read_schedule;
mod recordings;
mod retries;
mod rows;
mod scripts;
mod seeds;
mod sending;
mod settings;
mod sim;
mod simulation;
mod sources;
mod stand_in;
mod turns;
mod waiter;
mod witness;

use serde_json::Value;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(rig::world::repository().join("tests/fixtures").join(name)).unwrap()
}

fn ndjson(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
