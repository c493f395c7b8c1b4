//! `gentle-timeline.json`: since when each pane has been as it is. The daemon writes it.

use serde::{Deserialize, Serialize};

use crate::stored::record::{RecordId, RunId};
use crate::stored::versioned;
use crate::text::ShortText;
use crate::time::Wall;
use crate::token::SessionHash;
use crate::token::cell::AgentState;
use crate::wire::herdr::{MAX_PANES, Pane, Place};
use crate::wire::{List, from_json_text, json_line};

/// The time for which an agent has been in one state without a break.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    #[serde(rename = "standing")]
    pub state: AgentState,
    pub session: Option<SessionHash>,
    /// Tells one question or run from the next.
    pub episode: Option<String>,
    pub since: Wall,
    /// A producer's tokens have been seen during it. An idle producer lets them lapse.
    #[serde(default)]
    pub from_producer: bool,
}

/// A finish that was on screen. It is known by its run, or with no record by its token's expiry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Viewed {
    pub finish: Wall,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    /// The finish has been on screen for long enough, and the row no longer says `done`.
    pub receded: bool,
}

impl Viewed {
    pub fn is_of(self, finish: Option<Wall>, run: Option<RunId>) -> bool {
        finish.is_some()
            && if self.run.is_some() && run.is_some() { self.run == run } else { finish == Some(self.finish) }
    }
}

/// The record that was last shown for a pane. A pane can move and get a new terminal while no producer
/// is there to write that down, and this still leads to its record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordRef {
    pub id: RecordId,
    pub session: SessionHash,
    /// As the record had it. One that has another by now has been taken up elsewhere.
    pub place: Place,
}

/// Herdr's name for an agent and Pi's for its session. Neither says when it was given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GivenNames {
    herdrs: Option<ShortText>,
    pis: Option<ShortText>,
    /// Pi has told its name, or that it has none. One that it starts with was given earlier.
    is_pis_known: bool,
    is_pis_later: bool,
}

impl GivenNames {
    /// `pis` is `None` while Pi has not told.
    pub fn followed_by(&self, herdrs: Option<ShortText>, pis: Option<Option<ShortText>>) -> GivenNames {
        let is_pis_new = self.is_pis_known && pis.as_ref().is_some_and(|name| *name != self.pis);
        GivenNames {
            is_pis_later: herdrs == self.herdrs && (self.is_pis_later || is_pis_new),
            herdrs,
            is_pis_known: pis.is_some(),
            pis: pis.flatten(),
        }
    }

    pub fn latest_first(&self) -> impl Iterator<Item = &ShortText> {
        let (later, earlier) =
            if self.is_pis_later { (&self.pis, &self.herdrs) } else { (&self.herdrs, &self.pis) };
        later.iter().chain(earlier)
    }

    /// Their order matters only once Herdr has a name.
    fn has_no_order(&self) -> bool {
        self.herdrs.is_none()
    }
}

/// What one daemon passes on to the next about a pane.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimelineEntry {
    #[serde(flatten)]
    pub place: Place,
    #[serde(rename = "stretch")]
    pub period: Period,
    pub viewed: Option<Viewed>,
    /// The git branch of the pane's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<ShortText>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<RecordRef>,
    #[serde(default, skip_serializing_if = "GivenNames::has_no_order")]
    pub names: GivenNames,
}

#[derive(Deserialize)]
struct File {
    panes: List<TimelineEntry>,
}

/// Only ages are at stake, so a file that cannot be read counts as empty.
pub fn parse(bytes: &[u8]) -> Vec<TimelineEntry> {
    let file = versioned::parse::<File>(bytes).ok();
    file.into_iter().flat_map(|file| file.panes.readable).take(MAX_PANES).collect()
}

/// Each entry has a line of its own, so that a watcher can tell which has changed without parsing the others.
pub fn format(entries: &[TimelineEntry]) -> Vec<u8> {
    let lines: Vec<Vec<u8>> = entries.iter().map(json_line).collect();
    let head = format!("{{\"version\":{},\"panes\":[\n", versioned::VERSION);
    [head.as_bytes(), &lines.join(&b',')[..], b"]}\n"].concat()
}

/// The later file's entry and its place, if the files differ in only that.
pub fn only_change(earlier: &str, later: &str) -> Option<(usize, TimelineEntry)> {
    let (earlier, later): (Vec<&str>, Vec<&str>) = (earlier.lines().collect(), later.lines().collect());
    let mut changed = (0..later.len()).filter(|line| earlier.get(*line) != later.get(*line));
    let line = changed.next().filter(|_| changed.next().is_none() && earlier.len() == later.len())?;
    Some((line.checked_sub(1)?, from_json_text(later[line].trim_start_matches(',')).ok()?))
}

pub fn find<'a>(entries: &'a [TimelineEntry], pane: &Pane) -> Option<&'a TimelineEntry> {
    Place::pick(entries, pane, |entry| Some(&entry.place))
}
