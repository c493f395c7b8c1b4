//! Whether a watcher has anything new to hear.

use crate::attention::agent::Agent;
use crate::listing::json::AgentsJson;
use crate::time::Wall;

/// Remembers what a watcher was last told. A growing age is no change, but going quiet is one.
#[derive(Debug, Default)]
pub struct Told {
    timeless: Option<serde_json::Value>,
    quiet: Vec<bool>,
}

impl Told {
    /// Remembers `agents`, and says whether they differ from the last. The first always do.
    pub fn update(&mut self, agents: &[&Agent], now: Wall) -> bool {
        let timeless = serde_json::to_value(AgentsJson::new(agents, now).without_ages()).ok();
        let quiet: Vec<bool> = agents.iter().map(|agent| agent.is_quiet()).collect();
        let has_changed = timeless != self.timeless || quiet != self.quiet;
        *self = Told { timeless, quiet };
        has_changed
    }
}
