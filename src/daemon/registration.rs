//! Finding out whether the plugin is still installed and enabled. Herdr sends no event for that.

use std::time::Duration;

use crate::daemon::action::{Action, Actions, RequestId};
use crate::time::{Boot, Due};
use crate::wire::herdr::{HerdrResult, PLUGIN_ID, Reply, Request};

/// A change of the registry's file is the usual reason to ask. This is for a Herdr that keeps it elsewhere.
const ASK_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PluginStatus {
    Enabled,
    /// The plugin was enabled earlier in this daemon's life, and is now disabled or uninstalled.
    Removed,
    /// The daemon was started by hand.
    NeverSeen,
}

/// Asks Herdr for its plugins, with at most one request in flight.
#[derive(Debug, Default)]
pub struct Registration {
    ask_at: Due,
    in_flight: Option<RequestId>,
    was_enabled: bool,
}

impl Registration {
    pub fn ask_soon(&mut self) {
        self.ask_at = Due::Now;
    }

    /// Call as a frame begins, so the question needs no wake-up of its own.
    pub fn poll(&mut self, now: Boot, actions: &mut Actions) {
        if self.ask_at.has_come(now) && self.in_flight.is_none() {
            self.ask_at = Due::At(now + ASK_EVERY);
            self.in_flight = Some(actions.send(Request::ListPlugins));
        }
    }

    pub fn is_waiting_for(&self, id: RequestId) -> bool {
        self.in_flight == Some(id)
    }

    /// `None` if Herdr did not say.
    pub fn handle_reply(&mut self, outcome: HerdrResult, actions: &mut Actions) -> Option<PluginStatus> {
        self.in_flight = None;
        let Ok(Reply::Plugins(plugins)) = outcome else {
            self.ask_soon();
            return None;
        };
        let ours = plugins.into_iter().find(|plugin| plugin.plugin_id == PLUGIN_ID && plugin.enabled);
        let status = match ours {
            Some(_) => PluginStatus::Enabled,
            None if self.was_enabled => PluginStatus::Removed,
            None => PluginStatus::NeverSeen,
        };
        self.was_enabled |= status == PluginStatus::Enabled;
        actions.push(Action::Registered(ours.map(|plugin| plugin.plugin_root)));
        actions.push(Action::Maintain);
        Some(status)
    }
}
