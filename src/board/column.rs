//! The board's columns, and what each says of an agent.

use crate::attention::agent::Agent;
use crate::attention::progress::span_text;
use crate::inbox::Need;
use crate::text::{ShortText, harmless};
use crate::time::Wall;

/// One column of the table. To be shown, a new one also needs a share of the width in `layout.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    State,
    Age,
    Workspace,
    /// Takes the place of `Agent` once any agent has a name, because it is then worth more room.
    Name,
    Agent,
    /// Why it failed, or else what it is doing.
    Detail,
    Branch,
    Roles,
    Changes,
    Context,
    Cost,
    Summary,
    Pane,
}

impl Column {
    /// From left to right.
    pub const ALL: [Column; 13] = [
        Self::State,
        Self::Age,
        Self::Workspace,
        Self::Name,
        Self::Agent,
        Self::Detail,
        Self::Branch,
        Self::Roles,
        Self::Changes,
        Self::Context,
        Self::Cost,
        Self::Summary,
        Self::Pane,
    ];

    pub fn heading(self) -> &'static str {
        match self {
            Self::State => "STATE",
            Self::Age => "FOR",
            Self::Workspace => "WORKSPACE",
            Self::Name | Self::Agent => "AGENT",
            Self::Detail => "DETAIL",
            Self::Branch => "BRANCH",
            Self::Roles => "ROLES",
            Self::Changes => "CHANGES",
            Self::Context => "CTX",
            Self::Cost => "COST",
            Self::Summary => "SUMMARY",
            Self::Pane => "PANE",
        }
    }

    /// The whole text of the cell, safe for a terminal and without colour. It is empty if unknown.
    pub fn text(self, agent: &Agent, now: Wall) -> String {
        let detail = agent.detail.as_ref();
        match self {
            Self::State if agent.is_quiet() => "quiet".to_owned(),
            Self::State => agent.label().to_owned(),
            Self::Age if agent.is_quiet() => agent.quiet_for(now).map(span_text).unwrap_or_default(),
            Self::Age => agent.age_text(now),
            Self::Workspace => harmless(&agent.workspace),
            Self::Name | Self::Agent => harmless(agent.shown_name()),
            Self::Detail if agent.need() == Some(Need::Failure) => cause_text(agent),
            Self::Detail if agent.is_working() => or_empty(agent.activity(now)),
            Self::Detail => String::new(),
            Self::Branch => or_empty(agent.branch.as_ref()),
            Self::Roles => agent.roles().join(","),
            Self::Changes => agent.extras().segments().map(|(_, text)| text).collect::<Vec<_>>().join(" "),
            Self::Context => match detail.and_then(|detail| detail.context_percent) {
                Some(percent) => format!("{percent:.0}%"),
                None => String::new(),
            },
            // A local model costs nothing, and a column of zeros would only take room.
            Self::Cost => match detail.and_then(|detail| detail.cost) {
                Some(dollars) if dollars > 0.0 => format!("${dollars:.2}"),
                _ => String::new(),
            },
            Self::Summary => or_empty(agent.summary().as_ref()),
            Self::Pane => agent.pane.pane_id.to_string(),
        }
    }

    /// The least room in which the column is worth showing in part. Half a name helps, but half a number
    /// misleads.
    pub fn least_when_cut(self) -> Option<usize> {
        match self {
            Self::State | Self::Workspace | Self::Name => Some(1),
            Self::Detail | Self::Branch | Self::Summary => Some(8),
            _ => None,
        }
    }

    /// The room that the column takes as soon as it has anything to say.
    pub fn reserved(self) -> usize {
        match self {
            // It changes with every tool call, and most tools' names fit in this.
            Self::Detail => 8,
            _ => self.heading().len(),
        }
    }

    /// Whether the filter looks in this column. What a working agent is doing is left out, or it would
    /// come and go with every tool call.
    pub fn is_searched(self) -> bool {
        use Column::*;
        matches!(self, State | Workspace | Name | Branch | Roles | Summary | Pane)
    }
}

pub fn or_empty(text: Option<&ShortText>) -> String {
    text.map(ShortText::as_str).unwrap_or_default().to_owned()
}

pub fn cause_text(agent: &Agent) -> String {
    agent.cause().map(|cause| cause.to_string()).unwrap_or_default()
}
