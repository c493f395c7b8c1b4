//! Keeps Herdr's own state and session binding right. Herdr answers `ok` to reports that it
//! ignores, so every change is read back, and repaired if it did not take.

use std::time::Duration;

use crate::producer::publish::retry::RetryTimer;
use crate::producer::session::Session;
use crate::stored::preferences::Failures;
use crate::time::{Boot, Now, earliest, take_due};
use crate::token::{Role, TokensToWrite};
use crate::wire::herdr::{
    HerdrError, HerdrResult, NativeState, NativeStatus, Pane, PaneId, Reply, Request, Sequence, SessionRef,
    StartSource,
};
use crate::wire::launch::RestoreCommand;

/// A state that overtook its announcement freezes the pane; only two announcements in a row thaw it.
const ANNOUNCEMENTS_TO_REPAIR: u8 = 2;

/// Long enough for Herdr's stock extension, if it is loaded too, to have had its say.
const SECOND_LOOK_AFTER: Duration = Duration::from_secs(1);

/// A report that went unanswered can still land, and after a session change Herdr takes it even on
/// top of a newer one. No beat would find that on an idle pane.
const STRAGGLERS_LAND_WITHIN: Duration = Duration::from_secs(10);

/// A beat reads the pane only if it has not been read for this long. That is every third beat, so a binding
/// that was lost unseen is back within a minute.
const READ_BACK_HOLDS: Duration = Duration::from_secs(40);

/// A native change makes Herdr run every plugin's hooks, which would stand in the way of the word.
const TOKENS_HEAD_START: Duration = Duration::from_millis(25);

/// What Herdr's own state should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Native {
    state: NativeState,
    message: Option<String>,
}

impl Native {
    /// Only a question reports `blocked`, which makes Herdr ring. A failed run is `idle`, which ends Herdr's own
    /// waits but which it announces as a finish. If the user wants that quiet, it stays `working` until dismissed. `None` until
    /// Pi has said if it is busy.
    pub fn of(
        session: &Session,
        status: &TokensToWrite,
        failures: Failures,
        is_dismissed: bool,
    ) -> Option<Native> {
        let hides_failure = status.error.is_some() && failures == Failures::Quiet;
        if let Some(question) = &status.ask {
            Some(Native { state: NativeState::Blocked, message: Some(format!("ask:{}", question.as_str())) })
        } else if session.work_is_open() || status.review.is_some() || (hides_failure && !is_dismissed) {
            let word = status.roles.first().map_or("gentle", Role::as_str);
            Some(Native { state: NativeState::Working, message: Some(word.to_owned()) })
        } else if hides_failure {
            Some(Native { state: NativeState::Unknown, message: None })
        } else if session.is_known() {
            Some(Native { state: NativeState::Idle, message: None })
        } else {
            None
        }
    }
}

#[derive(Debug)]
enum Step {
    Announce,
    State(Native),
    ReadBack,
    Restore,
}

/// Reports the session and its state, with at most one request in flight.
#[derive(Debug, Default)]
pub struct NativePublisher {
    pub seq: Sequence,
    /// The command goes in a report of its own once the binding is confirmed, so that a refusal costs no state.
    pub restore_command: Option<RestoreCommand>,
    restore_due: bool,
    wanted: Option<Native>,
    sent: Option<Native>,
    announcements_due: u8,
    /// For the first announcement. Every later one is a `resume`, which always binds.
    first_source: Option<StartSource>,
    read_back_due: bool,
    read_at: Option<Boot>,
    second_look_at: Option<Boot>,
    straggler_look_at: Option<Boot>,
    not_before: Option<Boot>,
    /// Binding fires no event, so the daemon has to be told once it is confirmed.
    confirmed: bool,
    in_flight: Option<Step>,
    retry: RetryTimer,
    pub repairs: Repairs,
}

