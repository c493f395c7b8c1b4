//! Sockets in a folder that only our user can enter.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::process::geteuid;

use crate::sys::file;
use crate::sys::poll::{Interest, Ready};
use crate::sys::socket::Connection;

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
