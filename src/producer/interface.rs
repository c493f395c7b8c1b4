//! What a producer is told of the world around it, and what it asks its driver to do.

use std::time::Duration;

use crate::channel::{Address, Refusal, Reply};
use crate::stored::changes::ChangeLog;
use crate::stored::clock::ClockLead;
use crate::stored::detail::Detail;
use crate::stored::guest::GuestNote;
use crate::stored::preferences::Failures;
use crate::stored::record::RecordId;
use crate::token::SessionHash;
use crate::wire::fact::IdHash;
use crate::wire::herdr::{PaneId, Request};
use crate::wire::launch::Launch;
use crate::wire::moshi::{Message, Subject};
use crate::wire::to_extension::ToExtension;

/// Each lane has at most one request in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    PaneFinder,
    Tokens,
    Native,
    Clear,
}

/// One connection to the channel. The extension knows its request by the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caller(pub u64);

#[derive(Clone, Debug, PartialEq)]
pub enum RecordWrite {
    Append(Vec<u8>),
    Replace(SessionHash, RecordId, Vec<u8>),
    /// Give the lock up, so that the next producer can take the record.
    Release,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Answer with `Producer::handle_reply`.
    Herdr(Lane, Request),
    /// Ask the daemon to read this pane.
    Refresh(PaneId),
    /// Start the daemon again if it was killed. A guest may be in a sandbox, so it asks Herdr to.
    CheckDaemon {
        through_herdr: bool,
    },
    /// Answer with `Producer::handle_session_ended`.
    AskIfEnded(SessionHash),
    /// Keep this session's note as a guest, or with `None` remove it.
    KeepNote(SessionHash, Option<GuestNote>),
    StoreChangeLog(SessionHash, ChangeLog),
    /// Store it, if it replaces the stored one.
    RaiseClockLead(ClockLead),
    /// With `None`, remove the file.
    StoreDetail(RecordId, Option<Box<Detail>>),
    /// If it fails, call `Producer::handle_record_failed`.
    Record(RecordWrite),
    Tell(ToExtension),
    /// Listen there. With `None`, stop listening. Either way, hang up on those who have only been greeted.
    Listen(Option<Address>),
    /// Hang up after the last reply.
    Reply(Caller, Reply),
    /// Answer with `Producer::handle_presence`.
    ReadPresence {
        session_id: String,
    },
    /// Send only once every earlier `Tell` has been written, then call `Producer::handle_phone_sent`.
    Phone(Message, Subject),
    Log(String),
    /// For the log under `GENTLE_HERDR_DEBUG`.
    Debug(&'static str),
    Exit,
}

impl Action {
    pub fn refusal(caller: Caller, why: Refusal) -> Action {
        Action::Reply(caller, Reply::Refused { why })
    }
}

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
