//! `configure`: our rows in Herdr's `config.toml`, and the user's choices about them.

use serde::Serialize;

use crate::cmd::choices::preferences::{AllPreferences, Choices, PreferenceRequest};
use crate::cmd::choices::presets::{self, Preset};
use crate::cmd::cli::{Args, Command, Flag, FlagChoice, Format, Group, Name, Value, ValueOption};
use crate::cmd::out::{complain, say, say_json, warn_of_failed_backup};
use crate::edit::config::Snippet;
use crate::host::daemon_control::wake_daemons;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_file::{self, Reloaded, Removal, reload};
use crate::host::install::config_keys::{self, Addition};
use crate::host::state::STYLE;
use crate::stored::preferences::as_typed;
use crate::style::choice::{PaletteRequest, StyleRequest};
use crate::style::{Layout, Palette};
use crate::wire::herdr::HerdrError;

pub const COMMAND: Command = Command {
    name: Name::Word("configure"),
    group: Group::SetUp,
    summary: "Manage the sidebar rows and your preferences",
    about: "\
Manages our sidebar rows, which are a marked block in Herdr's config.toml.
--layout or --palette alone applies and reloads. Both choices are remembered.
The other choices act at once. --recommended makes the five that most people
want, and adds a summary to the tab bar, which follows --board.",
    parameters: &[&VERB, &RECOMMENDED, &DEFAULTS, &RELOAD, &LAYOUT, &PALETTE, &AllPreferences, &Flag::JSON],
    run,
};

const VERB: FlagChoice<Verb> = FlagChoice(&[
    (Flag::new("check", "Exit 0 if up to date, 1 if not, 2 if refused"), Verb::Check),
    (Flag::new("apply", "Add the rows, or bring them up to date"), Verb::Apply),
    (Flag::new("uninstall", "Take the rows out"), Verb::Uninstall),
    (Flag::new("print", "Print the lines, to paste by hand"), Verb::Print),
    (Flag::new("show", "Say what is chosen now"), Verb::Show),
]);
const RECOMMENDED: Flag = Flag::new("recommended", "Plain words, ages, order of need, notices");
const DEFAULTS: Flag = Flag::new("defaults", "Reset every choice but the list of machines");
const RELOAD: Flag = Flag::new("reload", "Have Herdr read its config afterwards");
const LAYOUT: ValueOption<Layout> = ValueOption {
    name: "layout",
    value: Value::OneOf(&[
        ("default", Layout::Default),
        ("roomy", Layout::Roomy),
        ("compact", Layout::Compact),
    ]),
    help: "Two, three or one row for each agent",
};
const PALETTE: ValueOption<PaletteRequest> = ValueOption {
    name: "palette",
    value: Value::OneOf(&[
        ("dark", PaletteRequest::Fixed(Palette::Dark)),
        ("light", PaletteRequest::Fixed(Palette::Light)),
        ("none", PaletteRequest::Fixed(Palette::None)),
        ("auto", PaletteRequest::Auto),
    ]),
    help: "Auto, the default, follows Herdr's theme",
};

const PREFIX: &str = "configure: ";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Check,
    Apply,
    Uninstall,
    Print,
    Show,
    /// Only preferences were given, and they need nothing of the config.
    Prefer,
    /// A layout or palette with no verb: apply it, and show it at once if Herdr runs.
    Restyle,
}

/// Whether and how urgently Herdr is to read its config afterwards.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reload {
    No,
    IfHerdrRuns,
    /// The user asked for it, so it is an error if no Herdr runs.
    Required,
}

/// What `--json` prints, whether or not the command succeeded.
#[derive(Serialize)]
struct Answer {
    code: u8,
    message: String,
    #[serde(flatten)]
    choices: Choices,
}

