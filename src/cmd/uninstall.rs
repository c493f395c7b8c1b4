//! `uninstall`. A step that fails does not keep the others from being tried.

use std::path::Path;

use crate::cmd::cli::{Args, Command, Flag, Group, Name};
use crate::cmd::out::{RELOAD_PI, complain, say, say_what_is_left, warn_of_failed_backup};
use crate::daemon::Sweep;
use crate::edit::config::summary;
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_file::{self, RowsRemoved};
use crate::host::install::config_keys::{self, KeyRemoval};
use crate::host::install::config_summary::{self, SummaryChange};
use crate::host::install::exclusion::{MOSHI_HOOK, Removed, STOCK};
use crate::host::install::leftovers;
use crate::host::install::payload::Payload;
use crate::host::install::pi_home;
use crate::host::install::plugin::{HOMES, is_our_link, plugins, unregister};
use crate::host::install::units::{self, Found, systemctl};
use crate::host::moshi;
use crate::host::state::daemon_lock;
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

/// What the steps have done so far, or in a dry run would have, and what they have left for the user.
#[derive(Default)]
struct Tally {
    is_dry_run: bool,
    done: Vec<String>,
    left: Vec<String>,
    pi_must_reload: bool,
}

impl Tally {
    /// `what` reads well after "would" and "done:".
    fn carry_out(&mut self, what: String, change: impl FnOnce() -> CommandResult) -> CommandResult {
        if !self.is_dry_run {
            change()?;
        }
        self.done.push(what);
        Ok(())
    }
}

fn uninstall(env: &Env, args: &Args) -> CommandResult {
    let mut tally = Tally { is_dry_run: args.has(&Flag::DRY_RUN), ..Tally::default() };
    // The registration and the units go first, or they would start the daemon again. The keys go
    // before the rows, whose step has Herdr read the config.
    let steps = [
        remove_registration,
        remove_units,
        stop_daemons,
        remove_summary,
        remove_keys,
        remove_rows,
        name_status_bar,
        restore_stock,
        restore_moshi,
        remove_leftovers,
        remove_extensions,
    ];
    let mut failures = Vec::new();
    for step in steps {
        if let Err(error) = step(env, &mut tally) {
            failures.push(error);
        }
    }
    // The binary stays for as long as it may be needed for another try.
    if failures.is_empty()
        && let Err(error) = remove_plugin_files(env, &mut tally)
    {
        failures.push(error);
    }
    if tally.done.is_empty() && failures.is_empty() {
        say("Nothing was installed.")?;
    }
    let verb = if tally.is_dry_run { "would" } else { "done:" };
    for what in &tally.done {
        say(&format!("{verb} {what}"))?;
    }
    if !tally.done.is_empty() && env.state.root.is_dir() {
        tally.left.push(format!(
            "Delete {} if you wish. It holds your choices, the inbox, the logs, and what is known of \
             each session (details/, changes/).",
            shown(&env.state.root)
        ));
    }
    if !tally.done.is_empty() && env.settings_file().exists() {
        tally.left.push(format!(
            "Delete {} if you wish. It has your notifier and your machines.",
            shown(&env.settings_file())
        ));
    }
    if tally.pi_must_reload {
        tally.left.push(RELOAD_PI.to_owned());
    }
    say_what_is_left(&tally.left)?;
    // Several steps read the config, and all fail alike if it cannot be read.
    failures.dedup_by(|one, other| one.message == other.message);
    for error in &failures {
        complain(&format!("gentle-status: {}", error.message));
    }
    if failures.is_empty() { Ok(()) } else { Err(CommandError::new("mend that and run uninstall again")) }
}

fn remove_registration(env: &Env, tally: &mut Tally) -> CommandResult {
    if !env.has_herdr() {
        if env.plugin_registry().exists() {
            tally.left.push(format!(
                "Herdr was not found. If it comes back, run: herdr plugin uninstall {PLUGIN_ID}"
            ));
        }
        return Ok(());
    }
    let registered = plugins(env)?;
    if registered.iter().any(|plugin| plugin.plugin_id == PLUGIN_ID) {
        tally.carry_out("remove the Herdr plugin".to_owned(), || unregister(env, PLUGIN_ID))?;
    }
    Ok(())
}

fn remove_units(env: &Env, tally: &mut Tally) -> CommandResult {
    for unit in units::all(env) {
        let name = shown(&unit.path);
        if unit.is_ours() {
            tally.carry_out(format!("stop and remove {name}"), || {
                // Without systemd nothing restarts the daemon, which the next step stops in any case.
                let _ = systemctl(&["stop", &unit.pattern()]);
                unit.remove()?;
                let _ = systemctl(&["daemon-reload"]);
                Ok(())
            })?;
        } else if unit.found == Found::Users {
            tally.left.push(format!(
                "{name} is your own, and will fail from now on: run `systemctl --user disable --now` on \
                 what you enabled from it, and delete it."
            ));
        }
    }
    Ok(())
}

