//! Keeping a survey up to date, for a command that watches.

use std::path::Path;
use std::time::Duration;

use crate::agent::survey::Survey;
use crate::agent::watch::{Action, PaneNews, ReadSchedule, Stale, Wakeups, WatchFilter};
use crate::host::env::Env;
use crate::host::herdr::{Call, Events, survey};
use crate::host::state::records::{self, Listed};
use crate::host::state::{DETAILS, LEDGER, RECORDS, TIMELINE, WAITS, daemon_lock, waits};
use crate::stored::record::{Extent, RecordId};
use crate::stored::{mark, timeline};
use crate::sys::poll::{Interest, Pollable, Ready};
use crate::sys::watch::FolderWatch;
use crate::sys::{clock, file};
use crate::time::{Boot, earliest, take_due};
use crate::wire::herdr::{HerdrError, HerdrResult, Pane, PaneId, Reply, Request};

/// Details are gathered for this long, so that many busy agents cause few redraws.
const GATHER_DETAILS_FOR: Duration = Duration::from_millis(250);

/// What is new in a feed's survey.
pub enum Update {
    /// Herdr has been read, and our files after it.
    Herdr(Stale<PaneId>),
    /// Only our files have been read again, which costs Herdr nothing.
    Files(Stale<PaneId>),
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
    schedule: ReadSchedule,
    watch: Option<FolderWatch>,
    read_files_at: Option<Boot>,
    stale_files: Stale<RecordId>,
    /// The timeline's file as it was at its last change.
    timeline: String,
    events: Option<Events>,
    /// A read, and whether it is of one pane alone.
    call: Option<(Call, bool)>,
}

