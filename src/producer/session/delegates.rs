//! Delegates as the row counts them: every source's tasks, plus launches that have no task yet.
//!
//! Nothing links a listed task to the call that made it, so a task that appears while a launch of
//! the same agent is in flight is taken to be that launch's. That is how one delegate counts once.

use std::ops::RangeInclusive;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::producer::session::calls::MAX_CALLS;
use crate::producer::session::tasks::{TaskRecord, Tasks};
use crate::stored::detail::{DelegateDetail, MAX_DELEGATES};
use crate::time::{Boot, Now, earliest, take_due};
use crate::token::{Label, Role};
use crate::wire::fact::{Call, DelegateName, IdHash, LaunchRequest, Mode, Purpose, Task, TaskStatus};
use crate::wire::presence::Presence;

/// With no `mode`, only time tells whether a call blocks: a background launch has returned by now.
const BLOCKS_AFTER: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Phase {
    Undecided {
        until: Boot,
    },
    Blocking,
    Background,
    Cancelled,
    /// The run settled without its result.
    Overdue,
}

/// A call that starts a delegate, until its result comes.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Launch {
    call: IdHash,
    agent: Option<DelegateName>,
    label: Option<Label>,
    resumes: Option<IdHash>,
    task: Option<IdHash>,
    order: u64,
    began: Boot,
    phase: Phase,
}

impl Launch {
    fn in_flight(&self) -> bool {
        !matches!(self.phase, Phase::Cancelled | Phase::Overdue)
    }

    fn role(&self) -> Option<&Role> {
        self.agent.as_ref()?.role.as_ref()
    }

    /// The task takes the launch's place in the order, and its agent if it has none.
    fn describe(&self, record: &mut TaskRecord) {
        record.order = record.order.min(self.order);
        if record.agent.is_none() {
            record.agent.clone_from(&self.agent);
        }
    }
}

/// The delegates that are running now.
#[derive(Debug, Default)]
pub struct Running {
    pub count: u16,
    /// Distinct, oldest first.
    pub roles: Vec<Role>,
    pub names: Vec<Label>,
    pub blocking: Option<Role>,
}

/// Every delegate of a session. Each counts once, as its launch or as its task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Delegates {
    tasks: Tasks,
    launches: Vec<Launch>,
    /// `(call, task)`. A cancel's result does not name the task, and no message follows it.
    cancels: Vec<(IdHash, IdHash)>,
    /// Tasks first seen up to this order have had their chance to be a launch's.
    matched_up_to: u64,
    hold_until: Option<Boot>,
}

impl Delegates {
    pub fn call_started(&mut self, now: Boot, call: &Call) {
        match &call.purpose {
            Purpose::Launch(request) => self.launch(now, call.id, request),
            Purpose::Cancel(task) => self.cancel(call.id, *task),
            Purpose::Ask(_) | Purpose::Review | Purpose::Other => {}
        }
    }

    /// A cancel that failed has cancelled nothing.
    pub fn call_failed(&mut self, call: IdHash) {
        self.cancels.retain(|(id, _)| *id != call);
    }

    /// Comes twice for most calls, as `tool_result` and as `tool_execution_end`.
    pub fn call_ended(&mut self, now: Boot, call: IdHash, task: Option<Task>) {
        if let Some((_, cancelled)) = self.cancels.iter().rfind(|(id, _)| *id == call) {
            self.tasks.cancelled(now, *cancelled);
        }
        self.cancels.retain(|(id, _)| *id != call);

        let Some(at) = self.launches.iter().position(|launch| launch.call == call) else {
            if let Some(task) = task {
                self.tasks.observe(now, &counting_background_as_running(task));
            }
            return;
        };
        let launch = self.launches.remove(at);
        if let Some(task) = task {
            self.launched(now, &launch, task);
        }
    }

    pub fn observe(&mut self, now: Boot, task: &Task) {
        self.tasks.observe(now, task);
    }

    pub fn take_bus_list(&mut self, now: Boot, tasks: &[Task]) {
        self.tasks.take_bus_list(now, tasks);
    }

