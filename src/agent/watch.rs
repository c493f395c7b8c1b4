//! When a command that watches the agents reads Herdr again, and what counts as a change for it.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::agent::evidence::SUMMARY_TOKEN;
use crate::agent::survey::Survey;
use crate::row::{Assessment, Background, shown_behind};
use crate::subscription::Subscription;
use crate::time::{Boot, Due, Paced, Wall, earliest};
use crate::token::SessionHash;
use crate::wire::herdr::{Event, MAX_PANES, Pane, PaneId};

/// A lone change is read at once, and a burst of them at most this often.
const MIN_READ_GAP: Duration = Duration::from_millis(250);

/// How often to read while a change might not be announced.
const POLL_EVERY: Duration = Duration::from_secs(2);

/// How much is out of date, or has just been read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stale<Id> {
    Everything,
    Only(BTreeSet<Id>),
}

impl<Id: Ord> Stale<Id> {
    pub fn nothing() -> Stale<Id> {
        Stale::Only(BTreeSet::new())
    }

    /// `None` stands for everything.
    pub fn add(&mut self, id: Option<Id>) {
        match (self, id) {
            (Stale::Only(ids), Some(id)) => drop(ids.insert(id)),
            (stale, _) => *stale = Stale::Everything,
        }
    }
}

impl<Id: Ord> Default for Stale<Id> {
    fn default() -> Stale<Id> {
        Stale::nothing()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Open Herdr's event stream.
    Subscribe,
    /// Take a survey, and then call [`ReadSchedule::handle_read_finished`].
    Read,
    /// The same for the only pane that has changed.
    ReadPane(PaneId),
}

/// Whether the next change will wake the watcher, as far as a read could tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wakeups {
    Expected,
    /// Herdr did not answer, the daemon is not running, or its folder cannot be watched.
    Missing,
}

/// Decides when to subscribe to Herdr's events and when to read. It reads only after a change, unless
/// wake-ups are missing, and then it polls. At most one read is under way, and a change that comes
/// during a read causes another.
///
/// Call the `handle_*` methods as things happen, then [`poll`](Self::poll) until it returns `None`,
/// and then sleep until the [`deadline`](Self::deadline).
#[derive(Debug, Default)]
pub struct ReadSchedule {
    subscription: Subscription,
    reads: Paced<()>,
    stale: Stale<PaneId>,
    /// The revision in each pane's last update.
    revisions: BTreeMap<PaneId, u64>,
}

impl ReadSchedule {
    pub fn poll(&mut self, now: Boot) -> Option<Action> {
        if self.subscription.poll(now) {
            // The subscription may fail, and then nothing else would cause a read.
            self.plan_poll(now);
            return Some(Action::Subscribe);
        }
        if self.reads.is_due(now, MIN_READ_GAP) {
            self.reads.begin(now, ());
            return Some(match std::mem::take(&mut self.stale) {
                Stale::Only(mut panes) if panes.len() == 1 => {
                    panes.pop_first().map_or(Action::Read, Action::ReadPane)
                }
                _ => Action::Read,
            });
        }
        None
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest([self.reads.next(MIN_READ_GAP).map(Due::deadline), self.subscription.deadline()])
    }

    /// `news_in` says how an updated pane differs in what the watcher cares about. Most updates only renew a token.
    pub fn handle_event(
        &mut self,
        now: Boot,
        event: &Event,
        news_in: impl FnOnce(&Pane) -> Option<PaneNews>,
    ) {
        match event {
            Event::Subscribed => {
                self.subscription.started(now);
                self.handle_change(now);
            }
            Event::Updated(pane) => {
                let previous = self.remember_revision(pane);
                // An update with no new revision is how Herdr announces an agent's new name.
                match (previous, news_in(pane)) {
                    (Some(revision), _) if revision == pane.revision => self.handle_change(now),
                    (None, Some(PaneNews::SameRevision)) => self.handle_change(now),
                    (_, Some(PaneNews::Tokens)) => self.handle_change_of(now, Some(pane.pane_id.clone())),
                    (_, Some(PaneNews::SameRevision) | None) => {}
                }
            }
            Event::Roster(_) | Event::Regrouped | Event::Focused(_) => {
                match self.subscription.replaying_until(now) {
                    Some(replay_ends) => self.read_after_replay(now, replay_ends),
                    None => self.handle_change(now),
                }
            }
            Event::Other => {}
        }
    }

