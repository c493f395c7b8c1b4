//! The tasks of every extension that has delegates. Each source is the authority for its own.
//!
//! Most sources just send their whole list. Gentle Shell's tasks are merged from three accounts that
//! may each be absent: its list on the bus is the authority once it has spoken, else its presence
//! files while they are usable. Tool results fill in for both, and a final status from anywhere ends
//! a task.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::stored::detail::DelegateDetail;
use crate::time::{Boot, Now, Wall, earliest};
use crate::token::{Label, Role};
use crate::wire::fact::{DelegateName, IdHash, Mode, Task, TaskStatus};
use crate::wire::presence::Presence;

/// Gentle Shell runs a handful at once and queues what a model asks for beyond that.
const MAX_UNFINISHED: usize = 1024;

/// Ended tasks are kept to name a resume, and so that a lagging list does not bring them back.
const MAX_ENDED: usize = 128;

/// How long a new task may be missing from the authority's list. Presence files lag up to 800 ms.
const LISTING_LAG: Duration = Duration::from_secs(2);

/// A read of the presence files speaks for this long, which is twice the time between reads.
const PRESENCE_STANDS_FOR: Duration = Duration::from_secs(1);

/// With no word at all of a task for this long, whatever was to report its end has failed to.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(3 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Listing {
    /// Its source has until this time to list it.
    Awaited(Boot),
    Listed,
    Dropped,
}

/// All that is known of one task, from every source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskRecord {
    pub id: IdHash,
    pub agent: Option<DelegateName>,
    pub label: Option<Label>,
    /// Its place among the tasks, by when it was first seen. Progress never changes it, or the visible role would jump about.
    pub order: u64,
    /// The extension that lists it. `None` for a task that is followed through its tool calls.
    pub source: Option<IdHash>,
    /// Its source says that the principal waits for it.
    pub blocks: bool,
    status: TaskStatus,
    listing: Listing,
    first_seen: Boot,
    last_heard_of: Boot,
    /// As its source says, which still knows after a `/reload`.
    started_at: Option<Wall>,
    progress: Option<u64>,
}

impl TaskRecord {
    pub fn is_unfinished(&self) -> bool {
        !self.status.is_final() && self.listing != Listing::Dropped
    }

    pub fn is(&self, status: TaskStatus) -> bool {
        self.is_unfinished() && self.status == status
    }

    pub fn detail(&self, now: Now) -> DelegateDetail {
        let since = self.started_at.unwrap_or_else(|| now.second_of(self.first_seen));
        DelegateDetail { role: self.role().cloned(), status: self.status, since }
    }

    pub fn role(&self) -> Option<&Role> {
        self.agent.as_ref()?.role.as_ref()
    }

    pub fn name(&self) -> Option<Label> {
        self.label.clone().or_else(|| self.agent.as_ref()?.name.clone())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Authority {
    #[default]
    None,
    Presence,
    Bus,
}

/// The unfinished tasks, and the latest that have ended. No id is here twice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tasks {
    /// Ended records move to the back, so the first ended one is the one that ended longest ago.
    records: Vec<TaskRecord>,
    authority: Authority,
    newest_presence: Option<(IdHash, u64)>,
    /// The generation rises whenever one of Gentle Shell's delegates does something, which its list does not show.
    last_generation: Option<(IdHash, u64)>,
    last_ended: Option<IdHash>,
    last_order: u64,
    /// When a task last began, ended or got on with its work. A list that repeats itself is no such sign.
    last_progress: Option<Boot>,
    #[serde(skip)]
    failures: usize,
    #[serde(skip)]
    presence_read_at: Option<Boot>,
}

impl Tasks {
    pub fn next_order(&mut self) -> u64 {
        self.last_order += 1;
        self.last_order
    }

    pub fn last_order(&self) -> u64 {
        self.last_order
    }

    pub fn all(&self) -> &[TaskRecord] {
        &self.records
    }

    pub fn get(&self, id: IdHash) -> Option<&TaskRecord> {
        self.records.iter().find(|record| record.id == id)
    }

    pub fn get_mut(&mut self, id: IdHash) -> Option<&mut TaskRecord> {
        self.records.iter_mut().find(|record| record.id == id)
    }

