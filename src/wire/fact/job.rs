//! A job is a command that runs on in the background.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::wire::fact::id::IdHash;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "JobLine")]
pub struct Job {
    /// Gentle Shell may give none.
    pub id: Option<IdHash>,
    pub is_running: bool,
}

#[derive(Deserialize)]
struct JobLine {
    id: Option<String>,
    status: Option<IgnoredAny>,
}

impl From<JobLine> for Job {
    /// Gentle Shell gives a job a status only once it has ended.
    fn from(line: JobLine) -> Job {
        Job { id: line.id.as_deref().map(IdHash::of), is_running: line.status.is_none() }
    }
}
