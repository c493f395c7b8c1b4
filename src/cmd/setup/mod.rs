//! `setup`. Everything that can refuse is checked before the first thing is written.

mod daemons;
mod keys;
mod pi;
mod plan;
mod plugin;
mod units;

use std::ffi::OsStr;

use crate::cmd::cli::{Args, Command, Flag, Group, Name};
use crate::cmd::out::{RELOAD_PI, say, say_what_is_left, warn_of_failed_backup};
use crate::cmd::setup::daemons::plan_daemons;
use crate::cmd::setup::keys::{offer_keys, plan_keys};
use crate::cmd::setup::pi::{find_homes, plan_exclusions, plan_extensions};
use crate::cmd::setup::plan::{Plan, Step};
use crate::cmd::setup::plugin::{plan_command_link, plan_plugin};
use crate::cmd::setup::units::{plan_unit_starts, plan_unit_updates, plan_units};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_file;
use crate::host::install::plugin::{OLDEST_HERDR, run_herdr};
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
    parameters: &[&KEYS, &SYSTEMD, &Flag::DRY_RUN],
    run: setup,
};

const KEYS: Flag = Flag::new("keys", "Also bind free keys to next, back, board, dismiss and snooze");
const SYSTEMD: Flag = Flag::new("systemd", "Also have systemd run the daemon");

fn setup(env: &Env, args: &Args) -> CommandResult {
    let mut plan = plan(env, args).map_err(|failed| {
        CommandError::new(format!("{}\nNothing was installed.", failed.message.trim_end()))
    })?;
    if plan.up_to_date {
        say("Everything is installed and up to date.")?;
    }
    for Step { what, run } in plan.steps {
        if args.has(&Flag::DRY_RUN) {
            say(&format!("would {what}"))?;
            continue;
        }
        if let Err(error) = run() {
            let cause = error.message;
            return Err(CommandError::new(format!(
                "could not {what}: {cause}\nMend that and run setup again."
            )));
        }
        say(&format!("done: {what}"))?;
    }
    if plan.pi_must_reload {
        plan.left.push(RELOAD_PI.to_owned());
    }
    say_what_is_left(&plan.left)?;
    if let Some(last_word) = plan.last_word {
        say(&format!("\n{last_word}"))?;
    }
    if env.state.preferences() == Preferences::default() {
        say("For plain words, the order of need and notices, run `gentle-status configure --recommended`.")?;
    }
    Ok(())
}

fn plan<'a>(env: &'a Env, args: &Args) -> Result<Plan<'a>, CommandError> {
    let version = run_herdr(env, &[OsStr::new("--version")])?;
    if parse_version(&version).is_some_and(|version| version < OLDEST_HERDR) {
        return Err(CommandError::new(format!(
            "Herdr 0.8.2 or later is needed, and this is {}.",
            version.trim()
        )));
    }
    let homes = find_homes(env)?;
    let mut plan = Plan::default();
    let binary = plan_plugin(env, &mut plan)?;
    plan_command_link(env, &mut plan, &binary);
    plan_extensions(env, &mut plan, &homes, &binary)?;
    if env.state.mode().is_on() {
        plan_rows(env, &mut plan)?;
        plan_exclusions(env, &mut plan, homes)?;
    } else {
        plan.left
            .push("The sidebar is switched off; `gentle-status sidebar enable` switches it on.".to_owned());
    }
    if args.has(&KEYS) {
        plan_keys(env, &mut plan)?;
    } else {
        offer_keys(env, &mut plan);
    }
    if args.has(&SYSTEMD) {
        plan_units(env, &mut plan)?;
    } else {
        plan_unit_updates(env, &mut plan)?;
    }
    plan_unit_starts(env, &mut plan);
    plan.up_to_date = plan.steps.is_empty();
    plan_daemons(env, &mut plan, &binary);
    Ok(plan)
}

fn plan_rows<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    if let Some(edit) = config_file::plan_apply(env, StyleRequest::default())? {
        let what = format!("add the sidebar rows to {}", shown(&env.config_file));
        plan.backs_up_config = true;
        plan.step(what, move || edit.commit(env, warn_of_failed_backup));
    }
    Ok(())
}
