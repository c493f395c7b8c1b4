//! A question as the preview shows it: whole, or else scrolled, with the rest counted.
//!
//! Nothing tells where a dialog has its choices or what matters in it. So it takes keys only once each of its rows
//! has been on the screen, and while the preview shows its end or what the last key changed.

use crate::board::layout::Size;
use crate::board::wrap::wrap;
use crate::text::without_escapes;

/// One above and one below count the rows that do not fit.
const COUNTING_ROWS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// The next drawing decides.
    Undrawn,
    TakesKeys,
    ScrollUp,
    ScrollDown,
}

#[derive(Debug, Default)]
pub struct DialogView {
    text: String,
    /// The text is an agent's whole screen, of which only the end is the question.
    is_screen: bool,
    /// What `rows` were made for. `None` after the text has changed.
    laid_out_for: Option<(usize, bool)>,
    rows: Vec<String>,
    seen: Vec<bool>,
    first: usize,
    page: usize,
    is_after_a_key: bool,
    shows_last_change: bool,
    /// The user has scrolled since it was drawn.
    has_moved: bool,
}

/// The rows to draw, and how many there are on each side of them.
pub struct Window<'a> {
    pub above: usize,
    pub rows: &'a [String],
    pub below: usize,
}

impl DialogView {
    pub fn of_screen() -> DialogView {
        DialogView { is_screen: true, ..DialogView::default() }
    }

    /// Says whether that is a change.
    pub fn set_text(&mut self, text: &str, is_after_a_key: bool) -> bool {
        if text == self.text {
            return false;
        }
        text.clone_into(&mut self.text);
        self.laid_out_for = None;
        self.is_after_a_key |= is_after_a_key;
        true
    }

    /// Call for each drawing, whose rows then count as seen.
    pub fn draw(&mut self, size: Size, has_colours: bool) {
        let was_at_end = self.is_at_end();
        let changed = self.lay_out(size.width, has_colours);
        let fits = self.rows.len() <= size.height;
        self.page = if fits { size.height } else { size.height.saturating_sub(COUNTING_ROWS) };
        if self.is_screen && was_at_end {
            self.first = usize::MAX;
        } else if std::mem::take(&mut self.is_after_a_key)
            && let Some((first_changed, last_changed)) = changed
        {
            self.first = self.first.max((last_changed + 1).saturating_sub(self.page)).min(first_changed);
            self.shows_last_change = true;
        }
        self.first = self.first.min(self.rows.len().saturating_sub(self.page));
        let end = self.end();
        self.seen[self.first..end].fill(true);
        self.has_moved = false;
    }

    pub fn window(&self) -> Window<'_> {
        Window {
            above: self.first,
            rows: &self.rows[self.first..self.end()],
            below: self.rows.len() - self.end(),
        }
    }

    pub fn overflows(&self) -> bool {
        self.rows.len() > self.page
    }

    pub fn page(&self) -> isize {
        self.page.cast_signed()
    }

    pub fn scroll(&mut self, rows: isize) {
        let first = self.first.saturating_add_signed(rows).min(self.rows.len().saturating_sub(self.page));
        if first != self.first {
            self.first = first;
            self.shows_last_change = false;
            self.has_moved = true;
        }
    }

    pub fn readiness(&self) -> Readiness {
        match self.seen.iter().position(|is_seen| !is_seen) {
            _ if self.has_moved => Readiness::ScrollDown,
            _ if self.laid_out_for.is_none() => Readiness::Undrawn,
            Some(unseen) if unseen < self.first => Readiness::ScrollUp,
            None if self.is_at_end() || self.shows_last_change => Readiness::TakesKeys,
            _ => Readiness::ScrollDown,
        }
    }

    fn end(&self) -> usize {
        self.rows.len().min(self.first + self.page)
    }

    fn is_at_end(&self) -> bool {
        self.end() == self.rows.len()
    }

    /// Gives the first and the last of the rows that have changed, which are no longer seen.
    fn lay_out(&mut self, width: usize, has_colours: bool) -> Option<(usize, usize)> {
        if self.laid_out_for.replace((width, has_colours)) == Some((width, has_colours)) {
            return None;
        }
        let is_blank = |line: &&str| without_escapes(line).trim().is_empty();
        let mut lines: Vec<&str> = self.text.lines().skip_while(is_blank).collect();
        while lines.pop_if(|line| is_blank(&&**line)).is_some() {}
        let rows: Vec<String> = lines.iter().flat_map(|line| wrap(line, width, has_colours)).collect();

        let same_end =
            rows.iter().rev().zip(self.rows.iter().rev()).take_while(|(new, old)| new == old).count();
        let earlier_place = |at: usize| match rows.len() - at {
            from_end if from_end <= same_end => Some(self.rows.len() - from_end),
            _ => (self.rows.get(at) == Some(&rows[at])).then_some(at),
        };
        let earlier: Vec<Option<usize>> = (0..rows.len()).map(earlier_place).collect();
        self.seen =
            earlier.iter().map(|place| self.is_screen || place.is_some_and(|at| self.seen[at])).collect();
        self.rows = rows;
        earlier.iter().position(Option::is_none).zip(earlier.iter().rposition(Option::is_none))
    }
}
