//! Saying one line to someone who pressed a key, and so sees no output.

use std::io;
use std::time::Duration;

use crate::board::wrap::wrap;
use crate::cmd::cli::{Command, Group, Name};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller};
use crate::sys::terminal::{self, FullScreen};

pub const COMMAND: Command = Command {
    name: Name::Word("remark"),
    group: Group::Internal,
    summary: "Show one line in a popup",
    about: "Started in a Herdr popup by `next` and `back`, to say why they did not move.",
    parameters: &[],
    run: |env, _| show(env),
};

/// The popup takes the keyboard, so this is only just long enough to read a row.
const ROW_SHOWN_FOR: Duration = Duration::from_secs(1);

/// The popup closes after this many keys, whatever they are.
const MAX_KEYS: usize = 4;

/// Runs inside the popup.
pub fn show(env: &Env) -> CommandResult {
    let (Some(remark), Some((width, _))) = (env.remark(), terminal::size()) else {
        return Err(CommandError::new("`next` and `back` start this in a Herdr popup"));
    };
    let screen = FullScreen::enter()?;
    let rows = wrap(&remark, width.saturating_sub(1), false);
    screen.write(format!("\x1b[H {}", rows.join("\r\n ")).as_bytes())?;
    let mut poller = Poller::new()?;
    for _ in 0..MAX_KEYS {
        // Closing on Herdr's prefix would let the key that follows it through to the agent.
        if !next_key(&mut poller, ROW_SHOWN_FOR * rows.len() as u32)?.is_some_and(may_be_prefix) {
            break;
        }
    }
    Ok(())
}

fn next_key(poller: &mut Poller, limit: Duration) -> io::Result<Option<u8>> {
    let stdin = io::stdin();
    let mut interest = Interest::default();
    interest.readable(&stdin);
    interest.until(Some(clock::boot() + limit));
    if !poller.wait(interest)?.has(&stdin) {
        return Ok(None);
    }
    let mut bytes = [0; 64];
    let count = terminal::read(&stdin, &mut bytes)?;
    Ok(bytes[..count].last().copied())
}

/// Herdr's prefix is a Ctrl key, such as Ctrl+B. Esc and Enter are control characters too.
fn may_be_prefix(key: u8) -> bool {
    key.is_ascii_control() && !b"\x1b\r".contains(&key)
}
