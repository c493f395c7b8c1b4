//! What the daemon remembers of a pane that it has read, and what it stores on that account. For the row, see `draw.rs`.

use crate::agent::evidence::Evidence;
use crate::agent::{Agent, Need};
use crate::daemon::action::{Action, Actions};
use crate::daemon::config::Switches;
use crate::daemon::names::Names;
use crate::daemon::saving::Saving;
use crate::daemon::tracked::TrackedPane;
use crate::inbox::PaneFiles;
use crate::row::name::AgentNames;
use crate::row::{Assessment, project};
use crate::stored::activity::{self, Change};
use crate::stored::timeline::{Period, RecordRef};
use crate::text::ShortText;
use crate::time::Now;
use crate::token::cell::AgentState;
use crate::wire::herdr::Pane;

/// One read of one pane.
#[derive(Clone, Copy)]
pub struct PaneRead<'a> {
    pub now: Now,
    pub pane: &'a Pane,
    pub files: PaneFiles<'a>,
    pub switches: Switches,
}

impl PaneRead<'_> {
    /// Only a Pi with a row shows a name.
    pub fn find_names(
        &self,
        known: &mut Names,
        tracked: &mut TrackedPane,
        saving: &mut Saving,
    ) -> AgentNames {
        if !self.switches.rows || !self.pane.is_pi() || self.switches.once {
            return AgentNames::default();
        }
        known.note_need();
        let names = known.of(self.pane, self.files.detail, &tracked.given_names);
        if known.are_known() && tracked.given_names != names.given {
            tracked.given_names = names.given.clone();
            saving.timeline_changed();
        }
        names
    }

    /// `None` if the row is to be left as it is.
    pub fn observe(
        &self,
        tracked: &mut TrackedPane,
        name: Option<&ShortText>,
        saving: &mut Saving,
        actions: &mut Actions,
    ) -> Option<Agent> {
        let before = tracked.history.clone();
        tracked.history.finish.before_assessment(self.now.boot);
        let agent = self.agent(tracked, saving);
        if self.awaits_tokens(&agent) {
            tracked.writer.forget_lease();
            return None;
        }
        self.remember(&agent, tracked, saving);
        if tracked.history != before {
            saving.timeline_changed();
        }
        if !self.switches.once {
            self.tidy(&agent, tracked, actions);
            // A record that is behind, or between two producers, will catch up.
            if let Some(period) = tracked.history.period().filter(|_| self.files.record.is_none())
                && let Some(state) = activity::news_between(before.period(), period)
            {
                saving.log(self.change(state, period, name));
            }
        }
        Some(agent)
    }

    fn agent(&self, tracked: &TrackedPane, saving: &Saving) -> Agent {
        let evidence = Evidence {
            pane: self.pane,
            read_at: self.now.wall,
            files: self.files,
            period: tracked.history.period(),
            viewed: tracked.history.viewed(),
            crash: saving.interruption(&self.pane.pane_id),
            preferences: self.switches.preferences,
        };
        Agent::of(&evidence, self.now.wall)
    }

    /// A handoff, a suspend or a step of the clock has taken its tokens, and its producer is about to write
    /// them again. `idle` would be false meanwhile.
    fn awaits_tokens(&self, agent: &Agent) -> bool {
        let is_open = agent.latest().is_some_and(|latest| latest.is_open());
        agent.local.has_writer && is_open && self.pane.is_pi() && !agent.local.assessment.fresh.any_fresh()
    }

    fn remember(&self, agent: &Agent, tracked: &mut TrackedPane, saving: &mut Saving) {
        let assessment = &agent.local.assessment;
        tracked.history.finish.after_assessment(self.now.boot, self.pane, assessment);
        tracked.history.link = self.link();
        tracked.item = agent.item;
        tracked.is_quiet = agent.is_quiet();
        self.watch_for_crash(assessment, tracked, saving);
        if let Some(state) = assessment.state {
            tracked.history.enter(AgentState::In(state), self.now.wall, assessment);
        } else if let Some(interruption) = saving.interruption(&self.pane.pane_id) {
            tracked.history.enter(AgentState::Interrupted, interruption.interrupted_at, assessment);
        } else if let Some(state) = agent.state {
            tracked.history.enter(state, self.now.wall, assessment);
        } else {
            tracked.history.end_period();
        }
    }

    fn change(&self, state: AgentState, period: &Period, name: Option<&ShortText>) -> Change {
        let kind = self.pane.agent.as_deref().filter(|_| !self.pane.is_pi()).and_then(ShortText::new);
        Change {
            at: self.now.wall,
            pane: self.pane.pane_id.clone(),
            session: period.session,
            state,
            name: name.cloned().or(kind),
            project: ShortText::new(&project(self.pane)),
            cause: self.files.detail.and_then(|detail| detail.cause),
        }
    }

    /// Marks a finish that the focus has read, and removes what no longer holds.
    fn tidy(&self, agent: &Agent, tracked: &mut TrackedPane, actions: &mut Actions) {
        let has_unread_finish = agent.need() == Some(Need::Finish);
        if tracked.focus.handle_read(self.now.boot, has_unread_finish, self.pane.focused)
            && let Ok(mark) = agent.dismissal()
        {
            actions.push(Action::StoreMark(mark));
            tracked.reads.request();
        }
        if let Some(subject) = &agent.local.spent_mark {
            actions.push(Action::RemoveMark(subject.clone()));
        }
    }

    fn link(&self) -> Option<RecordRef> {
        let header = &self.files.record?.record.header;
        Some(RecordRef { id: header.id, session: header.session, place: header.place.clone()? })
    }

    fn watch_for_crash(&self, assessment: &Assessment, tracked: &mut TrackedPane, saving: &mut Saving) {
        let suspect = tracked.crash.handle_read(self.now.wall, self.pane, assessment);
        // An idle Pi lets its tokens lapse, so its binding may be all that shows that it is back.
        let pi_is_back = assessment.fresh.any_fresh() || (assessment.session.is_some() && self.pane.is_pi());
        if pi_is_back {
            tracked.crash.take_suspect();
            saving.remove_interruption(tracked.id());
        } else if let Some(suspect) = suspect
            && self.switches.rows
            && !self.switches.once
        {
            tracked.crash.suspect(suspect);
        }
    }
}
