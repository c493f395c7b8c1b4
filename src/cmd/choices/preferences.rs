//! The table of preferences: the choices of `configure` that need no edit of Herdr's config.
//!
//! A new preference is a row in [`TABLE`], and a field of [`Preferences`] or [`Settings`]. The flag, the help, the
//! presets and `--show` all follow from the row.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::cmd::cli::{Args, DURATION, Parameter, Syntax, Value, ValueOption};
use crate::host::daemon_control::wake_daemons;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::view;
use crate::host::install::config_file;
use crate::host::state::PREFERENCES;
use crate::host::{notifier, settings};
use crate::stored::preferences::{Preferences, as_typed};
use crate::stored::settings::{Notifier, Settings};
use crate::style::{Layout, Palette};
use crate::sys::process;

const TABLE: [Preference; 8] = [
    Preference {
        flag: "words",
        field: "words",
        takes: Takes::OneOf { words: &["gentle", "plain"], recommended: Some("plain") },
        help: "Plain says working, review and failed",
        effects: &[
            ("plain", "rows now say working, review and failed"),
            ("gentle", "rows now say gentle, rdd and blocked"),
        ],
    },
    Preference {
        flag: "done",
        field: "done",
        takes: Takes::OneOf { words: &["timed", "kept"], recommended: Some("kept") },
        help: "Kept says done until you have read it",
        effects: &[
            ("kept", "an agent now says done until you have read its answer"),
            ("timed", "an agent now says done only for a while"),
        ],
    },
    Preference {
        flag: "failures",
        field: "failures",
        takes: Takes::OneOf { words: &["announce", "quiet"], recommended: None },
        help: "Announce tells Herdr and the phone",
        effects: &[
            ("announce", "Herdr and your phone now hear of a failure"),
            ("quiet", "a failure now shows only in the row"),
        ],
    },
    Preference {
        flag: "view",
        field: "view",
        takes: Takes::OneOf { words: &["all", "active", "need"], recommended: Some("need") },
        help: "Hide idle Pis, or sort by need",
        effects: &[
            ("need", "the agent that needs you most now comes first"),
            ("active", "idle Pis are now hidden"),
            ("all", "agents now come in Herdr's own order"),
        ],
    },
    Preference {
        flag: "notify",
        field: "notify",
        takes: Takes::Notifier,
        help: "Off, toast, desktop or /path/to/program",
        effects: &[
            ("desktop", "notices now come on your desktop"),
            ("toast", "notices now come as toasts in Herdr"),
            ("off", "notices are now off"),
        ],
    },
    Preference {
        flag: "notify-after",
        field: "notify_after_s",
        takes: Takes::Seconds,
        help: "How long an item must stay unread",
        effects: &[],
    },
    Preference {
        flag: "remind",
        field: "remind_s",
        takes: Takes::Seconds,
        help: "Until the first reminder; 0 for none",
        effects: &[],
    },
    Preference {
        flag: "board",
        field: "board",
        takes: Takes::OneOf { words: &["here", "everywhere"], recommended: None },
        help: "What the keys and the tab bar cover",
        effects: &[
            ("here", "the board now covers only its own server"),
            ("everywhere", "the board now covers every machine"),
        ],
    },
];

struct Preference {
    flag: &'static str,
    /// Its name in the file that has it, and in `--json`.
    field: &'static str,
    takes: Takes,
    help: &'static str,
    /// What the user is told when a preset has chosen each word.
    effects: &'static [(&'static str, &'static str)],
}

enum Takes {
    /// Each word is stored as it is typed.
    OneOf {
        words: &'static [&'static str],
        recommended: Option<&'static str>,
    },
    Seconds,
    Notifier,
}

impl Preference {
    fn option(&self) -> ValueOption<Json> {
        let value = match self.takes {
            Takes::OneOf { words, .. } => Value::Word(words, |word| json!(word)),
            Takes::Seconds => Value::Free {
                placeholder: "DURATION",
                expected: "a time such as 30s, 10m, 1h30m or 2d",
                parse: |typed: &OsStr| Some(json!(DURATION.parse(typed)?.as_secs_f64().ceil() as u64)),
            },
            Takes::Notifier => Value::Free {
                placeholder: "HOW",
                expected: "off, toast, desktop or the absolute path of a program",
                parse: |typed: &OsStr| Some(json!(Notifier::parse(typed.to_str()?)?)),
            },
        };
        ValueOption { name: self.flag, value, help: self.help }
    }
}

/// The option of every preference, for the command's list of parameters.
pub struct AllPreferences;

impl Parameter for AllPreferences {
    fn syntax(&self) -> Vec<Syntax> {
        TABLE.iter().flat_map(|preference| preference.option().syntax()).collect()
    }
}

