//! What `log` lists: the recent changes of state, and which of them still need the user.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::agent::target::{Target, TargetError};
use crate::agent::{Agent, Need};
use crate::inbox::KeptRecord;
use crate::stored::activity::Change;
use crate::stored::record::{Entry, Event, Header, Latest, Record, RunId, RunOutcome, Writer};
use crate::text::{ShortText, columns, fit};
use crate::time::{Wall, span_text};
use crate::token::cell::{AgentState, State};
use crate::wire::cause::Cause;
use crate::wire::herdr::PaneId;
use crate::wire::server::ServerName;

/// The changes, the oldest first. It begins with each record's last run, which decides whether the earlier ones are
/// worth reading.
#[derive(Debug)]
pub struct Log<'a> {
    changes: Vec<Line<'a>>,
    last_runs: Vec<LastRun<'a>>,
}

#[derive(Debug)]
struct LastRun<'a> {
    header: &'a Header,
    first_entry: u64,
    first_line: Line<'a>,
}

/// One change. An agent that is still there goes by the name and workspace that it has now.
#[derive(Clone, Copy, Debug)]
struct Line<'a> {
    at: Wall,
    cause: Option<Cause>,
    display: AgentState,
    name: Option<&'a ShortText>,
    pane_id: &'a PaneId,
    run: Option<RunId>,
    /// The agent needs the user for this very change.
    waiting: bool,
    workspace: Option<&'a str>,
    agent: Option<&'a Agent>,
}

