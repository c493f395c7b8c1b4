//! The name that tells an agent from the others in its workspace.

use crate::stored::detail::Detail;
use crate::stored::timeline::GivenNames;
use crate::text::ShortText;
use crate::wire::herdr::{GS_LABEL, Pane, Tab};

/// All that an agent is called.
#[derive(Debug, Default)]
pub struct AgentNames {
    pub given: GivenNames,
    pane_label: Option<ShortText>,
    /// What the sidebar shows. Herdr does not say whether we wrote it or another tool did.
    displayed: Option<ShortText>,
    pub tab_label: Option<ShortText>,
}

impl AgentNames {
    /// `earlier` is what was given when the pane was last looked at.
    pub fn of(
        pane: &Pane,
        herdrs: Option<&str>,
        detail: Option<&Detail>,
        tab: Option<&Tab>,
        earlier: &GivenNames,
    ) -> AgentNames {
        AgentNames {
            given: earlier
                .followed_by(herdrs.and_then(ShortText::new), detail.map(|detail| detail.name.clone())),
            pane_label: pane.label.as_deref().and_then(ShortText::new),
            displayed: pane
                .display_agent
                .as_deref()
                .filter(|label| *label != GS_LABEL)
                .and_then(ShortText::new),
            tab_label: tab.and_then(Tab::users_label),
        }
    }

    /// A name that the user has given to this very agent. It alone may cover another tool's.
    pub fn own(&self) -> Option<&ShortText> {
        self.given.latest_first().next().or(self.pane_label.as_ref())
    }

    /// The first is the one that is shown.
    pub fn all(&self) -> impl Iterator<Item = &ShortText> {
        self.given.latest_first().chain(&self.pane_label).chain(&self.displayed).chain(&self.tab_label)
    }
}
