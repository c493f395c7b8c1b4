//! Requests to stop the run. Each is answered once the run has really stopped, or with why it has not.

use crate::channel::{PI_RESPONDS_WITHIN, Refusal, Reply};
use crate::producer::interface::{Action, Caller};
use crate::producer::requests::situation::Situation;
use crate::time::Boot;
use crate::wire::fact::PiReply;
use crate::wire::to_extension::ToExtension;

/// Each caller, with the time at which it is told that the run goes on.
#[derive(Debug, Default)]
pub struct Aborts(Vec<(Caller, Boot)>);

impl Aborts {
    /// Says whether there is a run to stop.
    pub fn begin(&mut self, at: Situation<'_>, caller: Caller, out: &mut Vec<Action>) -> bool {
        if !is_busy(at) {
            out.push(Action::Reply(caller, stopped(at, false)));
            return false;
        }
        out.push(Action::Tell(ToExtension::Abort { id: caller.0 }));
        out.push(Action::Reply(caller, Reply::Accepted { is_held: false }));
        self.0.push((caller, at.now + PI_RESPONDS_WITHIN));
        true
    }

    /// A dialog that heeds the abort has closed before the reply. Any other waits for the user, whose answer we
    /// never choose.
    pub fn handle_reply(&mut self, at: Situation<'_>, reply: &PiReply, out: &mut Vec<Action>) {
        let caller = Caller(reply.id);
        if at.asks() && self.withdraw(caller).is_some() {
            out.push(Action::refusal(caller, Refusal::StopsAfterQuestion));
        }
    }

    pub fn poll(&mut self, at: Situation<'_>, out: &mut Vec<Action>) {
        let reply =
            if is_busy(at) { Reply::Refused { why: Refusal::NotYetStopped } } else { stopped(at, true) };
        let over = self.0.extract_if(.., |(_, by)| !is_busy(at) || *by <= at.now);
        out.extend(over.map(|(caller, _)| Action::Reply(caller, reply.clone())));
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.0.iter().map(|(_, by)| *by).min()
    }

    /// Gives what to tell the caller, if it had a request here.
    pub fn withdraw(&mut self, caller: Caller) -> Option<Refusal> {
        self.0.remove(self.0.iter().position(|(other, _)| *other == caller)?);
        Some(Refusal::CutOff)
    }

    pub fn close(self, out: &mut Vec<Action>) {
        out.extend(self.0.into_iter().map(|(caller, _)| Action::refusal(caller, Refusal::CutOff)));
    }
}

fn is_busy(at: Situation<'_>) -> bool {
    at.is_running || at.is_compacting
}

fn stopped(at: Situation<'_>, was_running: bool) -> Reply {
    Reply::Stopped { was_running, has_background: at.has_background }
}
