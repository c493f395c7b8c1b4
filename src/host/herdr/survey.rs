//! Reading what Herdr and the daemon's files say of every agent, once or whenever it changes.

use crate::attention::schedule::{Action, ReadSchedule, Wakeups};
use crate::attention::survey::Survey;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::herdr::{Call, Events};
use crate::host::state::daemon_lock;
use crate::host::state::details;
use crate::host::state::inbox;
use crate::host::state::{INBOX, LEDGER, MARKS, TIMELINE};
use crate::sys::clock;
use crate::sys::poll::{InFlight, Interest, Ready};
use crate::sys::watch::FolderWatch;
use crate::time::Boot;
use crate::wire::herdr::{HerdrError, Outcome, Pane, PaneId, Reply, Request};

/// What one survey asks of Herdr.
const LISTINGS: [Request; 4] =
    [Request::ListPanes, Request::ListAgents, Request::ListWorkspaces, Request::ListTabs];

/// Takes one survey, and waits for it.
pub fn survey(env: &Env) -> Result<Survey, HerdrError> {
    let mut answers = Vec::new();
    for request in LISTINGS {
        let outcome = env.herdr.ask(request.clone());
        let has_no_panes = request == Request::ListPanes && outcome.is_err();
        answers.push((request, outcome));
        if has_no_panes {
            break;
        }
    }
    join_survey(env, answers)
}

/// A survey for the price of one request. Its agents lack the names and labels that only Herdr knows.
pub fn survey_without_labels(env: &Env) -> Result<Survey, HerdrError> {
    join_survey(env, vec![(Request::ListPanes, env.herdr.ask(Request::ListPanes))])
}

/// A survey needs the panes, but can do without names and labels.
fn join_survey(env: &Env, answers: Vec<(Request, Outcome)>) -> Result<Survey, HerdrError> {
    let mut survey = Survey { read_at: Some(clock::now().wall), ..Survey::default() };
    for answer in answers {
        match answer {
            (Request::ListPanes, Ok(Reply::Panes(panes))) => survey.panes = panes.readable,
            (Request::ListPanes, Err(failure)) => return Err(failure),
            (_, Ok(Reply::Panes(named))) => survey.named = named.readable,
            (_, Ok(Reply::Workspaces(workspaces))) => survey.workspaces = workspaces,
            (_, Ok(Reply::Tabs(tabs))) => survey.tabs = tabs,
            _ => {}
        }
    }
    survey.details = details::of_panes(&env.state, &survey.panes);
    survey.words = env.state.preferences().words;
    survey.home = Some(env.home.clone());
    survey.timeline = env.state.timeline();
    survey.inbox = inbox::with_marks(&env.state);
    survey.done_lasts = env.state.preferences().done;
    survey.ledger = env.state.ledger().unwrap_or_default();
    Ok(survey)
}

/// A new survey from a [`SurveyFeed`].
pub struct Update {
    pub survey: Survey,
    /// Without the daemon, nothing records when a state begins.
    pub daemon_is_running: bool,
}

/// Gives a loop a new survey whenever its [`ReadSchedule`] calls for one, and never blocks.
///
/// On each turn, call [`start_requests`](Self::start_requests), wait on its
/// [`interest`](Self::interest), and then call [`advance`](Self::advance).
pub struct SurveyFeed<'a> {
    env: &'a Env,
    schedule: ReadSchedule,
    /// Tells when the daemon has written one of its records, or a command a mark.
    records: Option<FolderWatch>,
    events: Option<Events>,
    calls: InFlight<Request, Call>,
    answers: Vec<(Request, Outcome)>,
}

impl<'a> SurveyFeed<'a> {
    pub fn new(env: &'a Env) -> SurveyFeed<'a> {
        SurveyFeed {
            env,
            schedule: ReadSchedule::default(),
            records: FolderWatch::new(&env.state.server).ok(),
            events: None,
            calls: InFlight::default(),
            answers: Vec::new(),
        }
    }

    /// Asks for a new survey, although nothing has announced a change.
    pub fn read_again(&mut self, now: Boot) {
        self.schedule.handle_change(now);
    }

    pub fn start_requests(&mut self, now: Boot) {
        while let Some(action) = self.schedule.poll(now) {
            match action {
                Action::Subscribe => match self.env.herdr.subscribe() {
                    Ok(events) => self.events = Some(events),
                    Err(_) => self.schedule.handle_subscribe_failed(now),
                },
                Action::Read => {
                    for request in LISTINGS {
                        self.calls.push(request.clone(), self.env.herdr.call(request));
                    }
                }
            }
        }
    }

    pub fn interest<'b>(&'b self, interest: &mut Interest<'b>) {
        if let Some(records) = &self.records {
            records.interest(interest);
        }
        if let Some(events) = &self.events {
            events.interest(interest);
        }
        self.calls.interest(interest);
        interest.until(self.schedule.deadline());
    }

    /// Returns the result of a read, if one has just finished. `matters` says whether an updated pane is
    /// worth a new read.
    pub fn advance(
        &mut self,
        ready: &Ready,
        now: Boot,
        matters: impl Fn(&Pane) -> bool,
    ) -> Option<Result<Update, HerdrError>> {
        self.notice_changes(ready, now, matters);
        let update = self
            .collect_survey(ready, now)?
            .map(|survey| Update { survey, daemon_is_running: daemon_lock::holder(self.env).is_some() });
        let wakeups = match &update {
            Ok(update) if update.daemon_is_running && self.records.is_some() => Wakeups::Expected,
            _ => Wakeups::Missing,
        };
        self.schedule.handle_read_finished(now, wakeups);
        Some(update)
    }

    fn notice_changes(&mut self, ready: &Ready, now: Boot, matters: impl Fn(&Pane) -> bool) {
        if let Some(records) = &self.records
            && records.saw(ready, &[INBOX, MARKS, TIMELINE, LEDGER])
        {
            self.schedule.handle_change(now);
        }
        let Some(events) = &mut self.events else { return };
        let stream = events.advance(ready, now, |event| self.schedule.handle_event(now, &event, &matters));
        if stream.is_err() {
            self.events = None;
            self.schedule.handle_stream_ended(now);
        }
    }

    fn collect_survey(&mut self, ready: &Ready, now: Boot) -> Option<Result<Survey, HerdrError>> {
        self.answers.extend(self.calls.advance(ready, now));
        if !self.calls.is_empty() || self.answers.is_empty() {
            return None;
        }
        Some(join_survey(self.env, std::mem::take(&mut self.answers)))
    }
}

pub fn focus(env: &Env, pane: &PaneId) -> CommandResult {
    env.herdr
        .ask(Request::Focus(pane.clone()))
        .map(drop)
        .map_err(|failure| CommandError::new(format!("cannot focus {pane}: {failure}")))
}
