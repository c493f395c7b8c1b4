//! From the board's state to lines of text, and from lines to the bytes that a terminal needs.

use crate::agent::Agent;
use crate::board::column::Column;
use crate::board::layout::{GAP, Looks, Rows, Size, Widest};
use crate::board::list::AgentList;
use crate::board::mode::{HELP, Mode};
use crate::board::outgoing::Banner;
use crate::board::preview::{Body, preview};
use crate::style::{Hue, Palette, bold, paint};
use crate::text::{clip, columns, fit};
use crate::time::Wall;
use crate::token::cell;

/// The room for the two signs that an agent is selected, and that it is marked.
const NO_MARKER: &str = "  ";

/// On a narrower screen the filter gets the whole top line.
const MIN_WIDTH_FOR_SUMMARY: usize = 30;

/// The headings, then a line for each agent, in at most `width` columns.
pub fn table(agents: &[Agent], now: Wall, width: usize, palette: Palette) -> Vec<String> {
    let mut widest = Widest::for_a_printed_table();
    for agent in agents {
        widest.measure(agent, now);
    }
    let widths = widest.column_widths(width);
    let mut lines = vec![headings(&widths, palette)];
    let all: Vec<&Agent> = agents.iter().collect();
    lines.extend((0..all.len()).map(|at| agent_line(all[at], &all[..at], &widths, now, palette)));
    lines
}

/// All that one drawing of the board shows.
pub(super) struct View<'a> {
    pub list: &'a AgentList,
    pub widest: &'a Widest,
    pub rows: Rows,
    pub mode: &'a Mode,
    /// Some server has answered.
    pub has_heard: bool,
    pub banners: &'a [Banner],
    pub body: Body<'a>,
    /// The rows above the legend: what is being typed, the menu, or what commands have said.
    pub footer: &'a [String],
    /// The last line, which fits the screen.
    pub legend: Banner,
}

/// The whole board, as exactly `size.height` lines of at most `size.width` columns.
pub(super) fn screen(view: &View<'_>, now: Wall, size: Size, looks: Looks) -> Vec<String> {
    let View { list, rows, .. } = *view;
    let palette = looks.palette;
    let painted = |(hue, text): &Banner| paint(palette, *hue, &clip(text, size.width));
    let mut lines: Vec<String> = view.banners.iter().take(rows.banners).map(painted).collect();
    if rows.list > 0 {
        lines.insert(0, filter_line(list, size.width, palette));
        lines.extend(list_lines(view, now, size.width, palette));
    }
    lines.resize(rows.above_list() + rows.list, String::new());
    if let Some(agent) = list.selected() {
        lines.extend(preview(agent, &view.body, now, Size { height: rows.preview, ..size }, looks));
    }
    if matches!(view.mode, Mode::Help) {
        lines = HELP.iter().map(|line| clip(line, size.width)).collect();
    }
    lines.resize(rows.above_list() + rows.list + rows.preview, String::new());
    lines.extend_from_slice(view.footer);
    lines.push(painted(&view.legend));
    // A screen too low for all of it loses the legend and then its top lines, and keeps the selected agent.
    let lost_above = (rows.above_list() + 1).saturating_sub(size.height);
    lines.into_iter().skip(lost_above).take(size.height).collect()
}

fn filter_line(list: &AgentList, width: usize, palette: Palette) -> String {
    let summary = match list.all().iter().filter(|agent| agent.waits_for().is_some()).count() {
        0 => String::new(),
        _ if width < MIN_WIDTH_FOR_SUMMARY => String::new(),
        1 => " 1 needs you".to_owned(),
        count => format!(" {count} need you"),
    };
    let room = width - columns(&summary);
    let typed = match list.filter() {
        "" => paint(palette, Hue::Grey, &fit("/ type to filter", room)),
        filter => fit(&format!("/ {filter}▏"), room),
    };
    typed + &paint(palette, Hue::Orange, &summary)
}

