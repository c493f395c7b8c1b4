//! The line that `summary` prints for a status bar.

use crate::attention::agent::Agent;
use crate::inbox::Need;

/// Such as `1 ask · 2 failed · 3 done`, or `None` if no agent needs the user.
pub fn line(agents: &[Agent]) -> Option<String> {
    let mut parts = Vec::new();
    for (need, word) in [(Need::Question, "ask"), (Need::Failure, "failed"), (Need::Finish, "done")] {
        let count = agents.iter().filter(|agent| agent.need() == Some(need)).count();
        if count > 0 {
            parts.push(format!("{count} {word}"));
        }
    }
    if parts.is_empty() { None } else { Some(parts.join(" · ")) }
}
