//! Finding and reading a session's presence files.

use std::path::PathBuf;

use crate::sys::{file, process};
use crate::time::Wall;
use crate::wire::presence::{Header, MAX_HEADER_BYTES, Presence, file_prefix};

const HEADER_SUFFIX: &str = ".header.json";

pub struct PresenceReader {
    folder: PathBuf,
    verified: Option<(Header, Presence)>,
}

impl PresenceReader {
    pub fn new(pi_home: &std::path::Path) -> PresenceReader {
        PresenceReader { folder: pi_home.join("gentle-agents/presence"), verified: None }
    }

    /// `None` unless exactly one publisher is alive and its two files agree.
    pub fn read(&mut self, session_id: &str, now: impl Fn() -> Wall) -> Option<&Presence> {
        if !process::owns(&self.folder) || file::is_shared_folder(&self.folder) {
            return None;
        }
        let prefix = file_prefix(session_id);
        let headers =
            file::list(&self.folder, |name| name.starts_with(&prefix) && name.ends_with(HEADER_SUFFIX));
        // A crash leaves its files behind, with a heartbeat that goes stale.
        let mut fresh = headers.iter().filter_map(|path| {
            let bytes = file::read(path, MAX_HEADER_BYTES).ok()??;
            Some((path, Header::parse(&bytes, &prefix, now()).ok()?))
        });
        let ((path, header), None) = (fresh.next()?, fresh.next()) else { return None };
        if !self.verified.as_ref().is_some_and(|(known, _)| known.same_activity(&header)) {
            let activity = path.with_extension("").with_extension("activity.json");
            let presence = header.verify(file::open(&activity).ok()??).ok()?;
            self.verified = Some((header, presence));
        }
        self.verified.as_ref().map(|(_, presence)| presence)
    }
}
