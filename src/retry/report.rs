//! What becomes of each agent in a retry.

use std::time::Duration;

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
