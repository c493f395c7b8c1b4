//! Hearing of new detail, which needs no request to Herdr.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::host::state::details;
use crate::host::state::{DETAILS, StateDir};
use crate::stored::detail::Detail;
use crate::sys::file;
use crate::sys::poll::{Interest, Ready};
use crate::sys::watch::FolderWatch;
use crate::time::{Boot, take_due};
use crate::token::SessionHash;
use crate::wire::herdr::MAX_PANES;

/// Files are gathered for this long, so that many busy agents cause few redraws.
const GATHER_FOR: Duration = Duration::from_millis(250);

/// Gives a loop the detail files that have been written, and reads no others. If the folder cannot be
/// watched it gives nothing, and detail comes only with each survey.
pub struct DetailFeed<'a> {
    state: &'a StateDir,
    folder: Option<FolderWatch>,
    written: BTreeSet<String>,
    load_at: Option<Boot>,
}

impl<'a> DetailFeed<'a> {
    pub fn new(state: &'a StateDir) -> DetailFeed<'a> {
        let path = state.own(DETAILS);
        // No producer may have made the folder yet.
        let folder = file::make_private_folder(&path).and_then(|()| FolderWatch::new(&path)).ok();
        DetailFeed { state, folder, written: BTreeSet::new(), load_at: None }
    }

    pub fn interest<'b>(&'b self, interest: &mut Interest<'b>) {
        if let Some(folder) = &self.folder {
            folder.interest(interest);
        }
        interest.until(self.load_at);
    }

    /// A file that can no longer be read comes as `None`.
    pub fn advance(&mut self, ready: &Ready, now: Boot) -> Vec<(SessionHash, Option<Detail>)> {
        if let Some(folder) = &self.folder {
            let room = MAX_PANES.saturating_sub(self.written.len());
            let names = folder.written(ready).into_iter().flatten();
            self.written.extend(names.filter(|name| details::session_of(name).is_some()).take(room));
        }
        if self.load_at.is_none() && !self.written.is_empty() {
            self.load_at = Some(now + GATHER_FOR);
        }
        if !take_due(&mut self.load_at, now) {
            return Vec::new();
        }
        let written = std::mem::take(&mut self.written);
        let sessions = written.iter().filter_map(|name| details::session_of(name));
        sessions.map(|session| (session, details::load(self.state, session))).collect()
    }
}
