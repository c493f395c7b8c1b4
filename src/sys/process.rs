//! Other processes, through `/proc` and signals.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, geteuid, kill_process};

pub use crate::sys::process_status::{ProcessStatus, RunState};
use crate::sys::{file, procfs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Terminate,
    Kill,
    Continue,
}

/// `None` once the process has gone.
pub fn status(pid: u32) -> Option<ProcessStatus> {
    procfs::parse_stat(&read(pid, "stat")?)
}

/// The process's command line, from the program's name on. `None` once the process has gone.
pub fn arguments(pid: u32) -> Option<Vec<Vec<u8>>> {
    Some(procfs::parse_cmdline(&read(pid, "cmdline")?))
}

pub fn descends_from(ancestor: u32) -> bool {
    /// Ids can be reused while the chain is read, so it need not end.
    const MAX_GENERATIONS: usize = 256;
    let parent = |pid: &u32| status(*pid).map(|status| status.parent).filter(|parent| *parent != 0);
    std::iter::successors(parent(&std::process::id()), parent)
        .take(MAX_GENERATIONS)
        .any(|pid| pid == ancestor)
}

/// The ids of all processes that we can see.
pub fn all() -> impl Iterator<Item = u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// A variable as the process had it at its start.
pub fn variable(pid: u32, name: &str) -> Option<OsString> {
    let entries = procfs::parse_cmdline(&read(pid, "environ")?);
    let value = entries.iter().find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    Some(OsStr::from_bytes(value).to_owned())
}

fn read(pid: u32, name: &str) -> Option<Vec<u8>> {
    file::read(Path::new(&format!("/proc/{pid}/{name}")), 1 << 20).ok()?
}

/// A command that runs `binary`, and that the process table lists as `name`.
pub fn command_named(name: &str, binary: &Path) -> Command {
    let mut command = Command::new(binary);
    command.arg0(name);
    command
}

/// Turns this process into `command`, with the same id. It returns only if that fails.
pub fn replace_with(command: &mut Command) -> io::Error {
    command.exec()
}

/// Whether our user owns the file. For a symlink, that is the link itself.
pub fn owns(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.uid() == geteuid().as_raw())
}

pub fn is_ours(pid: u32) -> bool {
    owns(Path::new(&format!("/proc/{pid}")))
}

pub fn signal(pid: u32, signal: Signal) -> io::Result<()> {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?;
    let signal = match signal {
        Signal::Terminate => rustix::process::Signal::TERM,
        Signal::Kill => rustix::process::Signal::KILL,
        Signal::Continue => rustix::process::Signal::CONT,
    };
    Ok(kill_process(pid, signal)?)
}

/// Fails if the parent, whose id is given, has died already.
pub fn die_with_parent(parent: u32) -> io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    if std::os::unix::process::parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
}

pub fn leave_session() -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(())
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

pub fn find_on_path(search_path: &OsStr, name: &str) -> Option<PathBuf> {
    let folders = std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(name)).find(|path| is_executable(path))
}

pub fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())?;
    Ok(bytes)
}

/// Runs this very build, even after its file has been replaced.
pub fn own_image() -> &'static Path {
    Path::new("/proc/self/exe")
}

/// The leader of our terminal's session. `None` if we cannot see it, as from inside a container.
pub fn own_terminal_session() -> Option<u32> {
    status(std::process::id())?.session
}
