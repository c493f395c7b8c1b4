//! The step that binds keys to our actions, and the offer to do so.

use crate::cmd::out::warn_of_failed_backup;
use crate::cmd::setup::plan::Plan;
use crate::edit::config::keys::ACTIONS;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult, shown};
use crate::host::install::config_keys::{Addition, plan_addition};

pub fn plan_keys<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let Addition { bindings, keyless, edit, by_hand } = plan_addition(env)?;
    if !keyless.is_empty() {
        plan.left.push(format!("We found no free key for {}; choose your own.", keyless.join(", ")));
    }
    if bindings.is_empty() {
        return Ok(());
    }
    if edit.is_none() {
        plan.last_word = Some(format!("The keys cannot be added for you, so {by_hand}"));
        return Ok(());
    }
    let pairs: Vec<String> = bindings.iter().map(|it| format!("{} to {}", it.key, it.action.name)).collect();
    let is_backed_up = plan.backs_up_config;
    // The edit is worked out again, since the step for the rows changes the same file first.
    plan.step(format!("bind {} in {}", pairs.join(", "), shown(&env.config_file)), move || {
        let edit = plan_addition(env)?
            .edit
            .ok_or_else(|| CommandError::new("the file changed while setup was running"))?;
        let edit = if is_backed_up { edit.without_backup() } else { edit };
        edit.commit(env, warn_of_failed_backup)
    });
    Ok(())
}

/// Someone who has bound any of our actions has made their choice.
pub fn offer_keys(env: &Env, plan: &mut Plan<'_>) {
    let Ok(Addition { bindings, edit, by_hand, .. }) = plan_addition(env) else { return };
    if bindings.len() == ACTIONS.len() {
        let for_you = if edit.is_some() { " run `gentle-status setup --keys`.\nOr" } else { "" };
        plan.last_word = Some(format!("For one key to the agent that needs you,{for_you} {by_hand}"));
    }
}
