//! The terminal: its size, taking it over for a full-screen view, and standard input and output with no buffer of the
//! standard library's in between.

use std::io::{self, Stdin, Stdout, Write};

use rustix::io::Errno;
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};

use crate::sys::poll::{Interest, Pollable, Ready};
use crate::time::Boot;

// The alternate screen, with no cursor and no wrapping at the right edge.
const ENTER: &[u8] = b"\x1b[?1049h\x1b[?25l\x1b[?7l";
// Clicks and the wheel are reported, and a paste is marked as one.
const ASK_FOR_MOUSE_AND_PASTES: &[u8] = b"\x1b[?1000h\x1b[?1006h\x1b[?2004h";
const LEAVE: &[u8] = b"\x1b[?2004l\x1b[?1006l\x1b[?1000l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";

/// `(columns, rows)` of standard output.
pub fn size() -> Option<(usize, usize)> {
    let size = tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0)?;
    Some((size.ws_col.into(), size.ws_row.into()))
}

/// Gives the terminal back when dropped, or on a panic.
pub struct FullScreen(Termios);

impl FullScreen {
    pub fn enter() -> io::Result<FullScreen> {
        let screen = FullScreen(tcgetattr(io::stdin())?);
        let cooked = screen.0.clone();
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore(&cooked);
            report_panic(panic);
        }));
        screen.take_over()?;
        Ok(screen)
    }

    pub fn take_over(&self) -> io::Result<()> {
        self.make_raw()?;
        write(ENTER)
    }

    /// Leaves the terminal to a child until [`take_over`](Self::take_over). No key sends a signal meanwhile, since
    /// that would reach us too.
    pub fn lend(&self) {
        let mut cooked = self.0.clone();
        cooked.local_modes.remove(LocalModes::ISIG);
        restore(&cooked);
    }

    /// For a terminal that is lent, whose text stays as it is.
    pub fn ask_for_any_key(&self) -> io::Result<AnyKey> {
        self.make_raw()?;
        write(b"Press any key.\r\n")?;
        Ok(AnyKey(io::stdin()))
    }

    pub fn ask_for_mouse_and_pastes(&self) -> io::Result<()> {
        write(ASK_FOR_MOUSE_AND_PASTES)
    }

    /// A terminal that knows the marks around `bytes` shows them all at once, and any other ignores them.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        write(&[b"\x1b[?2026h", bytes, b"\x1b[?2026l"].concat())
    }

    fn make_raw(&self) -> io::Result<()> {
        let mut raw = self.0.clone();
        raw.make_raw();
        Ok(tcsetattr(io::stdin(), OptionalActions::Now, &raw)?)
    }
}

pub struct AnyKey(Stdin);

impl Pollable for AnyKey {
    type Output = io::Result<usize>;

    fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        interest.readable(&self.0);
    }

    fn advance(&mut self, ready: &Ready, _: Boot) -> Option<io::Result<usize>> {
        ready.has(&self.0).then(|| read(&self.0, &mut [0; 64]))
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        restore(&self.0);
    }
}

fn write(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes)?;
    io::stdout().flush()
}

/// Both steps fail only when the terminal has gone.
fn restore(cooked: &Termios) {
    let _ = write(LEAVE);
    let _ = tcsetattr(io::stdin(), OptionalActions::Now, cooked);
}

/// A descriptor that polls writable takes this much without blocking.
const WRITE_AT_ONCE: usize = 4096;

/// Reads once, from an input that is ready. Zero is the end of input.
pub fn read(stdin: &Stdin, buffer: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::io::read(stdin, buffer)?)
}

/// Writes what an output that is ready takes without blocking, and says how much that was.
pub fn write_some(stdout: &Stdout, bytes: &[u8]) -> io::Result<usize> {
    match rustix::io::write(stdout, &bytes[..bytes.len().min(WRITE_AT_ONCE)]) {
        Err(Errno::AGAIN | Errno::INTR) => Ok(0),
        written => Ok(written?),
    }
}

/// With standard error gone there is nowhere left to report that to.
pub fn write_error(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