fn run(env: &Env, args: &Args) -> CommandResult {
    let request = StyleRequest { layout: args.option(&LAYOUT)?, palette: args.option(&PALETTE)? };
    let preferences = PreferenceRequest::of(args)?;
    if args.has(&RECOMMENDED) || args.has(&DEFAULTS) {
        let is_alone = args.choice(&VERB).is_none() && !request.is_explicit() && !preferences.is_explicit();
        if !is_alone || (args.has(&RECOMMENDED) && args.has(&DEFAULTS)) {
            return Err(args.usage_error("--recommended and --defaults go alone"));
        }
        let mut told = Vec::new();
        let outcome = apply_preset(
            env,
            if args.has(&DEFAULTS) { Preset::Defaults } else { Preset::Recommended },
            &mut told,
        );
        return report(env, args.format(), told, outcome);
    }
    let verb = choose_verb(args, request, &preferences)?;
    let reload = match verb {
        _ if args.has(&RELOAD) => Reload::Required,
        Verb::Restyle => Reload::IfHerdrRuns,
        _ => Reload::No,
    };
    let mut told = Vec::new();
    let mut carry_out = || {
        preferences.check(env).map_err(conflict)?;
        configure(env, verb, request, reload, &mut told)?;
        if preferences.is_explicit() {
            let remarks = preferences.apply(env).map_err(conflict)?;
            told.extend(preferences.describe(env).into_iter().chain(remarks));
        }
        if preferences.names("board")
            && let Some(change) = presets::change_summary(env, None, false).map_err(conflict)?
        {
            told.push(change);
            reload_herdr(env, Reload::IfHerdrRuns, &mut told)?;
        }
        Ok(())
    };
    let outcome = carry_out();
    report(env, args.format(), told, outcome)
}

/// Rows that are the user's own, or cannot be written, stay as they are, and the rest is chosen all the same.
fn apply_preset(env: &Env, preset: Preset, told: &mut Vec<String>) -> CommandResult {
    let before = Choices::read(env);
    let config_before = config_file::read(env).map_err(conflict)?;
    let preferences = preset.preferences(env).map_err(conflict)?;
    preferences.check(env).map_err(conflict)?;
    let mut remarks = Vec::new();
    if let Err(refusal) = configure(env, Verb::Restyle, preset.style(), Reload::No, &mut Vec::new()) {
        remarks.push(format!("the layout was left as it is: {}", refusal.message));
    }
    let is_backed_up = config_file::read(env).map_err(conflict)? != config_before;
    remarks.extend(presets::change_summary(env, Some(preset), is_backed_up).map_err(conflict)?);
    remarks.extend(preferences.apply(env).map_err(conflict)?);
    told.extend(Choices::read(env).changes_since(&before));
    told.extend(remarks);
    if told.is_empty() {
        told.push("everything was so already".to_owned());
    }
    reload_herdr(env, Reload::IfHerdrRuns, told)
}

fn choose_verb(
    args: &Args,
    style: StyleRequest,
    preferences: &PreferenceRequest,
) -> Result<Verb, CommandError> {
    let problem = match args.choice(&VERB) {
        Some(Verb::Uninstall) if style.is_explicit() => "--uninstall takes no layout or palette",
        Some(Verb::Show) if style.is_explicit() => "--show takes no layout or palette",
        Some(Verb::Print) if args.format() == Format::Json => "--print and --json do not go together",
        Some(verb) if verb != Verb::Apply && preferences.is_explicit() => {
            "a choice such as --words goes alone or with --apply"
        }
        Some(verb) => return Ok(verb),
        None if style.is_explicit() => return Ok(Verb::Restyle),
        None if preferences.is_explicit() => return Ok(Verb::Prefer),
        None => "expected --check, --apply, --uninstall, --print, --show or a choice such as --layout",
    };
    Err(args.usage_error(problem))
}

fn report(env: &Env, format: Format, mut told: Vec<String>, outcome: CommandResult) -> CommandResult {
    if format == Format::Text {
        for line in told {
            say(&format!("{PREFIX}{line}"))?;
        }
        return outcome.map_err(|error| error.with_prefix(PREFIX));
    }
    let mut code = 0;
    if let Err(error) = outcome {
        code = error.code;
        told.push(error.message);
    }
    say_json(&Answer { code, message: told.join("\n"), choices: Choices::read(env) })?;
    if code == 0 { Ok(()) } else { Err(CommandError::silently().with_code(code)) }
}

