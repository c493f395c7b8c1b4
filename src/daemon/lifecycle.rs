//! When the daemon pauses, when it leaves, and when a newer build takes over.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::daemon::action::{Action, Actions, ExitReason, RequestId};
use crate::daemon::behind_upstream::BehindUpstream;
use crate::daemon::config::Config;
use crate::daemon::frames::Frames;
use crate::daemon::pane_table::PaneTable;
use crate::time::{Boot, Due};
use crate::wire::herdr::{HerdrResult, PLUGIN_ID, Reply, Request};

/// How long a daemon that has been told to stop may spend on taking its `gs` labels off.
const STOP_WITHIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Running,
    /// The plugin is gone, but a supervisor keeps the daemon. The rows stay off until the plugin is back.
    Paused,
    /// The plugin is gone. The daemon takes the rows off and then leaves.
    ClearingRows,
    /// The daemon takes the `gs` labels off and then leaves. The rows stay for the next daemon, or
    /// until they expire.
    Stopping {
        by: Boot,
    },
}

/// The phase of the daemon's life. A daemon that has begun to leave never goes back to running.
#[derive(Debug)]
pub struct Lifecycle {
    phase: Phase,
    linger: Option<Duration>,
    once: bool,
}

impl Lifecycle {
    pub fn new(config: &Config) -> Lifecycle {
        Lifecycle { phase: Phase::Running, linger: config.linger, once: config.once }
    }

    pub fn is_running(&self) -> bool {
        self.phase == Phase::Running
    }

    pub fn is_stopping(&self) -> bool {
        self.stop_by().is_some()
    }

    pub fn shows_rows(&self) -> bool {
        self.is_running() || self.is_stopping()
    }

    pub fn stop_by(&self) -> Option<Boot> {
        match self.phase {
            Phase::Stopping { by } => Some(by),
            Phase::Running | Phase::Paused | Phase::ClearingRows => None,
        }
    }

    pub fn stop(&mut self, now: Boot) {
        self.phase = Phase::Stopping { by: now + STOP_WITHIN };
    }

    pub fn handle_plugin(&mut self, plugin: PluginStatus, frames: &mut Frames) {
        let is_supervised = self.linger.is_none();
        self.phase = match (self.phase, plugin) {
            (Phase::Running, PluginStatus::Removed) if is_supervised => Phase::Paused,
            (Phase::Running, PluginStatus::Removed) => Phase::ClearingRows,
            (Phase::Paused, PluginStatus::Enabled) => Phase::Running,
            _ => return,
        };
        frames.request();
    }

    pub fn has_outlived_herdr(&self, now: Boot, frames: &Frames) -> bool {
        match (frames.unreachable_since(), self.linger) {
            (Some(since), Some(linger)) => now.since(since) >= linger,
            _ => false,
        }
    }

    pub fn reason_to_leave(
        &self,
        now: Boot,
        panes: &PaneTable,
        frames: &Frames,
        upstream: &BehindUpstream,
    ) -> Option<ExitReason> {
        let all_drawn = || panes.all_written() && !panes.any_read_requested() && frames.is_idle();
        match self.phase {
            Phase::Stopping { by } if by <= now || panes.all_written() => Some(ExitReason::Asked),
            Phase::ClearingRows if all_drawn() && !frames.last_failed() => Some(ExitReason::PluginRemoved),
            Phase::Running if self.once && all_drawn() && !upstream.is_busy() => {
                Some(ExitReason::OneFrameDone)
            }
            _ => None,
        }
    }
}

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
/// Herdr sends no event when the plugin is removed or disabled.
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

/// A binary on disk, with a number that changes when the file does.
#[derive(Debug)]
pub struct Build {
    pub path: PathBuf,
    pub stamp: u64,
}

/// Decides which binary takes over from this daemon. A build takes over when it changes while we run.
/// One that merely differs from ours does not, or nobody could run a daemon of their own choosing.
/// Herdr restarts nothing when a plugin is updated.
#[derive(Debug)]
pub struct Successor {
    own: Build,
    registered: Option<Build>,
    herdr_has_answered: bool,
}

impl Successor {
    pub fn new(own: Build) -> Successor {
        Successor { own, registered: None, herdr_has_answered: false }
    }

    pub fn own_binary(&self) -> &Path {
        &self.own.path
    }

    /// `build` is the binary of the plugin that Herdr has registered, if there is one.
    pub fn handle_registered(&mut self, build: Option<Build>) {
        if let Some(build) = build
            && self.registered.as_ref().is_none_or(|known| known.path != build.path)
        {
            // From Herdr 0.9.4 every install gets a new folder, so a later path is a change in itself.
            let stamp = if self.herdr_has_answered { self.own.stamp } else { build.stamp };
            self.registered = Some(Build { path: build.path, stamp });
        }
        self.herdr_has_answered = true;
    }

    /// `stamp_of` gives a file's present stamp, or `None` if the file cannot be run.
    pub fn newer(&self, stamp_of: impl Fn(&Path) -> Option<u64>) -> Option<&Path> {
        let has_changed = |build: &&Build| stamp_of(&build.path).is_some_and(|stamp| stamp != build.stamp);
        self.registered.iter().chain([&self.own]).find(has_changed).map(|build| build.path.as_path())
    }
}
