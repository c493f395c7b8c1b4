//! Reading what Herdr and our files say of every agent, once, and finding the one that a command names.

use crate::agent::Agent;
use crate::agent::survey::Survey;
use crate::agent::target::{Target, TargetError};
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::{records, waits};
use crate::stored::record::Extent;
use crate::sys::clock;
use crate::time::Wall;
use crate::wire::herdr::{HerdrError, HerdrResult, Pane, PaneId, Place, Reply, Request, Snapshot};

pub fn survey(env: &Env) -> Result<Survey, HerdrError> {
    from_answer(env, env.herdr.ask(Request::Snapshot), Vec::new())
}

/// A survey for half the price. Its agents lack the names and labels that only Herdr knows.
pub fn survey_without_labels(env: &Env) -> Result<Survey, HerdrError> {
    from_answer(env, env.herdr.ask(Request::ListPanes), Vec::new())
}

pub fn from_answer(env: &Env, answer: HerdrResult, followed: Vec<Place>) -> Result<Survey, HerdrError> {
    let herdr = match answer? {
        Reply::Snapshot(snapshot) => snapshot,
        Reply::Panes(panes) => Snapshot { panes: panes.readable, ..Snapshot::default() },
        _ => return Err(HerdrError::Garbled),
    };
    let mut survey = Survey {
        read_at: Some(clock::now().wall),
        herdr,
        followed,
        timeline: env.state.timeline(),
        ledger: env.state.ledger().unwrap_or_default(),
        preferences: env.state.preferences(),
        home: Some(env.home.clone()),
        ..Survey::default()
    };
    read_files(env, &mut survey);
    Ok(survey)
}

/// A record is written before its tokens, so reading it after Herdr never gives the older of the two.
pub fn read_files(env: &Env, survey: &mut Survey) {
    survey.files = records::of_panes(&env.state, &survey.herdr.panes, &survey.linked_records());
    survey.waits = waits::of_others(&env.state);
    for record in survey.followed_records() {
        // A record whose producer has changed meanwhile announces that, and is then read again.
        records::read_again(&env.state, &mut survey.files, record, Extent::Whole);
    }
}

/// Gives the agent as it is now, with its whole record. `None` if its pane has closed.
pub fn follow(env: &Env, survey: &mut Survey, place: Place) -> Option<Agent> {
    let earlier = std::mem::replace(&mut survey.followed, vec![place.clone()]);
    let record = survey.followed_records().pop();
    let is_read =
        record.is_some_and(|id| records::read_again(&env.state, &mut survey.files, id, Extent::Whole));
    survey.followed.extend(earlier);
    if !is_read {
        read_files(env, survey);
    }
    survey.agent_at(&place, clock::now().wall)
}

pub fn focus(env: &Env, pane: &PaneId) -> CommandResult {
    env.herdr
        .ask(Request::Focus(pane.clone()))
        .map(drop)
        .map_err(|failure| CommandError::new(format!("cannot focus {pane}: {failure}")))
}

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
    let agent = agent_in(env, &survey, target)?;
    Ok((survey, agent))
}

pub fn agent_in(env: &Env, survey: &Survey, target: &Target) -> Result<Agent, CommandError> {
    let agent = find(env, survey, target, clock::now().wall).map_err(CommandError::new)?;
    if agent.state.is_none() {
        return Err(CommandError::new(TargetError::NotFound(target.clone())));
    }
    Ok(agent)
}
