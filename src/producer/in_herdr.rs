//! What a producer keeps only inside Herdr: the pane's tokens and native state, the session's record, and its channel.

use crate::producer::interface::{Action, Config, Lane, RecordWrite};
use crate::producer::publish::Publisher;
use crate::producer::publish::detail::DetailWriter;
use crate::producer::publish::pane_finder::PaneFinder;
use crate::producer::recorder::Recorder;
use crate::producer::requests::Requests;
use crate::stored::clock::ClockLead;
use crate::stored::detail::QueuedPrompts;
use crate::stored::record::Latest;
use crate::time::{Boot, Now, earliest};
use crate::token::TokensToWrite;
use crate::wire::fact::IdHash;

/// Taking back what Herdr has been told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clear {
    Due,
    InFlight,
    Over,
}

#[derive(Debug)]
pub struct InHerdr {
    pub publisher: Publisher,
    /// `None` until a session has started, and once its record has been given up.
    pub recorder: Option<Recorder>,
    /// `None` while there is no channel.
    pub requests: Option<Requests>,
    /// The greatest that is known to be stored.
    clock_lead: Option<ClockLead>,
}

impl InHerdr {
    /// `None` outside Herdr.
    pub fn new(now: Now, config: &Config) -> Option<InHerdr> {
        let pane = config.pane.clone()?;
        let latest_time = config.clock_lead.and_then(|lead| lead.latest_time(config.boot, now));
        let finder = PaneFinder::new(pane, config.terminal_session);
        Some(InHerdr {
            publisher: Publisher::new(now.boot, finder, latest_time.unwrap_or(now.wall)),
            recorder: None,
            requests: None,
            clock_lead: config.clock_lead,
        })
    }

    pub fn latest(&self) -> Option<&Latest> {
        Some(self.recorder.as_ref()?.record().latest())
    }

    pub fn deadline(&self, sidebar_on: bool) -> Option<Boot> {
        earliest([
            self.publisher.deadline().filter(|_| sidebar_on),
            self.recorder.as_ref().and_then(Recorder::deadline),
            self.requests.as_ref().and_then(Requests::deadline),
        ])
    }

    /// Call only once the old facts have been told again, since one of those may be about an earlier caller.
    pub fn open_channel(&mut self, left_queued: &QueuedPrompts, actions: &mut Vec<Action>) {
        if let (None, Some(recorder)) = (&self.requests, &self.recorder) {
            self.requests = Some(Requests::open(recorder.record(), left_queued, actions));
        }
    }

    pub fn close_channel(&mut self, actions: &mut Vec<Action>) {
        if let Some(requests) = self.requests.take() {
            requests.close(actions);
        }
    }

    /// Says whether a native report has been numbered. If the clock is set back, a checkpoint with that number gets
    /// a replacement ahead of Herdr's count even with a full disk.
    pub fn publish(
        &mut self,
        now: Now,
        boot: IdHash,
        status: &TokensToWrite,
        actions: &mut Vec<Action>,
    ) -> bool {
        let lead = ClockLead::of(boot, now);
        if lead.replaces(self.clock_lead) {
            self.clock_lead = Some(lead);
            actions.push(Action::RaiseClockLead(lead));
        }
        let seq_before = self.publisher.native_seq();
        self.publisher.poll(now, status, actions);
        self.publisher.native_seq() != seq_before
    }

    /// `None` if there was nothing to write, and otherwise whether what was written can change the row.
    pub fn write_record(
        &mut self,
        now: Boot,
        detail: &mut DetailWriter,
        actions: &mut Vec<Action>,
    ) -> Option<bool> {
        let recorder = self.recorder.as_mut()?;
        let header = &recorder.record().header;
        let name = self.publisher.shown_name().or(detail.name()).or(header.name.as_ref());
        recorder.describe(self.publisher.place(header.place.as_ref()), name.cloned());
        let is_catching_up = recorder.deadline().is_some();
        actions.push(Action::Record(recorder.poll(now)?));
        if is_catching_up {
            detail.write_again();
        }
        Some(recorder.take_concerns_daemon())
    }

    pub fn release_record(&mut self, actions: &mut Vec<Action>) {
        actions.extend(self.recorder.take().map(|_| Action::Record(RecordWrite::Release)));
    }

    pub fn send_clear(&mut self, sidebar_on: bool, actions: &mut Vec<Action>) -> Clear {
        if !self.publisher.can_clear() {
            return Clear::Due;
        }
        let Some(request) = self.publisher.clear().filter(|_| sidebar_on) else { return Clear::Over };
        actions.push(Action::Herdr(Lane::Clear, request));
        Clear::InFlight
    }
}
