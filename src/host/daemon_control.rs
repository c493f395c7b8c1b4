//! Starting, waking and stopping the daemon from outside.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::daemon::Sweep;
use crate::host::env::Env;
use crate::host::error::{CommandError, shown};
use crate::host::state::daemon_lock::{self, START_WITHIN};
use crate::host::state::refresh;
use crate::host::state::{LOG, PID, RETIRED_NOTIFIED};
use crate::stored::preferences::View;
use crate::sys::poll::wait_for;
use crate::sys::{clock, file, process};
use crate::wire::herdr::{Request, Sequence};

/// How it came about that a daemon runs.
pub enum Ensured {
    Started,
    AlreadyRunning(u32),
}

/// The daemon is recognised by its name in the process table, whatever its file is called.
pub fn command(env: &Env, binary: &Path) -> Command {
    let mut command = process::command_named("gentle-status", binary);
    command.envs(env.for_daemon());
    command
}

pub fn ensure(env: &Env) -> Result<Ensured, CommandError> {
    match daemon_lock::holder(env) {
        Some(pid) => Ok(Ensured::AlreadyRunning(pid)),
        None => ensure_from(env, &std::env::current_exe()?),
    }
}

pub fn ensure_from(env: &Env, binary: &Path) -> Result<Ensured, CommandError> {
    let _turn = daemon_lock::take_turn(env);
    if let Some(pid) = daemon_lock::holder(env) {
        return Ok(Ensured::AlreadyRunning(pid));
    }
    // Herdr counts a hook as running, in one of its 32 slots, until its output closes.
    let mut daemon = command(env, binary);
    daemon.args(["--run", "--detached"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut daemon = daemon.spawn().map_err(|error| CommandError::file("start", binary, error))?;
    let holder = wait_for(START_WITHIN, || {
        let exited = !matches!(daemon.try_wait(), Ok(None));
        let holder = daemon_lock::holder(env);
        if holder.is_some() || exited { Some(holder) } else { None }
    });
    match holder.flatten() {
        Some(pid) if pid == daemon.id() => Ok(Ensured::Started),
        Some(pid) => Ok(Ensured::AlreadyRunning(pid)),
        None => {
            Err(CommandError::new(format!("the daemon did not start; see {}", shown(&env.state.path(LOG)))))
        }
    }
}

/// Returns the pid of the daemon, ours or the Node plugin's, once it has gone.
pub fn stop(env: &Env) -> Result<Option<u32>, CommandError> {
    let pid = daemon_lock::holder(env).or_else(|| daemon_lock::node_daemon(env));
    if let Some(pid) = pid {
        daemon_lock::terminate(pid)?;
    }
    if daemon_lock::holder(env).is_none() {
        // A pidfile left behind would have the producers start the daemon again.
        let _ = file::remove(&env.state.path(PID));
    }
    Ok(pid)
}

/// Clears our tokens and labels from the panes, and says whether every request succeeded.
pub fn sweep(env: &Env, sweep: Sweep) -> Result<bool, CommandError> {
    if sweep == Sweep::AllPanes {
        let _ = file::remove(&env.state.path(RETIRED_NOTIFIED));
    }
    let panes = env.herdr.ask_panes(Request::ListPanes);
    let panes = panes.map_err(|failure| {
        CommandError::new(format!("cannot list Herdr's panes, so no row was taken off: {failure}"))
    })?;
    let mut sequence = Sequence::default();
    let mut complete = true;
    if sweep == Sweep::AllPanes && env.state.preferences().view != View::All {
        complete = env.herdr.ask(Request::SetView(View::All)).is_ok();
    }
    for pane in &panes {
        for request in sweep.requests(clock::boot(), pane, &mut sequence) {
            if let Err(failure) = env.herdr.ask(request)
                && !failure.is_pane_gone()
            {
                complete = false;
            }
        }
    }
    Ok(complete)
}

pub fn wake_daemons(env: &Env) {
    for server in env.all_servers().iter().filter(|server| daemon_lock::holder(server).is_some()) {
        // Failing that, the next poll reads the change.
        let _ = refresh::request_everything(&server.state);
    }
}
