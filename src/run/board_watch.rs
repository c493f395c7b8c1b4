//! The loop of `board --watch`. It sleeps until a new survey comes, an agent goes quiet or its reader goes.

use std::io;

use crate::attention::agent::Agent;
use crate::attention::changes::{Concern, unannounced_change_in};
use crate::attention::survey::Survey;
use crate::host::env::Env;
use crate::host::error::CommandResult;
use crate::host::herdr::feed::{SurveyFeed, Update};
use crate::listing::json::AgentsJson;
use crate::listing::told::Told;
use crate::stored::record::Extent;
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller};
use crate::wire::herdr::HerdrError;

/// What the reader is to be told.
pub enum News<'a> {
    Agents(AgentsJson<'a>),
    /// Herdr has stopped answering. This comes once, and the watch goes on.
    Lost(HerdrError),
}

/// Tells of `survey`, and then of each change, until standard output has no reader.
pub fn run(env: &Env, survey: Survey, tell: impl Fn(News<'_>) -> CommandResult) -> CommandResult {
    let stdout = io::stdout();
    let mut poller = Poller::new()?;
    let mut feed = SurveyFeed::new(env, survey, Extent::LastRun);
    let mut told = Told::default();
    let mut is_lost = false;
    let mut look_at = Some(clock::boot());
    loop {
        let now = clock::now();
        if look_at.is_some_and(|at| at <= now.boot) {
            let agents = feed.survey.agents(now.wall);
            let agents: Vec<&Agent> = agents.iter().collect();
            if told.update(&agents, now.wall) {
                tell(News::Agents(AgentsJson::new(&agents, now.wall)))?;
            }
            look_at = unannounced_change_in(&agents, now.wall).map(|wait| now.boot + wait);
        }

        feed.start_requests(now.boot);
        let mut interest = Interest::default();
        interest.hangup(&stdout);
        interest.until(look_at);
        feed.interest(&mut interest);
        let ready = poller.wait(interest)?;
        if ready.has(&stdout) {
            return Ok(());
        }

        let now = clock::now();
        match feed.advance(&ready, now.boot, &Concern::Everything, |survey, pane| {
            survey.is_outdated_by(pane, now.wall)
        }) {
            Some(Update::All) => {
                is_lost = false;
                look_at = Some(now.boot);
            }
            Some(Update::Files) => look_at = Some(now.boot),
            Some(Update::Failed(cause)) if !is_lost => {
                is_lost = true;
                tell(News::Lost(cause))?;
            }
            _ => {}
        }
    }
}
