//! The board's list: which agents match the filter, which are selected and marked, and how far it has scrolled.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::agent::{Agent, AgentKey, Need, outage};
use crate::board::column::{Column, cause_text, or_empty};
use crate::fleet;
use crate::time::Wall;
use crate::token::cell::AgentState;
use crate::wire::server::ServerName;

/// More than anyone types, and a bound on what a paste can add.
const MAX_FILTER_CHARS: usize = 128;

/// The agents in order of need, those of an outage together, and the user's place among them. A position
/// counts only the agents that match the filter. Whenever any agent matches, exactly one is selected.
#[derive(Debug, Default)]
pub struct AgentList {
    agents: Vec<Agent>,
    filter: String,
    /// Where in `agents` those that match are.
    matching: Vec<usize>,
    selected: usize,
    /// Each with its exact target. A mark stays when its agent goes, or the next key would be for another.
    marked: BTreeMap<AgentKey, String>,
    first_visible: usize,
    visible_rows: usize,
    is_touched: bool,
}

impl AgentList {
    /// The selection follows its pane when the order changes, so that a key acts on the agent that the
    /// user was looking at. If that pane has gone, the selection stays where it is.
    pub fn replace(&mut self, server: Option<&ServerName>, agents: Vec<Agent>) {
        // Until the user has chosen, a server that answers for the first time may bring the most pressing agent.
        let is_new = !self.agents.iter().any(|agent| agent.server.as_ref() == server);
        let agent_key = self.selected().map(Agent::key).filter(|_| self.is_touched || !is_new);
        self.agents.retain(|agent| agent.server.as_ref() != server);
        self.agents.extend(agents);
        self.rearrange(agent_key);
    }

    pub fn replace_changed(&mut self, agents: Vec<Agent>) {
        let agent_key = self.selected().map(Agent::key);
        fleet::replace_changed(&mut self.agents, agents);
        self.rearrange(agent_key);
    }

    fn rearrange(&mut self, agent_key: Option<AgentKey>) {
        self.sort();
        self.apply_filter();
        let position = agent_key.and_then(|agent_key| self.position_of(&agent_key)).unwrap_or(self.selected);
        // A list that has scrolled keeps the selection on its row. One at its top stays there, where
        // a new question appears.
        if self.first_visible > 0 {
            self.first_visible = (self.first_visible + position).saturating_sub(self.selected);
        }
        self.select(position);
    }

    /// The user has pressed a key, and so may be about to act on the selected agent.
    pub fn touch(&mut self) {
        self.is_touched = true;
    }

    pub fn all(&self) -> &[Agent] {
        &self.agents
    }

