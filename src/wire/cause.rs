//! Why a run failed. It is a code, because the text of an error can quote the session.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Cause {
    /// The provider answered with this HTTP status.
    Status(u16),
    Network,
    NoKey,
    /// The answer reached the output limit.
    CutOff,
    /// An extension aborted the run.
    Stopped,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Status(status) => return status.fmt(f),
            Self::Network => "network",
            Self::NoKey => "no key",
            Self::CutOff => "cut off",
            Self::Stopped => "stopped",
        })
    }
}

impl TryFrom<String> for Cause {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Cause, &'static str> {
        let named = [Self::Network, Self::NoKey, Self::CutOff, Self::Stopped];
        let named = named.into_iter().find(|cause| cause.to_string() == text);
        named.or_else(|| text.parse().ok().map(Self::Status)).ok_or("not a cause")
    }
}

impl From<Cause> for String {
    fn from(cause: Cause) -> String {
        cause.to_string()
    }
}
