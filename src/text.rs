//! Making other people's text safe to show, and fitting it to a terminal.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A name or the like that someone else chose: one printable line of 1 to 80 characters, which is as
/// much as Herdr keeps of a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ShortText(String);

impl ShortText {
    /// Leaves out what would steer a terminal, and cuts the rest. `None` if nothing is left.
    pub fn new(text: &str) -> Option<ShortText> {
        let kept = plain(text, 80);
        if kept.is_empty() { None } else { Some(ShortText(kept)) }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ShortText {
    type Error = &'static str;
    fn try_from(text: String) -> Result<ShortText, &'static str> {
        ShortText::new(&text).ok_or("blank text")
    }
}

/// Whether `c` is a control character, a line separator or a mark that reorders a line.
pub fn steers_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces each character that would steer a terminal, so the result is one printable line.
pub fn harmless(text: &str) -> String {
    text.chars().map(|c| if steers_terminal(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

pub fn harmless_but_for_tabs(line: &str) -> String {
    line.split('\t').map(harmless).collect::<Vec<_>>().join("\t")
}

/// A run of text, or one of a terminal's escape sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Escape(&'a str),
}

/// A sequence that is never ended takes no more than its first byte, so it can hide no text.
pub fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let length = match rest.find('\x1b') {
            Some(0) => escape_length(rest.as_bytes()).unwrap_or(1),
            found => found.unwrap_or(rest.len()),
        };
        let (piece, after) = rest.split_at_checked(length).filter(|(piece, _)| !piece.is_empty())?;
        rest = after;
        Some(if piece.starts_with('\x1b') { Piece::Escape(piece) } else { Piece::Text(piece) })
    })
}

fn escape_length(bytes: &[u8]) -> Option<usize> {
    let ended_by = |from: usize, inner: std::ops::RangeInclusive<u8>| {
        let last = from + bytes[from..].iter().position(|byte| !inner.contains(byte))?;
        bytes[last].is_ascii_graphic().then_some(last + 1)
    };
    match bytes.get(1)? {
        b'[' => ended_by(2, 0x20..=0x3f),
        // A title, a link or a picture runs up to a bell or to ESC and a backslash.
        b']' | b'_' | b'P' => {
            let end = 2 + bytes[2..].iter().position(|byte| matches!(byte, 0x07 | 0x1b | b'\n'))?;
            (bytes[end] != b'\n').then_some(end + usize::from(bytes[end] == 0x07))
        }
        _ => ended_by(1, 0x20..=0x2f),
    }
}

pub fn without_escapes(text: &str) -> String {
    pieces(text).filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None }).collect()
}

/// At most `max_chars` printable characters, trimmed.
pub fn plain(text: &str, max_chars: usize) -> String {
    let printable = text.chars().filter(|c| !steers_terminal(*c));
    let mut kept: String = printable.skip_while(|c| c.is_whitespace()).take(max_chars).collect();
    kept.truncate(kept.trim_end().len());
    kept
}

/// How wide `text` is on a terminal.
pub fn columns(text: &str) -> usize {
    text.width()
}

/// Harmless text in at most `room` columns, ending in `…` if it was cut.
pub fn clip(text: &str, room: usize) -> String {
    let whole = harmless(text);
    if columns(&whole) <= room {
        return whole;
    }
    let mut kept = String::new();
    let mut used = 0;
    for c in whole.chars() {
        used += c.width().unwrap_or(0);
        if used >= room {
            break;
        }
        kept.push(c);
    }
    // Emoji sequences can be wider than the sum of their parts.
    while !kept.is_empty() && columns(&kept) >= room {
        kept.pop();
    }
    if room > 0 {
        kept.push('…');
    }
    kept
}

/// Harmless text in exactly `room` columns.
pub fn fit(text: &str, room: usize) -> String {
    let clipped = clip(text, room);
    let padding = " ".repeat(room.saturating_sub(columns(&clipped)));
    clipped + &padding
}

pub fn hex(bytes: &[u8]) -> String {
    let mut digits = String::with_capacity(bytes.len() * 2);
    for byte in bytes {
        // Writing to a string cannot fail.
        let _ = write!(digits, "{byte:02x}");
    }
    digits
}

/// The last part of a path, if it has one.
pub fn last_part(path: &str) -> Option<&str> {
    path.rsplit('/').find(|part| !part.is_empty())
}

/// Editors on Windows put a byte order mark in front of UTF-8.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Quotes `text` so that bash, zsh and fish all read it as one word with these very characters.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-:@".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    let mut word = String::from("'");
    for c in text.chars() {
        // To fish a backslash is an escape even between single quotes, so it too goes outside them.
        if matches!(c, '\'' | '\\') {
            word.extend(['\'', '\\', c, '\'']);
        } else {
            word.push(c);
        }
    }
    word + "'"
}

/// Such as `1 pane` or `2 panes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
