//! `moshi`: the switch for phone notifications.

use serde_json::json;

use crate::cmd::cli::{Command, Flag, Format, Group, Name, Positional, Value};
use crate::cmd::out::{RELOAD_PI, say, say_json};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::install::exclusion::MOSHI_HOOK;
use crate::host::install::{pi_command, pi_home};
use crate::host::moshi;
use crate::stored::choices::Switch;

pub const COMMAND: Command = Command {
    name: Name::Word("moshi"),
    group: Group::SetUp,
    summary: "Switch phone notifications on or off",
    about: "\
With this on, Moshi notifies your phone of each question and each finish, in
place of its own Pi hook. This machine must be paired with Moshi first.",
    parameters: &[&VERB, &Flag::JSON],
    run: |env, args| command(env, args.positional(&VERB)?, args.format()),
};

const VERB: Positional<Verb> = Positional {
    name: "verb",
    value: Value::OneOf(&[("enable", Verb::Enable), ("disable", Verb::Disable), ("status", Verb::Status)]),
};

#[derive(Clone, Copy)]
enum Verb {
    Enable,
    Disable,
    Status,
}

/// What a verb that succeeded has to say.
struct Answer {
    message: String,
    /// Pi's settings changed, and Pi reads them only when it loads its extensions.
    pi_must_reload: bool,
}

fn command(env: &Env, verb: Verb, format: Format) -> CommandResult {
    let outcome = match verb {
        Verb::Enable => enable(env).map_err(|error| format!("Could not enable: {}", error.message)),
        Verb::Disable => disable(env).map_err(|error| format!("Could not disable: {}", error.message)),
        Verb::Status => Ok(status(env)),
    };
    let enabled = env.state.moshi().enabled;
    match (outcome, format) {
        (Ok(Answer { message, pi_must_reload: true }), Format::Text) => {
            say(&format!("{message} {RELOAD_PI}"))
        }
        (Ok(Answer { message, .. }), Format::Text) => say(&message),
        (Ok(Answer { message, pi_must_reload }), Format::Json) => {
            say_json(&json!({ "code": 0, "message": message, "enabled": enabled, "reload": pi_must_reload }))
        }
        (Err(message), Format::Text) => Err(CommandError::new(message).with_prefix("")),
        (Err(message), Format::Json) => {
            say_json(&json!({ "code": 1, "message": message, "enabled": enabled, "reload": false }))?;
            Err(CommandError::silently())
        }
    }
}

fn status(env: &Env) -> Answer {
    let state = if env.state.moshi().enabled { "enabled" } else { "disabled" };
    Answer { message: format!("Moshi notifications are {state}."), pi_must_reload: false }
}

fn disable(env: &Env) -> Result<Answer, CommandError> {
    moshi::switch_off(env)?;
    let removed = MOSHI_HOOK.remove_all(env)?;
    let mut sentences = vec!["Moshi notifications disabled.".to_owned()];
    sentences.extend(removed.by_hand);
    Ok(Answer {
        message: sentences.join(" "),
        pi_must_reload: removed.ours.iter().any(|removal| removal.has_entry),
    })
}

fn enable(env: &Env) -> Result<Answer, CommandError> {
    moshi::check_paired(env)?;
    // Excluding Moshi's hook from a Pi that lacks ours would silence that Pi altogether.
    let mut homes = pi_home::find_all(env);
    homes.retain(|home| home.has_our_extension() && MOSHI_HOOK.target_exists(home));
    let too_old = pi_command::take_too_old(env, &mut homes);
    let exclusions = MOSHI_HOOK.plan_additions(homes)?;
    moshi::adopt_node_plugins_entry(env)?;
    // The flag is set first. If an exclusion then fails, the phone rings twice rather than never.
    moshi::store_flag(env, Switch::On)?;
    let mut sentences = vec!["Moshi notifications enabled.".to_owned()];
    sentences.extend(too_old.map(|too_old| too_old.advice));
    exclusions.ours.iter().try_for_each(|home| MOSHI_HOOK.add(env, home))?;
    sentences.extend(exclusions.by_hand);
    Ok(Answer { message: sentences.join(" "), pi_must_reload: !exclusions.ours.is_empty() })
}
