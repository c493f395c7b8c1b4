//! The step that binds keys to our actions, and the offer to do so.

use crate::cmd::plan::Plan;
use crate::edit::config::keys::ACTIONS;
use crate::host::env::Env;
use crate::host::error::{CommandResult, shown};
use crate::host::install::config_keys::{Addition, Moves, plan_addition, plan_moves};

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
