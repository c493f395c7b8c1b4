//! All that can happen in a day. Each step tells the product what its hosts would, and the user what is so.

use gentle_status::agent::Need;
use gentle_status::wait::WaitOptions;
use rig::facts::*;
use serde_json::{Value, json};

use crate::waiter::Waiter;
use crate::witness::known::Left;
use crate::witness::{CATCHES_UP_MS, Day};

type Step = (&'static str, fn(&mut Day, usize));

const STEPS: &[Step] = &[
    ("work", Day::work),
    ("work", Day::work),
    ("work", Day::work),
    ("work", Day::work),
    ("a script", Day::prompt_and_wait),
    ("a script", Day::prompt_and_wait),
    ("a key", Day::press_a_key),
    ("the focus", Day::move_the_focus),
    ("a dismissal", Day::dismiss),
    ("unread", Day::mark_unread),
    ("/reload", Day::reload),
    ("/compact", Day::compact),
    ("a quick restart of Pi", Day::restart_pi_at_once),
    ("a crash", Day::crash),
    ("a restart of Herdr", |day, _| day.restart_herdr()),
    ("a killed producer", Day::replace_the_producer),
    ("the daemon", |day, _| day.switch_the_daemon()),
    ("a full disk", Day::fill_the_disk),
    ("a clock step", |day, _| day.step_the_clock()),
    ("a move", Day::move_the_pane),
    ("a handoff", |day, _| day.hand_off()),
];

/// An abort that no key explains is believed once nothing has followed it for a second.
const ENDS_WITHIN_MS: u64 = 1500;

/// A producer tries again to write its record at least this often.
const RETRIES_WITHIN_MS: u64 = 31_000;

impl Day {
    pub(super) fn take_a_step(&mut self) {
        let pi = self.rng.usize(..self.pis.len());
        let (what, step) = STEPS[self.rng.usize(..STEPS.len())];
        self.sim.narrate(|| format!("{what} at Pi {pi}"));
        step(self, pi);
    }

    fn tell(&mut self, pi: usize, facts: impl IntoIterator<Item = Value>) {
        for fact in facts {
            self.sim.tell(pi, fact);
        }
    }

    fn work(&mut self, pi: usize) {
        let known = &self.pis[pi];
        match (known.is_asking, known.is_running, self.rng.u8(..6)) {
            (true, ..) => self.answer(pi),
            (_, true, 0) => {
                self.tell(pi, [agents_dialog()]);
                self.pis[pi].ask();
            }
            (_, false, 0) => {
                self.tell(pi, [asking(true)]);
                self.pis[pi].ask();
            }
            (_, true, 1) => self.tell(pi, [failed_with(503), turn()]),
            (_, true, _) => self.end_the_run(pi),
            (_, false, 1) => {
                self.tell(pi, woken());
                self.pis[pi].begin();
            }
            (_, false, 2) => self.refuse_a_prompt(pi),
            (_, false, _) => {
                self.tell(pi, entered());
                self.tell(pi, prompt_taken());
                self.pis[pi].begin();
            }
        }
    }

    fn answer(&mut self, pi: usize) {
        self.tell(pi, [key(), bare("dialog_close"), asking(false)]);
        self.pis[pi].look();
        self.pis[pi].answer();
    }

    fn refuse_a_prompt(&mut self, pi: usize) {
        self.tell(pi, entered());
        self.tell(pi, [bare("prompt_refused")]);
        self.pis[pi].begin();
        self.pis[pi].end(Some(Left::Failure(Some("no key".to_owned()))));
    }

    fn end_the_run(&mut self, pi: usize) {
        let failure = |cause: &str| Some(Left::Failure(Some(cause.to_owned())));
        let (facts, left) = match self.rng.u8(..8) {
            0 => (vec![failed_with(401), settle()], failure("401")),
            1 => (vec![failed_with(429), settle()], failure("429")),
            2 => (vec![connection_lost(), settle()], failure("network")),
            3 => (escaped(), None),
            4 => (aborted_with_no_key(), failure("stopped")),
            _ => (vec![reply("stop"), settle()], Some(Left::Finish)),
        };
        self.tell(pi, facts);
        if left == failure("stopped") {
            self.sim.pass_ms(ENDS_WITHIN_MS);
        }
        self.pis[pi].end(left);
    }

    /// Herdr pastes, returns, and presses Enter 300 ms later. The run before may end in between.
    fn prompt_and_wait(&mut self, pi: usize) {
        if self.pis[pi].is_asking {
            return self.answer(pi);
        }
        let seen_after_ms = self.rng.u64(..200);
        let mut waiter = Waiter::start(&mut self.sim, pi, WaitOptions::default());
        waiter.pass_ms(&mut self.sim, seen_after_ms);
        self.tell(pi, pasted());
        waiter.pass_ms(&mut self.sim, 50);
        if self.pis[pi].is_running && self.rng.bool() {
            self.tell(pi, [reply("stop"), settle()]);
            self.pis[pi].end(Some(Left::Finish));
        }
        waiter.pass_ms(&mut self.sim, 250 - seen_after_ms);
        self.tell(pi, entered());
        if self.pis[pi].is_running {
            self.tell(pi, [bare("user_message")]);
        } else {
            waiter.pass_ms(&mut self.sim, [0, 0, 3000][self.rng.usize(..3)]);
            self.tell(pi, prompt_taken());
            self.pis[pi].begin();
        }
        waiter.pass_ms(&mut self.sim, [0, 0, 20, 2000][self.rng.usize(..4)]);
        if self.rng.u8(..8) == 0 {
            self.restart_pi_at_once(pi);
        } else {
            self.end_the_run(pi);
        }
        waiter.pass_ms(&mut self.sim, ENDS_WITHIN_MS);
        assert_eq!(waiter.word(), Some(self.pis[pi].outcome()), "a wrong wait at Pi {pi}");
    }

    fn press_a_key(&mut self, pi: usize) {
        self.tell(pi, [key()]);
        self.pis[pi].look();
    }

    fn move_the_focus(&mut self, pi: usize) {
        let stays = self.rng.bool();
        self.sim.focus_shell().pass_ms(1000);
        self.sim.ask_about(pi, "pane.focus", json!({}));
        self.sim.pass_ms(if stays { 6000 } else { 3000 });
        if !stays {
            self.sim.focus_shell();
        } else if self.is_daemon_up && !self.pis[pi].is_asking {
            self.pis[pi].look();
        }
    }

    fn dismiss(&mut self, pi: usize) {
        let can_be_dismissed = matches!(self.pis[pi].need(), Some(Need::Failure | Need::Finish));
        assert_eq!(self.sim.dismiss(pi).is_ok(), can_be_dismissed, "a wrong dismissal at Pi {pi}");
        self.pis[pi].is_read |= can_be_dismissed;
    }

    fn mark_unread(&mut self, pi: usize) {
        let known = &mut self.pis[pi];
        let is_at_rest = !known.is_running && !known.is_asking;
        assert_eq!(self.sim.mark_unread(pi).is_ok(), is_at_rest, "a wrong `unread` at Pi {pi}");
        if is_at_rest {
            known.left.get_or_insert(Left::Finish);
            known.is_read = false;
        }
    }

    /// Pi refuses it during a run.
    fn reload(&mut self, pi: usize) {
        if !self.pis[pi].is_running && !self.pis[pi].is_asking {
            self.press_a_key(pi);
            self.sim.switch(pi, start(&self.pis[pi].session, "reload"));
        }
    }

    fn compact(&mut self, pi: usize) {
        if !self.pis[pi].is_running && !self.pis[pi].is_asking {
            self.tell(pi, [json!({ "type": "compact_start", "reason": "manual" })]);
            self.sim.pass_ms(2000);
            self.tell(pi, [bare("compact_end")]);
        }
    }

    /// The producer is killed along with its Pi, or else sees its input end.
    fn kill_pi(&mut self, pi: usize) {
        self.sim.pass_ms(1);
        if self.rng.bool() {
            self.sim.end_input(pi);
        }
        self.sim.kill_producer(pi);
        self.pis[pi].lose_its_pi();
    }

    /// As in `pi; pi -c`, where Herdr never sees the pane without a Pi.
    fn restart_pi_at_once(&mut self, pi: usize) {
        self.kill_pi(pi);
        self.sim.relaunch_unseen(pi, start(&self.pis[pi].session, "startup"));
    }

    fn crash(&mut self, pi: usize) {
        self.kill_pi(pi);
        self.sim.crash(pi);
        self.sim.pass_ms([1000, 70_000][self.rng.usize(..2)]);
        self.check_inbox(pi);
        self.check_log(pi);
        self.sim.relaunch(pi, start(&self.pis[pi].session, "startup"));
    }

    /// Pi takes a hang-up for a quit, and aborts its run first, if it is given the time.
    fn restart_herdr(&mut self) {
        for pi in 0..self.pis.len() {
            if self.rng.bool() {
                self.tell(pi, hung_up(self.pis[pi].is_running));
            }
            self.kill_pi(pi);
        }
        self.sim.kill_daemon();
        self.sim.hand_off();
        if self.is_daemon_up {
            self.sim.start_daemon();
        }
        let mut order: Vec<usize> = (0..self.pis.len()).collect();
        self.rng.shuffle(&mut order);
        for pi in order {
            self.sim.pass_ms([0, 2000][self.rng.usize(..2)]);
            self.sim.relaunch(pi, start(&self.pis[pi].session, "startup"));
        }
        self.sim.pass_ms(CATCHES_UP_MS);
    }

    /// Its replacement is handed the facts that no checkpoint covers, some of them for a second time.
    fn replace_the_producer(&mut self, pi: usize) {
        self.work(pi);
        self.sim.pass_ms(self.rng.u64(..2));
        self.sim.kill_producer(pi);
        self.sim.pass_ms(100);
        self.sim.revive_producers();
    }

    fn switch_the_daemon(&mut self) {
        self.is_daemon_up = !self.is_daemon_up;
        if self.is_daemon_up { self.sim.start_daemon() } else { self.sim.kill_daemon() }
    }

    fn fill_the_disk(&mut self, pi: usize) {
        self.sim.is_disk_full = true;
        for _ in 0..self.rng.usize(1..5) {
            let runs_before = self.pis[pi].log.len();
            let was_idle_question = self.pis[pi].is_asking && !self.pis[pi].is_running;
            self.work(pi);
            self.sim.pass_ms(400);
            // What lay under a question between runs is known only to the record.
            if self.pis[pi].log.len() > runs_before && !was_idle_question {
                self.check_by_tokens(pi);
            }
        }
        self.sim.is_disk_full = false;
        self.sim.pass_ms(RETRIES_WITHIN_MS);
    }

    fn step_the_clock(&mut self) {
        self.sim.step_clock(self.rng.i64(-7_200_000..7_200_000));
    }

    fn move_the_pane(&mut self, pi: usize) {
        let workspace = self.sim.herdr.add_workspace("elsewhere");
        self.sim.ask_about(pi, "pane.move", json!({ "destination": { "workspace_id": workspace } }));
        self.sim.pass_ms(CATCHES_UP_MS);
    }

    fn hand_off(&mut self) {
        self.sim.hand_off();
        self.sim.pass_ms(CATCHES_UP_MS);
    }
}
