//! Starting, nudging and stopping the daemon from outside.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::claim::{self, START_WITHIN};
use crate::app::env::Env;
use crate::app::out::{Done, Failed, say, shown};
use crate::app::refresh;
use crate::app::state::{LOG, PID, RETIRED_NOTIFIED};
use crate::consumer::{Picture, SOURCE};
use crate::sys::poll::wait_for;
use crate::sys::{clock, file};
use crate::wire::herdr::{GS_LABEL, Pane, Request, Sequence, TokenReport};

pub enum Ensured {
    Started,
    AlreadyRunning(u32),
}

/// Named as `/proc` must show it, whatever the file is called.
pub fn command(env: &Env, binary: &Path) -> Command {
    let mut command = Command::new(binary);
    command.arg0("gentle-status").envs(env.for_daemon());
    command
}

pub fn ensure(env: &Env) -> Result<Ensured, Failed> {
    match claim::holder(env) {
        Some(pid) => Ok(Ensured::AlreadyRunning(pid)),
        None => ensure_from(env, &std::env::current_exe()?),
    }
}

pub fn ensure_from(env: &Env, binary: &Path) -> Result<Ensured, Failed> {
    let _turn = claim::take_turn(env);
    if let Some(pid) = claim::holder(env) {
        return Ok(Ensured::AlreadyRunning(pid));
    }
    // Herdr counts a hook as running, in one of its 32 slots, until its output closes.
    let mut daemon = command(env, binary);
    daemon.args(["--run", "--detached"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut daemon = daemon.spawn().map_err(|error| Failed::file("start", binary, error))?;
    let holder = wait_for(START_WITHIN, || {
        let exited = !matches!(daemon.try_wait(), Ok(None));
        claim::holder(env).map(Some).or(exited.then_some(None))
    });
    match holder.flatten() {
        Some(pid) if pid == daemon.id() => Ok(Ensured::Started),
        Some(pid) => Ok(Ensured::AlreadyRunning(pid)),
        None => Err(Failed::new(format!("the daemon did not start; see {}", shown(&env.state.own(LOG))))),
    }
}

fn announce(ensured: &Ensured) -> Done {
    match ensured {
        Ensured::Started => say("gentle-status: daemon started"),
        Ensured::AlreadyRunning(pid) => say(&format!("gentle-status: already running (pid {pid})")),
    }
}

pub fn ensure_command(env: &Env) -> Done {
    let ensured = ensure(env)?;
    if matches!(ensured, Ensured::AlreadyRunning(_)) {
        // Herdr has just started or handed off. Without this the next poll would find out.
        let _ = refresh::request_everything(&env.state);
    }
    announce(&ensured)
}

pub fn refresh_command(env: &Env) -> Done {
    announce(&ensure(env)?)?;
    let requested = match env.hook_pane() {
        Some(pane) => refresh::request_pane(&env.state, &pane),
        None => refresh::request_everything(&env.state),
    };
    requested.map_err(|error| Failed::new(format!("cannot request refresh: {error}")))?;
    say("gentle-status: refresh requested")
}

/// Returns the pid of the daemon, ours or the Node plugin's, once it has gone.
pub fn stop(env: &Env) -> Result<Option<u32>, Failed> {
    let pid = claim::holder(env).or_else(|| claim::node_daemon(env));
    pid.map(claim::terminate).transpose()?;
    if claim::holder(env).is_none() {
        // A pidfile left behind would have the producers start the daemon again.
        let _ = file::remove(&env.state.own(PID));
    }
    Ok(pid)
}

pub fn stop_command(env: &Env, purge: bool) -> Done {
    say(&match stop(env)? {
        Some(pid) => format!("gentle-status: stopped daemon (pid {pid})"),
        None => "gentle-status: no running daemon".to_owned(),
    })?;
    let complete = sweep(env, purge)?;
    say(match (purge, complete) {
        (false, true) => "gentle-status: handover sweep done",
        (false, false) => "gentle-status: handover sweep incomplete",
        (true, true) => "gentle-status: purged owned tokens",
        (true, false) => "gentle-status: purge incomplete (transport failure)",
    })?;
    if complete { Ok(()) } else { Err(Failed::silently()) }
}

/// Clears our names from panes with no agent, or with `purge` from all. Says if all went well.
pub fn sweep(env: &Env, purge: bool) -> Result<bool, Failed> {
    if purge {
        let _ = file::remove(&env.state.shared(RETIRED_NOTIFIED));
    }
    let panes = env.herdr.ask_panes(Request::ListPanes);
    let panes = panes
        .map_err(|failure| Failed::new(format!("snapshot failed; skipping handover sweep: {failure}")))?;
    let mut seq = Sequence::default();
    let mut complete = true;
    for request in panes.iter().flat_map(|pane| clearing(pane, purge, &mut seq)) {
        complete &= env.herdr.ask(request).err().is_none_or(|failure| failure.is_pane_gone());
    }
    Ok(complete)
}

fn clearing(pane: &Pane, purge: bool, seq: &mut Sequence) -> Vec<Request> {
    let id = || pane.pane_id.clone();
    let claimed = pane.agent.as_deref() == Some(GS_LABEL);
    let mut requests = Vec::from_iter(claimed.then(|| Request::ReleaseGs(id())));
    requests.extend((pane.display_agent.as_deref() == Some(GS_LABEL)).then(|| Request::HideGs(id())));
    if purge || claimed || pane.agent.is_none() {
        requests.extend(Picture::default().reports(&pane.tokens, false, false).into_iter().map(|patch| {
            let (ttl, seq) = (Duration::from_secs(1), seq.next_at(clock::boot()));
            Request::Tokens(TokenReport { pane: id(), source: SOURCE, patch, ttl, seq })
        }));
    }
    requests
}