    pub fn take_source_list(&mut self, now: Boot, source: IdHash, tasks: &[Task]) {
        self.tasks.take_source_list(now, source, tasks);
    }

    pub fn await_source_lists(&mut self, now: Boot) {
        self.tasks.await_source_lists(now);
    }

    /// Only these can outlive a `/reload`: Gentle Shell cancels its own.
    pub fn any_from_a_source(&self) -> bool {
        self.tasks.all().iter().any(|record| record.source.is_some() && record.is_unfinished())
    }

    /// The place of the latest delegate in the order in which they began.
    pub fn last_order(&self) -> u64 {
        self.tasks.last_order()
    }

    pub fn any_open_among(&self, orders: RangeInclusive<u64>) -> bool {
        self.tasks.all().iter().any(|record| orders.contains(&record.order) && record.is_unfinished())
    }

    pub fn take_presence(&mut self, now: Boot, presence: Option<&Presence>) {
        self.tasks.take_presence(now, presence);
    }

    pub fn bus_has_spoken(&self) -> bool {
        self.tasks.bus_has_spoken()
    }

    pub fn take_last_ended(&mut self) -> Option<Label> {
        self.tasks.take_last_ended()
    }

    pub fn take_failures(&mut self) -> usize {
        self.tasks.take_failures()
    }

    /// A launch whose result has not come may still report back, so it holds the finish a while.
    pub fn run_ended(&mut self, hold_until: Option<Boot>) {
        self.cancels.clear();
        if hold_until.is_none() {
            self.launches.clear();
        }
        for launch in self.launches.iter_mut().filter(|launch| launch.phase != Phase::Overdue) {
            launch.phase = Phase::Overdue;
            self.hold_until = hold_until;
        }
    }

    /// Call after every input.
    pub fn update(&mut self, now: Boot) {
        self.match_new_tasks();
        self.tasks.expire(now);
        if take_due(&mut self.hold_until, now) {
            self.launches.retain(|launch| launch.phase != Phase::Overdue);
        }
        for launch in &mut self.launches {
            if matches!(launch.phase, Phase::Undecided { until } if until <= now) {
                launch.phase = Phase::Blocking;
            }
        }
    }

    pub fn deadline(&self) -> Option<Boot> {
        let undecided = self.launches.iter().map(|launch| match launch.phase {
            Phase::Undecided { until } => Some(until),
            _ => None,
        });
        earliest(undecided.chain([self.hold_until, self.tasks.deadline()]))
    }

    pub fn any_unfinished(&self) -> bool {
        self.tasks.all().iter().any(TaskRecord::is_unfinished)
    }

    pub fn any_waiting(&self) -> bool {
        self.tasks.all().iter().any(|record| record.is(TaskStatus::Waiting))
    }

    pub fn any_launching(&self) -> bool {
        !self.launches.is_empty()
    }

    pub fn last_progress(&self) -> Option<Boot> {
        self.tasks.last_progress()
    }

    /// The unfinished ones, oldest first.
    pub fn details(&self, now: Now) -> Vec<DelegateDetail> {
        let records = self.tasks.all().iter().filter(|record| record.is_unfinished());
        let mut all: Vec<_> = records.map(|record| (record.order, record.detail(now))).collect();
        for launch in self.launches.iter().filter(|launch| launch.in_flight() && launch.task.is_none()) {
            let since = now.second_of(launch.began);
            all.push((
                launch.order,
                DelegateDetail { role: launch.role().cloned(), status: TaskStatus::Running, since },
            ));
        }
        all.sort_by_key(|(order, _)| *order);
        all.into_iter().map(|(_, detail)| detail).take(MAX_DELEGATES).collect()
    }

    pub fn running(&self) -> Running {
        let records = self.tasks.all().iter().filter(|record| record.is(TaskStatus::Running));
        let launches = self.launches.iter().filter(|launch| launch.in_flight() && launch.task.is_none());
        let mut all: Vec<_> = records
            .map(|record| (record.order, record.role(), record.name()))
            .chain(launches.map(|launch| (launch.order, launch.role(), None)))
            .collect();
        all.sort_by_key(|(order, ..)| *order);

        let count = all.len().try_into().unwrap_or(u16::MAX);
        let mut running = Running { count, blocking: self.blocking_role().cloned(), ..Running::default() };
        for (_, role, name) in all {
            running.names.extend(name);
            if let Some(role) = role.filter(|role| !running.roles.contains(role)) {
                running.roles.push(role.clone());
            }
        }
        running
    }

