//! Our keys, our summary and the switch for toasts in Herdr's `config.toml`: planning to add or remove them.

use crate::edit::config::keys::{Binding, Clash, Keys};
use crate::edit::config::summary::{ENTRY, TabBar, with_reach};
use crate::edit::config::toasts::Toasts;
use crate::edit::utf8;
use crate::host::env::Env;
use crate::host::error::{CommandError, shown};
use crate::host::install::config_file::{Edit, read, refused};
use crate::host::settings;
use crate::stored::settings::BoardReach;
use crate::sys::file;

/// What binding our actions would come to.
pub struct Addition {
    /// Free keys for the actions that have none.
    pub bindings: Vec<Binding>,
    /// The actions for which no key is free.
    pub keyless: Vec<&'static str>,
    /// `None` if the user has to paste the keys.
    pub edit: Option<Edit>,
    /// A sentence that tells the user what to paste, and where.
    pub by_hand: String,
}

/// Each of our keys that clashes, with the free one that it moves to.
pub struct Moves {
    pub edit: Edit,
    pub moves: Vec<(Clash, String)>,
}

/// What taking our keys out would come to.
pub struct KeyRemoval {
    pub edit: Option<Edit>,
    /// The keys that would still run something of ours.
    pub left: Vec<String>,
}

fn parse<'a>(env: &Env, bytes: &'a [u8]) -> Result<Keys<'a>, CommandError> {
    Keys::parse(bytes).map_err(|error| refused(env, &error))
}

pub fn plan_addition(env: &Env) -> Result<Addition, CommandError> {
    let before = read(env)?;
    let keys = parse(env, &before)?;
    let bindings = keys.proposal();
    let keyless = keys.unbound().into_iter().filter(|action| bindings.iter().all(|it| it.action != *action));
    let keyless = keyless.map(|action| action.name).collect();
    let snippet = keys.snippet();
    let by_hand = format!(
        "paste this into {}, {},\nand run `herdr server reload-config`:\n\n{}",
        shown(&env.config_file),
        snippet.place,
        snippet.lines
    );
    let after = if file::is_replaceable(&env.config_file) { keys.add() } else { None };
    Ok(Addition { bindings, keyless, edit: after.map(|after| Edit::new(before, after)), by_hand })
}

pub fn clashes(env: &Env) -> Result<Vec<Clash>, CommandError> {
    Ok(parse(env, &read(env)?)?.clashes())
}

/// `None` if there is none that we can move.
pub fn plan_moves(env: &Env) -> Result<Option<Moves>, CommandError> {
    let before = read(env)?;
    let (after, moves) = parse(env, &before)?.move_clashing();
    let is_possible = !moves.is_empty() && file::is_replaceable(&env.config_file);
    Ok(is_possible.then(|| Moves { edit: Edit::new(before, after), moves }))
}

pub fn plan_removal(env: &Env) -> Result<KeyRemoval, CommandError> {
    let before = read(env)?;
    let keys = parse(env, &before)?;
    if !keys.has_block() || !file::is_replaceable(&env.config_file) {
        return Ok(KeyRemoval { edit: None, left: keys.bound_keys() });
    }
    let after = keys.remove().map_err(|error| refused(env, &error))?;
    let left = parse(env, after.as_bytes())?.bound_keys();
    Ok(KeyRemoval { edit: Some(Edit::new(before, after)), left })
}

/// What adding or removing one entry would come to.
pub enum ConfigChange {
    None,
    Edit(Edit),
    /// The sentence says what the user would have to do.
    ByHand(String),
}

impl ConfigChange {
    pub fn into_edit(self) -> Option<Edit> {
        if let ConfigChange::Edit(edit) = self { Some(edit) } else { None }
    }
}

/// A summary that the user has put there is never touched, and no second one is added. With no word on whether ours is
/// wanted, it only comes to count the servers that the board shows.
pub fn plan_summary(env: &Env, is_wanted: Option<bool>) -> Result<ConfigChange, CommandError> {
    let before = read(env)?;
    let for_here = with_reach(utf8(&before).map_err(|error| refused(env, &error))?, false);
    let bar = TabBar::parse(for_here.as_bytes()).map_err(|error| refused(env, &error))?;
    let is_everywhere = settings::read(env).unwrap_or_default().board == BoardReach::Everywhere;
    let (name, entry) = (shown(&env.config_file), with_reach(ENTRY, is_everywhere));
    let (after, by_hand) = match is_wanted {
        Some(true) if !bar.has_any_summary() => {
            (bar.add(), format!("For a summary, add {entry} to ui.tab_bar_right in {name}."))
        }
        Some(false) if bar.has_our_summary() => {
            (bar.remove(), format!("Take our summary out of ui.tab_bar_right in {name}."))
        }
        _ => (Some(for_here.clone()), format!("Make our summary in {name} read {entry}.")),
    };
    Ok(match after.map(|after| with_reach(&after, is_everywhere)) {
        Some(after) if after.as_bytes() == before => ConfigChange::None,
        Some(after) if file::is_replaceable(&env.config_file) => ConfigChange::Edit(Edit::new(before, after)),
        _ => ConfigChange::ByHand(by_hand),
    })
}

/// There is no advice on switching them on, since choosing toasts gives that whatever keeps them off.
pub fn plan_toasts(env: &Env, are_wanted: bool) -> Result<ConfigChange, CommandError> {
    let before = read(env)?;
    let toasts = Toasts::parse(&before).map_err(|error| refused(env, &error))?;
    let after = if are_wanted { toasts.switch_on() } else { toasts.remove() };
    Ok(match after {
        Some(after) if file::is_replaceable(&env.config_file) => ConfigChange::Edit(Edit::new(before, after)),
        Some(_) if !are_wanted => ConfigChange::ByHand(format!(
            "Take ui.toast.delivery out of {}, unless you want Herdr's toasts.",
            shown(&env.config_file)
        )),
        _ => ConfigChange::None,
    })
}

/// The key for one of our actions, as the config has it.
pub fn key_of(env: &Env, action: &str) -> Option<String> {
    Keys::parse(&read(env).ok()?).ok()?.key_of(action)
}
