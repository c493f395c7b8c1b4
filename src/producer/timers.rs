//! The producer's own timers. The session and the publisher keep theirs.

use std::time::Duration;

use crate::time::{Boot, earliest};
use crate::token::TokensToWrite;

/// With only a finish or totals to keep alive, beats need just stay inside a token's lifetime.
const QUIET_BEAT: Duration = Duration::from_secs(45);

/// In each beat. With fewer, a word could find the beats of too many agents before it.
const SHARED_MOMENTS: u32 = 3;

/// How soon a handoff, a move, a clock step or a flipped switch is noticed.
const GLANCE_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub enum Timer {
    /// Renew the tokens, and check that Herdr and the daemon are still there.
    Beat,
    /// Wake up to notice a handoff, a move, a clock step or a flipped switch.
    Glance,
    /// Read Gentle Shell's presence files.
    Presence,
    /// Leave a checkpoint with the extension.
    Checkpoint,
}

#[derive(Debug, Default)]
pub struct Timers([Option<Boot>; 4]);

impl Timers {
    pub fn set(&mut self, timer: Timer, at: Boot) {
        self.0[timer as usize] = Some(at);
    }

    /// Never puts a running timer off, or a busy session would keep it from ever firing.
    pub fn set_within(&mut self, timer: Timer, now: Boot, span: Duration) {
        self.0[timer as usize] = earliest([self.0[timer as usize], Some(now + span)]);
    }

    /// An idle session with no finish and no totals does not beat. It still glances, which asks nothing of
    /// Herdr, since its record is found by a place that must stay true.
    pub fn pace_in_herdr(&mut self, now: Boot, beat: Duration, status: &TokensToWrite) {
        if status.is_active() {
            self.set_within(Timer::Beat, now, until_shared_beat(now, beat));
        } else if status.done.is_some() || status.changes.is_some() {
            self.set_within(Timer::Beat, now, until_shared_beat(now, QUIET_BEAT.min(beat * 3)));
        } else {
            self.stop(Timer::Beat);
        }
        self.set(Timer::Glance, now + GLANCE_EVERY);
    }

    /// There are no tokens to keep, so beats only serve to ask Pi how its work stands.
    pub fn pace_outside_herdr(&mut self, now: Boot, beat: Duration, status: &TokensToWrite) {
        if status.is_active() {
            self.set_within(Timer::Beat, now, beat);
        } else {
            self.stop(Timer::Beat);
        }
    }

    fn stop(&mut self, timer: Timer) {
        self.0[timer as usize] = None;
    }

    /// Stops the timer if it is due, and says whether it was.
    pub fn take_due(&mut self, timer: Timer, now: Boot) -> bool {
        crate::time::take_due(&mut self.0[timer as usize], now)
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest(self.0)
    }
}

/// Herdr draws once for all writes that come together, and drawing is most of what a write costs it. So
/// all producers of a machine beat on the same few moments of its clock.
fn until_shared_beat(now: Boot, beat: Duration) -> Duration {
    let step = (beat / SHARED_MOMENTS).as_micros().max(1) as u64;
    beat - Duration::from_micros((now + beat).0 % step)
}
