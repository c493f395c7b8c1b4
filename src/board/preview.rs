//! What stands under the list: the selected agent's facts, and then its answer or the end of its screen.

use crate::agent::outage::Outage;
use crate::agent::{Agent, Need};
use crate::board::column::{Column, or_empty};
use crate::board::dialog::Window;
use crate::board::layout::{Looks, Size};
use crate::board::wrap::wrap;
use crate::channel::{ChangedFile, Reading};
use crate::stored::detail::DelegateDetail;
use crate::style::{Hue, Palette, paint};
use crate::text::{clip, columns, harmless};
use crate::time::{Wall, span_text};
use crate::token::Role;
use crate::wire::fact::TaskStatus;

/// The margin sets another program's words apart from the board's own.
const MARGIN: &str = "│ ";

/// The title, the facts and the files.
const ROWS_ABOVE_ANSWER: usize = 3;

pub enum Body<'a> {
    Screen(Window<'a>),
    /// `rows` are those of [`answer_rows`], from the first that is to be shown.
    Answer {
        reading: &'a Reading,
        rows: &'a [String],
    },
}

/// At most `size.height` lines of at most `size.width` columns.
pub fn preview(agent: &Agent, body: &Body<'_>, now: Wall, size: Size, looks: Looks) -> Vec<String> {
    let remark = |text: &str| paint(looks.palette, Hue::Grey, &clip(&format!("  {text}"), size.width));
    let margin = paint(looks.palette, Hue::Grey, &clip(MARGIN, size.width));
    let quoted = |row: &String| format!("{margin}{row}");
    let mut lines = heading(agent, now, size, looks);
    match *body {
        Body::Answer { reading, rows } => {
            if !reading.files.is_empty() {
                lines.push(remark(&joined(reading.files.iter().map(|file| file_text(file, agent)))));
            }
            lines.extend(rows.iter().take(size.height.saturating_sub(lines.len())).map(quoted));
        }
        Body::Screen(Window { above, rows, below }) => {
            let hue = if agent.asks() { Hue::Amber } else { Hue::Grey };
            let counted = |arrow: char, count: usize| {
                let text = format!("{arrow} {count} more {}", if count == 1 { "line" } else { "lines" });
                (count > 0).then(|| paint(looks.palette, hue, &clip(&text, size.width)))
            };
            lines.extend(counted('↑', above));
            lines.extend(rows.iter().map(quoted));
            lines.extend(counted('↓', below));
        }
    }
    lines
}

/// The room for the agent's dialog or screen, which is at least half of the preview's.
pub fn room_for_screen(agent: &Agent, now: Wall, size: Size, looks: Looks) -> Size {
    Size {
        width: inner_width(size),
        height: size.height.saturating_sub(heading(agent, now, size, looks).len()),
    }
}

/// A question needs the room more than the delegates do.
fn heading(agent: &Agent, now: Wall, size: Size, looks: Looks) -> Vec<String> {
    let mut lines = vec![title(agent, size.width, looks.palette)];
    let facts = facts(agent, now, looks);
    if !facts.is_empty() {
        lines.push(paint(looks.palette, Hue::Grey, &clip(&format!("  {facts}"), size.width)));
    }
    let room = if agent.asks() { 1 } else { (size.height / 2).saturating_sub(lines.len()).max(1) };
    let delegates = delegate_lines(agent.delegates(), now, room);
    lines.extend(delegates.iter().map(|line| clip(line, size.width)));
    lines
}

/// How many of an answer's rows are sure to be shown at once.
pub fn answer_page(size: Size) -> usize {
    size.height.saturating_sub(ROWS_ABOVE_ANSWER).max(1)
}

/// The whole answer, and then each file, as rows that are safe for a terminal.
pub fn answer_rows(agent: &Agent, reading: &Reading, size: Size, palette: Palette) -> Vec<String> {
    let answer = reading.latest_answer().unwrap_or_default().trim_matches('\n');
    let mut lines: Vec<String> = answer.lines().map(str::to_owned).collect();
    if reading.is_cut {
        lines.push("… This answer is cut off here. `gentle-status result` has all that there is.".to_owned());
    }
    // One line above the answer has as many of them as fit.
    let files: Vec<String> = reading.files.iter().map(|file| file_text(file, agent)).collect();
    if columns(&joined(files.clone())) > inner_width(size) {
        lines.push(String::new());
        lines.extend(files.iter().map(|file| harmless(file)));
    }
    lines.iter().flat_map(|line| wrap(line, inner_width(size), palette != Palette::None)).collect()
}

pub fn inner_width(size: Size) -> usize {
    size.width.saturating_sub(columns(MARGIN))
}

fn file_text(file: &ChangedFile, agent: &Agent) -> String {
    file.text(agent.cwd.as_deref().unwrap_or_default())
}

fn title(agent: &Agent, width: usize, palette: Palette) -> String {
    let server = agent.server.as_ref().map(ToString::to_string).unwrap_or_default();
    let names =
        [server, agent.workspace.clone(), agent.shown_name().to_owned(), or_empty(agent.summary.as_ref())];
    let title = clip(&format!(" {} ", joined(names)), width.saturating_sub(1));
    let before = "─".repeat(width.min(1));
    let after = "─".repeat(width.saturating_sub(1 + columns(&title)));
    paint(palette, Hue::Grey, &before) + &title + &paint(palette, Hue::Grey, &after)
}

/// What a narrow list has no room for, the most useful first.
fn facts(agent: &Agent, now: Wall, looks: Looks) -> String {
    let doing = if let Some(until) = agent.snoozed_until() {
        format!("snoozed until {}", looks.zone.clock_text(until, now))
    } else if agent.need() == Some(Need::Failure) {
        Outage { agents: vec![agent] }.reason(now, looks.zone)
    } else {
        Column::Detail.text(agent, now)
    };
    let jobs = match agent.work.as_ref().map_or(0, |work| work.jobs) {
        0 => String::new(),
        1 => "1 job".to_owned(),
        count => format!("{count} jobs"),
    };
    let context = Column::Context.text(agent, now);
    joined([
        doing,
        jobs,
        Column::Branch.text(agent, now),
        Column::Changes.text(agent, now),
        or_empty(agent.model.as_ref()),
        if context.is_empty() { context } else { context + " of context" },
        Column::Cost.text(agent, now),
        agent.folder.clone(),
    ])
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// A line for each delegate. If they do not fit in `room`, the last line counts the rest.
fn delegate_lines(delegates: &[DelegateDetail], now: Wall, room: usize) -> Vec<String> {
    let line = |delegate: &DelegateDetail| {
        let role = delegate.role.as_ref().map_or("delegate", Role::as_str);
        let status = match delegate.status {
            TaskStatus::Queued => "queued",
            TaskStatus::Waiting => "asking",
            _ => "running",
        };
        format!("  ↳ {role} · {status} · {}", span_text(now.since(delegate.since)))
    };
    let mut lines: Vec<String> = delegates.iter().take(room).map(line).collect();
    if delegates.len() > room
        && let Some(last) = lines.last_mut()
    {
        *last += &format!(", and {} more", delegates.len() - room);
    }
    lines
}
