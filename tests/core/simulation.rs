//! Random sessions and random faults, with the row held to what is true.

mod checks;
mod truth;

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use gentle_status::time::Boot;
use rig::facts::start;
use rig::model::release::Release;
use serde_json::json;

use crate::seeds::for_each_seed;
use crate::sim::{Fate, Sim};
use crate::simulation::truth::{Source, Truth};

const BEAT_AND_POLL_SECS: u64 = 15 + 10;

/// How long the row may lag behind a line from the extension when nothing goes wrong.
const SETTLES_MS: u64 = 400;

/// The finish waits a second after the end of a delegate or a job, in case that wakes the principal.
const SETTLES_AFTER_BACKGROUND_MS: u64 = 1000 + SETTLES_MS;

/// Presence is read twice a second, and a task that it never listed is awaited for two.
const SETTLES_AFTER_PRESENCE_MS: u64 = 2000 + SETTLES_AFTER_BACKGROUND_MS;

const SETTLES_AFTER_START_MS: u64 = 1500;
const CHECK_EVERY_MS: u64 = 100;

/// What goes wrong, and how it is done to the Pi with a given number.
type Upset = (&'static str, fn(&mut Run, usize));

const UPSETS: &[Upset] = &[
    ("a killed producer", Run::kill_producer),
    ("a killed daemon", |run, _| run.sim.kill_daemon()),
    ("a new daemon", |run, _| run.sim.start_daemon()),
    ("a lost subscription", |run, _| run.sim.hang_up()),
    ("a move", Run::move_pane),
    ("a suspend", |run, _| run.suspend()),
    ("a clock step", |run, _| run.step_clock()),
    ("Ctrl+Z", Run::stop_and_continue),
    ("a new session", Run::begin_new_session),
    ("/reload", Run::reload),
    ("a restart", |run, _| run.restart_herdr()),
    ("a handoff", |run, _| run.hand_off()),
];

/// One Pi, and what the checks remember about it.
struct Watched {
    truth: Truth,
    /// From then on, the product has had time to catch up with the truth.
    settles_at: Boot,
    /// A producer that is killed prefers losing a message to repeating one.
    phone_may_miss: bool,
    /// The numbers of the questions and finishes that stood long enough that they must have rung.
    lasting_questions: BTreeSet<usize>,
    lasting_finishes: BTreeSet<usize>,
}

/// The run of one seed. `pis` is in the order of the simulator's own.
struct Run {
    rng: Rng,
    sim: Sim,
    pis: Vec<Watched>,
    foreign: usize,
    spoiled_percent: u8,
    upset_percent: u8,
    crashes: usize,
}

impl Run {
    fn new(seed: u64) -> Run {
        let mut rng = Rng::with_seed(seed);
        let mut sim = Sim::new();
        sim.herdr.release = if rng.bool() { Release::V0_9 } else { Release::V0_8 };
        sim.resends = rng.bool();
        sim.has_herdr_command = rng.bool();
        let foreign = [1, 1, 10, 24][rng.usize(..4)];
        let (spoiled_percent, upset_percent) = if seed.is_multiple_of(4) {
            (0, 0)
        } else {
            ([0, 5, 30][rng.usize(..3)], [0, 10, 30][rng.usize(..3)])
        };
        Run { rng, sim, pis: Vec::new(), foreign, spoiled_percent, upset_percent, crashes: 0 }
    }

    fn go_through(mut self) {
        for number in 0..self.rng.usize(1..=3) {
            self.add_pi(format!("s{number}"));
        }
        self.write_foreign_tokens();
        self.spoil_requests();
        self.play();
        self.heal_and_check();
    }

    /// A Pi's crash is no fault of the product's surroundings, so it happens in these runs too.
    fn is_fault_free(&self) -> bool {
        self.spoiled_percent == 0 && self.upset_percent == 0
    }

    fn add_pi(&mut self, session: String) {
        let source = [Source::Messages, Source::Bus, Source::Presence][self.rng.usize(..3)];
        self.sim.narrate(|| format!("{session} has its delegates from {source:?}"));
        let pi = self.sim.add_pi(start(&session, "startup"));
        self.pis.push(Watched {
            truth: Truth::new(session, source),
            settles_at: self.sim.now.boot,
            phone_may_miss: false,
            lasting_questions: BTreeSet::new(),
            lasting_finishes: BTreeSet::new(),
        });
        self.truth_changed(pi, SETTLES_AFTER_START_MS);
    }

    fn truth_changed(&mut self, pi: usize, settles_ms: u64) {
        let watched = &mut self.pis[pi];
        watched.settles_at = watched.settles_at.max(self.sim.now.boot + Duration::from_millis(settles_ms));
        self.sim.pis[pi].presence = watched.truth.presence();
        self.sim.pis[pi].lists = watched.truth.lists();
    }

    /// Named like ours, to catch a sweep by prefix.
    fn write_foreign_tokens(&mut self) {
        for (pi, number) in
            (0..self.pis.len()).flat_map(|pi| (0..self.foreign).map(move |number| (pi, number)))
        {
            let tokens = json!({ format!("gentle_row_theirs{number}"): "theirs" });
            self.sim.ask_about(pi, "pane.report_metadata", json!({ "source": "other", "tokens": tokens }));
        }
    }

    fn spoil_requests(&mut self) {
        let mut rng = self.rng.fork();
        let percent = self.spoiled_percent;
        self.sim.fate = Box::new(move |sent| {
            if rng.u8(..100) >= percent {
                return Fate::Arrives;
            }
            match rng.u8(..4) {
                0 => Fate::Lost,
                1 => Fate::Refused,
                // Native reports are the only requests that Herdr ignores in silence.
                2 if sent.method.starts_with("pane.report_agent") => Fate::Ignored,
                _ => Fate::Late(Duration::from_millis(rng.u64(1..5000))),
            }
        });
    }

    fn upset(&mut self, pi: usize) {
        let (what, cause) = UPSETS[usize::from(self.rng.u8(..UPSETS.len() as u8))];
        self.sim.narrate(|| format!("{what} at Pi {pi}"));
        cause(self, pi);
    }

    fn kill_producer(&mut self, pi: usize) {
        self.sim.kill_producer(pi);
        self.pis[pi].phone_may_miss = true;
    }

    fn move_pane(&mut self, pi: usize) {
        let workspace = self.sim.herdr.add_workspace("elsewhere");
        self.sim.ask_about(pi, "pane.move", json!({ "destination": { "workspace_id": workspace } }));
    }

    fn step_clock(&mut self) {
        self.sim.step_clock(self.rng.i64(-7_200_000..7_200_000));
    }

    /// Nothing catches up while the machine sleeps.
    fn suspend(&mut self) {
        let span = Duration::from_secs(self.rng.u64(1..90));
        self.sim.suspend(span);
        for watched in &mut self.pis {
            watched.settles_at = watched.settles_at + span;
        }
    }

    fn stop_and_continue(&mut self, pi: usize) {
        let stopped_ms = self.rng.u64(..5000);
        self.sim.set_stopped(pi, true);
        self.truth_changed(pi, stopped_ms + SETTLES_AFTER_PRESENCE_MS);
        self.pass(stopped_ms);
        self.sim.set_stopped(pi, false);
    }

    fn begin_new_session(&mut self, pi: usize) {
        self.pis[pi].truth.begin_new_session();
        self.sim.switch(pi, start(&self.pis[pi].truth.session, "new"));
        self.truth_changed(pi, SETTLES_AFTER_START_MS);
    }

    /// With no producer, the extension cannot hand on what it has yet to tell.
    fn reload(&mut self, pi: usize) {
        if self.sim.has_told_all(pi) && self.pis[pi].truth.reload() {
            self.sim.switch(pi, start(&self.pis[pi].truth.session, "reload"));
            self.pis[pi].phone_may_miss = true;
            self.truth_changed(pi, SETTLES_AFTER_START_MS);
        }
    }

    fn relaunch(&mut self, pi: usize) {
        self.pis[pi].truth.start_over(self.sim.has_told_all(pi));
        self.pis[pi].truth.lose_edits(self.sim.uncovered_edits(pi));
        self.sim.relaunch(pi, start(&self.pis[pi].truth.session, "startup"));
        self.truth_changed(pi, SETTLES_AFTER_START_MS);
    }

    fn restart_herdr(&mut self) {
        self.sim.hand_off();
        for pi in 0..self.pis.len() {
            self.relaunch(pi);
        }
        self.write_foreign_tokens();
    }

    fn hand_off(&mut self) {
        self.sim.hand_off();
        self.write_foreign_tokens();
    }

    /// Only with no fault is it certain what the daemon had seen, and so what it must record.
    fn crash_and_relaunch(&mut self, pi: usize) {
        self.pass(SETTLES_AFTER_PRESENCE_MS);
        let last_word = self.pis[pi].truth.word();
        let away_ms = self.rng.u64(1000..5000);
        self.crashes += 1;
        self.sim.crash(pi);
        self.truth_changed(pi, away_ms + SETTLES_MS);
        self.pass(away_ms);
        if self.is_fault_free() {
            self.check_the_record_of_a_crash(pi, &last_word);
        }
        self.relaunch(pi);
    }

    fn act(&mut self, pi: usize) {
        let truth = &mut self.pis[pi].truth;
        let delegates_before = truth.delegate_count();
        let had_job = truth.has_job();
        let facts = truth.act(&mut self.rng);
        let delegate_ended = truth.delegate_count() < delegates_before;
        let job_ended = had_job && !truth.has_job();
        let settles_ms = if delegate_ended && truth.source == Source::Presence {
            SETTLES_AFTER_PRESENCE_MS
        } else if delegate_ended || job_ended {
            SETTLES_AFTER_BACKGROUND_MS
        } else {
            SETTLES_MS
        };
        for fact in facts {
            self.sim.tell(pi, fact);
        }
        self.truth_changed(pi, settles_ms);
    }

    /// Lets time go by, and checks along the way.
    fn pass(&mut self, millis: u64) {
        let from = self.sim.sent.len();
        for _ in 0..millis / CHECK_EVERY_MS {
            self.sim.pass_ms(CHECK_EVERY_MS);
            self.check_the_settled();
        }
        self.sim.pass_ms(millis % CHECK_EVERY_MS);
        self.check_what_always_holds(from);
    }

    fn play(&mut self) {
        for _ in 0..self.rng.usize(5..40) {
            let pi = self.rng.usize(..self.pis.len());
            if self.rng.u8(..100) < self.upset_percent {
                self.upset(pi);
            } else if self.rng.u8(..100) < 3 {
                self.crash_and_relaunch(pi);
            } else {
                self.act(pi);
            }
            let most_ms = [2, 300, 3000][self.rng.usize(..3)];
            let pause_ms = self.rng.u64(..most_ms);
            self.pass(pause_ms);
            if self.rng.bool() {
                self.sim.revive_producers();
            }
        }
    }

    fn heal_and_check(&mut self) {
        self.sim.narrate(|| "the faults stop".to_owned());
        self.sim.fate = Box::new(|_| Fate::Arrives);
        self.sim.revive_producers();
        self.sim.revive_daemon();
        self.pass(BEAT_AND_POLL_SECS * 1000);
        for pi in 0..self.pis.len() {
            self.check_row(pi, "after the faults");
            self.check_that_the_phone_never_repeated(pi);
        }
        self.check_that_no_record_is_false();
        self.check_for_storms();
    }
}

#[test]
fn whatever_goes_wrong_the_row_is_right_one_beat_and_one_poll_after_it_stops() {
    // In that one, the clock is set back between a producer's start and its first report.
    for_each_seed(&[13585], |seed, narrates| {
        let mut run = Run::new(seed);
        run.sim.narrates = narrates;
        run.sim.narrate(|| format!("seed {seed}"));
        run.go_through();
    });
}
