//! Which agents a retry is for, and what it reports of each.

use std::time::Duration;

use crate::agent::Agent;
use crate::inbox::Pending;
use crate::time::{Wall, Zone, age_text};
use crate::wire::cause::Cause;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub agent: String,
    pub result: RetryResult,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RetryResult {
    CarriesOn,
    /// The only result after which more is told of the agent.
    FailedForNow {
        cause: Option<Cause>,
        next_try_in: Duration,
    },
    FailedAgain {
        cause: Option<Cause>,
        retry_at: Option<Wall>,
        /// The next try would come after the time for trying.
        is_out_of_time: bool,
    },
    LeftAlone,
    Touched,
    NoResponse,
    NotReached(String),
}

impl RetryResult {
    /// The agent is still down, and nobody has seen to it.
    pub fn is_failure(&self) -> bool {
        !matches!(self, RetryResult::CarriesOn | RetryResult::FailedForNow { .. } | RetryResult::Touched)
    }
}

impl Report {
    pub fn line(&self, now: Wall, zone: Zone) -> String {
        let agent = &self.agent;
        let failed = |cause: &Option<Cause>| match cause {
            Some(cause) => format!("{agent} failed again: {cause}"),
            None => format!("{agent} failed again"),
        };
        match &self.result {
            RetryResult::CarriesOn => format!("{agent} carries on"),
            RetryResult::FailedForNow { cause, next_try_in } => {
                let pause =
                    age_text(*next_try_in).unwrap_or_else(|| format!("{:.0}s", next_try_in.as_secs_f64()));
                format!("{}; the next try is in {pause}", failed(cause))
            }
            RetryResult::FailedAgain { cause, retry_at, is_out_of_time } => {
                let until =
                    retry_at.map(|at| format!(", until {}", zone.clock_text(at, now))).unwrap_or_default();
                let gives_up =
                    if *is_out_of_time { "; the next try would come after --keep-trying ends" } else { "" };
                format!("{}{until}{gives_up}", failed(cause))
            }
            RetryResult::LeftAlone => format!("{agent} is left alone, since the outage goes on"),
            RetryResult::Touched => format!("{agent} is left to you, since you have been at it"),
            RetryResult::NoResponse => format!("{agent} has had no response from its provider"),
            RetryResult::NotReached(why) => format!("{agent} was not brought back: {why}"),
        }
    }
}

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
