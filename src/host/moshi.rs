//! The way to Moshi's socket, and the flag that switches the phone on.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::edit::settings::EmptiedList;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::install::exclusion::{EntryStatus, MOSHI_HOOK};
use crate::host::install::pi_home;
use crate::host::state::stored_file::StoredFile;
use crate::host::state::{self, MOSHI, MOSHI_SESSIONS};
use crate::stored::choices::{MoshiFlag, Switch};
use crate::sys::socket::{Afterwards, Connection, Exchange};
use crate::sys::{child, clock, file, poll, process};
use crate::wire::moshi::parse_paired;

/// Moshi's own hook allows an envelope this long.
const SEND_WITHIN: Duration = Duration::from_millis(250);
const STATUS_WITHIN: Duration = Duration::from_secs(5);

/// Far more sessions than are ever open at once. Only a killed producer leaves its line behind.
const MAX_CLOSING_LINES: usize = 512;

/// `None` if Moshi is not there, or if someone else could have put that socket there.
pub fn send(env: &Env, line: Vec<u8>) -> Option<Exchange> {
    let socket = env.moshi_socket();
    if socket.parent().is_some_and(file::is_shared_folder) && !process::owns(&socket) {
        return None;
    }
    let connection = Connection::open(&socket, line, 64 << 10, Afterwards::HalfClose).ok()?;
    Some(Exchange { connection, deadline: clock::boot() + SEND_WITHIN })
}

/// Nothing may be sent once the flag is off, so each open session leaves the envelope that closes
/// it, for `disable` to send first. `None` takes it away again.
pub fn leave_closing_line(env: &Env, session_id: &str, line: Option<&[u8]>) {
    let stored = env.state.file(MOSHI_SESSIONS).entry(state::short_hash(Path::new(session_id)));
    // If this fails, the session stays on the phone until Moshi expires it.
    let _ = match line {
        Some(line) if closing_lines(env).len() < MAX_CLOSING_LINES => stored.store_bytes(line),
        _ => stored.remove(),
    };
}

fn closing_lines(env: &Env) -> Vec<StoredFile> {
    env.state.file(MOSHI_SESSIONS).entries(|name| !name.contains('.'))
}

pub fn check_paired(env: &Env) -> CommandResult {
    const PAIR: &str = "Pair this host with `moshi-hook pair --token <token>`.";
    let hook = env
        .find_program("moshi-hook")
        .ok_or_else(|| CommandError::new("moshi-hook is not on PATH. Install Moshi's hook first."))?;
    let output = child::run(Command::new(hook).args(["status", "--json"]), STATUS_WITHIN).ok();
    match output.filter(|output| output.success).and_then(|output| parse_paired(&output.stdout)) {
        Some(true) => Ok(()),
        Some(false) => Err(CommandError::new(format!("this host is not paired with Moshi. {PAIR}"))),
        None => Err(CommandError::new(format!("`moshi-hook status --json` gave no usable answer. {PAIR}"))),
    }
}

/// Call this before Moshi's own hook is let back, so that trouble with the settings never keeps the phone ringing.
pub fn switch_off(env: &Env) -> CommandResult {
    adopt_node_plugins_entry(env)?;
    close_open_sessions(env)?;
    if env.state.path(MOSHI).exists() {
        store_flag(env, Switch::Off)?;
    }
    Ok(())
}

/// Sends each closing line, if the flag is still on, and deletes them all.
fn close_open_sessions(env: &Env) -> CommandResult {
    let mut may_send = env.state.moshi().enabled;
    for stored in closing_lines(env) {
        if may_send
            && let Some(line) = stored.bytes()
            && let Some(exchange) = send(env, line)
        {
            let answer = poll::finish(exchange)?;
            // One timeout is enough to know that Moshi is hung.
            if answer.is_err_and(|error| error.kind() == ErrorKind::TimedOut) {
                may_send = false;
            }
        }
        let _ = stored.remove();
    }
    Ok(())
}

/// The Node plugin excluded Moshi's hook and kept no record. This makes one, so that we can undo that.
pub fn adopt_node_plugins_entry(env: &Env) -> CommandResult {
    if !env.state.moshi().enabled_by_node_plugin() {
        return Ok(());
    }
    for home in pi_home::find_all(env) {
        if matches!(MOSHI_HOOK.status(&home), Ok(EntryStatus::Present)) {
            MOSHI_HOOK.record(env, &home, EmptiedList::Remove)?;
        }
    }
    Ok(())
}

pub fn store_flag(env: &Env, switch: Switch) -> CommandResult {
    env.state.file(MOSHI).store_bytes(&MoshiFlag::format(switch, clock::now().wall))
}
