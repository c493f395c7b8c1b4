//! Requests to Herdr as pending work: the socket first, then its CLI once.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::sys::child::{Child, Output};
use crate::sys::clock;
use crate::sys::poll::{self, InFlight, Interest, Pending, Ready};
use crate::sys::socket::{Afterwards, Connection, Exchange};
use crate::time::{Boot, take_due};
use crate::wire::herdr::{
    Event, Failure, MAX_REPLY_BYTES, Outcome, Pane, Reply, Request, parse_reply, subscribe_line,
};

/// Herdr sets no deadline of its own. A list of a hundred panes takes about 25 ms.
const PROMPT: Duration = Duration::from_secs(2);
const CLI: Duration = Duration::from_secs(3);

/// For requests that make Herdr run git, start a shell or read its config.
const SLOW: Duration = Duration::from_secs(60);

/// If a request has not arrived when Herdr first looks, Herdr sleeps 100 ms before it looks again.
/// That takes our being descheduled between the connect and the write, which shows in how long the
/// two took. If no answer then comes soon, the request is sent again on a new connection.
const DESCHEDULED_IF_OVER: Duration = Duration::from_micros(50);
const RESEND_AFTER: Duration = Duration::from_millis(3);
const MAX_COPIES: u8 = 3;

/// An event holds one pane's record.
const MAX_EVENT_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Herdr {
    pub socket: PathBuf,
    pub binary: OsString,
}

impl Herdr {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.env("HERDR_SOCKET_PATH", &self.socket);
        command
    }

    pub fn call(&self, request: Request) -> Call {
        let limit = match request {
            Request::ReloadConfig
            | Request::ListWorktrees { .. }
            | Request::OpenWorktree { .. }
            | Request::CreateWorkspace { .. }
            | Request::CreateTab { .. }
            | Request::StartPi { .. } => SLOW,
            _ => PROMPT,
        };
        let mut call = Call {
            herdr: self.clone(),
            copies_left: if request.may_be_doubled() { MAX_COPIES } else { 1 },
            request,
            deadline: clock::boot() + limit,
            resend_at: None,
            stage: Stage::Socket(InFlight::default()),
            may_use_cli: true,
        };
        if let Err(error) = call.send() {
            call.stage = Stage::Unconnected(connect_failure(&error));
        }
        call
    }

    /// For commands, which can wait.
    pub fn ask(&self, request: Request) -> Outcome {
        poll::finish(self.call(request)).unwrap_or_else(|error| Err(Failure::NoReply(error.to_string())))
    }

    pub fn ask_panes(&self, request: Request) -> Result<Vec<Pane>, Failure> {
        match self.ask(request)? {
            Reply::Panes(panes) => Ok(panes),
            _ => Err(Failure::Garbled),
        }
    }

    pub fn ask_pane(&self, request: Request) -> Result<Pane, Failure> {
        match self.ask(request)? {
            Reply::Pane(pane) => Ok(*pane),
            _ => Err(Failure::Garbled),
        }
    }

    pub fn is_running(&self) -> bool {
        !matches!(self.ask(Request::Ping), Err(Failure::Unreachable(_)))
    }

    pub fn subscribe(&self) -> Result<Events, Failure> {
        let connection =
            Connection::open(&self.socket, subscribe_line(), MAX_EVENT_BYTES, Afterwards::StayOpen);
        Ok(Events {
            connection: connection.map_err(|it| connect_failure(&it))?,
            answer_by: Some(clock::boot() + PROMPT),
        })
    }
}

fn connect_failure(error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::WouldBlock => Failure::NoReply("it accepts no more connections".to_owned()),
        io::ErrorKind::NotFound => Failure::Unreachable("there is no socket".to_owned()),
        kind => Failure::Unreachable(kind.to_string()),
    }
}

enum Stage {
    Socket(InFlight<(), Exchange>),
    Unconnected(Failure),
    /// With how the socket failed, which is what is reported if the CLI does no better.
    Cli(Child, Failure),
}