/// The values that were asked for, each under its field's name.
pub struct PreferenceRequest(BTreeMap<&'static str, Json>);

impl PreferenceRequest {
    pub fn of(args: &Args) -> Result<PreferenceRequest, CommandError> {
        let mut values = BTreeMap::new();
        for preference in &TABLE {
            values.extend(args.option(&preference.option())?.map(|value| (preference.field, value)));
        }
        Ok(PreferenceRequest(values))
    }

    pub fn recommended(notifier: Option<Notifier>) -> PreferenceRequest {
        let value = |preference: &Preference| match preference.takes {
            Takes::OneOf { recommended, .. } => recommended.map(|word| json!(word)),
            Takes::Notifier => notifier.as_ref().map(|notifier| json!(notifier)),
            Takes::Seconds => None,
        };
        PreferenceRequest(TABLE.iter().filter_map(|it| Some((it.field, value(it)?))).collect())
    }

    pub fn defaults() -> PreferenceRequest {
        let files = [json!(Preferences::default()), json!(Settings::default())];
        let value = |field| files.iter().find_map(|file| file.get(field)).cloned();
        PreferenceRequest(TABLE.iter().filter_map(|it| Some((it.field, value(it.field)?))).collect())
    }

    pub fn is_explicit(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn notifier(&self) -> Option<Notifier> {
        self.value("notify")
    }

    pub fn names(&self, field: &str) -> bool {
        self.0.contains_key(field)
    }

    /// Refuses now what [`apply`](Self::apply) could not do.
    pub fn check(&self, env: &Env) -> CommandResult {
        if let Some(Notifier::Program(path)) = self.value("notify")
            && !process::is_executable(Path::new(&path))
        {
            return Err(CommandError::new(format!("{path} is no program that can be run")));
        }
        if self.changed_settings(env)?.is_some() {
            env.settings_file().check_writable()?;
        }
        if self.concerns::<Preferences>() { env.state.file(PREFERENCES).check_writable() } else { Ok(()) }
    }

    /// Stores the preferences and has each daemon act on them. Returns what stood in the way.
    pub fn apply(&self, env: &Env) -> Result<Vec<String>, CommandError> {
        let mut told = Vec::new();
        if self.concerns::<Preferences>() {
            env.state.file(PREFERENCES).store_bytes(&self.applied_to(&env.state.preferences())?.format())?;
        }
        if let Some(settings) = self.changed_settings(env)? {
            settings::store(env, &settings)?;
        }
        if let Some(asked) = self.value("view").filter(|_| env.state.mode().is_on()) {
            told.extend(view::set_everywhere(env, asked));
        }
        if self.value("notify") == Some(Notifier::Toast) {
            told.extend(notifier::what_keeps_toasts_off(env).map(str::to_owned));
        }
        wake_daemons(env);
        Ok(told)
    }

    /// How the choices stand now, in each file that the request concerns.
    pub fn describe(&self, env: &Env) -> Vec<String> {
        let Choices { preferences, settings, .. } = Choices::read(env);
        let of_sidebar = self.concerns::<Preferences>().then(|| describe(&preferences));
        of_sidebar.into_iter().chain(self.concerns::<Settings>().then(|| describe(&settings))).collect()
    }

    fn value<T: DeserializeOwned>(&self, field: &str) -> Option<T> {
        T::deserialize(self.0.get(field)?).ok()
    }

    fn concerns<File: Default + Serialize>(&self) -> bool {
        let file = json!(File::default());
        self.0.keys().any(|field| file.get(field).is_some())
    }

    fn applied_to<File: Serialize + DeserializeOwned>(&self, earlier: &File) -> Result<File, CommandError> {
        let mut file = json!(earlier);
        for (field, value) in &self.0 {
            if let Some(stored) = file.get_mut(field) {
                stored.clone_from(value);
            }
        }
        serde_json::from_value(file).map_err(CommandError::new)
    }

    fn changed_settings(&self, env: &Env) -> Result<Option<Settings>, CommandError> {
        if !self.concerns::<Settings>() {
            return Ok(None);
        }
        let earlier = settings::read(env)?;
        Ok(Some(self.applied_to(&earlier)?).filter(|settings| *settings != earlier))
    }
}

/// The preferences that one file has, as they would be typed, such as `words plain, done kept`.
fn describe(file: &impl Serialize) -> String {
    let file = json!(file);
    let pair = |it: &Preference| Some(format!("{} {}", it.flag, as_word(file.get(it.field)?)));
    TABLE.iter().filter_map(pair).collect::<Vec<_>>().join(", ")
}

fn as_word(value: &Json) -> String {
    value.as_str().map_or_else(|| format!("{value}s"), str::to_owned)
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

    /// A sentence for each choice that differs.
    pub fn changes_since(&self, earlier: &Choices) -> Vec<String> {
        let layout = (self.layout != earlier.layout)
            .then(|| format!("the rows now have the {} layout", as_typed(self.layout)));
        let palette = (self.follows_theme && !earlier.follows_theme)
            .then(|| "the colours now follow Herdr's theme".to_owned());
        let (now, earlier) = (json!(self), json!(earlier));
        let changed = TABLE.iter().filter(|it| now[it.field] != earlier[it.field]).map(|it| {
            let word = as_word(&now[it.field]);
            let effect = it.effects.iter().find(|(of, _)| *of == word);
            effect.map_or(format!("--{} is now {word}", it.flag), |(_, effect)| (*effect).to_owned())
        });
        layout.into_iter().chain(palette).chain(changed).collect()
    }

    pub fn describe(&self) -> [String; 2] {
        let style = format!("layout {}, palette {}", as_typed(self.layout), as_typed(self.palette));
        [format!("{style}, {}", describe(&self.preferences)), describe(&self.settings)]
    }
}
