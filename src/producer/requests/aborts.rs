//! Requests to stop the run. Each is answered once the run has really stopped, or with why it has not.

use crate::channel::{PI_RESPONDS_WITHIN, Refusal, Reply};
use crate::producer::interface::{Action, Caller};
use crate::producer::requests::situation::Situation;
use crate::time::Boot;
use crate::wire::fact::PiReply;
use crate::wire::to_extension::ToExtension;

#[derive(Debug)]
struct Abort {
    caller: Caller,
    /// When its caller is told that the run goes on.
    gives_up_at: Boot,
    /// A run that has yet to begin cannot be stopped.
    is_sent: bool,
}

#[derive(Debug, Default)]
pub struct Aborts(Vec<Abort>);

impl Aborts {
    /// Call [`poll`](Self::poll) next.
    pub fn begin(&mut self, now: Boot, caller: Caller, out: &mut Vec<Action>) {
        out.push(Action::Reply(caller, Reply::Accepted { is_held: false }));
        self.0.push(Abort { caller, gives_up_at: now + PI_RESPONDS_WITHIN, is_sent: false });
    }

    /// A dialog that heeds the abort has closed before the reply. Any other waits for the user, whose answer we
    /// never choose.
    pub fn handle_reply(&mut self, at: Situation<'_>, reply: &PiReply, out: &mut Vec<Action>) {
        let caller = Caller(reply.id);
        if at.asks() && self.withdraw(caller).is_some() {
            out.push(Action::refusal(caller, Refusal::StopsAfterQuestion));
        }
    }

    /// `is_starting` says that Pi has been given a prompt, which no run has taken yet.
    pub fn poll(&mut self, at: Situation<'_>, is_starting: bool, out: &mut Vec<Action>) {
        let is_busy = at.is_running || at.is_compacting;
        for abort in self.0.iter_mut().filter(|abort| is_busy && !abort.is_sent) {
            abort.is_sent = true;
            out.push(Action::Tell(ToExtension::Abort { id: abort.caller.0 }));
        }
        let goes_on = |abort: &Abort| is_busy || (is_starting && !abort.is_sent);
        for abort in self.0.extract_if(.., |abort| !goes_on(abort) || abort.gives_up_at <= at.now) {
            let reply = if goes_on(&abort) {
                Reply::Refused { why: Refusal::NotYetStopped }
            } else {
                Reply::Stopped { was_running: abort.is_sent, has_background: at.has_background }
            };
            out.push(Action::Reply(abort.caller, reply));
        }
    }

    pub fn deadline(&self) -> Option<Boot> {
        self.0.iter().map(|abort| abort.gives_up_at).min()
    }

    /// Gives what to tell the caller, if it had a request here.
    pub fn withdraw(&mut self, caller: Caller) -> Option<Refusal> {
        self.0.remove(self.0.iter().position(|abort| abort.caller == caller)?);
        Some(Refusal::CutOff)
    }

    pub fn close(self, out: &mut Vec<Action>) {
        out.extend(self.0.into_iter().map(|abort| Action::refusal(abort.caller, Refusal::CutOff)));
    }
}
