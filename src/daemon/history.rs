//! What the daemon remembers of a pane's past.

use std::time::Duration;

use crate::row::{Assessment, Rule};
use crate::stored::timeline::{Period, RecordRef, Viewed};
use crate::time::{Boot, ClockStep, Wall, take_due};
use crate::token::cell::{AgentState, State};
use crate::wire::herdr::Pane;

/// Since when a pane has been in its state, whether its finish has been seen, and which record is its
/// own. The timeline file carries these over to the next daemon.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// `None` for a pane with no agent and no interruption.
    period: Option<Period>,
    pub finish: SeenFinish,
    pub link: Option<RecordRef>,
}

impl History {
    pub fn restored(period: Period, viewed: Option<Viewed>, link: Option<RecordRef>) -> History {
        History { period: Some(period), finish: SeenFinish::restored(viewed), link }
    }

    pub fn period(&self) -> Option<&Period> {
        self.period.as_ref()
    }

    pub fn viewed(&self) -> Option<Viewed> {
        self.finish.viewed()
    }

    /// Whether the pane's agent was last known to be anything but idle.
    pub fn is_busy(&self) -> bool {
        matches!(self.state(), Some(AgentState::In(state)) if state != State::Idle)
    }

    pub fn has_unseen_finish(&self) -> bool {
        self.state() == Some(AgentState::In(State::Done)) && self.viewed().is_none()
    }

    /// Continues the period if the pane is still in `state`, and otherwise begins one at `since`.
    pub fn enter(&mut self, state: AgentState, since: Wall, assessment: &Assessment) {
        self.period = Some(assessment.period(state, self.period(), since));
    }

    pub fn end_period(&mut self) {
        self.period = None;
    }

    pub fn handle_clock_step(&mut self, step: ClockStep) {
        if let Some(period) = &mut self.period {
            period.since = period.since.shifted(step);
        }
    }

    fn state(&self) -> Option<AgentState> {
        self.period().map(|period| period.state)
    }
}

/// How long `done` stays once its pane has been focused.
const STAYS_ONCE_SEEN: Duration = Duration::from_secs(5);

/// Whether the user has seen a pane's latest finish. The next one starts out unseen.
///
/// Unless `--done kept` has it follow the inbox, `done` goes away at the first of these:
///
/// - Five seconds after its pane was first read while focused, which is this type's rule.
/// - When new work opens, or a word that outranks it applies (`row/reduce.rs`).
/// - When the producer's `gentle_done_v1` token expires, 15 minutes after the finish.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeenFinish {
    viewed: Option<Viewed>,
    done_goes_at: Option<Boot>,
}

impl SeenFinish {
    pub fn restored(viewed: Option<Viewed>) -> SeenFinish {
        SeenFinish { viewed, ..SeenFinish::default() }
    }

    pub fn viewed(&self) -> Option<Viewed> {
        self.viewed
    }

    pub fn done_goes_at(&self) -> Option<Boot> {
        self.done_goes_at
    }

    /// Ends the five seconds if they are over.
    pub fn before_assessment(&mut self, now: Boot) {
        if take_due(&mut self.done_goes_at, now)
            && let Some(viewed) = &mut self.viewed
        {
            viewed.receded = true;
        }
    }

    /// Forgets a finish that is over, and starts the five seconds for one that is on screen.
    pub fn after_assessment(&mut self, now: Boot, pane: &Pane, assessment: &Assessment) {
        let finish = assessment.fresh.done;
        // With no fresh token at all, the producer may only be late in renewing them.
        if assessment.fresh.any_fresh()
            && self.viewed.is_some_and(|viewed| !viewed.is_of(finish, assessment.run))
        {
            *self = SeenFinish::default();
        }
        if let (Some(viewed), Some(finish)) = (&mut self.viewed, finish) {
            // A step of the clock gives the token of the same finish a new expiry.
            viewed.finish = finish;
        }
        if assessment.row.as_ref().is_some_and(|row| row.rule == Rule::Done)
            && (pane.focused || self.viewed.is_some())
        {
            self.viewed = finish.map(|finish| Viewed { finish, run: assessment.run, receded: false });
            if self.done_goes_at.is_none() {
                self.done_goes_at = Some(now + STAYS_ONCE_SEEN);
            }
        }
    }
}
