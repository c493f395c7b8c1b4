//! Our marked block of rows in Herdr's `config.toml`. The block of keys is in `keys.rs`.
//!
//! The block is spliced in as text, so every other byte stays. An edit stands only if the result
//! parses, and means the same as before apart from the `pi` rows.

mod document;
pub mod keys;
mod markers;
mod own_line;
mod rows;
pub mod summary;
pub mod toasts;

use std::ops::Range;

use sha2::{Digest, Sha256};
use toml_edit::{ImDocument, Item};

pub use crate::edit::config::document::Snippet;
use crate::edit::config::document::{Document, Part, mentions, to_json};
use crate::edit::config::markers::{ROWS, line_end};
pub use crate::edit::config::rows::MachineCell;
use crate::edit::config::rows::Rows;
use crate::edit::{EditError, utf8};
use crate::style::Style;
use crate::style::choice::{self, Theme};
use crate::text::hex;
use crate::token::cell::{AGE, PLACE};

const NOTE: &str = "# Sidebar rows for Pi panes, written by `gentle-status configure`.";
const HEADER: &str = ROWS.header;
const GENERAL_ROWS: [&str; 4] = ["ui", "sidebar", "agents", "rows"];
const PI_ROWS: [&str; 5] = ["ui", "sidebar", "agents", "rows_by_agent", "pi"];
const PART: Part = Part { path: &PI_ROWS, is_ours: |_| true };
const TABLE: &[&str] = PI_ROWS.split_at(4).0;

/// A config that is valid TOML, and has either no markers for our rows or one matching pair.
pub struct Config<'a> {
    document: Document<'a>,
    /// Whole lines, from one marker to the other.
    block: Option<Range<usize>>,
    machine: MachineCell,
}

/// What stands round our rows, which depends on how the user has written the tables above them.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    WithHeader,
    /// The user has the table already, and TOML allows only one header for it.
    BelowHeader,
    /// The table at this depth of the path is inline, and opens at `brace`.
    Inline {
        depth: usize,
        brace: usize,
    },
}

impl<'a> Config<'a> {
    /// Until [`Config::for_herdr`] says otherwise, Herdr is taken to have `machine` if the rows do.
    pub fn parse(bytes: &'a [u8]) -> Result<Config<'a>, EditError> {
        let text = utf8(bytes)?;
        let block = ROWS.find(text)?;
        let document = Document::parse(text)?;
        let has_machine = Rows::read(document.item(&PI_ROWS)).shows("machine");
        let machine = if has_machine { MachineCell::Supported } else { MachineCell::Unsupported };
        Ok(Config { document, block, machine })
    }

    pub fn for_herdr(self, machine: MachineCell) -> Config<'a> {
        Config { machine, ..self }
    }

    pub fn has_block(&self) -> bool {
        self.block.is_some()
    }

    /// The style of our cells in the `pi` rows, whatever else those rows show.
    pub fn style(&self) -> Option<Style> {
        Style::all().find(|style| self.is_current(*style)).or_else(|| self.pi_rows().fullest_style())
    }

    /// Whether the `pi` rows are exactly what we would write, with markers or not.
    pub fn is_current(&self, style: Style) -> bool {
        let (Some(present), Ok(wanted)) = (self.document.item(&PI_ROWS), self.wanted_rows(style)) else {
            return false;
        };
        ImDocument::parse(wanted.assignment())
            .is_ok_and(|wanted| wanted.get("pi").map(to_json) == Some(to_json(present)))
    }

    pub fn has_pi_rows(&self) -> bool {
        self.document.item(&PI_ROWS).is_some()
    }

    pub fn shows_state(&self) -> bool {
        self.pi_rows().shows_state()
    }

    /// Whether the `pi` rows are the user's: outside our block, or in it with cells added by hand.
    pub fn has_users_pi_rows(&self) -> bool {
        let Some(rows_at) = self.document.item(&PI_ROWS).map(Item::span) else { return false };
        let (Some(block), Some(rows_at)) = (&self.block, rows_at) else { return true };
        if rows_at.end <= block.start || block.end <= rows_at.start {
            return true;
        }
        let rows = self.pi_rows();
        let is_as_written = self.document.text[block.clone()].contains(&note_of_copy(&rows));
        !is_as_written && rows.shows_state() && rows.shows_more_than(&self.general_rows())
    }

