//! What the board shows at this moment. Only here is it known what the user has been shown.

use crate::agent::request::RequestKind;
use crate::agent::{Agent, outage};
use crate::board::dialog::Window;
use crate::board::draw::{self, View};
use crate::board::layout::{Looks, Rows, Size};
use crate::board::mode::{Listing, Mode};
use crate::board::outgoing::Banner;
use crate::board::preview::{Body, answer_page, answer_rows, inner_width, room_for_screen};
use crate::board::screen::Shown;
use crate::board::state::{Board, Purpose, Scroll};
use crate::board::verb::menu_rows;
use crate::board::wrap::wrap;
use crate::style::{Hue, Palette};
use crate::time::Wall;
use crate::wire::server::ServerName;

/// A longer prompt scrolls with its cursor.
const MAX_TYPED_ROWS: usize = 8;

impl Board {
    /// Scrolls the selection into view, and returns exactly one line for each row of the screen.
    pub fn render(&mut self, now: Wall, size: Size, looks: Looks) -> Vec<String> {
        let banners = self.banners(now, size, looks);
        let footer = self.footer(size);
        let (height, is_answering) = (size.height - footer.len(), matches!(self.mode, Mode::Answering(_)));
        self.rows = match self.zoomed {
            Some(_) => Rows::for_one_agent(height, banners.len()),
            None => Rows::share(height, banners.len(), self.list.all().len(), is_answering),
        };
        self.list.scroll_to_selection(self.rows.list);

        let room = Size { height: self.rows.preview, ..size };
        self.answer_width = inner_width(room);
        let selected = self.list.selected();
        let reading = selected.and_then(|agent| self.readings.answer_of(agent));
        let rows = selected
            .zip(reading)
            .map(|(agent, it)| answer_rows(agent, it, room, looks.palette))
            .unwrap_or_default();
        self.scroll.fit(selected, rows.len(), answer_page(room));
        let view = selected
            .filter(|_| reading.is_none())
            .and_then(|agent| Some((agent, self.screen.view_of(agent)?)));
        let mut can_scroll = room.height > 0 && rows.len() > self.scroll.page;
        let is_previewed = room.height > 0 && !matches!(self.mode, Mode::Help);
        let shows_screen = view.is_some() && is_previewed;
        if let Some((agent, view)) = view.filter(|_| shows_screen) {
            view.draw(room_for_screen(agent, now, room, looks), looks.palette != Palette::None);
            self.scroll.page = view.page().unsigned_abs();
            can_scroll = view.overflows() && agent.asks();
        }
        let last_row = rows.len().min(self.scroll.first_row + self.scroll.page);
        if let Some(agent) =
            selected.filter(|agent| self.readings.is_whole(agent) && last_row == rows.len() && is_previewed)
            && let Some(finish) = self.zoomed.as_mut().and_then(|zoomed| zoomed.being_read.take())
            && agent.need_id == Some(finish)
        {
            self.requests.push((Purpose::Mark, agent.request(RequestKind::Dismiss(Some(finish)))));
        }

        let body = match reading {
            Some(reading) => Body::Answer { reading, rows: &rows[self.scroll.first_row..] },
            None if shows_screen => Body::Screen(self.screen.view().window()),
            None => Body::Screen(Window { above: 0, rows: &[], below: 0 }),
        };
        let position = match (&self.zoomed, self.list.matching().len()) {
            (Some(_), _) => {
                (rows.len() > self.scroll.page).then(|| format!("line {last_row}/{}", rows.len()))
            }
            (None, count) => (count > self.list.page_rows())
                .then(|| format!("{}/{count}", self.list.selected_position() + 1)),
        };
        let legend = self.legend(size.width, position, can_scroll);
        let Board { list, widest, mode, rows, has_heard, .. } = &*self;
        let view = View {
            list,
            widest,
            rows: *rows,
            mode,
            has_heard: *has_heard,
            banners: &banners,
            body,
            footer: &footer,
            legend,
        };
        draw::screen(&view, now, size, looks)
    }

    fn banners(&self, now: Wall, size: Size, looks: Looks) -> Vec<Banner> {
        let failures = self.commands.failures.iter().flat_map(|failure| wrap(failure, size.width, false));
        let mut banners: Vec<Banner> = failures.map(|row| (Hue::Red, row)).collect();
        banners.extend(self.commands.progress().map(|progress| (Hue::Amber, progress)));
        for (hue, text) in self.outgoing.banners(self.list.all(), now, looks.zone) {
            banners.extend(wrap(&text, size.width, false).into_iter().map(|row| (hue, row)));
        }
        banners.extend(
            outage::shared(self.list.all()).iter().map(|outage| (Hue::Red, outage.line(now, looks.zone))),
        );
        let room = Rows::most_banners(size.height).saturating_sub(banners.len());
        banners.splice(..0, self.absence_banners(now, room));
        banners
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

    /// It takes at most half of a screen that has agents, and loses its first rows if that is too little.
    fn footer(&self, size: Size) -> Vec<String> {
        let for_typing = Size { height: MAX_TYPED_ROWS.min(size.height / 3), ..size };
        let mut rows = match &self.mode {
            Mode::Prompting(prompting) => prompting.rows(&self.list, for_typing),
            Mode::NewTask(form) => form.rows(for_typing),
            Mode::Menu(agents) => menu_rows(agents, size.width),
            Mode::List => {
                self.commands.successes.iter().flat_map(|line| wrap(line, size.width, false)).collect()
            }
            _ => Vec::new(),
        };
        let room = if self.list.all().is_empty() { size.height * 3 / 4 } else { size.height / 2 };
        rows.split_off(rows.len().saturating_sub(room))
    }

    fn legend(&self, width: usize, position: Option<String>, can_scroll: bool) -> Banner {
        let warning = self.warning.as_ref().filter(|_| matches!(self.mode, Mode::List));
        let trouble = self.refusal.as_ref().or(warning).map(String::as_str);
        let selected = self.list.selected();
        let has_a_dialog = |agent: &Agent| {
            agent.channel.is_some()
                && self.screen.shown_of(agent).is_none_or(|it| matches!(it, Shown::Dialog(_)))
        };
        let listing = Listing {
            selected,
            position,
            marked: self.list.count_marked(),
            space_goes_to_filter: self.list.filter_ends_in_a_word(),
            is_zoomed: self.zoomed.is_some(),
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
