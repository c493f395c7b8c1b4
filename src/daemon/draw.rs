//! From an agent to the tokens of its row, and when that row next changes by itself.

use crate::agent::Agent;
use crate::daemon::action::Actions;
use crate::daemon::behind_upstream::BehindUpstream;
use crate::daemon::config::Switches;
use crate::daemon::history::History;
use crate::daemon::tracked::{ShownFolder, TrackedPane};
use crate::inbox::{finished_row, follow_inbox};
use crate::row::{Assessment, Background, Extras, Row, RowTokens, Rule, project, shown_behind};
use crate::stored::preferences::View;
use crate::time::{Boot, Now, age_changes_in, age_text, earliest};
use crate::token::cell::{self, State};
use crate::wire::herdr::Pane;

/// All that a row is made from.
pub struct RowInputs<'a> {
    pub now: Now,
    pub pane: &'a Pane,
    pub assessment: &'a Assessment,
    pub row: Option<&'a Row>,
    pub history: &'a History,
    pub switches: Switches,
}

impl RowInputs<'_> {
    /// `None` if the pane gets no row.
    fn state(&self) -> Option<State> {
        if self.switches.rows { self.assessment.row.as_ref().map(|row| row.state) } else { None }
    }

    fn folder(&self) -> Option<&str> {
        self.state().and(self.pane.directory())
    }

    /// Has git asked about the pane's folder when that is due. Says whether its branch has changed.
    pub fn follow_git(
        &self,
        has_new_state: bool,
        upstream: &mut BehindUpstream,
        tracked: &mut TrackedPane,
        actions: &mut Actions,
    ) -> bool {
        let Some(folder) = self.folder() else { return false };
        // A commit or a pull is likely to have come with a change of state.
        if has_new_state {
            upstream.end_wait(self.now.boot, folder);
        }
        upstream.check_if_due(self.now.boot, folder, actions);
        match upstream.checkout(folder) {
            Some(checkout) => tracked.set_branch(checkout.branch.as_ref()),
            None => false,
        }
    }

    /// Returns how many tokens are set or cleared.
    pub fn write(
        &self,
        agent: &Agent,
        has_name: bool,
        upstream: &BehindUpstream,
        tracked: &mut TrackedPane,
        actions: &mut Actions,
    ) -> usize {
        let mut row = self.tokens(upstream, has_name);
        self.add_order(&mut row, agent);
        tracked.reads.expect_change_at(earliest([self.changes_at(), tracked.focus.reads_at()]));
        tracked.show_folder(
            self.folder().map(|path| ShownFolder { path: path.to_owned(), behind: row.behind() }),
        );
        tracked.write_row(self.now.boot, self.pane, &row, self.state().unwrap_or(State::Idle), actions)
    }

    fn tokens(&self, upstream: &BehindUpstream, has_name: bool) -> RowTokens {
        let RowInputs { now, pane, assessment, switches, .. } = *self;
        let Some(row) = self.row.filter(|_| switches.rows) else { return RowTokens::default() };
        let behind = match pane.directory() {
            // Until git has first answered, the figure that is already shown is the best one.
            Some(folder) => upstream.behind(folder).unwrap_or_else(|| shown_behind(&pane.tokens)),
            None => 0,
        };
        let age = match self.history.period() {
            Some(period) if switches.ages => age_text(now.wall.since(period.since)),
            _ => None,
        };
        let extras = Extras { changes: assessment.fresh.changes, behind, age };
        let mut tokens = RowTokens::of(pane, row, &extras, switches.unwired);
        if switches.places && !has_name {
            tokens.add(pane, cell::PLACE, project(pane));
        }
        tokens
    }

    /// The token by which the `need` view has Herdr sort. Herdr compares text, so the time has a fixed width.
    /// Every kind of agent gets one, or another kind's question would be listed below an idle Pi.
    fn add_order(&self, tokens: &mut RowTokens, agent: &Agent) {
        let is_wanted = match self.switches.view {
            View::All => false,
            View::Active => self.state() == Some(State::Idle) && agent.calls(),
            View::Need => agent.state.is_some(),
        };
        let Some(period) = self.history.period().filter(|_| is_wanted) else { return };
        tokens.add(
            self.pane,
            cell::ORDER,
            format!("{}:{:013}", agent.group(), agent.since.unwrap_or(period.since).0),
        );
    }

    /// When the row changes with no event.
    fn changes_at(&self) -> Option<Boot> {
        let token_expires_at = self.assessment.fresh.next_expiry.map(|expiry| self.now.boot_at(expiry));
        earliest([token_expires_at, self.history.finish.done_goes_at(), self.age_ticks_at()])
    }

    /// A producer tells us of each change that it makes, and its token's event says the same again.
    pub fn needs_fast_poll(&self) -> bool {
        let Some(row) = &self.assessment.row else { return false };
        if !self.switches.rows || row.state == State::Idle {
            return false;
        }
        match row.rule {
            // A kept finish can stand for days, and nothing about it needs a poll.
            Rule::Kept => false,
            // Only a hook tells of a change in Herdr's own state, and Herdr drops hooks when it is busy.
            Rule::NativeBlocked => true,
            // The focus ends it, and Herdr 0.9.0 fires no event when the user moves that by hand.
            Rule::Done => true,
            _ => self.switches.polls_busy_rows,
        }
    }

    /// The age of a row that is not busy can wait for the next frame.
    fn age_ticks_at(&self) -> Option<Boot> {
        if !self.switches.rows || !self.switches.ages || !self.history.is_busy() {
            return None;
        }
        Some(self.now.boot + age_changes_in(self.now.wall.since(self.history.period()?.since)))
    }
}

/// Whether the copy of a pane in a `pane.updated` event calls for a read. A producer's renewals, the
/// echoes of our own writes and replayed events do not.
pub fn is_worth_reading(
    now: Now,
    switches: Switches,
    upstream: &BehindUpstream,
    tracked: &TrackedPane,
    pane: &Pane,
) -> bool {
    if !tracked.is_older_than(pane) {
        return false;
    }
    let may_have_started_gs = switches.gs_label && pane.agent.is_none();
    let history = &tracked.history;
    // The record may have changed too, so it overrules nothing until it has been read again.
    let background =
        Background { earlier: history.period(), viewed: history.viewed(), ..Background::default() };
    let mut assessment = Assessment::of(pane, background, now.wall);
    follow_inbox(&mut assessment, tracked.item, switches.preferences.done);
    let row = assessment
        .row
        .as_ref()
        .map(|row| finished_row(row, tracked.item, tracked.is_quiet, switches.preferences));
    let inputs = RowInputs { now, pane, assessment: &assessment, row: row.as_ref(), history, switches };
    let row = inputs.tokens(upstream, tracked.name.is_shown());
    may_have_started_gs || !row.is_shown(&pane.tokens) || row.must_free_slots(&pane.tokens)
}