fn stop_daemons(env: &Env, tally: &mut Tally) -> CommandResult {
    for server in env.all_servers() {
        if tally.is_dry_run {
            let running = daemon_lock::holder(&server).or_else(|| daemon_lock::node_daemon(&server));
            tally.done.extend(running.map(|pid| format!("stop the daemon (pid {pid})")));
            continue;
        }
        if let Some(pid) = daemon_control::stop(&server)? {
            tally.done.push(format!("stop the daemon (pid {pid})"));
        }
        // Nobody holds the locks now, and one of them is in a folder of Herdr's.
        for lock in daemon_lock::lock_paths(&server) {
            let _ = file::remove(&lock);
        }
        // A Pi that still runs loses its channel, as it does its row.
        let _ = std::fs::remove_dir_all(server.herdr.channel_folder());
        if server.herdr.is_running() && !daemon_control::sweep(&server, Sweep::AllPanes)? {
            tally.left.push("Some rows could not be cleared; they expire within ten minutes.".to_owned());
        }
    }
    Ok(())
}

fn remove_summary(env: &Env, tally: &mut Tally) -> CommandResult {
    match config_summary::plan(env, false)? {
        SummaryChange::None => Ok(()),
        SummaryChange::ByHand(what) => {
            tally.left.push(what);
            Ok(())
        }
        SummaryChange::Edit(edit) => {
            let what = format!("take our summary out of {}", shown(&env.config_file));
            tally.carry_out(what, || edit.commit(env, warn_of_failed_backup))
        }
    }
}

fn remove_keys(env: &Env, tally: &mut Tally) -> CommandResult {
    let name = shown(&env.config_file);
    let KeyRemoval { edit, left } = config_keys::plan_removal(env)?;
    if let Some(edit) = edit {
        tally
            .carry_out(format!("take our keys out of {name}"), || edit.commit(env, warn_of_failed_backup))?;
    }
    if !left.is_empty() {
        tally
            .left
            .push(format!("Take these keys out of {name}, as they no longer work: {}.", left.join(", ")));
    }
    Ok(())
}

fn remove_rows(env: &Env, tally: &mut Tally) -> CommandResult {
    let outcome = if tally.is_dry_run {
        config_file::plan_removal(env)?.outcome(env)
    } else {
        config_file::remove_rows(env, warn_of_failed_backup)?
    };
    match outcome {
        RowsRemoved::Removed => {
            tally.done.push(format!("take the sidebar rows out of {}", shown(&env.config_file)))
        }
        RowsRemoved::LeftForUser(advice) => tally.left.push(advice),
        RowsRemoved::NoneWereThere => {}
    }
    Ok(())
}

/// In a dry run, the summary that we added is still there.
fn name_status_bar(env: &Env, tally: &mut Tally) -> CommandResult {
    const SUMMARY: &str = "gentle-status summary";
    let config = String::from_utf8_lossy(&config_file::read(env)?).replace(summary::ENTRY, "");
    if config.contains(SUMMARY) {
        tally
            .left
            .push(format!("Take `{SUMMARY}` out of {}, as it no longer works.", shown(&env.config_file)));
    }
    Ok(())
}

fn restore_stock(env: &Env, tally: &mut Tally) -> CommandResult {
    let removed = if tally.is_dry_run { STOCK.foresee_removal(env) } else { STOCK.remove_all(env)? };
    note_restored("Herdr's own Pi extension", removed, tally);
    Ok(())
}

fn restore_moshi(env: &Env, tally: &mut Tally) -> CommandResult {
    let removed = if tally.is_dry_run { MOSHI_HOOK.foresee_removal(env) } else { moshi::switch_off(env)? };
    note_restored("Moshi's own hook", removed, tally);
    Ok(())
}

fn note_restored(what: &str, Removed { from, left }: Removed, tally: &mut Tally) {
    tally.pi_must_reload |= !from.is_empty();
    tally.done.extend(from.iter().map(|path| format!("switch {what} back on in {}", shown(path))));
    tally.left.extend(left);
}

fn remove_leftovers(env: &Env, tally: &mut Tally) -> CommandResult {
    for path in leftovers::find(env) {
        let what = format!("remove {}, which a killed command left", shown(&path));
        tally.carry_out(what, || leftovers::remove(&path))?;
    }
    Ok(())
}

/// Says whether anything was there.
fn remove_payload(payload: &Payload, tally: &Tally) -> Result<bool, CommandError> {
    if tally.is_dry_run { Ok(payload.is_present()) } else { payload.remove() }
}

fn remove_extensions(env: &Env, tally: &mut Tally) -> CommandResult {
    for home in pi_home::find_all(env) {
        let payload = Payload::extension(home.extension(), Path::new(""));
        if !payload.is_foreign_extension() && remove_payload(&payload, tally)? {
            tally.pi_must_reload = true;
            tally.done.push(format!("remove the Pi extension from {}", shown(&home.0)));
        }
        if let Some(source) = home.our_package() {
            tally.left.push(format!("Remove the Pi package: {}", home.removal_command(&source)));
        }
    }
    Ok(())
}

fn remove_plugin_files(env: &Env, tally: &mut Tally) -> CommandResult {
    let folder = env.install_folder();
    let link = env.command_link();
    if !tally.is_dry_run {
        file::remove(&folder.join(HOMES))?;
    }
    if remove_payload(&Payload::plugin(folder.clone(), Vec::new()), tally)? {
        tally.done.push(format!("remove {}", shown(&folder)));
    }
    let leads_nowhere = |target: &Path| !target.exists() || (tally.is_dry_run && target.starts_with(&folder));
    if std::fs::read_link(&link).is_ok_and(|target| is_our_link(&target) && leads_nowhere(&target)) {
        tally.carry_out(format!("remove the link {}", shown(&link)), || {
            file::remove(&link).map_err(|error| CommandError::file("remove", &link, error))
        })?;
    }
    Ok(())
}
