//! Which pane this Pi speaks for. `HERDR_PANE_ID` is only a guess: a second Pi can inherit it, and it
//! stops resolving once the pane has moved and Herdr has handed off.
//!
//! A Pi on a pane's own terminal is that pane's owner. One behind a sandbox or a pty wrapper is a
//! guest: it speaks while Herdr sees a Pi in the pane and no other living session holds it.

use std::time::Duration;

use crate::producer::publish::retry::RetryTimer;
use crate::stored::guest::{GuestNote, Silence};
use crate::time::Boot;
use crate::token::SessionHash;
use crate::wire::herdr::{HerdrError, HerdrResult, MAX_PANES, Pane, PaneId, Processes, Reply, Request};

/// Searches before we believe that no pane is ours. Herdr takes up to a second to detect a Pi.
const MAX_SEARCHES: u32 = 6;

/// A guest can lose its pane with no sign, so it looks again before it speaks after this long.
const GUEST_CHECK_HOLDS: Duration = Duration::from_millis(500);

/// A session also looks ended during its own `/reload`, so it must look so for this long.
const ENDED_FOR: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
enum Step {
    /// Ask whose terminal the guessed pane has.
    CheckGuess,
    ListPanes,
    /// Ask the same of each of these, from the last.
    CheckOthers(Vec<PaneId>),
    /// We are on no pane's terminal. Ask who holds the guessed pane.
    ReadGuess,
    AskIfEnded(SessionHash),
    Owner,
    Guest {
        checked_at: Boot,
    },
}

/// What the search needs to know next.
pub enum Query {
    Herdr(Request),
    HasEnded(SessionHash),
}

/// Searches for this Pi's pane, with at most one query in flight.
#[derive(Debug)]
pub struct PaneFinder {
    /// A pane's shell leads the session of its terminal. `None` inside a PID namespace.
    terminal_session: Option<u32>,
    pane: PaneId,
    /// The sessions that this Pi has had, the present one included.
    own_sessions: Vec<SessionHash>,
    step: Step,
    in_flight: bool,
    searches: u32,
    /// Whether this round may ask about every Pi pane, and not only the guessed one.
    thorough: bool,
    /// What this round has already found against being the guessed pane's guest.
    obstacle: Option<Silence>,
    holder_ended: Option<(SessionHash, Boot)>,
    /// `None` for an owner, and until the first search is over.
    note: Option<GuestNote>,
    retry: RetryTimer,
}

impl PaneFinder {
    pub fn new(guess: PaneId, terminal_session: Option<u32>) -> PaneFinder {
        PaneFinder {
            terminal_session,
            pane: guess,
            own_sessions: Vec::new(),
            step: Step::CheckGuess,
            in_flight: false,
            searches: 0,
            thorough: true,
            obstacle: None,
            holder_ended: None,
            note: None,
            retry: RetryTimer::default(),
        }
    }

    pub fn set_own_sessions(&mut self, sessions: Vec<SessionHash>) {
        self.own_sessions = sessions;
    }

    /// The pane to speak for, once that is known.
    pub fn pane(&self) -> Option<&PaneId> {
        matches!(self.step, Step::Owner | Step::Guest { .. }).then_some(&self.pane)
    }

    /// As [`PaneFinder::pane`], but also while a guest is only checking again.
    pub fn last_pane(&self) -> Option<&PaneId> {
        if self.is_guest() { Some(&self.pane) } else { self.pane() }
    }

    pub fn is_guest(&self) -> bool {
        self.note.as_ref().is_some_and(|note| note.silent_because.is_none())
    }

    pub fn note(&self) -> Option<&GuestNote> {
        self.note.as_ref()
    }

    pub fn handle_read_back(&mut self, pane: &Pane) {
        // An old id resolves to the pane's new one until the next handoff.
        self.pane = pane.pane_id.clone();
        if self.is_guest() && self.other_holder(pane).is_some() {
            self.search_again();
        }
    }

    pub fn search_again(&mut self) {
        if self.pane().is_some() {
            self.step = Step::CheckGuess;
        }
        self.searches = 0;
        self.thorough = !self.is_guest();
        self.retry.reset();
    }

    /// There is something new to say. A Pi that has given up its search only looks at its guess.
    pub fn handle_change(&mut self, now: Boot) {
        if let Step::Guest { checked_at } = self.step
            && now.since(checked_at) >= GUEST_CHECK_HOLDS
        {
            self.search_again();
        }
        self.retry.nudge();
    }

    pub fn handle_beat(&mut self, now: Boot) {
        self.thorough = true;
        self.handle_change(now);
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.retry.deadline()
    }

    pub fn poll(&mut self, now: Boot) -> Option<Query> {
        if !self.retry.is_ready(now) || self.in_flight {
            return None;
        }
        let query = match &self.step {
            Step::Owner | Step::Guest { .. } => return None,
            Step::CheckGuess => Query::Herdr(Request::ProcessInfo(self.pane.clone())),
            Step::ListPanes => Query::Herdr(Request::ListPanes),
            Step::CheckOthers(others) => Query::Herdr(Request::ProcessInfo(others.last()?.clone())),
            Step::ReadGuess => Query::Herdr(Request::GetPane(self.pane.clone())),
            Step::AskIfEnded(session) => Query::HasEnded(*session),
        };
        self.in_flight = true;
        Some(query)
    }

