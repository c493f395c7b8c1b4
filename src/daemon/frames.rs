//! When the daemon reads all panes. One such read, with the drawing that follows, is a frame.
//!
//! A frame begins at the earliest of these times, but never while another is under way, and never
//! within 250 ms of the start of the last:
//!
//! 1. At once, if one has been requested. That happens at the start, when the subscription begins or
//!    ends, when the refresh file asks for everything, when the conditions or the plugin's
//!    registration change, when the clock is set, and when a known pane's id stops resolving.
//! 2. At the next poll, which is 10 s after the last frame, or 2 s while requests fail or some row
//!    could change unannounced ([`Polling`], and `needs_fast_poll` in `draw.rs`).
//! 3. When some pane's tokens must be renewed (`lease.rs`).
//! 4. When Herdr has finished replaying old events (`subscription.rs`).
//!
//! Frames are the safety net. A change normally reaches the row through a read of its one pane, for
//! which see `reads.rs`.

use std::time::Duration;

use crate::daemon::action::{Actions, RequestId};
use crate::daemon::config::{Config, Polling};
use crate::daemon::pane_table::PaneTable;
use crate::daemon::reads::FLOOR;
use crate::time::{Boot, Due, Paced, earliest, take_due};
use crate::wire::herdr::{HerdrError, Request};

/// How the last request for the list of panes ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LastList {
    Answered,
    /// Herdr refused, or accepted the connection and said nothing. It is hung, but not gone.
    Failed,
    Unreachable {
        since: Boot,
    },
}

/// The schedule of frames. At most one is in flight.
#[derive(Debug)]
pub struct Frames {
    polling: Polling,
    /// With `--once` there are no routine frames, only requested ones.
    only_on_request: bool,
    lists: Paced<RequestId>,
    poll_timer: PollTimer,
    /// Live events can hide among replayed ones, so a frame follows the replay.
    catch_up_at: Option<Boot>,
    last_list: LastList,
}

impl Frames {
    pub fn new(config: &Config) -> Frames {
        Frames {
            polling: config.polling,
            only_on_request: config.once,
            lists: Paced::wanted_now(),
            poll_timer: PollTimer::new(config.polling),
            catch_up_at: None,
            last_list: LastList::Answered,
        }
    }

    /// When the next frame is to begin.
    pub fn next(&self, panes: &PaneTable) -> Option<Due> {
        if !self.is_idle() || self.only_on_request {
            return self.lists.next(FLOOR);
        }
        let last_began = self.lists.last_began?;
        let poll_at = last_began + self.poll_timer.interval_after(last_began);
        // While lists fail, an overdue renewal would start a frame every 250 ms.
        let renew_at = if self.last_failed() { None } else { panes.next_renewal() };
        let due = earliest([Some(poll_at), renew_at, self.catch_up_at])?;
        Some(Due::At(due.max(last_began + FLOOR)))
    }

    pub fn request(&mut self) {
        self.lists.wanted = Some(Due::Now);
    }

    pub fn catch_up_at(&mut self, replay_ends: Boot) {
        self.catch_up_at = Some(replay_ends);
    }

    pub fn poll_faster(&mut self, now: Boot) {
        self.poll_timer.speed_up(now);
    }

    pub fn begin(&mut self, now: Boot, actions: &mut Actions) {
        take_due(&mut self.catch_up_at, now);
        self.poll_timer.count_frame();
        self.lists.begin(now, actions.send(Request::ListPanes));
    }

    /// If `id` is the request of the frame in flight, ends that frame and says when it began.
    pub fn take_in_flight(&mut self, id: RequestId) -> Option<Boot> {
        if self.lists.in_flight != Some(id) {
            return None;
        }
        self.lists.in_flight = None;
        self.lists.last_began
    }

    pub fn handle_success(&mut self) {
        self.last_list = LastList::Answered;
    }

    pub fn handle_failure(&mut self, now: Boot, failure: &HerdrError) {
        self.last_list = match failure {
            HerdrError::Unreachable(_) | HerdrError::SocketPathTooLong => {
                LastList::Unreachable { since: self.unreachable_since().unwrap_or(now) }
            }
            _ => LastList::Failed,
        };
    }

    /// Any failed request speeds the poll up, until Herdr has been away for a long time.
    pub fn handle_failed_request(&mut self, now: Boot) {
        if self.unreachable_since().is_none_or(|since| now.since(since) < self.polling.fast_window) {
            self.poll_faster(now);
        }
    }

    pub fn last_failed(&self) -> bool {
        self.last_list != LastList::Answered
    }

    pub fn unreachable_since(&self) -> Option<Boot> {
        match self.last_list {
            LastList::Unreachable { since } => Some(since),
            LastList::Answered | LastList::Failed => None,
        }
    }

    /// Whether no frame is requested or in flight.
    pub fn is_idle(&self) -> bool {
        self.lists.wanted.is_none() && self.lists.in_flight.is_none()
    }
}

/// Chooses between the fast and the slow poll.
#[derive(Debug)]
pub struct PollTimer {
    polling: Polling,
    fast_until: Option<Boot>,
    fast_frames_left: u32,
}

impl PollTimer {
    pub fn new(polling: Polling) -> PollTimer {
        PollTimer { polling, fast_until: None, fast_frames_left: 0 }
    }

    pub fn count_frame(&mut self) {
        self.fast_frames_left = self.fast_frames_left.saturating_sub(1);
    }

    pub fn speed_up(&mut self, now: Boot) {
        self.fast_until = Some(now + self.polling.fast_window);
        self.fast_frames_left = self.polling.quiet_frames;
    }

    pub fn interval_after(&self, last_frame: Boot) -> Duration {
        let is_fast = self.fast_frames_left > 0 && self.fast_until.is_some_and(|until| last_frame < until);
        if is_fast { self.polling.fast } else { self.polling.slow }
    }
}
