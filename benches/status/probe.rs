//! Two ways to tell when Herdr has taken a change, neither of which measures its 100 ms stall.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{Sender, channel};
use std::thread::{sleep, spawn};
use std::time::Duration;

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use rig::world::{Pane, World};
use serde_json::{Value, json};

use crate::figures::now_ms;

/// Reads with no pause between them would keep Herdr from anything else.
const PAUSE: Duration = Duration::from_millis(1);

/// A read that takes longer may have stalled, so the next one does not wait for it.
const OVERLAP_AFTER: Duration = Duration::from_millis(4);

const PATIENCE_MS: f64 = 30_000.0;

/// Reads would compete with the requests that are being timed, so none is made until Herdr opens its
/// list of plugins, which it does to find the hooks for each change of a state.
pub struct StateWatch(Inotify);

impl StateWatch {
    pub fn new(world: &World) -> StateWatch {
        let watch = Inotify::init(InitFlags::IN_CLOEXEC).unwrap();
        watch.add_watch(&world.path(".config/herdr/plugins.json"), AddWatchFlags::IN_OPEN).unwrap();
        StateWatch(watch)
    }

    pub fn when_read_back(&self, pane: &Pane<'_>, states: &[&str]) -> f64 {
        self.0.read_events().unwrap();
        when_state_is(pane, states)
    }
}

/// Reads the pane until Herdr's state for it is one of `states`, and returns when that answer came.
fn when_state_is(pane: &Pane<'_>, states: &[&str]) -> f64 {
    let request = json!({ "id": "probe", "method": "pane.get", "params": { "pane_id": pane.id } });
    let line = format!("{request}\n");
    let (sender, answers) = channel();
    let gives_up_at = now_ms() + PATIENCE_MS;
    while now_ms() < gives_up_at {
        let mut stream = UnixStream::connect(pane.world.socket()).unwrap();
        stream.write_all(line.as_bytes()).unwrap();
        let sender = sender.clone();
        spawn(move || pass_on_answer(stream, &sender));
        let Ok(first) = answers.recv_timeout(OVERLAP_AFTER) else { continue };
        for (came_at, answer) in [first].into_iter().chain(answers.try_iter()) {
            let answer: Value = serde_json::from_str(&answer).unwrap();
            if states.iter().any(|state| answer["result"]["pane"]["agent_status"] == *state) {
                return came_at;
            }
        }
        sleep(PAUSE);
    }
    panic!("Herdr's state never became one of {states:?}");
}

fn pass_on_answer(stream: UnixStream, sender: &Sender<(f64, String)>) {
    let mut answer = String::new();
    if BufReader::new(stream).read_line(&mut answer).is_ok() {
        // The probe may have had its answer from another read.
        let _ = sender.send((now_ms(), answer));
    }
}

/// Asks Herdr nothing, since reads would compete with the three requests that are being timed. The
/// daemon saves its files only once Herdr has acknowledged a new word, so this watches for that.
pub struct WordWatch(Inotify);

impl WordWatch {
    pub fn new(world: &World) -> WordWatch {
        let watch = Inotify::init(InitFlags::IN_CLOEXEC).unwrap();
        watch.add_watch(&world.state(""), AddWatchFlags::IN_CREATE).unwrap();
        WordWatch(watch)
    }

    pub fn when_acknowledged(&self) -> f64 {
        loop {
            let events = self.0.read_events().unwrap();
            let came_at = now_ms();
            for name in events.into_iter().filter_map(|event| event.name) {
                let name = name.to_string_lossy();
                // The second release, which `BENCH_BIN` can name, saves an inbox first.
                if name.starts_with("gentle-inbox") || name.starts_with("gentle-timeline") {
                    return came_at;
                }
            }
        }
    }
}
