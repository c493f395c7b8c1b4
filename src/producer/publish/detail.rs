//! When the session's detail file is written, and what in it does not come from the session.

use std::time::Duration;

use crate::producer::session::Session;
use crate::stored::detail::{Detail, QueuedPrompts, Work};
use crate::stored::record::{Latest, RunOutcome};
use crate::text::ShortText;
use crate::time::{Boot, Now, Wall};
use crate::wire::fact::{Host, Rivals};

/// A run can start many tools a second. The board needs no more than this, and a word never waits for it.
const WRITE_WITHIN: Duration = Duration::from_millis(100);

/// A file to write.
pub struct DetailWrite {
    pub detail: Detail,
    /// The daemon uses the name, and reads the file only with the pane.
    pub concerns_daemon: bool,
}

/// Keeps the detail file equal to what is known. It writes only after a change or a beat.
#[derive(Debug, Default)]
pub struct DetailWriter {
    name: Option<ShortText>,
    model: Option<ShortText>,
    context_percent: Option<f64>,
    cost: Option<f64>,
    touched_at: Option<Wall>,
    pub rivals: Rivals,
    pub queued: QueuedPrompts,
    /// The last file, with its time of writing left out.
    written: Option<Detail>,
    renewal_due: bool,
    write_at: Option<Boot>,
}

impl DetailWriter {
    pub fn name(&self) -> Option<&ShortText> {
        self.name.as_ref()
    }

    pub fn set_name(&mut self, name: Option<&str>) {
        self.name = name.and_then(ShortText::new);
    }

    pub fn take_host(&mut self, host: &Host) {
        self.model = host.model.as_deref().and_then(ShortText::new);
        self.context_percent = host.context_percent.map(|percent| (percent * 10.0).round() / 10.0);
        // A model that has no price is reckoned at zero.
        self.cost = host.cost.filter(|cost| *cost > 0.0);
    }

    /// The time is rounded up to a second, so that typing costs one write a second.
    pub fn key_pressed(&mut self, now: Now, latest: &Latest) {
        let was_cut_short =
            latest.ending.is_some_and(|ending| matches!(ending.outcome, None | Some(RunOutcome::Failed(_))));
        if latest.question.is_some() || was_cut_short {
            self.touched_at = Some(now.second_of(now.boot) + Duration::from_secs(1));
        }
    }

    /// A file that tells of work goes stale unless it is written again.
    pub fn beat(&mut self) {
        let work = self.written.as_ref().and_then(|detail| detail.work.as_ref());
        self.renewal_due = work.is_some_and(Work::is_open);
    }

    /// The disk may have been full.
    pub fn write_again(&mut self) {
        self.renewal_due = true;
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.write_at
    }

    pub fn poll(&mut self, now: Now, session: &Session) -> Option<DetailWrite> {
        let detail = self.detail(now, session);
        if self.written.as_ref() == Some(&detail) && !self.renewal_due {
            self.write_at = None;
            return None;
        }
        let concerns_daemon =
            self.written.as_ref().and_then(|before| before.name.as_ref()) != detail.name.as_ref();
        let write_at = *self.write_at.get_or_insert(now.boot + WRITE_WITHIN);
        if now.boot < write_at && !concerns_daemon {
            return None;
        }
        self.write_at = None;
        self.renewal_due = false;
        self.written = Some(detail.clone());
        Some(DetailWrite { detail: Detail { written_at: now.wall, ..detail }, concerns_daemon })
    }

    fn detail(&self, now: Now, session: &Session) -> Detail {
        Detail {
            written_at: Wall::default(),
            name: self.name.clone(),
            model: self.model.clone(),
            context_percent: self.context_percent,
            cost: self.cost,
            rivals: (self.rivals != Rivals::default()).then_some(self.rivals),
            queued: self.queued.clone(),
            touched_at: self.touched_at,
            cause: session.cause_of_failure(),
            work: Some(session.work(now)),
        }
    }
}
