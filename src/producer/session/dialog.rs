//! Who opened the dialog that is on screen: the user, or something that now waits for the user.
//!
//! A dialog that follows the user's key is the user's. One that opens by itself while the agent is
//! at work, or as a session starts, is a question. In doubt it is a question: a missed one stops an
//! agent, and a false one costs a glance.

use serde::{Deserialize, Serialize};

use crate::wire::fact::DialogTiming;

/// A command's dialog opens about 0.1 s after the key, and later on a busy machine.
const KEY_EXPLAINS_MS: u64 = 1000;

/// A tool's or a gate's dialog opens about 25 ms after the tool starts.
const STEP_EXPLAINS_MS: u64 = 150;

/// One dialog of a command leads to the next within this time, with no key if the first was a spinner.
const FOLLOWS_ON_MS: u64 = 250;

/// An extension can ask just before a run begins, or just after it has settled.
const AROUND_A_RUN_MS: u64 = 1000;

/// How much of the agent is at work as a dialog opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtWork {
    Nothing,
    /// A run, a delegate or a job, but no tool.
    NoTool,
    Tool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Opener {
    #[default]
    User,
    /// Both a key and a step of the agent came just before it. It counts as a question.
    Either,
    Agent,
}

/// Dialogs that overlap, taken as one. It is a question if any of them is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dialog {
    is_open: bool,
    /// Of the open dialog, or else of the last one.
    opener: Opener,
}

impl Dialog {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_question(&self) -> bool {
        self.is_open && self.opener != Opener::User
    }

    pub fn open(&mut self, timing: DialogTiming, at_work: AtWork) {
        if self.is_question() {
            return;
        }
        self.opener = self.opener_by(timing, at_work);
        self.is_open = true;
    }

    pub fn close(&mut self) {
        self.is_open = false;
    }

    /// An extension has said outright that the user is being asked.
    pub fn take_as_question(&mut self) {
        if self.is_open {
            self.opener = Opener::Agent;
        }
    }

    /// Nothing can be waiting for this dialog, as with an overlay that stays on screen.
    pub fn take_as_users(&mut self) {
        if self.is_open {
            self.opener = Opener::User;
        }
    }

    /// The run did not wait for the dialog, so a key that came before it is what opened it.
    pub fn settle_doubt(&mut self) {
        if self.opener == Opener::Either {
            self.take_as_users();
        }
    }

    fn opener_by(&self, timing: DialogTiming, at_work: AtWork) -> Opener {
        let is_around_a_run =
            is_within(timing.step_ms, AROUND_A_RUN_MS) || is_within(timing.prompt_ms, AROUND_A_RUN_MS);
        if at_work == AtWork::Nothing && !is_around_a_run && !self.comes_with_the_start(timing) {
            Opener::User
        } else if !self.user_explains(timing) {
            Opener::Agent
        } else if is_within(timing.step_ms, STEP_EXPLAINS_MS) && at_work != AtWork::Nothing {
            Opener::Either
        } else {
            Opener::User
        }
    }

    /// An extension need not hold Pi's start up to ask, so the start lasts until the first key or run.
    fn comes_with_the_start(&self, timing: DialogTiming) -> bool {
        let has_had_a_key = timing.key_ms.is_some() && !self.key_answered_a_question(timing);
        let is_unused = !has_had_a_key && timing.step_ms.is_none();
        (timing.starting || is_unused) && !timing.takes_no_keys
    }

    fn key_answered_a_question(&self, timing: DialogTiming) -> bool {
        self.opener != Opener::User && timing.key_ms.is_some_and(|key_ms| is_within(timing.closed_ms, key_ms))
    }

    /// The key that sent a prompt, or answered a question, has done its work and explains nothing more.
    fn user_explains(&self, timing: DialogTiming) -> bool {
        if self.opener == Opener::User && is_within(timing.closed_ms, FOLLOWS_ON_MS) {
            return true;
        }
        let Some(key_ms) = timing.key_ms else { return false };
        let sent_a_prompt = is_within(timing.prompt_ms, key_ms);
        key_ms <= KEY_EXPLAINS_MS && !sent_a_prompt && !self.key_answered_a_question(timing)
    }
}

fn is_within(age_ms: Option<u64>, limit_ms: u64) -> bool {
    age_ms.is_some_and(|age_ms| age_ms <= limit_ms)
}
