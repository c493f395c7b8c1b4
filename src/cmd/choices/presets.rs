//! `--recommended` and `--defaults`: many choices at once.

use crate::cmd::choices::preferences::PreferenceRequest;
use crate::cmd::out::warn_of_failed_backup;
use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::host::install::config_keys::{self, ConfigChange};
use crate::host::state::daemon_lock;
use crate::host::{notifier, settings};
use crate::notice::Notice;
use crate::stored::notices::Trial;
use crate::stored::settings::Notifier;
use crate::style::Layout;
use crate::style::choice::{PaletteRequest, StyleRequest};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preset {
    Recommended,
    Defaults,
}

impl Preset {
    pub fn style(self) -> StyleRequest {
        match self {
            Preset::Recommended => StyleRequest { layout: Some(Layout::Roomy), palette: None },
            Preset::Defaults => {
                StyleRequest { layout: Some(Layout::Default), palette: Some(PaletteRequest::Auto) }
            }
        }
    }

    pub fn preferences(self, env: &Env) -> Result<PreferenceRequest, CommandError> {
        Ok(match self {
            Preset::Recommended => {
                let has_no_notifier = settings::read(env)?.notify == Notifier::Off;
                PreferenceRequest::recommended(has_no_notifier.then(|| best_notifier(env)))
            }
            Preset::Defaults => PreferenceRequest::defaults(),
        })
    }
}

/// Adds or removes our summary as the preset has it, and has it follow `--board`. Returns what to tell the user. With
/// `is_backed_up`, the rows have just been written.
pub fn change_summary(
    env: &Env,
    preset: Option<Preset>,
    is_backed_up: bool,
) -> Result<Option<String>, CommandError> {
    let edit = match config_keys::plan_summary(env, preset.map(|preset| preset == Preset::Recommended))? {
        ConfigChange::None => return Ok(None),
        ConfigChange::ByHand(what) => return Ok(Some(what)),
        ConfigChange::Edit(edit) if is_backed_up => edit.without_backup(),
        ConfigChange::Edit(edit) => edit,
    };
    edit.commit(env, warn_of_failed_backup)?;
    let done = match preset {
        Some(Preset::Recommended) => "added a summary to the tab bar",
        Some(Preset::Defaults) => "took our summary out of the tab bar",
        None => "the summary in the tab bar now counts the same servers as the board",
    };
    Ok(Some(done.to_owned()))
}

/// Only a notice that has gone out proves that a desktop is there. Until a daemon runs, this shell stands in for it.
fn best_notifier(env: &Env) -> Notifier {
    let sent = match daemon_lock::holder(env) {
        Some(_) => notifier::try_out(env, Trial::WantedOnDesktop),
        None => notifier::send(env, &Notifier::Desktop, &Notice::for_a_test()),
    };
    if sent.is_ok() { Notifier::Desktop } else { Notifier::Toast }
}