    /// Something that a survey holds has changed, such as one of the daemon's records.
    pub fn handle_change(&mut self, now: Boot) {
        self.handle_change_of(now, None);
    }

    /// `None` stands for more than one pane's own state.
    pub fn handle_change_of(&mut self, now: Boot, pane: Option<PaneId>) {
        self.stale.add(pane);
        self.reads.wanted = Some(Due::At(now));
    }

    pub fn handle_subscribe_failed(&mut self, now: Boot) {
        self.subscription.lost(now);
    }

    /// Events may have been lost with the stream, so this counts as a change.
    pub fn handle_stream_ended(&mut self, now: Boot) {
        self.subscription.lost(now);
        self.handle_change(now);
    }

    pub fn handle_read_finished(&mut self, now: Boot, wakeups: Wakeups) {
        self.reads.in_flight = None;
        if wakeups == Wakeups::Missing || !self.subscription.is_up() {
            self.plan_poll(now);
        }
    }

    fn remember_revision(&mut self, pane: &Pane) -> Option<u64> {
        if self.revisions.len() >= MAX_PANES {
            self.revisions.clear();
        }
        self.revisions.insert(pane.pane_id.clone(), pane.revision)
    }

    /// One read at the end covers all the old events that Herdr replays. A read that is due stays due.
    fn read_after_replay(&mut self, now: Boot, replay_ends: Boot) {
        self.stale = Stale::Everything;
        if self.reads.wanted.is_none_or(|due| !due.has_come(now)) {
            self.reads.wanted = Some(Due::At(replay_ends));
        }
    }

    fn plan_poll(&mut self, now: Boot) {
        self.stale = Stale::Everything;
        if self.reads.wanted.is_none() {
            self.reads.wanted = Some(Due::At(now + POLL_EVERY));
        }
    }
}

/// How much a watcher needs to hear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WatchFilter {
    Everything,
    /// The producers of these sessions write each change down, so Herdr need only say when panes come and go.
    Sessions(Vec<SessionHash>),
}

impl WatchFilter {
    pub fn and(self, other: WatchFilter) -> WatchFilter {
        match (self, other) {
            (WatchFilter::Sessions(own), WatchFilter::Sessions(others)) => {
                WatchFilter::Sessions([own, others].concat())
            }
            _ => WatchFilter::Everything,
        }
    }

    pub fn minds_event(&self, event: &Event) -> bool {
        *self == WatchFilter::Everything
            || matches!(event, Event::Subscribed | Event::Roster(_) | Event::Regrouped)
    }

    pub fn minds_records_of(&self, session: SessionHash) -> bool {
        match self {
            WatchFilter::Everything => true,
            WatchFilter::Sessions(sessions) => sessions.contains(&session),
        }
    }
}

/// What an event's record of a pane has that a survey lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaneNews {
    Tokens,
    /// Either a read has overtaken the event, or the agent has a new name, which the event leaves out.
    SameRevision,
}

impl Survey {
    /// Renewed tokens are no news, and nor is a record that is older than the survey's.
    pub fn news_in(&self, pane: &Pane, now: Wall) -> Option<PaneNews> {
        let known = self
            .herdr
            .panes
            .iter()
            .find(|known| known.terminal_id.is_some() && known.terminal_id == pane.terminal_id)?;
        match pane.revision.cmp(&known.revision) {
            Ordering::Less => None,
            Ordering::Equal => Some(PaneNews::SameRevision),
            Ordering::Greater => (gist(pane, now) != gist(known, self.read_at_of(known).unwrap_or(now)))
                .then_some(PaneNews::Tokens),
        }
    }
}

/// All that is shown of a pane's tokens.
fn gist(pane: &Pane, at: Wall) -> impl PartialEq {
    let Assessment { row, fresh, .. } = Assessment::of(pane, Background::default(), at);
    let label = row.map(|row| row.label);
    (label, fresh.ask, fresh.roles, fresh.changes, shown_behind(&pane.tokens), pane.tokens.get(SUMMARY_TOKEN))
}
