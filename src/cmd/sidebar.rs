//! `sidebar`: who draws a Pi pane's row. The mode is recorded last, once every effect has been
//! verified, so a run that failed can simply be run again.

use serde::Serialize;
use serde_json::json;

use crate::cmd::cli::{Command, Flag, Format, Group, Name, Positional, Value};
use crate::cmd::out::{RELOAD_PI, say, say_json, warn_of_failed_backup};
use crate::host::daemon_control::{self, wake_daemons};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::herdr::view;
use crate::host::install::config_file::{self, Removal, reload};
use crate::host::install::exclusion::STOCK;
use crate::host::install::pi_command;
use crate::host::install::pi_home::{self, PiHome};
use crate::host::state::MODE;
use crate::stored::choices::{SidebarMode, Switch};
use crate::stored::preferences::View;
use crate::style::choice::StyleRequest;

pub const COMMAND: Command = Command {
    name: Name::Word("sidebar"),
    group: Group::SetUp,
    summary: "Switch between our rows and Herdr's own",
    about: "Chooses who draws a Pi pane's row: we do, or Herdr does.",
    parameters: &[&VERB, &Flag::JSON],
    run: |env, args| command(env, args.positional(&VERB)?, args.format()),
};

const VERB: Positional<Verb> = Positional {
    name: "verb",
    value: Value::OneOf(&[
        ("enable", Verb::Enable),
        ("disable", Verb::Disable),
        ("status", Verb::Status),
        ("toggle", Verb::Toggle),
    ]),
};

#[derive(Clone, Copy)]
enum Verb {
    Enable,
    Disable,
    Status,
    Toggle,
}

/// Who draws a Pi pane's row.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum DrawnBy {
    Ours,
    Native,
}

/// What a verb that succeeded has to say.
struct Answer {
    message: String,
    /// `None` if the mode and the config do not settle it.
    drawn_by: Option<DrawnBy>,
}

fn command(env: &Env, verb: Verb, format: Format) -> CommandResult {
    let mode = env.state.mode();
    let outcome = match verb {
        Verb::Status => Ok(status(env, mode)),
        Verb::Toggle if mode == SidebarMode::Malformed => Err(format!(
            "Could not toggle: {} is malformed. Run `gentle-status sidebar enable` or `disable`.",
            shown(&env.state.path(MODE))
        )),
        Verb::Toggle if mode.is_on() => switch(env, Switch::Off),
        Verb::Disable => switch(env, Switch::Off),
        Verb::Enable | Verb::Toggle => switch(env, Switch::On),
    };
    match (outcome, format) {
        (Ok(answer), Format::Text) => say(&answer.message),
        (Ok(Answer { message, drawn_by }), Format::Json) => {
            say_json(&json!({ "code": 0, "message": message, "drawn_by": drawn_by }))
        }
        (Err(message), Format::Text) => Err(CommandError::new(message).with_prefix("")),
        (Err(message), Format::Json) => {
            say_json(&json!({ "code": 1, "message": message, "drawn_by": null }))?;
            Err(CommandError::silently())
        }
    }
}

fn status(env: &Env, mode: SidebarMode) -> Answer {
    let state = match mode {
        SidebarMode::Unset => "enabled (default; no mode file)",
        SidebarMode::Enabled => "enabled",
        SidebarMode::Disabled => "disabled",
        SidebarMode::Malformed => "malformed",
    };
    let (drawn_by, detail) = match mode {
        SidebarMode::Malformed => (None, "the rows are off until you enable or disable it".to_owned()),
        SidebarMode::Disabled => (Some(DrawnBy::Native), "Herdr draws its own rows".to_owned()),
        SidebarMode::Unset | SidebarMode::Enabled => {
            match config_file::plan_rows(env, StyleRequest::default()) {
                Ok(None) => (Some(DrawnBy::Ours), "the rows are applied".to_owned()),
                Ok(Some(_)) if config_file::shows_state(env) => {
                    (Some(DrawnBy::Ours), "the rows are out of date; enable it to renew them".to_owned())
                }
                Ok(Some(_)) => {
                    (None, "the rows are missing or out of date; enable it to apply them".to_owned())
                }
                Err(error) => (None, error.message),
            }
        }
    };
    let who = match drawn_by {
        Some(DrawnBy::Ours) => "ours",
        Some(DrawnBy::Native) => "native",
        None => "unknown",
    };
    Answer { message: format!("Gentle sidebar is {state} ({who}; {detail})."), drawn_by }
}

