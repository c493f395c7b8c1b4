//! Whether a Pi that Herdr was asked to start is up. Herdr says nothing of one that exits before it
//! is detected, so the pane's processes have to tell.

use std::fmt;
use std::time::Duration;

use crate::stored::record::Latest;
use crate::time::Boot;
use crate::token::ProducerToken;
use crate::wire::herdr::{HerdrError, NativeStatus, Pane, Processes};
use crate::wire::pi;

/// A new pane's shell is busy with its start-up files for a moment.
pub const SHELL_WITHIN: Duration = Duration::from_secs(10);

/// This includes the time that the user takes over a question of Pi's.
pub const READY_WITHIN: Duration = Duration::from_secs(120);

/// A launcher may run one `pi` and then another, with a short gap between them.
const GONE_AFTER: Duration = Duration::from_secs(1);

/// Herdr calls a Pi ready after three seconds, when it may still be on its way to the trust prompt.
/// Only a bound session proves that it is past that; a Pi that nothing reports gets this much longer.
const UNBOUND_READY_AFTER: Duration = Duration::from_secs(10);

/// Herdr says whether a Pi is ready only if it has started that Pi itself. This is how long it waits.
const TYPED_READY_AFTER: Duration = Duration::from_secs(3);

/// Where a Pi stands that was asked to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Startup {
    Ready,
    /// The Enter of a prompt would answer that question, so this Pi must not be called ready.
    Asks(Question),
    Exited,
}

/// What a Pi can ask before it is ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Trust,
    OfAnExtension,
}

/// Why Pi did not start.
#[derive(Debug, PartialEq, Eq)]
pub enum StartupError {
    ShellStayedBusy,
    HomeCannotBeTyped,
    Herdr(HerdrError),
    Exited,
    StillAsks(Question),
    TimedOut,
}

impl fmt::Display for StartupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ShellStayedBusy => "its shell stayed busy",
            Self::HomeCannotBeTyped => "the path of its Pi home holds a control character",
            Self::Herdr(cause) => return cause.fmt(f),
            Self::Exited => "look at that pane to see why",
            Self::StillAsks(Question::Trust) => {
                "it still waits for an answer to whether the folder is trusted"
            }
            Self::StillAsks(Question::OfAnExtension) => {
                "it still waits for an answer to an extension's question"
            }
            Self::TimedOut => "it was not ready after two minutes",
        })
    }
}

/// Follows a starting Pi through repeated looks at its pane. A Pi that is seen to ask something is
/// never called ready until that is answered.
#[derive(Debug, Default)]
pub struct StartupWatch {
    is_typed: bool,
    /// Since when Herdr has seen a Pi in the pane.
    detected_since: Option<Boot>,
    pi_has_run: bool,
    last_question: Option<Question>,
    /// Since when Herdr has called it ready although no session is bound.
    unbound_ready_since: Option<Boot>,
    shell_at_prompt_since: Option<Boot>,
}

impl StartupWatch {
    /// For a Pi whose command was typed at the pane's shell, and which Herdr did not start.
    pub fn typed() -> StartupWatch {
        StartupWatch { is_typed: true, ..StartupWatch::default() }
    }

    /// Returns `None` while it is too early to tell. `record` must have been read after `agent`.
    pub fn observe(
        &mut self,
        now: Boot,
        agent: &Pane,
        record: Option<&Latest>,
        processes: &Processes,
        screen: &str,
    ) -> Option<Startup> {
        if let Some(question) = question_of(agent, record, screen)
            && !processes.is_at_prompt()
        {
            self.pi_has_run = true;
            self.last_question = Some(question);
            self.unbound_ready_since = None;
            return Some(Startup::Asks(question));
        }
        let is_bound = agent.session().is_some();
        // Only an idle agent becomes `interactive_ready`, so one that is in use already counts too.
        let is_in_use = matches!(agent.agent_status, NativeStatus::Working | NativeStatus::Blocked);
        let seems_ready = if self.is_typed { self.has_settled(now, agent) } else { agent.interactive_ready };
        if is_bound && (seems_ready || is_in_use) {
            return Some(Startup::Ready);
        }
        if seems_ready {
            let ready_since = *self.unbound_ready_since.get_or_insert(now);
            if now.since(ready_since) >= UNBOUND_READY_AFTER {
                return Some(Startup::Ready);
            }
        }
        self.observe_processes(now, processes)
    }

    pub fn last_question(&self) -> Option<Question> {
        self.last_question
    }

    /// The reason to give when [`READY_WITHIN`] has passed.
    pub fn timeout_error(&self) -> StartupError {
        self.last_question.map_or(StartupError::TimedOut, StartupError::StillAsks)
    }

    fn has_settled(&mut self, now: Boot, agent: &Pane) -> bool {
        if !agent.is_pi() {
            self.detected_since = None;
            self.unbound_ready_since = None;
            return false;
        }
        now.since(*self.detected_since.get_or_insert(now)) >= TYPED_READY_AFTER
    }

    /// Pi has exited if the shell stays at its prompt.
    fn observe_processes(&mut self, now: Boot, processes: &Processes) -> Option<Startup> {
        self.pi_has_run |= processes.foreground_processes.iter().any(|process| process.name == "pi");
        if !processes.is_at_prompt() {
            self.shell_at_prompt_since = None;
            return None;
        }
        let at_prompt_since = *self.shell_at_prompt_since.get_or_insert(now);
        let allowed = if self.pi_has_run { GONE_AFTER } else { SHELL_WITHIN };
        (now.since(at_prompt_since) >= allowed).then_some(Startup::Exited)
    }
}

/// The question of a run is left out, since a Pi that runs has started.
fn question_of(agent: &Pane, record: Option<&Latest>, screen: &str) -> Option<Question> {
    let is_blocked = agent.agent_status == NativeStatus::Blocked;
    if agent.session().is_none() {
        return (is_blocked || pi::shows_trust_prompt(screen)).then_some(Question::Trust);
    }
    let holds = |token: ProducerToken| agent.tokens.get(token.name()).is_some();
    let herdr_shows_one = (is_blocked || holds(ProducerToken::Ask)) && !holds(ProducerToken::Principal);
    // The session can reach Herdr before the token and the state, but the record is written before all three.
    let is_recorded = record.is_some_and(|it| it.question.is_some() && it.running_since.is_none());
    (herdr_shows_one || is_recorded).then_some(Question::OfAnExtension)
}
