//! Our marked blocks as text: finding one, putting it in and taking it out, in a file with either kind of line ending.

use std::ops::Range;

use crate::edit::EditError;
use crate::wire::herdr::PLUGIN_ID;

/// The first and the last line of a block. A file may hold one block of each kind at most.
pub struct Markers {
    pub begin: &'static str,
    pub end: &'static str,
    /// The first line in the block that is no comment.
    pub header: &'static str,
}

pub const ROWS: Markers = Markers {
    begin: "# BEGIN herdr-gentle-agents (managed; do not edit)",
    end: "# END herdr-gentle-agents",
    header: "[ui.sidebar.agents.rows_by_agent]",
};
pub const KEYS: Markers = Markers {
    begin: "# BEGIN gentle-status keys (you may change each key; uninstall removes them)",
    end: "# END gentle-status keys",
    header: "[[keys.command]]",
};
const RESTORE_MARKER: &str = "Restore the missing marker, or delete that block by hand";

impl Markers {
    /// The whole lines from one marker to the other.
    ///
    /// `herdr config reset-keys` drops each table of keys, with all lines up to the next header. That can leave
    /// a BEGIN with nothing of ours below it, or a header and its END with no comment above them.
    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, EditError> {
        let refuse = |offset, problem, way_out| Err(EditError::at(text.as_bytes(), offset, problem, way_out));
        let body = text.trim_start_matches('\u{feff}');
        let mut offset = text.len() - body.len();
        let mut begun_at = None;
        let mut block = None;
        let mut bare_header_at = None;
        let mut follows_comment = false;
        for line in body.split_inclusive('\n') {
            if line.trim_ascii() == self.begin {
                if begun_at.is_some() {
                    break;
                }
                if block.is_some() {
                    return refuse(offset, "a second block begins", "Delete one of the two");
                }
                begun_at = Some(offset);
            } else if line.trim_ascii() == self.end {
                let Some(start) = begun_at.take().or(bare_header_at.filter(|_| block.is_none())) else {
                    return refuse(offset, "this END marker has no BEGIN", RESTORE_MARKER);
                };
                block = Some(start..offset + line.len());
            } else if line.starts_with('[') {
                bare_header_at = (line.trim_ascii() == self.header && !follows_comment).then_some(offset);
            }
            follows_comment = line.starts_with('#') && line.trim_ascii() != KEYS.begin;
            offset += line.len();
        }
        match begun_at {
            Some(start) if self.begin == KEYS.begin && !text[start..].contains(&format!("{PLUGIN_ID}.")) => {
                Ok(Some(start..line_end(text, start)))
            }
            Some(start) => refuse(start, "this BEGIN marker has no END", RESTORE_MARKER),
            None => Ok(block),
        }
    }
}

/// The text less a block, and less the blank line that came with it.
pub fn without_block(text: &str, block: &Range<usize>) -> String {
    let mut before = without_blank_line(&text[..block.start]);
    if !text[block.clone()].ends_with('\n') {
        before = strip_newline(before).unwrap_or(before);
    }
    let mut after = &text[block.end..];
    // A block at the very top has no blank line, so our other one loses its own as it moves up there.
    if before.trim_start_matches('\u{feff}').is_empty()
        && let Some(rest) = after.strip_prefix("\r\n").or_else(|| after.strip_prefix('\n'))
        && (rest.starts_with(ROWS.begin) || rest.starts_with(KEYS.begin))
    {
        after = rest;
    }
    [before, after].concat()
}

/// Herdr's settings screen adds a key just above the next header, which can be ours. This moves such
/// keys up out of the block. `None` if there are none above the header at `header`.
pub fn with_foreign_keys_moved_out(text: &str, block: &Range<usize>, header: usize) -> Option<String> {
    let opening = text.get(block.start..text[..header].rfind('\n')? + 1)?;
    let is_comment = |line: &&str| line.trim_ascii().is_empty() || line.trim_ascii().starts_with('#');
    let (comments, foreign_keys) =
        opening.split_at(opening.split_inclusive('\n').take_while(is_comment).map(str::len).sum());
    if foreign_keys.is_empty() {
        return None;
    }
    let before = without_blank_line(&text[..block.start]);
    let blank = &text[before.len()..block.start];
    let rest = &text[block.start + opening.len()..];
    Some([before, foreign_keys, blank, comments, rest].concat())
}

/// For an inline table, such as `agents = { rows = [...] }`. No header can add to one, and it can hold comments only
/// within an array. So the `pi` key goes right after the opening brace, and the block between the brackets of its value.
/// `brace` is where the table opens, and `key` is the dotted way from there to the `pi` rows.
pub fn insert_inline(text: &str, brace: usize, key: &str, block: &[String]) -> String {
    let (before, after) = text.split_at(brace + 1);
    let newline = usual_newline(text);
    let comma = if after.trim_start().starts_with('}') { "" } else { "," };
    format!("{before} {key} = [{newline}{}{newline}]{comma}{after}", block.join(newline))
}

/// Undoes [`insert_inline`]. `None` if the block is not as that left it.
pub fn remove_inline(text: &str, block: &Range<usize>) -> Option<String> {
    let with_key = strip_newline(&text[..block.start])?.strip_suffix("pi = [")?;
    let (before, _) = with_key.rsplit_once(' ')?;
    let after = text[block.end..].strip_prefix(']')?;
    Some([before, after.strip_prefix(',').unwrap_or(after)].concat())
}

/// Names the character at `offset`, if the user would not find it by looking at the line.
pub fn unseen_character(text: &str, offset: usize) -> Option<String> {
    let rest = text.get(offset..).filter(|rest| !rest.starts_with("\r\n"))?;
    match rest.chars().next()? {
        ' ' | '\t' | '\n' => None,
        '\r' => Some("a carriage return with no line feed after it".to_owned()),
        c => (c.is_control() || c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}'))
            .then(|| format!("an invisible character, U+{:04X}", u32::from(c))),
    }
}

/// Where the line after the one that holds `offset` starts.
pub fn line_end(text: &str, offset: usize) -> usize {
    text.bytes().skip(offset).position(|byte| byte == b'\n').map_or(text.len(), |length| offset + length + 1)
}

/// Takes one blank line off the end, if there is one.
pub fn without_blank_line(text: &str) -> &str {
    strip_newline(text).filter(|rest| rest.ends_with('\n')).unwrap_or(text)
}

pub fn strip_newline(text: &str) -> Option<&str> {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n'))
}

/// The line ending that most of the text uses.
pub fn usual_newline(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" }
}

/// Inserts `lines` after a blank line. A text with no final newline is left with none, so that a
/// later removal can give back the same bytes.
pub fn insert(text: &str, at: usize, lines: &[String]) -> String {
    let (before, after) = text.split_at(at);
    let newline = usual_newline(text);
    let block = lines.join(newline);
    if before.trim_start_matches('\u{feff}').is_empty() {
        [before, &block, newline, after].concat()
    } else if before.ends_with('\n') {
        [before, newline, &block, newline, after].concat()
    } else {
        [before, newline, newline, &block].concat()
    }
}

/// Puts `lines` in place of the whole lines in `range`.
pub fn replace(text: &str, range: Range<usize>, lines: &[String]) -> String {
    let newline = usual_newline(text);
    let ending = if text[range.clone()].ends_with('\n') { newline } else { "" };
    [&text[..range.start], &lines.join(newline), ending, &text[range.end..]].concat()
}
