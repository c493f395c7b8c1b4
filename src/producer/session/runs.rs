//! The ids of runs. One id lasts from a prompt through its wake-ups, its delegates and its jobs.

use serde::{Deserialize, Serialize};

use crate::stored::record::{RunId, RunOutcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    /// `None` while it is open.
    pub outcome: Option<RunOutcome>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Runs {
    seed: u64,
    latest: Option<Run>,
}

impl Runs {
    pub fn new(seed: u64) -> Runs {
        Runs { seed, latest: None }
    }

    pub fn latest(&self) -> Option<Run> {
        self.latest
    }

    pub fn open_id(&self) -> Option<RunId> {
        self.latest.filter(|run| run.outcome.is_none()).map(|run| run.id)
    }

    pub fn carry_on(&mut self, id: RunId) {
        self.latest = Some(Run { id, outcome: None });
    }

    /// The id is derived rather than drawn, so that replaying facts after a restart gives the same one.
    pub fn begin_unless_open(&mut self) {
        if self.open_id().is_none() {
            self.seed =
                self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            self.carry_on(RunId(self.seed));
        }
    }

    pub fn end_if_open(&mut self, outcome: RunOutcome) {
        if let Some(run) = &mut self.latest {
            run.outcome.get_or_insert(outcome);
        }
    }
}
