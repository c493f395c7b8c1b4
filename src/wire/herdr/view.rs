//! The one view by which Herdr filters and sorts the agents of its sidebar.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::text;
use crate::token::cell::{ORDER, State};

/// Herdr clears a view with this source by itself when the plugin is disabled or removed.
const SOURCE: &str = "plugin:herdr-gentle-shell";

/// No call reads the view. One that clears a source which never has any answers with the view in force.
const UNUSED_SOURCE: &str = "plugin:herdr-gentle-shell:ask";

/// Herdr shows a view's label above the list.
const ACTIVE_LABEL: &str = "active";
const NEED_LABEL: &str = "need";

/// Which agents Herdr's sidebar lists, and in what order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    #[default]
    All,
    /// Idle Pis are hidden, unless they need the user.
    Active,
    /// The order is that of `next`.
    Need,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ViewInForce {
    /// [`View::All`] stands for no view.
    Ours(View),
    /// Someone else's, by its source.
    Foreign(String),
}

#[derive(Deserialize)]
pub struct ViewRecord {
    active: bool,
    source: Option<String>,
    label: Option<String>,
}

impl From<ViewRecord> for ViewInForce {
    fn from(ViewRecord { active, source, label }: ViewRecord) -> ViewInForce {
        if active && source.as_deref() != Some(SOURCE) {
            return ViewInForce::Foreign(text::plain(source.as_deref().unwrap_or("another plugin"), 120));
        }
        ViewInForce::Ours(match label.as_deref() {
            Some(ACTIVE_LABEL) => View::Active,
            Some(NEED_LABEL) => View::Need,
            _ => View::All,
        })
    }
}

pub fn ask() -> (&'static str, Json) {
    ("agent.view.clear", json!({ "source": UNUSED_SOURCE }))
}

pub fn set(view: View) -> (&'static str, Json) {
    match view {
        View::All => ("agent.view.clear", json!({ "source": SOURCE })),
        View::Active => {
            // A token outlives its agent for a moment, so the kind is tested too.
            let idle_pi = json!({ "op": "all", "filters": [
                { "op": "eq", "field": "agent", "value": "pi" },
                { "op": "exists", "field": { "token": State::Idle.family().title } },
                { "op": "not", "filter": { "op": "exists", "field": { "token": ORDER } } },
            ] });
            let filter = json!({ "op": "not", "filter": idle_pi });
            ("agent.view.set", json!({ "source": SOURCE, "label": ACTIVE_LABEL, "filter": filter }))
        }
        View::Need => {
            // Herdr puts agents without the token last. Its own idea of urgency orders those.
            let sort = json!([{ "field": { "token": ORDER } }, { "field": "attention", "order": "desc" }]);
            ("agent.view.set", json!({ "source": SOURCE, "label": NEED_LABEL, "sort": sort }))
        }
    }
}
