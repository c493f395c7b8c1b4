//! Keeps the session's record equal to what has happened. The producer alone sees every event, so the
//! inbox, the log and `wait` all go by what is written here.

use std::cmp::Reverse;
use std::time::Duration;

use crate::producer::interface::RecordWrite;
use crate::producer::session::Session;
use crate::stored::record::{Event, Failure, FirstFailure, Header, Record, RecordId, RunOutcome, Writer};
use crate::text::ShortText;
use crate::time::{Backoff, Boot, Moment, Now};
use crate::token::SessionHash;
use crate::wire::herdr::{PaneId, Place};

const RETRIES: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(30));

/// The record that a new producer is to carry on.
#[derive(Clone, Debug)]
pub struct WantedRecord {
    pub session: SessionHash,
    pub pane: PaneId,
    /// The one that an earlier producer of this very Pi kept.
    pub own: Option<RecordId>,
}

impl WantedRecord {
    /// A producer can end before it notices that its pane has moved. So among several records of other panes,
    /// one whose pane has closed comes first: that pane may be ours, under a new id.
    pub fn depends_on_open_panes(&self, stored: &[(Header, Writer)]) -> bool {
        let candidates = self.candidates(stored);
        candidates.len() > 1 && !candidates.iter().any(|(header, _)| header.is_in(&self.pane))
    }

    /// Our own, else this pane's, else the latest that the session has left behind in another.
    pub fn choose(&self, stored: &[(Header, Writer)], open_panes: &[PaneId]) -> Option<RecordId> {
        let rank = |(header, writer): &&(Header, Writer)| {
            let has_lost_its_pane = !open_panes.iter().any(|pane| header.is_in(pane));
            (header.is_in(&self.pane), has_lost_its_pane, Reverse(*writer), header.opened_at)
        };
        self.candidates(stored).into_iter().max_by_key(rank).map(|(header, _)| header.id)
    }

    fn candidates<'a>(&self, stored: &'a [(Header, Writer)]) -> Vec<&'a (Header, Writer)> {
        let is_candidate = |(header, writer): &&(Header, Writer)| match self.own {
            Some(own) => header.id == own,
            None => *writer == Writer::Gone || header.is_in(&self.pane),
        };
        stored.iter().filter(is_candidate).collect()
    }
}

/// What the last producer of a record has to do with this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartKind {
    /// The last producer's checkpoint covers the record up to this entry, and the facts after that are told again.
    Replaced {
        position: u64,
    },
    SamePi,
    OtherPi,
}

#[derive(Debug)]
pub struct Recorder {
    record: Record,
    /// The last entry that the file has. `None` while the whole file must be written.
    saved: Option<u64>,
    retries: Backoff,
    retry_at: Option<Boot>,
    has_unsaved_change: bool,
    concerns_daemon: bool,
    /// Changes when the user marks this agent, after which the next key counts again.
    marks: u64,
    marks_at_last_key: Option<u64>,
}