pub struct Call {
    herdr: Herdr,
    request: Request,
    deadline: Boot,
    copies_left: u8,
    resend_at: Option<Boot>,
    stage: Stage,
    may_use_cli: bool,
}

impl Call {
    /// Gives up at once if nothing listens on the socket.
    pub fn only_if_connected(self) -> Call {
        Call { may_use_cli: !matches!(self.stage, Stage::Unconnected(_)), ..self }
    }

    fn send(&mut self) -> io::Result<()> {
        let Stage::Socket(copies) = &mut self.stage else { return Ok(()) };
        let connection =
            Connection::open(&self.herdr.socket, self.request.line(), MAX_REPLY_BYTES, Afterwards::StayOpen)?;
        self.copies_left -= 1;
        let may_have_lost = connection.opening_took > DESCHEDULED_IF_OVER && self.copies_left > 0;
        self.resend_at = may_have_lost.then(|| clock::boot() + RESEND_AFTER);
        copies.push((), Exchange { connection, deadline: self.deadline });
        Ok(())
    }
}

impl Pending for Call {
    type Output = Outcome;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        match &self.stage {
            Stage::Socket(copies) => {
                copies.interest(interest);
                interest.until(self.resend_at);
            }
            Stage::Unconnected(_) => interest.until(Some(Boot(0))),
            Stage::Cli(child, _) => child.interest(interest),
        }
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<Outcome> {
        let failure = match &mut self.stage {
            Stage::Socket(copies) => match copies.advance(ready, now).into_iter().next() {
                Some(((), Ok(line))) => return Some(parse_reply(&line)),
                Some(((), Err(error))) => Failure::NoReply(error.to_string()),
                None => {
                    // The first copy is still out, so a second that cannot be sent costs nothing.
                    let _ = take_due(&mut self.resend_at, now).then(|| self.send());
                    return None;
                }
            },
            Stage::Unconnected(failure) => failure.clone(),
            Stage::Cli(child, failure) => {
                return Some(
                    child
                        .advance(ready, now)?
                        .ok()
                        .and_then(|it| cli_outcome(&it))
                        .unwrap_or(Err(failure.clone())),
                );
            }
        };
        let Some(args) = self.request.cli_args().filter(|_| self.may_use_cli) else {
            return Some(Err(failure));
        };
        self.stage = Stage::Cli(Child::spawn(self.herdr.command().args(args), CLI, MAX_REPLY_BYTES), failure);
        None
    }
}

/// Reports print nothing, and a refusal goes to standard error.
fn cli_outcome(output: &Output) -> Option<Outcome> {
    match (output.success, output.stdout.trim_ascii()) {
        (true, b"") => Some(Ok(Reply::Ok)),
        (true, reply) => Some(parse_reply(reply)),
        (false, _) => {
            let refusal = parse_reply(&output.stderr).err().filter(|failure| *failure != Failure::Garbled)?;
            (!refusal.has_code("server_not_running")).then_some(Err(refusal))
        }
    }
}

pub struct Events {
    connection: Connection,
    answer_by: Option<Boot>,
}

impl Events {
    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        self.connection.interest(interest);
        interest.until(self.answer_by);
    }

    /// Hands over the events that have come. After an error the stream is of no more use.
    pub fn advance(
        &mut self,
        ready: &Ready,
        now: Boot,
        mut deliver: impl FnMut(Event),
    ) -> Result<(), Failure> {
        let pumped = self.connection.pump(ready);
        while let Some(line) = self.connection.next_line() {
            self.answer_by = None;
            deliver(line.map_or(Ok(Event::Other), Event::parse)?);
        }
        if self.answer_by.is_some_and(|by| by <= now) {
            return Err(Failure::NoReply("timed out".to_owned()));
        }
        pumped.map_err(|error| Failure::NoReply(error.to_string()))
    }
}
