//! `uninstall`. Each stage is planned once the last has been carried out, and one that fails does not keep the others
//! from being tried.

use std::path::Path;

use crate::cmd::cli::{Args, Command, Flag, Group, Name};
use crate::cmd::out::{complain, say};
use crate::cmd::plan::Plan;
use crate::daemon::Sweep;
use crate::edit::config::summary;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_file::{self, Removal};
use crate::host::install::config_keys::{self, KeyRemoval};
use crate::host::install::exclusion::{Exclusion, MOSHI_HOOK, STOCK};
use crate::host::install::payload::Payload;
use crate::host::install::plugin::{HOMES, is_our_link, plugins, unregister};
use crate::host::install::units::{self, Found, systemctl};
use crate::host::install::{leftovers, pi_home};
use crate::host::state::daemon_lock;
use crate::host::{daemon_control, moshi};
use crate::sys::file;
use crate::wire::herdr::PLUGIN_ID;

pub const COMMAND: Command = Command {
    name: Name::Word("uninstall"),
    group: Group::SetUp,
    summary: "Undo setup",
    about: "\
Undoes setup, with the keys and systemd units that it added. Your own settings
stay, and so does the folder with your choices and the inbox.",
    parameters: &[&Flag::DRY_RUN],
    run: uninstall,
};

type Stage = for<'a> fn(&'a Env, &mut Plan<'a>) -> CommandResult;

/// The registration and the units go first, or they would start the daemon again. The keys go before the rows,
/// whose stage has Herdr read the config.
const STAGES: [Stage; 13] = [
    remove_registration,
    remove_units,
    stop_daemons,
    switch_toasts_off,
    remove_summary,
    remove_keys,
    remove_rows,
    name_status_bar,
    |env, plan| restore(env, plan, STOCK, "Herdr's own Pi extension"),
    switch_phone_off,
    |env, plan| restore(env, plan, MOSHI_HOOK, "Moshi's own hook"),
    remove_leftovers,
    remove_extensions,
];

fn uninstall(env: &Env, args: &Args) -> CommandResult {
    let mut plan = Plan::default();
    let mut go_through = |stage: Stage| {
        stage(env, &mut plan).and(plan.carry_out(args.has(&Flag::DRY_RUN))).err().map(|failed| failed.message)
    };
    let mut failures: Vec<String> = STAGES.into_iter().filter_map(&mut go_through).collect();
    // The binary stays for as long as it may be needed for another try.
    if failures.is_empty() {
        failures.extend(go_through(remove_plugin_files));
    }
    if plan.has_changes {
        name_what_stays(env, &mut plan);
    } else if failures.is_empty() {
        say("Nothing was installed.")?;
    }
    plan.say_what_is_left()?;
    // Several stages read the config, and all fail alike if it cannot be read.
    failures.dedup();
    for failure in &failures {
        complain(&format!("gentle-status: {failure}"));
    }
    if failures.is_empty() { Ok(()) } else { Err(CommandError::new("mend that and run uninstall again")) }
}

fn name_what_stays(env: &Env, plan: &mut Plan<'_>) {
    if env.state.root.is_dir() {
        plan.left.push(format!(
            "Delete {} if you wish. It holds your choices, the inbox, the logs, and what is known of \
             each session (details/, changes/).",
            shown(&env.state.root)
        ));
    }
    let settings = env.settings_file().path;
    if settings.exists() {
        plan.left.push(format!(
            "Delete {} if you wish. It has your notifier and your machines.",
            shown(&settings)
        ));
    }
}

fn remove_registration<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    if !env.has_herdr() {
        if env.plugin_registry().exists() {
            plan.left.push(format!(
                "Herdr was not found. If it comes back, run: herdr plugin uninstall {PLUGIN_ID}"
            ));
        }
    } else if plugins(env)?.iter().any(|plugin| plugin.plugin_id == PLUGIN_ID) {
        plan.step("remove the Herdr plugin".to_owned(), || unregister(env, PLUGIN_ID));
    }
    Ok(())
}

fn remove_units<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    for unit in units::all(env) {
        let name = shown(&unit.path);
        if unit.is_ours() {
            plan.step(format!("stop and remove {name}"), move || {
                // Without systemd nothing restarts the daemon, which the next stage stops in any case.
                let _ = systemctl(&["stop", &unit.pattern()]);
                unit.remove()?;
                let _ = systemctl(&["daemon-reload"]);
                Ok(())
            });
        } else if unit.found == Found::Users {
            plan.left.push(format!(
                "{name} is your own, and will fail from now on: run `systemctl --user disable --now` on \
                 what you enabled from it, and delete it."
            ));
        }
    }
    Ok(())
}