    pub fn last_progress(&self) -> Option<Boot> {
        self.last_progress
    }

    pub fn bus_has_spoken(&self) -> bool {
        self.authority == Authority::Bus
    }

    pub fn has_authority(&self) -> bool {
        self.authority != Authority::None
    }

    /// A status from a poll or a message. It can be late, so it never demotes a running task.
    pub fn observe(&mut self, now: Boot, task: &Task) {
        let trusted = !self.has_authority();
        self.change(now, task, |record| {
            let may_change =
                record.status != TaskStatus::Running && (trusted || record.listing != Listing::Listed);
            if task.status.is_final()
                || (may_change && record.is_unfinished() && task.status != TaskStatus::Unknown)
            {
                record.status = task.status;
            }
        });
    }

    /// Starts an ended task over, for a resume that kept its id.
    pub fn restart(&mut self, now: Boot, task: &Task) {
        self.change(now, task, |record| {
            record.status = task.status;
            record.listing = Listing::Awaited(now + LISTING_LAG);
        });
    }

    pub fn cancelled(&mut self, now: Boot, id: IdHash) {
        if self.get(id).is_some_and(TaskRecord::is_unfinished) {
            self.observe(now, &Task::unnamed(id, TaskStatus::Cancelled));
        }
    }

    pub fn superseded(&mut self, now: Boot, id: IdHash) {
        let successor = self.last_ended;
        self.drop_where(now, |record| record.id == id);
        self.last_ended = successor;
    }

    pub fn take_bus_list(&mut self, now: Boot, tasks: &[Task]) {
        self.authority = Authority::Bus;
        // The bus lists the most recently active first.
        self.take_list(now, tasks.iter().rev());
    }

    /// The list is the whole truth about this source's tasks, so it can also bring an ended one back.
    pub fn take_source_list(&mut self, now: Boot, source: IdHash, tasks: &[Task]) {
        let tasks = tasks.iter().take(MAX_UNFINISHED);
        let tasks: Vec<Task> =
            tasks.map(|task| Task { id: task.id.within(source), ..task.clone() }).collect();
        self.drop_where(now, |record| {
            record.source == Some(source) && !tasks.iter().any(|task| task.id == record.id)
        });
        for task in &tasks {
            self.change(now, task, |record| {
                record.source = Some(source);
                record.blocks = task.mode == Some(Mode::Blocking);
                record.status = task.status;
                record.listing = Listing::Listed;
            });
        }
    }

    /// A source that does not list its tasks again in time loses them.
    pub fn await_source_lists(&mut self, now: Boot) {
        for record in &mut self.records {
            if record.source.is_some() && record.listing == Listing::Listed {
                record.listing = Listing::Awaited(now + LISTING_LAG);
            }
        }
    }

    /// `None` if the files are missing or cannot be trusted.
    pub fn take_presence(&mut self, now: Boot, presence: Option<&Presence>) {
        let generation = presence.map(|presence| (presence.publisher, presence.generation));
        if generation.is_some() && generation != self.last_generation {
            self.last_generation = generation;
            self.last_progress = Some(now);
        }
        if self.bus_has_spoken() {
            return;
        }
        self.authority = Authority::None;
        let Some(presence) = presence else { return };
        let superseded =
            |(publisher, generation)| publisher == presence.publisher && generation > presence.generation;
        if !self.newest_presence.is_some_and(superseded) {
            self.authority = Authority::Presence;
            self.newest_presence = Some((presence.publisher, presence.generation));
            self.presence_read_at = Some(now);
            self.take_list(now, presence.tasks.iter());
        }
    }

    /// Drops what a source has had time to list and has not.
    pub fn expire(&mut self, now: Boot) {
        let is_due = |record: &&TaskRecord| self.expiry(record).is_some_and(|at| at <= now);
        let due: Vec<IdHash> = self.records.iter().filter(is_due).map(|record| record.id).collect();
        self.drop_where(now, |record| due.contains(&record.id));
    }

    pub fn deadline(&self) -> Option<Boot> {
        earliest(self.records.iter().map(|record| self.expiry(record)))
    }

