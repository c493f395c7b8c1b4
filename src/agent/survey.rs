//! From Herdr's panes and our files to a list of agents in order of need.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::agent::Agent;
use crate::agent::circle::WaitsFor;
use crate::agent::evidence::Evidence;
use crate::inbox::{Files, PaneFiles};
use crate::row::name::AgentNames;
use crate::stored::ledger::Ledger;
use crate::stored::preferences::Preferences;
use crate::stored::record::RecordId;
use crate::stored::timeline::{self, TimelineEntry};
use crate::text::ShortText;
use crate::time::Wall;
use crate::wire::herdr::{Pane, PaneId, Place, Snapshot};

/// What Herdr and our files say. Only the panes are required: without the rest, agents have folder names
/// for workspaces and no ages.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// When Herdr was read, if the survey may be used later. A watcher does not read again for a renewal,
    /// so tokens are judged as of then.
    pub read_at: Option<Wall>,
    /// The same for the panes that have since been read alone.
    pub read_again_at: BTreeMap<PaneId, Wall>,
    pub herdr: Snapshot,
    pub files: Files,
    /// The panes whose records are read whole. Of the others only the last run is needed.
    pub followed: Vec<Place>,
    pub waits: Vec<WaitsFor>,
    pub timeline: Vec<TimelineEntry>,
    pub ledger: Ledger,
    pub preferences: Preferences,
    pub home: Option<PathBuf>,
}

impl Survey {
    /// The records that the daemon has last seen panes with.
    pub fn linked_records(&self) -> Vec<RecordId> {
        self.timeline.iter().filter_map(|entry| Some(entry.record.as_ref()?.id)).collect()
    }

    pub fn followed_records(&self) -> Vec<RecordId> {
        let panes = self.followed.iter().filter_map(|place| place.find(&self.herdr.panes));
        let records =
            panes.filter_map(|pane| self.files_of(pane, timeline::find(&self.timeline, pane)).record);
        records.map(|kept| kept.record.header.id).collect()
    }

    /// In order of need.
    pub fn agents(&self, now: Wall) -> Vec<Agent> {
        let mut agents = self.all_panes(now);
        agents.retain(|agent| agent.state.is_some());
        agents.sort_by(Agent::compare);
        agents
    }

    /// Describes the panes that have no agent too.
    pub fn all_panes(&self, now: Wall) -> Vec<Agent> {
        self.herdr.panes.iter().map(|pane| self.agent(pane, now)).collect()
    }

    /// `None` if that pane has closed.
    pub fn agent_at(&self, place: &Place, now: Wall) -> Option<Agent> {
        Some(self.agent(place.find(&self.herdr.panes)?, now))
    }

    pub fn read_at_of(&self, pane: &Pane) -> Option<Wall> {
        self.read_again_at.get(&pane.pane_id).copied().or(self.read_at)
    }

    /// Says whether the pane has taken its earlier self's place. One with another session or agent has other files.
    pub fn replace_pane(&mut self, pane: Pane, now: Wall) -> bool {
        let is_same = |known: &&mut Pane| {
            (&known.pane_id, &known.terminal_id, known.session(), &known.agent)
                == (&pane.pane_id, &pane.terminal_id, pane.session(), &pane.agent)
        };
        let Some(known) = self.herdr.panes.iter_mut().find(is_same) else { return false };
        self.read_again_at.insert(pane.pane_id.clone(), now);
        *known = pane;
        true
    }

    /// The pane in which the record was last kept, if it is still that pane's.
    pub fn pane_of(&self, record: RecordId) -> Option<&Pane> {
        let kept = self.files.records.iter().find(|kept| kept.record.header.id == record)?;
        let pane = kept.record.header.place.as_ref()?.find(&self.herdr.panes)?;
        let own = self.files_of(pane, timeline::find(&self.timeline, pane)).record?;
        (own.record.header.id == record).then_some(pane)
    }

    fn files_of(&self, pane: &Pane, entry: Option<&TimelineEntry>) -> PaneFiles<'_> {
        let places = || self.herdr.panes.iter().map(Place::of).collect();
        self.files.of_pane(pane, entry.and_then(|entry| entry.record.as_ref()), places)
    }

    /// Describes one pane, which need not be among the survey's own.
    pub fn agent(&self, pane: &Pane, now: Wall) -> Agent {
        let entry = timeline::find(&self.timeline, pane);
        let files = self.files_of(pane, entry);
        let read_at = self.read_at_of(pane).unwrap_or(now);
        // Fresh tokens mean that a Pi runs there again, even if the ledger has not caught up.
        let crash = self.ledger.get(&pane.pane_id).filter(|_| !pane.fresh(read_at).any_fresh());
        let evidence = Evidence {
            pane,
            read_at,
            files,
            period: entry.map(|entry| &entry.period),
            viewed: entry.and_then(|entry| entry.viewed),
            crash,
            preferences: self.preferences,
        };
        let mut agent = Agent::of(&evidence, now);
        let named = self.herdr.agents.iter().find(|named| named.pane_id == pane.pane_id);
        let tab = self.herdr.tabs.iter().find(|tab| Some(&tab.tab_id) == pane.tab_id.as_ref());
        let given = entry.map(|entry| entry.names.clone()).unwrap_or_default();
        let names =
            AgentNames::of(pane, named.and_then(|named| named.name.as_deref()), files.detail, tab, &given);
        agent.local.aliases = names.all().cloned().collect();
        // Herdr's name for an agent and the session's detail both go with the process.
        let left_behind =
            agent.local.record.as_ref().filter(|_| !agent.local.has_writer && agent.need().is_some());
        agent.name =
            left_behind.and_then(|record| record.header.name.as_ref()).or(names.all().next()).cloned();
        agent.tab = tab.and_then(|tab| ShortText::new(&tab.label));
        agent.branch = entry.and_then(|entry| entry.branch.clone());
        let workspace = self.herdr.workspaces.iter().find(|it| it.workspace_id == pane.workspace_id);
        if let Some(workspace) = workspace.filter(|workspace| !workspace.label.is_empty()) {
            agent.workspace.clone_from(&workspace.label);
        }
        agent.lead = agent.channel.and_then(|address| self.lead_of(address.record));
        agent.folder = self.with_tilde(&agent.folder);
        agent.main_checkout = workspace.and_then(|it| it.main_checkout()).map(|path| self.with_tilde(path));
        agent
    }

    fn lead_of(&self, record: RecordId) -> Option<PaneId> {
        let waiter = self.waits.iter().find(|wait| wait.target == record)?.waiter;
        Some(self.pane_of(waiter)?.pane_id.clone())
    }

    fn with_tilde(&self, path: &str) -> String {
        let below = self.home.as_ref().and_then(|home| Path::new(path).strip_prefix(home).ok());
        below.map_or(path.to_owned(), |below| format!("~/{}", below.display()))
    }
}
