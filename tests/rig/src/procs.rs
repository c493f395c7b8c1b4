//! A look at the process table.

use std::fs;

#[derive(Clone, Debug)]
pub struct Proc {
    pub pid: i32,
    pub name: String,
    pub state: char,
    pub parent: i32,
    pub group: i32,
}

impl Proc {
    /// `None` for a process that has gone, reaped or not.
    pub fn of(pid: i32) -> Option<Proc> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<&str> = rest.split(' ').take(3).collect();
        let state = fields[0].parse().ok().filter(|state| *state != 'Z')?;
        Some(Proc {
            pid,
            name: name.to_owned(),
            state,
            parent: fields[1].parse().ok()?,
            group: fields[2].parse().ok()?,
        })
    }

    /// The entries of `cmdline` or `environ`.
    pub fn list(&self, file: &str) -> Vec<String> {
        let bytes = fs::read(format!("/proc/{}/{file}", self.pid)).unwrap_or_default();
        String::from_utf8_lossy(&bytes)
            .split('\0')
            .filter(|entry| !entry.is_empty())
            .map(str::to_owned)
            .collect()
    }

    pub fn cwd(&self) -> Option<String> {
        fs::read_link(format!("/proc/{}/cwd", self.pid)).ok()?.to_str().map(str::to_owned)
    }

    pub fn signal(&self, signal: nix::sys::signal::Signal) {
        // It may have gone since it was listed.
        let _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(self.pid), signal);
    }
}

pub fn all() -> Vec<Proc> {
    let pids =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(Proc::of).collect()
}
