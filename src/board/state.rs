//! The state of an open board, and how news changes it.

use std::time::Duration;

use crate::agent::request::{AgentRequest, Outcome};
use crate::agent::{Agent, AgentKey, outage};
use crate::board::answering::End;
use crate::board::dialog::Window;
use crate::board::draw::{self, View};
use crate::board::layout::{Looks, Rows, Size, Widest};
use crate::board::list::AgentList;
use crate::board::mode::{Listing, Mode};
use crate::board::outgoing::{Banner, Outgoing};
use crate::board::preview::{Body, answer_page, answer_rows, room_for_screen};
use crate::board::readings::Readings;
use crate::board::screen::{ScreenWatch, Shown};
use crate::fleet::FleetEvent;
use crate::stored::record::RunId;
use crate::style::{Hue, Palette};
use crate::text::{clip, columns};
use crate::time::{Boot, Now, Wall, earliest};
use crate::wire::server::{Absence, ServerName};

/// A finger that bounces, and a key that is held until it repeats, both come within this time.
pub(super) const DOUBLED_WITHIN: Duration = Duration::from_millis(700);

const A_MINUTE: Duration = Duration::from_secs(60);

/// A longer prompt scrolls with its cursor.
const MAX_PROMPT_ROWS: usize = 8;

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
    Retry(AgentKey),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dismissal {
    pub(super) agent_key: AgentKey,
    pub(super) run: Option<RunId>,
}

/// How far the user has scrolled in one answer.
#[derive(Debug, Default)]
pub(super) struct Scroll {
    of: Option<(AgentKey, Option<RunId>)>,
    pub first_row: usize,
    pub page: usize,
}

/// The board shows the last agents that it was given, even after a read has failed. It reads and writes nothing
/// itself: agents, keys and outcomes go in, and lines and requests come out.
///
/// On each turn, call [`render`](Self::render) and [`poll`](Self::poll), and then sleep until the
/// [`deadline`](Self::deadline).
#[derive(Debug, Default)]
pub struct Board {
    pub(super) list: AgentList,
    widest: Widest,
    /// As they were last drawn.
    pub(super) rows: Rows,
    pub(super) mode: Mode,
    pub(super) screen: ScreenWatch,
    readings: Readings,
    pub(super) scroll: Scroll,
    pub(super) outgoing: Outgoing,
    pub(super) requests: Vec<(Purpose, AgentRequest)>,
    pub(super) dismissals: Vec<Dismissal>,
    pub(super) answering_generation: u64,
    /// Until then an Enter is taken for the last one again, and after a dialog so is any text.
    pub(super) ignore_repeats_until: Boot,
    /// The agent that was clicked, if nothing has been pressed since.
    pub(super) clicked: Option<AgentKey>,
    /// The last key would have closed the board with something still on its way.
    pub(super) was_warned: bool,
    /// Says why the list may be stale or incomplete.
    warning: Option<String>,
    absences: Vec<Absence>,
    has_heard: bool,
    /// Says why the last key did nothing, until the next key.
    pub(super) refusal: Option<String>,
}

