//! Keeping a survey up to date, for a command that watches.

use std::path::Path;
use std::time::Duration;

use crate::agent::survey::Survey;
use crate::agent::watch::{Action, ReadSchedule, Wakeups, WatchFilter};
use crate::host::env::Env;
use crate::host::herdr::{Call, Events, survey};
use crate::host::state::records::Listed;
use crate::host::state::{DETAILS, LEDGER, RECORDS, TIMELINE, daemon_lock};
use crate::stored::mark;
use crate::stored::record::Extent;
use crate::sys::file;
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::sys::watch::FolderWatch;
use crate::time::{Boot, earliest, take_due};
use crate::wire::herdr::{HerdrError, Pane, Request};

/// Details are gathered for this long, so that many busy agents cause few redraws.
const GATHER_DETAILS_FOR: Duration = Duration::from_millis(250);

/// What is new in a feed's survey.
pub enum Update {
    /// Herdr has been read, and our files after it.
    All,
    /// Only our files have been read again, which costs Herdr nothing.
    Files,
    Failed(HerdrError),
}

/// A feed reads whenever its [`ReadSchedule`] or a file calls for that, and never blocks.
///
/// On each turn, call [`start_requests`](Self::start_requests), wait on its
/// [`interest`](Self::interest), and then call [`advance`](Self::advance).
pub struct SurveyFeed {
    env: Env,
    pub survey: Survey,
    pub daemon_is_running: bool,
    extent: Extent,
    schedule: ReadSchedule,
    watch: Option<FolderWatch>,
    read_files_at: Option<Boot>,
    events: Option<Events>,
    call: Option<Call>,
}

impl SurveyFeed {
    pub fn new(env: &Env, survey: Survey, extent: Extent) -> SurveyFeed {
        SurveyFeed {
            env: env.clone(),
            survey,
            daemon_is_running: true,
            extent,
            schedule: ReadSchedule::default(),
            watch: watch_folders(env).ok(),
            // The files may have changed before the watch began.
            read_files_at: Some(Boot::default()),
            events: None,
            call: None,
        }
    }

    /// Asks for a new read of Herdr, although nothing has announced a change.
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
                Action::Read => self.call = Some(self.env.herdr.call(Request::Snapshot)),
            }
        }
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        if let Some(watch) = &self.watch {
            watch.interest(interest);
        }
        if let Some(events) = &self.events {
            events.interest(interest);
        }
        if let Some(call) = &self.call {
            call.interest(interest);
        }
        interest.until(earliest([self.schedule.deadline(), self.read_files_at]));
    }

    /// `matters` says whether an updated pane is worth a new read.
    pub fn advance(
        &mut self,
        ready: &Ready,
        now: Boot,
        filter: &WatchFilter,
        matters: impl Fn(&Survey, &Pane) -> bool,
    ) -> Option<Update> {
        self.notice_files(ready, now, filter);
        self.notice_events(ready, now, filter, matters);
        if let Some(answer) = self.call.as_mut().and_then(|call| call.advance(ready, now)) {
            self.call = None;
            return Some(self.take_answer(now, filter, survey::from_answer(&self.env, answer, self.extent)));
        }
        if !take_due(&mut self.read_files_at, now) {
            return None;
        }
        survey::read_files(&self.env, &mut self.survey, self.extent);
        Some(Update::Files)
    }

    fn take_answer(&mut self, now: Boot, filter: &WatchFilter, answer: Result<Survey, HerdrError>) -> Update {
        self.daemon_is_running = daemon_lock::holder(&self.env).is_some();
        // Herdr announces no change of its own state for an agent, so the daemon's timeline has to.
        let is_announced =
            self.watch.is_some() && (self.daemon_is_running || *filter != WatchFilter::Everything);
        let wakeups = if answer.is_ok() && is_announced { Wakeups::Expected } else { Wakeups::Missing };
        self.schedule.handle_read_finished(now, wakeups);
        match answer {
            Ok(survey) => {
                self.survey = survey;
                self.read_files_at = None;
                Update::All
            }
            Err(failure) => Update::Failed(failure),
        }
    }

    fn notice_files(&mut self, ready: &Ready, now: Boot, filter: &WatchFilter) {
        let Some(watch) = &self.watch else { return };
        let minds_all = *filter == WatchFilter::Everything;
        for name in watch.written(ready) {
            let read_files_at = match name.as_deref() {
                // The kernel has dropped events.
                None => Some(now),
                Some(name) if minds_all && [TIMELINE.name, LEDGER.name].contains(&name) => {
                    self.schedule.handle_change(now);
                    None
                }
                Some(name) if name.ends_with(mark::SUFFIX) => minds_all.then_some(now),
                Some(name) if name.ends_with(".json") => minds_all.then_some(now + GATHER_DETAILS_FOR),
                Some(name) => Listed::of(Path::new(name))
                    .filter(|it| filter.minds_records_of(it.session))
                    .and(Some(now)),
            };
            self.read_files_at = earliest([self.read_files_at, read_files_at]);
        }
    }

    fn notice_events(
        &mut self,
        ready: &Ready,
        now: Boot,
        filter: &WatchFilter,
        matters: impl Fn(&Survey, &Pane) -> bool,
    ) {
        let Some(events) = &mut self.events else { return };
        let stream = events.advance(ready, now, |event| {
            if filter.minds_event(&event) {
                self.schedule.handle_event(now, &event, |pane| matters(&self.survey, pane));
            }
        });
        if stream.is_err() {
            self.events = None;
            self.schedule.handle_stream_ended(now);
        }
    }
}

fn watch_folders(env: &Env) -> std::io::Result<FolderWatch> {
    let folders = [env.state.path(RECORDS), env.state.path(DETAILS)];
    // No producer may have made them yet.
    folders.iter().try_for_each(|folder| file::make_private_folder(folder))?;
    let watch = FolderWatch::new(&env.state.server)?;
    folders.iter().try_for_each(|folder| watch.add_closely(folder))?;
    Ok(watch)
}
