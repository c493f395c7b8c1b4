//! What our extension costs a real Pi, beside the same Pi with Herdr's stock extension. It needs the
//! real Herdr that `HERDR_BIN` names, which supplies that extension. `BENCH_ROUNDS` sets the rounds,
//! and `BENCH_ENTRIES` the sizes of session. `BENCH_CONTROL` gives both sides the stock extension.
//!
//! A shared machine's speed drifts by more than the difference that is sought. So the two Pis of a
//! round run at once on one core, where the drift is the same for both.

use std::fmt::Write;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use rig::pi::Model;
use rig::world::{Pane, World, real_herdr, wait_for};
use serde_json::{Value, json};

const PRODUCT: &str = env!("CARGO_BIN_EXE_gentle-status");
const SIZES: &str = "100,5000,50000";
const STEPS: usize = 10;
const MEASURES: [&str; 3] = ["CPU at start-up, ms", "CPU for the turn, ms", "peak memory, MiB"];

type Sample = [f64; MEASURES.len()];

fn main() {
    let Some(herdr) = real_herdr() else {
        return println!("SKIPPED: Pi's cost. Set HERDR_BIN, since the stock extension comes with Herdr.");
    };
    let rounds =
        std::env::var("BENCH_ROUNDS").map_or(41, |text| text.parse().expect("BENCH_ROUNDS is a number"));
    let product = fs::canonicalize(std::env::var("BENCH_BIN").unwrap_or_else(|_| PRODUCT.to_owned()))
        .expect("BENCH_BIN names a file");
    let world = World::new(product, &herdr).with_default_polling();
    let model = Model::install(&world);
    world.start_herdr().herdr(&["integration", "install", "pi"]).ok();
    world.sh("rm .pi/agent/extensions/gentle-shell.ts; mkdir project; echo text >project/file");
    world.sh("cp -r .pi/agent stock; cp -r stock control");
    world.gentle(&["setup"]).ok();
    let our_home = if std::env::var_os("BENCH_CONTROL").is_some() { "control" } else { ".pi/agent" };

    let sizes = std::env::var("BENCH_ENTRIES").unwrap_or_else(|_| SIZES.to_owned());
    for entries in sizes.split(',').map(|size| size.parse().expect("BENCH_ENTRIES lists numbers")) {
        let session = session_of(entries, &world);
        let mut pairs = Vec::new();
        // The first round fills the caches, and is not counted. The two sides take turns to be first.
        for round in 0..=rounds {
            let pair = if round % 2 == 0 {
                run_round(&world, &model, &session, [our_home, "stock"])
            } else {
                let [stock, ours] = run_round(&world, &model, &session, ["stock", our_home]);
                [ours, stock]
            };
            if round > 0 {
                pairs.push(pair);
            }
        }
        println!("{entries} entries, median of {rounds}");
        print_measures(&pairs);
    }
}

