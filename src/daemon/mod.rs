//! The daemon's core: Herdr's panes in; row tokens, the `gs` label and the stored files out.
//!
//! | Question | File |
//! |---|---|
//! | When is one pane read? | `reads.rs` |
//! | When are all panes read? | `frames.rs` |
//! | What happens to a pane that has been read? | `Daemon::draw` below, `observe.rs` and `draw.rs` |
//! | Which word wins? | `row/reduce.rs` |
//! | When does `done` go away? | `history.rs` |
//! | Which name does an agent show? | `names.rs` |
//! | Which agents does the sidebar list, and how sorted? | `view.rs` |
//! | In what order do requests go to Herdr? | `pane_table.rs`, `writer.rs` |
//! | What counts as a crash? | `crashes.rs` |
//! | When has the focus read a finish? | `focus.rs` |
//! | When is it time for a notice? | `alarm.rs` |
//! | When are its files saved? | `saving.rs` |
//! | When does the daemon leave? | `lifecycle.rs` |

mod action;
mod alarm;
mod behind_upstream;
mod config;
mod crashes;
mod draw;
mod focus;
mod frames;
mod gs;
mod history;
mod lifecycle;
mod names;
mod observe;
mod pane_table;
mod reads;
mod saving;
mod sweep;
mod tracked;
mod view;
mod writer;

use crate::daemon::action::Actions;
pub use crate::daemon::action::{Action, ExitReason, PiProcess, RequestId};
use crate::daemon::alarm::Alarm;
use crate::daemon::behind_upstream::BehindUpstream;
pub use crate::daemon::behind_upstream::{GIT_WITHIN, GitOutcome, MAX_GIT_BYTES};
use crate::daemon::config::Switches;
pub use crate::daemon::config::{Conditions, Config, Mode, Notices, Polling};
use crate::daemon::draw::RowInputs;
use crate::daemon::focus::FocusTrail;
use crate::daemon::frames::Frames;
pub use crate::daemon::lifecycle::{Build, Successor};
use crate::daemon::lifecycle::{Lifecycle, Registration};
use crate::daemon::names::Names;
use crate::daemon::observe::PaneRead;
use crate::daemon::pane_table::PaneTable;
pub use crate::daemon::reads::FLOOR;
use crate::daemon::saving::Saving;
pub use crate::daemon::sweep::Sweep;
use crate::daemon::tracked::{PaneRequest, Purpose};
use crate::daemon::view::ViewKeeper;
pub use crate::daemon::writer::SOURCE;
use crate::inbox::Files;
use crate::stored::ledger::Ledger;
pub use crate::stored::perf::Frame;
use crate::stored::preferences::View;
use crate::stored::record::RecordId;
use crate::stored::refresh::Refresh;
use crate::stored::timeline::TimelineEntry;
use crate::subscription::Subscription;
use crate::text::counted;
use crate::time::{Boot, ClockWatch, Due, Now};
use crate::wire::List;
use crate::wire::herdr::{Event, HerdrError, HerdrResult, MAX_PANES, Pane, PaneId, Place, Reply};

/// The daemon of one Herdr server, as a pure state machine. It passes inputs to the smaller machines
/// that it is made of, and those hold the rules.
///
/// Give each input to a `handle_*` method, then call [`Daemon::poll`] and carry out what it returns.
/// Call `poll` again at [`Daemon::deadline`].
#[derive(Debug)]
pub struct Daemon {
    config: Config,
    conditions: Conditions,
    lifecycle: Lifecycle,
    panes: PaneTable,
    focus: FocusTrail,
    frames: Frames,
    subscription: Subscription,
    registration: Registration,
    upstream: BehindUpstream,
    names: Names,
    view: ViewKeeper,
    saving: Saving,
    alarm: Alarm,
    /// Of the panes in the reply that is being handled.
    files: Files,
    clock: ClockWatch,
    actions: Actions,
}

