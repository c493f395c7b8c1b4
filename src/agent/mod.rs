//! One agent, as the daemon, the board, the link and every command know it.
//!
//! | Question | File |
//! |---|---|
//! | What are its state, word, rank and age? | `evidence.rs` |
//! | Which agents does a server have, and what are they called? | `survey.rs` |
//! | When does a command that watches them read again? | `watch.rs` |
//! | Which one does a command's target name? | `target.rs` |
//! | What can be asked of one? | `request.rs` |
//! | Which failures are one outage? | `outage.rs` |
//! | Which wait for which, and could that ever end? | `circle.rs` |
//! | Where does `next` go? | `round.rs` |

pub mod circle;
pub mod evidence;
pub mod outage;
pub mod request;
pub mod round;
pub mod survey;
pub mod target;
pub mod watch;

use std::cmp::Ordering;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::channel::Address;
use crate::inbox::{Item, Pending};
use crate::row::{Assessment, Extras, Row};
use crate::stored::detail::{DelegateDetail, QueuedPrompts, Work};
use crate::stored::ledger::Interruption;
use crate::stored::mark::Subject;
use crate::stored::record::{Latest, Record, RunId};
use crate::style::Hue;
use crate::text::ShortText;
use crate::time::{ClockStep, Wall, span_text};
use crate::token::cell::AgentState;
use crate::token::{Role, Totals};
use crate::wire::cause::Cause;
use crate::wire::fact::{IdHash, Rivals};
use crate::wire::herdr::{PaneId, Place};
use crate::wire::server::ServerName;

/// All that is known of the agent in one pane. It crosses the link as it is, and scripts get the view of it that
/// `output/json.rs` makes. Its text is not yet safe for a terminal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agent {
    /// `None` for the server that the command was run for.
    pub server: Option<ServerName>,
    pub pane_id: PaneId,
    /// Such as `pi` or `claude`. `None` once its process has gone.
    pub kind: Option<String>,
    /// What tells it from the other agents of its workspace, if anything does.
    pub name: Option<ShortText>,
    /// What Herdr shows in place of its kind, such as `gs`.
    pub herdrs_label: Option<String>,
    /// The workspace's label, or else the name of the pane's project.
    pub workspace: String,
    pub workspace_id: String,
    pub tab: Option<ShortText>,
    pub cwd: Option<String>,
    /// The same with `~` for the user's home.
    pub folder: String,
    /// For an agent in a worktree's workspace, written like `folder`.
    pub main_checkout: Option<String>,
    pub branch: Option<ShortText>,
    pub focused: bool,
    /// Where its producer listens, if one lives.
    pub channel: Option<Address>,

    /// `None` for a pane with no agent, and nothing that one has left.
    pub state: Option<AgentState>,
    /// The state as people read it, in the words that the user has chosen.
    pub label: String,
    pub rank: Rank,
    /// When the state began, if that is known.
    pub since: Option<Wall>,
    /// Names the question, the ending or the silence for which it needs the user. No restart changes it.
    pub need_id: Option<IdHash>,
    /// The end of the snooze for that need, which may have passed.
    pub snooze: Option<Wall>,
    pub is_snoozed: bool,
    /// The last key in its Pi while something waited there.
    pub touched_at: Option<Wall>,

    /// Its latest run, open or ended.
    pub run: Option<RunId>,
    /// The number of its record's last entry, or zero with no record.
    pub position: u64,
    /// What its last run has left in the inbox, read or not.
    pub item: Option<Item>,
    pub provider: Option<IdHash>,
    /// When the provider has said that its limit ends.
    pub retry_at: Option<Wall>,
    /// When it failed first, if its retries have only failed again.
    pub first_failed_at: Option<Wall>,

    /// The agent that waits for this one's answer.
    pub lead: Option<PaneId>,
    pub queued: QueuedPrompts,
    pub work: Option<Work>,
    pub roles: Vec<Role>,
    pub added: u64,
    pub deleted: u64,
    pub behind: u64,
    pub model: Option<ShortText>,
    pub context_percent: Option<f64>,
    pub cost: Option<f64>,
    /// What Gentle Shell or another tool says that the pane is working on.
    pub summary: Option<ShortText>,
    /// The first line of its answer, or the title of its question. Only the board asks a Pi for that.
    #[serde(skip)]
    pub headline: Option<ShortText>,

    #[serde(skip)]
    pub local: Local,
}

