//! Making other people's text safe to show, and fitting it to a terminal.

use std::fmt::Write;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Controls, line separators and the marks that reorder a line.
pub fn steers_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line that a terminal will only print.
pub fn harmless(text: &str) -> String {
    text.chars().map(|c| if steers_terminal(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// At most `max_chars` printable characters, trimmed.
pub fn plain(text: &str, max_chars: usize) -> String {
    let printable = text.chars().filter(|c| !steers_terminal(*c));
    let mut kept: String = printable.skip_while(|c| c.is_whitespace()).take(max_chars).collect();
    kept.truncate(kept.trim_end().len());
    kept
}

pub fn columns(text: &str) -> usize {
    text.width()
}

/// Harmless text in at most `room` columns, ending in `…` if it was cut.
pub fn clip(text: &str, room: usize) -> String {
    let mut kept = harmless(text);
    if columns(&kept) <= room {
        return kept;
    }
    let mut used = 0;
    kept.retain(|c| {
        used += c.width().unwrap_or(0);
        used < room
    });
    // Emoji sequences can be wider than the sum of their parts.
    while columns(&kept) >= room && kept.pop().is_some() {}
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
    bytes.iter().fold(String::new(), |mut out, byte| {
        let _ = write!(out, "{byte:02x}");
        out
    })
}

/// The last part of a path, if it has one.
pub fn last_part(path: &str) -> Option<&str> {
    path.rsplit('/').find(|part| !part.is_empty())
}

/// Editors on Windows put a byte order mark in front of UTF-8.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