impl Daemon {
    pub fn new(
        config: Config,
        conditions: Conditions,
        ledger: Ledger,
        timeline: Vec<TimelineEntry>,
    ) -> Daemon {
        Daemon {
            config,
            view: ViewKeeper::new(conditions.preferences.view),
            conditions,
            names: Names::default(),
            lifecycle: Lifecycle::new(&config),
            panes: PaneTable::restored(timeline),
            focus: FocusTrail::default(),
            frames: Frames::new(&config),
            subscription: Subscription::default(),
            registration: Registration::default(),
            upstream: BehindUpstream::new(config.check_upstream_every),
            saving: Saving::new(ledger),
            alarm: Alarm::default(),
            files: Files::default(),
            clock: ClockWatch::default(),
            actions: Actions::default(),
        }
    }

    pub fn handle_conditions(&mut self, conditions: Conditions) {
        self.alarm.handle_change(self.conditions.notices, conditions.notices);
        self.conditions.notices = conditions.notices;
        if conditions == self.conditions {
            return;
        }
        if conditions.registry != self.conditions.registry {
            self.registration.ask_soon();
        }
        self.conditions = conditions;
        self.handle_gs_scan();
    }

    /// A producer, a hook or a command has written to the refresh file.
    pub fn handle_refresh(&mut self, refresh: Refresh) {
        match refresh {
            Refresh::Panes(panes) => {
                for pane in panes {
                    self.request_read(pane);
                }
            }
            Refresh::Everything => self.frames.request(),
        }
    }

    pub fn handle_gs_scan(&mut self) {
        // The sidebar may have been off, and our view cleared, between two readings of the conditions.
        self.view.check();
        self.frames.request();
        for tracked in self.panes.iter_mut() {
            tracked.gs.request_check();
        }
    }

    /// An error means that the subscription has ended, or could not be made.
    pub fn handle_event(&mut self, now: Now, event: Result<Event, HerdrError>) {
        match event {
            Ok(Event::Subscribed) => {
                self.subscription.started(now.boot);
                self.names.request_agents();
                self.names.request_tabs();
                self.view.check();
                self.frames.request();
            }
            Ok(Event::Updated(pane)) => {
                let switches = self.switches();
                let Some(tracked) = self.panes.on_terminal_of(&pane) else { return };
                if tracked.name.handle_update(&pane) {
                    self.names.request_agents();
                }
                if draw::is_worth_reading(now, switches, &self.upstream, tracked, &pane) {
                    tracked.reads.request();
                }
            }
            Ok(Event::Roster(id)) => {
                // An agent can start with a name, and a pane with a new tab that has a label.
                self.names.request_agents();
                self.names.request_tabs();
                match self.subscription.replaying_until(now.boot) {
                    Some(replay_ends) => self.frames.catch_up_at(replay_ends),
                    None => self.request_read(id),
                }
            }
            Ok(Event::Focused(id)) => {
                self.focus.handle_focused(&id);
                for tracked in self.panes.iter_mut() {
                    let has_come_here = *tracked.id() == id;
                    if tracked.focus.is_changed_by(has_come_here)
                        || (has_come_here && tracked.history.has_unseen_finish())
                    {
                        tracked.reads.request();
                    }
                }
            }
            // The next frame finds the panes that went with a tab; their rows went with them.
            Ok(Event::Regrouped) => self.names.request_tabs(),
            Ok(Event::Other) => {}
            Err(failure) => {
                if self.subscription.is_up() {
                    self.frames.request();
                }
                self.subscription.lost(now.boot);
                self.actions.log(format!("no event subscription, polling meanwhile: {failure}"));
            }
        }
    }

    /// The records that panes have had, which their headers may no longer lead to.
    pub fn linked_records(&self) -> Vec<RecordId> {
        self.panes.links().map(|link| link.id).collect()
    }

    /// Call before [`Daemon::handle_reply`], with the files of the panes in that reply.
    pub fn handle_files(&mut self, files: Files) {
        self.files = files;
    }

