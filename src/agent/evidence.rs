//! From a pane and its files to an [`Agent`]. The daemon and every command work out an agent's state, word, rank
//! and age here, and nowhere else.

use std::time::Duration;

use crate::agent::{Agent, Local, Need, Rank};
use crate::channel::Address;
use crate::inbox::{Item, PaneFiles, Pending, by_record, by_tokens, finished_row, follow_inbox};
use crate::row::{Assessment, Background, Rule, project, shown_behind};
use crate::stored::detail::{Detail, QUIET_AFTER, WORK_STANDS_FOR};
use crate::stored::ledger::Interruption;
use crate::stored::mark::{Mark, Subject};
use crate::stored::preferences::Preferences;
use crate::stored::record::{Record, Writer};
use crate::stored::timeline::{Period, Viewed};
use crate::text::ShortText;
use crate::time::Wall;
use crate::token::cell::{AgentState, State};
use crate::wire::fact::IdHash;
use crate::wire::herdr::{Pane, Place};

/// The token in which Gentle Shell and others say what a pane is working on.
pub const SUMMARY_TOKEN: &str = "summary";

/// All that is known of one pane.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub pane: &'a Pane,
    /// When the pane was read. Its tokens are judged as of then.
    pub read_at: Wall,
    pub files: PaneFiles<'a>,
    /// What the daemon has seen of the pane.
    pub period: Option<&'a Period>,
    pub viewed: Option<Viewed>,
    pub crash: Option<&'a Interruption>,
    pub preferences: Preferences,
}

impl Agent {
    /// The agent's names, tab and branch take more than its own pane to know, so a survey adds those.
    pub fn of(evidence: &Evidence<'_>, now: Wall) -> Agent {
        let mut agent = evidence.idle_agent();
        match agent.local.record.clone() {
            Some(record) => agent.go_by_record(evidence, &record),
            None => agent.go_by_tokens(evidence),
        }
        agent.take_work(evidence.files.detail, now);
        agent.need_id = agent.find_need_id(evidence.pane);
        agent.take_snooze(evidence.files.all_marks, now);
        agent.choose_words(evidence.preferences);
        agent
    }

    /// Only Herdr says that this agent is blocked, which for some kinds of agent is a failure.
    pub fn is_only_blocked(&self) -> bool {
        self.local.assessment.row.is_none() && self.local.assessment.state == Some(State::Ask)
    }

    fn go_by_record(&mut self, evidence: &Evidence<'_>, record: &Record) {
        let latest = record.latest();
        self.local.subject = Some(Subject::Record { id: record.header.id, position: latest.position });
        (self.run, self.position) = (latest.run, latest.position);
        self.retry_at = latest.retry_at();
        self.provider = latest.failure().and_then(|failure| failure.provider);
        self.first_failed_at = latest.failure().and_then(|failure| Some(failure.repeats?.at));
        self.take_item(evidence, by_record::item(latest, evidence.files.record_mark));
        let row = self.local.assessment.row.as_ref();
        let asks = latest.question.is_some() || row.is_some_and(|row| row.rule == Rule::NativeBlocked);
        let word = row.map(|row| row.state).filter(|state| state.is_work());
        // Ctrl+Z hides a Pi from Herdr, and then it is no agent at work.
        let is_running = latest.is_at_work() && self.kind.is_some();
        self.choose_rank(evidence, asks, word.or(is_running.then_some(State::Orchestrating)));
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
        let state = by_tokens::pane_state(&self.local.assessment, evidence.crash);
        let marked = state.as_ref().and_then(|state| by_tokens::marked(state, mark));
        self.local.spent_mark = mark.filter(|_| marked.is_none()).map(|mark| mark.subject.clone());
        let Some(state) = state else { return };
        let crash = evidence.crash.filter(|_| self.local.assessment.state.is_none());
        let cause = evidence.files.detail.and_then(|detail| detail.cause);
        self.take_item(evidence, by_tokens::item(&state, marked, cause));
        let assessment = &self.local.assessment;
        let is_dismissed = self.is_only_blocked() && marked == Some(true);
        let asks = assessment.fresh.ask.is_some() || assessment.state == Some(State::Ask);
        self.choose_rank(evidence, asks && !is_dismissed, assessment.state.filter(|state| state.is_work()));
        self.since = crash.map(|crash| crash.interrupted_at).or(self.since);
        // A mark keeps its file when its pane moves.
        let place = match mark.map(|mark| &mark.subject) {
            Some(Subject::Pane { place, .. }) => place.clone(),
            _ => Place::of(evidence.pane),
        };
        self.local.subject = Some(Subject::Pane { place, state });
    }

