//! The steps that install the Herdr plugin, and put the command on the user's `PATH`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cmd::plan::Plan;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::payload::{BINARY, Payload};
use crate::host::install::plugin::{is_our_link, plugins, register, unregister};
use crate::host::install::steady_copy;
use crate::sys::file;
use crate::wire::herdr::{PLUGIN_ID, STORED_ID};

/// Returns where the installed binary will be.
pub fn plan_plugin<'a>(env: &'a Env, plan: &mut Plan<'a>) -> Result<PathBuf, CommandError> {
    let this_binary = std::env::current_exe()?;
    let registered = plugins(env)?;
    let ours = registered.iter().find(|plugin| plugin.plugin_id == PLUGIN_ID && plugin.enabled);
    let is_registered = |folder: &Path| {
        ours.is_some_and(|it| file::resolve(Path::new(&it.plugin_root)) == file::resolve(folder))
    };
    if registered.iter().any(|plugin| plugin.plugin_id == STORED_ID) {
        let what = format!("remove the Node plugin's old registration, {STORED_ID}");
        plan.step(what, || unregister(env, STORED_ID));
    }
    let folder = env.install_folder();
    let must_register = !is_registered(&folder);
    // If `herdr plugin install` built us in a folder of its own, it stays in charge of updates.
    let built_by_herdr =
        this_binary.ends_with(BINARY) && this_binary.ancestors().nth(2).is_some_and(is_registered);
    if let Some(root) = ours.map(|plugin| PathBuf::from(&plugin.plugin_root))
        && steady_copy::is_passing(&root)
        && (built_by_herdr || this_binary == file::resolve(&steady_copy::path(env)))
    {
        return Ok(plan_steady_copy(env, plan, root));
    }
    if built_by_herdr && must_register {
        return Ok(this_binary);
    }
    let bytes = fs::read(&this_binary).map_err(|error| CommandError::file("read", &this_binary, error))?;
    let payload = Payload::plugin(folder.clone(), bytes);
    payload.check_writable()?;
    if must_register || !payload.is_current() {
        let (name, own) = (shown(&folder), steady_copy::own()?);
        let what = match steady_copy::of(&folder.join(BINARY)).filter(|installed| *installed != own) {
            Some(installed) => format!("update the Herdr plugin in {name} from {installed} to {own}"),
            None if must_register => format!("install and register the Herdr plugin in {name}"),
            None => format!("install the Herdr plugin in {name}"),
        };
        plan.step(what, move || install(env, &payload));
    }
    Ok(folder.join(BINARY))
}

fn plan_steady_copy<'a>(env: &'a Env, plan: &mut Plan<'a>, plugin_root: PathBuf) -> PathBuf {
    let copy = steady_copy::path(env);
    if !steady_copy::is_current(env, &plugin_root) {
        let what = format!("copy the command to {}, where it outlasts Herdr's updates", shown(&copy));
        plan.step(what, move || steady_copy::renew(env, &plugin_root));
    }
    copy
}

/// A first installation that Herdr refuses leaves nothing behind.
fn install(env: &Env, payload: &Payload) -> CommandResult {
    let is_first = !payload.folder.exists();
    payload.write()?;
    let registered = register(env, &payload.folder);
    if registered.is_err() && is_first {
        // Herdr's refusal is the error that the user needs to see.
        let _ = payload.remove();
    }
    registered
}

pub fn plan_command_link(env: &Env, plan: &mut Plan<'_>, binary: &Path) {
    let link = env.command_link();
    let folder = link.parent().unwrap_or(&link).to_owned();
    if env.find_program("gentle-status").is_none() && !env.is_on_path(&folder) {
        plan.left.push(format!("Put {} on your PATH, to run `gentle-status` by name.", shown(&folder)));
    }
    let is_missing = link.symlink_metadata().is_err();
    let is_outdated = fs::read_link(&link).is_ok_and(|target| target != binary && is_our_link(&target));
    // Asking about a neighbour tests the folder, and not the file that the link leads to.
    if (is_missing || is_outdated) && file::is_replaceable(&link.with_extension("new")) {
        let binary = binary.to_owned();
        plan.step(format!("link the command as {}", shown(&link)), move || {
            fs::create_dir_all(&folder)?;
            file::remove(&link)?;
            Ok(file::make_symlink(&link, &binary)?)
        });
    }
}
