//! One agent as the commands show it, and whether it needs the user.

use std::time::Duration;

use crate::inbox::{Need, Pending, Rank, Standing};
use crate::row::{Extras, shown_behind};
use crate::stored::detail::Detail;
use crate::stored::ledger::Interruption;
use crate::stored::preferences::Words;
use crate::stored::record::RunId;
use crate::stored::timeline::AgentState;
use crate::style::Hue;
use crate::text::ShortText;
use crate::time::Wall;
use crate::token::Role;
use crate::token::cell::{self};
use crate::wire::cause::Cause;
use crate::wire::herdr::Pane;

/// One pane, joined with what is stored about it. Its text is as Herdr gave it, and not yet safe for a
/// terminal.
#[derive(Clone, Debug)]
pub struct Agent {
    pub pane: Pane,
    pub standing: Standing,
    /// The workspace's label, or else the name of the pane's project.
    pub workspace: String,
    /// What the ledger says of the pane.
    pub interruption: Option<Interruption>,
    /// What tells it from the other agents of its workspace, if anything does.
    pub name: Option<ShortText>,
    /// Every name that it has. Each is a target.
    pub aliases: Vec<ShortText>,
    /// The label of its tab, whoever set that.
    pub tab: Option<ShortText>,
    /// Its folder, with `~` for the user's home.
    pub folder: String,
    pub branch: Option<ShortText>,
    pub words: Words,
    pub detail: Option<Detail>,
}

impl Agent {
    pub fn need(&self) -> Option<Need> {
        self.standing.need()
    }

    pub fn is_working(&self) -> bool {
        matches!(self.standing.rank, Rank::Quiet | Rank::Working)
    }

    pub fn is_quiet(&self) -> bool {
        self.standing.rank == Rank::Quiet
    }

    pub fn is_interrupted(&self) -> bool {
        self.standing.state == Some(AgentState::Interrupted)
    }

    /// Its latest run, open or ended.
    pub fn run(&self) -> Option<RunId> {
        self.standing.latest()?.run
    }

    /// Why its last run failed.
    pub fn cause(&self) -> Option<Cause> {
        match self.standing.item?.pending {
            Pending::Failure(cause) => cause,
            Pending::Interruption | Pending::Finish => None,
        }
    }

    /// Such as `login (w2:p1)`.
    pub fn described(&self) -> String {
        format!(
            "{} ({})",
            self.name.as_ref().map_or(self.workspace.as_str(), ShortText::as_str),
            self.pane.pane_id
        )
    }

    /// The state as scripts read it.
    pub fn state_key(&self) -> Option<&'static str> {
        self.standing.state.map(|state| match state {
            AgentState::In(state) => state.key(),
            AgentState::Interrupted => "interrupted",
        })
    }

    /// The state as people read it.
    pub fn label(&self) -> &str {
        match (self.standing.state, &self.standing.assessment.row) {
            (Some(AgentState::In(state)), Some(row)) if row.state == state => &row.label,
            (Some(AgentState::In(state)), _) => self.words.of(state),
            (Some(AgentState::Interrupted), _) => "interrupted",
            (None, _) => "",
        }
    }

    pub fn hue(&self) -> Hue {
        self.standing.state.map_or(Hue::Grey, AgentState::hue)
    }

    /// Its name, or else its kind as Herdr shows it, such as `pi`.
    pub fn shown_name(&self) -> &str {
        let name = self.name.as_ref().map(ShortText::as_str);
        name.or(self.pane.display_agent.as_deref()).or(self.pane.agent.as_deref()).unwrap_or_default()
    }

    pub fn roles(&self) -> Vec<&str> {
        self.standing.assessment.fresh.roles.iter().map(Role::as_str).collect()
    }

    pub fn extras(&self) -> Extras {
        Extras {
            changes: self.standing.assessment.fresh.changes,
            behind: shown_behind(&self.pane.tokens),
            age: None,
        }
    }

    /// How long the agent has been in its state.
    pub fn age(&self, now: Wall) -> Option<Duration> {
        self.standing.since.map(|since| now.since(since))
    }

    pub fn age_text(&self, now: Wall) -> String {
        match self.age(now) {
            Some(age) => cell::age(age).unwrap_or_else(|| "<1m".to_owned()),
            None => "-".to_owned(),
        }
    }
}
