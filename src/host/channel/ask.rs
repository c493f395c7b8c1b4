//! Requests for a command that has nothing else to do meanwhile.

use std::time::Duration;

use crate::channel::{Address, Prompt, Reading, Refusal, Reply, Request, Scope};
use crate::host::channel::call::ChannelCall;
use crate::host::herdr::Herdr;
use crate::stored::record::RunId;
use crate::sys::{clock, poll};
use crate::time::Boot;

/// A free Pi has the prompt by then, so even a timeout of zero sends it.
const HANDED_OVER_WITHIN: Duration = Duration::from_secs(3);

/// Returns once a run has taken the prompt. If it is still held at `withdraw_at`, it is taken back.
pub fn send_prompt(
    herdr: &Herdr,
    address: Address,
    text: Prompt,
    withdraw_at: Option<Boot>,
    tell_held: impl Fn(),
) -> Result<RunId, Refusal> {
    let mut call = ChannelCall::start(herdr, address, Request::Prompt { text });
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
            Ok(Reply::Taken { run }) => return Ok(run),
            Ok(Reply::Refused { why }) => return Err(why),
            _ => return Err(Refusal::CutOff),
        }
    }
}

pub fn read(herdr: &Herdr, address: Address, run: Option<RunId>) -> Result<Reading, Refusal> {
    match poll::finish(ChannelCall::start(herdr, address, Request::Read { scope: Scope::Whole, run })) {
        Ok(Reply::Read(reading)) => Ok(reading),
        Ok(Reply::Refused { why }) => Err(why),
        _ => Err(Refusal::NotUnderstood),
    }
}
