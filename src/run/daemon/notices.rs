//! Starting `notify --due`, which must not inherit the sandbox of our systemd unit.

use std::time::Duration;

use crate::daemon::Mode;
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::host::herdr::Call;
use crate::sys::child::Child;
use crate::sys::poll::{InFlight, Interest, Ready};
use crate::sys::process;
use crate::time::Boot;
use crate::wire::herdr::Request;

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