    /// The answer to [`Action::Herdr`].
    pub fn handle_reply(&mut self, now: Now, id: RequestId, outcome: HerdrResult) {
        self.watch_clock(now);
        if let Err(failure) = &outcome
            && !failure.is_pane_gone()
        {
            self.actions.log(failure.to_string());
            self.frames.handle_failed_request(now.boot);
        }
        if let Some(began) = self.frames.take_in_flight(id) {
            match outcome {
                Ok(Reply::Panes(panes)) => self.handle_list(now, id, began, panes),
                other => self.handle_failed_list(now.boot, other.err().unwrap_or(HerdrError::Garbled)),
            }
        } else if self.registration.is_waiting_for(id) {
            if let Some(plugin) = self.registration.handle_reply(outcome, &mut self.actions) {
                self.lifecycle.handle_plugin(plugin, &mut self.frames);
            }
        } else if self.names.is_waiting_for(id) {
            if self.names.handle_reply(id, outcome) {
                self.frames.request();
            }
        } else if self.view.is_waiting_for(id) {
            self.view.handle_reply(&outcome, &mut self.actions);
        } else {
            self.handle_pane_reply(now, id, outcome);
        }
        self.files = Files::default();
    }

    /// The answer to [`Action::FindLivingPi`].
    pub fn handle_living_pi(&mut self, pane: &PaneId, found: PiProcess) {
        let Some(tracked) = self.panes.get_mut(pane) else { return };
        let Some(interruption) = tracked.crash.take_suspect() else { return };
        if found == PiProcess::Gone {
            self.saving.add_interruption(pane.clone(), interruption);
            tracked.reads.request();
        }
    }

    /// The answer to [`Action::Git`].
    pub fn handle_git(&mut self, now: Now, folder: &str, outcome: GitOutcome) {
        if let Some(behind) = self.upstream.handle_git(now.boot, folder, outcome, &mut self.actions) {
            self.panes.handle_behind(folder, behind);
        }
        if let Some(checkout) = self.upstream.checkout(folder) {
            self.panes.handle_branch(folder, checkout.branch.as_ref(), &mut self.saving);
        }
    }

    /// The answer to [`Action::Stamp`].
    pub fn handle_stamp(&mut self, now: Now, folder: &str, stamp: Option<u64>) {
        if let Some(behind) = self.upstream.handle_stamp(now.boot, folder, stamp, &mut self.actions) {
            self.panes.handle_behind(folder, behind);
        }
    }

    pub fn handle_stop(&mut self, now: Now) {
        if self.lifecycle.is_stopping() {
            return;
        }
        self.lifecycle.stop(now.boot);
        for tracked in self.panes.iter_mut() {
            tracked.release_gs();
        }
    }

    pub fn poll(&mut self, now: Now) -> Vec<Action> {
        self.watch_clock(now);
        if !self.config.once && self.subscription.poll(now.boot) {
            self.actions.push(Action::Subscribe);
        }
        if self.lifecycle.is_stopping() {
            self.panes.poll_while_stopping(now.boot, &mut self.actions);
        } else {
            self.panes.poll(now.boot, &self.switches(), &mut self.actions);
            self.poll_frame(now.boot);
            self.names.poll(now.boot, &mut self.actions);
            if !self.config.once {
                self.view.poll(now.boot, self.switches().view, &mut self.actions);
                if self.alarm.poll(now, self.conditions.notices) {
                    self.actions.push(Action::Notify);
                }
            }
        }
        self.upstream.poll(&mut self.actions);

        let exit = self.lifecycle.reason_to_leave(now.boot, &self.panes, &self.frames, &self.upstream);
        if !self.config.once {
            self.saving.poll_ledger(&mut self.actions);
            let is_due = self.next_timeline_save().is_some_and(|due| due.has_come(now.boot));
            if is_due || (exit.is_some() && self.saving.timeline_due().is_some()) {
                self.saving.save_timeline(now.boot, self.panes.timeline(), &mut self.actions);
            }
        }
        if let Some(reason) = exit {
            self.actions.push(Action::Exit(reason));
        }
        self.actions.take()
    }

    pub fn deadline(&self) -> Option<Boot> {
        if let Some(stop_by) = self.lifecycle.stop_by() {
            return Some(stop_by);
        }
        let mut timers = vec![self.panes.next_read(), self.frames.next(&self.panes), self.names.next()];
        if !self.config.once {
            timers.push(self.subscription.deadline().map(Due::At));
            timers.push(self.next_timeline_save());
            timers.push(self.alarm.deadline().map(Due::At));
        }
        timers.into_iter().flatten().min().map(Due::deadline)
    }

