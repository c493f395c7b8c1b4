//! What the process table says of Pi and of the daemon.

use crate::channel::Address;
use crate::host::herdr::Herdr;
use crate::host::state::{StateDir, records};
use crate::sys::lock;
use crate::sys::process::{self, ProcessStatus, RunState};
use crate::wire::herdr::{PaneId, Processes, Reply, Request};

/// Whether a pane in which Herdr sees no agent still has its Pi.
pub fn holds_stopped_pi(herdr: &Herdr, pane: &PaneId) -> bool {
    match herdr.ask(Request::ProcessInfo(pane.clone())) {
        Ok(Reply::Processes(processes)) => processes.shell_pid.is_some_and(has_living_pi),
        _ => false,
    }
}

/// Herdr cannot tell Ctrl+Z from an exit; the process table can.
pub fn has_living_pi(shell_pid: u32) -> bool {
    process::all().filter_map(process::status).any(|status| is_living_pi(&status, shell_pid))
}

/// Whether `process` shows that the Pi on the terminal of `shell_pid` is only stopped, or has been
/// brought back by `fg` since. A delegate that a crashed Pi left running is neither.
pub fn is_living_pi(process: &ProcessStatus, shell_pid: u32) -> bool {
    let stopped = process.state == RunState::Stopped && matches!(&process.name[..], b"pi" | b"gentle-status");
    let in_foreground = process.foreground == Some(process.group);
    let resumed = process.state != RunState::Exited && process.name == b"pi" && in_foreground;
    process.session == Some(shell_pid) && (stopped || resumed)
}

/// A producer holds its record's lock, and its Pi is its parent.
pub fn pi_at(state: &StateDir, address: Address) -> Option<u32> {
    let producer = lock::holder(&records::path(state, address.session, address.record))?;
    Some(process::status(producer)?.parent)
}

/// The name of anything but the shell on a pane's terminal, in the foreground or not.
pub fn other_program_on(terminal: &Processes) -> Option<String> {
    let is_other =
        |status: &ProcessStatus| status.session == terminal.shell_pid && status.state != RunState::Exited;
    let other = process::all()
        .filter(|pid| Some(*pid) != terminal.shell_pid)
        .filter_map(process::status)
        .find(is_other);
    let name = other.map(|status| String::from_utf8_lossy(&status.name).into_owned());
    name.or((!terminal.is_at_prompt()).then(|| "something".to_owned()))
}

pub fn has_exited(pid: u32) -> bool {
    process::status(pid).is_none_or(|status| status.state == RunState::Exited)
}

/// What a command line says that a process is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Daemon { supervised: bool },
    NodeDaemon,
    Other,
}

impl Program {
    /// A process of another user, or one that has gone, is `Other`.
    pub fn of(pid: u32) -> Program {
        match process::arguments(pid) {
            Some(arguments) if process::is_ours(pid) => Program::from_arguments(&arguments),
            _ => Program::Other,
        }
    }

    pub fn from_arguments(arguments: &[Vec<u8>]) -> Program {
        let has = |flag: &[u8]| arguments.iter().skip(1).any(|argument| argument == flag);
        let file_name = |at: usize| arguments.get(at)?.rsplit(|byte| *byte == b'/').next();
        match (file_name(0), file_name(1)) {
            _ if !has(b"--run") => Program::Other,
            (Some(b"gentle-status"), _) => Program::Daemon { supervised: has(b"--supervised") },
            (_, Some(b"gentle-status.js")) => Program::NodeDaemon,
            _ => Program::Other,
        }
    }
}
