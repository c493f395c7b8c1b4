//! Running one of our commands for another server. Its arguments travel as data, and no shell sees them.

use std::io;
use std::process::Command;

use crate::channel::MAX_REPLY_BYTES;
use crate::fleet::protocol::{FromRemote, ToRemote};
use crate::fleet::ssh::{self, GREETS_WITHIN, MAX_NOISE_BYTES, NO_ANSWER, UNREADABLE};
use crate::fleet::teller::BEAT_EVERY;
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::host::fleet::remote::ssh_command;
use crate::sys::peer::{Peer, Said};
use crate::sys::poll::{Interest, Poller, Ready};
use crate::sys::{clock, process};
use crate::time::{Boot, take_due};
use crate::wire::fact::PROTOCOL;
use crate::wire::json_line;
use crate::wire::server::Location;

/// The longest answer fits twice.
const MAX_OUTPUT_BYTES: usize = 2 * MAX_REPLY_BYTES;

/// Its text is not yet safe for a terminal.
pub enum Relayed {
    Line(String),
    Complaint(String),
    Ended(u8),
    /// With `has_begun`, the command may have done its work.
    Lost {
        why: String,
        has_begun: bool,
    },
}

pub struct Relay {
    peer: Peer,
    /// Taken when the other end has greeted.
    order: Option<ToRemote>,
    greets_by: Boot,
    /// When the far end is next told that we are still here.
    beat_at: Option<Boot>,
    bytes: usize,
    complaints: ssh::Complaints,
}

impl Relay {
    pub fn start(location: &Location, args: Vec<String>, input: String) -> io::Result<Relay> {
        let mut command = match &location.machine {
            Some(machine) => ssh_command(machine),
            None => {
                let mut own = Command::new(process::own_image());
                own.arg("link");
                own
            }
        };
        Relay::spawn(&mut command, Some(ToRemote::Run { session: location.session.clone(), args, input }))
    }

    /// For the command's own server, which may be on a socket that no session's name leads to.
    pub fn start_here(env: &Env, args: &[String]) -> io::Result<Relay> {
        Relay::spawn(daemon_control::command(env, process::own_image()).args(args), None)
    }

    fn spawn(command: &mut Command, order: Option<ToRemote>) -> io::Result<Relay> {
        Ok(Relay {
            peer: Peer::spawn(command, MAX_REPLY_BYTES)?,
            order,
            greets_by: clock::boot() + GREETS_WITHIN,
            beat_at: None,
            bytes: 0,
            complaints: ssh::Complaints::default(),
        })
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Vec<Relayed> {
        let mut relayed: Vec<Relayed> =
            self.peer.advance(ready, now).into_iter().filter_map(|said| self.hear(said)).collect();
        if take_due(&mut self.beat_at, now) {
            self.peer.write(b"\n");
            self.beat_at = Some(now + BEAT_EVERY);
        }
        if self.order.is_some() && self.greets_by <= now {
            relayed.push(self.lost(NO_ANSWER));
        }
        relayed
    }

    fn hear(&mut self, said: Said) -> Option<Relayed> {
        let has_begun = self.order.is_none();
        self.bytes += match &said {
            Said::Line(line) => line.as_ref().map_or(MAX_OUTPUT_BYTES, Vec::len) + 1,
            Said::Complaint(line) => line.len() + 1,
            Said::Ended(_) => 0,
        };
        match said {
            _ if self.bytes > if has_begun { MAX_OUTPUT_BYTES } else { MAX_NOISE_BYTES } => {
                Some(self.lost(UNREADABLE))
            }
            Said::Line(line) if has_begun => {
                Some(Relayed::Line(String::from_utf8_lossy(&line.ok()?).into_owned()))
            }
            Said::Line(line) => {
                self.complaints.handle_output();
                let line = line.ok()?;
                if let Some(FromRemote::Hello { protocol, .. }) = FromRemote::parse(&line) {
                    if protocol != PROTOCOL {
                        return Some(self.lost(ssh::ANOTHER_RELEASE));
                    }
                    self.peer.write(&json_line(&self.order.take()));
                    self.beat_at = Some(clock::boot() + BEAT_EVERY);
                    self.complaints = ssh::Complaints::default();
                }
                None
            }
            // Whatever else is there is from a login script, or from `ssh`.
            Said::Complaint(line) if has_begun && line.starts_with("gentle-status: ") => {
                Some(Relayed::Complaint(line))
            }
            Said::Complaint(line) => {
                self.complaints.add(line);
                None
            }
            // Any other code is `ssh`'s, or a signal's.
            Said::Ended(Some(code @ 0..=2)) if has_begun => Some(Relayed::Ended(code as u8)),
            Said::Ended(code) => Some(self.lost(&self.complaints.explain(code))),
        }
    }

    fn lost(&self, why: &str) -> Relayed {
        Relayed::Lost { why: why.to_owned(), has_begun: self.order.is_none() }
    }
}

/// Several at once, each under a label.
pub struct Relays<Label> {
    running: Vec<(Label, Relay)>,
    poller: Poller,
    /// Those that have not ended by this time are given up.
    pub ends_at: Option<Boot>,
}

impl<Label: Clone> Relays<Label> {
    pub fn new(running: Vec<(Label, Relay)>) -> io::Result<Relays<Label>> {
        Ok(Relays { running, poller: Poller::new()?, ends_at: None })
    }

    /// Blocks until one has something to say. It is empty once all have ended.
    pub fn next_words(&mut self) -> io::Result<Vec<(Label, Relayed)>> {
        let stdout = io::stdout();
        let mut words = Vec::new();
        while words.is_empty() && !self.running.is_empty() {
            let mut interest = Interest::default();
            interest.hangup(&stdout);
            interest.until(self.ends_at);
            for (_, relay) in &self.running {
                relay.peer.interest(&mut interest);
                interest.until(relay.beat_at);
                interest.until(relay.order.as_ref().map(|_| relay.greets_by));
            }
            let ready = self.poller.wait(interest)?;
            if ready.has(&stdout) {
                return Err(io::Error::other("stopped, because nothing reads the output any more"));
            }
            let now = clock::boot();
            for (label, mut relay) in std::mem::take(&mut self.running) {
                let mut said = relay.advance(&ready, now);
                if self.ends_at.is_some_and(|at| at <= now) {
                    said.push(relay.lost(NO_ANSWER));
                }
                match said.iter().position(|word| matches!(word, Relayed::Ended(_) | Relayed::Lost { .. })) {
                    Some(last) => said.truncate(last + 1),
                    None => self.running.push((label.clone(), relay)),
                }
                words.extend(said.into_iter().map(|word| (label.clone(), word)));
            }
        }
        Ok(words)
    }
}
