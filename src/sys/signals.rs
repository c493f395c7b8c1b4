//! Signals as input: the handler writes to a pipe, and the loop does the work.

use std::ffi::c_int;
use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};

use crate::sys::poll::{Interest, Ready};

/// What signals can tell a process.
#[derive(Clone, Copy)]
pub enum Cue {
    End,
    /// As `End`, and Ctrl+\ too, for a process that has a terminal to give back.
    EndOrQuit,
    /// The process runs again after having been stopped.
    Continued,
    Resized,
}

/// Becomes readable when a signal has come.
pub struct SignalPipe(UnixStream);

impl SignalPipe {
    pub fn new(cue: Cue) -> io::Result<SignalPipe> {
        let signals: &[c_int] = match cue {
            Cue::End => &[SIGTERM, SIGINT, SIGHUP],
            Cue::EndOrQuit => &[SIGTERM, SIGINT, SIGHUP, SIGQUIT],
            Cue::Continued => &[SIGCONT],
            Cue::Resized => &[SIGWINCH],
        };
        let (reader, writer) = UnixStream::pair()?;
        reader.set_nonblocking(true)?;
        for signal in signals {
            signal_hook::low_level::pipe::register(*signal, writer.try_clone()?)?;
        }
        Ok(SignalPipe(reader))
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        interest.readable(&self.0);
    }

    /// Whether any of the signals has come since the last call.
    pub fn raised(&self, ready: &Ready) -> bool {
        ready.has(&self.0) && (&self.0).read(&mut [0; 64]).is_ok_and(|count| count > 0)
    }
}

/// Makes a write past the file size limit an error instead of the end of the process.
pub fn survive_file_size_limit() -> io::Result<()> {
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).map(drop)
}
