//! Requests for a command that has nothing else to do meanwhile.

use std::time::Duration;

use crate::agent::Agent;
use crate::channel::{Address, Prompt, Reading, Refusal, Reply, Request, Scope, TakenBy};
use crate::host::channel::call::ChannelCall;
use crate::host::env::Env;
use crate::host::herdr::Herdr;
use crate::host::herdr::survey::survey;
use crate::sys::{clock, poll};
use crate::time::Boot;

/// A free Pi has the prompt by then, so even a timeout of zero sends it.
const HANDED_OVER_WITHIN: Duration = Duration::from_secs(3);

/// A Pi has no channel while it starts its extensions again, which is given this long.
const RELOADS_WITHIN: Duration = Duration::from_secs(10);

/// Makes a request of the agent, and waits for a Pi that is between two producers. Both refusals that it waits
/// through mean that nothing has been sent.
pub fn reach<T>(
    env: &Env,
    agent: &Agent,
    ends_at: Option<Boot>,
    ask: impl Fn(Address) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let may_be_reloading = agent.local.record.is_some() || agent.local.assessment.fresh.any_fresh();
    let mut agent = agent.clone();
    let mut refusal = Refusal::NoChannel;
    let attempt = || {
        refusal = match agent.address().and_then(&ask) {
            Err(why @ (Refusal::NoChannel | Refusal::Gone)) if may_be_reloading && agent.is_pi() => why,
            outcome => return Some(outcome),
        };
        match survey(env).ok()?.agent_at(&agent.place(), clock::now().wall) {
            Some(later) => agent = later,
            None => return Some(Err(Refusal::Gone)),
        }
        None
    };
    let limit = ends_at.map_or(RELOADS_WITHIN, |at| at.since(clock::boot()).min(RELOADS_WITHIN));
    poll::wait_for(limit, attempt).unwrap_or(Err(refusal))
}

/// Returns once a run has taken the prompt. If it is still held at `withdraw_at`, it is taken back.
pub fn send_prompt(
    herdr: &Herdr,
    address: Address,
    text: Prompt,
    withdraw_at: Option<Boot>,
    tell_held: impl Fn(),
) -> Result<TakenBy, Refusal> {
    let mut call =
        ChannelCall::start(herdr, address, Request::Prompt { text, has_timeout: withdraw_at.is_some() });
    loop {
        match poll::next_output(&mut call) {
            Ok(Reply::Accepted { is_held: true }) => {
                call.withdraw_at(withdraw_at);
                tell_held();
            }
            // A run can still begin before it, and then it is held after all.
            Ok(Reply::Accepted { is_held: false }) => {
                call.withdraw_at(withdraw_at.map(|at| at.max(clock::boot() + HANDED_OVER_WITHIN)));
            }
            Ok(Reply::Taken(taken)) => return Ok(taken),
            Ok(Reply::Refused { why }) => return Err(why),
            _ => return Err(Refusal::CutOff),
        }
    }
}

/// With no `message`, it gives the session's last answer.
pub fn read(
    herdr: &Herdr,
    address: Address,
    message: Option<u64>,
    ends_at: Option<Boot>,
) -> Result<Reading, Refusal> {
    let call = ChannelCall::start(herdr, address, Request::Read { scope: Scope::Whole, message });
    match poll::finish(call.waiting_until(ends_at)) {
        Ok(Reply::Read(reading)) => Ok(reading),
        Ok(Reply::Refused { why }) => Err(why),
        _ => Err(Refusal::NotUnderstood),
    }
}

/// Says whether the Pi takes this release's requests, or why not.
pub fn knock(herdr: &Herdr, address: Address) -> Result<(), Refusal> {
    match poll::finish(ChannelCall::start(herdr, address, Request::Knock)) {
        Ok(Reply::Alive) => Ok(()),
        Ok(Reply::Refused { why }) => Err(why),
        _ => Err(Refusal::CutOff),
    }
}
