//! The JSON that `board --json` and `whois --json` print.

use serde::Serialize;

use crate::attention::agent::Agent;
use crate::inbox::Need;
use crate::stored::detail::DelegateDetail;
use crate::stored::record::RunId;
use crate::text::ShortText;
use crate::time::Wall;
use crate::wire::cause::Cause;
use crate::wire::herdr::PaneId;

/// The whole output. Scripts read it, so a field may be added but never renamed or removed.
#[derive(Debug, Serialize)]
pub struct AgentsJson<'a> {
    agents: Vec<AgentJson<'a>>,
}

impl<'a> AgentsJson<'a> {
    pub fn new(agents: &[&'a Agent], now: Wall) -> AgentsJson<'a> {
        AgentsJson { agents: agents.iter().map(|agent| AgentJson::new(agent, now)).collect() }
    }

    /// Leaves out the fields that grow by themselves.
    pub fn without_ages(mut self) -> AgentsJson<'a> {
        for agent in &mut self.agents {
            agent.age_ms = None;
            agent.quiet_ms = None;
        }
        self
    }
}

/// One agent. Every field is always printed, in alphabetical order, and what is unknown is null.
#[derive(Debug, Serialize)]
struct AgentJson<'a> {
    activity: Option<&'a ShortText>,
    added: u64,
    age_ms: Option<u64>,
    agent: Option<&'a str>,
    behind: u64,
    branch: Option<&'a ShortText>,
    cause: Option<Cause>,
    context_percent: Option<f64>,
    cost: Option<f64>,
    cwd: Option<&'a str>,
    delegates: Option<&'a [DelegateDetail]>,
    deleted: u64,
    display: Option<&'static str>,
    focused: bool,
    jobs: Option<u32>,
    label: &'a str,
    model: Option<&'a ShortText>,
    name: Option<&'a ShortText>,
    needs: Option<Need>,
    pane_id: &'a PaneId,
    quiet_ms: Option<u64>,
    roles: Vec<&'a str>,
    run: Option<RunId>,
    since: Option<Wall>,
    summary: Option<ShortText>,
    tab: Option<&'a ShortText>,
    workspace: &'a str,
    workspace_id: &'a str,
}

impl<'a> AgentJson<'a> {
    fn new(agent: &'a Agent, now: Wall) -> AgentJson<'a> {
        let extras = agent.extras();
        let changes = extras.changes.unwrap_or_default();
        let detail = agent.detail.as_ref();
        let work = agent.work(now);
        AgentJson {
            activity: agent.activity(now),
            added: changes.added,
            age_ms: agent.age(now).map(|age| age.as_millis() as u64),
            agent: agent.pane.agent.as_deref(),
            behind: extras.behind,
            branch: agent.branch.as_ref(),
            cause: agent.cause(),
            context_percent: detail.and_then(|detail| detail.context_percent),
            cost: detail.and_then(|detail| detail.cost),
            cwd: agent.pane.directory(),
            delegates: work.map(|work| work.delegates.as_slice()),
            deleted: changes.deleted,
            display: agent.state_key(),
            focused: agent.pane.focused,
            jobs: work.map(|work| work.jobs),
            label: agent.label(),
            model: detail.and_then(|detail| detail.model.as_ref()),
            name: agent.name.as_ref(),
            needs: agent.need(),
            pane_id: &agent.pane.pane_id,
            quiet_ms: agent.quiet_for(now).map(|quiet| quiet.as_millis() as u64),
            roles: agent.roles(),
            run: agent.run(),
            since: agent.standing.since,
            summary: agent.summary(),
            tab: agent.tab.as_ref(),
            workspace: &agent.workspace,
            workspace_id: &agent.pane.workspace_id,
        }
    }
}
