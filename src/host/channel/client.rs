//! A command's end of a channel: one request and its replies, and blocking forms of the usual requests.

use std::io;
use std::time::Duration;

use crate::agent::Agent;
use crate::channel::{
    Address, MAX_REPLY_BYTES, PI_RESPONDS_WITHIN, Prompt, PromptOptions, Reading, Refusal, Reply, Request,
    Scope,
};
use crate::host::env::Env;
use crate::host::herdr::Herdr;
use crate::host::herdr::survey::survey;
use crate::stored::record::RecordId;
use crate::sys::clock;
use crate::sys::poll::{self, Interest, Pollable, Ready};
use crate::sys::socket::{Afterwards, Connection, SocketFolder};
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

/// A free Pi has the prompt by then, so even a timeout of zero sends it.
const HANDED_OVER_WITHIN: Duration = Duration::from_secs(3);

/// A Pi has no channel while it starts its extensions again, which is given this long.
const RELOADS_WITHIN: Duration = Duration::from_secs(10);

/// Makes a request of the agent, and waits for a Pi that is between two producers. Both refusals that it waits
/// through mean that nothing has been sent.
pub fn reach<T>(
    env: &Env,
    agent: &Agent,
    ends_at: Option<Boot>,
    ask: impl Fn(Address) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let may_be_reloading = agent.local.record.is_some() || agent.local.assessment.fresh.any_fresh();
    let mut agent = agent.clone();
    let mut refusal = Refusal::NoChannel;
    let attempt = || {
        refusal = match agent.address().and_then(&ask) {
            Err(why @ (Refusal::NoChannel | Refusal::Gone)) if may_be_reloading && agent.is_pi() => why,
            outcome => return Some(outcome),
        };
        match survey(env).ok()?.agent_at(&agent.place(), clock::now().wall) {
            Some(later) => agent = later,
            None => return Some(Err(Refusal::Gone)),
        }
        None
    };
    let limit = ends_at.map_or(RELOADS_WITHIN, |at| at.since(clock::boot()).min(RELOADS_WITHIN));
    poll::wait_for(limit, attempt).unwrap_or(Err(refusal))
}

/// Returns the last reply: a run has taken the prompt, it is queued, or it was a command. If it is still held at
/// `withdraw_at`, it is taken back.
pub fn send_prompt(
    herdr: &Herdr,
    address: Address,
    text: Prompt,
    options: PromptOptions,
    withdraw_at: Option<Boot>,
    tell_held: impl Fn(),
) -> Result<Reply, Refusal> {
    let options = PromptOptions { has_timeout: withdraw_at.is_some(), ..options };
    let mut call = ChannelCall::start(herdr, address, Request::Prompt { text, options });
    loop {
        match poll::next_output(&mut call) {
            Ok(Reply::Accepted { is_held: true }) => {
                call.withdraw_at(withdraw_at);
                tell_held();
            }
            // A run can still begin before it, and then it is held after all.
            Ok(Reply::Accepted { is_held: false }) => {
                call.withdraw_at(withdraw_at.map(|at| at.max(clock::boot() + HANDED_OVER_WITHIN)));
            }
            Ok(Reply::Refused { why }) => return Err(why),
            last => return last.map_err(|_| Refusal::CutOff),
        }
    }
}

/// Returns the last reply, unless that is a refusal. A busy Pi is waited for until `ends_at`, or for the usual time.
pub fn ask(
    herdr: &Herdr,
    address: Address,
    request: Request,
    ends_at: Option<Boot>,
) -> Result<Reply, Refusal> {
    let mut call = ChannelCall::start(herdr, address, request).waiting_until(ends_at);
    loop {
        match poll::next_output(&mut call).map_err(|_| Refusal::CutOff)? {
            Reply::Refused { why } => return Err(why),
            reply if reply.is_last() => return Ok(reply),
            _ => {}
        }
    }
}

/// With no `message`, it gives the session's last answer.
pub fn read(
    herdr: &Herdr,
    address: Address,
    message: Option<u64>,
    ends_at: Option<Boot>,
) -> Result<Reading, Refusal> {
    match ask(herdr, address, Request::Read { scope: Scope::Whole, message }, ends_at)? {
        Reply::Read(reading) => Ok(reading),
        _ => Err(Refusal::NotUnderstood),
    }
}

/// The answer to one message, whose number means something only in its own `record`.
pub fn read_answer(
    env: &Env,
    agent: &Agent,
    record: Option<RecordId>,
    message: Option<u64>,
    ends_at: Option<Boot>,
) -> Result<Reading, Refusal> {
    reach(env, agent, ends_at, |address| match record {
        Some(record) if record != address.record => Err(Refusal::SessionEnded),
        _ => read(&env.herdr, address, message, ends_at),
    })
}

/// The producer's greeting tells, so a Pi that is busy is not waited for.
pub fn is_of_another_release(herdr: &Herdr, address: Address) -> bool {
    let call =
        ChannelCall { replies_within: Duration::ZERO, ..ChannelCall::start(herdr, address, Request::Knock) };
    matches!(poll::finish(call), Ok(Reply::Refused { why: Refusal::NotUnderstood }))
}

/// Says whether the Pi takes this release's requests, or why not.
pub fn knock(herdr: &Herdr, address: Address) -> Result<(), Refusal> {
    match poll::finish(ChannelCall::start(herdr, address, Request::Knock)) {
        Ok(Reply::Alive) => Ok(()),
        Ok(Reply::Refused { why }) => Err(why),
        _ => Err(Refusal::CutOff),
    }
}
