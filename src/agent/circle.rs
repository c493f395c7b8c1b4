//! Waits that could never end, because each agent in them waits for the next to finish.

use crate::stored::record::RecordId;

/// One agent runs a command that waits for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitsFor {
    pub waiter: RecordId,
    pub target: RecordId,
}

impl WaitsFor {
    pub fn closes_a_circle(self, others: &[WaitsFor]) -> bool {
        let mut awaited = vec![self.target];
        let mut followed = 0;
        while let Some(&agent) = awaited.get(followed) {
            followed += 1;
            for other in others.iter().filter(|other| other.waiter == agent) {
                if !awaited.contains(&other.target) {
                    awaited.push(other.target);
                }
            }
        }
        awaited.contains(&self.waiter)
    }
}
