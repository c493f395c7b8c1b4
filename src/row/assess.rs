//! Everything that follows from one record of a pane. The daemon and the tools that explain it
//! share this, so they cannot disagree.

use crate::row::reduce::{DoneWord, Row, reduce};
use crate::stored::record::RunId;
use crate::stored::timeline::{Period, Viewed};
use crate::time::Wall;
use crate::token::cell::{AgentState, State};
use crate::token::{FreshTokens, SessionHash};
use crate::wire::herdr::{NativeStatus, Pane};

/// What is known of a pane apart from the pane itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Background<'a> {
    pub earlier: Option<&'a Period>,
    pub viewed: Option<Viewed>,
    /// The latest run in the pane's record.
    pub run: Option<RunId>,
    /// The pane has a producer, whose record tells of no open question. Herdr's own `blocked` lags behind an
    /// answer, and can be left over from a Pi that was killed.
    pub asks_nothing: bool,
}

/// What one read of a pane says about it, given what was known before.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub session: Option<SessionHash>,
    pub fresh: FreshTokens,
    /// Herdr's own state, as far as that is believed.
    pub native: NativeStatus,
    /// The latest run in the pane's record.
    pub run: Option<RunId>,
    /// Only Pi panes, and panes with fresh producer tokens, get one. A Pi that works with no producer
    /// gets none: we do not know its word, and `idle` would be false.
    pub row: Option<Row>,
    /// `None` for a pane with no agent.
    pub state: Option<State>,
}

impl Assessment {
    pub fn of(pane: &Pane, background: Background<'_>, now: Wall) -> Assessment {
        let Background { earlier, viewed, run, asks_nothing } = background;
        let session = pane.session_hash();
        let fresh = FreshTokens::read(&pane.tokens, session, now);
        let receded = viewed.is_some_and(|viewed| viewed.receded && viewed.is_of(fresh.done, run));
        let finish = if receded { DoneWord::Dismissed } else { DoneWord::Shown };
        let works_unreported = pane.agent_status == NativeStatus::Working && !fresh.any_fresh();
        let has_row = fresh.any_fresh() || (pane.is_pi() && !works_unreported);
        let native = match pane.agent_status {
            // With no row, the question is that of another kind of agent in the same pane.
            NativeStatus::Blocked if asks_nothing && has_row => NativeStatus::Unknown,
            believed => believed,
        };
        let row = has_row.then(|| reduce(&fresh, native, finish));
        let herdrs_word = match native {
            NativeStatus::Blocked => State::Ask,
            NativeStatus::Done if herdrs_done_is_a_finish(&fresh, session, earlier) => State::Done,
            _ if works_unreported => State::Working,
            _ => State::Idle,
        };
        let state = match &row {
            Some(row) if row.state != State::Idle => Some(row.state),
            None if pane.agent.is_none() => None,
            _ => Some(herdrs_word),
        };
        Assessment { session, fresh, native, run, row, state }
    }

    pub fn shows(&self, state: State) -> bool {
        self.row.as_ref().is_some_and(|row| row.state == state)
    }

    /// When `state` began, if `recorded` is still going on.
    pub fn start_of(&self, state: AgentState, recorded: &Period) -> Option<Wall> {
        let since = self.period(state, Some(recorded), Wall::default()).since;
        (since == recorded.since).then_some(since)
    }

    /// Continues `earlier` if the state, session and episode are the same, or else begins a period at `since`.
    pub fn period(&self, state: AgentState, earlier: Option<&Period>, since: Wall) -> Period {
        let episode = match state {
            AgentState::In(State::Ask) => self.fresh.ask.as_ref().map(|id| id.as_str().to_owned()),
            AgentState::In(State::Done) if self.run.is_none() => {
                self.fresh.done.map(|expiry| expiry.0.to_string())
            }
            _ => self.run.map(|run| run.to_string()),
        };
        let fresh =
            Period { state, session: self.session, episode, since, from_producer: self.fresh.any_fresh() };
        match earlier {
            Some(earlier)
                if earlier.state == state
                    && agree(&earlier.session, &fresh.session)
                    && agree(&earlier.episode, &fresh.episode) =>
            {
                let episode = fresh.episode.or_else(|| earlier.episode.clone());
                Period {
                    state,
                    session: fresh.session.or(earlier.session),
                    episode,
                    since: earlier.since,
                    from_producer: fresh.from_producer || earlier.from_producer,
                }
            }
            _ => fresh,
        }
    }
}

/// Herdr also marks a pane `done` after an abort or `/new`. So where a producer follows the session,
/// that mark can only carry on a finish that the producer has reported.
fn herdrs_done_is_a_finish(
    fresh: &FreshTokens,
    session: Option<SessionHash>,
    earlier: Option<&Period>,
) -> bool {
    match earlier.filter(|earlier| earlier.session == session) {
        Some(earlier) if earlier.state == AgentState::In(State::Done) => true,
        Some(earlier) if earlier.state == AgentState::In(State::Idle) && earlier.from_producer => false,
        _ => !fresh.any_fresh(),
    }
}

/// Two values agree if they are equal, or if either is unknown.
fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
    one.is_none() || other.is_none() || one == other
}
