//! The daemon's children: git, and `notify --due`.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::daemon::{GIT_WITHIN, MAX_GIT_BYTES, Mode};
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::host::herdr::Call;
use crate::sys::child::Child;
use crate::sys::mounts::Mounts;
use crate::sys::poll::{InFlight, Interest, Ready};
use crate::sys::{file, process};
use crate::time::Boot;
use crate::wire::herdr::Request;

pub fn spawn(env: &Env, folder: &str, args: &[&str]) -> Child {
    let mut git = Command::new(env.git());
    // With `-C` rather than a working directory, it is the child that hangs on a dead mount.
    git.args(["--no-optional-locks", "-C", folder]).args(args);
    git.env("LC_ALL", "C").env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0");
    for inherited in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE"] {
        git.env_remove(inherited);
    }
    Child::spawn(&mut git, GIT_WITHIN, MAX_GIT_BYTES)
}

/// `None` on a network mount. Even a `stat` can hang there, so only git looks, which can be killed.
pub fn stamp(files: &[PathBuf]) -> Option<u64> {
    let mounts = Mounts::read()?;
    if files.iter().all(|path| mounts.is_local(path)) { Some(file::stamp(files)) } else { None }
}

/// The command gives its notifier a third of this, and may run it twice.
const ENDS_WITHIN: Duration = Duration::from_secs(90);

#[derive(Default)]
pub struct NoticeRuns {
    children: InFlight<(), Child>,
    through_herdr: InFlight<(), Call>,
}

impl NoticeRuns {
    pub fn start(&mut self, env: &Env, mode: Mode) {
        if mode == Mode::Supervised {
            self.through_herdr.push((), env.herdr.call_as(Request::RunAction("notify"), mode.policy()));
        } else {
            let mut command = daemon_control::command(env, process::own_image());
            let child = Child::spawn(command.args(["notify", "--due"]), ENDS_WITHIN, 64 << 10);
            self.children.push((), child.outliving_us());
        }
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        self.children.interest(interest);
        self.through_herdr.interest(interest);
    }

    /// Says why, for each that has come to nothing.
    pub fn advance(&mut self, ready: &Ready, now: Boot) -> Vec<String> {
        let children =
            self.children.advance(ready, now).into_iter().filter_map(|((), output)| match output {
                Ok(output) => (!output.success).then(|| output.complaint()),
                Err(error) => Some(error.to_string()),
            });
        let calls =
            self.through_herdr.advance(ready, now).into_iter().filter_map(|((), outcome)| outcome.err());
        children.chain(calls.map(|failure| failure.to_string())).collect()
    }
}
