//! Our summary in Herdr's tab bar. It may stand in a list of the user's, where no comment line can mark it, so
//! a shell's comment at the end of its command does.

use serde_json::Value as Json;
use toml_edit::Item;

use crate::edit::config::document::{Document, Part};
use crate::edit::config::own_line::OwnLine;
use crate::edit::{EditError, utf8};

const PATH: [&str; 2] = ["ui", "tab_bar_right"];
const PART: Part = Part {
    path: &PATH,
    is_ours: |entry| entry["command"].as_str().is_some_and(|command| command.ends_with(MARK)),
};
const MARK: &str = "# added by gentle-status configure";
/// Herdr runs it in a login shell, whose `PATH` may not be the user's.
pub const ENTRY: &str = concat!(
    r#"{ type = "command", command = "~/.local/bin/gentle-status summary "#,
    r#"# added by gentle-status configure", interval_seconds = 2 }"#
);

/// [`TabBar`] knows our entry only as it is for this server, so a config is turned to that form first.
pub fn with_reach(config: &str, is_everywhere: bool) -> String {
    let everywhere = ENTRY.replace(" summary ", " summary --everywhere ");
    if is_everywhere { config.replace(ENTRY, &everywhere) } else { config.replace(&everywhere, ENTRY) }
}

pub struct TabBar<'a>(Document<'a>);

impl<'a> TabBar<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<TabBar<'a>, EditError> {
        Ok(TabBar(Document::parse(utf8(bytes)?)?))
    }

    pub fn has_any_summary(&self) -> bool {
        self.commands().iter().any(|command| command.contains("gentle-status") && command.contains("summary"))
    }

    pub fn has_our_summary(&self) -> bool {
        self.commands().iter().any(|command| command.ends_with(MARK))
    }

    /// `None` if `ui` is written in a form that has no room for it.
    pub fn add(&self) -> Option<String> {
        let text = self.0.text;
        let in_list = self.0.item(&PATH).and_then(Item::span).and_then(|list| {
            Some([text.get(..=list.start)?, ENTRY, ", ", text.get(list.start + 1..)?].concat())
        });
        let ways = [in_list].into_iter().chain(own_line().additions(&self.0));
        self.0.first_sound_edit(&PART, ways, |edited| {
            TabBar::parse(edited).is_ok_and(|it| it.has_our_summary())
        })
    }

    /// Gives back the bytes from before [`TabBar::add`]. `None` if the user has changed our entry.
    pub fn remove(&self) -> Option<String> {
        let text = self.0.text;
        let without = |part: &str| text.contains(part).then(|| text.replacen(part, "", 1));
        let ways =
            own_line().removals(text).into_iter().chain([without(&format!("{ENTRY}, ")), without(ENTRY)]);
        self.0.first_sound_edit(&PART, ways, |edited| {
            TabBar::parse(edited).is_ok_and(|it| !it.has_our_summary())
        })
    }

    fn commands(&self) -> Vec<String> {
        entries(&self.0.meaning()).filter_map(|entry| Some(entry["command"].as_str()?.to_owned())).collect()
    }
}

fn own_line() -> OwnLine {
    OwnLine { table: PATH.split_at(1).0, line: format!("{} = [{ENTRY}]", PATH[1]) }
}

fn entries(config: &Json) -> impl Iterator<Item = &Json> {
    config[PATH[0]][PATH[1]].as_array().into_iter().flatten()
}