    pub fn find(&self, agent_key: &AgentKey) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.has_key(agent_key))
    }

    pub fn find_mut(&mut self, agent_key: &AgentKey) -> Option<&mut Agent> {
        self.agents.iter_mut().find(|agent| agent.has_key(agent_key))
    }

    pub fn select_key(&mut self, agent_key: &AgentKey) {
        self.select(self.position_of(agent_key).unwrap_or(self.selected));
    }

    /// Selects the agent, even if the filter has to go for that.
    pub fn show_key(&mut self, agent_key: &AgentKey) {
        if self.position_of(agent_key).is_none() {
            self.clear_filter();
        }
        self.select_key(agent_key);
    }

    /// Goes on from the selection, and round from the top. It stays if no other agent is in need.
    pub fn select_next_in_need(&mut self, is_dealt_with: impl Fn(&Agent) -> bool) {
        let count = self.matching.len();
        let mut others = (1..count).map(|step| (self.selected + step) % count);
        let waits = |agent: &Agent| agent.waits_for().is_some() && !is_dealt_with(agent);
        if let Some(position) = others.find(|position| waits(&self.agents[self.matching[*position]])) {
            self.select(position);
        }
    }

    pub fn matching(&self) -> impl ExactSizeIterator<Item = &Agent> {
        self.matching.iter().map(|&index| &self.agents[index])
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn filter_ends_in_a_word(&self) -> bool {
        self.filter.ends_with(|c| c != ' ')
    }

    pub fn push_to_filter(&mut self, typed: char) {
        if self.filter.chars().count() < MAX_FILTER_CHARS {
            self.filter.push(if typed.is_whitespace() { ' ' } else { typed });
            self.filter_anew();
        }
    }

    pub fn pop_from_filter(&mut self) {
        self.filter.pop();
        self.filter_anew();
    }

    pub fn clear_filter(&mut self) {
        self.filter.clear();
        self.filter_anew();
    }

    pub fn selected(&self) -> Option<&Agent> {
        self.matching().nth(self.selected)
    }

    /// The agents that a verb is for: those that are marked, even if the filter hides them, or else the selected one.
    pub fn chosen(&self) -> Result<Vec<Agent>, String> {
        if self.marked.is_empty() {
            return Ok(self.selected().into_iter().cloned().collect());
        }
        let marked: Vec<Agent> = self.agents.iter().filter(|agent| self.is_marked(agent)).cloned().collect();
        if marked.len() < self.marked.len() {
            return Err("A marked agent has gone or is out of reach, so nothing was done".to_owned());
        }
        Ok(marked)
    }

    pub fn is_marked(&self, agent: &Agent) -> bool {
        self.marked.get(&agent.key()).is_some_and(|target| *target == agent.exact_target())
    }

    pub fn count_marked(&self) -> usize {
        self.marked.len()
    }

    pub fn toggle_mark(&mut self) {
        let Some(agent) = self.selected() else { return };
        let (agent_key, target) = (agent.key(), agent.exact_target());
        if self.is_marked(agent) {
            self.marked.remove(&agent_key);
        } else {
            self.marked.insert(agent_key, target);
        }
    }

    /// Marks every agent that matches the filter, or none if they all are marked already.
    pub fn toggle_all_marks(&mut self) {
        if self.matching().all(|agent| self.is_marked(agent)) {
            return self.clear_marks();
        }
        let matching: Vec<_> = self.matching().map(|agent| (agent.key(), agent.exact_target())).collect();
        self.marked.extend(matching);
    }

    pub fn clear_marks(&mut self) {
        self.marked.clear();
    }

    pub fn selected_position(&self) -> usize {
        self.selected
    }

    /// A position past the end selects the last agent.
    pub fn select(&mut self, position: usize) {
        self.selected = position.min(self.matching.len().saturating_sub(1));
    }

    pub fn move_up(&mut self, rows: usize) {
        self.select(self.selected.saturating_sub(rows));
    }

    pub fn move_down(&mut self, rows: usize) {
        self.select(self.selected + rows);
    }

    /// Scrolls as little as it can so that the selection is among `rows` visible rows, and no row is
    /// empty that could show an agent.
    pub fn scroll_to_selection(&mut self, rows: usize) {
        self.visible_rows = rows;
        let rows = self.page_rows();
        let last_page = self.matching.len().saturating_sub(rows);
        self.first_visible =
            self.first_visible.min(last_page).clamp((self.selected + 1).saturating_sub(rows), self.selected);
    }

    /// The positions that are on screen.
    pub fn visible(&self) -> Range<usize> {
        self.first_visible..self.matching.len().min(self.first_visible + self.page_rows())
    }

    pub fn page_rows(&self) -> usize {
        self.visible_rows.max(1)
    }

    fn sort(&mut self) {
        self.agents.sort_by(Agent::compare);
        let first =
            self.agents.iter().position(|agent| agent.waits_for() == Some(Need::Failure)).unwrap_or(0);
        let count =
            self.agents[first..].iter().take_while(|agent| agent.waits_for() == Some(Need::Failure)).count();
        let outages = outage::group(&self.agents[first..first + count]);
        let together: Vec<Agent> = outages.into_iter().flat_map(|outage| outage.agents).cloned().collect();
        self.agents.splice(first..first + count, together);
        self.put_delegates_under_their_leads();
    }

    /// One that needs the user keeps its place among those that do.
    fn put_delegates_under_their_leads(&mut self) {
        let has_place = |agent: &mut Agent| agent.lead.is_some() && agent.waits_for().is_none();
        let mut delegates: Vec<Agent> = self.agents.extract_if(.., has_place).collect();
        let mut place = 0;
        while let Some(lead) = self.agents.get(place).filter(|_| !delegates.is_empty()) {
            let is_its = |it: &mut Agent| it.lead.as_ref() == Some(&lead.pane_id) && it.server == lead.server;
            let own: Vec<Agent> = delegates.extract_if(.., is_its).collect();
            place += 1;
            self.agents.splice(place..place, own);
        }
        self.agents.extend(delegates);
    }

    fn position_of(&self, agent_key: &AgentKey) -> Option<usize> {
        self.matching().position(|agent| agent.has_key(agent_key))
    }

    fn filter_anew(&mut self) {
        self.apply_filter();
        self.select(0);
    }

    /// An agent matches if each word of the filter is somewhere in its searched text, in any case. Those that it
    /// names come first, so that the next key is for them.
    fn apply_filter(&mut self) {
        let filter = self.filter.to_lowercase();
        let matches = |agent: &Agent| {
            if filter.is_empty() {
                return true;
            }
            let text = searched_text(agent);
            let is_its_pane = filter.trim().eq_ignore_ascii_case(agent.pane_id.as_str());
            is_its_pane || filter.split_whitespace().all(|word| text.contains(word))
        };
        self.matching = (0..self.agents.len()).filter(|&index| matches(&self.agents[index])).collect();
        if !filter.trim().is_empty() {
            self.matching.sort_by_cached_key(|&index| distance(filter.trim(), &self.agents[index]));
        }
    }
}

/// A whole name is nearest, and then the start of one. A workspace stands in for an agent that has no name.
fn distance(filter: &str, agent: &Agent) -> usize {
    let [name, workspace] = [agent.called(), &agent.workspace].map(str::to_lowercase);
    let is_given = agent.name.is_some();
    let fits = [
        filter.eq_ignore_ascii_case(agent.pane_id.as_str()),
        name == filter && is_given,
        name == filter,
        name.starts_with(filter) && is_given,
        workspace == filter,
        workspace.starts_with(filter),
    ];
    fits.iter().position(|fits| *fits).unwrap_or(fits.len())
}

fn searched_text(agent: &Agent) -> String {
    // No searched column depends on the time.
    let any_time = Wall::default();
    let searched = Column::ALL.into_iter().filter(|column| column.is_searched());
    let mut texts: Vec<String> = searched.map(|column| column.text(agent, any_time)).collect();
    texts.push(or_empty(agent.tab.as_ref()));
    texts.push(cause_text(agent));
    texts.extend(agent.kind.clone());
    if let Some(AgentState::In(state)) = agent.state {
        texts.extend([state.word(), state.plain_word()].map(str::to_owned));
    }
    texts.join(" ").to_lowercase()
}
