//! Our tokens expire, so that no row outlives the daemon for long. This says when to renew them.

use std::time::Duration;

use crate::time::Boot;
use crate::token::cell::State;

/// Each renewal costs Herdr a redraw, and a producer starts a killed daemon again long before this.
const ACTIVE: Duration = Duration::from_secs(180);

/// Every write repaints a remote viewer's screen, and a stale `idle` misleads nobody.
const IDLE: Duration = Duration::from_secs(600);

/// With this much time left, a pane that is drawn for any reason has its tokens renewed.
const RENEW_IF_DRAWN: Duration = Duration::from_secs(25);

/// With this much time left, a frame is made in order to renew them.
const RENEW_AT_LATEST: Duration = Duration::from_secs(12);

/// When the first of our tokens on a pane expires.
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
