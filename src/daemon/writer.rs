//! Writing to one pane: the reports that bring its tokens in line with its row, and their queue.

use std::collections::VecDeque;
use std::time::Duration;

use crate::row::{Clear, Rewrite, RowTokens};
use crate::time::Boot;
use crate::token::cell::State;
use crate::wire::herdr::{Pane, Request, Sequence, TokenReport};

/// The name under which Herdr keeps the daemon's tokens.
pub const SOURCE: &str = "plugin:herdr-gentle-shell";

#[derive(Debug, Default)]
enum WriteState {
    #[default]
    Idle,
    /// The queue is never empty.
    Queued(VecDeque<Request>),
    /// One request is in flight, and the others follow if it succeeds.
    Sending { rest: VecDeque<Request> },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Priority {
    #[default]
    Urgent,
    /// The writes change no word, so they can wait for other panes or be dropped for a newer read.
    Background,
}

/// Whether a write that we cannot see may still reach the pane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum LastWrite {
    /// None of ours has succeeded yet, so the last one of the previous daemon may still land.
    #[default]
    NotOurs,
    /// One of ours failed, and may still land.
    Failed,
    Landed,
}

/// The writes for one pane. They go to Herdr one at a time and in order.
#[derive(Debug, Default)]
pub struct RowWriter {
    state: WriteState,
    priority: Priority,
    last_write: LastWrite,
    lease: Lease,
}

impl RowWriter {
    pub fn is_idle(&self) -> bool {
        matches!(self.state, WriteState::Idle)
    }

    /// Whether something that a user is waiting to see is queued or in flight.
    pub fn is_urgent(&self) -> bool {
        !self.is_idle() && self.priority == Priority::Urgent
    }

    /// Background writes that are only queued do not block it, because they can be dropped.
    pub fn blocks_drawing(&self) -> bool {
        self.is_urgent() || matches!(self.state, WriteState::Sending { .. })
    }

    pub fn renew_by(&self) -> Option<Boot> {
        self.lease.renew_by()
    }

    /// Whether writing `row` changes the word that `pane` shows, or may do so.
    pub fn changes_word(&self, pane: &Pane, row: &RowTokens) -> bool {
        !row.word_is_shown(&pane.tokens) || self.last_write == LastWrite::Failed
    }

    /// Queues the reports that make `pane` show `row`, and returns how many tokens they set or clear.
    pub fn write_row(
        &mut self,
        now: Boot,
        pane: &Pane,
        row: &RowTokens,
        state: State,
        sequence: &mut Sequence,
    ) -> usize {
        let rewrite = if self.lease.wants_renewal(now) { Rewrite::All } else { Rewrite::Changed };
        let clear = match self.last_write {
            LastWrite::Failed => Clear::EveryOtherWord,
            LastWrite::NotOurs if !row.is_empty() => Clear::EveryOtherWord,
            LastWrite::NotOurs | LastWrite::Landed => Clear::Held,
        };
        let patches = row.reports(&pane.tokens, rewrite, clear);
        let ttl = Lease::ttl(state);
        if row.is_empty() {
            self.forget_lease();
        } else if row.is_renewed_by(&patches) {
            self.lease.wrote_all(now, ttl);
        } else if !patches.is_empty() {
            self.lease.wrote_some(now, ttl);
        }
        self.priority = if self.changes_word(pane, row) { Priority::Urgent } else { Priority::Background };

        let count = patches.iter().map(Vec::len).sum();
        for patch in patches {
            let seq = sequence.next_at(now);
            let report = TokenReport { pane: pane.pane_id.clone(), source: SOURCE, patch, ttl, seq };
            self.enqueue(vec![Request::Tokens(report)]);
        }
        count
    }

    pub fn enqueue(&mut self, requests: Vec<Request>) {
        match &mut self.state {
            WriteState::Idle => self.state = WriteState::of(requests.into()),
            WriteState::Queued(queue) | WriteState::Sending { rest: queue } => queue.extend(requests),
        }
    }

    pub fn make_urgent(&mut self) {
        self.priority = Priority::Urgent;
    }

    /// The request to send now. Answer with `handle_success` or `handle_failure`.
    pub fn begin_next(&mut self) -> Option<Request> {
        let WriteState::Queued(queue) = &mut self.state else { return None };
        let request = queue.pop_front();
        self.state = WriteState::Sending { rest: std::mem::take(queue) };
        request
    }

    pub fn handle_success(&mut self) {
        self.last_write = LastWrite::Landed;
        if let WriteState::Sending { rest } = &mut self.state {
            self.state = WriteState::of(std::mem::take(rest));
        }
    }

    /// Even a refusal is only the answer to one copy of the request, and an earlier copy may still land.
    pub fn handle_failure(&mut self) {
        self.last_write = LastWrite::Failed;
        self.drop_all();
    }

    /// The lease counted on the dropped writes, so it goes with them.
    pub fn drop_all(&mut self) {
        self.state = WriteState::Idle;
        self.forget_lease();
    }

    /// The next row is written in full.
    pub fn forget_lease(&mut self) {
        self.lease = Lease::default();
    }
}

impl WriteState {
    fn of(queue: VecDeque<Request>) -> WriteState {
        if queue.is_empty() { WriteState::Idle } else { WriteState::Queued(queue) }
    }
}

/// Each renewal costs Herdr a redraw, and a producer starts a killed daemon again long before this.
const ACTIVE: Duration = Duration::from_secs(180);

/// Every write repaints a remote viewer's screen, and a stale `idle` misleads nobody.
const IDLE: Duration = Duration::from_secs(600);

/// With this much time left, a pane that is drawn for any reason has its tokens renewed.
const RENEW_IF_DRAWN: Duration = Duration::from_secs(25);

/// With this much time left, a frame is made in order to renew them.
const RENEW_AT_LATEST: Duration = Duration::from_secs(12);

/// When the first of our tokens on a pane expires. They expire so that no row outlives the daemon for long.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lease {
    /// `None` if the pane holds none that we know to be ours.
    ends: Option<Boot>,
}

impl Lease {
    pub fn ttl(state: State) -> Duration {
        if state == State::Idle { IDLE } else { ACTIVE }
    }

    /// Tokens that are not known to be ours are rewritten too, because the Node plugin's never expire.
    pub fn wants_renewal(self, now: Boot) -> bool {
        self.ends.is_none_or(|ends| ends <= now + RENEW_IF_DRAWN)
    }

    pub fn renew_by(self) -> Option<Boot> {
        self.ends.map(|ends| Boot(ends.0.saturating_sub(RENEW_AT_LATEST.as_micros() as u64)))
    }

    pub fn wrote_all(&mut self, now: Boot, ttl: Duration) {
        self.ends = Some(now + ttl);
    }

    pub fn wrote_some(&mut self, now: Boot, ttl: Duration) {
        self.ends = self.ends.map(|ends| ends.min(now + ttl));
    }
}
