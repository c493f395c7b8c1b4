//! What the daemon reads from disk for every frame, so that a change needs no restart.

use std::path::PathBuf;
use std::time::Duration;

use crate::daemon::{Conditions, Notices};
use crate::edit::config::Config;
use crate::host::env::Env;
use crate::host::error::shown;
use crate::host::install::config_file;
use crate::host::settings;
use crate::host::state::log::Log;
use crate::host::state::{self, MODE, NOTICES};
use crate::stored::choices::SidebarMode;
use crate::stored::notices::Trial;
use crate::stored::settings::Settings;
use crate::sys::file;
use crate::token::cell::Unwired;
use crate::wire::launch::Installation;

/// Reads the daemon's [`Conditions`]. The larger files are read again only when they have changed.
pub struct ConditionsReader {
    declared_gs_root: Option<PathBuf>,
    installations: Vec<PathBuf>,
    stamp: Option<u64>,
    ages: bool,
    places: bool,
    unwired: Unwired,
    gs_root: Option<PathBuf>,
    notices_stamp: Option<u64>,
    notices: Option<Notices>,
}

impl ConditionsReader {
    pub fn new(env: &Env) -> ConditionsReader {
        let installations =
            env.possible_gs_roots().into_iter().map(|root| root.join("installation.json")).collect();
        ConditionsReader {
            declared_gs_root: env.declared_gs_root(),
            installations,
            stamp: None,
            ages: false,
            places: false,
            unwired: Unwired::default(),
            gs_root: None,
            notices_stamp: None,
            notices: None,
        }
    }

    pub fn read(&mut self, env: &Env, log: &mut Log) -> Conditions {
        let stamp =
            file::stamp(self.installations.iter().chain(&self.declared_gs_root).chain([&env.config_file]));
        if self.stamp != Some(stamp) {
            self.stamp = Some(stamp);
            // A config that does not parse leaves Herdr's layout as it was, and so ours too.
            let text = config_file::read(env).unwrap_or_default();
            if let Ok(config) = Config::parse(&text) {
                self.unwired = Unwired::named_in(&String::from_utf8_lossy(&text));
                self.ages = config.shows_ages();
                self.places = config.shows_places();
            }
            self.gs_root = self.find_gs_root();
        }
        let mode = env.state.mode();
        if mode == SidebarMode::Malformed {
            let path = env.state.path(MODE);
            let name = shown(&path);
            let version = file::stamp([&path]);
            log.once(&format!(
                "{name} is malformed, so the rows are off; run `gentle-status sidebar enable` ({version:x})"
            ));
        }
        let registry = file::stamp([env.plugin_registry()]);
        Conditions {
            sidebar_on: mode.is_on(),
            ages: self.ages,
            places: self.places,
            unwired: self.unwired,
            gs_root: self.gs_root.clone(),
            registry,
            preferences: env.state.preferences(),
            notices: self.read_notices(env, log),
        }
    }

    fn read_notices(&mut self, env: &Env, log: &mut Log) -> Option<Notices> {
        let stamp = file::stamp([env.settings_file().path, env.state.path(NOTICES)]);
        if self.notices_stamp.replace(stamp) != Some(stamp) {
            let settings = match settings::read(env) {
                Ok(settings) => settings,
                Err(failed) => {
                    log.once(&format!("notices are off: {}", failed.message));
                    Settings::default()
                }
            };
            let announced = env.state.announced();
            // A trial is sent even while notices are off, and with that setting nothing else comes due.
            let for_a_trial = (announced.trial == Some(Trial::WantedOnDesktop)).then_some(Duration::MAX);
            self.notices = settings.notify_after().or(for_a_trial).map(|after| Notices {
                after,
                settings: file::stamp([env.settings_file().path]),
                next_at: announced.next_at,
                ran_at: announced.ran_at,
            });
        }
        self.notices
    }

    fn find_gs_root(&self) -> Option<PathBuf> {
        let isolated =
            |path: &&PathBuf| state::read_small(path).is_some_and(|bytes| Installation::is_isolated(&bytes));
        match &self.declared_gs_root {
            Some(root) => root.is_dir().then(|| root.clone()),
            None => Some(self.installations.iter().find(isolated)?.parent()?.to_owned()),
        }
    }
}
