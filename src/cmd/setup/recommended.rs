//! What `--recommended` adds to an installation: the summary, the preferences, and a notifier that works.

use crate::cmd::choices::preferences::Choices;
use crate::cmd::choices::presets::Preset;
use crate::cmd::out::say;
use crate::cmd::plan::Plan;
use crate::host::env::Env;
use crate::host::error::{CommandResult, shown};
use crate::host::install::config_file::reload;
use crate::host::install::config_keys::{self, ConfigChange};
use crate::host::state::STYLE;
use crate::host::{notifier, settings};
use crate::stored::preferences::Preferences;
use crate::stored::settings::Notifier;

pub fn plan_summary<'a>(env: &'a Env, plan: &mut Plan<'a>) -> CommandResult {
    let what = format!("add a summary to the tab bar in {}", shown(&env.config_file));
    plan.change_config(env, what, || config_keys::plan_summary(env, Some(true)))
}

/// Call once the daemon runs, since only a notice that it has sent shows which notifier works.
pub fn choose<'a>(env: &'a Env, plan: &mut Plan<'a>, before: &Choices, is_dry_run: bool) -> CommandResult {
    if is_dry_run {
        return say(
            "would choose the recommended preferences and a notifier, and switch toasts on if it is those",
        );
    }
    let had_own_choices = env.state.preferences() != Preferences::default();
    let preferences = Preset::Recommended.preferences(env)?;
    preferences.check(env)?;
    let notifier = preferences.notifier().unwrap_or(settings::read(env)?.notify);
    let switch_on = || config_keys::plan_toasts(env, true).map(ConfigChange::into_edit);
    if notifier == Notifier::Toast && switch_on()?.is_some() {
        let what = format!("switch Herdr's toasts on in {}", shown(&env.config_file));
        plan.edit_config(env, what, switch_on);
        plan.quiet_step(|| reload(env).map(drop));
        plan.carry_out(false)?;
    }
    env.state.file(STYLE).store(&Preset::Recommended.style().applied_to(env.state.style()))?;
    plan.left.extend(preferences.apply(env)?);
    if had_own_choices {
        Choices::read(env).changes_since(before).iter().try_for_each(|change| say(change))?;
    }
    if notifier == Notifier::Toast && preferences.notifier().is_none() {
        plan.left.extend(notifier::what_keeps_toasts_off(env).map(str::to_owned));
    }
    say(&welcome(env, &notifier))
}

fn welcome(env: &Env, notifier: &Notifier) -> String {
    let mut lines = vec![String::new()];
    if env.state.mode().is_on() {
        lines.push(
            "Herdr's sidebar now says what each Pi is doing, and the one that needs you most comes first."
                .to_owned(),
        );
    }
    let way = match notifier {
        Notifier::Desktop => Some("on your desktop"),
        Notifier::Toast if notifier::what_keeps_toasts_off(env).is_none() => Some("in Herdr"),
        Notifier::Program(_) => Some("through your own program"),
        Notifier::Toast | Notifier::Off => None,
    };
    lines.extend(way.map(|way| format!("When an agent waits for you, you get a notice {way}.")));
    for (action, purpose) in [
        ("next", "go to the agent that needs you"),
        ("board", "open the board, where ; lists all that you can do"),
    ] {
        lines.extend(config_keys::key_of(env, action).map(|key| format!("Press {key} to {purpose}.")));
    }
    lines.join("\n")
}
