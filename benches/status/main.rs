//! The real binaries against the real Herdr that `HERDR_BIN` names. docs/performance.md explains each
//! figure, and lists the variables.

mod acting;
mod burst;
mod commands;
mod cpu;
mod figures;
mod fleet;
mod history;
mod latency;
mod leading;
mod machines;
mod memory;
mod painted;
mod probe;
mod stock;
mod timed_pi;

use std::path::PathBuf;
use std::process::Command;

use rig::world::{real_herdr, repository};

/// The binaries that are measured.
struct Binaries {
    product: PathBuf,
    herdr: PathBuf,
}

/// Its name in `BENCH_ONLY`, and what runs it.
type Measure = (&'static str, fn(&Binaries));

const MEASURES: [Measure; 15] = [
    ("word", latency::to_word),
    ("state", latency::to_native_state),
    ("painted", painted::measure),
    ("cpu", cpu::with_silent_panes),
    ("printing", cpu::with_printing_panes),
    ("burst", burst::measure),
    ("send", acting::send_and_wait),
    ("key", acting::passed_key),
    ("machines", machines::measure),
    ("memory", memory::of_daemon),
    ("producer", memory::of_producer),
    ("commands", commands::measure),
    ("history", history::measure),
    ("lead", leading::measure),
    ("many", leading::among_many),
];

fn main() {
    let Some(herdr) = real_herdr() else {
        return println!("SKIPPED: speed. Set HERDR_BIN, since the stand-in says nothing about Herdr's.");
    };
    let all = MEASURES.map(|(name, _)| name);
    let only = std::env::var("BENCH_ONLY").unwrap_or_else(|_| all.join(","));
    let chosen: Vec<&str> = only.split(',').collect();
    for name in &chosen {
        assert!(all.contains(name), "BENCH_ONLY names {name:?}, which is none of {all:?}");
    }
    let binaries = Binaries { product: named_binary("BENCH_BIN").unwrap_or_else(release_build), herdr };
    for (name, measure) in MEASURES {
        if chosen.contains(&name) {
            println!("\n{name}");
            measure(&binaries);
        }
    }
}

fn named_binary(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable)?;
    Some(std::fs::canonicalize(path).unwrap_or_else(|error| panic!("{variable} names no file: {error}")))
}

/// The binary that `cargo bench` builds has the features that the dev-dependencies switch on.
fn release_build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    let built = cargo.args(["build", "--quiet", "--release"]).current_dir(repository()).status().unwrap();
    assert!(built.success(), "the release build failed");
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).with_file_name("release").join("gentle-status")
}
