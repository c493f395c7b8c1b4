//! Carries out the actions of one machine's link.

use std::process::Command;

use crate::fleet::link::{Action, Link};
use crate::fleet::protocol::MAX_LINE_BYTES;
use crate::fleet::{FleetEvent, ssh};
use crate::host::state::{StateDir, machines};
use crate::sys::clock;
use crate::sys::peer::{Peer, Said};
use crate::sys::poll::{Interest, Ready};
use crate::time::Now;
use crate::wire::server::Machine;

pub fn ssh_command(machine: &Machine) -> Command {
    let mut command = Command::new("ssh");
    command.args(ssh::arguments(&machine.host));
    command.env("SSH_ASKPASS", format!("/proc/{}/exe", std::process::id()));
    command.envs([("SSH_ASKPASS_REQUIRE", "force"), (ssh::ASKPASS_VARIABLE, "1")]);
    command
}

pub struct Remote<Tag: Clone> {
    pub link: Link<Tag>,
    state: StateDir,
    peer: Option<Peer>,
    complaints: ssh::Complaints,
}

impl<Tag: Clone> Remote<Tag> {
    pub fn new(state: &StateDir, machine: &Machine) -> Remote<Tag> {
        let link = Link::new(machine.clone(), machines::read(state, machine).heard_at);
        Remote { link, state: state.clone(), peer: None, complaints: ssh::Complaints::default() }
    }

    pub fn act(&mut self, now: Now, news: &mut Vec<FleetEvent<Tag>>) {
        while let Some(action) = self.link.poll(now) {
            match action {
                Action::Connect => match Peer::spawn(&mut ssh_command(&self.link.machine), MAX_LINE_BYTES) {
                    Ok(peer) => self.peer = Some(peer),
                    Err(error) => self.link.handle_end(now, &format!("ssh cannot be run: {error}")),
                },
                Action::Write(bytes) => {
                    if let Some(peer) = &mut self.peer {
                        peer.write(&bytes);
                    }
                }
                Action::Disconnect => {
                    self.peer = None;
                    self.complaints = ssh::Complaints::default();
                }
                Action::Tell(told) => news.push(told),
                Action::Remember => self.remember(),
            }
        }
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        if let Some(peer) = &self.peer {
            peer.interest(interest);
        }
        interest.until(self.link.deadline());
    }

    pub fn advance(&mut self, ready: &Ready, now: Now, news: &mut Vec<FleetEvent<Tag>>) {
        for said in self.peer.as_mut().map(|peer| peer.advance(ready, now.boot)).unwrap_or_default() {
            match said {
                Said::Line(line) => {
                    self.complaints.handle_output();
                    self.link.handle_line(now, line.as_deref().ok());
                }
                Said::Complaint(line) => self.complaints.add(line),
                Said::Ended(code) => self.link.handle_end(now, &self.complaints.explain(code)),
            }
        }
        self.act(now, news);
    }

    fn remember(&self) {
        machines::store(&self.state, &self.link.machine, &self.link.cached_counts(clock::now().wall));
    }
}

impl<Tag: Clone> Drop for Remote<Tag> {
    fn drop(&mut self) {
        // A login that was left unfinished says nothing of the machine.
        if self.link.is_settled() {
            self.remember();
        }
    }
}
