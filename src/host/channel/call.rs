//! A command's end: one request and its replies.

use std::io;
use std::time::Duration;

use crate::channel::{Address, MAX_REPLY_BYTES, PI_RESPONDS_WITHIN, Refusal, Reply, Request};
use crate::host::herdr::Herdr;
use crate::sys::clock;
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::sys::socket::{Afterwards, Connection};
use crate::sys::socket_folder::SocketFolder;
use crate::time::{Boot, Due, earliest, take_due};
use crate::token::SessionHash;
use crate::wire::fact::PROTOCOL;
use crate::wire::json_line;

/// A producer that runs greets at once. One that does not has been stopped with its Pi.
const GREETS_WITHIN: Duration = Duration::from_secs(2);
/// A producer replies at once, and a Pi within milliseconds unless something blocks it.
const REPLIES_WITHIN: Duration = Duration::from_secs(5);

/// A call yields each reply after the greeting, and always ends in one that [`Reply::is_last`].
pub struct ChannelCall {
    connection: Result<Connection, Refusal>,
    session: SessionHash,
    request: Request,
    is_sent: bool,
    replies_within: Duration,
    reply_by: Option<Boot>,
    withdraw_at: Option<Boot>,
    /// Another line may be in the buffer already.
    has_more: bool,
}

impl ChannelCall {
    pub fn start(herdr: &Herdr, address: Address, request: Request) -> ChannelCall {
        let connect = || {
            let folder = SocketFolder::open(&herdr.channel_folder())?;
            let path = folder.path_of(&address.record.to_string());
            Connection::open(&path, Vec::new(), MAX_REPLY_BYTES, Afterwards::StayOpen)
        };
        let connection = connect().map_err(|error| match error.kind() {
            io::ErrorKind::ConnectionRefused => Refusal::Gone,
            io::ErrorKind::WouldBlock => Refusal::NoAnswer,
            _ => Refusal::NoChannel,
        });
        ChannelCall {
            connection,
            session: address.session,
            request,
            is_sent: false,
            replies_within: REPLIES_WITHIN,
            reply_by: Some(clock::boot() + GREETS_WITHIN),
            withdraw_at: None,
            has_more: false,
        }
    }

    /// For a caller that waits for a busy Pi until its own time is up, or else for the usual time.
    pub fn waiting_until(self, ends_at: Option<Boot>) -> ChannelCall {
        let left = ends_at.map_or(PI_RESPONDS_WITHIN, |at| at.since(clock::boot()));
        ChannelCall { replies_within: left.max(REPLIES_WITHIN), ..self }
    }

    /// A prompt that is still held at this time is taken back.
    pub fn withdraw_at(&mut self, at: Option<Boot>) {
        self.withdraw_at = at;
    }

    fn next_reply(&mut self, ready: &Ready, now: Boot) -> Result<Option<Reply>, Refusal> {
        let lost = match (self.is_sent, self.request.has_an_effect()) {
            (true, true) => Refusal::CutOff,
            _ => Refusal::Gone,
        };
        let connection = self.connection.as_mut().map_err(|why| *why)?;
        let is_open = connection.pump(ready).is_ok();
        let reply = connection.next_line().map(|line| line.ok().and_then(Reply::parse));
        self.has_more = reply.is_some();
        match reply {
            Some(Some(Reply::Hello { protocol, .. })) if protocol != PROTOCOL => Err(Refusal::NotUnderstood),
            Some(Some(Reply::Hello { session, .. })) if session == self.session && !self.is_sent => {
                // Half a line is no request.
                connection.push(&json_line(&self.request)).map_err(|_| Refusal::Gone)?;
                self.is_sent = true;
                self.reply_by = Some(now + self.replies_within);
                Ok(None)
            }
            Some(Some(Reply::Hello { .. })) => Err(Refusal::SessionEnded),
            Some(Some(reply)) => {
                self.reply_by = None;
                Ok(Some(reply))
            }
            Some(None) if lost == Refusal::CutOff => Err(lost),
            Some(None) => Err(Refusal::NotUnderstood),
            None if !is_open => Err(lost),
            None if take_due(&mut self.reply_by, now) => {
                Err(if lost == Refusal::CutOff { lost } else { Refusal::NoAnswer })
            }
            None if take_due(&mut self.withdraw_at, now) => {
                connection.stop_sending().map_err(|_| lost)?;
                self.reply_by = Some(now + REPLIES_WITHIN);
                Ok(None)
            }
            None => Ok(None),
        }
    }
}

/// Unlike other pending work, it may be advanced again until it has given its last reply.
impl Pollable for ChannelCall {
    type Output = Reply;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        match &self.connection {
            Ok(connection) if !self.has_more => connection.interest(interest),
            _ => interest.until(Some(Due::Now.deadline())),
        }
        interest.until(earliest([self.reply_by, self.withdraw_at]));
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<Reply> {
        self.next_reply(ready, now).unwrap_or_else(|why| Some(Reply::Refused { why }))
    }
}
