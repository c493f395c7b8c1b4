//! Finding the pane that a command names, with Herdr's help where a survey is not enough.

use crate::agent::Agent;
use crate::agent::survey::Survey;
use crate::agent::target::{Target, TargetError};
use crate::host::env::Env;
use crate::host::error::CommandError;
use crate::host::herdr::survey::survey;
use crate::sys::clock;
use crate::time::Wall;
use crate::wire::herdr::{Pane, PaneId, Request};

/// As [`Target::find`], but an id also finds a pane that has no agent, or that has moved since.
pub fn find_pane(env: &Env, survey: &Survey, target: &Target, now: Wall) -> Result<Pane, TargetError> {
    let listed = |id: &str| survey.herdr.panes.iter().find(|pane| pane.pane_id.as_str() == id).cloned();
    // `HERDR_PANE_ID` in a pane that has moved is an old id, which only `pane.get` resolves.
    let moved = || env.herdr.ask_pane(Request::GetPane(PaneId::parse(target.as_str())?)).ok();
    if let Some(pane) = listed(target.as_str()) {
        return Ok(pane);
    }
    let pane = match target.find(&survey.agents(now)) {
        Ok(agent) => listed(agent.pane_id.as_str()),
        Err(TargetError::NotFound(_)) => moved(),
        Err(ambiguous) => return Err(ambiguous),
    };
    pane.ok_or_else(|| TargetError::NotFound(target.clone()))
}

pub fn find(env: &Env, survey: &Survey, target: &Target, now: Wall) -> Result<Agent, TargetError> {
    Ok(survey.agent(&find_pane(env, survey, target, now)?, now))
}

/// For a command that needs an agent to be there.
pub fn find_agent(env: &Env, target: &Target) -> Result<(Survey, Agent), CommandError> {
    let survey = survey(env).map_err(CommandError::new)?;
    let agent = find(env, &survey, target, clock::now().wall).map_err(CommandError::new)?;
    if agent.state.is_none() {
        return Err(CommandError::new(TargetError::NotFound(target.clone())));
    }
    Ok((survey, agent))
}
