//! All that is shown of one agent, as plain values. Its text is not yet safe for a terminal.

use std::cmp::Ordering;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::agent::Agent;
use crate::channel::Address;
use crate::inbox::{Need, Pending};
use crate::row::Extras;
use crate::stored::detail::DelegateDetail;
use crate::stored::record::RunId;
use crate::stored::timeline::AgentState;
use crate::text::ShortText;
use crate::time::Wall;
use crate::token::Totals;
use crate::wire::cause::Cause;
use crate::wire::fact::IdHash;
use crate::wire::herdr::PaneId;
use crate::wire::server::ServerName;

/// It is printed as one agent of `board --json`. Scripts read that, so a field may be added but never renamed
/// or removed. Every field is always printed, in alphabetical order, and what is unknown is null.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub activity: Option<ShortText>,
    pub added: u64,
    /// This and `quiet_ms` are as of the card's making.
    pub age_ms: Option<u64>,
    pub agent: Option<String>,
    pub behind: u64,
    pub branch: Option<ShortText>,
    pub cause: Option<Cause>,
    pub context_percent: Option<f64>,
    pub cost: Option<f64>,
    pub cwd: Option<String>,
    pub delegates: Option<Vec<DelegateDetail>>,
    pub deleted: u64,
    pub display: Option<AgentState>,
    pub focused: bool,
    pub jobs: Option<u32>,
    pub label: String,
    pub model: Option<ShortText>,
    pub name: Option<ShortText>,
    pub needs: Option<Need>,
    pub pane_id: PaneId,
    pub quiet_ms: Option<u64>,
    pub retry_at: Option<Wall>,
    pub roles: Vec<String>,
    pub run: Option<RunId>,
    /// `None` for the server that the command was run for.
    pub server: Option<ServerName>,
    pub since: Option<Wall>,
    pub snoozed_until: Option<Wall>,
    pub summary: Option<ShortText>,
    pub tab: Option<ShortText>,
    pub workspace: String,
    pub workspace_id: String,
    #[serde(skip)]
    pub back: Back,
}

/// What our own commands need besides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Back {
    pub shown_name: String,
    /// With `~` for the user's home.
    pub folder: String,
    /// See `Standing::group`, and for the next two the fields of `Standing`.
    pub group: u8,
    pub need_id: Option<IdHash>,
    pub snooze: Option<Wall>,
    pub is_working: bool,
    pub is_quiet: bool,
    pub alive_at: Option<Wall>,
    /// Why Pi is about to try again by itself.
    pub retrying: Option<Cause>,
    /// What its last run has left, whether or not that is still unread.
    pub pending: Option<Pending>,
    pub is_unread: bool,
    /// When it failed first, if its retries have only failed again.
    pub first_failed_at: Option<Wall>,
    /// The last key in its Pi while something waited there.
    pub touched_at: Option<Wall>,
    pub provider: Option<IdHash>,
    /// The last entry of its record.
    pub position: u64,
    /// Where its Pi listens, if that lives and can.
    pub channel: Option<Address>,
    /// The first line of its answer, or the title of its question. The board fills this in.
    #[serde(skip)]
    pub gist: Option<ShortText>,
}

/// Tells an agent from all others in a list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AgentKey {
    pub server: Option<ServerName>,
    pub pane: PaneId,
}

