//! Reading what Herdr and our files say of every agent, once.

use crate::agent::survey::Survey;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::state::files;
use crate::stored::record::Extent;
use crate::sys::clock;
use crate::wire::herdr::{HerdrError, HerdrResult, PaneId, Reply, Request, Snapshot};

pub fn survey(env: &Env) -> Result<Survey, HerdrError> {
    from_answer(env, env.herdr.ask(Request::Snapshot), Extent::Whole)
}

/// A survey for half the price. Its agents lack the names and labels that only Herdr knows.
pub fn survey_without_labels(env: &Env) -> Result<Survey, HerdrError> {
    from_answer(env, env.herdr.ask(Request::ListPanes), Extent::LastRun)
}

pub fn from_answer(env: &Env, answer: HerdrResult, extent: Extent) -> Result<Survey, HerdrError> {
    let herdr = match answer? {
        Reply::Snapshot(snapshot) => snapshot,
        Reply::Panes(panes) => Snapshot { panes: panes.readable, ..Snapshot::default() },
        _ => return Err(HerdrError::Garbled),
    };
    let mut survey = Survey {
        read_at: Some(clock::now().wall),
        herdr,
        timeline: env.state.timeline(),
        ledger: env.state.ledger().unwrap_or_default(),
        preferences: env.state.preferences(),
        home: Some(env.home.clone()),
        ..Survey::default()
    };
    read_files(env, &mut survey, extent);
    Ok(survey)
}

/// A record is written before its tokens, so reading it after Herdr never gives the older of the two.
pub fn read_files(env: &Env, survey: &mut Survey, extent: Extent) {
    survey.files = files::of_panes(&env.state, &survey.herdr.panes, &survey.linked_records(), extent);
}

pub fn focus(env: &Env, pane: &PaneId) -> CommandResult {
    env.herdr
        .ask(Request::Focus(pane.clone()))
        .map(drop)
        .map_err(|failure| CommandError::new(format!("cannot focus {pane}: {failure}")))
}
