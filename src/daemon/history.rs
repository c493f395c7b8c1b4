//! What the daemon remembers of a pane's past.

use crate::daemon::done::SeenFinish;
use crate::row::Assessment;
use crate::stored::timeline::{AgentState, Period, RecordRef, Viewed};
use crate::time::{ClockStep, Wall};
use crate::token::cell::State;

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
