//! Our summary in Herdr's tab bar: planning to add or remove it.

use crate::edit::config::summary::{ENTRY, TabBar};
use crate::host::env::Env;
use crate::host::error::{CommandError, shown};
use crate::host::install::config_file::{Edit, read, refused};
use crate::sys::file;

pub enum SummaryChange {
    None,
    Edit(Edit),
    /// The sentence says what the user would have to do.
    ByHand(String),
}

/// A summary that the user has put there is never touched, and no second one is added.
pub fn plan(env: &Env, is_wanted: bool) -> Result<SummaryChange, CommandError> {
    let before = read(env)?;
    let bar = TabBar::parse(&before).map_err(|error| refused(env, &error))?;
    let name = shown(&env.config_file);
    let (after, by_hand) = match is_wanted {
        true if !bar.has_any_summary() => {
            (bar.add(), format!("For a summary, add {ENTRY} to ui.tab_bar_right in {name}."))
        }
        false if bar.has_our_summary() => {
            (bar.remove(), format!("Take our summary out of ui.tab_bar_right in {name}."))
        }
        _ => return Ok(SummaryChange::None),
    };
    Ok(match after.filter(|_| file::is_replaceable(&env.config_file)) {
        Some(after) => SummaryChange::Edit(Edit::new(before, after)),
        None => SummaryChange::ByHand(by_hand),
    })
}
