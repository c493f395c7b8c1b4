//! Which run of a record a wait tells of. It goes by ids and by the order of entries, never by times.

use crate::channel::TakenBy;
use crate::stored::record::{Entry, Event, Record, RecordId, RunId, RunOutcome};
use crate::wire::cause::Cause;

/// Which run a wait is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wanted {
    /// The one that takes a prompt which is on its way, or else the latest.
    #[default]
    Current,
    /// The first that begins after this one.
    After(RunId),
    /// Only the work for this message, which its run may follow with more.
    Message(TakenBy),
    /// The same, until anyone else prompts the agent.
    Delegated(TakenBy),
    /// As `Message`, for a prompt that Herdr has just typed. Until its message shows, this is `Current`.
    Typed,
    /// The one that is open, or else the next. One that has ended already does not count.
    Unended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// No run is the wanted one yet.
    Awaited,
    PromptOnItsWay,
    PromptNotTaken,
    Open(RunId),
    /// No run is open, and delegates or jobs may yet begin one.
    InBackground,
    /// `outcome` is `None` for an interruption. If the wanted run was not certain, a prompt that has yet to
    /// be seen could still make this the run before.
    Ended {
        run: Option<RunId>,
        outcome: Option<RunOutcome>,
        is_certain: bool,
    },
    UserLeft,
    TakenOver,
    /// So much has happened since the wait last looked that the record has dropped its run.
    Forgotten,
}

impl Progress {
    pub fn run(self) -> Option<RunId> {
        match self {
            Progress::Open(run) => Some(run),
            Progress::Ended { run, .. } => run,
            _ => None,
        }
    }

    pub fn cause(self) -> Option<Cause> {
        match self {
            Progress::Ended { outcome: Some(RunOutcome::Failed(failure)), .. } => failure.cause,
            _ => None,
        }
    }

    pub fn came_to_nothing(self) -> bool {
        matches!(self, Progress::PromptNotTaken | Progress::Ended { outcome: Some(RunOutcome::Aborted), .. })
    }
}

/// One wait's way through one record.
#[derive(Debug)]
pub struct RunCursor {
    pub record: RecordId,
    wanted: Wanted,
    /// The last entry when the wait began.
    start: u64,
    /// The number of the entry for the prompt that the wait is about.
    prompt: Option<u64>,
    /// The run that was the latest when the wait began, if it counts.
    first: Option<RunId>,
    /// The run in which `start` lies.
    run_at_start: Option<RunId>,
    pub message: Option<TakenBy>,
}

impl RunCursor {
    /// `None` if the record does not know the run that the wanted one is to follow.
    pub fn new(record: &Record, wanted: Wanted) -> Option<RunCursor> {
        let latest = record.latest();
        let mut cursor = RunCursor::after(record, wanted, latest.position);
        // Nothing would tell its message from that of a prompt which is on its way already.
        if wanted == Wanted::Typed && latest.input.is_some() {
            cursor.wanted = Wanted::Current;
        }
        match wanted {
            Wanted::After(run) => cursor = RunCursor::after(record, wanted, beginning_of(record, run)?),
            Wanted::Message(taken) | Wanted::Delegated(taken) => {
                cursor = RunCursor::after(record, wanted, beginning_of(record, taken.run)?);
                cursor.message = Some(taken);
            }
            Wanted::Current | Wanted::Typed | Wanted::Unended => {
                cursor.prompt = latest.input;
                cursor.first = latest.run.filter(|_| latest.running_since.is_some());
            }
        }
        Some(cursor)
    }

    fn after(record: &Record, wanted: Wanted, start: u64) -> RunCursor {
        let run_at_start = run_at(record, start);
        RunCursor {
            record: record.header.id,
            wanted,
            start,
            prompt: None,
            first: None,
            run_at_start,
            message: None,
        }
    }

    /// Whether a prompt that Pi has yet to see would change which run is wanted.
    pub fn awaits_a_prompt(&self) -> bool {
        matches!(self.wanted, Wanted::Current | Wanted::Typed) && self.prompt.is_none()
    }

