//! A real Pi, with the extension that stamps its events.

use std::thread::sleep;
use std::time::Duration;

use rig::pi::Model;
use rig::world::{Pane, World, wait_for, wait_until};

use crate::figures::Samples;

/// Each run gives two samples, its start and its end.
pub const RUNS: usize = 30;

/// The first runs of a Pi compile its code, and are not counted.
const WARM_UP_RUNS: usize = 2;

/// Past the daemon's 250 ms floor, so that each change is a lone one.
pub const GAP: Duration = Duration::from_millis(320);

#[derive(Clone, Copy)]
pub enum Edge {
    Start,
    End,
}

pub const EDGES: [Edge; 2] = [Edge::Start, Edge::End];

#[derive(Default)]
pub struct EdgeSamples {
    pub both: Samples,
    by_edge: [Samples; 2],
}

impl EdgeSamples {
    pub fn add(&mut self, edge: Edge, millis: f64) {
        self.both.add(millis);
        self.by_edge[edge as usize].add(millis);
    }

    pub fn print(&self, title: &str) {
        let [starts, ends] = &self.by_edge;
        println!("  {title}: {}\n    a run's start: {starts}\n    a run's end: {ends}", self.both);
    }
}

/// Beside the world's own Pi home, which `setup` takes, `stock` is one with Herdr's extension.
pub fn install_pi(world: &World) -> Model {
    let model = Model::install(world);
    world.herdr(&["integration", "install", "pi"]).ok();
    world.sh("rm .pi/agent/extensions/gentle-shell.ts; cp -r .pi/agent stock");
    model
}

pub struct TimedPi<'a> {
    pub pane: Pane<'a>,
    pub model: &'a Model,
}

impl<'a> TimedPi<'a> {
    pub fn start(pane: Pane<'a>, model: &'a Model, home: &str) -> TimedPi<'a> {
        let stamp = pane.world.write("stamp.ts", include_str!("stamp.ts"));
        let home = pane.world.path(home);
        pane.send(&format!("PI_CODING_AGENT_DIR={} pi -e {}\r", home.display(), stamp.display()));
        pane.wait_screen("scripted");
        wait_for(true, || pane.record()["agent_session"].is_object());
        let pi = TimedPi { pane, model };
        for _ in 0..WARM_UP_RUNS {
            for edge in EDGES {
                pi.time(edge, |_| (), |()| 0.0);
            }
        }
        pi
    }

    fn stamps(&self) -> Vec<f64> {
        let text = self.pane.world.read(format!("stamps-{}", self.pane.id));
        text.lines().map(|line| line.parse().unwrap()).collect()
    }

    /// From Pi's event to the time that `observe` returns. It is handed a watch that began before the event.
    pub fn time<T>(&self, edge: Edge, watch: fn(&World) -> T, observe: impl FnOnce(&T) -> f64) -> f64 {
        let earlier = self.stamps().len();
        let prompt = match edge {
            Edge::Start => {
                self.pane.send("go");
                None
            }
            Edge::End => Some(self.model.asked()),
        };
        sleep(GAP);
        let watch = watch(self.pane.world);
        match prompt {
            None => self.pane.send("\r"),
            Some(prompt) => prompt.say("Finished."),
        }
        let seen_at = observe(&watch);
        let stamps = wait_until("Pi's stamp", || self.stamps(), |stamps| stamps.len() > earlier);
        seen_at - stamps[earlier]
    }
}
