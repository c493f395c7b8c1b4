//! What our program does when `ssh` runs it to ask the user something: it gives no answer.

use crate::fleet::ssh;
use crate::host::error::{CommandError, CommandResult};
use crate::sys::process::{self, Signal};

/// With no answer `ssh` would send an empty password, so the one that asks is ended first.
pub fn refuse() -> CommandResult {
    let prompt = std::env::args_os().nth(1).unwrap_or_default();
    if ssh::asks_for_a_password(&prompt.to_string_lossy()) {
        crate::cmd::out::complain(ssh::DENIED);
        process::signal(std::os::unix::process::parent_id(), Signal::Kill)?;
    }
    Err(CommandError::silently())
}
