//! The options of `configure` that need no edit of Herdr's config, and the report of every choice.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use crate::cmd::cli::{Args, DURATION, Value, ValueOption};
use crate::host::daemon_control::wake_daemons;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::view;
use crate::host::install::config_file;
use crate::host::state::PREFERENCES;
use crate::host::{notifier, settings};
use crate::stored::preferences::{DoneLasts, Failures, Preferences, View, Words, as_typed};
use crate::stored::settings::{BoardReach, Notifier, Settings};
use crate::style::{Layout, Palette};
use crate::sys::process;

pub const WORDS: ValueOption<Words> = ValueOption {
    name: "words",
    value: Value::OneOf(&[("gentle", Words::Gentle), ("plain", Words::Plain)]),
    help: "Plain says working, review and failed",
};
pub const DONE: ValueOption<DoneLasts> = ValueOption {
    name: "done",
    value: Value::OneOf(&[("timed", DoneLasts::Timed), ("kept", DoneLasts::Kept)]),
    help: "Kept says done until you have read it",
};
pub const FAILURES: ValueOption<Failures> = ValueOption {
    name: "failures",
    value: Value::OneOf(&[("announce", Failures::Announce), ("quiet", Failures::Quiet)]),
    help: "Announce tells Herdr and the phone",
};
pub const VIEW: ValueOption<View> = ValueOption {
    name: "view",
    value: Value::OneOf(&[("all", View::All), ("active", View::Active), ("need", View::Need)]),
    help: "Hide idle Pis, or sort by need",
};

pub const NOTIFY: ValueOption<Notifier> = ValueOption {
    name: "notify",
    value: Value::Free {
        placeholder: "HOW",
        expected: "off, toast, desktop or the absolute path of a program",
        parse: |typed| Notifier::parse(typed.to_str()?),
    },
    help: "Off, toast, desktop or /path/to/program",
};
pub const NOTIFY_AFTER: ValueOption<Duration> =
    ValueOption { name: "notify-after", value: DURATION, help: "How long an item must stay unread" };
pub const REMIND: ValueOption<Duration> =
    ValueOption { name: "remind", value: DURATION, help: "Until the first reminder; 0 for none" };
pub const BOARD: ValueOption<BoardReach> = ValueOption {
    name: "board",
    value: Value::OneOf(&[("here", BoardReach::Here), ("everywhere", BoardReach::Everywhere)]),
    help: "What the board's key shows",
};

/// What was asked for on the command line. A preference that was not mentioned is `None`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct PreferenceRequest {
    pub words: Option<Words>,
    pub done: Option<DoneLasts>,
    pub failures: Option<Failures>,
    pub view: Option<View>,
    pub notify: Option<Notifier>,
    pub notify_after_s: Option<u64>,
    pub remind_s: Option<u64>,
    pub board: Option<BoardReach>,
}

impl PreferenceRequest {
    pub fn of(args: &Args) -> Result<PreferenceRequest, CommandError> {
        let seconds = |span: Duration| span.as_secs_f64().ceil() as u64;
        Ok(PreferenceRequest {
            words: args.option(&WORDS)?,
            done: args.option(&DONE)?,
            failures: args.option(&FAILURES)?,
            view: args.option(&VIEW)?,
            notify: args.option(&NOTIFY)?,
            notify_after_s: args.option(&NOTIFY_AFTER)?.map(seconds),
            remind_s: args.option(&REMIND)?.map(seconds),
            board: args.option(&BOARD)?,
        })
    }

    pub fn is_explicit(&self) -> bool {
        *self != PreferenceRequest::default()
    }

    /// Refuses now what [`apply`](Self::apply) could not do.
    pub fn check(&self, env: &Env) -> CommandResult {
        if let Some(Notifier::Program(path)) = &self.notify
            && !process::is_executable(Path::new(path))
        {
            return Err(CommandError::new(format!("{path} is no program that can be run")));
        }
        if self.changed_settings(env)?.is_some() {
            settings::check_writable(env)?;
        }
        if self.is_about_the_sidebar() { env.state.check_writable(PREFERENCES) } else { Ok(()) }
    }

    /// Stores the preferences and has each daemon act on them. Returns what stood in the way.
    pub fn apply(&self, env: &Env) -> Result<Vec<String>, CommandError> {
        let mut told = Vec::new();
        if self.is_about_the_sidebar() {
            let earlier = env.state.preferences();
            let preferences = Preferences {
                words: self.words.unwrap_or(earlier.words),
                done: self.done.unwrap_or(earlier.done),
                failures: self.failures.unwrap_or(earlier.failures),
                view: self.view.unwrap_or(earlier.view),
            };
            env.state.store_preferences(preferences)?;
        }
        if let Some(settings) = self.changed_settings(env)? {
            settings::store(env, &settings)?;
        }
        if let Some(asked) = self.view
            && env.state.mode().is_on()
        {
            told.extend(view::set_everywhere(env, asked));
        }
        if self.notify == Some(Notifier::Toast) {
            told.extend(notifier::what_keeps_toasts_off(env).map(str::to_owned));
        }
        wake_daemons(env);
        Ok(told)
    }

    /// How the choices of the kinds that were asked for stand now.
    pub fn describe(&self, env: &Env) -> Vec<String> {
        let choices = Choices::read(env);
        let sidebar = self.is_about_the_sidebar().then(|| choices.preferences.to_string());
        sidebar.into_iter().chain(self.is_about_the_settings().then(|| choices.describe_settings())).collect()
    }

    fn is_about_the_sidebar(&self) -> bool {
        self.words.is_some() || self.done.is_some() || self.failures.is_some() || self.view.is_some()
    }

    fn is_about_the_settings(&self) -> bool {
        self.notify.is_some()
            || self.notify_after_s.is_some()
            || self.remind_s.is_some()
            || self.board.is_some()
    }

    fn changed_settings(&self, env: &Env) -> Result<Option<Settings>, CommandError> {
        if !self.is_about_the_settings() {
            return Ok(None);
        }
        let earlier = settings::read(env)?;
        let settings = Settings {
            notify: self.notify.clone().unwrap_or(earlier.notify.clone()),
            notify_after_s: self.notify_after_s.unwrap_or(earlier.notify_after_s),
            remind_s: self.remind_s.unwrap_or(earlier.remind_s),
            board: self.board.unwrap_or(earlier.board),
            machines: earlier.machines.clone(),
        };
        Ok((settings != earlier).then_some(settings))
    }
}

/// Every choice that `configure` can make, as it stands.
#[derive(Serialize)]
pub struct Choices {
    layout: Layout,
    palette: Palette,
    /// No palette has been chosen.
    follows_theme: bool,
    #[serde(flatten)]
    preferences: Preferences,
    #[serde(flatten)]
    settings: Settings,
}

impl Choices {
    pub fn read(env: &Env) -> Choices {
        let style = config_file::shown_style(env);
        let (preferences, settings) = (env.state.preferences(), settings::read(env).unwrap_or_default());
        Choices {
            layout: style.layout,
            palette: style.palette,
            follows_theme: env.state.style().palette.is_none(),
            preferences,
            settings,
        }
    }

    pub fn describe(&self) -> String {
        format!("layout {}, palette {}, {}", as_typed(self.layout), as_typed(self.palette), self.preferences)
    }

    pub fn describe_settings(&self) -> String {
        let Settings { notify, notify_after_s, remind_s, board, .. } = &self.settings;
        format!(
            "notify {notify}, notify-after {notify_after_s}s, remind {remind_s}s, board {}",
            as_typed(board)
        )
    }
}
