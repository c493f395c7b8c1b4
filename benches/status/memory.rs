//! The resident memory of the daemon and of a producer.

use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::os::unix::net::UnixListener;
use std::sync::mpsc;
use std::thread::sleep;
use std::time::Duration;

use rig::facts::*;
use rig::procs::Proc;
use rig::world::{Ran, ScriptedPi, World, exchange, wait_for, wait_until};
use serde_json::{Value, json};

use crate::{Binaries, fleet, named_binary};

const PANES: usize = 100;

/// Each frame reads every pane and every detail file, which is when the daemon needs most.
const FRAMES: usize = 10;

pub fn kib(pid: i32, field: &str) -> u64 {
    let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    rollup
        .lines()
        .find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse().ok())
        .unwrap()
}

pub fn of_daemon(binaries: &Binaries) {
    if let Some(product) = named_binary("BENCH_STATIC_BIN") {
        let world = fleet::new_world(&Binaries { product, herdr: binaries.herdr.clone() });
        in_full_use(&world, "static binary");
    }
    let world = fleet::new_world(binaries);
    let _pis = in_full_use(&world, "release build");
    a_million_events(&world);
}

/// Every agent has a name, counts of changes and a detail file. A quarter each have finished, failed,
/// asked a question and started a delegate, so three quarters are in the inbox.
fn in_full_use<'a>(world: &'a World, build: &str) -> Vec<ScriptedPi<'a>> {
    let pis = fleet::populate(world, PANES);
    for (number, pi) in pis.iter().enumerate() {
        let name = format!("agent number {number}");
        let host = json!({ "type": "host", "model": "scripted", "context_percent": 12.5, "cost": 0.25 });
        pi.say([json!({ "type": "name", "name": name }), host, turn(), edit(&pi.session, "file", 3, 1)]);
        pi.wait_row("gentle · +3 · -1");
        let (facts, word) = match number % 4 {
            0 => (vec![settle()], "done"),
            1 => (vec![reply("error"), settle()], "blocked"),
            2 => (vec![asking(true)], "ask"),
            _ => (vec![launch("call", "explorer")], "explorer"),
        };
        pi.say(facts);
        wait_until(word, || pi.row(), |row| row.starts_with(word));
        wait_for(name, || pi.record()["display_agent"].clone());
    }
    let daemon = world.daemons()[0].pid;
    let mut most = 0;
    for _ in 0..FRAMES {
        world.gentle(&["--refresh"]).ok();
        sleep(Duration::from_millis(300));
        most = most.max(kib(daemon, "Rss:"));
    }
    let private = kib(daemon, "Anonymous:");
    println!("  daemon, {PANES} panes, {build}: {most} KiB resident, {private} KiB private (target 1536)");
    pis
}

pub fn of_producer(binaries: &Binaries) {
    let world = fleet::new_world(binaries);
    let pi = fleet::populate(&world, 1).remove(0);
    pi.say([turn()]);
    pi.wait_row("gentle");
    let pid = world.running("produce")[0].pid;
    let before = kib(pid, "Anonymous:");
    println!("  producer: {} KiB resident, {before} KiB private", kib(pid, "Rss:"));
    pi.say((0..256).map(|file| edit(&pi.session, &file.to_string(), 1999, 1999)));
    pi.wait_row("gentle · +511744 · -511744");
    let evidence_kib = 256 * 2 * 1999 * 4 / 1024;
    println!("  {evidence_kib} KiB of change evidence adds {} KiB", kib(pid, "Anonymous:") - before);
}

/// Herdr 0.8.2 sends ten events a second, so a relay passes requests on and makes up the events.
fn a_million_events(world: &World) {
    world.gentle(&["--stop"]).ok();
    let (relay, herdr) = (world.path("relay.sock"), world.socket());
    let (listener, (subscribed, subscription)) = (UnixListener::bind(&relay).unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Value =
                serde_json::from_str(&BufReader::new(&stream).lines().next().unwrap().unwrap()).unwrap();
            if request["method"] == "events.subscribe" {
                stream
                    .write_all(b"{\"id\":\"gentle\",\"result\":{\"type\":\"subscription_started\"}}\n")
                    .unwrap();
                subscribed.send(stream).unwrap();
            } else if let Some(reply) = exchange(&herdr, &request) {
                let _ = stream.write_all(format!("{reply}\n").as_bytes());
            }
        }
    });
    Ran::of(world.command(world.product()).env("HERDR_SOCKET_PATH", &relay)).ok();
    let mut stream = BufWriter::new(subscription.recv().unwrap());
    let daemon: Proc = wait_until("the daemon", || world.daemons(), |all| all.len() == 1).remove(0);
    sleep(Duration::from_secs(5));
    let mut resident = vec![kib(daemon.pid, "Rss:")];
    for _ in 0..10 {
        let panes = world.call("pane.list", json!({}))["panes"].take();
        let newer = |pane: &Value| {
            json!({ "event": "pane_updated", "data": { "pane": with(pane.clone(), json!({ "revision": u32::MAX })) } }).to_string()
        };
        let lines: Vec<String> = panes.as_array().unwrap().iter().map(newer).collect();
        lines.iter().cycle().take(100_000).for_each(|line| writeln!(stream, "{line}").unwrap());
        resident.push(kib(daemon.pid, "Rss:"));
    }
    println!("  daemon KiB resident, at the start and after each 100,000 events: {resident:?}");
}
