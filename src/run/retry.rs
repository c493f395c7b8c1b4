//! The loop of `retry`. It sleeps until a Pi replies, an agent changes or the next try is due.

use crate::agent::AgentKey;
use crate::agent::survey::Survey;
use crate::fleet::FleetEvent;
use crate::host::env::Env;
use crate::host::error::CommandResult;
use crate::host::fleet::Fleet;
use crate::retry::{Action, Report, Retry};
use crate::sys::clock;
use crate::sys::poll::{Interest, Poller};

pub fn run(
    env: &Env,
    survey: Survey,
    mut retry: Retry,
    mut tell: impl FnMut(Report) -> CommandResult,
) -> CommandResult {
    let mut poller = Poller::new()?;
    let mut fleet: Fleet<AgentKey> = Fleet::new(env, Some(survey));
    loop {
        let now = clock::now();
        while let Some(action) = retry.poll(now) {
            match action {
                Action::Order(order) => fleet.submit(now, order.agent_key.clone(), order),
                Action::Tell(report) => tell(report)?,
            }
        }
        if retry.is_over() {
            return Ok(());
        }
        fleet.start_requests(now);
        let mut interest = Interest::default();
        fleet.interest(&mut interest);
        interest.until(retry.deadline());
        let ready = poller.wait(interest)?;
        let now = clock::now();
        for news in fleet.advance(&ready, now) {
            match news {
                FleetEvent::Agents { agents, .. } => retry.handle_agents(&agents),
                FleetEvent::Outcome(agent_key, outcome) => retry.handle_outcome(now, &agent_key, outcome),
                // A retry goes straight to its Pi.
                FleetEvent::Absent(_) | FleetEvent::Gone(_) => {}
            }
        }
    }
}
