//! The first prompt of an opened session.

use std::time::Duration;

use crate::channel::{Prompt, Refusal, TakenBy};
use crate::host::channel;
use crate::host::env::Env;
use crate::host::herdr::survey::survey;
use crate::sys::clock;
use crate::sys::poll::wait_for;
use crate::wire::herdr::{PaneId, Request};

/// A prompt is refused while Pi is busy starting, or shows a question.
const TAKEN_WITHIN: Duration = Duration::from_secs(60);

/// Says where a run has taken it, if that is known. Only a refused prompt is sent again, because one that
/// got no answer may have arrived.
pub fn send(env: &Env, pane: &PaneId, prompt: &Prompt) -> Result<Option<TakenBy>, String> {
    let gives_up_at = clock::boot() + TAKEN_WITHIN;
    let attempt = || {
        let survey = match survey(env) {
            Ok(survey) => survey,
            Err(failure) => return Some(Err(failure.to_string())),
        };
        let listed = survey.herdr.panes.iter().find(|listed| listed.pane_id == *pane);
        let address = listed.and_then(|listed| survey.agent(listed, clock::now().wall).channel);
        let Some(address) = address else { return type_it(env, pane, prompt) };
        match channel::send_prompt(&env.herdr, address, prompt.clone(), Some(gives_up_at), || ()) {
            Ok(taken) => Some(Ok(Some(taken))),
            Err(Refusal::NotTaken) => Some(Ok(None)),
            Err(Refusal::NoChannel) => type_it(env, pane, prompt),
            Err(Refusal::Asks | Refusal::NoAnswer | Refusal::Withdrawn) => None,
            Err(why) if why.may_have_arrived() => {
                Some(Err(format!("{why}, so it may have arrived after all")))
            }
            Err(why) => Some(Err(why.to_string())),
        }
    };
    wait_for(TAKEN_WITHIN, attempt)
        .unwrap_or(Err("for a minute it showed a question, or was not ready".to_owned()))
}

/// For a Pi whose sandbox hides its channel. `None` if it is to be tried again.
fn type_it(env: &Env, pane: &PaneId, prompt: &Prompt) -> Option<Result<Option<TakenBy>, String>> {
    let text = match prompt.to_paste() {
        Ok(text) => text,
        Err(why) => return Some(Err(why.to_string())),
    };
    match env.herdr.ask(Request::Prompt { pane: pane.clone(), text }) {
        Ok(_) => Some(Ok(None)),
        Err(failure) if failure.has_code("agent_blocked") || failure.has_code("agent_not_ready") => None,
        Err(failure) => Some(Err(failure.to_string())),
    }
}
