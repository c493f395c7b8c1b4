//! `gentle-inbox.json` and `gentle-marks.json`, in which an earlier release kept the inbox. They are only
//! read, to be turned into records.

use serde::Deserialize;

use crate::stored::mark::{Mark, Subject};
use crate::stored::record::{Event, Failure, Header, Record, RecordId, RunId, RunOutcome};
use crate::stored::versioned::{self, Unreadable};
use crate::text::ShortText;
use crate::time::{Moment, Wall};
use crate::token::{SessionHash, ShortId};
use crate::wire::cause::Cause;
use crate::wire::fact::IdHash;
use crate::wire::herdr::{MAX_PANES, PaneId, Place};
use crate::wire::readable;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Run,
    Question,
    Failure,
    Interruption,
    Finish,
}

#[derive(Clone, Deserialize)]
struct Item {
    session: SessionHash,
    pane: PaneId,
    terminal: Option<String>,
    whereabouts: String,
    name: Option<ShortText>,
    #[serde(flatten)]
    news: News,
    /// What was unread when a question began between runs.
    covered: Option<News>,
}

#[derive(Clone, Deserialize)]
struct News {
    kind: Kind,
    since: Wall,
    unread_since: Option<Wall>,
    cause: Option<Cause>,
}

#[derive(Deserialize)]
struct InboxFile {
    #[serde(deserialize_with = "readable")]
    items: Vec<Item>,
    last_mark: u64,
}

#[derive(Deserialize)]
struct MarksFile {
    #[serde(deserialize_with = "readable")]
    marks: Vec<OldMark>,
}

#[derive(Deserialize)]
struct OldMark {
    number: u64,
    at: Wall,
    item: Item,
}

/// A key that read a finish is only here if that release's daemon was down.
#[derive(Deserialize)]
struct OldDetail {
    key_at: Option<Wall>,
}

/// A record for each item, with a mark if it was read. The same files always give the same ids.
pub fn convert(
    inbox: Option<&[u8]>,
    marks: Option<&[u8]>,
    detail_of: impl Fn(SessionHash) -> Option<Vec<u8>>,
) -> Result<Vec<(Record, Option<Mark>)>, Unreadable> {
    let inbox = inbox.map(versioned::parse).transpose()?;
    let InboxFile { mut items, last_mark } = inbox.unwrap_or(InboxFile { items: Vec::new(), last_mark: 0 });
    let marks = marks.and_then(|bytes| versioned::parse::<MarksFile>(bytes).ok());
    for mark in marks.into_iter().flat_map(|file| file.marks).take(MAX_PANES) {
        if mark.number <= last_mark {
            continue;
        }
        let marked = mark.item.place();
        let is_in_its_pane = |item: &&mut Item| item.is_shown() && item.place().fit(&marked).is_some();
        match items.iter_mut().find(is_in_its_pane) {
            Some(item) if item.news.since <= mark.at => *item = mark.item,
            Some(_) => {}
            None => items.push(mark.item),
        }
    }
    items.truncate(2 * MAX_PANES);
    for item in items.iter_mut().filter(|item| item.news.kind == Kind::Finish) {
        let detail = detail_of(item.session).and_then(|bytes| versioned::parse::<OldDetail>(&bytes).ok());
        if detail.and_then(|detail| detail.key_at) > item.news.unread_since {
            item.news.unread_since = None;
        }
    }
    Ok(items.iter().map(Item::convert).collect())
}

impl Item {
    fn place(&self) -> Place {
        Place { pane: self.pane.clone(), terminal: self.terminal.clone() }
    }

    fn is_shown(&self) -> bool {
        self.whereabouts != "displaced"
    }

    fn convert(&self) -> (Record, Option<Mark>) {
        let id = RecordId(IdHash::of(&format!("{} {}", self.session, self.pane)).number());
        let mut record = Record::new(Header {
            id,
            session: self.session,
            inherited_pane: self.pane.clone(),
            place: self.is_shown().then(|| self.place()),
            name: self.name.clone(),
            project: None,
            opened_at: Wall::default(),
            boot: None,
            carried_over: 0,
        });
        for news in self.covered.iter().chain([&self.news]) {
            for event in news.events(RunId(id.0 ^ news.since.0)) {
                record.push(Moment { at: news.since, up: None }, event);
            }
        }
        let position = record.latest().position;
        record.header.carried_over = position;
        let mark = Mark { subject: Subject::Record { id, position }, is_read: true };
        (record, self.news.unread_since.is_none().then_some(mark))
    }
}

impl News {
    fn events(&self, run: RunId) -> Vec<Event> {
        let began = Event::Began(run);
        match self.kind {
            Kind::Run => vec![began],
            Kind::Question => vec![Event::Asked(ShortId::question(0, 0))],
            Kind::Failure => vec![began, Event::Ended(RunOutcome::Failed(Failure::of(self.cause)))],
            Kind::Interruption => vec![began, Event::Interrupted],
            Kind::Finish => vec![began, Event::Ended(RunOutcome::Finished)],
        }
    }
}
