//! A child process as pending work, with a deadline and a limit on its output.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::sys::poll::{Interest, Pollable, Ready};
use crate::sys::{abandoned, clock};
use crate::time::{Boot, Due};

/// Past this many killed children that have not gone, no more are started.
const MAX_ABANDONED: usize = 64;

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

struct Stream {
    pipe: Option<OwnedFd>,
    bytes: Vec<u8>,
}

struct Running {
    process: Option<process::Child>,
    streams: [Stream; 2],
    max_bytes: usize,
    deadline: Boot,
    /// When both pipes had closed, and when next to see if the process has followed them.
    closed: Option<(Boot, Boot)>,
    outlives_us: bool,
}

/// A child process, which is killed if it is dropped before it has ended. A failure to start is
/// delivered like any other outcome.
pub struct Child(Result<Running, Option<io::Error>>);

impl Child {
    pub fn spawn(command: &mut Command, limit: Duration, max_bytes: usize) -> Child {
        Child(Running::spawn(piped(command).stdin(Stdio::null()), limit, max_bytes).map_err(Some))
    }

    /// For one that keeps its own time, and must clear up after itself even if we leave.
    pub fn outliving_us(self) -> Child {
        Child(self.0.map(|mut running| {
            running.outlives_us = true;
            running
        }))
    }
}

impl Running {
    fn spawn(command: &mut Command, limit: Duration, max_bytes: usize) -> io::Result<Running> {
        if abandoned::count() >= MAX_ABANDONED {
            return Err(io::Error::other("too many earlier processes are stuck"));
        }
        // A group of its own, so that a kill reaches whatever it has started.
        let mut process = command.process_group(0).spawn()?;
        let pipes = [process.stdout.take().map(OwnedFd::from), process.stderr.take().map(OwnedFd::from)];
        let now = clock::boot();
        let closed = pipes.iter().all(Option::is_none).then_some((now, now));
        let streams = pipes.map(|pipe| Stream { pipe, bytes: Vec::new() });
        Ok(Running {
            process: Some(process),
            streams,
            max_bytes,
            deadline: now + limit,
            closed,
            outlives_us: false,
        })
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> io::Result<Option<Output>> {
        for stream in &mut self.streams {
            let Some(pipe) = stream.pipe.as_ref().filter(|pipe| ready.has(pipe)) else { continue };
            stream.bytes.reserve(4096);
            match rustix::io::read(pipe, spare_capacity(&mut stream.bytes)) {
                Ok(0) => stream.pipe = None,
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            if stream.bytes.len() > self.max_bytes {
                return Err(io::Error::other("it printed too much"));
            }
        }
        if self.streams.iter().all(|stream| stream.pipe.is_none()) {
            if let Some(process) = &mut self.process
                && let Some(status) = process.try_wait()?
            {
                self.process = None;
                let stdout = std::mem::take(&mut self.streams[0].bytes);
                let stderr = std::mem::take(&mut self.streams[1].bytes);
                return Ok(Some(Output { success: status.success(), stdout, stderr }));
            }
            let since = self.closed.map_or(now, |(since, _)| since);
            self.closed = Some((
                since,
                now + now.since(since).clamp(Duration::from_micros(500), Duration::from_millis(100)),
            ));
        }
        if now >= self.deadline { Err(io::ErrorKind::TimedOut.into()) } else { Ok(None) }
    }
}

impl Pollable for Child {
    type Output = io::Result<Output>;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        let Ok(running) = &self.0 else { return interest.until(Some(Due::Now.deadline())) };
        for pipe in running.streams.iter().filter_map(|stream| stream.pipe.as_ref()) {
            interest.readable(pipe);
        }
        interest.until(Some(running.deadline));
        interest.until(running.closed.map(|(_, next_look)| next_look));
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<io::Result<Output>> {
        match &mut self.0 {
            Ok(running) => running.advance(ready, now).transpose(),
            Err(error) => error.take().map(Err),
        }
    }
}

impl Drop for Running {
    /// SIGKILL, since SIGTERM can be ignored; and no waiting, since even that can take forever.
    fn drop(&mut self) {
        let is_let_go = self.outlives_us && clock::boot() < self.deadline;
        if let Some(process) = self.process.take().filter(|_| !is_let_go) {
            let _ = kill_process_group(Pid::from_child(&process), Signal::KILL);
            abandoned::add(process);
        }
    }
}

/// Blocks until the child has ended. This is for commands, which have nothing else to do meanwhile.
pub fn run(command: &mut Command, limit: Duration) -> io::Result<Output> {
    crate::sys::poll::finish(Child::spawn(command, limit, 8 << 20))?
}

pub fn run_with_input(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Output> {
    crate::sys::poll::finish(Child(Ok(Running::spawn(
        piped(command).stdin(as_input(input)?),
        limit,
        8 << 20,
    )?)))?
}

/// It has no pipes, so a job that it leaves running neither keeps us waiting nor dies at its next word.
pub fn run_for_its_effect(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Output> {
    const MAX_COMPLAINT_BYTES: u64 = 1 << 20;
    let mut complaints = File::from(memfd_create("stderr", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    complaints.set_len(MAX_COMPLAINT_BYTES)?;
    fcntl_add_seals(&complaints, SealFlags::GROW)?;
    command.stdin(as_input(input)?).stdout(Stdio::null()).stderr(complaints.try_clone()?);
    let mut output = crate::sys::poll::finish(Child(Ok(Running::spawn(command, limit, 0)?)))??;
    output.stderr = vec![0; complaints.stream_position()?.min(MAX_COMPLAINT_BYTES) as usize];
    complaints.read_exact_at(&mut output.stderr, 0)?;
    Ok(output)
}

fn piped(command: &mut Command) -> &mut Command {
    command.stdout(Stdio::piped()).stderr(Stdio::piped())
}

/// A file in memory, which unlike a pipe takes any amount before the child has started.
pub fn as_input(bytes: &[u8]) -> io::Result<File> {
    let file = File::from(memfd_create("input", MemfdFlags::CLOEXEC)?);
    file.write_all_at(bytes, 0)?;
    Ok(file)
}
