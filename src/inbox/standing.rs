//! An agent's state, need, rank and age. The daemon and every command get them here, and nowhere else.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::channel::Address;
use crate::inbox::files::PaneFiles;
use crate::inbox::item::{Item, Pending};
use crate::inbox::row::follow_inbox;
use crate::inbox::{by_record, by_tokens};
use crate::row::{Assessment, Background, Rule};
use crate::stored::ledger::Interruption;
use crate::stored::mark::Subject;
use crate::stored::preferences::DoneLasts;
use crate::stored::record::{Latest, Record, Writer};
use crate::stored::timeline::{AgentState, Period, Viewed};
use crate::time::Wall;
use crate::token::cell::State;
use crate::wire::fact::IdHash;
use crate::wire::herdr::{Pane, Place};

/// Why an agent needs the user, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Question,
    Failure,
    Finish,
}

/// The groups of every list of agents, from the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Needs(Need),
    /// It has been at work for long without a sign of life.
    Quiet,
    Working,
    Idle,
}

/// All that is known of one pane.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub pane: &'a Pane,
    /// When the pane was read. Its tokens are judged as of then.
    pub read_at: Wall,
    pub files: PaneFiles<'a>,
    /// What the daemon has seen of it.
    pub period: Option<&'a Period>,
    pub viewed: Option<Viewed>,
    pub crash: Option<&'a Interruption>,
    pub done_lasts: DoneLasts,
}

#[derive(Clone, Debug)]
pub struct Standing {
    /// Its row, with what the inbox makes of that.
    pub assessment: Assessment,
    /// The record that all of this comes from. With none, it comes from the pane.
    pub record: Option<Rc<Record>>,
    /// A producer keeps that record, and so each change will show in it.
    pub has_writer: bool,
    /// Where its producer would listen, if one lives.
    pub channel: Option<Address>,
    pub item: Option<Item>,
    /// `None` for a pane with no agent, and nothing that one has left.
    pub state: Option<AgentState>,
    pub rank: Rank,
    /// When the state began, if that is known.
    pub since: Option<Wall>,
    /// Names the question, the ending or the silence for which it needs the user. No restart changes it.
    pub need_id: Option<IdHash>,
    /// The end of the snooze for that occasion, which may have passed.
    pub snooze: Option<Wall>,
    pub is_snoozed: bool,
    /// What a mark that is made now would be for.
    pub subject: Option<Subject>,
    /// A mark that was made for something which the pane no longer says.
    pub spent_mark: Option<Subject>,
}

impl Standing {
    pub fn of(evidence: &Evidence<'_>, now: Wall) -> Standing {
        let Evidence { pane, files, .. } = *evidence;
        let written = files.record.filter(|kept| kept.writer == Writer::Live);
        let run = files
            .record
            .filter(|kept| kept.writer != Writer::Failing)
            .and_then(|kept| kept.record.latest().run);
        let header = files.record.filter(|kept| kept.writer != Writer::Gone).map(|kept| &kept.record.header);
        let asks_nothing =
            header.is_some() && written.is_none_or(|kept| kept.record.latest().question.is_none());
        let background = Background { earlier: evidence.period, viewed: evidence.viewed, run, asks_nothing };
        let assessment = Assessment::of(pane, background, evidence.read_at);
        let record =
            files.record.and_then(|kept| by_record::believed(kept, pane, &assessment, evidence.crash));
        let mut standing = Standing {
            assessment,
            record: record.clone(),
            has_writer: written.is_some(),
            channel: header.map(|header| Address { record: header.id, session: header.session }),
            item: None,
            state: None,
            rank: Rank::Idle,
            since: None,
            need_id: None,
            snooze: None,
            is_snoozed: false,
            subject: None,
            spent_mark: None,
        };
        match &record {
            Some(record) => standing.go_by_record(evidence, record),
            None => standing.go_by_tokens(evidence),
        }
        let work = files.detail.and_then(|detail| detail.work_at(now));
        if standing.rank == Rank::Working && work.is_some_and(|work| work.is_quiet(now)) {
            standing.rank = Rank::Quiet;
        }
        standing.need_id = standing.find_need_id(pane, work.and_then(|work| work.alive_at));
        standing.snooze = files.all_marks.iter().find_map(|mark| match mark.subject {
            Subject::Snooze { need_id, until } if Some(need_id) == standing.need_id => Some(until),
            _ => None,
        });
        standing.is_snoozed = standing.snooze.is_some_and(|until| now < until);
        standing
    }

    pub fn need(&self) -> Option<Need> {
        match self.rank {
            Rank::Needs(need) => Some(need),
            Rank::Quiet | Rank::Working | Rank::Idle => None,
        }
    }

