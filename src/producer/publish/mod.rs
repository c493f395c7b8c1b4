//! The producer's side of Herdr: find the pane, then keep its tokens and native state right.

pub mod detail;
pub mod native;
pub mod pane_finder;
pub mod phone;
mod retry;
mod tokens;
mod trust;

use crate::producer::handover::Handover;
use crate::producer::interface::{Action, Lane};
use crate::producer::publish::native::{Native, NativePublisher};
use crate::producer::publish::pane_finder::{PaneFinder, Query};
use crate::producer::publish::tokens::TokenPublisher;
use crate::producer::publish::trust::TrustPrompt;
use crate::stored::guest::GuestNote;
use crate::text::ShortText;
use crate::time::{Boot, Now, Wall, earliest};
use crate::token::{SessionHash, TokensToWrite};
use crate::wire::herdr::{GS_LABEL, HerdrResult, PaneId, Place, Reply, Request, SessionRef, StartSource};
use crate::wire::launch::RestoreCommand;

/// Tells Herdr about one session. It says nothing until it knows which pane is this Pi's.
#[derive(Debug)]
pub struct Publisher {
    session: SessionRef,
    hash: SessionHash,
    finder: PaneFinder,
    noted: Option<GuestNote>,
    /// Until then, a note from an earlier run of this session may say that it has ended.
    has_noted: bool,
    /// The name that the daemon has given the pane, as of the last read-back.
    shown_name: Option<ShortText>,
    /// The pane as of the last read-back.
    place: Option<Place>,
    tokens: TokenPublisher,
    native: NativePublisher,
    /// Set in a producer that was started for the trust prompt, which has no session.
    trust_prompt: Option<TrustPrompt>,
}

impl Publisher {
    /// `latest_time` is the latest that the clock may have shown. An earlier Pi may have numbered a report with that, and
    /// the clock may be set back before our own first.
    pub fn new(now: Boot, finder: PaneFinder, latest_time: Wall) -> Publisher {
        let mut native = NativePublisher::default();
        native.seq.next_native(latest_time);
        Publisher {
            session: SessionRef::Id(String::new()),
            hash: SessionHash::of(""),
            finder,
            noted: None,
            has_noted: false,
            shown_name: None,
            place: None,
            tokens: TokenPublisher::new(now),
            native,
            trust_prompt: None,
        }
    }

    /// `handover` already lists this session as the latest.
    pub fn bind(&mut self, now: Boot, session: SessionRef, source: StartSource, handover: &Handover) {
        self.hash = SessionHash::of(session.value());
        self.session = session;
        self.has_noted = false;
        self.take_over(now, handover);
        self.native.bind(source);
        self.tokens.send_again();
    }

    /// Call this after [`bind`](Self::bind).
    pub fn restore_with(&mut self, command: Option<RestoreCommand>) {
        self.native.restore_command = command;
    }

    pub fn show_trust_prompt(&mut self, now: Boot, handover: &Handover) {
        self.take_over(now, handover);
        self.trust_prompt = Some(TrustPrompt::new(now, self.native.seq));
    }

    fn take_over(&mut self, now: Boot, handover: &Handover) {
        self.finder.set_own_sessions(handover.sessions.clone());
        if let Some(seq) = handover.seq_floor() {
            self.native.seq.next_from(seq);
            self.native.expect_stragglers(now);
        }
    }

    pub fn native_seq(&self) -> u64 {
        self.trust_prompt.as_ref().map_or(self.native.seq, TrustPrompt::seq).0
    }

    pub fn shown_name(&self) -> Option<&ShortText> {
        self.shown_name.as_ref()
    }

    pub fn pane(&self) -> Option<&PaneId> {
        self.finder.last_pane()
    }

    /// Where this Pi is, as far as is known. `earlier` is where its record had it.
    pub fn place(&self, earlier: Option<&Place>) -> Option<Place> {
        if self.finder.note().is_some_and(|note| note.silent_because.is_some()) {
            return None;
        }
        let known = self.place.as_ref().or(earlier).cloned();
        known.or_else(|| Some(Place { pane: self.pane()?.clone(), terminal: None }))
    }

    pub fn is_guest(&self) -> bool {
        self.finder.is_guest()
    }

    pub fn status_changed(&mut self, now: Boot, native: Option<Native>) {
        self.finder.handle_change(now);
        self.tokens.status_changed();
        self.native.want(now, native);
    }

    pub fn beat(&mut self, now: Boot) {
        self.finder.handle_beat(now);
        self.tokens.beat();
        self.native.beat(now);
    }

