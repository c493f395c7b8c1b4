//! Checks of the way in which notices go out.

use std::path::Path;

use crate::cmd::doctor::report::{Check, Report};
use crate::host::env::Env;
use crate::host::{notifier, settings};
use crate::stored::settings::Notifier;
use crate::sys::process;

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
