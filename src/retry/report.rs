//! What becomes of each agent in a retry.

use std::fmt;
use std::time::Duration;

use crate::token::cell;
use crate::wire::cause::Cause;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub agent: String,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    CarriesOn,
    /// This is the only one after which more is told of the agent.
    FailedForNow {
        cause: Option<Cause>,
        next_try_in: Duration,
    },
    FailedAgain(Option<Cause>),
    LeftAlone,
    Touched,
    NoResponse,
    NotReached(String),
}

impl Fate {
    /// The agent is still down, and nobody has seen to it.
    pub fn is_failure(&self) -> bool {
        !matches!(self, Fate::CarriesOn | Fate::FailedForNow { .. } | Fate::Touched)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let agent = &self.agent;
        let failed = |cause: &Option<Cause>| match cause {
            Some(cause) => format!("{agent} failed again: {cause}"),
            None => format!("{agent} failed again"),
        };
        match &self.fate {
            Fate::CarriesOn => write!(f, "{agent} carries on"),
            Fate::FailedForNow { cause, next_try_in } => {
                let pause =
                    cell::age(*next_try_in).unwrap_or_else(|| format!("{:.0}s", next_try_in.as_secs_f64()));
                write!(f, "{}; the next try is in {pause}", failed(cause))
            }
            Fate::FailedAgain(cause) => f.write_str(&failed(cause)),
            Fate::LeftAlone => write!(f, "{agent} is left alone, since the outage goes on"),
            Fate::Touched => write!(f, "{agent} is left to you, since you have been at it"),
            Fate::NoResponse => write!(f, "{agent} has had no response from its provider"),
            Fate::NotReached(why) => write!(f, "{agent} was not brought back: {why}"),
        }
    }
}