fn print_measures(pairs: &[[Sample; 2]]) {
    for (at, measure) in MEASURES.into_iter().enumerate() {
        let ours = sorted(pairs.iter().map(|[ours, _]| ours[at]));
        let stock = sorted(pairs.iter().map(|[_, stock]| stock[at]));
        let ratios = sorted(pairs.iter().map(|[ours, stock]| ours[at] / stock[at]));
        let middle = pairs.len() / 2;
        // The true median is within about the square root of the count, in ranks, 95 times in 100.
        let outer = middle.saturating_sub((pairs.len() as f64).sqrt().ceil() as usize);
        let (low, high) = (ratios[outer], ratios[pairs.len() - 1 - outer]);
        let (ours, stock, ratio) = (ours[middle], stock[middle], ratios[middle]);
        println!(
            "  {measure}: {ours:.0} with ours, {stock:.0} with the stock one; {ratio:.3} times ({low:.3} to {high:.3})"
        );
    }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

fn run_round(world: &World, model: &Model, session: &str, homes: [&str; 2]) -> [Sample; 2] {
    let panes = [world.pane("project"), world.pane("project")];
    let files = [world.write("first.jsonl", session), world.write("second.jsonl", session)];
    for side in 0..2 {
        let (home, file) = (world.path(homes[side]), files[side].display());
        panes[side]
            .send(&format!("PI_CODING_AGENT_DIR={} taskset -c 0 pi --session {file}\r", home.display()));
    }
    let pis = panes.each_ref().map(Processes::once_started);
    let at_start = cpu_ms_once_quiet(&pis);

    for keys in ["go", "\r"] {
        for pane in &panes {
            pane.send(keys);
        }
        sleep(Duration::from_millis(100));
    }
    for step in 0..STEPS {
        for request in [model.asked(), model.asked()] {
            request.call(&[(&format!("step{step}"), "read", json!({ "path": "file" }))]);
        }
    }
    for request in [model.asked(), model.asked()] {
        request.say("Finished.");
    }
    let after_turn = cpu_ms_once_quiet(&pis);
    let samples =
        [0, 1].map(|side| [at_start[side], after_turn[side] - at_start[side], pis[side].peak_mib()]);

    for pane in &panes {
        pane.send("\x04");
        wait_for(Value::Null, || pane.record()["agent"].clone());
        world.call("pane.close", json!({ "pane_id": pane.id }));
    }
    samples
}

/// A Pi, and on our side its producer too.
struct Processes(Vec<Value>);

impl Processes {
    fn once_started(pane: &Pane<'_>) -> Processes {
        pane.wait_screen("scripted");
        wait_for(true, || pane.record()["agent_session"].is_object());
        let info = pane.world.call("pane.process_info", json!({ "pane_id": pane.id }));
        Processes(info["process_info"]["foreground_processes"].as_array().unwrap().clone())
    }

    fn cpu_ms(&self) -> f64 {
        let used_by = |process: &Value| {
            let pid = Pid::from_raw(process["pid"].as_i64().unwrap() as i32);
            Duration::from(clock_getcpuclockid(pid).unwrap().now().unwrap())
        };
        self.0.iter().map(used_by).sum::<Duration>().as_secs_f64() * 1000.0
    }

    /// Of the producer, this counts the memory that it shares with no other process.
    fn peak_mib(&self) -> f64 {
        let peak_kib = |process: &Value| {
            let field = if process["name"] == "gentle-status" { "RssAnon:" } else { "VmHWM:" };
            let status = fs::read_to_string(format!("/proc/{}/status", process["pid"])).unwrap();
            let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
            line.trim().trim_end_matches(" kB").parse::<f64>().unwrap()
        };
        self.0.iter().map(peak_kib).sum::<f64>() / 1024.0
    }
}

fn cpu_ms_once_quiet(pis: &[Processes; 2]) -> [f64; 2] {
    let read = || pis.each_ref().map(Processes::cpu_ms);
    wait_for(true, || {
        let before = read();
        sleep(Duration::from_millis(300));
        read().iter().zip(before).all(|(after, before)| after - before < 3.0)
    });
    read()
}

/// Prompts and answers by turns, compacted near the end as any long session has been.
fn session_of(entries: usize, world: &World) -> String {
    const TIME: &str = "2026-01-01T00:00:00.000Z";
    let header = json!({ "type": "session", "version": 3, "id": "bench", "timestamp": TIME, "cwd": world.path("project") });
    let mut text = format!("{header}\n");
    let id = |number: usize| format!("{number:08x}");
    let content = json!([{ "type": "text", "text": "Some words. ".repeat(20) }]);
    let cost = json!({ "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0 });
    let usage = json!({ "input": 500, "output": 10, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 510, "cost": cost });
    for number in 0..entries {
        let mut entry = if number + 22 == entries {
            json!({ "type": "compaction", "summary": "Earlier work.", "firstKeptEntryId": id(number - 2), "tokensBefore": 30_000 })
        } else if number % 2 == 0 {
            json!({ "type": "message", "message": { "role": "user", "content": content, "timestamp": 0 } })
        } else {
            json!({ "type": "message", "message": {
                "role": "assistant", "content": content, "api": "openai-completions", "provider": "mock",
                "model": "scripted", "usage": usage, "stopReason": "stop", "timestamp": 0,
            } })
        };
        entry["id"] = json!(id(number));
        entry["parentId"] = json!(number.checked_sub(1).map(id));
        entry["timestamp"] = json!(TIME);
        writeln!(text, "{entry}").unwrap();
    }
    text
}
