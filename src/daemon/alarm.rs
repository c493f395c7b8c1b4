//! When `notify --due` is run. That command knows what has been announced, and names its own next time.

use std::time::Duration;

use crate::daemon::config::Notices;
use crate::time::{Boot, Now, Wall, earliest, take_due};

/// The command may not have started, or may have found Herdr too busy to answer.
const TRY_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct Alarm {
    /// Something new calls the user, and the command has not seen it yet.
    news_at: Option<Boot>,
    /// The time that the command has named, and when it is to be run for that.
    named: Option<(Wall, Boot)>,
    is_owed_a_run: bool,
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
        if self.named.map(|(time, _)| time) != notices.next_at {
            self.named = notices.next_at.map(|time| (time, now.boot_at(time)));
        }
        let mut is_due = take_due(&mut self.news_at, now.boot) | std::mem::take(&mut self.is_owed_a_run);
        if let Some((_, at)) = self.named.as_mut().filter(|(_, at)| *at <= now.boot) {
            *at = now.boot + TRY_AGAIN_AFTER;
            is_due = true;
        }
        is_due
    }

    /// It was not started, or has failed before it could name a time.
    pub fn handle_failure(&mut self, now: Boot) {
        self.news_at = earliest([self.news_at, Some(now + TRY_AGAIN_AFTER)]);
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest([self.news_at, self.named.map(|(_, at)| at)])
    }
}
