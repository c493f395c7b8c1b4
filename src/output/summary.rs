//! The line that `summary` prints for a status bar.

use std::time::Duration;

use crate::agent::{Agent, Need};
use crate::stored::counts::{CachedCounts, Counts};
use crate::time::{Wall, span_text};

/// A machine is asked again after this long. One that has refused the login is left alone for longer.
const RECENT_FOR: Duration = Duration::from_secs(20);
pub const AFTER_A_REFUSAL: Duration = Duration::from_secs(300);
const OLD_AFTER: Duration = Duration::from_secs(60);

pub fn count<'a>(agents: impl IntoIterator<Item = &'a Agent>) -> Counts {
    let mut counts = Counts::default();
    for need in agents.into_iter().filter_map(Agent::waits_for) {
        match need {
            Need::Question => counts.ask += 1,
            Need::Failure => counts.failed += 1,
            Need::Finish => counts.done += 1,
        }
    }
    counts
}

/// The sum over several servers, and what is doubtful about it.
#[derive(Default)]
pub struct Tally {
    pub counts: Counts,
    doubts: Vec<String>,
}

impl Tally {
    pub fn of(counts: Counts) -> Tally {
        Tally { counts, doubts: Vec::new() }
    }

    pub fn add_missing(&mut self, server: &str) {
        self.doubts.push(format!("{server} ?"));
    }

    pub fn add_machine(&mut self, name: &str, word: &CachedCounts, now: Wall) {
        self.counts = self.counts.and(word.counts);
        if !word.is_complete {
            self.add_missing(name);
        } else if word.is_old(now) {
            self.doubts.push(format!("{name} {} old", span_text(now.since(word.asked_at))));
        }
    }

    /// Such as `1 ask · 2 failed · 3 done · box ?`, or `None` if it is certain that no agent needs the user.
    pub fn line(&self) -> Option<String> {
        let Counts { ask, failed, done } = self.counts;
        let counts =
            [(ask, "ask"), (failed, "failed"), (done, "done")].into_iter().filter(|(count, _)| *count > 0);
        let parts: Vec<String> =
            counts.map(|(count, word)| format!("{count} {word}")).chain(self.doubts.clone()).collect();
        if parts.is_empty() { None } else { Some(parts.join(" · ")) }
    }
}

impl CachedCounts {
    /// A time in the future is from before the clock was set back.
    pub fn is_due(&self, now: Wall) -> bool {
        now < self.asked_at
            || now.since(self.asked_at) >= if self.has_refused { AFTER_A_REFUSAL } else { RECENT_FOR }
    }

    pub fn is_old(&self, now: Wall) -> bool {
        self.is_due(now) && now.since(self.asked_at) >= OLD_AFTER
    }
}
