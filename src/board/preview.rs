//! What stands under the list: the selected agent's facts, its delegates and the end of its screen.

use crate::attention::agent::Agent;
use crate::attention::progress::span_text;
use crate::board::column::{Column, or_empty};
use crate::board::layout::Size;
use crate::stored::detail::DelegateDetail;
use crate::style::paint::paint;
use crate::style::{Hue, Palette};
use crate::text::{clip, columns, harmless};
use crate::time::Wall;
use crate::token::Role;
use crate::wire::fact::TaskStatus;

/// It sets another program's words apart from the board's own.
const SCREEN_MARGIN: &str = "│ ";

/// At most `size.height` lines of at most `size.width` columns. The screen gets at least half of them.
pub fn preview(agent: &Agent, screen: &[String], now: Wall, size: Size, palette: Palette) -> Vec<String> {
    let own_rows = size.height / 2;
    let mut lines = vec![title(agent, size.width, palette)];
    let facts = facts(agent, now);
    if !facts.is_empty() {
        lines.push(paint(palette, Hue::Grey, &clip(&format!("  {facts}"), size.width)));
    }
    if let Some(work) = agent.work(now) {
        let room = own_rows.saturating_sub(lines.len()).max(1);
        let delegates = delegate_lines(&work.delegates, now, room);
        lines.extend(delegates.iter().map(|line| clip(line, size.width)));
    }
    let margin = paint(palette, Hue::Grey, &clip(SCREEN_MARGIN, size.width));
    let width = size.width.saturating_sub(columns(SCREEN_MARGIN));
    let room = size.height.saturating_sub(lines.len());
    let last_first = screen.iter().rev().flat_map(|line| wrap(line, width).into_iter().rev());
    let shown: Vec<String> = last_first.take(room).collect();
    lines.extend(shown.iter().rev().map(|line| format!("{margin}{line}")));
    lines
}

fn title(agent: &Agent, width: usize, palette: Palette) -> String {
    let names =
        [harmless(&agent.workspace), harmless(agent.shown_name()), or_empty(agent.summary().as_ref())];
    let title = clip(&format!(" {} ", joined(names)), width.saturating_sub(1));
    let before = "─".repeat(width.min(1));
    let after = "─".repeat(width.saturating_sub(1 + columns(&title)));
    paint(palette, Hue::Grey, &before) + &title + &paint(palette, Hue::Grey, &after)
}

/// What a narrow list has no room for, the most useful first.
fn facts(agent: &Agent, now: Wall) -> String {
    let jobs = match agent.work(now).map_or(0, |work| work.jobs) {
        0 => String::new(),
        1 => "1 job".to_owned(),
        count => format!("{count} jobs"),
    };
    let context = Column::Context.text(agent, now);
    joined([
        Column::Detail.text(agent, now),
        jobs,
        Column::Branch.text(agent, now),
        Column::Changes.text(agent, now),
        or_empty(agent.detail.as_ref().and_then(|detail| detail.model.as_ref())),
        if context.is_empty() { context } else { context + " of context" },
        Column::Cost.text(agent, now),
        harmless(&agent.folder),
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

/// Breaks a line between words, since the end of a question matters as much as its start.
fn wrap(line: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    let mut row = String::new();
    for word in line.split_inclusive(' ') {
        if columns(&row) + columns(word.trim_end()) > width {
            rows.push(std::mem::take(&mut row));
        }
        for c in word.chars() {
            row.push(c);
            if c != ' ' && columns(&row) > width {
                row.pop();
                rows.push(std::mem::replace(&mut row, c.to_string()));
            }
        }
    }
    rows.push(row);
    rows.iter().map(|row| clip(row.trim_end(), width)).filter(|row| !row.is_empty()).collect()
}