/// Adds what it has done to `told`, which the user hears even if a later step fails.
fn configure(
    env: &Env,
    verb: Verb,
    request: StyleRequest,
    reload: Reload,
    told: &mut Vec<String>,
) -> CommandResult {
    let name = shown(&env.config_file);
    match verb {
        Verb::Prefer => {}
        Verb::Show => {
            told.extend(Choices::read(env).describe());
            let apply = |palette| {
                format!(
                    "Herdr's theme now calls for {}; `configure --apply --reload` follows it",
                    as_typed(palette)
                )
            };
            told.extend(config_file::palette_of_new_theme(env).map(apply));
        }
        Verb::Print => {
            let Snippet { lines, place } = config_file::snippet(env, request).map_err(conflict)?;
            complain(&format!("{PREFIX}add these lines to {name}, {place}:"));
            say(&lines)?;
            // Standard output has only the rows, since a script may append it to the config.
            if let Ok(Addition { bindings, by_hand, .. }) = config_keys::plan_addition(env)
                && !bindings.is_empty()
            {
                complain(&format!("{PREFIX}for keys, {by_hand}"));
            }
        }
        Verb::Check => match config_file::plan_rows(env, request).map_err(conflict)? {
            None => told.push("our sidebar rows are in the config, and up to date".to_owned()),
            Some(_) => {
                return Err(CommandError::new(
                    "our sidebar rows are missing or out of date; run `gentle-status configure --apply`",
                ));
            }
        },
        Verb::Restyle if !env.state.mode().is_on() => {
            remember_style(env, request).map_err(conflict)?;
            told.push("remembered; it shows once you run `gentle-status sidebar enable`".to_owned());
            return Ok(());
        }
        Verb::Apply | Verb::Restyle => told.push(apply(env, request).map_err(conflict)?),
        Verb::Uninstall => match config_file::plan_removal(env).map_err(conflict)? {
            Removal::Nothing => {
                told.push("our sidebar rows are not in the config; nothing to do".to_owned());
                return Ok(());
            }
            Removal::NotOurs => {
                told.push("the config's rows for Pi are your own, so they were left as they are".to_owned());
                return Ok(());
            }
            Removal::ReadOnly => {
                let problem = format!("{name} is read-only; delete our rows, from # BEGIN to # END, by hand");
                return Err(conflict(CommandError::new(problem)));
            }
            Removal::Edit(edit) => {
                edit.commit(env, warn_of_failed_backup).map_err(conflict)?;
                told.push(format!("removed our sidebar rows from {name}"));
            }
        },
    }
    reload_herdr(env, reload, told)
}

/// Returns what to tell the user.
fn apply(env: &Env, request: StyleRequest) -> Result<String, CommandError> {
    if request.is_explicit() {
        env.state.file(STYLE).check_writable()?;
    }
    let message = match config_file::plan_apply(env, request)? {
        Some(edit) => {
            edit.commit(env, warn_of_failed_backup)?;
            format!("wrote our sidebar rows to {}", shown(&env.config_file))
        }
        None => "our sidebar rows are up to date; nothing to do".to_owned(),
    };
    remember_style(env, request)?;
    Ok(message)
}

fn remember_style(env: &Env, request: StyleRequest) -> CommandResult {
    if request.is_explicit() {
        env.state.file(STYLE).store(&request.applied_to(env.state.style()))
    } else {
        Ok(())
    }
}

fn reload_herdr(env: &Env, wanted: Reload, told: &mut Vec<String>) -> CommandResult {
    if wanted == Reload::No {
        return Ok(());
    }
    match reload(env)? {
        Reloaded::Done { notes } => {
            wake_daemons(env);
            let notes: String = notes.iter().map(|note| format!("\n  Herdr notes: {note}")).collect();
            told.push(format!("reloaded Herdr config{notes}"));
            Ok(())
        }
        Reloaded::NoHerdrRuns if wanted == Reload::Required => {
            if env.herdr.has_too_long_a_path() {
                return Err(CommandError::new(format!("reload failed: {}", HerdrError::SocketPathTooLong)));
            }
            Err(CommandError::new("reload failed: Herdr is not running; it reads the config when it starts"))
        }
        Reloaded::NoHerdrRuns => Ok(()),
    }
}

/// Exit code 1 means that the rows are missing, so trouble with the file itself exits 2.
fn conflict(error: CommandError) -> CommandError {
    error.with_code(2)
}
