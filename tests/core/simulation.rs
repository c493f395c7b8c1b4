//! Random sessions and random faults. `SIM_SEEDS=a..b` chooses the seeds; a lone seed is narrated.

use std::panic::catch_unwind;
use std::time::Duration;

use fastrand::Rng;
use gentle_status::wire::moshi::Message;
use rig::facts::*;
use rig::world::row_of;
use serde_json::json;

use crate::sim::{Fate, Sender, Sim};

const BEAT_AND_POLL_SECS: u64 = 15 + 10;
const AGENTS: [(&str, &str); 3] = [(WORKER, "worker"), (EXPLORER, "explorer"), ("Db Scout", "db-scout")];

/// What is really going on in one Pi, kept apart from the producer's account of it.
#[derive(Default)]
struct Truth {
    session: String,
    lists_on_bus: bool,
    running: bool,
    asking: bool,
    reviewing: bool,
    failed: bool,
    has_job: bool,
    delegates: Vec<(String, usize)>,
    finished: bool,
    added: usize,
    serial: usize,
    finishes: usize,
    questions: usize,
}

impl Truth {
    fn is_open(&self) -> bool {
        self.running || self.asking || self.has_job || !self.delegates.is_empty()
    }

    fn row(&self) -> String {
        let word = match (self.delegates.first(), self.delegates.len()) {
            _ if self.failed => "blocked".to_owned(),
            _ if self.asking => "ask".to_owned(),
            _ if self.reviewing => "rdd".to_owned(),
            _ if self.running => "gentle".to_owned(),
            (Some((_, agent)), 1) => AGENTS[*agent].1.to_owned(),
            (Some((_, agent)), count) => format!("{} ({count})", AGENTS[*agent].1),
            _ if self.has_job => "gentle".to_owned(),
            _ => if self.finished { "done" } else { "idle" }.to_owned(),
        };
        if self.added > 0 { format!("{word} · +{}", self.added) } else { word }
    }

    fn native(&self) -> &'static str {
        match (self.asking, self.is_open() || self.failed) {
            (true, _) => "blocked",
            (_, true) => "working",
            _ => "idle",
        }
    }

    /// Pi's work is lost; its session and totals are not.
    fn start_over(&mut self) {
        let Truth { session, lists_on_bus, added, serial, finishes, questions, .. } = std::mem::take(self);
        *self = Truth { session, lists_on_bus, added, serial, finishes, questions, ..Truth::default() };
    }

    fn bus_list(&self) -> Option<serde_json::Value> {
        let listed: Vec<_> =
            self.delegates.iter().rev().map(|(id, agent)| task(id, AGENTS[*agent].0, "running")).collect();
        self.lists_on_bus.then(|| tasks(&self.session, &listed))
    }

    fn act(&mut self, rng: &mut Rng) -> Vec<serde_json::Value> {
        self.serial += 1;
        let id = format!("n{}", self.serial);
        match (rng.u8(..10), self.running) {
            (0..=1, _) if self.asking => {
                self.asking = false;
                vec![asking(false)]
            }
            (2..=3, _) if !self.delegates.is_empty() => {
                let (id, agent) = self.delegates.remove(rng.usize(..self.delegates.len()));
                vec![self.bus_list().unwrap_or_else(|| message(&id, AGENTS[agent].0, "completed"))]
            }
            (4, _) if self.has_job || self.running => {
                self.has_job = !self.has_job;
                vec![jobs(&self.session, self.has_job.into())]
            }
            (_, false) => {
                (self.running, self.failed, self.finished) = (true, false, false);
                vec![turn()]
            }
            (0, _) => {
                (self.asking, self.questions) = (true, self.questions + 1);
                vec![asking(true)]
            }
            (1, _) => {
                self.reviewing = !self.reviewing;
                vec![if self.reviewing { capture("review") } else { end("review") }]
            }
            (2 | 5, _) => {
                let agent = rng.usize(..AGENTS.len());
                self.delegates.push((id.clone(), agent));
                let [call, answer] = background(&id, AGENTS[agent].0);
                [call].into_iter().chain(self.bus_list()).chain([answer]).collect()
            }
            (3, _) => {
                self.added += 2;
                vec![edit(&self.session, &id, 2, 0)]
            }
            (ending, _) => {
                (self.running, self.reviewing, self.failed, self.finished) =
                    (false, false, ending == 6, ending > 7);
                self.finishes += usize::from(self.finished);
                match ending {
                    6 => vec![reply("error"), run_failed(), settle()],
                    7 => vec![abort()],
                    _ => vec![reply("stop"), settle()],
                }
            }
        }
    }
}