impl<'a> Log<'a> {
    /// `changes` are those that the daemon has logged, for agents with no record. `agents` has every pane, or
    /// none if Herdr is down.
    pub fn new(records: &'a [KeptRecord], changes: &'a [Change], agents: &'a [Agent]) -> Log<'a> {
        let mut lines: Vec<Line<'a>> = changes.iter().map(|change| Line::logged(change, agents)).collect();
        let mut last_runs = Vec::new();
        for kept in records {
            let shown = agents.iter().find_map(|agent| {
                let record =
                    agent.local.record.as_deref().filter(|it| it.header.id == kept.record.header.id)?;
                Some((record, agent))
            });
            let (record, own) = match shown {
                Some((record, agent)) => {
                    (record, Line::recorded(&record.header, record.entries_after(0), Some(agent)))
                }
                None => (&*kept.record, Line::of_no_agent(kept, agents)),
            };
            if let Some((&first_line, entry)) = own.first().zip(record.entries_after(0).first()) {
                last_runs.push(LastRun { header: &record.header, first_entry: entry.number, first_line });
            }
            lines.extend(own);
        }
        lines.sort_by_key(|line| line.at);
        for agent in agents.iter().filter(|agent| agent.need().is_some()) {
            let state = if agent.need() == Some(Need::Question) {
                Some(AgentState::In(State::Ask))
            } else {
                agent.state
            };
            let is_the_reason = |line: &&mut Line<'_>| line.is_about(agent) && Some(line.display) == state;
            if let Some(line) = lines.iter_mut().rfind(is_the_reason) {
                line.waiting = true;
                line.cause = line.cause.or(agent.cause().filter(|_| agent.need() == Some(Need::Failure)));
            }
        }
        Log { changes: lines, last_runs }
    }

    pub fn keep_pane(&mut self, pane: &PaneId) {
        self.keep_agents(|line| line.pane_id == pane);
    }

    /// For an agent that has gone.
    pub fn keep_logged_as(&mut self, target: &Target) -> Result<(), TargetError> {
        self.keep_agents(|line| {
            line.pane_id.as_str() == target.as_str() || line.name.is_some_and(|it| target.names(it))
        });
        if self.changes.is_empty() { Err(TargetError::NotFound(target.clone())) } else { Ok(()) }
    }

    pub fn keep_waiting(&mut self) {
        self.changes.retain(|line| line.waiting);
        self.last_runs.clear();
    }

    /// Adds the earlier runs that can be among the last `count` changes, and not from before `since`.
    pub fn add_earlier_runs(
        &mut self,
        count: usize,
        since: Wall,
        read_whole: impl Fn(&Header) -> Option<Rc<Record>>,
    ) {
        let of_the_last = self.changes.len().checked_sub(count).and_then(|place| self.changes.get(place));
        let since = of_the_last.map_or(since, |line| line.at.max(since));
        let later = std::mem::take(&mut self.changes);
        for LastRun { header, first_entry, first_line } in self.last_runs.drain(..) {
            let Some(record) = (first_line.at >= since).then(|| read_whole(header)).flatten() else {
                continue;
            };
            let entries = record.entries_after(0);
            let earlier = &entries[..entries.partition_point(|entry| entry.number < first_entry)];
            let lines = Line::recorded(header, earlier, first_line.agent).into_iter();
            let in_order = lines.map(|line| Line { at: line.at.min(first_line.at), ..line });
            self.changes.extend(in_order.filter(|line| line.at >= since));
        }
        self.changes.extend(later);
        self.changes.sort_by_key(|line| line.at);
    }

    pub fn keep_since(&mut self, since: Wall) {
        self.changes.retain(|line| line.at >= since);
    }

    pub fn keep_last(&mut self, count: usize) {
        self.changes.drain(..self.changes.len().saturating_sub(count));
    }

    /// As [`Log::keep_last`], but one busy agent pushes out neither another's latest change nor what waits.
    pub fn keep_last_and_each_agents(&mut self, count: usize) {
        let mut seen = BTreeSet::new();
        let mut kept = Vec::new();
        for (age, line) in std::mem::take(&mut self.changes).into_iter().rev().enumerate() {
            let is_its_latest = line.agent.is_some() && seen.insert(line.pane_id);
            if age < count || is_its_latest || line.waiting {
                kept.push(line);
            }
        }
        kept.reverse();
        self.changes = kept;
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> + Clone {
        let row = |line: &Line<'_>| Row {
            at: line.at,
            cause: line.cause,
            display: line.display,
            name: line.name.cloned(),
            pane_id: line.pane_id.clone(),
            run: line.run,
            server: None,
            waiting: line.waiting,
            workspace: line.workspace.map(str::to_owned),
        };
        self.changes.iter().map(row)
    }

    fn keep_agents(&mut self, is_kept: impl Fn(&Line<'a>) -> bool) {
        self.changes.retain(&is_kept);
        self.last_runs.retain(|run| is_kept(&run.first_line));
    }
}

impl<'a> Line<'a> {
    /// A pane can move, and its id can be given to another, so the session decides where there is one.
    fn logged(change: &'a Change, agents: &'a [Agent]) -> Line<'a> {
        let is_about = |agent: &&Agent| {
            let recorded = agent.local.record.as_ref().map(|record| record.header.session);
            let crashed = agent.local.crash.as_ref().and_then(|crash| crash.session_hash);
            match change.session {
                Some(logged) => agent.local.assessment.session.or(recorded).or(crashed) == Some(logged),
                None => change.pane == agent.pane_id,
            }
        };
        let line =
            Line::new(change.at, change.state, &change.pane, change.name.as_ref(), change.project.as_ref());
        let in_its_pane = agents.iter().filter(is_about).max_by_key(|agent| agent.pane_id == change.pane);
        Line { cause: change.cause, ..line.about(in_its_pane) }
    }

    fn of_no_agent(kept: &'a KeptRecord, agents: &'a [Agent]) -> Vec<Line<'a>> {
        let header = &kept.record.header;
        let is_in_a_pane = agents.iter().any(|agent| agent.local.assessment.session == Some(header.session));
        if kept.writer != Writer::Gone || is_in_a_pane {
            return Line::recorded(header, kept.record.entries_after(0), None);
        }
        let cut_off = kept.record.latest().is_open().then(|| kept.record.cut_off(None));
        let mut lines =
            Line::recorded(header, cut_off.as_ref().unwrap_or(&kept.record).entries_after(0), None);
        let is_its_pane =
            |agent: &Agent| header.place.as_ref().is_some_and(|it| it.fit(&agent.place()).is_some());
        // Closing a pane is a hang-up to Pi, but it is the user who ends the work.
        if let Some(last) = lines.last_mut().filter(|last| last.display == AgentState::Interrupted)
            && !agents.is_empty()
            && !agents.iter().any(is_its_pane)
        {
            last.display = AgentState::In(State::Idle);
        }
        lines
    }

