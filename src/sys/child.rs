//! Child processes. A [`Process`] is talked to for as long as it lives, and a [`Child`] is one that is run to its end
//! within a deadline.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::sys::clock;
use crate::sys::lines::{Lines, TooLong};
use crate::sys::poll::{Interest, Pollable, Ready, finish};
use crate::sys::process::{abandon, count_abandoned};
use crate::time::{Boot, Due};

/// Past this many killed children that have not gone, no more are started.
const MAX_ABANDONED: usize = 64;
/// No message of an error is longer.
const MAX_ERROR_LINE_BYTES: usize = 4096;
/// Several of the longest messages fit. A process that leaves more unread has stopped reading.
const MAX_UNSENT_BYTES: usize = 32 << 20;
const MAX_OUTPUT_BYTES: usize = 8 << 20;

/// One of a child's outputs, and what has been read of it.
pub struct Stream {
    pipe: Option<OwnedFd>,
    pub lines: Lines,
}

impl Stream {
    fn is_readable(&self, ready: &Ready) -> bool {
        self.pipe.as_ref().is_some_and(|pipe| ready.has(pipe))
    }

    /// The whole lines that have come.
    pub fn take_text(&mut self) -> impl Iterator<Item = Result<String, TooLong>> {
        std::iter::from_fn(|| {
            Some(self.lines.next_line()?.map(|line| String::from_utf8_lossy(line).into_owned()))
        })
    }

    fn read(&mut self) {
        self.pipe.take_if(|pipe| !self.lines.fill(pipe).unwrap_or(false));
    }
}

/// A child process, which is killed when it is dropped. Unless its command says otherwise it stays in our process
/// group, so that Ctrl+C reaches it too.
pub struct Process {
    child: Option<process::Child>,
    input: Option<OwnedFd>,
    unsent: Vec<u8>,
    pub output: Stream,
    pub errors: Stream,
    /// When its output ended, and when next to see if it has exited. No descriptor tells of that.
    closed: Option<(Boot, Boot)>,
    outlives_us: bool,
}

impl Process {
    /// Uses those pipes that `command` asks for.
    pub fn spawn(command: &mut Command, max_line_bytes: usize) -> io::Result<Process> {
        if count_abandoned() >= MAX_ABANDONED {
            return Err(io::Error::other("too many earlier processes are stuck"));
        }
        let mut child = command.spawn()?;
        let stream = |pipe, max_bytes| Stream { pipe, lines: Lines::new(max_bytes) };
        let process = Process {
            input: child.stdin.take().map(OwnedFd::from),
            unsent: Vec::new(),
            closed: child.stdout.is_none().then(|| (clock::boot(), clock::boot())),
            output: stream(child.stdout.take().map(OwnedFd::from), max_line_bytes),
            errors: stream(child.stderr.take().map(OwnedFd::from), MAX_ERROR_LINE_BYTES),
            child: Some(child),
            outlives_us: false,
        };
        for pipe in process.input.iter().chain(&process.errors.pipe) {
            ioctl_fionbio(pipe, true)?;
        }
        Ok(process)
    }

    /// For a child that keeps its own time, and must finish its work even if we leave.
    pub fn outliving_us(mut self) -> Process {
        self.outlives_us = true;
        self
    }

    /// A process that takes no more finds the end of its input, and its exit then tells of that.
    pub fn write(&mut self, bytes: &[u8]) {
        let Some(input) = &self.input else { return };
        self.unsent.extend_from_slice(bytes);
        match rustix::io::write(input, &self.unsent) {
            Ok(count) => drop(self.unsent.drain(..count)),
            Err(Errno::AGAIN | Errno::INTR) if self.unsent.len() <= MAX_UNSENT_BYTES => {}
            Err(_) => (self.input, self.unsent) = (None, Vec::new()),
        }
    }
}

impl Pollable for Process {
    type Output = io::Result<ExitStatus>;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        for pipe in self.output.pipe.iter().chain(&self.errors.pipe) {
            interest.readable(pipe);
        }
        if let Some(input) = self.input.as_ref().filter(|_| !self.unsent.is_empty()) {
            interest.writable(input);
        }
        interest.until(self.closed.map(|(_, next_look)| next_look));
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<io::Result<ExitStatus>> {
        if self.input.as_ref().is_some_and(|input| ready.has(input)) {
            self.write(&[]);
        }
        for stream in [&mut self.output, &mut self.errors] {
            if stream.is_readable(ready) {
                stream.read();
            }
        }
        let child = self.child.as_mut().filter(|_| self.output.pipe.is_none())?;
        let Some(status) = child.try_wait().transpose() else {
            let since = self.closed.map_or(now, |(since, _)| since);
            let pause = now.since(since).clamp(Duration::from_micros(500), Duration::from_millis(100));
            self.closed = Some((since, now + pause));
            return None;
        };
        // Its last words on standard error may have come since the poll.
        self.errors.read();
        (self.child, self.closed) = (None, None);
        Some(status)
    }
}

