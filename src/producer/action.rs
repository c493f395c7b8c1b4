//! What a producer asks its driver to do.

use crate::channel::{Address, Refusal, Reply};
use crate::stored::changes::ChangeLog;
use crate::stored::clock::ClockLead;
use crate::stored::detail::Detail;
use crate::stored::guest::GuestNote;
use crate::stored::record::RecordId;
use crate::token::SessionHash;
use crate::wire::herdr::{PaneId, Request};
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
