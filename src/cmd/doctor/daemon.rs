//! Checks of the daemon, of the notices that it sends, and of the files that it and the producers keep.

use std::path::Path;

use crate::cmd::doctor::report::{Check, Report, SETUP};
use crate::host::env::Env;
use crate::host::error::shown;
use crate::host::state::records::{self, Listed};
use crate::host::state::{LEDGER, PID, daemon_lock};
use crate::host::{notifier, settings};
use crate::stored::record::{Extent, Writer};
use crate::stored::settings::Notifier;
use crate::sys::file::{Durability, Staged};
use crate::sys::process;
use crate::text::{counted, shell_word};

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
            match ledger.len() {
                0 => "no Pi has died in the middle of its work".to_owned(),
                count => format!("{} died in the middle of a run", counted(count, "Pi")),
            },
        ),
        Err(problem) => {
            let message = format!("{} is malformed ({problem})", shell_word(&shown(&env.state.path(LEDGER))));
            report.warn(Check::Ledger, message, "gentle-status --stop; gentle-status");
        }
    }
}

const TEST: &str = "mend that, then: gentle-status notify --test";

pub fn check_notices(env: &Env, report: &mut Report) {
    let chosen = match settings::read(env) {
        Ok(settings) => settings.notify,
        Err(failed) => return report.warn(Check::Notices, failed.message, "mend that file, or delete it"),
    };
    let obstacle = match &chosen {
        Notifier::Off => return,
        Notifier::Toast => notifier::what_keeps_toasts_off(env).map(str::to_owned),
        Notifier::Desktop => {
            env.find_program("notify-send").is_none().then(|| "notify-send was not found".to_owned())
        }
        Notifier::Program(path) => {
            (!process::is_executable(Path::new(path))).then(|| format!("{path} cannot be run"))
        }
    };
    match (obstacle, env.state.announced().failure) {
        (Some(why), _) => report.warn(Check::Notices, format!("no notice can go out: {why}"), TEST),
        (None, Some(why)) => {
            report.warn(Check::Notices, format!("the last notice did not go out: {why}"), TEST)
        }
        (None, None) => report.pass(Check::Notices, format!("notices go out through {chosen}")),
    }
}

/// A full disk may still have room inside a block that is in use.
const PROBE_BYTES: usize = 8192;

pub fn check_records(env: &Env, report: &mut Report) {
    let folder = &env.state.server;
    let remedy = format!("make room in {}, and see that you may write there", shown(folder));
    if folder.exists()
        && let Err(error) = Staged::new(&folder.join("probe"), &[0; PROBE_BYTES], 0o600, Durability::Cached)
    {
        let message =
            format!("nothing can be stored ({error}), so the inbox, `log` and `wait` go by the rows alone");
        return report.warn(Check::Records, message, remedy);
    }
    let boot = records::this_boot();
    for listed in records::list(&env.state).iter().filter_map(|path| Listed::of(path)) {
        let path = shown(&listed.path);
        match listed.read(Extent::Whole, boot) {
            Some(kept) if kept.writer == Writer::Failing => {
                report.warn(
                    Check::Records,
                    format!("the record {path} could not be written, and is behind"),
                    &remedy,
                );
            }
            None if listed.path.exists() => {
                report.info(Check::Records, format!("the record {path} cannot be read, and is ignored"))
            }
            _ => {}
        }
    }
}
