//! One `poll(2)` over descriptors and a deadline.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create, timerfd_settime,
};

use crate::sys::{clock, process};
use crate::time::{Boot, earliest};

/// What to wait for.
#[derive(Default)]
pub struct Interest<'a> {
    fds: Vec<PollFd<'a>>,
    deadline: Option<Boot>,
}

impl<'a> Interest<'a> {
    pub fn readable(&mut self, fd: &'a impl AsFd) {
        self.fds.push(PollFd::new(fd, PollFlags::IN));
    }

    pub fn writable(&mut self, fd: &'a impl AsFd) {
        self.fds.push(PollFd::new(fd, PollFlags::OUT));
    }

    /// Waits only for the other end to go away.
    pub fn hangup(&mut self, fd: &'a impl AsFd) {
        self.fds.push(PollFd::new(fd, PollFlags::empty()));
    }

    pub fn until(&mut self, deadline: Option<Boot>) {
        self.deadline = earliest([self.deadline, deadline]);
    }
}

/// The descriptors that will not block. An error or a hang-up counts; the next call reports it.
pub struct Ready(Vec<RawFd>);

impl Ready {
    pub fn has(&self, fd: &impl AsFd) -> bool {
        self.0.contains(&fd.as_fd().as_raw_fd())
    }
}

/// Work that advances when its descriptors are ready, and ends by its own deadline.
pub trait Pollable {
    type Output;
    fn interest<'a>(&'a self, interest: &mut Interest<'a>);
    /// Not to be called again once it has returned the output.
    fn advance(&mut self, ready: &Ready, now: Boot) -> Option<Self::Output>;
}

/// Pending work of one kind, each piece under a tag.
pub struct InFlight<Tag, P>(Vec<(Tag, P)>);

impl<Tag, P> Default for InFlight<Tag, P> {
    fn default() -> Self {
        InFlight(Vec::new())
    }
}

impl<Tag, P: Pollable> InFlight<Tag, P> {
    pub fn push(&mut self, tag: Tag, pending: P) {
        self.0.push((tag, pending));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn interest<'a>(&'a self, interest: &mut Interest<'a>) {
        for (_, pending) in &self.0 {
            pending.interest(interest);
        }
    }

    pub fn advance(&mut self, ready: &Ready, now: Boot) -> Vec<(Tag, P::Output)> {
        let mut finished = Vec::new();
        for (tag, mut pending) in std::mem::take(&mut self.0) {
            match pending.advance(ready, now) {
                Some(output) => finished.push((tag, output)),
                None => self.0.push((tag, pending)),
            }
        }
        finished
    }
}

/// Waits for descriptors and a deadline.
///
/// Deadlines go through a timerfd because `poll`'s own timeout stands still during a suspend.
pub struct Poller {
    timer: OwnedFd,
    armed_for: Option<Boot>,
}

impl Poller {
    pub fn new() -> io::Result<Poller> {
        Ok(Poller {
            timer: timerfd_create(TimerfdClockId::Boottime, TimerfdFlags::CLOEXEC)?,
            armed_for: None,
        })
    }

    pub fn wait(&mut self, interest: Interest<'_>) -> io::Result<Ready> {
        process::reap_abandoned();
        self.arm(interest.deadline)?;
        let mut fds = interest.fds;
        fds.push(PollFd::new(&self.timer, PollFlags::IN));
        match poll(&mut fds, None) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(Ready(fds.iter().filter(|fd| !fd.revents().is_empty()).map(|fd| fd.as_fd().as_raw_fd()).collect()))
    }

    /// An expired timer stays readable until it is set again, which is what a past deadline asks for.
    fn arm(&mut self, deadline: Option<Boot>) -> io::Result<()> {
        if deadline != self.armed_for {
            // The kernel takes a time of zero as an order to switch the timer off.
            let micros = deadline.map_or(0, |at| i64::try_from(at.0).unwrap_or(i64::MAX).max(1));
            let it_value = Timespec { tv_sec: micros / 1_000_000, tv_nsec: micros % 1_000_000 * 1000 };
            let once = Itimerspec { it_interval: Timespec::default(), it_value };
            timerfd_settime(&self.timer, TimerfdTimerFlags::ABSTIME, &once)?;
            self.armed_for = deadline;
        }
        Ok(())
    }
}

/// Blocks until `pending` has ended. This is for commands, which have nothing else to do meanwhile.
pub fn finish<P: Pollable>(mut pending: P) -> io::Result<P::Output> {
    next_output(&mut pending)
}

pub fn next_output<P: Pollable>(pending: &mut P) -> io::Result<P::Output> {
    let mut poller = Poller::new()?;
    loop {
        let mut interest = Interest::default();
        pending.interest(&mut interest);
        let ready = poller.wait(interest)?;
        if let Some(output) = pending.advance(&ready, clock::boot()) {
            return Ok(output);
        }
    }
}

/// Blocks until `look` finds something or `limit` has passed. This is for what has no descriptor.
pub fn wait_for<T>(limit: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = clock::boot() + limit;
    let mut pause = Duration::from_micros(500);
    loop {
        let found = look();
        if found.is_some() || clock::boot() >= deadline {
            return found;
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(100));
    }
}