impl Board {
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
                    self.widest.measure(agent, now.wall);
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
        while let Some(request) =
            self.readings.poll(previewed, self.list.matching().skip(visible.start).take(visible.len()))
        {
            requests.push((Purpose::Reading(request.agent_key.clone()), request));
        }
        let on_screen = previewed.filter(|agent| self.readings.answer_of(agent).is_none());
        self.screen.follow(now.boot, on_screen, matches!(self.mode, Mode::Answering(_)));
        requests.extend(
            self.screen.poll(now.boot).map(|request| (Purpose::Screen(self.screen.generation), request)),
        );
        requests
    }

    pub fn deadline(&self, now: Now) -> Option<Boot> {
        let ages_in = self.list.all().iter().filter_map(|agent| agent.ages_in(now.wall)).min();
        let ages_in =
            if self.absences.is_empty() { ages_in } else { ages_in.into_iter().chain([A_MINUTE]).min() };
        earliest([self.screen.deadline(), self.outgoing.deadline(), ages_in.map(|wait| now.boot + wait)])
    }

    /// Scrolls the selection into view, and returns exactly one line for each row of the screen.
    pub fn render(&mut self, now: Wall, size: Size, looks: Looks) -> Vec<String> {
        let outages = outage::shared(self.list.all());
        let mut banners = self.outgoing.banners(now, looks.zone);
        banners.extend(outages.iter().map(|outage| (Hue::Red, outage.line(now, looks.zone))));
        let room = Rows::most_banners(size.height).saturating_sub(banners.len());
        banners.splice(..0, self.absence_banners(now, room));
        let is_answering = matches!(self.mode, Mode::Answering(_));
        let prompt = self.prompt_rows(size);
        self.rows =
            Rows::share(size.height - prompt.len(), banners.len(), self.list.all().len(), is_answering);
        self.list.scroll_to_selection(self.rows.list);

        let room = Size { height: self.rows.preview, ..size };
        let selected = self.list.selected();
        let reading = selected.and_then(|agent| self.readings.answer_of(agent));
        let rows = selected
            .zip(reading)
            .map(|(agent, reading)| answer_rows(agent, reading, room))
            .unwrap_or_default();
        self.scroll.fit(selected, rows.len(), answer_page(room));
        let view = selected
            .filter(|_| reading.is_none())
            .and_then(|agent| Some((agent, self.screen.view_of(agent)?)));
        let mut can_scroll = room.height > 0 && rows.len() > self.scroll.page;
        let shows_screen = view.is_some() && room.height > 0 && !matches!(self.mode, Mode::Help);
        if let Some((agent, view)) = view.filter(|_| shows_screen) {
            view.draw(room_for_screen(agent, now, room, looks), looks.palette != Palette::None);
            self.scroll.page = view.page().unsigned_abs();
            can_scroll = view.overflows() && agent.asks();
        }
        let body = match reading {
            Some(reading) => Body::Answer { reading, rows: &rows[self.scroll.first_row..] },
            None if shows_screen => Body::Screen(self.screen.view().window()),
            None => Body::Screen(Window { above: 0, rows: &[], below: 0 }),
        };
        let legend = self.legend(size.width, can_scroll);
        let Board { list, widest, mode, .. } = &*self;
        draw::screen(
            &View {
                list,
                widest,
                rows: self.rows,
                mode,
                has_heard: self.has_heard,
                banners: &banners,
                body,
                prompt: &prompt,
                legend,
            },
            now,
            size,
            looks,
        )
    }

    pub(super) fn check_answering(&mut self, now: Boot) {
        let Mode::Answering(answering) = &mut self.mode else { return };
        let agent = self.list.find(&answering.agent_key);
        if let Some(end) = answering.check(agent, agent.and_then(|agent| self.screen.shown_of(agent))) {
            self.stop_answering(now, end);
        }
    }

    /// Agents that have just been prompted or retried still look as if they were in need.
    pub(super) fn move_on(&mut self) {
        self.list.select_next_in_need(|agent| self.outgoing.is_for(&agent.key()));
    }

    fn show(&mut self, now: Now, server: Option<&ServerName>, mut agents: Vec<Agent>) {
        self.readings.keep_only(server, &agents);
        for agent in &mut agents {
            agent.headline = self.readings.headline_of(agent);
            self.widest.measure(agent, now.wall);
        }
        // The selection has to move on before the agent that has been answered sinks in the list.
        if let Mode::Answering(answering) = &mut self.mode
            && answering.agent_key.server.as_ref() == server
            && let Some(end) =
                answering.check(agents.iter().find(|agent| agent.key() == answering.agent_key), None)
        {
            self.stop_answering(now.boot, end);
        }
        self.list.replace(server, agents);
        self.outgoing.handle_agents(self.list.all());
    }

    /// The first begins with the name of the agent that the prompt is for.
    fn prompt_rows(&self, size: Size) -> Vec<String> {
        let Mode::Prompting(agent, line) = &self.mode else { return Vec::new() };
        let name = clip(&format!("{}: ", clip(agent.called(), size.width / 4)), size.width);
        let room = Size { width: size.width - columns(&name), height: MAX_PROMPT_ROWS.min(size.height / 3) };
        let starts = std::iter::once(name.clone()).chain(std::iter::repeat(" ".repeat(columns(&name))));
        starts.zip(line.rows(room)).map(|(start, row)| start + &row).collect()
    }

    /// A line for each server that is out of reach, or one for them all if the screen has no room for that.
    fn absence_banners(&self, now: Wall, room: usize) -> Vec<Banner> {
        let mut lines: Vec<String> = self.absences.iter().map(|absence| absence.line(now)).collect();
        if lines.len() > room.max(1) {
            let rest = self.absences[room.max(1) - 1..].iter().filter_map(|absence| absence.server.as_ref());
            lines.truncate(room.max(1) - 1);
            lines.push(format!(
                "Out of reach: {}",
                rest.map(ServerName::as_str).collect::<Vec<_>>().join(", ")
            ));
        }
        lines.into_iter().map(|line| (Hue::Amber, line)).collect()
    }

    /// The keys that still waited go with the mode.
    fn stop_answering(&mut self, now: Boot, end: End) {
        self.mode = Mode::List;
        self.ignore_repeats_until = now + DOUBLED_WITHIN;
        self.screen.forget_dialog(now);
        match end {
            End::Answered => self.move_on(),
            End::Replaced => {
                self.refusal = Some("That dialog has closed. Ctrl+A answers the next".to_owned())
            }
            End::Refused(why) => self.refusal = Some(why),
        }
    }

    fn legend(&self, width: usize, can_scroll: bool) -> Banner {
        let warning = self.warning.as_ref().filter(|_| matches!(self.mode, Mode::List));
        let trouble = self.refusal.as_ref().or(warning).map(String::as_str);
        let count = self.list.matching().len();
        let position =
            (count > self.list.page_rows()).then(|| format!("{}/{count}", self.list.selected_position() + 1));
        let selected = self.list.selected();
        let has_a_dialog = |agent: &Agent| {
            agent.channel.is_some()
                && self.screen.shown_of(agent).is_none_or(|it| matches!(it, Shown::Dialog(_)))
        };
        let listing = Listing {
            selected,
            position,
            can_answer: selected.is_some_and(|agent| !agent.is_pi() || has_a_dialog(agent)),
            can_scroll,
            can_undo: !self.dismissals.is_empty(),
            readiness: self.screen.view().readiness(),
            trouble,
        };
        let hue = match self.mode {
            _ if trouble.is_some() => Hue::Red,
            Mode::List | Mode::Help => Hue::Grey,
            _ => Hue::Orange,
        };
        (hue, self.mode.legend(&listing, width))
    }
}

impl Scroll {
    /// Another answer is shown from its top.
    fn fit(&mut self, agent: Option<&Agent>, rows: usize, page: usize) {
        let of = agent.map(|agent| (agent.key(), agent.run));
        let first_row = if of == self.of { self.first_row.min(rows.saturating_sub(page)) } else { 0 };
        *self = Scroll { of, first_row, page };
    }
}
