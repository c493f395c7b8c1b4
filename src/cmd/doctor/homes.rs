//! Checks of each Pi home: that our extension loads there, and that nothing else reports on its Pi.

use std::path::Path;

use crate::cmd::doctor::report::{Check, ENABLE, Report, SETUP};
use crate::host::env::Env;
use crate::host::error::shown;
use crate::host::gentle_shell;
use crate::host::install::exclusion::{EntryStatus, MOSHI_HOOK, STOCK};
use crate::host::install::payload::Payload;
use crate::host::install::pi_command::PiCommand;
use crate::host::install::pi_home::{self, PiHome};
use crate::text::shell_word;

pub fn check_homes(env: &Env, report: &mut Report, binary: &Path) {
    let homes = pi_home::find_all(env);
    if homes.is_empty() {
        report.warn(Check::Extension, "no Pi home was found", format!("install Pi, then: {SETUP}"));
    }
    let pi = PiCommand::find(env);
    for home in &homes {
        if let Some(pi) = &pi
            && pi.is_too_old_for(env, home)
        {
            report_too_old(env, report, pi, home);
            continue;
        }
        let name = shown(&home.0);
        let payload = Payload::extension(home.extension(), binary);
        if !home.has_our_extension() {
            report.warn(Check::Extension, format!("the extension is not installed in {name}"), SETUP);
        } else if payload.folder.exists() && !payload.is_foreign_extension() && !payload.is_current() {
            report.warn(Check::Extension, format!("the extension in {name} is not this version's"), SETUP);
        } else {
            report.pass(Check::Extension, format!("the extension is installed in {name}"));
        }
        if home.has_our_extension() {
            check_pi_starts(report, pi.as_ref(), home);
        }
        check_other_publishers(env, report, home);
    }
    check_launcher(env, report);
}

/// In its isolated home the launcher names Herdr's extension with `-e`, which no exclusion stops.
fn check_launcher(env: &Env, report: &mut Report) {
    if gentle_shell::has_never_run(env) {
        report.info(Check::Extension, gentle_shell::RUN_IT_FIRST);
    }
    let isolated = PiHome(env.isolated_pi_home());
    if !gentle_shell::is_installed(env) || !isolated.has_our_extension() {
        return;
    }
    let searched = [isolated, PiHome(env.own_pi_home()), PiHome(env.default_pi_home())];
    if let Some(home) = searched.iter().find(|home| STOCK.target_exists(home)) {
        let name = shown(&home.0);
        let message = format!(
            "`gentle-shell` can load Herdr's own Pi extension from {name} beside ours, and after /new or \
             /resume Herdr may then announce a finish while work goes on"
        );
        let remedy = format!("PI_CODING_AGENT_DIR={} herdr integration uninstall pi", shell_word(&name));
        report.warn(Check::Publisher, message, remedy);
    }
}

fn report_too_old(env: &Env, report: &mut Report, pi: &PiCommand, home: &PiHome) {
    let name = shown(&home.0);
    report.warn(Check::Pi, format!("{name}: {}", pi.too_old_sentence()), format!("pi update; {SETUP}"));
    if STOCK.is_ours_in(env, home) {
        let message = format!("nothing reports that Pi: Herdr's own Pi extension is switched off in {name}");
        report.fail(Check::Pi, message, SETUP);
    }
}

fn check_pi_starts(report: &mut Report, pi: Option<&PiCommand>, home: &PiHome) {
    let name = shown(&home.0);
    let Some(pi) = pi.filter(|pi| !pi.is_too_old()) else {
        return report.info(Check::Pi, format!("there is no `pi` on PATH that {name} can be tried with"));
    };
    match pi.check_start(home) {
        Ok(()) => {
            let version = pi.version().unwrap_or_else(|| "of an unknown version".to_owned());
            report.pass(Check::Pi, format!("Pi {version} starts with our extension in {name}"));
        }
        Err(problem) => {
            let remedy =
                format!("{SETUP}; if that does not help, see what this says: {}", home.pi_command("config"));
            report.fail(Check::Pi, format!("Pi was tried in {name}, and {problem}"), remedy);
        }
    }
}

fn check_other_publishers(env: &Env, report: &mut Report, home: &PiHome) {
    let name = shown(&home.0);
    if let Some(source) = home.node_package() {
        let message = format!("the Node plugin's Pi package is installed in {name}, and can contradict ours");
        report.warn(Check::Publisher, message, home.removal_command(&source));
    }
    match STOCK.status(home) {
        Err(failed) => {
            report.fail(Check::Publisher, failed.message, format!("mend that line, then: {ENABLE}"))
        }
        Ok(status)
            if status != EntryStatus::Present && STOCK.target_exists(home) && home.has_our_extension() =>
        {
            let remedy =
                if status == EntryStatus::ReadOnly { STOCK.by_hand(home) } else { ENABLE.to_owned() };
            report.warn(
                Check::Publisher,
                format!("Herdr's own Pi extension loads in {name}, and can contradict ours"),
                remedy,
            );
        }
        Ok(_) => {}
    }
    let rings_twice = env.state.moshi().enabled && home.has_our_extension() && MOSHI_HOOK.target_exists(home);
    if rings_twice && MOSHI_HOOK.status(home).is_ok_and(|status| status != EntryStatus::Present) {
        report.warn(
            Check::Publisher,
            format!("Moshi's own hook loads in {name} too"),
            "gentle-status moshi enable",
        );
    }
}
