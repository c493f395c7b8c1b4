//! The far end of a link. It lives until its input ends or falls silent, and so does whatever it was asked to do.

use std::io::{self, Write};

use crate::fleet::protocol::{AgentDiffer, FromRemote, Heartbeat, MAX_BYTES_TO_REMOTE, ToRemote};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::Fleet;
use crate::host::processes::Program;
use crate::host::state::daemon_lock;
use crate::sys::lines::Lines;
use crate::sys::poll::Interest;
use crate::sys::{clock, process};
use crate::wire::fact::PROTOCOL;
use crate::wire::json_line;
use crate::wire::server::ServerName;

pub fn run(login: &Env) -> CommandResult {
    send(&FromRemote::Hello { now: clock::now().wall, protocol: PROTOCOL })?;
    let stdin = io::stdin();
    let mut lines = Lines::new(MAX_BYTES_TO_REMOTE);
    let mut heartbeat = Heartbeat::at_far_end(clock::boot());
    let daemons = daemons_env(login);
    let mut knows_folders = daemons.is_some();
    let mut fleet: Fleet<u64> = Fleet::new(daemons.as_ref().unwrap_or(login), &[])?;
    let mut differ = AgentDiffer::default();
    let mut owes_settled = false;
    loop {
        if owes_settled && fleet.is_settled() {
            owes_settled = false;
            send(&FromRemote::Settled)?;
        }
        let mut interest = Interest::default();
        interest.readable(&stdin);
        interest.until(Some(heartbeat.deadline()));
        let (ready, events) = fleet.wait(interest)?;
        let now = clock::now();
        if ready.has(&stdin) {
            if !lines.fill(&stdin)? {
                return Ok(());
            }
            heartbeat.handle_bytes(now.boot);
        }
        if heartbeat.is_silent(now.boot) {
            return Ok(());
        }
        while let Some(line) = lines.next_line() {
            match line.ok().and_then(|line| serde_json::from_slice(line).ok()) {
                Some(ToRemote::Watch) => {
                    fleet.watch_all_sessions();
                    owes_settled = true;
                }
                Some(ToRemote::Request { id, session, request }) => {
                    fleet.submit_to(now, id, Some(ServerName::of_local(&session, &[])), request);
                }
                Some(ToRemote::Beat) => {}
                None => return Err(CommandError::new("that is not understood here; update gentle-status")),
            }
        }
        if heartbeat.poll(now.boot) {
            send(&FromRemote::Beat)?;
            if !knows_folders && let Some(env) = daemons_env(login) {
                knows_folders = true;
                fleet.use_folders_of(&env);
            }
        }
        events
            .into_iter()
            .filter_map(|event| differ.message_for(event))
            .try_for_each(|message| send(&message))?;
    }
}

fn send(message: &FromRemote) -> io::Result<()> {
    io::stdout().write_all(&json_line(message))
}

/// `None` while none of this user's daemons runs.
fn daemons_env(login: &Env) -> Option<Env> {
    let servers = login.all_servers();
    let others = process::all().filter(|pid| matches!(Program::of(*pid), Program::Daemon { .. }));
    servers.iter().filter_map(daemon_lock::holder).chain(others).find_map(Env::with_folders_of)
}
