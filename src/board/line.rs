//! The line in which a prompt is typed.

use crate::board::keys::Key;
use crate::channel::prompt::MAX_BYTES;
use crate::text::{clip, columns, harmless};

const CURSOR: char = '▏';

#[derive(Clone, Debug, Default)]
pub struct Line {
    /// The text on each side of the cursor.
    before: String,
    after: String,
}

impl Line {
    pub fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    pub fn followed_by(&self, other: &Line) -> Line {
        Line { before: format!("{}\n{}", self.text(), other.text()), after: String::new() }
    }

    pub fn edit(&mut self, key: Key) {
        match key {
            // It grows a little past the limit, so that too long a paste is refused and not cut.
            Key::Char(typed) if self.before.len() + self.after.len() <= 2 * MAX_BYTES => {
                self.before.push(typed)
            }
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
            Key::Home | Key::Answer => *self = Line { before: String::new(), after: self.text() },
            Key::End => *self = Line { before: self.text(), after: String::new() },
            _ => {}
        }
    }

    /// The part round the cursor, in at most `width` columns.
    pub fn shown(&self, width: usize) -> String {
        let visible = |c: char| match c {
            '\n' => '↵',
            '\t' => ' ',
            other => other,
        };
        let after: String = self.after.chars().take(width).map(visible).collect();
        let room = width.saturating_sub(1 + columns(&after).min(width / 3));
        let mut shown = String::new();
        for c in self.before.chars().rev().take(4 * width).map(visible) {
            if columns(&harmless(&format!("{c}{shown}"))) > room {
                break;
            }
            shown.insert(0, c);
        }
        clip(&format!("{shown}{CURSOR}{after}"), width)
    }
}
