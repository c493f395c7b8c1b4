//! `setup`. Everything that can refuse is checked before the first thing is written.

mod daemon;
mod pi;
mod plugin;
mod recommended;

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::cmd::choices::preferences::Choices;
use crate::cmd::choices::presets::Preset;
use crate::cmd::cli::{Args, Command, Flag, Group, Name};
use crate::cmd::out::say;
use crate::cmd::plan::Plan;
use crate::cmd::setup::daemon::{plan_daemons, plan_unit_starts, plan_unit_updates, plan_units};
use crate::cmd::setup::pi::{find_homes, plan_exclusions, plan_extensions};
use crate::cmd::setup::plugin::{plan_command_link, plan_plugin};
use crate::edit::config::keys::ACTIONS;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_file;
use crate::host::install::config_keys::{Addition, Moves, plan_addition, plan_moves};
use crate::host::install::plugin::{OLDEST_HERDR, run_herdr};
use crate::host::settings;
use crate::stored::preferences::Preferences;
use crate::style::choice::StyleRequest;
use crate::wire::herdr::parse_version;

pub const COMMAND: Command = Command {
    name: Name::Word("setup"),
    group: Group::SetUp,
    summary: "Install everything; safe to repeat",
    about: "\
Registers the Herdr plugin, installs the extension in each Pi home (the folder
with a Pi's settings), adds the sidebar rows, switches Herdr's own Pi extension
off and starts the daemon, which is the background process that draws the rows.",
    parameters: &[&RECOMMENDED, &KEYS, &SYSTEMD, &Flag::DRY_RUN],
    run: setup,
};

const RECOMMENDED: Flag = Flag::new("recommended", "Also the keys, plain words, a summary and notices");
const KEYS: Flag = Flag::new("keys", "Also bind free keys to next, back, board, dismiss and snooze");
const SYSTEMD: Flag = Flag::new("systemd", "Also have systemd run the daemon");

fn setup(env: &Env, args: &Args) -> CommandResult {
    let (is_dry_run, is_recommended) = (args.has(&Flag::DRY_RUN), args.has(&RECOMMENDED));
    let (mut plan, before) = (Plan::default(), Choices::read(env));
    let binary = plan_installation(env, args, &mut plan).map_err(|failed| {
        CommandError::new(format!("{}\nNothing was installed.", failed.message.trim_end()))
    })?;
    if !plan.has_changes && !is_recommended {
        say("Everything is installed and up to date.")?;
    }
    plan_daemons(env, &mut plan, &binary);
    plan.carry_out(is_dry_run)
        .and_then(|()| {
            if is_recommended { recommended::choose(env, &mut plan, &before, is_dry_run) } else { Ok(()) }
        })
        .map_err(|failed| CommandError::new(format!("{}\nMend that and run setup again.", failed.message)))?;
    plan.say_what_is_left()?;
    if !is_recommended && env.state.preferences() == Preferences::default() {
        say("For plain words, the order of need and notices, run `gentle-status setup --recommended`.")?;
    }
    Ok(())
}

/// Returns where the installed binary will be.
fn plan_installation<'a>(env: &'a Env, args: &Args, plan: &mut Plan<'a>) -> Result<PathBuf, CommandError> {
    let version = run_herdr(env, &[OsStr::new("--version")])?;
    if parse_version(&version).is_some_and(|version| version < OLDEST_HERDR) {
        return Err(CommandError::new(format!(
            "Herdr 0.8.2 or later is needed, and this is {}.",
            version.trim()
        )));
    }
    let homes = find_homes(env)?;
    let binary = plan_plugin(env, plan)?;
    plan_command_link(env, plan, &binary);
    plan_extensions(env, plan, &homes, &binary)?;
    if env.state.mode().is_on() {
        // Rows that are the user's own, or cannot be written, stay as they are.
        let style = Preset::Recommended.style();
        let is_restyled = args.has(&RECOMMENDED) && config_file::plan_apply(env, style).is_ok();
        plan_rows(env, plan, if is_restyled { style } else { StyleRequest::default() })?;
        plan_exclusions(env, plan, homes)?;
    } else {
        plan.left
            .push("The sidebar is switched off; `gentle-status sidebar enable` switches it on.".to_owned());
    }
    if args.has(&KEYS) || args.has(&RECOMMENDED) {
        plan_keys(env, plan)?;
    } else {
        offer_keys(env, plan);
    }
    if args.has(&RECOMMENDED) {
        settings::read(env)?;
        recommended::plan_summary(env, plan)?;
    }
    if args.has(&SYSTEMD) {
        plan_units(env, plan)?;
    } else {
        plan_unit_updates(env, plan)?;
    }
    plan_unit_starts(env, plan);
    Ok(binary)
}

fn plan_rows<'a>(env: &'a Env, plan: &mut Plan<'a>, style: StyleRequest) -> CommandResult {
    if let Some(edit) = config_file::plan_apply(env, style)? {
        let what = format!("add the sidebar rows to {}", shown(&env.config_file));
        plan.edit_config(env, what, || Ok(Some(edit)));
    }
    Ok(())
}

pub fn plan_keys<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let name = shown(&env.config_file);
    if let Some(Moves { moves, .. }) = plan_moves(env)? {
        let moved: Vec<String> = moves
            .iter()
            .map(|(clash, key)| format!("{} from {} to {key}", clash.action, clash.key))
            .collect();
        plan.edit_config(env, format!("move {} in {name}", moved.join(", ")), || {
            Ok(plan_moves(env)?.map(|it| it.edit))
        });
    }
    let Addition { bindings, keyless, edit, by_hand } = plan_addition(env)?;
    if !keyless.is_empty() {
        plan.left.push(format!("We found no free key for {}; choose your own.", keyless.join(", ")));
    }
    if !bindings.is_empty() && edit.is_none() {
        plan.closing_advice = Some(format!("The keys cannot be added for you, so {by_hand}"));
    } else if !bindings.is_empty() {
        let pairs: Vec<String> =
            bindings.iter().map(|it| format!("{} to {}", it.key, it.action.name)).collect();
        plan.edit_config(
            env,
            format!("bind {} in {name}", pairs.join(", ")),
            || Ok(plan_addition(env)?.edit),
        );
    }
    Ok(())
}

/// Someone who has bound any of our actions has made their choice.
pub fn offer_keys(env: &Env, plan: &mut Plan<'_>) {
    let Ok(Addition { bindings, edit, .. }) = plan_addition(env) else { return };
    if bindings.len() == ACTIONS.len() {
        let how = if edit.is_some() {
            "run `gentle-status setup --keys`"
        } else {
            "see `gentle-status configure --print`"
        };
        plan.closing_advice = Some(format!("For one key to the agent that needs you, {how}."));
    }
}
