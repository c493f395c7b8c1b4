//! Who the daemon is. A lock decides; the process table confirms it before any signal.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::processes::{Program, has_exited};
use crate::host::state::stored_file::StoredFile;
use crate::host::state::{self, LOCK, PID, START_LOCK};
use crate::stored::refresh::parse_pid;
use crate::sys::file;
use crate::sys::lock::{self, Lock};
use crate::sys::poll::wait_for;
use crate::sys::process::{self, Signal};

/// The daemon gives itself two seconds to take its labels off.
const EXIT_WITHIN: Duration = Duration::from_secs(4);
/// A process that could not be signalled may be on its way out already.
const UNSIGNALLED_EXIT_WITHIN: Duration = Duration::from_millis(200);
pub const START_WITHIN: Duration = Duration::from_secs(5);

/// The one beside the socket holds when the state folder cannot be written, and when two starters
/// disagree about where that folder is.
pub fn lock_paths(env: &Env) -> [PathBuf; 2] {
    [env.state.path(LOCK), file::with_suffix(&env.herdr.socket, ".gentle-lock")]
}

/// The running daemon's pid.
pub fn holder(env: &Env) -> Option<u32> {
    lock_paths(env).iter().find_map(|path| lock::holder(path))
}

pub fn recorded_pid(env: &Env) -> Option<u32> {
    parse_pid(&env.state.file(PID).bytes()?)
}

/// A daemon that leaves of its own accord takes its pidfile along.
pub fn was_killed(env: &Env) -> bool {
    env.state.path(PID).exists() && holder(env).is_none()
}

/// The Node plugin's daemon takes no lock, and nothing stops it when that plugin goes.
pub fn node_daemon(env: &Env) -> Option<u32> {
    recorded_pid(env).filter(|pid| Program::of(*pid) == Program::NodeDaemon)
}

/// Returns once the process has gone. It is checked again before each signal.
pub fn terminate(pid: u32) -> CommandResult {
    if pid == lock::HIDDEN_PID {
        return Err(CommandError::new(
            "the daemon runs outside this container or sandbox; stop it from there",
        ));
    }
    for signal in [Signal::Terminate, Signal::Kill] {
        let sent = signal_if_daemon(pid, signal);
        let limit = if sent { EXIT_WITHIN } else { UNSIGNALLED_EXIT_WITHIN };
        if wait_for(limit, || has_exited(pid).then_some(())).is_some() {
            return Ok(());
        }
        if !sent {
            return Err(CommandError::new(format!(
                "process {pid} holds the daemon's lock but is not the daemon; it was left alone"
            )));
        }
    }
    Err(CommandError::new(format!("the daemon (pid {pid}) will not exit")))
}

/// Says whether the signal was sent.
fn signal_if_daemon(pid: u32, signal: Signal) -> bool {
    if Program::of(pid) == Program::Other {
        return false;
    }
    let sent = process::signal(pid, signal).is_ok();
    // A stopped process acts on SIGTERM only once it runs again. One that has gone needs no waking.
    let _ = process::signal(pid, Signal::Continue);
    sent
}

/// Held while a daemon is being started or replaced, so that racing hooks start one between them.
/// The turn only saves processes: where it cannot be had, the daemon's own lock still decides.
pub fn take_turn(env: &Env) -> Option<Lock> {
    env.state.file(START_LOCK).lock(START_WITHIN).ok()
}

/// The right to be the daemon of one Herdr server. It always holds at least one of the two locks.
pub struct DaemonLock {
    locks: Vec<Lock>,
    /// Herdr's folder, if it was not there yet to put a lock in.
    awaited: Option<PathBuf>,
    pidfile: StoredFile,
}

impl DaemonLock {
    /// Takes each lock that can be made, and needs one. `None` if another daemon runs.
    pub fn take(env: &Env) -> io::Result<Option<DaemonLock>> {
        let [in_state, by_socket] = lock_paths(env);
        let awaited = by_socket.parent().filter(|folder| !folder.exists()).map(PathBuf::from);
        let mut locks = Vec::new();
        let mut first_error = None;
        for path in [&in_state, &by_socket] {
            let take = || Lock::try_take(path);
            let taken = if *path == in_state { state::in_folder(path, take) } else { take() };
            match taken {
                Ok(Some(lock)) => locks.push(lock),
                Err(error) if lock::holder(path).is_none() => first_error = first_error.or(Some(error)),
                Ok(None) | Err(_) => return Ok(None),
            }
        }
        match first_error {
            Some(error) if locks.is_empty() => Err(error),
            _ => Ok(Some(DaemonLock { locks, awaited, pidfile: env.state.file(PID) })),
        }
    }

    /// False if a lock's file has been deleted, or if the lock beside the socket can now be made.
    pub fn is_intact(&self) -> bool {
        self.locks.iter().all(Lock::is_intact) && !self.awaited.as_ref().is_some_and(|folder| folder.exists())
    }

    /// Writes the pidfile unless it is right already.
    pub fn write_pidfile(&self) -> CommandResult {
        let pid = std::process::id().to_string().into_bytes();
        if self.pidfile.bytes().as_ref() == Some(&pid) {
            return Ok(());
        }
        self.pidfile.store_bytes(&pid)
    }

    pub fn release(self) {
        // A pidfile that stays behind is only stale, which everyone who reads it allows for.
        let _ = self.pidfile.remove();
    }
}
