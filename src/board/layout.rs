//! How the screen is shared out: the rows for the list and the preview, and a width for each column.

use crate::agent::Agent;
use crate::board::column::{Column, SHARES};
use crate::style::Palette;
use crate::text::columns;
use crate::time::{Wall, Zone};

/// What stands between two columns.
pub const GAP: &str = "  ";

/// The filter line and the headings.
const ROWS_ABOVE_LIST: usize = 2;

/// The legend.
const ROWS_BELOW_PREVIEW: usize = 1;

/// A lower screen is all list.
const MIN_HEIGHT_FOR_PREVIEW: usize = 14;

/// This holds a question with a few answers. The preview gets more only if the list does not need it.
const PREVIEW_ROWS: usize = 14;

/// A dialog that takes keys is worth more than the list.
const ANSWERING_ROWS: usize = 30;

/// One agent, the preview's heading, and the end of Pi's own dialog with two choices, with the rest counted.
const MIN_ROWS_FOR_A_DIALOG: usize = 12;

/// Each banner needs this much of the screen's height.
const HEIGHT_FOR_A_BANNER: usize = 5;

/// How the user's terminal and clock are set.
#[derive(Clone, Copy, Debug)]
pub struct Looks {
    pub palette: Palette,
    pub zone: Zone,
}

/// The size of a terminal, in character cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

/// The rows that vary. The list has at least one however low the terminal is, unless one agent has the whole board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    /// Between the filter line and the headings.
    pub banners: usize,
    pub list: usize,
    pub preview: usize,
}

impl Rows {
    /// `agents` counts those that the filter hides too, so that typing does not move the preview.
    pub fn share(height: usize, banners: usize, agents: usize, is_answering: bool) -> Rows {
        let banners = banners.min(Rows::most_banners(height));
        let both = height.saturating_sub(ROWS_ABOVE_LIST + banners + ROWS_BELOW_PREVIEW).max(1);
        let list = if agents == 0 || (height < MIN_HEIGHT_FOR_PREVIEW && !is_answering) {
            both
        } else if is_answering {
            agents.min(both.saturating_sub(ANSWERING_ROWS).max(1))
        } else {
            agents.min(both - PREVIEW_ROWS.min(both / 2))
        };
        Rows { banners, list, preview: both - list }
    }

    pub fn for_one_agent(height: usize, banners: usize) -> Rows {
        let banners = banners.min(Rows::most_banners(height));
        Rows { banners, list: 0, preview: height.saturating_sub(banners + ROWS_BELOW_PREVIEW) }
    }

    pub fn most_banners(height: usize) -> usize {
        height / HEIGHT_FOR_A_BANNER
    }

    pub fn can_show_a_dialog(self) -> bool {
        self.list + self.preview >= MIN_ROWS_FOR_A_DIALOG
    }

    pub fn above_list(self) -> usize {
        self.banners + if self.list == 0 { 0 } else { ROWS_ABOVE_LIST }
    }
}

/// The widest text that each column has had. It never shrinks, so the filter moves no column.
#[derive(Debug, Default)]
pub struct Widest {
    cells: [usize; Column::ALL.len()],
    has_names: bool,
    /// The table is printed once, so no change of state can move a column.
    fits_every_text: bool,
}

impl Widest {
    pub fn for_a_printed_table() -> Widest {
        Widest { fits_every_text: true, ..Widest::default() }
    }

    pub fn measure(&mut self, agent: &Agent, now: Wall) {
        self.has_names |= agent.name.is_some();
        for column in Column::ALL {
            let widest = &mut self.cells[column as usize];
            let steady = column.steady_width().filter(|_| !self.fits_every_text);
            let text = || column.listed_text(agent, now, agent.lead.is_some());
            *widest = steady.unwrap_or_else(|| columns(&text()).max(*widest));
        }
    }

    /// The columns to show, from left to right, each with its width. With their gaps they fit in `width`.
    /// A column that has no width is left out.
    pub fn column_widths(&self, width: usize) -> Vec<(Column, usize)> {
        let unused = if self.has_names { Column::Agent } else { Column::Name };
        let mut widths = Column::ALL.map(|column| (column, 0));
        // Each column pays for one gap, though the first has none before it.
        let mut room = width + GAP.len();
        for &(column, limit) in SHARES {
            let widest = self.cells[column as usize];
            if widest == 0 || column == unused {
                continue;
            }
            let (_, given) = &mut widths[column as usize];
            let is_shown = *given > 0;
            let gap = if is_shown { 0 } else { GAP.len() };
            let wanted = widest.max(column.heading().len()).min(limit).saturating_sub(*given);
            let granted = wanted.min(room.saturating_sub(gap));
            let is_enough =
                granted == wanted || column.least_when_cut().is_some_and(|least| granted >= least);
            if granted > 0 && (is_shown || is_enough) {
                *given += granted;
                room -= granted + gap;
            }
        }
        widths.into_iter().filter(|(_, width)| *width > 0).collect()
    }
}
