//! A diff for a terminal. The colours are ours, since git's could not be told from those that a file holds.

use crate::style::{Hue, Palette, bold, paint};
use crate::text::harmless_but_for_tabs;

pub fn painted(diff: &str, palette: Palette) -> String {
    let mut is_in_hunk = false;
    let paint_line = |line: &str| {
        let line = harmless_but_for_tabs(line);
        is_in_hunk = line.starts_with("@@") || (is_in_hunk && !line.starts_with("diff "));
        let painted = match line.chars().next() {
            Some('@') if is_in_hunk => paint(palette, Hue::Blue, &line),
            Some('+') if is_in_hunk => paint(palette, Hue::ADDED, &line),
            Some('-') if is_in_hunk => paint(palette, Hue::DELETED, &line),
            Some(' ') | None => line,
            Some(_) => bold(palette, &line),
        };
        painted + "\n"
    };
    diff.lines().map(paint_line).collect()
}
