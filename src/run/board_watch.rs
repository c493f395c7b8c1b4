//! The loop of `board --watch`. It sleeps until the agents change or its reader goes.

use std::io;

use crate::fleet::Overview;
use crate::host::error::CommandResult;
use crate::host::fleet::Fleet;
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller};

/// Calls `tell` after any news, until standard output has no reader.
pub fn run(mut fleet: Fleet<()>, mut tell: impl FnMut(&Overview) -> CommandResult) -> CommandResult {
    let stdout = io::stdout();
    let mut poller = Poller::new()?;
    let mut overview = Overview::default();
    loop {
        fleet.start_requests(clock::now());
        let mut interest = Interest::default();
        interest.hangup(&stdout);
        fleet.interest(&mut interest);
        let ready = poller.wait(interest)?;
        if ready.has(&stdout) {
            return Ok(());
        }
        let all_news = fleet.advance(&ready, clock::now());
        if !all_news.is_empty() {
            for news in all_news {
                overview.take(news);
            }
            tell(&overview)?;
        }
    }
}
