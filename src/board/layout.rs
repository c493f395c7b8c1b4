//! How the screen is shared out: the rows for the list and the preview, and a width for each column.

use crate::attention::agent::Agent;
use crate::board::column::Column;
use crate::text::columns;
use crate::time::Wall;

/// What stands between two columns.
pub const GAP: &str = "  ";

/// The filter line and the headings.
pub const ROWS_ABOVE_LIST: usize = 2;

/// The legend.
const ROWS_BELOW_PREVIEW: usize = 1;

/// A lower screen is all list.
const MIN_HEIGHT_FOR_PREVIEW: usize = 14;

/// This holds a question with a few answers. The preview gets more only if the list does not need it.
const PREVIEW_ROWS: usize = 14;

/// The width is handed out in this order, and each column grows to at most the figure beside it. A
/// column that is listed again grows further if there is room left.
const SHARES: [(Column, usize); 24] = [
    (Column::State, 8),
    (Column::Age, 5),
    (Column::Workspace, 9),
    (Column::Name, 12),
    (Column::State, 12),
    (Column::Workspace, 14),
    (Column::Name, 20),
    (Column::Detail, 12),
    (Column::Changes, 24),
    (Column::Summary, 24),
    (Column::Branch, 16),
    (Column::Context, 4),
    (Column::Roles, 16),
    (Column::Agent, 10),
    (Column::Workspace, 28),
    (Column::Name, 32),
    (Column::Cost, 8),
    (Column::Summary, 48),
    (Column::Pane, 12),
    (Column::Detail, 24),
    (Column::Branch, 40),
    (Column::State, 40),
    (Column::Roles, 80),
    (Column::Workspace, 64),
];

/// The size of a terminal, in character cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

/// The rows between the headings and the legend. The list has at least one, however low the terminal is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    pub list: usize,
    pub preview: usize,
}

impl Rows {
    /// `agents` counts those that the filter hides too, so that typing does not move the preview.
    pub fn share(height: usize, agents: usize) -> Rows {
        let both = height.saturating_sub(ROWS_ABOVE_LIST + ROWS_BELOW_PREVIEW).max(1);
        if height < MIN_HEIGHT_FOR_PREVIEW || agents == 0 {
            return Rows { list: both, preview: 0 };
        }
        let list = agents.min(both - PREVIEW_ROWS.min(both / 2));
        Rows { list, preview: both - list }
    }
}

/// The widest text that each column has had. It never shrinks, so neither the filter nor an agent that
/// changes back and forth moves a column.
#[derive(Debug, Default)]
pub struct Widest {
    cells: [usize; Column::ALL.len()],
    has_names: bool,
}

impl Widest {
    pub fn measure(&mut self, agent: &Agent, now: Wall) {
        self.has_names |= agent.name.is_some();
        for column in Column::ALL {
            let widest = &mut self.cells[column as usize];
            *widest = columns(&column.text(agent, now)).max(*widest);
        }
    }

    /// The columns to show, from left to right, each with its width. With their gaps they fit in `width`.
    /// A column that has been empty for every agent is left out.
    pub fn column_widths(&self, width: usize) -> Vec<(Column, usize)> {
        let unused = if self.has_names { Column::Agent } else { Column::Name };
        let mut widths = Column::ALL.map(|column| (column, 0));
        // Each column pays for one gap, though the first has none before it.
        let mut room = width + GAP.len();
        for (column, limit) in SHARES {
            let widest = self.cells[column as usize];
            if widest == 0 || column == unused {
                continue;
            }
            let (_, given) = &mut widths[column as usize];
            let is_shown = *given > 0;
            let gap = if is_shown { 0 } else { GAP.len() };
            let wanted = widest.max(column.reserved()).min(limit).saturating_sub(*given);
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