impl NativePublisher {
    pub fn bind(&mut self, source: StartSource) {
        self.first_source = Some(source);
        self.restore_command = None;
        self.announcements_due = 1;
        self.forget_what_was_sent();
        self.retry.reset();
    }

    pub fn want(&mut self, now: Boot, wanted: Option<Native>) {
        let is_idle =
            |native: &Option<Native>| native.as_ref().is_some_and(|it| it.state == NativeState::Idle);
        if is_idle(&self.wanted) && !is_idle(&wanted) {
            // An idle pane is not watched, so its binding may have gone meanwhile.
            self.announcements_due = self.announcements_due.max(1);
        }
        if wanted != self.wanted {
            // Leaving `blocked` cannot wait: by itself it reads `ask`.
            let can_wait = self.wanted.as_ref().is_some_and(|it| it.state != NativeState::Blocked);
            if can_wait {
                self.not_before.get_or_insert(now + TOKENS_HEAD_START);
            } else {
                self.not_before = None;
            }
            self.wanted = wanted;
            self.repairs.handle_new_state();
            self.retry.reset();
        }
        self.second_look_at = Some(now + SECOND_LOOK_AFTER);
    }

    pub fn expect_stragglers(&mut self, now: Boot) {
        self.straggler_look_at = Some(now + STRAGGLERS_LAND_WITHIN);
    }

    pub fn beat(&mut self, now: Boot) {
        self.read_back_due |=
            !self.confirmed || self.read_at.is_none_or(|at| now.since(at) >= READ_BACK_HOLDS);
        self.retry.nudge();
    }

    pub fn read_again(&mut self) {
        self.read_back_due = true;
    }

    /// Herdr may have lost the state or the binding.
    pub fn send_again(&mut self, now: Boot) {
        self.read_back_due = true;
        self.confirmed = false;
        self.second_look_at = Some(now + SECOND_LOOK_AFTER);
        self.retry.reset();
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest([self.retry.deadline(), self.second_look_at, self.straggler_look_at, self.not_before])
    }

    pub fn poll(&mut self, now: Now, pane: &PaneId, session: &SessionRef) -> Option<Request> {
        self.read_back_due |= take_due(&mut self.second_look_at, now.boot);
        self.read_back_due |= take_due(&mut self.straggler_look_at, now.boot);
        take_due(&mut self.not_before, now.boot);
        // After a session change Herdr accepts reports out of order, so only one is ever in flight.
        if !self.retry.is_ready(now.boot) || self.in_flight.is_some() || self.not_before.is_some() {
            return None;
        }
        let (pane, session) = (pane.clone(), session.clone());
        let (step, request) = if self.announcements_due > 0 {
            let source = self.first_source.take().unwrap_or(StartSource::Resume);
            (Step::Announce, Request::Announce { pane, session, source, seq: self.seq.next_native(now.wall) })
        } else if let Some(native) = self.wanted.clone()
            && self.wanted != self.sent
        {
            let Native { state, message } = native.clone();
            let seq = self.seq.next_native(now.wall);
            (Step::State(native), Request::State { pane, session, state, message, seq })
        } else if self.read_back_due {
            self.read_back_due = false;
            self.read_at = Some(now.boot);
            (Step::ReadBack, Request::GetPane(pane))
        } else if self.restore_due
            && self.confirmed
            && let Some(command) = self.restore_command.clone()
        {
            self.restore_due = false;
            (
                Step::Restore,
                Request::RestoreWith { pane, session, command, seq: self.seq.next_native(now.wall) },
            )
        } else {
            return None;
        };
        self.in_flight = Some(step);
        Some(request)
    }

