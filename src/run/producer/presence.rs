//! Finding and reading a session's presence files. The small header is read here; the activity file
//! can be 16 MiB, so a child process reads that.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::sys::child::Child;
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::sys::{clock, file, process};
use crate::time::Boot;
use crate::wire::presence::{Header, MAX_HEADER_BYTES, Presence, Verified, file_prefix};

const HEADER_SUFFIX: &str = ".header.json";

/// The largest file takes about a quarter of a second.
const VERIFY_WITHIN: Duration = Duration::from_secs(10);

/// About a hundred bytes a task.
const MAX_VERIFIED_BYTES: usize = 1 << 20;

/// What the files say. `None` unless exactly one publisher is alive and its two files agree.
pub struct Reading(pub Option<Presence>);

pub struct PresenceReader {
    folder: PathBuf,
    verified: Option<Verified>,
    verifier: Option<Child>,
}

impl PresenceReader {
    pub fn new(pi_home: &Path) -> PresenceReader {
        PresenceReader { folder: pi_home.join("gentle-agents/presence"), verified: None, verifier: None }
    }

    /// `None` if the answer will come from [`PresenceReader::advance`].
    pub fn read(&mut self, session_id: &str) -> Option<Reading> {
        if self.verifier.is_some() {
            return None;
        }
        let Some((path, header)) = self.only_fresh_header(session_id) else { return Some(Reading(None)) };
        if let Some(verified) = &self.verified
            && verified.header.same_activity(&header)
        {
            return Some(Reading(Some(verified.presence())));
        }
        let mut command = Command::new(process::own_image());
        command.arg("presence").arg(path);
        self.verifier = Some(Child::spawn(&mut command, VERIFY_WITHIN, MAX_VERIFIED_BYTES));
        None
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        if let Some(verifier) = &self.verifier {
            verifier.interest(interest);
        }
    }

    pub fn advance(&mut self, ready: &Ready, now: Boot) -> Option<Reading> {
        let output = self.verifier.as_mut()?.advance(ready, now)?;
        self.verifier = None;
        self.verified = output.ok().and_then(|output| serde_json::from_slice(&output.stdout).ok());
        Some(Reading(self.verified.as_ref().map(Verified::presence)))
    }

    fn only_fresh_header(&self, session_id: &str) -> Option<(PathBuf, Header)> {
        if !process::owns(&self.folder) || file::is_shared_folder(&self.folder) {
            return None;
        }
        let prefix = file_prefix(session_id);
        let paths =
            file::list(&self.folder, |name| name.starts_with(&prefix) && name.ends_with(HEADER_SUFFIX));
        // A crash leaves its files behind, with a heartbeat that goes stale.
        let mut fresh = paths.into_iter().filter_map(|path| Some((path.clone(), read_header(&path)?)));
        let first = fresh.next()?;
        fresh.next().is_none().then_some(first)
    }
}

pub fn read_header(path: &Path) -> Option<Header> {
    let (prefix, _) = path.file_name()?.to_str()?.split_once('.')?;
    Header::parse(&file::read(path, MAX_HEADER_BYTES).ok()??, prefix, clock::now().wall).ok()
}
