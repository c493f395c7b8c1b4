//! The producer's side of Herdr: find the pane, then keep its tokens and native state right.

use super::native::{Native, NativePublisher};
use super::seat::Seat;
use super::tokens::TokenPublisher;
use super::{Action, Lane};
use crate::time::{Boot, Now, earliest};
use crate::token::{SessionHash, Status};
use crate::wire::herdr::{Outcome, PaneId, Reply, SessionRef, StartSource};

#[derive(Debug)]
pub struct Link {
    session: SessionRef,
    hash: SessionHash,
    seat: Seat,
    tokens: TokenPublisher,
    native: NativePublisher,
}

impl Link {
    pub fn new(now: Boot, seat: Seat) -> Link {
        let (tokens, native) = (TokenPublisher::new(now), NativePublisher::default());
        Link { session: SessionRef::Id(String::new()), hash: SessionHash::of(""), seat, tokens, native }
    }

    /// `earlier_seq` is that of a producer that this Pi had before.
    pub fn bind(&mut self, now: Boot, session: SessionRef, source: StartSource, earlier_seq: Option<u64>) {
        self.hash = SessionHash::of(session.value());
        self.session = session;
        if let Some(seq) = earlier_seq {
            self.native.seq.next_from(seq);
            self.native.expect_stragglers(now);
        }
        self.native.bind(source);
        self.tokens.distrust();
    }

    pub fn native_seq(&self) -> u64 {
        self.native.seq.0
    }

    pub fn status_changed(&mut self, now: Boot, native: Option<Native>) {
        self.seat.nudge(false);
        self.tokens.status_changed();
        self.native.want(now, native);
    }

    pub fn beat(&mut self) {
        self.seat.nudge(true);
        self.tokens.beat();
        self.native.beat();
    }

    /// Says everything again, and checks that it took.
    pub fn distrust(&mut self, now: Boot) {
        self.seat.doubt();
        self.tokens.distrust();
        self.native.distrust(now);
    }

    pub fn deadline(&self) -> Option<Boot> {
        match self.seat.pane() {
            Some(_) => earliest([self.tokens.deadline(), self.native.deadline()]),
            None => self.seat.deadline(),
        }
    }

    /// Tokens go first and never wait for the native lane.
    pub fn poll(&mut self, now: Now, status: &Status, actions: &mut Vec<Action>) {
        let mut send = |lane, request: Option<_>| actions.extend(request.map(|it| Action::Herdr(lane, it)));
        send(Lane::Seat, self.seat.poll(now.boot));
        if let Some(pane) = self.seat.pane() {
            send(Lane::Tokens, self.tokens.poll(now, pane, self.hash, status));
            send(Lane::Native, self.native.poll(now, pane, &self.session));
        }
    }

    /// Returns the pane if the daemon should look at it.
    pub fn handle_reply(&mut self, now: Boot, lane: Lane, outcome: Outcome) -> Option<PaneId> {
        let tell_daemon = match lane {
            Lane::Seat => {
                self.seat.handle_reply(now, self.session.value(), outcome);
                return None;
            }
            Lane::Tokens => self.tokens.handle_reply(now, &outcome),
            Lane::Native => self.native.handle_reply(now, &self.session, &outcome),
            Lane::Clear => outcome.is_ok(),
        };
        match outcome {
            Ok(Reply::Pane(pane)) => {
                self.tokens.handle_read_back(&pane);
                self.seat.follow(pane.pane_id);
            }
            Err(failure) if failure.is_pane_gone() => self.seat.doubt(),
            _ => {}
        }
        self.seat.pane().filter(|_| tell_daemon).cloned()
    }

    pub fn clear(&mut self) -> Option<Action> {
        Some(Action::Herdr(Lane::Clear, self.tokens.clear(self.seat.pane()?)))
    }
}
