//! What a producer is told of the world around it.

use std::time::Duration;

use crate::stored::clock::ClockLead;
use crate::stored::preferences::Failures;
use crate::wire::fact::IdHash;
use crate::wire::herdr::PaneId;
use crate::wire::launch::Launch;

/// The times that a user can set with variables.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// How often the tokens of an active session are renewed.
    pub beat: Duration,
    /// How long a launch with no result holds the finish back.
    pub launch_hold: Duration,
    /// How long a finish that nobody looks at stays `done`.
    pub unseen_cap: Duration,
    /// How long a list of jobs stands if no other follows it.
    pub jobs_ttl: Duration,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            beat: Duration::from_secs(15),
            launch_hold: Duration::from_secs(5),
            unseen_cap: Duration::from_secs(900),
            jobs_ttl: Duration::from_secs(3600),
        }
    }
}

/// What stays the same for the life of a producer.
#[derive(Clone, Debug)]
pub struct Config {
    pub tuning: Tuning,
    /// `None` outside Herdr, where only the phone is served.
    pub pane: Option<PaneId>,
    /// The session id of our terminal, as `/proc` gives it.
    pub terminal_session: Option<u32>,
    /// Random; keeps one producer's ids apart from another's.
    pub salt: u64,
    /// Tells this start of the machine from others.
    pub boot: IdHash,
    /// As earlier producers have stored it.
    pub clock_lead: Option<ClockLead>,
    /// How our Pi was started. `None` if a bare `pi` would start the same.
    pub launch: Option<Launch>,
}

/// What the driver reads afresh before each poll.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    pub sidebar_on: bool,
    pub phone_on: bool,
    pub failures: Failures,
    /// The entry up to which the user has dismissed the record. It is needed only after a failure.
    pub dismissed_at: Option<u64>,
    /// Changes when Herdr's socket is made anew.
    pub server: u64,
    /// Changes when any pane has been moved, which gives it a new id.
    pub moves: u64,
}
