//! The folders of records, marks and details. Records are kept as bytes, so they go through their format.

use std::rc::Rc;
use std::time::Duration;

use gentle_status::agent::survey::Survey;
use gentle_status::inbox::files::{self, LeftBehind, MAX_LEFT_BEHIND};
use gentle_status::inbox::{Files, KeptRecord, RecordFilter};
use gentle_status::producer::{RecordWrite, WantedRecord};
use gentle_status::stored::mark::{Mark, Subject};
use gentle_status::stored::record::{Extent, Header, Record, RecordId, Writer};
use gentle_status::time::Boot;
use gentle_status::token::SessionHash;
use gentle_status::wire::fact::IdHash;
use gentle_status::wire::herdr::{Pane, PaneId};

use crate::sim::Sim;

pub struct StoredRecord {
    pub id: RecordId,
    pub session: SessionHash,
    pub bytes: Vec<u8>,
    written_at: Boot,
    /// The Pi and the producer that took its lock.
    holder: Option<(usize, u32)>,
    is_behind: bool,
    pub is_closed: bool,
}

impl StoredRecord {
    pub fn forget_holder(&mut self) {
        self.holder = None;
    }
}

pub fn boot() -> IdHash {
    IdHash::of("boot")
}

impl Sim {
    /// What a reader of these panes takes from the folder.
    pub fn files(&self, panes: &[Pane], linked: &[RecordId], extent: Extent) -> Files {
        let filter = RecordFilter::new(panes, linked);
        let is_wanted = |stored: &&StoredRecord| {
            let place = || Header::parse(&stored.bytes)?.place;
            !stored.is_closed && filter.wants(stored.session, stored.id, place)
        };
        let records = self.records.iter().filter(is_wanted).filter_map(|stored| self.read(stored, extent));
        let details = self.pis.iter().filter_map(|pi| pi.detail.clone());
        let mut files = Files { records: records.collect(), marks: Vec::new(), details: details.collect() };
        files.marks =
            self.marks.iter().filter(|mark| files.wants_mark(&mark.subject.file_name())).cloned().collect();
        files
    }

    pub fn files_of(&self, survey: &Survey) -> Files {
        self.files(&survey.herdr.panes, &survey.linked_records(), Extent::Whole)
    }

    /// Fills the folder with what the sessions of the last days have left, so that any more is too much.
    pub fn leave_old_records(&mut self) {
        self.old_records = MAX_LEFT_BEHIND;
    }

    fn prune(&mut self) {
        let old = (0..self.old_records as u64).map(|hours| LeftBehind {
            file: None,
            is_closed: false,
            age: Duration::from_secs((24 + hours) * 3600),
        });
        let left = self.records.iter().filter(|stored| self.writer(stored) == Writer::Gone).map(|stored| {
            LeftBehind {
                file: Some(stored.id),
                is_closed: stored.is_closed,
                age: self.now.boot.since(stored.written_at),
            }
        });
        for file in files::to_remove(old.chain(left).collect()) {
            self.old_records -= usize::from(file.is_none());
            self.records.retain(|stored| Some(stored.id) != file);
        }
    }

    pub fn all_records(&self) -> Vec<KeptRecord> {
        self.records.iter().filter_map(|stored| self.read(stored, Extent::Whole)).collect()
    }

    pub(super) fn take_up_record(&mut self, pi: usize, wanted: &WantedRecord) -> Option<Record> {
        self.prune();
        let open = self.records.iter().filter(|stored| !stored.is_closed);
        let headers = open.filter_map(|stored| Some((Header::parse(&stored.bytes)?, self.writer(stored))));
        let headers: Vec<_> = headers.filter(|(header, _)| header.session == wanted.session).collect();
        let open_panes = self.herdr.panes.iter().filter(|_| wanted.depends_on_open_panes(&headers));
        let open_panes: Vec<PaneId> = open_panes.filter_map(|pane| PaneId::parse(&pane.id)).collect();
        let id = wanted.choose(&headers, &open_panes)?;
        let is_free = |stored: &StoredRecord| stored.id == id && self.writer(stored) == Writer::Gone;
        let at = self.records.iter().position(is_free)?;
        let kept = self.read(&self.records[at], Extent::Whole)?;
        self.records[at].holder = Some((pi, self.pis[pi].life));
        Some(Rc::unwrap_or_clone(kept.record))
    }

    /// Says whether it was written.
    pub(super) fn write_record(&mut self, pi: usize, write: RecordWrite) -> bool {
        let holder = Some((pi, self.pis[pi].life));
        let held = self.records.iter_mut().find(|stored| stored.holder == holder);
        match (write, held) {
            (RecordWrite::Release, held) => held.into_iter().for_each(|held| held.holder = None),
            (_, held) if self.is_disk_full => {
                held.into_iter().for_each(|held| held.is_behind = true);
                return false;
            }
            (RecordWrite::Append(lines), Some(held)) if !held.is_closed => {
                held.bytes.extend(lines);
                held.written_at = self.now.boot;
            }
            (RecordWrite::Append(_), _) => return false,
            (RecordWrite::Replace(session, id, bytes), _) => {
                self.records.retain(|stored| stored.id != id);
                self.records.push(StoredRecord {
                    id,
                    session,
                    bytes,
                    written_at: self.now.boot,
                    holder,
                    is_behind: false,
                    is_closed: false,
                });
            }
        }
        true
    }

    pub(super) fn store_mark(&mut self, mark: Mark) {
        self.remove_mark(&mark.subject);
        self.marks.push(mark);
    }

    pub(super) fn remove_mark(&mut self, subject: &Subject) {
        self.marks.retain(|mark| mark.subject.file_name() != subject.file_name());
    }

    fn read(&self, stored: &StoredRecord, extent: Extent) -> Option<KeptRecord> {
        let mut record = Record::parse(&stored.bytes, extent)?;
        record.correct_times(self.now, boot());
        Some(KeptRecord { record: Rc::new(record), writer: self.writer(stored) })
    }

    pub fn writer(&self, stored: &StoredRecord) -> Writer {
        match stored.holder {
            Some((pi, life)) if self.pis[pi].life != life || self.pis[pi].producer.is_none() => Writer::Gone,
            Some(_) if stored.is_behind => Writer::Failing,
            Some(_) => Writer::Live,
            None => Writer::Gone,
        }
    }
}