    fn expiry(&self, record: &TaskRecord) -> Option<Boot> {
        match record.listing {
            _ if !record.is_unfinished() => None,
            Listing::Awaited(until) if record.source.is_some() || self.knows_list_at(until) => Some(until),
            _ => Some(record.last_heard_of + FORGOTTEN_AFTER),
        }
    }

    /// Nobody reads the presence files while the producer is dead or the machine sleeps.
    fn knows_list_at(&self, time: Boot) -> bool {
        match self.authority {
            Authority::None => false,
            Authority::Presence => self.presence_read_at.is_some_and(|at| time <= at + PRESENCE_STANDS_FOR),
            Authority::Bus => true,
        }
    }

    /// The name of the last task to end since this was last called, unless it failed.
    pub fn take_last_ended(&mut self) -> Option<Label> {
        let id = self.last_ended.take()?;
        self.get(id).filter(|record| !record.status.is_failure())?.name()
    }

    /// How many tasks have failed since this was last called.
    pub fn take_failures(&mut self) -> usize {
        std::mem::take(&mut self.failures)
    }

    fn take_list<'a>(&mut self, now: Boot, tasks: impl Iterator<Item = &'a Task> + Clone) {
        let tasks = tasks.take(MAX_UNFINISHED);
        let listed: Vec<IdHash> = tasks.clone().map(|task| task.id).collect();
        self.drop_where(now, |record| {
            record.source.is_none() && record.listing == Listing::Listed && !listed.contains(&record.id)
        });
        for task in tasks {
            self.change(now, task, |record| {
                // An end listed just after a restart is the previous run's.
                let premature = task.status.is_final() && matches!(record.listing, Listing::Awaited(_));
                if !record.status.is_final() && !premature {
                    record.status = task.status;
                    record.listing = Listing::Listed;
                }
            });
        }
    }

    fn drop_where(&mut self, now: Boot, gone: impl Fn(&TaskRecord) -> bool) {
        let ids: Vec<IdHash> =
            self.records.iter().filter(|it| it.is_unfinished() && gone(it)).map(|it| it.id).collect();
        for id in ids {
            self.change(now, &Task::unnamed(id, TaskStatus::Unknown), |record| {
                record.listing = Listing::Dropped
            });
        }
    }

    /// Finds or makes the task's record, adds the names that `task` brings, and applies `edit`.
    fn change(&mut self, now: Boot, task: &Task, edit: impl FnOnce(&mut TaskRecord)) {
        let id = task.id;
        let known = self.records.iter().position(|record| record.id == id);
        if known.is_none() {
            if self.records.len() >= MAX_UNFINISHED + MAX_ENDED {
                return;
            }
            let order = self.next_order();
            let listing = Listing::Awaited(now + LISTING_LAG);
            self.records.push(TaskRecord {
                id,
                agent: None,
                label: None,
                order,
                source: None,
                blocks: false,
                status: task.status,
                listing,
                first_seen: now,
                last_heard_of: now,
                started_at: None,
                progress: None,
            });
        }
        let at = known.unwrap_or(self.records.len() - 1);
        let record = &mut self.records[at];
        let was_open = known.is_none() || record.is_unfinished();
        if record.agent.is_none() {
            record.agent.clone_from(&task.agent);
        }
        if record.label.is_none() {
            record.label.clone_from(&task.label);
        }
        record.last_heard_of = now;
        record.started_at = task.started_at.or(record.started_at);
        let before = (record.status, record.progress, record.is_unfinished());
        record.progress = task.progress.or(record.progress);
        edit(record);
        if known.is_none() || before != (record.status, record.progress, record.is_unfinished()) {
            self.last_progress = Some(now);
        }
        if was_open && !record.is_unfinished() {
            self.retire(at);
        }
    }

    fn retire(&mut self, at: usize) {
        self.last_ended = Some(self.records[at].id);
        self.failures += usize::from(self.records[at].status.is_failure());
        self.records[at..].rotate_left(1);
        let has_ended = |record: &TaskRecord| !record.is_unfinished();
        if self.records.iter().filter(|record| has_ended(record)).count() > MAX_ENDED
            && let Some(oldest) = self.records.iter().position(has_ended)
        {
            self.records.remove(oldest);
        }
    }
}
