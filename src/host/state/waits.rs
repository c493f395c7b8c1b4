//! `waits/<waiter>.<target>.<pid>`: an empty file for each command that keeps one agent waiting for another. It
//! counts for as long as that command holds its lock.

use std::path::Path;
use std::time::Duration;

use crate::agent::circle::WaitsFor;
use crate::host::processes::has_exited;
use crate::host::state::{StateDir, WAITS};
use crate::stored::record::RecordId;
use crate::sys::file;
use crate::sys::lock::{self, Lock};

/// Keep it for as long as the wait lasts.
#[derive(Default)]
pub struct DeclaredWait(Option<Lock>);

impl Drop for DeclaredWait {
    fn drop(&mut self) {
        if let Some(lock) = &self.0 {
            // A file that is left has no lock, and so does not count.
            let _ = file::remove(lock.path());
        }
    }
}

/// With a state folder that cannot be written, nobody else learns of the wait.
pub fn hold(state: &StateDir, WaitsFor { waiter, target }: WaitsFor) -> DeclaredWait {
    let own = state.file(WAITS).entry(format!("{waiter}.{target}.{}", std::process::id()));
    let lock = own.lock(Duration::ZERO).ok();
    if let Some(lock) = &lock {
        // An open board hears of the write, which it would not of the lock. Without that it only learns later.
        let _ = lock.write(b"");
    }
    DeclaredWait(lock)
}

pub fn of_others(state: &StateDir) -> Vec<WaitsFor> {
    file::list(&state.path(WAITS), |_| true).iter().filter_map(|path| read(path)).collect()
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