fn stop_daemons<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    for server in env.all_servers() {
        match daemon_lock::holder(&server).or_else(|| daemon_lock::node_daemon(&server)) {
            Some(pid) => plan.step(format!("stop the daemon (pid {pid})"), move || clear_server(&server)),
            None => plan.quiet_step(move || clear_server(&server)),
        }
    }
    Ok(())
}

fn clear_server(server: &Env) -> CommandResult {
    daemon_control::stop(server)?;
    // Nobody holds the locks now, and one of them is in a folder of Herdr's.
    for lock in daemon_lock::lock_paths(server) {
        let _ = file::remove(&lock);
    }
    // A Pi that still runs loses its channel, as it does its row.
    let _ = std::fs::remove_dir_all(server.herdr.channel_folder());
    if server.herdr.is_running() && !daemon_control::sweep(server, Sweep::AllPanes)? {
        say("Some rows could not be cleared; they expire within ten minutes.")?;
    }
    Ok(())
}

fn switch_toasts_off<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let what = format!("switch Herdr's toasts off again in {}", shown(&env.config_file));
    plan.change_config(env, what, || config_keys::plan_toasts(env, false))
}

fn remove_summary<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let what = format!("take our summary out of {}", shown(&env.config_file));
    plan.change_config(env, what, || config_keys::plan_summary(env, Some(false)))
}

fn remove_keys<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let name = shown(&env.config_file);
    let KeyRemoval { edit, left } = config_keys::plan_removal(env)?;
    if edit.is_some() {
        plan.edit_config(env, format!("take our keys out of {name}"), || Ok(edit));
    }
    if !left.is_empty() {
        plan.left
            .push(format!("Take these keys out of {name}, as they no longer work: {}.", left.join(", ")));
    }
    Ok(())
}

fn remove_rows<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let removal = config_file::plan_removal(env)?;
    plan.left.extend(removal.advice(env));
    if let Removal::Edit(edit) = removal {
        plan.edit_config(env, format!("take the sidebar rows out of {}", shown(&env.config_file)), || {
            Ok(Some(edit))
        });
    }
    plan.quiet_step(|| config_file::confirm_removal(env));
    Ok(())
}

/// In a dry run, the summary that we added is still there.
fn name_status_bar<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    const SUMMARY: &str = "gentle-status summary";
    let config = summary::with_reach(&String::from_utf8_lossy(&config_file::read(env)?), false)
        .replace(summary::ENTRY, "");
    if config.contains(SUMMARY) {
        plan.left
            .push(format!("Take `{SUMMARY}` out of {}, as it no longer works.", shown(&env.config_file)));
    }
    Ok(())
}

fn restore(env: &Env, plan: &mut Plan<'_>, exclusion: Exclusion, extension: &str) -> CommandResult {
    let removals = exclusion.plan_removals(env);
    plan.left.extend(removals.by_hand);
    removals.ours.into_iter().for_each(|removal| plan.restore(extension, removal));
    Ok(())
}

fn switch_phone_off<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    plan.quiet_step(|| moshi::switch_off(env));
    Ok(())
}

fn remove_leftovers<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    for path in leftovers::find(env) {
        plan.step(format!("remove {}, which a killed command left", shown(&path)), move || {
            leftovers::remove(&path)
        });
    }
    Ok(())
}

fn remove_extensions<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    for home in pi_home::find_all(env) {
        let payload = Payload::extension(home.extension(), Path::new(""));
        if !payload.is_foreign_extension() {
            plan.pi_must_reload |= payload.is_present();
            remove_payload(plan, payload, format!("remove the Pi extension from {}", shown(&home.0)));
        }
        if let Some(source) = home.our_package() {
            plan.left.push(format!("Remove the Pi package: {}", home.removal_command(&source)));
        }
    }
    Ok(())
}

fn remove_plugin_files<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let (folder, link) = (env.install_folder(), env.command_link());
    let homes = HOMES.in_folder(&folder);
    plan.quiet_step(move || homes.remove());
    remove_payload(plan, Payload::plugin(folder.clone(), Vec::new()), format!("remove {}", shown(&folder)));
    let leads_nowhere = |target: &Path| !target.exists() || target.starts_with(&folder);
    if std::fs::read_link(&link).is_ok_and(|target| is_our_link(&target) && leads_nowhere(&target)) {
        plan.step(format!("remove the link {}", shown(&link)), move || Ok(file::remove(&link)?));
    }
    Ok(())
}

/// With none of its files there, an earlier try may still have left its empty folders.
fn remove_payload(plan: &mut Plan<'_>, payload: Payload, what: String) {
    if payload.is_present() {
        plan.step(what, move || payload.remove());
    } else {
        plan.quiet_step(move || payload.remove());
    }
}