impl Drop for Process {
    /// SIGKILL, since SIGTERM can be ignored; and no waiting, since even that can take forever.
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take().filter(|_| !self.outlives_us) {
            // The first fails for a child with no group of its own, and the second if it has gone already.
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let _ = child.kill();
            abandon(child);
        }
    }
}

#[derive(Debug, Default)]
pub struct Output {
    pub success: bool,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    /// Its last words on standard error, which are not yet safe for a terminal.
    pub fn complaint(&self) -> String {
        let said = String::from_utf8_lossy(&self.stderr);
        said.trim()
            .lines()
            .last()
            .map_or("it failed, and did not say why".to_owned(), |line| line.chars().take(200).collect())
    }
}

/// A process with a deadline and a limit on its output. A failure to start is delivered like any other outcome.
pub struct Child {
    process: Result<Process, Option<io::Error>>,
    max_bytes: usize,
    deadline: Boot,
}

impl Child {
    pub fn spawn(command: &mut Command, limit: Duration, max_bytes: usize) -> Child {
        Child::spawn_as_set(piped(command).stdin(Stdio::null()), limit, max_bytes)
    }

    /// As [`Process::outliving_us`], until its deadline.
    pub fn outliving_us(mut self) -> Child {
        self.process.iter_mut().for_each(|process| process.outlives_us = true);
        self
    }

    /// The child gets a group of its own, so that a kill reaches whatever it has started.
    fn spawn_as_set(command: &mut Command, limit: Duration, max_bytes: usize) -> Child {
        let process = Process::spawn(command.process_group(0), max_bytes).map_err(Some);
        Child { process, max_bytes, deadline: clock::boot() + limit }
    }
}

impl Pollable for Child {
    type Output = io::Result<Output>;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        let Ok(process) = &self.process else { return interest.until(Some(Due::Now.deadline())) };
        process.interest(interest);
        interest.until(Some(self.deadline));
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<io::Result<Output>> {
        let process = match &mut self.process {
            Ok(process) => process,
            Err(error) => return error.take().map(Err),
        };
        let exit = process.advance(ready, now);
        let (stdout, stderr) = (&mut process.output.lines, &mut process.errors.lines);
        match exit {
            _ if stdout.unread_bytes().max(stderr.unread_bytes()) > self.max_bytes => {
                Some(Err(io::Error::other(format!("it printed more than {} KiB", self.max_bytes >> 10))))
            }
            Some(exit) => Some(exit.map(|status| Output {
                success: status.success(),
                stdout: stdout.take_all(),
                stderr: stderr.take_all(),
            })),
            None => (now >= self.deadline).then(|| Err(io::ErrorKind::TimedOut.into())),
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Ok(process) = &mut self.process {
            process.outlives_us &= clock::boot() < self.deadline;
        }
    }
}

/// Blocks until the child has ended. This is for commands, which have nothing else to do meanwhile.
pub fn run(command: &mut Command, limit: Duration) -> io::Result<Output> {
    finish(Child::spawn(command, limit, MAX_OUTPUT_BYTES))?
}

pub fn run_with_input(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Output> {
    finish(Child::spawn_as_set(piped(command).stdin(as_input(input)?), limit, MAX_OUTPUT_BYTES))?
}

/// The child has no pipes, so a job that it leaves running neither keeps us waiting nor dies at its next word.
pub fn run_for_its_effect(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Output> {
    const MAX_COMPLAINT_BYTES: u64 = 1 << 20;
    let mut complaints = File::from(memfd_create("stderr", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    complaints.set_len(MAX_COMPLAINT_BYTES)?;
    fcntl_add_seals(&complaints, SealFlags::GROW)?;
    command.stdin(as_input(input)?).stdout(Stdio::null()).stderr(complaints.try_clone()?);
    let mut output = finish(Child::spawn_as_set(command, limit, 0))??;
    output.stderr = vec![0; complaints.stream_position()?.min(MAX_COMPLAINT_BYTES) as usize];
    complaints.read_exact_at(&mut output.stderr, 0)?;
    Ok(output)
}

pub fn piped(command: &mut Command) -> &mut Command {
    command.stdout(Stdio::piped()).stderr(Stdio::piped())
}

/// A file in memory, which unlike a pipe takes any amount before the child has started.
pub fn as_input(bytes: &[u8]) -> io::Result<File> {
    let file = File::from(memfd_create("input", MemfdFlags::CLOEXEC)?);
    file.write_all_at(bytes, 0)?;
    Ok(file)
}
