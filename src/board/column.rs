//! The board's columns, and what each says of an agent.

use crate::agent::{Agent, Need};
use crate::stored::detail::Work;
use crate::text::{ShortText, harmless};
use crate::time::{Wall, span_text};

/// One column of the table. A new one also goes in [`SHARES`] and in [`Column::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    State,
    Age,
    Server,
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

/// The width is handed out in this order, and each column grows to at most the figure beside it. A
/// column that is listed again grows further if there is room left.
pub const SHARES: &[(Column, usize)] = &[
    (Column::State, 8),
    (Column::Age, 5),
    (Column::Workspace, 9),
    (Column::Server, 8),
    (Column::Name, 12),
    (Column::State, 12),
    (Column::Workspace, 14),
    (Column::Name, 20),
    (Column::Detail, 12),
    (Column::Changes, 24),
    (Column::Agent, 10),
    (Column::Summary, 24),
    (Column::Branch, 16),
    (Column::Name, 48),
    (Column::Context, 4),
    (Column::Roles, 16),
    (Column::Workspace, 28),
    (Column::Server, 32),
    (Column::Cost, 8),
    (Column::Summary, 48),
    (Column::Pane, 12),
    (Column::Detail, 24),
    (Column::Name, 80),
    (Column::Branch, 40),
    (Column::State, 40),
    (Column::Roles, 80),
    (Column::Workspace, 64),
];

impl Column {
    /// From left to right.
    pub const ALL: [Column; 14] = [
        Self::State,
        Self::Age,
        Self::Server,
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
            Self::Server => "SERVER",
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

    /// The text in a list, where a delegate's name has a sign that points to the lead above it.
    pub fn listed_text(self, agent: &Agent, now: Wall, is_under_its_lead: bool) -> String {
        let text = self.text(agent, now);
        if is_under_its_lead && matches!(self, Self::Name | Self::Agent) {
            format!("└ {text}")
        } else {
            text
        }
    }

    /// The whole text of the cell, safe for a terminal and without colour. It is empty if unknown.
    pub fn text(self, agent: &Agent, now: Wall) -> String {
        let span_since =
            |start: Option<Wall>| start.map_or("-".to_owned(), |start| span_text(now.since(start)));
        match self {
            Self::State if agent.is_quiet() => "quiet".to_owned(),
            Self::State => harmless(&agent.label),
            Self::Age if agent.is_quiet() => span_since(agent.alive_at()),
            Self::Age => span_since(agent.since),
            Self::Server => agent.server.as_ref().map(ToString::to_string).unwrap_or_default(),
            Self::Workspace => harmless(&agent.workspace),
            Self::Name | Self::Agent => harmless(agent.shown_name()),
            Self::Detail if agent.snoozed_until().is_some() => "snoozed".to_owned(),
            Self::Detail if agent.need() == Some(Need::Failure) => cause_text(agent),
            Self::Detail if agent.is_working() => match &agent.work {
                Some(Work { retrying: Some(cause), .. }) => format!("retry {cause}"),
                Some(work) => or_empty(work.activity.as_ref()),
                None => String::new(),
            },
            Self::Detail => String::new(),
            Self::Branch => or_empty(agent.branch.as_ref()),
            Self::Roles => harmless(&agent.roles_text()),
            Self::Changes => agent.extras().segments().map(|(_, text)| text).collect::<Vec<_>>().join(" "),
            Self::Context => {
                agent.context_percent.map(|percent| format!("{percent:.0}%")).unwrap_or_default()
            }
            // A local model costs nothing, and a column of zeros would only take room.
            Self::Cost => match agent.cost {
                Some(dollars) if dollars > 0.0 => format!("${dollars:.2}"),
                _ => String::new(),
            },
            Self::Summary => or_empty(agent.summary.as_ref().or(agent.headline.as_ref())),
            Self::Pane => agent.pane_id.to_string(),
        }
    }

    /// The least room in which the column is worth showing in part. Half a name helps, but half a number
    /// misleads.
    pub fn least_when_cut(self) -> Option<usize> {
        match self {
            Self::State | Self::Server | Self::Workspace | Self::Name => Some(1),
            Self::Detail | Self::Branch | Self::Summary => Some(8),
            _ => None,
        }
    }

    /// The room that a live board gives to a column whose text changes with an agent's state, whatever it says now.
    pub fn steady_width(self) -> Option<usize> {
        match self {
            Self::Age => Some(3),
            Self::Context => Some(4),
            Self::Cost => Some(7),
            Self::Detail => Some(9),
            Self::Changes => Some(11),
            Self::State => Some(12),
            Self::Roles => Some(16),
            Self::Summary => Some(48),
            Self::Server | Self::Workspace | Self::Name | Self::Agent | Self::Branch | Self::Pane => None,
        }
    }

    /// Whether the filter looks in this column. What a working agent is doing is left out, or it would
    /// come and go with every tool call. So is the pane, which seldom shows.
    pub fn is_searched(self) -> bool {
        use Column::*;
        matches!(self, State | Server | Workspace | Name | Branch | Roles | Summary)
    }
}

pub fn or_empty(text: Option<&ShortText>) -> String {
    text.map(ShortText::as_str).unwrap_or_default().to_owned()
}

pub fn cause_text(agent: &Agent) -> String {
    agent.cause().map(|cause| cause.to_string()).unwrap_or_default()
}