/// What goes wrong, and how it is done to the Pi with a given number.
type Upset = (&'static str, fn(&mut Run, usize));

const UPSETS: &[Upset] = &[
    ("a killed producer", |run, pi| run.sim.kill_producer(pi)),
    ("a killed daemon", |run, _| run.sim.kill_daemon()),
    ("a new daemon", |run, _| run.sim.start_daemon()),
    ("a lost subscription", |run, _| run.sim.hang_up()),
    ("a move", Run::move_pane),
    ("a suspend", |run, _| run.sim.suspend(Duration::from_secs(run.rng.u64(1..90)))),
    ("a clock step", |run, _| run.sim.step_clock(run.rng.i64(-7_200_000..7_200_000))),
    ("Ctrl+Z", Run::stop_and_continue),
    ("a new session", Run::begin_new_session),
    ("a restart", |run, _| run.restart_herdr()),
    ("a handoff", |run, _| run.hand_off()),
];

struct Run {
    rng: Rng,
    sim: Sim,
    truths: Vec<Truth>,
    foreign: usize,
}

impl Run {
    fn through(seed: u64, narrates: bool) {
        let mut run = Run::new(seed, narrates);
        run.play();
        run.heal_and_check();
    }

    fn new(seed: u64, narrates: bool) -> Run {
        let mut rng = Rng::with_seed(seed);
        let mut sim = Sim::new();
        (sim.as_of_0_9, sim.narrates) = (rng.bool(), narrates);
        let truth =
            |number| Truth { session: format!("s{number}"), lists_on_bus: rng.bool(), ..Truth::default() };
        let truths: Vec<Truth> = (0..=seed % 3).map(truth).collect();
        let foreign = [1, 1, 10, 24][rng.usize(..4)];
        let mut run = Run { rng, sim, truths, foreign };
        for truth in &run.truths {
            run.sim.add_pi(start(&truth.session, "startup"));
        }
        run.write_foreign_tokens();
        run
    }

    /// Named like ours, to catch a sweep by prefix.
    fn write_foreign_tokens(&mut self) {
        for (pi, number) in
            (0..self.truths.len()).flat_map(|pi| (0..self.foreign).map(move |number| (pi, number)))
        {
            let tokens = json!({ format!("gentle_row_theirs{number}"): "theirs" });
            self.sim.ask_about(pi, "pane.report_metadata", json!({ "source": "other", "tokens": tokens }));
        }
    }

    fn spoil_requests(&mut self) {
        let (mut rng, percent) = (self.rng.fork(), [0, 5, 30][self.rng.usize(..3)]);
        self.sim.fate = Box::new(move |_| match (rng.u8(..100) < percent, rng.u8(..3)) {
            (false, _) => Fate::Arrives,
            (_, 0) => Fate::Lost,
            (_, 1) => Fate::Refused,
            _ => Fate::Late(Duration::from_millis(rng.u64(1..5000))),
        });
    }

    fn upset(&mut self, pi: usize) {
        let (what, cause) = UPSETS[usize::from(self.rng.u8(..UPSETS.len() as u8))];
        self.sim.narrate(|| format!("{what} at Pi {pi}"));
        cause(self, pi);
    }

    fn move_pane(&mut self, pi: usize) {
        let workspace = self.sim.herdr.add_workspace("elsewhere");
        self.sim.ask_about(pi, "pane.move", json!({ "destination": { "workspace_id": workspace } }));
    }

    fn stop_and_continue(&mut self, pi: usize) {
        self.sim.set_stopped(pi, true);
        self.pass(5000);
        self.sim.set_stopped(pi, false);
    }

    fn begin_new_session(&mut self, pi: usize) {
        let truth = &mut self.truths[pi];
        truth.start_over();
        (truth.session, truth.added) = (format!("{}x", truth.session), 0);
        self.sim.switch(pi, start(&truth.session, "new"));
    }

    fn restart_herdr(&mut self) {
        self.sim.hand_off();
        for (pi, truth) in self.truths.iter_mut().enumerate() {
            truth.start_over();
            self.sim.relaunch(pi, start(&truth.session, "startup"));
        }
        self.write_foreign_tokens();
    }

    fn hand_off(&mut self) {
        self.sim.hand_off();
        self.write_foreign_tokens();
    }

    /// Lets up to `most_ms` go by, and checks what must hold at all times.
    fn pass(&mut self, most_ms: u64) {
        let from = self.sim.sent.len();
        self.sim.pass_ms(self.rng.u64(..most_ms));
        for sent in &self.sim.sent[from..] {
            if let Sender::Pi(pi, ..) = sent.by {
                assert!(
                    !(self.truths[pi].is_open() && sent.params["tokens"]["gentle_done_v1"].is_string()),
                    "done while work is open"
                );
            }
        }
        for pi in 0..self.truths.len() {
            assert_eq!(
                self.sim.pane(pi).tokens().filter(|(_, value)| *value == "theirs").count(),
                self.foreign,
                "a foreign token went"
            );
        }
    }

    fn play(&mut self) {
        self.spoil_requests();
        let upset_percent = [0, 10, 30][self.rng.usize(..3)];
        for _ in 0..self.rng.usize(5..40) {
            let pi = self.rng.usize(..self.truths.len());
            if self.rng.u8(..100) < upset_percent {
                self.upset(pi);
            } else {
                self.truths[pi].act(&mut self.rng).into_iter().for_each(|fact| self.sim.tell(pi, fact));
            }
            let pace = [2, 300, 3000][self.rng.usize(..3)];
            self.pass(pace);
            if self.rng.bool() {
                self.sim.revive_producers();
            }
        }
    }

    fn heal_and_check(mut self) {
        self.sim.narrate(|| "the faults stop".to_owned());
        self.sim.fate = Box::new(|_| Fate::Arrives);
        self.sim.revive_producers();
        self.sim.revive_daemon();
        self.sim.pass_secs(BEAT_AND_POLL_SECS);
        for (pi, truth) in self.truths.iter().enumerate() {
            let pane = self.sim.pane(pi);
            assert_eq!(
                (row_of(pane.tokens()), pane.status().replace("done", "idle")),
                (truth.row(), truth.native().to_owned()),
                "Pi {pi}"
            );

            let phone = &self.sim.pis[pi].phone;
            let questions: Vec<&Message> =
                phone.iter().filter(|it| matches!(it, Message::Question { .. })).collect();
            assert!(
                questions.len() <= truth.questions && questions.windows(2).all(|pair| pair[0] != pair[1]),
                "{phone:?}"
            );
            assert!(
                phone.iter().filter(|it| matches!(it, Message::Finished { .. })).count() <= truth.finishes,
                "{phone:?}"
            );
        }
        assert_eq!(self.sim.interruptions_recorded, 0, "no Pi crashed");

        let life = |by| if let Sender::Daemon(life, _) = by { Some(life) } else { None };
        let lists: Vec<_> = self
            .sim
            .sent
            .iter()
            .filter(|it| it.method == "pane.list")
            .filter_map(|it| Some((life(it.by)?, it.at)))
            .collect();
        let too_close = |pair: &[(u32, gentle_status::time::Boot)]| {
            pair[0].0 == pair[1].0 && pair[1].1.since(pair[0].1).as_millis() < 250
        };
        assert!(!lists.windows(2).any(too_close), "a storm of frames");
        self.sim.sent.clear();
        let calls = self.sim.pass_secs(10).take_calls(true);
        assert!(calls.len() <= 6 + 3 * self.truths.len(), "a storm at rest: {calls:?}");
    }
}

#[test]
fn whatever_goes_wrong_the_row_is_right_one_beat_and_one_poll_after_it_stops() {
    let seeds = std::env::var("SIM_SEEDS").unwrap_or_else(|_| "0..400".to_owned());
    let (from, to) = seeds.split_once("..").expect("SIM_SEEDS is a range such as 0..400");
    let seeds = from.parse::<u64>().unwrap()..to.parse().unwrap();
    let narrates = seeds.end == seeds.start + 1;
    let failed: Vec<u64> =
        seeds.filter(|seed| catch_unwind(|| Run::through(*seed, narrates)).is_err()).collect();
    assert!(failed.is_empty(), "these seeds failed, and SIM_SEEDS=n..n+1 narrates one: {failed:?}");
}
