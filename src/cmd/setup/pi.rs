//! The steps that put our extension into each Pi home, and keep Herdr's stock one from loading there.

use std::path::Path;

use crate::cmd::setup::plan::Plan;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::gentle_shell;
use crate::host::install::exclusion::{EntryStatus, STOCK};
use crate::host::install::payload::Payload;
use crate::host::install::pi_command;
use crate::host::install::pi_home;
use crate::host::install::pi_home::PiHome;
use crate::host::install::plugin;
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
        for home in too_old.homes.into_iter().filter(|home| STOCK.is_ours_in(env, home)) {
            plan.pi_must_reload = true;
            let what = format!("switch Herdr's own Pi extension back on in {}", shown(&home.settings()));
            plan.step(what, move || STOCK.remove_from(env, &home).map(drop));
        }
    }
    for home in homes {
        match STOCK.status(&home)? {
            EntryStatus::Present => {}
            EntryStatus::ReadOnly => plan.left.push(STOCK.by_hand(&home)),
            EntryStatus::Absent if !file::is_replaceable(&env.state.shared(STOCK_OWNERSHIP)) => {
                let state = shown(&env.state.root);
                plan.left.push(format!(
                    "Make {state} writable and run setup again, to switch Herdr's own Pi extension off."
                ));
            }
            EntryStatus::Absent => {
                plan.pi_must_reload = true;
                let what = format!(
                    "switch off Herdr's own Pi extension, which ours replaces, in {}",
                    shown(&home.settings())
                );
                plan.step(what, move || STOCK.add(env, &home));
            }
        }
    }
    Ok(())
}
