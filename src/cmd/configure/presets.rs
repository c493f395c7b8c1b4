//! `--recommended` and `--defaults`: many choices at once.

use crate::cmd::configure::preferences::{Choices, PreferenceRequest};
use crate::cmd::out::warn_of_failed_backup;
use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::host::install::config_summary::{self, SummaryChange};
use crate::host::state::daemon_lock;
use crate::host::{notifier, settings};
use crate::notice::Notice;
use crate::stored::preferences::{DoneLasts, Failures, View, Words};
use crate::stored::settings::{Notifier, Settings};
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
        let defaults = Settings::default();
        Ok(match self {
            Preset::Recommended => PreferenceRequest {
                words: Some(Words::Plain),
                done: Some(DoneLasts::Kept),
                view: Some(View::Need),
                notify: (settings::read(env)?.notify == Notifier::Off)
                    .then(|| best_notifier(env))
                    .transpose()?,
                ..PreferenceRequest::default()
            },
            Preset::Defaults => PreferenceRequest {
                words: Some(Words::default()),
                done: Some(DoneLasts::default()),
                failures: Some(Failures::default()),
                view: Some(View::default()),
                notify: Some(defaults.notify),
                notify_after_s: Some(defaults.notify_after_s),
                remind_s: Some(defaults.remind_s),
                board: Some(defaults.board),
            },
        })
    }

    /// Returns what to tell the user. With `is_backed_up`, the rows have just been written.
    pub fn change_summary(self, env: &Env, is_backed_up: bool) -> Result<Option<String>, CommandError> {
        let is_wanted = self == Preset::Recommended;
        match config_summary::plan(env, is_wanted)? {
            SummaryChange::None => Ok(None),
            SummaryChange::ByHand(what) => Ok(Some(what)),
            SummaryChange::Edit(edit) => {
                (if is_backed_up { edit.without_backup() } else { edit })
                    .commit(env, warn_of_failed_backup)?;
                Ok(Some(
                    if is_wanted {
                        "added a summary to the tab bar"
                    } else {
                        "took our summary out of the tab bar"
                    }
                    .into(),
                ))
            }
        }
    }
}

/// Only a notice that has gone out proves that a desktop is there. Until a daemon runs, this shell stands in for it.
fn best_notifier(env: &Env) -> Result<Notifier, CommandError> {
    let sent = if daemon_lock::holder(env).is_some() {
        let earlier = settings::read(env)?;
        settings::store(env, &Settings { notify: Notifier::Desktop, ..earlier.clone() })?;
        let sent = notifier::try_out(env);
        settings::store(env, &earlier)?;
        sent
    } else {
        notifier::send(env, &Notifier::Desktop, &Notice::for_a_test())
    };
    Ok(if sent.is_ok() { Notifier::Desktop } else { Notifier::Toast })
}

/// Such as `changed words from gentle to plain`, for each choice that differs.
pub fn changes(before: &Choices, after: &Choices) -> Vec<String> {
    let [before, after] = [before, after].map(|choices| serde_json::json!(choices));
    let typed = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let changed = after.as_object().into_iter().flatten().filter(|(name, value)| before[name] != **value);
    changed
        .map(|(name, value)| format!("changed {name} from {} to {}", typed(&before[name]), typed(value)))
        .collect()
}