    /// Whether `next` goes to it and a notice may name it.
    pub fn calls(&self) -> bool {
        self.need_id.is_some() && !self.is_snoozed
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

    pub fn latest(&self) -> Option<&Latest> {
        self.record.as_deref().map(Record::latest)
    }

    /// Only Herdr says that this agent is blocked, which for some kinds of agent is a failure.
    pub fn is_only_blocked(&self) -> bool {
        self.assessment.row.is_none() && self.assessment.state == Some(State::Ask)
    }

    fn find_need_id(&self, pane: &Pane, alive_at: Option<Wall>) -> Option<IdHash> {
        let latest = self.latest();
        let (entry, time) = match self.rank {
            Rank::Working | Rank::Idle => return None,
            Rank::Quiet => (None, alive_at),
            Rank::Needs(Need::Question) => {
                (latest.and_then(|it| Some(it.question.as_ref()?.number)), self.since)
            }
            Rank::Needs(_) => {
                let first_failure = latest.and_then(|it| Some(it.failure()?.repeats?.number));
                (first_failure.or(latest.and_then(|it| Some(it.ending?.number))), self.since)
            }
        };
        Some(IdHash::of(&match self.record.as_ref().zip(entry) {
            Some((record, entry)) => format!("{} {entry}", record.header.id),
            None => {
                format!("{} {}", pane.session().unwrap_or(pane.pane_id.as_str()), time.unwrap_or_default().0)
            }
        }))
    }

    fn go_by_record(&mut self, evidence: &Evidence<'_>, record: &Record) {
        let latest = record.latest();
        self.subject = Some(Subject::Record { id: record.header.id, position: latest.position });
        self.take_item(evidence, by_record::item(latest, evidence.files.record_mark));
        let row = self.assessment.row.as_ref();
        let asks = latest.question.is_some() || row.is_some_and(|row| row.rule == Rule::NativeBlocked);
        let word = row.map(|row| row.state).filter(|state| state.is_work());
        // Ctrl+Z hides a Pi from Herdr, and then it is no agent at work.
        let is_running = latest.is_at_work() && evidence.pane.agent.is_some();
        self.place(evidence, asks, word.or(is_running.then_some(State::Orchestrating)));
        self.since = match self.rank {
            Rank::Needs(Need::Question) => {
                latest.question.as_ref().map(|question| question.since).or(self.since)
            }
            Rank::Working => self.since.or(latest.running_since),
            _ => latest.ending.map(|ending| ending.at).or(self.since),
        };
    }

    fn go_by_tokens(&mut self, evidence: &Evidence<'_>) {
        let mark = evidence.files.pane_mark;
        let pane_state = by_tokens::pane_state(&self.assessment, evidence.crash);
        let marked = pane_state.as_ref().and_then(|pane_state| by_tokens::marked(pane_state, mark));
        self.spent_mark = mark.filter(|_| marked.is_none()).map(|mark| mark.subject.clone());
        let Some(pane_state) = pane_state else { return };
        let crashed_at =
            evidence.crash.filter(|_| self.assessment.state.is_none()).map(|crash| crash.interrupted_at);
        let cause = evidence.files.detail.and_then(|detail| detail.cause);
        self.take_item(evidence, by_tokens::item(&pane_state, marked, cause));
        let is_dismissed = self.is_only_blocked() && marked == Some(true);
        let asks = self.assessment.fresh.ask.is_some() || self.assessment.state == Some(State::Ask);
        self.place(evidence, asks && !is_dismissed, self.assessment.state.filter(|state| state.is_work()));
        self.since = crashed_at.or(self.since);
        // A mark keeps its file when its pane moves.
        let place = match mark.map(|mark| &mark.subject) {
            Some(Subject::Pane { place, .. }) => place.clone(),
            _ => Place::of(evidence.pane),
        };
        self.subject = Some(Subject::Pane { place, state: pane_state });
    }

    fn take_item(&mut self, evidence: &Evidence<'_>, item: Option<Item>) {
        self.item = item;
        follow_inbox(&mut self.assessment, item, evidence.done_lasts);
    }

    /// A question comes first, because it alone keeps someone waiting. Then comes the work that is going on,
    /// which covers whatever is unread.
    fn place(&mut self, evidence: &Evidence<'_>, asks: bool, work: Option<State>) {
        let unread = self.item.filter(|item| !item.is_read).map(|item| item.pending);
        let at_rest = if self.assessment.shows(State::Done) { State::Done } else { State::Idle };
        let (state, rank) = match (unread, work) {
            _ if asks && self.assessment.shows(State::Error) => {
                (Some(AgentState::In(State::Error)), Rank::Needs(Need::Question))
            }
            _ if asks => (Some(AgentState::In(State::Ask)), Rank::Needs(Need::Question)),
            (_, Some(work)) => (Some(AgentState::In(work)), Rank::Working),
            (Some(Pending::Finish), None) => (unread.map(Pending::state), Rank::Needs(Need::Finish)),
            (Some(_), None) => (unread.map(Pending::state), Rank::Needs(Need::Failure)),
            (None, None) => (self.assessment.state.and(Some(AgentState::In(at_rest))), Rank::Idle),
        };
        self.state = state;
        self.rank = rank;
        self.since =
            state.zip(evidence.period).and_then(|(state, period)| self.assessment.start_of(state, period));
    }
}
