//! Keeping the user's view of the sidebar in force. Herdr has one view for all plugins, and forgets it
//! when it restarts or hands off.

use std::time::Duration;

use crate::daemon::action::{Actions, RequestId};
use crate::stored::preferences::View;
use crate::time::Boot;
use crate::wire::herdr::{HerdrResult, Reply, Request, ViewInForce};

/// No event tells when another plugin's view has gone.
const RECHECK_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Ask,
    Set,
    Clear,
}

/// Sets our view only where it has just found none, or one of ours. With the default preference it
/// sends nothing at all.
#[derive(Debug)]
pub struct ViewKeeper {
    wanted: View,
    next: Option<Step>,
    in_flight: Option<(RequestId, Step)>,
    sent_at: Option<Boot>,
    /// Herdr may have a view of ours.
    may_be_set: bool,
}

impl ViewKeeper {
    /// `preferred` may have been set by an earlier daemon.
    pub fn new(preferred: View) -> ViewKeeper {
        let mut keeper = ViewKeeper {
            wanted: preferred,
            next: None,
            in_flight: None,
            sent_at: None,
            may_be_set: preferred != View::All,
        };
        keeper.check();
        keeper
    }

    /// Herdr may have lost the view.
    pub fn check(&mut self) {
        self.next = match self.wanted {
            View::All if self.may_be_set => Some(Step::Clear),
            View::All => None,
            View::Active | View::Need => Some(Step::Ask),
        };
    }

    /// Call for each frame that Herdr answers.
    pub fn recheck(&mut self, now: Boot) {
        if self.next.is_none() && self.sent_at.is_some_and(|at| now.since(at) >= RECHECK_AFTER) {
            self.check();
        }
    }

    pub fn poll(&mut self, now: Boot, wanted: View, actions: &mut Actions) {
        if wanted != self.wanted {
            self.wanted = wanted;
            self.may_be_set = true;
            self.check();
        }
        if self.in_flight.is_some() {
            return;
        }
        let Some(step) = self.next.take() else { return };
        let request = match step {
            Step::Ask => Request::AskView,
            Step::Set | Step::Clear => Request::SetView(self.wanted),
        };
        self.in_flight = Some((actions.send(request), step));
        self.sent_at = Some(now);
    }

    pub fn is_waiting_for(&self, id: RequestId) -> bool {
        self.in_flight.is_some_and(|(request, _)| request == id)
    }

    /// After a failure, `recheck` tries again.
    pub fn handle_reply(&mut self, outcome: &HerdrResult, actions: &mut Actions) {
        let Some((_, step)) = self.in_flight.take() else { return };
        let Ok(Reply::View(found)) = outcome else { return };
        if self.next.is_some() {
            // Something has changed since this request was sent.
            return;
        }
        match (step, found) {
            (Step::Ask, ViewInForce::Foreign(source)) => {
                actions.log(format!("the sidebar has a view of {source}, so ours is not set"));
            }
            (Step::Ask, found) if *found != ViewInForce::Ours(self.wanted) => self.next = Some(Step::Set),
            (Step::Clear, _) => self.may_be_set = false,
            (Step::Ask | Step::Set, _) => {}
        }
    }
}
