//! Reading the records, marks and details that concern some panes.

use std::rc::Rc;

use crate::host::state::records::{self, Listed};
use crate::host::state::{StateDir, details, marks, old_inbox};
use crate::inbox::{Files, KeptRecord, RecordFilter};
use crate::stored::record::{Extent, RecordId, Writer};
use crate::wire::herdr::Pane;

/// `linked` are the records that the daemon has last seen panes with.
pub fn of_panes(state: &StateDir, panes: &[Pane], linked: &[RecordId], extent: Extent) -> Files {
    let filter = RecordFilter::new(panes, linked);
    let is_wanted = |listed: &Listed| {
        !listed.is_closed && filter.wants(listed.session, listed.id, || listed.header()?.0.place)
    };
    let mut files = read(state, extent, is_wanted);
    let ids = files.records.iter().map(|kept| kept.record.header.id);
    files.details = ids.filter_map(|id| Some((id, details::load(state, id)?))).collect();
    files
}

/// Every record whole, those of closed panes included.
pub fn all_records(state: &StateDir) -> Vec<KeptRecord> {
    read(state, Extent::Whole, |_| true).records
}

fn read(state: &StateDir, extent: Extent, is_wanted: impl Fn(&Listed) -> bool) -> Files {
    let paths = records::list(state);
    let boot = records::this_boot();
    let listed = paths.iter().filter_map(|path| Listed::of(path)).filter(is_wanted);
    let mut files =
        Files { records: listed.filter_map(|it| it.read(extent, boot)).collect(), ..Files::default() };
    let carried = old_inbox::read(state).unwrap_or_default();
    for (record, _) in &carried {
        if !files.records.iter().any(|kept| kept.record.header.id == record.header.id) {
            files.records.push(KeptRecord { record: Rc::new(record.clone()), writer: Writer::Gone });
        }
    }
    let is_wanted_mark = |name: &str| files.wants_mark(name);
    let marked = paths
        .iter()
        .filter(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_wanted_mark));
    // The first mark for a subject is the one that counts, so those that were carried over come last.
    files.marks = marked
        .filter_map(|path| marks::read(path))
        .chain(carried.into_iter().filter_map(|(_, mark)| mark))
        .collect();
    files
}
