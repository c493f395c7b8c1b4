//! Which agents a retry is for.

use crate::agent::Agent;
use crate::inbox::Pending;
use crate::wire::cause::Cause;

/// An agent that `--all` passes over, and why.
pub struct Skipped<'a> {
    pub agent: &'a Agent,
    pub why: &'static str,
}

/// Why an agent cannot be retried even when it is named.
pub fn why_not(agent: &Agent) -> Option<&'static str> {
    if agent.asks() {
        Some("it has a question open")
    } else if agent.was_cut_short() {
        None
    } else {
        Some("its last run neither failed nor was interrupted")
    }
}

pub fn choose_all(agents: &[Agent], takes_interruptions: bool) -> (Vec<&Agent>, Vec<Skipped<'_>>) {
    let mut chosen = Vec::new();
    let mut skipped = Vec::new();
    for agent in agents.iter().filter(|agent| agent.was_cut_short()) {
        let why = match agent.pending() {
            _ if agent.is_dismissed() => Some("it was dismissed"),
            _ if agent.snoozed_until().is_some() => Some("it is snoozed"),
            Some(Pending::Interruption) if !takes_interruptions => {
                Some("it was interrupted; --interrupted takes those")
            }
            _ => agent.cause().and_then(Cause::why_skipped).or_else(|| why_not(agent)),
        };
        match why {
            Some(why) => skipped.push(Skipped { agent, why }),
            None => chosen.push(agent),
        }
    }
    (chosen, skipped)
}
