//! The steps that put our extension into each Pi home, and keep Herdr's stock one from loading there.

use std::path::Path;

use crate::cmd::plan::Plan;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::gentle_shell;
use crate::host::install::exclusion::{EntryRemoval, STOCK};
use crate::host::install::payload::Payload;
use crate::host::install::pi_home::{self, PiHome};
use crate::host::install::{pi_command, plugin};
use crate::host::state::STOCK_OWNERSHIP;
use crate::sys::file;

/// There is at least one.
pub fn find_homes(env: &Env) -> Result<Vec<PiHome>, CommandError> {
    let homes = pi_home::find_all(env);
    if !homes.is_empty() {
        return Ok(homes);
    }
    if gentle_shell::has_never_run(env) {
        return Err(CommandError::new(gentle_shell::RUN_IT_FIRST));
    }
    let looked = shown(&env.own_pi_home());
    Err(CommandError::new(format!("Pi was not found: there is no `pi` on PATH, and no {looked}.")))
}

pub fn plan_extensions<'a>(
    env: &'a Env,
    plan: &mut Plan<'a>,
    homes: &[PiHome],
    binary: &Path,
) -> CommandResult {
    if gentle_shell::has_never_run(env) {
        plan.left.push(gentle_shell::RUN_IT_FIRST.to_owned());
    }
    for home in homes {
        if let Some(source) = home.node_package() {
            plan.left.push(format!("Remove the Node plugin's Pi package: {}", home.removal_command(&source)));
        }
        let payload = Payload::extension(home.extension(), binary);
        if payload.is_foreign_extension() {
            plan.left.push(format!("{} is your own, so it was left as it is.", shown(&payload.folder)));
            continue;
        }
        if payload.is_current() || (home.our_package().is_some() && !payload.folder.exists()) {
            continue;
        }
        payload.check_writable()?;
        plan.pi_must_reload = true;
        let folders: Vec<String> =
            homes.iter().filter_map(|home| home.0.to_str().map(str::to_owned)).collect();
        plan.step(format!("install the Pi extension in {}", shown(&payload.folder)), move || {
            plugin::record_homes(env, &folders)?;
            payload.write()
        });
    }
    Ok(())
}

pub fn plan_exclusions<'a>(env: &'a Env, plan: &mut Plan<'a>, mut homes: Vec<PiHome>) -> CommandResult {
    // A Pi that is too old for our extension needs the stock one back.
    if let Some(too_old) = pi_command::take_too_old(env, &mut homes) {
        plan.left.push(too_old.advice);
        let is_too_old =
            |removal: &EntryRemoval| too_old.homes.iter().any(|home| home.settings() == removal.settings);
        for removal in STOCK.plan_removals(env).ours.into_iter().filter(is_too_old) {
            plan.restore("Herdr's own Pi extension", removal);
        }
    }
    let exclusions = STOCK.plan_additions(homes)?;
    plan.left.extend(exclusions.by_hand);
    if !exclusions.ours.is_empty() && !file::is_replaceable(&env.state.path(STOCK_OWNERSHIP)) {
        let state = shown(&env.state.root);
        plan.left.push(format!(
            "Make {state} writable and run setup again, to switch Herdr's own Pi extension off."
        ));
        return Ok(());
    }
    for home in exclusions.ours {
        plan.pi_must_reload = true;
        let name = shown(&home.settings());
        plan.step(
            format!("switch off Herdr's own Pi extension, which ours replaces, in {name}"),
            move || STOCK.add(env, &home),
        );
    }
    Ok(())
}
