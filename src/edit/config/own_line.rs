//! One line of ours in a table that is the user's. A comment in the line marks it.

use crate::edit::config::document::Document;
use crate::edit::config::markers::{self, line_end, usual_newline, without_block};

/// The header itself takes no comment, because Herdr looks for that exact line when it edits the file.
const WITH_HEADER: &str = " # with its header";

pub struct OwnLine {
    pub table: &'static [&'static str],
    /// Such as `key = value`.
    pub line: String,
}

impl OwnLine {
    /// The whole text with the line in each place that could take it: below its table's header, with a new header at
    /// the end, and with a dotted key below an outer table's header or at the very top.
    pub fn additions(&self, document: &Document<'_>) -> Vec<Option<String>> {
        let (text, newline) = (document.text, usual_newline(document.text));
        let insert = |at: usize, added: &str| Some([text.get(..at)?, added, text.get(at..)?].concat());
        let below_header = |depth: usize| {
            let with_header = &text[..line_end(text, document.offset(&self.table[..depth])?)];
            let at = markers::strip_newline(with_header).unwrap_or(with_header).len();
            insert(at, &format!("{newline}{}", self.dotted_from(depth)))
        };
        let with_header =
            markers::insert(text, text.len(), &[self.header(), format!("{}{WITH_HEADER}", self.line)]);
        let top = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut ways = vec![below_header(self.table.len()), Some(with_header)];
        ways.extend((1..self.table.len()).map(below_header));
        ways.push(insert(top, &format!("{}{newline}", self.dotted_from(0))));
        ways
    }

    /// The whole text as it was before each of the [`additions`](Self::additions).
    pub fn removals(&self, text: &str) -> Vec<Option<String>> {
        let (newline, header) = (usual_newline(text), self.header());
        let without = |part: String| text.contains(&part).then(|| text.replacen(&part, "", 1));
        let with_header = text
            .find(&format!("{header}{newline}{}{WITH_HEADER}", self.line))
            .map(|start| without_block(text, &(start..line_end(text, start + header.len() + newline.len()))));
        let mut ways = vec![
            with_header,
            without(format!("{}{newline}", self.dotted_from(0))),
            without(format!("{newline}{}{WITH_HEADER}", self.line)),
        ];
        ways.extend(
            (1..=self.table.len()).map(|depth| without(format!("{newline}{}", self.dotted_from(depth)))),
        );
        ways
    }

    fn header(&self) -> String {
        format!("[{}]", self.table.join("."))
    }

    fn dotted_from(&self, depth: usize) -> String {
        [&self.table[depth..], &[self.line.as_str()]].concat().join(".")
    }
}
