//! From the board's state to lines of text, and from lines to the bytes that a terminal needs.

use crate::attention::agent::Agent;
use crate::board::column::Column;
use crate::board::layout::{GAP, ROWS_ABOVE_LIST, Rows, Size, Widest};
use crate::board::list::AgentList;
use crate::board::preview::preview;
use crate::board::screen::ScreenWatch;
use crate::inbox::Need;
use crate::style::paint::{bold, paint};
use crate::style::{Hue, Palette};
use crate::text::{clip, columns, fit};
use crate::time::Wall;
use crate::token::cell;

const SELECTED_MARKER: &str = "▸ ";
const NO_MARKER: &str = "  ";

/// On a narrower screen the filter gets the whole top line.
const MIN_WIDTH_FOR_SUMMARY: usize = 30;

/// The headings, then a line for each agent, in at most `width` columns.
pub fn table(agents: &[&Agent], now: Wall, width: usize, palette: Palette) -> Vec<String> {
    let mut widest = Widest::default();
    for agent in agents {
        widest.measure(agent, now);
    }
    let widths = widest.column_widths(width);
    let mut lines = vec![headings(&widths, palette)];
    lines.extend(agents.iter().map(|agent| agent_line(agent, &widths, now, palette)));
    lines
}

/// All that one drawing of the board shows.
pub(super) struct View<'a> {
    pub list: &'a AgentList,
    pub widest: &'a Widest,
    pub rows: Rows,
    pub screen: &'a ScreenWatch,
    /// It takes the place of the legend.
    pub warning: Option<&'a str>,
}

/// The whole board, as exactly `size.height` lines of at most `size.width` columns.
pub(super) fn screen(view: &View<'_>, now: Wall, size: Size, palette: Palette) -> Vec<String> {
    let View { list, rows, .. } = *view;
    let mut lines = vec![filter_line(list, size.width, palette)];
    lines.extend(list_lines(view, now, size.width, palette));
    lines.resize(ROWS_ABOVE_LIST + rows.list, String::new());
    if let Some(agent) = list.selected() {
        let room = Size { width: size.width, height: rows.preview };
        lines.extend(preview(agent, view.screen.lines_of(agent), now, room, palette));
    }
    lines.resize(ROWS_ABOVE_LIST + rows.list + rows.preview, String::new());
    lines.push(match view.warning {
        Some(warning) => paint(palette, Hue::Red, &clip(warning, size.width)),
        None => legend(list, size.width, palette),
    });
    // A screen too low for all of it loses the legend and then its top lines, and keeps the selected agent.
    let lost_above = (ROWS_ABOVE_LIST + 1).saturating_sub(size.height);
    lines.into_iter().skip(lost_above).take(size.height).collect()
}

fn filter_line(list: &AgentList, width: usize, palette: Palette) -> String {
    let summary = match list.all().iter().filter(|agent| agent.need().is_some()).count() {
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
        let line = agent_line(agent, &widths, now, palette);
        if position == selected {
            lines.push(bold(palette, &(clip(SELECTED_MARKER, width) + &line)));
        } else {
            lines.push(clip(NO_MARKER, width) + &line);
        }
    }
    if list.all().is_empty() {
        lines.push(clip("  No agents are running.", width));
    } else if matching.is_empty() {
        lines.push(clip("  No agent matches.", width));
    }
    lines
}

fn legend(list: &AgentList, width: usize, palette: Palette) -> String {
    let count = list.matching().len();
    let position = if count > list.page_rows() {
        format!("{}/{count} · ", list.selected_position() + 1)
    } else {
        String::new()
    };
    let mark = match list.selected() {
        Some(agent) if matches!(agent.need(), Some(Need::Failure | Need::Finish)) => "Ctrl+X dismiss · ",
        Some(agent) if agent.need().is_none() && !agent.is_working() => "Ctrl+R unread · ",
        _ => "",
    };
    let longest_first = [
        format!("{position}↑↓ move · Enter jump · {mark}Esc close"),
        format!("{position}↑↓ · Enter · {mark}Esc"),
        format!("{position}Enter · {mark}Esc"),
    ];
    let legend = longest_first.iter().find(|legend| columns(legend) <= width).unwrap_or(&longest_first[2]);
    paint(palette, Hue::Grey, &clip(legend, width))
}

fn headings(widths: &[(Column, usize)], palette: Palette) -> String {
    let cells = widths.iter().map(|&(column, width)| fit(column.heading(), width));
    paint(palette, Hue::Grey, &join(cells))
}

fn agent_line(agent: &Agent, widths: &[(Column, usize)], now: Wall, palette: Palette) -> String {
    join(widths.iter().map(|&(column, width)| {
        let text = fit(&column.text(agent, now), width);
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
    if agent.is_quiet() {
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
