//! Reading the folder of records, and keeping it small.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::host::error::CommandError;
use crate::host::state::{DETAILS, OLD_INBOX, OLD_MARKS, RECORDS, StateDir};
use crate::inbox::KeptRecord;
use crate::inbox::retention::{self, LeftBehind};
use crate::stored::record::{Extent, Header, MAX_BYTES, MAX_HEADER_BYTES, Record, RecordId, Writer};
use crate::stored::{mark, old_inbox, versioned};
use crate::sys::lock::{self, Held};
use crate::sys::{clock, file};
use crate::token::SessionHash;
use crate::wire::fact::IdHash;

const SUFFIX: &str = ".jsonl";
/// A record whose pane has closed has this in place of the usual ending, and only the log reads it.
const CLOSED_SUFFIX: &str = ".closed";

/// A record's file, of which nothing has been read yet.
pub struct Listed {
    pub path: PathBuf,
    pub session: SessionHash,
    pub id: RecordId,
    pub is_closed: bool,
}

pub fn path(state: &StateDir, session: SessionHash, id: RecordId) -> PathBuf {
    state.path(RECORDS).join(format!("{session}.{id}{SUFFIX}"))
}

pub fn this_boot() -> IdHash {
    IdHash::of(&clock::boot_id())
}

/// Every reader comes through here, so whichever is first converts an earlier release's inbox.
pub fn list(state: &StateDir) -> Vec<PathBuf> {
    // The daemon tries this too, and logs the failure.
    let _ = convert_old_inbox(state);
    file::list(&state.path(RECORDS), |_| true)
}

/// The old files go only once all that they held has been stored anew.
pub fn convert_old_inbox(state: &StateDir) -> Result<(), NotConverted> {
    let inbox = state.file(OLD_INBOX).read().map_err(|error| NotConverted::Unreadable(error.to_string()))?;
    let marks = state.file(OLD_MARKS).bytes();
    if inbox.is_none() && marks.is_none() {
        return Ok(());
    }
    let detail_of = |session| state.file(DETAILS).json_entry(session).bytes();
    let converted = old_inbox::convert(inbox.as_deref(), marks.as_deref(), detail_of)
        .map_err(|why| NotConverted::Unreadable(why.to_string()))?;
    let store = || {
        let folder = state.file(RECORDS.synced());
        for (record, mark) in converted {
            let mut files = vec![(path(state, record.header.session, record.header.id), record.format())];
            files.extend(
                mark.map(|mark| (folder.path.join(mark.subject.file_name()), versioned::format(&mark))),
            );
            for (path, content) in files.iter().filter(|(path, _)| !path.exists()) {
                folder.entry(path).store_bytes(content)?;
            }
        }
        state.file(OLD_INBOX).remove()?;
        state.file(OLD_MARKS).remove()
    };
    store().map_err(NotConverted::Unwritable)
}

pub enum NotConverted {
    Unreadable(String),
    Unwritable(CommandError),
}

impl Listed {
    pub fn of(path: &Path) -> Option<Listed> {
        let name = path.file_name()?.to_str()?;
        let (session, id) =
            name.strip_suffix(SUFFIX).or(name.strip_suffix(CLOSED_SUFFIX))?.split_once('.')?;
        Some(Listed {
            path: path.to_owned(),
            session: SessionHash::parse(session).ok()?,
            id: RecordId::parse(id)?,
            is_closed: name.ends_with(CLOSED_SUFFIX),
        })
    }

    pub fn header(&self) -> Option<(Header, Writer)> {
        let (file, writer) = self.open()?;
        let header = Header::parse(&file::read_start(&file, MAX_HEADER_BYTES).ok()?)?;
        self.is_named_for(&header).then_some((header, writer))
    }

    /// `None` for one that is missing, corrupt, too large or from a later version.
    pub fn read(&self, extent: Extent, boot: IdHash) -> Option<KeptRecord> {
        let (file, writer) = self.open()?;
        Some(KeptRecord { record: Rc::new(self.read_from(&file, extent, boot)?), writer })
    }

    pub fn read_from(&self, file: &File, extent: Extent, boot: IdHash) -> Option<Record> {
        let mut record = Record::parse(&file::read_whole(file, MAX_BYTES).ok()?, extent)?;
        record.correct_times(clock::now(), boot);
        self.is_named_for(&record.header).then_some(record)
    }

    fn is_named_for(&self, header: &Header) -> bool {
        header.id == self.id && header.session == self.session
    }

    /// The lock is looked at before the content, so a record with no producer has its last entry. A producer
    /// that has just replaced the file holds the new one.
    fn open(&self) -> Option<(File, Writer)> {
        let mut file = file::open(&self.path).ok()??;
        let mut held = lock::held(&file);
        if held.is_none() && file::is_removed(&file).ok()? {
            file = file::open(&self.path).ok()??;
            held = lock::held(&file);
        }
        let writer = match held {
            Some(Held::Exclusive) => Writer::Live,
            Some(Held::Shared) => Writer::Failing,
            None => Writer::Gone,
        };
        Some((file, writer))
    }
}

pub fn close(state: &StateDir, session: SessionHash, id: RecordId) -> io::Result<()> {
    let open = path(state, session, id);
    match std::fs::rename(&open, open.with_extension(&CLOSED_SUFFIX[1..])) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        renamed => renamed,
    }
}

/// Removes the oldest of what has been left behind. A producer calls this before it takes its own lock,
/// which looking at that file would free.
pub fn prune(state: &StateDir) {
    let paths = list(state);
    let age =
        |path: &Path| path.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
    let is_left_behind = |path: &&PathBuf| !is_mark_of_a_record(path, &paths) && lock::holder(path).is_none();
    let left_behind = paths.iter().filter(is_left_behind).map(|path| LeftBehind {
        file: path,
        is_closed: Listed::of(path).is_some_and(|listed| listed.is_closed),
        age: age(path).unwrap_or_default(),
    });
    for path in retention::to_remove(left_behind.collect()) {
        // A file that cannot be removed only takes up room.
        let _ = file::remove(path);
    }
}

/// Such a mark stays for as long as its record does.
fn is_mark_of_a_record(path: &Path, all: &[PathBuf]) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(mark::SUFFIX));
    let Some(id) = name else { return false };
    let ending = format!(".{id}{SUFFIX}");
    all.iter().any(|other| other.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
}
