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

    /// Whether other agents of the same provider can have it too, and so make an outage.
    pub fn can_be_shared(self) -> bool {
        !matches!(self, Cause::Stopped | Cause::TooLong)
    }

    /// Whether a try that fails with it shows that the provider is still out.
    pub fn tells_of_the_provider(self) -> bool {
        self.can_be_shared() && self != Cause::CutOff
    }

    /// Trying again and again would not help, or would undo what someone has decided.
    pub fn is_hopeless(self) -> bool {
        self == Cause::Login || self.why_skipped().is_some()
    }

    /// Why `retry --all` passes an agent over that has failed with it.
    pub fn why_skipped(self) -> Option<&'static str> {
        match self {
            Cause::Stopped => Some("an extension stopped it"),
            Cause::NoKey => Some("it has no key"),
            Cause::TooLong => Some("its session is too long for the model"),
            Cause::Status(_) | Cause::Network | Cause::Login | Cause::CutOff => None,
        }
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
