//! The board: every agent in order of need, filtered as the user types.
//!
//! `keys` decodes the terminal's input, and `list` holds the filter and the selection. `column` says what
//! a cell holds, `layout` how much room it gets, and `draw` how it looks. `screen` follows the selected
//! agent's screen, which `preview` shows under the list.

mod column;
pub mod draw;
pub mod keys;
mod layout;
mod list;
mod preview;
mod screen;

use std::time::Duration;

use crate::attention::agent::Agent;
use crate::attention::survey::Survey;
use crate::board::draw::View;
use crate::board::keys::Key;
pub use crate::board::layout::Size;
use crate::board::layout::{ROWS_ABOVE_LIST, Rows, Widest};
use crate::board::list::AgentList;
use crate::board::screen::ScreenWatch;
use crate::inbox::Files;
use crate::style::Palette;
use crate::time::{Boot, Wall};
use crate::wire::herdr::{HerdrError, PaneId};

/// How the user leaves the board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(PaneId),
    Close,
}

/// What the user wants done with an agent's place in the inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marking {
    Dismiss,
    Unread,
}

/// The state of an open board. It shows the last survey that it was given, even after a read has
/// failed. It reads and writes nothing itself: surveys, screens and keys go in, and lines come out.
#[derive(Debug, Default)]
pub struct Board {
    survey: Survey,
    list: AgentList,
    widest: Widest,
    /// As they were last drawn.
    rows: Rows,
    screen: ScreenWatch,
    /// The pane that was clicked, if nothing has been pressed since.
    clicked: Option<PaneId>,
    /// Says why the list may be stale or incomplete, until the next survey.
    warning: Option<String>,
    wanted_mark: Option<Marking>,
    /// Says why the last key did nothing, until the next key.
    refusal: Option<String>,
}

impl Board {
    pub fn show(&mut self, survey: Survey, now: Wall) {
        self.survey = Survey { read_at: survey.read_at.or(Some(now)), ..survey };
        self.warning = None;
        self.list_agents(now);
    }

    pub fn warn_of_no_daemon(&mut self) {
        self.warning = Some("No daemon, so no rows: run gentle-status".to_owned());
    }

    pub fn warn_of_failed_read(&mut self, cause: &HerdrError) {
        self.warning = Some(cause.to_string());
    }

    /// Our files have been read again, and Herdr has not.
    pub fn show_files(&mut self, files: Files, now: Wall) {
        self.survey.files = files;
        self.list_agents(now);
    }

    /// How long until the passing of time changes something on the board.
    pub fn redraw_in(&self, now: Wall) -> Option<Duration> {
        let changes = |agent: &Agent| {
            [agent.age_text_changes_in(now), agent.work_ages_in(now), agent.work_changes_in(now)]
        };
        self.list.all().iter().flat_map(changes).flatten().min()
    }

    /// The pane whose screen is to be read now. Call this after [`render`](Self::render), and answer with
    /// [`handle_screen`](Self::handle_screen). A board too low for a preview reads none.
    pub fn poll_screen(&mut self, now: Boot) -> Option<PaneId> {
        let previewed = if self.rows.preview > 0 { self.list.selected() } else { None };
        self.screen.follow(now, previewed);
        self.screen.poll(now)
    }

    pub fn screen_deadline(&self) -> Option<Boot> {
        self.screen.deadline()
    }

    /// `screen` is `None` if it could not be read.
    pub fn handle_screen(&mut self, now: Boot, screen: Option<&str>) {
        self.screen.handle_read(now, screen);
    }

    pub fn handle_key(&mut self, key: Key) -> Option<Exit> {
        let clicked = self.clicked.take();
        self.refusal = None;
        match key {
            Key::Close => return Some(Exit::Close),
            Key::Enter => return self.selected_pane().map(Exit::Jump),
            Key::Click { row } => return self.handle_click(row, clicked),
            Key::Dismiss => self.wanted_mark = Some(Marking::Dismiss),
            Key::MarkUnread => self.wanted_mark = Some(Marking::Unread),
            Key::Up => self.list.move_up(1),
            Key::Down => self.list.move_down(1),
            Key::PageUp => self.list.move_up(self.list.page_rows()),
            Key::PageDown => self.list.move_down(self.list.page_rows()),
            Key::Home => self.list.select(0),
            Key::End => self.list.select(usize::MAX),
            Key::Char(typed) => self.list.push_to_filter(typed),
            Key::Backspace => self.list.pop_from_filter(),
            Key::ClearLine => self.list.clear_filter(),
        }
        None
    }

    /// The mark that the last key asked for. Call this after each key, and answer with
    /// [`handle_marked`](Self::handle_marked).
    pub fn poll_mark(&mut self) -> Option<(Marking, &Agent)> {
        Some((self.wanted_mark.take()?, self.list.selected()?))
    }

    /// A dismissed agent sinks among the idle ones, so the selection goes on to the next in the inbox.
    pub fn handle_marked(&mut self, mark: Marking, outcome: Result<(), String>) {
        match outcome {
            Ok(()) if mark == Marking::Dismiss => self.list.move_down(1),
            Ok(()) => {}
            Err(refusal) => self.refusal = Some(refusal),
        }
    }

    /// Scrolls the selection into view, and returns exactly one line for each row of the screen.
    pub fn render(&mut self, now: Wall, size: Size, palette: Palette) -> Vec<String> {
        if self.list.all().iter().any(|agent| {
            agent.is_working() && agent.is_quiet() != agent.work(now).is_some_and(|work| work.is_quiet(now))
        }) {
            self.list_agents(now);
        }
        self.rows = Rows::share(size.height, self.list.all().len());
        self.list.scroll_to_selection(self.rows.list);
        let view = View {
            list: &self.list,
            widest: &self.widest,
            rows: self.rows,
            screen: &self.screen,
            warning: self.refusal.as_deref().or(self.warning.as_deref()),
        };
        draw::screen(&view, now, size, palette)
    }

    fn list_agents(&mut self, now: Wall) {
        self.list.replace(self.survey.agents(now));
        for agent in self.list.all() {
            self.widest.measure(agent, now);
        }
    }

    fn selected_pane(&self) -> Option<PaneId> {
        self.list.selected().map(|agent| agent.pane.pane_id.clone())
    }

    /// Only a second click on the same agent jumps, so one that has slid under the pointer is not chosen.
    fn handle_click(&mut self, row: usize, clicked_before: Option<PaneId>) -> Option<Exit> {
        let position = self.list.visible().nth(row.checked_sub(ROWS_ABOVE_LIST)?)?;
        self.list.select(position);
        self.clicked = self.selected_pane();
        if self.clicked == clicked_before { clicked_before.map(Exit::Jump) } else { None }
    }
}
