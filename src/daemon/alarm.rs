//! When `notify --due` is run. That command knows what has been announced, and names its own next time.

use std::time::Duration;

use crate::daemon::config::Notices;
use crate::time::{Boot, Now, Wall, earliest, take_due};

/// The command may not have started, or may have found Herdr too busy to answer. When Herdr starts it for us,
/// only its file tells.
const TRY_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct Alarm {
    /// Something new calls the user, and the command has not seen it yet.
    news_at: Option<Boot>,
    /// The time that the command named, with the run in which it did so.
    named: (Option<Wall>, Option<Wall>),
    named_at: Option<Boot>,
    is_owed_a_run: bool,
    /// When it was last asked to run, and when to ask again unless its file shows that it has.
    unconfirmed: Option<(Wall, Boot)>,
}

impl Alarm {
    pub fn handle_call(&mut self, now: Now, since: Option<Wall>, notices: Option<Notices>) {
        if let Some(notices) = notices {
            self.news_at =
                earliest([self.news_at, Some(now.boot_at(since.unwrap_or(now.wall) + notices.after))]);
        }
    }

    /// The settings have changed, or the command has stored its file.
    pub fn handle_change(&mut self, before: Option<Notices>, after: Option<Notices>) {
        self.is_owed_a_run |= after.is_some() && before.map(|it| it.settings) != after.map(|it| it.settings);
    }

    /// Says whether to run the command now.
    pub fn poll(&mut self, now: Now, notices: Option<Notices>) -> bool {
        let Some(notices) = notices else {
            *self = Alarm::default();
            return false;
        };
        if self.named != (notices.next_at, notices.ran_at) {
            self.named = (notices.next_at, notices.ran_at);
            self.named_at = notices.next_at.map(|time| now.boot_at(time));
        }
        if self.unconfirmed.is_some_and(|(asked_at, _)| notices.ran_at >= Some(asked_at)) {
            self.unconfirmed = None;
        }
        let is_overdue = self.unconfirmed.is_some_and(|(_, again_at)| again_at <= now.boot);
        let is_due = take_due(&mut self.news_at, now.boot)
            | take_due(&mut self.named_at, now.boot)
            | std::mem::take(&mut self.is_owed_a_run)
            | is_overdue;
        if is_due {
            self.unconfirmed = Some((now.wall, now.boot + TRY_AGAIN_AFTER));
        }
        is_due
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest([self.news_at, self.named_at, self.unconfirmed.map(|(_, again_at)| again_at)])
    }
}