    /// `takes_prompt` says whether a prompt that shows only now can be the caller's.
    pub fn follow(&mut self, record: &Record, takes_prompt: bool) -> Progress {
        // A record keeps the beginning of its latest run, however many entries it drops after that.
        if !record.has_all_after(self.start)
            && self.run_at_start.and_then(|run| beginning_of(record, run)).is_none()
        {
            return Progress::Forgotten;
        }
        let since_start = record.entries_after(self.start);
        if self.wanted == Wanted::Typed && self.message.is_none() {
            let message =
                since_start.iter().find(|entry| entry.event == Event::Message).map(|entry| entry.number);
            self.message =
                message.and_then(|message| Some(TakenBy { run: run_at(record, message)?, message }));
        }
        match self.message {
            Some(TakenBy { run, message }) if record.answer_to(message).is_some() => {
                return Progress::Ended {
                    run: Some(run),
                    outcome: Some(RunOutcome::Finished),
                    is_certain: true,
                };
            }
            Some(TakenBy { message, .. })
                if matches!(self.wanted, Wanted::Delegated(_)) && is_prompted_after(record, message) =>
            {
                return Progress::TakenOver;
            }
            Some(TakenBy { run, .. }) => return progress_of(record, run, true),
            None => {}
        }
        if takes_prompt && self.awaits_a_prompt() {
            self.prompt =
                since_start.iter().find(|entry| entry.event == Event::Input).map(|entry| entry.number);
        }
        if let Some(progress) = self.prompt.and_then(|prompt| after_prompt(record, prompt)) {
            return progress;
        }
        let latest = record.latest();
        let is_certain = !matches!(self.wanted, Wanted::Current | Wanted::Typed);
        if let Some(run) = self.first.or_else(|| since_start.iter().find_map(run_begun_by)) {
            return progress_of(record, run, is_certain);
        }
        let ending = latest
            .ending
            .filter(|ending| !is_certain || (ending.outcome.is_none() && ending.number > self.start));
        match ending {
            _ if latest.left > self.start => Progress::UserLeft,
            _ if latest.input.is_some() => Progress::PromptOnItsWay,
            _ if latest.background.is_some() => Progress::InBackground,
            _ if latest.has_untaken_input && !is_certain => Progress::Awaited,
            Some(ending) if ending.outcome != Some(RunOutcome::Aborted) => {
                Progress::Ended { run: latest.run, outcome: ending.outcome, is_certain }
            }
            _ => Progress::Awaited,
        }
    }

    /// Gives up the run that has ended, and goes on to the next.
    pub fn pass_over(&mut self, record: &Record, run: Option<RunId>) {
        let start = run.and_then(|run| beginning_of(record, run)).unwrap_or(record.latest().position);
        *self = RunCursor::after(record, Wanted::Unended, start);
    }
}

/// `None` for text that was pasted and never entered, which is no prompt.
fn after_prompt(record: &Record, prompt: u64) -> Option<Progress> {
    for entry in record.entries_after(prompt) {
        match entry.event {
            Event::Taken => return Some(progress_of(record, run_at(record, entry.number)?, true)),
            Event::NotTaken => return Some(Progress::PromptNotTaken),
            Event::Drafted => return None,
            Event::Interrupted => {
                return Some(Progress::Ended { run: None, outcome: None, is_certain: true });
            }
            Event::Left => return Some(Progress::UserLeft),
            _ => {}
        }
    }
    Some(Progress::PromptOnItsWay)
}

fn progress_of(record: &Record, run: RunId, is_certain: bool) -> Progress {
    let since = record.entries_after(beginning_of(record, run).unwrap_or(0));
    for (at, entry) in since.iter().enumerate() {
        let outcome = match entry.event {
            // Pi aborts a run before it quits or begins another session.
            Event::Ended(RunOutcome::Aborted) if has_left(&since[at..]) => return Progress::UserLeft,
            Event::Ended(outcome) => Some(outcome),
            Event::Interrupted => None,
            _ => continue,
        };
        return Progress::Ended { run: Some(run), outcome, is_certain };
    }
    Progress::Open(run)
}

/// Whether the message's own run has taken another prompt.
fn is_prompted_after(record: &Record, message: u64) -> bool {
    let events = record.entries_after(message).iter().map(|entry| &entry.event);
    let mut in_its_run = events.take_while(|event| !matches!(event, Event::Ended(_) | Event::Interrupted));
    in_its_run.any(|event| matches!(event, Event::Taken | Event::Message))
}

fn has_left(entries: &[Entry]) -> bool {
    entries.iter().take_while(|entry| run_begun_by(entry).is_none()).any(|entry| entry.event == Event::Left)
}

/// The latest that had begun by that entry.
fn run_at(record: &Record, position: u64) -> Option<RunId> {
    record.entries_after(0).iter().rev().filter(|entry| entry.number <= position).find_map(run_begun_by)
}

fn run_begun_by(entry: &Entry) -> Option<RunId> {
    if let Event::Began(run) = entry.event { Some(run) } else { None }
}

fn beginning_of(record: &Record, run: RunId) -> Option<u64> {
    record.entries_after(0).iter().find(|entry| entry.event == Event::Began(run)).map(|entry| entry.number)
}
