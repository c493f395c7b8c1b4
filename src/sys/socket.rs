//! A Unix socket that is sent messages and answers in lines.
//! Listeners lie in a folder that only our user can enter.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SendFlags, Shutdown, SocketAddrUnix, SocketFlags, SocketType};
use rustix::process::geteuid;

use crate::sys::lines::{Lines, TooLong};
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::sys::{clock, file};
use crate::time::Boot;

/// A connection that never blocks. It sends its whole message before it reads.
pub struct Connection {
    socket: OwnedFd,
    unsent: Vec<u8>,
    afterwards: Afterwards,
    lines: Lines,
    /// From just before the connect to just after the first write.
    pub opening_took: Duration,
}

/// What the peer is to see after the message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Afterwards {
    StayOpen,
    HalfClose,
}

impl Connection {
    /// Never blocks. The message follows the connect with nothing in between, because a server that
    /// looks before it has arrived may sleep before it looks again.
    pub fn open(
        path: &Path,
        message: Vec<u8>,
        max_line_bytes: usize,
        afterwards: Afterwards,
    ) -> io::Result<Connection> {
        let flags = SocketFlags::NONBLOCK | SocketFlags::CLOEXEC;
        let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
        let lines = Lines::new(max_line_bytes);
        let mut connection =
            Connection { socket, unsent: message, afterwards, lines, opening_took: Duration::ZERO };
        let began = clock::boot();
        net::connect(&connection.socket, &SocketAddrUnix::new(path)?)?;
        connection.send()?;
        connection.opening_took = clock::boot().since(began);
        Ok(connection)
    }

    /// For a socket that a listener has accepted, and that does not block.
    pub(super) fn accepted(socket: OwnedFd, max_line_bytes: usize) -> Connection {
        let lines = Lines::new(max_line_bytes);
        Connection {
            socket,
            unsent: Vec::new(),
            afterwards: Afterwards::StayOpen,
            lines,
            opening_took: Duration::ZERO,
        }
    }

    /// Sends another message, as far as that can be done at once.
    pub fn push(&mut self, message: &[u8]) -> io::Result<()> {
        self.unsent.extend_from_slice(message);
        self.send()
    }

    pub fn is_sending(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// The peer finds the end of its input, after whatever has been sent by now.
    pub fn stop_sending(&mut self) -> io::Result<()> {
        self.unsent.clear();
        Ok(net::shutdown(&self.socket, Shutdown::Write)?)
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        if self.unsent.is_empty() { interest.readable(&self.socket) } else { interest.writable(&self.socket) }
    }

    /// Moves what bytes it can. The peer closing is an error: take the lines first.
    pub fn pump(&mut self, ready: &Ready) -> io::Result<()> {
        if !ready.has(&self.socket) {
            Ok(())
        } else if !self.unsent.is_empty() {
            self.send()
        } else if self.lines.fill(&self.socket)? {
            Ok(())
        } else {
            Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the connection was closed"))
        }
    }

    pub fn next_line(&mut self) -> Option<Result<&[u8], TooLong>> {
        self.lines.next_line()
    }

    fn send(&mut self) -> io::Result<()> {
        match net::send(&self.socket, &self.unsent, SendFlags::NOSIGNAL) {
            Ok(count) => drop(self.unsent.drain(..count)),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if self.unsent.is_empty() && self.afterwards == Afterwards::HalfClose {
            net::shutdown(&self.socket, Shutdown::Write)?;
        }
        Ok(())
    }
}

/// One message and the first line of its answer. A peer may reset the connection after that line.
pub struct Exchange {
    pub connection: Connection,
    pub deadline: Boot,
}

impl Pollable for Exchange {
    type Output = io::Result<Vec<u8>>;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        self.connection.interest(interest);
        interest.until(Some(self.deadline));
    }

    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<io::Result<Vec<u8>>> {
        let pumped = self.connection.pump(ready);
        match (self.connection.lines.take_only_line(), pumped) {
            (Some(line), _) => Some(line.map_err(|TooLong| io::Error::other("the answer is too long"))),
            (None, Err(error)) => Some(Err(error)),
            (None, Ok(())) => (now >= self.deadline).then(|| Err(io::ErrorKind::TimedOut.into())),
        }
    }
}

pub struct SocketFolder(OwnedFd);

impl SocketFolder {
    /// Refuses a folder that another user could have prepared.
    pub fn open(path: &Path) -> io::Result<SocketFolder> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let folder = rustix::fs::open(path, flags, Mode::empty())?;
        let facts = rustix::fs::fstat(&folder)?;
        if facts.st_uid != geteuid().as_raw() || facts.st_mode & 0o077 != 0 {
            return Err(io::Error::other("other users have access to its folder"));
        }
        Ok(SocketFolder(folder))
    }

    /// A socket's path has at most 107 bytes, and this one is short wherever the folder is.
    pub fn path_of(&self, name: &str) -> PathBuf {
        format!("/proc/self/fd/{}/{name}", self.0.as_raw_fd()).into()
    }

    /// Takes the place of any socket by that name.
    pub fn listen(self, name: &str) -> io::Result<Listener> {
        let path = self.path_of(name);
        file::remove(&path)?;
        let socket = UnixListener::bind(&path)?;
        socket.set_nonblocking(true)?;
        Ok(Listener { socket, path, _folder: self })
    }
}

/// The socket's file goes when it is dropped.
pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
    /// `path` leads through it.
    _folder: SocketFolder,
}

impl Listener {
    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        interest.readable(&self.socket);
    }

    pub fn accept(&self, ready: &Ready, max_line_bytes: usize) -> io::Result<Option<Connection>> {
        if !ready.has(&self.socket) {
            return Ok(None);
        }
        match self.socket.accept() {
            Ok((socket, _)) => {
                socket.set_nonblocking(true)?;
                Ok(Some(Connection::accepted(socket.into(), max_line_bytes)))
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // A socket that stays only refuses callers, as that of a killed process does.
        let _ = file::remove(&self.path);
    }
}
