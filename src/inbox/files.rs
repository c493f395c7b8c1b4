//! The files that tell of the agents: which of them are one pane's, and which are removed once no producer keeps them.

use std::rc::Rc;
use std::time::Duration;

use crate::stored::detail::Detail;
use crate::stored::mark::{self, Mark, Subject};
use crate::stored::record::{Record, RecordId, Writer};
use crate::stored::timeline::RecordRef;
use crate::token::SessionHash;
use crate::wire::herdr::{Fit, Pane, Place};

#[derive(Clone, Debug)]
pub struct KeptRecord {
    pub record: Rc<Record>,
    pub writer: Writer,
}

#[derive(Clone, Debug, Default)]
pub struct Files {
    pub records: Vec<KeptRecord>,
    pub marks: Vec<Mark>,
    pub details: Vec<(RecordId, Detail)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PaneFiles<'a> {
    pub record: Option<&'a KeptRecord>,
    pub record_mark: Option<&'a Mark>,
    pub pane_mark: Option<&'a Mark>,
    pub detail: Option<&'a Detail>,
    /// Any of them may be a snooze for this pane.
    pub all_marks: &'a [Mark],
}

/// Tells which records can be those of some panes, mostly by their names alone.
pub struct RecordFilter<'a> {
    sessions: Vec<SessionHash>,
    unbound: Vec<&'a Pane>,
    linked: &'a [RecordId],
}

impl<'a> RecordFilter<'a> {
    /// `linked` are the records that the daemon has last seen panes with.
    pub fn new(panes: &'a [Pane], linked: &'a [RecordId]) -> RecordFilter<'a> {
        RecordFilter {
            sessions: panes.iter().filter_map(Pane::session_hash).collect(),
            unbound: panes.iter().filter(|pane| pane.session().is_none()).collect(),
            linked,
        }
    }

    /// `place` reads the record's header, and is called only if the name does not decide.
    pub fn wants(&self, session: SessionHash, id: RecordId, place: impl FnOnce() -> Option<Place>) -> bool {
        let is_unbound = |place: Place| self.unbound.iter().any(|pane| place.fit_of(pane).is_some());
        self.sessions.contains(&session)
            || (!self.unbound.is_empty() && (self.linked.contains(&id) || place().is_some_and(is_unbound)))
    }
}

impl Files {
    /// Whether the mark in the file of this name can concern the records that have been read.
    pub fn wants_mark(&self, file_name: &str) -> bool {
        let Some(subject) = file_name.strip_suffix(mark::SUFFIX) else { return false };
        subject.starts_with(mark::PANE_PREFIX)
            || subject.starts_with(mark::SNOOZE_PREFIX)
            || self.records.iter().any(|kept| Some(kept.record.header.id) == RecordId::parse(subject))
    }

    /// `others` gives the places of all panes, among which this one's may be. It is seldom needed.
    pub fn of_pane(
        &self,
        pane: &Pane,
        link: Option<&RecordRef>,
        others: impl Fn() -> Vec<Place>,
    ) -> PaneFiles<'_> {
        let record = self.record_of(pane, link, others);
        let id = record.map(|kept| kept.record.header.id);
        let detail = self.details.iter().find(|(of, _)| Some(*of) == id).map(|(_, detail)| detail);
        let is_for_record =
            |mark: &&Mark| matches!(mark.subject, Subject::Record { id: of, .. } if Some(of) == id);
        PaneFiles {
            record,
            all_marks: &self.marks,
            record_mark: self.marks.iter().find(is_for_record),
            pane_mark: Place::pick(&self.marks, pane, |mark| match &mark.subject {
                Subject::Pane { place, .. } => Some(place),
                Subject::Record { .. } | Subject::Snooze { .. } => None,
            }),
            detail: detail.filter(|_| record.is_some_and(|kept| kept.writer != Writer::Failing)),
        }
    }

    /// A bound pane has a record of its session, unless that is another pane's. A pane that its Pi has
    /// left has the last record that was kept there.
    fn record_of(
        &self,
        pane: &Pane,
        link: Option<&RecordRef>,
        others: impl Fn() -> Vec<Place>,
    ) -> Option<&KeptRecord> {
        let session = pane.session_hash();
        if session.is_none() && pane.agent.is_some() && !pane.is_pi() {
            return None;
        }
        let own = Place::of(pane);
        let rank = |kept: &KeptRecord| {
            let header = &kept.record.header;
            if session.is_some_and(|session| session != header.session) {
                return None;
            }
            let place = header.place.as_ref();
            let is_linked = link.is_some_and(|link| link.id == header.id && Some(&link.place) == place);
            let fit = if is_linked { Some(Fit::Terminal) } else { place.and_then(|place| place.fit(&own)) };
            let fits_better_elsewhere = || {
                let elsewhere = others().into_iter().filter(|other| other.fit(&own).is_none());
                elsewhere.filter_map(|other| place?.fit(&other)).max() > fit
            };
            let is_its_own = fit == Some(Fit::Terminal)
                || ((session.is_some() || fit.is_some()) && !fits_better_elsewhere());
            // A Pi that Ctrl+Z has stopped keeps its lock, while the one after it lets go at each `/reload`.
            let has_the_terminal_since =
                (session.is_some() && fit == Some(Fit::Terminal)).then_some(header.opened_at);
            is_its_own.then_some((fit.is_some(), has_the_terminal_since, kept.writer, header.opened_at))
        };
        let ranked = self.records.iter().filter_map(|kept| Some((rank(kept)?, kept)));
        ranked.max_by_key(|(rank, _)| *rank).map(|(_, kept)| kept)
    }
}

/// A day with thirty agents leaves about a hundred.
pub const MAX_LEFT_BEHIND: usize = 256;
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 3600);

/// A record or a mark that no producer keeps.
pub struct LeftBehind<File> {
    pub file: File,
    /// Only the log reads the record of a closed pane, while another may still hold what waits for the user.
    pub is_closed: bool,
    pub age: Duration,
}

pub fn to_remove<File>(mut files: Vec<LeftBehind<File>>) -> impl Iterator<Item = File> {
    files.sort_by_key(|left| (left.is_closed, left.age));
    let surplus =
        files.into_iter().enumerate().filter(|(place, left)| *place >= MAX_LEFT_BEHIND || left.age > MAX_AGE);
    surplus.map(|(_, left)| left.file)
}
