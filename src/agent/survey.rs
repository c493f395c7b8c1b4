//! From Herdr's panes and our files to a list of agents in order of need.

use std::path::{Path, PathBuf};

use crate::agent::agent::Agent;
use crate::agent::card::Card;
use crate::inbox::{Evidence, Files, Standing};
use crate::row::name::AgentNames;
use crate::row::project;
use crate::stored::ledger::Ledger;
use crate::stored::preferences::Preferences;
use crate::stored::record::RecordId;
use crate::stored::timeline::{self, TimelineEntry};
use crate::text::ShortText;
use crate::time::Wall;
use crate::wire::herdr::{Pane, Place, Snapshot};

/// What Herdr and our files say. Only the panes are required: without the rest, agents have folder names
/// for workspaces and no ages.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// When Herdr was read, if the survey may be used later. A watcher does not read again for a renewal,
    /// so tokens are judged as of then.
    pub read_at: Option<Wall>,
    pub herdr: Snapshot,
    pub files: Files,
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

    /// Lists those that need the user, then the quiet, the working and the idle, each oldest first.
    pub fn agents(&self, now: Wall) -> Vec<Agent> {
        let mut agents = self.all_panes(now);
        agents.retain(|agent| agent.standing.state.is_some());
        let rank = |agent: &Agent| (agent.standing.group(), agent.standing.since.unwrap_or(now));
        agents.sort_by(|one, other| {
            rank(one)
                .cmp(&rank(other))
                .then_with(|| one.pane.pane_id.natural_order().cmp(&other.pane.pane_id.natural_order()))
        });
        agents
    }

    pub fn cards(&self, now: Wall) -> Vec<Card> {
        self.agents(now).iter().map(|agent| Card::of(agent, now)).collect()
    }

    /// Describes the panes that have no agent too.
    pub fn all_panes(&self, now: Wall) -> Vec<Agent> {
        let places = self.places();
        self.herdr.panes.iter().map(|pane| self.describe(pane, &places, now)).collect()
    }

    /// Describes one pane, which need not be among the survey's own.
    pub fn agent(&self, pane: &Pane, now: Wall) -> Agent {
        self.describe(pane, &self.places(), now)
    }

    fn places(&self) -> Vec<Place> {
        self.herdr.panes.iter().map(Place::of).collect()
    }

    fn describe(&self, pane: &Pane, places: &[Place], now: Wall) -> Agent {
        let entry = timeline::find(&self.timeline, pane);
        let files = self.files.of_pane(pane, entry.and_then(|entry| entry.record.as_ref()), places);
        let read_at = self.read_at.unwrap_or(now);
        // Fresh tokens mean that a Pi runs there again, even if the ledger has not caught up.
        let crash = self.ledger.get(&pane.pane_id).filter(|_| !pane.fresh(read_at).any_fresh());
        let evidence = Evidence {
            pane,
            read_at,
            files,
            period: entry.map(|entry| &entry.period),
            viewed: entry.and_then(|entry| entry.viewed),
            crash,
            done_lasts: self.preferences.done,
        };
        let mut standing = Standing::of(&evidence, now);
        if let Some(row) = &mut standing.assessment.row {
            row.reword(self.preferences.words);
        }
        let named = self.herdr.agents.iter().find(|named| named.pane_id == pane.pane_id);
        let tab = self.herdr.tabs.iter().find(|tab| Some(&tab.tab_id) == pane.tab_id.as_ref());
        let given = entry.map(|entry| entry.names.clone()).unwrap_or_default();
        let names =
            AgentNames::of(pane, named.and_then(|named| named.name.as_deref()), files.detail, tab, &given);
        let name = names.all().next().cloned();
        // Herdr's name for an agent and the session's detail both go with the process.
        let earlier_name = standing.record.as_ref().and_then(|record| record.header.name.clone());
        Agent {
            name: if standing.has_writer || standing.need().is_none() { name } else { earlier_name.or(name) },
            aliases: names.all().cloned().collect(),
            pane: pane.clone(),
            standing,
            workspace: self.workspace_name(pane),
            interruption: crash.cloned(),
            tab: tab.and_then(|tab| ShortText::new(&tab.label)),
            words: self.preferences.words,
            folder: self.short_folder(pane),
            branch: entry.and_then(|entry| entry.branch.clone()),
            detail: files.detail.cloned(),
        }
    }

    fn short_folder(&self, pane: &Pane) -> String {
        let folder = pane.directory().unwrap_or_default();
        match self.home.as_ref().and_then(|home| Path::new(folder).strip_prefix(home).ok()) {
            Some(below_home) => format!("~/{}", below_home.display()),
            None => folder.to_owned(),
        }
    }

    fn workspace_name(&self, pane: &Pane) -> String {
        let labelled = self
            .herdr
            .workspaces
            .iter()
            .find(|workspace| workspace.workspace_id == pane.workspace_id && !workspace.label.is_empty());
        match labelled {
            Some(workspace) => workspace.label.clone(),
            None => project(pane),
        }
    }
}