impl Card {
    pub fn of(agent: &Agent, now: Wall) -> Card {
        let extras = agent.extras();
        let changes = extras.changes.unwrap_or_default();
        let detail = agent.detail.as_ref();
        let work = agent.work(now);
        let latest = agent.standing.latest();
        Card {
            activity: work.and_then(|work| work.activity.clone()),
            added: changes.added,
            age_ms: agent.age(now).map(|age| age.as_millis() as u64),
            agent: agent.pane.agent.clone(),
            behind: extras.behind,
            branch: agent.branch.clone(),
            cause: agent.cause(),
            context_percent: detail.and_then(|detail| detail.context_percent),
            cost: detail.and_then(|detail| detail.cost),
            cwd: agent.pane.directory().map(str::to_owned),
            delegates: work.map(|work| work.delegates.clone()),
            deleted: changes.deleted,
            display: agent.standing.state,
            focused: agent.pane.focused,
            jobs: work.map(|work| work.jobs),
            label: agent.label().to_owned(),
            model: detail.and_then(|detail| detail.model.clone()),
            name: agent.name.clone(),
            needs: agent.need(),
            pane_id: agent.pane.pane_id.clone(),
            quiet_ms: work.and_then(|work| work.alive_at).map(|at| now.since(at).as_millis() as u64),
            retry_at: latest.and_then(|latest| latest.retry_at()),
            roles: agent.roles().into_iter().map(str::to_owned).collect(),
            run: agent.run(),
            server: None,
            since: agent.standing.since,
            snoozed_until: agent.standing.snooze.filter(|_| agent.standing.is_snoozed),
            summary: agent.summary(),
            tab: agent.tab.clone(),
            workspace: agent.workspace.clone(),
            workspace_id: agent.pane.workspace_id.clone(),
            back: Back {
                shown_name: agent.shown_name().to_owned(),
                folder: agent.folder.clone(),
                group: agent.standing.group(),
                need_id: agent.standing.need_id,
                snooze: agent.standing.snooze,
                is_working: agent.is_working(),
                is_quiet: agent.is_quiet(),
                alive_at: work.and_then(|work| work.alive_at),
                retrying: work.and_then(|work| work.retrying),
                pending: agent.standing.item.map(|item| item.pending),
                is_unread: agent.standing.item.is_some_and(|item| !item.is_read),
                first_failed_at: latest.and_then(|latest| Some(latest.failure()?.repeats?.at)),
                touched_at: detail.and_then(|detail| detail.touched_at),
                provider: latest.and_then(|latest| latest.failure()?.provider),
                position: latest.map_or(0, |latest| latest.position),
                channel: agent.standing.channel,
                gist: None,
            },
        }
    }

    pub fn agent_key(&self) -> AgentKey {
        AgentKey { server: self.server.clone(), pane: self.pane_id.clone() }
    }

    pub fn is_pi(&self) -> bool {
        self.agent.as_deref() == Some("pi")
    }

    pub fn asks(&self) -> bool {
        self.needs == Some(Need::Question)
    }

    /// What it needs the user for, unless that is snoozed.
    pub fn waits_for(&self) -> Option<Need> {
        self.needs.filter(|_| self.snoozed_until.is_none())
    }

    pub fn waits_since(&self) -> Option<Wall> {
        self.back.first_failed_at.filter(|_| self.needs == Some(Need::Failure)).or(self.since)
    }

    /// `needs` cannot tell, since work and questions cover what is unread.
    pub fn is_dismissed(&self) -> bool {
        self.was_cut_short() && !self.back.is_unread
    }

    pub fn is_at(&self, agent_key: &AgentKey) -> bool {
        self.pane_id == agent_key.pane && self.server == agent_key.server
    }

    /// The order of need.
    pub fn compare(&self, other: &Card) -> Ordering {
        let rank = |card: &Card| (card.back.group, card.since.unwrap_or(Wall(u64::MAX)));
        let by_place = || {
            (&self.server, self.pane_id.natural_order()).cmp(&(&other.server, other.pane_id.natural_order()))
        };
        rank(self).cmp(&rank(other)).then_with(by_place)
    }

    /// Brings the fields that grow by themselves up to `now`.
    pub fn aged(self, now: Wall) -> Card {
        let since = |start: Option<Wall>| start.map(|start| now.since(start).as_millis() as u64);
        Card { age_ms: since(self.since), quiet_ms: since(self.back.alive_at), ..self }
    }

    /// Leaves out the fields that grow by themselves.
    pub fn timeless(&self) -> Card {
        Card { age_ms: None, quiet_ms: None, ..self.clone() }
    }

    /// Whether its last run failed or was interrupted, even if that has been dismissed.
    pub fn was_cut_short(&self) -> bool {
        matches!(self.back.pending, Some(Pending::Failure(_) | Pending::Interruption))
    }

    /// What a sentence calls it.
    pub fn called(&self) -> &str {
        self.name.as_ref().map_or(&self.workspace, ShortText::as_str)
    }

    /// Such as `login (w2:p1)`.
    pub fn described(&self) -> String {
        format!("{} ({})", self.called(), self.pane_id)
    }

    pub fn extras(&self) -> Extras {
        let changes = Totals { added: self.added, deleted: self.deleted, ..Totals::default() };
        Extras { changes: Some(changes), behind: self.behind, age: None }
    }

    /// How long until one of the spans that are shown of it is another minute long.
    pub fn ages_in(&self, now: Wall) -> Option<Duration> {
        const MINUTE_MS: u64 = 60_000;
        let delegates = self.delegates.iter().flatten().map(|delegate| delegate.since);
        let starts = delegates.chain(self.since).chain(self.back.alive_at);
        let minutes =
            starts.map(|start| Duration::from_millis(MINUTE_MS - now.0.saturating_sub(start.0) % MINUTE_MS));
        minutes.chain(self.retry_at.filter(|at| *at > now).map(|at| at.since(now))).min()
    }
}
