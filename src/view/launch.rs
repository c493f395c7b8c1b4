//! Whether a Pi that Herdr was asked to start is up. Herdr says nothing of one that exits before it
//! is detected, so the pane's processes have to tell.

use std::time::Duration;

use crate::time::Boot;
use crate::wire::herdr::{NativeStatus, Pane, Processes};

/// A new pane's shell is busy with its start-up files for a moment.
pub const SHELL_WITHIN: Duration = Duration::from_secs(10);

/// A launcher may run one `pi` and then another.
const GONE_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Ready,
    Exited,
}

#[derive(Debug, Default)]
pub struct Launch {
    has_run: bool,
    at_prompt_since: Option<Boot>,
}

impl Launch {
    pub fn look(&mut self, now: Boot, agent: &Pane, processes: &Processes) -> Option<Start> {
        // Herdr takes no prompt for it before `interactive_ready`, which only an idle agent gets.
        let is_in_use = matches!(agent.agent_status, NativeStatus::Working | NativeStatus::Blocked);
        if agent.interactive_ready || (is_in_use && agent.session().is_some()) {
            return Some(Start::Ready);
        }
        self.has_run |= processes.foreground_processes.iter().any(|process| process.name == "pi");
        self.at_prompt_since = processes.is_at_prompt().then(|| self.at_prompt_since.unwrap_or(now));
        let patience = if self.has_run { GONE_AFTER } else { SHELL_WITHIN };
        self.at_prompt_since.filter(|since| now.since(*since) >= patience).map(|_| Start::Exited)
    }
}