impl SurveyFeed {
    pub fn new(env: &Env, survey: Survey) -> SurveyFeed {
        SurveyFeed {
            env: env.clone(),
            survey,
            daemon_is_running: true,
            schedule: ReadSchedule::default(),
            watch: watch_folders(env).ok(),
            // The files may have changed before the watch began.
            read_files_at: Some(Boot::default()),
            stale_files: Stale::Everything,
            timeline: String::new(),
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
                Action::Read => self.call = Some((self.env.herdr.call(Request::Snapshot), false)),
                Action::ReadPane(pane) => {
                    self.call = Some((self.env.herdr.call(Request::GetPane(pane)), true))
                }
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
        if let Some((call, _)) = &self.call {
            call.interest(interest);
        }
        interest.until(earliest([self.schedule.deadline(), self.read_files_at]));
    }

    /// `news_in` says whether an updated pane is worth a new read.
    pub fn advance(
        &mut self,
        ready: &Ready,
        now: Boot,
        filter: &WatchFilter,
        news_in: impl Fn(&Survey, &Pane) -> Option<PaneNews>,
    ) -> Option<Update> {
        self.notice_files(ready, now, filter);
        self.notice_events(ready, now, filter, news_in);
        if let Some((call, is_of_one_pane)) = &mut self.call
            && let Some(answer) = call.advance(ready, now)
        {
            let update =
                if *is_of_one_pane { self.take_pane(now, answer) } else { Some(self.take_snapshot(answer)) };
            self.call = None;
            self.finish_read(now, filter, matches!(update, Some(Update::Failed(_))));
            return update;
        }
        take_due(&mut self.read_files_at, now).then(|| Update::Files(self.read_stale_files()))
    }

    fn take_snapshot(&mut self, answer: HerdrResult) -> Update {
        match survey::from_answer(&self.env, answer, self.survey.followed.clone()) {
            Ok(survey) => {
                (self.survey, self.read_files_at, self.stale_files) = (survey, None, Stale::nothing());
                Update::Herdr(Stale::Everything)
            }
            Err(failure) => Update::Failed(failure),
        }
    }

    /// Whatever is more than a change in that pane's own state is left to a read of everything.
    fn take_pane(&mut self, now: Boot, answer: HerdrResult) -> Option<Update> {
        if let Ok(Reply::Pane(pane)) = answer
            && self.env.state.preferences() == self.survey.preferences
        {
            let pane_id = pane.pane_id.clone();
            if self.survey.replace_pane(*pane, clock::now().wall) {
                let mut changed = self.read_stale_files();
                changed.add(Some(pane_id));
                return Some(Update::Herdr(changed));
            }
        }
        self.schedule.handle_change(now);
        None
    }

    fn finish_read(&mut self, now: Boot, filter: &WatchFilter, has_failed: bool) {
        self.daemon_is_running = daemon_lock::holder(&self.env).is_some();
        // Herdr announces no change of its own state for an agent, so the daemon's timeline has to.
        let is_announced =
            self.watch.is_some() && (self.daemon_is_running || *filter != WatchFilter::Everything);
        let wakeups = if is_announced && !has_failed { Wakeups::Expected } else { Wakeups::Missing };
        self.schedule.handle_read_finished(now, wakeups);
    }

    /// Gives the panes whose files those were.
    fn read_stale_files(&mut self) -> Stale<PaneId> {
        self.read_files_at = None;
        let (state, survey) = (&self.env.state, &mut self.survey);
        let followed = survey.followed_records();
        let read_again = |id| {
            let extent = if followed.contains(&id) { Extent::Whole } else { Extent::LastRun };
            records::read_again(state, &mut survey.files, id, extent).then_some(())?;
            Some(survey.pane_of(id)?.pane_id.clone())
        };
        if let Stale::Only(records) = std::mem::take(&mut self.stale_files)
            && let Some(panes) = records.into_iter().map(read_again).collect()
        {
            return Stale::Only(panes);
        }
        survey::read_files(&self.env, &mut self.survey);
        Stale::Everything
    }

    fn notice_files(&mut self, ready: &Ready, now: Boot, filter: &WatchFilter) {
        let minds_all = *filter == WatchFilter::Everything;
        for name in self.watch.iter().flat_map(|watch| watch.written(ready)).collect::<Vec<_>>() {
            // With no name, the kernel has dropped events.
            let Some(name) = name else {
                self.plan_read_of_files(now, None);
                continue;
            };
            let (stem, ending) = name.split_at(name.find('.').unwrap_or(0));
            match Listed::of(Path::new(&name)) {
                Some(listed) if filter.minds_records_of(listed.session) => {
                    self.plan_read_of_files(now, Some(listed.id))
                }
                _ if !minds_all => {}
                _ if name == TIMELINE.name => {
                    let pane = self.read_timeline();
                    self.schedule.handle_change_of(now, pane);
                }
                _ if name == LEDGER.name => self.schedule.handle_change(now),
                _ if name.ends_with(mark::SUFFIX) => self.plan_read_of_files(now, RecordId::parse(stem)),
                _ if ending == ".json" => {
                    self.plan_read_of_files(now + GATHER_DETAILS_FOR, RecordId::parse(stem))
                }
                _ if waits::is_name_of_one(&name) => self.plan_read_of_files(now, None),
                _ => {}
            }
        }
    }

    /// `None` stands for every file.
    fn plan_read_of_files(&mut self, at: Boot, record: Option<RecordId>) {
        self.stale_files.add(record);
        self.read_files_at = earliest([self.read_files_at, Some(at)]);
    }

    /// Gives the pane, if the timeline has changed only in what one pane is doing.
    fn read_timeline(&mut self) -> Option<PaneId> {
        let later = self.env.state.file(TIMELINE).bytes().and_then(|bytes| String::from_utf8(bytes).ok());
        let earlier = std::mem::replace(&mut self.timeline, later.unwrap_or_default());
        let (place, entry) = timeline::only_change(&earlier, &self.timeline)?;
        let known = self.survey.timeline.get_mut(place)?;
        ((&known.place, &known.record, &known.names) == (&entry.place, &entry.record, &entry.names)).then(
            || {
                *known = entry;
                known.place.pane.clone()
            },
        )
    }

    fn notice_events(
        &mut self,
        ready: &Ready,
        now: Boot,
        filter: &WatchFilter,
        news_in: impl Fn(&Survey, &Pane) -> Option<PaneNews>,
    ) {
        let Some(events) = &mut self.events else { return };
        let stream = events.advance(ready, now, |event| {
            if filter.minds_event(&event) {
                self.schedule.handle_event(now, &event, |pane| news_in(&self.survey, pane));
            }
        });
        if stream.is_err() {
            self.events = None;
            self.schedule.handle_stream_ended(now);
        }
    }
}

fn watch_folders(env: &Env) -> std::io::Result<FolderWatch> {
    let folders = [RECORDS, DETAILS, WAITS].map(|folder| env.state.path(folder));
    // No producer may have made them yet.
    folders.iter().try_for_each(|folder| file::make_private_folder(folder))?;
    let watch = FolderWatch::new(&env.state.server)?;
    folders.iter().try_for_each(|folder| watch.add_closely(folder))?;
    Ok(watch)
}
