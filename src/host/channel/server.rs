//! The producer's end: its socket and its callers.

use std::io;
use std::path::Path;
use std::time::Duration;

use crate::channel::{Address, MAX_REQUEST_BYTES, Refusal, Reply, Request};
use crate::producer::Caller;
use crate::sys::file;
use crate::sys::poll::{Interest, Ready};
use crate::sys::socket::{Afterwards, Connection, Listener, SocketFolder};
use crate::time::Boot;
use crate::wire::fact::PROTOCOL;
use crate::wire::json_line;

/// Twice as many as can have a prompt held. Any more wait to be accepted, and give up.
const MAX_CALLERS: usize = 128;
/// For a caller to send its request, and to take its last reply.
const CALLER_MOVES_WITHIN: Duration = Duration::from_secs(10);
/// A producer that is killed leaves its socket. Past this many in all, those that nobody listens on go.
const MAX_SOCKETS: usize = 1024;

pub enum Heard {
    Request(Caller, Result<Request, Refusal>),
    HangUp(Caller),
    /// No more callers can be accepted.
    Broken(io::Error),
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Greeted {
        until: Boot,
    },
    /// The producer has its request, and owes it a last reply.
    Waiting,
    HungUp,
    Answered {
        until: Boot,
    },
}

struct Line {
    caller: Caller,
    connection: Connection,
    stage: Stage,
}

#[derive(Default)]
pub struct Server {
    listening: Option<(Listener, Address)>,
    lines: Vec<Line>,
    accepted: u64,
}

impl Server {
    pub fn listen(&mut self, folder: &Path, address: Option<Address>) -> io::Result<()> {
        self.listening = None;
        self.lines.retain(|line| !matches!(line.stage, Stage::Greeted { .. }));
        let Some(address) = address else { return Ok(()) };
        // Where Herdr's own folder is missing, so is Herdr.
        if folder.parent().is_some_and(Path::exists) {
            file::make_private_folder(folder)?;
        }
        let sockets = SocketFolder::open(folder)?;
        remove_dead_sockets(&sockets);
        self.listening = Some((sockets.listen(&address.record.to_string())?, address));
        Ok(())
    }

    pub fn reply(&mut self, now: Boot, caller: Caller, reply: &Reply) {
        let Some(line) = self.lines.iter_mut().find(|line| line.caller == caller) else { return };
        // A caller that has gone shows as the end of its input.
        let is_there = line.connection.push(&json_line(reply)).is_ok();
        if reply.is_last() {
            line.stage = Stage::Answered { until: now + CALLER_MOVES_WITHIN };
            if !is_there || !line.connection.is_sending() {
                self.lines.retain(|line| line.caller != caller);
            }
        }
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        if let Some((listener, _)) = self.listening.as_ref().filter(|_| self.lines.len() < MAX_CALLERS) {
            listener.interest(interest);
        }
        for line in self.lines.iter().filter(|line| line.stage != Stage::HungUp) {
            line.connection.interest(interest);
            interest.until(line.deadline());
        }
    }

    pub fn advance(&mut self, ready: &Ready, now: Boot) -> Vec<Heard> {
        let mut heard = Vec::new();
        self.lines.retain_mut(|line| line.advance(ready, now, &mut heard));
        if let Err(error) = self.accept(ready, now) {
            // A listener that stays readable would keep the loop spinning.
            self.listening = None;
            heard.push(Heard::Broken(error));
        }
        heard
    }

    fn accept(&mut self, ready: &Ready, now: Boot) -> io::Result<()> {
        let Some((listener, address)) = &self.listening else { return Ok(()) };
        let Some(mut connection) = listener.accept(ready, MAX_REQUEST_BYTES)? else { return Ok(()) };
        if connection.push(&json_line(&Reply::Hello { session: address.session, protocol: PROTOCOL })).is_ok()
        {
            self.accepted += 1;
            let stage = Stage::Greeted { until: now + CALLER_MOVES_WITHIN };
            self.lines.push(Line { caller: Caller(self.accepted), connection, stage });
        }
        Ok(())
    }
}

impl Line {
    fn deadline(&self) -> Option<Boot> {
        match self.stage {
            Stage::Greeted { until } | Stage::Answered { until } => Some(until),
            Stage::Waiting | Stage::HungUp => None,
        }
    }

    /// Says whether the line is still of use.
    fn advance(&mut self, ready: &Ready, now: Boot, heard: &mut Vec<Heard>) -> bool {
        let is_open = self.connection.pump(ready).is_ok();
        while let Some(line) = self.connection.next_line() {
            if matches!(self.stage, Stage::Greeted { .. }) {
                let request = line.map_err(|_| Refusal::NotUnderstood).and_then(Request::parse);
                heard.push(Heard::Request(self.caller, request));
                self.stage = Stage::Waiting;
            }
        }
        match self.stage {
            Stage::Greeted { until } => is_open && now < until,
            Stage::Answered { until } => is_open && now < until && self.connection.is_sending(),
            Stage::Waiting if !is_open => {
                heard.push(Heard::HangUp(self.caller));
                self.stage = Stage::HungUp;
                true
            }
            Stage::Waiting | Stage::HungUp => true,
        }
    }
}

fn remove_dead_sockets(sockets: &SocketFolder) {
    let paths = file::list(&sockets.path_of(""), |_| true);
    if paths.len() < MAX_SOCKETS {
        return;
    }
    for path in paths {
        let knock = Connection::open(&path, Vec::new(), 0, Afterwards::StayOpen);
        if knock.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
            // A file that cannot be removed only takes up room.
            let _ = file::remove(&path);
        }
    }
}
