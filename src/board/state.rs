//! The state of an open board, and how news changes it.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::agent::request::{AgentRequest, CommandLine, Outcome};
use crate::agent::{Agent, AgentKey, Need};
use crate::board::answering::End;
use crate::board::commands::Commands;
use crate::board::layout::{Rows, Widest};
use crate::board::list::AgentList;
use crate::board::mode::Mode;
use crate::board::outgoing::Outgoing;
use crate::board::prompting::History;
use crate::board::readings::Readings;
use crate::board::screen::ScreenWatch;
use crate::fleet::FleetEvent;
use crate::stored::record::RunId;
use crate::time::{Boot, Now, earliest};
use crate::wire::fact::IdHash;
use crate::wire::server::{Absence, ServerName};

/// A finger that bounces, and a key that is held until it repeats, both come within this time.
pub(super) const DOUBLED_WITHIN: Duration = Duration::from_millis(700);

const A_MINUTE: Duration = Duration::from_secs(60);

/// Nobody undoes more.
const MAX_UNDONE: usize = 100;

/// How the user leaves the board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(AgentKey),
    Close,
}

/// What a request is for. It comes back with each of the request's outcomes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    Dismissal(Dismissal),
    Mark,
    Screen(u64),
    Reading(AgentKey),
    /// The number tells one round of answering from the next.
    Key(u64),
    Prompt(u64),
    TakeBack(AgentKey),
    Retry(AgentKey),
    Command(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dismissal {
    pub(super) agent_key: AgentKey,
    pub(super) run: Option<RunId>,
}

/// How far the user has scrolled in one answer.
#[derive(Debug, Default)]
pub(super) struct Scroll {
    pub of: Option<(AgentKey, Option<RunId>)>,
    pub first_row: usize,
    pub page: usize,
}

/// The agent that has the whole board.
#[derive(Debug)]
pub(super) struct Zoomed {
    agent_key: AgentKey,
    /// The finish that it had at the user's last key. One that comes later may have nobody looking at it.
    pub being_read: Option<IdHash>,
    /// Every agent that has had the board since the list was last shown.
    pub shown: BTreeSet<AgentKey>,
}

/// The board shows the last agents that it was given, even after a read has failed. It reads and writes nothing
/// itself: agents, keys and outcomes go in, and lines and requests come out.
///
/// On each turn, call [`render`](Self::render) and [`poll`](Self::poll), and then sleep until the
/// [`deadline`](Self::deadline).
#[derive(Debug, Default)]
pub struct Board {
    pub(super) list: AgentList,
    pub(super) widest: Widest,
    /// As they were last drawn.
    pub(super) rows: Rows,
    pub(super) mode: Mode,
    pub(super) screen: ScreenWatch,
    pub(super) readings: Readings,
    pub(super) scroll: Scroll,
    pub(super) zoomed: Option<Zoomed>,
    /// The room for an answer's text, as it was last drawn.
    pub(super) answer_width: usize,
    pub(super) outgoing: Outgoing,
    pub(super) commands: Commands,
    pub(super) history: History,
    /// Where a new task begins if no agent is selected.
    pub(super) users_folder: String,
    /// The board was opened for every server.
    pub(super) is_everywhere: bool,
    pub(super) requests: Vec<(Purpose, AgentRequest)>,
    pub(super) dismissals: Vec<Dismissal>,
    pub(super) answering_generation: u64,
    /// Until then an Enter is taken for the last one again, and after a dialog so is any text.
    pub(super) ignore_repeats_until: Boot,
    pub(super) follows_a_dialog: bool,
    /// The agent that was clicked, if nothing has been pressed since.
    pub(super) clicked: Option<AgentKey>,
    /// The last key was to leave, with something still under way. The number counts what had gone wrong by then.
    pub(super) leaving: Option<(Exit, usize)>,
    /// Says why the list may be stale or incomplete.
    pub(super) warning: Option<String>,
    pub(super) absences: Vec<Absence>,
    pub(super) has_heard: bool,
    /// Says why the last key did nothing, until the next key.
    pub(super) refusal: Option<String>,
}

impl Board {
    pub fn new(users_folder: String, is_everywhere: bool) -> Board {
        Board { users_folder, is_everywhere, ..Board::default() }
    }

    pub fn handle_event(&mut self, now: Now, event: FleetEvent<Purpose>) {
        match event {
            FleetEvent::Agents { server, agents, daemon_is_running } => {
                if server.is_none() {
                    self.warning =
                        (!daemon_is_running).then(|| "No daemon, so no rows: run gentle-status".to_owned());
                }
                self.has_heard = true;
                self.absences.retain(|absence| absence.server != server);
                self.show(now, server.as_ref(), agents);
            }
            FleetEvent::Changed { mut agents, .. } => {
                let answered = self.prepare(now, &mut agents);
                if let Some(agent) =
                    agents.iter().find(|agent| answered.as_ref().is_some_and(|it| agent.has_key(it)))
                {
                    self.check_answered(now.boot, Some(agent));
                }
                self.list.replace_changed(agents);
                self.follow_list();
            }
            // What it last said of the command's own server stays, under a warning that cannot be missed.
            FleetEvent::Absent(Absence { server: None, why, .. }) => self.warning = Some(why),
            FleetEvent::Absent(absence) => {
                self.show(now, absence.server.as_ref(), Vec::new());
                self.absences.retain(|other| other.server != absence.server);
                self.absences.push(absence);
            }
            FleetEvent::Gone(server) => {
                self.absences.retain(|absence| absence.server.as_ref() != Some(&server));
                self.show(now, Some(&server), Vec::new());
            }
            FleetEvent::Outcome(purpose, outcome) => self.handle_outcome(now, purpose, outcome),
        }
    }

    /// The remark stands in place of the legend until the next key.
    pub fn say(&mut self, remark: String) {
        self.refusal = Some(remark);
    }

    pub fn handle_outcome(&mut self, now: Now, purpose: Purpose, outcome: Outcome) {
        match purpose {
            Purpose::Dismissal(dismissal) if outcome == Outcome::Done => {
                self.dismissals.drain(..self.dismissals.len().saturating_sub(MAX_UNDONE));
                self.dismissals.push(dismissal);
            }
            Purpose::Dismissal(Dismissal { agent_key, .. }) => {
                self.list.select_key(&agent_key);
                self.refusal = outcome.complaint();
            }
            Purpose::Mark => self.refusal = outcome.complaint(),
            Purpose::Screen(generation) if generation != self.screen.generation => {}
            Purpose::Screen(_) => {
                self.screen.handle_outcome(now.boot, &outcome);
                match (&self.mode, outcome.complaint()) {
                    (Mode::Answering(_), Some(why)) => self.stop_answering(now.boot, End::no_more_keys(&why)),
                    _ => self.check_answering(now.boot),
                }
            }
            Purpose::Reading(agent_key) => {
                self.readings.handle_outcome(&agent_key, outcome);
                if let Some(agent) = self.list.find_mut(&agent_key) {
                    agent.headline = self.readings.headline_of(agent);
                }
            }
            Purpose::Key(generation) => {
                let answering = match &mut self.mode {
                    Mode::Answering(answering) if generation == self.answering_generation => answering,
                    _ => return self.screen.handle_key_passed(now.boot, None),
                };
                match answering.handle_outcome(&outcome) {
                    Ok(dialog) => self.screen.handle_key_passed(now.boot, dialog),
                    Err(end) => self.stop_answering(now.boot, end),
                }
            }
            Purpose::Prompt(number) => self.outgoing.handle_prompt(number, &outcome),
            Purpose::TakeBack(agent_key) => self.refusal = self.handle_taken_back(agent_key, outcome).err(),
            Purpose::Command(number) => self.commands.handle_outcome(number, outcome),
            Purpose::Retry(agent_key) => self.outgoing.handle_retry(now, &agent_key, &outcome),
        }
    }

    /// Answer each request with [`handle_outcome`](Self::handle_outcome). A board too low for a preview reads no
    /// screen.
    pub fn poll(&mut self, now: Now) -> Vec<(Purpose, AgentRequest)> {
        let mut requests = std::mem::take(&mut self.requests);
        if matches!(self.mode, Mode::Answering(_)) && !self.rows.can_show_a_dialog() {
            self.stop_answering(now.boot, End::no_more_keys("the window is too low to show the dialog"));
        }
        if let Mode::Answering(answering) = &mut self.mode
            && let Some(request) = self
                .list
                .find(&answering.agent_key)
                .and_then(|agent| answering.poll(agent, self.screen.view().readiness()))
        {
            self.screen.handle_key_sent();
            requests.push((Purpose::Key(self.answering_generation), request));
        }
        let retries = self.outgoing.poll_retries(now);
        requests
            .extend(retries.into_iter().map(|request| (Purpose::Retry(request.agent_key.clone()), request)));

        let previewed = self.list.selected().filter(|_| self.rows.preview > 0);
        let visible = self.list.visible();
        while let Some(request) = self.readings.poll(
            previewed,
            self.answer_width,
            self.list.matching().skip(visible.start).take(visible.len()),
        ) {
            requests.push((Purpose::Reading(request.agent_key.clone()), request));
        }
        let on_screen = previewed.filter(|agent| self.readings.answer_of(agent).is_none());
        self.screen.follow(now.boot, on_screen, matches!(self.mode, Mode::Answering(_)));
        requests.extend(
            self.screen.poll(now.boot).map(|request| (Purpose::Screen(self.screen.generation), request)),
        );
        requests
    }

    /// Each is to be run on its server. Answer it as a request.
    pub fn poll_commands(&mut self) -> Vec<(Purpose, Option<ServerName>, CommandLine)> {
        self.commands
            .unsent
            .drain(..)
            .map(|(number, server, line)| (Purpose::Command(number), server, line))
            .collect()
    }

    /// A diff for the user's pager. It waits while they type, since the pager would take their keys.
    pub fn poll_page(&mut self) -> Option<String> {
        self.commands.page.take_if(|_| matches!(self.mode, Mode::List))
    }

    /// The board leaves once nothing is under way, unless some of that has gone wrong.
    pub fn poll_exit(&mut self) -> Option<Exit> {
        let is_done = !self.has_unfinished();
        let (exit, setbacks_before) = self.leaving.take_if(|_| is_done)?;
        self.refusal = None;
        (self.count_setbacks() <= setbacks_before).then_some(exit)
    }

    pub fn deadline(&self, now: Now) -> Option<Boot> {
        let ages_in = self.list.all().iter().filter_map(|agent| agent.ages_in(now.wall)).min();
        let ages_in =
            if self.absences.is_empty() { ages_in } else { ages_in.into_iter().chain([A_MINUTE]).min() };
        earliest([self.screen.deadline(), self.outgoing.deadline(), ages_in.map(|wait| now.boot + wait)])
    }

    pub(super) fn check_answering(&mut self, now: Boot) {
        let Mode::Answering(answering) = &mut self.mode else { return };
        let agent = self.list.find(&answering.agent_key);
        if let Some(end) = answering.check(agent, agent.and_then(|agent| self.screen.shown_of(agent))) {
            self.stop_answering(now, end);
        }
    }

    /// The chosen agents have been dealt with. Those that have just been prompted or retried still look as if they
    /// were in need.
    pub(super) fn move_on(&mut self) {
        self.list.clear_marks();
        if self.zoomed.is_none() {
            self.list.select_next_in_need(|agent| self.outgoing.is_for(&agent.key()));
        }
    }

    pub(super) fn zoom(&mut self) {
        let mut shown = self.zoomed.take().map(|zoomed| zoomed.shown).unwrap_or_default();
        shown.extend(self.list.selected().map(Agent::key));
        self.zoomed = self.list.selected().map(|agent| Zoomed {
            shown,
            agent_key: agent.key(),
            being_read: agent.need_id.filter(|_| agent.need() == Some(Need::Finish)),
        });
    }

    pub(super) fn has_unfinished(&self) -> bool {
        self.outgoing.has_unfinished() || self.commands.has_unfinished()
    }

    pub(super) fn count_setbacks(&self) -> usize {
        self.outgoing.count_setbacks() + self.commands.failures.len()
    }

    fn show(&mut self, now: Now, server: Option<&ServerName>, mut agents: Vec<Agent>) {
        self.readings.keep_only(server, &agents);
        if let Some(answered) = self.prepare(now, &mut agents).filter(|it| it.server.as_ref() == server) {
            self.check_answered(now.boot, agents.iter().find(|agent| agent.has_key(&answered)));
        }
        self.list.replace(server, agents);
        self.follow_list();
    }

    /// Gives the agent whose dialog is being answered.
    fn prepare(&mut self, now: Now, agents: &mut [Agent]) -> Option<AgentKey> {
        for agent in agents {
            agent.headline = self.readings.headline_of(agent);
            self.widest.measure(agent, now.wall);
        }
        if let Mode::Answering(answering) = &self.mode { Some(answering.agent_key.clone()) } else { None }
    }

    /// The selection has to move on before the agent that has been answered sinks in the list.
    fn check_answered(&mut self, now: Boot, agent: Option<&Agent>) {
        if let Mode::Answering(answering) = &mut self.mode
            && let Some(end) = answering.check(agent, None)
        {
            self.stop_answering(now, end);
        }
    }

    fn follow_list(&mut self) {
        self.zoomed
            .take_if(|zoomed| !self.list.selected().is_some_and(|agent| agent.has_key(&zoomed.agent_key)));
        self.outgoing.handle_agents(self.list.all());
    }

    /// The keys that still waited go with the mode.
    fn stop_answering(&mut self, now: Boot, end: End) {
        self.mode = Mode::List;
        (self.ignore_repeats_until, self.follows_a_dialog) = (now + DOUBLED_WITHIN, true);
        self.screen.forget_dialog(now);
        match end {
            End::Answered => self.move_on(),
            End::Replaced => {
                self.refusal = Some("That dialog has closed. Ctrl+A answers the next".to_owned())
            }
            End::Refused(why) => self.refusal = Some(why),
        }
    }
}
