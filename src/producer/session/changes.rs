//! `+N -N`: the lines by which each file differs from how the session first found it.
//!
//! The accounting is Gentle Shell's. Its records and Pi's own edits go into one log, and an edit
//! that both tell of counts once, as whichever came first.

use std::collections::HashMap;

use crate::channel;
use crate::stored::changes::{ChangeLog, ChangedFile, FileHistory, Gap};
use crate::token::Totals;
use crate::wire::fact::{ChangeEvidence, FileText, IdHash, OwnEdit};

// Gentle Shell records nothing past these.
const MAX_RECORDS: usize = 256;
const MAX_RECORD_BYTES: usize = 4 << 20;

/// A long day's session touches a few hundred files.
pub const MAX_FILES: usize = 4096;
const MAX_LINES_KEPT: usize = 512_000;

/// Enough to know a line that is sent again, or a call whose record Gentle Shell has yet to write.
const OWN_EDITS_KEPT: usize = 1024;

/// The session's log of changes, and whether it has changed since it was last stored.
#[derive(Debug, Default)]
pub struct Changes {
    log: ChangeLog,
    is_unsaved: bool,
    /// The session came with edits and no log. Gentle Shell's records may still account for them.
    lacks_earlier_edits: bool,
}

impl Changes {
    pub fn with_earlier_edits() -> Changes {
        Changes { lacks_earlier_edits: true, ..Changes::default() }
    }

    pub fn from_stored(log: ChangeLog) -> Changes {
        Changes { log, ..Changes::default() }
    }

    /// Every record that the session held at its start has been sent.
    pub fn caught_up(&mut self) {
        if self.lacks_earlier_edits && self.log.records.is_empty() {
            self.note_gap(Gap::EarlierEdits);
        }
        self.lacks_earlier_edits = false;
    }

    pub fn take_record(&mut self, evidence: &ChangeEvidence) {
        if self.log.records.contains(&evidence.id) {
            return;
        }
        let bytes =
            self.log.record_bytes.saturating_add(evidence.before.text().len() + evidence.after.text().len());
        if self.log.records.len() >= MAX_RECORDS || bytes > MAX_RECORD_BYTES {
            return self.note_gap(Gap::RecordLimit);
        }
        self.log.records.push(evidence.id);
        self.log.record_bytes = bytes;
        self.is_unsaved = true;
        if self.log.records.len() == MAX_RECORDS {
            self.note_gap(Gap::RecordLimit);
        }
        if !self.log.own_edits.contains(&evidence.id) {
            self.count(evidence);
        }
    }

    pub fn take_own_edit(&mut self, edit: &OwnEdit) {
        let own_edits = &mut self.log.own_edits;
        // Some models use a call's id again, so one that we counted before proves nothing.
        let is_recorded = |call: &IdHash| self.log.records.contains(call) && !own_edits.contains(call);
        if own_edits.contains(&edit.evidence.id) || edit.calls.iter().any(is_recorded) {
            return;
        }
        own_edits.extend(&edit.calls);
        own_edits.push_back(edit.evidence.id);
        own_edits.drain(..own_edits.len().saturating_sub(OWN_EDITS_KEPT));
        self.is_unsaved = true;
        self.count(&edit.evidence);
    }

    pub fn note_gap(&mut self, gap: Gap) {
        if self.log.gaps.insert(gap) {
            self.is_unsaved = true;
        }
    }

    pub fn take_unsaved(&mut self) -> Option<ChangeLog> {
        if !self.is_unsaved {
            return None;
        }
        self.is_unsaved = false;
        Some(self.log.clone())
    }

    /// `None` while no file differs from how the session found it.
    pub fn totals(&self) -> Option<Totals> {
        let mut totals = Totals::default();
        for file in &self.log.files {
            match &file.history {
                Some(history) if history.first == history.latest => {}
                Some(history) => {
                    totals.files += 1;
                    totals.added = totals.added.saturating_add(history.added);
                    totals.deleted = totals.deleted.saturating_add(history.deleted);
                }
                None => totals.files += 1,
            }
        }
        (totals.files > 0).then_some(totals)
    }