/// The headings and the visible agents.
fn list_lines(view: &View<'_>, now: Wall, width: usize, palette: Palette) -> Vec<String> {
    let list = view.list;
    let matching: Vec<&Agent> = list.matching().collect();
    let selected = list.selected_position();
    let widths = view.widest.column_widths(width.saturating_sub(NO_MARKER.len()));
    let mut lines = vec![clip(NO_MARKER, width) + &headings(&widths, palette)];
    for position in list.visible() {
        let Some(agent) = matching.get(position) else { break };
        let markers =
            [if position == selected { "▸" } else { " " }, if list.is_marked(agent) { "•" } else { " " }];
        let line =
            clip(&markers.concat(), width) + &agent_line(agent, &matching[..position], &widths, now, palette);
        lines.push(if position == selected { bold(palette, &line) } else { line });
    }
    if list.all().is_empty() {
        lines.push(clip(
            if view.has_heard { "  No agents are running. Press ; and then n to start one." } else { "" },
            width,
        ));
    } else if matching.is_empty() {
        lines.push(clip("  No agent matches.", width));
    }
    lines
}

fn headings(widths: &[(Column, usize)], palette: Palette) -> String {
    let cells = widths.iter().map(|&(column, width)| fit(column.heading(), width));
    paint(palette, Hue::Grey, &join(cells))
}

fn agent_line(
    agent: &Agent,
    above: &[&Agent],
    widths: &[(Column, usize)],
    now: Wall,
    palette: Palette,
) -> String {
    let is_its_lead =
        |other: &Agent| agent.lead.as_ref() == Some(&other.pane_id) && agent.server == other.server;
    // Other delegates may stand between the two.
    let head = above.iter().rev().find(|other| is_its_lead(other) || other.lead.is_none());
    let is_under_its_lead = head.is_some_and(|head| is_its_lead(head));
    join(widths.iter().map(|&(column, width)| {
        let text = fit(&column.listed_text(agent, now, is_under_its_lead), width);
        match column {
            Column::State => paint(palette, state_hue(agent), &text),
            Column::Age | Column::Branch | Column::Context | Column::Cost | Column::Pane => {
                paint(palette, Hue::Grey, &text)
            }
            Column::Changes => paint_changes(text, agent, palette),
            _ => text,
        }
    }))
}

/// A finish that has been read is grey, so that it is not taken for one that waits.
fn state_hue(agent: &Agent) -> Hue {
    if agent.snoozed_until().is_some() {
        Hue::Grey
    } else if agent.is_quiet() {
        Hue::Amber
    } else if agent.need().is_some() || agent.is_working() {
        agent.hue()
    } else {
        Hue::Grey
    }
}

/// Each count has its own colour. One that was cut to fit stays plain.
fn paint_changes(mut text: String, agent: &Agent, palette: Palette) -> String {
    for (name, count) in agent.extras().segments() {
        let hue = match name {
            cell::ADDED => Hue::ADDED,
            cell::DELETED => Hue::DELETED,
            _ => Hue::BEHIND,
        };
        text = text.replacen(&count, &paint(palette, hue, &count), 1);
    }
    text
}

fn join(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
}

/// The lines that the terminal shows now. Only those that differ are sent again, because the terminal
/// may be at the far end of a slow link.
#[derive(Debug, Default)]
pub struct DrawnLines(Vec<String>);

impl DrawnLines {
    /// Remembers `lines`, and returns what to write so that the terminal shows them.
    pub fn update(&mut self, lines: Vec<String>) -> String {
        let changed = lines.iter().enumerate().filter(|(row, line)| self.0.get(*row) != Some(line));
        let output = changed.map(|(row, line)| format!("\x1b[{};1H\x1b[2K{line}", row + 1)).collect();
        self.0 = lines;
        output
    }

    /// A resize can leave anything on the screen, so the next update draws every line.
    pub fn forget(&mut self) {
        self.0.clear();
    }
}
