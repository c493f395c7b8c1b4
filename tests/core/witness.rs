//! Random days with a few Pis. The inbox, `log` and `wait` are held to what a user who saw everything
//! would know. The only exceptions are that nobody sees the focus while the daemon is down, and that
//! only the tokens speak while the disk is full.

mod known;
mod steps;

use fastrand::Rng;
use gentle_status::agent::Need;
use rig::facts::start;
use rig::model::release::Release;

use crate::seeds::for_each_seed;
use crate::sim::Sim;
use crate::witness::known::{Known, Left};

/// A producer notices a new server, a move or a new clock within two seconds.
const CATCHES_UP_MS: u64 = 3000;

/// The day of one seed. `pis` is in the order of the simulator's own.
struct Day {
    rng: Rng,
    sim: Sim,
    pis: Vec<Known>,
    is_daemon_up: bool,
}

impl Day {
    fn new(seed: u64, narrates: bool) -> Day {
        let mut rng = Rng::with_seed(seed);
        let mut sim = Sim::new();
        sim.narrates = narrates;
        sim.herdr.release = if rng.bool() { Release::V0_9 } else { Release::V0_8 };
        if rng.bool() {
            sim.leave_old_records();
        }
        let sessions: &[&str] = [&["a"][..], &["a", "b"], &["a", "a"]][rng.usize(..3)];
        for session in sessions {
            sim.add_pi(start(session, "startup"));
            sim.pass_ms(CATCHES_UP_MS);
        }
        Day {
            rng,
            sim,
            pis: sessions.iter().map(|session| Known::new(session)).collect(),
            is_daemon_up: true,
        }
    }

    fn go_through(mut self) {
        for _ in 0..self.rng.usize(10..40) {
            self.take_a_step();
            // Tokens lapse after a minute, and that of a finish after a quarter of an hour.
            let pause_ms = [400, 400, 400, 3000, 70_000][self.rng.usize(..5)];
            let pause_ms = if self.rng.u8(..100) == 0 { 1_000_000 } else { pause_ms };
            self.sim.pass_ms(pause_ms);
            for pi in 0..self.pis.len() {
                self.check_inbox(pi);
                self.check_log(pi);
            }
        }
    }

    fn check_inbox(&mut self, pi: usize) {
        let agent = self.sim.agent(pi);
        let known = &self.pis[pi];
        assert_eq!(agent.need(), known.need(), "a wrong need at Pi {pi}, for {known:?}");
        if known.need() != Some(Need::Failure) {
            return;
        }
        let cause = agent.cause().map(|cause| cause.to_string());
        let shown = if agent.is_interrupted() { Left::Interruption } else { Left::Failure(cause) };
        assert_eq!(Some(shown), known.left, "a wrong failure at Pi {pi}");
    }

    fn check_log(&mut self, pi: usize) {
        assert_eq!(self.sim.log_of(pi), self.pis[pi].log, "a wrong log at Pi {pi}");
    }

    /// With no record, a question and a failure must still show, and nothing may show beside work.
    fn check_by_tokens(&mut self, pi: usize) {
        let known = &self.pis[pi];
        if known.is_running || known.is_asking || known.need() == Some(Need::Failure) {
            assert_eq!(self.sim.agent(pi).need(), known.need(), "a wrong need on a full disk at Pi {pi}");
        }
    }
}

#[test]
fn the_inbox_the_log_and_a_wait_tell_what_a_user_who_saw_everything_would_know() {
    for_each_seed(&[], |seed, narrates| Day::new(seed, narrates).go_through());
}
