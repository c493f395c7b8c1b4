//! Finding the pane that a command names, with Herdr's help where a survey is not enough.

use crate::agent::agent::Agent;
use crate::agent::survey::Survey;
use crate::agent::target::{Target, TargetError};
use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::host::herdr::survey::survey;
use crate::sys::clock;
use crate::time::Wall;
use crate::wire::herdr::{PaneId, Request};

/// As [`Target::find`], but an id also finds a pane that has no agent, or that has moved since.
pub fn find(env: &Env, survey: &Survey, target: &Target, now: Wall) -> Result<Agent, TargetError> {
    if let Some(pane) = survey.herdr.panes.iter().find(|pane| pane.pane_id.as_str() == target.as_str()) {
        return Ok(survey.agent(pane, now));
    }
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

/// For a command that needs an agent to be there.
pub fn find_agent(env: &Env, target: &Target) -> Result<(Survey, Agent), CommandError> {
    let survey = survey(env).map_err(CommandError::new)?;
    let agent = find(env, &survey, target, clock::now().wall).map_err(CommandError::new)?;
    if agent.standing.state.is_none() {
        return Err(CommandError::new(TargetError::NotFound(target.clone())));
    }
    Ok((survey, agent))
}
