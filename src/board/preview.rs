//! What stands under the list: the selected agent's facts, and then its answer or the end of its screen.

use crate::attention::card::Card;
use crate::attention::outage::Outage;
use crate::attention::progress::span_text;
use crate::board::column::{Column, or_empty};
use crate::board::layout::{Looks, Size};
use crate::board::screen_text::is_key_hint;
use crate::channel::{ChangedFile, Reading};
use crate::inbox::Need;
use crate::stored::detail::DelegateDetail;
use crate::style::paint::paint;
use crate::style::{Hue, Palette};
use crate::text::{clip, columns, harmless};
use crate::time::Wall;
use crate::token::Role;
use crate::wire::fact::TaskStatus;

/// It sets another program's words apart from the board's own.
const MARGIN: &str = "│ ";

/// The title, the facts and the files.
const ROWS_ABOVE_ANSWER: usize = 3;

/// The longest emoji need less. Without a limit, characters of no width would never fill a row.
const MAX_BYTES_A_COLUMN: usize = 16;

pub enum Body<'a> {
    Screen {
        lines: &'a [String],
        takes_keys: bool,
    },
    /// `rows` are those of [`answer_rows`], from the first that is to be shown.
    Answer {
        reading: &'a Reading,
        rows: &'a [String],
    },
}

/// At most `size.height` lines of at most `size.width` columns. The body gets at least half of them.
pub fn preview(card: &Card, body: &Body<'_>, now: Wall, size: Size, looks: Looks) -> Vec<String> {
    let palette = looks.palette;
    let remark = |text: &str| paint(palette, Hue::Grey, &clip(&format!("  {text}"), size.width));
    let mut lines = vec![title(card, size.width, palette)];
    let facts = facts(card, now, looks);
    if !facts.is_empty() {
        lines.push(remark(&facts));
    }
    let shown: Vec<String> = match *body {
        Body::Answer { reading, rows } => {
            if !reading.files.is_empty() {
                lines.push(remark(&joined(reading.files.iter().map(|file| file_text(file, card)))));
            }
            rows.iter().take(size.height.saturating_sub(lines.len())).cloned().collect()
        }
        Body::Screen { lines: screen, takes_keys } => {
            let room = (size.height / 2).saturating_sub(lines.len()).max(1);
            let delegates = delegate_lines(card.delegates.as_deref().unwrap_or_default(), now, room);
            lines.extend(delegates.iter().map(|line| clip(line, size.width)));
            let last_first = screen.iter().rev().filter(|line| takes_keys || !is_key_hint(line));
            let rows = last_first.flat_map(|line| wrap(line, inner_width(size)).into_iter().rev());
            let mut rows: Vec<String> = rows.take(size.height.saturating_sub(lines.len())).collect();
            rows.reverse();
            rows
        }
    };
    let margin = paint(palette, Hue::Grey, &clip(MARGIN, size.width));
    lines.extend(shown.iter().map(|line| format!("{margin}{line}")));
    lines
}

/// How many of an answer's rows are sure to be shown at once.
pub fn answer_page(size: Size) -> usize {
    size.height.saturating_sub(ROWS_ABOVE_ANSWER).max(1)
}

/// The whole answer, and then each file, as rows that are safe for a terminal.
pub fn answer_rows(card: &Card, reading: &Reading, size: Size) -> Vec<String> {
    let answer = reading.latest_answer().unwrap_or_default().trim();
    let mut lines: Vec<String> = answer.lines().map(|line| line.replace('\t', "    ")).collect();
    if reading.is_cut {
        lines.push("…".to_owned());
    }
    // One line above the answer has as many of them as fit.
    let files: Vec<String> = reading.files.iter().map(|file| file_text(file, card)).collect();
    if columns(&joined(files.clone())) > inner_width(size) {
        lines.push(String::new());
        lines.extend(files);
    }
    let rows_of = |line: &String| match line.trim() {
        "" => vec![String::new()],
        _ => wrap(&harmless(line), inner_width(size)),
    };
    lines.iter().flat_map(rows_of).collect()
}

fn inner_width(size: Size) -> usize {
    size.width.saturating_sub(columns(MARGIN))
}

fn file_text(file: &ChangedFile, card: &Card) -> String {
    file.text(card.cwd.as_deref().unwrap_or_default())
}

fn title(card: &Card, width: usize, palette: Palette) -> String {
    let server = card.server.as_ref().map(ToString::to_string).unwrap_or_default();
    let names =
        [server, card.workspace.clone(), card.back.shown_name.clone(), or_empty(card.summary.as_ref())];
    let title = clip(&format!(" {} ", joined(names)), width.saturating_sub(1));
    let before = "─".repeat(width.min(1));
    let after = "─".repeat(width.saturating_sub(1 + columns(&title)));
    paint(palette, Hue::Grey, &before) + &title + &paint(palette, Hue::Grey, &after)
}

/// What a narrow list has no room for, the most useful first.
fn facts(card: &Card, now: Wall, looks: Looks) -> String {
    let doing = if let Some(until) = card.snoozed_until {
        format!("snoozed until {}", looks.zone.clock_text(until, now))
    } else if card.needs == Some(Need::Failure) {
        Outage { cards: vec![card] }.reason(now, looks.zone)
    } else {
        Column::Detail.text(card, now)
    };
    let jobs = match card.jobs.unwrap_or(0) {
        0 => String::new(),
        1 => "1 job".to_owned(),
        count => format!("{count} jobs"),
    };
    let context = Column::Context.text(card, now);
    joined([
        doing,
        jobs,
        Column::Branch.text(card, now),
        Column::Changes.text(card, now),
        or_empty(card.model.as_ref()),
        if context.is_empty() { context } else { context + " of context" },
        Column::Cost.text(card, now),
        card.back.folder.clone(),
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
            if c != ' ' && (columns(&row) > width || row.len() > MAX_BYTES_A_COLUMN * width) {
                row.pop();
                rows.push(std::mem::replace(&mut row, c.to_string()));
            }
        }
    }
    rows.push(row);
    rows.iter().map(|row| clip(row.trim_end(), width)).filter(|row| !row.is_empty()).collect()
}
