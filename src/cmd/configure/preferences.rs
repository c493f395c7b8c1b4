//! The options of `configure` that need no edit of Herdr's config, and the report of every choice.

use serde::Serialize;

use crate::cmd::cli::{Args, Value, ValueOption};
use crate::host::daemon_control::wake_daemons;
use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::host::herdr::view;
use crate::host::install::config_file;
use crate::stored::preferences::{DoneLasts, Failures, Preferences, View, Words, as_typed};
use crate::style::{Layout, Palette};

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
    value: Value::OneOf(&[("quiet", Failures::Quiet), ("announce", Failures::Announce)]),
    help: "Announce tells Herdr and the phone",
};
pub const VIEW: ValueOption<View> = ValueOption {
    name: "view",
    value: Value::OneOf(&[("all", View::All), ("active", View::Active), ("need", View::Need)]),
    help: "Hide idle Pis, or sort by need",
};

/// What was asked for on the command line. A preference that was not mentioned is `None`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PreferenceRequest {
    words: Option<Words>,
    done: Option<DoneLasts>,
    failures: Option<Failures>,
    view: Option<View>,
}

impl PreferenceRequest {
    pub fn of(args: &Args) -> Result<PreferenceRequest, CommandError> {
        Ok(PreferenceRequest {
            words: args.option(&WORDS)?,
            done: args.option(&DONE)?,
            failures: args.option(&FAILURES)?,
            view: args.option(&VIEW)?,
        })
    }

    pub fn is_explicit(self) -> bool {
        self != PreferenceRequest::default()
    }

    /// Stores the preferences and has each daemon act on them. Returns what to tell the user.
    pub fn apply(self, env: &Env) -> Result<Vec<String>, CommandError> {
        let earlier = env.state.preferences();
        let preferences = Preferences {
            words: self.words.unwrap_or(earlier.words),
            done: self.done.unwrap_or(earlier.done),
            failures: self.failures.unwrap_or(earlier.failures),
            view: self.view.unwrap_or(earlier.view),
        };
        env.state.store_preferences(preferences)?;
        let mut told = vec![preferences.to_string()];
        if let Some(asked) = self.view
            && env.state.mode().is_on()
        {
            told.extend(view::set_everywhere(env, asked));
        }
        wake_daemons(env);
        Ok(told)
    }
}

/// Every choice that `configure` can make, as it stands.
#[derive(Serialize)]
pub struct Choices {
    layout: Layout,
    palette: Palette,
    #[serde(flatten)]
    preferences: Preferences,
}

impl Choices {
    pub fn read(env: &Env) -> Choices {
        let style = config_file::current_style(env);
        Choices { layout: style.layout, palette: style.palette, preferences: env.state.preferences() }
    }

    pub fn describe(&self) -> String {
        format!("layout {}, palette {}, {}", as_typed(self.layout), as_typed(self.palette), self.preferences)
    }
}
