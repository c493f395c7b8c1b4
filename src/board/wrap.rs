//! Breaking another program's lines into rows that fit the board. Nothing but spaces is lost.

use std::ops::Range;

use crate::text::{Piece, columns, pieces, steers_terminal};

/// The longest emoji need fewer. Without a limit, characters of no width would never fill a row.
const MAX_CHARS_A_COLUMN: usize = 8;
/// Colours that are never reset are repeated on each row, up to this.
const MAX_STYLE_BYTES: usize = 512;
/// A shorter run of spaces may mean something, and a longer one is padding.
const MIN_PADDING: usize = 4;

const RESET: &str = "\x1b[0m";

/// Breaks between words where it can. The ranges cover all of `chars`, and a row may end in spaces that do not fit.
pub fn break_into_rows(chars: &[char], width: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut word_start, mut row) = (0, 0, String::new());
    for (at, &c) in chars.iter().enumerate() {
        if c == ' ' {
            word_start = at + 1;
        }
        row.push(c);
        while c != ' ' && at > start && (at - start > MAX_CHARS_A_COLUMN * width || columns(&row) > width) {
            let end =
                if chars[start..word_start.max(start)].iter().any(|c| *c != ' ') { word_start } else { at };
            rows.push(start..end);
            (start, row) = (end, chars[end..=at].iter().collect());
        }
    }
    rows.push(start..chars.len());
    rows
}

/// The rows of one line, safe for a terminal. Of its escape sequences only the colours stay, if those are wanted.
pub fn wrap(line: &str, width: usize, has_colours: bool) -> Vec<String> {
    let mut line = StyledLine::parse(line, has_colours);
    line.give_up_padding(width);
    let mut style = String::new();
    let mut rows = Vec::new();
    for range in break_into_rows(&line.chars, width) {
        let mut row = style.clone();
        let mut plain = String::new();
        for at in range {
            row.push_str(&line.styles[at]);
            style = still_in_force(style + &line.styles[at]);
            plain.push(line.chars[at]);
            if columns(&plain) <= width {
                row.push(line.chars[at]);
            }
        }
        rows.push(if row.contains('\x1b') { row + RESET } else { row.trim_end().to_owned() });
    }
    rows
}

/// Each character, with the changes of colour that come before it.
struct StyledLine {
    chars: Vec<char>,
    styles: Vec<String>,
}

impl StyledLine {
    fn parse(line: &str, has_colours: bool) -> StyledLine {
        let (mut chars, mut styles, mut style) = (Vec::new(), Vec::new(), String::new());
        for piece in pieces(line) {
            match piece {
                Piece::Escape(escape) if has_colours && sets_style(escape) => {
                    style = still_in_force(style + escape)
                }
                Piece::Escape(_) => {}
                Piece::Text(text) => {
                    for c in text.replace('\t', "    ").chars() {
                        chars.push(if steers_terminal(c) { char::REPLACEMENT_CHARACTER } else { c });
                        styles.push(std::mem::take(&mut style));
                    }
                }
            }
        }
        StyledLine { chars, styles }
    }

    /// A frame that was drawn for a wider pane then still takes one row.
    fn give_up_padding(&mut self, width: usize) {
        let excess = columns(&self.chars.iter().collect::<String>()).saturating_sub(width);
        let mut start = 0;
        let runs = self.chars.chunk_by(|one, next| one == next).map(|run| {
            start += run.len();
            (start - run.len()..start, run[0])
        });
        let padding =
            runs.filter(|(run, c)| matches!(c, ' ' | '─') && run.len() >= excess + MIN_PADDING).last();
        let Some((run, _)) = padding.filter(|_| excess > 0) else { return };
        let cut = run.end - 1 - excess..run.end - 1;
        self.chars.drain(cut.clone());
        let styles: String = self.styles.drain(cut.clone()).collect();
        self.styles[cut.start].insert_str(0, &styles);
    }
}

fn sets_style(escape: &str) -> bool {
    let numbers = escape.strip_prefix("\x1b[").and_then(|rest| rest.strip_suffix('m'));
    numbers.is_some_and(|numbers| {
        numbers.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b';' | b':'))
    })
}

fn still_in_force(mut style: String) -> String {
    let from = style.rfind(RESET).unwrap_or(0).max(style.len().saturating_sub(MAX_STYLE_BYTES));
    let from = style[from..].find('\x1b').map_or(style.len(), |found| from + found);
    style.split_off(from)
}
