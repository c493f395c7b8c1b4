//! The `pi = [...]` rows that wire our tokens into Herdr's sidebar.

use toml_edit::{Item, Value};

use crate::edit::config::document::one_line;
use crate::style::{Hue, Layout, Palette, Style};
use crate::token::cell::{self, State};

/// Herdr takes at most this many rows, and this many cells in a row.
const MAX_ROWS: usize = 16;
const MAX_CELLS: usize = 16;

/// Whether the Herdr that reads the config has the `machine` cell. An older one rejects the file over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MachineCell {
    Supported,
    Unsupported,
}

/// One cell of a row. Cells that mean the same have the same text, however the user spelt them.
#[derive(Clone, PartialEq)]
pub struct Cell {
    /// What it shows, such as `workspace` or `$summary`.
    token: String,
    toml: String,
}

/// The rows of one agent, from the top.
#[derive(Clone, Default)]
pub struct Rows(Vec<Vec<Cell>>);

impl Cell {
    fn plain(token: &str) -> Cell {
        Cell { token: token.to_owned(), toml: format!(r#""{token}""#) }
    }

    fn coloured(name: &str, hue: Hue, palette: Palette) -> Cell {
        let token = format!("${name}");
        let Some(colour) = palette.colour(hue) else { return Cell::plain(&token) };
        // Herdr dims this row by default, which would take away the contrast.
        let dim = if palette == Palette::Light { ", dim = false" } else { "" };
        Cell { toml: format!(r#"{{ token = "{token}", fg = "{colour}"{dim} }}"#), token }
    }

    fn read(value: &Value) -> Cell {
        let token = value.as_inline_table().and_then(|table| table.get("token")).unwrap_or(value);
        Cell { token: token.as_str().unwrap_or_default().to_owned(), toml: one_line(value) }
    }

    fn is_ours(&self) -> bool {
        self.token.starts_with("$gentle_")
    }

    fn is_state(&self) -> bool {
        let last_word = self.token.rsplit('_').next();
        self.is_ours() && State::ALL.iter().any(|state| Some(state.key()) == last_word)
    }
}

/// The cells that a style adds, as a list for each row.
fn our_cells(Style { layout, palette }: Style) -> Vec<Vec<Cell>> {
    let cell = |name, hue| Cell::coloured(name, hue, palette);
    let words = State::ALL.map(|state| cell(state.family().title, Hue::of(state))).to_vec();
    let age = vec![cell(cell::AGE, Hue::AGE)];
    let changes = vec![
        cell(cell::ADDED, Hue::ADDED),
        cell(cell::DELETED, Hue::DELETED),
        cell(cell::BEHIND, Hue::BEHIND),
    ];
    match layout {
        Layout::Default => vec![[words, changes].concat()],
        Layout::Roomy => vec![[words, age].concat(), changes],
        Layout::Compact => vec![[words, age].concat()],
    }
}

impl Rows {
    /// Anything but a list of lists is no rows to Herdr either.
    pub fn read(item: Option<&Item>) -> Rows {
        let rows = item.and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_array);
        Rows(rows.map(|row| row.iter().map(Cell::read).collect()).collect())
    }

    /// The row that stands in for the user's when they have none.
    pub fn standard(layout: Layout, machine: MachineCell) -> Rows {
        let place =
            if layout == Layout::Compact { format!("${}", cell::PLACE) } else { "workspace".to_owned() };
        let mut tokens = vec!["state_icon", &place, "agent"];
        if machine == MachineCell::Supported {
            tokens.insert(1, "machine");
        }
        Rows(vec![tokens.into_iter().map(Cell::plain).collect()])
    }

    pub fn is_empty(&self) -> bool {
        self.cells().next().is_none()
    }

    pub fn shows(&self, token: &str) -> bool {
        self.cells().any(|cell| cell.token == token)
    }

    pub fn shows_state(&self) -> bool {
        self.cells().any(Cell::is_state)
    }

    /// Whether a cell shows something that we would not write, given these general rows.
    pub fn shows_more_than(&self, general: &Rows) -> bool {
        let standard = Rows::standard(Layout::Default, MachineCell::Supported);
        self.cells()
            .any(|cell| !cell.is_ours() && !standard.shows(&cell.token) && !general.shows(&cell.token))
    }

    /// The style with the most cells among those whose cells are all here.
    pub fn fullest_style(&self) -> Option<Style> {
        let is_here = |ours: &Cell| self.cells().any(|cell| cell == ours);
        let whole = Style::all().filter(|style| our_cells(*style).iter().flatten().all(is_here));
        whole.max_by_key(|style| our_cells(*style).concat().len())
    }

    /// These rows less the cells that any of our styles adds.
    pub fn without_our_cells(mut self) -> Rows {
        let added = Rows(our_cells(Style { layout: Layout::Roomy, ..Style::default() }));
        self.0.retain_mut(|row| {
            row.retain(|cell| !added.shows(&cell.token));
            !row.is_empty()
        });
        self
    }

    /// Adds the cells of `style` that are not shown yet, and takes none away. `None` if they do not fit.
    pub fn with_our_cells(mut self, style: Style) -> Option<Rows> {
        let has_word = self.shows_state();
        let mut next_row = self.0.len().min(1);
        for mut cells in our_cells(style) {
            cells.retain(|cell| !(self.shows(&cell.token) || has_word && cell.is_state()));
            let has_room = |row: &&mut Vec<Cell>| row.len() + cells.len() <= MAX_CELLS;
            if cells.is_empty() {
                continue;
            }
            if style.layout == Layout::Compact
                && let Some(first) = self.0.first_mut().filter(has_room)
            {
                let after_icon = first.iter().take_while(|cell| cell.token == "state_icon").count();
                first.splice(after_icon..after_icon, cells);
            } else if self.0.len() < MAX_ROWS {
                self.0.insert(next_row, cells);
                next_row += 1;
            } else if let Some(row) = self.0.iter_mut().find(has_room) {
                row.extend(cells);
            } else {
                for cell in cells {
                    self.0.iter_mut().find(|row| row.len() < MAX_CELLS)?.push(cell);
                }
            }
        }
        Some(self)
    }

    /// The rows in TOML, less the brackets round them all.
    pub fn listed(&self) -> String {
        let row = |row: &Vec<Cell>| {
            format!("[{}]", row.iter().map(|cell| cell.toml.as_str()).collect::<Vec<_>>().join(", "))
        };
        self.0.iter().map(row).collect::<Vec<_>>().join(", ")
    }

    pub fn assignment(&self) -> String {
        format!("pi = [{}]", self.listed())
    }

    fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.0.iter().flatten()
    }
}