/// What only the agent's own machine needs: what the rest was worked out from. It is empty across a link.
#[derive(Clone, Debug, Default)]
pub struct Local {
    pub terminal: Option<String>,
    /// What the pane's tokens say.
    pub assessment: Assessment,
    /// What the sidebar is to show.
    pub row: Option<Row>,
    /// With no record, all is worked out from the pane.
    pub record: Option<Rc<Record>>,
    /// A producer keeps that record, and so each change will show in it.
    pub has_writer: bool,
    /// What the ledger says of the pane.
    pub crash: Option<Interruption>,
    /// Every name that it has. Each is a target.
    pub aliases: Vec<ShortText>,
    pub rivals: Option<Rivals>,
    /// What a mark that is made now would be for.
    pub subject: Option<Subject>,
    /// A mark that was made for something which the pane no longer says.
    pub spent_mark: Option<Subject>,
    /// When the agent changes with nothing to announce it, as when it goes quiet or a snooze ends.
    pub changes_at: Option<Wall>,
}

/// Why an agent needs the user, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Question,
    Failure,
    Finish,
}

/// The groups of every list of agents, from the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rank {
    Needs(Need),
    /// The agent has been at work for long without a sign of life.
    Quiet,
    Working,
    Idle,
}

/// Tells an agent from all others in a list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AgentKey {
    pub server: Option<ServerName>,
    pub pane: PaneId,
}

impl Agent {
    pub fn key(&self) -> AgentKey {
        AgentKey { server: self.server.clone(), pane: self.pane_id.clone() }
    }

    pub fn has_key(&self, key: &AgentKey) -> bool {
        self.pane_id == key.pane && self.server == key.server
    }

    pub fn place(&self) -> Place {
        Place { pane: self.pane_id.clone(), terminal: self.local.terminal.clone() }
    }

    pub fn is_pi(&self) -> bool {
        self.kind.as_deref() == Some("pi")
    }

    /// What a sentence calls it.
    pub fn called(&self) -> &str {
        self.name.as_ref().map_or(&self.workspace, ShortText::as_str)
    }

    /// Such as `login (w2:p1)`, or `box/login (w2:p1)`.
    pub fn described(&self) -> String {
        let server = self.server.as_ref().map(|server| format!("{server}/")).unwrap_or_default();
        format!("{server}{} ({})", self.called(), self.pane_id)
    }

    /// A target that no later session in its pane can answer to, if it has a producer.
    pub fn exact_target(&self) -> String {
        self.channel.map_or(self.pane_id.to_string(), |address| address.record.to_string())
    }

    /// Its name, or else its kind as Herdr shows it.
    pub fn shown_name(&self) -> &str {
        let name = self.name.as_ref().map(ShortText::as_str);
        name.or(self.herdrs_label.as_deref()).or(self.kind.as_deref()).unwrap_or_default()
    }

    pub fn need(&self) -> Option<Need> {
        match self.rank {
            Rank::Needs(need) => Some(need),
            Rank::Quiet | Rank::Working | Rank::Idle => None,
        }
    }

    /// Its need, unless that is snoozed.
    pub fn waits_for(&self) -> Option<Need> {
        self.need().filter(|_| !self.is_snoozed)
    }

    pub fn waits_since(&self) -> Option<Wall> {
        self.first_failed_at.filter(|_| self.need() == Some(Need::Failure)).or(self.since)
    }

    /// Whether `next` goes to it and a notice may name it.
    pub fn calls(&self) -> bool {
        self.need_id.is_some() && !self.is_snoozed
    }

    pub fn snoozed_until(&self) -> Option<Wall> {
        self.snooze.filter(|_| self.is_snoozed)
    }

    pub fn asks(&self) -> bool {
        self.need() == Some(Need::Question)
    }

    pub fn is_working(&self) -> bool {
        matches!(self.rank, Rank::Quiet | Rank::Working)
    }

    pub fn is_quiet(&self) -> bool {
        self.rank == Rank::Quiet
    }