    fn switches(&self) -> Switches {
        let Conditions { sidebar_on, ages, places, unwired, gs_root, preferences, .. } = &self.conditions;
        let rows = *sidebar_on && self.lifecycle.shows_rows();
        Switches {
            rows,
            ages: *ages,
            places: *places,
            unwired: *unwired,
            preferences: *preferences,
            view: if rows { preferences.view } else { View::All },
            gs_label: *sidebar_on && gs_root.is_some() && self.lifecycle.is_running() && !self.config.once,
            polls_busy_rows: !self.subscription.is_up() || self.config.polling.fast_for_any_busy_row,
            once: self.config.once,
        }
    }

    /// Saving waits until new words have been drawn, so that the disk never delays one.
    fn next_timeline_save(&self) -> Option<Due> {
        let due = self.saving.timeline_due()?;
        if self.panes.any_urgent_write() { None } else { Some(due) }
    }

    fn request_read(&mut self, id: PaneId) {
        match self.panes.get_or_add(id) {
            Some(tracked) => tracked.reads.request(),
            // The table is full, and a frame drops the panes that have closed.
            None => self.frames.request(),
        }
    }

    fn watch_clock(&mut self, now: Now) {
        if let Some(step) = self.clock.step(now) {
            for tracked in self.panes.iter_mut() {
                tracked.history.handle_clock_step(step);
            }
            self.saving.timeline_changed();
            self.frames.request();
        }
    }

    fn poll_frame(&mut self, now: Boot) {
        if !self.frames.next(&self.panes).is_some_and(|due| due.has_come(now)) {
            return;
        }
        self.actions.push(Action::Maintain);
        self.frames.begin(now, &mut self.actions);
        if !self.config.once && !self.frames.last_failed() {
            self.registration.poll(now, &mut self.actions);
        }
    }

    /// `read` is the request that the pane came from, and `places` are those of all panes. Returns how many
    /// tokens are set or cleared.
    fn draw(&mut self, now: Now, read: RequestId, pane: &Pane, places: &[Place]) -> usize {
        let switches = self.switches();
        if pane.focused {
            self.focus.handle_focused(&pane.pane_id);
        }
        let Some(tracked) = self.panes.place(pane, &mut self.saving) else { return 0 };
        if !tracked.can_draw_from(read) {
            tracked.handle_outdated_read(pane);
            return 0;
        }
        tracked.handle_read(now.boot, read, pane, &mut self.saving);
        let earlier_period = tracked.history.period().cloned();
        let files = self.files.of_pane(pane, tracked.history.link.as_ref(), || places.to_vec());
        let pane_read = PaneRead { now, pane, files, switches };
        let names = pane_read.find_names(&mut self.names, tracked, &mut self.saving);
        let name = names.all().next();
        let had_the_focus = tracked.focus.reads_at().is_some();
        let Some(agent) = pane_read.observe(tracked, name, &mut self.saving, &mut self.actions) else {
            return 0;
        };

        // Only a list shows whether the pane that the focus has left is still there.
        if !had_the_focus && tracked.focus.reads_at().is_some() {
            self.frames.request();
        }
        let calls_for = agent.need_id.filter(|_| agent.calls());
        if std::mem::replace(&mut tracked.calls_for, calls_for) != calls_for && calls_for.is_some() {
            self.alarm.handle_call(now, agent.since, self.conditions.notices);
        }

        let history = tracked.history.clone();
        let inputs = RowInputs {
            now,
            pane,
            assessment: &agent.local.assessment,
            row: agent.local.row.as_ref(),
            history: &history,
            switches,
        };
        if inputs.needs_fast_poll() {
            self.frames.poll_faster(now.boot);
        }
        let has_new_state = history.period() != earlier_period.as_ref();
        if inputs.follow_git(has_new_state, &mut self.upstream, tracked, &mut self.actions) {
            self.saving.timeline_changed();
        }
        let count = inputs.write(&agent, name.is_some(), &self.upstream, tracked, &mut self.actions);
        if !switches.once && (self.names.are_known() || !switches.rows) {
            tracked.show_name(now.boot, pane, &names);
        }
        if !switches.gs_label && !switches.once {
            tracked.release_gs();
        }
        count
    }

