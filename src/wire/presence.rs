//! Gentle Shell's presence files: a small header, and the task list that it vouches for.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::text::hex;
use crate::time::Wall;
use crate::wire::List;
use crate::wire::fact::{DelegateName, IdHash, Task, TaskStatus};

// Gentle Shell's own limits.
pub const MAX_HEADER_BYTES: u64 = 16 << 10;
pub const MAX_ACTIVITY_BYTES: u64 = 16 << 20;
const FRESH_FOR: Duration = Duration::from_secs(15);

/// Why a snapshot cannot be trusted. The two files are renamed one after the other, so a mismatch
/// is often gone at the next look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unusable {
    Malformed,
    OtherSession,
    Stale,
    Unavailable,
    Mismatch,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    schema: u32,
    session_hash: String,
    incarnation: String,
    heartbeat: Wall,
    generation: u64,
    counts: Counts,
    digest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Counts {
    running: usize,
    queued: usize,
    waiting: usize,
}

/// A verified list of a session's tasks, oldest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Presence {
    pub publisher: IdHash,
    pub generation: u64,
    pub tasks: Vec<Task>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ActivityFile {
    session_hash: String,
    incarnation: String,
    generation: u64,
    activity: Activity,
}

#[derive(Deserialize)]
struct Activity {
    tasks: List<PresenceEntry>,
}

/// The `thread` beside each summary is the child's raw output. It is skipped, never stored.
#[derive(Deserialize)]
struct PresenceEntry {
    summary: Summary,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    id: String,
    agent: Option<String>,
    status: TaskStatus,
    created_at: Option<u64>,
}

/// An activity file that its header vouches for, without the children's output.
#[derive(Debug, Serialize, Deserialize)]
pub struct Verified {
    pub header: Header,
    summaries: Vec<Summary>,
}

/// How the names of a session's files begin. Not the hash that tokens carry.
pub fn file_prefix(session_id: &str) -> String {
    hex(&Sha256::digest(session_id))
}

impl Header {
    pub fn parse(bytes: &[u8], prefix: &str, now: Wall) -> Result<Header, Unusable> {
        let header: Header = serde_json::from_slice(bytes).map_err(|_| Unusable::Malformed)?;
        if header.schema != 1 {
            Err(Unusable::Malformed)
        } else if header.session_hash != prefix {
            Err(Unusable::OtherSession)
        } else if header.heartbeat > now || now.since(header.heartbeat) > FRESH_FOR {
            Err(Unusable::Stale)
        } else {
            Ok(header)
        }
    }

    /// Whether both vouch for the same activity file, which then need not be read again.
    pub fn same_activity(&self, other: &Header) -> bool {
        *self == Header { heartbeat: self.heartbeat, ..other.clone() }
    }

    /// The activity file can be 16 MiB, so this is too slow to run inside a loop.
    pub fn verify(self, activity: &[u8]) -> Result<Verified, Unusable> {
        let digest = self.digest.as_deref().ok_or(Unusable::Unavailable)?;
        let file: ActivityFile = serde_json::from_slice(activity).map_err(|_| Unusable::Malformed)?;
        let List { readable, unreadable } = file.activity.tasks;
        let mut summaries: Vec<Summary> = readable.into_iter().map(|entry| entry.summary).collect();
        let count = |status| summaries.iter().filter(|summary| summary.status == status).count();
        let counts = Counts {
            running: count(TaskStatus::Running),
            queued: count(TaskStatus::Queued),
            waiting: count(TaskStatus::Waiting),
        };
        let agrees = hex(&Sha256::digest(activity)) == digest
            && file.session_hash == self.session_hash
            && file.incarnation == self.incarnation
            && file.generation == self.generation
            && (counts == self.counts || unreadable > 0);
        if !agrees {
            return Err(Unusable::Mismatch);
        }
        summaries.sort_by_key(|summary| summary.created_at);
        Ok(Verified { header: self, summaries })
    }
}

impl Verified {
    pub fn presence(&self) -> Presence {
        let task = |summary: &Summary| Task {
            agent: summary.agent.as_deref().and_then(DelegateName::parse),
            ..Task::unnamed(IdHash::of(&summary.id), summary.status)
        };
        Presence {
            publisher: IdHash::of(&self.header.incarnation),
            generation: self.header.generation,
            tasks: self.summaries.iter().map(task).collect(),
        }
    }
}
