//! `waits/<waiter>.<target>.<pid>`: an empty file for each command that keeps one agent waiting for another. It
//! counts for as long as that command holds its lock.

use std::path::Path;
use std::time::Duration;

use crate::agent::Agent;
use crate::agent::circle::WaitsFor;
use crate::agent::survey::Survey;
use crate::agent::target::Target;
use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::host::herdr::survey;
use crate::host::processes::{has_exited, pi_at};
use crate::host::state::{StateDir, WAITS};
use crate::stored::record::RecordId;
use crate::sys::lock::{self, Lock};
use crate::sys::{clock, file, process};

/// Keep it for as long as the wait lasts.
pub struct DeclaredWait(Option<Lock>);

impl Drop for DeclaredWait {
    fn drop(&mut self) {
        if let Some(lock) = &self.0 {
            // A file that is left has no lock, and so does not count.
            let _ = file::remove(lock.path());
        }
    }
}

/// Refuses a wait for `agent` that would keep it from ever finishing. The wait is declared before the others are
/// read, so of two that begin at once at least one sees the other.
pub fn declare(env: &Env, survey: &Survey, agent: &Agent) -> Result<DeclaredWait, CommandError> {
    let (Some(waiter), Some(target)) = (agent_that_runs_us(env, survey), agent.channel) else {
        return Ok(DeclaredWait(None));
    };
    if waiter == target.record {
        return Err(CommandError::new(format!(
            "{} runs this command, so it cannot finish while the command waits; put `setsid -f` before the \
             command to let it go on alone",
            agent.described()
        )));
    }
    let own = env.state.file(WAITS).entry(format!("{waiter}.{}.{}", target.record, std::process::id()));
    // With a state folder that cannot be written, only the others' waits are known.
    let declared = DeclaredWait(own.lock(Duration::ZERO).ok());
    if (WaitsFor { waiter, target: target.record }).closes_a_circle(&of_others(&env.state)) {
        return Err(CommandError::new(format!(
            "{} is waiting for this agent, so neither could ever finish; say it in this agent's answer instead",
            agent.described()
        )));
    }
    Ok(declared)
}

pub fn of_others(state: &StateDir) -> Vec<WaitsFor> {
    file::list(&state.path(WAITS), |_| true).iter().filter_map(|path| read(path)).collect()
}

/// The agent of our pane, if it is at work and we descend from its Pi.
fn agent_that_runs_us(env: &Env, survey: &Survey) -> Option<RecordId> {
    let own = survey::find(env, survey, &Target::parse(env.pane()?.as_str())?, clock::now().wall).ok()?;
    let address = own.channel.filter(|_| own.is_working())?;
    process::descends_from(pi_at(&env.state, address)?).then_some(address.record)
}

/// Looking at a lock of our own would free it, and a circle through it ends at us anyway.
fn read(path: &Path) -> Option<WaitsFor> {
    let (wait, pid) =
        parse_name(path.file_name()?.to_str()?).filter(|(_, pid)| *pid != std::process::id())?;
    if lock::holder(path).is_some() {
        return Some(wait);
    }
    if has_exited(pid) {
        // A file that cannot be removed only takes up room.
        let _ = file::remove(path);
    }
    None
}

pub fn is_name_of_one(name: &str) -> bool {
    parse_name(name).is_some()
}

fn parse_name(name: &str) -> Option<(WaitsFor, u32)> {
    let mut parts = name.split('.');
    let (waiter, target) = (RecordId::parse(parts.next()?)?, RecordId::parse(parts.next()?)?);
    Some((WaitsFor { waiter, target }, parts.next()?.parse().ok()?))
}