    fn handle_list(&mut self, now: Now, id: RequestId, began: Boot, list: List<Pane>) {
        let List { readable: panes, unreadable } = list;
        if self.frames.unreachable_since().is_some() {
            self.subscription.server_is_back(now.boot);
        }
        self.frames.handle_success();
        self.view.recheck(now.boot);
        self.names.retry_failed(now.boot);
        if !self.subscription.is_up() {
            self.names.recheck(now.boot);
        }
        let mut tokens = 0;
        let places: Vec<Place> = panes.iter().map(Place::of).collect();
        for pane in &panes {
            tokens += self.draw(now, id, pane, &places);
        }
        if unreadable == 0 {
            if self.focus.has_left_a_closed_pane(&panes) {
                self.panes.iter_mut().for_each(|tracked| tracked.focus.handle_landing());
            }
            for link in self.panes.forget_unlisted(id, &panes, &mut self.saving) {
                self.actions.push(Action::CloseRecord(link.session, link.id));
            }
            self.upstream.retain(|folder| self.panes.has_row_in(folder));
        } else {
            self.actions.log(format!(
                "there is no row for {} in Herdr's list that could not be read",
                counted(unreadable, "pane")
            ));
        }
        if panes.len() > MAX_PANES {
            self.actions
                .log(format!("Herdr has more than {MAX_PANES} panes, and those beyond that get no row"));
        }
        let took = now.boot.since(began);
        self.actions.push(Action::Frame(Frame { full: true, took, panes: panes.len(), tokens }));
    }

    /// A failed list says nothing about the panes, so nothing is drawn, forgotten or recorded.
    fn handle_failed_list(&mut self, now: Boot, failure: HerdrError) {
        if self.config.once {
            self.actions.push(Action::Exit(ExitReason::OneFrameFailed(failure)));
            return;
        }
        self.frames.handle_failure(now, &failure);
        if self.lifecycle.has_outlived_herdr(now, &self.frames) {
            self.actions.push(Action::Exit(ExitReason::HerdrGone));
        }
    }

    fn handle_pane_reply(&mut self, now: Now, id: RequestId, outcome: HerdrResult) {
        let switches = self.switches();
        let Some(tracked) = self.panes.waiting_for(id) else { return };
        let Some(PaneRequest { purpose, sent_at, .. }) = tracked.finish_request(self.actions.next_id())
        else {
            return;
        };
        let pane_id = tracked.id().clone();
        match (purpose, outcome) {
            (_, Err(failure)) if failure.is_pane_gone() => {
                tracked.handle_gone();
                // A pane that has moved stops answering to its old id too, and only a list can tell.
                if tracked.history.period().is_some() || self.saving.interruption(&pane_id).is_some() {
                    self.frames.request();
                } else {
                    self.panes.remove(&pane_id);
                }
            }
            (Purpose::Read, Ok(Reply::Pane(pane))) => {
                // Herdr can answer for an old id with the pane's new one, which has its own entry.
                if pane.pane_id != pane_id && tracked.terminal().is_none() {
                    self.panes.remove(&pane_id);
                }
                let tokens = self.draw(now, id, &pane, &self.panes.places());
                let took = now.boot.since(sent_at);
                self.actions.push(Action::Frame(Frame { full: false, took, panes: 1, tokens }));
            }
            // The next frame reads it.
            (Purpose::Read, _) => {}
            (Purpose::Write, Ok(_)) => tracked.writer.handle_success(),
            (Purpose::Write, Err(_)) => tracked.handle_failed_write(),
            (Purpose::CheckCrash, Ok(Reply::Processes(processes))) => {
                self.actions.push(Action::FindLivingPi { pane: pane_id, shell_pid: processes.shell_pid });
            }
            (Purpose::CheckCrash, _) => tracked.crash.handle_failed_check(now.wall),
            (Purpose::CheckGs, outcome) => {
                if switches.gs_label
                    && let Some(root) = &self.conditions.gs_root
                {
                    tracked.handle_gs_check(now.boot, root, &outcome);
                }
            }
        }
    }
}
