//! Who stopped a run, or ended Pi. Only the user ends work silently.
//!
//! Pi tells of a hang-up and of an extension's abort just as it does of Esc and `/quit`, so the keyboard
//! decides, unless it was our own `abort` or `close`. In doubt it was not the user: a lost failure stops an agent, and a false one costs a glance.

use serde::{Deserialize, Serialize};

use crate::wire::fact::{DialogTiming, SessionReason};

/// Esc aborts at once, and a command or the answer to a dialog within milliseconds.
const KEY_EXPLAINS_ABORT_MS: u64 = 500;
/// Before our turn comes, Pi drains its terminal and waits for other extensions to shut down.
const KEY_EXPLAINS_QUIT_MS: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stopper {
    User,
    Other,
}

/// What speaks against the user. A replacement starts afresh, since a signal may have been ours alone.
#[derive(Clone, Debug, Default)]
pub struct Stops {
    /// We share Pi's process group, and so a hang-up reaches us too.
    is_signalled: bool,
    is_quit_unexplained: bool,
    is_abort_requested: bool,
    is_quit_requested: bool,
}

impl Stops {
    pub fn handle_signal(&mut self) {
        self.is_signalled = true;
    }

    pub fn handle_request(&mut self, is_running: bool, quits: bool) {
        self.is_abort_requested = is_running;
        self.is_quit_requested |= quits;
    }

    pub fn handle_run_ended(&mut self) {
        self.is_abort_requested = false;
    }

    pub fn is_signalled(&self) -> bool {
        self.is_signalled
    }

    pub fn of_abort(&self, timing: DialogTiming) -> Stopper {
        let dialogs_answer = timing.key_ms.filter(|key_ms| timing.closed_ms.is_some_and(|ms| ms <= *key_ms));
        let explains = |key_ms| key_explains(key_ms, timing, KEY_EXPLAINS_ABORT_MS);
        let has_a_key = explains(timing.stop_key_ms) || explains(dialogs_answer);
        if self.is_abort_requested || (has_a_key && !self.is_signalled) {
            Stopper::User
        } else {
            Stopper::Other
        }
    }

    pub fn handle_quit(&mut self, timing: DialogTiming, left_terminal: bool) {
        self.is_quit_unexplained =
            !left_terminal || !key_explains(timing.key_ms, timing, KEY_EXPLAINS_QUIT_MS);
    }

    /// Only a command can switch the session.
    pub fn of_shutdown(&self, reason: Option<SessionReason>) -> Stopper {
        let is_unexplained = (self.is_signalled || self.is_quit_unexplained) && !self.is_quit_requested;
        if reason == Some(SessionReason::Quit) && is_unexplained { Stopper::Other } else { Stopper::User }
    }
}

/// The key that sent a prompt has done its work, and explains nothing more.
fn key_explains(key_ms: Option<u64>, timing: DialogTiming, limit_ms: u64) -> bool {
    key_ms.is_some_and(|key_ms| {
        key_ms <= limit_ms && timing.prompt_ms.is_none_or(|prompt_ms| prompt_ms > key_ms)
    })
}
