//! `wait`: following one agent until it is done, fails, asks or goes away.

mod state;

use std::time::Duration;

use serde::Serialize;

use crate::attention::agent::Agent;
use crate::attention::survey::Survey;
use crate::row::Assessment;
use crate::text::ShortText;
use crate::time::{Boot, Now, Wall, earliest, take_due};
use crate::token::SessionHash;
use crate::wire::herdr::{NativeStatus, Pane, PaneId};

pub use state::WaitState;

/// `herdr agent prompt` returns 300 ms before it presses Enter. So for this long, a finish, a failure or
/// a question may be the one from before the prompt or the answer that the script has just sent.
const INPUT_LANDS_WITHIN: Duration = Duration::from_secs(1);

/// A Pi with our extension tells of such input as it arrives, so there this is enough.
const INPUT_IS_TOLD_WITHIN: Duration = Duration::from_millis(250);

/// A session's detail tells of the latest key this late at most.
const KEY_TOLD_WITHIN: Duration = Duration::from_secs(5);

/// An agent that stops or goes for less than this is between two steps, or is being detected again.
const BLINK: Duration = Duration::from_secs(1);

/// The time in which an idle agent may begin, and in which a producer is back after a handoff or a suspend.
const SIGN_OF_WORK_WITHIN: Duration = Duration::from_secs(10);

/// Herdr does not answer while it restarts.
const MAX_HERDR_SILENCE: Duration = Duration::from_secs(60);

/// What the command line asks of a wait.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// These end the wait too, and count as a success.
    pub until: Vec<WaitState>,
    pub timeout: Option<Duration>,
}

/// How a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Reached(WaitState),
    TimedOut,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Reached(state) => state.word(),
            Self::TimedOut => "timeout",
        }
    }

    pub fn is_success(self, terms: &Terms) -> bool {
        matches!(self, Self::Reached(reached) if reached == WaitState::Done || terms.until.contains(&reached))
    }
}

/// What `wait --json` prints. Scripts read it, so a field may be added but never renamed or removed.
#[derive(Debug, Serialize)]
pub struct Report {
    pub outcome: &'static str,
    /// The pane's latest id. It is `None` if there was no such agent.
    pub pane_id: Option<PaneId>,
    pub name: Option<ShortText>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Take a survey, although nothing may have changed.
    Look,
    End(Outcome),
}

/// Follows one agent through surveys. A state ends the wait only in a survey that was taken after the
/// state had lasted long enough to be believed, or else at the timeout.
///
/// Call the `handle_*` methods as things happen, then [`poll`](Self::poll), and then sleep until the
/// [`deadline`](Self::deadline).
#[derive(Debug)]
pub struct Wait {
    terms: Terms,
    began: Now,
    /// The agent as it was last seen.
    agent: Agent,
    session: Option<SessionHash>,
    state: WaitState,
    state_since: Boot,
    seen_working: bool,
    /// With a producer, only its finish counts, because Herdr's own state also goes idle on an abort.
    has_producer: bool,
    /// Until then, a new Herdr server may not yet know what runs in its panes.
    herdr_settles_at: Boot,
    silent_since: Option<Boot>,
    look_at: Option<Boot>,
    outcome: Option<Outcome>,
}

impl Wait {
    pub fn new(now: Now, agent: Agent, terms: Terms) -> Wait {
        let mut wait = Wait {
            terms,
            began: now,
            session: None,
            state: WaitState::of(&agent),
            state_since: now.boot,
            agent,
            seen_working: false,
            has_producer: false,
            herdr_settles_at: now.boot,
            silent_since: None,
            look_at: None,
            outcome: None,
        };
        let state = wait.learn_from_agent();
        wait.handle_state(now.boot, state);
        wait
    }

    /// `is_stopped` says whether a pane in which Herdr sees no agent holds a Pi that Ctrl+Z has stopped.
    pub fn handle_survey(&mut self, now: Now, survey: &Survey, is_stopped: impl FnOnce(&PaneId) -> bool) {
        let was_silent = self.silent_since.take().is_some();
        let pane = self.find(&survey.panes);
        if was_silent || pane.is_some_and(|pane| pane.terminal_id != self.agent.pane.terminal_id) {
            self.herdr_settles_at = now.boot + SIGN_OF_WORK_WITHIN;
        }
        let Some(pane) = pane else { return self.handle_state(now.boot, WaitState::Gone) };
        let name = self.agent.name.take();
        self.agent = survey.agent(pane, now.wall);
        self.agent.name = self.agent.name.take().or(name);
        let state = self.learn_from_agent();
        if pane.agent.is_none() && is_stopped(&pane.pane_id) {
            // No event tells when a stopped process is killed.
            self.state = WaitState::Working;
            self.look_at = Some(now.boot + SIGN_OF_WORK_WITHIN);
            return;
        }
        self.handle_state(now.boot, state);
    }

    pub fn handle_no_answer(&mut self, now: Boot) {
        let silent_since = *self.silent_since.get_or_insert(now);
        if now.since(silent_since) >= MAX_HERDR_SILENCE {
            self.outcome = Some(Outcome::Reached(WaitState::Gone));
        }
    }