    fn recorded(header: &'a Header, entries: &[Entry], agent: Option<&'a Agent>) -> Vec<Line<'a>> {
        let Some(pane) = agent.map(|agent| &agent.pane_id).or(header.place.as_ref().map(|place| &place.pane))
        else {
            return Vec::new();
        };
        let mut lines: Vec<Line<'a>> = Vec::new();
        let mut latest = Latest::default();
        for entry in entries {
            let (was_running, was_at_work) = (latest.running_since.is_some(), latest.is_at_work());
            latest.apply(entry);
            let (state, cause) = match entry.event {
                _ if entry.number <= header.carried_over => continue,
                Event::Began(_) | Event::BackgroundBegan => (AgentState::In(State::Working), None),
                Event::Answered if was_at_work => (AgentState::In(State::Working), None),
                Event::Answered | Event::BackgroundEnded | Event::Ended(RunOutcome::Aborted) => {
                    (AgentState::In(State::Idle), None)
                }
                Event::Asked(_) => (AgentState::In(State::Ask), None),
                Event::Ended(RunOutcome::Finished) => (AgentState::In(State::Done), None),
                Event::Ended(RunOutcome::Failed(failure)) => (AgentState::In(State::Error), failure.cause),
                Event::Interrupted => (AgentState::Interrupted, None),
                _ => continue,
            };
            // Whatever the clock has done, a record's entries keep their order.
            let at = lines.last().map_or(entry.time.at, |last| last.at.max(entry.time.at));
            let run = latest.run.filter(|_| was_running || latest.running_since.is_some());
            let line = Line::new(at, state, pane, header.name.as_ref(), header.project.as_ref());
            lines.push(Line { cause, run, ..line.about(agent) });
        }
        lines
    }

    fn new(
        at: Wall,
        display: AgentState,
        pane_id: &'a PaneId,
        name: Option<&'a ShortText>,
        project: Option<&'a ShortText>,
    ) -> Line<'a> {
        let workspace = project.map(ShortText::as_str);
        Line { at, cause: None, display, name, pane_id, run: None, waiting: false, workspace, agent: None }
    }

    fn about(self, agent: Option<&'a Agent>) -> Line<'a> {
        let Some(found) = agent else { return self };
        let name = found.name.as_ref().or(self.name);
        Line { name, pane_id: &found.pane_id, workspace: Some(&found.workspace), agent, ..self }
    }

    fn is_about(&self, agent: &Agent) -> bool {
        self.agent.is_some() && *self.pane_id == agent.pane_id
    }
}

const MAX_NAME_COLUMNS: usize = 24;

/// One change. Scripts read it, so a field may be added but never renamed or removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub at: Wall,
    pub cause: Option<Cause>,
    pub display: AgentState,
    pub name: Option<ShortText>,
    pub pane_id: PaneId,
    pub run: Option<RunId>,
    pub server: Option<ServerName>,
    /// The agent needs the user for this very change.
    pub waiting: bool,
    pub workspace: Option<String>,
}

pub fn table(rows: &[Row], now: Wall) -> Vec<String> {
    let mut lines = vec![["AGO", "PANE", "WORKSPACE", "NAME", "WHAT"].map(str::to_owned)];
    lines.extend(rows.iter().map(|row| row.cells(now)));
    let widest = |column: usize| lines.iter().map(|line| columns(&line[column])).max().unwrap_or(0);
    // A pane, with its server, is a target, and so is never cut.
    let widths = [widest(0), widest(1), widest(2).min(MAX_NAME_COLUMNS), widest(3).min(MAX_NAME_COLUMNS)];
    let joined = |[padded @ .., what]: &[String; 5]| {
        let cells: String = padded.iter().zip(widths).map(|(cell, width)| fit(cell, width) + "  ").collect();
        cells + what
    };
    lines.iter().map(joined).collect()
}

impl Row {
    fn cells(&self, now: Wall) -> [String; 5] {
        let mut what = verb(self.display).to_owned();
        if let Some(cause) = self.cause {
            what += &format!(": {cause}");
        }
        if self.waiting {
            what += " (waiting for you)";
        }
        let server = self.server.as_ref().map(|server| format!("{server}/")).unwrap_or_default();
        [
            span_text(now.since(self.at)),
            format!("{server}{}", self.pane_id),
            self.workspace.as_deref().unwrap_or("-").to_owned(),
            self.name.as_ref().map_or("-", ShortText::as_str).to_owned(),
            what,
        ]
    }
}

fn verb(state: AgentState) -> &'static str {
    match state {
        AgentState::Interrupted => "was interrupted",
        AgentState::In(State::Ask) => "asked",
        AgentState::In(State::Error) => "failed",
        AgentState::In(State::Done) => "finished",
        AgentState::In(State::Idle) => "stopped",
        AgentState::In(_) => "began work",
    }
}