    /// Herdr may have lost what it was told, so this also checks that it takes.
    pub fn say_everything_again(&mut self, now: Boot) {
        self.finder.search_again();
        self.tokens.send_again();
        self.native.send_again(now);
    }

    pub fn read_pane_again(&mut self) {
        self.native.read_again();
    }

    pub fn deadline(&self) -> Option<Boot> {
        match (self.finder.pane(), &self.trust_prompt) {
            (None, _) => self.finder.deadline(),
            (Some(_), Some(prompt)) => prompt.deadline(),
            (Some(_), None) => earliest([self.tokens.deadline(), self.native.deadline()]),
        }
    }

    /// Tokens go first and never wait for the native lane.
    pub fn poll(&mut self, now: Now, status: &TokensToWrite, actions: &mut Vec<Action>) {
        match self.finder.poll(now.boot) {
            Some(Query::Herdr(request)) => actions.push(Action::Herdr(Lane::PaneFinder, request)),
            Some(Query::HasEnded(session)) => actions.push(Action::AskIfEnded(session)),
            None => {}
        }
        if self.trust_prompt.is_none() {
            self.poll_note(actions);
        }
        let Some(pane) = self.finder.pane() else { return };
        if let Some(prompt) = &mut self.trust_prompt {
            if let Some(request) = prompt.poll(now.boot, pane) {
                actions.push(Action::Herdr(Lane::Native, request));
            }
            return;
        }
        if let Some(request) = self.tokens.poll(now, pane, self.hash, status) {
            actions.push(Action::Herdr(Lane::Tokens, request));
        }
        // A wrapper that we cannot name started a guest, and its paths may be a sandbox's.
        if self.finder.is_guest() {
            self.native.restore_command = None;
        }
        if let Some(complaint) = self.native.repairs.take_complaint() {
            actions.push(Action::Log(format!("{pane}: {complaint}")));
        }
        if let Some(request) = self.native.poll(now, pane, &self.session) {
            actions.push(Action::Herdr(Lane::Native, request));
        }
    }

    fn poll_note(&mut self, actions: &mut Vec<Action>) {
        let has_verdict = self.finder.pane().is_some() || self.finder.note().is_some();
        if !has_verdict || (self.has_noted && self.finder.note() == self.noted.as_ref()) {
            return;
        }
        self.has_noted = true;
        self.noted = self.finder.note().cloned();
        if let Some(GuestNote { pane, silent_because: Some(reason) }) = &self.noted {
            actions.push(Action::Log(reason.explain(pane)));
        }
        actions.push(Action::KeepNote(self.hash, self.noted.clone()));
    }

    pub fn handle_session_ended(&mut self, now: Boot, ended: bool) {
        self.finder.handle_session_ended(now, ended);
    }

    /// Returns the pane if the daemon should look at it.
    pub fn handle_reply(&mut self, now: Now, lane: Lane, outcome: HerdrResult) -> Option<PaneId> {
        let tell_daemon = match (lane, &mut self.trust_prompt) {
            (Lane::PaneFinder, _) => {
                self.finder.handle_reply(now.boot, outcome);
                return None;
            }
            (Lane::Native, Some(prompt)) => {
                prompt.handle_reply(now, &outcome);
                matches!(outcome, Ok(Reply::Ok))
            }
            (Lane::Native, None) => self.native.handle_reply(now.boot, &self.session, &outcome),
            (Lane::Tokens, _) => self.tokens.handle_reply(now.boot, &outcome),
            (Lane::Clear, _) => outcome.is_ok(),
        };
        match outcome {
            Ok(Reply::Pane(pane)) => {
                self.shown_name =
                    pane.display_agent.as_deref().filter(|name| *name != GS_LABEL).and_then(ShortText::new);
                self.place = Some(Place::of(&pane));
                self.tokens.handle_read_back(&pane);
                self.finder.handle_read_back(&pane);
            }
            Err(failure) if failure.is_pane_gone() => self.finder.search_again(),
            _ => {}
        }
        if tell_daemon { self.finder.last_pane().cloned() } else { None }
    }

    /// The trust prompt's reports have no number, so its clear must not overtake one.
    pub fn can_clear(&self) -> bool {
        !self.trust_prompt.as_ref().is_some_and(TrustPrompt::is_in_flight)
    }

    /// The request that takes back what we have said, if we have had a pane to say it in.
    pub fn clear(&mut self) -> Option<Request> {
        let pane = self.finder.last_pane()?;
        Some(if self.trust_prompt.is_some() {
            Request::HideTrustPrompt(pane.clone())
        } else {
            self.tokens.clear(pane)
        })
    }
}
