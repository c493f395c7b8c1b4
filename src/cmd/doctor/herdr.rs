//! Checks of Herdr: that it runs, that it has our plugin, and that its config has our rows.

use std::path::{Path, PathBuf};

use crate::cmd::doctor::report::{Check, Report, SETUP};
use crate::host::env::Env;
use crate::host::error::shown;
use crate::host::install::payload::BINARY;
use crate::host::install::plugin::{self, OLDEST_HERDR};
use crate::host::install::{config_file, config_keys, steady_copy};
use crate::host::state::read_small;
use crate::stored::preferences::as_typed;
use crate::style::choice::StyleRequest;
use crate::sys::process;
use crate::text::counted;
use crate::wire::herdr::{HerdrError, MAX_PANES, PLUGIN_ID, Pane, Reply, Request, parse_version};

/// Returns Herdr's panes, if it lists them.
pub fn check_herdr(env: &Env, report: &mut Report) -> Option<Vec<Pane>> {
    if let Ok(Reply::Pong { version }) = env.herdr.ask(Request::Ping) {
        if parse_version(&version).is_some_and(|version| version < OLDEST_HERDR) {
            report.fail(Check::Herdr, format!("Herdr {version} is older than 0.8.2"), "herdr update");
        } else {
            report.pass(Check::Herdr, format!("Herdr {version} is running"));
        }
    }
    if env.pane().is_none() {
        report.info(Check::Herdr, "this shell is not in a Herdr pane, so a Pi started from it gets no row");
    }
    let socket = shown(&env.herdr.socket);
    let panes = match env.herdr.ask(Request::ListPanes) {
        Ok(Reply::Panes(panes)) => panes,
        failed => {
            let failure = failed.err().unwrap_or(HerdrError::Garbled);
            let remedy = match failure {
                HerdrError::SocketPathTooLong => "set HERDR_SOCKET_PATH to a shorter path, for Herdr too",
                _ => "start Herdr, with the command herdr",
            };
            report.fail(Check::Herdr, format!("cannot list Herdr's panes at {socket}: {failure}"), remedy);
            return None;
        }
    };
    if panes.unreadable > 0 {
        let message = format!(
            "there is no row for {} in Herdr's list that cannot be read",
            counted(panes.unreadable, "pane")
        );
        report.warn(Check::Herdr, message, "update gentle-status, which may be older than this Herdr");
    }
    if panes.readable.len() > MAX_PANES {
        let message = format!("Herdr has {} panes, and only {MAX_PANES} can get a row", panes.readable.len());
        report.warn(Check::Herdr, message, "close some panes, or move them to another Herdr session");
    }
    Some(panes.readable)
}

/// Returns the binary that the extension should be using.
pub fn check_plugin(env: &Env, report: &mut Report) -> PathBuf {
    let mut binary = env.install_folder().join(BINARY);
    match plugin::plugins(env).map(|all| all.into_iter().find(|plugin| plugin.plugin_id == PLUGIN_ID)) {
        Err(failed) => report.warn(Check::Plugin, failed.message, SETUP),
        Ok(None) => {
            report.warn(Check::Plugin, "the plugin is not registered, so nothing starts the daemon", SETUP)
        }
        Ok(Some(plugin)) => {
            binary = Path::new(&plugin.plugin_root).join(BINARY);
            if !plugin.enabled {
                report.fail(
                    Check::Plugin,
                    "the plugin is disabled",
                    format!("herdr plugin enable {PLUGIN_ID}"),
                );
            } else if process::is_executable(&binary) {
                report.pass(Check::Plugin, format!("the plugin is registered from {}", plugin.plugin_root));
                // Herdr shows nothing of a build step that succeeds.
                if let Some(why) = read_small(&binary.with_file_name("why-built")) {
                    report.info(
                        Check::Plugin,
                        format!("it was built from source: {}", String::from_utf8_lossy(&why).trim()),
                    );
                }
            } else {
                report.fail(
                    Check::Plugin,
                    format!("the plugin in {} has no {BINARY}", plugin.plugin_root),
                    SETUP,
                );
            }
        }
    }
    if steady_copy::is_passing(&binary) { steady_copy::path(env) } else { binary }
}

pub fn check_rows(env: &Env, report: &mut Report) {
    match config_file::plan_rows(env, StyleRequest::default()) {
        Ok(None) if config_file::is_block_outdated(env) => {
            let message =
                format!("the rows in {} are out of date, and it is read-only", shown(&env.config_file));
            report.warn(Check::Rows, message, "paste in what `gentle-status configure --print` gives");
        }
        Ok(None) => report.pass(Check::Rows, "the sidebar's rows are in Herdr's config"),
        Ok(Some(_)) => {
            let cause = match config_file::palette_of_new_theme(env) {
                Some(palette) => {
                    format!("lack the {} colours that Herdr's theme now calls for", as_typed(palette))
                }
                None => "are missing or out of date, as after a change to your general rows".to_owned(),
            };
            let message = format!("the rows in {} {cause}", shown(&env.config_file));
            report.warn(Check::Rows, message, "gentle-status configure --apply --reload");
        }
        Err(failed) => report.fail(
            Check::Rows,
            failed.message,
            "mend that line, then: gentle-status configure --apply --reload",
        ),
    }
}

pub fn check_keys(env: &Env, report: &mut Report) {
    for clash in config_keys::clashes(env).unwrap_or_default() {
        let message = format!(
            "you have bound {} to something else, so it may not run our `{}`",
            clash.key, clash.action
        );
        let remedy = if clash.can_be_moved() {
            "gentle-status setup --keys"
        } else {
            "give one of the two another key"
        };
        report.warn(Check::Keys, message, remedy);
    }
}
