//! `records/<session>.<id>.jsonl`: what happened in one session in one pane, as its producer saw it.
//!
//! The first line is the header, and each later one an entry. The producer appends, and holds a lock on
//! the file for as long as it follows the session. A record holds ids, times and codes, and never a
//! prompt, an answer, a command or a path.

mod entry;
mod latest;

use serde::{Deserialize, Serialize};

pub use crate::stored::record::entry::{Entry, Event, Failure, FirstFailure, RecordId, RunId, RunOutcome};
pub use crate::stored::record::latest::{Ending, Latest, Question};
use crate::stored::versioned;
use crate::text::ShortText;
use crate::time::{Moment, Now, Wall};
use crate::token::SessionHash;
use crate::wire::fact::{AnswerId, IdHash};
use crate::wire::herdr::{PaneId, Place};
use crate::wire::json_line;

/// A run takes five to seven entries, so the last seventy to a hundred runs are kept.
const ENTRIES_KEPT: usize = 512;
/// Old entries go in batches, because that means writing the whole file.
const MAX_ENTRIES: usize = ENTRIES_KEPT + 128;
/// Three times what the most entries take.
pub const MAX_BYTES: u64 = 256 << 10;
/// Two names of 80 characters fit.
pub const MAX_HEADER_BYTES: u64 = 2048;

/// Whose record it is. A change here has the whole file written again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub id: RecordId,
    pub session: SessionHash,
    /// Its Pi's `HERDR_PANE_ID`, which a move does not change for later Pis of that shell either.
    pub inherited_pane: PaneId,
    /// Where its Pi was last seen. `None` for one that speaks for no pane.
    pub place: Option<Place>,
    pub name: Option<ShortText>,
    pub project: Option<ShortText>,
    /// When a producer last took the record up or went on after Ctrl+Z, and in which start of the machine.
    pub opened_at: Wall,
    pub boot: Option<IdHash>,
    /// The entries up to this number were made from an older release's inbox, whose log has them already.
    pub carried_over: u64,
}

/// The state of the producer that writes a record, as the record's lock shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writer {
    Gone,
    /// The producer lives, but its last write failed.
    Failing,
    Live,
}

/// How much of a record a reader needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    LastRun,
    Whole,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub header: Header,
    entries: Vec<Entry>,
    latest: Latest,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Option<Header> {
        versioned::parse(whole_lines(bytes).next()?).ok()
    }

    pub fn is_in(&self, pane: &PaneId) -> bool {
        self.inherited_pane == *pane || self.place.as_ref().is_some_and(|place| place.pane == *pane)
    }
}

impl Record {
    pub fn new(header: Header) -> Record {
        Record { header, entries: Vec::new(), latest: Latest::default() }
    }

    /// One bad line spoils a record, since the others would then tell a false story.
    pub fn parse(bytes: &[u8], extent: Extent) -> Option<Record> {
        let mut lines = whole_lines(bytes);
        let header = Header::parse(lines.next()?)?;
        let mut entries: Vec<Entry> = Vec::new();
        for line in lines.rev() {
            let entry: Entry = serde_json::from_slice(line).ok()?;
            if entry.number == 0 || entries.last().is_some_and(|later| later.number <= entry.number) {
                return None;
            }
            let is_last_run_whole = matches!(entry.event, Event::Began(_));
            entries.push(entry);
            if is_last_run_whole && extent == Extent::LastRun {
                break;
            }
        }
        entries.reverse();
        Some(Record { header, latest: Latest::after(&entries), entries })
    }

    /// From the first and the last bytes of a file. `None` if those do not hold the whole of the last run.
    pub fn parse_ends(head: &[u8], tail: &[u8]) -> Option<Record> {
        let cut_line = whole_lines(tail).next()?;
        let record =
            Record::parse(&[whole_lines(head).next()?, &tail[cut_line.len()..]].concat(), Extent::LastRun)?;
        matches!(record.entries.first()?.event, Event::Began(_)).then_some(record)
    }

    pub fn format(&self) -> Vec<u8> {
        [versioned::format(&self.header), self.format_after(0)].concat()
    }

    pub fn format_after(&self, position: u64) -> Vec<u8> {
        self.entries_after(position).iter().flat_map(json_line).collect()
    }

    pub fn entries_after(&self, position: u64) -> &[Entry] {
        &self.entries[self.entries.partition_point(|entry| entry.number <= position)..]
    }

    pub fn latest(&self) -> &Latest {
        &self.latest
    }

    /// Whether no entry after `position` has been dropped.
    pub fn has_all_after(&self, position: u64) -> bool {
        self.entries_after(position).len() as u64 == self.latest.position.saturating_sub(position)
    }

    /// `None` until that message's work is done. Work can be done with no answer.
    pub fn answer_to(&self, message: u64) -> Option<Option<AnswerId>> {
        self.entries_after(message).iter().find_map(|entry| match entry.event {
            Event::Replied { message: replied, answer } if replied == message => Some(answer),
            _ => None,
        })
    }

    pub fn push(&mut self, time: Moment, event: Event) {
        let entry = Entry { number: self.latest.position.saturating_add(1), time, event };
        self.latest.apply(&entry);
        self.entries.push(entry);
    }

    /// With the entry that the next producer will add, since this one went while something was open.
    pub fn cut_off(&self, noticed_at: Option<Wall>) -> Record {
        let last_word = self.entries.last().map(|entry| entry.time.at);
        let mut record = self.clone();
        record
            .push(Moment { at: last_word.max(noticed_at).unwrap_or_default(), up: None }, Event::Interrupted);
        record
    }

    /// Says whether entries were dropped. Those that decide where the session stands stay, however old.
    pub fn trim(&mut self) -> bool {
        if self.entries.len() <= MAX_ENTRIES {
            return false;
        }
        let last = |is_kind: fn(&Event) -> bool| {
            self.entries.iter().rfind(|entry| is_kind(&entry.event)).map(|entry| entry.number)
        };
        let deciding = [
            last(|event| matches!(event, Event::Began(_))),
            last(|event| matches!(event, Event::Ended(_) | Event::Interrupted | Event::Left)),
            last(|event| *event == Event::Key),
            self.latest.question.as_ref().map(|question| question.number),
            self.latest.background,
        ];
        let first_kept = self.entries[self.entries.len() - ENTRIES_KEPT].number;
        self.entries.retain(|entry| entry.number >= first_kept || deciding.contains(&Some(entry.number)));
        true
    }

    pub fn rewind_to(&mut self, position: u64) {
        self.entries.retain(|entry| entry.number <= position);
        self.latest = Latest::after(&self.entries);
    }

    /// Puts the times on the present clock. That can be done only within one start of the machine.
    pub fn correct_times(&mut self, now: Now, boot: IdHash) {
        for entry in &mut self.entries {
            if self.header.boot == Some(boot) {
                entry.time.correct(now);
            } else {
                entry.time.up = None;
            }
        }
        self.latest = Latest::after(&self.entries);
    }
}

/// A last line with no line feed is still being written, or was cut short by a full disk.
fn whole_lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"))
}
