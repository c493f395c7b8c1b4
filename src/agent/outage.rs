//! Agents that have failed with the same provider and cause are one outage.

use crate::agent::{Agent, Need};
use crate::time::{Wall, Zone};

/// At least one agent, the one that failed first in front.
#[derive(Debug)]
pub struct Outage<'a> {
    pub agents: Vec<&'a Agent>,
}

impl Agent {
    /// An interruption shares its cause with nothing, and nor does what lies in the session itself. Failures of one
    /// provider with no known cause do.
    pub fn shares_cause_with(&self, other: &Agent) -> bool {
        let is_a_providers = match self.cause() {
            None => self.provider.is_some(),
            Some(cause) => cause.can_be_shared(),
        };
        let both_wait = self.waits_for() == Some(Need::Failure) && other.waits_for() == Some(Need::Failure);
        is_a_providers && both_wait && (self.cause(), self.provider) == (other.cause(), other.provider)
    }
}

/// Each of `agents` is in exactly one.
pub fn group<'a>(agents: impl IntoIterator<Item = &'a Agent>) -> Vec<Outage<'a>> {
    let mut outages: Vec<Outage<'a>> = Vec::new();
    for agent in agents {
        match outages
            .iter_mut()
            .find(|outage| outage.agents.first().is_some_and(|first| first.shares_cause_with(agent)))
        {
            Some(outage) => outage.agents.push(agent),
            None => outages.push(Outage { agents: vec![agent] }),
        }
    }
    outages
}

/// The outages that more than one agent waits in.
pub fn shared(agents: &[Agent]) -> Vec<Outage<'_>> {
    let mut outages = group(agents.iter().filter(|agent| agent.waits_for() == Some(Need::Failure)));
    outages.retain(|outage| outage.agents.len() > 1);
    outages
}

impl Outage<'_> {
    /// Such as `429, until 14:05`. Only a time that the provider has given is shown, and only until then.
    pub fn reason(&self, now: Wall, zone: Zone) -> String {
        let cause = self.agents.iter().find_map(|agent| agent.cause()).map(|cause| cause.to_string());
        let ends_at = self.agents.iter().filter_map(|agent| agent.retry_at).max().filter(|at| *at > now);
        let until = ends_at.map(|at| format!("until {}", zone.clock_text(at, now)));
        cause.into_iter().chain(until).collect::<Vec<_>>().join(", ")
    }

    /// Such as `6 failed: 429, until 14:05`.
    pub fn line(&self, now: Wall, zone: Zone) -> String {
        format!("{} {}", self.agents.len(), self.failed(now, zone))
    }

    /// Such as `failed: 429`, or only `failed`.
    pub fn failed(&self, now: Wall, zone: Zone) -> String {
        match self.reason(now, zone) {
            reason if reason.is_empty() => "failed".to_owned(),
            reason => format!("failed: {reason}"),
        }
    }
}