    fn blocking_role(&self) -> Option<&Role> {
        let launches = self.launches.iter().filter(|launch| launch.phase == Phase::Blocking);
        let tasks = self.tasks.all().iter().filter(|record| record.blocks && record.is(TaskStatus::Running));
        launches.filter_map(Launch::role).chain(tasks.filter_map(TaskRecord::role)).next()
    }

    fn launch(&mut self, now: Boot, call: IdHash, request: &LaunchRequest) {
        if self.launches.len() >= MAX_CALLS || self.launches.iter().any(|launch| launch.call == call) {
            return;
        }
        let earlier = request.resumes.and_then(|id| self.tasks.get(id));
        let launch = Launch {
            call,
            agent: request.agent.clone().or_else(|| earlier?.agent.clone()),
            label: request.label.clone(),
            resumes: request.resumes,
            task: earlier.filter(|record| record.is_unfinished()).map(|record| record.id),
            phase: match request.mode {
                Some(Mode::Blocking) => Phase::Blocking,
                Some(Mode::Background) => Phase::Background,
                Some(Mode::Unknown) | None => Phase::Undecided { until: now + BLOCKS_AFTER },
            },
            order: self.tasks.next_order(),
            began: now,
        };
        self.launches.push(launch);
    }

    fn cancel(&mut self, call: IdHash, task: IdHash) {
        for launch in self.launches.iter_mut().filter(|it| it.in_flight() && it.resumes == Some(task)) {
            launch.phase = Phase::Cancelled;
        }
        if self.cancels.len() < MAX_CALLS {
            self.cancels.push((call, task));
        }
    }

    fn launched(&mut self, now: Boot, launch: &Launch, mut task: Task) {
        let id = task.id;
        if task.mode.is_none() && launch.phase == Phase::Background {
            task.mode = Some(Mode::Background);
        }
        let task = counting_background_as_running(task);
        if launch.resumes == Some(id) {
            self.tasks.restart(now, &task);
        } else {
            self.tasks.observe(now, &task);
        }
        // Two launches of one agent may have been matched the wrong way round.
        for other in
            self.launches.iter_mut().filter(|other| other.task == Some(id) && other.resumes != Some(id))
        {
            other.task = launch.task;
        }
        if let Some(record) = self.tasks.get_mut(id) {
            self.matched_up_to = self.matched_up_to.max(record.order);
            launch.describe(record);
            if record.label.is_none() {
                record.label.clone_from(&launch.label);
            }
        }
        // A resume usually gets a new id, and the task that it continues then has no end of its own.
        if let Some(earlier) = launch.resumes
            && earlier != id
            && !self.tasks.has_authority()
        {
            self.tasks.superseded(now, earlier);
        }
    }

    fn match_new_tasks(&mut self) {
        let new = self.tasks.all().iter().filter(|record| record.order > self.matched_up_to);
        let new: Vec<(u64, IdHash)> = new.map(|record| (record.order, record.id)).collect();
        for (order, id) in new {
            self.matched_up_to = self.matched_up_to.max(order);
            let Some(record) =
                self.tasks.get_mut(id).filter(|record| record.source.is_none() && record.is_unfinished())
            else {
                continue;
            };
            let fits = |launch: &&mut Launch| {
                launch.task.is_none() && (launch.agent.is_none() || launch.agent == record.agent)
            };
            if let Some(launch) = self.launches.iter_mut().find(fits) {
                launch.task = Some(id);
                launch.describe(record);
            }
        }
    }
}

/// A background launch always answers `queued`, and no later result says `running`.
fn counting_background_as_running(mut task: Task) -> Task {
    if task.mode == Some(Mode::Background) && task.status == TaskStatus::Queued {
        task.status = TaskStatus::Running;
    }
    task
}
