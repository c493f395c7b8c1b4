//! Other processes, through `/proc` and signals.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rustix::process::{Pid, geteuid, kill_process};

use crate::sys::file;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Terminate,
    Kill,
    Continue,
}

/// `None` once the process has gone.
pub fn status(pid: u32) -> Option<ProcessStatus> {
    parse_stat(&read(pid, "stat")?)
}

/// The process's command line, from the program's name on. `None` once the process has gone.
pub fn arguments(pid: u32) -> Option<Vec<Vec<u8>>> {
    Some(parse_cmdline(&read(pid, "cmdline")?))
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
    let entries = parse_cmdline(&read(pid, "environ")?);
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    /// Running, or waiting for something.
    Running,
    /// Stopped by a signal, as after Ctrl+Z.
    Stopped,
    /// The process has exited, and its parent has not yet collected it.
    Exited,
}

/// One entry of the process table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProcessStatus {
    pub name: Vec<u8>,
    pub state: RunState,
    /// Zero if it has none that we can see.
    pub parent: u32,
    pub group: u32,
    /// The leader of its terminal's session. `None` if we cannot see it, as from inside a container.
    pub session: Option<u32>,
    /// The group that has its terminal, if it has one.
    pub foreground: Option<u32>,
}

pub fn parse_stat(bytes: &[u8]) -> Option<ProcessStatus> {
    // The name is the process's own choice and may hold spaces and brackets.
    let open = bytes.iter().position(|byte| *byte == b'(')?;
    let close = bytes.iter().rposition(|byte| *byte == b')')?;
    let name = bytes.get(open + 1..close)?.to_vec();
    let mut fields = std::str::from_utf8(bytes.get(close + 1..)?).ok()?.split_ascii_whitespace();
    let state = match fields.next()?.parse().ok()? {
        'T' => RunState::Stopped,
        'Z' => RunState::Exited,
        _ => RunState::Running,
    };
    let parent = fields.next()?.parse().ok()?;
    let group = fields.next()?.parse().ok()?;
    // The kernel writes 0 for a leader outside this PID namespace, and -1 for no foreground group.
    let session: u32 = fields.next()?.parse().ok()?;
    let foreground = fields.nth(1)?.parse().ok();
    Some(ProcessStatus { name, state, parent, group, session: (session != 0).then_some(session), foreground })
}

pub fn parse_cmdline(bytes: &[u8]) -> Vec<Vec<u8>> {
    let bytes = bytes.strip_suffix(b"\0").unwrap_or(bytes);
    bytes.split(|byte| *byte == 0).map(<[u8]>::to_vec).collect()
}

thread_local! {
    static ABANDONED: RefCell<Vec<Child>> = const { RefCell::new(Vec::new()) };
}

/// Keeps a killed child that the kernel has not yet let go of, as on a dead network mount.
pub fn abandon(child: Child) {
    ABANDONED.with_borrow_mut(|children| children.push(child));
}

pub fn count_abandoned() -> usize {
    ABANDONED.with_borrow(Vec::len)
}

/// Collects the abandoned children that have exited since, without waiting for the others.
pub fn reap_abandoned() {
    for mut child in ABANDONED.take() {
        if matches!(child.try_wait(), Ok(None)) {
            abandon(child);
        }
    }
}
