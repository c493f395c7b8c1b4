//! `doctor`: every link from Herdr to each Pi, with the command that mends it.

mod daemon;
mod herdr;
mod homes;
mod panes;
mod report;

use serde_json::json;

use crate::cmd::cli::{Command, Flag, Format, Group, Name};
use crate::cmd::doctor::daemon::{check_daemon, check_ledger, check_notices, check_records};
use crate::cmd::doctor::herdr::{check_herdr, check_keys, check_plugin, check_rows};
use crate::cmd::doctor::homes::check_homes;
use crate::cmd::doctor::panes::check_panes;
use crate::cmd::doctor::report::{Check, ENABLE, Report, SETUP};
use crate::cmd::out::{say_indented_json, say_painted};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_file::terminal_palette;
use crate::host::install::pi_home::{self, PiHome};
use crate::host::install::plugin;
use crate::host::state::{MODE, daemon_lock};
use crate::stored::choices::SidebarMode;
use crate::text::counted;
use crate::wire::herdr::PLUGIN_ID;

pub const COMMAND: Command = Command {
    name: Name::Word("doctor"),
    group: Group::Diagnose,
    summary: "Check the installation, and say how to mend it",
    about: "\
Checks Herdr, the plugin, the daemon, the rows, each Pi home (the folder with a
Pi's settings) and each Pi pane. Changes nothing. Exits 1 if a check fails.",
    parameters: &[&Flag::JSON],
    run: |env, args| doctor(env, args.format()),
};

fn doctor(env: &Env, format: Format) -> CommandResult {
    let mut report = Report::default();
    check_everything(env, &mut report);
    let failures = report.failures();
    match format {
        Format::Json => say_indented_json(&json!({ "ok": failures == 0, "findings": report }))?,
        Format::Text => say_painted(&report.painted_lines(terminal_palette(env)))?,
    }
    if failures == 0 {
        Ok(())
    } else {
        Err(CommandError::new(format!("{} failed", counted(failures, "check"))).already_in_json())
    }
}

fn check_everything(env: &Env, report: &mut Report) {
    if !is_anything_installed(env) {
        report.fail(Check::Plugin, "nothing is installed", SETUP);
        check_herdr(env, report);
        return;
    }
    let mode = env.state.mode();
    match mode {
        SidebarMode::Malformed => {
            let message = format!("{} is malformed, so the rows are off", shown(&env.state.path(MODE)));
            report.fail(Check::Mode, message, ENABLE);
            return;
        }
        SidebarMode::Disabled => {
            report.pass(Check::Mode, "the sidebar is switched off; Herdr draws its own rows")
        }
        SidebarMode::Unset | SidebarMode::Enabled => report.pass(Check::Mode, "the sidebar is switched on"),
    }
    let panes = check_herdr(env, report);
    if !mode.is_on() {
        return;
    }
    let binary = check_plugin(env, report);
    // Herdr starts the daemon, so without Herdr there is nothing more to mend.
    if panes.is_some() {
        check_daemon(env, report);
    }
    check_rows(env, report);
    check_keys(env, report);
    report.pass(
        Check::Preferences,
        format!("your preferences, which `configure` sets, are: {}", env.state.preferences()),
    );
    check_notices(env, report);
    check_homes(env, report, &binary);
    if let Some(panes) = panes {
        check_panes(env, report, &panes);
    }
    check_ledger(env, report);
    check_records(env, report);
}

pub fn is_anything_installed(env: &Env) -> bool {
    env.install_folder().exists()
        || pi_home::find_all(env).iter().any(PiHome::has_our_extension)
        || daemon_lock::holder(env).is_some()
        || plugin::plugins(env).is_ok_and(|all| all.iter().any(|plugin| plugin.plugin_id == PLUGIN_ID))
}
