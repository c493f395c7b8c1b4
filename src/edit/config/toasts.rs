//! The line that switches Herdr's toasts on, for a user who has no setting of their own.

use crate::edit::config::document::{Document, Part};
use crate::edit::config::own_line::OwnLine;
use crate::edit::{EditError, utf8};

const DELIVERY: [&str; 3] = ["ui", "toast", "delivery"];
/// An older Herdr had this switch in place of `delivery`, and still reads it.
const ENABLED: [&str; 3] = ["ui", "toast", "enabled"];
const PART: Part = Part { path: &DELIVERY, is_ours: |_| true };
const LINE: &str = r#"delivery = "herdr" # added by gentle-status setup"#;

pub struct Toasts<'a>(Document<'a>);

impl<'a> Toasts<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Toasts<'a>, EditError> {
        Ok(Toasts(Document::parse(utf8(bytes)?)?))
    }

    /// `None` if the config does not say.
    pub fn are_on(&self) -> Option<bool> {
        let by_delivery = self.0.item(&DELIVERY).map(|delivery| delivery.as_str() != Some("off"));
        by_delivery.or(self.0.item(&ENABLED).map(|enabled| enabled.as_bool() == Some(true)))
    }

    /// `None` if the user has a setting, or has written `ui` in a form that has no room for one.
    pub fn switch_on(&self) -> Option<String> {
        let ways = own_line().additions(&self.0).into_iter().filter(|_| self.are_on().is_none());
        self.0.first_sound_edit(&PART, ways, |edited| {
            Toasts::parse(edited).is_ok_and(|it| it.are_on() == Some(true))
        })
    }

    /// Gives back the bytes from before [`Toasts::switch_on`]. `None` if the line is not ours.
    pub fn remove(&self) -> Option<String> {
        let is_gone = |edited: &[u8]| Toasts::parse(edited).is_ok_and(|it| it.0.item(&DELIVERY).is_none());
        self.0.first_sound_edit(&PART, own_line().removals(self.0.text), is_gone)
    }
}

fn own_line() -> OwnLine {
    OwnLine { table: DELIVERY.split_at(2).0, line: LINE.to_owned() }
}
