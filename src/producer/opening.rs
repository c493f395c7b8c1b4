//! What the first line of a session means to Herdr, to the phone and to the count of changes.

use crate::producer::session::changes::Changes;
use crate::wire::fact::{SessionReason, Start};
use crate::wire::herdr::{SessionRef, StartSource};
use crate::wire::moshi::Subject;

/// Herdr takes a path only if it is absolute.
pub fn session_file(start: &Start) -> Option<&str> {
    start.session_file.as_deref().filter(|file| file.starts_with('/'))
}

pub fn session_ref(start: &Start) -> SessionRef {
    match session_file(start) {
        Some(file) => SessionRef::Path(file.to_owned()),
        None => SessionRef::Id(start.session_id.clone()),
    }
}

pub fn start_source(start: &Start) -> StartSource {
    match start.reason {
        Some(SessionReason::Startup) => StartSource::Startup,
        Some(SessionReason::New) => StartSource::New,
        Some(SessionReason::Fork) => StartSource::Fork,
        Some(SessionReason::Reload | SessionReason::Quit | SessionReason::Other) | None => {
            StartSource::Resume
        }
    }
}

pub fn subject(start: &Start) -> Subject {
    Subject {
        session_id: start.session_id.clone(),
        cwd: start.cwd.clone(),
        transcript_path: session_file(start).unwrap_or_default().to_owned(),
        ..Subject::default()
    }
}

/// A fork copies its parent's entries, and starts at zero all the same.
pub fn changes(start: &Start) -> Changes {
    if start.has_edits && start.reason != Some(SessionReason::Fork) {
        Changes::with_earlier_edits()
    } else {
        Changes::default()
    }
}
