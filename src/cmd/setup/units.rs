//! The steps that have systemd run the daemon.

use crate::cmd::setup::plan::Plan;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::units::{self, Found, SERVICE, Unit, systemctl};
use crate::sys::file;

pub fn plan_units(env: &Env, plan: &mut Plan<'_>) -> CommandResult {
    systemctl(&["show-environment"]).map_err(|failed| {
        CommandError::new(format!(
            "{}\nRun setup without --systemd; Herdr then starts the daemon.",
            failed.message
        ))
    })?;
    let units = units::all(env);
    let is_enabled = units.iter().any(|unit| unit.name == SERVICE && !unit.links().is_empty());
    for unit in units {
        match unit.found {
            Found::Current => {}
            Found::Users => {
                plan.left.push(format!("{} is your own, so it was left as it is.", shown(&unit.path)))
            }
            Found::Absent | Found::Outdated => plan_unit(unit, plan)?,
        }
    }
    if !is_enabled {
        plan.step(format!("enable and start {SERVICE}"), || {
            systemctl(&["daemon-reload"])?;
            systemctl(&["enable", "--now", SERVICE])
        });
    }
    Ok(())
}

/// Units that we installed earlier are kept up to date, and stay enabled or disabled as they are.
pub fn plan_unit_updates(env: &Env, plan: &mut Plan<'_>) -> CommandResult {
    let mut outdated = units::all(env).into_iter().filter(|unit| unit.found == Found::Outdated);
    outdated.try_for_each(|unit| plan_unit(unit, plan))
}

fn plan_unit(unit: Unit, plan: &mut Plan<'_>) -> CommandResult {
    if !file::is_replaceable(&unit.path) {
        return Err(CommandError::file("write", &unit.path, "it or its folder is read-only"));
    }
    plan.step(format!("install {}", shown(&unit.path)), move || {
        unit.write()?;
        // A systemd that is not running reads the file when it starts.
        let _ = systemctl(&["daemon-reload"]);
        Ok(())
    });
    Ok(())
}