    fn take_item(&mut self, evidence: &Evidence<'_>, item: Option<Item>) {
        self.item = item;
        follow_inbox(&mut self.local.assessment, item, evidence.preferences.done);
    }

    /// A question comes first, because it alone keeps someone waiting. Then comes the work that is going on,
    /// which covers whatever is unread.
    fn choose_rank(&mut self, evidence: &Evidence<'_>, asks: bool, work: Option<State>) {
        let assessment = &self.local.assessment;
        let unread = self.item.filter(|item| !item.is_read).map(|item| item.pending);
        let at_rest = if assessment.shows(State::Done) { State::Done } else { State::Idle };
        (self.state, self.rank) = match (unread, work) {
            _ if asks && assessment.shows(State::Error) => {
                (Some(AgentState::In(State::Error)), Rank::Needs(Need::Question))
            }
            _ if asks => (Some(AgentState::In(State::Ask)), Rank::Needs(Need::Question)),
            (_, Some(work)) => (Some(AgentState::In(work)), Rank::Working),
            (Some(Pending::Finish), None) => (unread.map(Pending::state), Rank::Needs(Need::Finish)),
            (Some(_), None) => (unread.map(Pending::state), Rank::Needs(Need::Failure)),
            (None, None) => (assessment.state.and(Some(AgentState::In(at_rest))), Rank::Idle),
        };
        self.since =
            self.state.zip(evidence.period).and_then(|(state, period)| assessment.start_of(state, period));
    }

    /// An interrupted session does nothing, whatever the file that it left behind says.
    fn take_work(&mut self, detail: Option<&Detail>, now: Wall) {
        let Some(detail) = detail.filter(|_| !self.is_interrupted()) else { return };
        let Some(work) = detail.work_at(now) else { return };
        if self.rank == Rank::Working && work.is_quiet(now) {
            self.rank = Rank::Quiet;
        }
        if work.is_open() {
            let stale_at = detail.written_at + WORK_STANDS_FOR + Duration::from_millis(1);
            self.expect_change(Some(stale_at), now);
            self.expect_change(work.alive_at.map(|alive_at| alive_at + QUIET_AFTER), now);
        }
        self.work = Some(work.clone());
    }

    fn find_need_id(&self, pane: &Pane) -> Option<IdHash> {
        let latest = self.latest();
        let (entry, time) = match self.rank {
            Rank::Working | Rank::Idle => return None,
            Rank::Quiet => (None, self.alive_at()),
            Rank::Needs(Need::Question) => {
                (latest.and_then(|it| Some(it.question.as_ref()?.number)), self.since)
            }
            Rank::Needs(_) => {
                let first_failure = latest.and_then(|it| Some(it.failure()?.repeats?.number));
                (first_failure.or(latest.and_then(|it| Some(it.ending?.number))), self.since)
            }
        };
        Some(IdHash::of(&match self.local.record.as_ref().zip(entry) {
            Some((record, entry)) => format!("{} {entry}", record.header.id),
            None => {
                format!("{} {}", pane.session().unwrap_or(pane.pane_id.as_str()), time.unwrap_or_default().0)
            }
        }))
    }