    pub fn is_interrupted(&self) -> bool {
        self.state == Some(AgentState::Interrupted)
    }

    pub fn pending(&self) -> Option<Pending> {
        self.item.map(|item| item.pending)
    }

    /// Why its last run failed.
    pub fn cause(&self) -> Option<Cause> {
        match self.pending()? {
            Pending::Failure(cause) => cause,
            Pending::Interruption | Pending::Finish => None,
        }
    }

    /// Whether its last run failed or was interrupted, even if that has been dismissed.
    pub fn was_cut_short(&self) -> bool {
        matches!(self.pending(), Some(Pending::Failure(_) | Pending::Interruption))
    }

    /// The rank cannot tell, since work and questions cover what is unread.
    pub fn is_dismissed(&self) -> bool {
        self.was_cut_short() && self.item.is_some_and(|item| item.is_read)
    }

    pub fn latest(&self) -> Option<&Latest> {
        self.local.record.as_deref().map(Record::latest)
    }

    pub fn alive_at(&self) -> Option<Wall> {
        self.work.as_ref()?.alive_at
    }

    pub fn delegates(&self) -> &[DelegateDetail] {
        self.work.as_ref().map_or(&[], |work| &work.delegates)
    }

    /// Its group in every list, from 1 to 6. What is snoozed stands among the idle.
    pub fn group(&self) -> u8 {
        match self.rank {
            _ if self.is_snoozed => 6,
            Rank::Needs(Need::Question) => 1,
            Rank::Needs(Need::Failure) => 2,
            Rank::Needs(Need::Finish) => 3,
            Rank::Quiet => 4,
            Rank::Working => 5,
            Rank::Idle => 6,
        }
    }

    /// The order of need: by group, and in each the oldest first.
    pub fn compare(&self, other: &Agent) -> Ordering {
        let rank = |agent: &Agent| (agent.group(), agent.since.unwrap_or(Wall(u64::MAX)));
        let by_place = || {
            (&self.server, self.pane_id.natural_order()).cmp(&(&other.server, other.pane_id.natural_order()))
        };
        rank(self).cmp(&rank(other)).then_with(by_place)
    }

    pub fn hue(&self) -> Hue {
        match self.state {
            Some(AgentState::In(state)) => Hue::of(state),
            Some(AgentState::Interrupted) => Hue::Red,
            None => Hue::Grey,
        }
    }

    /// Such as `scout,worker`.
    pub fn roles_text(&self) -> String {
        self.roles.iter().map(Role::as_str).collect::<Vec<_>>().join(",")
    }

    pub fn extras(&self) -> Extras {
        let changes = Totals { added: self.added, deleted: self.deleted, ..Totals::default() };
        Extras { changes: Some(changes), behind: self.behind, age: None }
    }

    /// How long it has been in its state, or `-`.
    pub fn age_text(&self, now: Wall) -> String {
        self.since.map_or("-".to_owned(), |since| span_text(now.since(since)))
    }

    /// How long until one of the spans that are shown of it is another minute long.
    pub fn ages_in(&self, now: Wall) -> Option<Duration> {
        const MINUTE_MS: u64 = 60_000;
        let delegates = self.delegates().iter().map(|delegate| delegate.since);
        let starts = delegates.chain(self.since).chain(self.alive_at());
        let minutes =
            starts.map(|start| Duration::from_millis(MINUTE_MS - now.0.saturating_sub(start.0) % MINUTE_MS));
        minutes.chain(self.retry_at.filter(|at| *at > now).map(|at| at.since(now))).min()
    }

    /// Puts every time that crosses the link on another clock.
    pub fn shift_times(&mut self, step: ClockStep) {
        let Agent { since, snooze, touched_at, retry_at, first_failed_at, work, .. } = self;
        let own = [since, snooze, touched_at, retry_at, first_failed_at].into_iter().flatten();
        let of_work = work.iter_mut().flat_map(|Work { alive_at, delegates, .. }| {
            alive_at.iter_mut().chain(delegates.iter_mut().map(|delegate| &mut delegate.since))
        });
        for time in own.chain(of_work) {
            *time = time.shifted(step);
        }
    }
}
