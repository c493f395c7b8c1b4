//! Shows Pi's trust prompt as Herdr's `blocked`, which reads `ask` and makes Herdr refuse to send
//! that Pi a prompt. Tokens cannot say it, because there is no session yet for them to name.

use std::collections::VecDeque;
use std::time::Duration;

use crate::time::{Boot, Now, take_due};
use crate::wire::herdr::{
    HerdrResult, NativeState, NativeStatus, Pane, PaneId, Reply, Request, Sequence, SessionRef, StartSource,
};

/// Herdr ignores a report that comes before it has detected the Pi, so the first looks are quick.
const QUICK_LOOK_AFTER: Duration = Duration::from_millis(100);
const QUICK_LOOKS: u32 = 20;
const LOOK_EVERY: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct TrustPrompt {
    seq: Sequence,
    reports: VecDeque<Request>,
    in_flight: bool,
    look_at: Option<Boot>,
    looks: u32,
}

impl TrustPrompt {
    pub fn new(now: Boot, seq: Sequence) -> TrustPrompt {
        TrustPrompt { seq, reports: VecDeque::new(), in_flight: false, look_at: Some(now), looks: 0 }
    }

    pub fn seq(&self) -> Sequence {
        self.seq
    }

    pub fn is_in_flight(&self) -> bool {
        self.in_flight
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.look_at
    }

    pub fn poll(&mut self, now: Boot, pane: &PaneId) -> Option<Request> {
        if self.in_flight {
            return None;
        }
        let request = if take_due(&mut self.look_at, now) {
            Request::GetPane(pane.clone())
        } else {
            self.reports.pop_front()?
        };
        self.in_flight = true;
        Some(request)
    }

    pub fn handle_reply(&mut self, now: Now, outcome: &HerdrResult) {
        self.in_flight = false;
        if let Ok(Reply::Pane(pane)) = outcome {
            self.looks = self.looks.saturating_add(1);
            if pane.agent_status == NativeStatus::Blocked {
                self.looks = self.looks.max(QUICK_LOOKS);
            } else {
                self.queue_reports(now, pane);
            }
        } else if outcome.is_err() {
            self.looks = self.looks.saturating_add(1);
        }
        if self.reports.is_empty() {
            self.look_at =
                Some(now.boot + if self.looks < QUICK_LOOKS { QUICK_LOOK_AFTER } else { LOOK_EVERY });
        }
    }

    /// A pane that Herdr has restored is bound already, and then takes a state only with that session.
    fn queue_reports(&mut self, now: Now, record: &Pane) {
        let pane = record.pane_id.clone();
        let Some(session) = record.session().map(SessionRef::of) else {
            self.reports.push_back(Request::ShowTrustPrompt(pane));
            return;
        };
        self.reports.push_back(Request::Announce {
            pane: pane.clone(),
            session: session.clone(),
            source: StartSource::Resume,
            seq: self.seq.next_native(now.wall),
        });
        let seq = self.seq.next_native(now.wall);
        self.reports.push_back(Request::State {
            pane,
            session,
            state: NativeState::Blocked,
            message: None,
            seq,
        });
    }
}
