//! Keeps the pane's producer tokens equal to the latest status. The latest wins; nothing queues.

use std::time::Duration;

use crate::producer::publish::retry::RetryTimer;
use crate::time::{Boot, Now};
use crate::token::{LIFETIME, Patch, SessionHash, TokensToWrite};
use crate::wire::herdr::{HerdrResult, Pane, PaneId, Request, Sequence, TokenReport};

const SOURCE: &str = "gentle:v1";
const TTL: Duration = Duration::from_secs(60);

#[derive(Debug)]
struct Report {
    status: TokensToWrite,
    sent_at: Boot,
    /// Whether it tells the daemon anything, or only keeps the tokens alive.
    is_news: bool,
}

/// Reports the producer's tokens, with at most one request in flight.
#[derive(Debug)]
pub struct TokenPublisher {
    seq: Sequence,
    landed: Option<Report>,
    in_flight: Option<Report>,
    renewal_due: bool,
    /// Set when what is in flight no longer says what Herdr will hold.
    outdated: bool,
    short_of_slots: bool,
    retry: RetryTimer,
}

impl TokenPublisher {
    pub fn new(now: Boot) -> TokenPublisher {
        TokenPublisher {
            seq: Sequence(now.0),
            landed: None,
            in_flight: None,
            renewal_due: false,
            outdated: false,
            short_of_slots: false,
            retry: RetryTimer::default(),
        }
    }

    pub fn status_changed(&mut self) {
        self.retry.reset();
    }

    pub fn beat(&mut self) {
        self.renewal_due = true;
        self.retry.nudge();
    }

    /// Herdr may have lost the tokens, or they no longer count.
    pub fn send_again(&mut self) {
        self.landed = None;
        self.outdated = self.in_flight.is_some();
        self.retry.reset();
    }

    pub fn handle_read_back(&mut self, pane: &Pane) {
        let short = pane.tokens.is_short_of_slots();
        if short && !self.short_of_slots {
            self.send_again();
        }
        self.short_of_slots = short;
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.retry.deadline()
    }

    pub fn poll(
        &mut self,
        now: Now,
        pane: &PaneId,
        session: SessionHash,
        status: &TokensToWrite,
    ) -> Option<Request> {
        let unchanged = self.landed.as_ref().filter(|landed| landed.status == *status);
        if !self.retry.is_ready(now.boot)
            || self.in_flight.is_some()
            || (unchanged.is_some() && !self.renewal_due)
        {
            return None;
        }
        let is_news = unchanged.is_none_or(|landed| landed.sent_at + LIFETIME <= now.boot);
        self.in_flight = Some(Report { status: status.clone(), sent_at: now.boot, is_news });
        self.renewal_due = false;
        let patch = if self.short_of_slots {
            status.lean(session, now.wall)
        } else {
            status.patch(session, now.wall)
        };
        Some(report(pane, patch, self.seq.next_at(now.boot)))
    }

    /// Says whether the daemon should look at the pane.
    pub fn handle_reply(&mut self, now: Boot, outcome: &HerdrResult) -> bool {
        let outdated = std::mem::take(&mut self.outdated);
        let report = self.in_flight.take();
        self.landed = if outcome.is_ok() && !outdated { report } else { None };
        match outcome {
            Ok(_) => self.retry.reset(),
            Err(failure) if failure.has_code("metadata_token_limit") && !self.short_of_slots => {
                self.short_of_slots = true;
            }
            Err(_) => self.retry.failed(now),
        }
        self.landed.as_ref().is_some_and(|landed| landed.is_news)
    }

    /// Numbered right after our last report: it beats any of ours still on its way, and Herdr drops
    /// it if a successor has written since.
    pub fn clear(&mut self, pane: &PaneId) -> Request {
        report(pane, TokensToWrite::clear(), self.seq.next_from(0))
    }
}

fn report(pane: &PaneId, patch: Patch, seq: u64) -> Request {
    Request::Tokens(TokenReport { pane: pane.clone(), source: SOURCE, patch, ttl: TTL, seq })
}