    /// Says whether the daemon should look at the pane.
    pub fn handle_reply(&mut self, now: Boot, session: &SessionRef, outcome: &HerdrResult) -> bool {
        match (self.in_flight.take(), outcome) {
            (Some(Step::ReadBack), Ok(Reply::Pane(pane))) => return self.compare(now, session, pane),
            (Some(Step::Announce), Ok(_)) => {
                self.announcements_due = self.announcements_due.saturating_sub(1)
            }
            (Some(Step::State(native)), Ok(_)) => {
                self.read_back_due = true;
                // Native `blocked` alone reads `ask`, so the row cannot move on before this lands.
                let was_blocked =
                    self.sent.as_ref().is_some_and(|before| before.state == NativeState::Blocked);
                self.sent = Some(native);
                return was_blocked;
            }
            (Some(Step::Restore), Ok(_) | Err(HerdrError::Refused { .. })) => {}
            (step, _) => {
                self.restore_due |= matches!(step, Some(Step::Restore));
                if !matches!(step, Some(Step::ReadBack)) {
                    self.expect_stragglers(now);
                }
                if matches!(step, Some(Step::State(_))) {
                    self.forget_what_was_sent();
                }
                self.read_back_due = true;
                self.retry.failed(now);
            }
        }
        false
    }

    fn compare(&mut self, now: Boot, session: &SessionRef, pane: &Pane) -> bool {
        let state_took = self.sent.as_ref().is_none_or(|sent| {
            matches!(
                (sent.state, pane.agent_status),
                (NativeState::Idle, NativeStatus::Idle | NativeStatus::Done)
                    | (NativeState::Working, NativeStatus::Working)
                    | (NativeState::Blocked, NativeStatus::Blocked)
                    | (NativeState::Unknown, NativeStatus::Unknown)
            )
        });
        let is_bound = pane.is_pi() && pane.session() == Some(session.value());
        if is_bound && state_took {
            self.repairs.handle_agreement();
        }
        let must_repair = !is_bound || (!state_took && self.repairs.handle_overruled(now));
        if !must_repair {
            self.retry.reset();
            let is_first_confirmation = !self.confirmed;
            self.confirmed = true;
            self.restore_due |= is_first_confirmation;
            return is_first_confirmation;
        }
        self.announcements_due = ANNOUNCEMENTS_TO_REPAIR;
        self.forget_what_was_sent();
        self.read_back_due = true;
        self.retry.failed(now);
        // The row needs only the binding, so it need not wait for the state.
        is_bound
    }

    fn forget_what_was_sent(&mut self) {
        self.sent = None;
        self.confirmed = false;
    }
}

/// With the waits between them, this is about a minute of trying.
const MAX_IN_VAIN: u32 = 12;

/// Two sources agree now and then by chance, so one agreement does not show that the overruling is over.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(600);

/// Counts the repairs of a state that did not take although its session was bound. A later Herdr may
/// let Pi's own terminal status (OSC 7501) outrank every report, and no repair helps against that.
/// Neither a beat nor a change of state starts the count again.
#[derive(Debug, Default)]
pub struct Repairs {
    in_vain: u32,
    /// The state that is wanted now has been sent again.
    is_trying: bool,
    last_overruled: Option<Boot>,
    has_told: bool,
}

impl Repairs {
    /// Says whether to repair.
    pub fn handle_overruled(&mut self, now: Boot) -> bool {
        if self.last_overruled.is_some_and(|last| now.since(last) >= FORGOTTEN_AFTER) {
            self.in_vain = 0;
        }
        self.last_overruled = Some(now);
        self.in_vain = self.in_vain.saturating_add(1);
        self.is_trying = self.in_vain <= MAX_IN_VAIN;
        self.is_trying
    }

    pub fn handle_agreement(&mut self) {
        if self.is_trying {
            self.in_vain = 0;
            self.is_trying = false;
        }
    }

    pub fn handle_new_state(&mut self) {
        self.is_trying = false;
    }

    /// The line for the log, once in a producer's life.
    pub fn take_complaint(&mut self) -> Option<&'static str> {
        if self.has_told || self.in_vain <= MAX_IN_VAIN {
            return None;
        }
        self.has_told = true;
        Some(
            "Herdr keeps its own idea of this Pi's state, so its dot, sounds and waits may differ from the row",
        )
    }
}
