//! Requests to Herdr as pending work: the socket first, then its CLI once.

pub mod feed;
pub mod survey;
pub mod view;

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;

use crate::delivery::{ANSWER_WITHIN, AnswerTimes, COMMAND_WITHIN, Delivery, Step, TimeoutPolicy};
use crate::sys::child::{Child, Output};
use crate::sys::poll::{self, InFlight, Interest, Pollable, Ready};
use crate::sys::socket::{Afterwards, Connection, Exchange};
use crate::sys::{clock, file};
use crate::time::Boot;
use crate::wire::herdr::{
    Event, HerdrError, HerdrResult, MAX_REPLY_BYTES, Pane, PaneId, Reply, Request, read_acceptance,
    subscribe_line,
};

/// An event holds one pane's record.
const MAX_EVENT_BYTES: usize = 1 << 20;

/// One Herdr server. Its clones share what is learnt of how fast it answers.
#[derive(Clone)]
pub struct Herdr {
    pub socket: PathBuf,
    pub binary: OsString,
    answer_times: Rc<RefCell<AnswerTimes>>,
}

impl Herdr {
    pub fn new(socket: PathBuf, binary: OsString) -> Herdr {
        Herdr { socket, binary, answer_times: Rc::default() }
    }

    /// Where the producers of this server listen.
    pub fn channel_folder(&self) -> PathBuf {
        file::with_suffix(&self.socket, ".gentle")
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.env("HERDR_SOCKET_PATH", &self.socket);
        command
    }

    pub fn call(&self, request: Request) -> Call {
        self.call_as(request, TimeoutPolicy::Command)
    }

    pub fn call_as(&self, request: Request, policy: TimeoutPolicy) -> Call {
        let now = clock::boot();
        let delivery = Delivery::new(now, request, policy, &self.answer_times.borrow());
        let mut call = Call { herdr: self.clone(), delivery, copies: InFlight::default(), command: None };
        // The first step is always to send, and that should not wait for a turn of the loop.
        if let Some(Step::Send) = call.delivery.poll(now) {
            call.send();
        }
        call
    }

    /// For commands, which can wait.
    pub fn ask(&self, request: Request) -> HerdrResult {
        poll::finish(self.call(request)).unwrap_or_else(|error| Err(HerdrError::NoReply(error.to_string())))
    }

    pub fn ask_panes(&self, request: Request) -> Result<Vec<Pane>, HerdrError> {
        match self.ask(request)? {
            Reply::Panes(panes) => Ok(panes.readable),
            _ => Err(HerdrError::Garbled),
        }
    }

    pub fn ask_pane(&self, request: Request) -> Result<Pane, HerdrError> {
        match self.ask(request)? {
            Reply::Pane(pane) => Ok(*pane),
            _ => Err(HerdrError::Garbled),
        }
    }

    /// Empty if Herdr does not say.
    pub fn screen(&self, pane: &PaneId) -> String {
        match self.ask(Request::ReadScreen(pane.clone())) {
            Ok(Reply::Screen(text)) => text,
            _ => String::new(),
        }
    }

    pub fn has_too_long_a_path(&self) -> bool {
        matches!(self.ask(Request::Ping), Err(HerdrError::SocketPathTooLong))
    }

    pub fn is_running(&self) -> bool {
        !self.ask(Request::Ping).is_err_and(|failure| failure.is_unreachable())
    }

    /// As [`is_running`](Self::is_running), for a caller that cannot wait for a Herdr that hangs.
    pub fn is_listening(&self) -> bool {
        !self.subscribe().is_err_and(|failure| failure.is_unreachable())
    }

    pub fn subscribe(&self) -> Result<Events, HerdrError> {
        let connection =
            Connection::open(&self.socket, subscribe_line(), MAX_EVENT_BYTES, Afterwards::StayOpen);
        Ok(Events {
            connection: connection.map_err(|it| connect_failure(&it))?,
            answer_by: Some(clock::boot() + ANSWER_WITHIN),
        })
    }
}

fn connect_failure(error: &io::Error) -> HerdrError {
    match error.kind() {
        io::ErrorKind::WouldBlock => HerdrError::NoReply("it accepts no more connections".to_owned()),
        io::ErrorKind::NotFound => HerdrError::Unreachable("there is no socket".to_owned()),
        io::ErrorKind::InvalidFilename => HerdrError::SocketPathTooLong,
        kind => HerdrError::Unreachable(kind.to_string()),
    }
}

/// Carries out the steps of one [`Delivery`].
pub struct Call {
    herdr: Herdr,
    delivery: Delivery,
    /// The copies of the request that await an answer, each tagged with the time at which it was sent.
    copies: InFlight<Boot, Exchange>,
    command: Option<Child>,
}

impl Call {
    fn send(&mut self) {
        let line = self.delivery.request().line();
        match Connection::open(&self.herdr.socket, line, MAX_REPLY_BYTES, Afterwards::StayOpen) {
            Ok(connection) => {
                let now = clock::boot();
                self.delivery.handle_sent(now, connection.opening_took);
                // The exchange needs no deadline, since the delivery has one.
                self.copies.push(now, Exchange { connection, deadline: Boot(u64::MAX) });
            }
            Err(error) => self.delivery.handle_not_sent(connect_failure(&error)),
        }
    }
}

impl Pollable for Call {
    type Output = HerdrResult;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        self.copies.interest(interest);
        if let Some(command) = &self.command {
            command.interest(interest);
        }
        interest.until(self.delivery.deadline());
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<HerdrResult> {
        for (sent_at, answer) in self.copies.advance(ready, now) {
            match answer {
                Ok(line) => {
                    let times = &mut self.herdr.answer_times.borrow_mut();
                    let outcome = self.delivery.request().read_reply(&line);
                    self.delivery.handle_answer(outcome, now.since(sent_at), times);
                }
                Err(error) => self.delivery.handle_no_answer(HerdrError::NoReply(error.to_string())),
            }
        }
        if let Some(command) = &mut self.command
            && let Some(output) = command.advance(ready, now)
        {
            let outcome = output.ok().and_then(|output| cli_outcome(self.delivery.request(), &output));
            self.delivery.handle_command(outcome);
        }
        while let Some(step) = self.delivery.poll(now) {
            match step {
                Step::Send => self.send(),
                Step::RunCommand(args) => {
                    self.copies = InFlight::default();
                    let child =
                        Child::spawn(self.herdr.command().args(args), COMMAND_WITHIN, MAX_REPLY_BYTES);
                    self.command = Some(child);
                }
                Step::Finish(outcome) => return Some(outcome),
            }
        }
        None
    }
}

/// Reports print nothing, and a refusal goes to standard error.
fn cli_outcome(request: &Request, output: &Output) -> Option<HerdrResult> {
    if output.success {
        let reply = output.stdout.trim_ascii();
        return Some(if reply.is_empty() { Ok(Reply::Ok) } else { request.read_reply(reply) });
    }
    let refusal = read_acceptance(&output.stderr).err()?;
    if refusal == HerdrError::Garbled || refusal.has_code("server_not_running") {
        return None;
    }
    Some(Err(refusal))
}

/// A subscription to Herdr's events.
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
    ) -> Result<(), HerdrError> {
        let pumped = self.connection.pump(ready);
        while let Some(line) = self.connection.next_line() {
            self.answer_by = None;
            deliver(line.map_or(Ok(Event::Other), Event::parse)?);
        }
        if self.answer_by.is_some_and(|by| by <= now) {
            return Err(HerdrError::NoReply("timed out".to_owned()));
        }
        pumped.map_err(|error| HerdrError::NoReply(error.to_string()))
    }
}
