//! Reading the records, marks and details that concern some panes.

use crate::host::state::records::{self, Listed};
use crate::host::state::{DETAILS, RECORDS, StateDir};
use crate::inbox::{Files, KeptRecord, RecordFilter};
use crate::stored::record::{Extent, RecordId};
use crate::wire::herdr::Pane;

/// `linked` are the records that the daemon has last seen panes with.
pub fn of_panes(state: &StateDir, panes: &[Pane], linked: &[RecordId], extent: Extent) -> Files {
    let filter = RecordFilter::new(panes, linked);
    let is_wanted = |listed: &Listed| {
        !listed.is_closed && filter.wants(listed.session, listed.id, || listed.header()?.0.place)
    };
    let mut files = read(state, extent, is_wanted);
    let ids = files.records.iter().map(|kept| kept.record.header.id);
    files.details = ids.filter_map(|id| Some((id, state.file(DETAILS).json_entry(id).load()?))).collect();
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
    let is_wanted_mark = |name: &str| files.wants_mark(name);
    let marked = paths
        .iter()
        .filter(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_wanted_mark));
    files.marks = marked.filter_map(|path| state.file(RECORDS).entry(path).load()).collect();
    files
}