    /// The files that differ from how the session found them. Only their hashes are kept, so their names
    /// are looked for among `paths`.
    pub fn files(&self, paths: &[String]) -> Vec<channel::ChangedFile> {
        let names: HashMap<IdHash, &String> = paths.iter().map(|path| (IdHash::of(path), path)).collect();
        let differs = |file: &&ChangedFile| file.history.as_ref().is_none_or(|it| it.first != it.latest);
        let describe = |file: &ChangedFile| channel::ChangedFile {
            path: names.get(&file.path).map(|path| (*path).clone()),
            added: file.history.as_ref().map(|history| history.added),
            deleted: file.history.as_ref().map(|history| history.deleted),
        };
        let mut files: Vec<_> = self.log.files.iter().filter(differs).map(describe).collect();
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files
    }

    fn count(&mut self, evidence: &ChangeEvidence) {
        let is_readable = evidence.before.is_available() && evidence.after.is_available();
        if is_readable && evidence.before == evidence.after {
            return;
        }
        let known = self.log.files.iter().position(|file| file.path == evidence.file);
        let history = match known.map(|at| self.log.files.swap_remove(at)) {
            None if self.is_full() => return self.note_gap(Gap::TooManyFiles),
            Some(ChangedFile { history: None, .. }) => None,
            _ if !is_readable => {
                self.note_gap(Gap::UnreadableFile);
                None
            }
            Some(ChangedFile { history: Some(history), .. })
                if history.latest != digest(&evidence.before) =>
            {
                self.note_gap(Gap::ChangedElsewhere);
                None
            }
            Some(ChangedFile { history: Some(history), .. }) => {
                Some(compare(history.first, history.first_lines, &evidence.after))
            }
            None => {
                Some(compare(digest(&evidence.before), line_hashes(evidence.before.text()), &evidence.after))
            }
        };
        self.log.files.push(ChangedFile { path: evidence.file, history });
    }

    fn is_full(&self) -> bool {
        let histories = self.log.files.iter().filter_map(|file| file.history.as_ref());
        let lines: usize = histories.map(|history| history.first_lines.len()).sum();
        self.log.files.len() >= MAX_FILES || lines >= MAX_LINES_KEPT
    }
}

fn compare(first: Option<IdHash>, first_lines: Vec<IdHash>, latest: &FileText) -> FileHistory {
    let (added, deleted) = line_counts(&first_lines, &line_hashes(latest.text()));
    FileHistory { first_lines, first, latest: digest(latest), added: added as u64, deleted: deleted as u64 }
}

fn digest(file: &FileText) -> Option<IdHash> {
    match file {
        FileText::Text { text } => Some(IdHash::of(text)),
        FileText::Absent | FileText::Unavailable { .. } => None,
    }
}

/// A line ends after each LF and keeps it; nothing is normalised.
pub fn line_hashes(text: &str) -> Vec<IdHash> {
    text.split_inclusive('\n').map(IdHash::of).collect()
}

/// `(added, deleted)`, by a minimal diff. Heuristic diffs give other totals.
pub fn line_counts(old: &[IdHash], new: &[IdHash]) -> (usize, usize) {
    let common = longest_common_subsequence(old, new);
    (new.len() - common, old.len() - common)
}

/// The bit-parallel form of the classic table (Crochemore, Iliopoulos, Pinzon and Reid): one row is
/// kept, as a bit for each old line that is zero where the row's value steps up. Unlike Myers'
/// method, it costs no more for a rewritten file than for a small edit.
fn longest_common_subsequence(old: &[IdHash], new: &[IdHash]) -> usize {
    let mut places: HashMap<&IdHash, Vec<usize>> = HashMap::new();
    for (place, line) in old.iter().enumerate() {
        places.entry(line).or_default().push(place);
    }
    let mut row = vec![u64::MAX; old.len().div_ceil(64)];
    let mut matches = vec![0u64; row.len()];
    for equal_places in new.iter().filter_map(|line| places.get(line)) {
        matches.fill(0);
        for place in equal_places {
            matches[place / 64] |= 1 << (place % 64);
        }
        let mut carry = false;
        for (word, matched) in row.iter_mut().zip(&matches) {
            let (sum, carries_on) = word.carrying_add(*word & matched, carry);
            carry = carries_on;
            *word = sum | (*word & !matched);
        }
    }
    row.iter().map(|word| word.count_zeros() as usize).sum()
}
