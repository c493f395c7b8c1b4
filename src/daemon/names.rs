//! An agent's name: reading those that the user has given in Herdr, and writing one as its pane's `display_agent`.
//!
//! A pane's record has neither an agent's name nor its tab's. Each of those lists is read when an event says that it may
//! have changed, so a poll or a change of turn costs nothing here.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::daemon::action::{Actions, RequestId};
use crate::row::name::AgentNames;
use crate::stored::detail::Detail;
use crate::stored::timeline::GivenNames;
use crate::text::ShortText;
use crate::time::{Boot, Due, Paced};
use crate::wire::herdr::{GS_LABEL, HerdrResult, MAX_PANES, Pane, PaneId, Reply, Request, Tab};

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

/// Thirty agents that start together fire sixty events, and a list of agents is as dear as a frame.
const FLOOR: Duration = Duration::from_secs(1);

/// How old a list may get while no event could tell of a change, or after a failure to read it.
const RECHECK_AFTER: Duration = Duration::from_secs(30);

/// The schedule of one list. At most one request for it is in flight.
#[derive(Debug, Default)]
struct Listing {
    reads: Paced<RequestId>,
    /// `None` until the first request has ended.
    last: Option<LastRead>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LastRead {
    Answered,
    Failed,
}

impl Listing {
    fn poll(&mut self, now: Boot, request: Request, actions: &mut Actions) {
        if self.reads.is_due(now, FLOOR) {
            self.reads.begin(now, actions.send(request));
        }
    }

    fn request_if_old(&mut self, now: Boot) {
        if self.reads.last_began.is_some_and(|at| now.since(at) >= RECHECK_AFTER) {
            self.reads.wanted = Some(Due::Now);
        }
    }

    fn end(&mut self, outcome: &HerdrResult) {
        self.reads.in_flight = None;
        self.last = Some(if outcome.is_ok() { LastRead::Answered } else { LastRead::Failed });
    }
}

/// Only agents and tabs that have a name are kept, and nothing is asked until a Pi has a row.
#[derive(Debug, Default)]
pub struct Names {
    is_needed: bool,
    agents: BTreeMap<PaneId, ShortText>,
    tabs: Vec<Tab>,
    agent_list: Listing,
    tab_list: Listing,
}

impl Names {
    pub fn request_agents(&mut self) {
        self.agent_list.reads.wanted = Some(Due::Now);
    }

    pub fn request_tabs(&mut self) {
        self.tab_list.reads.wanted = Some(Due::Now);
    }

    /// Call for each frame that Herdr answers while there is no subscription.
    pub fn recheck(&mut self, now: Boot) {
        self.agent_list.request_if_old(now);
        self.tab_list.request_if_old(now);
    }

    /// Call for each frame that Herdr answers.
    pub fn retry_failed(&mut self, now: Boot) {
        for list in [&mut self.agent_list, &mut self.tab_list] {
            if list.last == Some(LastRead::Failed) {
                list.request_if_old(now);
            }
        }
    }

    pub fn note_need(&mut self) {
        if !self.is_needed {
            self.is_needed = true;
            self.request_agents();
            self.request_tabs();
        }
    }

    /// Until then a name would be a guess, and could replace a right one that the last daemon wrote.
    pub fn are_known(&self) -> bool {
        self.agent_list.last.is_some() && self.tab_list.last.is_some()
    }

    pub fn of(&self, pane: &Pane, detail: Option<&Detail>, earlier: &GivenNames) -> AgentNames {
        let tab = self.tabs.iter().find(|tab| Some(&tab.tab_id) == pane.tab_id.as_ref());
        AgentNames::of(pane, self.agents.get(&pane.pane_id).map(ShortText::as_str), detail, tab, earlier)
    }

    pub fn next(&self) -> Option<Due> {
        if !self.is_needed {
            return None;
        }
        [self.agent_list.reads.next(FLOOR), self.tab_list.reads.next(FLOOR)].into_iter().flatten().min()
    }

    pub fn poll(&mut self, now: Boot, actions: &mut Actions) {
        if self.is_needed {
            self.agent_list.poll(now, Request::ListAgents, actions);
            self.tab_list.poll(now, Request::ListTabs, actions);
        }
    }

    pub fn is_waiting_for(&self, id: RequestId) -> bool {
        self.agent_list.reads.in_flight == Some(id) || self.tab_list.reads.in_flight == Some(id)
    }

    /// Says whether the panes must be drawn again. A failure leaves the names as they were.
    pub fn handle_reply(&mut self, id: RequestId, outcome: HerdrResult) -> bool {
        let were_known = self.are_known();
        let is_of_agents = self.agent_list.reads.in_flight == Some(id);
        let list = if is_of_agents { &mut self.agent_list } else { &mut self.tab_list };
        list.end(&outcome);
        let changed = match outcome {
            Ok(Reply::Panes(agents)) => {
                let named = |pane: Pane| Some((pane.pane_id, ShortText::new(&pane.name?)?));
                replace(
                    &mut self.agents,
                    agents.readable.into_iter().filter_map(named).take(MAX_PANES).collect(),
                )
            }
            Ok(Reply::Tabs(tabs)) => {
                let labelled = tabs.into_iter().filter(|tab| tab.users_label().is_some());
                replace(&mut self.tabs, labelled.take(MAX_PANES).collect())
            }
            _ => false,
        };
        self.are_known() && (changed || !were_known)
    }
}

/// Says whether `new` differs from what was kept.
fn replace<T: PartialEq>(kept: &mut T, new: T) -> bool {
    let differs = *kept != new;
    *kept = new;
    differs
}