impl Recorder {
    /// `header` is that of a new record, and `stored` the one to carry on in its place.
    pub fn open(now: Now, header: Header, stored: Option<Record>, start_kind: StartKind) -> Recorder {
        let mut record = stored.unwrap_or_else(|| Record::new(header.clone()));
        let earlier = &record.header;
        let is_in_its_pane = start_kind != StartKind::OtherPi || earlier.is_in(&header.inherited_pane);
        record.header = Header {
            id: earlier.id,
            place: earlier.place.clone().filter(|_| is_in_its_pane),
            name: header.name.or_else(|| earlier.name.clone()),
            carried_over: earlier.carried_over,
            ..header
        };
        let mut recorder = Recorder {
            concerns_daemon: record.latest().position > 0,
            record,
            saved: None,
            retries: RETRIES,
            retry_at: None,
            has_unsaved_change: true,
            marks: 0,
            marks_at_last_key: None,
        };
        match start_kind {
            StartKind::Replaced { position } => recorder.record.rewind_to(position),
            StartKind::SamePi => {}
            StartKind::OtherPi => recorder.interrupt(now),
        }
        recorder
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Call after every update of the session. With `is_retried`, a retry waits to see the run get anywhere.
    pub fn follow(&mut self, now: Now, session: &mut Session, is_retried: bool) {
        let recorded = self.record.latest().question.as_ref().map(|question| &question.id);
        // A hang-up closes a dialog too, and that is no answer.
        if recorded.is_some() && recorded != session.question() && !session.is_being_cut_off() {
            self.push(now, Event::Answered);
        }
        let run = session.run();
        if run.map(|run| run.id) != self.record.latest().run {
            self.end_run(now, RunOutcome::Aborted);
            if let Some(run) = run {
                self.push(now, Event::Began(run.id));
            }
        }
        for event in session.take_prompt_news() {
            if event == Event::Message {
                session.await_answer_to(self.record.latest().position + 1);
            }
            self.push(now, event);
        }
        if self.record.latest().input.is_some() && !session.has_prompt_on_its_way() {
            self.push(now, Event::NotTaken);
        }
        match run.and_then(|run| run.outcome) {
            Some(RunOutcome::Failed(failure)) if is_retried => {
                self.end_run(
                    now,
                    RunOutcome::Failed(Failure { repeats: self.repeated_by(failure), ..failure }),
                );
            }
            Some(outcome) => self.end_run(now, outcome),
            None => {}
        }
        match (self.record.latest().background, session.works_outside_a_run()) {
            (None, true) => self.push(now, Event::BackgroundBegan),
            (Some(_), false) => self.push(now, Event::BackgroundEnded),
            _ => {}
        }
        if let Some(question) = session.question()
            && self.record.latest().question.is_none()
        {
            self.push(now, Event::Asked(question.clone()));
        }
    }

    pub fn handle_marks(&mut self, stamp: u64) {
        self.marks = stamp;
    }

    /// Only the first key after an ending or a mark can read anything.
    pub fn key_pressed(&mut self, now: Now) {
        let latest = self.record.latest();
        let is_first = latest.ending.is_some_and(|ending| latest.key < ending.number)
            || self.marks_at_last_key != Some(self.marks);
        if is_first && latest.running_since.is_none() {
            self.marks_at_last_key = Some(self.marks);
            self.push(now, Event::Key);
        }
    }

    pub fn interrupt(&mut self, now: Now) {
        if self.record.latest().is_open() {
            self.push(now, Event::Interrupted);
        }
    }

    pub fn user_left(&mut self, now: Now) {
        self.end_run(now, RunOutcome::Aborted);
        self.push(now, Event::Left);
    }

    /// Another Pi may have had the terminal while Ctrl+Z had stopped ours.
    pub fn handle_continued(&mut self, now: Now) {
        self.record.header.opened_at = now.wall;
        self.saved = None;
        self.has_unsaved_change = true;
        self.concerns_daemon = true;
    }

    pub fn describe(&mut self, place: Option<Place>, name: Option<ShortText>) {
        let header = &mut self.record.header;
        if header.place != place || header.name != name {
            header.place = place;
            header.name = name;
            self.saved = None;
            self.has_unsaved_change = true;
        }
    }

    /// A failed append may have left half a line, so the next try writes everything.
    pub fn handle_failure(&mut self, now: Boot) {
        self.saved = None;
        self.retry_at = Some(now + self.retries.next_pause());
        self.concerns_daemon = true;
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.retry_at
    }

    pub fn poll(&mut self, now: Boot) -> Option<RecordWrite> {
        if !self.has_unsaved_change && self.retry_at.is_none_or(|at| now < at) {
            return None;
        }
        self.has_unsaved_change = false;
        if self.retry_at.take().is_none() {
            self.retries.reset();
        }
        let Header { session, id, .. } = self.record.header;
        Some(match self.saved.replace(self.record.latest().position) {
            Some(saved) => RecordWrite::Append(self.record.format_after(saved)),
            None => RecordWrite::Replace(session, id, self.record.format()),
        })
    }

    /// Whether what has been written since the last call can change a row.
    pub fn take_concerns_daemon(&mut self) -> bool {
        std::mem::take(&mut self.concerns_daemon)
    }

    /// The run before has failed in the same way, perhaps itself as a retry.
    fn repeated_by(&self, failure: Failure) -> Option<FirstFailure> {
        let mut entries = self.record.entries_after(0).iter();
        let before = entries.rfind(|entry| matches!(entry.event, Event::Ended(_) | Event::Interrupted))?;
        let Event::Ended(RunOutcome::Failed(earlier)) = before.event else { return None };
        let first = earlier.repeats.unwrap_or(FirstFailure { number: before.number, at: before.time.at });
        (earlier.cause == failure.cause).then_some(first)
    }

    fn end_run(&mut self, now: Now, outcome: RunOutcome) {
        if self.record.latest().running_since.is_some() {
            self.push(now, Event::Ended(outcome));
        }
    }

    fn push(&mut self, now: Now, event: Event) {
        self.concerns_daemon |= !event.is_about_a_prompt();
        self.record.push(Moment::of(now), event);
        self.has_unsaved_change = true;
        if self.record.trim() {
            self.saved = None;
        }
    }
}
