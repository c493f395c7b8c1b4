//! Which pane this Pi really sits in. `HERDR_PANE_ID` is only a guess: a second Pi can inherit it,
//! and it stops resolving once the pane has moved and Herdr has handed off.

use super::retry::Retry;
use crate::time::Boot;
use crate::wire::herdr::{Failure, MAX_PANES, Outcome, PaneId, Reply, Request};

/// Searches before we believe that no pane is ours. Herdr takes up to a second to detect a Pi.
const MAX_SEARCHES: u32 = 6;

#[derive(Debug, PartialEq)]
enum Step {
    CheckGuess,
    List,
    /// The last is next.
    Check(Vec<PaneId>),
    Seated,
}

#[derive(Debug)]
pub struct Seat {
    /// A pane's shell leads the session of its terminal. `None` inside a PID namespace.
    terminal_session: Option<u32>,
    pane: PaneId,
    step: Step,
    in_flight: bool,
    searches: u32,
    retry: Retry,
}

impl Seat {
    pub fn new(guess: PaneId, terminal_session: Option<u32>) -> Seat {
        let retry = Retry::default();
        Seat { terminal_session, pane: guess, step: Step::CheckGuess, in_flight: false, searches: 0, retry }
    }

    pub fn pane(&self) -> Option<&PaneId> {
        (self.step == Step::Seated).then_some(&self.pane)
    }

    /// An old id resolves to the pane's new one until the next handoff.
    pub fn follow(&mut self, pane: PaneId) {
        self.pane = pane;
    }

    pub fn doubt(&mut self) {
        if self.step == Step::Seated {
            self.step = Step::CheckGuess;
        }
        self.searches = 0;
        self.retry.reset();
    }

    /// A Pi that has no pane looks again on beats alone, not on every change.
    pub fn nudge(&mut self, is_beat: bool) {
        if is_beat || self.searches < MAX_SEARCHES {
            self.retry.nudge();
        }
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.retry.deadline()
    }

    pub fn poll(&mut self, now: Boot) -> Option<Request> {
        if !self.retry.is_ready(now) || self.in_flight {
            return None;
        }
        let request = match &self.step {
            Step::Seated => return None,
            Step::CheckGuess => Request::ProcessInfo(self.pane.clone()),
            Step::List => Request::ListPanes,
            Step::Check(candidates) => Request::ProcessInfo(candidates.last()?.clone()),
        };
        self.in_flight = true;
        Some(request)
    }

    pub fn handle_reply(&mut self, now: Boot, own_session: &str, outcome: Outcome) {
        self.in_flight = false;
        match outcome {
            Ok(Reply::Panes(mut panes)) => {
                let bound = |session: Option<&str>| session == Some(own_session);
                panes.retain(|pane| {
                    bound(pane.session()) || (pane.is_pi() && self.terminal_session.is_some())
                });
                panes.sort_by_key(|pane| bound(pane.session()));
                self.search(now, panes.into_iter().take(MAX_PANES).map(|pane| pane.pane_id).collect());
            }
            Ok(Reply::Processes(processes)) => {
                let sessions = processes.shell_pid.zip(self.terminal_session);
                self.checked(now, sessions.is_none_or(|(shell, own)| shell == own));
            }
            Err(failure) if failure.is_pane_gone() => self.checked(now, false),
            // A Herdr that cannot say who runs in a pane leaves only the guess.
            Err(failure @ Failure::Refused { .. })
                if self.step == Step::CheckGuess
                    && ["unknown_method", "invalid_request"].iter().any(|code| failure.has_code(code)) =>
            {
                self.checked(now, true);
            }
            Ok(_) | Err(_) => self.retry.failed(now),
        }
    }

    fn checked(&mut self, now: Boot, ours: bool) {
        match (std::mem::replace(&mut self.step, Step::Seated), ours) {
            (Step::Check(mut candidates), _) => match candidates.pop() {
                Some(pane) if ours => self.pane = pane,
                _ => self.search(now, candidates),
            },
            (_, false) => self.step = Step::List,
            (_, true) => {}
        }
    }

    fn search(&mut self, now: Boot, candidates: Vec<PaneId>) {
        if !candidates.is_empty() {
            self.step = Step::Check(candidates);
            return;
        }
        self.step = Step::CheckGuess;
        self.searches = self.searches.saturating_add(1);
        if self.searches < MAX_SEARCHES { self.retry.failed(now) } else { self.retry.give_up() }
    }
}
