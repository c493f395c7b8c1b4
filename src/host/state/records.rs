//! The folder of records: reading it with its marks and details, writing a producer's own, and keeping it small.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::host::error::CommandError;
use crate::host::state::{self, DETAILS, OLD_INBOX, OLD_MARKS, RECORDS, StateDir, marks};
use crate::inbox::files::{self, LeftBehind};
use crate::inbox::{Files, KeptRecord, RecordFilter};
use crate::producer::RecordWrite;
use crate::stored::mark::{self, Subject};
use crate::stored::record::{Extent, Header, MAX_BYTES, MAX_HEADER_BYTES, Record, RecordId, Writer};
use crate::stored::{old_inbox, versioned};
use crate::sys::clock;
use crate::sys::file::{self, Durability, Staged};
use crate::sys::lock::{self, Held, Lock};
use crate::token::SessionHash;
use crate::wire::fact::IdHash;
use crate::wire::herdr::Pane;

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
        let from_its_ends = (extent == Extent::LastRun).then(|| read_ends(file)).flatten();
        let mut record =
            from_its_ends.or_else(|| Record::parse(&file::read_whole(file, MAX_BYTES).ok()?, extent))?;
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

/// `None` unless the file is long, and its last run is short.
fn read_ends(file: &File) -> Option<Record> {
    const END_BYTES: usize = MAX_HEADER_BYTES as usize;
    let size = file.metadata().ok()?.len();
    let (mut head, mut tail) = ([0; END_BYTES], [0; END_BYTES]);
    (2 * MAX_HEADER_BYTES..=MAX_BYTES).contains(&size).then_some(())?;
    file.read_exact_at(&mut head, 0).ok()?;
    file.read_exact_at(&mut tail, size - MAX_HEADER_BYTES).ok()?;
    Record::parse_ends(&head, &tail)
}

fn closed(open: &Path) -> PathBuf {
    open.with_extension(&CLOSED_SUFFIX[1..])
}

pub fn close(state: &StateDir, session: SessionHash, id: RecordId) -> io::Result<()> {
    let open = path(state, session, id);
    match std::fs::rename(&open, closed(&open)) {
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
    for path in files::to_remove(left_behind.collect()) {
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

#[derive(Default)]
pub struct OwnRecord {
    lock: Option<Lock>,
    /// The size that we left the file at.
    size: u64,
}

impl OwnRecord {
    pub fn holding(lock: Option<Lock>) -> OwnRecord {
        OwnRecord { lock, size: 0 }
    }

    /// After a failure the lock is only shared, which tells readers that the record is behind.
    pub fn write(&mut self, state: &StateDir, write: &RecordWrite) -> io::Result<()> {
        let written = match write {
            RecordWrite::Append(lines) => self.append(lines),
            RecordWrite::Replace(session, id, content) => self.replace(&path(state, *session, *id), content),
            RecordWrite::Release => {
                self.lock = None;
                Ok(())
            }
        };
        if let (Err(_), Some(lock)) = (&written, &self.lock) {
            lock.make_shared()?;
        }
        written
    }

    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        match &self.lock {
            Some(lock) if lock.is_intact() && lock.size()? == self.size => lock.append(lines)?,
            _ => return Err(io::Error::other("something else has changed or removed it")),
        }
        self.size += lines.len() as u64;
        Ok(())
    }

    /// The new file is locked before it takes the old one's place, so no reader finds the record unkept.
    fn replace(&mut self, path: &Path, content: &[u8]) -> io::Result<()> {
        let staged = state::in_folder(path, || Staged::new(path, content, 0o600, Durability::Cached))?;
        let lock = Lock::try_take(staged.path())?.ok_or(io::ErrorKind::WouldBlock)?;
        staged.commit()?;
        self.lock = Some(lock.moved_to(path));
        self.size = content.len() as u64;
        Ok(())
    }
}

/// `linked` are the records that the daemon has last seen panes with.
pub fn of_panes(state: &StateDir, panes: &[Pane], linked: &[RecordId]) -> Files {
    let filter = RecordFilter::new(panes, linked);
    let is_wanted = |listed: &Listed| {
        !listed.is_closed && filter.wants(listed.session, listed.id, || listed.header()?.0.place)
    };
    let mut files = read(state, is_wanted);
    let ids = files.records.iter().map(|kept| kept.record.header.id);
    files.details = ids.filter_map(|id| Some((id, state.file(DETAILS).json_entry(id).load()?))).collect();
    files
}

/// Reads one record again, with its mark and its detail. Says whether it is still kept as it was, since otherwise
/// it may now be another pane's.
pub fn read_again(state: &StateDir, files: &mut Files, id: RecordId, extent: Extent) -> bool {
    let Some(kept) = files.records.iter_mut().find(|kept| kept.record.header.id == id) else { return false };
    let session = kept.record.header.session;
    let listed = Listed { path: path(state, session, id), session, id, is_closed: false };
    let is_as_it_was =
        |later: &KeptRecord| later.writer == kept.writer && later.record.header == kept.record.header;
    let Some(later) = listed.read(extent, this_boot()).filter(is_as_it_was) else { return false };
    *kept = later;
    files.marks.retain(|mark| !matches!(mark.subject, Subject::Record { id: of, .. } if of == id));
    files.marks.extend(marks::of_record(state, id).load());
    files.details.retain(|(of, _)| *of != id);
    files.details.extend(state.file(DETAILS).json_entry(id).load().map(|detail| (id, detail)));
    true
}

/// The last run of every record, those of closed panes included.
pub fn last_runs(state: &StateDir) -> Vec<KeptRecord> {
    read(state, |_| true).records
}

pub fn whole(state: &StateDir, header: &Header) -> Option<Rc<Record>> {
    let open = path(state, header.session, header.id);
    let read = |path: &Path| Listed::of(path)?.read(Extent::Whole, this_boot());
    read(&open).or_else(|| read(&closed(&open))).map(|kept| kept.record)
}

fn read(state: &StateDir, is_wanted: impl Fn(&Listed) -> bool) -> Files {
    let paths = list(state);
    let boot = this_boot();
    let listed = paths.iter().filter_map(|path| Listed::of(path)).filter(is_wanted);
    let mut files = Files {
        records: listed.filter_map(|it| it.read(Extent::LastRun, boot)).collect(),
        ..Files::default()
    };
    let is_wanted_mark = |name: &str| files.wants_mark(name);
    let marked = paths
        .iter()
        .filter(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_wanted_mark));
    files.marks = marked.filter_map(|path| state.file(RECORDS).entry(path).load()).collect();
    files
}
