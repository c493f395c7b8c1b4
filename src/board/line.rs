//! The field in which a prompt is typed.

use crate::board::keys::Key;
use crate::board::layout::Size;
use crate::board::verb::Verb;
use crate::board::wrap::break_into_rows;
use crate::channel::input::MAX_BYTES;
use crate::text::{clip, columns};

const CURSOR: char = '▏';

#[derive(Clone, Debug, Default)]
pub struct Line {
    /// The text on each side of the cursor.
    before: String,
    after: String,
}

impl Line {
    pub fn of(text: String) -> Line {
        Line { before: text, after: String::new() }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    pub fn followed_by(&self, other: &Line) -> Line {
        Line::of(format!("{}\n{}", self.text(), other.text()))
    }

    pub fn is_at_first_line(&self) -> bool {
        !self.before.contains('\n')
    }

    pub fn is_at_last_line(&self) -> bool {
        !self.after.contains('\n')
    }

    pub fn edit(&mut self, key: Key) {
        match key {
            // The line grows a little past the limit, so that too long a paste is refused and not cut.
            Key::Char(typed) if self.before.len() + self.after.len() <= 2 * MAX_BYTES => {
                self.before.push(typed)
            }
            Key::NewLine => self.edit(Key::Char('\n')),
            Key::Up | Key::Down => self.change_line(key == Key::Up),
            Key::Backspace => drop(self.before.pop()),
            Key::Delete if !self.after.is_empty() => drop(self.after.remove(0)),
            Key::ClearLine => *self = Line::default(),
            Key::ClearWord => {
                let kept = self.before.trim_end().trim_end_matches(|c: char| !c.is_whitespace());
                self.before.truncate(kept.len());
            }
            Key::Left => {
                if let Some(passed) = self.before.pop() {
                    self.after.insert(0, passed);
                }
            }
            Key::Right if !self.after.is_empty() => self.before.push(self.after.remove(0)),
            // A shell goes to the start of its line with the key that answers here.
            Key::Home | Key::Chord(Verb::Answer) => {
                *self = Line { before: String::new(), after: self.text() }
            }
            Key::End => *self = Line::of(self.text()),
            _ => {}
        }
    }

    /// The rows round the cursor, to the right of `label`, in at most this size.
    pub fn labelled_rows(&self, label: &str, size: Size) -> Vec<String> {
        let label = clip(label, size.width);
        let rows = self.rows(Size { width: size.width - columns(&label), ..size });
        let starts = std::iter::once(label.clone()).chain(std::iter::repeat(" ".repeat(columns(&label))));
        starts.zip(rows).map(|(start, row)| start + &row).collect()
    }

    fn rows(&self, size: Size) -> Vec<String> {
        let near = 2 * size.width * size.height;
        let mut chars: Vec<char> = self.before.chars().rev().take(near).collect();
        chars.reverse();
        let cursor = chars.len();
        chars.push(CURSOR);
        chars.extend(self.after.chars().take(near));

        let (mut rows, mut cursors_row, mut start) = (Vec::new(), 0, 0);
        for line in chars.split(|c| *c == '\n') {
            for range in break_into_rows(line, size.width) {
                if range.contains(&cursor.wrapping_sub(start)) {
                    cursors_row = rows.len();
                }
                rows.push(clip(
                    line[range].iter().collect::<String>().replace('\t', " ").trim_end(),
                    size.width,
                ));
            }
            start += line.len() + 1;
        }
        let first = cursors_row.saturating_sub(size.height / 2).min(rows.len().saturating_sub(size.height));
        rows.into_iter().skip(first).take(size.height).collect()
    }

    /// The cursor keeps its place in the line, as far as the other line is long.
    fn change_line(&mut self, is_up: bool) {
        let text = self.text();
        let start_of_line = |at: usize| text[..at].rfind('\n').map_or(0, |found| found + 1);
        let start = start_of_line(self.before.len());
        let other = match is_up {
            true => start.checked_sub(1).map(start_of_line),
            false => self.after.find('\n').map(|found| self.before.len() + found + 1),
        };
        let Some(other) = other else { return };
        let place = self.before[start..].chars().count();
        let passed: usize =
            text[other..].chars().take_while(|c| *c != '\n').take(place).map(char::len_utf8).sum();
        let (before, after) = text.split_at(other + passed);
        *self = Line { before: before.to_owned(), after: after.to_owned() };
    }
}
