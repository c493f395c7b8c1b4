//! An agent's name on the sidebar, which is written as its pane's `display_agent`.

use std::time::Duration;

use crate::row::name::AgentNames;
use crate::text::ShortText;
use crate::time::Boot;
use crate::wire::herdr::{GS_LABEL, Pane, Request};

/// A row's lease has its pane drawn at least every ten minutes, so a renewal needs no timer of its own.
const TTL: Duration = Duration::from_secs(1200);
const RENEW_AFTER: Duration = Duration::from_secs(480);

/// What Herdr holds under our source. It does not say whose label a pane shows.
#[derive(Debug, Default)]
enum Held {
    /// The last daemon, or a request that went unanswered, may have left a name.
    #[default]
    Unknown,
    Nothing,
    Name {
        name: ShortText,
        renew_at: Boot,
    },
}

/// The name of one pane. A label that another plugin puts over it is left until the next renewal, so
/// that the two never take turns at each read.
#[derive(Debug, Default)]
pub struct NameLabel {
    held: Held,
    /// The requests of the last drawing may not have reached Herdr yet.
    is_unconfirmed: bool,
    /// The revision in the latest event about the pane, or else in its first read.
    heard: Option<u64>,
}

impl NameLabel {
    pub fn is_shown(&self) -> bool {
        matches!(self.held, Held::Name { .. })
    }

    pub fn handle_read(&mut self, pane: &Pane) {
        self.is_unconfirmed = false;
        self.heard.get_or_insert(pane.revision);
    }

    /// Says whether the agent may have been renamed. In Herdr 0.8.2 that is the one `pane.updated`
    /// which does not raise the revision.
    pub fn handle_update(&mut self, pane: &Pane) -> bool {
        let is_rename = self.heard == Some(pane.revision);
        self.heard = self.heard.max(Some(pane.revision));
        is_rename
    }

    pub fn handle_dropped_requests(&mut self) {
        if self.is_unconfirmed {
            self.held = Held::Unknown;
        }
    }

    /// A tab's label is written only where it hides nothing.
    pub fn choose(&self, pane: &Pane, names: &AgentNames) -> Option<ShortText> {
        let shown = pane.display_agent.as_deref().filter(|_| may_show_name(pane));
        let tab_label =
            names.tab_label.as_ref().filter(|label| shown.is_none_or(|shown| shown == label.as_str()));
        names.own().or(tab_label).cloned()
    }

    /// The requests that make `pane` show `wanted`.
    pub fn requests(&mut self, now: Boot, pane: &Pane, wanted: Option<ShortText>) -> Vec<Request> {
        let requests = match wanted {
            Some(name) => self.show(now, pane, name),
            None => self.hide(pane),
        };
        self.is_unconfirmed |= !requests.is_empty();
        requests
    }

    fn show(&mut self, now: Boot, pane: &Pane, wanted: ShortText) -> Vec<Request> {
        let shows_gs = pane.display_agent.as_deref() == Some(GS_LABEL) && wanted.as_str() != GS_LABEL;
        let is_lost = pane.display_agent.is_none() || shows_gs;
        if !is_lost
            && matches!(&self.held, Held::Name { name, renew_at } if *name == wanted && now < *renew_at)
        {
            return Vec::new();
        }
        let mut requests =
            vec![Request::ShowName { pane: pane.pane_id.clone(), name: wanted.clone(), ttl: TTL }];
        if shows_gs {
            // Left beneath the name, it would be uncovered when both are meant to go.
            requests.push(Request::HideGs(pane.pane_id.clone()));
        }
        self.held = Held::Name { name: wanted, renew_at: now + RENEW_AFTER };
        requests
    }

    fn hide(&mut self, pane: &Pane) -> Vec<Request> {
        let must_clear = match self.held {
            Held::Name { .. } => true,
            Held::Unknown => may_show_name(pane),
            Held::Nothing => false,
        };
        if !must_clear {
            return Vec::new();
        }
        self.held = Held::Nothing;
        vec![Request::HideName(pane.pane_id.clone())]
    }
}

/// Whether the pane's label could be a name that we wrote. Herdr shows ours only on a Pi.
pub fn may_show_name(pane: &Pane) -> bool {
    pane.is_pi() && pane.display_agent.as_deref().is_some_and(|label| label != GS_LABEL)
}
