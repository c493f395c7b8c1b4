//! Checks of the daemon, and of the ledger that it keeps.

use crate::cmd::doctor::report::{Check, Report, SETUP};
use crate::host::env::Env;
use crate::host::error::shown;
use crate::host::state::daemon_lock;
use crate::host::state::{LEDGER, PID};
use crate::text::shell_word;

const START: &str = "gentle-status";

pub fn check_daemon(env: &Env, report: &mut Report) {
    if let Some(pid) = daemon_lock::holder(env) {
        report.pass(Check::Daemon, format!("the daemon, which draws the rows, is running (pid {pid})"));
    } else if let Some(pid) = daemon_lock::node_daemon(env) {
        report.fail(Check::Daemon, format!("the Node plugin's daemon is running (pid {pid})"), SETUP);
    } else if let Some(pid) = daemon_lock::recorded_pid(env) {
        report.fail(Check::Daemon, format!("the daemon has died (it was pid {pid})"), START);
    } else if env.state.path(PID).exists() {
        report.warn(
            Check::Daemon,
            "the daemon is not running, and the file with its process id is damaged",
            START,
        );
    } else {
        report.warn(
            Check::Daemon,
            "the daemon is not running; our command starts it when given no arguments",
            START,
        );
    }
}

pub fn check_ledger(env: &Env, report: &mut Report) {
    match env.state.ledger() {
        Ok(ledger) => report.info(
            Check::Ledger,
            format!("{} Pi(s) on record as having died in the middle of their work", ledger.len()),
        ),
        Err(problem) => {
            let message = format!("{} is malformed ({problem})", shell_word(&shown(&env.state.path(LEDGER))));
            report.warn(Check::Ledger, message, "gentle-status --stop; gentle-status");
        }
    }
}