    /// Whether an event's record of a pane is worth a new survey. Most only renew a token.
    pub fn is_news(&self, pane: &Pane, now: Wall) -> bool {
        let known = &self.agent.pane;
        let state = |pane| WaitState::by_tokens(&Assessment::of(pane, None, None, now));
        pane.pane_id == known.pane_id
            && pane.revision > known.revision
            && state(pane) != WaitState::by_tokens(&self.agent.assessment)
    }

    pub fn poll(&mut self, now: Boot) -> Option<Action> {
        if let Some(outcome) = self.outcome {
            return Some(Action::End(outcome));
        }
        if self.times_out_at().is_some_and(|at| at <= now) {
            return Some(Action::End(self.outcome_at_timeout()));
        }
        if take_due(&mut self.look_at, now) { Some(Action::Look) } else { None }
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest([self.look_at, self.times_out_at()])
    }

    pub fn report(&self, outcome: Outcome) -> Report {
        let pane_id = Some(self.agent.pane.pane_id.clone());
        Report { outcome: outcome.word(), pane_id, name: self.agent.name.clone() }
    }

    /// A move keeps the terminal's id, a handoff keeps the pane's, and both keep the session.
    fn find<'a>(&self, panes: &'a [Pane]) -> Option<&'a Pane> {
        let known = &self.agent.pane;
        let has_terminal = |pane: &&Pane| pane.terminal_id.is_some() && pane.terminal_id == known.terminal_id;
        let has_id = |pane: &&Pane| pane.pane_id == known.pane_id;
        let has_session = |pane: &&Pane| self.session.is_some() && pane.session_hash() == self.session;
        let by_id = || panes.iter().find(has_id);
        panes.iter().find(has_terminal).or_else(by_id).or_else(|| panes.iter().find(has_session))
    }

    /// Notes what the latest sight of the agent shows, and says where it stands.
    fn learn_from_agent(&mut self) -> WaitState {
        let assessment = &self.agent.assessment;
        if let Some(session) = assessment.session {
            if self.seen_working && self.session.is_some_and(|working| working != session) {
                return WaitState::Gone;
            }
            self.session = Some(session);
        }
        self.has_producer |= assessment.fresh.any_fresh() || self.agent.detail.is_some();
        let state = WaitState::of(&self.agent);
        self.seen_working |= state == WaitState::Working;
        // In the tab that is on screen, Herdr goes from `working` to `idle` with no `done` between.
        let herdr_says_idle = self.agent.pane.agent_status == NativeStatus::Idle;
        if state == WaitState::Idle && herdr_says_idle && self.seen_working && !self.has_producer {
            return WaitState::Done;
        }
        state
    }

    fn handle_state(&mut self, now: Boot, state: WaitState) {
        if state != self.state {
            self.state = state;
            self.state_since = now;
        }
        self.look_at = self.believed_at();
        if take_due(&mut self.look_at, now) {
            self.outcome = Some(Outcome::Reached(state));
        }
    }

    /// When the present state ends the wait, if it lasts.
    fn believed_at(&self) -> Option<Boot> {
        let since = self.state_since;
        let is_wanted = |state| self.terms.until.contains(&state);
        let after_input = if self.seen_working { since } else { self.began.boot + self.time_for_input() };
        let after_blink = (since + BLINK).max(self.herdr_settles_at);
        let has_tokens = self.agent.assessment.fresh.any_fresh();
        match self.state {
            WaitState::Working if is_wanted(WaitState::Working) => Some(since),
            WaitState::Working => None,
            WaitState::Done if !self.has_producer => Some(after_input.max(self.herdr_settles_at)),
            WaitState::Ask | WaitState::Done | WaitState::Failed => Some(after_input),
            WaitState::Interrupted => Some(after_input.max(self.herdr_settles_at)),
            WaitState::Gone => Some(after_blink),
            WaitState::Idle if self.seen_working && has_tokens => Some(since + BLINK),
            WaitState::Idle if !self.seen_working && is_wanted(WaitState::Idle) => Some(after_blink),
            WaitState::Idle if is_wanted(WaitState::Working) => None,
            WaitState::Idle => Some(since + SIGN_OF_WORK_WITHIN),
        }
    }

    /// Pi's extensions can hold a prompt back for seconds. So a key that has just been pressed in a Pi
    /// that had stopped working earns it more time.
    fn time_for_input(&self) -> Duration {
        let Some(detail) = &self.agent.detail else { return INPUT_LANDS_WITHIN };
        let Some(key_at) = detail.key_at else { return INPUT_IS_TOLD_WITHIN };
        let is_recent = self.began.wall.since(key_at) <= KEY_TOLD_WITHIN;
        let began_last_run = self.agent.item.as_ref().is_some_and(|item| key_at < item.since);
        if is_recent && !began_last_run && self.state != WaitState::Ask {
            SIGN_OF_WORK_WITHIN
        } else {
            INPUT_IS_TOLD_WITHIN
        }
    }

    fn times_out_at(&self) -> Option<Boot> {
        self.terms.timeout.map(|timeout| self.began.boot + timeout)
    }

    /// There is no time left to doubt what was last seen.
    fn outcome_at_timeout(&self) -> Outcome {
        match self.state {
            WaitState::Working => Outcome::TimedOut,
            WaitState::Idle if !self.terms.until.contains(&WaitState::Idle) => Outcome::TimedOut,
            state => Outcome::Reached(state),
        }
    }
}
