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
    /// A subscription's login could not be refreshed.
    Login,
    /// The session no longer fits the model's context.
    TooLong,
    /// The answer reached the output limit.
    CutOff,
    /// An extension aborted the run.
    Stopped,
}

impl Cause {
    /// Whether an answer that has begun shows it to be over. A lost line or an overload can also end one midway.
    pub fn comes_before_an_answer(self) -> bool {
        matches!(self, Cause::Status(400..500) | Cause::NoKey | Cause::Login)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Status(status) => return status.fmt(f),
            Self::Network => "network",
            Self::NoKey => "no key",
            Self::Login => "login",
            Self::TooLong => "too long",
            Self::CutOff => "cut off",
            Self::Stopped => "stopped",
        })
    }
}

impl TryFrom<String> for Cause {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Cause, &'static str> {
        let named = [Self::Network, Self::NoKey, Self::Login, Self::TooLong, Self::CutOff, Self::Stopped];
        let named = named.into_iter().find(|cause| cause.to_string() == text);
        named.or_else(|| text.parse().ok().map(Self::Status)).ok_or("not a cause")
    }
}

impl From<Cause> for String {
    fn from(cause: Cause) -> String {
        cause.to_string()
    }
}
