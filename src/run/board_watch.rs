//! The loop of `board --watch`. It sleeps until the agents change or its reader goes.

use std::io;

use crate::attention::survey::Survey;
use crate::host::desk::{Desk, News};
use crate::host::env::Env;
use crate::host::error::CommandResult;
use crate::listing::json::AgentsJson;
use crate::listing::told::Told;
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller};

/// Tells of `survey`, and then of each change, until standard output has no reader.
pub fn run(
    env: &Env,
    survey: Survey,
    tell: impl Fn(&AgentsJson) -> CommandResult,
    warn: impl Fn(&str),
) -> CommandResult {
    let stdout = io::stdout();
    let mut poller = Poller::new()?;
    let mut desk: Desk<()> = Desk::new(env, survey);
    let mut told = Told::default();
    loop {
        desk.start_requests(clock::boot());
        let mut interest = Interest::default();
        interest.hangup(&stdout);
        desk.interest(&mut interest);
        let ready = poller.wait(interest)?;
        if ready.has(&stdout) {
            return Ok(());
        }
        for news in desk.advance(&ready, clock::now()) {
            match news {
                News::Cards { cards, .. } => {
                    if told.update(&cards) {
                        tell(&AgentsJson { agents: cards })?;
                    }
                }
                News::Lost(cause) => warn(&cause.to_string()),
                News::Outcome(..) => {}
            }
        }
    }
}