fn switch(env: &Env, to: Switch) -> Result<Answer, String> {
    let (outcome, verb, drawn_by) = match to {
        Switch::On => (enable(env), "enable", DrawnBy::Ours),
        Switch::Off => (disable(env), "disable", DrawnBy::Native),
    };
    match outcome {
        Ok(message) => Ok(Answer { message, drawn_by: Some(drawn_by) }),
        Err(error) => Err(format!("Could not {verb}: {}", error.message)),
    }
}

fn enable(env: &Env) -> Result<String, CommandError> {
    env.state.file(MODE).check_writable()?;
    let edit = config_file::plan_apply(env, StyleRequest::default())?;
    let mut homes: Vec<PiHome> =
        pi_home::find_all(env).into_iter().filter(PiHome::has_our_extension).collect();
    let too_old = pi_command::take_too_old(env, &mut homes);
    let has_no_homes = homes.is_empty();
    let exclusions = STOCK.plan_additions(homes)?;

    if let Some(edit) = edit {
        edit.commit(env, warn_of_failed_backup)?;
    }
    if config_file::plan_rows(env, StyleRequest::default())?.is_some() {
        return Err(CommandError::new(format!("the rows did not stay in {}", shown(&env.config_file))));
    }
    reload(env)?;
    let mut sentences = vec!["Gentle sidebar enabled (ours).".to_owned()];
    exclusions.ours.iter().try_for_each(|home| STOCK.add(env, home))?;
    sentences.extend(exclusions.by_hand);
    record_mode(env, Switch::On)?;
    for server in env.all_servers().iter().filter(|server| server.herdr.is_running()) {
        daemon_control::ensure(server)?;
    }
    if let Some(too_old) = too_old {
        sentences.push(too_old.advice);
    } else if has_no_homes {
        sentences.push("No Pi has our extension yet: run `gentle-status setup`.".to_owned());
    }
    if !exclusions.ours.is_empty() {
        sentences.push(RELOAD_PI.to_owned());
    }
    Ok(sentences.join(" "))
}

fn disable(env: &Env) -> Result<String, CommandError> {
    env.state.file(MODE).check_writable()?;
    let mut sentences = vec!["Gentle sidebar disabled; Herdr draws its own rows again.".to_owned()];
    let removal = config_file::plan_removal(env)?;
    sentences.extend(removal.advice(env));
    if let Removal::Edit(edit) = removal {
        edit.commit(env, warn_of_failed_backup)?;
    }
    config_file::confirm_removal(env)?;
    let removed = STOCK.remove_all(env)?;
    record_mode(env, Switch::Off)?;
    if env.state.preferences().view != View::All {
        // A running daemon does this too, and tries again if it fails.
        view::set_everywhere(env, View::All);
    }
    sentences.extend(removed.by_hand);
    if !pi_home::find_all(env).iter().any(|home| STOCK.target_exists(home)) {
        sentences.push("For Herdr to follow Pi by itself, run `herdr integration install pi`.".to_owned());
    }
    if removed.ours.iter().any(|removal| removal.has_entry) {
        sentences.push(RELOAD_PI.to_owned());
    }
    Ok(sentences.join(" "))
}

fn record_mode(env: &Env, switch: Switch) -> CommandResult {
    env.state.file(MODE).store_bytes(&SidebarMode::format(switch))?;
    wake_daemons(env);
    Ok(())
}
