//! Finding the pane that a command names, with Herdr's help where a survey is not enough.

use crate::attention::agent::Agent;
use crate::attention::survey::Survey;
use crate::attention::target::{Target, TargetError};
use crate::host::env::Env;
use crate::time::Wall;
use crate::wire::herdr::{PaneId, Request};

/// As [`Target::find`], but an id also finds a pane that has no agent, or that has moved since.
pub fn find(env: &Env, survey: &Survey, target: &Target, now: Wall) -> Result<Agent, TargetError> {
    let not_found = match target.find(&survey.agents(now)) {
        Ok(agent) => return Ok(agent.clone()),
        Err(not_found @ TargetError::NotFound(_)) => not_found,
        Err(ambiguous) => return Err(ambiguous),
    };
    let Some(id) = PaneId::parse(target.as_str()) else { return Err(not_found) };
    // `HERDR_PANE_ID` in a pane that has moved is an old id, which only `pane.get` resolves.
    match env.herdr.ask_pane(Request::GetPane(id)) {
        Ok(pane) => Ok(survey.agent(&pane, now)),
        Err(_) => Err(not_found),
    }
}