    pub fn handle_reply(&mut self, now: Boot, outcome: HerdrResult) {
        self.in_flight = false;
        let is_gone = outcome.as_ref().is_err_and(HerdrError::is_pane_gone);
        match (&self.step, outcome) {
            (Step::CheckGuess, Ok(Reply::Processes(processes))) => self.handle_guessed_terminal(&processes),
            (Step::CheckGuess, _) if is_gone => {
                self.obstacle = Some(Silence::PaneGone);
                self.step = Step::ListPanes;
            }
            // A Herdr that cannot say who runs in a pane leaves only the guess.
            (Step::CheckGuess, Err(failure))
                if failure.has_code("unknown_method") || failure.has_code("invalid_request") =>
            {
                self.become_owner();
            }
            (Step::ListPanes, Ok(Reply::Panes(panes))) => self.handle_list(now, panes.readable),
            (Step::CheckOthers(others), Ok(Reply::Processes(processes)))
                if self.is_own_terminal(&processes) =>
            {
                self.pane = others.last().unwrap_or(&self.pane).clone();
                self.become_owner();
            }
            (Step::CheckOthers(others), outcome) if is_gone || outcome.is_ok() => {
                let rest = others[..others.len().saturating_sub(1)].to_vec();
                self.check_others(now, rest);
            }
            (Step::ReadGuess, Ok(Reply::Pane(pane))) => self.handle_guessed_pane(now, &pane),
            (Step::ReadGuess, _) if is_gone => self.stay_silent(now, Silence::PaneGone),
            _ => self.retry.failed(now),
        }
    }

    /// The answer to [`Query::HasEnded`].
    pub fn handle_session_ended(&mut self, now: Boot, ended: bool) {
        self.in_flight = false;
        let Step::AskIfEnded(session) = self.step else { return };
        let since = match self.holder_ended {
            Some((known, since)) if known == session => since,
            _ => now,
        };
        self.holder_ended = ended.then_some((session, since));
        if ended && now.since(since) >= ENDED_FOR {
            self.become_guest(now);
        } else {
            self.stay_silent(now, Silence::PaneTaken);
        }
    }

    fn is_own_terminal(&self, processes: &Processes) -> bool {
        processes.shell_pid.is_none() || processes.shell_pid == self.terminal_session
    }

    fn other_holder(&self, pane: &Pane) -> Option<SessionHash> {
        pane.session_hash().filter(|session| !self.own_sessions.contains(session))
    }

    fn handle_guessed_terminal(&mut self, processes: &Processes) {
        if self.is_own_terminal(processes) {
            return self.become_owner();
        }
        // Inside a PID namespace we may be on that terminal after all, and that producer may be us.
        let knows_own_terminal = self.terminal_session.is_some();
        self.obstacle = (knows_own_terminal && processes.has_producer()).then_some(Silence::PaneTaken);
        self.step = if self.thorough && knows_own_terminal { Step::ListPanes } else { Step::ReadGuess };
    }

    fn handle_list(&mut self, now: Boot, mut panes: Vec<Pane>) {
        let present = self.own_sessions.last().copied();
        let is_bound = |pane: &Pane| present.is_some() && pane.session_hash() == present;
        if self.obstacle == Some(Silence::PaneGone)
            && let Some(moved) = panes.iter().find(|pane| is_bound(pane) && pane.pane_id != self.pane)
        {
            self.pane = moved.pane_id.clone();
            self.step = Step::CheckGuess;
            return;
        }
        panes.retain(|pane| self.terminal_session.is_some() && (is_bound(pane) || pane.is_pi()));
        panes.sort_by_key(is_bound);
        self.check_others(now, panes.into_iter().take(MAX_PANES).map(|pane| pane.pane_id).collect());
    }

    fn check_others(&mut self, now: Boot, others: Vec<PaneId>) {
        if !others.is_empty() {
            self.step = Step::CheckOthers(others);
        } else if let Some(obstacle) = self.obstacle {
            self.stay_silent(now, obstacle);
        } else {
            self.step = Step::ReadGuess;
        }
    }

    fn handle_guessed_pane(&mut self, now: Boot, pane: &Pane) {
        if let Some(obstacle) = self.obstacle {
            self.stay_silent(now, obstacle);
        } else if !pane.is_pi() {
            self.stay_silent(now, Silence::NoPiSeen);
        } else if let Some(holder) = self.other_holder(pane) {
            self.step = Step::AskIfEnded(holder);
        } else {
            self.become_guest(now);
        }
    }

    fn become_owner(&mut self) {
        self.step = Step::Owner;
        self.note = None;
    }

    fn become_guest(&mut self, now: Boot) {
        self.step = Step::Guest { checked_at: now };
        self.note = Some(GuestNote { pane: self.pane.clone(), silent_because: None });
    }

    fn stay_silent(&mut self, now: Boot, reason: Silence) {
        self.step = Step::CheckGuess;
        self.searches = self.searches.saturating_add(1);
        self.thorough = self.searches < MAX_SEARCHES;
        if self.thorough {
            self.retry.failed(now);
        } else {
            self.retry.give_up();
            self.note = Some(GuestNote { pane: self.pane.clone(), silent_because: Some(reason) });
        }
    }
}
