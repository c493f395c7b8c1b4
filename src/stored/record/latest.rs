//! Where a record's entries leave its session. Only the last run matters, since each replaces the one before.

use crate::stored::record::entry::{Entry, Event, Failure, RunId, RunOutcome};
use crate::time::Wall;
use crate::token::ShortId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Latest {
    /// The number of the last entry.
    pub position: u64,
    pub run: Option<RunId>,
    /// Since when the run has been at work, if it is open.
    pub running_since: Option<Wall>,
    /// The number of the entry with which work began outside a run, while that goes on.
    pub background: Option<u64>,
    pub question: Option<Question>,
    /// `None` during a run, before the first, and once the user has left.
    pub ending: Option<Ending>,
    /// The numbers of the last key and of the user's last leaving, or zero.
    pub key: u64,
    pub left: u64,
    /// The number of the input that is on its way.
    pub input: Option<u64>,
    /// The last input was entered, and no run has followed.
    pub has_untaken_input: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    pub id: ShortId,
    pub number: u64,
    pub since: Wall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// `None` for an interruption.
    pub outcome: Option<RunOutcome>,
    pub number: u64,
    pub at: Wall,
}

impl Latest {
    pub fn after(entries: &[Entry]) -> Latest {
        let mut latest = Latest::default();
        for entry in entries {
            latest.apply(entry);
        }
        latest
    }

    /// Whether Pi's going away would cut something off.
    pub fn is_open(&self) -> bool {
        self.is_at_work() || self.question.is_some()
    }

    pub fn is_at_work(&self) -> bool {
        self.running_since.is_some() || self.background.is_some()
    }

    pub fn has_failed(&self) -> bool {
        self.failure().is_some()
    }

    pub fn failure(&self) -> Option<Failure> {
        match self.ending?.outcome? {
            RunOutcome::Failed(failure) => Some(failure),
            RunOutcome::Finished | RunOutcome::Aborted => None,
        }
    }

    /// When the provider has said that the limit which failed the run will end.
    pub fn retry_at(&self) -> Option<Wall> {
        self.failure()?.retry_at(self.ending?.at)
    }

    pub fn apply(&mut self, entry: &Entry) {
        let (number, at) = (entry.number, entry.time.at);
        self.position = number;
        match &entry.event {
            Event::Began(run) => {
                self.run = Some(*run);
                self.running_since = Some(at);
                self.background = None;
                self.question = None;
                self.ending = None;
                self.has_untaken_input = false;
            }
            Event::Ended(outcome) => {
                self.running_since = None;
                self.ending = Some(Ending { outcome: Some(*outcome), number, at });
            }
            Event::Asked(id) => self.question = Some(Question { id: id.clone(), number, since: at }),
            Event::Answered => {
                self.question = None;
                self.running_since = self.running_since.and(Some(at));
            }
            Event::Interrupted => self.close(Some(Ending { outcome: None, number, at })),
            Event::Left => {
                self.close(None);
                self.run = None;
                self.left = number;
            }
            Event::BackgroundBegan => self.background = Some(number),
            Event::BackgroundEnded => self.background = None,
            Event::Message | Event::Replied { .. } => {}
            Event::Key => self.key = number,
            Event::Input => self.input = Some(number),
            Event::Taken | Event::Drafted => self.input = None,
            Event::NotTaken => {
                self.input = None;
                self.has_untaken_input = true;
            }
        }
    }

    fn close(&mut self, ending: Option<Ending>) {
        self.running_since = None;
        self.background = None;
        self.question = None;
        self.input = None;
        self.ending = ending;
    }
}
