//! A child process that is talked to in lines, for as long as it lives.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{self, Command, Stdio};
use std::time::Duration;

use rustix::io::{Errno, ioctl_fionbio};

use crate::sys::abandoned;
use crate::sys::lines::{Lines, TooLong};
use crate::sys::poll::{Interest, Ready};
use crate::time::Boot;

/// No message of an error is longer.
const MAX_COMPLAINT_BYTES: usize = 4096;
/// Several of the longest messages fit. A peer that leaves more unread has stopped reading.
const MAX_UNSENT_BYTES: usize = 32 << 20;
/// An exit follows the end of the output at once, and no descriptor tells of it.
const LOOK_FOR_EXIT_EVERY: Duration = Duration::from_millis(2);

pub enum Said {
    Line(Result<Vec<u8>, TooLong>),
    Complaint(String),
    /// With its exit code, unless a signal ended it.
    Ended(Option<i32>),
}

struct Output {
    pipe: Option<OwnedFd>,
    lines: Lines,
}

/// It is killed when it is dropped. It stays in our process group, so Ctrl+C reaches it too.
pub struct Peer {
    process: Option<process::Child>,
    input: Option<OwnedFd>,
    unsent: Vec<u8>,
    output: Output,
    errors: Output,
    /// When its output ended, and when next to see if it has.
    closed: Option<(Boot, Boot)>,
}

impl Peer {
    pub fn spawn(command: &mut Command, max_line_bytes: usize) -> io::Result<Peer> {
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let peer = Peer {
            input: process.stdin.take().map(OwnedFd::from),
            unsent: Vec::new(),
            output: Output {
                pipe: process.stdout.take().map(OwnedFd::from),
                lines: Lines::new(max_line_bytes),
            },
            errors: Output {
                pipe: process.stderr.take().map(OwnedFd::from),
                lines: Lines::new(MAX_COMPLAINT_BYTES),
            },
            process: Some(process),
            closed: None,
        };
        for pipe in peer.input.iter().chain(&peer.errors.pipe) {
            ioctl_fionbio(pipe, true)?;
        }
        Ok(peer)
    }

    /// One that takes no more finds the end of its input, and its own end then tells of that.
    pub fn write(&mut self, bytes: &[u8]) {
        let Some(input) = &self.input else { return };
        self.unsent.extend_from_slice(bytes);
        match rustix::io::write(input, &self.unsent) {
            Ok(count) => drop(self.unsent.drain(..count)),
            Err(Errno::AGAIN | Errno::INTR) if self.unsent.len() <= MAX_UNSENT_BYTES => {}
            Err(_) => {
                self.input = None;
                self.unsent = Vec::new();
            }
        }
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        for pipe in self.output.pipe.iter().chain(&self.errors.pipe) {
            interest.readable(pipe);
        }
        if let Some(input) = self.input.as_ref().filter(|_| !self.unsent.is_empty()) {
            interest.writable(input);
        }
        interest.until(self.closed.map(|(_, next_look)| next_look));
    }

    pub fn advance(&mut self, ready: &Ready, now: Boot) -> Vec<Said> {
        if self.input.as_ref().is_some_and(|input| ready.has(input)) {
            self.write(&[]);
        }
        let mut said: Vec<Said> = self.output.read(Some(ready)).into_iter().map(Said::Line).collect();
        let mut exit = None;
        if self.output.pipe.is_none()
            && let Some(process) = &mut self.process
        {
            exit = process.try_wait().transpose().map(|status| status.ok().and_then(|status| status.code()));
            let since = self.closed.map_or(now, |(since, _)| since);
            self.closed = Some((since, now + now.since(since).max(LOOK_FOR_EXIT_EVERY)));
        }
        // Its last words may have come since the poll.
        let complaints =
            self.errors.read(if exit.is_some() { None } else { Some(ready) }).into_iter().flatten();
        said.extend(
            complaints.map(|line| Said::Complaint(String::from_utf8_lossy(&line).trim_end().to_owned())),
        );
        if let Some(code) = exit {
            self.process = None;
            self.closed = None;
            said.push(Said::Ended(code));
        }
        said
    }
}

impl Output {
    fn read(&mut self, ready: Option<&Ready>) -> Vec<Result<Vec<u8>, TooLong>> {
        let Some(pipe) = self.pipe.as_ref().filter(|pipe| ready.is_none_or(|ready| ready.has(pipe))) else {
            return Vec::new();
        };
        if !self.lines.fill(pipe).unwrap_or(false) {
            self.pipe = None;
        }
        std::iter::from_fn(|| Some(self.lines.next_line()?.map(<[u8]>::to_vec))).collect()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            // This fails only if it has gone already.
            let _ = process.kill();
            abandoned::add(process);
        }
    }
}