    fn take_snooze(&mut self, marks: &[Mark], now: Wall) {
        self.snooze = marks.iter().find_map(|mark| match mark.subject {
            Subject::Snooze { need_id, until } if Some(need_id) == self.need_id => Some(until),
            _ => None,
        });
        self.is_snoozed = self.snooze.is_some_and(|until| now < until);
        self.expect_change(self.snooze, now);
    }

    fn choose_words(&mut self, preferences: Preferences) {
        let row = self.local.assessment.row.as_ref();
        self.label = match (self.state, row) {
            (Some(AgentState::In(state)), Some(row)) if row.state == state => row.label_in(preferences.words),
            (Some(AgentState::In(state)), _) => preferences.words.of(state).to_owned(),
            (Some(AgentState::Interrupted), _) => "interrupted".to_owned(),
            (None, _) => String::new(),
        };
        self.local.row = row.map(|row| finished_row(row, self.item, self.is_quiet(), preferences));
    }

    fn expect_change(&mut self, at: Option<Wall>, now: Wall) {
        self.local.changes_at = at.filter(|at| now < *at).into_iter().chain(self.local.changes_at).min();
    }
}

impl Evidence<'_> {
    /// What the pane and its files say outright, before any rule has given the agent a state.
    fn idle_agent(&self) -> Agent {
        let Evidence { pane, files, .. } = *self;
        let assessment = self.assess();
        let living = files.record.filter(|kept| kept.writer != Writer::Gone).map(|kept| &kept.record.header);
        let changes = assessment.fresh.changes.unwrap_or_default();
        Agent {
            server: None,
            pane_id: pane.pane_id.clone(),
            kind: pane.agent.clone(),
            name: None,
            herdrs_label: pane.display_agent.clone(),
            workspace: project(pane),
            workspace_id: pane.workspace_id.clone(),
            tab: None,
            cwd: pane.directory().map(str::to_owned),
            folder: pane.directory().unwrap_or_default().to_owned(),
            main_checkout: None,
            branch: None,
            focused: pane.focused,
            channel: living.map(|header| Address { record: header.id, session: header.session }),
            state: None,
            label: String::new(),
            rank: Rank::Idle,
            since: None,
            need_id: None,
            snooze: None,
            is_snoozed: false,
            touched_at: files.detail.and_then(|detail| detail.touched_at),
            run: None,
            position: 0,
            item: None,
            provider: None,
            retry_at: None,
            first_failed_at: None,
            lead: None,
            queued: living.and(files.detail).map(|detail| detail.queued.clone()).unwrap_or_default(),
            work: None,
            roles: assessment.fresh.roles.clone(),
            added: changes.added,
            deleted: changes.deleted,
            behind: shown_behind(&pane.tokens),
            model: files.detail.and_then(|detail| detail.model.clone()),
            context_percent: files.detail.and_then(|detail| detail.context_percent),
            cost: files.detail.and_then(|detail| detail.cost),
            summary: pane.tokens.get(SUMMARY_TOKEN).and_then(ShortText::new),
            headline: None,
            local: Local {
                terminal: pane.terminal_id.clone(),
                record: files
                    .record
                    .and_then(|kept| by_record::believed(kept, pane, &assessment, self.crash)),
                has_writer: files.record.is_some_and(|kept| kept.writer == Writer::Live),
                assessment,
                crash: self.crash.cloned(),
                rivals: files.detail.and_then(|detail| detail.rivals),
                ..Local::default()
            },
        }
    }

    fn assess(&self) -> Assessment {
        let (run, asks_nothing) = match self.files.record.map(|kept| (kept.writer, kept.record.latest())) {
            Some((Writer::Live, latest)) => (latest.run, latest.question.is_none()),
            Some((Writer::Failing, _)) => (None, true),
            Some((Writer::Gone, latest)) => (latest.run, false),
            None => (None, false),
        };
        let background = Background { earlier: self.period, viewed: self.viewed, run, asks_nothing };
        Assessment::of(self.pane, background, self.read_at)
    }
}
