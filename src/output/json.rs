//! The JSON of `board`, `whois` and a notice. Scripts read it, so a field may be added but never renamed or removed.

use serde::Serialize;

use crate::agent::{Agent, Need};
use crate::stored::detail::DelegateDetail;
use crate::stored::record::RunId;
use crate::text::ShortText;
use crate::time::Wall;
use crate::token::Role;
use crate::token::cell::AgentState;
use crate::wire::cause::Cause;
use crate::wire::herdr::PaneId;
use crate::wire::server::{Absence, ServerName};

#[derive(Debug, Serialize)]
pub struct AgentsJson<'a> {
    pub agents: Vec<AgentJson<'a>>,
    /// With `--everywhere`, the servers whose agents are missing from the list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent: Option<&'a [Absence]>,
}

/// Every field is always printed, in alphabetical order, and what is unknown is null.
#[derive(Debug, Serialize)]
pub struct AgentJson<'a> {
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
    display: Option<AgentState>,
    dropped: Option<&'a ShortText>,
    focused: bool,
    jobs: Option<u32>,
    label: &'a str,
    lead: Option<&'a PaneId>,
    model: Option<&'a ShortText>,
    name: Option<&'a ShortText>,
    needs: Option<Need>,
    pane_id: &'a PaneId,
    queued: usize,
    quiet_ms: Option<u64>,
    retry_at: Option<Wall>,
    roles: &'a [Role],
    run: Option<RunId>,
    server: Option<&'a ServerName>,
    since: Option<Wall>,
    snoozed_until: Option<Wall>,
    summary: Option<&'a ShortText>,
    tab: Option<&'a ShortText>,
    workspace: &'a str,
    workspace_id: &'a str,
}

impl<'a> AgentsJson<'a> {
    pub fn of(agents: &'a [Agent], absent: Option<&'a [Absence]>, now: Wall) -> AgentsJson<'a> {
        AgentsJson { agents: agents.iter().map(|agent| AgentJson::of(agent, now)).collect(), absent }
    }
}

impl<'a> AgentJson<'a> {
    pub fn of(agent: &'a Agent, now: Wall) -> AgentJson<'a> {
        let work = agent.work.as_ref();
        let ms_since = |start: Wall| now.since(start).as_millis() as u64;
        AgentJson {
            activity: work.and_then(|work| work.activity.as_ref()),
            added: agent.added,
            age_ms: agent.since.map(ms_since),
            agent: agent.kind.as_deref(),
            behind: agent.behind,
            branch: agent.branch.as_ref(),
            cause: agent.cause(),
            context_percent: agent.context_percent,
            cost: agent.cost,
            cwd: agent.cwd.as_deref(),
            delegates: work.map(|work| &work.delegates[..]),
            deleted: agent.deleted,
            display: agent.state,
            dropped: agent.queued.dropped.as_ref(),
            focused: agent.focused,
            jobs: work.map(|work| work.jobs),
            label: &agent.label,
            lead: agent.lead.as_ref(),
            model: agent.model.as_ref(),
            name: agent.name.as_ref(),
            needs: agent.need(),
            pane_id: &agent.pane_id,
            queued: agent.queued.count,
            quiet_ms: agent.alive_at().map(ms_since),
            retry_at: agent.retry_at,
            roles: &agent.roles,
            run: agent.run,
            server: agent.server.as_ref(),
            since: agent.since,
            snoozed_until: agent.snoozed_until(),
            summary: agent.summary.as_ref(),
            tab: agent.tab.as_ref(),
            workspace: &agent.workspace,
            workspace_id: &agent.workspace_id,
        }
    }
}

/// What `board --watch` has last printed. A growing age is no change, but going quiet is one.
#[derive(Debug, Default)]
pub struct LastPrinted(String);

impl LastPrinted {
    /// Remembers the list, and says whether it differs from the last. The first always does.
    pub fn update(&mut self, agents: &[Agent], absent: Option<&[Absence]>) -> bool {
        let quiet: Vec<bool> = agents.iter().map(Agent::is_quiet).collect();
        // At the start of time, every age is zero.
        let ageless = AgentsJson::of(agents, absent, Wall::default());
        let text = serde_json::to_string(&(ageless, quiet)).unwrap_or_default();
        std::mem::replace(&mut self.0, text) != self.0
    }
}