    /// Whether taking our block out would take cells with it that the user has added there.
    pub fn has_users_cells_in_block(&self) -> bool {
        let (Some(block), Some(rows)) = (&self.block, self.document.item(&PI_ROWS).and_then(Item::span))
        else {
            return false;
        };
        rows.start < block.end && block.start < rows.end && self.has_users_pi_rows()
    }

    /// Whether any row shows the age, be it one of ours or one of the user's.
    pub fn shows_ages(&self) -> bool {
        self.shows(AGE)
    }

    pub fn shows_places(&self) -> bool {
        self.shows(PLACE)
    }

    fn shows(&self, token: &str) -> bool {
        let agents = self.document.item(&PI_ROWS[..3]);
        agents.is_some_and(|agents| mentions(&to_json(agents), &[&format!("${token}")]))
    }

    pub fn theme(&self) -> Theme {
        // A theme that follows the terminal may be light at one time and dark at another.
        if self.document.item(&["theme", "auto_switch"]).and_then(Item::as_bool) == Some(true) {
            return Theme::DarkOrUnknown;
        }
        choice::theme_named(self.document.item(&["theme", "name"]).and_then(Item::as_str).unwrap_or_default())
    }

    pub fn snippet(&self, style: Style) -> Result<Snippet, EditError> {
        if self.has_users_pi_rows() {
            // With no markers round them, the rows stay the user's.
            let is_only_ours = Style::all().any(|style| self.is_current(style));
            let rows = if is_only_ours {
                self.wanted_rows(style)?
            } else {
                self.extended(self.pi_rows().without_our_cells(), &PI_ROWS, style)?
            };
            return Ok(Snippet { lines: rows.assignment(), place: "in place of your pi rows" });
        }
        let form = self.form();
        let place = match form {
            _ if self.has_block() => "in place of the marked block",
            Form::WithHeader => "at the end",
            Form::BelowHeader => "right below [ui.sidebar.agents.rows_by_agent]",
            Form::Inline { depth, .. } => {
                let lines = format!("{}.{}", TABLE[depth..].join("."), self.wanted_rows(style)?.assignment());
                return Ok(Snippet {
                    lines,
                    place: "inside the innermost braces round your sidebar's settings",
                });
            }
        };
        Ok(Snippet { lines: self.block_lines(style, form)?.join("\n"), place })
    }

    /// The whole file, with our block added or brought up to date.
    pub fn apply(&self, style: Style) -> Result<String, EditError> {
        if let Some(tidied) = self.with_foreign_keys_moved_out() {
            return Config::parse(tidied.as_bytes())?.for_herdr(self.machine).apply(style);
        }
        if self.has_users_pi_rows() {
            return Err(self.refuse_users_rows());
        }
        let text = self.document.text;
        let form = self.form();
        let block_lines = self.block_lines(style, form)?;
        let edited = match (&self.block, form, self.table_header()) {
            (Some(block), ..) => markers::replace(text, block.clone(), &block_lines),
            (None, Form::Inline { depth, brace }, _) => {
                markers::insert_inline(text, brace, &PI_ROWS[depth..].join("."), &block_lines)
            }
            (None, _, Some(header)) => markers::insert(text, line_end(text, header), &block_lines),
            (None, _, None) => markers::insert(text, text.len(), &block_lines),
        };
        self.first_sound_edit([Some(edited)], Some(style))
    }

    /// Gives back the bytes from before [`Config::apply`].
    pub fn remove(&self) -> Result<String, EditError> {
        if let Some(tidied) = self.with_foreign_keys_moved_out() {
            return Config::parse(tidied.as_bytes())?.remove();
        }
        let text = self.document.text;
        let Some(block) = &self.block else { return Ok(text.to_owned()) };
        let ways = [
            markers::remove_inline(text, block),
            Some(markers::without_block(text, block)),
            // Keys that the user added below the block belong to its table, and need its header still.
            Some(markers::replace(text, block.clone(), &[HEADER.to_owned()])),
        ];
        self.first_sound_edit(ways, None)
    }

    fn with_foreign_keys_moved_out(&self) -> Option<String> {
        let block = self.block.as_ref()?;
        let header = self.table_header().filter(|header| block.contains(header))?;
        let tidied = markers::with_foreign_keys_moved_out(self.document.text, block, header);
        self.document.first_sound_edit(&PART, [tidied], |edited| Config::parse(edited).is_ok())
    }

    /// Where the table has a `[header]` line of its own, below which a key can be added.
    fn table_header(&self) -> Option<usize> {
        self.document.item(TABLE)?.as_table().filter(|table| !table.is_implicit() && !table.is_dotted())?;
        self.document.offset(TABLE)
    }

