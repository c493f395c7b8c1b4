//! Runs the `ssh` of one machine's link.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use crate::fleet::FleetEvent;
use crate::fleet::link::{Action, Link};
use crate::fleet::protocol::MAX_BYTES_FROM_REMOTE;
use crate::fleet::ssh::{ASKPASS_VARIABLE, Ssh};
use crate::host::state::StateDir;
use crate::sys::child::{self, Process};
use crate::sys::clock;
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::time::{Boot, Now};

pub struct Remote<Tag: Clone> {
    pub link: Link<Tag>,
    state: StateDir,
    running: BTreeMap<Ssh, Process>,
}

impl<Tag: Clone> Remote<Tag> {
    pub fn new(state: &StateDir, link: Link<Tag>) -> Remote<Tag> {
        Remote { link, state: state.clone(), running: BTreeMap::new() }
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        self.running.values().for_each(|process| process.interest(interest));
        interest.until(self.link.deadline());
    }

    pub fn advance(&mut self, ready: &Ready, now: Now, events: &mut Vec<FleetEvent<Tag>>) {
        self.running.retain(|&ssh, process| {
            let unread = process.output.lines.unread_bytes();
            let exit = process.advance(ready, now.boot);
            if process.output.lines.unread_bytes() > unread {
                self.link.handle_bytes(now.boot, ssh);
            }
            while let Some(line) = process.output.lines.next_line() {
                self.link.handle_line(now, ssh, line.ok());
            }
            for line in process.errors.take_text().flatten() {
                self.link.handle_complaint(ssh, line);
            }
            let Some(exit) = exit else { return true };
            self.link.handle_exit(now.boot, ssh, exit.ok().and_then(|status| status.code()));
            false
        });
        self.act(now.boot, events);
    }

    pub fn act(&mut self, now: Boot, events: &mut Vec<FleetEvent<Tag>>) {
        while let Some(action) = self.link.poll(now) {
            match action {
                Action::Start(ssh) => match Process::spawn(&mut self.command(ssh), MAX_BYTES_FROM_REMOTE) {
                    Ok(process) => drop(self.running.insert(ssh, process)),
                    Err(error) => self.link.handle_failure(now, &format!("ssh cannot be run: {error}")),
                },
                Action::StopAllBut(kept) => self.running.retain(|ssh, _| Some(*ssh) == kept),
                Action::Write(bytes) => self.running.values_mut().for_each(|process| process.write(&bytes)),
                Action::Emit(event) => events.push(event),
                Action::StoreCounts => self.store_counts(),
            }
        }
    }

    fn command(&self, ssh: Ssh) -> Command {
        let mut command = Command::new("ssh");
        child::piped(&mut command).stdin(Stdio::piped()).args(ssh.arguments(&self.link.machine.host));
        command.env("SSH_ASKPASS", format!("/proc/{}/exe", std::process::id()));
        command.envs([("SSH_ASKPASS_REQUIRE", "force"), (ASKPASS_VARIABLE, "1")]);
        command
    }

    fn store_counts(&self) {
        // If this fails, `summary` says that its count is old.
        let _ = self.state.counts_file(&self.link.machine).store(&self.link.cached_counts(clock::now().wall));
    }
}

impl<Tag: Clone> Drop for Remote<Tag> {
    fn drop(&mut self) {
        // A login that was left unfinished says nothing of the machine.
        if self.link.is_settled() {
            self.store_counts();
        }
    }
}
