//! When to subscribe again, and which events are history.

use std::time::Duration;

use crate::time::{Backoff, Boot, Due};

const PAUSES: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));

/// A server that accepts and then drops the stream must not reset the backoff.
const HEALTHY_AFTER: Duration = Duration::from_secs(5);

/// Herdr 0.8.2 replays up to 512 old events to a new subscriber, one every 100 ms. The first pause
/// this long is the end of them.
const REPLAY_PAUSE: Duration = Duration::from_millis(300);
const LONGEST_REPLAY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
enum Phase {
    Down { until: Due },
    Connecting,
    Up { since: Boot, replay_ends: Boot },
}

/// The state of a subscription to Herdr's events. One that is lost is always tried again.
#[derive(Debug)]
pub struct Subscription {
    phase: Phase,
    pauses: Backoff,
}

impl Default for Subscription {
    fn default() -> Subscription {
        Subscription { phase: Phase::Down { until: Due::Now }, pauses: PAUSES }
    }
}

impl Subscription {
    /// Says whether to connect now.
    pub fn poll(&mut self, now: Boot) -> bool {
        let due = self.deadline().is_some_and(|at| at <= now);
        if due {
            self.phase = Phase::Connecting;
        }
        due
    }

    pub fn deadline(&self) -> Option<Boot> {
        match self.phase {
            Phase::Down { until } => Some(until.deadline()),
            _ => None,
        }
    }

    pub fn is_up(&self) -> bool {
        matches!(self.phase, Phase::Up { .. })
    }

    pub fn started(&mut self, now: Boot) {
        self.phase = Phase::Up { since: now, replay_ends: now + REPLAY_PAUSE };
    }

    pub fn lost(&mut self, now: Boot) {
        if matches!(self.phase, Phase::Up { since, .. } if now.since(since) >= HEALTHY_AFTER) {
            self.pauses.reset();
        }
        self.phase = Phase::Down { until: Due::At(now + self.pauses.next_pause()) };
    }

    /// Herdr answers again, so there is no reason to sit the wait out.
    pub fn server_is_back(&mut self, now: Boot) {
        if let Phase::Down { until } = &mut self.phase {
            *until = Due::At(now);
        }
    }

    /// Call this for an event that has no revision to date it by. If the event seems to be replayed,
    /// it returns the time at which the replay should be over.
    pub fn replaying_until(&mut self, now: Boot) -> Option<Boot> {
        match &mut self.phase {
            Phase::Up { since, replay_ends } if now < *replay_ends && now.since(*since) < LONGEST_REPLAY => {
                *replay_ends = now + REPLAY_PAUSE;
                Some(*replay_ends)
            }
            _ => None,
        }
    }
}