    fn form(&self) -> Form {
        if let Some(header) = self.table_header() {
            let is_ours = self.block.as_ref().is_some_and(|block| block.contains(&header));
            return if is_ours { Form::WithHeader } else { Form::BelowHeader };
        }
        let inline = |depth| {
            let table = self.document.item(&TABLE[..depth])?.as_inline_table()?;
            let brace = table.span()?.start;
            (self.document.text.as_bytes().get(brace) == Some(&b'{')).then_some(Form::Inline { depth, brace })
        };
        (1..TABLE.len()).rev().find_map(inline).unwrap_or(Form::WithHeader)
    }

    fn general_rows(&self) -> Rows {
        Rows::read(self.document.item(&GENERAL_ROWS))
    }

    fn pi_rows(&self) -> Rows {
        Rows::read(self.document.item(&PI_ROWS))
    }

    /// The `pi` rows replace the general ones, so they are a copy of those with our cells added.
    fn wanted_rows(&self, style: Style) -> Result<Rows, EditError> {
        self.extended(self.general_rows(), &GENERAL_ROWS, style)
    }

    /// `theirs` are the user's rows at `path`.
    fn extended(&self, theirs: Rows, path: &[&str], style: Style) -> Result<Rows, EditError> {
        let base = if theirs.is_empty() { Rows::standard(style.layout, self.machine) } else { theirs };
        base.with_our_cells(style).ok_or_else(|| {
            let problem = "these rows leave no room for ours within Herdr's 16 rows of 16 cells";
            self.document.refuse(self.document.offset(path).unwrap_or_default(), problem, "Take one row out")
        })
    }

    fn block_lines(&self, style: Style, form: Form) -> Result<Vec<String>, EditError> {
        let rows = self.wanted_rows(style)?;
        let mut lines = vec![ROWS.begin.to_owned(), NOTE.to_owned()];
        if !self.general_rows().is_empty() {
            lines.push(note_of_copy(&rows));
        }
        match form {
            Form::WithHeader => lines.extend([HEADER.to_owned(), rows.assignment()]),
            Form::BelowHeader => lines.push(rows.assignment()),
            Form::Inline { .. } => lines.push(rows.listed()),
        }
        lines.push(ROWS.end.to_owned());
        Ok(lines)
    }

    /// The result has a block in `style`, or none for `None`.
    fn first_sound_edit(
        &self,
        edits: impl IntoIterator<Item = Option<String>>,
        style: Option<Style>,
    ) -> Result<String, EditError> {
        let has_effect = |edited: &[u8]| {
            Config::parse(edited).map(|result| result.for_herdr(self.machine)).is_ok_and(|result| {
                result.has_block() == style.is_some() && style.is_none_or(|style| result.is_current(style))
            })
        };
        self.document.first_sound_edit(&PART, edits, has_effect).ok_or_else(|| self.explain_failure())
    }

    fn refuse_users_rows(&self) -> EditError {
        let offset = self.document.offset(&PI_ROWS).unwrap_or_default();
        let problem = if self.has_users_cells_in_block() {
            "rows_by_agent.pi has cells that you added"
        } else {
            "rows_by_agent.pi is set outside our block"
        };
        let way_out = "Delete it, or replace it with what `gentle-status configure --print` gives";
        self.document.refuse(offset, problem, way_out)
    }

    fn explain_failure(&self) -> EditError {
        if let Some(block) = &self.block {
            let problem = "the marked block holds settings that are not ours";
            let way_out = "Move them below the END marker, or delete the block by hand";
            return self.document.refuse(block.start, problem, way_out);
        }
        let deepest = (1..=TABLE.len())
            .rev()
            .find_map(|depth| Some((TABLE[..depth].join("."), self.document.offset(&TABLE[..depth])?)));
        let (name, offset) = deepest.unwrap_or_default();
        let problem = format!("{name} is written inline or with dotted keys, so nothing can be added to it");
        self.document.refuse(offset, problem, "Rewrite it as a table under a [header] line of its own")
    }
}

/// The checksum tells a cell that has since left the general rows from one that was added here by hand.
fn note_of_copy(rows: &Rows) -> String {
    let checksum = hex(&Sha256::digest(rows.listed())[..4]);
    format!("# They copy your general rows; after changing those, run `gentle-status setup`. ({checksum})")
}
