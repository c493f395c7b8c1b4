//! The steps that leave our daemon running beside each running Herdr, under systemd if the user asks.

use std::path::{Path, PathBuf};

use crate::cmd::plan::Plan;
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_file::reload;
use crate::host::install::units::{self, Found, SERVICE, Unit, systemctl};
use crate::host::state::daemon_lock;
use crate::sys::poll::wait_for;
use crate::sys::{file, process};
use crate::wire::herdr::HerdrError;

pub fn plan_units<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let variables = systemctl(&["show-environment"]).map_err(|failed| {
        CommandError::new(format!(
            "{}\nRun setup without --systemd; Herdr then starts the daemon.",
            failed.message
        ))
    })?;
    check_environment(env, &variables)?;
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
            start(env, &["enable", "--now", SERVICE])
        });
    }
    Ok(())
}

/// A unit has systemd's variables, and none that only the user's shell sets.
fn check_environment(env: &Env, variables: &str) -> CommandResult {
    let systemds = |name: &str| variables.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    let refusal = |problem: String, name: &str| {
        let remedy = format!(
            "Set {name} in a file in ~/.config/environment.d and run `systemctl --user daemon-reload`"
        );
        Err(CommandError::new(format!("{problem}.\n{remedy}, or run setup without --systemd.")))
    };
    for (name, default, ours) in env.base_folders() {
        if systemds(name).map_or(default, PathBuf::from) != ours {
            return refusal(format!("{name} is {} here, but not for systemd", shown(&ours)), name);
        }
    }
    for program in ["herdr", "git"] {
        let is_found = |folders: &str| process::find_on_path(folders.as_ref(), program).is_some();
        if let Some(found) = env.find_program(program)
            && systemds("PATH").is_some_and(|folders| !is_found(folders))
            && env.users_program(program).is_none()
        {
            return refusal(format!("systemd would not find {}", shown(&found)), "PATH");
        }
    }
    Ok(())
}

/// A unit that is enabled should be running, also after its first start has failed.
pub fn plan_unit_starts<'a>(env: &'a Env, plan: &mut Plan<'a>) {
    for name in units::enabled(env) {
        let state = systemctl(&["show", "--property=ActiveState", "--value", &name]).unwrap_or_default();
        if matches!(state.trim(), "inactive" | "failed") {
            plan.step(format!("start {name}"), move || {
                // Only a unit that has failed has anything to reset.
                let _ = systemctl(&["reset-failed", &name]);
                start(env, &["start", &name])
            });
        }
    }
}

/// Waits for the unit's daemon, so that a later step starts no other beside it.
fn start(env: &Env, args: &[&str]) -> CommandResult {
    systemctl(args)?;
    if env.herdr.is_running() {
        wait_for(daemon_lock::START_WITHIN, || daemon_lock::holder(env));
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

pub fn plan_daemons<'a>(env: &'a Env, plan: &mut Plan<'a>, binary: &Path) {
    let mut any_running = false;
    for server in env.all_servers() {
        if let Some(pid) = daemon_lock::node_daemon(&server) {
            let server = server.clone();
            plan.step(format!("stop the Node plugin's daemon (pid {pid})"), move || {
                daemon_control::stop(&server).map(drop)
            });
        }
        let running = server.herdr.is_running();
        any_running |= running;
        if running && daemon_lock::holder(&server).is_none() {
            let binary = binary.to_owned();
            plan.step(format!("start the daemon for {}", shown(&server.herdr.socket)), move || {
                daemon_control::ensure_from(&server, &binary).map(drop)
            });
        }
    }
    if env.herdr.has_too_long_a_path() {
        plan.left.push(format!("Set HERDR_SOCKET_PATH, because {}.", HerdrError::SocketPathTooLong));
    } else if !any_running {
        plan.left.push("Start Herdr; it starts the daemon.".to_owned());
    }
    if !any_running {
        return;
    }
    // Herdr reloads even if nothing is new, since the user may have pasted the rows, or an earlier run
    // may have failed here.
    plan.step("have Herdr read its config".to_owned(), || {
        daemon_control::wake_daemons(env);
        reload(env).map(drop)
    });
}
