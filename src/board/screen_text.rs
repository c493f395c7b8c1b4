//! Which lines of an agent's screen are worth showing.

use crate::text::{harmless, steers_terminal};

/// No preview is higher or wider than these.
const MAX_LINES: usize = 200;
const MAX_LINE_CHARS: usize = 1000;

/// Pi's footer has two lines, and extensions add a few.
const MAX_FOOTER_LINES: usize = 6;

/// Pi frames its editor and its dialogs alike, and has its footer below. What is inside a frame stays,
/// because that is where a question is.
pub fn worth_showing(screen: &str, is_pi: bool) -> Vec<String> {
    let mut last_first: Vec<&str> =
        screen.lines().rev().filter(|line| !is_blank(line)).take(MAX_LINES).collect();
    if is_pi
        && let Some(footer) = last_first.iter().take(MAX_FOOTER_LINES + 1).position(|line| is_frame(line))
    {
        last_first.drain(..footer);
    }
    let shown = last_first.into_iter().rev().filter(|line| !is_frame(line));
    shown.map(|line| harmless(&line.trim_end().chars().take(MAX_LINE_CHARS).collect::<String>())).collect()
}

/// The sides of an empty box count as blank.
fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || c == '│' || steers_terminal(c))
}

/// The top or the bottom of a frame, which may have a few words in it.
fn is_frame(line: &str) -> bool {
    let line = line.trim().trim_start_matches(['╭', '╰']).trim_end_matches(['╮', '╯']);
    line.starts_with('─') && line.ends_with('─')
}

/// A dialog's own legend would be taken for the board's, until its keys are passed on.
pub fn is_key_hint(line: &str) -> bool {
    line.trim_start().starts_with("↑↓ ")
}
