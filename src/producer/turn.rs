//! The principal's own run: whether it is working, and how it ended.

use serde::{Deserialize, Serialize};

/// Pi reads idle just before it sends the settle, so one reading proves nothing.
const IDLE_READINGS_FOR_A_LOST_SETTLE: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    Failed,
    Aborted,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    pub running: bool,
    /// A compaction outside a run keeps Pi busy too, and is no finish.
    pub compacting: bool,
    pub failed: bool,
    /// Whether Pi has ever said if it is busy.
    pub known: bool,
    /// A settle that came while Pi still said it was busy, and whether it was an abort.
    pub unconfirmed_settle: Option<bool>,
    /// Stands in for `agent_before_settle` on a Pi that does not send it.
    last_attempt_failed: bool,
    idle_readings: u8,
}

impl Turn {
    pub fn new(idle: Option<bool>) -> Turn {
        Turn { running: idle == Some(false), known: idle.is_some(), ..Turn::default() }
    }

    pub fn start(&mut self) {
        *self = Turn::new(Some(false));
    }

    /// An attempt that fails is no failure yet: Pi may retry it, or compact and go on.
    pub fn replied(&mut self, stop_reason: Option<&str>) {
        self.last_attempt_failed = stop_reason == Some("error");
        self.failed &= self.last_attempt_failed;
    }

    pub fn about_to_settle(&mut self, outcome: Option<&str>) {
        self.failed = outcome == Some("error");
        self.last_attempt_failed = false;
    }

    /// `None` for a settle that no run led up to.
    pub fn settle(&mut self, aborted: bool) -> Option<Ending> {
        (self.known, self.unconfirmed_settle) = (true, None);
        if !std::mem::take(&mut self.running) {
            return None;
        }
        self.failed = !aborted && (self.failed || self.last_attempt_failed);
        Some(match (aborted, self.failed) {
            (true, _) => Ending::Aborted,
            (_, true) => Ending::Failed,
            _ => Ending::Finished,
        })
    }

    /// Takes Pi's own word on whether it is idle, and says if the end of a run was missed.
    pub fn missed_its_end(&mut self, idle: Option<bool>) -> bool {
        let contradicted = idle == Some(true) && (self.running || self.compacting);
        self.idle_readings = if contradicted { self.idle_readings + 1 } else { 0 };
        let missed = self.idle_readings >= IDLE_READINGS_FOR_A_LOST_SETTLE;
        if missed {
            (self.running, self.compacting, self.idle_readings) = (false, false, 0);
        }
        missed
    }
}
